"""The timeouts that a course's ``Execute`` settings give."""

from collections.abc import Iterator
from typing import Any

lazy import nbformat

from inferlab.common.errors import UserError
from inferlab.common.submission_files import Files
from inferlab.coursedir.configuration import call_course_code
from inferlab.coursedir.course import Course
from inferlab.notebooks.spec import NotebookTemplate, format_question_key

FALLBACK_TIMEOUT = 3600.0  # in seconds, for a course that disables the timeout


def normalize_timeout(timeout: float | None) -> float:
    return FALLBACK_TIMEOUT if timeout is None or float(timeout) <= 0 else float(timeout)


def compute_cell_timeouts(
    course: Course, templates: list[NotebookTemplate], files: Files
) -> dict[str, float]:
    """Return ``AssignmentSpec.cell_timeouts``. ``timeout_func`` gets no cell that a student could edit."""
    if not (timeout_func := course.get_setting("Execute.timeout_func", None)):
        return {}

    def call_on_cells() -> dict[str, float]:
        timeouts: dict[str, float] = {}
        for template in templates:
            for cell_key, cell in _list_code_cells(template, files[f"{template.name}.ipynb"]):
                key = format_question_key(template.name, cell_key)
                timeouts[key] = max(timeouts.get(key, 0), normalize_timeout(timeout_func(cell)))
        return timeouts

    try:
        return call_course_code(course.root, call_on_cells)
    except Exception as error:
        raise UserError(f"c.Execute.timeout_func fails with {error!r}. Correct it.") from error


def _list_code_cells(template: NotebookTemplate, source_file: bytes) -> Iterator[tuple[str, Any]]:
    """Yield each cell's key with the cell as in ``source_file``, since a released one lacks some metadata."""
    source_cells: dict[str, list[Any]] = {}
    for cell in nbformat.reads(source_file.decode("utf-8-sig"), 4).cells:
        source_cells.setdefault(cell.metadata.get("nbgrader", {}).get("grade_id") or cell.source, []).append(
            cell
        )
    for template_cell in template.cells:
        if template_cell.kind == "code":
            for cell in source_cells.get(template_cell.key) or [nbformat.from_dict(template_cell.cell)]:
                yield template_cell.key, cell
    yield "", nbformat.v4.new_code_cell()
