"""Static data dependence analysis: the statements on which a variable's value depends."""

import ast
from collections.abc import Iterable, Sequence
from functools import lru_cache

from inferlab.marking.magics import parse_cell

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse_statements(cells: Iterable[str]) -> list[ast.stmt]:
    """Return the top-level statements of some cells, without IPython's magics and cells that do not parse."""
    return [statement for cell in cells for statement in _parse_cached(cell)]


@lru_cache(maxsize=256)
def _parse_cached(cell: str) -> list[ast.stmt]:
    try:
        return parse_cell(cell).body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return []


@lru_cache(maxsize=1024)
def get_read_names(node: ast.AST) -> frozenset[str]:
    """Return the names that a statement or expression reads from the enclosing scope."""
    names = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    if isinstance(node, (*DEFINITIONS, ast.Lambda)):
        names -= {n.arg for n in ast.walk(node) if isinstance(n, ast.arg)}
        names -= {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return frozenset(names)


def get_assigned_names(node: ast.AST) -> set[str]:
    match node:
        case ast.Call() | ast.BinOp() | ast.Constant():  # nothing is assigned in these, but by a rare :=
            return set()
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.alias(name=name, asname=alias):
            return {alias or name.partition(".")[0]}
        case ast.Name(id=name, ctx=ast.Store()) | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
            return {name}
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend"))):
            return {name}
        case ast.comprehension() | ast.Lambda():
            return set()
    return set().union(*map(get_assigned_names, ast.iter_child_nodes(node)))


def compute_backward_slice(names: Iterable[str], statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Return, in order, the statements on which the final values of the names depend."""
    live_names, slice_indices = set(names), set()
    index = len(statements)
    while (index := index - 1) >= 0:
        statement = statements[index]
        if not (assigned := get_assigned_names(statement) & live_names):
            continue
        if isinstance(statement, (ast.Assign, *DEFINITIONS)):
            live_names -= assigned  # earlier values are overwritten, unless this statement reads them
        live_names |= get_read_names(statement)
        slice_indices.add(index)
        if isinstance(statement, DEFINITIONS):  # a function may call one that is defined below it
            later = range(index + 1, len(statements))
            for other in later:
                if (
                    isinstance(statements[other], DEFINITIONS)
                    and get_assigned_names(statements[other]) & live_names
                ):
                    slice_indices.add(other)
                    live_names |= get_read_names(statements[other])
    return [statements[i] for i in sorted(slice_indices)]


def find_forbidden_use(name: str, cells: Sequence[str], forbidden: Sequence[str]) -> str | None:
    """Return the first forbidden function or module on which the variable depends.

    Code that only compares the answer with a forbidden function's result is not in its slice.
    """
    statements = parse_statements(cells)
    dependencies = compute_backward_slice([name], statements)
    read = set().union(*map(get_read_names, dependencies))
    identifiers = set()
    for node in (node for statement in dependencies for node in ast.walk(statement)):
        match node:
            case (
                ast.Attribute(attr=identifier)
                | ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(value=str(identifier))])
            ):
                identifiers.add(identifier)
            case ast.ImportFrom(module=str(module), names=aliases):
                identifiers |= {
                    f"{module}.{alias.name}" for alias in aliases if (alias.asname or alias.name) in read
                }
            case ast.Import(names=aliases):
                identifiers |= {alias.name for alias in aliases}
    # A name that the notebook never sets came from `import *`, or is built in.
    identifiers |= read - set().union(*map(get_assigned_names, statements))
    return next(
        (entry for entry in forbidden for identifier in identifiers if f".{entry}." in f".{identifier}."),
        None,
    )
