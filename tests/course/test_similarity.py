"""Similarity flags: copies are flagged, and independent (model-written) solutions are not."""

import re
import shutil
import tomllib

import pytest

from inferlab.common.reasons import FlagCode
from inferlab.course.assignment_grades import CourseGrades
from inferlab.course.similarity.answers import AnswerCell, get_model_answers, list_released_cells
from inferlab.course.similarity.comparison import compare_answers, list_matches
from inferlab.course.similarity.detection import compute_flags
from inferlab.coursedir.spec_loading import load_spec
from support.classroom import make_submission, run_cli, set_policy
from support.factories import ROOT, make_course, submit

SOLUTIONS = tomllib.loads((ROOT / "tests/support/independent_solutions.toml").read_text(encoding="utf-8"))
KEPT_NAMES = r"np|stats|plt|def|return|if|else|for|in|and|len|abs|sum|max|range|ddof|size|axis|color"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    directory = tmp_path_factory.mktemp("similarity")
    for name in SOLUTIONS:
        shutil.copytree(ROOT / "source" / name, directory / "source" / name)
    return make_course(directory)


def to_answers(sources):
    return {f"q{name[1:]}": [AnswerCell(source, name[0] == "a")] for name, source in sources.items()}


def find_flags(course, assignment, **submissions):
    """Return the flagged pairs, with "model" for the model solution, among the independent ones and more."""
    spec = load_spec(course, assignment)
    independent = {key: to_answers(sources) for key, sources in SOLUTIONS[assignment].items()}
    flags = compute_flags(
        (independent | submissions).items(), get_model_answers(spec), list_released_cells(spec)
    )
    return {(key, flag.fields.get("student", "model")) for key in flags for flag in flags[key]}


def disguise(answers):
    """Rename every variable, change the spacing and the comments, and drop the prose."""

    def rewrite(source):
        source = re.sub(r"#.*", "", source)
        names = rf"""("[^"]*")|(?<![\w.])(?!(?:{KEPT_NAMES})\b)([a-zA-Z_]\w*)"""
        source = re.sub(names, lambda match: match[1] or f"my_{match[2][::-1]}", source)
        return "# my own work\n" + source.replace(" * ", "*").replace("\n", "\n\n")

    return {
        q: [AnswerCell(rewrite(c.source), True) for c in cells if c.is_code] for q, cells in answers.items()
    }


@pytest.mark.parametrize("assignment", SOLUTIONS)
def test_independent_solutions_are_not_flagged(course, assignment):
    assert find_flags(course, assignment) == set()


@pytest.mark.parametrize("assignment", SOLUTIONS)
@pytest.mark.parametrize("original", ["plain", "direct", "loops"])
def test_copy_with_renamed_variables_is_flagged(course, assignment, original):
    copy = disguise(to_answers(SOLUTIONS[assignment][original]))
    assert find_flags(course, assignment, copy=copy) == {("copy", original), (original, "copy")}


@pytest.mark.parametrize("assignment", SOLUTIONS)
def test_model_solution_is_flagged_however_many_hand_it_in(course, assignment):
    copies = {f"copy{n}": disguise(get_model_answers(load_spec(course, assignment))) for n in range(30)}
    assert find_flags(course, assignment, **copies) == {(key, "model") for key in copies}


def test_one_lightly_reworded_paragraph_is_flagged(course):
    text = SOLUTIONS["hw09"]["plain"]["q3d"].replace("picks", "chooses").replace("Instead", "Alternatively,")
    assert find_flags(course, "hw09", copy=to_answers({"q3d": text})) == {
        ("copy", "plain"),
        ("plain", "copy"),
    }


def test_quoting_the_question_is_not_flagged(course):
    prompt = next(cell for cell in list_released_cells(load_spec(course, "hw09")) if "**3d.**" in cell.source)
    assert find_flags(course, "hw09", ann={"q3d": [prompt]}, bob={"q3d": [prompt]}) == set()


def test_grading_flags_copies_but_not_partners_and_shows_both_sides(course):
    plain = SOLUTIONS["midterm1"]["plain"]
    renamed = {name: re.sub(r"\b(shape|info|ex|ey)\b", r"my_\1", source) for name, source in plain.items()}
    renamed["a1b"] += "  # </pre><script>"
    for student_id, edits in {"ann": plain, "bob": renamed, "cat": {}}.items():
        notebook = make_submission(course, "midterm1", student_id, **edits)
        submit(course, "midterm1", student_id, {"midterm1.ipynb": notebook})
    reviews, flags = run_cli(course, "grade midterm1 --jobs 1").split("These flags are for your information")
    assert "matches the model solution (cat)" in flags and "matches" not in reviews

    submissions = CourseGrades(course).get_submissions("midterm1")
    assert [[flag.code for flag in s.instructor_flags] for s in submissions] == [
        *[[FlagCode.SIMILAR_TO_CLASSMATE]] * 2,
        [FlagCode.SIMILAR_TO_MODEL],
    ]
    assert [submission.score for submission in submissions] == [84] * 3  # all but the written answers
    matches = {(m.submission_id, m.other_id): m for m in list_matches(submissions)}
    assert matches.keys() == {("ann", "bob"), ("cat", None)}
    rows = {
        row.question: row
        for row in compare_answers(course, load_spec(course, "midterm1"), matches["ann", "bob"])
    }
    assert rows["q5b"].answer.startswith("<mark>shape = ")
    assert rows["q5b"].other_answer.startswith("<mark>my_shape = ")
    assert rows["q1b"].other_answer.endswith("</mark>  # &lt;/pre&gt;&lt;script&gt;")
    run_cli(course, "report midterm1")
    page = (course.root / "reports/midterm1.html").read_text(encoding="utf-8")
    assert "cat and the model solution, side by side" in page and "<script>" not in page
    assert f"<pre>{rows['q5b'].answer}</pre></td><td><pre>{rows['q5b'].other_answer}</pre>" in page

    set_policy(course, teams='midterm1 = [["ann", "bob"]]')
    run_cli(course, "grade midterm1 --jobs 1")
    submissions = CourseGrades(course).get_submissions("midterm1")
    assert [(s.score, len(s.instructor_flags)) for s in submissions] == [(84, 0), (84, 0), (84, 1)]
