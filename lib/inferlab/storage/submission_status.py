"""Each student's grading state and score on an assignment, read from the gradebook."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from inferlab.common.reasons import Flag
from inferlab.coursedir.course import Course
from inferlab.coursedir.freshness import Freshness, check_freshness, compute_source_hash
from inferlab.coursedir.source_files import read_source
from inferlab.coursedir.spec_loading import load_spec
from inferlab.engine.question_grade import QuestionGrade
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_rows import GradeRow
from inferlab.storage.gradebook_schema import RecordedResult
from inferlab.storage.groups import Groups
from inferlab.storage.manual_grades import KeyedGrade
from inferlab.storage.review import build_question_grades, compute_final_scores


class GradingState(StrEnum):
    """The values are those of the export's ``status`` column."""

    GRADED = "graded"
    NEEDS_MARKING = "needs-marking"
    MISSING = "missing"
    NOT_GRADABLE = "not-gradable"


@dataclass
class SubmissionStatus:
    student: str
    assignment: str
    status: GradingState
    score: float | None  # before any policy; the points so far while it needs marking
    max_score: float
    timestamp: datetime | None = None  # UTC
    reason: str = ""
    instructor_flags: list[Flag] = field(default_factory=list)
    freshness: Freshness = Freshness.CURRENT
    late_penalty: float = 0  # from nbgrader's late submission plugin
    question_grades: list[QuestionGrade] = field(default_factory=list)
    variant_id: str | None = None  # the id whose variant was graded
    result_hash: str = ""  # empty unless inferlab graded it
    submission_id: str = ""  # the member under whose id the work is stored and marked; by default ``student``
    member_ids: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.submission_id = self.submission_id or self.student
        self.member_ids = self.member_ids or (self.student,)

    @property
    def is_stale(self) -> bool:
        return self.freshness is Freshness.STALE


def read_submission_statuses(
    course: Course,
    assignment: str,
    groups: Groups | None = None,
    *,
    submission_id: str | None = None,
    with_question_grades: bool = True,
) -> list[SubmissionStatus]:
    """Return the status of each student who is in the gradebook or has a directory for this assignment.

    The members of a group share its scores. ``groups`` defaults to those that were graded.
    With ``submission_id``, only that submission's members are read.
    Without ``with_question_grades``, each ``question_grades`` is empty, which is faster.
    """
    with Gradebook(course) as gradebook:
        layout, results = gradebook.read_layout(assignment), gradebook.read_results(assignment, submission_id)
        enrolled = gradebook.read_student_ids()
        submissions = gradebook.read_submissions(layout)
        grades = (
            gradebook.read_grades(layout, submission_id, with_comments=with_question_grades)
            if submissions
            else {}
        )
        superseded = gradebook.read_superseded_grades(assignment, submission_id)
    max_scores = [question.counted_max_score for question in layout.questions]
    max_score = sum(max_scores) if max_scores else load_spec(course, assignment).max_score
    source_hash = compute_source_hash(course, assignment, read_source(course, assignment)) if results else ""
    layout_hash, submitted = layout.compute_hash(), set(course.list_submitters(assignment))
    groups, statuses = groups or Groups.from_results(results), []
    get_directory = course.bind_directory("submitted", assignment)
    student_ids = [s for s in enrolled | submitted if submission_id in (None, s)]
    for student_id in groups.filter_submission_ids(student_ids):
        submission = SubmissionStatus(student_id, assignment, GradingState.MISSING, None, max_score)
        result = results.get(student_id)
        if student_id in submissions and not (result and result.is_withdrawn):
            submission.timestamp, submission.late_penalty = submissions[student_id]
            if result:
                _apply_result(submission, result)
            if submission.status is not GradingState.NOT_GRADABLE:
                history = superseded.get(student_id, {})
                _apply_grades(submission, grades[student_id], result, history, with_question_grades)
        if submission.status == GradingState.MISSING:
            submission.freshness = Freshness.STALE if student_id in submitted else Freshness.CURRENT
        elif result and submitted:  # stock nbgrader stores no hashes, and an archived course no submissions
            directory = get_directory(student_id)
            if student_id in submitted or not directory.exists():  # otherwise the student is excluded
                submission.freshness = check_freshness(
                    result, source_hash, directory, result.directory_signature
                )
                if result.layout_hash != layout_hash:  # the gradebook has the questions of another source
                    submission.freshness = Freshness.STALE
                if result.partner_ids != groups.get_partner_ids(student_id):
                    submission.freshness = Freshness.STALE
        if submission.is_stale:
            submission.status, submission.score = GradingState.NEEDS_MARKING, submission.score or 0
            submission.reason = (
                f"not graded since the work or the tests last changed: run `inferlab grade {assignment}`"
            )
        submission.member_ids = groups.get_member_ids(student_id)
        statuses += [
            submission,
            *(replace(submission, student=s) for s in groups.get_partner_ids(student_id)),
        ]
    return sorted(statuses, key=lambda submission: submission.student)


def _apply_result(submission: SubmissionStatus, result: RecordedResult) -> None:
    submission.instructor_flags = result.flags + result.copy_flags
    submission.variant_id, submission.result_hash = result.variant_id, result.result_hash
    if result.not_gradable_cause:
        submission.status, submission.reason = GradingState.NOT_GRADABLE, str(result.not_gradable_cause)


def _apply_grades(
    submission: SubmissionStatus,
    rows: list[GradeRow],
    result: RecordedResult | None,
    superseded: dict[str, list[KeyedGrade]],
    with_question_grades: bool,
) -> None:
    pending = defaultdict(list)
    if with_question_grades or (scores := compute_final_scores(rows, result, superseded)) is None:
        question_grades = build_question_grades(rows, result, superseded)
        submission.question_grades = question_grades if with_question_grades else []
        scores = [grade.score for grade in question_grades]
        for grade in question_grades:
            if grade.pending:
                pending[str(grade.review_reason)].append(grade.question)
    submission.score = round(sum(score or 0 for score in scores), 9)
    submission.status = GradingState.NEEDS_MARKING if pending else GradingState.GRADED
    submission.reason = "; ".join(f"{', '.join(names)}: {reason}" for reason, names in pending.items())
