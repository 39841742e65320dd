"""Runs a course's own ``Autograde`` preprocessors at the points of the engine that match their positions."""

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from warnings import catch_warnings

import nbformat
from nbclient import NotebookClient
from nbgrader import preprocessors
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde
from nbgrader.utils import determine_grade, is_grade
from sqlalchemy.exc import SAWarning

from inferlab.common.atomic import write_atomic
from inferlab.common.errors import NotGradableError, UserError
from inferlab.common.reasons import NotGradableCode, ReviewCode
from inferlab.common.submission_files import TIMESTAMP_FILE, Files
from inferlab.common.timestamps import parse_timestamp
from inferlab.coursedir.configuration import call_course_code
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.cell_conversion import (
    apply_changes,
    build_notebook_node,
    build_test_outputs,
    remove_hidden_regions,
)
from inferlab.coursedir.custom_steps.chains import (
    AUTOGRADE_CHAIN,
    SANITIZE_CHAIN,
    Step,
    get_class_name,
    get_step_name,
    is_custom,
    read_chain,
)
from inferlab.coursedir.custom_steps.environment import set_environment_variable
from inferlab.coursedir.custom_steps.exporters import (
    SILENT_LOGGER,
    build_resources,
    create_exporter,
    create_step,
    import_step,
    is_subclass,
)
from inferlab.coursedir.source_files import read_directory
from inferlab.engine.result import QuestionOutcome, QuestionResult
from inferlab.engine.runner import NotebookRunner
from inferlab.feedback.executed_notebook import refresh_prose
from inferlab.notebooks.parsing import read_notebook
from inferlab.notebooks.repair import RepairedNotebook, repair_notebook
from inferlab.notebooks.spec import NotebookTemplate

logger = logging.getLogger(__name__)


type Scores = dict[str, float | None]  # by grade id


class Phase(Enum):
    SUBMITTED = auto()  # before OverwriteCells
    REPAIRED = auto()  # before Execute
    EXECUTED = auto()  # up to SaveAutoGrades
    RECORDED = auto()


def _split_chains(course: Course) -> tuple[dict[Phase, list[Step]], list[Step]]:
    """Return the steps to run in each phase, and the custom ones that would start a kernel."""
    steps: dict[Phase, list[Step]] = {phase: [] for phase in Phase}
    phase, executors = Phase.SUBMITTED, []
    if course.is_configured("LimitOutput"):
        steps[Phase.RECORDED].append(preprocessors.LimitOutput)
    for chain in (SANITIZE_CHAIN, AUTOGRADE_CHAIN):
        for step in map(import_step, read_chain(course, chain)):
            if is_subclass(step, preprocessors.OverwriteCells) and phase is Phase.SUBMITTED:
                phase = Phase.REPAIRED
            if is_subclass(step, NotebookClient):
                phase = Phase.EXECUTED if phase is not Phase.RECORDED else phase
                executors += [step] if is_custom(step, chain) else []
            elif is_custom(step, chain):
                steps[phase].append(step)
            elif step is preprocessors.AssignLatePenalties:  # a custom step may read or replace the penalty
                steps[Phase.RECORDED].append(step)
            if is_subclass(step, preprocessors.SaveAutoGrades) and phase is Phase.EXECUTED:
                phase = Phase.RECORDED
        phase = Phase.REPAIRED if phase is Phase.SUBMITTED else phase
    if phase is Phase.REPAIRED:
        raise UserError(
            f"c.{AUTOGRADE_CHAIN} has no Execute step. Add nbgrader.preprocessors.Execute, which stands for "
            "the run in the sandbox."
        )
    return steps, executors


@dataclass(frozen=True)
class AutogradeSteps:
    """A step that fails makes the submission not gradable, as it fails the submission in nbgrader."""

    course: Course
    assignment: str
    is_model: bool = field(default=False, kw_only=True)  # for the model solution, which no gradebook has
    # What the steps of one phase leave for those of the next, by student id and notebook name.
    _resources: dict[tuple[str, str], Any] = field(default_factory=dict, init=False)

    def check_chains(self) -> list[str]:
        """Raise UserError if a step cannot be imported. Return a warning for each that is not run."""
        try:
            _, executors = call_course_code(self.course.root, lambda: _split_chains(self.course))
        except UserError:
            raise
        except Exception as error:
            raise UserError(f"A step of c.Autograde cannot be imported: {error!r}. Correct it.") from error
        return [
            f"{get_step_name(step)} is not run, as it would run students' code outside the sandbox. "
            "inferlab's kernel replaces it, with the settings of c.Execute."
            for step in executors
        ]

    def list_custom_steps(self) -> list[Step]:
        """Return the course's own steps that are run."""
        steps = [step for phase in Phase for step in self._list_steps(phase)]
        return [step for step in steps if is_custom(step, AUTOGRADE_CHAIN)]

    def has_steps_before_recording(self) -> bool:
        return any(self._list_steps(phase) for phase in Phase if phase is not Phase.RECORDED)

    def has_custom_steps_after_recording(self) -> bool:
        return any(is_custom(step, AUTOGRADE_CHAIN) for step in self._list_steps(Phase.RECORDED))

    def prepare_notebook(
        self, student_id: str, submitted: bytes, repaired: RepairedNotebook, files: Files
    ) -> tuple[RepairedNotebook, Files]:
        name = repaired.template.name
        if not self.is_model and self.has_steps_before_recording():
            self._create_submission(student_id, files)
        with suppress(NotGradableError) if self.is_model else nullcontext():
            if self._list_steps(Phase.SUBMITTED):
                directory = self.course.get_directory("submitted", student_id, self.assignment)
                notebook = _parse_submitted_notebook(submitted, repaired)
                notebook = self._run_steps(Phase.SUBMITTED, notebook, student_id, name, directory)
                cells = read_notebook(f"{name}.ipynb", json.dumps(notebook).encode()).cells
                repaired = repair_notebook(repaired.template, cells)
            if self._list_steps(Phase.REPAIRED):
                with _create_working_directory(files) as directory:
                    notebook = build_notebook_node(repaired)
                    notebook = self._run_steps(Phase.REPAIRED, notebook, student_id, name, directory)
                    repaired, files = apply_changes(repaired, notebook), read_directory(directory)
        return repaired, files

    def process_run(self, student_id: str, run: NotebookRunner, files: Files) -> None:
        """A question keeps the engine's score unless the steps change the one that nbgrader would give."""
        if self.is_model or not (steps := self._list_steps(Phase.EXECUTED)):
            return
        name, notebook = run.repaired.template.name, build_notebook_node(run.repaired)
        questions = {question.name: question for question in run.questions}
        for cell, node in zip(run.repaired.cells, notebook.cells, strict=True):
            if cell.template_cell and cell.template_cell.is_test:
                question = questions[cell.template_cell.name or ""]
                node.outputs = nbformat.from_dict(
                    build_test_outputs(question, run.test_replies.get(question.name))
                )
        scores_before = _determine_scores(notebook)
        saves_scores = any(is_subclass(step, preprocessors.SaveAutoGrades) for step in steps)
        saved_scores: Scores = {}
        with ExitStack() as stack:
            directory = stack.enter_context(_create_working_directory(files))
            if saves_scores:
                saved_scores = stack.enter_context(self._capture_scores(student_id, name))
            notebook = self._run_steps(Phase.EXECUTED, notebook, student_id, name, directory)
        for grade_id, score in (saved_scores or _determine_scores(notebook)).items():
            if grade_id in questions and score != scores_before.get(grade_id):
                _override_score(questions[grade_id], score)
        run.repaired = apply_changes(run.repaired, notebook)

    def process_recorded_notebook(self, student_id: str, template: NotebookTemplate) -> None:
        """Run the steps that follow ``SaveAutoGrades`` on the autograded notebook, less its rubrics."""
        directory = self.course.get_directory("autograded", student_id, self.assignment)
        path = directory / f"{template.name}.ipynb"
        notebook = nbformat.from_dict(json.loads(path.read_bytes()))
        notebook.cells = [cell for cell in notebook.cells if cell.metadata.inferlab.role != "rubric"]
        roles = {cell.id: cell.metadata.inferlab.role for cell in notebook.cells}
        notebook = self._run_steps(Phase.RECORDED, notebook, student_id, template.name, directory)
        for cell in notebook.cells:
            cell.metadata["inferlab"] = {"role": roles.get(cell.get("id"), "given")}
        remove_hidden_regions(self.course, notebook)
        rubrics = self.course.get_setting("Inferlab.engine", False)
        refresh_prose(notebook, template, rubrics=rubrics, keep_text=True)
        write_atomic(path, json.dumps(notebook).encode(), durable=False)

    def _list_steps(self, phase: Phase) -> list[Step]:
        return call_course_code(self.course.root, lambda: _split_chains(self.course))[0][phase]

    def _run_steps(self, phase: Phase, notebook: Any, student_id: str, name: str, directory: Path) -> Any:
        resources = self._resources.pop((student_id, name), None) or build_resources(
            self.course, self.assignment, student_id, name, directory
        )
        resources["metadata"]["path"] = str(directory)

        def run_step(step: Step) -> Any:
            is_silent = self.is_model or step is preprocessors.AssignLatePenalties
            exporter = create_exporter(self.course, Autograde, SILENT_LOGGER if is_silent else logger)
            with set_environment_variable("NBGRADER_EXECUTION", "autograde"):
                return create_step(step, exporter)(notebook, resources)

        for step in self._list_steps(phase):
            try:
                notebook, resources = call_course_code(self.course.root, partial(run_step, step))
            except Exception as error:
                if not self.is_model:
                    logger.warning("%s fails on %s's %s: %r", get_step_name(step), student_id, name, error)
                # The student is shown the cause, and the error's message can quote a hidden test.
                cause = f"{type(error).__name__} in the course's step {get_class_name(step)}"
                raise NotGradableError(NotGradableCode.GRADER_ERROR.with_fields(error=cause)) from error
        if phase is not Phase.RECORDED:
            self._resources[student_id, name] = resources
        return notebook

    def _create_submission(self, student_id: str, files: Files) -> None:
        """nbgrader does so before the first step, which may therefore look the submission up."""
        timestamp = None
        with suppress(KeyError, ValueError, OverflowError):  # the engine flags one that is invalid
            timestamp = parse_timestamp(files[TIMESTAMP_FILE])
        with catch_warnings(action="ignore", category=SAWarning), Gradebook(self.course.db_url) as gradebook:
            gradebook.update_or_create_student(student_id)
            gradebook.update_or_create_submission(self.assignment, student_id, timestamp=timestamp)

    @contextmanager
    def _capture_scores(self, student_id: str, name: str) -> Iterator[Scores]:
        """Yield a dict that gets the scores which steps write, and undo those writes."""
        scores: Scores = {}
        with Gradebook(self.course.db_url) as gradebook:
            grades = gradebook.find_submission_notebook(name, self.assignment, student_id).grades
            originals = [(grade, grade.auto_score, grade.needs_manual_grade) for grade in grades]
            gradebook.db.commit()
            try:
                yield scores
            finally:
                gradebook.db.expire_all()
                for grade, auto_score, needs_manual_grade in originals:
                    scores[grade.name] = grade.auto_score
                    grade.auto_score, grade.needs_manual_grade = auto_score, needs_manual_grade
                gradebook.db.commit()


def _parse_submitted_notebook(submitted: bytes, repaired: RepairedNotebook) -> Any:
    try:
        return nbformat.convert(nbformat.reader.reads(submitted.decode("utf-8-sig")), 4)
    except Exception:  # only our own parser reads it
        return build_notebook_node(repaired)


@contextmanager
def _create_working_directory(files: Files) -> Iterator[Path]:
    with TemporaryDirectory(prefix="inferlab-") as directory:
        for name, content in files.items():
            write_atomic(Path(directory, name), content, durable=False)
        yield Path(directory)


def _determine_scores(notebook: Any) -> Scores:
    """Return nbgrader's score for each graded cell, or None where it gives none."""
    scores: Scores = {}
    for cell in filter(is_grade, notebook.cells):
        try:
            scores[cell.metadata.nbgrader.grade_id] = determine_grade(cell, SILENT_LOGGER)[0]
        except ValueError:  # the value is above the maximum
            scores[cell.metadata.nbgrader.grade_id] = None
    return scores


def _override_score(question: QuestionResult, score: float | None) -> None:
    if score is None or not 0 <= score <= question.max_score:
        maximum = f"{question.max_score:g}"
        question.request_review(ReviewCode.INVALID_SCORE.with_fields(value=score, maximum=maximum))
        return
    is_full_score = score == question.max_score
    if question.review_reason and question.review_reason.code is ReviewCode.STDERR_OUTPUT:
        question.review_reason = None
    if score != question.score:
        outcome = QuestionOutcome.RIGHT if is_full_score else QuestionOutcome.WRONG
        question.set_score(score, outcome, "The course's own grading rules set this score.")
