"""One course of many test idioms and settings, graded by stock nbgrader and by us.

Each entry of DIFFERENCES is listed in docs/nbgrader.md.
"""

import json
import shutil

import pytest
from nbgrader.api import Gradebook

from inferlab.authoring.release import release_assignment
from inferlab.coursedir.course import Course
from inferlab.grading.batch import grade_assignment
from inferlab.storage.submission_status import read_submission_statuses
from support.factories import make_cell, make_notebook, write_json
from support.nbgrader_command import run_nbgrader

pytestmark = pytest.mark.slow

CONFIG = """import parity_settings
c.NbGrader.source_directory = "master"
c.CourseDirectory.directory_structure = "{nbgrader_step}/{assignment_id}/{student_id}"
c.ExecutePreprocessor.timeout = parity_settings.TIMEOUT
c.ClearSolutions.begin_solution_delimeter = "BEGIN ANSWER"
c.ClearSolutions.end_solution_delimeter = "END ANSWER"
c.ClearSolutions.code_stub = {"python": "..."}
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "^note:"
c.Autograde.exclude_overwriting = {"ps1": ["own.py"]}
c.AssignLatePenalties.plugin_class = "parity_settings.FlatPenalty"
"""
SETTINGS_MODULE = """from nbgrader.plugins import BasePlugin
TIMEOUT = 120
class FlatPenalty(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return 0.25
"""
IMPORTS = """import asyncio, logging, os, subprocess, sys, time, unittest, warnings
from decimal import Decimal
from fractions import Fraction
import numpy as np
lazy from math import isclose"""
REVIEW = None
# Each test is worth 2 points. `x` is 1 in the right submission and 0 in the wrong one.
TESTS = {
    "assert": "assert x == 1",
    "raise": "if x != 1: raise ValueError(x)",
    "numpy": "np.testing.assert_allclose(x, 1)",
    "unittest_assert": "unittest.TestCase().assertEqual(x, 1)",
    "lazy_import": "assert isclose(x, 1)",
    "own_lazy_import": "lazy import operator\nassert operator.eq(x, 1)",
    "await": "assert await asyncio.create_task(asyncio.sleep(0, x)) == 1",
    "magic": "%%time\nassert x == 1",
    "bash": "%%bash -s $x\ntest $1 = 1",
    "sys_exit": "if x != 1: sys.exit(1)",
    "environment": "assert os.environ['NBGRADER_EXECUTION'] == 'autograde' and x",
    "stdout": "print('wrong' if x != 1 else 'right')",
    "ignored_stderr": "sys.stderr.write('note: slow\\n')\nassert x == 1",
    "partial": "0.5 + 1.5 * x",
    "partial_after_print": "print('checked')\n2 * x",
    "semicolon": "assert x == 1\n0.5;",
    "display": "assert x == 1\ndisplay(0.5)",
    "text": "assert x == 1\n'Passed'",
    "list": "assert x == 1\n[0.5]",
    "fraction": "assert x == 1\nFraction(1, 4)",
    "decimal": "assert x == 1\nDecimal('0.25')",
    "numpy_float": "assert x == 1\nnp.mean([0, 1])",
    "large_numpy_float": "assert x == 1\nnp.float64(99)",
    "negative": "assert x == 1\n-3.5",
    "numeric_text": "assert x == 1\n'0.5'",
    "displayed_false": "assert x == 1\nx > 5",
    "student_module": "import own\nassert own.VALUE == 1",
    "source_module": "import given\nassert given.VALUE == 1",
    "numpy_score": "2 * np.mean([x == 1, True])",
    "boolean": "x == 1",
    "warning": "warnings.warn('old')\nassert x == 1",
    "log_error": "if x != 1: logging.error('wrong')",
    "stderr": "if x != 1: print('wrong', file=sys.stderr)",
    "subprocess_stderr": "os.system(f'test {x} = 1 || echo wrong >&2')\ntime.sleep(0.5)",
    "exit": "if x != 1: exit(keep_kernel=True)",
    "skipped_test": "assert x == 1",
    "skipped_cell": "assert x == 1",
}
# By test and value of x: nbgrader's score and ours.
DIFFERENCES = {
    ("numpy_score", 0): (2, 1),
    ("boolean", 0): (2, 0),
    ("warning", 1): (0, 2),
    ("log_error", 0): (0, REVIEW),
    ("stderr", 0): (0, REVIEW),
    ("subprocess_stderr", 0): (0, REVIEW),
    ("exit", 0): (2, 0),
    ("skipped_test", 0): (2, 0),
}


def make_answer(source):
    return make_cell(f"# BEGIN ANSWER\n{source}\n# END ANSWER", name="answer", solution=True)


def make_test(name, source):
    return make_cell(source, name=name, grade=True, locked=True, points=2)


def write_course(root):
    cells = [make_cell(IMPORTS, name="imports", locked=True), make_answer("x = 1\nnp.save('x', x)")]
    for name, source in TESTS.items():
        cells += [make_cell("x = None")] if name == "skipped_cell" else []
        cells.append(make_test(name, source))
    for cell in cells[-3:-1]:
        cell["metadata"]["tags"] = ["skip-execution"]
    hidden_test = "### BEGIN HIDDEN TESTS\nassert y == 1\n### END HIDDEN TESTS"
    later_cells = [
        make_answer("import numpy\ny = numpy.load('x.npy')"),
        make_test("shared_file", hidden_test),
    ]
    write_json(root / "master/ps1/part1.ipynb", make_notebook(cells))
    write_json(root / "master/ps1/part2.ipynb", make_notebook(later_cells))
    files = {"nbgrader_config.py": CONFIG, "parity_settings.py": SETTINGS_MODULE}
    for name, text in (
        files | {"master/ps1/own.py": "VALUE = 1", "master/ps1/given.py": "VALUE = 1"}
    ).items():
        (root / name).write_text(text, encoding="utf-8")


def write_submissions(root):
    for x in (0, 1):
        directory = shutil.copytree(root / "release/ps1", root / f"submitted/ps1/student{x}")
        for name, answer in {
            "part1": f"x = {x}\nnp.save('x', x)",
            "part2": "import numpy\ny = numpy.load('x.npy')",
        }.items():
            notebook = json.loads((directory / f"{name}.ipynb").read_bytes())
            (cell,) = (cell for cell in notebook["cells"] if "".join(cell["source"]) == "...")
            cell["source"] = answer
            write_json(directory / f"{name}.ipynb", notebook)
        for name in ("own.py", "given.py"):
            (directory / name).write_text(f"VALUE = {x}", encoding="utf-8")
        (directory / "timestamp.txt").write_text(f"2020-01-0{3 - 2 * x} 00:00:00 UTC", encoding="utf-8")
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        gradebook.update_or_create_assignment("ps1", duedate="2020-01-02 00:00:00 UTC")


def read_gradebook(root):
    """Return the scores by test and value of x, and the late penalties by value of x."""
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        submissions = {x: gradebook.find_submission("ps1", f"student{x}") for x in (0, 1)}
        scores = {
            (grade.name, x): grade.score
            for x, submission in submissions.items()
            for notebook in submission.notebooks
            for grade in notebook.grades
        }
        return scores, {x: submission.late_submission_penalty for x, submission in submissions.items()}


@pytest.mark.cold_start
def test_scores_differ_from_nbgraders_only_as_documented(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # under which ipykernel does not capture descriptors
    stock, ours = tmp_path / "stock", tmp_path / "ours"
    for root in (stock, ours):
        write_course(root)
    run_nbgrader("generate_assignment", "ps1", cwd=stock)
    write_submissions(stock)
    run_nbgrader("autograde", "ps1", cwd=stock)
    course = Course.find(ours)
    release_assignment(course, "ps1")
    write_submissions(ours)
    assert grade_assignment(course, "ps1").warnings == []

    (stock_scores, stock_penalties), (scores, penalties) = read_gradebook(stock), read_gradebook(ours)
    for status in read_submission_statuses(course, "ps1"):
        scores |= {(g.question, int(status.student[-1])): REVIEW for g in status.question_grades if g.pending}
    assert len(scores) == len(stock_scores) == 2 * (len(TESTS) + 1)
    assert {
        key: (score, scores[key]) for key, score in stock_scores.items() if score != scores[key]
    } == DIFFERENCES
    assert penalties == stock_penalties == {0: 0.25, 1: 0}  # part2 scores 0, which caps its penalty
