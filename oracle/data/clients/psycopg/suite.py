"""Runs psycopg's own tests, but for those that measure time or need no server."""

import os
import sys
from pathlib import Path

import pytest

LEFT_OUT = "not (slow or timing or flakey or mypy or subprocess or refcount or dns or proxy)"


class Choice:
    """Keeps the tests that use the server; and of those, the ones named in $PGLAB_ONLY if it is set."""

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if "dsn" in getattr(item, "fixturenames", ())]
        if path := os.environ.get("PGLAB_ONLY"):
            wanted = set(Path(path).read_text().splitlines())
            items[:] = [item for item in items if self.name(item) in wanted]

    @staticmethod
    def name(item: pytest.Item) -> str:
        place, bracket, parameters = item.nodeid.partition("[")
        return place.replace(".py::", ".").replace("/", ".").replace("::", ".") + bracket + parameters


os.chdir("source")
sys.path[:0] = [os.path.abspath("psycopg"), os.path.abspath("psycopg_pool")]
# The tests clear and set PG* variables, and so want all of the connection in one string.
from psycopg.conninfo import make_conninfo
from psycopg.pq import Conninfo

given = {o.keyword.decode(): os.environ.get(o.envvar.decode()) for o in Conninfo.get_defaults() if o.envvar}
os.environ["PSYCOPG_TEST_DSN"] = make_conninfo("", **given)
report = Path(os.environ["PGLAB_JUNIT"])
arguments = ["-q", "--tb=line", "-o", f"cache_dir={report.parent}", "--ignore=tests/crdb", "-m", LEFT_OUT]
sys.exit(pytest.main([*arguments, f"--junitxml={report}", "tests"], [Choice()]))
