"""Marks a saved practice notebook from top to bottom, as a class's grader would."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from inferlab.common.atomic import write_atomic
from inferlab.common.errors import NotGradableError, UserError
from inferlab.engine.result import SubmissionResult
from inferlab.engine.runner import RunSettings
from inferlab.engine.submission import grade_submission
from inferlab.feedback.executed_notebook import build_executed_notebook
from inferlab.feedback.page import LOCAL_SERVER_URL, build_automatic_grades, render_page
from inferlab.homework.identity import PRACTICE_SEED
from inferlab.homework.workspace import find_workspace
from inferlab.notebooks.guidance import LessonLinks
from inferlab.notebooks.parsing import read_notebook
from inferlab.notebooks.spec import AssignmentSpec, NotebookTemplate
from inferlab.notebooks.variants import serialize_stamp
from inferlab.practice import material
from inferlab.practice.fork_launcher import open_practice_launcher
from inferlab.practice.messages import (
    BLANK_ID_NOTE,
    OUTDATED_COPY_NOTE,
    WRITTEN_MESSAGE,
    list_practice_messages,
)
lazy from inferlab.practice.progress import AttemptStore


@dataclass
class PracticeResult:
    result: SubmissionResult  # its messages include any review reason
    template: NotebookTemplate
    page: Path
    rubrics: dict[str, str]  # the model answer to each written question that was attempted, by grade id

    def list_records(self) -> list[dict[str, object]]:
        """Return the objects of ``--json``. A written answer has the score None."""
        return [
            {
                "question": question.name,
                "score": question.score,
                "max_score": question.max_score,
                "outcome": question.outcome,
                "message": " ".join(question.messages),
            }
            for question in self.result.questions
        ]


def grade_practice_notebook(path: Path) -> PracticeResult:
    """Mark the saved notebook, write its feedback page beside it, and record its scores."""
    if not path.is_file():
        raise UserError(f"There is no file {path}. Name a saved notebook, such as homework/hw01/hw01.ipynb.")
    files = {file.name: file.read_bytes() for file in [*path.parent.glob("*.py"), path] if file.is_file()}
    spec, notes = _load_matching_spec(path, files[path.name])
    with open_practice_launcher(spec) as launcher:
        graded = grade_submission(spec, files, None, RunSettings(launcher))
    result = graded.result
    if result.not_gradable_cause:
        raise UserError(f"It cannot be marked: {result.not_gradable_cause}. Start again from a fresh copy.")
    (run,), (template,) = graded.runs, spec.templates
    result.student = run.student_id or "practice"
    result.notes += notes + ([] if run.student_id else [BLANK_ID_NOTE])
    result.notebook_notes[template.name] = result.notes
    written = {question.name for question in result.questions if question.score is None}
    rubrics = {cell.name: cell.rubric for cell in template.cells if cell.name in written and cell.rubric}
    for question in result.questions:
        question.messages = (
            [WRITTEN_MESSAGE] if question.name in rubrics else list_practice_messages(question)
        )

    page = path.with_name(f"{path.stem}-feedback.html")
    server_url = os.environ.get("JUPYTER_SERVER_URL", LOCAL_SERVER_URL)  # set in JupyterLab's terminal
    html = render_page(
        result,
        template,
        build_executed_notebook(run),
        [replace(grade, pending=grade.score is None) for grade in build_automatic_grades(result)],
        spec.public_files,
        lesson_links=LessonLinks(f"{server_url}lab/tree/lessons", spec.directory.parent / "lessons"),
        is_practice=True,
    )
    write_atomic(page, html.encode(errors="replace"), durable=False)
    if workspace := find_workspace(path.parent):
        AttemptStore(workspace, spec.name, run.student_id or "").record_results(result.questions)
    return PracticeResult(result, template, page, rubrics)


def _load_matching_spec(path: Path, content: bytes) -> tuple[AssignmentSpec, list[str]]:
    """Return the spec that gives the notebook's own numbers, and a note if those are outdated."""
    try:
        notebook = read_notebook(path.name, content)
    except NotGradableError as error:
        raise UserError(f"{error}. Save it again from JupyterLab.") from error
    stamp = notebook.stamp
    if stamp and stamp.seed != PRACTICE_SEED:
        raise UserError(
            f"{path} is from a class, whose instructor marks it. `inferlab lab` has practice copies."
        )
    if stamp is None or stamp.assignment not in material.list_practice_assignments():
        raise UserError(f"{path} is not a practice homework. `inferlab lab` puts those in homework/.")
    spec = material.load_practice_spec(stamp.assignment)
    (template,) = spec.templates
    if material.is_current_version(template, stamp.version):
        return spec, []
    template = material.replace_setup_cells(template, {cell.name: cell.source for cell in notebook.cells})
    template = replace(template, metadata=template.metadata | {"inferlab": serialize_stamp(stamp)})
    return replace(spec, templates=[template]), [OUTDATED_COPY_NOTE]
