"""node-postgres's integration tests, but for the files that dial another address. A file is one test."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import junit_report

DRIVER = Path("suite/node_modules/pg")
TESTS = DRIVER / "test/integration"
LEFT_OUT = r"\b(host|port):|localhost|SCRAM_TEST|pg\.native|ssl: "


def run(script: Path) -> str | None:
    """Why it failed."""
    try:
        ran = subprocess.run(
            ["node", script, "postgres://"], capture_output=True, timeout=120, check=False
        )
    except subprocess.TimeoutExpired:
        return "it did not end"
    said = re.search(r"(?im)^.*error\b.*", (ran.stdout + ran.stderr).decode(errors="replace"))
    return (said[0] if said else f"exit status {ran.returncode}") if ran.returncode else None


for name in ("test", "script"):
    shutil.copytree(Path("source/packages/pg", name), DRIVER / name, dirs_exist_ok=True)
# It takes these for "require".
if os.environ.get("PGSSLMODE") in ("allow", "prefer"):
    del os.environ["PGSSLMODE"]
if why := run(DRIVER / "script/create-test-tables.js"):
    print(why, file=sys.stderr)
for path in sorted(TESTS.rglob("*-tests.js")):
    name = str(path.relative_to(TESTS))
    chosen = any(part in name for part in junit_report.PARTS or [""])
    if chosen and junit_report.is_wanted(name) and not re.search(LEFT_OUT, path.read_text()):
        why = run(path)
        junit_report.add(name, "failure" if why else "passed", why or "")
junit_report.finish()
