"""One question's answers as they stand, and the rows of the marking tables that belong to it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, select

from inferlab.common.hashing import compute_hash
from inferlab.common.reasons import ReviewReason
from inferlab.storage import gradebook_schema as schema
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_rows import GradeRow, Layout, QuestionRow
from inferlab.storage.gradebook_schema import RecordedResult
from inferlab.storage.manual_grades import KeyedGrade
from inferlab.storage.marking.rubrics import RubricGrade, RubricItem, RubricItems, compute_score
from inferlab.storage.review import UNMARKED, compute_counted_score, find_review_reason


class RuleScore(NamedTuple):
    score: float
    replaced_score: float | None


@dataclass(frozen=True)
class Answer:
    """One student's answer to one question."""

    student_id: str
    row: GradeRow
    result: RecordedResult | None  # None if stock nbgrader graded it
    superseded: Sequence[KeyedGrade]
    stored_grade: RubricGrade | None  # None if the manual score, if any, has another origin
    rule_score: RuleScore | None
    score: float | None  # as it counts, or None while it is pending
    review_reason: ReviewReason | None

    @property
    def id(self) -> str:
        """A random id, which does not reveal the student."""
        return self.row.submitted_notebook_id

    @property
    def member_ids(self) -> list[str]:
        """The students who share this answer. It is stored once, under ``student_id``."""
        return sorted([self.student_id, *(self.result.partner_ids if self.result else ())])

    @property
    def answer_hash(self) -> str:
        return self.result.answer_hashes.get(self.row.question.key, "") if self.result else ""

    @property
    def is_gradable(self) -> bool:
        return not (self.result and self.result.not_gradable_cause)

    @property
    def needs_review(self) -> bool:
        """Whether it is pending for any reason but being a written answer that waits for its first mark."""
        is_written = self.row.question.comment_cell_id is not None
        return bool(self.review_reason and not (is_written and self.review_reason == UNMARKED))

    @property
    def default_score(self) -> float | None:
        """The score that counts without a manual score, or None if the answer would be pending."""
        is_pending = find_review_reason(self.row._replace(manual_score=None), self.result, self.superseded)
        fixed_score = self.row.question.fixed_score
        return None if is_pending else self.row.auto_score if fixed_score is None else fixed_score

    @property
    def earlier_score(self) -> float | None:
        """The highest automatic score of this submission before a regrade lowered it."""
        return self.result.earlier_scores.get(self.row.question.key) if self.result else None

    @property
    def is_set_by_rule(self) -> bool:
        return self.rule_score is not None and self.rule_score.score == self.row.manual_score

    @property
    def is_set_externally(self) -> bool:
        """Whether the manual score came from the formgrader or from nbgrader's API."""
        return self.row.manual_score is not None and self.stored_grade is None and not self.is_set_by_rule

    @property
    def grade(self) -> RubricGrade:
        typed = RubricGrade(self.row.manual_score if self.is_set_externally else None)
        return replace(self.stored_grade or typed, comment=self.row.comment or "")

    @property
    def content_version(self) -> str:
        """A hash of what a marker judges: the answer, its maximum, its automatic score and any rule."""
        question = self.row.question
        return compute_hash(repr((self.answer_hash, question.max_score, self.row.auto_score, question.rule)))[
            :16
        ]

    @property
    def version(self) -> str:
        """A hash of everything that a save must have seen."""
        grade = self.grade
        entered = grade.base_score, grade.item_ids, float(grade.adjustment), grade.comment
        return self.content_version + compute_hash(repr(entered))[:16]


class QuestionStore:
    """Reads and writes one question's rows. It validates nothing and commits nothing."""

    def __init__(self, gradebook: Gradebook, layout: Layout, question: QuestionRow) -> None:
        self.gradebook, self.question, self.assignment = gradebook, question, layout.assignment
        cell_ids = filter(None, (question.cell_id, question.comment_cell_id))
        self.layout = replace(
            layout, questions=[question], cell_notebook_ids={i: layout.cell_notebook_ids[i] for i in cell_ids}
        )
        self._key = {"assignment": layout.assignment, "question": question.key}

    @cached_property
    def items(self) -> RubricItems:
        """The rubric, in its order."""
        rows = sorted(self.select_rows(schema.RUBRIC_ITEM), key=lambda row: (row.item_group, row.id))
        return {r.id: RubricItem(r.id, r.item_group, r.points, r.description, r.is_deleted) for r in rows}

    def reload_items(self) -> None:
        vars(self).pop("items", None)

    def write_item(self, item: RubricItem) -> None:
        values = {"item_group": item.group, "points": item.points, "description": item.description}
        self.write_row(schema.RUBRIC_ITEM, {"id": item.id}, **values, is_deleted=item.is_deleted)
        self.reload_items()

    def read_answers(self, student_id: str | None = None) -> list[Answer]:
        """Return the answer of ``student_id``, or everyone's, those of work that is not gradable included."""
        results = self.gradebook.read_results(self.assignment, student_id)
        superseded = self.gradebook.read_superseded_grades(self.assignment, student_id)
        return self.build_answers(student_id, results, superseded)

    def build_answers(
        self,
        student_id: str | None,
        results: Mapping[str, RecordedResult],
        superseded: Mapping[str, Mapping[str, list[KeyedGrade]]],
    ) -> list[Answer]:
        key = {} if student_id is None else {"student_id": student_id}
        stored_grades = self.read_rubric_grades(**key)
        rule_scores = {
            row.student_id: RuleScore(row.score, row.replaced_score)
            for row in self.select_rows(schema.RULE_SCORE, **key)
        }
        answers = []
        for owner_id, (row,) in self.gradebook.read_grades(self.layout, student_id).items():
            result, history = results.get(owner_id), superseded.get(owner_id, {}).get(self.question.key, [])
            review_reason = find_review_reason(row, result, history)
            answer = Answer(
                student_id=owner_id,
                row=row,
                result=result,
                superseded=history,
                stored_grade=None,
                rule_score=rule_scores.get(owner_id),
                score=None if review_reason else compute_counted_score(row, None),
                review_reason=review_reason,
            )
            if owner_id in stored_grades:
                answer = replace(answer, stored_grade=self._match_grade(answer, stored_grades[owner_id]))
            answers.append(answer)
        return sorted(answers, key=lambda answer: answer.id)

    def _match_grade(self, answer: Answer, grades: Mapping[str, RubricGrade]) -> RubricGrade | None:
        # Work that stock nbgrader graded has the hash "" until inferlab grades it.
        grade = grades.get(answer.answer_hash, grades.get(""))
        if grade is None or answer.is_set_by_rule:
            return None
        score = compute_score(grade, self.items, self.question.max_score)
        return grade if score == answer.row.manual_score else None

    def read_rubric_grades(self, **key: str) -> dict[str, dict[str, RubricGrade]]:
        """Return the stored grades by student and answer hash, whether or not they apply."""
        grades: dict[str, dict[str, RubricGrade]] = defaultdict(dict)
        for row in self.select_rows(schema.RUBRIC_GRADE, **key):
            grades[row.student_id][row.answer_hash] = RubricGrade(
                row.base_score, tuple(row.item_ids), row.adjustment
            )
        return grades

    def write_manual_score(self, answer: Answer, score: float | None) -> None:
        self.gradebook.write_manual_grade(answer.row, replace(answer.row.manual_grade, score=score))

    def select_rows(self, table: Table, **key: object) -> Sequence[Any]:
        return self.gradebook.connection.execute(select(table).where(*self.match_rows(table, **key))).all()

    def write_row(self, table: Table, key: Mapping[str, object], /, **values: object) -> None:
        self.delete_rows(table, **key)
        self.gradebook.connection.execute(table.insert(), {**self._key, **key, **values})

    def delete_rows(self, table: Table, /, **key: object) -> None:
        self.gradebook.connection.execute(table.delete().where(*self.match_rows(table, **key)))

    def match_rows(self, table: Table, /, **key: object) -> list[ColumnElement[bool]]:
        return [table.c[name] == value for name, value in (self._key | key).items()]


def read_question_answers(
    gradebook: Gradebook, layout: Layout, student_id: str | None = None
) -> dict[str, list[Answer]]:
    """Return the answers of ``student_id``, or everyone's, by question key."""
    results = gradebook.read_results(layout.assignment, student_id)
    superseded = gradebook.read_superseded_grades(layout.assignment, student_id)
    return {
        question.key: QuestionStore(gradebook, layout, question).build_answers(
            student_id, results, superseded
        )
        for question in layout.questions
    }
