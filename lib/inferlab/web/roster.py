"""The instructor's list of students, with their term grades."""

from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from inferlab.course.assignment_grades import CourseGrades
from inferlab.course.term_grades import TermGrade, compute_term_grades, list_term_warnings
from inferlab.coursedir.course import Course
from inferlab.lms.grade_columns import parse_number
from inferlab.web.background import tasks
from inferlab.web.background.job_pages import save_upload, start_job
from inferlab.web.background.jobs import JobInfo, create_job
from inferlab.web.background.snapshots import load_snapshot
from inferlab.web.context import get_course, require_instructor

blueprint = Blueprint("roster", __name__, url_prefix="/students")


@dataclass
class RosterRow:
    student_id: str
    name: str
    section: str = ""
    status: str = ""
    percent: float | None = None
    letter: str = ""
    category_percents: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RosterTable:
    rows: list[RosterRow]
    categories: list[str]
    warnings: list[str]


@blueprint.get("")
@require_instructor
def show_roster() -> str:
    return render_template("roster.html", snapshot=load_snapshot(RosterTable, build_roster_table))


@blueprint.post("")
@require_instructor
def start_roster_import() -> ResponseReturnValue:
    job = create_job(get_course())
    roster = save_upload(job, "roster") or abort(422, "Choose a roster file.")
    return start_job(JobInfo("Add students", "roster"), partial(tasks.run_roster_import, roster=roster), job)


@blueprint.post("/scores")
@require_instructor
def start_score_import() -> ResponseReturnValue:
    name, title, maximum = (request.form.get(key, "").strip() for key in ("name", "column", "max_score"))
    if (max_score := parse_number(maximum)) is None and maximum:
        abort(422, f"The maximum score must be a number, got {maximum!r}.")
    job = create_job(get_course())
    table = save_upload(job, "table") or abort(422, "Choose a table of scores.")
    task = partial(tasks.run_score_import, name=name, table=table, title=title, max_score=max_score)
    return start_job(JobInfo("Import scores", "roster"), task, job)


def build_roster_table(course: Course) -> RosterTable:
    course_grades = CourseGrades(course, with_question_grades=False)
    term_grades, warnings = {}, []
    if course_grades.collected_assignments:
        course_grades.load_term(analyze=len)
        term_grades = {grade.student_id: grade for grade in compute_term_grades(course_grades)}
        warnings = list_term_warnings(course_grades)
    rows = [
        _build_row(course_grades, student_id, term_grades.get(student_id))
        for student_id in sorted({*course_grades.registry.by_id, *term_grades})
    ]
    return RosterTable(rows, [category.name for category in course_grades.policy.categories], warnings)


def _build_row(course_grades: CourseGrades, student_id: str, term_grade: TermGrade | None) -> RosterRow:
    student = course_grades.registry.by_id.get(student_id)
    row = RosterRow(student_id, student.name if student else "", course_grades.get_section(student_id))
    if student_id in course_grades.dropped_ids:
        row.status = "dropped"
    if term_grade:
        row.status, row.percent, row.letter = term_grade.status, term_grade.percent, term_grade.letter
        row.category_percents = term_grade.category_percents
        row.notes += filter(None, [term_grade.note])
    row.notes += [
        f"Extra time on {name}: {duration / timedelta(hours=1):g} hours."
        for name, durations in course_grades.policy.extra_times.items()
        for identifier, duration in durations.items()
        if student and course_grades.registry.find_by_identifier(identifier) is student
    ]
    return row
