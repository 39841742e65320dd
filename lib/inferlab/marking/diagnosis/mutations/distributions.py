"""Errors in the use of a probability distribution."""

import ast
from collections.abc import Iterator

from inferlab.marking.diagnosis.mutations.quantities import generate_sample_sizes, is_divisor
from inferlab.marking.diagnosis.operators import Operator
from inferlab.marking.diagnosis.program import Mutation, Program, edit, mutate
from inferlab.marking.diagnosis.syntax import (
    DENSITY_METHODS,
    QUANTILE_METHODS,
    TAIL_METHODS,
    DistributionCall,
    get_callee_name,
    get_number,
    is_discrete,
    match_distribution_call,
)

OPPOSITE_METHODS = {"cdf": "sf", "sf": "cdf", "ppf": "isf", "isf": "ppf"}
USUAL_TAILS = (0.1, 0.05, 0.025, 0.01, 0.005)
USUAL_LEVELS = (0.05, 0.025, 0.01, 0.95, 0.975, 0.99)
DEGREES_OF_FREEDOM = {"df", "dfn", "dfd"}
COUNT_PARAMETERS = {
    ("gamma", "a"): ("The shape", "gamma"),
    ("beta", "a"): ("A shape parameter", "beta"),
    ("beta", "b"): ("A shape parameter", "beta"),
    ("nbinom", "n"): ("The number of successes", "negative binomial"),
}


def is_tail_probability(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and get_callee_name(node) in ("min", "minimum"):
        return all(map(is_tail_probability, node.args))
    match node:
        case ast.BinOp(left=ast.Constant(1), op=ast.Sub(), right=other):
            return is_tail_probability(other)
    call = match_distribution_call(node)
    return bool(call and call.method in TAIL_METHODS) or get_callee_name(node) == "Phi"


def _is_doubled(node: ast.AST | None) -> bool:
    match node:
        case ast.BinOp(left=ast.Constant(2), op=ast.Mult()) | ast.BinOp(op=ast.Mult(), right=ast.Constant(2)):
            return True
        case ast.BinOp(left=ast.BinOp() as product, op=ast.Mult()):
            return _is_doubled(product)
    return False


def _is_mixture_component(node: ast.AST, program: Program) -> bool:
    """Return whether the node has a weight in a sum, where a factor of 2 is a wrong weight."""
    term = program.parents[node]
    is_weighted = isinstance(getattr(term, "op", None), ast.Mult | ast.Div)
    return is_weighted and isinstance(getattr(program.parents[term], "op", None), ast.Add)


def mutate_tail_count(node: ast.expr, program: Program) -> Iterator[Mutation]:
    match node:
        case ast.BinOp(ast.BinOp(ast.Constant(2), ast.Mult(), tail), ast.Sub(), ast.Constant(1)):
            if is_tail_probability(tail):
                yield mutate(Operator.ONE_TAIL, edit(node, "A", tail))
        case ast.BinOp(left, ast.Add(), right) if is_tail_probability(left) and is_tail_probability(right):
            methods = {call.method for side in (left, right) if (call := match_distribution_call(side))}
            if methods == TAIL_METHODS:
                yield from (mutate(Operator.ONE_TAIL, edit(node, "A", side)) for side in (left, right))
    if is_tail_probability(node) and not is_tail_probability(parent := program.parents[node]):
        if _is_doubled(parent):
            yield mutate(Operator.ONE_TAIL, edit(node, "A / 2"))
        elif _is_mixture_component(node, program):
            for template, ratio in (("2 * A", "twice"), ("A / 2", "half")):
                yield mutate(Operator.WRONG_WEIGHT, edit(node, template), ratio=ratio)
        else:
            yield mutate(Operator.TWO_TAILS, edit(node, "2 * A"))
    if get_callee_name(node) == "Phi":
        yield mutate(Operator.WRONG_TAIL, edit(node, "1 - A"))


def mutate_level(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Change a significance or confidence level that is not the argument of a quantile function."""
    if get_number(node) in USUAL_LEVELS and not any(
        map(match_distribution_call, program.generate_ancestors(node))
    ):
        yield mutate(Operator.TAIL_PROBABILITY_DOUBLED, edit(node, "_scale_tail(A, 2)"))
        yield mutate(Operator.TAIL_PROBABILITY_HALVED, edit(node, "_scale_tail(A, 0.5)"))


def mutate_distribution_call(node: ast.expr, program: Program) -> Iterator[Mutation]:
    if not (call := match_distribution_call(node)):
        return
    if call.method in TAIL_METHODS:
        yield from _mutate_tail(call)
        if call.family in ("poisson", "binom", "hypergeom"):
            sign = "+" if call.method == "sf" else "-"
            template = (
                f"lambda f, m, x, **k: _distribution(f, m, x, **k) {sign} _distribution(f, 'pmf', 0, **k)"
            )
            yield mutate(Operator.MISSING_ZERO_COUNT, edit(call.function, template))
    elif call.method in QUANTILE_METHODS:
        yield from _mutate_quantile(node, call)
        if call.family == "chi2" and call.method in OPPOSITE_METHODS and is_divisor(node, program):
            for method in ("ppf", "isf"):
                template = f"lambda f, _, x, df: df * df / _distribution(f, {method!r}, x, df=df)"
                yield mutate(Operator.PIVOT_NOT_INVERTED, edit(call.function, template))
    elif call.method in DENSITY_METHODS and not call.method.startswith("log"):
        yield mutate(Operator.TAIL_FOR_DENSITY, edit(call.method_node, "'cdf'"))
        yield mutate(Operator.TAIL_FOR_DENSITY, edit(call.method_node, "'sf'"))
    yield from _mutate_family(node, call, program)
    yield from _mutate_degrees_of_freedom(call, program)
    yield from _mutate_parameters(call)


def _mutate_tail(call: DistributionCall) -> Iterator[Mutation]:
    opposite = edit(call.method_node, repr(OPPOSITE_METHODS[call.method]))
    density = edit(call.method_node, "'pdf'")
    yield mutate(Operator.WRONG_TAIL, opposite)
    yield mutate(Operator.DENSITY_FOR_TAIL, density)
    if not is_discrete(call.family):
        for template, factor in (("A * 2", "large"), ("A / 2", "small")):
            yield mutate(Operator.STATISTIC_FACTOR, edit(call.argument, template), direction=factor)
    else:
        yield mutate(Operator.DISCRETE_BOUNDARY, edit(call.argument, "A + 1"))
        yield mutate(Operator.DISCRETE_BOUNDARY, edit(call.argument, "A - 1"))
        if call.method == "sf":  # P(X = k) for P(X >= k), and P(X <= k) for it
            yield mutate(Operator.DENSITY_FOR_TAIL, density, edit(call.argument, "A + 1"))
            yield mutate(Operator.WRONG_TAIL, opposite, edit(call.argument, "A + 1"))


def _mutate_quantile(node: ast.expr, call: DistributionCall) -> Iterator[Mutation]:
    level = call.argument
    if call.method == "interval":
        doubled, halved, fixed = "2 * A - 1", "(1 + A) / 2", "1 - 2 * {}"
    else:
        doubled, halved, fixed = "_scale_tail(A, 2)", "_scale_tail(A, 0.5)", "_set_tail(A, {})"
        yield mutate(
            Operator.WRONG_TAIL_QUANTILE, edit(call.method_node, repr(OPPOSITE_METHODS[call.method]))
        )
        yield mutate(Operator.PROBABILITY_FOR_QUANTILE, edit(call.method_node, "'cdf'"))
        for decimals in (1, 2, 3):
            yield mutate(Operator.ROUNDED_INTERMEDIATE, edit(node, f"_np.round(A, {decimals})"))
    yield mutate(Operator.TAIL_PROBABILITY_DOUBLED, edit(level, doubled))
    yield mutate(Operator.TAIL_PROBABILITY_HALVED, edit(level, halved))
    yield from (mutate(Operator.WRONG_LEVEL, edit(level, fixed.format(tail))) for tail in USUAL_TAILS)


def _mutate_family(node: ast.expr, call: DistributionCall, program: Program) -> Iterator[Mutation]:
    parameters, arguments = call.parameters, (call.method_node, call.argument)
    match call.family:
        case "t" if "df" in parameters:
            normal = (edit(call.family_node, "'norm'"), edit(parameters["df"], "None"))
            yield mutate(Operator.NORMAL_FOR_T, *normal)
            if call.method in ("ppf", "isf"):  # typed from a table, as 1.96 or 1.645
                yield mutate(Operator.NORMAL_FOR_T, edit(node, "_np.round(A, 3)"), *normal)
        case "norm":
            for size in generate_sample_sizes(node, program):
                function = edit(
                    call.function, "lambda _, *a, **k: _distribution('t', *a, df=A - 1, **k)", size
                )
                yield mutate(Operator.T_FOR_NORMAL, function)
        case "hypergeom" if parameters.keys() == {"M", "n", "N"}:
            template = "lambda _, *a, M, n, N: _distribution('binom', *a, n=N, p=_np.divide(n, M))"
            yield mutate(Operator.WITH_REPLACEMENT, edit(call.function, template))
        case "binom" if parameters.keys() == {"n", "p"}:
            template = "_distribution('poisson', A, B, mu=C * D)"
            operands = (*arguments, parameters["n"], parameters["p"])
            yield mutate(Operator.POISSON_APPROXIMATION, edit(node, template, *operands))
    if call.family not in ("norm", "t") and call.method not in DENSITY_METHODS:
        approximation = edit(call.function, "_normal_approximation")
        yield mutate(Operator.NORMAL_APPROXIMATION, approximation)
        if is_discrete(call.family) and call.method in TAIL_METHODS:
            for shift in ("A + 0.5", "A + 1"):
                yield mutate(Operator.NORMAL_APPROXIMATION, approximation, edit(call.argument, shift))


def _mutate_degrees_of_freedom(call: DistributionCall, program: Program) -> Iterator[Mutation]:
    if call.parameters.keys() >= {"dfn", "dfd"}:  # the groups and the total, as k and N - 1
        numerator, denominator = call.parameters["dfn"], call.parameters["dfd"]
        for template in ("A + B", "A + B + 1"):
            total = edit(
                denominator, template, denominator, ast.parse(ast.unparse(numerator), mode="eval").body
            )
            yield mutate(Operator.WRONG_DEGREES_OF_FREEDOM, total, edit(numerator, "A + 1"))
    for name, value in call.parameters.items():
        if name not in DEGREES_OF_FREEDOM:
            continue
        # The same count is often the divisor of a mean square, and is then wrong there too.
        divisors = [n for n in program.expressions if is_divisor(n, program) and ast.compare(n, value)]
        for operator, template in (
            (Operator.EXTRA_DEGREE_OF_FREEDOM, "A + 1"),
            (Operator.MISSING_DEGREE_OF_FREEDOM, "A - 1"),
        ):
            yield mutate(operator, edit(value, template))
            if divisors:
                yield mutate(operator, *(edit(node, template) for node in (*divisors, value)))
        for template, ratio, off_by_one in (("A / 2", "half", 2), ("2 * A", "twice", 1)):
            if get_number(value) != off_by_one:
                yield mutate(Operator.DEGREES_OF_FREEDOM_FACTOR, edit(value, template), ratio=ratio)
        for template in ("A + 2", "A - 2", "A + 3", "A / 2 - 1", "1"):
            yield mutate(Operator.WRONG_DEGREES_OF_FREEDOM, edit(value, template))
        sizes = list(generate_sample_sizes(value, program))
        for size in sizes:
            for template in ("A", "A - 1", "A - 2"):
                yield mutate(Operator.WRONG_DEGREES_OF_FREEDOM, edit(value, template, size))
        for template in ("A + B - 1", "A + B - 2") if len(sizes) == 2 else ():
            yield mutate(Operator.WRONG_DEGREES_OF_FREEDOM, edit(value, template, *sizes))


def _mutate_parameters(call: DistributionCall) -> Iterator[Mutation]:
    parameters = call.parameters
    for operator, family, first, second in (
        (Operator.SWAPPED_DEGREES_OF_FREEDOM, "f", "dfn", "dfd"),
        (Operator.SWAPPED_SHAPES, "beta", "a", "b"),
    ):
        if call.family == family and parameters.keys() >= {first, second}:
            swapped = f"{first}={second}, {second}={first}"
            swap = f"lambda *x, {first}, {second}, **k: _distribution(*x, {swapped}, **k)"
            yield mutate(operator, edit(call.function, swap))
    for name, value in parameters.items():
        if names := COUNT_PARAMETERS.get((call.family, name)):
            for template in ("A + 1", "A - 1"):
                change = edit(value, template)
                yield mutate(Operator.PARAMETER_OFF_BY_ONE, change, parameter=names[0], family=names[1])
        if (call.family, name) == ("binom", "n"):
            for template, direction in (("A + 1", "many"), ("A - 1", "few")):
                yield mutate(Operator.TRIAL_COUNT_OFF_BY_ONE, edit(value, template), direction=direction)
        if name == "p":
            yield mutate(Operator.COMPLEMENT, edit(value, "1 - A"))
        if name in ("loc", "scale"):
            parameter = "location" if name == "loc" else "scale"
            yield mutate(Operator.MISSING_PARAMETER, edit(value, "None"), parameter=parameter)
        if name == "scale" and "loc" not in parameters:
            template = "lambda *a, scale, **k: _distribution(*a, loc=scale, **k)"
            yield mutate(Operator.SCALE_AS_LOCATION, edit(call.function, template))
        if name == "scale" and call.family in ("gamma", "expon", "erlang"):
            yield mutate(Operator.RATE_FOR_SCALE, edit(value, "1 / A"))
        if name == "scale" and call.family in ("norm", "t"):
            yield mutate(Operator.VARIANCE_AS_SCALE, edit(value, "A * A"))


RULES = (mutate_tail_count, mutate_level, mutate_distribution_call)
