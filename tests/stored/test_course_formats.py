"""A course stored by each released format opens whole. Never make these archives again.

Each has hw09 and four simulated students. Two typed their answers as numbers, and so lose points if their
draws change; they also have manual grades. One was a day late, one left a part blank, and one file is
damaged. Format 2 adds a fifth student, who is the first one's partner, and marks with rubric items.
"""

import csv
import io
import re
import shutil
from pathlib import Path

import pytest

from inferlab.coursedir.term import FORMAT
from support.factories import run_command

EXPECTED = {
    1: [("graded", "50"), ("graded", "42"), ("needs-marking", "39"), ("not-gradable", "")],
    2: [
        ("graded", "50"),
        ("graded", "41.5"),
        ("needs-marking", "39"),
        ("not-gradable", ""),
        ("graded", "50"),
    ],
}
FEEDBACK = {
    1: ["Say why the bound holds."],
    2: [
        "Say why the bound holds.",
        "the shift was selected",
        "Omits the assumption",
        "adjustment by the marker",
    ],
}
MODEL_SOLUTION_FLAG = "the wording or code of matches the model solution"


def read_export_rows(directory):
    rows = csv.DictReader(io.StringIO(run_command("inferlab", "export", "hw09", cwd=directory)))
    return [(row["status"], row["score"], re.sub(r"(q\w+,? )+", "", row["flags"])) for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("format_number", range(1, FORMAT + 1))
def test_a_stored_course_opens_and_regrades_to_the_same_scores(tmp_path, format_number):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{format_number}.zip"), tmp_path)
    unflagged = [(*row, "") for row in EXPECTED[format_number]]
    # The readable submissions were made from the model solution, which format 1 did not flag.
    flagged = [(status, score, MODEL_SOLUTION_FLAG if score else "") for status, score, _ in unflagged]
    assert read_export_rows(tmp_path) == (unflagged if format_number == 1 else flagged)
    assert "may change" not in run_command("inferlab", "release", cwd=tmp_path)
    assert "ran 4 of 4" in run_command("inferlab", "grade", "hw09", "--force", cwd=tmp_path)
    assert read_export_rows(tmp_path) == flagged
    page = (tmp_path / "feedback/simulated2/hw09/hw09.html").read_text("utf-8")
    assert [text for text in FEEDBACK[format_number] if text not in page] == []


def test_a_later_format_is_refused(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    (tmp_path / "term.toml").write_text(f'format = {FORMAT + 1}\nseed = "a"')
    assert "Upgrade inferlab" in run_command("inferlab", "grade", "hw09", cwd=tmp_path, status=1)
