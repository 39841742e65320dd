"""A timeout for the calls that practice makes to a learner's function in their own kernel."""

import _thread
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from inferlab.homework.parsers import MalformedAnswerError

TIMEOUT_SECONDS = 30.0  # the grader's default for one question


class CallTimeout:
    """Until ``reset``, all calls to one function share ``TIMEOUT_SECONDS``."""

    def __init__(self) -> None:
        self._elapsed_times: dict[str, float] = {}
        self._errors: dict[str, MalformedAnswerError] = {}

    def reset(self) -> None:
        self._elapsed_times.clear()
        self._errors.clear()

    @contextmanager
    def limit_call(self, name: str) -> Iterator[None]:
        """Raise ``MalformedAnswerError`` if the function ``name`` times out, or the learner interrupts it."""
        if name in self._errors:  # do not wait for a second timeout
            raise self._errors[name]
        remaining_time = TIMEOUT_SECONDS - self._elapsed_times.get(name, 0)
        start = time.monotonic()
        try:
            with _interrupt_after(remaining_time):
                yield
        except KeyboardInterrupt:
            is_timeout = time.monotonic() - start >= remaining_time
            reason = f"did not finish within {TIMEOUT_SECONDS:g} seconds" if is_timeout else "was interrupted"
            self._errors[name] = MalformedAnswerError(
                f"{reason} when it was tested. Look for a loop that never ends, or a slow computation"
            )
            raise self._errors[name] from None
        finally:
            self._elapsed_times[name] = self._elapsed_times.get(name, 0) + time.monotonic() - start


@contextmanager
def _interrupt_after(timeout: float) -> Iterator[None]:
    """Raise ``KeyboardInterrupt`` in the main thread. Unlike SIGALRM, this works on Windows too."""
    timer = threading.Timer(timeout, _thread.interrupt_main)
    if threading.current_thread() is threading.main_thread():
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
