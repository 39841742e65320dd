"""The feedback page: one self-contained file for each notebook, with no hidden test, key or rubric."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from inferlab.engine.question_grade import QuestionGrade
from inferlab.engine.result import SubmissionResult
from inferlab.notebooks.guidance import LessonLinks
from inferlab.notebooks.parts import list_parts
from inferlab.notebooks.spec import NotebookTemplate

# Slow to import, and not needed for a page that is up to date.
lazy from inferlab.feedback.answers import list_explanations, list_marked_values
lazy from inferlab.feedback.markup import create_environment

LAYOUT_PATHS = [Path(__file__).with_name(name) for name in ("feedback.html", "feedback.css")]
LOCAL_SERVER_URL = "http://localhost:8888/"  # JupyterLab's default, and so that of `inferlab lab`
DEFAULT_LESSONS_URL = f"{LOCAL_SERVER_URL}lab/tree/lessons"


@cache
def load_page_template() -> Any:
    return create_environment("inferlab.feedback", ".").get_template("feedback.html")


def build_automatic_grades(result: SubmissionResult) -> list[QuestionGrade]:
    """Return the grades that apply with no gradebook, and so with no manual grading."""
    return [
        QuestionGrade(
            q.notebook, q.name, q.score, q.max_score, pending=q.score is None or bool(q.review_reason)
        )
        for q in result.questions
    ]


def render_page(
    result: SubmissionResult,
    template: NotebookTemplate,
    notebook: Mapping[str, Any],
    grades: list[QuestionGrade],
    images: Mapping[str, bytes],
    comments: Mapping[str, str] | None = None,
    revision: str = "",
    late_note: str = "",
    *,
    lesson_links: LessonLinks | None = None,
    is_practice: bool = False,
) -> str:
    """Return the page for one executed notebook. ``comments`` are the marker's, by grade id."""
    name = template.name
    cells = [cell for cell in notebook["cells"] if cell["metadata"]["inferlab"]["role"] != "rubric"]
    questions = {question.name: question for question in result.questions if question.notebook == name}
    notebook_grades = {grade.question: grade for grade in grades if grade.notebook == name}
    page: str = load_page_template().render(
        revision=revision,
        late_note=late_note,
        result=result,
        name=name,
        cells=cells,
        grades=notebook_grades,
        messages={
            key: list_explanations(grade, questions.get(key)) for key, grade in notebook_grades.items()
        },
        values={key: list_marked_values(question.verdicts) for key, question in questions.items()},
        labels={part.grade_id: part.label for part in template.parts.values()},
        anchors=_locate_parts(cells),
        sections={cell.name: cell.lesson_section for cell in template.cells if cell.is_question},
        lesson_links=lesson_links,
        is_practice=is_practice,
        comments=comments or {},
        images=images,
        score=sum(grade.score or 0 for grade in notebook_grades.values()),
        max_score=sum(grade.max_score for grade in notebook_grades.values()),
        pending_points=sum(
            grade.max_score - (grade.score or 0) for grade in notebook_grades.values() if grade.pending
        ),
    )
    return page


def _locate_parts(cells: list[Any]) -> dict[int, str]:
    """Return the grade id of the part that starts at each index. A student's own headings start none."""
    indices = [index for index, cell in enumerate(cells) if cell["metadata"]["inferlab"]["role"] != "added"]
    return {indices[part.start_index]: part.grade_id for part in list_parts([cells[i] for i in indices])}
