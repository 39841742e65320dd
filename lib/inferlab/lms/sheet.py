"""A table in a delimited text file or a workbook, and writing chosen rows and columns of it back."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

lazy import chardet
lazy import openpyxl

from inferlab.common.errors import UserError

MAX_BYTES = 50_000_000
MAX_HEADER_LINE = 30
DELIMITERS = ",;\t|"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
# Given more single-byte encodings to choose from, a detector misreads short Windows-1252 files.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")  # UTF-16 and binary files have some

type HeaderScorer = Callable[[list[str], list[str]], int]  # of a row, given the next row that is not blank
type Edits = Mapping[tuple[int, int], float | str]  # by line and column


@dataclass
class SheetRow:
    line: int
    cells: list[str]
    text: str = ""  # as a text file has it, with quotes and line ending
    values: list[Any] = field(default_factory=list)  # as a workbook has them

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Sheet:
    path: Path
    preamble: list[SheetRow]  # above the header
    header: SheetRow
    rows: list[SheetRow]
    encoding: str = "utf-8-sig"
    delimiter: str = ","


def decode_text(data: bytes) -> tuple[str, str]:
    """Return the text and its encoding. Raises UnicodeError if ``data`` is not text."""
    if not CONTROL_BYTE.search(data):  # the usual case, for which chardet is not worth loading
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig"), "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    encoding = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise UnicodeError("it is a binary file")
    return data.decode(encoding), encoding


def read_sheet(path: Path, score_header: HeaderScorer) -> Sheet:
    """Read a sheet. Its header is the row, and its delimiter the one, that ``score_header`` rates highest."""
    _check_size(path, path.stat().st_size)
    read = _read_workbook if path.suffix.lower() in WORKBOOK_SUFFIXES else _read_text
    if (sheet := read(path, score_header)) is None:
        raise UserError(
            f"{path} has no header with a column of ids, such as ID, Username, Identifier or Email. "
            "Use the grade file as your LMS gives it, or add such a header."
        )
    return sheet


def _check_size(path: Path, byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES // 10**6} MB, so it is not a roster or a grade file.")


def _score_first_row(rows: Iterable[list[str]], score_header: HeaderScorer) -> int:
    stripped_rows = ([cell.strip() for cell in cells] for cells in rows)
    header = next(stripped_rows, [])
    return score_header(header, next(filter(any, stripped_rows), [])) if any(header) else 0


def _read_text(path: Path, score_header: HeaderScorer) -> Sheet | None:
    try:
        text, encoding = decode_text(path.read_bytes())
    except UnicodeError as error:
        raise UserError(f"{path} is not text ({error}). Save it as 'CSV UTF-8' or as .xlsx.") from error
    # Moodle puts whole essays in a cell. csv has no limit per reader; a constant is safe across threads.
    csv.field_size_limit(MAX_BYTES)
    lines = io.StringIO(text, newline="").readlines()
    scores = {
        (start, delimiter): _score_first_row(
            csv.reader(islice(lines, start, start + 1000), delimiter=delimiter, skipinitialspace=True),
            score_header,
        )
        for start in range(MAX_HEADER_LINE)
        for delimiter in DELIMITERS
    }
    start, delimiter = max(scores, key=scores.__getitem__)
    if not scores[start, delimiter]:
        return None
    preamble = [SheetRow(index + 1, [line.strip()], line) for index, line in enumerate(lines[:start])]
    header, *rows = _parse_rows(path, lines, start, delimiter)
    # No LMS writes Windows-1252, so none can be expected to read it.
    if not encoding.lower().startswith("utf"):
        encoding = "utf-8" if text.isascii() else "utf-8-sig"
    return Sheet(path, preamble, header, rows, encoding, delimiter)


def _parse_rows(path: Path, lines: list[str], start: int, delimiter: str) -> list[SheetRow]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, row_start = [], start
    try:
        for cells in reader:
            row_end = start + reader.line_num
            rows.append(
                SheetRow(row_start + 1, [cell.strip() for cell in cells], "".join(lines[row_start:row_end]))
            )
            row_start = row_end
    except csv.Error as error:
        raise UserError(f"{path}, line {row_start + 1}: a quotation mark is misplaced ({error}).") from error
    for row in rows:
        if any(row.cells[len(rows[0].cells) :]):
            raise UserError(
                f"{path}, line {row.line} has more cells than the header. "
                f"Put quotation marks around any cell that holds {delimiter!r}."
            )
    return rows


def _read_workbook(path: Path, score_header: HeaderScorer) -> Sheet | None:
    """Read the first worksheet that has the best header."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(info.file_size for info in archive.infolist()))
        workbook = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        tables = [_read_worksheet(worksheet) for worksheet in workbook.worksheets]
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError, OSError) as error:
        raise UserError(f"{path} is not a readable workbook ({error}). Save it again as .xlsx.") from error
    candidates = [
        (_score_first_row((row.cells for row in rows[start:]), score_header), start, rows)
        for rows in tables
        for start in range(MAX_HEADER_LINE)
    ]
    score, start, rows = max(candidates, key=lambda candidate: candidate[0], default=(0, 0, []))
    return Sheet(path, rows[:start], rows[start], rows[start + 1 :]) if score else None


def _read_worksheet(worksheet: Any) -> list[SheetRow]:
    worksheet.reset_dimensions()  # some programs declare too few rows, and others a million
    rows = []
    for line, cells in enumerate(worksheet.iter_rows(), start=1):
        values = [_read_value(cell.value, cell.number_format) for cell in cells]
        rows.append(SheetRow(line, ["" if v is None else str(v).strip() for v in values], values=values))
    return rows


def _read_value(value: Any, number_format: str | None) -> Any:
    """Return a cell's value. A format such as 00000 is how a spreadsheet keeps an id's leading zeros."""
    if isinstance(value, int) and number_format and re.fullmatch("00+", number_format):
        return str(value).zfill(len(number_format))
    return value


def format_text(sheet: Sheet, rows: Sequence[SheetRow], columns: Sequence[int] | None, edits: Edits) -> bytes:
    """Return ``rows``, cut to ``columns`` and edited, with the sheet's delimiter, quoting and encoding."""
    has_decimal_comma = any(re.fullmatch(r"\d+,\d\d?", cell) for row in sheet.rows for cell in row.cells)
    row_edits: dict[int, dict[int, str]] = {}
    for (line, column), value in edits.items():
        text = value if isinstance(value, str) else f"{value:.2f}".replace(".", ".,"[has_decimal_comma])
        row_edits.setdefault(line, {})[column] = text
    lines = (_format_row(row, sheet.delimiter, columns, row_edits.get(row.line, {})) for row in rows)
    return "".join(lines).encode(sheet.encoding)


def _format_row(row: SheetRow, delimiter: str, columns: Sequence[int] | None, edits: dict[int, str]) -> str:
    text = row.text or delimiter.join(_quote(escape_formula(cell), delimiter) for cell in row.cells) + "\r\n"
    body = text.rstrip("\r\n")
    fields = re.findall(rf'[{delimiter}]((?: *"(?:[^"]|"")*")?[^{delimiter}]*)', delimiter + body)
    fields += [""] * (max([*edits, *(columns or []), 0]) + 1 - len(fields))
    for column, value in edits.items():
        fields[column] = _quote(value, delimiter, always=fields[column].lstrip().startswith('"'))
    kept_fields = fields if columns is None else [fields[column] for column in columns]
    return delimiter.join(kept_fields) + text[len(body) :]


def _quote(text: str, delimiter: str, *, always: bool = False) -> str:
    return '"{}"'.format(text.replace('"', '""')) if always or set(text) & {delimiter, *'"\r\n'} else text


def escape_formula(text: str) -> str:
    """Return a CSV cell that no spreadsheet runs as a formula.

    >>> escape_formula("=1+1"), escape_formula("-"), escape_formula("-1.5")
    ("'=1+1", '-', '-1.5')
    """
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-[\d.]*", text)
    return f"'{text}" if is_formula else text


def select_values(rows: Sequence[SheetRow], columns: Sequence[int] | None, edits: Edits) -> list[list[Any]]:
    """Return ``rows``, cut to ``columns`` and edited, as a workbook's values."""
    if columns is None:
        columns = range(max(len(row.cells) for row in rows))
    tables = ((row.line, dict(enumerate(row.values or row.cells))) for row in rows)
    return [[edits.get((line, column), values.get(column)) for column in columns] for line, values in tables]


def format_workbook(rows: Iterable[Sequence[Any]]) -> bytes:
    """Return a workbook in which every string is text: never a formula, a number or a date."""
    workbook = openpyxl.Workbook(write_only=True)
    worksheet = workbook.create_sheet("Grades")
    for row in rows:
        worksheet.append([_make_text_cell(worksheet, v) if isinstance(v, str) else v for v in row])
    workbook.save(output := io.BytesIO())
    return output.getvalue()


def _make_text_cell(worksheet: Any, text: str) -> Any:
    if not text:
        return None
    xml_text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
    cell = openpyxl.cell.WriteOnlyCell(worksheet, xml_text)
    cell.data_type, cell.number_format = "s", "@"
    return cell
