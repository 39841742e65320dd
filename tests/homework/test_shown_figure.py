"""A figure drawn with pyplot alone, in Jupyter's kernel and in the grader's."""

import nbformat
import pytest
from nbclient import NotebookClient

from support.factories import make_answer_cell, make_course, make_notebook, make_test_cell, make_variant_cells
from support.quiz import build_solved_notebook, get_scores

MODEL = "fig, ax = plt.subplots()\nax.plot([0, 1], [1, 3])\nax.set(xlabel='x', ylabel='y')"
PYPLOT = "plt.plot([0, 1], [1, 3])\nplt.xlabel('x')\nplt.ylabel('y')\n"
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
SET_UP = make_variant_cells("quiz", "import matplotlib.pyplot as plt")
HIDDEN = 'from inferlab.marking import mark\nmark.figure("{}", {{"the line": mark.line(1, 2)}})'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"a1": PYPLOT + "plt.show()", "a2": PYPLOT.replace("3", "4")}, [1, 0]),
        ({"a1": PYPLOT + "plt.show()\nfirst = plt.gcf()", "a2": "pass"}, [1, 0]),
        ({"a1": f"{MODEL}\nfirst = fig\nplt.figure()\n{PYPLOT}plt.axhline(1)", "a2": STUB}, [1, 0]),
        (
            {"a1": f"first = second = plt.figure()\nplt.plot([5, 2])\nplt.show()\n{PYPLOT}", "a2": "pass"},
            [1, 0],
        ),
    ],
)
def test_grader_marks_the_last_figure_shown(grade, tmp_path, answers, expected):
    cells = [*SET_UP]
    for number, name in enumerate(["first", "second"], 1):
        cells.append(make_answer_cell(f"a{number}", f"{MODEL}\n{name} = fig"))
        cells.append(make_test_cell(f"q{number}", HIDDEN.format(name), visible=f'hw.check.figure("{name}")'))
    course = make_course(tmp_path, quiz=cells)
    assert get_scores(grade(course, build_solved_notebook(course, **answers))) == expected


def test_self_checks_in_jupyter():
    notebook = nbformat.from_dict(make_notebook(SET_UP))
    sources = [PYPLOT + "plt.show()", 'hw.check.figure("fig")', STUB, 'hw.check.figure("fig")']
    sources += [f"fig = plt.figure()\nplt.plot([5, 2])\nplt.show()\n{PYPLOT}", 'hw.check.figure("fig")']
    sources.append('se = "σ/√n"\nhw.check.formula("se", "sigma", "n")')
    notebook.cells += map(nbformat.v4.new_code_cell, sources)
    *_, plot, shown, _, blank, _, stale, formula = NotebookClient(notebook, allow_errors=True).execute().cells
    assert "image/png" in plot.outputs[0].data
    assert shown.outputs[0].text.startswith("Form OK: fig is taken to be the last figure shown")
    assert stale.outputs[0].text == shown.outputs[0].text
    assert blank.outputs[0].text.startswith("Not yet")
    assert r"\frac{\sigma}{\sqrt{n}}" in formula.outputs[1].data["text/latex"]
