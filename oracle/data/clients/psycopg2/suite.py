"""psycopg2's own tests of a connection, but for those that it marks as slow."""

import inspect
import os
import re

import pytest
import pytest_suite


def keep(item: pytest.Item) -> bool:
    bases = {base.__name__ for base in (item.cls or object).__mro__}
    text = inspect.getsource(item.function)
    return bool(bases & {"ConnectingTestCase", "DatabaseAPI20Test"}) and not re.search(
        "host=|make_dsn|parse_dsn", text
    )


os.environ.update(PSYCOPG2_TESTDB=os.environ["PGDATABASE"], PSYCOPG2_TEST_FAST="1")
pytest_suite.main(["tests"], keep)
