"""Tests of a success probability: exact, and by the normal approximation (weeks 07-10)."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

lazy from scipy import special

from inferlab.stats._result import Interval
from inferlab.stats._validation import as_count, as_probability, check_alternative
from inferlab.stats.testing._null_distributions import StandardNormalDistribution
from inferlab.stats.testing.result import Alternative, HypothesisTest, build_interval

MAX_TRIALS = 10**15  # below 2⁵³, beyond which floats cannot represent every integer
TIE_TOLERANCE = 1e-7  # probabilities this close count as equal, as in R's binom.test


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class BinomialTest(HypothesisTest):
    """The exact binomial test. Its statistic is the number of successes.

    Attributes
    ----------
    trials : int
        The number of trials.
    """

    trials: int

    def confidence_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return the Clopper–Pearson interval, whose coverage is never below ``confidence_level``.

        It inverts the two one-sided tests, so near its ends it can disagree with the two-sided p-value.

        Parameters
        ----------
        confidence_level : float
            The nominal coverage probability, in (0, 1).

        Returns
        -------
        Interval
        """
        k, n = self.statistic, self.trials
        return build_interval(
            lambda tail: special.betaincinv(k, n - k + 1, tail) if k > 0 else 0.0,
            lambda tail: special.betainccinv(k + 1, n - k, tail) if k < n else 1.0,
            confidence_level,
            self.alternative,
            limits=(0, 1),
        )


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ProportionTest(HypothesisTest):
    """The score test of a proportion.

    Attributes
    ----------
    trials : int
        The number of trials.
    """

    trials: int

    def confidence_interval(self, confidence_level: float = 0.95) -> Interval:
        """Return Wilson's interval, whose ends solve |p̂ − p| = z √(p(1 − p)/n).

        Parameters
        ----------
        confidence_level : float
            The nominal coverage probability, in (0, 1).

        Returns
        -------
        Interval
        """
        return build_interval(
            lambda tail: self._solve_for_null(StandardNormalDistribution().isf(tail)),
            lambda tail: self._solve_for_null(StandardNormalDistribution().ppf(tail)),
            confidence_level,
            self.alternative,
            limits=(0, 1),
        )

    def _solve_for_null(self, z: float) -> float:
        """Return the null value at which the statistic would be z."""
        p, n = self.estimate, self.trials
        if (p == 0 and z > 0) or (p == 1 and z < 0):
            return float(p)
        return float((n * p + z**2 / 2 - z * math.sqrt(n * p * (1 - p) + z**2 / 4)) / (n + z**2))


def as_successes(successes: int, trials: int) -> tuple[int, int]:
    k, n = as_count(successes, "successes"), as_count(trials, "trials", minimum=1)
    if k > n:
        raise ValueError(f"successes must not exceed trials, got {k} and {n}")
    if n > MAX_TRIALS:
        raise ValueError(f"trials must be at most {MAX_TRIALS:.0e}, got {trials!r}")
    return k, n


def binomial_test(
    successes: int, trials: int, *, null: float = 0.5, alternative: Alternative = "two-sided"
) -> BinomialTest:
    """Test exactly that the success probability is ``null``.

    The two-sided p-value adds up every outcome no more probable than the observed one, as R's ``binom.test``
    does. Ordering the outcomes by likelihood ratio gives another test, ``binomial_lrt``.

    Parameters
    ----------
    successes, trials : int
        The number of successes, and the number of trials.
    null : float
        The success probability under H₀.
    alternative : {"two-sided", "less", "greater"}
        The alternative hypothesis. ``"greater"`` states that the parameter exceeds its null value.

    Returns
    -------
    BinomialTest

    Examples
    --------
    >>> test = binomial_test(60, 100)
    >>> round(test.pvalue, 4), test.confidence_interval()
    (0.0569, Interval(low=0.49721, high=0.69671))
    """
    k, n = as_successes(successes, trials)
    p = as_probability(null, "null", closed=True)
    check_alternative(alternative)
    if alternative == "less":
        pvalue = _compute_lower_tail(k, n, p)
    elif alternative == "greater":
        pvalue = _compute_upper_tail(k, n, p)
    elif p in (0, 1) or k == n * p:
        pvalue = float(k == n * p)
    elif p == 0.5:  # by symmetry, with no search for the opposite tail
        pvalue = compute_two_tail_probability(min(k, n - k), max(k, n - k), n, p)
    else:
        threshold = _compute_log_pmf(k, n, p) + TIE_TOLERANCE
        low, high = find_tail_limits(n, (n * p, n * p), lambda j: _compute_log_pmf(j, n, p) <= threshold)
        pvalue = (
            compute_two_tail_probability(k, high, n, p)
            if k < n * p
            else compute_two_tail_probability(low, k, n, p)
        )
    return BinomialTest(
        method="Exact binomial test",
        statistic=k,
        pvalue=pvalue,
        alternative=alternative,
        estimate=k / n,
        null=p,
        trials=n,
    )


def proportion_test(
    successes: int, trials: int, *, null: float = 0.5, alternative: Alternative = "two-sided"
) -> ProportionTest:
    """Test a proportion by the normal approximation, z = (p̂ − p₀)/√(p₀(1 − p₀)/n): the score test.

    There is no continuity correction. The interval is Wilson's.

    Parameters
    ----------
    successes, trials : int
        The number of successes, and the number of trials.
    null : float
        The success probability under H₀.
    alternative : {"two-sided", "less", "greater"}
        The alternative hypothesis. ``"greater"`` states that the parameter exceeds its null value.

    Returns
    -------
    ProportionTest

    Examples
    --------
    >>> test = proportion_test(60, 100)
    >>> round(test.statistic, 4), round(test.pvalue, 4), test.confidence_interval()
    (2.0, 0.0455, Interval(low=0.502, high=0.6906))
    """
    k, n = as_successes(successes, trials)
    p = as_probability(null, "null")
    z = (k - n * p) / math.sqrt(n * p * (1 - p))
    return ProportionTest.from_law(
        "Score test of a proportion",
        z,
        StandardNormalDistribution(),
        alternative,
        estimate=k / n,
        null=p,
        trials=n,
    )


def _compute_upper_tail(k: int, n: int, p: float) -> float:
    """Return P(X ≥ k) for X ~ Binomial(n, p)."""
    return float(special.betainc(k, n - k + 1, p)) if 0 < k <= n else float(k <= 0)


def _compute_lower_tail(k: int, n: int, p: float) -> float:
    """Return P(X ≤ k) for X ~ Binomial(n, p)."""
    return float(special.betaincc(k + 1, n - k, p)) if 0 <= k < n else float(k >= n)


def find_tail_limits(
    n: int, middle: tuple[float, float], is_extreme: Callable[[int], bool]
) -> tuple[int, int]:
    """Return the last extreme count below the middle and the first above it, by bisection."""
    below, above = range(math.floor(middle[0]), -1, -1), range(math.ceil(middle[1]), n + 1)
    return (
        below.start - bisect_left(below, True, key=is_extreme),
        above.start + bisect_left(above, True, key=is_extreme),
    )


def compute_two_tail_probability(low: int, high: int, n: int, p: float) -> float:
    """Return P(X ≤ low or X ≥ high) for X ~ Binomial(n, p)."""
    return (
        1.0 if high - low <= 1 else min(1.0, _compute_lower_tail(low, n, p) + _compute_upper_tail(high, n, p))
    )


def compute_binomial_deviance(k: int, n: int, p: float) -> float:
    """Return −2 log Λ for k successes in n: twice the sum of count · log(count/expected)."""
    deviation = k - n * p
    return 2 * (
        _compute_deviance_term(k, deviation, n * p) + _compute_deviance_term(n - k, -deviation, n * (1 - p))
    )


def _compute_deviance_term(count: int, deviation: float, expected: float) -> float:
    """Return count · log(count/expected) − gap, where gap = count − expected."""
    if count == 0:
        return expected
    near = abs(deviation) < expected / 2
    return (
        count * (math.log1p(deviation / expected) if near else math.log(count) - math.log(expected))
        - deviation
    )


def _compute_log_pmf(k: int, n: int, p: float) -> float:
    """Return log P(X = k), less a term free of k.

    The terms of size n log n are cancelled by hand (Loader, 2000), or ties would be lost for large n.
    """
    return (
        -compute_binomial_deviance(k, n, p) / 2
        - _compute_stirling_remainder(k)
        - _compute_stirling_remainder(n - k)
    )


def _compute_stirling_remainder(k: int) -> float:
    """Return log k! − (k log k − k)."""
    if k < 100:
        return math.lgamma(k + 1) - k * math.log(k or 1) + k
    return math.log(2 * math.pi * k) / 2 + 1 / (12 * k) - 1 / (360 * k**3)
