"""Time inferlab's tests beside SciPy's, on the same data, after checking that the p-values agree.

Run ``python benchmarks/hypothesis_tests.py`` on an idle machine. It exits with 1 if a target is missed.
"""

import sys
import timeit
from functools import partial

import numpy as np
from scipy import stats as scipy

from inferlab import stats

SINGLE_TEST_SPEEDUP, BATCH_SPEEDUP, NONPARAMETRIC_SPEEDUP = (
    5,
    2,
    2,
)  # targets, relative to SciPy
ROUNDS = 9


def generate_t_test_cases(label, shape, target, rng):
    x, y = rng.normal(500, 4, shape), rng.normal(500, 4, shape)
    options = {"axis": 1} if x.ndim == 2 else {}
    for name, run_inferlab, run_scipy in [
        ("one-sample t", partial(stats.t_test, x, null=500), partial(scipy.ttest_1samp, x, 500)),
        ("paired t", partial(stats.t_test, x, y, paired=True), partial(scipy.ttest_rel, x, y)),
        ("pooled t", partial(stats.t_test, x, y, equal_var=True), partial(scipy.ttest_ind, x, y)),
        ("Welch's t", partial(stats.t_test, x, y), partial(scipy.ttest_ind, x, y, equal_var=False)),
    ]:
        yield f"{name}, {label}", partial(run_inferlab, **options), partial(run_scipy, **options), target


def run_scipy_sign_test(x, y):
    """SciPy has no sign test of pairs, so count the signs for its binomial test."""
    differences = x - y
    return scipy.binomtest(np.count_nonzero(differences > 0), np.count_nonzero(differences))


def generate_anova_and_nonparametric_cases(rng):
    for n in (8, 20, 10_000, 1_000_000):
        x, y, z = rng.normal(500, 4, (3, n))
        tied = np.round(x), np.round(y)
        # With few tied values, SciPy's exact p-value is the one from its permutation method.
        options = {"method": scipy.PermutationMethod(n_resamples=20_000)} if n == 8 else {}
        for name, run_inferlab, run_scipy, samples in [
            ("ANOVA", stats.one_way_anova, scipy.f_oneway, (x, y, z)),
            ("rank sum", stats.rank_sum_test, scipy.mannwhitneyu, (x, y)),
            ("rank sum with ties", stats.rank_sum_test, partial(scipy.mannwhitneyu, **options), tied),
            ("signed rank", stats.signed_rank_test, scipy.wilcoxon, (x, y)),
            ("signed rank with ties", stats.signed_rank_test, scipy.wilcoxon, tied),
            ("sign", stats.sign_test, run_scipy_sign_test, (x, y)),
            ("sign with ties", stats.sign_test, run_scipy_sign_test, tied),
            (
                "Benjamini–Hochberg",
                partial(stats.adjust_pvalues, method="bh"),
                scipy.false_discovery_control,
                (rng.beta(0.5, 1, n),),
            ),
        ]:
            yield (
                f"{name}, n = {n:,}",
                partial(run_inferlab, *samples),
                partial(run_scipy, *samples),
                NONPARAMETRIC_SPEEDUP,
            )
    for mean in (5, 500, 500_000):
        table = rng.poisson(mean, (2, 2))
        run_inferlab, run_scipy = partial(stats.fisher_exact_test, table), partial(scipy.fisher_exact, table)
        yield f"Fisher, cells near {mean:,}", run_inferlab, run_scipy, NONPARAMETRIC_SPEEDUP


def get_pvalues(result):
    return getattr(result, "pvalue", result)


def generate_cases():
    rng = np.random.default_rng(0)
    for n in (20, 10_000, 1_000_000):
        yield from generate_t_test_cases(f"n = {n:,}", n, SINGLE_TEST_SPEEDUP, rng)
    for k, n in [(7, 20), (300_010_000, 10**9)]:
        run_inferlab, run_scipy = (
            partial(stats.binomial_test, k, n, null=0.3),
            partial(scipy.binomtest, k, n, 0.3),
        )
        yield f"binomial, n = {n:,}", run_inferlab, run_scipy, SINGLE_TEST_SPEEDUP
    for cells in (6, 10_000):
        counts = rng.poisson(50, cells)
        run_inferlab, run_scipy = partial(stats.pearson_test, counts), partial(scipy.chisquare, counts)
        yield f"Pearson, {cells:,} cells", run_inferlab, run_scipy, SINGLE_TEST_SPEEDUP
    for side in (2, 100):
        table = rng.poisson(50, (side, side))
        run_scipy = partial(scipy.chi2_contingency, table, correction=False)
        yield (
            f"independence, {side} x {side}",
            partial(stats.independence_test, table),
            run_scipy,
            SINGLE_TEST_SPEEDUP,
        )
    for tests, n in [(100, 20), (10_000, 30), (100_000, 50), (2_000, 2_000)]:
        yield from generate_t_test_cases(f"{tests:,} tests of {n:,}", (tests, n), BATCH_SPEEDUP, rng)
    yield from generate_anova_and_nonparametric_cases(rng)


def measure_minimum_times(*functions):
    """Return each function's minimum time per call. Runs are interleaved to share the machine's load."""
    calls = [max(1, int(0.005 / timeit.timeit(function, number=1))) for function in functions]
    rounds = [
        [timeit.timeit(function, number=n) / n for function, n in zip(functions, calls, strict=True)]
        for _ in range(ROUNDS)
    ]
    return np.min(rounds, axis=0)


def main():
    print(f"{'':40}{'inferlab':>12}{'SciPy':>12}{'speed-up':>10}{'target':>8}")
    missed = False
    for name, run_inferlab, run_scipy, target in generate_cases():
        np.testing.assert_allclose(
            get_pvalues(run_inferlab()), get_pvalues(run_scipy()), rtol=1e-6, err_msg=name
        )
        inferlab_time, scipy_time = measure_minimum_times(run_inferlab, run_scipy)
        ratio = scipy_time / inferlab_time
        missed |= ratio < target
        times = f"{inferlab_time * 1e3:9.3f} ms{scipy_time * 1e3:9.3f} ms"
        print(f"{name:40}{times}{ratio:9.1f}x{target:7}x{'  missed' if ratio < target else ''}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
