"""Blockwise, multithreaded simulation, used by every Monte Carlo function of the library.

Work is cut into blocks that fit the processor's cache, so memory does not grow with the number of
draws, beyond the results. The cuts depend on the job alone and each block has its own random stream,
so a seed gives the same result on any number of cores.
"""

import inspect
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inferlab.stats._validation import Array, as_count, check_alternative

type Seed = int | np.random.Generator | np.random.SeedSequence | None
type Statistic = Callable[..., Any]
type Sampler = Callable[[np.random.Generator, int], Any]

BLOCK_VALUES = 2**16  # half a megabyte of floats
BLOCKS_PER_THREAD = 4  # with less to do, a thread costs more than it saves
MAX_THREADS = 8
MAX_DRAWS = 10**8
# These have an axis argument. Reading that from a signature takes as long as a small job's arithmetic.
COMMON_STATISTICS = (np.mean, np.median, np.std, np.var, np.sum, np.min, np.max)


def simulate(
    sampler: Sampler, statistic: Statistic | None = None, *, draws: int = 10_000, rng: Seed = None
) -> Array:
    """Return the values of a statistic on many simulated samples, one for each draw.

    Parameters
    ----------
    sampler : callable
        ``sampler(rng, size)`` returns ``size`` samples as the rows of an array, or a tuple of such arrays for
        a statistic of several samples. It must draw only from its ``rng``.
    statistic : callable
        A function of one sample; by default the samples themselves are returned. One with an ``axis``
        parameter, like ``np.mean``, receives many samples at once, which is much faster, and may run on
        several threads.
    draws : int
        The number of simulated samples, at most 10⁸.
    rng : int or numpy.random.Generator
        The seed or generator. By default the result is not reproducible.

    Returns
    -------
    ndarray
        One value, or one row of values, for each draw.

    Examples
    --------
    >>> means = simulate(lambda rng, size: rng.exponential(size=(size, 25)), np.mean, rng=1)
    >>> print(means.shape, means.mean().round(1), means.std().round(1))
    (10000,) 1.0 0.2
    """
    return simulate_in_blocks(sampler, statistic, draws, rng)


def simulate_in_blocks(
    sampler: Sampler, statistic: Statistic | None, draws: int, rng: Seed, width: int | None = None
) -> Array:
    """Do the work of ``simulate``. Knowing ``width``, the values in one draw, saves a trial draw."""
    draws = as_count(draws, "draws", minimum=1)
    if draws > MAX_DRAWS:
        raise ValueError(f"draws must be at most {MAX_DRAWS:,}, got {draws:,}")
    entropy = np.random.default_rng(rng).integers(2**32, size=4, dtype=np.uint32)

    def draw_samples(start: int, stop: int) -> tuple[NDArray[Any], ...]:
        seed = np.random.SeedSequence(entropy, spawn_key=(start,))
        drawn = sampler(np.random.Generator(np.random.SFC64(seed)), stop - start)
        arrays = tuple(map(np.asarray, drawn if isinstance(drawn, tuple) else (drawn,)))
        if any(array.shape[:1] != (stop - start,) for array in arrays):
            raise ValueError(
                f"sampler(rng, size) must return arrays with size={stop - start} rows, "
                f"got shapes {[array.shape for array in arrays]}"
            )
        return arrays

    width = width or sum(array.size for array in draw_samples(0, 1))
    return evaluate_in_blocks(statistic, draw_samples, draws, width)


def monte_carlo_p_value(observed: float, simulated: ArrayLike, *, alternative: str = "greater") -> float:
    """Return (1 + the number of simulated values at least as extreme) / (1 + the number simulated).

    The data count as one more draw from the null, so the test is valid for any number of draws.
    Values equal up to rounding are ties. ``"two-sided"`` doubles the smaller tail.

    Parameters
    ----------
    observed : float
        The statistic of the data.
    simulated : array_like
        Values of the statistic, simulated under H₀.
    alternative : {"greater", "less", "two-sided"}
        The tail of the statistic.

    Returns
    -------
    float

    Examples
    --------
    >>> monte_carlo_p_value(2.5, [0.3, 1.1, 2.5, 0.7])
    0.4
    """
    return compute_tail_proportion(observed, simulated, alternative, extra=1)


def compute_tail_proportion(
    observed: float, values: ArrayLike, alternative: str, *, extra: int = 0, rounding: float = 0.0
) -> float:
    """Return the proportion of values at least as extreme as the observed one, counting ``extra`` more ties.

    ``rounding`` is the error that the values inherit from the data, where the caller knows it.
    """
    null = np.asarray(values, dtype=float)
    if null.ndim != 1 or null.size == 0:
        raise ValueError(f"the simulated values must be a non-empty list of numbers, got shape {null.shape}")
    if np.isnan(observed) or np.isnan(null).any():
        raise ValueError("the statistic is NaN for the data or for some simulated samples")
    # A relative tolerance vanishes at zero, so the median absolute deviation also sets the scale.
    finite = null[np.isfinite(null)]
    typical = np.median(np.abs(finite - np.median(finite))) if finite.size else 0.0
    tolerance = max(2e-14 * abs(observed), 1e-10 * typical, rounding) if np.isfinite(observed) else 0.0
    greater = (int(np.count_nonzero(null >= observed - tolerance)) + extra) / (null.size + extra)
    less = (int(np.count_nonzero(null <= observed + tolerance)) + extra) / (null.size + extra)
    proportions = {"two-sided": min(1.0, 2 * min(less, greater)), "less": less, "greater": greater}
    check_alternative(alternative)
    return proportions[alternative]


def map_row_blocks(function: Callable[..., ArrayLike], *batches: NDArray[Any]) -> Array:
    """Return ``function(*batches)``, computed on a block of rows at a time.

    The function must treat rows separately, and return one value, or one row of values, for each.

    >>> map_row_blocks(lambda rows: rows.sum(axis=1), np.ones((3, 2)))
    array([2., 2., 2.])
    """
    width = sum(batch[0].size for batch in batches)
    return _compute_blocks(
        lambda start, stop: function(*(batch[start:stop] for batch in batches)), len(batches[0]), width
    )


def evaluate_in_blocks(
    statistic: Statistic | None,
    samples: Callable[[int, int], tuple[NDArray[Any], ...]],
    count: int,
    width: int,
) -> Array:
    """Return the statistic of ``count`` samples of ``width`` values, made by ``samples(start, stop)``."""
    if statistic is None:
        return _compute_blocks(lambda start, stop: _stack_columns(samples(start, stop)), count, width)
    vectorised = has_axis_parameter(statistic)
    function = _select_implementation(statistic)

    def compute_block(start: int, stop: int) -> ArrayLike:
        arrays = samples(start, stop)
        if vectorised:
            values = np.asarray(function(*arrays, axis=1))
            if values.shape == (stop - start,):  # with several values per sample, the layout is unknown
                return values
        options = {"axis": 0} if vectorised else {}
        return [function(*sample, **options) for sample in zip(*arrays, strict=True)]

    # A Python loop gains nothing from threads, and may not be safe on them.
    return _compute_blocks(compute_block, count, width, threaded=vectorised)


def has_axis_parameter(statistic: Statistic) -> bool:
    if not callable(statistic):
        raise ValueError(f"statistic must be a function, such as np.mean, got {statistic!r}")
    if any(statistic is known for known in COMMON_STATISTICS):
        return True
    try:
        return "axis" in inspect.signature(statistic).parameters
    except ValueError:  # built-ins such as max have no signature
        return False


def _select_implementation(statistic: Statistic) -> Statistic:
    """Return a faster equivalent of ``statistic`` for a block of samples, or ``statistic`` itself."""
    if statistic is np.median:
        return _compute_median
    return _compute_std if statistic is np.std else statistic


def _compute_std(samples: NDArray[Any], axis: int) -> Any:
    """Return ``np.std``. Samples that are stored as columns are squared and summed in one pass."""
    if samples.ndim != 2 or axis != 1 or samples.dtype != float or samples.flags.c_contiguous:
        return np.std(samples, axis=axis)
    deviations = samples - samples.mean(axis=1, keepdims=True)
    return np.sqrt(np.einsum("ij,ij->i", deviations, deviations) / samples.shape[1])


def _compute_median(samples: NDArray[Any], axis: int) -> Any:
    """Return exactly what ``np.median`` does. Sorting short rows is faster than partitioning them."""
    ordered = np.moveaxis(samples, axis, -1).copy()
    n = ordered.shape[-1]
    if n > 256:
        ordered.partition(n // 2)
        # Complete the order in the two other indices that are read. A NaN lands in the upper half.
        ordered[..., n // 2 - 1] = ordered[..., : n // 2].max(axis=-1)
        ordered[..., -1] = ordered[..., n // 2 :].max(axis=-1)
    else:
        ordered.sort()
    middle = ordered[..., (n - 1) // 2 : n // 2 + 1].mean(axis=-1)
    return np.where(np.isnan(ordered[..., -1]), np.nan, middle)


def _stack_columns(arrays: tuple[NDArray[Any], ...]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.column_stack(arrays)


def _compute_blocks(
    compute_block: Callable[[int, int], ArrayLike], count: int, width: int, *, threaded: bool = True
) -> Array:
    """Return ``count`` rows of results, of which ``block(start, stop)`` computes a slice."""
    rows = max(1, BLOCK_VALUES // max(1, width))
    first = np.asarray(compute_block(0, min(rows, count)), dtype=float)
    if count <= rows:
        return first
    results = np.empty((count, *first.shape[1:]))
    results[:rows] = first
    starts = range(rows, count, rows)
    pending = iter(starts)
    is_stopped = False

    def process_blocks() -> None:
        nonlocal is_stopped
        try:
            while not is_stopped and (start := next(pending, None)) is not None:
                results[start : start + rows] = compute_block(start, min(start + rows, count))
        finally:
            is_stopped = True  # after an error or Ctrl-C, the other threads stop too

    if not threaded or len(starts) < 2 * BLOCKS_PER_THREAD:
        process_blocks()
        return results
    threads = min(os.cpu_count() or 1, MAX_THREADS, len(starts) // BLOCKS_PER_THREAD)
    with ThreadPoolExecutor(MAX_THREADS) as pool:
        # The copied context carries the caller's np.errstate.
        futures = [pool.submit(copy_context().run, process_blocks) for _ in range(threads - 1)]
        process_blocks()
    for future in futures:
        future.result()
    return results
