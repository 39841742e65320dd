"""Questions that are marked by simulation. A right answer fails with probability under 1e-4.

A procedure must keep bounds on its error rates: type I errors, type II errors, non-coverage and excess
length. ``sequential`` tests each bound. The false rejection rate is divided among a question's bounds.
"""

import copy
import math
import operator
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
lazy from scipy import stats

from inferlab.homework import parsers
from inferlab.homework.serialization import serialize
from inferlab.marking.context import get_context
from inferlab.marking.evaluation import (
    RIGHT,
    Assessment,
    CommonOptions,
    KeyOptions,
    evaluate_against_key,
    evaluate_answer,
)
from inferlab.marking.kinds.batch_cache import iterate_batches
from inferlab.marking.kinds.functions import parse_return_value
from inferlab.marking.kinds.sequential import BATCH_SIZE, is_rate_within_bound
from inferlab.marking.kinds.values import require_finite
from inferlab.marking.verdict import AnswerOutcome, Kind

FALSE_REJECTION_RATE = 5e-5
# The smallest excess that is reliably detected, as a ratio of odds. In brackets, the rate for a bound of 5%.
ODDS_RATIO = 1.4  # (6.9%)
ODDS_RATIO_WITH_REFERENCE = 1.2  # (5.9%)
ODDS_RATIO_IN_AUDIT = 2  # (9.5%) for the reference itself, which is tested again on every variant
KEY_STANDARD_ERRORS = 5
MISTAKE_STANDARD_ERRORS = 3  # narrower, since a false message costs more than a missing one

type Sampler = Callable[[np.random.Generator], tuple[Any, ...]]
type BatchCall = Callable[[Sequence[tuple[Any, ...]]], list[Any]]


@dataclass(frozen=True)
class ErrorRateBound:
    sample: Sampler
    is_error: Callable[[Any], bool]
    rate: float
    message: str


class SimulatedValue(float):
    """The exact value that a simulation estimates, with the standard deviation of one of its runs."""

    sd: float


def with_sd(value: float, sd: float) -> SimulatedValue:
    """Give a named mistake of ``simulation``, or the result of its ``follow``, its own Monte Carlo error.

    Parameters
    ----------
    value : float
        The exact value that the mistaken simulation estimates.
    sd : float
        The standard deviation of one of its runs. A mistake matches within three standard errors, and
        a follow-through answer within five.

    Returns
    -------
    SimulatedValue
        A value for the ``mistakes`` option or for ``partly``, or for ``follow`` to return.
    """
    if not 0 <= sd < math.inf:
        raise ValueError(f"`sd` must be finite and non-negative, got {sd!r}")
    simulated_value = SimulatedValue(value)
    simulated_value.sd = sd
    return simulated_value


def test_procedure(
    name: str,
    *,
    level: float,
    nulls: Mapping[str, Sampler],
    power: float,
    alternatives: Mapping[str, Sampler],
    reference: Callable[..., Any] | None = None,
    **options: Unpack[CommonOptions],
) -> None:
    """Mark a function that returns True to reject, by its type I error rate and its power.

    Parameters
    ----------
    name : str
        The student's function.
    level : float
        The largest allowed rejection probability under each of ``nulls``.
    nulls, alternatives : mapping
        From a description, which ends the sentence "... when", to a sampler. A sampler takes a
        ``numpy.random.Generator`` and returns the arguments of one call.
    power : float
        The smallest allowed rejection probability under each of ``alternatives``.
    reference : callable, optional
        A right test, run on the same samples. With it, smaller excesses are detected in fewer runs.
    **options
        ``without`` and ``weight``.
    """
    _require_probabilities(level=level, power=power)
    if not nulls or not alternatives:
        raise ValueError("`nulls` and `alternatives` must not be empty, or a constant decision would pass")
    bounds = [
        ErrorRateBound(
            sample, bool, level, f"In simulation your test's type I error rate is too high when {when}."
        )
        for when, sample in nulls.items()
    ] + [
        ErrorRateBound(
            sample, operator.not_, 1 - power, f"In simulation your test has too little power when {when}."
        )
        for when, sample in alternatives.items()
    ]
    _evaluate_procedure(name, Kind.TEST_PROCEDURE, parsers.parse_boolean, bounds, reference, options)


def interval_procedure(
    name: str,
    *,
    coverage: float,
    settings: Mapping[str, tuple[Sampler, float, float]],
    reference: Callable[..., Any] | None = None,
    **options: Unpack[CommonOptions],
) -> None:
    """Mark a function that returns a confidence interval, by its coverage and its median length.

    Parameters
    ----------
    name : str
        The student's function.
    coverage : float
        The smallest allowed coverage probability.
    settings : mapping
        From a description to a sampler, the true value, and the largest allowed median length. The
        length of a one-sided interval is the distance from its finite endpoint to the true value.
    reference : callable, optional
        A right procedure, run on the same samples. With it, smaller deficits are detected in fewer runs.
    **options
        ``without`` and ``weight``.
    """
    _require_probabilities(coverage=coverage)
    if not settings:
        raise ValueError("`settings` must not be empty")
    bounds = []
    for when, (sample, true_value, max_length) in settings.items():
        bounds += [
            ErrorRateBound(
                sample,
                partial(_excludes_value, true_value),
                1 - coverage,
                f"In simulation your interval's coverage is too low when {when}.",
            ),
            ErrorRateBound(
                sample,
                partial(_exceeds_length, true_value, max_length),
                0.5,
                f"In simulation your interval's median length is too large when {when}.",
            ),
        ]
    _evaluate_procedure(name, Kind.INTERVAL_PROCEDURE, parsers.parse_interval, bounds, reference, options)


def simulation(
    name: str, key: float, *, draws: int, sd: float | None = None, **options: Unpack[KeyOptions]
) -> None:
    """Mark a Monte Carlo estimate, under any seed.

    Parameters
    ----------
    name : str
        The student's variable.
    key : float
        The exact value.
    draws : int
        The smallest number of runs that the question allows.
    sd : float, optional
        The standard deviation of one run. Required unless the estimate is a proportion.
    **options
        ``mistakes``, ``follow``, ``without`` and ``weight``. See ``with_sd`` for a mistake or a
        follow-through whose runs have another standard deviation.

    Notes
    -----
    A proportion passes between the binomial quantiles 1e-5 and 1 - 1e-5, so it fails with probability
    at most 2e-5. Any other estimate passes within five standard errors: a normal error exceeds that with
    probability 6e-7, which leaves a factor of 170 for the normal approximation.
    """
    require_finite(key)
    if sd is None and not 0 <= key <= 1:
        raise ValueError(f"`sd` is required when `key` is not a proportion, got key={key!r}")

    mistake_values = [getattr(mistake, "value", mistake) for mistake in options.get("mistakes", {}).values()]

    def is_match(answer: float, target: float) -> bool:
        error = abs(parsers.to_float_array(answer) - target)
        if isinstance(target, SimulatedValue):
            is_mistake = any(target is value for value in mistake_values)
            standard_errors = MISTAKE_STANDARD_ERRORS if is_mistake else KEY_STANDARD_ERRORS
            return bool(error <= standard_errors * target.sd / math.sqrt(draws))
        if sd is not None:
            return bool(error <= KEY_STANDARD_ERRORS * sd / math.sqrt(draws))
        low, high = stats.binom.ppf([1e-5, 1 - 1e-5], draws, target) / draws
        return bool(low - 1 / draws <= parsers.to_float_array(answer) <= high + 1 / draws)

    wrong = Assessment(
        AnswerOutcome.WRONG, 0, f"Not within the simulation error of {draws:,} runs from the exact value."
    )
    evaluate_against_key(
        name,
        Kind.SIMULATION,
        float(key),
        lambda answers: parsers.parse_number(answers.get_value(name)),
        is_match,
        options,
        assess_mismatch=lambda _: wrong,
    )


def _evaluate_procedure(
    name: str,
    kind: Kind,
    parse_result: Callable[[Any], Any],
    bounds: Sequence[ErrorRateBound],
    reference: Callable[..., Any] | None,
    options: CommonOptions,
) -> None:
    def find_violation(
        call: BatchCall, odds_ratio: float, paired_reference: Callable[..., Any] | None
    ) -> ErrorRateBound | None:
        for index, bound in enumerate(bounds):
            seed = zlib.crc32(name.encode()), index  # the same work always gets the same mark
            generate_batch = partial(_generate_batch, bound, paired_reference, parse_result, seed)
            batches = (
                ([bound.is_error(parse_return_value(parse_result, r)) for r in call(cases)], reference_errors)
                for cases, reference_errors in iterate_batches(generate_batch)
            )
            if not is_rate_within_bound(
                batches,
                bound.rate,
                odds_ratio=odds_ratio,
                false_rejection_rate=FALSE_REJECTION_RATE / len(bounds),
            ):
                return bound
        return None

    def assess_answer(call: BatchCall) -> Assessment:
        violation = find_violation(call, ODDS_RATIO_WITH_REFERENCE if reference else ODDS_RATIO, reference)
        return Assessment(AnswerOutcome.WRONG, 0, violation.message) if violation else RIGHT

    flaws = []
    audited_call = partial(_call_reference, reference) if reference and get_context().auditing else None
    if audited_call and (violation := find_violation(audited_call, ODDS_RATIO_IN_AUDIT, None)):
        flaws.append(f"`reference` is marked {violation.message!r}")
    evaluate_answer(
        name, kind, lambda answers: partial(answers.call_function, name), assess_answer, options, flaws=flaws
    )


def _call_reference(reference: Callable[..., Any], cases: Sequence[tuple[Any, ...]]) -> list[Any]:
    return [serialize(reference(*map(copy.copy, case))) for case in cases]


def _generate_batch(
    bound: ErrorRateBound,
    reference: Callable[..., Any] | None,
    parse_result: Callable[[Any], Any],
    seed: tuple[int, ...],
    batch_index: int,
) -> tuple[list[tuple[Any, ...]], list[bool] | None]:
    """Return a batch's cases, and whether the reference errs on each."""
    rng = np.random.default_rng([*seed, batch_index])
    cases = [bound.sample(rng) for _ in range(BATCH_SIZE)]
    if not isinstance(cases[0], tuple):
        raise TypeError("a sampler must return a tuple of arguments, such as (x,)")
    if reference is None:
        return cases, None
    try:
        return cases, [bound.is_error(parse_result(result)) for result in _call_reference(reference, cases)]
    except parsers.MalformedAnswerError as error:  # the author's fault must not be recorded as the student's
        raise TypeError(f"`reference` returns a value that {error.requirement}") from None


def _require_probabilities(**parameters: float) -> None:
    for name, value in parameters.items():
        if not 0 < value < 1:
            raise ValueError(f"`{name}` must be in (0, 1), got {value!r}")


def _excludes_value(true_value: float, endpoints: Any) -> bool:
    return not endpoints[0] <= true_value <= endpoints[1]


def _exceeds_length(true_value: float, max_length: float, endpoints: Any) -> bool:
    finite = endpoints[np.isfinite(endpoints)]
    length = abs(finite[0] - true_value) if finite.size == 1 else endpoints[1] - endpoints[0]
    return bool(length > max_length)
