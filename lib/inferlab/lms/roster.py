"""Parses a roster: any LMS's grade file, or a plain table with a column of ids."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from inferlab.common.errors import UserError
from inferlab.lms import moodle
from inferlab.lms.records import Identity, get_participant_kind, normalize_header, split_name
from inferlab.lms.sheet import Sheet, SheetRow, read_sheet

# The normalized headers of each field, best first.
ID_HEADERS = {
    "login": ["sisloginid", "username", "loginid", "login", "netid", "userid"],
    "email": ["emailaddress", "email", "mail"],
    "number": ["sisuserid", "orgdefinedid", "idnumber", "studentnumber", "sid", "studentid"],
    "moodle": ["identifier", "identifiant", "identificador", "identificativo"],
    "canvas": ["canvasuserid"],
    "id": ["id"],
}
NAME_HEADERS = {
    "first": ["firstname", "givenname", "first"],
    "last": ["lastname", "surname", "familyname", "last"],
    "name": ["fullname", "student", "studentname", "name"],
}
SECTION_HEADERS = ["section", "sections", "sectionname"]
CANVAS_GROUP_HEADERS = ["groupname"]  # in the export of a group set
SUMMARY_LABELS = {"total", "totals", "sum", "average", "mean", "median"}  # labels of summary rows
TEST_STUDENT_NAME = "studenttest"  # Canvas's Student View, normalized


@dataclass
class RosterEntry:
    row: SheetRow
    identity: Identity


@dataclass
class Roster:
    sheet: Sheet
    columns: dict[str, int]
    entries: list[RosterEntry]

    @cached_property
    def maximum_rows(self) -> list[SheetRow]:
        """Canvas's "Points Possible" rows. Finding them reads every cell, and each column needs them."""
        return [row for row in self.sheet.rows if "pointspossible" in map(normalize_header, row.cells)]

    def get_cell(self, entry: RosterEntry, field: str) -> str:
        return entry.row[self.columns[field]] if field in self.columns else ""

    def find_column(self, headers: list[str]) -> int | None:
        """Return the column with the first of the normalized ``headers`` that the table has."""
        present = [normalize_header(cell) for cell in self.sheet.header.cells]
        return next((present.index(header) for header in headers if header in present), None)

    def read_details(self, entry: RosterEntry) -> moodle.SubmissionDetails:
        """Return an entry's submission metadata, which is empty except in a Moodle worksheet."""
        return moodle.read_details(self.sheet, self.columns, entry.row)


def read_roster(path: Path, assignment: str = "") -> Roster:
    """Read a roster. Moodle numbers its participants anew for each ``assignment``."""
    sheet = read_sheet(path, _score_header)
    columns = _find_columns(sheet)
    entries = [entry for row in sheet.rows if (entry := _parse_entry(sheet, row, columns, assignment))]
    if not entries:
        raise UserError(f"{path} lists no students below its header on line {sheet.header.line}.")
    first_entries: dict[tuple[str, str], RosterEntry] = {}
    for entry in entries:
        for key in entry.identity.get_id_pairs():
            if (other := first_entries.setdefault(key, entry)).identity != entry.identity:
                raise UserError(
                    f"{path}: lines {other.row.line} and {entry.row.line} differ but share the id "
                    f"{key[1]!r}. Correct or remove one."
                )
    roster = Roster(sheet, columns, entries)
    _read_sections(roster)
    return roster


def _read_sections(roster: Roster) -> None:
    """Set each identity's section. A student in several sections may have a row for each."""
    if (column := roster.find_column(SECTION_HEADERS)) is None:
        return
    sections: dict[tuple[str, str], set[str]] = defaultdict(set)
    for entry in roster.entries:
        text = unicodedata.normalize("NFC", entry.row[column])
        sections[min(entry.identity.get_id_pairs())].add(" ".join(text.split()).removesuffix(";"))
    for entry in roster.entries:
        entry.identity.section = ", ".join(sorted(sections[min(entry.identity.get_id_pairs())] - {""}))


def _match_headers(cells: list[str]) -> dict[str, int]:
    headers = [normalize_header(cell) for cell in cells]
    return {
        field: indexes[0]
        for field, names in (ID_HEADERS | NAME_HEADERS).items()
        if (indexes := [headers.index(name) for name in names if name in headers])
    }


def _score_header(cells: list[str], next_cells: list[str]) -> int:
    columns = _match_headers(cells)
    is_worksheet_header = moodle.is_worksheet_row(next_cells) and not moodle.is_worksheet_row(cells)
    return is_worksheet_header + (len(columns) if columns.keys() & ID_HEADERS.keys() else 0)


def _find_columns(sheet: Sheet) -> dict[str, int]:
    columns = _match_headers(sheet.header.cells)
    headers = [normalize_header(cell) for cell in sheet.header.cells]
    for field in columns.keys() & ID_HEADERS.keys():
        first, *duplicates = [index for index, name in enumerate(headers) if name == headers[columns[field]]]
        if any(row[duplicate] != row[first] for duplicate in duplicates for row in sheet.rows):
            raise UserError(f"{sheet.path} has two columns called {sheet.header[first]!r}. Remove one.")
    if "canvas" in columns and "userid" in headers:  # the export of a Canvas group set has the SIS id there
        columns.setdefault("number", headers.index("userid"))
    # "ID" and "Identifier" mean different things in different systems.
    ambiguous_columns = [columns.pop(field) for field in ("moodle", "id") if field in columns]
    if any(moodle.is_worksheet_row(row.cells) for row in sheet.rows[:30]) and 0 not in columns.values():
        columns["moodle"] = 0
    for column in [column for column in ambiguous_columns if column not in columns.values()]:
        values = [row[column] for row in sheet.rows if normalize_header(row[column]) not in ("", "id")]
        if any(re.fullmatch(r"[^\d\s]+\s+\d+|Participant\d+", value) for value in values):
            columns["moodle"] = column
        elif {"student", "section", "sisloginid"} & set(headers) and all(
            _clean_id(value).isdigit() for value in values
        ):
            columns["canvas"] = column
        else:
            columns.setdefault("number" if "login" in columns else "login", column)
    if "moodle" in columns:
        return moodle.find_columns(sheet, columns)
    if "number" in columns and headers[columns["number"]] == "studentid":
        columns.setdefault("login", columns["number"])
    return columns


def _clean_id(text: str) -> str:
    """Return an id without Brightspace's prefix or a spreadsheet's decimals, or "" for a placeholder.

    >>> _clean_id("#0041"), _clean_id("101.0"), _clean_id("n/a"), _clean_id("-")
    ('0041', '101', '', '')
    """
    text = re.sub(r"^(\d+)\.0+$", r"\1", unicodedata.normalize("NFKC", text).removeprefix("#"))
    return text if normalize_header(text) and text.casefold() != "n/a" else ""


def _parse_entry(sheet: Sheet, row: SheetRow, columns: dict[str, int], assignment: str) -> RosterEntry | None:
    if row.cells == sheet.header.cells:  # two sections' files, one pasted below the other
        return None
    cells = {field: " ".join(unicodedata.normalize("NFC", row[i]).split()) for field, i in columns.items()}
    kinds = ("login", "email", "number", "canvas")
    ids = {kind: value for kind in kinds if (value := _clean_id(cells.get(kind, "")))}
    if rounded := next((value for value in ids.values() if re.fullmatch(r"\d[.,]\d+[Ee]\+\d+", value)), None):
        raise UserError(
            f"{sheet.path}, line {row.line}: a spreadsheet has rounded the id {rounded}. Download it again."
        )
    is_single_cell = sum(map(bool, row.cells)) == 1 < sum(map(bool, sheet.header.cells))
    if not is_single_cell and (match := moodle.PARTICIPANT.fullmatch(cells.get("moodle", ""))):
        ids[get_participant_kind(assignment)] = match["number"]
    first, last = split_name(cells.get("name", ""))
    first, last = cells.get("first", first), cells.get("last", last)
    if normalize_header(last + first) in (TEST_STUDENT_NAME, "possiblepoints", "pointspossible"):
        return None
    labels = {normalize_header(text) for text in (first, last, *ids.values()) if text}
    if len(labels) == 1 and labels <= SUMMARY_LABELS and not (ids and (first or last)):
        return None
    if not ids and (first or last) and not is_single_cell and "canvas" not in columns:
        raise UserError(f"{sheet.path}, line {row.line}: {first} {last} has no id. Add one.")
    if not ids or (is_single_cell and " " in "".join(ids.values())):  # a blank row, or a remark
        return None
    return RosterEntry(row, Identity(first, last, ids))
