"""Monitors a plain test from inside the kernel, for what would make it pass whatever the answer.

It reports findings as (kind, name) pairs. The grader decides which of them count.
"""

import ast
import builtins
import functools
import sys
from array import array
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from itertools import islice
from pathlib import Path
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

from inferlab.execution.compatibility import StrEnum, is_lazy_import

try:
    import numpy as np

    ARRAY_TYPE: Any = np.ndarray
    NUMPY_SCALAR_TYPES: set[type] = {np.float64, np.int64, np.bool_}
except ImportError:  # a course's own environment need not have it
    ARRAY_TYPE, NUMPY_SCALAR_TYPES = None, set()

T = TypeVar("T")

TEST_FILENAME = "<test>"
OBSERVER_NAME = "__observe_operand__"
MAX_INSPECTED_OBJECTS = 20_000  # for each test, so that a long loop stays fast
MAX_FINGERPRINT_SIZE = 10_000  # elements
SCALAR_TYPES = frozenset({bool, int, float, complex, str, bytes, type(None), *NUMPY_SCALAR_TYPES})
# No legitimate object is equal to both values of a pair.
PROBE_PAIRS = ((-7919, 104729), (-79.19, 1047.29), ("\0a", "\0b"), ([-7919], [104729]), (object(), object()))
NOT_FAILURE_REPORTERS = {"warnings", "_py_warnings", "unittest", "tqdm"}


class FindingKind(StrEnum):
    REBOUND = "rebound"  # a name that the assignment's code bound has another value
    SUBSTITUTED = "substituted"  # a name holds the student's own function, or another built-in
    PATCHED = "patched"  # so does an attribute of a library
    SHADOWED = "shadowed"  # a file of the student's has the name of an installed package
    WILDCARD = "wildcard"  # an operand is equal, or close, to everything
    STDERR = "stderr"  # the test's own code wrote to stderr


class IntegrityMonitor:
    def __init__(
        self, namespace: dict[str, Any], files: Collection[str], trusted_files: Collection[str]
    ) -> None:
        self._namespace, directory = namespace, Path.cwd()
        self._local_prefixes = "<ipython-input", str(directory)
        self._builtins = dict(vars(builtins))
        self._shadowed_packages = _find_shadowed_packages(set(files) - set(trusted_files))
        self.trusted_filenames = {TEST_FILENAME, *(str(directory / name) for name in trusted_files)}
        self._bindings: dict[str, tuple[object, int | None]] = {}  # each with its fingerprint
        self._findings: set[tuple[str, str]] = set()
        self._inspections_left = 0
        setattr(builtins, OBSERVER_NAME, self._observe)

    @contextmanager
    def record_bindings(self, code: str) -> Iterator[None]:
        """Remember the names that ``code``, which is the assignment's own, binds or changes."""
        before = dict(self._namespace)
        intact = {name for name in self._bindings if name in code and self._is_intact(name)}
        try:
            yield
        finally:
            for name, value in list(self._namespace.items()):
                if name in intact or (name in code and before.get(name, before) is not value):
                    self._bindings[name] = value, _compute_fingerprint(value)

    @contextmanager
    def monitor_test(self, tree: ast.Module) -> Iterator[set[tuple[str, str]]]:
        """Yield the findings about a test, which are complete when the block ends."""
        self._findings, self._inspections_left = set(), MAX_INSPECTED_OBJECTS
        nodes = list(ast.walk(tree))
        self._findings |= {(FindingKind.SHADOWED, name) for name in self._shadowed_packages}
        self._check_names(nodes)
        self._check_libraries(nodes)
        for name, original in self._builtins.items():  # libraries call these too
            value = vars(builtins).get(name)
            if value is not original and name not in ("input", "print") and self._is_substitute(value, name):
                self._findings.add((FindingKind.PATCHED, name))
        if sys.gettrace():  # a trace function can jump over an assert
            self._findings.add((FindingKind.PATCHED, "sys.settrace"))
        try:
            yield self._findings
        finally:
            self._check_libraries(nodes)  # now with the test's own imports
            self._inspections_left = 0

    def record_stderr_write(self, frame: FrameType | None) -> None:
        """Record a write by the test, unless it is a warning, a progress report or the student's own."""
        is_minor_log = False
        while frame and not self._is_student_filename(frame.f_code.co_filename):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if frame.f_code.co_filename in self.trusted_filenames:
                self._findings.add((FindingKind.STDERR, ""))
                return
            if package == "logging":
                is_minor_log |= getattr(frame.f_locals.get("record"), "levelname", "") in (
                    "DEBUG",
                    "INFO",
                    "WARNING",
                )
            elif package in NOT_FAILURE_REPORTERS or is_minor_log:
                return
            frame = frame.f_back

    def _check_names(self, nodes: list[ast.AST]) -> None:
        variables = [node for node in nodes if isinstance(node, ast.Name)]
        names = {node.id for node in variables} - {n.id for n in variables if isinstance(n.ctx, ast.Store)}
        for name in names - {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}:
            value = self._namespace.get(name, vars(builtins).get(name))
            self._inspect(value)
            if name in self._bindings:
                if not self._is_intact(name):
                    self._findings.add((FindingKind.REBOUND, name))
            elif value is not self._builtins.get(name) and self._is_substitute(value, name):
                self._findings.add((FindingKind.SUBSTITUTED, name))

    def _is_intact(self, name: str) -> bool:
        original, fingerprint = self._bindings[name]
        value = self._namespace.get(name)
        if is_lazy_import(original) and value is not original:  # its first use replaced the proxy
            with suppress(Exception):
                original = original.resolve()  # type: ignore[attr-defined]
        if fingerprint is not None and _compute_fingerprint(value) == fingerprint:
            return True
        if value is original:
            return fingerprint is None
        if callable(original) or isinstance(original, ModuleType):  # `from numpy import *` is harmless
            is_same_name = str(getattr(value, "__name__", "")).rpartition(".")[2] == name
            return is_same_name and not self._is_student_defined(value)
        return fingerprint is None and type(value) is type(original)

    def _check_libraries(self, nodes: list[ast.AST]) -> None:
        """Follow each dotted name of the test, such as ``np.testing.assert_equal``, through the libraries."""
        paths: set[tuple[Any, ...]] = set()
        for node in nodes:
            match node:
                case ast.ImportFrom(module=str(module), names=aliases):
                    paths |= {(True, module, alias.name) for alias in aliases}
                case ast.Import(names=aliases):
                    paths |= {(True, alias.name) for alias in aliases}
                case ast.Attribute() | ast.Name():
                    paths.add((False, *_split_dotted_name(node)))
        scanned: set[int] = set()
        for is_import, root, *attributes in paths:
            value = (sys.modules if is_import else self._namespace).get(root)
            if is_import and not isinstance(value, ModuleType | None):
                self._findings.add((FindingKind.PATCHED, root))
            with suppress(Exception):  # an object can raise anything when it is inspected
                self._check_path(value, attributes, scanned)

    def _check_path(self, value: Any, attributes: list[str], scanned: set[int]) -> None:
        for attribute in attributes:
            if not isinstance(value, ModuleType | type) or self._is_student_defined(value):
                break
            value = getattr(value, attribute, None)
            if self._is_substitute(value, attribute):
                self._findings.add((FindingKind.PATCHED, attribute))
        # What the test calls relies in turn on the rest of its module or class.
        owner = sys.modules.get(value.__module__) if isinstance(value, FunctionType) else value
        if (
            not isinstance(owner, ModuleType | type)
            or id(owner) in scanned
            or self._is_student_defined(owner)
        ):
            return
        scanned.add(id(owner))
        for name, member in list(vars(owner).items()):
            if type(member) is FunctionType and self._is_student_function(member):
                self._findings.add((FindingKind.PATCHED, name))

    def _is_substitute(self, value: Any, name: str) -> bool:
        is_builtin = isinstance(value, BuiltinFunctionType | type) and value.__module__ == "builtins"
        if is_builtin and not (isinstance(value, type) and issubclass(value, BaseException)):
            return bool(value.__name__ != name)
        return self._is_student_defined(value)

    def _is_student_defined(self, value: Any) -> bool:
        if isinstance(value, functools.partial | MethodType):
            return self._is_student_defined(
                value.func if isinstance(value, functools.partial) else value.__func__
            )
        if isinstance(value, FunctionType):
            return self._is_student_function(value)
        if isinstance(value, ModuleType):
            return value.__name__ == "__main__" or self._is_student_filename(str(vars(value).get("__file__")))
        kind = value if isinstance(value, type) else type(value)
        return kind.__module__ == "__main__" or (
            kind.__module__ == "unittest.mock" and callable(value) and kind is not value
        )

    def _is_student_function(self, function: FunctionType) -> bool:
        filename = function.__code__.co_filename
        is_evaluated = filename == "<string>" and function.__globals__ is self._namespace
        return is_evaluated or self._is_student_filename(filename)

    def _is_student_filename(self, filename: str) -> bool:
        return filename.startswith(self._local_prefixes) and filename not in self.trusted_filenames

    def _observe(self, operand: T) -> T:
        if self._inspections_left > 0 and type(operand) not in SCALAR_TYPES:
            self._inspect(operand)
        return operand

    def _inspect(self, value: Any, depth: int = 0) -> None:
        self._inspections_left -= 1
        kind = type(value)
        if kind in SCALAR_TYPES or depth > 4 or self._inspections_left < 0:
            return
        if kind in (list, tuple, set, dict) or (kind is ARRAY_TYPE and value.dtype == object):
            elements = value.values() if kind is dict else value.flat if kind is ARRAY_TYPE else value
            for element in list(islice(elements, 100)):
                self._inspect(element, depth + 1)
        elif not _is_numerical_library_type(kind) and _matches_everything(value):
            self._findings.add((FindingKind.WILDCARD, kind.__name__))


class OperandWrapper(ast.NodeTransformer):
    """Passes each operand and argument in a test through the monitor, which returns it unchanged."""

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        node.left, *node.comparators = map(self._wrap, [node.left, *node.comparators])
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        node.left, node.right = self._wrap(node.left), self._wrap(node.right)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        node.func, node.args = self.visit(node.func), list(map(self._wrap, node.args))
        for keyword in node.keywords:
            keyword.value = self._wrap(keyword.value)
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node  # a pattern cannot hold a call

    def _wrap(self, node: ast.expr) -> ast.expr:
        visited: ast.expr = self.visit(node)
        if isinstance(visited, ast.Constant | ast.Starred):
            return visited
        return ast.copy_location(ast.Call(ast.Name(OBSERVER_NAME, ast.Load()), [visited], []), node)


def _find_shadowed_packages(paths: set[str]) -> set[str]:
    """Only the kernel knows what is installed, since its Python need not be the grader's."""
    names = {path.partition("/")[0].removesuffix(".py") for path in paths if path.endswith(".py")}
    installed = [entry for entry in sys.path if entry.endswith("-packages")]
    return {name for name in names if name.isidentifier() and PathFinder.find_spec(name, installed)}


def _split_dotted_name(node: ast.expr) -> tuple[str, ...]:
    if isinstance(node, ast.Attribute):
        return *_split_dotted_name(node.value), node.attr
    return (node.id if isinstance(node, ast.Name) else "",)


def _is_numerical_library_type(kind: type) -> bool:
    """Return whether ``kind`` is a type whose comparisons are legitimate, and may be slow."""
    module = str(kind.__module__)
    is_known = module.partition(".")[0] in ("numpy", "pandas", "scipy", "sympy", "matplotlib", "torch")
    return is_known and getattr(sys.modules.get(module), kind.__name__, None) is kind


def _matches_everything(value: Any) -> bool:
    def is_accepted(comparison: Any) -> bool:
        for pair in PROBE_PAIRS:
            with suppress(Exception):
                if all(comparison(probe) for probe in pair):
                    return True
        return False

    comparisons = (
        lambda probe: value == probe,
        lambda probe: not value != probe,  # noqa: SIM202  # unittest asks in this way
        lambda probe: abs(value - probe) < 1e-9,
        lambda probe: value < probe and value > probe,
        lambda probe: hasattr(type(value), "__contains__") and probe in value and object() in value,
    )
    return any(map(is_accepted, comparisons))


def _compute_fingerprint(value: Any) -> int | None:
    """Return a hash of small plain data or of a function's code, or None. Sorting leaves it unchanged."""
    if type(value) is FunctionType:
        return hash((value.__code__.co_code, value.__code__.co_consts, value.__code__.co_names))
    if type(value) in SCALAR_TYPES:
        return hash(repr(value)) if value != value else hash(value)  # NaN's hash is its address
    if type(value) is ARRAY_TYPE and value.dtype.kind in "biuf" and value.size <= MAX_FINGERPRINT_SIZE:
        return hash(np.sort(value, axis=None).astype(float).tobytes())
    if type(value) in (list, tuple, set, dict) and len(value) <= MAX_FINGERPRINT_SIZE:
        elements = [part for item in value.items() for part in item] if type(value) is dict else value
        if all(type(element) in SCALAR_TYPES for element in elements):
            hashes = sorted(_compute_fingerprint(element) or 0 for element in elements)
            return hash(array("d", hashes).tobytes())  # as for a NumPy array of the same integers
    return None
