"""Errors in summary statistics, proportions, events and linear models."""

import ast
from collections.abc import Iterator

from inferlab.marking.diagnosis.mutations.naming import CALL_DESCRIPTIONS, is_sample_size, resolve_name
from inferlab.marking.diagnosis.mutations.quantities import is_divisor
from inferlab.marking.diagnosis.operators import Operator
from inferlab.marking.diagnosis.program import Edit, Mutation, Program, edit, mutate
from inferlab.marking.diagnosis.syntax import get_callee_name, get_keyword, get_number, get_operand

CONFUSED_SUMMARIES = {
    "mean": ("median", "sum"),
    "median": ("mean",),
    "sum": ("mean",),
    "min": ("max", "mean"),
    "max": ("min", "mean"),
}
OFF_DIAGONAL = ("(0, 1)", "(1, 0)")
NONLINEAR_FUNCTIONS = {"log", "exp", "sqrt", "abs"}
INEQUALITIES: dict[type, tuple[str, str]] = {  # with the other strictness, and reversed
    ast.Lt: ("<=", ">"),
    ast.LtE: ("<", ">="),
    ast.Gt: (">=", "<"),
    ast.GtE: (">", "<="),
}


def _rename_summary(call: ast.Call, name: str) -> Edit:
    """Call another NumPy function on the same operand."""
    if isinstance(call.func, ast.Attribute) and get_operand(call) is call.func.value:
        return edit(call.func, f"lambda *a, **k: _np.{name}(A, *a, **k)", call.func.value)
    return edit(call.func, f"_np.{name}")


def mutate_variance(node: ast.expr, program: Program) -> Iterator[Mutation]:
    if not isinstance(node, ast.Call) or (name := get_callee_name(node)) not in ("std", "var", "cov", "sem"):
        return
    # The default of `ddof` differs between NumPy, pandas and SciPy, so both values are tried.
    for operator, ddof in ((Operator.VARIANCE_DIVISOR_N, 0), (Operator.VARIANCE_DIVISOR_N_MINUS_1, 1)):
        if get_number(get_keyword(node, "ddof")) != ddof:
            yield mutate(operator, edit(node.func, f"lambda *a, **k: A(*a, **k | {{'ddof': {ddof}}})"))
    if name in ("std", "var") and (values := get_operand(node)):
        exponent = 0.5 if name == "std" else 1
        for operator, variance in (
            (Operator.MISSING_PARENTHESES, "_np.var(A) - 1"),  # the sum of squares / n - 1
            (Operator.UNCENTRED_SQUARES, "_np.mean(A * A)"),
            (Operator.UNCENTRED_SQUARES, "_np.sum(A * A) / (len(A) - 1)"),
        ):
            yield mutate(operator, edit(node, f"({variance}) ** {exponent}", values))
    if name == "std":
        yield mutate(Operator.VARIANCE_FOR_SD, edit(node, "A * A"))
    elif name == "var":
        yield mutate(Operator.SD_FOR_VARIANCE, edit(node, "_np.sqrt(A)"))
    elif name == "sem" and node.args:
        yield mutate(Operator.SD_FOR_STANDARD_ERROR, edit(node, "A * len(B) ** 0.5", node, node.args[0]))


def mutate_centring(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Centre the values of an uncentred sum of squares, where it is computed or where it is used."""
    match resolve_name(node, program):
        case ast.BinOp(values, ast.MatMult(), other) if ast.compare(values, other):
            yield mutate(Operator.CENTRED_SQUARES, edit(node, "len(A) * _np.var(A)", values))
        case ast.Call() as call if get_callee_name(call) in ("sum", "mean") and not call.keywords:
            if (squared := _find_squared_values(get_operand(call))) is not None:
                for ddof in (0, 1):
                    template = f"A * _np.var(B, ddof={ddof}) / _np.mean(B * B)"
                    yield mutate(Operator.CENTRED_SQUARES, edit(node, template, node, squared))


def _find_squared_values(node: ast.AST | None) -> ast.Name | None:
    """Return x for ``x**2`` and for a constant times it."""
    match node:
        case ast.BinOp(ast.Name() as values, ast.Pow(), ast.Constant(2)):
            return values
        case ast.BinOp(ast.Constant(), ast.Mult(), squares):
            return _find_squared_values(squares)
    return None


def mutate_covariance(node: ast.expr, program: Program) -> Iterator[Mutation]:
    match node:
        case ast.Subscript(matrix, ast.Tuple()) if get_callee_name(resolve_name(matrix, program)) == "cov":
            for template in ("A[0, 0]", "A[1, 1]") if ast.unparse(node.slice) in OFF_DIAGONAL else ():
                yield mutate(Operator.VARIANCE_FOR_COVARIANCE, edit(node, template, matrix))
        case ast.BinOp(first, ast.Mult(), second) if _is_centred(first) and _is_centred(second):
            for deviations in (first, second):
                yield mutate(Operator.VARIANCE_FOR_COVARIANCE, edit(node, "A * A", deviations))


def _is_centred(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) and get_callee_name(node.right) == "mean"
    )


def mutate_total(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Divide by n or its square root, where a sum or a sum of squares is needed."""
    parent = program.parents[node]
    if not is_divisor(parent if get_callee_name(parent) == "sqrt" else node, program):
        return
    match resolve_name(node, program):
        case ast.BinOp(values, ast.MatMult(), other) if ast.compare(values, other):
            yield mutate(Operator.COUNT_FOR_TOTAL, edit(node, "len(A)", values))
        case ast.Call() as call if get_callee_name(call) == "sum" and (terms := get_operand(call)):
            yield mutate(Operator.COUNT_FOR_TOTAL, edit(node, "len(A)", terms))


def mutate_standard_error(node: ast.expr, program: Program) -> Iterator[Mutation]:
    match node:
        case ast.BinOp(left, ast.Div(), ast.Call(args=[size]) as root) if get_callee_name(root) == "sqrt":
            parts = (resolve_name(part, program) for part in ast.walk(left))
            if any(get_callee_name(part) == "std" for part in parts):
                yield mutate(Operator.SD_FOR_STANDARD_ERROR, edit(node, "A", left))
        case ast.Call(args=[ast.BinOp(left, ast.Div(), size)]) if get_callee_name(node) == "sqrt":
            if is_sample_size(size, program) and get_callee_name(resolve_name(left, program)) == "var":
                yield mutate(Operator.SD_FOR_STANDARD_ERROR, edit(node, "_np.sqrt(A)", left))


def mutate_summary(node: ast.expr, program: Program) -> Iterator[Mutation]:
    if not isinstance(node, ast.Call) or (operand := get_operand(node)) is None:
        return
    name = get_callee_name(node)
    if name in CONFUSED_SUMMARIES and len(node.args) < 2:
        is_event = any(isinstance(resolve_name(part, program), ast.Compare) for part in ast.walk(operand))
        # The median of an indicator, and a sum as a divisor, only imitate a wrong factor.
        excluded = "median" if is_event else "sum" if is_divisor(node, program) else ""
        for other in (other for other in CONFUSED_SUMMARIES[name] if other != excluded):
            descriptions = {"used": CALL_DESCRIPTIONS[other], "expected": CALL_DESCRIPTIONS[name]}
            yield mutate(Operator.WRONG_SUMMARY, _rename_summary(node, other), **descriptions)
    if name == "mean" and isinstance(operand, ast.Call) and get_callee_name(operand) == "concatenate":
        template = "_np.mean([_np.mean(_group) for _group in A])"
        yield mutate(Operator.UNWEIGHTED_MEAN, edit(node, template, *operand.args[:1]))
    if (axis := get_keyword(node, "axis")) and get_number(axis) in (0, 1):
        yield mutate(Operator.WRONG_AXIS, edit(axis, "1 - A"))
    if name in ("mean", "sum") and not node.keywords:
        yield from _move_function_outside(node, name, operand)
    match resolve_name(operand, program):
        case ast.BinOp(ast.BinOp(op=ast.Sub()), ast.Pow(), ast.Constant(2)) as squares if name == "sum":
            # (n - 1) * np.var(x)
            yield mutate(Operator.VARIANCE_DIVISOR_N, edit(node, "A * (1 - 1 / len(B))", node, operand))
            if _is_centred(squares.left):
                change = edit(node, "A / (1 - 1 / len(B))", node, operand)
                yield mutate(Operator.SUM_OF_SQUARES_MULTIPLIER, change)
        case ast.BinOp(ast.BinOp(op=ast.Sub()), ast.Pow(), ast.Constant(2)) | ast.BinOp(
            ast.BinOp(op=ast.Sub()), ast.Mult(), ast.BinOp(op=ast.Sub())
        ) if name == "mean":
            yield mutate(
                Operator.VARIANCE_DIVISOR_N_MINUS_1, edit(node, "A / (1 - 1 / len(B))", node, operand)
            )
    if name in NONLINEAR_FUNCTIONS:
        yield from _move_mean_outside(node, operand)
    if name == "average" and (weights := get_keyword(node, "weights")):
        yield mutate(Operator.UNWEIGHTED_MEAN, edit(weights, "None"))


def _move_function_outside(node: ast.expr, name: str, operand: ast.expr) -> Iterator[Mutation]:
    match operand:
        case ast.BinOp(values, ast.Pow(), ast.Constant() as other):
            function = "{} ** B"
        case ast.BinOp(ast.Constant() as other, ast.Div(), values):
            function = "B / {}"
        case ast.Call(other, [values]) if get_callee_name(operand) in NONLINEAR_FUNCTIONS:
            function = "B({})"
        case _:
            return
    templates = [function.format(f"_np.{name}(A)")]
    if name == "sum":  # the sum may be n times a mean
        templates.append(f"len(A) * {function.format('_np.mean(A)')}")
    for template in templates:
        yield mutate(Operator.FUNCTION_OF_SUMMARY, edit(node, template, values, other))


def _move_mean_outside(node: ast.expr, operand: ast.expr) -> Iterator[Mutation]:
    for part in ast.walk(operand):
        if isinstance(part, ast.Call) and get_callee_name(part) == "mean" and (values := get_operand(part)):
            yield mutate(Operator.SUMMARY_OF_FUNCTION, edit(node, "_np.mean(A)"), edit(part, "A", values))


def mutate_proportion(node: ast.expr, program: Program) -> Iterator[Mutation]:
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)):
        return
    part, total = node.left, resolve_name(node.right, program)
    if _is_part_of(part, total):
        yield mutate(Operator.NOT_NORMALIZED, edit(node, "A", part))
        yield mutate(Operator.ODDS_FOR_PROBABILITY, edit(node.right, "A - B", node.right, part))
    match part:
        case ast.BinOp(ast.BinOp(_, ast.Mult(), first), ast.Add(), ast.BinOp(_, ast.Mult(), second)):
            yield mutate(Operator.UNWEIGHTED_MEAN, edit(node, "(A + B) / 2", first, second))
        case ast.BinOp(ast.Call() as first, ast.Add(), ast.Call() as second):
            if get_callee_name(first) == get_callee_name(second) == "sum":
                operands = filter(None, map(get_operand, (first, second)))
                yield mutate(
                    Operator.UNWEIGHTED_MEAN, edit(node, "(_np.mean(A) + _np.mean(B)) / 2", *operands)
                )
        case ast.Call() if isinstance(total, ast.Call):
            if get_callee_name(part) == get_callee_name(total) == "sum":
                operands = filter(None, map(get_operand, (part, total)))
                yield mutate(Operator.UNWEIGHTED_MEAN, edit(node, "_np.mean(A / B)", *operands))
        case ast.BinOp(x, ast.MatMult(), y):
            yield from _mutate_slope(node, x, y, total)


def _is_part_of(part: ast.expr, total: ast.AST) -> bool:
    """Return whether ``part / total`` is a / (a + b), x / sum(x) or x[i] / sum(x), with a not a constant."""
    if isinstance(total, ast.BinOp) and isinstance(total.op, ast.Add):
        terms = [total.left, total.right]
        return any(ast.compare(part, t) for t in terms) and all(get_number(t) is None for t in terms)
    if isinstance(total, ast.Call) and get_callee_name(total) == "sum" and (values := get_operand(total)):
        return ast.compare(part, values) or (
            isinstance(part, ast.Subscript) and ast.compare(part.value, values)
        )
    return False


def _mutate_slope(node: ast.expr, x: ast.expr, y: ast.expr, denominator: ast.AST) -> Iterator[Mutation]:
    if ast.compare(denominator, ast.BinOp(x, ast.MatMult(), x)):
        yield mutate(Operator.EXTRA_INTERCEPT, edit(node, "_np.polyfit(A, B, 1)[0]", x, y))
        yield mutate(
            Operator.WRONG_ESTIMATOR, edit(node, "_np.mean(B / A)", x, y), used="the mean of the ratios"
        )
        yield mutate(
            Operator.WRONG_ESTIMATOR,
            edit(node, "_np.sum(B) / _np.sum(A)", x, y),
            used="the ratio of the means",
        )


def mutate_event(node: ast.expr, program: Program) -> Iterator[Mutation]:
    match node:
        case ast.Compare(left, [operator], [right]) if type(operator) in INEQUALITIES:
            other_strictness, opposite = INEQUALITIES[type(operator)]
            yield mutate(Operator.STRICT_INEQUALITY, edit(node, f"A {other_strictness} B", left, right))
            yield mutate(Operator.REVERSED_INEQUALITY, edit(node, f"A {opposite} B", left, right))
        case ast.BinOp(left, ast.BitAnd(), right):
            yield mutate(Operator.UNION_FOR_INTERSECTION, edit(node, "A | B", left, right))
        case ast.BinOp(left, ast.BitOr(), right):
            yield mutate(Operator.UNION_FOR_INTERSECTION, edit(node, "A & B", left, right))


def mutate_linear_model(node: ast.expr, program: Program) -> Iterator[Mutation]:
    match node:
        case ast.Call(args=[ast.List([ast.Call() as ones, *_]) as columns]) if (
            get_callee_name(ones) == "ones"
        ):
            yield mutate(Operator.MISSING_INTERCEPT, edit(columns, "A[1:]"))
        case ast.Call(args=[matrix]) if get_callee_name(node) == "inv":
            yield mutate(Operator.ENTRYWISE_INVERSE, edit(node, "1 / A", matrix))
            yield mutate(Operator.MISSING_FUNCTION, edit(node, "A", matrix), function="a matrix inverse")
        case ast.BinOp(ast.BinOp(left, ast.MatMult(), matrix), ast.MatMult(), right) if ast.compare(
            left, right
        ):
            yield mutate(Operator.IGNORED_COVARIANCE, edit(matrix, "_np.diag(_np.diag(A))"))
            template = "(_np.abs(A) @ _np.sqrt(_np.diag(B))) ** 2"
            yield mutate(Operator.ADDED_SQUARE_ROOTS, edit(node, template, left, matrix))


RULES = (
    mutate_variance,
    mutate_centring,
    mutate_covariance,
    mutate_total,
    mutate_standard_error,
    mutate_summary,
    mutate_proportion,
    mutate_event,
    mutate_linear_model,
)
