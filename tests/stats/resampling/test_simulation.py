"""The simulation engine: reproducibility, memory use and arbitrary statistics."""

import threading
import tracemalloc
from functools import partial

import numpy as np
import pytest
import scipy.stats

from inferlab import stats
from inferlab.stats import _simulation


def draw_normal_samples(rng, size):
    return rng.normal(size=(size, 100))


def test_seed_gives_the_same_result_on_any_number_of_cores(monkeypatch):
    results = []
    for cores in (1, 2, 7):
        monkeypatch.setattr("os.cpu_count", lambda cores=cores: cores)
        results.append(stats.simulate(draw_normal_samples, np.mean, draws=30_000, rng=5))
    assert all(np.array_equal(results[0], other) for other in results[1:])


def test_draws_are_distinct_and_follow_the_theory():
    means = stats.simulate(draw_normal_samples, np.mean, draws=20_000, rng=1)
    assert np.unique(means).size == means.size
    assert scipy.stats.kstest(means, scipy.stats.norm(0, 0.1).cdf).pvalue > 0.001


def test_generator_advances_and_seed_repeats():
    run, generator = partial(stats.simulate, draw_normal_samples, np.mean, draws=5), np.random.default_rng(0)
    assert not np.array_equal(run(rng=generator), run(rng=generator))
    assert np.array_equal(run(rng=3), run(rng=3))


def test_peak_memory_is_bounded(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    tracemalloc.start()
    stats.simulate(draw_normal_samples, np.mean, draws=100_000, rng=0)  # 80 MB of samples
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize("statistic", [max, lambda x: sorted(x)[-1], lambda x, axis=None: x.max()])
def test_statistic_of_one_sample_sees_the_same_draws(statistic):
    run = partial(stats.simulate, draw_normal_samples, draws=1500, rng=2)
    assert np.array_equal(run(statistic), run(np.max))


@pytest.mark.parametrize("draws", [1, 2, 3])
def test_statistic_with_several_values_gives_a_row_for_each_draw(draws):
    run = partial(stats.simulate, draw_normal_samples, draws=draws, rng=2)
    assert np.array_equal(run(partial(np.quantile, q=[0, 1])), np.column_stack([run(np.min), run(np.max)]))


@pytest.mark.parametrize("shape", [(1,), (4,), (5,), (4, 2)])
def test_median_matches_numpy(shape):
    def sampler(rng, size):
        return rng.choice([np.nan, np.inf, *range(20)], size=(size, *shape))

    run = partial(stats.simulate, sampler, draws=200, rng=0)
    np.testing.assert_array_equal(run(np.median), np.median(run(), axis=1))


def test_python_loop_stays_on_the_callers_thread():
    seen = stats.simulate(
        draw_normal_samples, lambda x: threading.current_thread() is threading.main_thread()
    )
    assert seen.all()


def test_exception_in_worker_thread_propagates(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    rows = np.arange(2e6)
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        _simulation.map_row_blocks(lambda block: 1 / (block - 1.5e6), rows)


def test_map_row_blocks_matches_a_single_call():
    x, y = np.random.default_rng(0).normal(size=(2, 40_000, 20))
    assert np.array_equal(_simulation.map_row_blocks(np.vecdot, x, y), np.vecdot(x, y))


def test_monte_carlo_p_value_counts_the_data_and_ties():
    assert stats.monte_carlo_p_value(9, [1, 2, 3]) == 0.25
    assert stats.monte_carlo_p_value(9, [1, 2, 3], alternative="less") == 1
    assert stats.monte_carlo_p_value(9, [1, 2, 3], alternative="two-sided") == 0.5
    assert stats.monte_carlo_p_value(0.1 + 0.2, [0.3, 0, 0]) == 0.5
    assert stats.monte_carlo_p_value(0.1 + 0.2 - 0.3, [0, -1, -2]) == 0.5
    assert stats.monte_carlo_p_value(np.inf, [np.inf, 1, 2]) == 0.5


@pytest.mark.parametrize(
    ("call", "pattern"),
    [
        (lambda: stats.simulate(draw_normal_samples, draws=0), "draws"),
        (lambda: stats.simulate(draw_normal_samples, draws=10**12), "at most"),
        (lambda: stats.simulate(lambda rng, size: rng.normal(size=7)), "size=1 rows"),
        (lambda: stats.simulate(draw_normal_samples, "mean"), "function"),
        (lambda: stats.monte_carlo_p_value(1, [0, np.nan]), "NaN"),
        (lambda: stats.monte_carlo_p_value(1, []), "non-empty"),
        (lambda: stats.monte_carlo_p_value(1, [0], alternative="up"), "alternative"),
    ],
)
def test_invalid_input_raises_value_error(call, pattern):
    with pytest.raises(ValueError, match=pattern):
        call()


@pytest.mark.parametrize("shape", [(300,), (301,), (300, 2)])
def test_median_of_long_samples_matches_numpy(shape):
    def sampler(rng, size):
        values = rng.normal(size=(size, *shape))
        return np.where(values > 3, np.nan, values)  # about a third of the samples get a NaN

    run = partial(stats.simulate, sampler, draws=200, rng=0)
    np.testing.assert_array_equal(run(np.median), np.median(run(), axis=1))


@pytest.mark.parametrize("order", ["C", "F"])
def test_standard_deviation_matches_numpy(order):
    def sampler(rng, size):
        return np.asarray(rng.normal(1e6, size=(size, 20)), order=order)

    run = partial(stats.simulate, sampler, draws=200, rng=0)
    np.testing.assert_allclose(run(np.std), np.std(run(), axis=1), rtol=1e-14)
