"""Runs the Go tests that fetch.py built, each in its own process, so that a panic costs only one."""

import re
import subprocess
from pathlib import Path
from typing import NoReturn

import junit_report

OUTCOMES = {"PASS": "passed", "FAIL": "failure", "SKIP": "skipped"}


def run_test(program: Path, prefix: str, test: str) -> None:
    argv = [program.absolute(), "-test.v", "-test.timeout=2m", f"-test.run=^{test}$"]
    ran = subprocess.run(
        argv, cwd=program.parent, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    output = ran.stdout.decode(errors="replace")
    ended = {name: word for word, name in re.findall(r"--- (PASS|FAIL|SKIP): (\S+) \(", output)}
    if ran.returncode or test not in ended:
        ended[test] = "FAIL"
    said = re.findall(
        r"(?s)(?:Error: |panic: |_test\.go:\d+: (?!\n))(.*?)(?:\n\s*(?:Test:|---|===)|\n\n|$)",
        output,
    )
    for name, word in ended.items():
        junit_report.add(prefix + name, OUTCOMES[word], said[0] if said else "")


def main(uses_server: str, left_out: str) -> NoReturn:
    """Runs each test whose text matches the first expression and not the second."""
    for program in sorted(Path("source").rglob("suite.test")):
        package = str(program.parent.relative_to("source"))
        prefix = "" if package == "." else f"{package}."
        if junit_report.PARTS and package not in junit_report.PARTS:
            continue
        listed = subprocess.check_output([program, "-test.list=^Test"], text=True).split()
        text = "".join(path.read_text() for path in sorted(program.parent.glob("*_test.go")))
        for body, test in re.findall(r"(?ms)^(func (Test\w+)\(.*?)(?=^func |^package |\Z)", text):
            chosen = re.search(uses_server, body) and not re.search(left_out, body)
            if chosen and test in listed and junit_report.is_wanted(prefix + test):
                run_test(program, prefix, test)
    junit_report.finish()
