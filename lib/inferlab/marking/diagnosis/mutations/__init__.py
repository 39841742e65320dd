"""The mutations of a program. Each rule yields the errors that could be made in one expression."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from inferlab.marking.diagnosis.mutations import algebra, designs, distributions, quantities, summaries
from inferlab.marking.diagnosis.operators import Operator, Rank
from inferlab.marking.diagnosis.program import Mutation, Program

RULES = (*distributions.RULES, *summaries.RULES, *designs.RULES, *algebra.RULES, *quantities.RULES)
# Besides the specific errors, a student who makes one of these once may make it in every expression.
HABITUAL_OPERATORS = {
    Operator.MISSING_ABSOLUTE_VALUE,
    Operator.MISSING_SQUARE,
    Operator.MISSING_SQUARE_ROOT,
    Operator.MISSING_FUNCTION,
    Operator.NORMAL_APPROXIMATION,
    Operator.PARAMETER_OFF_BY_ONE,
    Operator.TRIAL_COUNT_OFF_BY_ONE,
    Operator.WRONG_LEVEL,
    Operator.WRONG_SUMMARY,
    Operator.TAIL_FOR_DENSITY,
    Operator.DENSITY_FOR_TAIL,
}


def generate_mutations(program: Program) -> list[Mutation]:
    nodes = [node for node in program.expressions if not isinstance(getattr(node, "ctx", None), ast.Store)]
    mutations = [mutation for node in nodes for rule in RULES for mutation in rule(node, program)]
    return [*mutations, *_generate_recurring(mutations), *quantities.generate_swaps(program)]


def _generate_recurring(mutations: Sequence[Mutation]) -> Iterator[Mutation]:
    """Yield each error made at every occurrence of the same expression, or wherever it applies."""
    groups: dict[tuple[object, ...], list[Mutation]] = defaultdict(list)
    for mutation in mutations:
        operator, first = mutation.operator, mutation.edits[0]
        groups[operator, first.template, *map(ast.dump, (first.target, *first.operands))].append(mutation)
        if operator.rank is Rank.SPECIFIC or operator in HABITUAL_OPERATORS:
            groups[operator, first.template].append(mutation)
        elif (operand := mutation.fields.get("operand", "")).startswith("`"):
            groups[operator, first.template, operand].append(mutation)
    for group in dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1):
        fields = {k: v for k, v in group[0].fields.items() if all(m.fields.get(k) == v for m in group)}
        yield Mutation(group[0].operator, tuple(change for m in group for change in m.edits), fields)
