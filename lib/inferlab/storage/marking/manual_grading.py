"""Keeps nbgrader's manual grades and review flags consistent with the present answers."""

from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_rows import GradeRow, Layout
from inferlab.storage.manual_grades import KeyedGrade, select_manual_grade
from inferlab.storage.review import find_review_reason


def apply_manual_grade(
    gradebook: Gradebook,
    assignment: str,
    student_id: str,
    row: GradeRow,
    history: list[KeyedGrade],
    answer_hash: str,
) -> tuple[GradeRow, list[KeyedGrade]]:
    """Store the grade in ``history`` that applies. Return the updated row and the superseded grades."""
    grade, superseded = select_manual_grade(history, answer_hash, row.question.max_score)
    gradebook.write_manual_grade(row, grade)
    gradebook.write_superseded_grades(assignment, student_id, row.question.key, superseded)
    updated = row._replace(manual_score=grade.score, extra_credit=grade.extra_credit, comment=grade.comment)
    return updated, superseded


def sync_review_flags(gradebook: Gradebook, layout: Layout, student_id: str | None = None) -> None:
    """Make nbgrader's ``needs_manual_grade`` agree with ``find_review_reason``."""
    results = gradebook.read_results(layout.assignment, student_id)
    superseded = gradebook.read_superseded_grades(layout.assignment, student_id)
    updates = []
    for row_student_id, rows in gradebook.read_grades(layout, student_id, with_comments=False).items():
        for row in rows:
            history = superseded.get(row_student_id, {}).get(row.question.key, [])
            is_pending = find_review_reason(row, results.get(row_student_id), history) is not None
            if is_pending != row.needs_manual_grade:
                updates.append(row._replace(needs_manual_grade=is_pending))
    gradebook.write_review_flags(updates)
