"""pg8000's own tests of a connection, but for those that need their own pg_hba.conf."""

import os
from collections.abc import Generator

import pytest
import pytest_suite


class Login:
    """Its fixture reads neither the role, the database nor the TLS mode from the environment."""

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef) -> Generator[None, dict, dict]:
        value = yield
        if fixturedef.argname == "db_kwargs":
            value.update(user=os.environ["PGUSER"], database=os.environ["PGDATABASE"])
            if os.environ.get("PGSSLMODE") == "disable":
                value["ssl_context"] = False
        return value


pytest_suite.main(
    ["test/native", "test/dbapi", "test/legacy"],
    lambda item: "db_kwargs" in item.fixturenames,
    "--ignore-glob=*/auth",
    "--ignore-glob=*/test_benchmarks.py",
    plugin=Login(),
)
