"""Grades one student's submission in a worker process, and saves the result."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from inferlab.common.errors import NotGradableError
from inferlab.common.reasons import NotGradableCause, NotGradableCode, ReviewCode
from inferlab.common.submission_files import (
    SECRET_FILE,
    TIMESTAMP_FILE,
    Files,
    compute_directory_signature,
    hash_submission,
    read_exchange_files,
    read_submission,
)
from inferlab.coursedir.course import Course
from inferlab.coursedir.reference_run import ReferenceRun
from inferlab.coursedir.spec_loading import select_notebooks
from inferlab.engine.result import SubmissionResult
from inferlab.engine.runner import CustomSteps, RunSettings
from inferlab.engine.submission import GradedSubmission, grade_submission
from inferlab.execution.launchers import Launcher
from inferlab.feedback.autograded_directory import save_autograded_directory
from inferlab.notebooks.spec import AssignmentSpec

TRANSIENT_REVIEW_CODES = (ReviewCode.INTERRUPTED, ReviewCode.NOT_SELECTED)


@dataclass(frozen=True)
class SubmissionGrader:
    course: Course
    spec: AssignmentSpec
    launcher: Launcher
    reference: ReferenceRun
    class_ids: frozenset[str] = frozenset()  # of every student of the course
    partner_ids: dict[str, list[str]] = field(default_factory=dict)  # by submission id
    kernel_mismatches: dict[str, str] = field(default_factory=dict)  # see find_kernel_mismatches
    custom_steps: CustomSteps | None = None
    kernel_hash: str = ""

    @cached_property
    def settings(self) -> RunSettings:
        settings = self.reference.build_settings(self.course, self.launcher, self.class_ids)
        return replace(settings, custom_steps=self.custom_steps)

    def __call__(self, student_id: str) -> tuple[SubmissionResult, str]:
        """Grade and save one submission. Return its result and its directory's signature when read."""
        spec, directory = self.spec, self.course.get_directory("submitted", student_id, self.spec.name)
        signature = compute_directory_signature(directory)
        output_directory = self.course.get_directory("autograded", student_id, spec.name)
        # Stock feedback would print the rubrics, so they are saved only where our page replaces it.
        rubrics = self.course.get_setting("Inferlab.engine", False)
        ignored_patterns = self.course.get_setting("CourseDirectory.ignore", [])
        partner_ids = self.partner_ids.get(student_id, [])
        try:
            files = read_submission(directory, spec.files, ignored_patterns)
            settings = replace(
                self.settings, skipped_notebooks=self._list_skipped_notebooks(output_directory)
            )
            graded = grade_submission(spec, files, student_id, settings, partner_ids)
            if ignored_patterns:  # the freshness check hashes the ignored files too
                is_unmodified = signature == compute_directory_signature(directory)
                graded.result.submission_hash = hash_submission(directory) if is_unmodified else ""
            graded.result.kernel_hash = self.kernel_hash
            self._add_review_reasons(graded.result, self._select_kernel_mismatches(graded, files))
            save_autograded_directory(graded, spec, files, output_directory, rubrics=rubrics)
        except NotGradableError as error:
            return save_failure(self.course, spec, student_id, partner_ids, error.cause), signature
        except Exception as error:  # one submission never stops the batch
            cause = NotGradableCode.GRADER_ERROR.with_fields(error=f"{error!r:.200}")
            return save_failure(self.course, spec, student_id, partner_ids, cause), signature
        return graded.result, signature

    def record_worker_loss(self, student_id: str) -> tuple[SubmissionResult, str]:
        """Replace ``__call__`` for a submission whose worker the system keeps killing."""
        directory = self.course.get_directory("submitted", student_id, self.spec.name)
        cause, partner_ids = NotGradableCode.WORKER_KILLED.with_fields(), self.partner_ids.get(student_id, [])
        result = save_failure(self.course, self.spec, student_id, partner_ids, cause)
        return result, compute_directory_signature(directory)

    def _list_skipped_notebooks(self, output_directory: Path) -> frozenset[str]:
        """Return those that ``--notebook`` excludes. One with scores is run, to keep them current."""
        names = {template.name for template in self.spec.templates}
        if not (excluded := names - set(select_notebooks(self.course, self.spec))):
            return frozenset()
        previous = SubmissionResult.load(output_directory)
        skipped_before = previous.list_skipped_notebooks() if previous else set()
        return frozenset(
            name
            for name in excluded
            if name in skipped_before or not (output_directory / f"{name}.ipynb").exists()
        )

    def _select_kernel_mismatches(self, graded: GradedSubmission, files: Files) -> dict[str, str]:
        """Return none for a submission with no code of the student's, which no kernel would score higher."""
        if not self.kernel_mismatches:
            return {}
        has_own_files = any(
            content != self.spec.files.get(name)
            for name, content in files.items()
            if not name.endswith(".ipynb") and name not in (TIMESTAMP_FILE, SECRET_FILE)
        )
        has_own_cells = any(cell.has_student_content for run in graded.runs for cell in run.repaired.cells)
        return self.kernel_mismatches if has_own_files or has_own_cells else {}

    def _add_review_reasons(self, result: SubmissionResult, kernel_mismatches: dict[str, str]) -> None:
        """Request review of a question if the test or the machine, and not the student, may be at fault."""
        for question in result.questions:
            if question.review_reason and question.review_reason.code in TRANSIENT_REVIEW_CODES:
                result.tests_hash = ""  # so that the next run retries
            if question.score == question.max_score or question.is_unanswered:
                continue
            if question.score is not None and (kernel := kernel_mismatches.get(question.notebook)):
                question.request_review(ReviewCode.OTHER_KERNEL.with_fields(kernel=kernel))
                result.tests_hash = ""
            if question.key in self.reference.failed_questions:
                question.request_review(ReviewCode.MODEL_SOLUTION_FAILS.with_fields())
                if self.reference.environment_error:
                    result.tests_hash = ""


def save_failure(
    course: Course, spec: AssignmentSpec, student_id: str, partner_ids: list[str], cause: NotGradableCause
) -> SubmissionResult:
    """Save a submission as not gradable. With no tests_hash, it is tried again next time."""
    directory = course.get_directory("submitted", student_id, spec.name)
    result = SubmissionResult(
        student_id, spec.name, hash_submission(directory), spec.source_hash, not_gradable_cause=cause
    )
    result.partner_ids = partner_ids
    save_autograded_directory(
        GradedSubmission(result),
        spec,
        read_exchange_files(directory),
        course.get_directory("autograded", student_id, spec.name),
        rubrics=False,
    )
    return result
