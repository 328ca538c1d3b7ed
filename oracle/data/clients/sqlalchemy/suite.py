"""Those of SQLAlchemy's tests that it marks as depending on the database, through psycopg2."""

import os
from urllib.parse import quote

import pytest_suite

pytest_suite.main(
    [
        "test/dialect/postgresql",
        "test/dialect/test_suite.py",
        "test/engine",
        "test/sql",
        "test/orm",
    ],
    lambda item: "MultiHost" not in item.nodeid,
    f"--dburi=postgresql+psycopg2:///{quote(os.environ['PGDATABASE'])}",
    "-m",
    "backend and not memory_intensive and not timing_intensive",
)
