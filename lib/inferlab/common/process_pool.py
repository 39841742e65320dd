"""A pool of worker processes that tolerates the death of any worker.

``ProcessPoolExecutor`` fails every item when the system kills one worker, and passes the task by a global.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from inferlab.common.errors import UserError

MAX_ATTEMPTS = 3  # for an item whose worker dies


def get_default_job_count() -> int:
    return min(32, os.process_cpu_count() or 1)


def can_fork() -> bool:
    """Return whether a fork is safe. It is not beside other threads, or with macOS's system libraries."""
    # threading.active_count would miss a thread that the _thread module started.
    return sys.platform == "linux" and hasattr(os, "fork") and len(sys._current_frames()) == 1


def map_in_parallel[T](
    task: Callable[[Any], T],
    items: Sequence[Any],
    jobs: int,
    on_worker_loss: Callable[[Any], T] | None = None,
) -> Iterator[T]:
    """Yield the task's results as they finish, holding only a few at a time.

    An item whose worker dies is tried again. After ``MAX_ATTEMPTS``, ``on_worker_loss`` gives its result.
    """
    jobs = min(jobs, len(items))
    if jobs <= 1:
        yield from map(task, items)
        return
    queued, loss_counts = deque(range(len(items))), Counter[int]()
    workers: list[_Worker] = []
    try:
        while queued or any(worker.indices for worker in workers):
            while queued and len(workers) < jobs:
                workers.append(_Worker(task))
            for worker in workers:
                # A second item keeps a worker busy while the caller handles a result.
                while queued and len(worker.indices) < (2 if len(queued) > jobs else 1):
                    worker.submit(queued[0], items[queued.popleft()])
            ready = wait([worker.connection for worker in workers])
            for worker in [worker for worker in workers if worker.connection in ready]:
                try:
                    result, error = worker.connection.recv()
                except EOFError, OSError:
                    workers.remove(worker)
                    worker.stop()
                    queued.extendleft(reversed(worker.indices))
                    if worker.indices:
                        loss_counts[index := queued[0]] += 1
                        if loss_counts[index] == MAX_ATTEMPTS:
                            yield (on_worker_loss or _raise_worker_loss)(items[queued.popleft()])
                    continue
                if error:
                    raise error
                worker.indices.popleft()
                yield result
    finally:
        for worker in workers:
            worker.stop()


def _raise_worker_loss(item: Any) -> Any:
    raise UserError(
        f"The system killed {MAX_ATTEMPTS} workers in turn on {item!r}. Free some memory and retry."
    )


class _Worker:
    def __init__(self, task: Callable[[Any], Any]) -> None:
        # A fork starts at once, with everything imported.
        context = multiprocessing.get_context("fork") if can_fork() else multiprocessing.get_context("spawn")
        self.connection, worker_connection = context.Pipe()
        self.indices: deque[int] = deque()  # of the items that it holds, oldest first
        self._process = context.Process(target=_serve, args=(task, worker_connection), daemon=True)
        with worker_connection:
            self._process.start()

    def submit(self, index: int, item: Any) -> None:
        self.indices.append(index)
        with suppress(OSError):  # the next read shows that the worker is gone
            self.connection.send(item)

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


def _serve(task: Callable[[Any], Any], connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            item = connection.recv()
            try:
                reply: tuple[Any, Exception | None] = task(item), None
            except Exception as error:
                error.add_note(traceback.format_exc())
                reply = None, error
            connection.send(reply)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)
