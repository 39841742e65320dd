"""The search for the explanations of a wrong answer: single errors first, and then pairs."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
lazy from scipy import special

from inferlab.marking.diagnosis.execution import MutantRunner, Vector
from inferlab.marking.diagnosis.matching import Matcher, are_equal
from inferlab.marking.diagnosis.operators import Operator, Rank
from inferlab.marking.diagnosis.program import Mutation
from inferlab.marking.diagnosis.runtime import Runtime

MAX_SEARCH_STEPS = 40_000
MAX_PAIR_COUNT = 150
MAX_ROUNDED_CANDIDATE_COUNT = 3
PREDICTION_TOLERANCE = 1e-6
IMPLAUSIBLE_PAIRS = (
    {Operator.ONE_TAIL, Operator.TWO_TAILS},
    {Operator.MISSING_TERM, Operator.REVERSED_DIFFERENCE},  # together they select any part of a sum
)
DEGREES_OF_FREEDOM_OPERATORS = {operator for operator in Operator if "freedom" in operator}
FREQUENT_OPERATORS = {
    Operator.COMPLEMENT,
    Operator.COUNT_OFF_BY_ONE,
    Operator.DIVISOR_OFF_BY_ONE,
    Operator.MISSING_CONSTANT_TERM,
    Operator.MISSING_DIVISOR,
    Operator.MISSING_FACTOR,
    Operator.MISSING_FACTOR_OF_TWO,
    Operator.MISSING_SQUARE,
    Operator.MISSING_SQUARE_ROOT,
    Operator.PERCENTAGE,
    Operator.REVERSED_DIFFERENCE,
    Operator.WRONG_LEVEL,
}

type Mutant = tuple[Mutation, ...]


@dataclass
class Candidate:
    mutations: Mutant
    result: Vector

    @cached_property
    def rank(self) -> int:
        return sum(mutation.operator.rank for mutation in self.mutations)

    @cached_property
    def operators(self) -> tuple[Operator, ...]:
        return tuple(sorted(mutation.operator for mutation in self.mutations))

    @cached_property
    def is_minor(self) -> bool:
        return all(operator.is_minor for operator in self.operators)


@dataclass(frozen=True)
class Matches:
    """The mutants that give an answer. ``matching`` defines the two properties."""

    candidates: Sequence[Candidate] = ()
    is_equal: bool = False
    is_significant: bool = False


@dataclass(frozen=True)
class Error:
    """One diagnosed error."""

    operator: Operator
    sentence: str
    is_minor: bool
    isolated_result: Vector | None = None  # the answer that this error alone gives


class SearchLimitError(Exception):
    """The steps ran out before every mutant of a stage had run, so its explanations are incomplete."""


class Search:
    def __init__(self, runner: MutantRunner, mutations: Sequence[Mutation], runtime: Runtime) -> None:
        self._runner, self._mutations, self._runtime = runner, mutations, runtime
        assert runner.baseline is not None
        self._baseline = runner.baseline
        self._step_limit = runtime.step_count + MAX_SEARCH_STEPS

    def find_matches(self, matcher: Matcher) -> Matches:
        """Return the simplest mutants that equal the answer or, failing that, are significantly near it."""
        candidates: list[Candidate] = []
        near_matches = Matches()
        with suppress(SearchLimitError):
            for stage in self._generate_stages(matcher):
                candidates += stage
                results = [candidate.result for candidate in candidates]
                significant = matcher.find_significant_matches(results)
                if equal := matcher.find_equal_results(results):
                    return Matches([candidates[index] for index in equal], True, bool(significant))
                # Pairs are so dense that one is often near an arbitrary value.
                near = [candidates[i] for i in significant if len(candidates[i].mutations) == 1]
                if near and not near_matches.candidates:
                    near_matches = Matches(near, False, True)
            if not near_matches.candidates:
                return Matches(self._find_rounded_matches(candidates, matcher), False, True)
        return near_matches

    def _find_rounded_matches(self, candidates: Sequence[Candidate], matcher: Matcher) -> list[Candidate]:
        """Return the mutants that equal the answer once a step is rounded, as a quantile is to 1.96."""
        if matcher.is_rounded:
            return []
        roundings = [m for m in self._mutations if m.operator is Operator.ROUNDED_INTERMEDIATE]
        close = [candidates[i] for i in matcher.find_close_results([c.result for c in candidates])]
        matches = []
        for group in group_by_result(close)[:MAX_ROUNDED_CANDIDATE_COUNT]:
            rounded = self._run((*group[0].mutations, rounding) for rounding in roundings)
            if matcher.find_equal_results([candidate.result for candidate in rounded]):
                matches += group
        return matches

    def run_common_errors(self) -> list[Candidate]:
        return self._run((m,) for m in self._mutations if m.operator.rank <= Rank.COMMON)

    def _generate_stages(self, matcher: Matcher) -> Iterator[list[Candidate]]:
        common = self.run_common_errors()
        rare = [mutation for mutation in self._mutations if mutation.operator.rank > Rank.COMMON]
        # Every minor error is in the first stage, so that no other error can take its credit away.
        minor = self._run((m,) for m in rare if m.operator.is_minor)
        yield [*common, *minor]
        yield (others := self._run((m,) for m in rare if not m.operator.is_minor))
        separable = self._find_separable_pairs([*common, *minor, *others], matcher)
        yield self._run(dict.fromkeys([*separable, *_list_pairs(common, self._baseline)]))

    def _find_separable_pairs(self, singles: Sequence[Candidate], matcher: Matcher) -> list[Mutant]:
        """Return the pairs whose separate effects combine to give the answer, without running the rest."""
        if matcher.is_rounded:  # among all pairs, some would give its few digits by chance
            return []
        singles = _select_distinct([single for single in singles if single.rank < Rank.GENERIC])
        baseline = self._baseline
        is_match = _match_combined_effects(np.array([baseline, matcher.answer, *(s.result for s in singles)]))
        pairs: list[Mutant] = [
            (*singles[i].mutations, *singles[j].mutations)
            for i, j in np.argwhere(np.triu(is_match, 1))
            if _is_plausible_pair(singles[i], singles[j], baseline)
        ]
        return pairs if len(pairs) <= MAX_PAIR_COUNT else []

    def _run(self, mutants: Iterable[Mutant]) -> list[Candidate]:
        candidates, baseline = [], self._baseline
        for mutations in mutants:
            if self._runtime.step_count > self._step_limit:
                raise SearchLimitError
            result = self._runner.run_mutant(mutations)
            if result is not None and result.shape == baseline.shape:
                candidates.append(Candidate(mutations, result))
        if not candidates:
            return []
        table = np.array([candidate.result for candidate in candidates])
        is_useless = np.isnan(table).any(axis=1) | np.isclose(table, baseline, rtol=1e-9, atol=0).all(axis=1)
        return list(itertools.compress(candidates, ~is_useless))


def _match_combined_effects(table: Vector) -> NDArray[np.bool_]:
    """Return whether the effects of results i and j add, or multiply on some scale, to give the answer.

    The rows of ``table`` are the model's result, the answer, and the results of the single errors.
    """
    # The entry with the largest error is enough to filter the pairs, which are then run.
    values = table[:, np.argmax(np.nan_to_num(np.abs(table[1] - table[0]), posinf=0))]
    scales = [
        values,
        np.log(values),  # a power of the result, as when a final square root is omitted
        1 - values,
        special.ndtri(values),  # the statistic of a normal tail probability, one-sided and two-sided
        special.ndtri(values / 2),
        table[:, -1] - table[:, 0],  # the width of an interval
    ]
    is_match = _is_prediction_equal(np.add.outer(values[2:], values[2:]) - values[0], values[1], values[0])
    for scaled in scales:
        predictions = np.multiply.outer(scaled[2:], scaled[2:]) / scaled[0]
        is_match |= _is_prediction_equal(predictions, scaled[1], scaled[0])
    return is_match


def _is_prediction_equal(predictions: Vector, answer: float, baseline: float) -> NDArray[np.bool_]:
    return np.abs(predictions - answer) < PREDICTION_TOLERANCE * min(abs(answer), abs(answer - baseline))


def group_by_result(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    groups = defaultdict(list)
    for candidate in candidates:
        groups[tuple(f"{value:.9g}" for value in candidate.result.tolist())].append(candidate)
    return list(groups.values())


def select_lowest_rank(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return those with the fewest errors and, among them, the most specific descriptions."""
    lowest = min((len(candidate.mutations), candidate.rank) for candidate in candidates)
    return [candidate for candidate in candidates if (len(candidate.mutations), candidate.rank) == lowest]


def _select_distinct(singles: Sequence[Candidate]) -> list[Candidate]:
    """Return one mutant for each result, or one for each of its explanations if that is ambiguous."""
    return [
        candidate
        for group in group_by_result(singles)
        for candidate in {c.operators: c for c in reversed(select_lowest_rank(group))}.values()
    ]


def _is_plausible_pair(first: Candidate, second: Candidate, baseline: Vector) -> bool:
    """Exclude pairs that are more likely to be an algebraic identity than what a student did."""
    operators = {*first.operators, *second.operators}
    if operators in IMPLAUSIBLE_PAIRS:
        return False
    if Operator.WRONG_DEGREES_OF_FREEDOM in operators and operators <= DEGREES_OF_FREEDOM_OPERATORS:
        return False  # these are so many that they give almost any p-value
    if all(operator.rank <= Rank.STATISTICAL or operator in FREQUENT_OPERATORS for operator in operators):
        return True
    if min(first.rank, second.rank) == Rank.SPECIFIC and max(first.rank, second.rank) <= Rank.COMMON:
        return True
    return not np.any(
        (first.result != baseline) & (second.result != baseline)
    )  # they are in different entries


def _list_pairs(singles: Sequence[Candidate], baseline: Vector) -> list[Mutant]:
    """Return pairs of different kinds of error, first those that earn credit and then the most specific."""
    pairs = [
        (first, second)
        for first, second in itertools.combinations(_select_distinct(singles), 2)
        if first.operators != second.operators and _is_plausible_pair(first, second, baseline)
    ]
    pairs.sort(key=lambda pair: (not (pair[0].is_minor and pair[1].is_minor), pair[0].rank + pair[1].rank))
    return [(*first.mutations, *second.mutations) for first, second in pairs[:MAX_PAIR_COUNT]]


def list_explanations(matches: Sequence[Candidate]) -> list[list[Candidate]]:
    """Return the matches that describe each possible computation, grouped by their operators."""
    explanations = defaultdict(list)
    remaining = list(matches)
    while remaining:
        best = select_lowest_rank(remaining)
        is_equivalent = [are_equal(match.result, best[0].result, 1e-6) for match in remaining]
        # Different pairs are different explanations, even if they are equivalent.
        is_broad_pair = len(best[0].mutations) > 1 and best[0].rank > 2 * Rank.SPECIFIC
        for match in remaining if is_broad_pair else best:
            explanations[match.operators].append(match)
        remaining = (
            [] if is_broad_pair else list(itertools.compress(remaining, np.logical_not(is_equivalent)))
        )
    return list(explanations.values())


def format_sentence(mutations: Sequence[Mutation]) -> str:
    """Return the sentence of some mutations of one operator, with only the details on which they agree."""

    def format_field(match: re.Match[str]) -> str:
        values = {mutation.fields.get(match["name"], "") for mutation in mutations}
        return (values.pop() if len(values) == 1 else "") or match["default"]

    return re.sub(r"\{(?P<name>\w+)\|(?P<default>[^}]*)\}", format_field, mutations[0].operator.sentence)
