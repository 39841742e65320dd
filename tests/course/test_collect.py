"""Downloads from each LMS, as they come, into submitted/."""

import io
import json
import re
import time
import unicodedata
import zipfile

import pytest

from inferlab.common.errors import UserError
from inferlab.common.submission_files import read_submission
from support.classroom import CANVAS_GRADES, make_submission, read_export, run_cli, set_policy, write_zip

MOODLE_SHEET = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Last modified (submission)"
"Participant 551","Sim Lee",lee1@example.edu,"Submitted",,10.00,"Friday, 14 February 2020, 11:41 PM"
"Participant 552","Sim Lee",lee2@example.edu,"Submitted - 2 hours late",,10.00,"Saturday, February 15, 2020, 2:04 AM"
"Participant 553","Sim Ödön",odon@example.edu,"No submission",,10.00,-
"""  # noqa: E501
BRIGHTSPACE_GRADES = """\
OrgDefinedId,Username,Last Name,First Name,Homework 1 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator
#0041,#lee1,Lee,Sim,,#
#0042,#lee2,Lee,Sim,,#
#0043,#odon,Ödön,Sim,,#
"""  # noqa: E501


def run_collect(course, files, roster=None, options="", assignment="hw01"):
    write_zip(course.root / "in.zip", files)
    if roster:
        (course.root / "roster.csv").write_text(roster, encoding="utf-8")
    return run_cli(course, f"collect {assignment} in.zip {options} {'--roster roster.csv' if roster else ''}")


def read_contents(directory):
    files = (path for path in directory.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(directory).as_posix(): path.read_text(encoding="utf-8") for path in files}


def read_submitted_files(course):
    return {
        name: text
        for name, text in read_contents(course.root / "submitted").items()
        if "timestamp" not in name
    }


def read_submission_times(course):
    return {student: row["handed_in"] for student, row in read_export(course, "hw01").items()}


def test_canvas_download_is_collected(released_course):
    files = {
        "ahnsimulated_101_9001_hw_01_2020 (1).ipynb": "a",
        "ahnsimulated_101_9002_helper.py": "b",
        unicodedata.normalize("NFD", "björksimulated_LATE_102_9003_hw01-1.ipynb"): "c",
        "cruzsimulated_103_text.html": "d",
        "stranger_500_9004_hw01.ipynb": "e",
        "anon_k7Qx2_9005_hw01.ipynb": "f",
        "__MACOSX/._ahnsimulated_101_9002_helper.py": "g",
    }
    output = run_collect(released_course, files, CANVAS_GRADES)
    assert read_submitted_files(released_course) == {
        "ahn/hw01/hw_01_2020 (1).ipynb": "a",
        "ahn/hw01/helper.py": "b",
        "bjork/hw01/hw01-1.ipynb": "c",
        "cruz/hw01/text.html": "d",
    }
    assert "500 stranger: not on the roster" in output
    assert "anon_k7Qx2" in output and "cruz: no .ipynb" in output
    rows = read_export(released_course, "hw01")
    assert sorted(rows) == ["ahn", "bjork", "cruz", "diaz", "egan", "fox", "gill"]
    assert (rows["bjork"]["last_name"], rows["gill"]["status"]) == ("Björk", "missing")


@pytest.mark.parametrize(
    ("name_format", "label"),
    [
        ("{login}simulated_{number}_9{number}_hw01.ipynb", "500"),
        ("{number}-5 - Simulated {login} - Feb 14, 2020 905 AM/hw01.ipynb", "500"),
        ("HW1_{login}_attempt_2020-02-14-09-00-00_hw01.ipynb", "stranger"),
        ("{login}/hw01.ipynb", "stranger"),
    ],
    ids=["canvas", "brightspace", "blackboard", "plain"],
)
def test_upload_is_checked_against_an_earlier_roster(released_course, name_format, label):
    (released_course.root / "grades.csv").write_text(CANVAS_GRADES, encoding="utf-8")
    run_cli(released_course, "roster grades.csv")
    files = {name_format.format(login=s, number=n): s for s, n in [("ahn", 101), ("stranger", 500)]}
    assert re.search(rf"{label}.*: not on the roster", run_collect(released_course, files))
    assert released_course.list_submitters("hw01") == ["ahn"]
    assert "from no roster: newcomer" in run_collect(
        released_course, files, options=f"--match {label}=newcomer"
    )
    assert "Not collected" not in run_collect(released_course, files)
    assert released_course.list_submitters("hw01") == ["ahn", "newcomer"]


def test_class_without_a_roster_admits_and_names_a_later_student(released_course):
    run_collect(released_course, {"ahnsimulated_101_9001_hw01.ipynb": "a"})
    assert "from no roster: 500\n" in run_collect(released_course, {"stranger_500_9004_hw01.ipynb": "e"})
    assert released_course.list_submitters("hw01") == ["101", "500"]


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle_distinguishes_duplicate_names_and_has_times(released_course, joint):
    set_policy(released_course)
    files = {f"Sim Lee_{n}_assignsubmission_file{joint}hw01.ipynb": str(n) for n in (551, 552)}
    run_collect(released_course, files, MOODLE_SHEET)
    assert read_submitted_files(released_course) == {
        "lee1/hw01/hw01.ipynb": "551",
        "lee2/hw01/hw01.ipynb": "552",
    }
    assert read_submission_times(released_course) == {
        "lee1": "2020-02-14 23:41:00 EST",
        "lee2": "2020-02-15 02:04:00 EST",
        "odon": "",
    }


def test_student_ids_survive_moodle_renumbering(released_course):
    run_collect(released_course, {"Sim Lee_551_assignsubmission_file/a.ipynb": "first"}, MOODLE_SHEET)
    swapped = (
        MOODLE_SHEET.replace("551", "x").replace("552", "551").replace("Participant x", "Participant 552")
    )
    run_collect(
        released_course, {"Sim Lee_551_assignsubmission_file/a.ipynb": "second"}, swapped, assignment="hw02"
    )
    assert read_submitted_files(released_course) == {
        "lee1/hw01/a.ipynb": "first",
        "lee2/hw02/a.ipynb": "second",
    }


def test_blackboard_has_underscores_receipts_and_every_attempt(released_course):
    files = {}
    for moment, content in [("2020-02-14-09-00-00", "early"), ("2020-02-14-23-41-07", "last")]:
        head = f"HW_1_s_lee_attempt_{moment}"
        files |= {f"{head}.txt": "Name: Sim Lee (s_lee)\nAssignment: HW_1\n", f"{head}_hw01.ipynb": content}
    run_collect(released_course, files)
    assert read_submitted_files(released_course) == {"s_lee/hw01/hw01.ipynb": "last"}
    assert read_contents(released_course.root / "collected/hw01")["s_lee/1/hw01.ipynb"] == "early"


def test_brightspace_times_are_parsed_and_duplicate_names_stay_unmatched(released_course):
    set_policy(released_course)
    files = {
        "71-5 - Sim Odon - Feb 15, 2020 120 AM/hw01.ipynb": "later",
        "71-5 - Sim Odon - Feb 15, 2020 1205 AM/hw01.ipynb": "earlier",
        "72-5 - Sim Lee - Feb 14, 2020 905 AM - hw01.ipynb": "whose?",
        "73-5 - lee2 Sim Lee - Feb 14, 2020 1030 PM/hw01.ipynb": "named",
        "index.html": "",
    }
    output = run_collect(released_course, files, BRIGHTSPACE_GRADES)
    assert "72 Sim Lee: several students are called Sim Lee" in output and "name alone: odon" in output
    assert read_submitted_files(released_course) == {
        "odon/hw01/hw01.ipynb": "later",
        "lee2/hw01/hw01.ipynb": "named",
    }
    assert read_submission_times(released_course)["odon"] == "2020-02-15 01:20:00 EST"
    assert "matched no student" in run_cli(released_course, "export hw01")

    run_collect(released_course, files, options="--match 72=lee1")
    assert "matched no student" not in run_cli(released_course, "export hw01")
    run_collect(
        released_course, {"72-6 - Sim Lee - Feb 21, 2020 905 AM/hw02.ipynb": "remembered"}, assignment="hw02"
    )
    assert read_submitted_files(released_course).items() >= {
        ("lee1/hw01/hw01.ipynb", "whose?"),
        ("lee1/hw02/hw02.ipynb", "remembered"),
    }


@pytest.mark.parametrize("wrapper", ["", "downloads/"])
def test_plain_directory_is_collected(released_course, tmp_path, wrapper):
    files = {
        "007/hw01/x.ipynb": "a",
        "lee/Copy of hw01.ipynb": "b",
        "kim_hw01.ipynb": "c",
        "hw01 (2).ipynb": "d",
    }
    for name, content in files.items():
        (tmp_path / "in" / wrapper / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / wrapper / name).write_text(content, encoding="utf-8")
    output = run_cli(released_course, "collect hw01 ../in")
    assert read_submitted_files(released_course) == {
        "007/hw01/x.ipynb": "a",
        "lee/hw01/Copy of hw01.ipynb": "b",
        "kim/hw01/kim_hw01.ipynb": "c",
    }
    assert "hw01 (2).ipynb: the name does not say whose it is" in output


def test_student_id_never_changes(released_course):
    run_collect(released_course, {"ahnsimulated_101_9001_a.ipynb": "1"})
    run_collect(released_course, {"renamed_101_9050_a.ipynb": "2"}, CANVAS_GRADES, assignment="hw02")
    assert read_submitted_files(released_course) == {"101/hw01/a.ipynb": "1", "101/hw02/a.ipynb": "2"}


def test_policy_selects_the_student_id_kind(released_course):
    set_policy(released_course, student_id='"number"')
    run_collect(released_course, {"ahnsimulated_101_9001_a.ipynb": "1"}, CANVAS_GRADES)
    assert read_submitted_files(released_course) == {"00041/hw01/a.ipynb": "1"}


def test_resubmission_counts_and_earlier_attempt_is_archived(released_course):
    first, second = {"ahn_101_9001_hw01.ipynb": "first"}, {"ahn_101_9050_hw01-1.ipynb": "second"}
    assert "1 new" in run_collect(released_course, first, CANVAS_GRADES)
    assert "1 replaced" in run_collect(released_course, second)
    assert "1 unchanged" in run_collect(released_course, second)
    assert "a later attempt was collected before" in run_collect(released_course, first)
    assert read_submitted_files(released_course) == {"ahn/hw01/hw01-1.ipynb": "second"}
    assert read_contents(released_course.root / "collected/hw01") == {"ahn/1/hw01.ipynb": "first"}


def test_a_late_resubmission_does_not_displace_work_that_was_on_time(released_course):
    set_policy(released_course, due="hw01 = 2020-02-14")
    files = {f"HW1_lee_attempt_2020-02-{day}-12-00-00_hw01.ipynb": day for day in ("14", "15")}
    assert "came too late" in run_collect(released_course, files)
    assert read_submitted_files(released_course) == {"lee/hw01/hw01.ipynb": "14"}

    set_policy(released_course, due="hw01 = 2020-02-14", extensions="hw01.lee = 2020-02-16")
    assert "another attempt counts" in read_export(released_course, "hw01")["lee"]["note"]
    run_collect(released_course, files)
    assert read_submitted_files(released_course) == {"lee/hw01/hw01.ipynb": "15"}


def test_a_student_cannot_supply_the_time_and_may_zip_their_work(released_course):
    inner = write_zip(io.BytesIO(), {"work/hw01.ipynb": "a", "timestamp.txt": "1999-01-01"}).getvalue()
    escaping = write_zip(io.BytesIO(), {"../hw01.ipynb": "b"}).getvalue()
    output = run_collect(
        released_course, {"a_101_1_work.zip": inner, "b_102_2_work.zip": escaping}, CANVAS_GRADES
    )
    assert read_contents(released_course.root / "submitted/ahn/hw01") == {
        "work/hw01.ipynb": "a",
        "_timestamp.txt": "1999-01-01",
    }
    assert "bjork: left packed" in output


@pytest.mark.parametrize("name", ["../evil.ipynb", "/evil.ipynb", "lee\\..\\..\\evil.ipynb", "C:/evil.ipynb"])
def test_archive_with_path_traversal_is_refused(released_course, name):
    with pytest.raises(UserError, match="outside its directory"):
        run_collect(released_course, {"kim/hw01.ipynb": "fine", name: "evil"})
    assert not (released_course.root / "submitted").exists()


def test_an_archive_over_the_limit_is_refused_before_it_is_unpacked(released_course):
    with zipfile.ZipFile(released_course.root / "in.zip", "w") as zip_file:
        zip_file.writestr("kim/hw01.ipynb", "x")
        zip_file.filelist[0].file_size = 10**12  # were it read, it would be found damaged instead
    start = time.process_time()
    with pytest.raises(UserError, match="limit of 2,000 MB"):
        run_cli(released_course, "collect hw01 in.zip")
    assert time.process_time() - start < 2
    with pytest.raises(UserError, match="kim is over the limit of 1 MB"):
        run_collect(released_course, {"kim/hw01.ipynb": "x" * 1_000_001}, options="--max-size 20")


def test_a_damaged_download_changes_nothing(released_course):
    with zipfile.ZipFile(path := released_course.root / "in.zip", "w") as zip_file:
        zip_file.writestr("kim/hw01.ipynb", "whole")
        zip_file.writestr("lee/hw01.ipynb", "to be damaged")
    path.write_bytes(path.read_bytes().replace(b"to be", b"is so"))
    with pytest.raises(UserError, match="damaged"):
        run_cli(released_course, "collect hw01 in.zip")
    assert not (released_course.root / "submitted").exists() and not read_export(released_course, "hw01")


def test_collection_into_a_simulated_class_is_refused(released_course):
    run_cli(released_course, "simulate hw02 --students 1 --perfect")
    with pytest.raises(UserError, match="simulated class"):
        run_collect(released_course, {"kim/hw01.ipynb": "x"})


def test_download_of_another_assignment_is_refused(released_course):
    right = {f"x_{n}_900{n}_a.ipynb": make_submission(released_course, "hw01", "ahn") for n in (101, 102)}
    run_collect(released_course, right, CANVAS_GRADES)
    before = read_submitted_files(released_course)
    wrong = {
        f"x_{n}_990{n}_a.ipynb": make_submission(released_course, "hw02", "ahn") for n in (101, 102, 103)
    }
    with pytest.raises(UserError, match="not a download of hw01: 3 of its 3 uploads"):
        run_collect(released_course, wrong)
    assert read_submitted_files(released_course) == before


def test_another_assignments_notebook_never_counts_over_this_ones(released_course):
    right, wrong = (make_submission(released_course, name, "ahn") for name in ("hw01", "hw02"))
    others = {"x_102_1_a.ipynb": right}
    run_collect(released_course, others | {"x_101_9900_wrong.ipynb": wrong}, CANVAS_GRADES)
    note = released_course.root / "submitted/ahn/hw01/.collected.json"
    format_1_keys = ("digest", "time", "late", "serial", "collected", "reply_to")
    note.write_text(json.dumps({key: json.loads(note.read_bytes())[key] for key in format_1_keys}))
    assert "1 replaced" in run_collect(released_course, {"x_101_9001_right.ipynb": right})
    assert "ahn: the upload is not a copy" in run_collect(
        released_course, others | {"x_101_9999_wrong.ipynb": wrong}
    )
    assert sorted(read_submitted_files(released_course)) == ["ahn/hw01/right.ipynb", "bjork/hw01/a.ipynb"]


def test_resubmission_that_only_renames_a_file_is_collected(released_course):
    run_collect(released_course, {"kim/hw01.ipynb": "a", "kim/helper.py.txt": "b"})
    assert "1 replaced" in run_collect(released_course, {"kim/hw01.ipynb": "a", "kim/helper.py": "b"})
    assert sorted(read_submitted_files(released_course)) == ["kim/hw01/helper.py", "kim/hw01/hw01.ipynb"]


@pytest.mark.parametrize("directory", ["kim", "Sim Kim_551_assignsubmission_file"])
def test_older_download_without_times_does_not_replace_newer_work(released_course, directory):
    for day, expected in [(15, "15"), (14, "15"), (16, "16")]:
        write_zip(
            released_course.root / "in.zip", {f"{directory}/a.ipynb": str(day)}, (2020, 2, day, 0, 0, 0)
        )
        run_cli(released_course, "collect hw01 in.zip")
        assert list(read_submitted_files(released_course).values()) == [expected]


def test_canvas_file_names(released_course):
    roster = CANVAS_GRADES.replace("Gill, Simulated", "Gill, Simulated2")
    files = {
        "शर्माअनु_101_9001_a.ipynb": "ahn",
        "สมศักดิ์_LATE_102_9002_a.ipynb": "bjork",
        "_103_9003_a.ipynb": "cruz",
        "diaz_simulated104_question_77_9004_a.ipynb": "diaz",
        "105_question_77_9005_a.ipynb": "egan",
        "gill_simulated2107_question_77_9006_a.ipynb": "gill",
        "studenttest_999_9007_a.ipynb": "test student",
    }
    assert "Test Student was skipped" in run_collect(released_course, files, roster)
    students = ("ahn", "bjork", "cruz", "diaz", "egan", "gill")
    assert read_submitted_files(released_course) == {
        f"{student}/hw01/a.ipynb": student for student in students
    }
    assert "matched no student" not in run_cli(released_course, "export hw01")


@pytest.mark.parametrize(
    "text",
    ["12 févr. 2020 1305", "12 février 2020 13 h 05", "12 de feb de 2020 105 p. m.", "2020-02-12 1305"],
)
def test_brightspace_time_in_another_language(released_course, text):
    run_collect(released_course, {f"71-5 - Sim Odon - {text}/hw01.ipynb": "a"}, BRIGHTSPACE_GRADES)
    assert read_submission_times(released_course)["odon"] == "2020-02-12 13:05:00 UTC"


def test_ambiguous_brightspace_time_invents_no_student(released_course):
    with pytest.raises(UserError, match="Cannot read the time '01-02-2020 1305'"):
        run_collect(released_course, {"71-5 - Sim Odon - 01-02-2020 1305/hw01.ipynb": "a"})


def test_notebook_is_found_wherever_it_is_saved(released_course):
    environment = {f"{name}/lib/{n}.py": "" for name in (".venv", "env") for n in range(2001)}
    archive = write_zip(io.BytesIO(), environment | {"env/pyvenv.cfg": "", "hw01.ipynb": "c"}).getvalue()
    files = {
        "ann/feedback/hw01.ipynb": "a",
        "bob/.hw01.ipynb": "b",
        "bob/._hw01.ipynb": "",
        "cy/a.zip": archive,
    }
    run_collect(released_course, files)
    (released_course.root / "submitted/dee/hw01").mkdir(parents=True)
    (released_course.root / "submitted/dee/hw01/.hw01.ipynb").write_text(
        "d"
    )  # as nbgrader's exchange leaves it
    assert [
        read_submission(released_course.get_directory("submitted", s, "hw01"))
        for s in ("ann", "bob", "cy", "dee")
    ] == [
        {"feedback/hw01.ipynb": b"a"},
        {"_hw01.ipynb": b"b"},
        {"hw01.ipynb": b"c"},
        {".hw01.ipynb": b"d"},
    ]


def test_format_1_unmatched_list_is_resolved(released_course):
    path = released_course.root / "collected/hw01-unmatched.txt"
    path.parent.mkdir()
    path.write_text("101 Sim Ahn: not on the roster\n500: not on the roster\n")
    run_collect(released_course, {"x_101_1_a.ipynb": "a", "x_501_2_a.ipynb": "b"}, CANVAS_GRADES)
    assert path.read_text() == "500: not on the roster\n501\tnot-on-roster\t501 x: not on the roster\n"
