"""Feedback as a zip, with file names that the LMS routes to the students."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from inferlab.common.errors import UserError
from inferlab.common.process_pool import get_default_job_count, map_in_parallel
from inferlab.common.submission_files import Files
from inferlab.course.assignment_grades import AssignmentGrade, CourseGrades
from inferlab.course.exports.destination import check_output, write_output
from inferlab.course.page_updates import format_late_note, update_pages
from inferlab.course.solutions import is_published, read_solutions
from inferlab.coursedir.course import Course
from inferlab.engine.result import SubmissionResult
from inferlab.feedback.notebook import build_graded_cells, format_score, render_notebook
from inferlab.storage.attempts import read_attempt
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.marking.comments import read_feedback_comments
from inferlab.storage.students import format_name_list
from inferlab.storage.submission_status import GradingState

MIN_PARALLEL_SUBMISSIONS = 200  # for fewer, starting workers takes longer than it saves

type Comments = dict[str, dict[str, str]]  # by notebook and cell


def export_feedback(course: Course, assignment: str, output: Path) -> list[str]:
    """Zip the feedback of fully graded submissions, with any published solutions. Returns messages."""
    check_output(course, output, (".zip",))
    if output.suffix.lower() != ".zip":
        raise UserError("Feedback is a zip. Name it, as in --output feedback.zip.")
    with_solutions = is_published(course, assignment)
    course_grades, skipped_ids = CourseGrades(course), defaultdict(list)
    is_large_class = len(course_grades.list_submitters(assignment)) >= MIN_PARALLEL_SUBMISSIONS
    job_count = get_default_job_count() if is_large_class else 1
    ungraded_ids = set(update_pages(course_grades, assignment, job_count=job_count).ungraded_ids)
    # An LMS shows the reply to a group's upload to every member.
    shared_ids = {group.submission_id for group in course_grades.deadlines[assignment].groups}
    with Gradebook(course) as gradebook:
        comments = read_feedback_comments(gradebook, gradebook.read_layout(assignment))
    grades = []
    for grade in course_grades.get_grades(assignment):
        if grade.status in (GradingState.MISSING, GradingState.NEEDS_MARKING):
            skipped_ids[grade.status].append(grade.student_id)
        elif grade.student_id in ungraded_ids:
            skipped_ids[f"until `inferlab grade {assignment}`"].append(grade.student_id)
        else:
            grades.append(grade)
    lms_files: dict[str, Files] = {}
    undeliverable_files: dict[str, Files] = {}
    build_files = _FeedbackBuilder(course, grades, comments, shared_ids, with_solutions)
    for index, is_deliverable, files in sorted(map_in_parallel(build_files, range(len(grades)), job_count)):
        (lms_files if is_deliverable else undeliverable_files)[grades[index].student_id] = files
    if not (student_count := len(lms_files) + len(undeliverable_files)):
        raise UserError(
            f"No submission of {assignment} is fully graded. `inferlab status` shows the next step."
        )
    messages = [
        f"Feedback for {student_count} students{', with worked solutions' if with_solutions else ''}."
    ]
    if lms_files and undeliverable_files:
        second_output = output.with_stem(f"{output.stem}-to-send")
        check_output(course, second_output, (".zip",))
        _write_zip(second_output, undeliverable_files.values())
        messages.append(
            f"The LMS cannot return feedback to {format_name_list(list(undeliverable_files))}. "
            f"Send it to them from {second_output}."
        )
    _write_zip(output, (lms_files or undeliverable_files).values())
    return messages + [
        f"Left out, {status}: {format_name_list(student_ids)}" for status, student_ids in skipped_ids.items()
    ]


@dataclass(frozen=True)
class _FeedbackBuilder:
    course: Course
    grades: list[AssignmentGrade]
    comments: dict[str, Comments]  # by submission id
    shared_ids: set[str]  # the submissions whose reply goes to a whole group
    with_solutions: bool

    def __call__(self, index: int) -> tuple[int, bool, Files]:
        """Return ``index``, whether the LMS can deliver the files of ``grades[index]``, and those files."""
        course, grade = self.course, self.grades[index]
        assignment, submission_id = grade.submission.assignment, grade.submission.submission_id
        solutions = read_solutions(course, assignment, grade.student_id) if self.with_solutions else {}
        sender_id = submission_id if submission_id in self.shared_ids else grade.student_id
        comments = self.comments.get(submission_id, {})
        if files := _build_lms_files(course, grade, sender_id, comments, solutions):
            return index, True, files
        return index, False, _build_pages(course, grade, solutions, f"{grade.student_id}/")


def _write_zip(output: Path, file_sets: Iterable[Files]) -> None:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zip_file:
        for name, content in dict(item for files in file_sets for item in files.items()).items():
            zip_file.writestr(name, content)
    write_output(output, buffer.getvalue())


def _build_lms_files(
    course: Course, grade: AssignmentGrade, sender_id: str, comments: Comments, solutions: Files
) -> Files:
    """Return the feedback under the names that the LMS delivers, or nothing if it cannot deliver any."""
    assignment = grade.submission.assignment
    reply_to = read_attempt(course.get_directory("submitted", sender_id, assignment)).reply_to
    if reply_to.endswith("/"):
        return _build_pages(course, grade, solutions, reply_to)
    # Canvas gives a returned file the submitted file's name, so the file type must match.
    if reply_to.lower().endswith(".ipynb"):
        return {reply_to: _build_notebook(course, grade, comments, solutions)}
    if reply_to.lower().endswith(".zip"):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as zip_file:
            zip_file.writestr(
                f"{assignment}-feedback.ipynb", _build_notebook(course, grade, comments, solutions)
            )
        return {reply_to: buffer.getvalue()}
    return {}


def _build_pages(course: Course, grade: AssignmentGrade, solutions: Files, prefix: str) -> Files:
    directory = course.get_directory("feedback", grade.student_id, grade.submission.assignment)
    # A renamed notebook's page is there under two names.
    names = {page.read_bytes(): page.stem for page in sorted(directory.glob("*.html"))}
    pages = {f"{name}-feedback.html": content for content, name in names.items()}
    return {prefix + name: content for name, content in (pages | solutions).items()}


def _build_notebook(course: Course, grade: AssignmentGrade, comments: Comments, solutions: Files) -> bytes:
    submission = grade.submission
    student_id, assignment, recipients = (
        submission.submission_id,
        submission.assignment,
        ", ".join(submission.member_ids),
    )
    if submission.status is GradingState.NOT_GRADABLE:
        summary = [f"This could not be graded: {submission.reason}. Please tell your instructor."]
        return render_notebook(recipients, assignment, summary, [], solutions.values())
    directory = course.get_directory("autograded", student_id, assignment)
    result = SubmissionResult.load(directory) or SubmissionResult(student_id, assignment)
    names = dict.fromkeys(question.notebook for question in result.questions)
    notebooks = {name: json.loads((directory / f"{name}.ipynb").read_bytes()) for name in names}
    cells = build_graded_cells(result, notebooks, submission.question_grades, comments)
    score = format_score(submission.score, submission.max_score)
    summary = [f"**{score}**", format_late_note(grade), *result.notes]
    return render_notebook(recipients, assignment, summary, cells, solutions.values())
