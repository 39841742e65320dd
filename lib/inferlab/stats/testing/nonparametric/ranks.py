"""The sign test and Wilcoxon's two rank tests (week 16)."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from inferlab.stats._labels import check_same_rows
from inferlab.stats._ties import find_tie_boundaries
from inferlab.stats._validation import (
    ROUNDING_TOLERANCE,
    Array,
    as_number,
    as_sample,
    check_alternative,
    check_not_scalar,
    check_option,
    check_same_length,
)
from inferlab.stats.testing._null_distributions import StandardNormalDistribution
from inferlab.stats.testing._summary import as_sample_batch, sum_squares
from inferlab.stats.testing.binomial import BinomialTest, binomial_test
from inferlab.stats.testing.nonparametric._distributions import (
    compute_rank_sum_tails,
    compute_signed_rank_tails,
    compute_untied_u_tails,
)
from inferlab.stats.testing.result import Alternative, HypothesisTest

type RankMethod = Literal["auto", "exact", "asymptotic"]

SIGN_BLOCK_SIZE = 2**18  # pairs; each block is read several times, from the cache
# The sizes up to which "auto" is exact. They are SciPy's.
SMALL_SAMPLE_SIZE = 8
SMALL_UNTIED_PAIR_COUNT = 50
SMALL_TIED_PAIR_COUNT = 13
# The limits of the exact distributions, whose cost is cubic in the first and quadratic in the second.
MAX_EXACT_PAIR_COUNT = 500
MAX_EXACT_SIZE_PRODUCT = 5000


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class RankTest(HypothesisTest):
    """A test based on ranks.

    Attributes
    ----------
    exact : bool
        False if the p-value comes from the normal approximation.
    """

    exact: bool


def sign_test(
    x: ArrayLike, y: ArrayLike | None = None, *, null: float = 0, alternative: Alternative = "two-sided"
) -> BinomialTest:
    """Test that the median of x, or of the paired differences x − y, is ``null``.

    Values equal to ``null``, up to rounding, are dropped. Of the n that remain, the number above ``null``
    is Binomial(n, 1/2) under H₀.

    Parameters
    ----------
    x, y : array_like
        One sample, or two paired samples.
    null : float
        The median under H₀.
    alternative : {"two-sided", "less", "greater"}
        ``"greater"`` states that the median exceeds ``null``.

    Returns
    -------
    BinomialTest
        Its ``statistic`` is the number of values above ``null``, out of ``trials``. Its ``estimate``,
        ``null`` and interval refer to the probability of such a value, not to the median.

    Raises
    ------
    ValueError
        If every value equals ``null``.

    Examples
    --------
    >>> test = sign_test([1.2, 2.4, 1.3, 0, 0.8, 1.8])
    >>> test.statistic, test.trials, round(test.pvalue, 4)
    (5, 5, 0.0625)
    """
    x, y, null = _validate_pairs(x, y, null)
    buffer = np.empty(min(x.size, SIGN_BLOCK_SIZE))
    blocks = (slice(start, start + SIGN_BLOCK_SIZE) for start in range(0, x.size, SIGN_BLOCK_SIZE))
    with np.errstate(all="ignore"):
        counts = [_count_signs(x[block], y[block], null, buffer) for block in blocks]
    positive_count, n = map(sum, zip(*counts, strict=True))
    _check_has_signs(n, null)
    return replace(binomial_test(positive_count, n, alternative=alternative), method="Sign test")


def signed_rank_test(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    null: float = 0,
    alternative: Alternative = "two-sided",
    method: RankMethod = "auto",
) -> RankTest:
    """Test that x, or the paired differences x − y, are symmetric about ``null``, by Wilcoxon's test.

    Deviations of zero are dropped, and the rest are ranked by absolute value. Deviations that are equal up
    to the rounding of x and y share their midrank. W⁺ and W⁻ are the rank sums of each sign.

    Parameters
    ----------
    x, y : array_like
        One sample, or two paired samples.
    null : float
        The centre of symmetry under H₀.
    alternative : {"two-sided", "less", "greater"}
        ``"greater"`` states that the centre exceeds ``null``.
    method : {"auto", "exact", "asymptotic"}
        ``"exact"`` counts all assignments of signs to the observed ranks. ``"asymptotic"`` is the normal
        approximation, corrected for ties but not for continuity. ``"auto"`` is exact for up to 50
        deviations with no ties or zeros, for up to 13 nonzero ones, and for up to 500 if more than half of
        them share one rank. Where SciPy's default approximates and this does not, ``"asymptotic"``
        gives SciPy's p-value.

    Returns
    -------
    RankTest
        As in SciPy, ``statistic`` is W⁺ for a one-sided test, and min(W⁺, W⁻) for a two-sided one.

    Raises
    ------
    ValueError
        If every deviation is zero, or ``method`` is ``"exact"`` with more than 500 nonzero ones.

    Examples
    --------
    >>> test = signed_rank_test([4, -1, 7, 2, 9], alternative="greater")
    >>> test.statistic, test.pvalue
    (14.0, 0.0625)
    """
    check_alternative(alternative)
    x, y, null = _validate_pairs(x, y, null)
    deviations, tolerances = _compute_nonzero_deviations(x, y, null)
    n, magnitudes = deviations.size, np.abs(deviations)
    _check_has_signs(n, null)
    order = magnitudes.argsort()
    tolerances = tolerances.take(order)
    ranks, tie_sizes = _rank_sorted(magnitudes.take(order), np.maximum(tolerances[1:], tolerances[:-1]))
    positive_sum, mean = float(ranks @ (deviations > 0).take(order)), n * (n + 1) / 4
    small_size = SMALL_UNTIED_PAIR_COUNT if tie_sizes.size == x.size else SMALL_TIED_PAIR_COUNT
    exact = _select_exact(
        method,
        is_needed=n <= small_size or tie_sizes.max() > n / 2,
        is_feasible=n <= MAX_EXACT_PAIR_COUNT,
        limit=f"at most {MAX_EXACT_PAIR_COUNT} nonzero deviations, got {n}",
    )
    if exact:
        tails = compute_signed_rank_tails(ranks, positive_sum)
    else:
        tails = _approximate_tails(positive_sum - mean, float(ranks @ ranks) / 4, correction=0)
    statistic = min(positive_sum, 2 * mean - positive_sum) if alternative == "two-sided" else positive_sum
    return _build_result("Wilcoxon signed-rank test", statistic, tails, alternative, exact, null=null)


def rank_sum_test(
    x: ArrayLike, y: ArrayLike, *, alternative: Alternative = "two-sided", method: RankMethod = "auto"
) -> RankTest:
    """Test that two independent samples have the same distribution, by the Wilcoxon–Mann–Whitney test.

    With m values in x and n in y, U = (the sum of x's ranks in the pooled sample) − m(m + 1)/2 counts the
    pairs with xᵢ > yⱼ, and each tie as 1/2. Values that are equal up to rounding are ties.

    Parameters
    ----------
    x, y : array_like
        The two samples.
    alternative : {"two-sided", "less", "greater"}
        ``"greater"`` states that x tends to exceed y. A two-sided p-value doubles the smaller tail.
    method : {"auto", "exact", "asymptotic"}
        ``"exact"`` counts all splits of the observed ranks. ``"asymptotic"`` is the normal approximation,
        corrected for ties and for continuity. ``"auto"`` is exact, within the limit below, if a sample has
        at most 8 values or more than half of the pooled values are equal. With ties, SciPy's default is
        always ``"asymptotic"``.

    Returns
    -------
    RankTest
        Its ``statistic`` is U, and its ``estimate`` is U/(mn), of P(X > Y) + P(X = Y)/2.

    Raises
    ------
    ValueError
        If all values are equal, or ``method`` is ``"exact"`` and min(m, n)·(m + n) exceeds 5,000. That
        limit does not apply if there are no ties and min(m, n) ≤ 8.

    Examples
    --------
    >>> test = rank_sum_test([4, 5, 6], [1, 2, 3], alternative="greater")
    >>> test.statistic, test.pvalue
    (9.0, 0.05)
    """
    check_alternative(alternative)
    x, y = as_sample(x, "x"), as_sample(y, "y")
    m, n, smaller_size = x.size, y.size, min(x.size, y.size)
    pooled = np.concatenate([x, y])
    order = pooled.argsort()
    pooled = pooled.take(order)
    ranks, tie_sizes = _rank_sorted(pooled, ROUNDING_TOLERANCE * np.abs(pooled[1:]))
    if tie_sizes.size == 1:
        raise ValueError("x and y are one constant, up to rounding, so every rank is the same")
    rank_sum = float(ranks @ (order < m))
    u = rank_sum - m * (m + 1) / 2
    is_small_untied = smaller_size <= SMALL_SAMPLE_SIZE and tie_sizes.size == m + n
    exact = _select_exact(
        method,
        is_needed=smaller_size <= SMALL_SAMPLE_SIZE or tie_sizes.max() > (m + n) / 2,
        is_feasible=is_small_untied or smaller_size * (m + n) <= MAX_EXACT_SIZE_PRODUCT,
        limit=f"min(m, n)·(m + n) ≤ {MAX_EXACT_SIZE_PRODUCT}, got sample sizes {m} and {n}",
    )
    if not exact:
        ranks -= (m + n + 1) / 2
        variance = m * n / ((m + n) * (m + n - 1)) * float(ranks @ ranks)
        tails = _approximate_tails(u - m * n / 2, variance, correction=0.5)
    elif is_small_untied:
        tails = compute_untied_u_tails(smaller_size, max(m, n), u)
    elif m <= n:
        tails = compute_rank_sum_tails(ranks, m, rank_sum)
    else:  # y's rank sum is cheaper, and is small when x's is large
        tails = compute_rank_sum_tails(ranks, n, float(ranks.sum()) - rank_sum)[::-1]
    return _build_result("Wilcoxon rank-sum test", u, tails, alternative, exact, estimate=u / (m * n))


def _validate_pairs(x: ArrayLike, y: ArrayLike | None, null: float) -> tuple[Array, Array, float]:
    """Return the arguments of a paired test, with zeros for a missing y. The arrays may still hold NaN."""
    check_not_scalar(y)
    check_same_rows("x and y", x, y)
    for name, values in [("x", x), ("y", y)]:
        if values is not None and np.ndim(values) > 1:  # as_samples would wrongly suggest axis=
            raise ValueError(f"{name} must be one-dimensional, got shape {np.shape(values)}")
    x = as_sample_batch(x, "x", None, min_size=1)
    y = np.zeros(x.size) if y is None else as_sample_batch(y, "y", None, min_size=1)
    check_same_length(x, y, "x and y")
    return x, y, as_number(null, "null")


def _check_has_signs(nonzero_count: int, null: float) -> None:
    if not nonzero_count:
        raise ValueError(f"the data are constant at null={null:g}, up to rounding, so there are no signs")


def _count_signs(x: Array, y: Array, null: float, buffer: Array) -> tuple[int, int]:
    """Return the numbers of positive and of nonzero values of x − y − ``null``, up to rounding."""
    differences = np.subtract(x, y, out=buffer[: x.size])
    # One bound for all rounding errors usually decides every sign. Non-finite data decide none.
    # No |xᵢ| or |yᵢ| exceeds ‖x − y‖ + ‖x‖, so y is read only once.
    magnitude = math.sqrt(sum_squares(differences)) + math.sqrt(sum_squares(x)) + abs(null)
    bound = 2 * ROUNDING_TOLERANCE * magnitude + 1e-150
    positive_count = int(np.count_nonzero(differences > null + bound))
    nonzero_count = positive_count + int(np.count_nonzero(differences < null - bound))
    if nonzero_count == x.size or nonzero_count + np.count_nonzero(differences == null) == x.size:
        return positive_count, nonzero_count
    deviations, _ = _compute_nonzero_deviations(x, y, null)
    return int(np.count_nonzero(deviations > 0)), deviations.size


def _compute_nonzero_deviations(x: Array, y: Array, null: float) -> tuple[Array, Array]:
    """Return the values of x − y − ``null`` that exceed their rounding error, and a bound on each error."""
    deviations = as_sample(x, "x") - as_sample(y, "y")
    deviations -= null
    tolerances = np.maximum(np.abs(x), np.abs(y))
    tolerances += abs(null)
    tolerances *= ROUNDING_TOLERANCE
    is_nonzero = np.abs(deviations) > tolerances
    return (deviations, tolerances) if is_nonzero.all() else (deviations[is_nonzero], tolerances[is_nonzero])


def _rank_sorted(ordered: Array, tolerances: Array) -> tuple[Array, Any]:
    """Return the midranks of a sorted array, and the size of each group of ties."""
    boundaries = find_tie_boundaries(ordered, tolerances)
    sizes = boundaries[1:] - boundaries[:-1]
    if sizes.size == ordered.size:
        return np.arange(1.0, ordered.size + 1), sizes
    return (boundaries[:-1] + (sizes + 1) / 2).repeat(sizes), sizes


def _select_exact(method: RankMethod, *, is_needed: bool, is_feasible: bool, limit: str) -> bool:
    check_option(method, "method", ("auto", "exact", "asymptotic"))
    if method == "exact" and not is_feasible:
        raise ValueError(f"method='exact' needs {limit}; use method='asymptotic'")
    return method == "exact" or bool(method == "auto" and is_needed and is_feasible)


def _approximate_tails(deviation: float, variance: float, *, correction: float) -> tuple[float, float]:
    sd, normal = math.sqrt(variance), StandardNormalDistribution()
    return float(normal.cdf((deviation + correction) / sd)), float(normal.sf((deviation - correction) / sd))


def _build_result(
    method: str,
    statistic: float,
    tails: tuple[float, float],
    alternative: Alternative,
    exact: bool,
    **details: Any,
) -> RankTest:
    pvalue = {"less": tails[0], "greater": tails[1], "two-sided": 2 * min(tails)}[alternative]
    return RankTest(
        method=method,
        statistic=statistic,
        pvalue=min(1.0, pvalue),
        alternative=alternative,
        exact=exact,
        **details,
    )
