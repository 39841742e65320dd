"""The design matrix, shifted and scaled for numerical stability."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.linalg import blas, lapack

from inferlab.stats._labels import check_same_columns, check_same_order, get_labels
from inferlab.stats._validation import Array, as_array, as_sample, get_machine_epsilon

EPSILON = float(np.finfo(float).eps)
MAX_CHOLESKY_CONDITION = 300  # even squared, such a condition number leaves 11 digits

type Factor = tuple[Array, Array, float]  # R⁻¹, the column lengths, and the condition number at unit lengths


def as_regression_data(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Return X with a row for each observation, and y. A one-dimensional X is one predictor."""
    check_same_order(get_labels(X), get_labels(y), "the rows of X and y")
    X, y = as_array(X, "X"), as_sample(y, "y")
    if X.ndim not in (1, 2):
        raise ValueError(f"X must be one predictor, or a table with a column for each; got shape {X.shape}")
    if len(X) != len(y):
        raise ValueError(f"X must have one row for each value of y, got {len(X)} rows and {len(y)} values")
    return X.reshape(len(X), -1), y


def as_new_rows(X: ArrayLike, predictors: int, columns: Any) -> Array:
    """Return points to predict at, with the predictors along the last axis. ``columns`` are their labels."""
    if predictors > 1 or np.ndim(X) > 1:  # otherwise a Series is a column, and its labels name rows
        check_same_columns(get_labels(X, -1), columns, "the predictors in X and in the fit")
    X = as_array(X, "X")
    rows = X[..., None] if predictors == 1 and X.ndim < 2 else X
    if rows.ndim > 2 or rows.shape[-1:] != (predictors,):
        raise ValueError(f"each row of X must hold the fit's {predictors} predictors, got shape {X.shape}")
    return rows


def compute_norm(values: Array) -> float:
    """Return the Euclidean length, even where the squares would overflow."""
    return float(blas.dnrm2(values))


@dataclass(eq=False, slots=True)
class Design:
    """``matrix`` is Z = QR: a column of ones if there is an intercept, then (X − offset)/scale."""

    matrix: Array
    offset: Array
    scale: Array
    intercept: bool
    inverse: Array  # R⁻¹
    lengths: Array  # of the columns of Z
    condition: float
    columns: Any  # the labels of X's columns, if it came as a frame

    @classmethod
    def factorize(cls, X: Array, intercept: bool, original_X: ArrayLike) -> Self:
        """Factorise the design, or reject it if it is singular up to rounding. ``given`` is the user's X."""
        n, d = len(X), X.shape[1] + intercept
        if n <= d:
            raise ValueError(f"{d} coefficients need more than {d} observations, got {n}")
        Z = np.empty((n, d), order="F")
        Z[:, 0] = 1
        for start in range(0, n, 1024):  # turning rows into columns is faster inside the cache
            Z[start : start + 1024, intercept:] = X[start : start + 1024]
        offset, scale = np.zeros(d), np.ones(d)
        if factor := _factor_cholesky(Z):
            return cls(Z, offset, scale, intercept, *factor, get_labels(original_X, 1))

        offset[intercept:], scale[intercept:] = _rescale_columns(Z[:, intercept:], shift=intercept)
        inverse, lengths, condition = _factor_cholesky(Z) or _factor_householder(Z)
        # With X's own columns at unit length, column j of R⁻¹ is about 1/(the change that would make the
        # first j dependent). This is free of units, and passes a polynomial of degree 10.
        unshifted = lengths + np.abs(offset) / scale * math.sqrt(n)
        rounding = max(EPSILON * (32 + 2 * math.sqrt(n)), get_machine_epsilon(original_X))
        is_independent = unshifted @ np.abs(inverse).clip(max=1e200) < 1 / rounding
        if not is_independent.all():
            raise ValueError(
                f"the design is singular: column {is_independent.argmin() - intercept} of X "
                "(counting from 0) is "
                f"{'constant' if intercept else 'zero'} or a linear combination of the columns before it"
                + (" and the intercept" if intercept else "")
                + (
                    ", up to the rounding of its low-precision floats"
                    if get_machine_epsilon(original_X) > EPSILON
                    else ""
                )
            )
        return cls(Z, offset, scale, intercept, inverse, lengths, condition, get_labels(original_X, 1))

    def rows(self, X: ArrayLike) -> Array:
        """Return new points in the form of ``matrix``."""
        rows = as_new_rows(X, len(self.scale) - self.intercept, self.columns)
        if self.intercept:
            rows = np.insert(rows, 0, 1, axis=-1)
        return (rows - self.offset) / self.scale

    def unshift(self, coefficients: Array) -> Array:
        """Return coefficients of ``matrix`` (or columns of them) as coefficients of X/scale."""
        if not np.count_nonzero(self.offset):
            return coefficients
        result = coefficients.copy()
        result[0] -= (self.offset / self.scale) @ coefficients
        return result


def compute_inverse_factor(Z: Array) -> Array:
    """Return R⁻¹, where Z = QR and Q has orthonormal columns. Then (ZᵀZ)⁻¹ = R⁻¹R⁻ᵀ."""
    return (_factor_cholesky(Z) or _factor_householder(Z))[0]


def _factor_cholesky(Z: Array) -> Factor | None:
    """Take R from ZᵀZ. That is fast but squares the condition number, so return None unless it is small."""
    gram = Z.T.dot(Z)  # SciPy has a BLAS of its own, whose threads would compete with those of NumPy
    squares = gram.diagonal().tolist()
    if not (min(squares) > 1e-100 and max(squares) < 1e100):
        return None
    triangle, failed = lapack.dpotrf(gram)
    if failed:
        return None
    factor = _invert_triangle(triangle, np.sqrt(gram.diagonal()))
    return factor if factor[2] < MAX_CHOLESKY_CONDITION else None


def _factor_householder(Z: Array) -> Factor:
    d = Z.shape[1]
    triangle = np.triu(lapack.dgeqrt(min(d, 32), Z)[0][:d])
    lengths = np.hypot.reduce(triangle)
    lengths[lengths == 0] = 1
    # A pivot of exactly zero becomes a tiny one, which the caller sees as a huge inverse.
    triangle[np.diag_indices(d)] += 1e-100 * (triangle.diagonal() == 0)
    with np.errstate(over="ignore", invalid="ignore"):
        return _invert_triangle(triangle, lengths)


def _invert_triangle(triangle: Array, lengths: Array) -> Factor:
    inverse = lapack.dtrtri(triangle)[0]
    return inverse, lengths, max(lengths.dot(np.abs(inverse)).tolist())


def _rescale_columns(columns: Array, *, shift: bool) -> tuple[Array, Array]:
    """Make each column (x − offset)/scale in place, with no rounding, and return the offsets and scales.

    Dividing by a power of two is exact. So is subtracting numbers within a factor of two of each other,
    and only such columns are shifted: the others have no large offset to lose digits to.
    """
    low, high = columns.min(axis=0), columns.max(axis=0)
    size = np.maximum(high, -low)
    scale = np.ldexp(0.5, np.frexp(size)[1])
    offset = low * ((high - low <= size / 2) & shift)
    columns -= offset
    columns /= scale
    return offset, scale
