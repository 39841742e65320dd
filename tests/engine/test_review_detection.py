"""Code that may have worked for the student needs review. Code that is simply wrong does not."""

import pytest

from inferlab.common.reasons import ReviewCode
from inferlab.engine.review_detection import find_defined_names
from support.factories import make_answer_cell, make_cell, make_course, make_setup_cell, make_test_cell
from support.quiz import build_solved_notebook, find_cell_index, get_message, get_scores

DOUBLE = "def double(x):\n    return 2 * x"


def list_review_reasons(graded):
    return [question.review_reason for question in graded.result.questions]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (f"from google_drive import mount\n{DOUBLE}", ReviewCode.ENVIRONMENT_ERROR),
        (f"import os\nos.chdir('/Users/ann')\n{DOUBLE}", ReviewCode.ENVIRONMENT_ERROR),
        ("def double(x):\n    return x * len(open('C:/two.txt').read())", ReviewCode.ENVIRONMENT_ERROR),
        (DOUBLE.replace("    ", "\xa0" * 4), ReviewCode.PASTED_CHARACTER),
        (f"{DOUBLE}\nprint(“done”)", ReviewCode.PASTED_CHARACTER),
        (f"<<<<<<< HEAD\n{DOUBLE}\n=======\n>>>>>>> main", ReviewCode.MERGE_CONFLICT),
        ("def double(x):\n    return two * x", ReviewCode.DEFINED_BELOW),
        ("", ReviewCode.DEFINED_BELOW),
        ("def double(x):\n    raise NotImplementedError()", None),
        ("def double(x):\n    return 3 * x", None),
        ("def double(x):\n    return twoo * x", None),
        ("def double(x)\n    return 2 * x", None),
    ],
)
def test_review_reason_is_set(grade, course, code, reason):
    notebook = build_solved_notebook(course, a2=code)
    notebook["cells"].append(make_cell(f"two = 2\n{DOUBLE}" if reason else "two = 2"))
    graded = grade(course, notebook)
    first, second, *rest = list_review_reasons(graded)
    assert get_scores(graded) == [1, 0, 4, None]
    assert not any([first, *rest])
    assert (second and second.code) is reason


def test_import_defines_no_keyword_or_comment_word():
    assert find_defined_names(["import seaborn as sns  # for the plot"]) == {"seaborn", "sns"}


def test_failed_import_affects_only_dependent_questions(grade, course):
    notebook = build_solved_notebook(course, a1="total = 1", a2="def double(x): return extras.twice(x)")
    notebook["cells"].insert(find_cell_index(notebook, "a1"), make_cell("import extras"))
    assert [bool(review) for review in list_review_reasons(grade(course, notebook))] == [
        False,
        True,
        False,
        False,
    ]


def test_import_in_locked_cell_needs_review(grade, course):
    notebook = build_solved_notebook(course, a2="def double(x): return operator.add(x, x)")
    notebook["cells"][find_cell_index(notebook, "q1")]["source"] += "\nimport operator"
    assert list_review_reasons(grade(course, notebook))[1].code is ReviewCode.DEFINED_IN_LOCKED_CELL


def test_shadowed_name_needs_review(grade, tmp_path):
    cells = [
        make_setup_cell("setup", "import math"),
        make_answer_cell("a1", "total = 3"),
        make_test_cell("q1", "assert total == sum([1, 2])"),
        make_setup_cell("more", "root = math.sqrt(4)"),
        make_answer_cell("a2", "p = root"),
        make_test_cell("q2", "assert p == 2"),
    ]
    course = make_course(tmp_path, ours=False, quiz=cells)
    first, second = list_review_reasons(
        grade(course, build_solved_notebook(course, a1="total = sum = math = 3"))
    )
    assert (first.code, first.fields["name"]) == (ReviewCode.SHADOWED_NAME, "sum")
    assert (second.code, second.fields["name"]) == (ReviewCode.SHADOWED_NAME, "math")
    assert list_review_reasons(
        grade(course, build_solved_notebook(course, a1="import math\ntotal = 3", a2="p = math.pi()"))
    ) == [None, None]


def test_reused_answer_name_needs_no_review(grade, tmp_path):
    problems = [
        (make_answer_cell(f"a{i}", f"p = {i}"), make_test_cell(f"q{i}", f"assert p == {i}")) for i in (1, 2)
    ]
    course = make_course(tmp_path, ours=False, quiz=[*problems[0], *problems[1]])
    graded = grade(course, build_solved_notebook(course, a1=""))
    assert (get_scores(graded), list_review_reasons(graded)) == ([0, 1], [None, None])


def test_work_below_the_stub_is_explained(grade, course):
    graded = grade(course, build_solved_notebook(course, a2=f"raise NotImplementedError()\n{DOUBLE}"))
    assert "raised NotImplementedError in a cell of Question 2" in get_message(graded, 1)
