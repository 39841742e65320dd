"""The result of grading one submission. It is stored as a file, and the gradebook is derived from it.

Each field declares its stored key as an alias, so an attribute can be renamed and old files still open.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from inferlab.common.atomic import write_atomic
from inferlab.common.reasons import (
    ReviewCode,
    ReviewReason,
    StoredFlag,
    StoredNotGradableCause,
    StoredReviewReason,
)
lazy from inferlab.notebooks.spec import format_question_key

RESULT_FILE = ".inferlab-result.json"
RESULT_FORMAT = 2


class QuestionOutcome(StrEnum):
    """A question's outcome. If it has several answers, the earliest outcome in this order applies."""

    REVIEW = "review"
    MISTAKE = "mistake"  # a named or diagnosed error
    WRONG = "wrong"
    MALFORMED = "malformed"
    BLANK = "blank"
    FOLLOW_THROUGH = "follow-through"
    RIGHT = "right"


def combine_outcomes(verdict_outcomes: Iterable[str]) -> QuestionOutcome:
    """Return a question's outcome from those of its verdicts. A forbidden function is a diagnosed error."""
    found = {
        QuestionOutcome(outcome) if outcome in QuestionOutcome else QuestionOutcome.MISTAKE
        for outcome in verdict_outcomes
    }
    return next(outcome for outcome in QuestionOutcome if outcome in found)


@dataclass
class QuestionResult:
    notebook: Annotated[str, Field(alias="notebook")]
    name: Annotated[str, Field(alias="name")]
    max_score: Annotated[float, Field(alias="max_score")]
    answer_hash: Annotated[str, Field(alias="answer_hash")]
    score: Annotated[float | None, Field(alias="score")] = None  # None until graded manually
    review_reason: Annotated[StoredReviewReason, Field(alias="review")] = None
    messages: Annotated[list[str], Field(alias="messages")] = field(default_factory=list)  # for the student
    # These hold keys, and so are for the instructor.
    verdicts: Annotated[list[dict[str, Any]], Field(alias="verdicts")] = field(default_factory=list)
    automatic_outcome: Annotated[QuestionOutcome, Field(alias="outcome")] = QuestionOutcome.REVIEW

    @property
    def key(self) -> str:
        return format_question_key(self.notebook, self.name)

    @property
    def outcome(self) -> QuestionOutcome:
        return QuestionOutcome.REVIEW if self.score is None or self.review_reason else self.automatic_outcome

    @property
    def is_unanswered(self) -> bool:
        return self.automatic_outcome is QuestionOutcome.BLANK and not self.score

    def request_review(self, reason: ReviewReason | None) -> None:
        """Set ``review_reason``, unless it is already set."""
        self.review_reason = self.review_reason or reason

    def set_score(self, score: float, outcome: QuestionOutcome, *messages: str) -> None:
        self.score, self.automatic_outcome, self.messages = float(score), outcome, list(messages)


@dataclass
class SubmissionResult:
    student: Annotated[str, Field(alias="student")]
    assignment: Annotated[str, Field(alias="assignment")]
    submission_hash: Annotated[str, Field(alias="submission_hash")] = ""
    source_hash: Annotated[str, Field(alias="source_hash")] = ""
    tests_hash: Annotated[str, Field(alias="tests_hash")] = ""
    kernel_hash: Annotated[str, Field(alias="kernel_hash")] = ""  # see kernelspec.compute_kernel_hash
    timestamp: Annotated[str | None, Field(alias="timestamp")] = None  # UTC
    not_gradable_cause: Annotated[StoredNotGradableCause, Field(alias="problem")] = None
    questions: Annotated[list[QuestionResult], Field(alias="questions")] = field(default_factory=list)
    notes: Annotated[list[str], Field(alias="notes")] = field(default_factory=list)  # for the student
    instructor_flags: Annotated[list[StoredFlag], Field(alias="flags")] = field(default_factory=list)
    # The student id whose variant was used.
    variant_id: Annotated[str | None, Field(alias="numbers_of")] = None
    # The other members of the group, if this is a group's submission.
    partner_ids: Annotated[list[str], Field(alias="partners")] = field(default_factory=list)
    # Digests of the answers that stock nbgrader graded before, which any manual marks belong to.
    earlier_answers: Annotated[dict[str, str], Field(alias="earlier_answers")] = field(default_factory=dict)
    # By notebook name: those of ``notes`` that concern it, and the path of the file that was graded as it.
    notebook_notes: Annotated[dict[str, list[str]], Field(alias="notebook_notes")] = field(
        default_factory=dict
    )
    notebook_paths: Annotated[dict[str, str], Field(alias="notebook_paths")] = field(default_factory=dict)

    def get_notes(self, notebook_name: str) -> list[str]:
        """Return the notes for one notebook's page. Format 1 did not store which notebook a note concerns."""
        return self.notebook_notes.get(notebook_name, self.notes)

    def list_skipped_notebooks(self) -> set[str]:
        """Return the notebooks that were not run, because ``--notebook`` excluded them."""
        reason = ReviewCode.NOT_SELECTED.with_fields()
        return {question.notebook for question in self.questions if question.review_reason == reason}

    @property
    def score(self) -> float:
        """The automatic points."""
        return sum(question.score or 0 for question in self.questions)

    def to_json(self) -> str:
        # Unlike pydantic's writer, json keeps the NaN and the lone surrogates that an answer can hold.
        return json.dumps({"format": RESULT_FORMAT} | _get_schema().dump_python(self, by_alias=True))

    def save(self, directory: Path) -> None:
        write_atomic(directory / RESULT_FILE, self.to_json().encode())

    @classmethod
    def load(cls, directory: Path) -> SubmissionResult | None:
        """Return the stored result, or None if it is missing or damaged: the work is then graded again."""
        try:
            stored = json.loads((directory / RESULT_FILE).read_bytes())
            if "format" not in stored:
                for question in stored["questions"]:
                    question["outcome"] = _infer_format_1_outcome(question)
            elif stored["format"] != RESULT_FORMAT:
                return None
            return _get_schema().validate_python(stored)
        except OSError, ValueError, KeyError, TypeError:
            return None


@cache
def _get_schema() -> TypeAdapter[SubmissionResult]:
    return TypeAdapter(SubmissionResult)


def _infer_format_1_outcome(question: dict[str, Any]) -> QuestionOutcome:
    """Format 1 stored no outcome. The wording of its messages is frozen."""
    is_full_score = question["score"] == question["max_score"]
    if question["verdicts"]:
        outcome = combine_outcomes(verdict["outcome"] for verdict in question["verdicts"])
        return QuestionOutcome.WRONG if outcome is QuestionOutcome.RIGHT and not is_full_score else outcome
    if any(message.startswith(("No answer", "Not submitted")) for message in question["messages"]):
        return QuestionOutcome.BLANK
    return QuestionOutcome.RIGHT if is_full_score else QuestionOutcome.WRONG
