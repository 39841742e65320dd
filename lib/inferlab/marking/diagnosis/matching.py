"""Compares the results of mutants with a wrong answer, in two ways.

A result is *equal* to the answer if it has all the answer's digits, of which there are at least four. That
does not depend on the other results, so it gives one error the same credit on every student's numbers.

A match is *significant* if it is unlikely by chance. Among hundreds of mutants, one is often within 0.2% of
any given number, so the key's tolerance is too wide. Instead the answer gets a neighbourhood, whose radius is
its distance from the key or from zero. If k results lie in it, an arbitrary value there is within a fraction
d of the radius of some result with probability about k * d, which must be small.
"""

from collections.abc import Sequence

import numpy as np

from inferlab.marking.diagnosis.execution import Vector
from inferlab.marking.tolerance import RELATIVE_TOLERANCE, ROUNDING_ERROR

MAX_COINCIDENCE_PROBABILITY = 0.004  # for a rounded answer that a result rounds to
MAX_NEAR_COINCIDENCE_PROBABILITY = 0.001  # for an answer whose digits contradict every result
# For an answer with few digits, such as a count, that a result equals exactly.
MAX_EXACT_COINCIDENCE_PROBABILITY = 0.02
MAX_PRECISE_RESOLUTION = 0.005  # half a unit of the last digit, as a fraction of the radius
MAX_CONSISTENT_RESOLUTION = 0.1
EXACT_DISTANCE = 1e-7
MAX_TYPED_DIGITS = 8
MIN_TYPED_DIGITS = 4  # as the assignments instruct


def compute_rounding_unit(value: float) -> float:
    """Return the place value of the last digit, at most 1, or 0 if the number does not look rounded."""
    return min(1.0, _compute_last_digit_unit(value, 0))


def _compute_last_digit_unit(value: float, min_digit_count: int) -> float:
    mantissa, _, exponent = f"{value:.13e}".partition("e")
    digit_count = len(mantissa.lstrip("-").replace(".", "").rstrip("0"))
    if not exponent or digit_count > MAX_TYPED_DIGITS:
        return 0.0
    return 10.0 ** (int(exponent) - max(digit_count, min_digit_count) + 1)


def are_equal(first: Vector, second: Vector, tolerance: float = 1e-9) -> bool:
    return first.shape == second.shape and bool(np.allclose(first, second, rtol=tolerance, atol=0))


class Matcher:
    """Compares results with one wrong answer."""

    def __init__(self, answer: Vector, key: Vector) -> None:
        self.answer = answer
        is_finite = np.isfinite(answer) & np.isfinite(key)
        sizes = np.where(is_finite, np.maximum(np.abs(answer), np.abs(key)), 0)
        errors = np.divide(np.abs(answer - key), sizes, out=np.zeros_like(sizes), where=sizes > 0)
        radii = np.minimum(errors.max() * sizes, np.abs(answer))
        radii = np.where((answer > 0.5) & (answer < 1), np.minimum(radii, 1 - answer), radii)
        self._radii = np.where(radii > 0, radii, 1e-6)
        self._units = np.array([compute_rounding_unit(value) for value in answer.tolist()])
        resolutions = (self._units / 2 / self._radii)[errors > 1e-6]
        self._resolution = float(resolutions.min(initial=1))
        self._joint_resolution = float(np.minimum(resolutions, 1).prod())
        # A shorter answer is read with trailing zeros: 2.3 is how Python shows 2.300.
        units = [_compute_last_digit_unit(x, MIN_TYPED_DIGITS) if x else 0 for x in answer.tolist()]
        # An answer with more than MAX_TYPED_DIGITS digits may still be rounded.
        floors = 10.0**-MAX_TYPED_DIGITS * np.abs(answer)
        exact_tolerances = np.nan_to_num(np.maximum(EXACT_DISTANCE * self._radii, floors), posinf=0)
        self.tolerances = np.maximum(np.array(units) * (0.5 + ROUNDING_ERROR), exact_tolerances)

    @property
    def is_rounded(self) -> bool:
        return self._resolution > 0

    @property
    def is_precise(self) -> bool:
        """Whether the answer has enough digits to tell pairs of errors apart."""
        return self._resolution <= MAX_PRECISE_RESOLUTION

    @property
    def is_informative(self) -> bool:
        """Whether the answer has enough digits for a match to be significant."""
        return self._joint_resolution <= MAX_EXACT_COINCIDENCE_PROBABILITY

    def _compute_errors(self, results: Sequence[Vector]) -> Vector:
        table = np.reshape(results, (len(results), self.answer.size))
        return np.where(table == self.answer, 0, np.abs(table - self.answer))

    def find_equal_results(self, results: Sequence[Vector]) -> list[int]:
        """Return the indices of the results that are the answer, or that round to it."""
        return np.flatnonzero((self._compute_errors(results) <= self.tolerances).all(axis=1)).tolist()

    def find_consistent_results(self, results: Sequence[Vector]) -> list[int]:
        """Return the indices of the results that round to the answer, unless its digits say too little."""
        if self._resolution > MAX_CONSISTENT_RESOLUTION:
            return []
        tolerances = np.maximum(self._units * (0.5 + ROUNDING_ERROR), self.tolerances)
        return np.flatnonzero((self._compute_errors(results) <= tolerances).all(axis=1)).tolist()

    def find_close_results(self, results: Sequence[Vector]) -> list[int]:
        """Return the indices of the results that are within the usual tolerance of the answer."""
        tolerances = RELATIVE_TOLERANCE * np.maximum(np.abs(self.answer), self._radii)
        return np.flatnonzero((self._compute_errors(results) <= tolerances).all(axis=1)).tolist()

    def find_significant_matches(self, results: Sequence[Vector]) -> list[int]:
        """Return the indices of the results that fit the answer best, or none if that may be coincidence."""
        if not results or not self.is_informative:
            return []
        table, errors = np.array(results), self._compute_errors(results)
        distances = np.nan_to_num((errors / self._radii).max(axis=1), nan=np.inf)
        neighbours = np.unique(table[distances <= 1], axis=0)
        if (is_exact := distances <= EXACT_DISTANCE).any():
            # Only a result with as few digits as the answer could have equalled it.
            remainders = np.abs(neighbours / self._units - np.round(neighbours / self._units))
            short_count = np.count_nonzero(~(remainders > 1e-6).any(axis=1))
            is_significant = short_count * self._joint_resolution <= MAX_EXACT_COINCIDENCE_PROBABILITY
            return np.flatnonzero(is_exact).tolist() if is_significant else []
        distance = max(distances.min(), self._resolution)
        is_near = not self.find_consistent_results(results)
        limit = MAX_NEAR_COINCIDENCE_PROBABILITY if is_near else MAX_COINCIDENCE_PROBABILITY
        if len(neighbours) * distance > limit:
            return []
        return [i for i in self.find_close_results(results) if distances[i] <= min(3 * distance, 1)]
