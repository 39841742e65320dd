"""Find an assignment's column in a grade file, and write the file that uploads scores to it."""

import re
import unicodedata
from collections.abc import Mapping

from inferlab.common.errors import UserError
from inferlab.lms.records import normalize_header
from inferlab.lms.roster import Roster, RosterEntry
from inferlab.lms.sheet import format_text, format_workbook, select_values

# What follows the title in a header of Blackboard and Brightspace, and in one of Canvas.
_ITEM_SUFFIX = r"\[Total Pts:.*|\|\s*\d+$|Points Grade\b.*"
GRADE_HEADER = re.compile(rf"(.*?)\s*({_ITEM_SUFFIX}|\(\d+\)$)", re.IGNORECASE)
MAX_SCORE_PATTERN = re.compile(r"(?:Total Pts:\s*|Max ?Points:\s*)(\d+(?:[.,]\d+)?)", re.IGNORECASE)
# Canvas's importer skips these, whatever else the header holds. "Override Score" it reads as the term's.
CANVAS_TOTAL_HEADER = re.compile(r"(Current|Final) (Score|Points|Grade)|Override (Score|Grade)")
CALCULATED_HEADER = re.compile(r"\[Total Pts: up to|^Calculated Final Grade|Subtotal (Numerator|Denominator)")
REQUIRED_HEADERS = {"lastaccess", "availability", "endoflineindicator"}  # besides the student's names and ids
TERM_TITLES = {"term", "termgrade", "coursegrade"}
EXCUSED_VALUES = {"ex", "excused", "exempt", "exempted"}
UNASSIGNED_VALUE = "n/a"


def normalize_title(title: str) -> str:
    """Reduce a column's title or an assignment's name to what the two have in common.

    >>> normalize_title("Homework #3"), normalize_title("hw03"), normalize_title("Final Exam")
    ('hw3', 'hw3', 'final')
    """
    title = re.sub(r"home\s*work", "hw", title.casefold())
    title = re.sub(r"problem\s*set", "ps", re.sub(r"\b(exam|examination)\b", "", title)) or title
    title = re.sub(r"(?<=\d)[.,](?=\d)", "point", title)  # "HW 1.1" is not hw11
    return re.sub(r"(?<!\d)0+(?=\d)", "", normalize_header(title))


def find_columns(roster: Roster, assignment: str | None) -> list[int]:
    """Return the writable columns whose title is that of ``assignment`` or, for None, of the term grade."""
    if "moodle" in roster.columns:
        return [roster.columns["grade"]] if "grade" in roster.columns else []
    expected = {normalize_title(assignment)} if assignment else TERM_TITLES
    titles = {
        i: title for i, title in _list_titles(roster).items() if not _is_read_only(roster, i, assignment)
    }
    short_titles = {i: re.split(r"[:(\[–—]|, | - ", title)[0] for i, title in titles.items()}
    return [i for i in titles if normalize_title(titles[i]) in expected] or [
        i for i in titles if normalize_title(short_titles[i]) in expected
    ]


def choose_column(roster: Roster, assignment: str | None, title: str | None) -> int:
    """Return the column called ``title`` or, with no title, the assignment's."""
    headers, titles = roster.sheet.header.cells, _list_titles(roster)
    columns = _match_title(roster, title) if title else find_columns(roster, assignment)
    if len(columns) != 1:
        choices = [repr(headers[i]) for i in columns or titles if not _is_read_only(roster, i, assignment)]
        raise UserError(
            f"{roster.sheet.path} has {'several columns' if columns else 'no column'} for "
            f"{repr(title) if title else assignment or 'the term grade'}. Create it in the LMS and download "
            f"again, or name one with --column: {', '.join(choices) or 'there are none'}."
        )
    if _is_read_only(roster, columns[0], assignment):
        raise UserError(
            f"The column {headers[columns[0]]!r} is read-only: the LMS would discard what is uploaded to it. "
            "Create an assignment with another title in the LMS and download again."
        )
    return columns[0]


def find_titled_column(roster: Roster, title: str) -> int:
    """Return the one column called ``title``, to be read."""
    if len(columns := _match_title(roster, title)) != 1:
        choices = [repr(roster.sheet.header[i]) for i in columns or _list_non_identity_columns(roster)]
        raise UserError(
            f"{roster.sheet.path} has {'several columns' if columns else 'no column'} called {title!r}. "
            f"Give --column a title that occurs once: {', '.join(choices) or 'there are none'}."
        )
    return columns[0]


def _match_title(roster: Roster, title: str) -> list[int]:
    headers = {i: roster.sheet.header[i] for i in _list_non_identity_columns(roster)}

    def normalize(text: str) -> str:  # "Q 1.1" is not "Q 11"
        return normalize_header(re.sub(r"(?<=\d)\W(?=\d)", "point", unicodedata.normalize("NFKC", text)))

    return [i for i in headers if headers[i] == title] or [
        i
        for i, text in (headers | _list_titles(roster)).items()
        if normalize(title) in (normalize(text), normalize(headers[i]))
    ]


def _list_non_identity_columns(roster: Roster) -> list[int]:
    identity_columns = {column for field, column in roster.columns.items() if field != "grade"}
    return [i for i, header in enumerate(roster.sheet.header.cells) if header and i not in identity_columns]


def _list_titles(roster: Roster) -> dict[int, str]:
    headers = {i: roster.sheet.header[i] for i in _list_non_identity_columns(roster)}
    return {i: match[1] for i, header in headers.items() if (match := GRADE_HEADER.match(header))} or headers


def _is_read_only(roster: Roster, column: int, assignment: str | None) -> bool:
    header = roster.sheet.header[column]
    if "canvas" not in roster.columns:
        return bool(CALCULATED_HEADER.search(header))
    if assignment is None and header.startswith("Override Score"):
        return False
    is_labelled_read_only = any(row[column].startswith("(") for row in roster.maximum_rows)  # "(read only)"
    return is_labelled_read_only or bool(CANVAS_TOTAL_HEADER.search(header))


def find_max_score(roster: Roster, column: int) -> float | None:
    texts = MAX_SCORE_PATTERN.findall(roster.sheet.header[column]) + [
        row[column] for row in roster.maximum_rows
    ]
    texts += [roster.get_cell(entry, "maximum") for entry in roster.entries]
    return next((number for number in map(parse_number, texts) if number is not None), None)


def parse_number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", text) else None


def is_excused(entry: RosterEntry, column: int) -> bool:
    return entry.row[column].casefold() in EXCUSED_VALUES


def format_upload(
    roster: Roster, column: int, values: Mapping[int, float | str], *, as_workbook: bool = False
) -> bytes:
    """Return the file that sets ``column`` to ``values``, which are keyed by line.

    An LMS takes each cell that differs from its own for a change, and the download may be old. So its upload
    holds no other grade column and no row that is not set. An instructor's own table is kept whole.
    """
    sheet, columns = roster.sheet, _list_upload_columns(roster, column)
    rows = [*sheet.preamble, sheet.header, *sheet.rows]
    if columns is not None:
        rows = [sheet.header, *roster.maximum_rows[:1], *(r for r in sheet.rows if r.line in values)]
    edits = {(line, column): value for line, value in values.items()}
    if as_workbook:
        return format_workbook(select_values(rows, columns, edits))
    return format_text(sheet, rows, columns, edits)


def _list_upload_columns(roster: Roster, column: int) -> list[int] | None:
    """Return the columns that the LMS's importer needs, or None if the file is no LMS's."""
    headers = [normalize_header(header) for header in roster.sheet.header.cells]
    if "moodle" in roster.columns:  # one assignment's, and Moodle skips a row that it has changed since
        return list(range(len(headers)))
    if "canvas" in roster.columns and "section" in headers:
        return sorted({*range(headers.index("section") + 1), *roster.columns.values(), column})
    has_items = any(re.search(_ITEM_SUFFIX, header, re.IGNORECASE) for header in roster.sheet.header.cells)
    if (
        has_items
        or "endoflineindicator" in headers
        or ("canvas" in roster.columns and "sisloginid" in headers)
    ):
        required = [index for index, header in enumerate(headers) if header in REQUIRED_HEADERS]
        return sorted({*roster.columns.values(), *required, column})
    return None
