"""asyncpg's own tests of a connection, but for those that start a server or name another host."""

import inspect

import pytest
import pytest_suite
from asyncpg._testbase import ClusterTestCase, ProxiedClusterTestCase


def keep(item: pytest.Item) -> bool:
    return (
        issubclass(item.cls or object, ClusterTestCase)
        and not issubclass(item.cls, ProxiedClusterTestCase)
        and item.cls.setup_cluster.__func__ is ClusterTestCase.setup_cluster.__func__
        and "host=" not in inspect.getsource(item.function)
    )


pytest_suite.main(["tests"], keep)
