"""Questions whose answer is a formula or a function."""

import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Unpack

import numpy as np

from inferlab.homework import parsers
from inferlab.homework.expression.evaluation import CONSTANTS, FLOAT_OPERATIONS
from inferlab.homework.formula import Formula
from inferlab.homework.serialization import is_table, serialize, strip_labels
from inferlab.marking.context import Answers
from inferlab.marking.credit import compute_minor_error_credit
from inferlab.marking.diagnosis.diagnoser import Subject
from inferlab.marking.diagnosis.execution import Vector
from inferlab.marking.evaluation import WRONG, Assessment, KeyOptions, PartialCredit, evaluate_against_key
from inferlab.marking.kinds.values import require_finite
from inferlab.marking.labels import align_labels
from inferlab.marking.tolerance import are_all_close
from inferlab.marking.verdict import AnswerOutcome, Kind
from inferlab.marking.wrong_answers import NumericExplainer, to_vector

POINT_COUNT = 24
type Domain = tuple[float, float] | range | list[float]


def formula(
    name: str, key: str | Callable[..., float], symbols: Mapping[str, Domain], **options: Unpack[KeyOptions]
) -> None:
    """Mark a formula by its values at 24 points, so that every equivalent expression passes.

    Parameters
    ----------
    name : str
        The student's variable.
    key : str or callable
        A formula, or a function that takes the symbols by name. So is each of ``mistakes``.
    symbols : mapping
        Each symbol's domain: a pair of bounds, or a range or list of values.
    **options
        ``mistakes``, ``follow``, ``without`` and ``weight``.
    """
    rng = np.random.default_rng(0)
    columns = {
        symbol: rng.uniform(*domain, POINT_COUNT)
        if isinstance(domain, tuple)
        else rng.choice(domain, POINT_COUNT)
        for symbol, domain in symbols.items()
    }

    def evaluate_at_points(expression: Any) -> Any:
        expression = expression if callable(expression) else Formula(expression, symbols)
        if isinstance(expression, Formula):
            return np.broadcast_to(expression(**columns), POINT_COUNT)
        rows = ({symbol: column[i].item() for symbol, column in columns.items()} for i in range(POINT_COUNT))
        return np.array([expression(**row) for row in rows], dtype=float)

    # `follow` gets the key in place of a skipped or wrong formula, so it too must broadcast over arrays.
    key_function = Formula(key, symbols) if isinstance(key, str) else np.vectorize(key, otypes=[float])
    key_values = evaluate_at_points(key_function)
    require_finite(key_values)

    def is_match(answer: Any, target: Any) -> bool:
        # 1e-4 admits a constant typed to five digits. The floor is for a key that is zero up to rounding.
        expected = key_values if target is key_function else evaluate_at_points(target)
        floor = 1e-12 * np.nanmedian(np.abs(expected))
        return bool(np.allclose(evaluate_at_points(answer), expected, rtol=1e-4, atol=floor or 1e-12))

    def to_values(value: Any) -> Vector:
        is_formula = callable(value) or isinstance(value, str)
        return to_vector(np.broadcast_to(evaluate_at_points(value) if is_formula else value, POINT_COUNT))

    operations = {name: operation for name, operation in FLOAT_OPERATIONS.items() if isinstance(name, str)}
    float_columns = {symbol: column.astype(float) for symbol, column in columns.items()}
    subject = Subject(
        to_values,
        formula_variables=operations | CONSTANTS | float_columns,
        formula_symbols={symbol: column[0].item() for symbol, column in columns.items()},
        formula_to_python=lambda text: str(Formula(text, symbols)),
    )
    wrong = Assessment(AnswerOutcome.WRONG, 0, "Not right: this is not equivalent to the formula asked for.")
    evaluate_against_key(
        name,
        Kind.FORMULA,
        key_function,
        lambda answers: Formula(answers.get_value(name), symbols),
        is_match,
        options,
        assess_mismatch=lambda _: wrong,
        explainer=NumericExplainer(subject),
    )


class StudentFunction:
    """A student's function with its results on the test cases. ``follow`` can call it on other inputs."""

    def __init__(self, answers: Answers, name: str, key: Callable[..., Any], results: list[Any]) -> None:
        self._answers, self._name, self._key, self.results = answers, name, key, results

    @property
    def is_constant(self) -> bool:
        return len(self.results) > 1 and all(result == self.results[0] for result in self.results)

    def __call__(self, *arguments: Any) -> Any:
        result = self._answers.call_function(self._name, [arguments])[0]
        result = align_labels(result, _call_or_none(self._key, arguments) if is_table(result) else None)
        return np.array(result) if isinstance(result, list) else result


def function(
    name: str,
    key: Callable[..., Any],
    cases: Sequence[tuple[Any, ...]],
    *,
    edges: Mapping[str, tuple[Any, ...]] | None = None,
    scale: float | None = None,
    **options: Unpack[KeyOptions],
) -> None:
    """Mark a function by calling it on inputs that the student has not seen.

    Parameters
    ----------
    name : str
        The student's function.
    key : callable
        A right implementation. Each of ``mistakes`` is a wrong one. Results are compared as in ``array``.
    cases : sequence of tuple
        The arguments of each call.
    edges : mapping, optional
        From a description ("all values are tied") to one more case. A function that fails only on
        these has made a minor error, and the feedback gives the description.
    scale : float, optional
        The quantity to which the tolerance is relative. Default: each result of ``key``.
    **options
        ``mistakes``, ``follow``, ``without`` and ``weight``.
    """
    edges = edges or {}
    all_cases = [*cases, *edges.values()]
    if not cases or not all(isinstance(case, tuple) for case in all_cases):
        raise TypeError("`cases` and `edges` must hold tuples of arguments, such as (x,) or (x, 0.05)")

    def get_results(implementation: Any) -> list[Any]:
        if isinstance(implementation, StudentFunction):
            return implementation.results
        with np.errstate(all="ignore"):
            return [_call_or_none(implementation, case) for case in all_cases]

    key_results = [serialize(key(*copy.deepcopy(case))) for case in all_cases]
    if any(map(_has_nan, key_results)):
        raise ValueError("`key` returns NaN on one of the cases")

    def read_answer(answers: Answers) -> StudentFunction:
        results = answers.call_function(name, cases)
        parse_return_value(lambda value: _parse_like_key(value, key_results[0]), results[0])
        for case in edges.values():
            try:
                results += answers.call_function(name, [case])
            except parsers.MalformedAnswerError:
                results.append(None)
        return StudentFunction(answers, name, key, results)

    def compare_cases(answer: Any, target: Any) -> list[bool]:
        expected = key_results if target is key else get_results(target)
        return [_is_same_result(*pair, scale) for pair in zip(get_results(answer), expected, strict=True)]

    def is_match(answer: Any, target: Any) -> bool:
        # A mistake is recognised on `cases` alone, unless it differs from the key only on `edges`.
        ignore_edges = target is not key and not all(compare_cases(target, key)[: len(cases)])
        return all(compare_cases(answer, target)[: len(cases) if ignore_edges else None])

    def assess_mismatch(answer: StudentFunction) -> Assessment:
        passed = compare_cases(answer, key)
        if not any(passed[: len(cases)]):
            return WRONG
        if not all(passed[: len(cases)]):
            return Assessment(AnswerOutcome.WRONG, 0, "Right on some inputs, but not on others.")
        failed = [description for description, ok in zip(edges, passed[len(cases) :], strict=True) if not ok]
        message = f"Right on ordinary inputs, but not when {', or when '.join(failed)}."
        named = [m.credit for m in options.get("mistakes", {}).values() if isinstance(m, PartialCredit)]
        return Assessment(AnswerOutcome.WRONG, compute_minor_error_credit(named), message)

    def to_results(implementation: Any) -> Vector:
        """Return the results on ``cases``. An error that shows only on ``edges`` has its own message."""
        if isinstance(implementation, StudentFunction):
            results = implementation.results[: len(cases)]
        else:
            results = [_call_or_none(implementation, case) for case in cases]
        pairs = zip(results, key_results, strict=False)
        return np.concatenate([to_vector(align_labels(result, expected)) for result, expected in pairs])

    evaluate_against_key(
        name,
        Kind.FUNCTION,
        key,
        read_answer,
        is_match,
        options,
        assess_mismatch=assess_mismatch,
        explainer=NumericExplainer(Subject(to_results)),
    )


def parse_return_value[T](parse: Callable[[Any], T], value: Any) -> T:
    """Parse a function's result. The error omits the value, which may contain a hidden input."""
    try:
        return parse(value)
    except parsers.MalformedAnswerError as error:
        raise parsers.MalformedAnswerError(f"returns a value that {error.requirement}") from None


def _call_or_none(implementation: Callable[..., Any], case: tuple[Any, ...]) -> Any:
    with suppress(ArithmeticError, ValueError, IndexError):  # a named mistake may raise on an edge case
        return serialize(implementation(*copy.deepcopy(case)))
    return None


def _has_nan(result: Any) -> bool:
    return bool(np.isnan(parsers.to_float_array(strip_labels(result))).any())


def _parse_like_key(value: Any, key: Any) -> Any:
    value, key = align_labels(value, key), strip_labels(key)
    if isinstance(key, bool):
        return parsers.parse_boolean(value)
    if isinstance(key, list):
        return parsers.parse_array(value, np.shape(key), allow_infinite=True)
    return parsers.parse_number(value, allow_infinite=True)


def _is_same_result(value: Any, key: Any, scale: float | None) -> bool:
    if _has_nan(key):  # None too
        return value is None or repr(value) == repr(key)  # both fail in the same way
    try:
        return are_all_close(_parse_like_key(value, key), strip_labels(key), scale)
    except parsers.MalformedAnswerError:
        return False
