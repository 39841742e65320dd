"""A class in the gradebook: regrades, manual grades, changed assignments and killed runs."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from inferlab.authoring.release import release_assignment
from inferlab.common.reasons import FlagCode, ReviewCode
from inferlab.coursedir.spec_loading import load_spec
from inferlab.engine.result import SubmissionResult
from inferlab.grading import batch
from inferlab.storage.submission_status import read_submission_statuses
from support.factories import make_answer_cell, make_course, make_test_cell, submit
from support.quiz import MARK, build_solved_notebook, make_marked_quiz, make_plain_quiz


def submit_solution(course, student, **edits):
    return submit(course, "quiz", student, {"quiz.ipynb": build_solved_notebook(course, student, **edits)})


def read_scores(course):
    return {s.student: (s.status, s.score) for s in read_submission_statuses(course, "quiz")}


def grade_and_read(course, **options):
    run_count = batch.grade_assignment(course, "quiz", **options).run_count
    return run_count, read_scores(course)


def get_review_reasons(course):
    grades = read_submission_statuses(course, "quiz")[0].question_grades
    return [grade.review_reason for grade in grades if grade.review_reason]


def grade_manually(course, student, points, comment=None):
    with Gradebook(course.db_url, course.get_setting("CourseDirectory.course_id", "default_course")) as book:
        grade = book.find_grade("why", "quiz", "quiz", student)
        grade.manual_score, grade.needs_manual_grade = points, False
        book.find_comment("why", "quiz", "quiz", student).manual_comment = comment
        book.db.commit()


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path, ours=False, quiz=make_plain_quiz())


@pytest.mark.cold_start
def test_regrade_runs_only_changed_submissions_and_updates_states(course):
    submit_solution(course, "ann")
    submit_solution(course, "bob", a3="name = ''", why="")
    submit_solution(course, "cat")
    submit(course, "quiz", "dan", {"quiz.ipynb": b"{"})
    expected = {
        "ann": ("needs-marking", 7),
        "bob": ("graded", 3),
        "cat": ("needs-marking", 7),
        "dan": ("not-gradable", None),
    }
    assert grade_and_read(course) == (4, expected)
    assert grade_and_read(course)[1] == expected

    submit_solution(course, "bob", why="")
    assert read_scores(course)["bob"][0] == "needs-marking"
    submit_solution(course, "dan")
    shutil.rmtree(course.get_directory("submitted", "cat", "quiz"))
    expected |= {"bob": ("graded", 7), "cat": ("missing", None), "dan": ("needs-marking", 7)}
    assert grade_and_read(course) == (2, expected)
    assert grade_and_read(course) == (0, expected)


def test_unusual_student_and_file_names_do_not_affect_scores(course, caplog):
    for name in ("data/n.txt", "data/plot.png"):
        (course.get_source_directory("quiz") / "data").mkdir(exist_ok=True)
        (course.get_source_directory("quiz") / name).write_text("6")
    notebook = build_solved_notebook(course, a1="total = int(open('data/n.txt').read())")
    extras = {"José O'Neil": "data", "a[1] {x}": "data/n.txt/inner", '"*"': "x" * 255}
    for student, extra in extras.items():
        submit(course, "quiz", student, {"quiz.ipynb": notebook, extra: b"1"})
    submit(course, "quiz", os.fsdecode(b"Andr\xe9"), {"quiz.ipynb": notebook})
    assert grade_and_read(course)[1] == dict.fromkeys(extras, ("needs-marking", 7))  # for the written answer
    assert [(record.levelname, record.args) for record in caplog.records] == [("WARNING", ("Andr\udce9",))]


def test_a_failed_regrade_leaves_no_stale_score(course):
    submit_solution(course, "ann")
    grade_and_read(course)
    submit(course, "quiz", "ann", {"quiz.ipynb": b""})
    assert grade_and_read(course)[1] == {"ann": ("not-gradable", None)}
    with Gradebook(course.db_url) as book:
        assert book.find_submission("quiz", "ann").score == 0
    assert "not a score of zero" in (course.get_directory("feedback", "ann", "quiz") / "quiz.html").read_text(
        "utf-8"
    )


def test_manual_grade_is_keyed_by_answer(course):
    submit_solution(course, "ann", why="Because.")
    grade_and_read(course)
    grade_manually(course, "ann", 2, "Say more.")
    assert grade_and_read(course, force=True)[1] == {"ann": ("graded", 9)}
    assert "Say more." in (course.get_directory("feedback", "ann", "quiz") / "quiz.html").read_text("utf-8")
    submit_solution(course, "ann", why="Because.\n", a1="total = 1")
    assert grade_and_read(course)[1] == {"ann": ("graded", 8)}

    submit_solution(course, "ann", why="Another answer.")
    assert grade_and_read(course)[1] == {"ann": ("needs-marking", 7)}
    assert get_review_reasons(course) == [ReviewCode.ANSWER_CHANGED.with_fields(score="2", maximum="3")]
    submit_solution(course, "ann", why="Because.")
    assert grade_and_read(course)[1] == {"ann": ("graded", 9)}


def test_a_question_can_be_added_and_a_key_corrected_after_grading(course):
    submit_solution(course, "ann", a1="total = 7")
    grade_and_read(course)
    grade_manually(course, "ann", 3)
    cells = [
        *make_plain_quiz(),
        make_answer_cell("a4", "more = 1"),
        make_test_cell("q4", "assert more == 1", 10),
    ]
    cells[2] = make_test_cell("q1", "assert total in (6, 7)", 1)
    make_course(course.root, ours=False, quiz=cells)
    submit_solution(course, "bob", why="")
    assert grade_and_read(course) == (2, {"ann": ("graded", 10), "bob": ("graded", 17)})
    assert {submission.max_score for submission in read_submission_statuses(course, "quiz")} == {20}


def test_submission_of_earlier_release_needs_review_only_if_parameters_changed(tmp_path):
    course = make_course(tmp_path, quiz=make_marked_quiz())
    release_assignment(course, "quiz")
    submit_solution(course, "ann", why="")
    grade_and_read(course)
    mean = (
        SubmissionResult.load(course.get_directory("autograded", "ann", "quiz"))
        .questions[0]
        .verdicts[0]["key"]
    )
    submit_solution(course, "ann", why="", a1=f"total = {mean}")

    draws = 'x = hw.draw("x").normal(10, 3, size=5, decimals=2)'
    make_course(tmp_path, quiz=make_marked_quiz(f'y = hw.draw("y").integers(1, 9)\n{draws}'))
    assert release_assignment(course, "quiz") == []
    assert grade_and_read(course)[1] == {"ann": ("graded", 7)}

    make_course(tmp_path, quiz=make_marked_quiz(draws.replace("10", "20")))
    assert "x" in release_assignment(course, "quiz")
    assert grade_and_read(course)[1] == {"ann": ("needs-marking", 6)}
    assert "earlier release" in read_submission_statuses(course, "quiz")[0].reason


def test_answers_matching_another_variant_are_flagged(tmp_path):
    course = make_course(tmp_path, quiz=make_marked_quiz())
    for student in ("ann", "bob", "cat", "dan"):
        submit_solution(course, student)
    grade_and_read(course)
    mean, _, sd, _ = SubmissionResult.load(course.get_directory("autograded", "ann", "quiz")).questions
    mean, sd = mean.verdicts[0]["key"], sd.verdicts[0]["key"]
    submit_solution(course, "bob", a1=f"total = {mean:.3f}", a3=f"name = {sd:.3f}")
    submit_solution(course, "cat", a1="total = 9.123", a3="name = 2.5")
    assert grade_and_read(course)[1]["ann"] == ("needs-marking", 7)
    statuses = read_submission_statuses(course, "quiz")
    flags = {s.student: s.instructor_flags for s in statuses if s.instructor_flags}
    assert flags == {"bob": [FlagCode.COPIED_ANSWERS.with_fields(names="total, name", student="ann")]}


def test_timeout_scales_with_model_solution_duration(tmp_path):
    cells = [
        make_answer_cell("a", "import time\ntime.sleep(0.5)\na = 1"),
        make_test_cell("q", "assert a == 1"),
    ]
    (tmp_path / "nbgrader_config.py").write_text("c.Execute.timeout = 1")
    course = make_course(tmp_path, ours=False, quiz=cells)
    submit_solution(course, "ann", a="import time\ntime.sleep(2)\na = 1")
    assert grade_and_read(course)[1] == {"ann": ("graded", 1)}


def start_grading(course):
    program = Path(sys.executable).with_name("inferlab")
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores them
    return subprocess.Popen([program, "grade", "quiz"], cwd=course.root, preexec_fn=restore_sigint)


@pytest.mark.slow
def test_a_killed_run_resumes_and_two_runs_do_not_collide(course):
    students = [f"s{number:02}" for number in range(24)]
    for student in students:
        submit_solution(course, student, a1="import time\ntime.sleep(0.15)\ntotal = 6")

    def list_page_times():
        return [path.stat().st_mtime_ns for path in sorted(course.root.glob("feedback/*/quiz/quiz.html"))]

    for page_count, signal_number in ((2, signal.SIGKILL), (8, signal.SIGINT)):
        run = start_grading(course)
        while len(list_page_times()) < page_count and run.poll() is None:
            time.sleep(0.01)
        run.send_signal(signal_number)
        assert run.wait() != 0
    earlier_times = list_page_times()
    assert len(earlier_times) < 24
    assert [run.wait() for run in [start_grading(course), start_grading(course)]] == [0, 0]
    assert read_scores(course) == dict.fromkeys(students, ("needs-marking", 7))
    assert set(earlier_times) < set(list_page_times())


def test_gradebook_is_rebuilt_from_saved_results(course):
    submit_solution(course, "ann")
    _, before = grade_and_read(course)
    (course.root / "gradebook.db").write_bytes(b"")
    assert grade_and_read(course) == (0, before)


def test_question_that_model_solution_fails_needs_review(tmp_path):
    cells = [
        make_answer_cell("a", "x = 0.3"),
        make_test_cell("q", "assert x > 0\nx", 2),
    ]
    course = make_course(tmp_path, ours=False, quiz=cells)
    submit_solution(course, "ann")
    (tmp_path / "submitted/bob").mkdir()
    (tmp_path / "submitted/bob/quiz.ipynb").write_text("{}")
    misplaced_warning, model_warning = batch.grade_assignment(course, "quiz").warnings
    assert "bob" in misplaced_warning
    assert "quiz/q" in model_warning
    assert read_scores(course) == {"ann": ("needs-marking", 0.3)}


def test_kernels_preload_the_imports_of_plain_tests_and_not_of_mark_calls(tmp_path):
    cells = [
        make_answer_cell("a", "import matplotlib.pyplot as plt\nx = 1"),
        make_test_cell("plain", "import fractions\nnp.testing.assert_equal(x, 1)"),
        make_test_cell("marked", f"{MARK}import decimal\nmark.number('x', 1)"),
    ]
    spec = load_spec(make_course(tmp_path, ours=False, quiz=cells), "quiz")
    assert spec.list_kernel_imports() == ["matplotlib.pyplot", "fractions", "numpy.testing"]
    assert {"decimal", "inferlab.marking"} <= set(spec.list_marking_imports())
