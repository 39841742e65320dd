"""The fork server: it imports the scientific stack once, and forks a confined kernel for each run.

It never holds a key or a student's work; it receives only each kernel's pipes. It terminates a kernel when
the grader shuts down that kernel's control socket, and all kernels when the grader exits.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import select
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from inferlab.common.deferred_imports import defer_numpy_tools
from inferlab.execution import limits
from inferlab.execution.confinement import landlock, namespaces
from inferlab.execution.confinement.base import Confinement, Sandbox
from inferlab.execution.confinement.process_group import ProcessGroupSandbox
from inferlab.execution.limits import ExitCause, classify_exit

# Functions import the kernel's modules, which may start threads: unshare(2) needs a single-threaded process.
if TYPE_CHECKING:
    from inferlab.execution.shell import Shell

POLL_INTERVAL = 0.1  # seconds


def preload_modules(modules: list[str]) -> Shell:
    from inferlab.execution import seeding
    from inferlab.execution.shell import create_shell

    seeding.seed_generators()  # a library may make a generator as it loads
    with suppress(ImportError):  # a course's own environment need not have NumPy
        defer_numpy_tools(modules)
    for module in modules:
        with suppress(Exception):  # the cell that imports it will report the error
            importlib.import_module(module)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        from inferlab.execution.figure_backend import render_png

        figure, axes = pyplot.subplots()
        axes.set(xlabel="loads the fonts")
        axes.legend(axes.plot([0, 1]), ["and what drawing needs"])
        render_png(figure)
        pyplot.close(figure)
    shell = create_shell()
    shell.may_continue = lambda: True
    shell.run_cell("pass")
    return shell


def close_other_descriptors(keep: set[int]) -> None:
    """Close each open descriptor not in ``keep``. Without close_range(2), os.closerange tries all numbers."""
    listing = Path("/proc/self/fd" if sys.platform == "linux" else "/dev/fd")
    for descriptor in {int(path.name) for path in listing.iterdir()} - keep:
        with suppress(OSError):  # the listing includes its own, already closed, descriptor
            os.close(descriptor)


def exit_if_over_limit(sandbox: Sandbox) -> None:
    """Called by a kernel after each statement. The periodic check alone could blame a later one."""
    has_too_many_threads = threading.active_count() > limits.MAX_THREADS
    if cause := ExitCause.PROCESSES if has_too_many_threads else sandbox.find_own_violation():
        os._exit(limits.EXIT_STATUSES[cause])


def start_kernel(sandbox: Sandbox, shell: Shell, requests: int, replies: int) -> None:
    from inferlab.execution.kernel import Kernel

    if sandbox.fork() == 0:
        try:
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGCHLD, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            close_other_descriptors({0, 1, 2, requests, replies})
            sandbox.enter()
            Kernel(shell, requests, replies, partial(exit_if_over_limit, sandbox)).serve()
        finally:
            os._exit(0)
    os.close(requests)
    os.close(replies)


def find_violation(sandbox: Sandbox) -> ExitCause | None:
    """Return a limit that the sandbox's processes together exceed. Linux's own limits are per process."""
    shared_bytes = psutil.Process().memory_info().rss
    pids, memory_bytes, thread_count = [], 0, 0
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if sandbox.contains(pid):
                pids.append(pid)
                process = psutil.Process(pid)
                memory_bytes += max(0, process.memory_info().rss - shared_bytes)
                thread_count += process.num_threads()
    if len(pids) > limits.MAX_PROCESSES or thread_count > limits.MAX_THREADS:
        return ExitCause.PROCESSES
    if memory_bytes > 1.25 * limits.MAX_MEMORY_BYTES:
        return ExitCause.MEMORY
    return ExitCause.DISK if sandbox.is_scratch_full(pids) else None


class ForkServer:
    def __init__(self, control: socket.socket, shell: Shell, create_sandbox: Callable[[], Sandbox]) -> None:
        self._control, self._shell, self._create_sandbox = control, shell, create_sandbox
        self._sandboxes: dict[int, Sandbox] = {}  # by the descriptor of the kernel's control socket
        self._next_poll = 0.0

    def serve(self) -> None:
        wakeup_reader, wakeup_writer = os.pipe()
        os.set_blocking(wakeup_writer, False)
        signal.set_wakeup_fd(wakeup_writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)  # only a handled signal writes to the wakeup pipe
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        try:
            while True:
                descriptors = [self._control.fileno(), wakeup_reader, *self._sandboxes]
                ready, _, _ = select.select(descriptors, [], [], POLL_INTERVAL if self._sandboxes else None)
                if wakeup_reader in ready:
                    os.read(wakeup_reader, 4096)
                self._stop_finished_sandboxes(ready)
                if self._control.fileno() in ready and not self._start_sandbox():
                    return
        finally:
            for sandbox in self._sandboxes.values():
                sandbox.terminate()

    def _start_sandbox(self) -> bool:
        """Serve one request. Return False if the grader has closed the control socket."""
        message, descriptors, _, _ = socket.recv_fds(self._control, 1, 3)
        if message:
            for descriptor in descriptors:
                os.set_inheritable(descriptor, False)
            requests, replies, control_socket = descriptors
            start_kernel(sandbox := self._create_sandbox(), self._shell, requests, replies)
            self._sandboxes[control_socket] = sandbox
        return bool(message)

    def _stop_finished_sandboxes(self, ready: list[int]) -> None:
        if is_poll_due := time.monotonic() > self._next_poll:
            self._next_poll = time.monotonic() + POLL_INTERVAL
        for control_socket, sandbox in list(self._sandboxes.items()):
            if os.waitid(os.P_PID, sandbox.kernel_pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                self._stop_sandbox(control_socket, None)
            elif control_socket in ready:
                self._stop_sandbox(control_socket, ExitCause.EXITED)
            elif is_poll_due and (cause := find_violation(sandbox)):
                self._stop_sandbox(control_socket, cause)

    def _stop_sandbox(self, control_socket: int, cause: ExitCause | None) -> None:
        """If ``cause`` is None, the kernel has exited and its status gives the cause."""
        status = self._sandboxes.pop(control_socket).terminate()
        with suppress(OSError):
            os.write(control_socket, (cause or classify_exit(os.waitstatus_to_exitcode(status))).encode())
        os.close(control_socket)


def try_in_child(function: Callable[[], object]) -> None:
    """Run an irreversible ``function`` in a child process, and raise OSError with its error message."""
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            function()
        except Exception as error:
            os.write(writer, str(error).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as errors:
        message = errors.read()
    if os.waitpid(pid, 0)[1] or message:
        raise OSError(message or "the trial process was killed")


def try_landlock() -> None:
    with tempfile.TemporaryDirectory() as directory:
        try_in_child(lambda: landlock.LandlockPolicy([], []).restrict_process(Path(directory)))


def choose_confinement(candidates: list[Confinement]) -> Confinement:
    """Return the first of ``candidates`` that works here, or raise OSError with the error of each."""
    if not hasattr(os, "waitid"):
        raise OSError("os.waitid is missing")  # on macOS before Python 3.13
    errors = []
    for confinement in candidates:
        try:
            if confinement is Confinement.NAMESPACES:
                try_in_child(namespaces.try_namespaces)
            elif confinement is Confinement.LANDLOCK:
                try_landlock()
        except OSError as error:
            errors.append(f"{confinement}: {error}")
        else:
            return confinement
    raise OSError("; ".join(errors))


def prepare_sandboxes(
    confinement: Confinement, settings: dict[str, Any], cleanup: ExitStack
) -> Callable[[], Sandbox]:
    """Do the set-up that all kernels share, and return the factory of their sandboxes."""
    readable, hidden = ([*map(Path, settings[key])] for key in ("readable", "hidden"))
    if confinement is not Confinement.NONE:
        for name in settings["unset"]:
            os.environ.pop(name, None)
        os.environ.update(USER="student", PATH=f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin")
    if confinement is Confinement.NAMESPACES:
        namespaces.build_root(readable, hidden)
        try_in_child(namespaces.NamespaceSandbox().enter)
        return namespaces.NamespaceSandbox
    scratch_root = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="inferlab-")))
    if confinement is Confinement.NONE:
        return partial(ProcessGroupSandbox, scratch_root)
    policy = landlock.LandlockPolicy(readable, [*hidden, scratch_root])
    return partial(landlock.LandlockSandbox, scratch_root, policy)


def main() -> None:
    serve(socket.socket(fileno=os.dup(0)), json.loads(sys.argv[1]))


def serve(control: socket.socket, settings: dict[str, Any]) -> None:
    """Serve on ``control``. The first reply names the confinement, or gives an error."""
    with ExitStack() as cleanup:
        try:
            confinement = choose_confinement([*map(Confinement, settings["confinements"])])
            ready_reply = json.dumps({"confinement": confinement}).encode()
            if settings["modules"] is None:
                control.sendall(ready_reply)
                return
            if confinement is Confinement.NAMESPACES:
                namespaces.enter_namespaces()  # before any import that could start a thread
            gc.disable()
            from inferlab.execution.kernel import silence_standard_streams

            shell = preload_modules(settings["modules"])
            silence_standard_streams()
            create_sandbox = prepare_sandboxes(confinement, settings, cleanup)
        except OSError as error:
            control.sendall(json.dumps({"error": str(error)}).encode())
            return
        gc.freeze()  # or each child's collector would touch, and so copy, every page
        gc.enable()
        with suppress(ConnectionError):  # the grader has exited
            control.sendall(ready_reply)
            ForkServer(control, shell, create_sandbox).serve()
    os._exit(0)
