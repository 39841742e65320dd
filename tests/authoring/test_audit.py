"""The audit reports errors that are injected into a question."""

import re

import pytest

from inferlab.authoring.audit import audit_assignment, is_flaw_frequent
from inferlab.authoring.release import release_assignment
from inferlab.common.errors import UserError
from support.factories import (
    make_answer_cell,
    make_cell,
    make_course,
    make_markdown_cell,
    make_test_cell,
    make_variant_cells,
    run_command,
)
from support.quiz import MARK

DRAWS = 'x = hw.draw("x").normal(10, 3, size=5, decimals=2)'


def make_quiz_course(directory, solution, hidden, *extra):
    cells = [
        *make_variant_cells("quiz", DRAWS),
        make_answer_cell("a", solution),
        make_test_cell("q", MARK + hidden if "mark." in hidden else hidden),
        *extra,
    ]
    return make_course(directory, quiz=cells)


INJECTED_ERRORS = {
    "loses points, on 20 of 20": ("s = x.std(ddof=1)", "mark.number('s', np.std(x))"),
    "loses points, on [1-9] of 20": ("s = x.max()", "mark.number('s', min(x.max(), 14.0))"),
    "hidden test is at fault": ("s = 1", "mark.number('s', np.log(x.mean() - 99))"),
    "gives the right answer": ("s = x.mean()", "mark.number('s', x.mean(), mistakes={'Oh.': x.sum() / 5})"),
    "give the same answer": ("s = x.max()", "mark.number('s', x.max(), mistakes={'A.': -1.0, 'B.': -1.0})"),
    "borderline": ("s = True", "mark.decision('s', 0.0499)"),
    "a blank notebook earns 1": ("s = 1", "assert len(x) == 5"),
    "a classmate's answer usually passes": ("s = 1e5 + x.mean()", "mark.number('s', 1e5 + x.mean())"),
    "changes from one run": ("s = 1.5", "mark.number('s', 1.5 + np.random.default_rng().random() / 1e4)"),
    "Always answering 0.05": ("s = 0.05", "mark.number('s', 0.05)"),
    "the first choice": ("s = 'a'", "mark.choice('s', 'a')"),
    "its key, 0.693, is in the release": (
        "s = np.log(2)",
        "mark.number('s', np.log(2))",
        make_markdown_cell("Near 0.693."),
    ),
    "shows hidden material": (
        "s = 2.5",
        "mark.number('s', 2.5)",
        make_cell("## BEGIN SOLUTONS\n## END SOLUTIONS"),
    ),
}


@pytest.mark.parametrize("pattern", INJECTED_ERRORS)
def test_injected_error_is_reported(tmp_path, pattern):
    errors = "\n".join(
        audit_assignment(
            make_quiz_course(tmp_path, *INJECTED_ERRORS[pattern]), "quiz", variant_count=20
        ).errors
    )
    assert re.search(pattern, errors), errors


@pytest.mark.parametrize(
    ("variant_count", "failing_count"), [(1, 1), (2, 2), (20, 2), (49, 3), (200, 5), (1000, 21)]
)
def test_smallest_flaw_count_that_fails(variant_count, failing_count):
    assert is_flaw_frequent(failing_count, variant_count)
    assert not is_flaw_frequent(failing_count - 1, variant_count)


def test_short_audit_allows_a_balanced_question_that_is_true_on_every_variant(tmp_path):
    cells = [
        *make_variant_cells("quiz", "is_low = hw.student_id[-1:] < '5'"),
        make_answer_cell("a", "s = is_low"),
        make_test_cell("q", MARK + "mark.true_false('s', is_low)"),
    ]
    assert not audit_assignment(make_course(tmp_path, quiz=cells), "quiz", variant_count=2).errors


def test_a_wrong_key_fails_the_command(tmp_path):
    make_quiz_course(tmp_path, "s = x.std(ddof=1)", "mark.number('s', np.std(x))")
    output = run_command("inferlab", "audit", "--variants", 2, cwd=tmp_path, status=1)
    assert "quiz: FAILED" in output
    assert "and the key is" in output


def test_a_hidden_test_with_misspelt_delimiters_is_not_released(tmp_path):
    leaky = make_cell(
        "### Begin hidden tests\nassert s == 2\n### End hidden tests", name="r", grade=True, points=1
    )
    with pytest.raises(UserError, match="would show hidden material"):
        release_assignment(make_quiz_course(tmp_path, "s = 2", "mark.number('s', 2)", leaky), "quiz")
    assert not (tmp_path / "release").exists()
