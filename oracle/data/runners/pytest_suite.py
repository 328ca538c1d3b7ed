"""Runs a suite under pytest, in source/."""

import os
import re
from collections.abc import Callable
from typing import NoReturn

import junit_report
import pytest


def name_of(node: str) -> str:
    place, bracket, parameters = node.partition("[")
    # SQLAlchemy names its classes after the server's version.
    place = re.sub(r"_postgresql\+[^:]*", "", place)
    return re.sub(r"\.py::|::|/", ".", place) + bracket + parameters


class Choice:
    def __init__(self, keep: Callable[[pytest.Item], bool]) -> None:
        self.keep = keep
        self.outcomes: dict[str, tuple[str, str, float]] = {}

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [i for i in items if junit_report.is_wanted(name_of(i.nodeid)) and self.keep(i)]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.outcomes.get(report.nodeid, ("passed",))[0] != "passed":
            return
        crash = getattr(report.longrepr, "reprcrash", None)
        why = crash.message if crash else report.longreprtext
        if report.when == "call" or not report.passed:
            outcome = "failure" if report.failed else report.outcome
            self.outcomes[report.nodeid] = (outcome, why, report.duration)


def main(
    tests: list[str], keep: Callable[[pytest.Item], bool], *options: str, plugin: object = None
) -> NoReturn:
    """Of `tests`, or of the parts that were asked for, runs those that `keep` holds for."""
    os.chdir("source")
    choice = Choice(keep)
    common = ["-q", "--tb=line", "--maxfail=0", "-o", f"cache_dir={junit_report.PATH.parent}"]
    arguments = [*common, *options, *(junit_report.PARTS or tests)]
    status = pytest.main(arguments, [choice, plugin] if plugin else [choice])
    for node, outcome in choice.outcomes.items():
        junit_report.add(name_of(node), *outcome)
    junit_report.finish(status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED))
