"""The worker pool and the working directory, as a server with several threads would use them."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from inferlab.common.errors import UserError
from inferlab.common.process_pool import map_in_parallel
from inferlab.common.reasons import NotGradableCode, ReviewCode
from inferlab.common.working_directory import call_in_directory
from inferlab.engine.result import SubmissionResult
from inferlab.grading import batch
from support.factories import make_course, submit
from support.killed_tasks import KilledGrader, square_unless_killed
from support.quiz import build_solved_notebook, make_marked_quiz


def test_item_of_killed_worker_is_retried(tmp_path):
    results = map_in_parallel(partial(square_unless_killed, tmp_path, 2), range(9), 2)
    assert sorted(results) == [number**2 for number in range(9)]


def test_item_that_always_kills_its_worker_is_reported(tmp_path):
    with pytest.raises(UserError, match="killed 3 workers in turn on 3"):
        list(map_in_parallel(partial(square_unless_killed, tmp_path, 99), range(9), 2))


def test_error_in_worker_is_raised():
    with pytest.raises(ValueError, match="invalid literal"):
        list(map_in_parallel(int, ["1", "x"], 2))


def test_threaded_process_is_not_forked(monkeypatch):
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("forked from a threaded process"))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: sorted(map_in_parallel(abs, [-1, -2], 2))).result() == [1, 2]


def test_working_directory_of_other_threads_is_unchanged(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        original = pool.submit(Path.cwd).result()
        seen = call_in_directory(tmp_path, lambda: (Path.cwd(), pool.submit(Path.cwd).result()))
    assert seen == (tmp_path, original)


@pytest.mark.cold_start
def test_batch_outlives_killed_worker_and_knows_classmates(tmp_path, monkeypatch):
    course = make_course(tmp_path, quiz=make_marked_quiz())
    for student, typed_id in {"ann": "ann", "bob": "ann", "cat": "cat"}.items():
        submit(course, "quiz", student, {"quiz.ipynb": build_solved_notebook(course, typed_id)})
    monkeypatch.setattr(batch, "SubmissionGrader", KilledGrader)
    batch.grade_assignment(course, "quiz", jobs=2)
    ann, bob, cat = (
        SubmissionResult.load(course.get_directory("autograded", s, "quiz")) for s in ("ann", "bob", "cat")
    )
    assert (ann.score, ann.questions[0].review_reason) == (7, None)
    assert bob.questions[0].review_reason.code is ReviewCode.CLASSMATE_ID
    assert (cat.not_gradable_cause.code, cat.tests_hash) == (NotGradableCode.WORKER_KILLED, "")
