"""Combines a released cell with its source, which holds the solution, the hidden tests and the rubric."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from inferlab.notebooks.spec import TemplateCell

RUBRIC_MARKER = "**Rubric"


@dataclass(frozen=True)
class Delimiters:
    """The defaults are nbgrader's."""

    solution: tuple[str, str] = ("BEGIN SOLUTION", "END SOLUTION")
    hidden_tests: tuple[str, str] = ("BEGIN HIDDEN TESTS", "END HIDDEN TESTS")


def build_template_cell(
    released_cell: dict[str, Any],
    solved_cells: Mapping[str | None, Any],
    tested_cells: Mapping[str | None, Any],
    delimiters: Delimiters,
) -> TemplateCell:
    """``solved_cells`` still have their solutions, and ``tested_cells`` their tests. Keys are grade ids."""
    cell = TemplateCell(released_cell, released_cell["source"], None, [], released_cell["source"], "")
    if cell.name and cell.name in tested_cells:
        tested_cell = tested_cells[cell.name]
        cell.source_with_tests = tested_cell["source"]
        cell.checksum = tested_cell["metadata"]["nbgrader"].get("checksum")
        cell.hidden_lines = list_region_lines(cell.source_with_tests, *delimiters.hidden_tests)
    if cell.is_answer:
        lines = solved_cells[cell.name]["source"].split("\n")
        cell.model_source = "\n".join(
            line for line in lines if not any(delimiter in line for delimiter in delimiters.solution)
        )
    if cell.is_answer and cell.is_grade:
        cell.rubric = cell.model_source if cell.kind == "markdown" else f"```python\n{cell.model_source}\n```"
        cell.model_source = cell.model_source.partition(RUBRIC_MARKER)[0].rstrip()
    elif cell.is_task and cell.source_with_tests != cell.source:
        cell.rubric = cell.source_with_tests
    return cell


def index_by_grade_id(cells: list[Any]) -> dict[str | None, Any]:
    return {cell["metadata"].get("nbgrader", {}).get("grade_id"): cell for cell in cells}


def list_region_lines(source: str, begin: str, end: str) -> list[int]:
    """Return the numbers, from 1, of the lines from each ``begin`` to its ``end``, inclusive."""
    is_inside, line_numbers = False, []
    for line_number, line in enumerate(source.split("\n"), start=1):
        is_inside = is_inside or begin in line
        if is_inside:
            line_numbers.append(line_number)
        is_inside = is_inside and end not in line
    return line_numbers
