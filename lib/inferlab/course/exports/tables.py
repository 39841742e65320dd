"""Scores and term grades, as plain tables or in the LMS's own grade file."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from inferlab.common.errors import UserError
from inferlab.course.accommodations import merge_accommodations
from inferlab.course.assignment_grades import AssignmentGrade, CourseGrades
from inferlab.course.deadlines import Deadlines
from inferlab.course.exports.grade_file import GradeCell, SkipReason, fill_column
from inferlab.course.policy import POLICY_FILE
from inferlab.course.term_grades import TermStatus, compute_term_grades, list_term_warnings
from inferlab.coursedir.course import Course
from inferlab.lms.grade_columns import choose_column, format_upload
from inferlab.lms.roster import read_roster
from inferlab.lms.sheet import escape_formula, format_workbook
from inferlab.storage.students import Student
from inferlab.storage.submission_status import GradingState

type Cell = str | float | None

WORKBOOK_SUFFIX = ".xlsx"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xls", WORKBOOK_SUFFIX)  # Blackboard's .xls is tab-separated text
IDENTITY_HEADERS = ["last_name", "first_name", "email"]


@dataclass(frozen=True)
class ExportedTable:
    """The content of a CSV file or a workbook, and messages for the instructor."""

    content: bytes
    messages: list[str]


def export_scores(course: Course, assignment: str | None, *, as_workbook: bool = False) -> ExportedTable:
    """Return a row for each student on ``assignment`` or, for None, on every collected assignment."""
    course_grades = _load_course_grades(course, assignment)
    assignments = [assignment] if assignment else course_grades.collected_assignments
    content = format_table(build_score_table(course_grades, assignments), as_workbook=as_workbook)
    return ExportedTable(content, course_grades.list_warnings(assignments))


def export_term_grades(course: Course, *, as_workbook: bool = False) -> ExportedTable:
    """Return a row for each student, with the term grade."""
    course_grades = _load_course_grades(course, None)
    content = format_table(build_term_table(course_grades), as_workbook=as_workbook)
    return ExportedTable(content, list_term_warnings(course_grades))


def export_into(
    course: Course,
    assignment: str | None,
    grade_file: Path,
    *,
    as_workbook: bool = False,
    column: str | None = None,
    scale: bool | None = None,
    missing_zero: bool = False,
    letters: bool = False,
) -> ExportedTable:
    """Return the upload that puts ``assignment``'s scores or, for None, term grades into ``grade_file``."""
    course_grades = _load_course_grades(course, assignment)
    roster = read_roster(grade_file, assignment or "term")
    if assignment:
        # The file may hold extensions that were granted after collection.
        accommodations = merge_accommodations(course, assignment, roster, course_grades.registry)
        accommodations.excused_ids |= course_grades.deadlines[assignment].excused_in_lms_only
        deadlines = Deadlines(
            course, course_grades.policy, course_grades.registry, assignment, accommodations
        )
        grades = {
            grade.student_id: _make_grade_cell(grade, deadlines, missing_zero, course_grades.now)
            for grade in course_grades.get_grades(assignment)
        }
        warnings = course_grades.list_warnings([assignment])
    else:
        grades, warnings = _make_term_grade_cells(course_grades, letters), list_term_warnings(course_grades)
    grades |= dict.fromkeys(course_grades.dropped_ids, GradeCell(SkipReason.DROPPED, 0))
    column_index = choose_column(roster, assignment, column)
    filled = fill_column(roster, column_index, grades, course_grades.registry, scale=scale)
    content = format_upload(roster, column_index, filled.values, as_workbook=as_workbook)
    return ExportedTable(content, filled.messages + warnings)


def _load_course_grades(course: Course, assignment: str | None) -> CourseGrades:
    course_grades = CourseGrades(course, with_question_grades=False)
    if assignment is None:
        course_grades.load_term(analyze=len)
    return course_grades


def _make_grade_cell(
    grade: AssignmentGrade, deadlines: Deadlines, missing_zero: bool, now: datetime
) -> GradeCell:
    if grade.student_id in deadlines.excused_in_lms_only:
        return GradeCell(SkipReason.EXCUSED_IN_LMS, grade.max_score)
    if grade.is_excused:
        return GradeCell(SkipReason.EXCUSED, grade.max_score)
    if grade.status is GradingState.GRADED:
        return GradeCell(grade.score or 0, grade.max_score)
    due_time = deadlines.get_due_time(grade.student_id)
    is_overdue = grade.status is GradingState.MISSING and not grade.is_unfinished and (due_time or now) <= now
    return GradeCell(0 if missing_zero and is_overdue else SkipReason(grade.status), grade.max_score)


def _make_term_grade_cells(course_grades: CourseGrades, letters: bool) -> dict[str, GradeCell]:
    if letters and not course_grades.policy.letter_cutoffs:
        raise UserError(f"--letters needs cut-offs. Add them under [letters] in {POLICY_FILE}.")
    grades = {}
    for term_grade in compute_term_grades(course_grades):
        value: float | str | None = (
            (term_grade.letter or SkipReason.NO_LETTER) if letters else term_grade.percent
        )
        if term_grade.status is not TermStatus.FINAL:
            is_unmarked = term_grade.status is TermStatus.NEEDS_MARKING
            value = SkipReason.TERM_NEEDS_MARKING if is_unmarked else SkipReason.TERM_IN_PROGRESS
        grades[term_grade.student_id] = GradeCell(SkipReason.NO_PERCENT if value is None else value, 100)
    return grades


def build_score_table(course_grades: CourseGrades, assignments: list[str]) -> list[list[Cell]]:
    header = ["student_id", "assignment", "status", "score", "max_score", "raw_score", "late_penalty"]
    header += [
        "days_late",
        "excused",
        "handed_in",
        "due",
        *IDENTITY_HEADERS,
        "flags",
        "note",
        "section",
        "group",
    ]
    return [
        [*header],
        *(
            _make_row(course_grades, grade)
            for assignment in assignments
            for grade in course_grades.get_grades(assignment)
        ),
    ]


def build_term_table(course_grades: CourseGrades) -> list[list[Cell]]:
    categories = [category.name for category in course_grades.policy.categories]
    header = ["student_id", "assignment", "status", "score", "max_score", "letter"]
    header += [*(f"{name}_percent" for name in categories), *IDENTITY_HEADERS, "note", "section"]
    rows: list[list[Cell]] = []
    for term_grade in compute_term_grades(course_grades):
        rows.append(
            [term_grade.student_id, "term", term_grade.status, term_grade.percent, 100, term_grade.letter]
        )
        rows[-1] += [
            *map(term_grade.category_percents.get, categories),
            *_list_identity_cells(course_grades, term_grade.student_id),
        ]
        rows[-1] += [term_grade.note, course_grades.get_section(term_grade.student_id)]
    return [[*header], *rows]


def _make_row(course_grades: CourseGrades, grade: AssignmentGrade) -> list[Cell]:
    submission = grade.submission
    return [
        *(submission.student, submission.assignment, grade.status, grade.score, grade.max_score),
        *(submission.score, grade.penalty, None if grade.score is None else grade.days_late),
        "yes" if grade.is_excused else "",
        *(
            course_grades.policy.format_time(timestamp) if timestamp else ""
            for timestamp in (grade.submission_time, grade.due_time)
        ),
        *_list_identity_cells(course_grades, submission.student),
        " ".join(map(str, submission.instructor_flags)),
        " ".join(grade.messages),
        course_grades.get_section(submission.student),
        " ".join(submission.member_ids) if len(submission.member_ids) > 1 else "",
    ]


def _list_identity_cells(course_grades: CourseGrades, student_id: str) -> list[Cell]:
    student = course_grades.registry.by_id.get(student_id, Student())
    return [student.last, student.first, student.ids.get("email", "")]


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == WORKBOOK_SUFFIX


def format_table(rows: Iterable[list[Cell]], *, as_workbook: bool) -> bytes:
    """Return a workbook or a CSV file in which no string is evaluated as a formula."""
    rounded_rows = ([round(cell, 6) if isinstance(cell, float) else cell for cell in row] for row in rows)
    if as_workbook:
        return format_workbook(rounded_rows)
    csv.writer(text := io.StringIO()).writerows(map(_format_cell, row) for row in rounded_rows)
    return text.getvalue().encode(errors="replace")


def _format_cell(value: Cell) -> str:
    if isinstance(value, str):
        return escape_formula(value)
    return "" if value is None else f"{value:.12g}"
