"""An assignment's specification: each cell as released, with its hidden tests and model solution."""

import json
import re
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from inferlab.common.submission_files import Files
from inferlab.notebooks.guidance import LessonSection, parse_hint, parse_lesson_section
from inferlab.notebooks.imports import PLOTTING_MODULE, find_imported_modules
from inferlab.notebooks.parts import Part, list_parts


def format_question_key(notebook_name: str, grade_id: str | None) -> str:
    """Return the key that identifies a question within an assignment, and in stored results."""
    return f"{notebook_name}/{grade_id}"


@dataclass
class TemplateCell:
    """One cell of the assignment. The aliases are the keys in the cache."""

    cell: Annotated[dict[str, Any], Field(alias="cell")]  # as released
    source_with_tests: Annotated[str, Field(alias="full")]  # with its hidden tests
    checksum: Annotated[str | None, Field(alias="checksum")]  # nbgrader's, of the full text
    hidden_lines: Annotated[list[int], Field(alias="hidden_lines")]  # counted from 1
    model_source: Annotated[str, Field(alias="model")]  # with the model solution
    rubric: Annotated[str, Field(alias="rubric")]  # for manual grading

    def __post_init__(self) -> None:
        tags = self.cell["metadata"].get("nbgrader", {})
        self.kind: str = self.cell["cell_type"]
        self.source: str = self.cell["source"]
        self.name: str | None = tags.get("grade_id")
        self.key = self.name or self.source  # identifies it in AssignmentSpec.cell_timeouts
        self.is_answer: bool = tags.get("solution", False)
        self.is_task: bool = tags.get("task", False)
        self.is_grade: bool = tags.get("grade", False)
        self.is_locked: bool = not self.is_answer and (
            self.is_grade or self.is_task or tags.get("locked", False)
        )
        self.is_question = self.is_grade or self.is_task
        self.is_test = self.is_grade and not self.is_answer and self.kind == "code"
        self.is_setup = self.is_locked and self.kind == "code" and not self.is_test
        self.points = float(tags.get("points") or 0)

    @cached_property
    def hidden_source(self) -> str:
        """The hidden tests, on their own lines."""
        lines = enumerate(self.source_with_tests.split("\n"), start=1)
        return "\n".join(line if number in self.hidden_lines else "" for number, line in lines)

    @property
    def hint(self) -> str:
        """Markdown that only practice shows."""
        return parse_hint(self.hidden_source)

    @cached_property
    def lesson_section(self) -> LessonSection | None:
        return parse_lesson_section(self.rubric or self.hidden_source)

    @property
    def uses_marks(self) -> bool:
        return (
            self.is_test
            and re.search(r"(?<![\w.])(?:(?:inferlab\.)?marking\.)?mark\.\w", self.hidden_source) is not None
        )


@dataclass
class NotebookTemplate:
    """One notebook of the assignment."""

    name: Annotated[str, Field(alias="name")]
    metadata: Annotated[dict[str, Any], Field(alias="metadata")]
    minor: Annotated[int, Field(alias="minor")]  # nbformat 4.minor
    cells: Annotated[list[TemplateCell], Field(alias="slots")]

    @cached_property
    def uses_marks(self) -> bool:
        return any("inferlab.marking" in template_cell.hidden_source for template_cell in self.cells)

    @cached_property
    def parts(self) -> dict[str, Part]:
        """Each question's part, by grade id."""
        return {part.grade_id: part for part in list_parts([cell.cell for cell in self.cells])}

    def describe_cell(self, template_cell: TemplateCell | None) -> str:
        """Return a phrase that locates a cell for a student, who cannot see grade ids."""
        for part in self.parts.values():
            if any(cell is template_cell for cell in self.cells[part.start_index : part.end_index + 1]):
                return f"a cell of {part.label}"
        return "a cell above"

    def build_notebook(self, cells: list[dict[str, Any]] | None = None) -> dict[str, Any]:
        """Return the released notebook, or the same with other cells."""
        cells = [template_cell.cell for template_cell in self.cells] if cells is None else cells
        return {"cells": cells, "metadata": self.metadata, "nbformat": 4, "nbformat_minor": self.minor}


class WithholdingReason(StrEnum):
    HIDDEN_CONTENT = auto()
    BACKUP = auto()
    EXPORT = auto()
    SOLUTION_NAME = auto()
    HIDDEN_REFERENCE = auto()
    UNREADABLE = auto()


@dataclass(frozen=True)
class WithheldFile:
    """A source file that is not released."""

    reason: WithholdingReason
    is_used_by_students: bool  # the visible code or a model solution refers to it
    is_used_in_kernel: bool  # those do, or a hidden test that runs in the student's kernel


@dataclass
class AssignmentSpec:
    name: str
    directory: Path
    templates: list[NotebookTemplate]
    files: Files  # the data and helper files that go into the kernel's working directory
    student_owned_files: list[str]  # those of them that a student's own version replaces
    source_hash: str  # of everything in the course that can change a score
    tests_hash: str  # of that and of inferlab's own code
    withheld: dict[str, WithheldFile] = field(default_factory=dict)  # source files that are not released
    make_up_ids: dict[str, list[str]] = field(
        default_factory=dict
    )  # each make-up sitting's students, by seed
    # In seconds, by the question key of TemplateCell.key. A cell that a student adds has the key "".
    cell_timeouts: dict[str, float] = field(default_factory=dict)

    @property
    def public_files(self) -> Files:
        """The data and helper files that students get. A page may embed only these."""
        return {name: content for name, content in self.files.items() if name not in self.withheld}

    @property
    def max_score(self) -> float:
        return sum(
            template_cell.points
            for template in self.templates
            for template_cell in template.cells
            if template_cell.is_question
        )

    def list_kernel_imports(self) -> list[str]:
        """Return the modules that a kernel imports for the model solution and the plain tests."""
        cells = [cell for template in self.templates for cell in template.cells]
        plain_tests = [cell.source_with_tests for cell in cells if cell.is_test and not cell.uses_marks]
        return self._list_imports(
            [*(cell.model_source for cell in cells if cell.kind == "code"), *plain_tests]
        )

    def list_marking_imports(self) -> list[str]:
        """Return the modules that the grader's own process imports for setup cells and ``mark`` calls."""
        cells = [cell for template in self.templates if template.uses_marks for cell in template.cells]
        modules = self._list_imports([cell.source_with_tests for cell in cells if cell.kind == "code"])
        return [module for module in modules if module != PLOTTING_MODULE]

    def _list_imports(self, sources: list[str]) -> list[str]:
        code = "\n".join(sources)
        local_modules = {name.split("/")[0].removesuffix(".py") for name in self.files}
        return [module for module in find_imported_modules(code) if module.split(".")[0] not in local_modules]

    def build_model_submission(self, student: str, edits: dict[str, str] | None = None) -> Files:
        """Return the model solution's notebooks, with ``edits`` as the source of some cells, by grade id."""
        files = {}
        for template in self.templates:
            cells = []
            for template_cell in template.cells:
                source = (edits or {}).get(template_cell.name or "", template_cell.model_source)
                source = re.sub(
                    r"(?m)^student_id = (\"\"|'')", lambda _: f"student_id = {json.dumps(student)}", source
                )
                cells.append(template_cell.cell | {"source": source})
            files[f"{template.name}.ipynb"] = json.dumps(template.build_notebook(cells), indent=1).encode()
        return files


@cache
def _get_schema() -> TypeAdapter[list[NotebookTemplate]]:
    return TypeAdapter(list[NotebookTemplate])


def parse_templates(content: bytes) -> list[NotebookTemplate]:
    return _get_schema().validate_python(json.loads(content))


def serialize_templates(templates: list[NotebookTemplate]) -> str:
    return json.dumps(_get_schema().dump_python(templates, by_alias=True))
