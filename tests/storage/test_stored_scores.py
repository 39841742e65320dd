"""A score is current or says that it is not. A manual score ends only when its answer or maximum changes."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from nbgrader.api import Gradebook as NbgraderGradebook

from inferlab.authoring.release import release_assignment
from inferlab.common.atomic import write_atomic
from inferlab.common.errors import UserError
from inferlab.common.reasons import ReviewCode
from inferlab.course.status import get_course_status
from inferlab.coursedir import freshness
from inferlab.coursedir.course import Course
from inferlab.grading import batch
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.marking.actions import GradeConflictError, GradeEdit, open_question, save_grades
from inferlab.storage.marking.rubrics import RubricGrade
from inferlab.storage.submission_status import read_submission_statuses
from support.classroom import DIVIDES_BY_N, make_homework_course, make_submission, run_cli, set_policy
from support.factories import make_cell, make_course, make_markdown_cell, submit
from support.nbgrader_command import run_nbgrader
from support.stored_quiz import (
    edit_and_release,
    edit_source,
    fill_notebook,
    get_scores,
    make_cells,
    regrade,
    save_in_formgrader,
    submit_answers,
)

FINAL_SCORES = {"ann": ("graded", 4)}
PENDING_SCORES = {"ann": ("needs-marking", 2)}


@pytest.fixture(scope="module")
def graded_directory(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("marked"), quiz=make_cells())
    release_assignment(course, "quiz")
    submit_answers(course)
    regrade(course)
    save_in_formgrader(course, "ann", 2)
    return course.root


@pytest.fixture
def course_with_grade(graded_directory, tmp_path):
    return Course.find(shutil.copytree(graded_directory, tmp_path / "course"))


def add_setting(course, line):
    with (course.root / "nbgrader_config.py").open("a", encoding="utf-8") as file:
        file.write(f"\n{line}\n")
    return Course.find(course.root)


def get_review_codes(course):
    return [
        grade.review_reason.code
        for grade in read_submission_statuses(course, "quiz")[0].question_grades
        if grade.pending
    ]


def read_page(course, student="ann", assignment="quiz"):
    return (course.get_directory("feedback", student, assignment) / f"{assignment}.html").read_text("utf-8")


def needs_manual_grade(course, question):
    with NbgraderGradebook(course.db_url, "inferlab") as book:
        return book.find_grade(question, "quiz", "quiz", "ann").needs_manual_grade


@pytest.mark.parametrize("prompt", ["Explain why.", "Give a reason, in two sentences."])
def test_prompt_edit_keeps_manual_score_in_old_and_new_copies(course_with_grade, prompt):
    old_copy = fill_notebook(course_with_grade, code="total = 2 + 4")
    edit_and_release(course_with_grade, prompt=prompt)
    assert regrade(course_with_grade, force=True) == FINAL_SCORES
    submit(course_with_grade, "quiz", "ann", {"quiz.ipynb": old_copy})
    assert regrade(course_with_grade) == FINAL_SCORES
    submit_answers(course_with_grade)
    assert regrade(course_with_grade) == FINAL_SCORES


def test_answer_first_marked_in_an_old_copy_keeps_its_score_in_the_new_copy(course_with_grade):
    submit_answers(course_with_grade, why="A second answer.")
    edit_and_release(course_with_grade, prompt="Explain why.")
    regrade(course_with_grade)
    save_in_formgrader(course_with_grade, "ann", 1)
    submit_answers(course_with_grade, why="A second answer.")
    assert regrade(course_with_grade) == {"ann": ("graded", 3)}


def test_text_added_to_the_prompt_is_part_of_the_answer(course_with_grade):
    submit_answers(course_with_grade, prompt="Explian why.\nBy symmetry.")
    assert regrade(course_with_grade) == PENDING_SCORES
    save_in_formgrader(course_with_grade, "ann", 3)
    submit_answers(course_with_grade)
    assert regrade(course_with_grade) == FINAL_SCORES


def test_attached_file_is_part_of_a_written_answer(course_with_grade):
    submit_answers(course_with_grade, files={"proof.pdf": b"first"})
    assert regrade(course_with_grade) == PENDING_SCORES
    save_in_formgrader(course_with_grade, "ann", 3)
    directory = course_with_grade.get_directory("submitted", "ann", "quiz")
    (directory / "proof.pdf").rename(directory / "renamed.pdf")
    submit_answers(
        course_with_grade, code="total = 6  # saves plot.png", files={"plot.png": b"1", "out.csv": b"1"}
    )
    assert regrade(course_with_grade) == {"ann": ("graded", 5)}
    (directory / "renamed.pdf").write_bytes(b"second")
    assert regrade(course_with_grade) == PENDING_SCORES
    assert get_review_codes(course_with_grade) == [ReviewCode.ANSWER_CHANGED]


def test_any_attachment_stands_in_for_a_blank_answer(course_with_grade):
    submit_answers(course_with_grade, why=None, files={"scans.zip": b"first"})
    regrade(course_with_grade)
    save_in_formgrader(course_with_grade, "ann", 3)
    submit_answers(course_with_grade, why=None, code="total = 2 + 4")
    assert regrade(course_with_grade) == {"ann": ("graded", 5)}
    submit_answers(course_with_grade, why=None, files={"scans.zip": b"second"})
    assert regrade(course_with_grade) == PENDING_SCORES


def test_metadata_outputs_and_prose_keep_scores_current(course_with_grade):
    cells = [
        make_markdown_cell("A new title"),
        *make_cells("Explain why.", model_answer="A new rubric."),
        make_cell(""),
    ]
    cells[2] |= {"execution_count": 1, "outputs": [{"output_type": "stream", "name": "stdout", "text": "6"}]}
    edit_source(course_with_grade, cells, language_info={"name": "python", "version": "3.15.1"})
    for name in (".DS_Store", "quiz.html", "quiz.ipynb~"):
        (course_with_grade.get_source_directory("quiz") / name).write_text("Not read by any cell.")
    assert get_scores(course_with_grade) == FINAL_SCORES
    assert "ran 0 of 1" in run_cli(course_with_grade, "grade quiz")
    assert "A new rubric." in (
        course_with_grade.get_directory("autograded", "ann", "quiz") / "quiz.ipynb"
    ).read_text("utf-8")
    assert "A new rubric." not in read_page(course_with_grade)


@pytest.mark.parametrize(
    "change",
    [
        lambda course: add_setting(course, "c.Execute.timeout = 5"),
        lambda course: add_setting(course, "c.Autograde.exclude_overwriting.update({'quiz': ['a.py']})"),
        lambda course: add_setting(course, "c.ClearSolutions.code_stub = '# An outdated form.'"),
        lambda course: edit_source(course, make_cells(key="2 * 3")),
        lambda course: (course.get_source_directory("quiz") / "data.csv").write_text("1"),
        lambda course: submit_answers(course, code="total = 3 + 3"),
    ],
    ids=["timeout", "lazy-setting", "rewritten-setting", "key", "data-file", "submission"],
)
def test_export_is_stale_exactly_when_grade_reruns(course_with_grade, change):
    change(course_with_grade)
    course = Course.find(course_with_grade.root)
    assert read_submission_statuses(course, "quiz")[0].is_stale
    assert get_scores(course)["ann"][0] == "needs-marking"
    assert batch.grade_assignment(course, "quiz").run_count == 1
    assert get_scores(course) == FINAL_SCORES


def test_changed_argument_of_update_makes_scores_stale(course_with_grade):
    course = add_setting(course_with_grade, "c.Autograde.exclude_overwriting.update({'quiz': ['one.py']})")
    assert regrade(course) == FINAL_SCORES
    config = course.root / "nbgrader_config.py"
    config.write_text(config.read_text("utf-8").replace("one.py", "two.py"), "utf-8")
    assert read_submission_statuses(Course.find(course.root), "quiz")[0].is_stale


def test_upgrade_keeps_scores_final_and_regrade_lists_changes(course_with_grade, monkeypatch):
    with NbgraderGradebook(
        course_with_grade.db_url, "inferlab"
    ) as book:  # as another version might have scored it
        book.find_grade("q", "quiz", "quiz", "ann").auto_score = 1
        book.db.commit()
    monkeypatch.setattr(freshness, "_compute_code_hash", lambda: "a later version")
    assert get_scores(course_with_grade) == {"ann": ("graded", 3)}
    assert "a regrade may change them" in run_cli(course_with_grade, "status")
    assert "ann: q 1 -> 2" in run_cli(course_with_grade, "grade quiz")
    assert not any("regrade" in note for note in get_course_status(course_with_grade).notes)


@pytest.mark.parametrize("points", [1, 5])
def test_changed_maximum_supersedes_manual_score_until_it_is_restored(course_with_grade, points):
    edit_and_release(course_with_grade, points=points)
    assert needs_manual_grade(course_with_grade, "why")
    assert regrade(course_with_grade) == PENDING_SCORES
    assert (
        read_submission_statuses(course_with_grade, "quiz")[0].reason
        == "why: the maximum changed after it was marked 2 of 3"
    )
    edit_and_release(course_with_grade)
    assert regrade(course_with_grade) == FINAL_SCORES


def test_copied_course_is_hashed_only_until_the_next_grading(course_with_grade, monkeypatch):
    os.utime(course_with_grade.get_directory("submitted", "ann", "quiz") / "quiz.ipynb", (0, 0))
    assert batch.grade_assignment(course_with_grade, "quiz", jobs=1).run_count == 0
    monkeypatch.setattr(freshness, "hash_submission", lambda directory: pytest.fail(f"hashed {directory}"))
    assert get_scores(course_with_grade) == FINAL_SCORES


def test_recorded_result_keeps_a_lone_surrogate(course_with_grade):
    with Gradebook(course_with_grade) as gradebook:
        result = gradebook.read_results("quiz")["ann"]
        result.mistakes = {"quiz/q": ["a\ud800b"]}
        gradebook.write_result("quiz", "ann", result, {})
        assert gradebook.read_results("quiz") == {"ann": result}


def test_removed_question_returns_with_its_manual_score(course_with_grade):
    edit_source(course_with_grade, make_cells()[:3])
    release_assignment(course_with_grade, "quiz")
    edit_and_release(course_with_grade)
    assert read_submission_statuses(course_with_grade, "quiz")[0].is_stale
    assert regrade(course_with_grade) == FINAL_SCORES


@pytest.mark.parametrize("score", [70, -1])
def test_manual_score_outside_its_range_needs_review(course_with_grade, score):
    save_in_formgrader(course_with_grade, "ann", score)
    assert get_scores(course_with_grade) == PENDING_SCORES
    assert get_review_codes(course_with_grade) == [ReviewCode.MANUAL_SCORE_OUT_OF_RANGE]


def test_saving_no_score_in_formgrader_does_not_settle_a_review(course_with_grade):
    submit_answers(course_with_grade, code="import a_missing_package\ntotal = 6")
    assert regrade(course_with_grade) == PENDING_SCORES
    save_in_formgrader(course_with_grade, "ann", None, "q")
    assert get_scores(course_with_grade) == regrade(course_with_grade) == PENDING_SCORES
    assert needs_manual_grade(course_with_grade, "q")
    save_in_formgrader(course_with_grade, "ann", 0, "q")
    assert get_scores(course_with_grade) == regrade(course_with_grade) == {"ann": ("graded", 2)}


def test_generate_feedback_refuses_stale_scores_in_a_path_with_url_syntax(course_with_grade):
    course = Course.find(course_with_grade.root.rename(course_with_grade.root.with_name("My%20Course?#1")))
    assert get_scores(course) == FINAL_SCORES
    run_nbgrader("export", cwd=course.root)
    assert ",4.0," in (course.root / "grades.csv").read_text("utf-8")
    assert [path.name for path in course.root.parent.iterdir()] == [course.root.name]
    edit_and_release(course, key=7)
    assert "Autograde them" in run_nbgrader("generate_feedback", "quiz", cwd=course.root, status=1)
    assert not list(course.root.glob("feedback/**/*.html"))


def test_page_shows_late_penalty_and_the_mistake_behind_an_overridden_score(tmp_path):
    course = make_homework_course(tmp_path, "hw01")
    set_policy(course, zone="UTC", due="hw01 = 2020-01-01", late_days=3, late_penalty=10)
    notebook = make_submission(course, "hw01", "ann", a2="variance = x.var()", q3="")
    submit(course, "hw01", "ann", {"hw01.ipynb": notebook, "timestamp.txt": b"2020-01-03 12:00:00 UTC"})
    run_cli(course, "grade hw01")
    assert "it counts as 4 / 10" in read_page(course, assignment="hw01")
    with NbgraderGradebook(course.db_url, "inferlab") as book:
        book.find_grade("q2", "hw01", "hw01", "ann").manual_score = 3
        book.db.commit()
    run_nbgrader("generate_feedback", "hw01", cwd=course.root)
    page = read_page(course, assignment="hw01")
    assert "it counts as 5 / 10" in page
    assert f"Marked manually.\n{DIVIDES_BY_N}" in page


def read_version(course, question):
    with Gradebook(course) as book:
        return open_question(book, "quiz", f"quiz/{question}").read_answers("ann")[0].version


def save_grade(course, question, version, grade):
    with Gradebook(course) as book:
        save_grades(open_question(book, "quiz", f"quiz/{question}"), "A", [GradeEdit("ann", version, grade)])


@pytest.mark.parametrize("question", ["why", "q"])
def test_saved_grade_reaches_nbgrader_and_the_page(course_with_grade, question):
    grade = RubricGrade(1, comment="See the second line.")
    save_grade(course_with_grade, question, read_version(course_with_grade, question), grade)
    with NbgraderGradebook(course_with_grade.db_url, "inferlab") as book:
        assert book.find_submission("quiz", "ann").score == 3
    run_cli(course_with_grade, "grade quiz")
    assert "See the second line." in read_page(course_with_grade)


def test_invalid_scores_and_saves_for_a_replaced_answer_are_refused(course_with_grade):
    version = read_version(course_with_grade, "why")
    for score in (3.5, -1, float("nan")):
        with pytest.raises(UserError, match=r"from 0 to 3|finite"):
            save_grade(course_with_grade, "why", version, RubricGrade(score))
    submit_answers(course_with_grade, why="Another answer.")
    regrade(course_with_grade)
    with pytest.raises(GradeConflictError):
        save_grade(course_with_grade, "why", version, RubricGrade(3))
    assert get_scores(course_with_grade) == PENDING_SCORES


def test_concurrent_atomic_writes_all_succeed_and_are_flushed(tmp_path, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", flushed.append)
    contents = [bytes([number]) * 10_000 for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda content: write_atomic(tmp_path / "file", content), contents))
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
    assert (tmp_path / "file").read_bytes() in contents
    assert len(flushed) == len(contents)
