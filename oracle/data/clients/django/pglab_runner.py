"""Keeps Django's tests that use the default database, and reports each."""

from unittest import TestResult, TestSuite

import junit_report
from django.test import LiveServerTestCase, TransactionTestCase
from django.test.runner import DiscoverRunner
from django.test.utils import iter_test_cases


class Runner(DiscoverRunner):
    def build_suite(self, *arguments: object, **options: object) -> TestSuite:
        return TestSuite(
            test
            for test in iter_test_cases(super().build_suite(*arguments, **options))
            if isinstance(test, TransactionTestCase)
            and not isinstance(test, LiveServerTestCase)
            and test.databases != {"other"}
            and junit_report.is_wanted(test.id())
        )

    def run_suite(self, suite: TestSuite, **options: object) -> TestResult:
        names = [test.id() for test in suite]
        result = super().run_suite(suite, **options)
        ill = [(test, "skipped", why) for test, why in result.skipped]
        ill += [(test, "skipped", "expected to fail") for test, _ in result.expectedFailures]
        ill += [(test, "failure", last_error(why)) for test, why in result.errors + result.failures]
        # A subtest stands for its test, and "setUpClass (app.Class)" for all of that class.
        outcomes = {
            getattr(test, "test_case", test).id().rpartition("(")[2].rstrip(")"): (outcome, why)
            for test, outcome, why in ill
        }
        for name in names:
            owners = (name.rsplit(".", up)[0] for up in range(3))
            junit_report.add(name, *next((outcomes[o] for o in owners if o in outcomes), ()))
        junit_report.finish()


def last_error(traceback: str) -> str:
    lines = traceback.rpartition("Traceback (most recent call last):\n")[2].splitlines()
    return next((line for line in lines if line[:1].strip()), "")
