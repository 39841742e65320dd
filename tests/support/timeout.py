"""Fails a test whose setup, call or teardown hangs.

pytest-timeout raises once, and disarms after a failure, so a hang in the cleanup would still stall the run.
"""

import signal

import pytest

TIMEOUT_SECONDS = 600
REPEAT_SECONDS = 30  # for a `finally` block that hangs too


def raise_timeout(_signal_number, _frame):
    pytest.fail(f"The test did not finish within {TIMEOUT_SECONDS} seconds.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if not hasattr(signal, "SIGALRM") or item.config.getoption("usepdb"):
        return (yield)
    signal.signal(signal.SIGALRM, raise_timeout)
    signal.setitimer(signal.ITIMER_REAL, TIMEOUT_SECONDS, REPEAT_SECONDS)
    try:
        return (yield)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call
