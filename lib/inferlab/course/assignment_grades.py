"""Assignment grades: recorded scores with the policy's late penalties and excusals applied."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from pathlib import Path

from inferlab.common.errors import UserError
from inferlab.common.process_pool import get_default_job_count, map_in_parallel
from inferlab.course.deadlines import Deadlines
from inferlab.course.groups import resolve_groups
from inferlab.course.policy import POLICY_FILE, read_policy
from inferlab.coursedir.course import Course
from inferlab.storage.attempts import (
    Attempt,
    get_archive_directory,
    get_unmatched_list_path,
    read_archived_attempts,
    read_attempt,
)
from inferlab.storage.groups import Groups
from inferlab.storage.imported_scores import get_scores_path, read_imported_scores
from inferlab.storage.students import StudentRegistry
from inferlab.storage.submission_status import GradingState, SubmissionStatus, read_submission_statuses

MIN_PARALLEL_SUBMISSIONS = 4000  # for fewer, starting workers takes longer than it saves


class GradeNote(StrEnum):
    """What the policy found about a submission. Each value is the sentence that the instructor reads."""

    NO_DUE_DATE = f"The LMS flags this as late, but {POLICY_FILE} has no due date, so it counts as on time."
    NO_SUBMISSION_TIME = "No submission time is recorded, so this counts as on time."
    TOO_LATE = "Too late to be accepted."
    LATE_WITHOUT_TIME = (
        f"The LMS flags this as late but gives no time. Run `inferlab import-times`, "
        f"or add it to [handed_in] in {POLICY_FILE}."
    )
    DRAFT = f"This is a draft, not submitted. To accept it, add it to [handed_in] in {POLICY_FILE}."
    DROPPED = "This student has dropped the course."
    OWN_UPLOAD_UNUSED = "A partner's upload counts for the group, in place of this student's own."
    OTHER_ATTEMPT_COUNTS = "Under the current due dates another attempt counts. Collect and grade again."


@dataclass
class AssignmentGrade:
    """One student's grade on one assignment. ``submission`` has the recorded score, before the policy."""

    submission: SubmissionStatus
    status: str
    score: float | None
    is_excused: bool
    due_time: datetime | None
    submission_time: datetime | None = None
    days_late: int | None = 0
    notes: list[GradeNote] = field(default_factory=list)
    has_unmatched_work: bool = False  # missing, but an unmatched upload may be this student's
    is_dropped: bool = False

    @property
    def student_id(self) -> str:
        return self.submission.student

    @property
    def max_score(self) -> float:
        return self.submission.max_score

    @property
    def is_unfinished(self) -> bool:
        return (
            self.status in (GradingState.NEEDS_MARKING, GradingState.NOT_GRADABLE) or self.has_unmatched_work
        ) and not (self.is_excused or self.is_dropped)

    @property
    def penalty(self) -> float | None:
        return (
            None
            if self.submission.score is None or self.score is None
            else self.submission.score - self.score
        )

    @property
    def percent(self) -> float | None:
        return None if self.score is None or not self.max_score else 100 * self.score / self.max_score

    @property
    def messages(self) -> list[str]:
        return [*filter(None, [self.submission.reason]), *self.notes]

    def hold_for_review(self, reason: GradeNote) -> None:
        """Set the status to ``needs-marking``, so that the score is not exported as final."""
        self.status = GradingState.NEEDS_MARKING if self.score is not None else self.status
        self.notes.append(reason)


class CourseGrades:
    """A snapshot of a course's assignment grades. Each assignment is read once, on first use.

    Without ``with_question_grades``, a submission has only its total score, which is faster to read.
    """

    def __init__(self, course: Course, *, with_question_grades: bool = True) -> None:
        self._with_question_grades = with_question_grades
        self.course, self.policy, self.registry = course, read_policy(course), StudentRegistry(course)
        self.now = datetime.now(UTC)
        self.imported_scores = read_imported_scores(course)
        self.dropped_ids = {self._resolve_id(identifier, "dropped") for identifier in self.policy.dropped_ids}
        self.overrides = {
            self._resolve_id(i, "[overrides]"): value for i, value in self.policy.overrides.items()
        }
        names = [*(self.registry.submitter_ids | self.imported_scores), *self.policy.awaited_assignments]
        names.sort(key=self._get_category_index)
        self.deadlines = {name: Deadlines(course, self.policy, self.registry, name) for name in names}
        self.collected_assignments = [name for name in names if self.list_submitters(name)]
        for name, imported in self.imported_scores.items():
            self.deadlines[name].excused_ids |= imported.excused_ids
        self.unmatched_paths = {
            a: path for a in self.deadlines if (path := get_unmatched_list_path(course, a)).exists()
        }
        self._grades: dict[str, list[AssignmentGrade]] = {}

    def _resolve_id(self, identifier: str, setting: str) -> str:
        if (student := self.registry.find_by_identifier(identifier)) is None:
            raise _make_unknown_id_error(identifier, setting)
        return student.student_id

    def list_submitters(self, assignment: str) -> list[str]:
        """Return the students who have a directory in ``submitted/`` or an imported score."""
        if imported := self.imported_scores.get(assignment):
            return list(imported.scores)
        return self.registry.submitter_ids.get(assignment, [])

    def get_section(self, student_id: str) -> str:
        student = self.registry.by_id.get(student_id)
        return student.section if student else ""

    def get_groups(self, assignment: str) -> Groups:
        return resolve_groups(self.registry, self.deadlines[assignment])

    def _get_category_index(self, assignment: str) -> int:
        """Return the sort key that lists assignments in the policy's order, with the final last."""
        category = self.policy.get_category(assignment)
        return self.policy.categories.index(category) if category else len(self.policy.categories)

    def require_collected_assignments(self) -> list[str]:
        """Return the assignments that have submissions. Raises UserError if there are none."""
        if not self.collected_assignments:
            raise UserError("No submissions have been collected yet. Run `inferlab collect HW ZIP` first.")
        return self.collected_assignments

    def list_warnings(self, assignments: list[str]) -> list[str]:
        """Return warnings about conditions that may affect many grades of ``assignments``."""
        warnings = []
        for assignment in assignments:
            warnings += self.deadlines[assignment].warnings
            if path := self.unmatched_paths.get(assignment):
                is_imported = assignment in self.imported_scores
                remedy = "Correct the table and import it again" if is_imported else "Collect it with --match"
                warnings.append(
                    f"{assignment}: the work listed in {path} matched no student. {remedy}, "
                    "or delete that list if it belongs to no student."
                )
            notes = Counter(note for grade in self.get_grades(assignment) for note in grade.notes)
            warnings += [
                f"{assignment}, {notes[note]} of the class: {note}"
                for note in (GradeNote.NO_DUE_DATE, GradeNote.NO_SUBMISSION_TIME)
                if notes[note]
            ]
        return warnings

    def get_grades(self, assignment: str) -> list[AssignmentGrade]:
        if assignment not in self._grades:
            self._grades[assignment] = self._compute_grades(assignment)
        return self._grades[assignment]

    def get_member_grades(self, assignment: str, student_id: str) -> list[AssignmentGrade]:
        """Return the grades of a student and any partners, without reading the rest of the class."""
        submission_id = self.get_groups(assignment).get_submission_id(student_id)
        return [
            grade
            for grade in self._compute_grades(assignment, submission_id)
            if student_id in grade.submission.member_ids
        ]

    def _compute_grades(self, assignment: str, submission_id: str | None = None) -> list[AssignmentGrade]:
        # Ignoring a misspelled id would silently change a grade.
        if unknown_ids := self.deadlines[assignment].unknown_ids:
            raise _make_unknown_id_error(unknown_ids[0], assignment)
        resubmitted_ids = {
            directory.name for directory in get_archive_directory(self.course, assignment).glob("*")
        }
        get_directory = self.course.bind_directory("submitted", assignment)
        return [
            self._compute_grade(submission, get_directory, submission.submission_id in resubmitted_ids)
            for submission in self._read_statuses(assignment, submission_id)
            if submission.student not in self.dropped_ids or submission.status is not GradingState.MISSING
        ]

    def _read_statuses(self, assignment: str, submission_id: str | None) -> list[SubmissionStatus]:
        has_submissions = bool(self.registry.submitter_ids.get(assignment))
        if assignment in self.imported_scores and has_submissions:
            raise UserError(
                f"{assignment} has both submissions and imported scores. Delete "
                f"{get_scores_path(self.course, assignment)}, and import them under another name."
            )
        if imported := self.imported_scores.get(assignment):
            return [
                imported.build_status(student_id, assignment) for student_id in sorted(self.registry.by_id)
            ]
        if assignment in self.policy.awaited_assignments:
            return []
        read_statuses = partial(
            read_submission_statuses, self.course, assignment, with_question_grades=self._with_question_grades
        )
        if not has_submissions:  # an archived course, whose groups are known only from its results
            return read_statuses()
        return read_statuses(self.get_groups(assignment), submission_id=submission_id)

    def get_submissions(self, assignment: str) -> list[SubmissionStatus]:
        return [grade.submission for grade in self.get_grades(assignment)]

    def load_term[T](self, analyze: Callable[[list[SubmissionStatus]], T]) -> dict[str, T]:
        """Read all collected assignments, in parallel if large, and return ``analyze``'s result for each.

        Question grades are discarded after ``analyze`` has run: a large term has half a million.
        """
        submission_count = sum(map(len, self.registry.submitter_ids.values()))
        job_count = get_default_job_count() if submission_count >= MIN_PARALLEL_SUBMISSIONS else 1
        task, analyses = partial(_load_assignment, self, analyze), {}
        for name, grades, analysis in map_in_parallel(task, self.require_collected_assignments(), job_count):
            self._grades[name], analyses[name] = grades, analysis
        return analyses

    def _compute_grade(
        self, submission: SubmissionStatus, get_directory: Callable[[str], Path], has_other_attempts: bool
    ) -> AssignmentGrade:
        student_id, deadlines = submission.student, self.deadlines[submission.assignment]
        is_excused, due_time = student_id in deadlines.excused_ids, deadlines.get_due_time(student_id)
        grade = AssignmentGrade(submission, submission.status, submission.score, is_excused, due_time)
        if submission.status is GradingState.MISSING:
            grade.has_unmatched_work = submission.assignment in self.unmatched_paths
            return grade
        if student_id in self.dropped_ids:
            grade.is_dropped = True
            grade.notes.append(GradeNote.DROPPED)
        if student_id != submission.submission_id:
            if get_directory(student_id).exists():
                grade.notes.append(GradeNote.OWN_UPLOAD_UNUSED)
            student_id = submission.submission_id
        directory = get_directory(student_id)
        is_imported = submission.assignment in self.imported_scores
        attempt = Attempt(is_late=False) if is_imported else read_attempt(directory, submission.timestamp)
        grade.submission_time = deadlines.get_counted_time(student_id, attempt)
        grade.days_late = deadlines.count_late_days(student_id, attempt)
        _apply_late_penalty(grade, attempt, deadlines)
        if deadlines.is_unaccepted_draft(student_id, attempt):
            grade.hold_for_review(GradeNote.DRAFT)
        if has_other_attempts:
            attempts = {directory: attempt} | read_archived_attempts(
                self.course, student_id, submission.assignment
            )
            if deadlines.select_attempt(student_id, attempts) != directory:
                grade.hold_for_review(GradeNote.OTHER_ATTEMPT_COUNTS)
        return grade


def _make_unknown_id_error(identifier: str, setting: str) -> UserError:
    return UserError(
        f"{POLICY_FILE} names {identifier!r} under {setting}, but no single student has "
        "that id. Correct it, or add the class with `inferlab roster FILE`."
    )


def _load_assignment[T](
    course_grades: CourseGrades, analyze: Callable[[list[SubmissionStatus]], T], assignment: str
) -> tuple[str, list[AssignmentGrade], T]:
    grades = course_grades.get_grades(assignment)
    analysis = analyze(course_grades.get_submissions(assignment))
    for grade in grades:
        grade.submission.question_grades = []
    return assignment, grades, analysis


def _apply_late_penalty(grade: AssignmentGrade, attempt: Attempt, deadlines: Deadlines) -> None:
    """Deduct the late penalty from the total score, manual grades included."""
    category, late_day_count = deadlines.category, grade.days_late
    if attempt.is_late and grade.due_time is None:
        grade.notes.append(GradeNote.NO_DUE_DATE)
    if grade.due_time and grade.submission_time is None and attempt.is_late is None:
        grade.notes.append(GradeNote.NO_SUBMISSION_TIME)
    if grade.score is None:
        return
    if category is None or grade.due_time is None:  # the penalty is from nbgrader's late submission plugin
        penalty = grade.submission.late_penalty if late_day_count != 0 else 0
    elif deadlines.is_too_late(grade.submission.submission_id, attempt):
        penalty = grade.score
        grade.notes.append(GradeNote.TOO_LATE)
        if not grade.submission.is_stale:  # manual grading cannot change the 0
            grade.status = GradingState.GRADED
    elif late_day_count is None:
        penalty = 0
        grade.hold_for_review(GradeNote.LATE_WITHOUT_TIME)
    else:
        penalty = late_day_count * category.late_penalty / 100 * grade.max_score
    grade.score -= min(penalty, max(grade.score, 0))
