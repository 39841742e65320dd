"""The arguments of a batch of calls, as they are sent to a kernel. A simulation sends thousands of cases."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from inferlab.execution.integrity import SCALAR_TYPES

type Case = tuple[Any, ...]


class CaseBatch:
    """Holds each argument's values in one array if it can, which is much quicker to pickle than its rows."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._lengths = list(map(len, cases))
        self._columns = [
            _stack_arrays([case[index] if index < len(case) else None for case in cases])
            for index in range(max(self._lengths, default=0))
        ]

    def __iter__(self) -> Iterator[Case]:
        """Yield a copy of each case, so that a function that changes its input harms no other case."""
        for index, length in enumerate(self._lengths):
            yield tuple([_copy_argument(column[index]) for column in self._columns[:length]])


def _stack_arrays(values: list[Any]) -> Any:
    first = values[0]
    is_stackable = type(first) is np.ndarray and first.ndim == 1 and first.dtype in (np.float64, np.int64)
    if is_stackable and all(
        type(value) is np.ndarray and value.shape == first.shape and value.dtype == first.dtype
        for value in values
    ):
        return np.array(values)
    return values


def _copy_argument(argument: Any) -> Any:
    """Return a deep copy, quickly for the usual types."""
    if type(argument) in SCALAR_TYPES:
        return argument
    if type(argument) is np.ndarray and not argument.dtype.hasobject:
        return argument.copy("K")
    return copy.deepcopy(argument)
