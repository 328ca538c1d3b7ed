"""psycopg's own tests, but for those that measure time or need no server."""

import os
import sys

import pytest_suite

LEFT_OUT = "not (slow or timing or flakey or mypy or subprocess or refcount or dns or proxy)"

sys.path[:0] = [os.path.abspath("source/psycopg"), os.path.abspath("source/psycopg_pool")]
# The tests clear and set PG* variables, and so want all of the connection in one string.
from psycopg.conninfo import make_conninfo
from psycopg.pq import Conninfo

options = [option for option in Conninfo.get_defaults() if option.envvar]
given = {option.keyword.decode(): os.environ.get(option.envvar.decode()) for option in options}
os.environ["PSYCOPG_TEST_DSN"] = make_conninfo("", **given)
pytest_suite.main(
    ["tests"],
    lambda item: "dsn" in getattr(item, "fixturenames", ()),
    "--ignore=tests/crdb",
    "-m",
    LEFT_OUT,
)
