"""Serialized answers, and the reasons for their scores, as short text."""

from collections.abc import Iterable, Mapping
from typing import Any

from inferlab.engine.question_grade import QuestionGrade
from inferlab.engine.result import QuestionResult
from inferlab.marking.verdict import Kind

# What is recorded for the other kinds is a picture, or can depend on hidden inputs.
KINDS_WITHOUT_VALUE = {Kind.FUNCTION, Kind.TEST_PROCEDURE, Kind.INTERVAL_PROCEDURE, Kind.FIGURE}
MAX_ITEMS = 12
MAX_LENGTH = 300


def format_value(value: Any) -> str:
    text = _format_nested(value)
    return text if len(text) <= MAX_LENGTH else text[:MAX_LENGTH] + "…"


def list_marked_values(verdicts: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return ``name = value`` for each answer that the grader read."""
    return [
        f"{verdict['name']} = {format_value(verdict['answer'])}"
        for verdict in verdicts
        if verdict.get("answer") is not None and verdict["kind"] not in KINDS_WITHOUT_VALUE
    ]


def list_explanations(grade: QuestionGrade, automatic: QuestionResult | None) -> list[str]:
    """Return the reasons for a score. The grader's messages apply unless a marker gave another score."""
    messages = automatic.messages if automatic else []
    if not grade.overridden:
        return messages
    is_confirmed = automatic is not None and (automatic.score or 0) == grade.score
    return ["Marked manually.", *(messages if is_confirmed else grade.mistakes)]


def _format_nested(value: Any) -> str:
    match value:
        case float() if value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        case float():
            return f"{value:.{max(6, min(len(f'{abs(value):.0f}') + 3, 15))}g}"
        case str():
            return f'"{value}"'
        case list() | tuple():
            items = [*map(_format_nested, value[:MAX_ITEMS]), *(["…"] if len(value) > MAX_ITEMS else [])]
            return f"[{', '.join(items)}]"
    return str(value)
