"""An assignment's questions with their progress, and the answers that the grader was unsure of."""

from dataclasses import dataclass
from itertools import chain

from inferlab.common.reasons import NotGradableCause
from inferlab.notebooks.spec import AssignmentSpec
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_rows import Layout, QuestionRow
from inferlab.storage.marking.answers import Answer, read_question_answers
from inferlab.storage.marking.manual_grading import sync_review_flags
from inferlab.storage.marking.rules import impose_rules


@dataclass(frozen=True)
class QuestionSummary:
    question: QuestionRow
    answers: list[Answer]  # of the gradable submissions

    @property
    def pending_count(self) -> int:
        return sum(answer.review_reason is not None for answer in self.answers)

    @property
    def wrong_count(self) -> int:
        scores = [answer.row.auto_score for answer in self.answers]
        return sum(score is not None and score < self.question.max_score for score in scores)

    @property
    def mean_score(self) -> float | None:
        scores = [answer.score for answer in self.answers if answer.score is not None]
        return sum(scores) / len(scores) if scores else None

    @property
    def answers_to_review(self) -> list[Answer]:
        return [answer for answer in self.answers if answer.needs_review]


def summarize_questions(
    gradebook: Gradebook, assignment: str, spec: AssignmentSpec | None
) -> list[QuestionSummary]:
    """Also bring the queue and the rules up to date with whatever nbgrader's own tools have changed."""
    layout = gradebook.read_layout(assignment)
    gradebook.lock_assignment(assignment)
    impose_rules(gradebook, layout)
    gradebook.commit()
    answers = read_question_answers(gradebook, layout)
    if any(a.row.needs_manual_grade != bool(a.review_reason) for a in chain(*answers.values())):
        gradebook.lock_assignment(assignment)
        sync_review_flags(gradebook, layout)
        gradebook.commit()
    return [
        QuestionSummary(question, [answer for answer in answers[question.key] if answer.is_gradable])
        for question in sort_questions(layout, spec)
    ]


def sort_questions(layout: Layout, spec: AssignmentSpec | None) -> list[QuestionRow]:
    """Return the questions in the order of the source. Those that it lacks come last."""
    keys = [f"{t.name}/{cell.name}" for t in (spec.templates if spec else ()) for cell in t.cells]
    indexes = {key: index for index, key in enumerate(keys)}
    return sorted(layout.questions, key=lambda question: indexes.get(question.key, len(keys)))


def read_not_gradable_causes(gradebook: Gradebook, assignment: str) -> dict[str, NotGradableCause]:
    """Return the cause by student id."""
    return {
        student_id: result.not_gradable_cause
        for student_id, result in sorted(gradebook.read_results(assignment).items())
        if result.not_gradable_cause and not result.is_withdrawn
    }
