"""The typed records that the gradebook returns."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from inferlab.storage import gradebook_schema as schema
from inferlab.storage.gradebook_schema import QuestionRule
from inferlab.storage.manual_grades import ManualGrade

type AnswerAliases = dict[str, dict[str, str]]


@dataclass(frozen=True)
class QuestionRow:
    key: str  # notebook/name
    notebook: str
    name: str
    max_score: float
    cell_id: str
    comment_cell_id: str | None  # None for a test cell
    rule: QuestionRule | None = None

    @cached_property
    def counted_max_score(self) -> float:
        return 0.0 if self.rule is QuestionRule.DROPPED else self.max_score

    @cached_property
    def fixed_score(self) -> float | None:
        """The score that the rule gives everyone, if it gives one."""
        is_fixed = self.rule in (QuestionRule.DROPPED, QuestionRule.FULL_CREDIT)
        return self.counted_max_score if is_fixed else None


@dataclass(frozen=True)
class Layout:
    """An assignment as the gradebook defines it."""

    assignment: str
    notebook_ids: list[str]
    questions: list[QuestionRow]
    comment_cells: dict[str, tuple[str, str]]  # notebook and name, by the id of a solution or task cell
    cell_notebook_ids: dict[str, str]

    def compute_hash(self) -> str:
        return schema.compute_layout_hash(
            {question.cell_id: question.max_score for question in self.questions}
        )


class GradeRow(NamedTuple):
    question: QuestionRow
    submitted_notebook_id: str
    auto_score: float | None
    manual_score: float | None
    extra_credit: float | None
    needs_manual_grade: bool
    comment: str | None

    @property
    def manual_grade(self) -> ManualGrade:
        return ManualGrade(self.manual_score, self.extra_credit, self.comment)


class SubmissionRow(NamedTuple):
    timestamp: datetime | None  # UTC
    late_penalty: float  # from nbgrader's late plugin
