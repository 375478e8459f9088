"""Makes a plain `pytest` complete: it provides what tests need beside Python packages, and a skipped test fails."""

from collections.abc import Generator

import pytest

from scripts import environment

Report = pytest.TestReport | pytest.CollectReport


def pytest_sessionstart() -> None:
    environment.prepare_tests()


def _fail_if_skipped() -> Generator[None, Report, Report]:
    report = yield
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"A skipped test counts as a failure: {report.longrepr}"
        # pytest leaves an expected failure out of its exit status.
        vars(report).pop("wasxfail", None)
    return report


pytest_runtest_makereport = pytest_make_collect_report = pytest.hookimpl(wrapper=True, tryfirst=True)(_fail_if_skipped)
