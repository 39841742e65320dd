"""The size, mean and spread of a sample, or of each in a batch: computed fast and without cancellation.

One pass over cache-sized blocks sums each value's deviation from the first, and its square. A sample for
which that is not safe (extreme scale, nearly constant, not finite) is done again by a slower method.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from inferlab.stats._labels import check_same_order, get_labels
from inferlab.stats._simulation import BLOCK_VALUES, map_row_blocks
from inferlab.stats._validation import ROUNDING_TOLERANCE, Array, as_array, check_not_scalar

# OpenBLAS gives a dot product of more than 10,000 values to several threads. On a block that is in one
# core's cache, that is slower than one thread.
MAX_DOT_LENGTH = 2**13


class SampleSummary(NamedTuple):
    """The mean is held as origin + shift, so that a large common offset cancels exactly in a difference."""

    n: int
    origin: Any
    shift: Any
    spread: Any  # √Σ(x − x̄)², and exactly 0 for a sample that is constant up to rounding

    @property
    def mean(self) -> Any:
        return self.origin + self.shift

    @property
    def sd(self) -> Any:
        return self.spread / math.sqrt(self.n - 1)


def summarize_sample(x: ArrayLike, axis: int | None, *, name: str = "x", min_size: int = 2) -> SampleSummary:
    return _summarize_arrays({name: as_sample_batch(x, name, axis, min_size=min_size)})


def summarize_two_samples(
    x: ArrayLike, y: ArrayLike, axis: int | None, *, min_size: int = 2
) -> tuple[SampleSummary, SampleSummary]:
    check_not_scalar(y)
    one, two = (
        summarize_sample(x, axis, min_size=min_size),
        summarize_sample(y, axis, name="y", min_size=min_size),
    )
    if axis is not None and np.shape(one.shift) != np.shape(two.shift):
        shapes = f"{np.shape(one.shift)} and {np.shape(two.shift)}"
        raise ValueError(f"x and y must hold equally many samples, got {shapes}")
    return one, two


def summarize_differences(x: ArrayLike, y: ArrayLike, axis: int | None) -> SampleSummary:
    check_not_scalar(y)
    check_same_order(get_labels(x), get_labels(y), "x and y")
    check_same_order(get_labels(x, 1), get_labels(y, 1), "the columns of x and y")
    x, y = as_sample_batch(x, "x", axis), as_sample_batch(y, "y", axis)
    if x.shape != y.shape:
        raise ValueError(f"paired samples must have the same length, got shapes {x.shape} and {y.shape}")
    return _summarize_arrays({"x": x, "y": y})


def check_not_constant(spread: Any, subject: str) -> None:
    if not np.asarray(spread).all():
        where = f" (sample {np.argwhere(spread == 0)[0].tolist()} of the batch)" if np.ndim(spread) else ""
        raise ValueError(f"{subject} constant, up to rounding{where}, so there is no variance to estimate")


def as_sample_batch(values: ArrayLike, name: str, axis: int | None, *, min_size: int = 2) -> Array:
    """Return one sample, or a batch with each sample along the last axis. It may still hold a NaN."""
    if type(values) is np.ndarray and values.dtype == float and values.size:
        samples = values  # a NaN shows in the sums, which saves a pass over the data
    else:
        samples = as_array(values, name)
    if axis is not None:
        if not isinstance(axis, int | np.integer) or not -samples.ndim <= axis < samples.ndim:
            raise ValueError(f"axis must be one axis of {name}, whose shape is {samples.shape}; got {axis!r}")
        samples = np.moveaxis(samples, axis, -1)
    elif samples.ndim != 1:
        advice = "; a batch needs axis=" if samples.ndim else ""
        raise ValueError(f"{name} must be one-dimensional, got shape {samples.shape}{advice}")
    if samples.shape[-1] < min_size:
        raise ValueError(f"{name} must have at least {min_size} values, got {samples.shape[-1]}")
    return samples


def sum_squares(values: Array) -> Any:
    """Return the sum of squares along the last axis, computed on the calling thread."""
    *batch, n = values.shape
    if n <= MAX_DOT_LENGTH:
        return np.vecdot(values, values)
    stop = n - n % MAX_DOT_LENGTH
    segments = values[..., :stop].reshape(*batch, -1, MAX_DOT_LENGTH)
    total = np.vecdot(segments, segments).sum(axis=-1)
    return total if stop == n else total + sum_squares(values[..., stop:])


def _summarize_arrays(arrays_by_name: dict[str, Array]) -> SampleSummary:
    """Summarise one array along its last axis, or the differences of two."""
    arrays = list(arrays_by_name.values())
    *batch, n = arrays[0].shape
    with np.errstate(all="ignore"):
        if batch:
            rows = [array.reshape(-1, n) for array in arrays]
            sums = map_row_blocks(lambda *block: np.column_stack(_compute_sums(*block)), *rows)
            origin, total, squares, size = sums.T.copy().reshape(4, *batch)
        else:
            origin, total, squares, size = _compute_sums(*arrays)
        shift = total / n
        centred = squares - total * shift
        spread = np.sqrt(centred)
        # In range, at most two digits lost to cancellation, and far above the rounding of the data.
        is_accurate = (
            (centred > 1e-280) & (squares < 100 * centred) & (centred > 1e-24 * size) & (squares < 1e300)
        )
        if not batch and not is_accurate:
            shift, spread = _summarize_two_pass(
                *(as_array(array, name) for name, array in arrays_by_name.items())
            )
        elif batch and not is_accurate.all():
            inaccurate = (as_array(array[~is_accurate], name) for name, array in arrays_by_name.items())
            shift[~is_accurate], spread[~is_accurate] = _summarize_two_pass(*inaccurate)
    return SampleSummary(n, origin, shift, spread)


def _compute_sums(x: Array, y: Array | None = None) -> tuple[Any, Any, Any, Any]:
    """Return the first value, the sum of deviations from it and of their squares, and a squared scale."""
    n = x.shape[-1]
    origin = x[..., :1] if y is None else x[..., :1] - y[..., :1]
    first = origin.T[0]
    total, squares, size = 0.0, 0.0, n * first * first
    buffer = np.empty_like(x[..., :BLOCK_VALUES])  # reused, so that it stays in the cache
    for start in range(0, n, BLOCK_VALUES):
        block, deviations = x[..., start : start + BLOCK_VALUES], buffer[..., : n - start]
        if y is None:
            np.subtract(block, origin, out=deviations)
        else:
            np.subtract(block, y[..., start : start + BLOCK_VALUES], out=deviations)
            deviations -= origin
            size += sum_squares(block)
        total += np.einsum("...i->...", deviations)
        squares += sum_squares(deviations)
    return first, total, squares, size


def _summarize_two_pass(x: Array, y: Array | None = None) -> tuple[Any, Any]:
    """Return the shift and the spread by centring and rescaling first, which is right at any scale."""
    values = x if y is None else x - y
    deviations = values - values[..., :1]
    shift = deviations.mean(axis=-1)
    deviations -= shift[..., None]
    scale = np.maximum(np.abs(deviations).max(axis=-1), 1e-300)
    spread = scale * np.linalg.norm(deviations / scale[..., None], axis=-1)
    if not np.isfinite(spread).all():
        raise ValueError("the data are so large that their sums overflow; change the units")
    # A difference carries the rounding of x and y, however small it is itself.
    magnitude = np.maximum(np.abs(x).max(axis=-1), np.abs(values).max(axis=-1))
    return shift, spread * (spread > ROUNDING_TOLERANCE * math.sqrt(x.shape[-1] - 1) * magnitude)
