"""nbgrader's own commands, beside ours and through ours."""

import csv
import shutil

import pytest

from inferlab.authoring.release import release_assignment
from support.factories import make_course, run_command, submit
from support.nbgrader_command import run_nbgrader
from support.quiz import build_solved_notebook, make_marked_quiz, make_plain_quiz

WORK = {"ann": {}, "bob": {"a1": "total = 5"}, "cat": {"a2": "", "why": "YOUR ANSWER HERE"}}
SCORES = {"ann": 7, "bob": 6, "cat": 5}


def submit_solution(course):
    for student, edits in WORK.items():
        submit(course, "quiz", student, {"quiz.ipynb": build_solved_notebook(course, student, **edits)})


def read_nbgrader_export(directory):
    run_nbgrader("export", cwd=directory)
    with (directory / "grades.csv").open(encoding="utf-8") as file:
        return {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}


@pytest.mark.slow
def test_ordinary_course_gets_stock_nbgrader_scores_and_is_unchanged(tmp_path):
    course = make_course(tmp_path / "ours", ours=False, quiz=make_plain_quiz())
    submit_solution(course)
    stock = shutil.copytree(course.root, tmp_path / "stock")
    run_nbgrader("generate_assignment", "quiz", cwd=stock)
    run_nbgrader("autograde", "quiz", cwd=stock)
    run_command("inferlab", "grade", "quiz", cwd=course.root, PATH="")  # no activated environment
    assert read_nbgrader_export(course.root) == read_nbgrader_export(stock) == SCORES
    assert not (course.root / "nbgrader_config.py").exists()

    run_command("inferlab", "grade", "quiz", cwd=stock)  # and we can take over from it
    assert read_nbgrader_export(stock) == SCORES
    run_nbgrader("generate_feedback", "quiz", "--force", cwd=course.root)
    assert "SECRET" not in (course.root / "feedback/bob/quiz/quiz.html").read_text("utf-8")


@pytest.mark.slow
def test_nbgrader_commands_use_the_inferlab_engine(tmp_path):
    course = make_course(tmp_path, quiz=make_marked_quiz())
    run_nbgrader("generate_assignment", "quiz", cwd=tmp_path)
    assert 'seed=\\"term1\\"' in (tmp_path / "release/quiz/quiz.ipynb").read_text("utf-8")
    submit_solution(course)
    (tmp_path / "submitted/ann/quiz/quiz.ipynb").rename(tmp_path / "submitted/ann/quiz/mine.ipynb")
    assert "inferlab graded 3 of 3" in run_nbgrader("autograde", "quiz", cwd=tmp_path)
    assert read_nbgrader_export(tmp_path) == SCORES
    shutil.rmtree(tmp_path / "feedback")
    run_nbgrader("generate_feedback", "quiz", cwd=tmp_path)
    page = (tmp_path / "feedback/bob/quiz/quiz.html").read_text("utf-8")
    assert "6 / 10" in page
    assert "SECRET" not in page
    assert "ran 0 of 3" in run_command("inferlab", "grade", "quiz", cwd=tmp_path)


def test_validate_does_not_pass_a_blank_notebook(tmp_path):
    release_assignment(make_course(tmp_path, quiz=make_marked_quiz()), "quiz")
    output = run_nbgrader("validate", "release/quiz/quiz.ipynb", cwd=tmp_path)
    assert "VALIDATION FAILED" in output
    assert "Not yet: total has no value" in output
