"""Real servers as fixtures. A test that lacks one is skipped and says so, and with CI=true any skip is a failure."""

import os
from collections import Counter
from contextlib import ExitStack

import pytest

from lesson_engine.verify.command import scratch_database
from tests.servers import NoServer, real_server


def _serve(dialect, parts):
    from lesson_engine.dialects import VERSIONS

    with ExitStack() as stack:
        try:
            dsn = stack.enter_context(real_server(dialect, ".".join(VERSIONS[dialect].split(".")[:parts])))
        except NoServer as reason:
            pytest.skip(str(reason))
        yield dsn


@pytest.fixture(scope="session")
def postgres_dsn():
    yield from _serve("postgres", parts=1)


@pytest.fixture(scope="session")
def mysql_dsn():
    yield from _serve("mysql", parts=2)


@pytest.fixture(scope="session")
def postgres(postgres_dsn):
    """A scratch database, for `verify.command.run_on` and `compare`."""
    with scratch_database(postgres_dsn) as database:
        yield database


@pytest.fixture(scope="session")
def mysql(mysql_dsn):
    with scratch_database(mysql_dsn) as database:
        yield database


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI. {report.longrepr[2]}"
    return report


def pytest_xdist_auto_num_workers(config):
    """The whole suite gets every core. A few named files start sooner in one process."""
    return 0 if config.option.file_or_dir else None


def pytest_terminal_summary(terminalreporter):
    """One line for each reason, however many tests it left out."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.most_common():
        terminalreporter.line(f"Left out {count:,} tests: {reason.removeprefix('Skipped: ')}", yellow=True)
