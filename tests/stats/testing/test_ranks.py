"""Sign and rank tests against SciPy, and the validity of their p-values."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats as scipy

from inferlab import stats
from support.statistics import (
    assert_same_test,
    every_alternative,
)


def assert_valid_pvalues(pvalues):
    """Check P(p ≤ α) ≤ α at every α, given the p-values of all equally likely outcomes."""
    ordered = np.sort(pvalues)
    assert (np.arange(1, ordered.size + 1) / ordered.size <= ordered + 1e-12).all()


@every_alternative
@pytest.mark.parametrize(("m", "n"), [(1, 1), (3, 5), (8, 8), (300, 7), (9, 9), (40, 25)])
def test_rank_sum_agrees_with_scipy(m, n, alternative):
    rng = np.random.default_rng(m)
    for shift in (-1, 0, 9):
        x, y = rng.normal(shift, size=m), rng.normal(size=n)
        samples = [(x, y), (np.round(3 * x), np.round(3 * y))] if min(m, n) > 8 else [(x, y)]
        for pair in samples:
            expected = scipy.mannwhitneyu(*pair, alternative=alternative)
            assert_same_test(stats.rank_sum_test(*pair, alternative=alternative), expected)


@every_alternative
@pytest.mark.parametrize(
    ("test", "scipy_test", "samples"),
    [
        (stats.rank_sum_test, scipy.mannwhitneyu, ([1, 2, 2, 5], [2, 3, 5, 5, 6])),
        (stats.rank_sum_test, scipy.mannwhitneyu, ([4, 4, 4, 1, 7, 7], [1, 4])),
        (stats.signed_rank_test, scipy.wilcoxon, ([0] * 8 + [1, -2, 2, 3, 5, 5],)),
        (stats.signed_rank_test, scipy.wilcoxon, ([1] * 7 + [-1, -1, 2, -3, 4, 4, 6],)),
    ],
)
def test_tied_default_is_scipys_permutation_test_and_asymptotic_is_scipys_default(
    test, scipy_test, samples, alternative
):
    enumerated = scipy_test(*samples, alternative=alternative, method=scipy.PermutationMethod(np.inf))
    assert_same_test(test(*samples, alternative=alternative), enumerated)
    default = scipy_test(*samples, alternative=alternative)
    assert_same_test(test(*samples, alternative=alternative, method="asymptotic"), default)


def test_decimal_differences_agree_with_scipy_on_the_same_ties():
    x, y = np.random.default_rng(0).normal(5, size=(2, 40)).round(1)
    differences = x - y
    assert_same_test(stats.signed_rank_test(x, y), scipy.wilcoxon(differences.round(1)))
    signed_ranks = np.sign(differences) * scipy.rankdata(abs(differences))
    assert_same_test(stats.signed_rank_test(signed_ranks), scipy.wilcoxon(x, y))


@every_alternative
@pytest.mark.parametrize("n", [2, 7, 20, 50, 51, 400])
def test_signed_rank_and_sign_tests_agree_with_scipy(n, alternative):
    x, y = np.random.default_rng(n).normal(scale=5, size=(2, n))
    for first, second in [(x, y), (np.round(x), np.round(y))]:
        expected = scipy.wilcoxon(first - second - 1, alternative=alternative)
        assert_same_test(stats.signed_rank_test(first, second, null=1, alternative=alternative), expected)
        counts = int(np.sum(first > second)), int(np.sum(first != second))
        expected = scipy.binomtest(*counts, alternative=alternative)
        assert stats.sign_test(first, second, alternative=alternative).pvalue == pytest.approx(
            expected.pvalue
        )


def test_sign_test_counts_across_blocks():
    x = np.random.default_rng(5).normal(size=600_000)
    x[-1] = 0
    test = stats.sign_test(x)
    assert (test.statistic, test.trials) == (np.sum(x > 0), x.size - 1)


@pytest.mark.parametrize("scale", [10.0**power for power in (-300, -170, -46, -44, -30, 0, 20, 39, 300)])
def test_sign_test_does_not_depend_on_the_unit(scale):
    x = np.array([3.0, 2.0, 0.1 + 0.2, 1.0, 1 + 1e-12, 5.0])
    y = np.array([1.0, 2.0, 0.3, 4.0, 1.0, 4.0])
    test = stats.sign_test(x * scale, y * scale)
    assert (test.statistic, test.trials) == (3, 4)
    test = stats.sign_test(np.array([1, scale, -scale, scale, 0]))
    assert (test.statistic, test.trials) == (3, 4)


def test_values_equal_up_to_rounding_are_ties():
    x, y = np.random.default_rng(2).integers(1000, 1012, size=(2, 30))
    for test in (stats.signed_rank_test, stats.sign_test):
        assert_same_test(test(x / 10, y * 0.1, null=0.1), test(x, y, null=1))
    assert_same_test(stats.rank_sum_test(x / 10, y * 0.1), stats.rank_sum_test(x, y))


@every_alternative
def test_small_tied_samples_give_valid_pvalues(alternative):
    pooled = np.array([0, 0, 0, 0, 0, 0, 1, 1, 3])
    splits = [(pooled[list(i)], np.delete(pooled, i)) for i in combinations(range(9), 3)]
    assert_valid_pvalues([stats.rank_sum_test(*split, alternative=alternative).pvalue for split in splits])
    samples = np.array(list(product([-1, 1], repeat=7))) * [1, 1, 1, 2, 2, 5, 0]
    for test in (stats.signed_rank_test, stats.sign_test):
        assert_valid_pvalues([test(sample, alternative=alternative).pvalue for sample in samples])


def test_heavily_tied_samples_get_exact_pvalues():
    # The normal approximation gives 0.046 and 0.001.
    assert stats.signed_rank_test([1] * 12 + [-1] * 4).pvalue == pytest.approx(scipy.binomtest(4, 16).pvalue)
    assert stats.rank_sum_test([1] + [0] * 8, [0] * 100).pvalue == pytest.approx(2 * 9 / 109)


@pytest.mark.parametrize(
    ("call", "pattern"),
    [
        (lambda: stats.rank_sum_test([1, 1], [1]), "constant"),
        (lambda: stats.rank_sum_test(range(99), range(99), method="exact"), "sample sizes 99 and 99"),
        (lambda: stats.signed_rank_test([1, 2], method="normal"), "method must be one of"),
        (lambda: stats.sign_test([0.3], [0.1 + 0.2]), "no signs"),
        (lambda: stats.sign_test(np.array([1, np.inf])), "x has values that are not finite"),
        (lambda: stats.sign_test([1, 2], np.array([0, np.nan])), "y has values that are not finite"),
        (lambda: stats.sign_test([1, 2], np.array([0, -np.inf])), "y has values that are not finite"),
        (lambda: stats.sign_test([1, 2], [1]), "same length"),
    ],
)
def test_invalid_input_raises_value_error(call, pattern):
    with pytest.raises(ValueError, match=pattern):
        call()
