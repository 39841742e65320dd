"""A kernel in a process group and a temporary directory of its own. By itself this confines nothing."""

import os
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from inferlab.execution.confinement.base import Sandbox, use_scratch_directories
from inferlab.execution.limits import ExitCause


class ProcessGroupSandbox(Sandbox):
    def __init__(self, scratch_root: Path) -> None:
        self._scratch = tempfile.TemporaryDirectory(dir=scratch_root, ignore_cleanup_errors=True)
        self.scratch_directory = Path(self._scratch.name)
        self.working_directory = self.scratch_directory / "student"
        self.temporary_directory = self.scratch_directory / "tmp"
        self.working_directory.mkdir()
        self.temporary_directory.mkdir()

    def enter(self) -> None:
        os.setsid()
        use_scratch_directories(str(self.working_directory), str(self.temporary_directory))

    def find_own_violation(self) -> ExitCause | None:
        return None

    def contains(self, pid: int) -> bool:
        return os.getpgid(pid) == self.kernel_pid

    def terminate(self) -> int:
        os.kill(self.kernel_pid, signal.SIGKILL)  # it may not have created its group yet
        with suppress(OSError):
            os.killpg(self.kernel_pid, signal.SIGKILL)
        _, status = os.waitpid(self.kernel_pid, 0)
        with suppress(ChildProcessError):  # a subreaper inherits the group's other processes
            while True:
                os.waitpid(-self.kernel_pid, 0)
        self._scratch.cleanup()
        return status
