"""What pglab asks of a suite, and the report that it reads."""

import os
import sys
from collections import Counter
from pathlib import Path
from typing import NoReturn
from xml.etree import ElementTree

PATH = Path(os.environ["PGLAB_JUNIT"])
PARTS = sys.argv[1:]
# The tests to run again; None for all.
WANTED = (
    set(Path(os.environ["PGLAB_ONLY"]).read_text().splitlines())
    if "PGLAB_ONLY" in os.environ
    else None
)

_root = ElementTree.Element("testsuite")
_seen: Counter[str] = Counter()


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def is_wanted(name: str) -> bool:
    return WANTED is None or printable(name) in WANTED


def wants_below(prefix: str) -> bool:
    return WANTED is None or any(name.startswith(prefix) for name in WANTED)


def add(name: str, outcome: str = "passed", why: str = "", seconds: float = 0) -> None:
    """The other outcomes are "failure" and "skipped"."""
    _seen[name] += 1
    name += f" ({_seen[name]})" if _seen[name] > 1 else ""
    case = ElementTree.SubElement(_root, "testcase", name=printable(name), time=str(seconds))
    if outcome != "passed":
        ElementTree.SubElement(case, outcome, message=printable(why.strip()[:500]))


def finish(whole: bool = True) -> NoReturn:
    ElementTree.ElementTree(_root).write(PATH, encoding="utf-8")
    if not len(_root):
        sys.exit("no test was selected")
    sys.exit(int(_root.find("*/failure") is not None) if whole else 2)
