"""The two ways to start a kernel: from the fork server, or as an ordinary subprocess."""

import json
import os
import shutil
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from pathlib import Path
from typing import IO, Any, Protocol
lazy import pwd  # not on Windows

lazy import psutil

from inferlab.execution.confinement.base import Confinement
from inferlab.execution.limits import ExitCause, classify_exit

# What Python and its libraries need in order to start. The sandbox unsets them after startup.
STARTUP_VARIABLES = [
    *("PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME", "MPLCONFIGDIR"),
    *("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP", "COMSPEC"),
]
RUNTIME_VARIABLES = [
    "PYTHONPATH",
    "PYTHONUSERBASE",
    "LD_LIBRARY_PATH",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
]
FIXED_VARIABLES = {
    "NBGRADER_EXECUTION": "autograde",
    "MPLBACKEND": "module://inferlab.execution.figure_backend",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
# Another Python gets this copy of inferlab. Its own packages come first, and ours fill the gaps if it can
# import them. Any CPython can import psutil, which is built for the stable ABI.
BOOTSTRAP = """import sys
path = [entry for entry in sys.path if entry]
sys.path[:] = [{package_parent!r}]
import inferlab
sys.path[:] = path + {own_packages!r}
import psutil
if not {has_own_abi}:
    sys.path[:] = path
"""


class SandboxUnavailableError(Exception):
    """The sandbox cannot be set up here. The message gives the cause."""


@dataclass
class KernelProcess:
    requests: IO[bytes]
    replies: IO[bytes]
    kill: Callable[[], None]  # safe to call from another thread, and twice
    # Takes a timeout in seconds, waits for the exit, releases the resources and returns the cause.
    finish: Callable[[float], ExitCause]


class Launcher(Protocol):
    @property
    def confinement(self) -> Confinement: ...

    def launch(self) -> KernelProcess: ...

    def select(self, notebook: str) -> Launcher:
        """Return the launcher of the kernel in which the named notebook runs."""


class ServerProcess(Protocol):
    def wait(self) -> int | None:
        """Return the exit status."""


@dataclass(frozen=True)
class Interpreter:
    """The Python that kernels run in, and their extra variables."""

    executable: str = sys.executable
    variables: Mapping[str, str] = field(default_factory=dict)
    has_own_abi: bool = True  # whether it can import the packages of this process's Python

    def build_command(self, module: str) -> list[str]:
        code = f"from inferlab.execution.{module} import main; main()"
        if self.executable == sys.executable:
            return [self.executable, "-P", "-c", code]
        bootstrap = BOOTSTRAP.format(
            package_parent=str(Path(__file__).parents[2]),
            own_packages=[*site.getsitepackages(), str(Path(psutil.__file__).parents[1])],
            has_own_abi=self.has_own_abi,
        )
        return [self.executable, "-c", bootstrap + code]

    def build_environment(self) -> dict[str, str]:
        environment = {
            name: os.environ[name] for name in STARTUP_VARIABLES + RUNTIME_VARIABLES if name in os.environ
        }
        if "PYTHONPATH" in environment:  # the kernel starts in another directory
            environment["PYTHONPATH"] = os.pathsep.join(
                str(Path(p).absolute()) for p in environment["PYTHONPATH"].split(os.pathsep)
            )
        environment |= self.variables
        if "PYTHONPATH" in self.variables:  # a relative entry would start from the fork server's directory
            entries = self.variables["PYTHONPATH"].split(os.pathsep)
            environment["PYTHONPATH"] = os.pathsep.join(e for e in entries if Path(e).is_absolute())
        return environment | FIXED_VARIABLES


@dataclass(frozen=True)
class SubprocessLauncher:
    """Starts a new Python for each run, on any system. The code can do all that ``user`` can."""

    user: str | None = None
    interpreter: Interpreter = field(default_factory=Interpreter)
    confinement = Confinement.NONE

    def select(self, notebook: str) -> Launcher:
        return self

    def launch(self) -> KernelProcess:
        scratch_directory = tempfile.mkdtemp(prefix="inferlab-")
        environment = self.interpreter.build_environment()
        group = None
        if self.user:
            group = pwd.getpwnam(self.user).pw_gid
            shutil.chown(scratch_directory, self.user, group)
            environment["HOME"] = scratch_directory
        process = subprocess.Popen(
            self.interpreter.build_command("kernel"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=scratch_directory,
            env=environment,
            start_new_session=True,
            user=self.user,
            group=group,
            extra_groups=[] if self.user else None,
        )

        def kill() -> None:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()

        def finish(timeout: float) -> ExitCause:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
            cause = classify_exit(process.returncode or 0)
            kill()
            process.wait()
            shutil.rmtree(scratch_directory, ignore_errors=True)
            return cause

        assert process.stdin and process.stdout
        return KernelProcess(process.stdin, process.stdout, kill, finish)


class ForkServerLauncher:
    """Starts the fork server, and requests kernels from it. Worker processes can share it.

    The server uses the first of ``confinements`` that works. ``wait_until_ready`` sets ``confinement`` to it.
    It imports ``modules`` before it forks. If that is None, it only reports the confinement.
    """

    def __init__(
        self,
        confinements: Sequence[Confinement],
        modules: Sequence[str] | None = (),
        hidden_paths: Sequence[Path] = (),
        readable: Sequence[Path] = (),
        interpreter: Interpreter | None = None,
    ) -> None:
        interpreter = interpreter or Interpreter()
        supported = [each for each in confinements if sys.platform == "linux" or each is Confinement.NONE]
        if not supported or not hasattr(os, "fork"):
            raise SandboxUnavailableError("it needs Linux")
        settings = {
            "confinements": supported,
            "modules": modules,
            "hidden": hidden_paths,
            "readable": readable,
            "unset": STARTUP_VARIABLES,
        }
        self._control, peer_socket = socket.socketpair()
        with peer_socket:
            self._server = self._start_server(peer_socket, settings, interpreter)

    def _start_server(
        self, control: socket.socket, settings: dict[str, Any], interpreter: Interpreter
    ) -> ServerProcess:
        return subprocess.Popen(
            [*interpreter.build_command("fork_server"), json.dumps(settings, default=str)],
            stdin=control.fileno(),
            stdout=subprocess.DEVNULL,
            cwd="/",
            env=interpreter.build_environment(),
            start_new_session=True,
        )

    def __getstate__(self) -> dict[str, object]:
        """A spawned worker gets the control socket, but not the server's process handle."""
        return {"_control": self._control, "confinement": self.confinement}

    def wait_until_ready(self) -> None:
        reply = json.loads(self._control.recv(2**16) or "{}")
        if "confinement" not in reply:
            self.close()
            raise SandboxUnavailableError(
                reply.get("error")
                or f"fork server exited with status {self._server.wait()} before it was ready"
            )
        self.confinement = Confinement(reply["confinement"])

    def select(self, notebook: str) -> Launcher:
        return self

    def launch(self) -> KernelProcess:
        (peer_requests, requests), (replies, peer_replies) = os.pipe(), os.pipe()
        control_socket, peer_socket = socket.socketpair()
        with peer_socket:
            socket.send_fds(self._control, [b"k"], [peer_requests, peer_replies, peer_socket.fileno()])
        os.close(peer_requests)
        os.close(peer_replies)

        def kill() -> None:
            with suppress(OSError):
                control_socket.shutdown(socket.SHUT_WR)

        def finish(timeout: float) -> ExitCause:
            wait([control_socket], timeout)
            kill()
            with control_socket:  # the server always replies, unless it was killed itself
                return ExitCause(control_socket.recv(200).decode() or ExitCause.KILLED)

        return KernelProcess(os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), kill, finish)

    def close(self) -> None:
        """Have the server terminate its kernels, delete their files and exit."""
        with self._control, suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)  # unlike close, this covers the workers' copies
        self._server.wait()


@dataclass(frozen=True)
class LauncherGroup:
    """Serves an assignment whose notebooks have different kernels. By itself it acts as its first member."""

    launchers: Mapping[str, Launcher]  # by notebook name

    @property
    def confinement(self) -> Confinement:
        return next(iter(self.launchers.values())).confinement

    def launch(self) -> KernelProcess:
        return next(iter(self.launchers.values())).launch()

    def select(self, notebook: str) -> Launcher:
        return self.launchers[notebook]
