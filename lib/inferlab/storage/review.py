"""The only module that decides which score counts, and whether a question needs review."""

from collections.abc import Mapping, Sequence

from inferlab.common.reasons import ReviewCode, ReviewReason
from inferlab.engine.question_grade import QuestionGrade
from inferlab.storage.manual_grades import KeyedGrade
lazy from inferlab.storage.gradebook_rows import GradeRow
lazy from inferlab.storage.gradebook_schema import RecordedResult

UNMARKED = ReviewCode.UNMARKED.with_fields()


def find_review_reason(
    grade: GradeRow, result: RecordedResult | None, superseded: Sequence[KeyedGrade]
) -> ReviewReason | None:
    """Return why a question needs review, or None if its score is final.

    Only a manual score settles a review. nbgrader's ``needs_manual_grade`` does not, since the formgrader
    clears it on every save. It is read only for work that stock nbgrader graded, which has no ``result``.
    """
    key, maximum = grade.question.key, grade.question.max_score
    if grade.manual_score is not None:
        if 0 <= grade.manual_score <= maximum:
            return None
        return ReviewCode.MANUAL_SCORE_OUT_OF_RANGE.with_fields(
            score=f"{grade.manual_score:g}", maximum=f"{maximum:g}"
        )
    if grade.question.fixed_score is not None:
        return None
    if result and (reason := result.review_reasons.get(key)):
        return reason
    for entry in reversed(superseded):
        if entry.grade.score is not None:
            is_same_answer = entry.answer_hash == (result.answer_hashes.get(key, "") if result else "")
            code = ReviewCode.MAXIMUM_CHANGED if is_same_answer else ReviewCode.ANSWER_CHANGED
            return code.with_fields(score=f"{entry.grade.score:g}", maximum=f"{entry.max_score or maximum:g}")
    return UNMARKED if grade.auto_score is None or (result is None and grade.needs_manual_grade) else None


def compute_counted_score(grade: GradeRow, reason: ReviewReason | None) -> float | None:
    """Return the score that counts, given the question's review reason."""
    question, _, score, manual_score, extra_credit, _, _ = grade
    if manual_score is not None and reason is None:
        score = manual_score
    elif question.fixed_score is not None:  # stock nbgrader may have graded it after the rule was imposed
        score = question.fixed_score
    return score if extra_credit is None else (score or 0) + extra_credit


def compute_final_scores(
    grades: Sequence[GradeRow], result: RecordedResult | None, superseded: Mapping[str, Sequence[KeyedGrade]]
) -> list[float | None] | None:
    """Return the scores that ``build_question_grades`` would, faster, or None if any needs review."""
    scores = []
    for grade in grades:
        if find_review_reason(grade, result, superseded.get(grade.question.key, ())):
            return None
        scores.append(compute_counted_score(grade, None))
    return scores


def build_question_grades(
    grades: Sequence[GradeRow], result: RecordedResult | None, superseded: Mapping[str, Sequence[KeyedGrade]]
) -> list[QuestionGrade]:
    """Return one student's grades, in the order of the questions."""
    mistakes, answer_hashes = (result.mistakes, result.answer_hashes) if result else ({}, {})
    question_grades = {}
    for grade in grades:
        question = grade.question
        key = question.key
        reason = find_review_reason(grade, result, superseded.get(key, ()))
        question_grades[key] = QuestionGrade(
            question.notebook,
            question.name,
            compute_counted_score(grade, reason),
            question.counted_max_score,
            question.comment_cell_id is not None,
            reason is not None,
            grade.comment or "",
            mistakes.get(key, []),
            grade.manual_score is not None and reason is None,
            reason,
            answer_hashes.get(key, ""),
        )
    return [question_grades.pop(key) for key in answer_hashes if key in question_grades] + list(
        question_grades.values()
    )
