"""Updates an assignment's feedback pages with manual grades, comments and late penalties."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from inferlab.common.atomic import write_atomic
from inferlab.common.errors import UserError
from inferlab.common.process_pool import map_in_parallel
from inferlab.course.assignment_grades import AssignmentGrade, CourseGrades
from inferlab.course.collection.staging import RESERVED_NAMES
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.chains import has_custom_feedback
from inferlab.coursedir.locking import lock_course
from inferlab.coursedir.spec_loading import load_spec
from inferlab.feedback.notebook import format_score
from inferlab.storage.feedback_pages import PageWriter
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.marking.comments import read_feedback_comments
from inferlab.storage.submission_status import GradingState, SubmissionStatus, read_submission_statuses


@dataclass
class PageUpdate:
    updated_ids: list[str] = field(default_factory=list)  # students whose pages are up to date
    ungraded_ids: list[str] = field(default_factory=list)  # students who must be autograded first


def update_pages(
    course_grades: CourseGrades,
    assignment: str,
    student_ids: Collection[str] | None = None,
    job_count: int = 1,
) -> PageUpdate:
    """Write the pages of ``student_ids`` (None for all), and remove stale pages to prevent their release."""
    course, update = course_grades.course, PageUpdate()
    with lock_course(course):
        grades = _select_grades(course_grades, assignment, student_ids)
        current = {
            grade.submission.submission_id: grade
            for grade in grades
            if grade.submission.result_hash and not grade.submission.is_stale
        }
        with Gradebook(course) as gradebook:
            only_id = next(iter(current)) if len(current) == 1 else None
            comments = read_feedback_comments(gradebook, gradebook.read_layout(assignment), only_id)
        pages = PageWriter(course, load_spec(course, assignment))
        task = partial(_write_pages, pages, comments, current)
        job_count = 1 if has_custom_feedback(course) else job_count  # a worker may lack the course's classes
        written_ids = set(map_in_parallel(task, list(current), job_count))
        for grade in grades:
            student_id, submission = grade.student_id, grade.submission
            if submission.is_stale:
                pages.remove(student_id)
            is_written = submission.submission_id in written_ids
            if is_written and student_id != submission.submission_id:
                _copy_pages(course, submission)
            (update.updated_ids if is_written else update.ungraded_ids).append(student_id)
    return update


def _select_grades(
    course_grades: CourseGrades, assignment: str, student_ids: Collection[str] | None
) -> list[AssignmentGrade]:
    """Return the grades of ``student_ids`` and their partners, less the missing submissions."""
    grades = (
        course_grades.get_member_grades(assignment, *student_ids)
        if student_ids and len(student_ids) == 1
        else course_grades.get_grades(assignment)
    )
    return [
        grade
        for grade in grades
        if grade.submission.status is not GradingState.MISSING
        and (student_ids is None or any(s in student_ids for s in grade.submission.member_ids))
    ]


def _write_pages(
    pages: PageWriter,
    comments: Mapping[str, Mapping[str, Mapping[str, str]]],
    grades: Mapping[str, AssignmentGrade],
    submission_id: str,
) -> str | None:
    """Return ``submission_id`` if its pages are now up to date."""
    submission, late_note = grades[submission_id].submission, format_late_note(grades[submission_id])
    is_written = pages.write(
        submission_id,
        submission.result_hash,
        submission.question_grades,
        comments.get(submission_id, {}),
        late_note,
    )
    return submission_id if is_written else None


def _copy_pages(course: Course, submission: SubmissionStatus) -> None:
    """Give a member the group's pages, with the files by which nbgrader's exchange finds their own upload."""
    student_id, assignment = submission.student, submission.assignment
    paths = list(course.get_directory("feedback", submission.submission_id, assignment).glob("*.html"))
    paths += [course.get_directory("submitted", student_id, assignment) / name for name in RESERVED_NAMES]
    for path in filter(Path.exists, paths):
        target, content = (
            course.get_directory("feedback", student_id, assignment) / path.name,
            path.read_bytes(),
        )
        if not target.exists() or target.read_bytes() != content:
            write_atomic(target, content, durable=False)


def update_pages_after_grading(
    course: Course, assignment: str, student_ids: Collection[str]
) -> tuple[list[SubmissionStatus], list[str]]:
    """Apply the policy to new pages. Return all statuses, and a warning if the policy is invalid."""
    try:
        course_grades = CourseGrades(course)
        update_pages(course_grades, assignment, student_ids)
        return course_grades.get_submissions(assignment), []
    except UserError as error:  # the scores are already recorded
        warning = f"The feedback pages lack late penalties: {error}"
        return read_submission_statuses(course, assignment), [warning]


def format_late_note(grade: AssignmentGrade) -> str:
    if not grade.penalty:
        return ""
    suffix = " so far" if grade.status is GradingState.NEEDS_MARKING else ""
    return f"This work was late, so it counts as {format_score(grade.score, grade.max_score)}{suffix}."
