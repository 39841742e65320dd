"""Feedback as a notebook, for an LMS that returns a file under the submitted file's name."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from inferlab.engine.question_grade import QuestionGrade
from inferlab.engine.result import QuestionResult, SubmissionResult
from inferlab.feedback.answers import list_explanations, list_marked_values
from inferlab.notebooks.parts import list_parts
from inferlab.notebooks.sanitization import sanitize_markdown

type Cell = dict[str, Any]


def format_score(score: float | None, max_score: float) -> str:
    return f"{round(score or 0, 2):g} / {max_score:g}"


def build_graded_cells(
    result: SubmissionResult,
    notebooks: Mapping[str, Mapping[str, Any]],
    grades: Iterable[QuestionGrade],
    comments: Mapping[str, Mapping[str, str]],
) -> Iterator[Cell]:
    """Yield the executed notebooks' cells with scores and comments, and without tests or rubrics.

    ``notebooks`` is keyed by notebook name, and ``comments`` by notebook name and then by grade id.
    """
    questions = {(question.notebook, question.name): question for question in result.questions}
    grades_by_key = {(grade.notebook, grade.question): grade for grade in grades}
    for name, notebook in notebooks.items():
        given_cells = [
            c for c in notebook["cells"] if c["metadata"]["inferlab"]["role"] not in ("added", "rubric")
        ]
        labels = {part.grade_id: part.label for part in list_parts(given_cells)}
        for cell in notebook["cells"]:
            tags = cell["metadata"].get("nbgrader", {})
            grade_id = tags.get("grade_id")
            is_test = tags.get("grade") and not tags.get("solution") and cell["cell_type"] == "code"
            if not is_test and cell["metadata"]["inferlab"]["role"] != "rubric":
                yield cell | {"metadata": {}}
            if comment := comments.get(name, {}).get(grade_id):
                yield _make_markdown_cell("**The marker's comment**", comment)
            if grade := grades_by_key.get((name, grade_id)):
                yield _make_score_cell(grade, labels[grade_id], questions.get((name, grade_id)))


def render_notebook(
    student_id: str,
    assignment: str,
    summary: Iterable[str],
    cells: Iterable[Cell],
    solutions: Iterable[bytes],
) -> bytes:
    """Return one notebook: a title, the ``summary`` paragraphs, ``cells``, and the solution notebooks."""
    all_cells = [_make_markdown_cell(f"# {assignment}: feedback for {student_id}", *summary), *cells]
    for solution in solutions:
        all_cells += [_make_markdown_cell("---", "# Worked solutions"), *json.loads(solution)["cells"]]
    all_cells = [cell | {"id": f"cell-{index}"} for index, cell in enumerate(all_cells)]
    return json.dumps({"cells": all_cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode()


def _make_score_cell(grade: QuestionGrade, label: str, question: QuestionResult | None) -> Cell:
    if grade.pending:  # a submission that was too late is never graded manually
        return _make_markdown_cell(f"> **{label}**: not graded.")
    message, verdicts = " ".join(list_explanations(grade, question)), question.verdicts if question else []
    values = [
        f"> Your answer: `{' '.join(value.replace('`', ' ').split())}`"
        for value in list_marked_values(verdicts)
    ]
    return _make_markdown_cell(
        "\n>\n".join([f"> **{label}: {format_score(grade.score, grade.max_score)}.** {message}", *values])
    )


def _make_markdown_cell(*paragraphs: str) -> Cell:
    source = sanitize_markdown("\n\n".join(filter(None, paragraphs)))
    return {"cell_type": "markdown", "metadata": {}, "source": source}
