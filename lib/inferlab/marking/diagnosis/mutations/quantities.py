"""Errors in which quantity is used: counts, variables, entries, and the result as a whole."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterator

from inferlab.marking.diagnosis.mutations.naming import describe, get_public_type, is_sample_size
from inferlab.marking.diagnosis.operators import Operator
from inferlab.marking.diagnosis.program import Mutation, Program, ValueType, edit, mutate
from inferlab.marking.diagnosis.syntax import (
    get_callee_name,
    get_identifier,
    get_number,
    match_distribution_call,
)

MAX_SAMPLE_COUNT = 2
MAX_SUBSTITUTE_COUNT = 5
MAX_LITERAL_SUBSTITUTE_COUNT = 3
NOMINAL_LEVELS = ("0.05", "0.01")
PLAIN_SUMMARIES = {
    "_np.mean(A)": "mean",
    "_np.var(A, ddof=1)": "sample variance",
    "_np.std(A, ddof=1)": "sample standard deviation",
}
RESULT_TRANSFORMATIONS = {
    "A * A": "the square",
    "_np.sqrt(A)": "the square root",
    "1 / A": "the reciprocal",
    "_np.log(A)": "the logarithm",
    "_np.exp(A)": "the exponential",
}
RESULT_FACTORS = {"2": "2", "2 ** 0.5": "√2", "10": "10", "60": "60", "100": "100", "1000": "1,000"}


def _list_public_names(node: ast.AST, program: Program, value_type: ValueType) -> list[str]:
    """Return the names of one type that a student could use at a node."""
    if value_type is ValueType.PARAMETER:
        return [name for name in program.get_public_parameters(node) if name not in program.rebound_names]
    local_names = program.get_local_names(node)
    return [
        name
        for name, other_type in program.public_types.items()
        if other_type is value_type
        and name not in local_names | program.rebound_names
        and program.is_defined_at(name, node)
    ]


def _list_read_names(node: ast.AST, program: Program, value_type: ValueType) -> list[str]:
    read_names = set().union(*program.read_names)
    return [name for name in _list_public_names(node, program, value_type) if name in read_names]


def list_samples(node: ast.AST, program: Program) -> list[str]:
    """Return the names of the first few samples that the program reads."""
    names = program.get_public_parameters(node) or _list_read_names(node, program, ValueType.ARRAY)
    return names[:MAX_SAMPLE_COUNT]


def generate_sample_sizes(node: ast.AST, program: Program) -> Iterator[ast.expr]:
    return (ast.Call(ast.Name("len"), [ast.Name(name)]) for name in list_samples(node, program))


def is_divisor(node: ast.AST, program: Program) -> bool:
    parent = program.parents[node]
    return isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Div) and parent.right is node


def _is_literal_count(node: ast.AST, program: Program) -> bool:
    """Return whether the node is an integer above 2, other than the weight of a probability."""
    is_weight = is_divisor(node, program) and any(
        map(match_distribution_call, ast.iter_child_nodes(program.parents[node]))
    )
    return isinstance(number := get_number(node), int) and number > 2 and not is_weight


def mutate_count(node: ast.expr, program: Program) -> Iterator[Mutation]:
    is_literal_count = _is_literal_count(node, program)
    is_size = is_sample_size(node, program)
    is_count = is_size or is_literal_count or get_public_type(node, program) is ValueType.INTEGER
    if is_count:
        operator = Operator.DIVISOR_OFF_BY_ONE if is_divisor(node, program) else Operator.COUNT_OFF_BY_ONE
        description = "" if is_literal_count else describe(node, program)
        yield from (
            mutate(operator, edit(node, change), operand=description) for change in ("A + 1", "A - 1")
        )
    is_reduced_count = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) and get_number(node.right)
    if is_divisor(node, program) and (is_literal_count or is_size or is_reduced_count):
        for size in generate_sample_sizes(node, program):
            for template in ("A", "A - 1", "A - 2"):
                yield mutate(Operator.WRONG_DIVISOR, edit(node, template, size))


def mutate_literal_divisor(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Change a count that is typed as a divisor, or under a square root."""
    parent = program.parents[node]
    is_radicand = get_callee_name(parent) == "sqrt"
    if not (_is_literal_count(node, program) and (is_radicand or is_divisor(node, program))):
        return
    counts = {ast.unparse(other) for other in program.expressions if _is_literal_count(other, program)}
    for count in sorted(counts - {ast.unparse(node)}, key=int)[-MAX_LITERAL_SUBSTITUTE_COUNT:]:
        yield mutate(Operator.WRONG_COUNT, edit(node, count))
    if isinstance(parent, ast.BinOp):  # the count is n - 1 or n - 2
        for template in ("A / (B + 1) - 1", "A / (B + 2) - 2"):
            yield mutate(Operator.MISSING_PARENTHESES, edit(parent, template, parent.left, node))


def mutate_variable(node: ast.expr, program: Program) -> Iterator[Mutation]:
    if not isinstance(node, ast.Name) or node is program.result_node:
        return
    if (value_type := get_public_type(node, program)) is None:
        return
    description = f"`{node.id}`"
    substitutes = [name for name in _list_public_names(node, program, value_type) if name != node.id]
    del substitutes[MAX_SUBSTITUTE_COUNT:]
    is_computed = node.id in program.definitions
    if is_computed and value_type is not ValueType.ARRAY:
        substitutes += _list_public_names(node, program, ValueType.OTHER_ANSWER)
    if is_computed and value_type is ValueType.PROPORTION:
        yield from _generate_nominal_levels(node, description)
    for name in substitutes:
        change = edit(node, "A", ast.Name(name))
        yield mutate(Operator.WRONG_VARIABLE, change, substitution=f"uses `{name}` in place of {description}")
    is_factor = isinstance(getattr(program.parents[node], "op", None), ast.Mult) or is_divisor(node, program)
    if (
        value_type in (ValueType.INTEGER, ValueType.REAL) and not is_factor
    ):  # `mutate_product` inverts factors
        yield mutate(Operator.RECIPROCAL, edit(node, "1 / A"), operand=description)
    if value_type is ValueType.INTEGER and is_divisor(node, program):
        for size in generate_sample_sizes(node, program):
            yield mutate(Operator.WRONG_COUNT, edit(node, "A", size))
    if value_type is ValueType.PROPORTION:
        yield mutate(Operator.COMPLEMENT, edit(node, "1 - A"), operand=description)
    if value_type is not ValueType.ARRAY:
        yield mutate(Operator.EXTRA_SQUARE, edit(node, "A * A"), operand=description)
        yield mutate(Operator.EXTRA_SQUARE_ROOT, edit(node, "_np.sqrt(A)"), operand=description)


def mutate_constant(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Confuse a stated variance with a standard deviation."""
    if isinstance(get_number(node), float) and is_divisor(node, program):
        yield mutate(Operator.EXTRA_SQUARE, edit(node, "A * A"), operand="a stated value")
        yield mutate(Operator.EXTRA_SQUARE_ROOT, edit(node, "A ** 0.5"), operand="a stated value")


def mutate_weight(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Replace a probability p by 1/2 everywhere, if both p and 1 - p are used as weights."""
    match node:
        case ast.BinOp(ast.Constant(1), ast.Sub(), ast.Name(name) as weight):
            uses = [
                other for other in program.expressions if isinstance(other, ast.Name) and other.id == name
            ]
            uses = [use for use in uses if isinstance(use.ctx, ast.Load)]
            if len(uses) > 1 and get_public_type(weight, program) is ValueType.PROPORTION:
                yield mutate(
                    Operator.EQUAL_PROBABILITIES, *(edit(use, "0.5") for use in uses), operand=f"`{name}`"
                )


def generate_swaps(program: Program) -> Iterator[Mutation]:
    """Yield the exchange of two variables of one type, wherever they occur."""
    occurrences: dict[tuple[str, ValueType], list[ast.expr]] = defaultdict(list)
    for node in program.expressions:
        is_read = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        if is_read and (value_type := get_public_type(node, program)):
            occurrences[get_identifier(node), value_type].append(node)
    for (first, first_type), (second, second_type) in itertools.combinations(occurrences, 2):
        nodes = occurrences[first, first_type] + occurrences[second, second_type]
        if first_type is second_type and all(
            program.is_defined_at(n, x) for n in (first, second) for x in nodes
        ):
            edits = [edit(node, "A", ast.Name(second)) for node in occurrences[first, first_type]]
            edits += [edit(node, "A", ast.Name(first)) for node in occurrences[second, second_type]]
            yield mutate(Operator.SWAPPED_VARIABLES, *edits, operands=f"`{first}` and `{second}`")


def mutate_index(node: ast.expr, program: Program) -> Iterator[Mutation]:
    if not isinstance(node, ast.Subscript):
        return
    description = describe(node.value, program) if get_public_type(node.value, program) else ""
    for index in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
        match index:
            case ast.Slice(lower=None, upper=None, step=ast.UnaryOp(ast.USub())):
                yield mutate(Operator.REVERSED_ENTRIES, edit(node, "A", node.value))
            case ast.Constant(int(value)) if get_public_type(node.value, program):
                for other in (value + 1, value - 1) if value else (1,):
                    yield mutate(Operator.WRONG_INDEX, edit(index, str(other)), operand=description)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                for template in ("A + 1", "A - 1"):
                    yield mutate(Operator.WRONG_INDEX, edit(index, template), operand=description)
    if isinstance(node.slice, ast.Constant) and description:
        entry = f"an entry of {description}"
        yield mutate(Operator.EXTRA_SQUARE, edit(node, "A * A"), operand=entry)
        if get_identifier(node.value) in program.definitions:
            yield from _generate_nominal_levels(node, entry)


def _generate_nominal_levels(node: ast.expr, description: str) -> Iterator[Mutation]:
    for level in NOMINAL_LEVELS:
        yield mutate(Operator.NOMINAL_LEVEL, edit(node, level), operand=description)


def mutate_intermediate(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Change a value that later statements use."""
    statement = program.parents[node]
    if not (isinstance(statement, ast.Assign) and statement in program.statements[:-2]):
        return
    for decimals in (1, 2, 3):
        yield mutate(Operator.ROUNDED_INTERMEDIATE, edit(node, f"_round_intermediate(A, {decimals})"))
    description = describe(statement.targets[0], program)
    for size in generate_sample_sizes(node, program):
        for template, divisor in (("A / B", "n"), ("A / B ** 0.5", "√n")):
            change = edit(node, template, node, size)
            yield mutate(Operator.EXTRA_DIVISION_BY_SIZE, change, operand=description, divisor=divisor)


def mutate_derived_quantity(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Use a given quantity in place of one that is derived from it, such as a prior for a posterior."""
    if not (isinstance(node, ast.Name) and node.id in program.definitions) or node is program.result_node:
        return
    expected = describe(node, program) if get_public_type(node, program) else "a quantity computed from it"
    sources = [part for part in ast.walk(program.definitions[node.id]) if isinstance(part, ast.Name)]
    names = {source.id for source in sources if get_public_type(source, program)}
    for name in sorted(names - program.get_local_names(node)):
        change = edit(node, "A", ast.Name(name))
        yield mutate(Operator.UNADJUSTED_QUANTITY, change, used=f"`{name}`", expected=expected)


def mutate_result(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Transform the answer, or each value that the requested function returns."""
    is_returned = isinstance(program.parents[node], ast.Return) and program.get_public_parameters(node)
    if node is not program.result_node and not is_returned:
        return

    def transform(operator: Operator, template: str, **fields: str) -> Mutation:
        return mutate(operator, edit(node, template.replace("A", "_np.asarray(A, float)")), **fields)

    yield transform(Operator.COMPLEMENT, "_complement(A)")
    yield transform(Operator.PERCENTAGE, "100 * A")
    yield transform(Operator.REVERSED_ENTRIES, "A[::-1]")
    yield transform(Operator.ROTATED_ENTRIES, "_np.roll(A, 1)")
    yield transform(Operator.ROTATED_ENTRIES, "_np.roll(A, -1)")
    yield transform(Operator.FACTOR_MINUS_TWO, "A * -2")
    yield transform(Operator.FACTOR_MINUS_TWO, "A / -2")
    yield transform(Operator.NEGATED_RESULT, "-A")
    for template, transformation in RESULT_TRANSFORMATIONS.items():
        yield transform(Operator.RESULT_SCALE, template, transformation=transformation)
    for factor, text in RESULT_FACTORS.items():
        yield transform(Operator.RESULT_FACTOR, f"A * {factor}", direction="large", factor=text)
        yield transform(Operator.RESULT_FACTOR, f"A / {factor}", direction="small", factor=text)
    for size in generate_sample_sizes(node, program):
        for symbol, direction in (("*", "large"), ("/", "small")):
            change = edit(node, f"_np.asarray(A) {symbol} (B - 1)", node, size)
            yield mutate(Operator.RESULT_FACTOR_N_MINUS_1, change, direction=direction)
    counts = _list_read_names(node, program, ValueType.INTEGER)[:MAX_SAMPLE_COUNT]
    sizes = [(size, "{}n, for a sample of size n") for size in generate_sample_sizes(node, program)]
    for size, text in (*sizes, *((ast.Name(name), f"{{}}`{name}`") for name in counts)):
        for factor, root in (("B", ""), ("B ** 0.5", "√")):
            for symbol, direction in (("*", "large"), ("/", "small")):
                change = edit(node, f"_np.asarray(A) {symbol} {factor}", node, size)
                yield mutate(Operator.RESULT_FACTOR, change, direction=direction, factor=text.format(root))


def mutate_requested_quantity(node: ast.expr, program: Program) -> Iterator[Mutation]:
    """Give another quantity as the answer: a step on the way, an earlier answer or a summary of the data."""
    if node is not program.result_node:
        return
    steps = [name for name in program.definitions if any(name in names for names in program.assigned_names)]
    for name in (*steps, *_list_public_names(node, program, ValueType.OTHER_ANSWER)):
        description = f"`{name}`" if name in program.public_types else ""
        yield mutate(Operator.INTERMEDIATE_RESULT, edit(node, "A", ast.Name(name)), operand=description)
    for name in list_samples(node, program):
        for template, summary in PLAIN_SUMMARIES.items():
            change = edit(node, template, ast.Name(name))
            yield mutate(Operator.PLAIN_SUMMARY, change, summary=summary, operand=f"`{name}`")


RULES = (
    mutate_requested_quantity,
    mutate_constant,
    mutate_count,
    mutate_literal_divisor,
    mutate_variable,
    mutate_weight,
    mutate_derived_quantity,
    mutate_index,
    mutate_intermediate,
    mutate_result,
)
