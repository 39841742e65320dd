"""A group's submission is graded and marked once, and counts for each member."""

import io
import zipfile

import pytest

from inferlab.common.errors import UserError
from inferlab.course.assignment_grades import CourseGrades
from inferlab.storage.groups import read_groups
from support.classroom import grade_manually, make_submission, read_export, run_cli, set_policy, write_zip

GROUP_SET = """\
name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"Ahn, Simulated",101,00041,ahn,A,Team #1,55,
"Björk, Simulated",102,00042,bjork,A,Team #1,55,
"Cruz, Simulated",103,00043,cruz,B,,,
"""
GRADESCOPE_METADATA = """\
---
submission_71:
  :submitters:
  - :name: Simulated Ahn
    :sid: '00041'
    :email: ahn@example.edu
  - :name: Simulated Björk
    :sid:
    :email: bjork@example.edu
  :created_at: 2020-02-07 22:30:00.123456000 Z
  :score: 8.0
"""


def collect(course, files, options=""):
    write_zip(course.root / "download.zip", files)
    return run_cli(course, f"collect hw01 download.zip {options}")


def read_scores(course):
    return {s: (row["status"], row["score"]) for s, row in read_export(course, "hw01").items()}


def list_feedback_files(course):
    run_cli(course, "export hw01 --feedback --output feedback.zip")
    paths = sorted(course.root.glob("feedback*.zip"))
    return {path.name: zipfile.ZipFile(io.BytesIO(path.read_bytes())).namelist() for path in paths}


@pytest.fixture
def course(released_course):
    (released_course.root / "groups.csv").write_text(GROUP_SET, encoding="utf-8")
    run_cli(released_course, "roster groups.csv")
    return released_course


def test_canvas_group_is_marked_once_and_counts_for_each_member(course):
    notebook = make_submission(course, "hw01", "bjork")
    files = {"team1_101_9001_hw01.ipynb": notebook}
    assert "another name than their student: team1 (ahn)" in collect(course, files)
    assert "ahn+bjork" in collect(course, files, "--roster groups.csv")
    assert "ran 1 of 1" in run_cli(course, "grade hw01")
    grade_manually(course, "hw01", {"ahn": 1.5}, "Well put.")
    rows = read_export(course, "hw01")
    assert [(r["status"], r["score"], r["flags"], r["group"]) for r in rows.values()] == [
        ("graded", "9.5", "", "ahn bjork"),
        ("graded", "9.5", "", "ahn bjork"),
        ("missing", "", "", ""),
    ]
    assert list_feedback_files(course) == {"feedback.zip": ["team1_101_9001_hw01.ipynb"]}
    assert "Well put." in (course.root / "feedback/bjork/hw01/hw01.html").read_text(encoding="utf-8")
    course_grades = CourseGrades(course)
    assert course_grades.get_member_grades("hw01", "bjork") == course_grades.get_grades("hw01")[:2]
    run_cli(course, "report hw01")
    assert 'id="copies"' not in (course.root / "reports/hw01.html").read_text(encoding="utf-8")

    # Canvas may name another member in the next download.
    collect(course, {"team1_102_9002_hw01.ipynb": make_submission(course, "hw01", "bjork", a1="mean = -1")})
    run_cli(course, "grade hw01 --student bjork")
    assert read_scores(course)["ahn"] == read_scores(course)["bjork"] == ("graded", "5.5")


def test_canvas_group_that_is_graded_individually_shares_a_file_id(course):
    notebook = make_submission(course, "hw01", "ahn")
    files = {"ahnsimulated_101_9001_hw01.ipynb": notebook, "björksimulated_102_9001_hw01.ipynb": notebook}
    collect(course, files | {"cruzsimulated_103_9002_hw01.ipynb": notebook})
    assert "ran 2 of 2" in run_cli(course, "grade hw01")
    rows = read_export(course, "hw01")
    assert [bool(row["flags"]) for row in rows.values()] == [False, False, True]
    grade_manually(course, "hw01", {read_groups(course, "hw01").get_submission_id("ahn"): 2})
    assert list_feedback_files(course) == {"feedback.zip": list(files)}


def test_group_set_does_not_apply_to_an_individual_assignment(course):
    collect(course, {"ahnsimulated_101_9001_hw01.ipynb": "{}"}, "--roster groups.csv")
    assert read_scores(course)["bjork"] == ("missing", "")


def test_gradescope_export_gives_members_and_times(released_course):
    course, notebook = released_course, make_submission(released_course, "hw01", "bjork")
    set_policy(course, due="hw01 = 2020-02-07 17:00:00", late_days=1, late_penalty=10)
    files = {
        "export/submission_71/hw01.ipynb": notebook,
        "export/submission_metadata.yml": GRADESCOPE_METADATA,
    }
    collect(course, files)
    run_cli(course, "grade hw01")
    grade_manually(course, "hw01", {"ahn": 2})
    assert read_scores(course) == {"ahn": ("graded", "9"), "bjork": ("graded", "9")}
    set_policy(course, due="hw01 = 2020-02-07 17:00:00", extensions="hw01.bjork = 2020-02-08")
    assert read_scores(course) == {"ahn": ("graded", "10"), "bjork": ("graded", "10")}

    lines = GRADESCOPE_METADATA.splitlines(keepends=True)
    collect(course, files | {"export/submission_metadata.yml": "".join(lines[:6] + lines[9:])})
    run_cli(course, "grade hw01")
    assert read_scores(course)["bjork"] == ("missing", "")
    assert not (course.root / "feedback/bjork/hw01/hw01.html").exists()


def test_team_can_be_declared_and_removed_after_grading(course):
    notebook = make_submission(course, "hw01", "ahn")
    files = {
        "ahnsimulated_101_9001_hw01.ipynb": notebook,
        "björksimulated_LATE_102_9002_hw01.ipynb": notebook,
    }
    collect(course, files)
    run_cli(course, "grade hw01")
    grade_manually(course, "hw01", {"ahn": 2})
    assert "classmate" in read_export(course, "hw01")["bjork"]["note"]

    set_policy(course, due="hw01 = 2020-02-07", teams='hw01 = [["ahn", "00042", "cruz"]]')
    assert {status for status, _ in read_scores(course).values()} == {"needs-marking"}
    assert "ran 1 of 1" in run_cli(course, "grade hw01")
    assert set(read_scores(course).values()) == {("graded", "10")}
    assert list_feedback_files(course) == {
        "feedback.zip": list(files),
        "feedback-to-send.zip": ["cruz/hw01-feedback.html"],
    }

    set_policy(course)
    run_cli(course, "grade hw01")
    assert [status for status, _ in read_scores(course).values()] == ["graded", "needs-marking", "missing"]


@pytest.mark.parametrize(("late_flag", "expected"), [("", "bjork"), ("LATE_", "ahn")])
def test_latest_accepted_upload_of_a_team_counts(course, late_flag, expected):
    set_policy(course, due="hw01 = 2020-02-07", teams='hw01 = [["ahn", "bjork"]]')
    files = {
        "ahnsimulated_101_9001_hw01.ipynb": make_submission(course, "hw01", "ahn"),
        f"björksimulated_{late_flag}102_9002_hw01.ipynb": make_submission(course, "hw01", "bjork"),
    }
    collect(course, files)
    run_cli(course, "grade hw01")
    assert read_groups(course, "hw01").get_submission_id("ahn") == expected


@pytest.mark.parametrize(
    ("teams", "message"),
    [
        ('[["ahn", "bjork"], ["ahn", "cruz"]]', "ahn in two teams"),
        ('[["ahn", "nobody"]]', "names 'nobody'"),
        ('["ahn", "bjork"]', "must be a list of teams"),
    ],
)
def test_invalid_teams_are_refused(course, teams, message):
    set_policy(course, teams=f"hw01 = {teams}")
    with pytest.raises(UserError, match=message):
        read_export(course, "hw01")
