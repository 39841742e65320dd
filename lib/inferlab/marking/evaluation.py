"""Evaluation common to all kinds: blank and malformed answers, ``without``, ``follow`` and ``mistakes``."""

import inspect
import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, TypedDict

import numpy as np

from inferlab.homework.formula import Formula
from inferlab.homework.parsers import MalformedAnswerError, to_float_array
from inferlab.homework.serialization import serialize, strip_labels
from inferlab.marking.context import Answers, BlankAnswerError, get_context
from inferlab.marking.dependence import find_forbidden_use
from inferlab.marking.verdict import AnswerOutcome, Kind, Verdict

type EarlierAnswers = Mapping[str, tuple[Any, Verdict]]
type Comparator = Callable[[Any, Any], bool]


class Assessment(NamedTuple):
    outcome: AnswerOutcome
    credit: float
    message: str
    mistake: str = ""  # as in Verdict
    diagnosis: tuple[str, ...] = ()


RIGHT = Assessment(AnswerOutcome.RIGHT, 1, "Right.")
WRONG = Assessment(AnswerOutcome.WRONG, 0, "Not right.")
FOLLOW_THROUGH = Assessment(
    AnswerOutcome.FOLLOW_THROUGH, 1, "Right, given your earlier answer. No further points are lost."
)


class CommonOptions(TypedDict, total=False):
    weight: float
    without: Sequence[str]  # functions or modules on which the answer must not depend


class KeyOptions(CommonOptions, total=False):
    mistakes: Mapping[str, Any]  # message: the answer that this mistake gives
    follow: Callable[..., Any]  # the key, as a function of earlier answers named by its parameters


@dataclass(frozen=True)
class PartialCredit:
    credit: float
    value: Any


@dataclass(frozen=True)
class Question:
    """What a hidden test says about one answer."""

    name: str
    key: Any
    mistakes: Mapping[str, PartialCredit]
    followed_names: frozenset[str]  # the parameters of `follow`


class Explainer(Protocol):
    """Improves the assessment of a wrong answer."""

    def explain(self, question: Question, answer: Any, assessment: Assessment) -> Assessment: ...

    def find_ambiguities(self, question: Question) -> list[str]: ...


def partly(credit: float, value: Any) -> PartialCredit:
    """Give a named mistake partial credit: ``mistakes={"One tail only.": partly(0.5, p / 2)}``.

    Parameters
    ----------
    credit : float
        The fraction of the points, in (0, 1).
    value : object
        The answer that the mistake gives.

    Returns
    -------
    PartialCredit
        A value for the ``mistakes`` option.
    """
    if not 0 < credit < 1:
        raise ValueError(f"`credit` must be in (0, 1), got {credit!r}")
    return PartialCredit(credit, value)


def evaluate_answer[T](
    name: str,
    kind: Kind,
    read_answer: Callable[[Answers], T],
    assess_answer: Callable[[T], Assessment],
    options: CommonOptions,
    **instructor_fields: Any,
) -> None:
    """Read the variable ``name``, assess it, and record the verdict in the active context."""
    if not isinstance(name, str):
        raise TypeError(f'mark.{kind} takes the name of the variable, in quotes: mark.{kind}("t", ...)')
    if unknown := options.keys() - CommonOptions.__annotations__.keys():
        raise TypeError(f"mark.{kind} has no option {', '.join(unknown)}")
    context, answer = get_context(), None
    try:
        answer = read_answer(context.answers)
        assessment = assess_answer(answer)
    except BlankAnswerError:
        assessment = Assessment(AnswerOutcome.BLANK, 0, f"No answer: `{name}` has no value here.")
    except MalformedAnswerError as error:
        assessment = Assessment(AnswerOutcome.MALFORMED, 0, f"`{name}` {error}.")
    if assessment.credit and (forbidden := options.get("without", ())):
        forbidden = [forbidden] if isinstance(forbidden, str) else forbidden
        if used := find_forbidden_use(name, context.answers.get_source_cells(), forbidden):
            message = f"This question asks you to do it without `{used}`."
            assessment = Assessment(AnswerOutcome.FORBIDDEN, 0, message)
    serialized = None if kind is Kind.FIGURE else _serialize_for_report(answer)
    weight = options.get("weight", 1)
    outcome, credit, message, mistake, diagnosis = assessment
    instructor_fields |= {"mistake": mistake, "diagnosis": list(map(str, diagnosis))}
    verdict = Verdict(name, kind, outcome, credit, message, weight, serialized, **instructor_fields)
    context.record_verdict(verdict, answer)


def evaluate_against_key(
    name: str,
    kind: Kind,
    key: Any,
    read_answer: Callable[[Answers], Any],
    is_match: Comparator,
    options: KeyOptions,
    *,
    assess_mismatch: Callable[[Any], Assessment] = lambda answer: WRONG,
    explainer: Explainer | None = None,
    guess_credit: float = 0,
    first_option: str = "",
    flaws: Sequence[str] = (),
) -> None:
    """Compare an answer with the key, with the key that earlier answers imply, and with each mistake."""
    context = get_context()
    common_options: Any = dict(options)
    follow = common_options.pop("follow", None)
    mistakes = {
        message: value if isinstance(value, PartialCredit) else PartialCredit(0, value)
        for message, value in common_options.pop("mistakes", {}).items()
    }
    earlier = _get_earlier_answers(follow) if follow else {}
    question = Question(name, key, mistakes, frozenset(earlier))

    def assess_answer(answer: Any) -> Assessment:
        if is_match(answer, key):
            return RIGHT
        for inputs in _generate_follow_inputs(earlier) if follow else ():
            if _is_eligible_for_follow_through(answer, inputs, bool(guess_credit)) and _matches_follow(
                answer, follow, inputs, is_match
            ):
                has_error = any(verdict.outcome is not AnswerOutcome.RIGHT for _, verdict in inputs.values())
                return FOLLOW_THROUGH if has_error else RIGHT
        assessment = assess_wrong_answer(answer)
        return explainer.explain(question, answer, assessment) if explainer else assessment

    def assess_wrong_answer(answer: Any) -> Assessment:
        for message, mistake in mistakes.items():
            if is_match(answer, mistake.value):
                return Assessment(AnswerOutcome.MISTAKE, mistake.credit, message, mistake=message)
        return assess_mismatch(answer)

    if context.auditing:
        flaws = [*flaws, *_find_mistake_flaws(key, mistakes, is_match)]
        if follow and not _matches_follow(key, follow, _substitute_keys(earlier), is_match):
            flaws.append("follow does not give the key when the earlier answers are right")
    evaluate_answer(
        name,
        kind,
        read_answer,
        assess_answer,
        common_options,
        key=_serialize_for_report(key),
        mistakes={message: _serialize_for_report(mistake.value) for message, mistake in mistakes.items()},
        guess=guess_credit,
        first_option=first_option,
        flaws=list(flaws),
        ambiguities=explainer.find_ambiguities(question) if explainer and context.reports_ambiguities else [],
    )
    if callable(key):
        context.callable_keys[name] = key
    answer, verdict = context.earlier_answers[name]
    if answer is None:  # a skipped part counts as right, so that errors in other parts still follow through
        context.earlier_answers[name] = key, replace(verdict, outcome=AnswerOutcome.RIGHT)


def apply_follow(follow: Callable[..., Any]) -> Any:
    """Return the result of ``follow`` on the student's earlier answers, or None if it raises."""
    return _call_with_answers(follow, _get_earlier_answers(follow))


def get_carried_value(name: str, answer: Any) -> Any:
    """Return a wrong earlier answer in the type of its key, if ``answer`` may carry it forward."""
    value, verdict = get_context().earlier_answers[name]
    is_numeric = verdict.kind in (Kind.NUMBER, Kind.ARRAY, Kind.INTERVAL)
    if not is_numeric or verdict.outcome is AnswerOutcome.RIGHT:
        return None
    is_eligible = _is_eligible_for_follow_through(answer, {name: (value, verdict)}, is_choice=False)
    return _convert_to_key_type(value, verdict.key) if is_eligible else None


def _find_mistake_flaws(
    key: Any, mistakes: Mapping[str, PartialCredit], is_match: Comparator
) -> Iterator[str]:
    for message, mistake in mistakes.items():
        if is_match(mistake.value, key):
            yield f"the mistake {message!r} gives the right answer"
    for first, second in itertools.combinations(mistakes, 2):
        if is_match(mistakes[second].value, mistakes[first].value):
            yield f"the mistakes {first!r} and {second!r} give the same answer"


def _substitute_keys(earlier: EarlierAnswers) -> EarlierAnswers:
    """Replace the answers by their keys, which ``follow`` receives for a skipped or corrected part."""
    return {name: (_get_key(verdict), verdict) for name, (_, verdict) in earlier.items()}


def _get_key(verdict: Verdict) -> Any:
    return get_context().callable_keys.get(verdict.name, verdict.key)


def _serialize_for_report(value: Any) -> Any:
    """Return JSON data for the instructor's tools, or None for a function."""
    if isinstance(value, Formula):
        return value.text
    return None if callable(value) else strip_labels(serialize(value))


def _get_earlier_answers(follow: Callable[..., Any]) -> EarlierAnswers:
    recorded = get_context().earlier_answers
    names = list(inspect.signature(follow).parameters)
    if unknown := [name for name in names if name not in recorded]:
        raise ValueError(f"the parameters of `follow` must name answers marked earlier, got {unknown[0]!r}")
    return {name: recorded[name] for name in names}


def _generate_follow_inputs(earlier: EarlierAnswers) -> Iterator[EarlierAnswers]:
    """Yield the earlier answers with each subset corrected: a student may propagate only some errors."""
    alternatives = []
    for value, verdict in earlier.values():
        alternatives.append([(value, verdict)])
        key = _get_key(verdict)
        if verdict.outcome is not AnswerOutcome.RIGHT and key is not None:
            alternatives[-1].append((key, replace(verdict, outcome=AnswerOutcome.RIGHT)))
    return (dict(zip(earlier, chosen, strict=True)) for chosen in itertools.product(*alternatives))


def _is_eligible_for_follow_through(answer: Any, earlier: EarlierAnswers, is_choice: bool) -> bool:
    """Return False for placeholders such as 0 and 1, which are often consistent with each other."""
    for value, verdict in earlier.values():
        is_right = verdict.outcome is AnswerOutcome.RIGHT
        if value is None or (not is_right and getattr(value, "is_constant", False)):
            return False
        if is_right or callable(value) or verdict.guess or isinstance(value, str | dict):
            continue
        numbers, keys = to_float_array(value), to_float_array(verdict.key)
        # A huge sample size must not make `follow` run out of time or memory.
        if np.any(np.abs(numbers) / 1e4 > np.maximum(np.abs(keys), 1)):
            return False
        if not is_choice and (np.isin(numbers, (0, 1)).all() or np.array_equal(numbers, answer)):
            return False
    return (
        is_choice or callable(answer) or isinstance(answer, str | dict) or not np.isin(answer, (0, 1)).all()
    )


def _matches_follow(
    answer: Any, follow: Callable[..., Any], earlier: EarlierAnswers, is_match: Comparator
) -> bool:
    return bool(_call_with_answers(lambda **values: is_match(answer, follow(**values)), earlier))


def _call_with_answers(function: Callable[..., Any], earlier: EarlierAnswers) -> Any:
    values = {name: _convert_to_key_type(value, verdict.key) for name, (value, verdict) in earlier.items()}
    try:
        with warnings.catch_warnings(action="ignore"):
            return function(**values)
    except Exception:  # a wrong earlier answer can be outside the function's domain
        return None


def _convert_to_key_type(value: Any, key: Any) -> Any:
    if isinstance(value, list):
        return np.array(value)
    return int(value) if type(key) is int and isinstance(value, float) and value.is_integer() else value
