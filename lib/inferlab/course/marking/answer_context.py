"""Everything that is shown with one answer: its cells, the grader's verdicts, and the student's files."""

import mimetypes
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from inferlab.common.errors import NotGradableError
from inferlab.common.submission_files import TIMESTAMP_FILE, Files, list_submission_files
from inferlab.course.marking.notebook_cells import (
    NotebookCell,
    QuestionCells,
    list_model_cells,
    read_cells,
    select_question_cells,
)
from inferlab.coursedir.course import Course
from inferlab.engine.result import QuestionResult, SubmissionResult
from inferlab.notebooks.spec import AssignmentSpec, NotebookTemplate
from inferlab.storage.gradebook_rows import QuestionRow
from inferlab.storage.marking.answers import Answer

_RUBRIC_HEADING = re.compile(r"\*\*Rubric[.:]?(\*\*[.:]?)?")


@dataclass(frozen=True)
class QuestionSource:
    """A question as its author wrote it. It holds the model solution, and so is for markers only."""

    template: NotebookTemplate | None = None  # None if the source no longer has it
    cells: QuestionCells | None = None
    rubric: str = ""


@dataclass(frozen=True)
class SubmittedFile:
    path: Path
    name: str

    @property
    def media_type(self) -> str:
        return mimetypes.guess_file_type(self.name)[0] or ""

    @property
    def is_pdf(self) -> bool:
        """By its content, since a frame would download any other file."""
        with self.path.open("rb") as file:
            return file.read(5) == b"%PDF-"

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


@dataclass(frozen=True)
class AnswerContext:
    notebook: list[NotebookCell]
    cells: QuestionCells | None  # None if the autograded notebook is missing
    results: dict[str, QuestionResult]  # by name, for this notebook; empty if stock nbgrader graded it
    images: Files  # those that the notebook's text refers to
    is_being_regraded: bool  # the files are newer than the gradebook's record

    @property
    def earlier_results(self) -> list[QuestionResult]:
        """The verdicts on the problem's earlier parts, which hold this student's keys."""
        names = {cell.name for cell in self.cells.problem} if self.cells else set()
        return [result for name, result in self.results.items() if name in names and result.verdicts]


def find_question_source(spec: AssignmentSpec | None, question: QuestionRow) -> QuestionSource:
    for template in spec.templates if spec else ():
        for cell in template.cells:
            if (template.name, cell.name) == (question.notebook, question.name) and cell.is_question:
                cells = select_question_cells(list_model_cells(template), question.name)
                return QuestionSource(template, cells, _extract_rubric(cell.rubric, is_task=cell.is_task))
    return QuestionSource()


def read_answer_context(
    course: Course,
    assignment: str,
    answer: Answer,
    template: NotebookTemplate | None,
    *,
    text_only: bool = False,
) -> AnswerContext:
    """``text_only`` leaves out outputs, attachments and images."""
    question = answer.row.question
    directory = course.get_directory("autograded", answer.student_id, assignment)
    notebook = read_cells(directory / f"{question.notebook}.ipynb", template, text_only=text_only)
    result = SubmissionResult.load(directory) if answer.result else None
    return AnswerContext(
        notebook=notebook,
        cells=select_question_cells(notebook, question.name),
        results={q.name: q for q in (result.questions if result else ()) if q.notebook == question.notebook},
        images={} if text_only else _read_images(directory, notebook),
        is_being_regraded=bool(
            result and answer.result and result.submission_hash != answer.result.submission_hash
        ),
    )


def list_extra_files(
    course: Course, assignment: str, student_id: str, spec: AssignmentSpec | None
) -> list[SubmittedFile]:
    """Return what the student handed in beside the assignment's own notebooks and files."""
    directory = course.get_directory("submitted", student_id, assignment)
    if not directory.is_dir():  # an archived course
        directory = course.get_directory("autograded", student_id, assignment)
    names = _list_files(directory)
    ignored = {TIMESTAMP_FILE, "submission_secret.txt", *(spec.public_files if spec else ())}
    notebooks = {name for name in names if name.lower().endswith(".ipynb")}
    if len(notebooks) <= (len(spec.templates) if spec else 1):  # otherwise another copy may hold the answer
        ignored |= notebooks
    return [SubmittedFile(directory / name, name) for name in names if name not in ignored]


def _extract_rubric(text: str, *, is_task: bool) -> str:
    """A written answer's text starts with the model answer, which must not become rubric items."""
    if heading := _RUBRIC_HEADING.search(text):
        rubric = text[heading.end() :].removesuffix("```").strip()
        return rubric if heading[1] else f"**Rubric{rubric and ' '}{rubric}"
    return text if is_task else ""


def _list_files(directory: Path) -> list[str]:
    try:
        return sorted(list_submission_files(directory))
    except OSError, NotGradableError:
        return []


def _read_images(directory: Path, cells: Sequence[NotebookCell]) -> Files:
    text = unquote("".join(cell.source for cell in cells if not cell.is_code))
    files = [SubmittedFile(directory / name, name) for name in _list_files(directory) if name in text]
    return {file.name: file.path.read_bytes() for file in files if file.media_type.startswith("image/")}
