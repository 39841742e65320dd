"""Rubrics, claims, undo and question rules, each checked against nbgrader's own view of the gradebook."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import nbgrader.api
import pytest
from sqlalchemy import event

from inferlab.common.errors import UserError
from inferlab.common.reasons import ReviewCode
from inferlab.course.assignment_grades import CourseGrades
from inferlab.course.page_updates import update_pages
from inferlab.course.reports.analysis import analyze_items
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_schema import QuestionRule
from inferlab.storage.marking import actions, queue
from inferlab.storage.marking.actions import GradeConflictError
from inferlab.storage.marking.changes import ChangeKind, ChangeLog
from inferlab.storage.marking.rubrics import RubricGrade, parse_points
from inferlab.storage.submission_status import read_submission_statuses
from support.classroom import grade_manually, read_export, run_cli
from support.marking_fixtures import RUBRIC, VARIANCES, regrade_quiz, submit_quiz
from support.stored_quiz import read_quiz_statuses

FULL_REASON, PARTIAL_REASON, UNBIASED = range(3)  # the ids of the items


@pytest.fixture
def gradebook(marking_course):
    with Gradebook(marking_course) as opened:
        yield opened


@pytest.fixture
def written(gradebook):
    store = actions.open_question(gradebook, "quiz", "quiz/q3")
    actions.import_rubric(store, RUBRIC)
    return store


@pytest.fixture
def variance(gradebook):
    return actions.open_question(gradebook, "quiz", "quiz/q2")


def read_answer(store, student_id):
    return actions.open_question(store.gradebook, "quiz", store.question.key).read_answers(student_id)[0]


def save(store, student_id, marker="A", **fields):
    edit = actions.GradeEdit(student_id, read_answer(store, student_id).version, RubricGrade(**fields))
    actions.save_grades(store, marker, [edit])


def edit_points(store, item_id, points):
    item = store.items[item_id]
    return actions.edit_item(store, "A", item_id, item.version, points, item.description)


def read_scores(store, *student_ids):
    """Return the scores that count, with None for a pending one. nbgrader must show the same."""
    course, name = store.gradebook.course, store.question.name
    grades = {
        status.student: grade
        for status in read_quiz_statuses(course)
        for grade in status.question_grades
        if grade.question == name
    }
    with nbgrader.api.Gradebook(course.db_url, "inferlab") as stock:
        for student_id, grade in grades.items():
            shown = stock.find_grade(name, "quiz", "quiz", student_id)
            assert (shown.score, shown.needs_manual_grade) == (grade.score or 0, grade.pending)
    return [None if grades[student_id].pending else grades[student_id].score for student_id in student_ids]


def read_feedback(course, student_id):
    update_pages(CourseGrades(course), "quiz")
    return (course.get_directory("feedback", student_id, "quiz") / "quiz.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "expected"), [("2,5", 2.5), (" 2.5 ", 2.5), (",5", 0.5), ("- 1", -1), ("３", 3)]
)
def test_typed_points_are_parsed(text, expected):
    assert parse_points(text, "The score") == expected


@pytest.mark.parametrize(
    "text", ["nan", "inf", "1e3", "1_0", "2,5,0", "1.000,5", "2 5", "2/3", "-", "9" * 400]
)
def test_text_that_is_not_a_decimal_number_is_refused(text):
    with pytest.raises(UserError, match="The score must be a number"):
        parse_points(text, "The score")


def test_item_edit_rescores_only_the_answers_that_have_it(written):
    save(written, "ahn", item_ids=(FULL_REASON, UNBIASED))
    save(written, "bell", item_ids=(PARTIAL_REASON, UNBIASED), adjustment=-0.5)
    save(written, "cruz", item_ids=(FULL_REASON,))
    save(written, "diaz", base_score=5)
    student_ids = "ahn", "bell", "cruz", "diaz", "egan"
    assert read_scores(written, *student_ids) == [5, 2.5, 3, 5, None]
    assert edit_points(written, UNBIASED, 1.5) == 2
    assert read_scores(written, *student_ids) == [4.5, 2, 3, 5, None]
    edit_points(written, UNBIASED, 4)  # the sum stops at the maximum
    assert read_scores(written, *student_ids) == [5, 4.5, 3, 5, None]


def test_score_typed_in_formgrader_wins_over_items(written, marking_course):
    save(written, "ahn", item_ids=(FULL_REASON,))
    grade_manually(marking_course, "quiz", {"ahn": 4})
    answer = read_answer(written, "ahn")
    assert answer.is_set_externally
    assert answer.grade == RubricGrade(4)
    for points in (4, 1):  # the first makes the old items add up to the typed score
        assert edit_points(written, FULL_REASON, points) == 0
    assert read_scores(written, "ahn") == [4]
    assert "degrees of freedom" not in read_feedback(marking_course, "ahn")


def test_accepted_automatic_zero_keeps_its_explanation(variance, marking_course):
    assert read_answer(variance, "hart").row.auto_score == 0
    save(variance, "hart", base_score=0)
    explanation = r'class="explanation">Marked manually\.\n[^<]*<code>variance</code>.*?absent_package'
    assert re.search(explanation, read_feedback(marking_course, "hart"), re.DOTALL)
    save(variance, "hart", base_score=4)
    assert 'class="explanation">Marked manually.</p>' in read_feedback(marking_course, "hart")


def test_feedback_shows_applied_items_and_nothing_else_of_the_rubric(written, marking_course):
    save(written, "ahn", item_ids=(PARTIAL_REASON,), adjustment=0.5, comment="Compare $s^2$. <b>No</b>")
    page = read_feedback(marking_course, "ahn")
    for expected in (
        "names degrees of freedom, with no reason",
        "+0.5",
        "<msup>",
        "&lt;b&gt;No",
        "3: 1.5 / 5",
    ):
        assert expected in page
    for secret in ("then unbiased", "the deviations have", "sum to zero", "Accept a derivation"):
        assert secret not in page


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"base_score": 5.01}, "from 0 to 5, got 5.01"),
        ({"base_score": -1}, "from 0 to 5, got -1"),
        ({"base_score": float("nan")}, "from 0 to 5"),
        ({"base_score": 5, "adjustment": 1}, "gives 6"),
        ({"item_ids": (FULL_REASON, PARTIAL_REASON)}, "alternatives"),
        ({"item_ids": (99,)}, "no rubric item"),
        ({"base_score": 1, "comment": "x" * 20_001}, "at most 20,000"),
    ],
)
def test_invalid_grade_is_refused(written, fields, message):
    with pytest.raises(UserError, match=message):
        save(written, "ahn", **fields)
    assert read_answer(written, "ahn").grade == RubricGrade()


def test_stale_save_is_refused_as_a_whole_but_a_retry_is_not(written):
    edits = [actions.GradeEdit(s, read_answer(written, s).version, RubricGrade(1)) for s in ("ahn", "bell")]
    save(written, "bell", "B", base_score=2)
    with pytest.raises(GradeConflictError):
        actions.save_grades(written, "A", edits)
    assert read_scores(written, "ahn", "bell") == [None, 2]
    for _ in range(2):
        actions.save_grades(written, "A", edits[:1])
    assert len(ChangeLog(written.gradebook, "quiz").read(student_id="ahn")) == 1


def test_save_is_refused_if_a_selected_item_changed(written):
    item_versions = {UNBIASED: written.items[UNBIASED].version}
    edit = actions.GradeEdit("ahn", read_answer(written, "ahn").version, RubricGrade(item_ids=(UNBIASED,)))
    edit_points(written, UNBIASED, 1)
    with pytest.raises(actions.RubricConflictError):
        actions.save_grades(written, "B", [edit], item_versions)


def test_items_follow_the_answer_through_resubmissions(written, marking_course):
    save(written, "ahn", item_ids=(FULL_REASON,))
    stale_edit = actions.GradeEdit("ahn", read_answer(written, "ahn").version, RubricGrade(5))
    submit_quiz(marking_course, "ahn", "Another answer.")
    regrade_quiz(marking_course)
    assert read_answer(written, "ahn").review_reason.code is ReviewCode.ANSWER_CHANGED
    with pytest.raises(GradeConflictError, match="graded again"):
        actions.save_grades(written, "A", [stale_edit])
    edit_points(written, FULL_REASON, 2)
    assert read_scores(written, "ahn") == [None]
    submit_quiz(marking_course, "ahn")
    regrade_quiz(marking_course)
    assert read_scores(written, "ahn") == [2]
    assert read_answer(written, "ahn").grade.item_ids == (FULL_REASON,)


def test_undo_reverts_own_actions_in_reverse_order(written):
    save(written, "ahn", item_ids=(UNBIASED,), comment="First.")
    save(written, "ahn", item_ids=(FULL_REASON,))
    save(written, "bell", "B", item_ids=(FULL_REASON, UNBIASED))
    edit_points(written, FULL_REASON, 2.5)
    actions.delete_item(written, "A", FULL_REASON, written.items[FULL_REASON].version)
    assert read_scores(written, "ahn", "bell") == [None, 2]
    for expected in ([2.5, 4.5], [3, 5], [2, 5], [None, 5]):
        actions.undo_last_action(written, "A")
        assert read_scores(written, "ahn", "bell") == expected
    assert read_answer(written, "ahn").grade == RubricGrade()
    with pytest.raises(UserError, match="no change to undo"):
        actions.undo_last_action(written, "A")


def test_undo_is_refused_after_another_marker_changed_the_grade(written):
    save(written, "ahn", base_score=1)
    save(written, "ahn", "B", base_score=2)
    with pytest.raises(GradeConflictError):
        actions.undo_last_action(written, "A")
    assert read_scores(written, "ahn") == [2]


def test_log_has_marker_time_and_old_value(written):
    save(written, "ahn", "B", item_ids=(UNBIASED,))
    edit_points(written, UNBIASED, 1)
    rescore, item, grade = ChangeLog(written.gradebook, "quiz").read()
    assert (grade.action.marker, grade.student_id, grade.old.score, grade.new.score) == ("B", "ahn", None, 2)
    assert (item.action.marker, item.old.item.points, item.new.item.points) == ("A", 2, 1)
    assert (rescore.action.kind, rescore.old.score, rescore.new.score) == (ChangeKind.RESCORE, 2, 1)
    assert grade.action.time < item.action.time


def test_source_rubric_replaces_the_items_only_until_marking_starts(written):
    assert actions.import_rubric(written, "- 5 points: everything")
    assert [item.points for item in written.items.values()] == [5]
    save(written, "ahn", item_ids=(0,))
    assert not actions.import_rubric(written, RUBRIC)
    assert read_scores(written, "ahn") == [5]


def test_items_add_to_the_automatic_score(variance):
    item = actions.add_item(variance, "A", 1, "The method is right.")
    save(variance, "bell", item_ids=(item.id,))
    save(variance, "cruz", comment="A comment changes no score.")
    assert read_scores(variance, "bell", "cruz") == [3, 2]
    assert read_answer(variance, "cruz").row.manual_score is None


def test_regrade_request_keeps_the_items_and_tells_the_student(written, marking_course):
    save(written, "ahn", item_ids=(FULL_REASON,))
    version = read_answer(written, "ahn").version
    with pytest.raises(UserError, match="needs a note"):
        actions.settle_regrade_request(written, "B", "ahn", version, 4, " ")
    actions.settle_regrade_request(written, "B", "ahn", version, 4, "Your last line does argue it.")
    assert read_scores(written, "ahn") == [4]
    assert read_answer(written, "ahn").grade.item_ids == (FULL_REASON,)
    assert "Your last line does argue it." in read_feedback(marking_course, "ahn")


def test_concurrent_markers_get_each_gradable_answer_once(marking_course):
    def mark_all(marker):
        student_ids = []
        with Gradebook(marking_course) as gradebook:
            store = actions.open_question(gradebook, "quiz", "quiz/q3")
            while answer := queue.claim_next_answer(store, marker):
                student_ids.append(answer.student_id)
                edit = actions.GradeEdit(answer.student_id, answer.version, RubricGrade(1, comment=marker))
                actions.save_grades(store, marker, [edit])
        return student_ids

    with ThreadPoolExecutor() as executor:
        handed_out = [s for student_ids in executor.map(mark_all, "ABC") for s in student_ids]
    assert sorted(handed_out) == sorted(VARIANCES)


def test_claim_holds_until_it_expires(variance, monkeypatch):
    answer = queue.claim_next_answer(variance, "A")
    assert answer.student_id == "hart"
    assert queue.claim_next_answer(variance, "A").id == answer.id
    assert queue.claim_next_answer(variance, "B") is None
    assert queue.claim_answer(variance, "B", answer.id) == "A"
    monkeypatch.setattr(queue, "CLAIM_DURATION", timedelta(seconds=-1))
    assert queue.claim_answer(variance, "A", answer.id) is None
    assert queue.claim_next_answer(variance, "B").id == answer.id


def test_formgrader_save_without_a_score_does_not_settle_a_review(variance, marking_course):
    grade_manually(marking_course, "quiz", {"hart": None}, question="q2")
    assert queue.claim_next_answer(variance, "A").student_id == "hart"
    assert queue.read_progress(variance) == queue.Progress(answer_count=8, pending_count=1)


def test_saving_and_claiming_scan_no_table_that_grows_with_the_class(written):
    connection, statements = written.gradebook.connection, []
    event.listen(connection, "before_cursor_execute", lambda *arguments: statements.append(arguments[2:4]))
    answer = queue.claim_next_answer(written, "A")
    save(written, answer.student_id, item_ids=(UNBIASED,))
    queue.claim_next_answer(written, "A", answer.id)
    queries = [(sql, parameters) for sql, parameters in statements if sql.startswith("SELECT")]
    plans = {
        row.detail for sql, p in queries for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", p)
    }
    for table in ("grade", "comment", "submitted_notebook", "submitted_assignment", "inferlab_submission"):
        accesses = [plan for plan in plans if plan.split()[1:2] == [table]]
        assert accesses
        assert all(" AND " in plan or plan.endswith("(id=?)") for plan in accesses), accesses


@pytest.mark.parametrize(
    ("rule", "score", "max_score"), [(QuestionRule.FULL_CREDIT, 5, 13), (QuestionRule.DROPPED, 0, 8)]
)
def test_rule_survives_a_regrade_and_its_removal_restores_the_marks(
    written, marking_course, rule, score, max_score
):
    save(written, "ahn", item_ids=(FULL_REASON,))
    save(written, "bell", base_score=1)
    assert actions.set_rule(written, "A", rule) == 8
    with pytest.raises(UserError, match="A rule sets every score"):
        save(written, "cruz", base_score=1)
    submit_quiz(marking_course, "bell", "Another answer.")
    submit_quiz(marking_course, "jung")
    regrade_quiz(marking_course)
    edit_points(written, FULL_REASON, 2)
    assert read_scores(written, "ahn", "bell", "cruz", "jung") == [score] * 4
    row = read_export(marking_course, "quiz")["jung"]
    assert (float(row["score"]), float(row["max_score"]), row["status"]) == (8 + score, max_score, "graded")
    assert f"{8 + score} / {max_score}" in read_feedback(marking_course, "jung")
    questions = analyze_items(read_submission_statuses(marking_course, "quiz"))
    assert questions[-1].max_score == score
    run_cli(marking_course, "report quiz")
    actions.set_rule(written, "A", None)
    assert read_scores(written, "ahn", "bell", "cruz", "jung") == [2, None, None, None]
    assert read_answer(written, "bell").review_reason.fields == {"score": "1", "maximum": "5"}


def test_score_typed_in_formgrader_is_an_exception_to_a_rule(written, marking_course):
    actions.set_rule(written, "A", QuestionRule.FULL_CREDIT)
    grade_manually(marking_course, "quiz", {"ahn": 0})
    regrade_quiz(marking_course)
    assert read_scores(written, "ahn", "bell") == [0, 5]


def test_keep_higher_can_be_chosen_after_the_regrade(variance, marking_course):
    regrade_quiz(marking_course, variance_key="7.3 * x.var(ddof=1)")
    student_ids = "ahn", "bell", "diaz", "fox", "hart"
    assert read_scores(variance, *student_ids) == [0, 2, 4, 0, None]
    assert actions.set_rule(variance, "A", QuestionRule.KEEP_HIGHER) == 1
    assert read_scores(variance, *student_ids) == [4, 2, 4, 0, None]
    assert "you keep your earlier" in read_feedback(marking_course, "ahn")
    regrade_quiz(marking_course, variance_key="x.max() + 1234.5")
    assert read_scores(variance, *student_ids) == [4, 2, 4, 4, None]
    actions.set_rule(variance, "A", None)
    assert read_scores(variance, *student_ids) == [0, 2, 0, 4, None]
