"""The process that runs a student's cells.

Requests come as pickles, since the grader is trusted. Replies go as lines of JSON, since this process is
not. A line with only a dot signals the start of a statement, so that a crash can be located.
"""

import ast
import asyncio
import base64
import builtins
import contextvars
import importlib.util
import inspect
import io
import json
import numbers
import os
import pickle
import re
import sys
import tokenize
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, redirect_stderr, suppress
from pathlib import Path
from types import CodeType
from typing import IO, Any

import psutil

from inferlab.execution import limits, seeding
from inferlab.execution.compatibility import create_task, is_lazy_import
from inferlab.execution.integrity import (
    TEST_FILENAME,
    FindingKind,
    IntegrityMonitor,
    OperandWrapper,
)
from inferlab.execution.outputs import Stream
from inferlab.execution.shell import DISPLAY_MIME_TYPES, CellTransformer, Shell, create_shell

if sys.platform == "linux":
    import resource
# Only `mark` questions use these, and their notebooks never run in an older Python.
if sys.version_info >= (3, 15) and importlib.util.find_spec("numpy"):
    from inferlab.execution.cases import CaseBatch
    from inferlab.execution.quantile_cache import cache_quantiles
    from inferlab.homework.serialization import serialize

ENVIRONMENT_ERROR_NAMES = {
    "OSError",
    "ImportError",
    "EOFError",
    "SubprocessError",
    "OperationalError",
    "TclError",
}
CACHE_DIRECTORIES = {"__pycache__", ".cache", ".config"}
SUBPROCESS_CALL = re.compile(r"\b(subprocess|os\.system|os\.popen)\b")
Reply = dict[str, Any]
# Tests do not go through IPython or the built-in names, which a notebook can change by accident.
_compile, _eval, _dumps = compile, eval, json.JSONEncoder().encode
_transform = CellTransformer().transform_cell


class Kernel:
    def __init__(
        self, shell: Shell, requests: int, replies: int, check_limits: Callable[[], None] = lambda: None
    ) -> None:
        self.shell, self._fds, self._check_limits = shell, (requests, replies), check_limits
        self._streams = Stream(shell.outputs, "stdout"), Stream(shell.outputs, "stderr")

    def serve(self) -> None:
        requests, replies = (
            os.fdopen(fd, mode, closefd=False) for fd, mode in zip(self._fds, ("rb", "wb"), strict=True)
        )
        sys.stdout, sys.stderr = self._streams
        self.shell.outputs.capture_descriptors()
        # All requests share one context, which holds such state as NumPy's print options.
        loop, context = asyncio.new_event_loop(), contextvars.copy_context()
        while True:
            try:
                request = pickle.load(requests)
            except EOFError:
                return
            with suppress(asyncio.CancelledError):  # a cell can cancel all tasks, its own included
                loop.run_until_complete(create_task(loop, self._reply(replies, *request), context))

    async def _reply(self, replies: IO[bytes], nonce: str, method: str, arguments: tuple[Any, ...]) -> None:
        pid = os.getpid()
        reply = getattr(self, method)(*arguments)
        if inspect.iscoroutine(reply):
            reply = await reply
        if os.getpid() != pid:  # a cell forked, and this is the child
            os._exit(0)
        self._check_limits()
        replies.write(
            _dumps(reply | {"nonce": nonce, "outputs": self.shell.outputs.drain()}).encode() + b"\n"
        )
        replies.flush()

    def start(self, files: Mapping[str, bytes], trusted_files: list[str], has_plain_tests: bool) -> Reply:
        self._monitor = IntegrityMonitor(self.shell.user_ns, files.keys(), trusted_files)
        self._has_plain_tests, self._directory, self._initial_files = has_plain_tests, Path.cwd(), files
        for name, content in files.items():
            with suppress(OSError):  # a name that this system does not allow
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).touch(0o755)  # some are programs that the notebook runs
                Path(name).write_bytes(content)
        seeding.seed_generators()
        _limit_resources()
        # As in Jupyter, a helper file can hide an installed package, but not the standard library.
        sys.path.insert(next((i for i, entry in enumerate(sys.path) if entry.endswith("-packages")), 0), "")
        return {}

    async def run_cell(
        self, code: str, statement_count: int | None, render_figures: bool, trusted: bool
    ) -> Reply:
        """Run a cell, or only its first ``statement_count`` statements."""
        started_count, pid = 0, os.getpid()

        def may_continue() -> bool:
            nonlocal started_count
            if os.getpid() == pid:
                self._check_limits()
                os.write(self._fds[1], b".\n")
            if trusted:
                self._monitor.trusted_filenames.add(self.shell.cell_filename)
            started_count += 1
            return statement_count is None or started_count <= statement_count

        self.shell.may_continue, self.shell.is_testing = may_continue, False
        formatter: Any = self.shell.display_formatter
        formatter.active_types = DISPLAY_MIME_TYPES if render_figures else DISPLAY_MIME_TYPES[:1]
        self._repair_streams()
        with self._monitor.record_bindings(code) if trusted and self._has_plain_tests else nullcontext():
            error = await self.shell.run_cell_in_loop(code)
        if not isinstance(error, MemoryError):
            may_continue()  # so a figure that is too slow to draw does not undo the last statement
        self._show_figures()
        return {"error": None if error is None else _serialize_error(error)}

    async def run_test(self, code: str) -> Reply:
        """Run a test, and return the value of its last expression and the monitor's findings."""
        self.shell.may_continue, self.shell.caught_error, self.shell.is_testing = lambda: True, None, True
        self._repair_streams()
        monitor, stderr = self._monitor, self._streams[1]
        if stderr.closed:
            stderr = Stream(self.shell.outputs, "stderr")
        stderr.on_write = monitor.record_stderr_write
        try:
            self.shell.add_to_history("# a test")
            tree, is_value_shown = _parse_test(code)
            self._resolve_lazy_imports(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
            self.shell.outputs.read_descriptors()
            error_count = self.shell.outputs.descriptor_error_count
            with (
                monitor.monitor_test(tree) as findings,
                monitor.record_bindings(code),
                redirect_stderr(stderr),
                self.shell.builtin_trap,
            ):
                statements, last = _compile_test(tree, is_value_shown, self.shell.compile.flags)
                await self._evaluate(statements)
                value = await self._evaluate(last)
            if self.shell.caught_error:
                raise self.shell.caught_error
            self.shell.outputs.read_descriptors()
            if self.shell.outputs.descriptor_error_count > error_count and SUBPROCESS_CALL.search(code):
                findings.add((FindingKind.STDERR, ""))
            score = _convert_last_value(value)
            is_literal = isinstance(score, int | float) and _is_numeric_literal(value)
            return {"passed": True, "value": score, "is_literal": is_literal, "findings": sorted(findings)}
        except BaseException as error:
            return {"error": _serialize_error(error)}
        finally:
            stderr.on_write = None
            self._show_figures()

    def get_value(self, name: str) -> Reply:
        self._resolve_lazy_imports([name])
        variables = self.shell.user_ns
        return {"value": serialize(variables[name])} if name in variables else {}

    def call_function(self, name: str, cases: "CaseBatch") -> Reply:
        self._resolve_lazy_imports([name])
        self.shell.is_testing = True
        if not callable(function := self.shell.user_ns.get(name)):
            return self.get_value(name)
        self._repair_streams()
        try:
            with cache_quantiles():
                return {"results": [serialize(function(*case)) for case in cases]}
        except BaseException as error:
            return {"error": _serialize_error(error)}
        finally:
            if "matplotlib.pyplot" in sys.modules:
                sys.modules["matplotlib.pyplot"].close("all")

    def collect_files(self) -> Reply:
        """Return the files that the code has written in its working directory, as many as fit in a reply."""
        files, remaining_bytes = {}, limits.MAX_REPLY_BYTES // 2
        for parent, directory_names, file_names in os.walk(self._directory):
            directory_names[:] = sorted(set(directory_names) - CACHE_DIRECTORIES)
            for path in (Path(parent, name) for name in sorted(file_names)):
                name = path.relative_to(self._directory).as_posix()
                with suppress(OSError):
                    is_small = (
                        not path.is_symlink() and path.is_file() and path.stat().st_size <= remaining_bytes
                    )
                    if is_small and (content := path.read_bytes()) != self._initial_files.get(name):
                        files[name] = base64.b64encode(content).decode()
                        remaining_bytes -= len(content)
        return {"files": files}

    async def _evaluate(self, step: CodeType) -> Any:
        value = _eval(step, self.shell.user_ns)
        return await value if step.co_flags & inspect.CO_COROUTINE else value

    def _resolve_lazy_imports(self, names: Iterable[str]) -> None:
        """Replace the proxies of ``lazy import``, which a dictionary lookup would return as they are."""
        for name in names:
            if is_lazy_import(self.shell.user_ns.get(name)):
                with suppress(Exception):  # the code that uses the name raises it again
                    _eval(name, self.shell.user_ns)

    def _repair_streams(self) -> None:
        if sys.stdout is None or getattr(sys.stdout, "closed", False):
            sys.stdout = Stream(self.shell.outputs, "stdout")
        if sys.stderr is None or getattr(sys.stderr, "closed", False):
            sys.stderr = Stream(self.shell.outputs, "stderr")

    def _show_figures(self) -> None:
        if "matplotlib.pyplot" in sys.modules:
            with suppress(Exception):  # a figure that cannot be drawn costs no points
                from inferlab.execution.figure_backend import show_all_figures

                show_all_figures()


def _parse_test(code: str) -> tuple[ast.Module, bool]:
    """Return a test's syntax tree, and whether Jupyter would show the value of a last expression."""
    # IPython drops leading blank lines, which would shift the line numbers of errors.
    python = "\n" * (len(code) - len(code.lstrip("\n"))) + _transform(code)
    is_value_hidden = ";" in python and _ends_with_semicolon(python)
    return ast.parse(python, TEST_FILENAME), not is_value_hidden


def _ends_with_semicolon(python: str) -> bool:
    """An older IPython has this rule only for the cells of its history."""
    ignored = (tokenize.ENDMARKER, tokenize.NL, tokenize.NEWLINE, tokenize.COMMENT)
    tokens = [t for t in tokenize.generate_tokens(io.StringIO(python).readline) if t.type not in ignored]
    return bool(tokens) and tokens[-1].exact_type == tokenize.SEMI


def _compile_test(tree: ast.Module, is_value_shown: bool, flags: int) -> tuple[CodeType, CodeType]:
    """Return a test's statements and, apart from them, the last expression that Jupyter would show."""
    body = ast.fix_missing_locations(OperandWrapper().visit(tree)).body
    last = ast.Expression(ast.Constant(None))
    match body:
        case [*leading, ast.Expr(value)] if is_value_shown:
            body, last = leading, ast.Expression(value)
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return (
        _compile(ast.Module(body, []), TEST_FILENAME, "exec", flags, optimize=0),
        _compile(ast.fix_missing_locations(last), TEST_FILENAME, "eval", flags),
    )


def _convert_last_value(value: Any) -> bool | int | float | str | None:
    """Return a test's last value as JSON data, or None if it cannot be meant as a score."""
    with suppress(Exception):  # an object's own conversion can fail in any way
        if isinstance(value, str):
            return str(value[:10_000])
        if hasattr(value, "__len__"):
            return None
        is_constant = type(value).__module__.startswith("sympy.") and not value.free_symbols
        if type(value).__name__ in ("bool", "bool_") or (
            is_constant and (value.is_Boolean or value.is_Relational)
        ):
            return bool(value.doit() if is_constant else value)
        if isinstance(value, numbers.Integral):
            return int(str(int(value)))  # raises, as JSON would, if it has too many digits
        if (is_constant or isinstance(value, numbers.Number)) and not abs(complex(value).imag) > 0:
            return complex(value).real  # SymPy's NaN has NaN for both parts
    return None


def _is_numeric_literal(value: object) -> bool:
    """Return whether nbgrader would read a number from the value's text: 0.5, but not np.float64(0.5)."""
    try:
        float(repr(value))
    except Exception:
        return False
    return True


def _serialize_error(error: BaseException) -> Reply:
    """Return an error's kind and message, and the lines of the notebook that led to it."""
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    notebook_frames = [(file, line) for file, line in frames if file.startswith("<ipython-input")][-5:]
    traceback_lines = [
        f"line {line}: {traceback.FrameSummary(file, line, '').line}" for file, line in notebook_frames
    ]
    if isinstance(error, SyntaxError) and error.filename != TEST_FILENAME:
        traceback_lines = [f"line {error.lineno}: {(error.text or '').strip()}"]
    try:
        message = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:
        message = ""
    return {
        "name": type(error).__name__,
        "kind": next(c.__name__ for c in type(error).__mro__ if getattr(builtins, c.__name__, None) is c),
        "message": message[:2000],
        "traceback_lines": traceback_lines,
        "test_lines": [line for file, line in frames if file == TEST_FILENAME],
        "is_environmental": _is_environmental(error),
    }


def _is_environmental(error: BaseException) -> bool:
    """Return whether an error, or one that a library wrapped in it, depends on the machine."""
    causes: list[BaseException | None] = [error]
    while (cause := causes[-1]) is not None and len(causes) < 10:
        causes.append(cause.__cause__ or cause.__context__)
    names = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    return not names.isdisjoint(ENVIRONMENT_ERROR_NAMES)


def _limit_resources() -> None:
    if sys.platform == "linux":
        memory = psutil.Process().memory_info().data + limits.MAX_MEMORY_BYTES
        for kind, maximum in (
            (resource.RLIMIT_DATA, memory),
            (resource.RLIMIT_FSIZE, limits.MAX_SCRATCH_BYTES),
            (resource.RLIMIT_CORE, 0),
        ):
            with suppress(ValueError):  # the system's own limit is lower
                resource.setrlimit(kind, (maximum, maximum))


def silence_standard_streams() -> None:
    """Redirect descriptors 0 to 2 to os.devnull, so that C code cannot read requests or write replies."""
    null_fd = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(null_fd, fd)
    os.close(null_fd)


def main() -> None:
    """Serve on standard input and output, with no sandbox."""
    requests, replies = os.dup(0), os.dup(1)
    shell = create_shell()
    silence_standard_streams()
    Kernel(shell, requests, replies).serve()
    os._exit(0)
