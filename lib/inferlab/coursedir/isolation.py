"""Chooses how a course's kernels are started and confined."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Literal

from inferlab.common.deferred_imports import defer_numpy_tools
from inferlab.common.errors import UserError
from inferlab.common.imports import import_available_modules
from inferlab.coursedir.course import Course, get_material_directory
from inferlab.coursedir.kernelspec import find_interpreters
from inferlab.execution.confinement.base import Confinement
from inferlab.execution.launchers import (
    ForkServerLauncher,
    Interpreter,
    Launcher,
    LauncherGroup,
    SandboxUnavailableError,
    SubprocessLauncher,
)
from inferlab.notebooks.spec import AssignmentSpec

type Isolation = Literal["required", "preferred", "off"]

DEFAULT_EXCHANGE = "/usr/local/share/nbgrader/exchange"  # as in nbgrader
SQLITE_PREFIX = "sqlite:///"
CONFINEMENTS: dict[Isolation, list[Confinement]] = {
    "required": [Confinement.NAMESPACES, Confinement.LANDLOCK],
    "preferred": [*Confinement],  # for trusted code, such as the model solution
    "off": [Confinement.NONE],
}


@contextmanager
def open_launcher(course: Course, spec: AssignmentSpec, isolation: Isolation) -> Iterator[Launcher]:
    with start_launcher(course, spec, isolation) as wait_for_launcher:
        yield wait_for_launcher()


@contextmanager
def start_launcher(
    course: Course, spec: AssignmentSpec, isolation: Isolation
) -> Iterator[Callable[[], Launcher]]:
    """Start a fork server for each kernel, and yield a function to call once, which waits for them."""
    by_notebook = find_interpreters(course, spec)
    interpreters = [*by_notebook.values()] or [Interpreter()]
    with ExitStack() as servers:
        waiters = {  # by the index of the first notebook that has the interpreter
            index: servers.enter_context(_start_server(course, spec, isolation, interpreters[index]))
            for index in sorted(set(map(interpreters.index, interpreters)))
        }

        def wait_for_launchers() -> Launcher:
            _import_marking_modules(spec)
            launchers = {index: wait_for_launcher() for index, wait_for_launcher in waiters.items()}
            if len(launchers) == 1:
                return launchers[0]
            return LauncherGroup({name: launchers[interpreters.index(i)] for name, i in by_notebook.items()})

        yield wait_for_launchers


@contextmanager
def _start_server(
    course: Course, spec: AssignmentSpec, isolation: Isolation, interpreter: Interpreter
) -> Iterator[Callable[[], Launcher]]:
    hidden_paths, readable_paths = _list_private_paths(course), _list_readable_paths(course)
    try:
        server = ForkServerLauncher(
            CONFINEMENTS[isolation], spec.list_kernel_imports(), hidden_paths, readable_paths, interpreter
        )
    except SandboxUnavailableError as error:
        yield partial(_create_unconfined_launcher, isolation, interpreter, error)
        return

    def wait_for_launcher() -> Launcher:
        try:
            server.wait_until_ready()
        except SandboxUnavailableError as error:
            return _create_unconfined_launcher(isolation, interpreter, error)
        return server

    with closing(server):
        yield wait_for_launcher


def _list_private_paths(course: Course) -> list[Path]:
    """Return what holds keys or students' work, which stays hidden even inside a readable directory."""
    steps = ("source", "release", "submitted", "autograded", "feedback")
    exchange = course.root / course.get_setting("Exchange.root", DEFAULT_EXCHANGE)
    return [course.root, get_material_directory(), exchange, *map(course.get_step_directory, steps)]


def _list_readable_paths(course: Course) -> list[Path]:
    """Refuse one that exposes the gradebook, whose temporary journal files cannot be hidden in advance."""
    paths = [(course.root / path).resolve() for path in course.get_setting("Inferlab.readable", [])]
    if course.db_url.startswith(SQLITE_PREFIX):
        root = course.root.resolve()
        gradebook = (root / course.db_url.removeprefix(SQLITE_PREFIX)).resolve()
        for path in paths:
            is_hidden = gradebook.is_relative_to(root) and root.is_relative_to(path)
            if gradebook.is_relative_to(path) and not is_hidden:
                raise UserError(
                    f"c.Inferlab.readable lets students' code read {path}, which holds the gradebook, "
                    f"{gradebook}. Name only the directories that hold the data."
                )
    return paths


def _create_unconfined_launcher(
    isolation: Isolation, interpreter: Interpreter, error: SandboxUnavailableError
) -> Launcher:
    if isolation == "required":
        raise UserError(
            f"Students' code cannot be isolated here ({error}). Grade on Linux with user namespaces "
            "or Landlock (WSL 2 or a virtual machine will do; see docs/sandbox.md), or pass "
            "--no-sandbox to let their code do anything that you can."
        ) from error
    return SubprocessLauncher(interpreter=interpreter)


def _import_marking_modules(spec: AssignmentSpec) -> None:
    modules = spec.list_marking_imports()
    defer_numpy_tools(modules)
    import_available_modules(["inferlab.feedback.autograded_directory", "inferlab.feedback.markup"])
    import_available_modules(modules)


def detect_confinement() -> Confinement:
    """Return the sandbox that grading would use here, or raise ``SandboxUnavailableError``."""
    launcher = ForkServerLauncher(CONFINEMENTS["required"], modules=None)
    launcher.wait_until_ready()
    launcher.close()
    return launcher.confinement
