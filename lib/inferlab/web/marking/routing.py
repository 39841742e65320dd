"""The blueprint, and what all of its views share: the gradebook, the source, URLs and conflicts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Blueprint, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response
from werkzeug.exceptions import Conflict

from inferlab.common.errors import UserError
from inferlab.common.submission_files import compute_directory_signature
from inferlab.coursedir.spec_loading import load_spec
from inferlab.feedback.answers import format_value
from inferlab.notebooks.spec import AssignmentSpec
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_rows import QuestionRow
from inferlab.storage.marking.actions import GradeConflictError, RubricConflictError
from inferlab.storage.marking.answers import Answer, QuestionStore
from inferlab.storage.marking.queue import find_answer
from inferlab.storage.marking.rubrics import format_signed
from inferlab.web.context import get_course, is_assignment_visible

QUESTION_PATH = "/questions/<notebook>/<name>"
ANSWER_PATH = f"{QUESTION_PATH}/answers/<answer_id>"
# Query parameters that carry over from page to page: names are shown, and the review queue is being cleared.
PERSISTENT_PARAMETERS = ("names", "review")

blueprint = Blueprint(
    "marking",
    __name__,
    url_prefix="/assignments/<assignment>",
    template_folder="templates",
)
# Separate, so that these files have one URL for all assignments.
static_blueprint = Blueprint("marking_static", __name__, static_folder="static", static_url_path="/marking")
blueprint.add_app_template_filter(format_signed)


@blueprint.before_request
def _require_visible_assignment() -> None:
    if not is_assignment_visible(get_assignment()):
        abort(404, "There is no such assignment.")


@blueprint.after_request
def _schedule_feedback_update[R: Response](response: R) -> R:
    """A request that changes a grade ends in a redirect. Only a running server has an updater."""
    if response.status_code == 303 and (updater := current_app.extensions.get("feedback_updater")):
        updater.schedule_update(get_assignment())
    return response


@blueprint.url_defaults
def _add_url_defaults(endpoint: str, values: dict[str, Any]) -> None:
    if request.blueprint == blueprint.name:
        values.setdefault("assignment", get_assignment())
        for name in PERSISTENT_PARAMETERS:
            values.setdefault(name, 1 if name in request.args else None)


@blueprint.context_processor
def _add_template_context() -> dict[str, Any]:
    return {
        "assignment": get_assignment(),
        "are_names_shown": "names" in request.args,
        "build_url": build_url,
    }


@blueprint.errorhandler(GradeConflictError)
@blueprint.errorhandler(RubricConflictError)
def _handle_conflict(error: UserError) -> ResponseReturnValue:
    return current_app.handle_http_exception(Conflict(str(error)))


@blueprint.app_template_filter("format_field")
def _format_field(points: float | None) -> str:
    """A form's field must not round the points that it will send back."""
    return "" if points is None else f"{points:.12g}"


@blueprint.app_template_filter("format_value")
def _format_verdict_value(value: object) -> str:
    return "–" if value is None else format_value(value)


def get_assignment() -> str:
    return str((request.view_args or {})["assignment"])


def get_spec() -> AssignmentSpec | None:
    """Return the assignment's source, or None if it is invalid or not in Python. Marking works without it."""
    course, assignment = get_course(), get_assignment()
    cache: dict[str, tuple[str, AssignmentSpec | None]] = current_app.extensions.setdefault("marking", {})
    signature = compute_directory_signature(course.get_source_directory(assignment))
    if assignment not in cache or cache[assignment][0] != signature:
        try:
            cache[assignment] = signature, load_spec(course, assignment)
        except UserError:
            cache[assignment] = signature, None
    return cache[assignment][1]


@contextmanager
def open_store(assignment: str, notebook: str, name: str) -> Iterator[QuestionStore]:
    with Gradebook(get_course()) as gradebook:
        layout = gradebook.read_layout(assignment)
        question = next((q for q in layout.questions if (q.notebook, q.name) == (notebook, name)), None)
        yield QuestionStore(gradebook, layout, question or abort(404, "There is no such question."))


def require_answer(store: QuestionStore, answer_id: str) -> Answer:
    return find_answer(store, answer_id) or abort(404, "There is no such answer.")


def build_url(question: QuestionRow, view: str, **values: Any) -> str:
    return url_for(f"marking.{view}", notebook=question.notebook, name=question.name, **values)


def redirect_to_answer(question: QuestionRow, answer_id: str | None) -> Response:
    """Without ``answer_id``, go to the question's page."""
    if not answer_id:
        return redirect(build_url(question, "show_question"), 303)
    return redirect(build_url(question, "show_answer", answer_id=answer_id), 303)


def render_page(template_name: str, **context: Any) -> str:
    page = render_template(f"marking/{template_name}", **context)
    return page.encode(errors="replace").decode()  # a student's text can hold a lone surrogate


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
