"""An autograded notebook as sanitized cells, and the cells that belong to one question."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from inferlab.notebooks.sanitization import sanitize_attachments, sanitize_outputs
from inferlab.notebooks.spec import NotebookTemplate

_HEADING = re.compile(r"\s*#{1,2} ")
_ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;]*m")
# inferlab's first cell, and the header that nbgrader's documentation suggests.
_IDENTITY = re.compile(r"(?m)^(student_id|NAME|COLLABORATORS)\s*=(?!=).*")


@dataclass(frozen=True)
class NotebookCell:
    is_code: bool
    source: str
    is_given: bool  # it is the assignment's, and not the student's work
    tags: dict[str, Any]  # nbgrader's metadata
    outputs: list[dict[str, Any]] = field(default_factory=list)
    attachments: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str | None:
        return self.tags.get("grade_id")

    @property
    def is_question(self) -> bool:
        return bool(self.tags.get("grade") or self.tags.get("task"))

    @property
    def is_test(self) -> bool:
        return self.is_code and bool(self.tags.get("grade")) and not self.tags.get("solution")

    @property
    def is_identity(self) -> bool:
        return self.is_code and not self.name and _IDENTITY.search(self.source) is not None


@dataclass(frozen=True)
class QuestionCells:
    problem: list[NotebookCell]  # from the last heading to the previous question
    prompt: list[NotebookCell]
    parameters: list[NotebookCell]  # the read-only cells whose outputs show the student's own numbers
    answer: list[NotebookCell]
    question: NotebookCell


def read_cells(
    path: Path, template: NotebookTemplate | None, *, text_only: bool = False
) -> list[NotebookCell]:
    """Read a notebook that inferlab or stock nbgrader autograded. A missing or damaged one has no cells."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
    except OSError, ValueError:
        return []
    if text_only:  # sanitizing the outputs and attachments takes most of the time
        cells = [cell | {"outputs": [], "attachments": {}} for cell in cells]
    given_sources = {cell.source for cell in template.cells} if template else None
    return [_convert_cell(cell, given_sources) for cell in cells if _get_role(cell) != "rubric"]


def list_model_cells(template: NotebookTemplate) -> list[NotebookCell]:
    """Return the assignment with its model solutions and hidden tests."""
    return [
        NotebookCell(
            is_code=cell.kind == "code",
            source=cell.source_with_tests if cell.is_test else cell.model_source,
            is_given=not cell.is_answer,
            tags=cell.cell["metadata"].get("nbgrader", {}),
            attachments=cell.cell.get("attachments", {}),
        )
        for cell in template.cells
    ]


def hide_identity(cell: NotebookCell) -> NotebookCell:
    if not cell.is_identity:
        return cell
    return replace(cell, source=_IDENTITY.sub(r"\1 = ...  # hidden", cell.source), outputs=[])


def select_question_cells(cells: Sequence[NotebookCell], name: str) -> QuestionCells | None:
    index = next((i for i, cell in enumerate(cells) if cell.is_question and cell.name == name), None)
    if index is None:
        return None
    start, end = _find_span(cells, index)
    headings = [i for i, cell in enumerate(cells[:index]) if _is_heading(cell)]
    problem_start = headings[-1] if headings else start
    parameters = [(i, c) for i, c in enumerate(cells[:index]) if c.is_given and c.outputs and not c.is_test]
    return QuestionCells(
        problem=[cell for cell in cells[problem_start:start] if not cell.is_identity],
        prompt=[c for c in cells[max(start, problem_start) : index + 1] if c.is_given and not c.is_code],
        parameters=[c for i, c in parameters if i >= problem_start] or [c for _, c in parameters],
        answer=[c for c in cells[start:end] if not c.is_given and not c.is_identity and c.source.strip()],
        question=cells[index],
    )


def _find_span(cells: Sequence[NotebookCell], index: int) -> tuple[int, int]:
    """Return the range from the previous question to this one, with what the student added after it."""
    start, end, question = index, index + 1, cells[index]
    while question.is_test and start and cells[start - 1].is_test:  # two tests can share an answer
        start -= 1
    while start and not cells[start - 1].is_question:
        start -= 1
    while not question.is_test and end < len(cells):
        if cells[end].name or (cells[end].is_given and not question.tags.get("task")):
            break
        end += 1
    return start, end


def _is_heading(cell: NotebookCell) -> bool:
    return cell.is_given and not cell.is_code and _HEADING.match(cell.source) is not None


def _get_role(cell: dict[str, Any]) -> object:
    metadata = cell["metadata"].get("inferlab")  # stock nbgrader keeps whatever a student put there
    return metadata.get("role") if isinstance(metadata, dict) else None


def _convert_cell(cell: dict[str, Any], given_sources: set[str] | None) -> NotebookCell:
    tags, source = cell["metadata"].get("nbgrader", {}), "".join(cell["source"])
    if role := _get_role(cell):
        is_given = role == "given"
    else:
        is_locked = any(tags.get(name) for name in ("locked", "grade", "task"))
        is_given = is_locked or given_sources is None or source in given_sources
    return NotebookCell(
        is_code=cell["cell_type"] == "code",
        source=source,
        is_given=is_given and not tags.get("solution"),
        tags=tags,
        outputs=sanitize_outputs([_convert_output(output) for output in cell.get("outputs", [])]),
        attachments=sanitize_attachments({unquote(k): v for k, v in cell.get("attachments", {}).items()}),
    )


def _convert_output(output: dict[str, Any]) -> dict[str, Any]:
    if output["output_type"] == "error":
        return output | {"traceback": [_ANSI_ESCAPE.sub("", line) for line in output["traceback"]]}
    return output | {"output_type": "display_data"} if "data" in output else output
