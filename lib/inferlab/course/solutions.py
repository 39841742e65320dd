"""Worked solutions, executed on each student's variant and written only on the instructor's request."""

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inferlab.authoring.leaks import find_cell_leaks
from inferlab.common.atomic import write_atomic
from inferlab.common.errors import UserError
from inferlab.common.process_pool import get_default_job_count, map_in_parallel
from inferlab.common.submission_files import Files
from inferlab.course.assignment_grades import CourseGrades
from inferlab.course.policy import POLICY_FILE
from inferlab.coursedir.course import Course
from inferlab.coursedir.hidden_content import read_cells, select_attachments
from inferlab.coursedir.isolation import open_launcher
from inferlab.coursedir.locking import lock_course
from inferlab.coursedir.source_files import hash_source_files, read_source
from inferlab.coursedir.spec_loading import load_spec
from inferlab.notebooks.parsing import read_notebook
from inferlab.notebooks.spec import AssignmentSpec, NotebookTemplate, TemplateCell
from inferlab.notebooks.variants import SETUP_CALL, read_stamp
from inferlab.storage.students import write_gitignore
lazy from inferlab.coursedir.reference_run import ReferenceRun
lazy from inferlab.engine.runner import RunSettings
lazy from inferlab.engine.submission import grade_submission
lazy from inferlab.notebooks.sanitization import sanitize_outputs

SOURCE_HASH_FILE = ".source"  # written last, so it also indicates that publishing finished
type Settings = RunSettings  # lazily evaluated, so that the dataclass does not load the engine
type Progress = Callable[[Iterable[tuple[str, bool]], int], Iterable[tuple[str, bool]]]


def get_solutions_directory(course: Course, assignment: str) -> Path:
    return course.root / "solutions" / assignment


def is_published(course: Course, assignment: str) -> bool:
    """Return whether solutions are published. Raises UserError if the source has changed since."""
    directory = get_solutions_directory(course, assignment)
    if not directory.exists():
        return False
    source_hash, hash_path = (
        hash_source_files(course, read_source(course, assignment)),
        directory / SOURCE_HASH_FILE,
    )
    if not hash_path.exists() or hash_path.read_bytes() != source_hash.encode():
        raise UserError(
            f"The solutions to {assignment} are out of date. Run `inferlab solutions {assignment}`, "
            f"or withdraw them by deleting {directory}."
        )
    return True


def read_solutions(course: Course, assignment: str, student_id: str | None = None) -> Files:
    """Return the solutions of ``student_id`` or, if there are none, the generic ones with a blank id."""
    directory = get_solutions_directory(course, assignment)
    selected_directory = (
        directory / student_id if student_id and (directory / student_id).is_dir() else directory
    )
    return {path.name: path.read_bytes() for path in sorted(selected_directory.glob("*.ipynb"))}


def publish_solutions(
    course: Course,
    assignment: str,
    *,
    ignore_due_date: bool = False,
    progress: Progress = lambda outcomes, total: outcomes,
) -> list[str]:
    """Write the solutions, and return the students on whose variant the model solution loses points."""
    course_grades = CourseGrades(course, with_question_grades=False)
    if not ignore_due_date:
        _require_past_cutoff(course_grades, assignment)
    directory = get_solutions_directory(course, assignment)
    with lock_course(course):
        spec = load_spec(course, assignment)
        _check_for_leaks(spec)
        submissions = course_grades.get_submissions(assignment)
        tasks = [(s.student, s.submission_id, s.variant_id) for s in submissions]
        shutil.rmtree(directory, ignore_errors=True)
        write_gitignore(directory.parent)
        with open_launcher(course, spec, "preferred") as launcher:  # only the instructor's code runs
            write_solution = _SolutionWriter(
                course, spec, ReferenceRun.load(course, spec, launcher).build_settings(course, launcher)
            )
            if any(read_stamp(template.metadata, []) for template in spec.templates):
                for template in spec.templates:
                    _write_solution(
                        directory, spec, template, [(cell, cell.model_source, []) for cell in template.cells]
                    )
            else:  # the assignment has no variants
                tasks = [("", "", None)]
            outcomes = progress(map_in_parallel(write_solution, tasks, get_default_job_count()), len(tasks))
            failed_ids = sorted(
                student_id or "everyone" for student_id, is_correct in outcomes if not is_correct
            )
        write_atomic(
            directory / SOURCE_HASH_FILE, hash_source_files(course, read_source(course, assignment)).encode()
        )
    return failed_ids


def _require_past_cutoff(course_grades: CourseGrades, assignment: str) -> None:
    cutoff_time = course_grades.deadlines[assignment].get_cutoff_time()
    if cutoff_time is None:
        raise UserError(f"{assignment} has no due date. Set one in {POLICY_FILE}, or pass --now.")
    if cutoff_time > course_grades.now:
        raise UserError(
            f"With extensions and late days, {assignment} can be submitted until "
            f"{course_grades.policy.format_time(cutoff_time)}. Wait until then, or pass --now."
        )


def _check_for_leaks(spec: AssignmentSpec) -> None:
    """Apply the release's leak check, which also detects a rubric under a nonstandard heading."""
    sources = {template.name: [cell.model_source for cell in template.cells] for template in spec.templates}
    if leaks := find_cell_leaks(spec, sources):
        raise UserError(f"The solutions would show hidden material in {leaks[0]}. Correct the source there.")


@dataclass(frozen=True)
class _SolutionWriter:
    course: Course
    spec: AssignmentSpec
    settings: Settings

    def __call__(self, task: tuple[str, str, str | None]) -> tuple[str, bool]:
        """Run the model solution on the variant that the student was graded on, and save it."""
        (student_id, submission_id, variant_id), course, spec = task, self.course, self.spec
        files = spec.build_model_submission(
            student_id if variant_id is None else variant_id, self._get_setup_sources(submission_id)
        )
        graded = grade_submission(spec, files, None, self.settings)
        for run in graded.runs:
            cells = [
                (executed_cell.template_cell, executed_cell.source, executed_cell.outputs)
                for executed_cell in run.repaired.cells
                if executed_cell.template_cell
            ]
            _write_solution(
                get_solutions_directory(course, spec.name) / student_id, spec, run.repaired.template, cells
            )
        failed_questions = [q for q in graded.result.questions if q.verdicts and q.score != q.max_score]
        return student_id, not (
            failed_questions or graded.result.not_gradable_cause or any(run.failures for run in graded.runs)
        )

    def _get_setup_sources(self, student_id: str) -> dict[str, str]:
        """Return the setup cells with the seed that the student had, which may be the practice seed."""
        cells, spec = dict[str, str](), self.spec
        for template in spec.templates:
            path = self.course.get_directory("autograded", student_id, spec.name) / f"{template.name}.ipynb"
            if path.exists() and (stamp := read_notebook(path.name, path.read_bytes()).stamp):
                setup_cells = [cell for cell in template.cells if SETUP_CALL.search(cell.model_source)]
                cells |= {cell.name: stamp.write_into(cell.model_source) for cell in setup_cells if cell.name}
        return cells


def _write_solution(
    directory: Path,
    spec: AssignmentSpec,
    template: NotebookTemplate,
    executed_cells: list[tuple[TemplateCell, str, list[Any]]],
) -> None:
    """Save a plain notebook: no test cells, and none of nbgrader's locks."""
    source_cells = read_cells((spec.directory / f"{template.name}.ipynb").read_bytes())
    attachments = {
        cell.get("metadata", {}).get("nbgrader", {}).get("grade_id"): cell.get("attachments", {})
        for cell in source_cells
    }
    cells = []
    for cell, source, outputs in executed_cells:
        if not cell.is_test:
            cells.append(cell.cell | {"source": source, "metadata": {}})
            if cell.kind == "code":
                cells[-1] |= {"outputs": sanitize_outputs(outputs), "execution_count": None}
            elif cell.is_answer:  # the release omits the model answer's images
                cells[-1]["attachments"] = select_attachments(attachments.get(cell.name, {}), source)
    notebook = json.dumps(template.build_notebook(cells), indent=1)
    write_atomic(directory / f"{template.name}-solution.ipynb", notebook.encode())
