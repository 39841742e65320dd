"""nbgrader's exchange, with its own commands, as on a JupyterHub."""

import getpass
import sys

import pytest

from inferlab.coursedir.course import Course
from support.classroom import (
    DIVIDES_BY_N,
    RUBRIC,
    make_homework_course,
    make_submission,
    read_export,
    run_cli,
    set_policy,
    write_zip,
)
from support.nbgrader_command import run_nbgrader


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="nbgrader's exchange rests on Unix permissions")
def test_release_fetch_submit_collect_grade_and_return(tmp_path):
    course, home, exchange = (
        make_homework_course(tmp_path / "course", "hw01"),
        tmp_path / "home",
        tmp_path / "exchange",
    )
    home.mkdir()
    exchange.mkdir()
    settings = f"c.Exchange.root = {str(exchange)!r}\nc.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
    (home / "nbgrader_config.py").write_text(
        f'{settings}c.CourseDirectory.course_id = "inferlab"', encoding="utf-8"
    )
    with (course.root / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write(settings)
    course, student = Course.find(course.root), getpass.getuser()
    set_policy(course, due="hw01 = 2999-01-01")

    run_cli(course, "release hw01")
    run_nbgrader("release_assignment", "hw01", cwd=course.root)
    run_nbgrader("fetch_assignment", "hw01", cwd=home)
    fetched = home / "hw01/hw01.ipynb"
    assert fetched.read_bytes() == (course.get_release_directory("hw01") / "hw01.ipynb").read_bytes()
    fetched.write_bytes(make_submission(course, "hw01", student, a2="variance = x.var()"))
    run_nbgrader("submit", "hw01", cwd=home)
    run_nbgrader("collect", "hw01", cwd=course.root)
    # Work that came by another route has no secret, at which stock nbgrader's release_feedback crashes.
    mailed = {
        "hw01.ipynb": make_submission(course, "hw01", "mailed"),
        "timestamp.txt": "2998-01-01 00:00:00 UTC",
    }
    write_zip(course.root / "mailed.zip", {f"mailed/{name}": content for name, content in mailed.items()})
    run_cli(course, "collect hw01 mailed.zip")
    run_cli(course, "grade hw01")
    assert "exchange: mailed" in run_nbgrader("release_feedback", "hw01", cwd=course.root)
    run_nbgrader("fetch_feedback", "hw01", cwd=home)

    (page,) = (path.read_text(encoding="utf-8") for path in home.glob("hw01/feedback/*/hw01.html"))
    assert "6 / 10" in page and DIVIDES_BY_N in page and RUBRIC not in page and "mark.number" not in page
    row = read_export(course, "hw01")[student]
    assert (row["score"], row["days_late"]) == ("6", "0") and row["handed_in"]

    # The partner's later upload counts, and the student fetches its feedback in reply to their own.
    set_policy(course, due="hw01 = 2999-01-01", teams=f'hw01 = [["{student}", "mailed"]]')
    run_cli(course, "grade hw01")
    run_nbgrader("release_feedback", "hw01", cwd=course.root)
    run_nbgrader("fetch_feedback", "hw01", cwd=home)
    (page,) = (path.read_text(encoding="utf-8") for path in home.glob("hw01/feedback/*/hw01.html"))
    assert "8 / 10" in page and DIVIDES_BY_N not in page
