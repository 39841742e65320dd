"""``mark.table``, ``mark.text`` and choices among words."""

import numpy as np
import pandas as pd
import pytest

from inferlab.homework import Homework
from inferlab.homework.serialization import serialize
from inferlab.marking import mark
from inferlab.marking.context import LocalAnswers, MarkingContext
from inferlab.marking.verdict import AnswerOutcome
from support.classroom import run_cli
from support.factories import make_cell, make_course, make_setup_cell, run_command

ANOVA = pd.DataFrame({"df": [2, 15], "SS": [12.5, 30.0], "F": [3.125, np.nan]}, ["between", "within"])
MEANS = pd.Series({1: 4.5, 2: 6.25, 10: 7.75})


def get_verdict(kind, answer, *arguments, **options):
    with (context := MarkingContext(LocalAnswers({"x": answer}))).activate():
        kind("x", *arguments, **options)
    return context.verdicts[0]


@pytest.mark.parametrize(
    ("answer", "key"),
    [
        *((table, ANOVA) for table in (ANOVA.iloc[::-1, ::-1], ANOVA.T, ANOVA.convert_dtypes())),
        *((table, ANOVA) for table in (ANOVA.to_dict(), ANOVA.to_dict("index"), dict(ANOVA.items()))),
        *((ANOVA.reset_index().to_dict(layout), ANOVA) for layout in ("records", "list")),
        (ANOVA.reset_index().sort_values("SS", ascending=False), ANOVA),
        (ANOVA.rename(index=str.title, columns=lambda label: f" {label.lower()}"), ANOVA),
        (ANOVA.astype(object).fillna("-"), ANOVA),
        (ANOVA, ANOVA.to_dict()),
        *(
            (table, MEANS)
            for table in (MEANS[::-1], MEANS.to_frame(), MEANS.to_frame().T, MEANS.reset_index())
        ),
        ({10.0: "7 3/4", "2": 6.25, 1: 4.5}, MEANS),
        ({"A-": 2, "A": 3, "a+": 4}, {"A+": 4, "A": 3, "A-": 2}),
        ({"X": 2, "x": 3}, {"x": 3, "X": 2}),
        ({"decision": "Reject.", "exact": "yes"}, {"decision": "reject", "exact": True}),
        (pd.Series({("b", 1): 2, ("a", 1): 3}), pd.Series({("a", 1): 3, ("b", 1): 2})),
    ],
)
def test_table_is_compared_by_label(answer, key):
    assert get_verdict(mark.table, answer, key).outcome is AnswerOutcome.RIGHT


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (ANOVA.to_numpy(), "should be a table with labels"),
        (3, "should be a table with labels"),
        ({"__table__": {"labels": 1}}, "should be a table with labels"),
        (ANOVA.reset_index(drop=True), "but has '0'"),
        (ANOVA.iloc[:1], "should have 2 rows, but has 1"),
        (ANOVA.assign(MS=1), "only the columns asked for, but has 'MS'"),
        (ANOVA.iloc[[0, 1, 1]], "should not repeat a label"),
        (ANOVA["df"], "labelled rows and columns"),
    ],
)
def test_malformed_table_gets_a_reason_without_the_keys_labels(answer, reason):
    verdict = get_verdict(mark.table, answer, ANOVA)
    assert verdict.outcome is AnswerOutcome.MALFORMED
    assert reason in verdict.message
    assert "within" not in verdict.message


def test_right_cells_earn_their_share():
    verdict = get_verdict(mark.table, ANOVA.assign(df=[2, 15.01]), ANOVA)
    assert (verdict.credit, verdict.message) == (
        0.8,
        "4 of the 5 entries are right. Not right: entry `within, df`.",
    )
    assert get_verdict(mark.table, ANOVA.set_axis(["within", "between"]), ANOVA).credit == 0
    assert get_verdict(mark.table, MEANS * 0 + 4.5, MEANS).credit == 0


def test_table_has_named_mistakes_and_follow_through():
    answers = {"means": MEANS[::-1] * 2, "gap": 6.5}
    with (context := MarkingContext(LocalAnswers(answers))).activate():
        mark.table("means", MEANS, mistakes={"Totals.": mark.partly(0.5, MEANS * 2)})
        mark.number("gap", 3.25, follow=lambda means: means["10"] - means["1"])
    assert [(v.outcome, v.credit) for v in context.verdicts] == [
        (AnswerOutcome.MISTAKE, 0.5),
        (AnswerOutcome.FOLLOW_THROUGH, 1),
    ]


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        (" The CRAMER RAO bound. ", "Cramér–Rao bound", AnswerOutcome.RIGHT),
        ("lognormal", "log-normal", AnswerOutcome.RIGHT),
        ("students t", "Student’s t", AnswerOutcome.RIGHT),
        ("Gaussian", ["normal", "Gaussian"], AnswerOutcome.RIGHT),
        ("Poison", "Poisson", AnswerOutcome.REVIEW),
        ("not Poisson", "Poisson", AnswerOutcome.REVIEW),
        ("binomial or Poisson", "Poisson", AnswerOutcome.REVIEW),
        ("biased", "unbiased", AnswerOutcome.WRONG),
        ("type II", "type I", AnswerOutcome.WRONG),
        ("mu < 1", "mu > 1", AnswerOutcome.WRONG),
        ("mu ≠ 1", "mu = 1", AnswerOutcome.WRONG),
        ("N(-1, 2)", "N(1, 2)", AnswerOutcome.WRONG),
        ("F(1, 23)", "F(12, 3)", AnswerOutcome.WRONG),
        *((answer, "Poisson", AnswerOutcome.MALFORMED) for answer in ("", "...", 3, None, "Poisson " * 20)),
    ],
)
def test_text_is_compared_by_its_words(answer, key, expected):
    verdict = get_verdict(mark.text, answer, key)
    assert (verdict.outcome, verdict.credit) == (expected, expected is AnswerOutcome.RIGHT)


def test_named_mistake_comes_before_review():
    verdict = get_verdict(mark.text, "Fail to reject", "reject", mistakes={"p is small.": "fail to reject"})
    assert (verdict.outcome, verdict.message) == (AnswerOutcome.MISTAKE, "p is small.")


def test_choices_among_words():
    options = ["mean", "median", "mode", "range"]
    assert get_verdict(mark.choice, "Median", "median", options=options).outcome is AnswerOutcome.RIGHT
    assert get_verdict(mark.choice, "mode", "median", options=options).outcome is AnswerOutcome.WRONG
    assert get_verdict(mark.choices, "mode and mean", ["mean", "mode"], options=options).credit == 1
    assert get_verdict(mark.choices, {"mean"}, ["mean", "mode"], options=options).credit == 0.5


def test_sample_of_a_dataframe_keeps_its_rows_and_digest():
    frame = pd.DataFrame(
        {"n": range(9), "x": np.arange(9) / 4, "group": list("aabbbccdd")}, list("rstuvwxyz")
    )
    sample, rows = (Homework("hw", "ab1").draw("q").sample(table, 4) for table in (frame, frame.to_numpy()))
    pd.testing.assert_frame_equal(sample, frame.iloc[rows[:, 0].astype(int)])
    assert serialize(sample, lossy=True) == serialize(rows, lossy=True)


SET_UP = """\
import pandas as pd
from inferlab.homework import Homework
hw = Homework("quiz", student_id)
data = pd.DataFrame({"group": list("aabb"), "x": hw.draw("x").uniform(2, 9, size=4, decimals=2)})"""
ANSWER = """\
### BEGIN SOLUTION
means = data.groupby("group").x.mean()
name = "mean"
effect = "falls"
### END SOLUTION"""
TEST = """\
hw.check.table("means", ["a", "b"])
hw.check.text("name")
hw.check.choice("effect", ["rises", "falls"])
### BEGIN HIDDEN TESTS
from inferlab.marking import mark
key = data.groupby("group").x.mean()
mark.table("means", key, mistakes={"These are totals.": 2 * key})
mark.text("name", "mean", mistakes={"That is a quantile.": "median"})
mark.choice("effect", "falls", options=["rises", "falls"], mistakes={"Reversed.": "rises"})
### END HIDDEN TESTS"""


def make_quiz(directory, test=TEST):
    cells = [
        make_cell('student_id = ""'),
        make_setup_cell("setup", SET_UP),
        make_cell(ANSWER, name="a1", solution=True),
    ]
    cells.append(make_cell(test, name="q1", grade=True, locked=True, points=3))
    return make_course(directory, quiz=cells)


@pytest.mark.slow
def test_new_kinds_pass_audit_and_are_simulated(tmp_path):
    course = make_quiz(tmp_path)
    assert "quiz: passed" in run_cli(course, "audit quiz --variants 4")
    run_cli(course, "simulate quiz --students 8")
    run_command("inferlab", "grade", "quiz", cwd=tmp_path)
    feedback = "".join(path.read_text(encoding="utf-8") for path in tmp_path.glob("feedback/**/*.html"))
    assert all(message in feedback for message in ("These are totals.", "That is a quantile.", "Reversed."))
