"""A quiz of one test and one written answer, and the steps that change its stored scores."""

import json
from dataclasses import replace

from nbgrader.api import Gradebook

from inferlab.authoring.release import release_assignment
from inferlab.grading import batch
from inferlab.storage.submission_status import read_submission_statuses
from support.factories import (
    make_answer_cell,
    make_markdown_cell,
    make_notebook,
    make_test_cell,
    make_written_cell,
    submit,
    write_json,
)

ANSWER_INDEX, PROMPT_INDEX, WRITTEN_INDEX = 1, 3, 4


def make_cells(prompt="Explian why.", key=6, points=3, model_answer="Because."):
    return [
        make_markdown_cell("Add 2 and 4."),
        make_answer_cell("a", f"total = {key}"),
        make_test_cell("q", f"assert total == {key}", 2),
        make_markdown_cell(prompt),
        make_written_cell("why", model_answer, points),
    ]


def edit_source(course, cells, **metadata):
    content = make_notebook(cells)
    write_json(
        course.get_source_directory("quiz") / "quiz.ipynb",
        content | {"metadata": content["metadata"] | metadata},
    )


def edit_and_release(course, **options):
    edit_source(course, make_cells(**options))
    release_assignment(course, "quiz")


def fill_notebook(course, why="Because.", code="total = 6", prompt=None):
    """Return the released notebook with these answers."""
    content = json.loads((course.get_release_directory("quiz") / "quiz.ipynb").read_bytes())
    for index, source in {ANSWER_INDEX: code, WRITTEN_INDEX: why, PROMPT_INDEX: prompt}.items():
        if source is not None:
            content["cells"][index]["source"] = source
    return content


def submit_answers(course, student="ann", files=None, **answers):
    submit(course, "quiz", student, {"quiz.ipynb": fill_notebook(course, **answers)} | (files or {}))


def save_in_formgrader(course, student, score, question="why"):
    """Do what the formgrader's request handler does. A score of None is Ctrl+. on an empty field."""
    with Gradebook(course.db_url, "inferlab") as book:
        grade = book.find_grade(question, "quiz", "quiz", student)
        grade.manual_score = score
        grade.needs_manual_grade = score is None and grade.auto_score is None
        book.db.commit()


def read_quiz_statuses(course):
    """Return the statuses, which must be the same when they are read without question grades."""
    statuses = read_submission_statuses(course, "quiz")
    totals = read_submission_statuses(course, "quiz", with_question_grades=False)
    assert totals == [replace(status, question_grades=[]) for status in statuses]
    return statuses


def get_scores(course):
    return {status.student: (status.status, status.score) for status in read_quiz_statuses(course)}


def regrade(course, **options):
    batch.grade_assignment(course, "quiz", jobs=1, **options)
    return get_scores(course)
