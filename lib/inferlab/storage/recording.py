"""Writes results into the gradebook, one transaction for each student."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from inferlab.common.hashing import compute_hash
from inferlab.common.reasons import Flag, ReviewCode
from inferlab.engine.question_grade import QuestionGrade
from inferlab.engine.result import SubmissionResult
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_rows import AnswerAliases, GradeRow
from inferlab.storage.gradebook_schema import RecordedResult
from inferlab.storage.manual_grades import KeyedGrade, ManualGrade
from inferlab.storage.marking.manual_grading import apply_manual_grade
from inferlab.storage.marking.rules import impose_rules, lift_rules
from inferlab.storage.review import build_question_grades, find_review_reason
lazy from inferlab.notebooks.answer_hashes import AnswerHashes, load_answer_hashes

type SupersededGrades = dict[str, list[KeyedGrade]]  # by question


@dataclass(frozen=True)
class ScoreChange:
    """A question that a regrade of the same submission scored differently."""

    student_id: str
    before: QuestionGrade
    after: QuestionGrade


def format_changes(changes: list[ScoreChange]) -> list[str]:
    """Return a line for each student, such as ``ann: q1 0 -> 2, q3 1 -> to be marked``."""

    def format_grade(grade: QuestionGrade) -> str:
        return "to be marked" if grade.pending else f"{grade.score or 0:g}"

    by_student = defaultdict(list)
    for change in changes:
        before, after = format_grade(change.before), format_grade(change.after)
        by_student[change.student_id].append(f"{change.after.question} {before} -> {after}")
    return [f"{student_id}: {', '.join(parts)}" for student_id, parts in sorted(by_student.items())]


class Recorder:
    def __init__(self, gradebook: Gradebook, assignment: str) -> None:
        self._gradebook, self._assignment = gradebook, assignment
        self.layout = gradebook.read_layout(assignment)
        self._layout_hash = self.layout.compute_hash()
        self.changes: list[ScoreChange] = []

    def is_recorded(self, result: SubmissionResult, recorded: RecordedResult | None) -> bool:
        expected = compute_hash(result.to_json()), self._layout_hash
        return recorded is not None and (recorded.result_hash, recorded.layout_hash) == expected

    def record(self, result: SubmissionResult, directory_signature: str = "") -> RecordedResult:
        gradebook, assignment, student_id = self._gradebook, self._assignment, result.student
        gradebook.lock_assignment(assignment)
        previous = gradebook.read_results(assignment, student_id).get(student_id)
        timestamp = datetime.fromisoformat(result.timestamp) if result.timestamp else None
        gradebook.write_submission(self.layout, student_id, timestamp)
        rows = gradebook.read_grades(self.layout, student_id)[student_id]
        superseded = gradebook.read_superseded_grades(assignment, student_id).get(student_id, {})
        grades_before = build_question_grades(rows, previous, superseded) if previous else []
        if has_rules := lift_rules(gradebook, self.layout, student_id):
            rows = gradebook.read_grades(self.layout, student_id)[student_id]

        aliases = gradebook.read_answer_aliases(assignment, student_id)
        marked_hashes = previous.answer_hashes if previous else {}
        if is_regrade := _is_same_submission(previous, result):
            known_hashes = marked_hashes
        else:
            marked_hashes, known_hashes = marked_hashes | result.earlier_answers, {}
        answer_hashes = self._identify_answers(result, known_hashes, marked_hashes, aliases, superseded)
        # Work that is not gradable has no answers, and its manual grades wait for the next submission.
        recorded = self._build_recorded_result(
            result, directory_signature, answer_hashes or marked_hashes, previous
        )
        recorded.earlier_scores = _find_earlier_scores(rows, previous, result)
        rows = [
            self._carry_manual_grade(student_id, row, marked_hashes, answer_hashes, superseded)
            for row in rows
        ]
        rows = self._write_automatic_grades(result, recorded, rows, superseded)
        gradebook.write_result(assignment, student_id, recorded, aliases)
        if has_rules:
            impose_rules(gradebook, self.layout, student_id)
            rows = gradebook.read_grades(self.layout, student_id)[student_id]
        if result.instructor_flags:
            gradebook.flag_submission(self.layout, student_id)
        gradebook.commit()
        if is_regrade:
            self._collect_changes(
                student_id, grades_before, build_question_grades(rows, recorded, superseded)
            )
        return recorded

    def record_copies(
        self, copy_flags: Mapping[str, list[Flag]], results: Mapping[str, RecordedResult]
    ) -> None:
        """Store the flags that come from comparing the whole class."""
        gradebook = self._gradebook
        for student_id, recorded in results.items():
            if recorded.copy_flags != (flags := copy_flags.get(student_id, [])):
                recorded.copy_flags = flags
                self._rewrite_result(student_id, recorded)
                if flags:
                    gradebook.flag_submission(self.layout, student_id)
        gradebook.commit()

    def update_signature(self, student_id: str, recorded: RecordedResult, directory_signature: str) -> None:
        """Store the signature of an unchanged submission, or a copied course is rehashed on each read."""
        if recorded.directory_signature != directory_signature:
            recorded.directory_signature = directory_signature
            self._rewrite_result(student_id, recorded)

    def _rewrite_result(self, student_id: str, recorded: RecordedResult) -> None:
        aliases = self._gradebook.read_answer_aliases(self._assignment, student_id)
        self._gradebook.write_result(self._assignment, student_id, recorded, aliases)

    def _identify_answers(
        self,
        result: SubmissionResult,
        known_hashes: Mapping[str, str],
        marked_hashes: Mapping[str, str],
        aliases: AnswerAliases,
        superseded: SupersededGrades,
    ) -> dict[str, str]:
        """Return the hash that keys each answer's manual grade, and add its other hashes to ``aliases``.

        An answer keeps the hash under which it was first seen. ``known_hashes`` are those of this submission.
        """
        computed = load_answer_hashes(
            self._gradebook.course.get_directory("autograded", result.student, self._assignment)
        )
        answer_hashes = {}
        for question in result.questions:
            key = question.key
            hashes = computed.get(key) or AnswerHashes(format_1=[question.answer_hash])
            known_aliases = aliases.setdefault(key, {})
            stored = {marked_hashes.get(key), *(entry.answer_hash for entry in superseded.get(key, []))}
            format_1_hashes = stored - set(known_aliases.values())
            matches = [known_aliases[value] for value in hashes.current if value in known_aliases]
            matches += [value for value in hashes.format_1 if value in format_1_hashes]
            answer_hashes[key] = known_hashes.get(key) or [*matches, *hashes.current, question.answer_hash][0]
            known_aliases |= dict.fromkeys(hashes.current, answer_hashes[key])
            for value in hashes.future:
                known_aliases.setdefault(value, answer_hashes[key])
        return answer_hashes

    def _carry_manual_grade(
        self,
        student_id: str,
        row: GradeRow,
        marked_hashes: Mapping[str, str],
        answer_hashes: Mapping[str, str],
        superseded: SupersededGrades,
    ) -> GradeRow:
        """Give the row the manual grade of its present answer, and update ``superseded``."""
        key = row.question.key
        if key not in answer_hashes:
            return row
        marked_hash = marked_hashes.get(key, answer_hashes[key])
        if key not in superseded and (marked_hash == answer_hashes[key] or row.manual_grade == ManualGrade()):
            return row
        history = [replace(e, answer_hash=e.answer_hash or marked_hash) for e in superseded.get(key, [])]
        history.append(KeyedGrade(marked_hash, row.question.max_score, row.manual_grade))
        row, superseded[key] = apply_manual_grade(
            self._gradebook, self._assignment, student_id, row, history, answer_hashes[key]
        )
        return row

    def _write_automatic_grades(
        self,
        result: SubmissionResult,
        recorded: RecordedResult,
        rows: list[GradeRow],
        superseded: SupersededGrades,
    ) -> list[GradeRow]:
        questions = {question.key: question for question in result.questions}
        updates = []
        for row in rows:
            question = questions.get(row.question.key)
            row = row._replace(auto_score=question.score if question else None)
            reason = find_review_reason(row, recorded, superseded.get(row.question.key, []))
            comment = " ".join(question.messages) if question else ""
            if reason and reason.code in (ReviewCode.ANSWER_CHANGED, ReviewCode.MAXIMUM_CHANGED):
                comment = str(reason)  # the formgrader displays it
            updates.append((row._replace(needs_manual_grade=reason is not None), comment or None))
        self._gradebook.write_automatic_grades(updates)
        return [row for row, _ in updates]

    def _build_recorded_result(
        self,
        result: SubmissionResult,
        signature: str,
        answer_hashes: dict[str, str],
        previous: RecordedResult | None,
    ) -> RecordedResult:
        return RecordedResult.model_construct(
            result_hash=compute_hash(result.to_json()),
            layout_hash=self._layout_hash,
            submission_hash=result.submission_hash,
            source_hash=result.source_hash,
            tests_hash=result.tests_hash,
            directory_signature=signature,
            not_gradable_cause=result.not_gradable_cause,
            flags=result.instructor_flags,
            copy_flags=previous.copy_flags if previous else [],
            variant_id=result.variant_id,
            partner_ids=result.partner_ids,
            review_reasons={q.key: q.review_reason for q in result.questions if q.review_reason},
            answer_hashes=answer_hashes,
            mistakes={
                question.key: messages
                for question in result.questions
                if (
                    messages := [
                        v.get("mistake") or v["message"]
                        for v in question.verdicts
                        if v["outcome"] == "mistake"
                    ]
                )
            },
        )

    def _collect_changes(
        self, student_id: str, grades_before: list[QuestionGrade], grades_after: list[QuestionGrade]
    ) -> None:
        by_key = {(grade.notebook, grade.question): grade for grade in grades_before if grade.answer_hash}
        for after in grades_after:
            before = by_key.get((after.notebook, after.question))
            if before and (
                before.pending != after.pending or (not after.pending and before.score != after.score)
            ):
                self.changes.append(ScoreChange(student_id, before, after))


def _find_earlier_scores(
    rows: list[GradeRow], previous: RecordedResult | None, result: SubmissionResult
) -> dict[str, float]:
    """Return the final automatic scores that ``result`` takes away. ``rows`` still hold the old scores."""
    if previous and not _is_same_submission(previous, result):
        return {}
    old_scores = {row.question.key: row.auto_score or 0 for row in rows}
    earlier_scores = {}
    for question in result.questions:
        key = question.key
        if previous:
            was_final = key not in previous.review_reasons
            score = max(old_scores.get(key, 0) if was_final else 0, previous.earlier_scores.get(key, 0))
        else:  # stock nbgrader may have graded the same answer
            score = old_scores.get(key, 0) if result.earlier_answers.get(key) == question.answer_hash else 0
        if score > (0 if question.review_reason else question.score or 0):
            earlier_scores[key] = score
    return earlier_scores


def _is_same_submission(previous: RecordedResult | None, result: SubmissionResult) -> bool:
    return bool(
        previous and not previous.not_gradable_cause and previous.submission_hash == result.submission_hash
    )
