"""The examples of docs/authoring.md."""

import re

import matplotlib.pyplot as plt
import numpy as np

from inferlab.marking import mark
from inferlab.marking.context import LocalAnswers, MarkingContext
from inferlab.marking.verdict import AnswerOutcome, Kind
from support.factories import ROOT, make_cell, make_course, make_setup_cell, run_command

GUIDE = (ROOT / "docs/authoring.md").read_text(encoding="utf-8")
IDENTITY, SET_UP, ANSWER, TEST, KINDS = re.findall(r"(?s)```python\n(.*?)\n```", GUIDE)


def test_tutorial_question_passes_audit(tmp_path):
    graded = make_cell(TEST, name="q1", grade=True, locked=True, points=2)
    cells = [
        make_cell(IDENTITY),
        make_setup_cell("setup", SET_UP),
        make_cell(ANSWER, name="a1", solution=True),
        graded,
    ]
    make_course(tmp_path, quiz=cells)
    (commands,) = re.findall(r"(?s)```sh\n(.*?)\n```", GUIDE)
    outputs = [run_command(*line.split(), cwd=tmp_path) for line in commands.splitlines()]
    assert "quiz: passed" in outputs[0]
    assert "t_test" not in (tmp_path / "release/quiz/quiz.ipynb").read_text(encoding="utf-8")


def test_every_kind_has_a_passing_example():
    variables = {"np": np, "plt": plt, "mark": mark}
    with (context := MarkingContext(LocalAnswers(variables))).activate():
        exec(KINDS.replace("default_rng()", "default_rng(0)"), variables)
    plt.close("all")
    assert {verdict.outcome for verdict in context.verdicts} == {AnswerOutcome.RIGHT}
    non_kinds = {"partly", "with_sd", "curve", "line", "vertical", "points", "histogram"}
    assert {verdict.kind for verdict in context.verdicts} == set(Kind) == set(mark.__all__) - non_kinds
