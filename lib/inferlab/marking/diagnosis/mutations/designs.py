"""Errors in which a method for one design or event is used for another."""

import ast
from collections.abc import Iterator

from inferlab.marking.diagnosis.mutations.naming import resolve_name
from inferlab.marking.diagnosis.mutations.quantities import list_samples
from inferlab.marking.diagnosis.operators import Operator
from inferlab.marking.diagnosis.program import Mutation, Program, edit, mutate
from inferlab.marking.diagnosis.syntax import get_callee_name, get_operand

UNPOOLED_VARIANCE = "(_np.var(A, ddof=1) / len(A) + _np.var(B, ddof=1) / len(B))"
POOLED_VARIANCE = (
    "(_np.var(A) * len(A) + _np.var(B) * len(B)) / (len(A) + len(B) - 2) * (1 / len(A) + 1 / len(B))"
)


def mutate_pairing(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Replace the variance of paired differences by the sum of the two samples' variances."""
    name = get_callee_name(node)
    if not (isinstance(node, ast.Call) and name in ("std", "var") and (operand := get_operand(node))):
        return
    match resolve_name(operand, program):
        case ast.BinOp(first, ast.Sub(), second):
            template = f"({UNPOOLED_VARIANCE} * len(A)) ** {0.5 if name == 'std' else 1}"
            yield mutate(Operator.IGNORED_PAIRING, edit(node, template, first, second))


def mutate_pooling(node: ast.expr, program: Program) -> Iterator[Mutation]:
    match node:
        case ast.BinOp(_, ast.Mult(), sizes) if _is_sum_of_reciprocals(sizes):
            operator, template = Operator.UNPOOLED_VARIANCE, UNPOOLED_VARIANCE
        case ast.BinOp(_, ast.Mult(), ast.Call(args=[sizes])) if _is_sum_of_reciprocals(sizes):
            operator, template = Operator.UNPOOLED_VARIANCE, f"{UNPOOLED_VARIANCE} ** 0.5"
        case ast.BinOp(ast.BinOp(first, ast.Div()), ast.Add(), ast.BinOp(second, ast.Div())) if all(
            get_callee_name(resolve_name(part, program)) == "var" for part in (first, second)
        ):
            operator, template = Operator.POOLED_VARIANCE, POOLED_VARIANCE
        case _:
            return
    if len(samples := list_samples(node, program)) == 2:
        yield mutate(operator, edit(node, template, *map(ast.Name, samples)))


def _is_sum_of_reciprocals(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(
            ast.BinOp(ast.Constant(1), ast.Div()), ast.Add(), ast.BinOp(ast.Constant(1), ast.Div())
        ):
            return True
    return False


def mutate_prediction(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Remove or add the 1 in 1 + h, where h is the leverage of a new point."""
    match node:
        case ast.BinOp(ast.Constant(1), ast.Add(), leverage) if _is_leverage(resolve_name(leverage, program)):
            yield mutate(Operator.MISSING_NEW_OBSERVATION, edit(node, "A", leverage))
        case ast.BinOp(ast.BinOp(ast.Constant(1), ast.Add(), first), ast.Add(), second):
            if _is_leverage(ast.BinOp(first, ast.Add(), second)):
                yield mutate(Operator.MISSING_NEW_OBSERVATION, edit(node, "A + B", first, second))
    if _is_leverage(node):
        yield mutate(Operator.EXTRA_NEW_OBSERVATION, edit(node, "1 + A"))


def _is_leverage(node: ast.AST) -> bool:
    """Return whether the expression is x'(X'X)⁻¹x or 1/n + d²/Sxx."""
    match node:
        case ast.BinOp(ast.BinOp(left, ast.MatMult()), ast.MatMult(), right):
            return ast.compare(left, right)
        case ast.BinOp(left, ast.MatMult(), ast.Call(args=[_, right]) as call):
            return get_callee_name(call) == "solve" and ast.compare(left, right)
        case ast.BinOp(
            ast.BinOp(ast.Constant(1), ast.Div()), ast.Add(), ast.BinOp(ast.BinOp(op=ast.Pow()), ast.Div())
        ):
            return True
    return False


def mutate_event_probability(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Change the proportion of observations in a union, an intersection or a conditional event."""
    if not (
        isinstance(node, ast.Call) and get_callee_name(node) == "mean" and (operand := get_operand(node))
    ):
        return
    match resolve_name(operand, program):
        case ast.BinOp(first, ast.BitOr(), second):
            yield mutate(Operator.ASSUMED_DISJOINT, edit(node, "_np.mean(A) + _np.mean(B)", first, second))
            template = "1 - (1 - _np.mean(A)) * (1 - _np.mean(B))"
            yield mutate(Operator.ASSUMED_INDEPENDENT, edit(node, template, first, second))
        case ast.BinOp(first, ast.BitAnd(), second):
            yield mutate(Operator.ASSUMED_INDEPENDENT, edit(node, "_np.mean(A) * _np.mean(B)", first, second))
            match ratio := program.parents[node]:
                case ast.BinOp(_, ast.Div(), ast.Call() as divisor) if condition := get_operand(divisor):
                    for given, event in ((first, second), (second, first)):
                        if ast.compare(condition, given):
                            yield from _mutate_conditional_probability(ratio, event, given)
        case ast.Subscript(event, condition) if isinstance(resolve_name(condition, program), ast.Compare):
            yield from _mutate_conditional_probability(node, event, condition)


def _mutate_conditional_probability(
    node: ast.AST, event: ast.expr, condition: ast.expr
) -> Iterator[Mutation]:
    for operator, template in (
        (Operator.IGNORED_CONDITION, "_np.mean(A)"),
        (Operator.JOINT_FOR_CONDITIONAL, "_np.mean(A & B)"),
        (Operator.REVERSED_CONDITIONAL, "_np.mean(A & B) / _np.mean(A)"),
    ):
        yield mutate(operator, edit(node, template, event, condition))


RULES = (mutate_pairing, mutate_pooling, mutate_prediction, mutate_event_probability)
