"""The grade command."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from typer import Option, Typer

from inferlab.cli.arguments import Assignment, open_course
from inferlab.cli.output import create_progress_reporter, print_lines
lazy from inferlab.course.page_updates import update_pages_after_grading
lazy from inferlab.coursedir.course import Course
lazy from inferlab.grading.batch import grade_assignment
lazy from inferlab.storage.recording import format_changes
lazy from inferlab.storage.students import format_name_list
lazy from inferlab.storage.submission_status import GradingState

app = Typer()

MAX_LISTED_STUDENTS = 6


@app.command("grade")
def run_grade(
    assignment: Assignment,
    student_ids: Annotated[
        list[str] | None, Option("--student", help="Grade only this student. Repeatable.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Regrade unchanged submissions too.")] = False,
    jobs: Annotated[int | None, Option(min=1, help="Worker processes. By default, one per core.")] = None,
    no_sandbox: Annotated[
        bool, Option("--no-sandbox", help="Run students' code with all of your permissions.")
    ] = False,
) -> None:
    """Autograde new and changed submissions: scores into gradebook.db, pages into feedback/."""
    course = open_course()
    grade_and_summarize(
        course,
        course.require_assignment(assignment),
        students=student_ids or None,
        force=force,
        jobs=jobs,
        isolation="off" if no_sandbox else "required",
    )


def grade_and_summarize(course: Course, assignment: str, **options: Any) -> None:
    """Grade a batch with ``options``, update its feedback pages, and print what needs the instructor."""
    summary = grade_assignment(
        course, assignment, progress=create_progress_reporter(f"Grading {assignment}"), **options
    )
    selected_ids = set(summary.student_ids)
    submissions, page_warnings = update_pages_after_grading(course, assignment, selected_ids)
    if options.get("students"):
        submissions = [submission for submission in submissions if submission.student in selected_ids]
    status_counts = Counter(submission.status for submission in submissions)
    statuses = ", ".join(f"{count} {status}" for status, count in status_counts.most_common())
    print(f"{assignment}: ran {summary.run_count} of {len(selected_ids)} submissions. Now {statuses}.")
    if summary.changes:
        print("The regrade changed these scores:")
    print_lines(*(f"  {line}" for line in format_changes(summary.changes)))
    _print_reasons(
        "These need manual grading or review (run `inferlab serve`):",
        ((s.reason, s.student) for s in submissions if s.status is GradingState.NEEDS_MARKING),
    )
    _print_reasons(
        "These are not gradable, which is not a score of 0:",
        ((s.reason, s.student) for s in submissions if s.status is GradingState.NOT_GRADABLE),
    )
    _print_reasons(
        "These flags are for your information, and change no score:",
        ((str(flag), s.student) for s in submissions for flag in s.instructor_flags),
    )
    print_lines(*(f"Warning: {warning}" for warning in summary.warnings + page_warnings))


def _print_reasons(heading: str, reasons: Iterable[tuple[str, str]]) -> None:
    """Print each reason once, with its students. ``reasons`` holds pairs of a reason and a student id."""
    ids_by_reason = defaultdict(list)
    for reason, student_id in reasons:
        ids_by_reason[reason].append(student_id)
    if ids_by_reason:
        print(heading)
    for reason, student_ids in ids_by_reason.items():
        print_lines(f"  {reason} ({format_name_list(student_ids, MAX_LISTED_STUDENTS)})")
