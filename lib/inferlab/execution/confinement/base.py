"""What the fork server needs from each kind of confinement."""

import os
import tempfile
from abc import ABC, abstractmethod
from enum import auto

from inferlab.execution.compatibility import StrEnum
from inferlab.execution.limits import ExitCause


class Confinement(StrEnum):
    NAMESPACES = auto()
    LANDLOCK = auto()
    NONE = auto()


class Sandbox(ABC):
    """One kernel and the processes that it starts."""

    kernel_pid = 0

    def fork(self) -> int:
        """Fork the kernel's process, and return as ``os.fork`` does."""
        self.kernel_pid = os.fork()
        return self.kernel_pid

    @abstractmethod
    def enter(self) -> None:
        """In the kernel: confine this process permanently, and change to its working directory."""

    @abstractmethod
    def find_own_violation(self) -> ExitCause | None:
        """In the kernel: return a limit that it exceeds. It runs after each statement, so it is cheap."""

    @abstractmethod
    def contains(self, pid: int) -> bool:
        """Return whether a process belongs to this sandbox. Raises OSError if it has exited."""

    def is_scratch_full(self, pids: list[int]) -> bool:
        """Return whether the files of ``pids`` exceed a limit that no file system enforces."""
        return False

    @abstractmethod
    def terminate(self) -> int:
        """Kill every process, delete the scratch files, and return the kernel's wait status."""


def use_scratch_directories(working_directory: str, temporary_directory: str) -> None:
    """In the kernel: make these the working and home directory, and the one for temporary files."""
    os.chdir(working_directory)
    os.environ.update(HOME=working_directory, TMPDIR=temporary_directory)
    tempfile.tempdir = temporary_directory
