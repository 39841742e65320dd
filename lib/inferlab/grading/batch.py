"""Grades a class: workers grade submissions, and only this process writes the gradebook and the pages."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field

lazy import nbformat
lazy from nbgrader.converters import Autograde
lazy from nbgrader.preprocessors import AssignLatePenalties

from inferlab.common.errors import NotGradableError, UserError
from inferlab.common.process_pool import get_default_job_count, map_in_parallel
from inferlab.common.reasons import NotGradableCode
from inferlab.common.submission_files import compute_directory_signature
from inferlab.course.groups import load_groups
from inferlab.coursedir.configuration import call_course_code
from inferlab.coursedir.conversion import check_autograde_settings, run_convert_hook, set_permissions
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.chains import list_grading_steps
from inferlab.coursedir.freshness import Freshness, check_freshness
from inferlab.coursedir.isolation import Isolation, start_launcher
from inferlab.coursedir.kernelspec import (
    KERNEL_ADVICE,
    compute_kernel_hash,
    describe_interpreters,
    describe_kernel_mismatches,
    find_kernel_mismatches,
)
from inferlab.coursedir.locking import lock_course
from inferlab.coursedir.source_files import describe_unreleased_notebooks
from inferlab.coursedir.spec_loading import load_spec, select_notebooks
from inferlab.engine.result import RESULT_FILE, SubmissionResult
from inferlab.execution.launchers import Launcher
from inferlab.grading.copy_detection import CopyDetector
from inferlab.notebooks.spec import AssignmentSpec
from inferlab.storage.groups import Groups, read_groups
lazy from inferlab.course.similarity.detection import detect_similarity
lazy from inferlab.coursedir.custom_steps.autograding import AutogradeSteps
lazy from inferlab.coursedir.custom_steps.exporters import SILENT_LOGGER, build_resources, create_exporter
lazy from inferlab.coursedir.reference_run import ReferenceRun
lazy from inferlab.grading.submission_grader import SubmissionGrader, save_failure
lazy from inferlab.storage.feedback_pages import PageWriter
lazy from inferlab.storage.gradebook import Gradebook
lazy from inferlab.storage.marking.comments import read_feedback_comments
lazy from inferlab.storage.question_definition import define_questions
lazy from inferlab.storage.recording import Recorder, ScoreChange
lazy from inferlab.storage.review import build_question_grades

type ScoreChanges = list[ScoreChange]  # lazily evaluated, so that the dataclass does not load the gradebook
type ProgressReporter[T] = Callable[[Iterable[T], int], Iterable[T]]


@dataclass
class BatchSummary:
    student_ids: list[str]
    run_count: int = 0
    warnings: list[str] = field(default_factory=list)
    changes: ScoreChanges = field(default_factory=list)


def grade_assignment(
    course: Course,
    assignment: str,
    *,
    students: list[str] | None = None,
    force: bool = False,
    isolation: Isolation = "required",
    jobs: int | None = None,
    progress: ProgressReporter[tuple[SubmissionResult, str]] = lambda results, total: results,
) -> BatchSummary:
    """Grade the submissions whose work, tests or kernel have changed, or with ``force`` all of them.

    Each new result gets its pages. Late penalties reach them through ``course.page_updates``.
    """
    submitter_ids = course.list_submitters(assignment)
    submitted_directory = course.get_step_directory("submitted")
    misplaced_paths = [
        path
        for path in submitted_directory.glob(f"*/*{assignment}*.ipynb")
        if path.parent.name not in submitter_ids
    ]
    if not submitter_ids:
        raise UserError(
            f"There is no work in {course.get_directory('submitted', '<student>', assignment)}. "
            f"Run `inferlab collect {assignment} ZIP`, or `inferlab simulate {assignment}` to try it out."
        )
    groups = _load_groups(course, assignment)
    submitter_ids = groups.filter_submission_ids(submitter_ids)
    students = students and list(dict.fromkeys(map(groups.get_submission_id, students)))
    if unknown_ids := sorted(set(students or ()) - set(submitter_ids)):
        raise UserError(f"{unknown_ids[0]!r} has no directory for {assignment} in submitted/. Check the id.")
    check_autograde_settings(course)
    has_steps = list_grading_steps(course) or course.is_configured("LimitOutput")
    steps = AutogradeSteps(course, assignment) if has_steps else None
    summary = BatchSummary(students or submitter_ids, warnings=steps.check_chains() if steps else [])
    if not course.get_setting("Autograde.create_student", True):
        _exclude_unknown_students(course, summary)
    selected_ids = set(summary.student_ids)
    summary.warnings += [
        f"{path} is in no assignment's directory, so it is not graded." for path in misplaced_paths
    ]
    with lock_course(course):
        spec = load_spec(course, assignment, check_kernel=True)
        select_notebooks(course, spec)  # refuses a pattern that matches none
        summary.warnings += describe_unreleased_notebooks(course, assignment)
        # Computed before the files are hashed, so that any later change invalidates the signature.
        signatures = {
            student_id: compute_directory_signature(course.get_directory("submitted", student_id, assignment))
            for student_id in submitter_ids
            if student_id in selected_ids
        }
        pending_ids = [*signatures] if force else _list_pending_ids(course, spec, groups, signatures, summary)
        # The fork server starts first, and loads its libraries while this process loads the gradebook's.
        with (
            start_launcher(course, spec, isolation) if pending_ids else nullcontext() as wait_for_launcher,
            Gradebook(course) as gradebook,
        ):
            define_questions(gradebook, spec)
            writer = _ResultWriter(gradebook, spec, groups, steps)
            writer.record_saved_results(submitter_ids, set(pending_ids), signatures)
            for student_id in pending_ids:
                run_convert_hook(course, "Autograde", "pre", assignment, student_id)
            if wait_for_launcher:
                class_ids = frozenset([*submitter_ids, *gradebook.read_student_ids()])
                results = _grade_submissions(
                    course,
                    spec,
                    pending_ids,
                    wait_for_launcher(),
                    jobs or get_default_job_count(),
                    summary,
                    class_ids,
                    groups,
                    steps,
                )
                for result, directory_signature in progress(results, len(pending_ids)):
                    writer.record(result, directory_signature)
                    summary.run_count += 1
            writer.record_replaced_uploads(selected_ids)
            if students is None:
                writer.record_withdrawals(submitter_ids)
            writer.record_copies()
            summary.changes = writer.recorder.changes
        has_late_plugin = any(map(course.is_configured, ("LateSubmissionPlugin", "AssignLatePenalties")))
        # A due date or an extension can change without a regrade. A custom step may have set the penalty.
        if has_late_plugin and not (steps and steps.has_custom_steps_after_recording()):
            call_course_code(course.root, lambda: _assign_late_penalties(course, spec, summary.student_ids))
        for student_id in pending_ids:
            set_permissions(course, "Autograde", course.get_directory("autograded", student_id, assignment))
            run_convert_hook(course, "Autograde", "post", assignment, student_id)
    return summary


def _exclude_unknown_students(course: Course, summary: BatchSummary) -> None:
    with Gradebook(course) as gradebook:
        known_ids = gradebook.read_student_ids()
    summary.warnings += [
        f"{student_id!r} is not graded: it is not in the gradebook, and c.Autograde.create_student is False."
        for student_id in summary.student_ids
        if student_id not in known_ids
    ]
    summary.student_ids = [student_id for student_id in summary.student_ids if student_id in known_ids]


def _load_groups(course: Course, assignment: str) -> Groups:
    try:
        return load_groups(course, assignment)
    except UserError:  # an invalid policy does not stop grading, and the page update reports it
        return read_groups(course, assignment)


class _ResultWriter:
    """Writes one run's results into the gradebook and the pages."""

    def __init__(
        self, gradebook: Gradebook, spec: AssignmentSpec, groups: Groups, steps: AutogradeSteps | None
    ) -> None:
        self._steps = steps
        self._gradebook, self._course, self._spec, self._groups = gradebook, gradebook.course, spec, groups
        self.recorder, self._pages = Recorder(gradebook, spec.name), PageWriter(gradebook.course, spec)
        self._recorded, self._copy_detector = gradebook.read_results(spec.name), CopyDetector()

    def record_saved_results(
        self, submitter_ids: list[str], pending_ids: set[str], signatures: dict[str, str]
    ) -> None:
        """Record what a killed run saved and did not record, for the students in ``signatures``."""
        for student_id in (s for s in submitter_ids if s not in pending_ids):
            result = SubmissionResult.load(
                self._course.get_directory("autograded", student_id, self._spec.name)
            )
            if (
                result
                and student_id in signatures
                and not self.recorder.is_recorded(result, self._recorded.get(student_id))
            ):
                self.record(result, signatures[student_id])
            elif result:
                self._copy_detector.add(result)
                if student_id in signatures:
                    self.recorder.update_signature(
                        student_id, self._recorded[student_id], signatures[student_id]
                    )
        self._gradebook.commit()

    def record(self, result: SubmissionResult, directory_signature: str) -> None:
        gradebook, layout, student_id = self._gradebook, self.recorder.layout, result.student
        if previous := self._recorded.get(student_id):
            for former_partner_id in set(previous.partner_ids) - set(result.partner_ids):
                self._pages.remove(former_partner_id)
        recorded = self._recorded[student_id] = self.recorder.record(result, directory_signature)
        if recorded.is_withdrawn:
            self._pages.remove(student_id)
            return
        if self._steps and not result.not_gradable_cause:
            directory = self._course.get_directory("autograded", student_id, self._spec.name)
            (directory / RESULT_FILE).unlink()  # until the steps end, so that an interrupted run is repeated
            try:
                for template in self._spec.templates:
                    self._steps.process_recorded_notebook(student_id, template)
            except NotGradableError as error:
                failure = save_failure(self._course, self._spec, student_id, result.partner_ids, error.cause)
                self.record(failure, directory_signature)
                return
            result.save(directory)
        self._copy_detector.add(result)
        superseded = gradebook.read_superseded_grades(layout.assignment, student_id).get(student_id, {})
        grades = [] if recorded.not_gradable_cause else gradebook.read_grades(layout, student_id)[student_id]
        comments = read_feedback_comments(gradebook, layout, student_id).get(student_id, {})
        self._pages.write(
            student_id, recorded.result_hash, build_question_grades(grades, recorded, superseded), comments
        )

    def record_withdrawals(self, submitter_ids: list[str]) -> None:
        for student_id in self._recorded.keys() - set(submitter_ids):
            if not self._course.get_directory("submitted", student_id, self._spec.name).exists():
                self._withdraw(student_id)

    def record_replaced_uploads(self, submission_ids: set[str]) -> None:
        """Withdraw each partner's own result, so that the group is marked once. Manual grades are kept."""
        for student_id in (s for i in submission_ids for s in self._groups.get_partner_ids(i)):
            if student_id in self._recorded and not self._recorded[student_id].is_withdrawn:
                self._withdraw(student_id)

    def _withdraw(self, student_id: str) -> None:
        cause = NotGradableCode.WITHDRAWN.with_fields()
        self.record(SubmissionResult(student_id, self._spec.name, not_gradable_cause=cause), "")

    def record_copies(self) -> None:
        flags = self._copy_detector.compute_flags()
        graded_ids = [key for key, recorded in self._recorded.items() if not recorded.not_gradable_cause]
        for submission_id, matches in detect_similarity(self._course, self._spec, graded_ids).items():
            flags.setdefault(submission_id, []).extend(matches)
        self.recorder.record_copies(flags, self._recorded)


def _list_pending_ids(
    course: Course, spec: AssignmentSpec, groups: Groups, student_ids: Iterable[str], summary: BatchSummary
) -> list[str]:
    """Return those whose saved result a new run may not repeat. Warn if the kernel has changed."""
    kernel_hash = compute_kernel_hash(course, spec.name, spec.templates)
    pending_ids, has_kernel_changed = [], False
    for student_id in student_ids:
        result = SubmissionResult.load(course.get_directory("autograded", student_id, spec.name))
        is_other_kernel = result is not None and result.kernel_hash not in ("", kernel_hash)
        has_kernel_changed |= is_other_kernel
        if result is None or is_other_kernel or not _is_current(course, spec, groups, student_id, result):
            pending_ids.append(student_id)
    if has_kernel_changed:
        summary.warnings.append(
            f"The kernel or its packages have changed since {spec.name} was graded, so it was graded again, "
            f"in {describe_interpreters(course, spec)}. {KERNEL_ADVICE}"
        )
    return pending_ids


def _is_current(
    course: Course, spec: AssignmentSpec, groups: Groups, student_id: str, result: SubmissionResult
) -> bool:
    """Return whether ``result`` is complete, and is of the present submission, group and tests."""
    autograded_directory = course.get_directory("autograded", student_id, spec.name)
    if result.student != student_id:
        return False
    if result.partner_ids != groups.get_partner_ids(student_id):
        return False
    paths = [autograded_directory / f"{template.name}.ipynb" for template in spec.templates]
    if not result.not_gradable_cause and not all(p.is_file() and p.stat().st_size for p in paths):
        return False
    directory = course.get_directory("submitted", student_id, spec.name)
    return check_freshness(result, spec.source_hash, directory) is Freshness.CURRENT


def _grade_submissions(
    course: Course,
    spec: AssignmentSpec,
    students: list[str],
    launcher: Launcher,
    jobs: int,
    summary: BatchSummary,
    class_ids: frozenset[str],
    groups: Groups,
    steps: AutogradeSteps | None,
) -> Iterator[tuple[SubmissionResult, str]]:
    reference = ReferenceRun.load(course, spec, launcher)
    if reference.failed_questions:
        cause = f" ({reference.environment_error})" if reference.environment_error else ""
        summary.warnings.append(
            f"The model solution loses points in {', '.join(reference.failed_questions)}{cause}. "
            f"Check those tests. They ran in {describe_interpreters(course, spec)}. {KERNEL_ADVICE}"
        )
    partner_ids = {student_id: groups.get_partner_ids(student_id) for student_id in students}
    kernel_mismatches = find_kernel_mismatches(course, spec)
    summary.warnings += describe_kernel_mismatches(course, kernel_mismatches)
    steps = steps if steps and steps.has_steps_before_recording() else None
    jobs = 1 if steps else jobs  # steps are written for nbgrader's serial loop, and may use the gradebook
    kernel_hash = compute_kernel_hash(course, spec.name, spec.templates)
    grader = SubmissionGrader(
        course, spec, launcher, reference, class_ids, partner_ids, kernel_mismatches, steps, kernel_hash
    )
    yield from map_in_parallel(grader, students, jobs, grader.record_worker_loss)


def _assign_late_penalties(course: Course, spec: AssignmentSpec, students: list[str]) -> None:
    """Run the late plugin of a course that has one, as ``nbgrader autograde`` would."""
    step = AssignLatePenalties(parent=create_exporter(course, Autograde, SILENT_LOGGER))
    for student_id in students:
        for template in spec.templates:
            directory = course.get_directory("autograded", student_id, spec.name)
            resources = build_resources(course, spec.name, student_id, template.name, directory)
            step.preprocess(nbformat.v4.new_notebook(), resources)
