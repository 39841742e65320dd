"""Evaluation of a parsed expression, without `eval`."""

import ast
import operator
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import special

from inferlab.homework.expression import extended_range
from inferlab.homework.expression.functions import INDEXED_OPERATORS

FLOAT_OPERATIONS: dict[Any, Callable[..., Any]] = {
    ast.Constant: np.float64,  # a float overflows to infinity, where an int would exhaust time or memory
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "gamma": special.gamma,
    "factorial": lambda k: special.gamma(k + 1),
    "comb": special.binom,
    "Phi": special.ndtr,
}
UNDERFLOWING_OPERATIONS = {ast.Mult, ast.Div, ast.Pow, "exp", "Phi"}
MAX_TERM_COUNT = 1000
CONSTANTS = {"pi": np.pi, "e": np.e}


def evaluate_tree(tree: ast.expr, values: Mapping[str, Any]) -> Any:
    """Return the expression's value, broadcast over the values of its symbols."""
    arrays = np.broadcast_arrays(*(np.asarray(value, dtype=np.float64) for value in values.values()))
    columns = dict(zip(values, arrays, strict=True))
    result, is_out_of_range = evaluate_as_floats(tree, columns)
    for index in map(tuple, np.argwhere(is_out_of_range)):
        with suppress(ArithmeticError, ValueError, TypeError):  # undefined there: the float result stays
            result[index] = _evaluate_extended(tree, {name: x[index] for name, x in columns.items()})
    return result[()]


def evaluate_as_floats(tree: ast.expr, columns: Mapping[str, Any]) -> tuple[Any, Any]:
    """Return the values, and a mask of those where an operation may have overflowed or underflowed."""
    shape = np.broadcast_shapes(*map(np.shape, columns.values()))
    is_out_of_range = np.zeros(shape, dtype=bool)

    def apply_operation(operation: Any, *arguments: Any) -> Any:
        result = FLOAT_OPERATIONS[operation](*arguments)
        is_out_of_range[...] |= np.isinf(result)
        if operation in UNDERFLOWING_OPERATIONS:
            # With an argument of zero, a result of zero is exact.
            is_nonzero = np.logical_and(arguments[0], arguments[-1])
            is_out_of_range[...] |= is_nonzero & (np.abs(result) < sys.float_info.min)
        return result

    with np.errstate(all="ignore"):
        result = _evaluate_node(tree, CONSTANTS | dict(columns), apply_operation)
    return np.full(shape, result), is_out_of_range


def _evaluate_extended(tree: ast.expr, values: Mapping[str, float]) -> float:
    operations = FLOAT_OPERATIONS | dict(extended_range.get_operations())

    def apply_operation(operation: Any, *arguments: Any) -> Any:
        result = operations[operation](*arguments)
        if result.imag:
            raise ValueError("the result is not real")
        return result

    return float(_evaluate_node(tree, CONSTANTS | dict(values), apply_operation))


def _reduce_terms(
    name: str, term: ast.expr, index: str, lower: Any, upper: Any, values: Mapping[str, Any]
) -> Any:
    """Return a sum or product. It is NaN unless its limits give a whole number of terms, within the limit."""
    counts = upper - lower + 1
    is_valid = (counts == np.round(counts)) & (counts <= MAX_TERM_COUNT)
    offsets = np.arange(np.max(counts, where=is_valid, initial=0)).reshape(-1, *[1] * counts.ndim)
    terms, _ = evaluate_as_floats(term, {**values, index: lower + offsets})
    reduce = np.sum if name == "sum" else np.prod
    return np.where(is_valid, reduce(terms, axis=0, where=offsets < counts), np.nan)[()]


def _evaluate_node(node: ast.expr, values: Mapping[str, Any], apply: Callable[..., Any]) -> Any:
    operation: Any
    match node:
        case ast.Constant(value=number):
            return apply(ast.Constant, number)
        case ast.Name(id=name):
            return apply(ast.Constant, values[name])
        case ast.UnaryOp(op=op, operand=operand):
            operation, operands = type(op), [operand]
        case ast.BinOp(left=left, op=op, right=right):
            operation, operands = type(op), [left, right]
        case ast.Call(func=ast.Name(id=name), args=[term, ast.Name(id=index), *limits]) if (
            name in INDEXED_OPERATORS
        ):
            lower, upper = (evaluate_as_floats(limit, values)[0] for limit in limits)
            return apply(ast.Constant, _reduce_terms(name, term, index, lower, upper, values))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            operation, operands = name, arguments
    return apply(operation, *[_evaluate_node(operand, values, apply) for operand in operands])
