"""A small table of named NumPy columns, and the reader that fills it."""

import csv
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Column = NDArray[Any]

_MAX_DISPLAYED_ROWS = 15
_ROWS_AT_EACH_END = 5


class Table:
    """Named columns of one length, each a NumPy array: ``table.year`` or ``table["year"]``.

    ``len(table)`` counts the rows, and ``pandas.DataFrame(dict(table))`` makes a data frame.

    Parameters
    ----------
    columns : mapping of str to ndarray
        The columns by name.
    description : str
        What the data record.
    credit : str
        The source of the data.
    """

    def __init__(self, columns: Mapping[str, Column], *, description: str, credit: str) -> None:
        self._columns = dict(columns)
        self.description = description
        self.credit = credit

    def keys(self) -> tuple[str, ...]:
        """Return the names of the columns."""
        return tuple(self._columns)

    def __getitem__(self, name: str) -> Column:
        if not isinstance(name, str) or name not in self._columns:
            raise KeyError(self._describe_missing_column(name))
        return self._columns[name]

    def __getattr__(self, name: str) -> Column:
        if name.startswith("_"):  # copy and pickle probe a table before it has columns
            raise AttributeError(name)
        if name not in self._columns:
            raise AttributeError(self._describe_missing_column(name))
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._columns]

    def _describe_missing_column(self, name: object) -> str:
        return f"there is no column {name!r}; the columns are {', '.join(self)}"

    def _format_rows(self) -> list[list[str]]:
        """Return the rows to display, with the middle of a long table left out."""
        rows = [list(map(str, row)) for row in zip(*self._columns.values(), strict=True)]
        if len(rows) > _MAX_DISPLAYED_ROWS:
            rows[_ROWS_AT_EACH_END:-_ROWS_AT_EACH_END] = [["..."] * len(self._columns)]
        return rows

    def _format_footer(self) -> str:
        return f"{len(self)} rows. Source: {self.credit}"

    def __repr__(self) -> str:
        rows = [list(self), *self._format_rows()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.rjust, row, widths, strict=True)) for row in rows)
        return "\n".join([self.description, *lines, self._format_footer()])

    def _repr_html_(self) -> str:
        head = "".join(f"<th>{escape(name)}</th>" for name in self)
        body = "".join(
            f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in self._format_rows()
        )
        return (
            f"<p>{escape(self.description)}</p>"
            f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
            f"<p><small>{escape(self._format_footer())}</small></p>"
        )


def _parse_column(cells: tuple[str, ...]) -> Column:
    """Return whole numbers as integers, other numbers as floats, and anything else as text."""
    text = np.array(cells)
    for dtype in (np.int64, np.float64):
        with suppress(ValueError):
            return text.astype(dtype)
    return text


@cache
def _read_columns(name: str) -> dict[str, Column]:
    text = files("inferlab.datasets").joinpath("data", f"{name}.csv").read_text(encoding="utf-8")
    names, *rows = csv.reader(text.splitlines())
    return dict(zip(names, map(_parse_column, zip(*rows, strict=True)), strict=True))


def read_table(name: str, *, description: str, credit: str) -> Table:
    """Return a copy of one of the package's files, so that changing a table never affects the next."""
    columns = {column_name: column.copy() for column_name, column in _read_columns(name).items()}
    return Table(columns, description=description, credit=credit)
