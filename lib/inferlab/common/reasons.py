"""Review reasons, flags and errors, as codes with fields. ``str()`` gives the message, for display only."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field


class _Code(StrEnum):
    """Each member is its stored value, which never changes, and the template of its sentence."""

    template: str

    def __new__(cls, value: str, template: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.template = value, template
        return member

    def with_fields(self, **fields: object) -> Reason[Self]:
        return Reason(self, {name: str(value) for name, value in fields.items()})


@dataclass(frozen=True)
class Reason[Code: _Code]:
    code: Annotated[Code, Field(alias="code")]
    fields: Annotated[dict[str, str], Field(alias="fields")] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.code.template.format_map(self.fields)


class ReviewCode(_Code):
    """Why the automatic score of a question is not final."""

    FORMAT_1 = "format-1", "{text}"
    UNMARKED = "unmarked", "to be marked"
    ANSWER_CHANGED = "answer-changed", "the answer changed after it was marked {score} of {maximum}"
    MAXIMUM_CHANGED = "maximum-changed", "the maximum changed after it was marked {score} of {maximum}"
    MANUAL_SCORE_OUT_OF_RANGE = "score-out-of-range", "the manual score {score} is not from 0 to {maximum}"
    ENVIRONMENT_ERROR = (
        "environment-error",
        "the code needs something that the grader does not have ({error})",
    )
    PASTED_CHARACTER = (
        "pasted-character",
        "the code holds a character that pasting may have put there ({error})",
    )
    MERGE_CONFLICT = "merge-conflict", "the code holds the markers of a merge conflict"
    DEFINED_IN_LOCKED_CELL = (
        "defined-in-locked-cell",
        "`{name}` is defined only in a read-only cell, which was restored",
    )
    DEFINED_BELOW = (
        "defined-below",
        "`{name}` is defined only further down, so the cells may have been run out of order",
    )
    SHADOWED_NAME = (
        "shadowed-name",
        "the cell '{cell}' needs `{name}`, and the code gives that name to something else",
    )
    NOTEBOOK_TIMEOUT = "notebook-timeout", "the notebook ran out of time before this question"
    FAULTY_TEST = "faulty-test", "the hidden test is at fault: {error}"
    MODEL_SOLUTION_FAILS = "model-solution-fails", "the model solution loses points here too"
    UNITTEST_FAILURE = "unittest-failure", "the test raised no error, but unittest reported a failure"
    STDERR_OUTPUT = "stderr-output", "the test raised no error, but wrote to stderr"
    INVALID_SCORE = "invalid-score", "the test ended with {value}, which is not a score from 0 to {maximum}"
    AMBIGUOUS_SCORE = (
        "ambiguous-score",
        "the test ended with {value}, and the model solution does not show whether that is a score",
    )
    UNREADABLE_NOTEBOOK = "unreadable-notebook", "its notebook may be the one that cannot be read"
    RESOURCE_LIMIT = "resource-limit", "the code {failure}, and may be right on another machine"
    INTERRUPTED = "interrupted", "the run was disturbed: {cause}"
    CORRECTED_BELOW = (
        "corrected-below",
        "`{name}` is defined again further down, and that version scores {score}",
    )
    AMBIGUOUS_ANSWER = "ambiguous-answer", "the answer holds several candidates: {message}"
    ANSWER_IN_FILE = "answer-in-file", "the cell is blank, but the answer may be in {files}"
    PRACTICE_COPY = (
        "practice-copy",
        "the notebook is the public practice copy, whose answers anyone can check",
    )
    OTHER_TERM = "other-term", "the notebook is another term's release"
    OTHER_SITTING = "other-sitting", "the notebook is not from the student's own sitting"
    CLASSMATE_ID = "classmate-id", "the notebook carries the id of a classmate, {student}"
    WILDCARD_OBJECT = (
        "wildcard-object",
        "the test passed on an object of type {type}, which matches any value",
    )
    REPLACED_NAME = "replaced-name", "the test passed, but it relies on `{name}`, which the code replaces"
    INTROSPECTION = "introspection", "the test passed, but the code uses `{name}`, which can alter a test"
    NOT_SELECTED = "not-selected", "its notebook was not run, as --notebook selected another: grade again"
    OTHER_KERNEL = "other-kernel", "the code did not run in the notebook's own kernel ({kernel})"
    EARLIER_RELEASE = "earlier-release", "the student had an earlier release, with other values of {names}"


class FlagCode(_Code):
    """What the instructor should know about a submission. A flag changes no score."""

    FORMAT_1 = "format-1", "{text}"
    INVALID_TIMESTAMP = "invalid-timestamp", "{file} cannot be read ({error}), so lateness is unknown"
    UNREADABLE_FILE = "unreadable-file", "{cause}"
    MISSING_NOTEBOOK = "missing-notebook", "{file} was not found"
    DIFFERING_COPIES = "differing-copies", "there are differing copies: {file} was graded, not {others}"
    OTHER_WORDING = "other-wording", "most of the text in {file} is not this release's; it may be an old copy"
    OTHER_ID = "other-id", "the id in the notebook is {typed}; marked on the numbers of {used}"
    PRACTICE_COPY = "practice-copy", "the notebook is the public practice copy; marked on its own numbers"
    OTHER_TERM = "other-term", "the notebook is another term's release; marked on its own numbers"
    OTHER_SITTING = (
        "other-sitting",
        "the notebook is not from the student's own sitting; marked on its own numbers",
    )
    SIMILAR_TO_CLASSMATE = (
        "similar-to-classmate",
        "the wording or code of {questions} matches that of {student}",
    )
    SIMILAR_TO_MODEL = "similar-to-model", "the wording or code of {questions} matches the model solution"
    COPIED_ANSWERS = "copied-answers", "the answers {names} fit the numbers of {student}"


class NotGradableCode(_Code):
    """Why a submission, or one file of it, cannot be graded."""

    FORMAT_1 = "format-1", "{text}"
    WITHDRAWN = "withdrawn", "the submission is no longer in submitted/"
    GRADER_ERROR = "grader-error", "the grader failed on it ({error})"
    WORKER_KILLED = "worker-killed", "the system killed the grader's process on it repeatedly; grade again"
    INVALID_FILES = "invalid-files", "{error}"
    EMPTY = "empty", "there is no notebook: the directory is empty"
    NO_NOTEBOOK = "no-notebook", "there is no notebook: it holds only {files}"
    UNUSABLE_NOTEBOOKS = "unusable-notebooks", "{causes}"


def _upgrade_sentence(stored: Any) -> Any:
    """Read a reason of format 1, which stored the sentence, or "" for none. That wording is frozen."""
    if not isinstance(stored, str):
        return stored
    if copied := re.fullmatch(r"the answers (?P<names>.+) fit the numbers of (?P<student>.+)", stored):
        return {"code": FlagCode.COPIED_ANSWERS, "fields": copied.groupdict()}
    if stored == "the submission is no longer in submitted/":
        return {"code": NotGradableCode.WITHDRAWN}
    return {"code": "format-1", "fields": {"text": stored}} if stored else None


type ReviewReason = Reason[ReviewCode]
type Flag = Reason[FlagCode]
type NotGradableCause = Reason[NotGradableCode]

# For the fields of a stored schema: these read format 1 too.
type StoredReviewReason = Annotated[ReviewReason | None, BeforeValidator(_upgrade_sentence)]
type StoredFlag = Annotated[Flag, BeforeValidator(_upgrade_sentence)]
type StoredNotGradableCause = Annotated[NotGradableCause | None, BeforeValidator(_upgrade_sentence)]
