"""Errors in arithmetic and in elementary functions."""

import ast
from collections.abc import Iterator

from inferlab.marking.diagnosis.mutations.naming import describe, get_public_type, resolve_name
from inferlab.marking.diagnosis.operators import Operator
from inferlab.marking.diagnosis.program import Mutation, Program, edit, mutate
from inferlab.marking.diagnosis.syntax import get_callee_name, get_number

OMITTED_FUNCTIONS = {
    "log": "a logarithm",
    "exp": "an exponential",
    "expit": "the logistic function",
    "sort": "the sorting of the values",
    "sorted": "the sorting of the values",
    "accumulate": "a cumulative step",
    "cumsum": "a cumulative sum",
    "rankdata": "the conversion to ranks",
    "sign": "the reduction of each difference to its sign",
}
SYMBOLS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


def mutate_sum(node: ast.expr, program: Program) -> Iterator[Mutation]:
    match node:
        case ast.BinOp(ast.Constant(1), ast.Sub(), right):
            yield mutate(Operator.COMPLEMENT, edit(node, "A", right))
        case ast.UnaryOp(ast.USub(), operand):
            yield mutate(Operator.WRONG_SIGN, edit(node, "A", operand), operand=describe(operand, program))
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)):
        return
    left, right, is_sum = node.left, node.right, isinstance(node.op, ast.Add)
    description = describe(right, program)
    is_factor = isinstance(getattr(program.parents[node], "op", None), ast.Mult | ast.Div)
    for kept, omitted, template in ((left, right, "A"), (right, left, "A" if is_sum else "-A")):
        if is_factor and get_number(kept) == 1 and template == "A":
            continue  # this removes the whole factor, which `mutate_product` describes
        is_constant = get_number(resolve_name(omitted, program)) is not None
        operator = Operator.MISSING_CONSTANT_TERM if is_constant else Operator.MISSING_TERM
        yield mutate(operator, edit(node, template, kept), operand=describe(omitted, program))
    yield mutate(
        Operator.WRONG_SIGN, edit(node, "A - B" if is_sum else "A + B", left, right), operand=description
    )
    if not is_sum and 1 not in map(get_number, (left, right)):
        yield mutate(Operator.REVERSED_DIFFERENCE, edit(node, "B - A", left, right))
        yield mutate(Operator.EXTRA_ABSOLUTE_VALUE, edit(node, "abs(A)"))


def mutate_product(node: ast.expr, program: Program) -> Iterator[Mutation]:
    match node:
        case ast.BinOp(left, ast.Mult(), right):
            for kept, other in ((left, right), (right, left)):
                description = describe(other, program)
                if get_number(other) == 2:
                    yield mutate(Operator.MISSING_FACTOR_OF_TWO, edit(node, "A", kept))
                else:
                    is_named = get_public_type(other, program)
                    operator = Operator.MISSING_NAMED_FACTOR if is_named else Operator.MISSING_FACTOR
                    yield mutate(operator, edit(node, "A", kept), operand=description)
                yield mutate(
                    Operator.RATIO_FOR_PRODUCT, edit(node, "A / B", kept, other), operand=description
                )
        case ast.BinOp(left, ast.Div(), right):
            description = describe(right, program)
            if get_number(right) == 2:
                yield mutate(Operator.MISSING_FACTOR_OF_TWO, edit(node, "A", left))
            else:
                yield mutate(Operator.MISSING_DIVISOR, edit(node, "A", left), operand=description)
            yield mutate(Operator.MISSING_FACTOR, edit(left, "1"), operand=describe(left, program))
            yield mutate(Operator.INVERTED_RATIO, edit(node, "B / A", left, right))
            yield mutate(Operator.PRODUCT_FOR_RATIO, edit(node, "A * B", left, right), operand=description)


def mutate_parentheses(node: ast.expr, program: Program) -> Iterator[Mutation]:
    if not (isinstance(node, ast.BinOp) and (outer := SYMBOLS.get(type(node.op)))) or outer == "+":
        return
    left, right = node.left, node.right
    if (
        isinstance(right, ast.BinOp)
        and (inner := SYMBOLS.get(type(right.op)))
        and (inner in "+-" or outer == "/")
    ):
        template = f"A {outer} B {inner} C"
        yield mutate(Operator.MISSING_PARENTHESES, edit(node, template, left, right.left, right.right))
    if isinstance(left, ast.BinOp) and (inner := SYMBOLS.get(type(left.op))) in ("+", "-") and outer != "-":
        template = f"A {inner} B {outer} C"
        yield mutate(Operator.MISSING_PARENTHESES, edit(node, template, left.left, left.right, right))


def mutate_power(node: ast.expr, program: Program) -> Iterator[Mutation]:
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)):
        return
    base, exponent, description = node.left, node.right, describe(node.left, program)
    if get_number(exponent) == 2:
        yield mutate(Operator.MISSING_SQUARE, edit(node, "A", base), operand=description)
        if isinstance(base, ast.BinOp) and isinstance(base.op, ast.Sub):
            yield mutate(Operator.ABSOLUTE_FOR_SQUARE, edit(node, "abs(A)", base))
    elif get_number(exponent) == 0.5:
        yield from _mutate_square_root(node, base, program)
    elif get_number(base) in (2, 10):
        yield mutate(Operator.MISSING_FUNCTION, edit(node, "A", exponent), function="an exponential")
        yield mutate(Operator.LOGARITHM_BASE, edit(node, "_np.exp(A)", exponent))
    else:
        yield mutate(Operator.WRONG_EXPONENT, edit(node, "A", base), error="missing")
        yield mutate(Operator.EXPONENT_OFF_BY_ONE, edit(exponent, "A + 1"))
        yield mutate(Operator.EXPONENT_OFF_BY_ONE, edit(exponent, "A - 1"))
        yield mutate(Operator.WRONG_EXPONENT, edit(exponent, "1 / A"), error="replaced by its reciprocal")
        yield mutate(Operator.WRONG_EXPONENT, edit(node, "A * B", base, exponent), error="used as a factor")


def _mutate_square_root(node: ast.expr, operand: ast.expr, program: Program) -> Iterator[Mutation]:
    yield mutate(Operator.MISSING_SQUARE_ROOT, edit(node, "A", operand), operand=describe(operand, program))
    if not (isinstance(operand, ast.BinOp) and (symbol := SYMBOLS.get(type(operand.op)))):
        return
    sides = operand.left, operand.right
    if symbol in "+-":
        yield mutate(Operator.ADDED_SQUARE_ROOTS, edit(node, f"_np.sqrt(A) {symbol} _np.sqrt(B)", *sides))
    else:
        yield mutate(Operator.PARTIAL_SQUARE_ROOT, edit(node, f"_np.sqrt(A) {symbol} B", *sides))
        yield mutate(Operator.PARTIAL_SQUARE_ROOT, edit(node, f"A {symbol} _np.sqrt(B)", *sides))


def mutate_function(node: ast.expr, program: Program) -> Iterator[Mutation]:
    if not (isinstance(node, ast.Call) and node.args):
        return
    name, operand = get_callee_name(node), node.args[0]
    if name in OMITTED_FUNCTIONS:
        yield mutate(Operator.MISSING_FUNCTION, edit(node, "A", operand), function=OMITTED_FUNCTIONS[name])
    match name:
        case "sqrt":
            yield from _mutate_square_root(node, operand, program)
        case "log" | "log2" | "log10":
            for other in sorted({"log", "log2", "log10"} - {name}):
                yield mutate(Operator.LOGARITHM_BASE, edit(node.func, f"_np.{other}"))
            if name == "log" and _may_be_odds(resolve_name(operand, program)):
                yield mutate(Operator.PROBABILITY_FOR_LOG_ODDS, edit(node, "A / (1 + A)", operand))
        case "ceil" | "floor" | "int" | "round":
            for template in ("_np.floor(A)", "_np.ceil(A)", "A"):
                yield mutate(Operator.ROUNDING_DIRECTION, edit(node, template, operand))
            if isinstance(parent := program.parents[node], ast.Call) and get_callee_name(parent) == "int":
                yield mutate(Operator.ROUNDING_DIRECTION, edit(parent, "A", operand))
        case "abs":
            yield mutate(Operator.MISSING_ABSOLUTE_VALUE, edit(node, "A", operand))
        case "logit":
            yield mutate(Operator.PROBABILITY_FOR_LOG_ODDS, edit(node, "A", operand))
        case "range" | "arange" if not node.keywords:
            yield mutate(Operator.RANGE_START, edit(node, "A[1:]"))
        case "clip":
            yield mutate(Operator.MISSING_BOUND, edit(node, "A", operand))
        case "min" | "max" | "minimum" | "maximum" if len(node.args) == 2:
            for kept, bound in (node.args, node.args[::-1]):
                if get_number(bound) is not None:
                    yield mutate(Operator.MISSING_BOUND, edit(node, "A", kept))
                elif get_number(kept) is None:
                    extreme = "smaller" if name.startswith("min") else "larger"
                    yield mutate(Operator.MISSING_CANDIDATE, edit(node, "A", kept), extreme=extreme)


def _may_be_odds(node: ast.AST) -> bool:
    """Return whether the expression is p / (1 - p), a constant or a ratio of constants."""
    match node:
        case ast.BinOp(probability, ast.Div(), ast.BinOp(ast.Constant(1), ast.Sub(), other)):
            return ast.compare(probability, other)
        case ast.Constant() | ast.BinOp(ast.Constant(), ast.Div(), ast.Constant()):
            return get_number(node) not in (1, 2)  # log(2) is seldom a log odds
    return False


def mutate_root_factor(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Move a factor under a square root, as if Var(cX) were c Var(X)."""
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div)):
        return
    for root, factor in ((node.left, node.right), (node.right, node.left)):
        if get_callee_name(root) == "sqrt" and get_public_type(factor, program):
            change = edit(factor, "_np.sqrt(A)")
            yield mutate(Operator.UNSQUARED_FACTOR, change, operand=describe(factor, program))


RULES = (mutate_sum, mutate_product, mutate_parentheses, mutate_power, mutate_function, mutate_root_factor)
