"""Converts a repaired notebook to what nbgrader's steps expect, and reads their changes back."""

from dataclasses import replace
from typing import Any

import nbformat

from inferlab.coursedir.course import Course
from inferlab.coursedir.hidden_content import get_delimiters
from inferlab.engine.result import QuestionResult
from inferlab.execution.session import Reply
from inferlab.notebooks.repair import RepairedCell, RepairedNotebook
from inferlab.notebooks.sanitization import sanitize_markdown, sanitize_outputs
from inferlab.notebooks.spec import TemplateCell
from inferlab.notebooks.template_cells import list_region_lines

type Output = dict[str, Any]


def build_notebook_node(repaired: RepairedNotebook) -> Any:
    """Return the notebook as nbgrader's ``OverwriteCells`` leaves it, with the hidden tests."""
    cells = []
    for index, cell in enumerate(repaired.cells):
        metadata = cell.template_cell.cell["metadata"] if cell.template_cell else {}
        node = {
            "id": f"cell-{index}",
            "cell_type": cell.kind,
            "source": _get_source(cell),
            "metadata": metadata,
        }
        if cell.kind == "code":
            node |= {"execution_count": None, "outputs": sanitize_outputs(cell.outputs)}
        cells.append(node)
    return nbformat.from_dict(repaired.template.build_notebook(cells) | {"nbformat_minor": 5})


def _get_source(cell: RepairedCell) -> str:
    template_cell = cell.template_cell
    return template_cell.source_with_tests if template_cell and template_cell.is_test else cell.source


def build_test_outputs(question: QuestionResult, reply: Reply | None) -> list[Output]:
    """Return a test's outputs as nbgrader would have them. A test of ``mark`` calls has no ``reply``."""
    if reply is None:
        return [_build_result_output(question.score or 0)]
    outputs = reply.fields.get("outputs")
    outputs = sanitize_outputs(outputs if isinstance(outputs, list) else [])
    if question.score:  # whatever it wrote to stderr was excused
        outputs = [output for output in outputs if output.get("name") != "stderr"]
    if failure := reply.failure:
        error = {"ename": failure.name, "evalue": failure.message, "traceback": failure.traceback_lines}
        outputs.append({"output_type": "error"} | error)
    elif (value := reply.fields.get("value")) is not None:
        outputs.append(_build_result_output(value))
    return outputs


def _build_result_output(value: object) -> Output:
    data = {"text/plain": repr(value)}
    return {"output_type": "execute_result", "execution_count": None, "metadata": {}, "data": data}


def apply_changes(repaired: RepairedNotebook, notebook: Any) -> RepairedNotebook:
    """Return ``repaired`` with the cells of ``notebook``, which steps made from ``build_notebook_node``."""
    remaining = {f"cell-{index}": cell for index, cell in enumerate(repaired.cells)}
    ids_by_name = {c.template_cell.name: key for key, c in remaining.items() if c.template_cell}
    cells = []
    for node in notebook.cells:
        name = node.metadata.get("nbgrader", {}).get("grade_id")
        cell = remaining.pop(ids_by_name.get(name, "") if name else node.get("id", ""), None)
        cells.append(_update_cell(cell, node) if cell else _build_added_cell(node))
    template_cells = [cell.template_cell for cell in cells if cell.template_cell]
    return replace(repaired, template=replace(repaired.template, cells=template_cells), cells=cells)


def remove_hidden_regions(course: Course, notebook: Any) -> None:
    """Remove the hidden tests and mark schemes that steps copied, or restored from the gradebook."""
    _, *delimiters = get_delimiters(course)
    for cell in notebook.cells:
        if cell.metadata.get("inferlab", {}).get("role") in ("student", "added"):
            continue
        if hidden_lines := {n for pair in delimiters for n in list_region_lines(cell.source, *pair)}:
            lines = enumerate(cell.source.split("\n"), start=1)
            cell.source = "\n".join(line for number, line in lines if number not in hidden_lines)
            if cell.cell_type == "code" and "nbgrader" not in cell.metadata:
                cell.outputs = []  # a copy of a test runs as an ordinary cell, whose traceback quotes it


def _update_cell(cell: RepairedCell, node: Any) -> RepairedCell:
    template_cell, is_edited = cell.template_cell, node.source != _get_source(cell)
    if metadata := {key: value for key, value in node.metadata.items() if key != "nbgrader"}:  # such as tags
        template_cell = template_cell or _build_template_cell(cell.kind, "")
        metadata = template_cell.cell["metadata"] | metadata
        template_cell = replace(template_cell, cell=template_cell.cell | {"metadata": metadata})
    if template_cell and template_cell.is_test:  # it keeps the text and the outputs that a student may see
        return replace(
            cell, template_cell=_edit_test(template_cell, node.source) if is_edited else template_cell
        )
    if template_cell and template_cell.is_locked and is_edited:
        released_cell = template_cell.cell | {"source": node.source}
        template_cell = replace(
            template_cell, cell=released_cell, source_with_tests=node.source, model_source=node.source
        )
    return replace(cell, source=node.source, template_cell=template_cell, outputs=node.get("outputs", []))


def _edit_test(template_cell: TemplateCell, source: str) -> TemplateCell:
    """Every line that was not released is hidden."""
    visible_lines = set(template_cell.source.split("\n")) - set(template_cell.hidden_source.split("\n"))
    lines = enumerate(source.split("\n"), start=1)
    hidden_lines = [number for number, line in lines if line not in visible_lines]
    return replace(template_cell, source_with_tests=source, hidden_lines=hidden_lines)


def _build_added_cell(node: Any) -> RepairedCell:
    """A step's cell is the assignment's, and so part of no answer. Its text may still quote the student's."""
    is_code = node.cell_type == "code"
    kind, source = ("code", node.source) if is_code else ("markdown", sanitize_markdown(node.source))
    return RepairedCell(kind, source, _build_template_cell(kind, source), outputs=node.get("outputs", []))


def _build_template_cell(kind: str, source: str) -> TemplateCell:
    return TemplateCell({"cell_type": kind, "source": source, "metadata": {}}, source, None, [], source, "")
