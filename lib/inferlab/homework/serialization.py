"""Serialization of an answer to JSON data.

Self-checks and the grader both parse this representation, so they cannot disagree, and an object that
overrides ``__eq__`` is never compared with a key.
"""

import numbers
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, cast

import numpy as np

from inferlab.homework.plots import extract_plot_data, find_parent_figure

MAX_VALUES = 1_000_000
MAX_DEPTH = 8
MAX_INTEGER = 10**4000  # Python converts at most 4,300 digits to text
MAX_EXACT_FLOAT = 2**53  # above this, floats skip integers
# Each of these is the only key of a dict that represents one kind of object.
OTHER = "__other__"  # a description of an unsupported object
PLOT = "__plot__"  # the data of each set of axes
TABLE = "__table__"  # a Series or DataFrame: "labels", a list for each axis, and "values"


class _SizeLimitError(Exception):
    pass


def serialize(value: object, *, lossy: bool = False) -> Any:
    """Return ``None``, a bool, number or string, or lists and dicts of these.

    ``lossy`` drops pandas labels and rounds integers of 64 bits or more. Stored digests of variants
    are computed from that representation.
    """
    if type(value) in (np.bool_, np.float64):  # a simulation returns thousands
        return cast(np.generic, value).item()
    try:
        return _Serializer(lossy).convert(value, MAX_DEPTH)
    except _SizeLimitError:
        return {OTHER: f"more than {MAX_VALUES:,} values, or lists nested over {MAX_DEPTH} deep"}
    except Exception:  # an object's own conversion can fail in any way
        return {OTHER: f"a {type(value).__name__}"}


def is_table(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get(TABLE), dict)


def strip_labels(value: Any) -> Any:
    """Replace each table in serialized data by its values."""
    if is_table(value):
        return value[TABLE].get("values")
    return [strip_labels(item) for item in value] if isinstance(value, list) else value


@dataclass
class _Serializer:
    lossy: bool
    _remaining: Iterator[int] = field(default_factory=lambda: iter(range(MAX_VALUES)))
    _parent_figures: list[Any] = field(default_factory=list)

    def convert(self, value: Any, depth: int) -> Any:
        if next(self._remaining, None) is None or depth < 0:
            raise _SizeLimitError
        if value is None or type(value) in (bool, float):
            return value
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, numbers.Real | Decimal):
            return self._convert_real(value)
        if isinstance(value, numbers.Complex) and value.imag == 0:
            return float(value.real)
        if isinstance(value, str):
            return str(value[:10_000])
        if not self.lossy and (figure := find_parent_figure(value)) is not None:
            is_repeat = figure in self._parent_figures  # as for the lines that one call returns
            self._parent_figures += [] if is_repeat else [figure]
            return {PLOT: [] if is_repeat else extract_plot_data(figure)}
        if isinstance(value, list | tuple | set | frozenset | range | type({}.values()) | type({}.keys())):
            return [self.convert(item, depth - 1) for item in value]
        if isinstance(value, dict):
            return {str(key): self.convert(item, depth - 1) for key, item in value.items()}
        if (plot := extract_plot_data(value, lossy=self.lossy)) is not None:
            return {PLOT: plot}
        if (sympy := sys.modules.get("sympy")) and isinstance(value, sympy.Basic | sympy.MatrixBase):
            return self._convert_sympy(value, sympy, depth)
        if (pandas := sys.modules.get("pandas")) and isinstance(value, pandas.Series | pandas.DataFrame):
            return self._convert_table(value, depth)
        if hasattr(value, "__array__"):
            return self._convert_array(np.asarray(value), depth)
        return {OTHER: "a function" if callable(value) else f"a {type(value).__name__}"}

    def _convert_real(self, value: Any) -> int | float:
        if isinstance(value, numbers.Integral):
            is_exact = abs(int(value)) < (2**63 if self.lossy else MAX_INTEGER)
            return int(value) if is_exact else float(value)
        is_exact = isinstance(value, numbers.Rational) or (isinstance(value, Decimal) and value.is_finite())
        if is_exact and not self.lossy and MAX_EXACT_FLOAT < abs(value) < MAX_INTEGER and value == int(value):
            return int(value)
        return float(value)

    def _convert_array(self, array: Any, depth: int) -> Any:
        if array.size > MAX_VALUES:
            raise _SizeLimitError
        return self.convert(array.tolist(), depth - 1)

    def _convert_table(self, table: Any, depth: int) -> Any:
        if self.lossy:
            return self._convert_array(np.asarray(table), depth)
        if table.size > MAX_VALUES:
            raise _SizeLimitError
        # As objects, an integer column keeps every digit beside a float column.
        values = self._convert_array(table.astype(object).to_numpy(), depth)
        return {TABLE: {"labels": [list(map(format_label, axis)) for axis in table.axes], "values": values}}

    def _convert_sympy(self, value: Any, sympy: Any, depth: int) -> Any:
        if value.free_symbols:
            return str(value)
        if isinstance(value, sympy.MatrixBase | sympy.NDimArray):
            return self.convert(value.tolist(), depth - 1)
        if isinstance(value, sympy.Tuple | sympy.FiniteSet | sympy.Interval):
            return self.convert(
                value.args[:2] if isinstance(value, sympy.Interval) else value.args, depth - 1
            )
        if isinstance(value, sympy.logic.boolalg.Boolean):
            return bool(value.doit())
        return float(value)


def format_label(label: object) -> str:
    """Return a label as text that does not depend on its dtype: 1, 1.0 and "1" are the same label."""
    if isinstance(label, tuple):
        return str(list(map(format_label, label)))
    return f"{label:.15g}" if isinstance(label, float | np.floating) else str(label)
