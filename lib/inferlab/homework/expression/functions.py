"""The functions that an expression may call, each defined by those that ``evaluation`` implements."""

import ast
import functools
import itertools
from collections.abc import Sequence

from inferlab.homework.expression import ExpressionError

MAX_NODE_COUNT = 3000  # a definition can repeat its argument, so nested calls grow exponentially
# For each group of names, a definition for each number of arguments. The arguments are x, y and z.
_BASIC_DEFINITIONS = {
    "sqrt": {1: "sqrt(x)"},
    "exp": {1: "exp(x)"},
    "log ln": {1: "log(x)", 2: "log(x) / log(y)"},
    "abs Abs": {1: "abs(x)"},
    "min": {2: "min(x, y)"},
    "max": {2: "max(x, y)"},
    "gamma Gamma": {1: "gamma(x)"},
    "factorial": {1: "factorial(x)"},
    "comb binomial": {2: "comb(x, y)"},
    "Phi": {1: "Phi(x)"},
}
_OTHER_DEFINITIONS = {
    "Sqrt": {1: "sqrt(x)"},
    "Exp": {1: "exp(x)"},
    "Log Ln": {1: "log(x)"},
    "absolute fabs": {1: "abs(x)"},
    "Min minimum fmin": {2: "min(x, y)"},
    "Max maximum fmax": {2: "max(x, y)"},
    "binom choose C": {2: "comb(x, y)"},
    "perm": {2: "factorial(x) / factorial(x - y)"},
    "beta Beta B": {2: "gamma(x) * gamma(y) / gamma(x + y)"},
    "gammaln lgamma loggamma": {1: "log(gamma(x))"},
    "poch rf RisingFactorial": {2: "gamma(x + y) / gamma(x)"},
    "pow power Pow": {2: "x ** y"},
    "divide Rational Fraction": {2: "x / y"},
    "multiply": {2: "x * y"},
    "square": {1: "x ** 2"},
    "reciprocal": {1: "1 / x"},
    "cbrt": {1: "x ** (1 / 3)"},
    "root": {2: "x ** (1 / y)"},
    "expm1": {1: "exp(x) - 1"},
    "log1p": {1: "log(1 + x)"},
    "log2": {1: "log(x) / log(2)"},
    "log10": {1: "log(x) / log(10)"},
    "expit": {1: "1 / (1 + exp(-x))"},
    "logit": {1: "log(x / (1 - x))"},
    "sinh": {1: "(exp(x) - exp(-x)) / 2"},
    "cosh": {1: "(exp(x) + exp(-x)) / 2"},
    "tanh": {1: "(exp(x) - exp(-x)) / (exp(x) + exp(-x))"},
    "erf": {1: "2 * Phi(sqrt(2) * x) - 1"},
    "erfc": {1: "2 * Phi(-sqrt(2) * x)"},
    "norm_cdf ndtr pnorm": {1: "Phi(x)", 3: "Phi((x - y) / z)"},
    "binom_pmf": {3: "comb(y, x) * z ** x * (1 - z) ** (y - x)"},
    "poisson_pmf": {2: "exp(-y) * y ** x / factorial(x)"},
    "norm_sf": {1: "Phi(-x)", 3: "Phi((y - x) / z)"},
    "norm_pdf": {1: "exp(-x ** 2 / 2) / sqrt(2 * pi)"},
}
# In a tree their arguments are the term, the index, and its lower and upper limits.
INDEXED_OPERATORS = ("sum", "prod")
BASIC_FUNCTIONS = " ".join(_BASIC_DEFINITIONS).split()
DEFINITIONS = {
    name: definitions
    for names, definitions in (_BASIC_DEFINITIONS | _OTHER_DEFINITIONS).items()
    for name in names.split()
}


class _ArgumentSubstitution(ast.NodeTransformer):
    def __init__(self, arguments: Sequence[ast.expr]) -> None:
        self._arguments = dict(zip("xyz", arguments, strict=False))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._arguments.get(node.id, node)


def build_call(name: str, arguments: Sequence[ast.expr]) -> ast.expr:
    """Return the function's definition, with the arguments substituted."""
    definitions = DEFINITIONS[name]
    if len(arguments) > 2 and definitions.get(2) in ("min(x, y)", "max(x, y)"):
        return functools.reduce(lambda *pair: build_call(name, pair), arguments)
    if len(arguments) not in definitions:
        counts = " or ".join(map(str, definitions))
        raise ExpressionError(
            f"gives {name} {len(arguments)} argument{'s' * (len(arguments) != 1)}, but it takes {counts}"
        )
    definition = ast.parse(definitions[len(arguments)], mode="eval").body
    return limit_node_count(_ArgumentSubstitution(arguments).visit(definition))


def limit_node_count(tree: ast.expr) -> ast.expr:
    if next(itertools.islice(ast.walk(tree), MAX_NODE_COUNT, None), None):
        raise ExpressionError("is too long when its functions are expanded")
    return tree
