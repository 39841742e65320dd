"""What a marker can do to one question. Each action is one transaction, and is logged."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from inferlab.common.errors import UserError
from inferlab.common.hashing import compute_hash
from inferlab.storage import gradebook_schema as schema
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_schema import QuestionRule
from inferlab.storage.marking.answers import Answer, QuestionStore
from inferlab.storage.marking.changes import Action, Change, ChangeKind, ChangeLog, Snapshot
from inferlab.storage.marking.manual_grading import sync_review_flags
from inferlab.storage.marking.rubrics import (
    RubricGrade,
    RubricItem,
    RubricItems,
    compute_score,
    parse_rubric,
    validate_grade,
    validate_item,
)
from inferlab.storage.marking.rules import impose_rules, lift_rules

UNDOABLE_KINDS = (ChangeKind.GRADE, ChangeKind.REGRADE_REQUEST, ChangeKind.RUBRIC_ITEM)


class GradeConflictError(UserError):
    """The answer, its maximum or its manual grade is no longer what the marker saw."""


class RubricConflictError(UserError):
    """A rubric item is no longer what the marker saw."""


class GradeEdit(NamedTuple):
    student_id: str
    version: str  # the answer's, when it was shown
    grade: RubricGrade


def open_question(gradebook: Gradebook, assignment: str, question: str) -> QuestionStore:
    """``question`` is a key such as ``"hw01/q3"``."""
    layout = gradebook.read_layout(assignment)
    for row in layout.questions:
        if row.key == question:
            return QuestionStore(gradebook, layout, row)
    raise UserError(f"The gradebook has no question {question!r} in {assignment}.")


def import_rubric(store: QuestionStore, text: str) -> bool:
    """Make the items from the source's rubric. Return False if they are in use, and from another version."""
    items, _ = parse_rubric(text)
    source_hash = compute_hash(*(f"{item.group} {item.version}" for item in items))
    if [row.source_hash for row in store.select_rows(schema.RUBRIC)] == [source_hash]:
        return True
    with _lock_question(store) as locked:
        if locked.items and ChangeLog(store.gradebook, store.assignment).read(
            question=store.question.key, limit=1
        ):
            return False
        locked.delete_rows(schema.RUBRIC_ITEM)
        for item in items:
            locked.write_item(item)
        locked.write_row(schema.RUBRIC, {}, source_hash=source_hash)
    return True


def save_grades(
    store: QuestionStore,
    marker: str,
    edits: Sequence[GradeEdit],
    item_versions: Mapping[int, str] | None = None,
) -> None:
    """Save all of ``edits`` or none. ``item_versions`` has the selected items' versions, as they were shown.

    Raises ``GradeConflictError`` or ``RubricConflictError`` if something has changed since, and
    ``UserError`` for an invalid grade. Repeating a successful save changes nothing, so a client can retry.
    """
    action = Action(marker, ChangeKind.GRADE)
    with _lock_question(store) as locked:
        for item_id, version in (item_versions or {}).items():
            _require_item_version(locked, item_id, version)
        for edit in edits:
            answer = _read_answer(locked, edit.student_id)
            grade = _normalize_grade(edit.grade, answer, locked.items)
            if grade == answer.grade and edit.version.startswith(answer.content_version):
                continue
            _require_version(answer, edit.version)
            validate_grade(grade, locked.items, locked.question.max_score)
            _write_grade(locked, action, answer, grade)


def settle_regrade_request(
    store: QuestionStore, marker: str, student_id: str, version: str, score: float | None, note: str
) -> None:
    """Give ``score``, or keep the present score if it is None. The student's feedback shows ``note``."""
    if not (note := note.strip()):
        raise UserError("A regrade request needs a note, which tells the student what was decided.")
    with _lock_question(store) as locked:
        answer, max_score = _read_answer(locked, student_id), locked.question.max_score
        _require_version(answer, version)
        grade = answer.grade
        if score is not None:
            validate_grade(RubricGrade(score), {}, max_score)
            if grade.select_items(
                locked.items
            ):  # they stay, so that an edit of one still reaches the student
                subtotal = compute_score(replace(grade, adjustment=0), locked.items, max_score) or 0
                grade = replace(grade, adjustment=round(score - subtotal, 9))
            else:
                grade = RubricGrade(score, comment=grade.comment)
        grade = replace(grade, comment=f"{grade.comment}\n\n**Regrade request.** {note}".strip())
        validate_grade(grade, locked.items, max_score)
        _write_grade(locked, Action(marker, ChangeKind.REGRADE_REQUEST, note), answer, grade)


def add_item(store: QuestionStore, marker: str, points: float, description: str) -> RubricItem:
    """Add an item at the end. If an equal one exists, as after a retry, return that."""
    with _lock_question(store) as locked:
        item_id = max(locked.items, default=-1) + 1
        item = RubricItem(item_id, item_id, points, " ".join(description.split()))
        validate_item(item, locked.question.max_score)
        for existing in locked.items.values():
            if existing.version == item.version:
                return existing
        locked.write_item(item)
        old, new = Snapshot(item=replace(item, is_deleted=True)), Snapshot(item=item)
        _log_change(locked, Action(marker, ChangeKind.RUBRIC_ITEM), None, old, new)
    return item


def edit_item(
    store: QuestionStore, marker: str, item_id: int, version: str, points: float, description: str
) -> int:
    """Change an item, and return how many scores changed. ``version`` is the item's, when it was shown."""
    with _lock_question(store) as locked:
        item = _require_item_version(locked, item_id, version)
        item = replace(item, points=points, description=" ".join(description.split()))
        validate_item(item, locked.question.max_score)
        return _replace_item(locked, Action(marker, ChangeKind.RUBRIC_ITEM), item)


def delete_item(store: QuestionStore, marker: str, item_id: int, version: str) -> int:
    """Return how many scores changed. An answer that had nothing but this item is pending again."""
    with _lock_question(store) as locked:
        item = replace(_require_item_version(locked, item_id, version), is_deleted=True)
        return _replace_item(locked, Action(marker, ChangeKind.RUBRIC_ITEM), item)


def set_rule(store: QuestionStore, marker: str, rule: QuestionRule | None) -> int:
    """Replace the question's rule, or remove it with None. Return how many scores changed."""
    action, gradebook = Action(marker, ChangeKind.RULE), store.gradebook
    with _lock_question(store) as locked:
        if rule == locked.question.rule:
            return 0
        before = locked.read_answers()
        lift_rules(gradebook, locked.layout)
        locked.delete_rows(schema.RULE_SCORE)
        locked.delete_rows(schema.RULE)
        if rule:
            locked.write_row(schema.RULE, {}, rule=rule.value)
        _log_change(locked, action, None, Snapshot(rule=locked.question.rule), Snapshot(rule=rule))
        return _finish_rescoring(
            open_question(gradebook, store.assignment, store.question.key), action, before
        )


def undo_last_action(store: QuestionStore, marker: str) -> list[Change]:
    """Revert the marker's last action on this question, unless it has been changed since, and return it."""
    log, action = ChangeLog(store.gradebook, store.assignment), Action(marker, ChangeKind.UNDO)
    with _lock_question(store) as locked:
        last = log.find_last_action(locked.question.key, marker, UNDOABLE_KINDS)
        if last is None:
            raise UserError("You have no change to undo in this question.")
        changes = [c for c in log.read(action_id=last.action.id) if c.action.kind in UNDOABLE_KINDS]
        for change in changes:
            if change.old.item and change.new.item:
                _require_item_version(locked, change.new.item.id, change.new.item.version)
                _replace_item(locked, action, change.old.item)
            elif change.student_id and change.old.grade:
                answer = _read_answer(locked, change.student_id)
                if (answer.grade, answer.answer_hash) != (change.new.grade, change.new.answer_hash):
                    raise GradeConflictError(
                        "Your last change cannot be undone: the answer or its grade has changed."
                    )
                _write_grade(locked, action, answer, change.old.grade)
        log.set_undone(last.action)
    return changes


@contextmanager
def _lock_question(store: QuestionStore) -> Iterator[QuestionStore]:
    """Yield the question as it stands under the write lock. Commit, or roll back on an error."""
    store.gradebook.lock_assignment(store.assignment)
    try:
        yield open_question(store.gradebook, store.assignment, store.question.key)
    except BaseException:
        store.gradebook.rollback()
        raise
    else:
        store.gradebook.commit()
    finally:
        store.reload_items()


def _read_answer(store: QuestionStore, student_id: str) -> Answer:
    for answer in store.read_answers(student_id):
        if answer.is_gradable:
            return answer
    raise UserError(f"This submission has no graded answer to {store.question.name}.")


def _require_version(answer: Answer, version: str) -> None:
    if not version.startswith(answer.content_version):
        raise GradeConflictError(
            "This answer was graded again, or its question changed, after you opened it."
        )
    if version != answer.version:
        raise GradeConflictError("The grade of this answer changed after you opened it.")


def _require_item_version(store: QuestionStore, item_id: int, version: str) -> RubricItem:
    item = store.items.get(item_id)
    if item is None or item.version != version:
        state = (
            f"now {item.points:+g} for “{item.description}”" if item and not item.is_deleted else "deleted"
        )
        raise RubricConflictError(f"A rubric item changed after you opened the page. It is {state}.")
    return item


def _normalize_grade(grade: RubricGrade, answer: Answer, items: RubricItems) -> RubricGrade:
    """Items and an adjustment add to the automatic score, unless the marker gives another base score."""
    base_score = grade.base_score
    if base_score is None and (grade.item_ids or grade.adjustment):
        base_score = min(answer.row.auto_score or 0, answer.row.question.max_score) or None
    item_ids = set(grade.item_ids)
    if item_ids == {item.id for item in answer.grade.select_items(items)}:
        item_ids = set(answer.grade.item_ids)  # a deleted item stays, so that undo restores its points
    comment = grade.comment.replace("\r\n", "\n").strip()
    return RubricGrade(base_score, tuple(sorted(item_ids)), grade.adjustment, comment)


def _write_grade(store: QuestionStore, action: Action, answer: Answer, grade: RubricGrade) -> None:
    gradebook, student_id = store.gradebook, answer.student_id
    if store.question.fixed_score is not None:
        raise UserError("A rule sets every score of this question. The instructor can remove it.")
    store.delete_rows(schema.RULE_SCORE, student_id=student_id)
    store.delete_rows(schema.RUBRIC_GRADE, student_id=student_id, answer_hash="")
    store.write_row(
        schema.RUBRIC_GRADE,
        {"student_id": student_id, "answer_hash": answer.answer_hash},
        base_score=grade.base_score,
        item_ids=list(grade.item_ids),
        adjustment=grade.adjustment,
    )
    score = compute_score(grade, store.items, store.question.max_score)
    manual_grade = replace(answer.row.manual_grade, score=score, comment=grade.comment or None)
    gradebook.write_manual_grade(answer.row, manual_grade)
    impose_rules(gradebook, store.layout, student_id)
    saved = _read_answer(store, student_id)
    gradebook.write_review_flags([saved.row._replace(needs_manual_grade=saved.review_reason is not None)])
    _log_change(store, action, student_id, _take_snapshot(answer), _take_snapshot(saved))


def _replace_item(store: QuestionStore, action: Action, item: RubricItem) -> int:
    """Store the item, rescore the answers that have it, and return how many scores changed."""
    old_items, max_score = store.items, store.question.max_score
    if item == old_items[item.id]:
        return 0
    answers = before = store.read_answers()
    if lift_rules(store.gradebook, store.layout):
        answers = store.read_answers()
    store.write_item(item)
    _log_change(store, action, None, Snapshot(item=old_items[item.id]), Snapshot(item=item))
    stored_grades = store.read_rubric_grades()
    for answer in answers:
        if answer.stored_grade and item.id in answer.stored_grade.item_ids:
            store.write_manual_score(answer, compute_score(answer.stored_grade, store.items, max_score))
        elif answer.is_set_externally:  # its old items must not come to add up to the typed score
            store.delete_rows(
                schema.RUBRIC_GRADE, student_id=answer.student_id, answer_hash=answer.answer_hash
            )
        if answer.superseded:
            _rescore_superseded_grades(store, answer, stored_grades[answer.student_id], old_items)
    return _finish_rescoring(store, action, before)


def _rescore_superseded_grades(
    store: QuestionStore, answer: Answer, grades: Mapping[str, RubricGrade], old_items: RubricItems
) -> None:
    """An earlier answer's score returns if the student hands in that answer again."""
    history = []
    for entry in answer.superseded:
        grade, max_score = grades.get(entry.answer_hash), entry.max_score or store.question.max_score
        if grade and compute_score(grade, old_items, max_score) == entry.grade.score:
            entry = replace(
                entry, grade=replace(entry.grade, score=compute_score(grade, store.items, max_score))
            )
        history.append(entry)
    store.gradebook.write_superseded_grades(store.assignment, answer.student_id, store.question.key, history)


def _finish_rescoring(store: QuestionStore, action: Action, before: Sequence[Answer]) -> int:
    impose_rules(store.gradebook, store.layout)
    sync_review_flags(store.gradebook, store.layout)
    pairs = zip(before, store.read_answers(), strict=True)
    changed = [(old, new) for old, new in pairs if old.is_gradable and old.score != new.score]
    rescore = replace(action, kind=ChangeKind.RESCORE)
    for old, new in changed:
        _log_change(store, rescore, old.student_id, _take_snapshot(old), _take_snapshot(new))
    return len(changed)


def _take_snapshot(answer: Answer) -> Snapshot:
    return Snapshot(score=answer.score, grade=answer.grade, answer_hash=answer.answer_hash)


def _log_change(
    store: QuestionStore, action: Action, student_id: str | None, old: Snapshot, new: Snapshot
) -> None:
    ChangeLog(store.gradebook, store.assignment).append(action, store.question.key, student_id, old, new)
