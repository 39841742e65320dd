"""A course's own preprocessors and feedback template have the effect that they have in stock nbgrader."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from nbgrader.api import Gradebook

from inferlab.authoring.release import release_assignment
from inferlab.bundles.gradescope import write_autograder
from inferlab.common.errors import UserError
from inferlab.course.page_updates import update_pages_after_grading
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.autograding import AutogradeSteps
from inferlab.grading.batch import grade_assignment
from inferlab.storage.submission_status import GradingState, read_submission_statuses
from support.factories import make_cell, make_course, submit
from support.nbgrader_command import run_nbgrader
from support.quiz import build_solved_notebook, make_marked_quiz, make_plain_quiz

STEPS = """
from pathlib import Path
import nbformat
from nbgrader.api import Gradebook
from nbgrader.preprocessors import NbGraderPreprocessor, SaveAutoGrades
from traitlets import Float

def find_cell(notebook, name):
    return next(c for c in notebook.cells if c.metadata.get("nbgrader", {}).get("grade_id") == name)

class AnswerPrompts(NbGraderPreprocessor):
    def preprocess_cell(self, cell, resources, index):
        cell.source = cell.source.replace("int(input())", "6")
        return cell, resources

class ExtendTests(NbGraderPreprocessor):
    def preprocess(self, notebook, resources):
        find_cell(notebook, "q2").source += "\\nassert double(case) == -2  # SECRET"
        notebook.cells.insert(0, nbformat.v4.new_code_cell("case = int(open('case.txt').read())"))
        return notebook, resources

class WriteCase(NbGraderPreprocessor):
    def preprocess(self, notebook, resources):
        Path(resources["metadata"]["path"], "case.txt").write_text("-1")
        resources["divisor"], find_cell(notebook, "q3").metadata["is_lenient"] = 8, True
        return notebook, resources

class CreditAttempts(NbGraderPreprocessor):
    points = Float(0).tag(config=True)
    def preprocess(self, notebook, resources):
        cell = find_cell(notebook, "q3")
        if cell.metadata.is_lenient and "AssertionError" in [o.get("ename") for o in cell.outputs]:
            cell.outputs = [nbformat.v4.new_output("execute_result", {"text/plain": str(self.points)})]
        for output in find_cell(notebook, "a3").outputs:
            output.text = output.text.upper()
        return notebook, resources

class SaveHalfOfFirst(SaveAutoGrades):
    def _add_score(self, cell, resources):
        super()._add_score(cell, resources)
        grade = self.gradebook.find_grade("q1", self.notebook_id, self.assignment_id, self.student_id)
        if cell.metadata.nbgrader.grade_id == "q1" and self.student_id == "bob":
            grade.auto_score /= 2
            self.gradebook.db.commit()

class AddBonus(NbGraderPreprocessor):
    def preprocess(self, notebook, resources):
        names = resources["nbgrader"]
        with Gradebook(names["db_url"]) as gradebook:
            grade = gradebook.find_grade("q2", names["notebook"], names["assignment"], names["student"])
            grade.extra_credit = grade.auto_score / resources["divisor"]
            gradebook.db.commit()
        notebook.cells.append(nbformat.v4.new_markdown_cell("Checked by the course."))
        return notebook, resources

class Greet(NbGraderPreprocessor):
    def preprocess(self, notebook, resources):
        resources["greeting"] = f"Dear {resources['nbgrader']['student']}"
        return notebook, resources
"""
CONFIG = """from nbgrader import preprocessors as stock
c.Autograde.sanitize_preprocessors = [
    stock.ClearOutput, "course_steps.AnswerPrompts", stock.OverwriteCells, "course_steps.ExtendTests"
]
c.Autograde.autograde_preprocessors = [
    "course_steps.WriteCase", stock.Execute, "course_steps.CreditAttempts", stock.LimitOutput,
    "course_steps.SaveHalfOfFirst", stock.AssignLatePenalties, "course_steps.AddBonus",
]
c.Autograde.Exporter.CreditAttempts.points = 1.5
c.LimitOutput.max_lines = 5
c.GenerateFeedback.preprocessors = [stock.GetGrades, "course_steps.Greet"]
c.HTMLExporter.template_file = "page.html.j2"
"""
TEMPLATE = """{{ resources.greeting }}: {{ resources.nbgrader.score }} of {{ resources.nbgrader.max_score }}
{% for cell in nb.cells %}{{ cell.source }}{% for output in cell.outputs %}{{ output.text }}{% endfor %}
{% endfor %}"""
WORK = {
    "ann": {"a1": "total = int(input())"},
    "bob": {"a2": "def double(x):\n    return 2 * abs(x)", "a3": "name = 'z'\nprint('line\\n' * 9)"},
}


def make_course_with_steps(directory, config, cells, work=WORK):
    directory.mkdir(exist_ok=True)
    for name, text in {
        "nbgrader_config.py": config,
        "course_steps.py": STEPS,
        "page.html.j2": TEMPLATE,
    }.items():
        (directory / name).write_text(text, encoding="utf-8")
    course = make_course(directory, ours=False, quiz=cells)
    for student_id, edits in work.items():
        submit(course, "quiz", student_id, {"quiz.ipynb": build_solved_notebook(course, student_id, **edits)})
    return course


def read_scores(root):
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        return {
            student_id: [gradebook.find_grade(f"q{n}", "quiz", "quiz", student_id).score for n in (1, 2, 3)]
            for student_id in WORK
        }


def read_page(root, student_id):
    return (root / f"feedback/{student_id}/quiz/quiz.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.cold_start
def test_steps_and_template_give_stock_nbgraders_scores_and_page(tmp_path):
    course = make_course_with_steps(tmp_path / "ours", CONFIG, make_plain_quiz())
    release_assignment(course, "quiz")
    stock = shutil.copytree(course.root, tmp_path / "stock")
    for command in ("autograde", "generate_feedback"):
        run_nbgrader(command, "quiz", cwd=stock)
    assert grade_assignment(course, "quiz").warnings == []
    assert read_scores(course.root) == read_scores(stock) == {"ann": [1, 2.25, 4], "bob": [0.5, 0, 1.5]}
    for root in (stock, course.root):
        assert "Dear ann: 7.25 of 10" in read_page(root, "ann")
        for text in ("Dear bob: 2.0 of 10", "LINE\n" * 4 + "... Output truncated", "Checked by the course."):
            assert text in read_page(root, "bob")
    assert "SECRET" in read_page(stock, "bob")
    assert "SECRET" not in read_page(course.root, "bob") + read_page(course.root, "ann")

    assert grade_assignment(course, "quiz").run_count == 0
    (course.root / "page.html.j2").write_text("Revised", encoding="utf-8")
    update_pages_after_grading(course, "quiz", list(WORK))
    assert read_page(course.root, "ann").endswith("Revised")
    (course.root / "course_steps.py").write_text(f"{STEPS}# edited", encoding="utf-8")
    assert all(status.is_stale for status in read_submission_statuses(course, "quiz"))


def test_stock_template_shows_no_rubric_or_key_whatever_steps_do_to_metadata(tmp_path):
    config = """c.Inferlab.engine = True
def clear_roles(notebook, resources):
    for cell in notebook.cells:
        cell.metadata.pop("inferlab", None)
    return notebook, resources
c.Autograde.autograde_preprocessors.insert(1, clear_roles)
c.Autograde.autograde_preprocessors.append(clear_roles)
c.HTMLExporter.exclude_input_prompt = True"""
    work = {"ann": {"a2": "def double(x):\n    return x", "why": "<script>alert(1)</script>"}}
    course = make_course_with_steps(tmp_path, config, make_marked_quiz(), work)
    grade_assignment(course, "quiz")
    page = read_page(tmp_path, "ann")
    assert "quiz (Score: 5.0 / 10.0)" in page
    assert "Still to be marked manually: why." in page
    assert not any(text in page for text in ("SECRET", "4321", "<script>alert"))
    assert "Rubric** SECRET" in (tmp_path / "autograded/ann/quiz/quiz.ipynb").read_text("utf-8")


@pytest.mark.parametrize(
    "setting",
    [
        "c.Autograde.sanitize_preprocessors = [Restore, copy_test]",
        "c.Autograde.autograde_preprocessors.append(Restore)",
        "c.GenerateFeedback.preprocessors.insert(0, Restore)",
    ],
)
def test_hidden_regions_that_a_step_restores_or_copies_are_not_shown(tmp_path, setting):
    config = f"""import nbformat, nbgrader.preprocessors
class Restore(nbgrader.preprocessors.OverwriteCells):
    pass
def copy_test(notebook, resources):
    notebook.cells.append(nbformat.v4.new_code_cell(notebook.cells[2].source))
    return notebook, resources
{setting}"""
    source = "Draw a boxplot.\nBEGIN MARK SCHEME\nSECRET\nEND MARK SCHEME"
    cells = [*make_plain_quiz(), make_cell(source, "markdown", "plot", task=True, locked=True, points=2)]
    grade_assignment(make_course_with_steps(tmp_path, config, cells, {"ann": {"a1": "total = 5"}}), "quiz")
    for text in (
        read_page(tmp_path, "ann"),
        (tmp_path / "autograded/ann/quiz/quiz.ipynb").read_text("utf-8"),
    ):
        assert "Draw a boxplot." in text
        assert "SECRET" not in text


def test_late_penalty_survives_an_interruption_and_follows_an_extension(tmp_path, monkeypatch):
    config = "c.LateSubmissionPlugin.penalty_method = 'zero'\nc.LimitOutput.max_lines = 5"
    course = make_course_with_steps(tmp_path, config, make_plain_quiz(), {"ann": {}})
    submit(course, "quiz", "ann", {"timestamp.txt": b"2026-01-05 00:00:00 UTC"})
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(AutogradeSteps, "process_recorded_notebook", lambda *_: sys.exit())
        grade_assignment(course, "quiz")
    with Gradebook(course.db_url) as gradebook:
        gradebook.update_or_create_assignment("quiz", duedate="2026-01-01 00:00:00 UTC")
    for run_count, penalty in [(1, 7), (0, 0)]:
        assert grade_assignment(course, "quiz").run_count == run_count
        with Gradebook(course.db_url) as gradebook:
            assert gradebook.find_submission("quiz", "ann").late_submission_penalty == penalty
            gradebook.grant_extension("quiz", "ann", days=10)


@pytest.mark.parametrize("position", ["insert(0, ", "append("])
def test_failing_step_makes_only_its_submission_not_gradable(tmp_path, caplog, position):
    config = f"""def check(notebook, resources):
    assert resources["nbgrader"]["student"] == "bob", "SECRET"
    return notebook, resources
c.Autograde.autograde_preprocessors.{position}check)"""
    course = make_course_with_steps(tmp_path, config, make_plain_quiz(), {"ann": {}, "bob": {}})
    grade_assignment(course, "quiz")
    ann, bob = read_submission_statuses(course, "quiz")
    assert (ann.status, bob.score) == (GradingState.NOT_GRADABLE, 7)
    assert "AssertionError in the course's step check" in ann.reason
    assert "SECRET" in caplog.text
    assert "SECRET" not in read_page(tmp_path, "ann")
    assert "NBGRADER_EXECUTION" not in os.environ


def test_no_step_replaces_the_sandbox(tmp_path):
    config = """from nbgrader.preprocessors import Execute, SaveAutoGrades
class OwnExecute(Execute):
    def preprocess(self, notebook, resources):
        raise AssertionError
c.Autograde.autograde_preprocessors = [OwnExecute, SaveAutoGrades]"""
    course = make_course_with_steps(tmp_path, config, make_plain_quiz(), {"ann": {}})
    (warning,) = grade_assignment(course, "quiz").warnings
    assert "OwnExecute is not run" in warning
    assert read_submission_statuses(course, "quiz")[0].score == 7
    write_autograder(course, "quiz", tmp_path / "autograder.zip")  # which does not run it either
    course.config.Autograde.autograde_preprocessors.append("course_steps.AddBonus")
    with pytest.raises(UserError, match=r"Gradescope cannot run .* \(course_steps\.AddBonus\)"):
        write_autograder(course, "quiz", tmp_path / "autograder.zip")
    for chain, message in {"course_steps.Greet": "has no Execute step", "missing.Step": "'missing'"}.items():
        course.config.Autograde.autograde_preprocessors = [chain]
        with pytest.raises(UserError, match=message):
            grade_assignment(course, "quiz")


def test_course_without_custom_steps_does_not_import_nbgrader(tmp_path):
    steps = [f"nbgrader.preprocessors.{name}" for name in ("GetGrades", "ClearHiddenTests", "Execute")]
    config = f"c.GenerateFeedback.preprocessors = {json.dumps(steps)}\nc.Exporter.Execute.timeout = 9"
    make_course_with_steps(tmp_path, config, make_plain_quiz())
    release_assignment(Course.find(tmp_path), "quiz")
    command = [sys.executable, "-X", "importtime", "-m", "inferlab", "grade", "quiz"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "sqlalchemy" in imports
    assert "nbgrader" not in imports
    assert "feedback for ann" in read_page(tmp_path, "ann")
