"""Scores and feedback on their way out."""

import csv
import io
import json
import zipfile

import nbformat
import openpyxl
import pytest

from inferlab.common.errors import UserError
from inferlab.course.exports import feedback_zip
from support.classroom import (
    CANVAS_GRADES,
    DIVIDES_BY_N,
    RUBRIC,
    grade_manually,
    make_submission,
    read_export,
    run_cli,
    set_policy,
    write_zip,
)

FILLED = """\
Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (771)
    Points Possible,,,,,10.00
"Ahn, Simulated",101,00041,ahn,A,10.00
"Björk, Simulated",102,00042,bjork,A,7.50
"Egan, Simulated",105,00045,egan,B,6.00
"""


def fill_grade_file(course, content, options="hw01"):
    (course.root / "lms.csv").write_bytes(content)
    output = run_cli(course, f"export {options} --into lms.csv --output up.csv")
    return (course.root / "up.csv").read_bytes(), output


def export_feedback_zip(course, assignment="hw01"):
    output = run_cli(course, f"export {assignment} --feedback --output back.zip")
    with zipfile.ZipFile(course.root / "back.zip") as zip_file:
        return {name: zip_file.read(name).decode() for name in zip_file.namelist()}, output


def test_export_distinguishes_the_four_grading_states(graded_course):
    rows = read_export(graded_course, "hw01")
    assert {student: (row["status"], row["score"]) for student, row in rows.items()} == {
        "ahn": ("graded", "10"),
        "bjork": ("graded", "7.5"),
        "cruz": ("needs-marking", "4"),
        "diaz": ("not-gradable", ""),
        "egan": ("graded", "6"),
        "fox": ("graded", "10"),
        "gill": ("missing", ""),
    }
    assert {(row["assignment"], row["max_score"]) for row in rows.values()} == {("hw01", "10")}
    assert read_export(graded_course, "") == rows


def test_csv_export_escapes_formulas(graded_course):
    (graded_course.root / "r.csv").write_text(
        'login,last name,first name\nahn,=1+1,"@x, ""Jr."""\n', encoding="utf-8"
    )
    run_cli(graded_course, "roster r.csv")
    for what in ("hw01", "--final"):
        row = read_export(graded_course, what)["ahn"]
        assert (row["last_name"], row["first_name"]) == ("'=1+1", '\'@x, "Jr."')


def test_workbook_export_keeps_text_as_text(graded_course):
    (graded_course.root / "r.csv").write_text("login,last name,first name\nahn,=1+1,007\n", encoding="utf-8")
    run_cli(graded_course, "roster r.csv")
    run_cli(graded_course, "export hw01 -o scores.xlsx")
    header, row, *_ = openpyxl.load_workbook(graded_course.root / "scores.xlsx").active.rows
    cells = {title.value: (cell.value, cell.data_type) for title, cell in zip(header, row, strict=True)}
    assert (cells["last_name"], cells["first_name"], cells["score"]) == (
        ("=1+1", "s"),
        ("007", "s"),
        (10, "n"),
    )


def convert_to_european_csv(text):
    return text.replace(", ", "~").replace(",", ";").replace("~", ", ").replace(".", ",")


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: convert_to_european_csv(text).encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_canvas_upload_holds_only_finished_scores_of_one_assignment(graded_course, save):
    filled, output = fill_grade_file(graded_course, save(f"A title\n\n{CANVAS_GRADES}\n"))
    assert filled == save(FILLED)
    for line in ("needs-marking: cruz", "not-gradable: diaz", "in the LMS: fox", "missing: gill"):
        assert line in output


def test_grade_file_saved_by_excel_is_uploaded_as_utf8(graded_course):
    assert fill_grade_file(graded_course, CANVAS_GRADES.encode("cp1252"))[0].decode("utf-8-sig") == FILLED
    workbook = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(CANVAS_GRADES)):
        workbook.active.append(row)
    workbook.save(graded_course.root / "lms.xlsx")
    run_cli(graded_course, "export hw01 --into lms.xlsx --output up.csv")
    assert (graded_course.root / "up.csv").read_text("utf-8-sig") == FILLED.replace("    Points", "Points")
    run_cli(graded_course, "export hw01 --into lms.xlsx --output up.xlsx")
    rows = list(openpyxl.load_workbook(graded_course.root / "up.xlsx").active.values)
    assert rows[3] == ("Björk, Simulated", "102", "00042", "bjork", "A", 7.5)


@pytest.mark.parametrize(
    ("download", "upload", "encoding"),
    [
        (
            '"Last Name"\t"Username"\t"Quiz [Total Pts: 5] |28"\t"Homework 1 [Total Pts: 10 Score] |27"\r\n'
            '"Björk"\t"bjork"\t"3.00"\t""\r\n"Cruz"\t"cruz"\t""\t"Needs Grading"\r\n',
            '"Last Name"\t"Username"\t"Homework 1 [Total Pts: 10 Score] |27"\r\n"Björk"\t"bjork"\t"7.50"\r\n',
            "utf-16",
        ),
        (
            "OrgDefinedId,Username,hw01 Points Grade <Numeric MaxPoints:10>,Essay Text Grade,"
            "End-of-Line Indicator\n"
            "#00042,#bjork,,good,#\n#00043,#cruz,,,#\n",
            "OrgDefinedId,Username,hw01 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n"
            "#00042,#bjork,7.50,#\n",
            "utf-8",
        ),
        (
            'Identifier,"Full name","ID number",Grade,"Maximum grade","Feedback comments"\n'
            '"Participant 5","Simulated Björk",00042,,10.00,"two\nlines, ""quoted"""\n',
            'Identifier,"Full name","ID number",Grade,"Maximum grade","Feedback comments"\n'
            '"Participant 5","Simulated Björk",00042,7.50,10.00,"two\nlines, ""quoted"""\n',
            "utf-8-sig",
        ),
        (
            "My marks\nlogin;quiz;hw01\nbjork;3,5;\ncruz;4;1",
            "My marks\nlogin;quiz;hw01\nbjork;3,5;7,50\ncruz;4;1",
            "utf-8",
        ),
    ],
    ids=["Blackboard", "Brightspace", "Moodle", "own table"],
)
def test_upload_for_other_systems(graded_course, download, upload, encoding):
    assert fill_grade_file(graded_course, download.encode(encoding))[0] == upload.encode(encoding)


def test_zeros_and_excusals_are_written_only_when_asked(graded_course):
    set_policy(graded_course, excused='hw01 = ["00043"]')
    filled, output = fill_grade_file(graded_course, CANVAS_GRADES.encode(), "hw01 --missing-zero")
    assert set(filled.decode().splitlines()) - set(FILLED.splitlines()) == {
        '"Cruz, Simulated",103,00043,cruz,B,EX',
        '"Gill, Simulated",107,00047,gill,B,0.00',
    }
    assert "gill (4.00 to 0.00)" in output


def test_excusal_in_the_lms_counts_in_the_course(graded_course):
    run_cli(graded_course, "roster grades.csv")
    assert [student for student, row in read_export(graded_course, "hw01").items() if row["excused"]] == [
        "fox"
    ]
    older_file = CANVAS_GRADES.replace("fox,B,EX", "fox,B,")
    assert fill_grade_file(graded_course, older_file.encode())[0].decode() == FILLED


def test_different_maximum_requires_a_scale_option(graded_course):
    out_of_20 = CANVAS_GRADES.replace("10.00,10.00", "20.00,10.00").encode()
    with pytest.raises(UserError, match="out of 10, but the column's maximum is 20"):
        fill_grade_file(graded_course, out_of_20)
    assert b"bjork,A,15.00" in fill_grade_file(graded_course, out_of_20, "hw01 --scale")[0]
    assert b"bjork,A,7.50" in fill_grade_file(graded_course, out_of_20, "hw01 --no-scale")[0]


@pytest.mark.parametrize("title", ["HW 1 (Sampling)", "Homework #01 – Means", "hw1: means [10 pts]"])
def test_column_is_found_despite_a_subtitle(graded_course, title):
    filled = fill_grade_file(graded_course, CANVAS_GRADES.replace("Homework 1", title).encode())[0]
    assert filled.decode() == FILLED.replace("Homework 1", title)


def test_maximum_is_found_in_reordered_columns(graded_course):
    reordered = b"Homework 1 (771),Section,ID,Student\n20.00,,,Points Possible\n,A,102,Simulated\n"
    assert fill_grade_file(graded_course, reordered, "hw01 --scale")[0].endswith(b"15.00,A,102,Simulated\n")


def test_unrelated_column_is_filled_only_when_named(graded_course):
    only_column = FILLED.replace("Homework 1", "Means")
    with pytest.raises(UserError, match=r"no column for hw01.*'Means \(771\)'"):
        fill_grade_file(graded_course, only_column.replace("7.50", "1").encode())
    assert (
        fill_grade_file(graded_course, only_column.replace("7.50", "1").encode(), "hw01 --column Means")[
            0
        ].decode()
        == only_column
    )


@pytest.mark.parametrize("scope", ["hw01", "--final"])
def test_read_only_column_is_refused(graded_course, scope):
    with pytest.raises(UserError, match="'Final Score' is read-only"):
        fill_grade_file(graded_course, CANVAS_GRADES.encode(), f"{scope} --column 'Final Score'")


def test_a_term_in_progress_is_not_uploaded_as_final(graded_course):
    filled, output = fill_grade_file(graded_course, CANVAS_GRADES.encode(), "--final --column 'Homework 2'")
    assert b"Simulated" not in filled and "so-far, not final" in output


def test_work_that_changed_since_grading_is_not_uploaded(graded_course):
    write_zip(
        graded_course.root / "new.zip",
        {"ahn_101_9900_hw01.ipynb": make_submission(graded_course, "hw01", "ahn", a1="")},
    )
    run_cli(graded_course, "collect hw01 new.zip")
    assert b"ahn" not in fill_grade_file(graded_course, CANVAS_GRADES.encode())[0]


@pytest.mark.parametrize("output", ["grades.csv", "gradebook.db", "source/hw01/hw01.ipynb"])
def test_export_does_not_overwrite_inputs_or_course_data(graded_course, output):
    before = (graded_course.root / output).read_bytes()
    with pytest.raises(UserError, match="--output"):
        run_cli(graded_course, f"export hw01 --into grades.csv --output {output}")
    assert (graded_course.root / output).read_bytes() == before


def test_canvas_feedback_has_the_submitted_file_name(graded_course):
    files, output = export_feedback_zip(graded_course)
    assert sorted(name.split("_")[-2] for name in files) == ["9001", "9002", "9004", "9005", "9006"]
    assert "needs-marking: cruz" in output
    for content in files.values():
        nbformat.validate(json.loads(content))
        assert RUBRIC not in content and "mark.number" not in content and "Worked solutions" not in content
    own = files["björksimulated_LATE_102_9002_hw01-1.ipynb"]
    assert all(part in own for part in ("7.5 / 10", DIVIDES_BY_N, "Question 3: 1.5 / 2", "Well put."))


def test_large_class_has_its_pages_written_by_workers(graded_course, monkeypatch):
    monkeypatch.setattr(feedback_zip, "MIN_PARALLEL_SUBMISSIONS", 2)
    assert len(export_feedback_zip(graded_course)[0]) == 5
    page = (graded_course.root / "feedback/bjork/hw01/hw01.html").read_text(encoding="utf-8")
    assert "7.5 / 10" in page and "Well put." in page


def test_feedback_that_canvas_cannot_return_goes_in_a_second_zip(graded_course):
    write_zip(graded_course.root / "pdf.zip", {"gillsimulated_107_9100_hw01.pdf": "%PDF-1.7"})
    write_zip(
        graded_course.root / "email.zip", {"diaz.ipynb": make_submission(graded_course, "hw01", "diaz")}
    )
    for command in ("collect hw01 pdf.zip", "collect hw01 email.zip", "grade hw01"):
        run_cli(graded_course, command)
    grade_manually(graded_course, "hw01", {"diaz": 2})
    files, output = export_feedback_zip(graded_course)
    assert sorted(name.split("_")[-2] for name in files) == ["9001", "9002", "9005", "9006"]
    assert "cannot return feedback to diaz, gill" in output
    with zipfile.ZipFile(graded_course.root / "back-to-send.zip") as zip_file:
        assert zip_file.namelist() == ["diaz/hw01-feedback.html", "gill/hw01-feedback.html"]


def test_moodle_round_trip_needs_no_exchange_and_no_pdf(released_course):
    """A written answer with broken TeX reaches the marker and comes back."""
    set_policy(released_course, due="hw01 = 2020-02-14", late_days=1, late_penalty=10)
    sheet = (
        'Identifier,"Full name","Email address",Grade,"Last modified (submission)"\n'
        '"Participant 7","Sim Lee",lee@example.edu,{},"Saturday, 15 February 2020, 2:04 AM"\n'
    )
    (released_course.root / "sheet.csv").write_text(sheet.format(""), encoding="utf-8")
    notebook = make_submission(
        released_course, "hw01", "lee", q3=r"Because $\frac{1}{\undefined$ is unbiased."
    )
    write_zip(released_course.root / "in.zip", {"Sim Lee_7_assignsubmission_file_/mine.ipynb": notebook})
    run_cli(released_course, "collect hw01 in.zip --roster sheet.csv")
    run_cli(released_course, "grade hw01")
    grade_manually(released_course, "hw01", {"lee": 1})
    ((name, page),) = export_feedback_zip(released_course)[0].items()
    assert name == "Sim Lee_7_assignsubmission_file/hw01-feedback.html"
    assert "is unbiased." in page and "9 / 10" in page and "late, so it counts as 8 / 10" in page
    assert fill_grade_file(released_course, sheet.format("").encode())[0] == sheet.format("8.00").encode()
    with pytest.raises(UserError, match="another assignment's worksheet"):
        fill_grade_file(released_course, sheet.format("").replace("Participant 7", "Participant 9").encode())


def test_a_lost_gradebook_is_rebuilt_from_the_result_files(graded_course):
    (graded_course.root / "gradebook.db").write_bytes(b"")  # as a network disk can leave it
    assert read_export(graded_course, "hw01")["ahn"]["status"] == "needs-marking"
    assert "ran 0 of 6" in run_cli(graded_course, "grade hw01")
    rows = read_export(graded_course, "hw01")
    assert [(rows[s]["status"], rows[s]["score"]) for s in ("ahn", "bjork")] == [
        ("needs-marking", "8"),
        ("needs-marking", "6"),
    ]
