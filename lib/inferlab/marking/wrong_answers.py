"""The message and the partial credit for a number, array, interval, formula or function that is wrong."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from inferlab.marking.context import get_context
from inferlab.marking.credit import (
    GUESSABLE_VALUES,
    compute_entry_credit,
    compute_minor_error_credit,
    describe_entries,
)
from inferlab.marking.diagnosis.diagnoser import Diagnoser, Diagnosis, EarlierAnswer, Subject
from inferlab.marking.diagnosis.execution import Vector
from inferlab.marking.diagnosis.matching import Matcher, are_equal, compute_rounding_unit
from inferlab.marking.diagnosis.operators import Operator, Rank
from inferlab.marking.diagnosis.search import Error
from inferlab.marking.evaluation import WRONG, Assessment, Question, get_carried_value
from inferlab.marking.named_results import NamedResults
from inferlab.marking.tolerance import ROUNDING_ERROR, is_close
from inferlab.marking.verdict import AnswerOutcome

PLACEHOLDER_VALUES = (*GUESSABLE_VALUES, 0.05)
MAX_DIAGNOSED_ENTRIES = 1000
MAX_LISTED_EXPLANATIONS = 3
OFFSET_TOLERANCE = 1e-6
UNCERTAIN_CAUSE_MESSAGE = "Not right. A minor error can give this value, so it earns partial credit."
NEAR_MISTAKE_NOTE = "Your answer is close to the result of this common mistake:"


def to_vector(value: Any) -> Vector:
    """Flatten numbers. Raises TypeError or ValueError for anything else, complex numbers included."""
    array = np.asarray(value)
    if array.dtype.kind == "c":
        raise TypeError("`value` must be real")
    return array.astype(float).ravel()


@dataclass(frozen=True)
class Entries:
    """The entries of an array or interval, in row-major order."""

    compare: Callable[[Any], list[bool]]  # whether each entry of an answer is right
    list_labels: Callable[[], Sequence[str]]


@dataclass(frozen=True)
class NumericExplainer:
    subject: Subject
    entries: Entries | None = None
    is_exact: bool = False  # the key is made of integers, which cannot be rounded too far

    def explain(self, question: Question, answer: Any, assessment: Assessment) -> Assessment:
        """Find the error that gives an answer, and credit the entries that are right."""
        if (values := self._convert(answer)) is None:
            return assessment
        is_explained = callable(answer) if assessment.mistake else bool(assessment.credit)
        if not is_explained and not _is_placeholder(values):
            named = self._convert_mistakes(question)
            if assessment.mistake:
                assessment = self._assess_near_mistake(question, answer, values, named, assessment)
            else:
                assessment = (
                    self._assess_rounding(question, answer, values)
                    or _match_named_mistake(question, values, named)
                    or self._assess_by_mutation(question, answer, values, named)
                    or self._assess_common_offset(question, values)
                    or assessment
                )
        return _credit_entries(assessment, answer, values, self.entries) if self.entries else assessment

    def find_ambiguities(self, question: Question) -> list[str]:
        """Describe the common errors that cannot be told apart, because another gives the same answer."""
        named = self._convert_mistakes(question)
        return sorted(
            {
                f"the errors {' and '.join(map(repr, map(str, operators)))} give the same answer"
                for operators, result in self._create_diagnoser(question, None).find_ambiguities()
                if named.find_same_mistake(result) is None
            }
        )

    def _convert(self, value: Any) -> Vector | None:
        try:
            return self.subject.to_vector(value)
        except Exception:  # a function can return anything, and a named mistake can raise
            return None

    def _convert_mistakes(self, question: Question) -> NamedResults:
        key = self.subject.to_vector(question.key)
        results = {message: self._convert(mistake.value) for message, mistake in question.mistakes.items()}
        return NamedResults(key, {m: r for m, r in results.items() if r is not None and r.shape == key.shape})

    def _assess_near_mistake(
        self, question: Question, answer: Any, values: Vector, named: NamedResults, match: Assessment
    ) -> Assessment:
        """On some students' numbers, another error falls within the tolerance of a named mistake."""
        if equal := _match_named_mistake(question, values, named):
            return equal
        if not match.credit and named.is_chance_match(match.mistake, values):
            return self._assess_by_mutation(question, answer, values, named) or WRONG
        near = match._replace(message=f"{NEAR_MISTAKE_NOTE} {match.message}")
        return self._assess_by_mutation(question, answer, values, named, is_near_mistake=True) or near

    def _create_diagnoser(self, question: Question, answer: Any) -> Diagnoser:
        context = get_context()
        earlier = {
            name: EarlierAnswer(verdict.key, None if answer is None else get_carried_value(name, answer))
            for name, (_, verdict) in context.earlier_answers.items()
            if name != question.name
        }
        return Diagnoser(context.model_solution, question.name, question.key, self.subject, earlier)

    def _assess_rounding(self, question: Question, answer: Any, values: Vector) -> Assessment | None:
        """Recognise the key rounded too far. One significant digit can be guessed, so it earns nothing."""
        if self.is_exact or callable(answer):
            return None
        credit = _get_minor_credit(question)
        for value, key in zip(values.tolist(), self.subject.to_vector(question.key).tolist(), strict=True):
            unit = compute_rounding_unit(value) if value else 0
            if not (math.isclose(value, key) or abs(value - key) <= unit * (0.5 + ROUNDING_ERROR)):
                return None
            if abs(value) < 9.5 * unit and not is_close(value, key):
                credit = 0
        operator = Operator.ROUNDED_RESULT
        return Assessment(AnswerOutcome.MISTAKE, credit, operator.sentence, diagnosis=(operator,))

    def _assess_common_offset(self, question: Question, values: Vector) -> Assessment | None:
        """Recognise the key with one constant added to all its entries, or multiplying them all."""
        if not self.entries or values.shape != (key := self.subject.to_vector(question.key)).shape:
            return None
        if not np.isfinite(np.append(key, values)).all() or np.unique(key[key != 0]).size < 2:
            return None
        if Matcher(values, key).is_rounded:  # few digits could agree by chance
            return None
        largest = np.argmax(np.abs(key))
        for operator, expected_errors in (
            (Operator.SHIFTED_ENTRIES, np.ones_like(key)),
            (Operator.SCALED_ENTRIES, key / key[largest]),
        ):
            if are_equal(values - key, (values - key)[largest] * expected_errors, OFFSET_TOLERANCE):
                return Assessment(AnswerOutcome.MISTAKE, 0, operator.sentence, diagnosis=(operator,))
        return None

    def _assess_by_mutation(
        self,
        question: Question,
        answer: Any,
        values: Vector,
        named: NamedResults,
        *,
        is_near_mistake: bool = False,
    ) -> Assessment | None:
        if not get_context().model_solution.cells or values.size > MAX_DIAGNOSED_ENTRIES:
            return None

        def assess(diagnosis: Diagnosis) -> Assessment | None:
            if is_near_mistake and not _is_unnamed_single_error(diagnosis, named):
                return None
            return _assess_diagnosis(diagnosis, question, named, is_exact=self.is_exact)

        return self._create_diagnoser(question, answer).diagnose(values, assess)


def _match_named_mistake(question: Question, values: Vector, named: NamedResults) -> Assessment | None:
    """Return the named mistake that equals the answer. Of several, it is the one with the most credit."""
    if callable(question.key) or not (messages := named.list_equal_mistakes(values)):
        return None
    message = max(messages, key=lambda message: question.mistakes[message].credit)
    return Assessment(AnswerOutcome.MISTAKE, question.mistakes[message].credit, message, mistake=message)


def _is_unnamed_single_error(diagnosis: Diagnosis, named: NamedResults) -> bool:
    return diagnosis.is_equal and all(
        len(errors) == 1
        and errors[0].operator is not Operator.ROUNDED_INTERMEDIATE
        and named.find_same_mistake(errors[0].isolated_result) is None
        for errors in diagnosis.explanations
    )


def _assess_diagnosis(
    diagnosis: Diagnosis, question: Question, named: NamedResults, *, is_exact: bool
) -> Assessment | None:
    """Credit the most lenient explanation. A likely error with credit needs no significant match."""
    is_followed = question.followed_names.issuperset(diagnosis.carried_names)

    def compute_credit(errors: Sequence[Error]) -> float:
        new_errors = [error for error in errors if error.operator is not Operator.CARRIED_FORWARD]
        charged_errors = new_errors if new_errors and is_followed else errors
        return math.prod(_compute_error_credit(error, question, named) for error in charged_errors)

    explanations = sorted(diagnosis.explanations, key=compute_credit, reverse=True)
    best, credit = explanations[0], compute_credit(explanations[0])
    is_specific = len(explanations) == 1 or sum(map(len, explanations)) <= MAX_LISTED_EXPLANATIONS
    is_likely = any(_is_likely(errors, diagnosis.is_precise) for errors in explanations)
    is_certain_credit = credit and diagnosis.is_equal and is_likely
    if not is_certain_credit and not (diagnosis.is_significant and (is_specific or credit)):
        return None
    # Most integers near the key equal some mutant, so a chance match must not assert a cause.
    if is_exact and not (diagnosis.is_significant or diagnosis.carried_names):
        return Assessment(AnswerOutcome.WRONG, credit, UNCERTAIN_CAUSE_MESSAGE)
    if len(explanations) == 1:
        operators = tuple(sorted(error.operator for error in best))
        return Assessment(AnswerOutcome.MISTAKE, credit, _format_errors(best), diagnosis=operators)
    alternatives = " Another: ".join(map(_format_errors, explanations[:MAX_LISTED_EXPLANATIONS]))
    message = f"{Operator.AMBIGUOUS.sentence} One possibility: {alternatives}"
    return Assessment(AnswerOutcome.MISTAKE, credit, message, diagnosis=(Operator.AMBIGUOUS,))


def _is_likely(errors: Sequence[Error], is_precise: bool) -> bool:
    """Exclude early rounding and most pairs: their results are so dense that guesses equal them."""
    operators = [error.operator for error in errors if error.operator is not Operator.CARRIED_FORWARD]
    if len(operators) > 1:
        return is_precise and all(operator.rank is Rank.SPECIFIC for operator in operators)
    return Operator.ROUNDED_INTERMEDIATE not in operators


def _format_errors(errors: Sequence[Error]) -> str:
    carried = [error.sentence for error in errors if error.operator is Operator.CARRIED_FORWARD]
    match [error.sentence for error in errors if error.operator is not Operator.CARRIED_FORWARD]:
        case [first, second] if first == second:
            new = [first, "That happens in two places."]
        case [first, second]:
            new = [f"There are {'also two new errors' if carried else 'two errors here'}.", first, second]
        case sentences:
            new = ["There is also a new error.", *sentences] if carried and sentences else sentences
    return " ".join([*carried, *new])


def _get_minor_credit(question: Question) -> float:
    return compute_minor_error_credit(mistake.credit for mistake in question.mistakes.values())


def _compute_error_credit(error: Error, question: Question, named: NamedResults) -> float:
    """Return what one error keeps. If the author named it, that credit stands."""
    if (message := named.find_same_mistake(error.isolated_result)) is not None:
        return question.mistakes[message].credit
    return _get_minor_credit(question) if error.is_minor else 0


def _is_placeholder(values: Vector) -> bool:
    is_constant = values.size > 1 and np.all(values == values[0])
    return bool(is_constant or np.isin(values, PLACEHOLDER_VALUES).all() or np.isnan(values).any())


def _credit_entries(assessment: Assessment, answer: Any, values: Vector, entries: Entries) -> Assessment:
    is_right = np.array(entries.compare(answer))
    if not (credit := compute_entry_credit(values, is_right)):
        return assessment
    description = describe_entries(is_right, entries.list_labels())
    message = (
        f"{assessment.message} {description}" if assessment.outcome is AnswerOutcome.MISTAKE else description
    )
    return assessment._replace(credit=max(assessment.credit, credit), message=message)
