"""Limits on one run of a notebook, each well above what a correct solution needs."""

from enum import auto

from inferlab.execution.compatibility import StrEnum

MB = 2**20

MAX_MEMORY_BYTES = 2048 * MB  # on top of the imported libraries
MAX_PROCESSES = 64
MAX_THREADS = 256
MAX_SCRATCH_BYTES = 512 * MB  # for each of the working directory, /tmp and /dev/shm
MAX_SCRATCH_FILES = 20_000
MAX_CELL_CHARACTERS = 20_000  # characters of output kept for each cell
MAX_CELL_OUTPUTS = 50
MAX_OUTPUT_BYTES = 10 * MB  # figures included
MAX_REPLY_BYTES = 32 * MB


class ExitCause(StrEnum):
    """Why a kernel ended."""

    EXITED = auto()
    CRASHED = auto()
    KILLED = auto()  # by something other than the grader, such as the out-of-memory killer
    TIMEOUT = auto()
    MEMORY = auto()
    PROCESSES = auto()
    DISK = auto()


# The exit status of a kernel that finds itself over a limit.
EXIT_STATUSES = {ExitCause.PROCESSES: 213, ExitCause.DISK: 214}


def classify_exit(exit_code: int) -> ExitCause:
    """Return the cause for a kernel that exited by itself. A negative ``exit_code`` is a signal."""
    if exit_code in (-9, -15):  # SIGKILL and SIGTERM
        return ExitCause.KILLED
    for cause, status in EXIT_STATUSES.items():
        if exit_code == status:
            return cause
    return ExitCause.CRASHED if exit_code < 0 else ExitCause.EXITED
