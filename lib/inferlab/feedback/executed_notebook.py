"""The executed notebook that the formgrader shows. It holds no hidden test."""

from typing import Any

from inferlab.engine.result import QuestionResult
from inferlab.engine.runner import NotebookRunner
from inferlab.notebooks.repair import RepairedCell
from inferlab.notebooks.sanitization import sanitize_attachments, sanitize_markdown, sanitize_outputs
from inferlab.notebooks.spec import NotebookTemplate, TemplateCell


def build_executed_notebook(run: NotebookRunner, *, rubrics: bool = False) -> dict[str, Any]:
    """Return the notebook. Each cell's ``inferlab`` metadata has its role, for the feedback page."""
    questions = {question.name: question for question in run.questions}
    cells = []
    for repaired_cell in run.repaired.cells:
        template_cell = repaired_cell.template_cell
        cells.append(
            _build_cell(
                repaired_cell,
                questions.get(template_cell.name or "") if template_cell and template_cell.is_test else None,
            )
        )
        if rubrics and template_cell and template_cell.rubric:
            cells.append(_build_rubric_cell(template_cell))
    for index, cell in enumerate(cells):
        cell["id"] = f"cell-{index}"
    return run.repaired.template.build_notebook(cells) | {"nbformat_minor": 5}


def _build_cell(repaired_cell: RepairedCell, test: QuestionResult | None) -> dict[str, Any]:
    template_cell = repaired_cell.template_cell
    role = (
        "added"
        if template_cell is None
        else "student"
        if template_cell.is_answer or repaired_cell.source != template_cell.source
        else "given"
    )
    cell: dict[str, Any] = (
        dict(template_cell.cell) if template_cell else {"cell_type": repaired_cell.kind, "metadata": {}}
    )
    cell |= {"source": repaired_cell.source, "metadata": cell["metadata"] | {"inferlab": {"role": role}}}
    if repaired_cell.kind == "code":
        cell |= {"execution_count": None, "outputs": sanitize_outputs(repaired_cell.outputs)}
        if test:
            message = "\n".join(test.messages or ["This will be marked manually."])
            cell["outputs"] += sanitize_outputs(
                [{"output_type": "stream", "name": "stdout", "text": message}]
            )
            cell["outputs"][-1]["text"] += "\n"
    elif role != "given":
        cell["attachments"] = sanitize_attachments(repaired_cell.attachments)
        cell |= {
            "cell_type": "markdown",
            "source": sanitize_markdown(repaired_cell.source, cell["attachments"]),
        }
    return cell


def refresh_prose(
    notebook: dict[str, Any], template: NotebookTemplate, *, rubrics: bool, keep_text: bool = False
) -> bool:
    """Give an executed notebook the present rubrics and read-only text, and return whether any changed.

    ``keep_text`` is for a notebook whose read-only text a course's own steps may have edited.
    """
    template_cells = {
        template_cell.name: template_cell for template_cell in template.cells if template_cell.name
    }
    cells = []
    for cell in notebook["cells"]:
        if cell["metadata"]["inferlab"]["role"] != "rubric":
            template_cell = template_cells.get(cell["metadata"].get("nbgrader", {}).get("grade_id"))
            is_prose = template_cell and template_cell.is_locked and template_cell.kind == "markdown"
            cells.append(
                cell | {"source": template_cell.source}
                if template_cell and is_prose and not keep_text
                else cell
            )
            cells += (
                [_build_rubric_cell(template_cell)]
                if rubrics and template_cell and template_cell.rubric
                else []
            )
    cells = [cell | {"id": f"cell-{index}"} for index, cell in enumerate(cells)]
    is_changed: bool = cells != notebook["cells"]
    notebook["cells"] = cells
    return is_changed


def _build_rubric_cell(template_cell: TemplateCell) -> dict[str, Any]:
    source = f"**For the marker; students do not see this.**\n\n{template_cell.rubric}"
    return {"cell_type": "markdown", "source": source, "metadata": {"inferlab": {"role": "rubric"}}}
