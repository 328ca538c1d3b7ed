"""pgjdbc's own tests of a connection, but for those that dial another address or need certificates."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import junit_report

TESTS = Path("source/src/test/java")
USES_SERVER = r"openDB|openPrivilegedDB|extends (BaseTest4|\w+Test)\b"
LEFT_OUT = r"\.(hostchooser|ssl|gss|sspi)\.|\.(Driver|ConnectTimeout|LoginTimeout)Test$"
KEYS = {
    "PGHOST": ["test.url.PGHOST"],
    "PGPORT": ["test.url.PGPORT"],
    "PGDATABASE": ["test.url.PGDBNAME"],
    "PGUSER": ["user", "privilegedUser"],
    "PGPASSWORD": ["password", "privilegedPassword"],
    "PGSSLMODE": ["sslmode"],
    "PGOPTIONS": ["options"],
}


def chosen_classes() -> list[str]:
    names = [
        ".".join(path.relative_to(TESTS).with_suffix("").parts)
        for path in sorted(TESTS.rglob("*Test.java"))
        if re.search(USES_SERVER, path.read_text())
    ]
    return [
        name
        for name in names
        if not re.search(LEFT_OUT, name)
        and junit_report.wants_below(f"{name}.")
        and any(part in name for part in junit_report.PARTS or [""])
    ]


def escaped(value: str) -> str:
    units = value.encode("utf-16-be").hex()
    return "".join(f"\\u{units[i : i + 4]}" for i in range(0, len(units), 4))


# In a file, so that the password is in no command line.
folder = junit_report.PATH.parent
lines = [f"{k}={escaped(os.environ[v])}\n" for v in KEYS if v in os.environ for k in KEYS[v]]
(folder / "build.properties").write_text("".join(lines) + "preparethreshold=5\n")
ran = subprocess.run(
    [
        "java",
        "-XX:TieredStopAtLevel=1",
        f"-Dbuild.properties.relative.path={folder}",
        "--class-path=target/test-classes:target/classes:target/dependency/*",
        "org.junit.platform.console.ConsoleLauncher",
        "execute",
        "--details=none",
        "--include-engine=junit-jupiter",
        "--exclude-tag=replication | slow",
        "--config=junit.jupiter.extensions.autodetection.enabled=true",
        "--config=junit.jupiter.execution.timeout.default=2m",
        f"--reports-dir={folder}",
        *(f"--select-class={name}" for name in chosen_classes()),
    ],
    cwd="source",
    check=False,
)
for report in folder.glob("TEST-*.xml"):
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname')}.{case.get('name')}"
        fault = next((c for c in case if c.tag in ("failure", "error", "skipped")), None)
        if fault is None:
            junit_report.add(name)
        else:
            outcome = "skipped" if fault.tag == "skipped" else "failure"
            junit_report.add(name, outcome, fault.get("message") or fault.text or "")
junit_report.finish(ran.returncode in (0, 1))
