"""Forks the fork server from this process, so that NumPy, SciPy and Matplotlib are imported only once."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, override

import psutil

from inferlab.common.imports import import_available_modules
from inferlab.common.process_pool import can_fork
from inferlab.execution.confinement.base import Confinement
from inferlab.execution.launchers import (
    FIXED_VARIABLES,
    ForkServerLauncher,
    Interpreter,
    Launcher,
    ServerProcess,
    SubprocessLauncher,
)
from inferlab.feedback.page import load_page_template
from inferlab.notebooks.spec import AssignmentSpec
lazy from inferlab.execution import fork_server  # not on Windows


class _InheritingLauncher(ForkServerLauncher):
    @override
    def _start_server(
        self, control: socket.socket, settings: dict[str, Any], interpreter: Interpreter
    ) -> ServerProcess:
        if pid := os.fork():
            return psutil.Process(pid)
        try:
            os.setsid()
            self._control.close()  # so that the server ends if this process's parent is killed
            os.environ.update(FIXED_VARIABLES)
            if matplotlib := sys.modules.get("matplotlib"):  # it has already read its environment
                matplotlib.rcParams["backend"] = FIXED_VARIABLES["MPLBACKEND"]
            fork_server.serve(control, settings)
        finally:
            os._exit(1)


@contextmanager
def open_practice_launcher(spec: AssignmentSpec) -> Iterator[Launcher]:
    """Yield a launcher with no sandbox, which one's own code does not need."""
    if not can_fork():
        yield SubprocessLauncher()
        return
    kernel_modules = spec.list_kernel_imports()
    import_available_modules(kernel_modules)
    with closing(_InheritingLauncher([Confinement.NONE], kernel_modules)) as launcher:
        # The server loads IPython meanwhile, on another core.
        import_available_modules(spec.list_marking_imports())
        load_page_template()
        launcher.wait_until_ready()
        yield launcher
