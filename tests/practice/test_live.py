"""Practice in a real kernel."""

import json

import pytest
from jupyter_client.manager import start_new_kernel

from inferlab.homework.workspace import update_workspace
from inferlab.practice.material import load_practice_spec
from support.factories import ROOT

TIMEOUT_SECONDS = 180
(TEMPLATE,) = load_practice_spec("hw07").templates
CELLS = {cell.name: cell for cell in TEMPLATE.cells}


class Notebook:
    def __init__(self, client, workspace):
        self.client, self.workspace = client, workspace

    def run(self, code, cell_id=None):
        """Return the text of a cell's outputs."""
        content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell_id})
        self.client.shell_channel.send(request)
        texts = []
        while True:
            message = self.client.get_iopub_msg(timeout=TIMEOUT_SECONDS)
            output = message["content"]
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            if output.get("execution_state") == "idle":
                return "".join(texts)
            data = output.get("data", {})
            texts += [output.get("text", ""), output.get("evalue", ""), data.get("text/markdown", "")]
            texts += ["<unfolded figure>"] if "image/png" in data else []

    def start(self, student_id="ann", edit=lambda source: source):
        self.run(f"%reset -f\nstudent_id = {student_id!r}")
        return "".join(self.run(edit(cell.source), cell.name) for cell in TEMPLATE.cells if cell.is_setup)

    def answer(self, label, code=None):
        self.run(CELLS[f"a{label}"].model_source if code is None else code)
        return self.run(CELLS[f"q{label}"].source)

    def read_progress_row(self):
        (cell, *_) = json.loads((self.workspace / "progress.ipynb").read_bytes())["cells"]
        return next(line for line in cell["source"].split("\n") if line.startswith("| [hw07]"))


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    update_workspace(workspace, ROOT / "source/lessons", ROOT / "release")
    manager, client = start_new_kernel(startup_timeout=TIMEOUT_SECONDS, cwd=workspace / "homework/hw07")
    yield Notebook(client, workspace)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def notebook(live):
    for path in live.workspace.glob(".inferlab-progress/*"):
        path.unlink()
    return live


def test_wrong_answer_shows_diagnosis_hint_solution_and_lesson(notebook):
    assert "Practice copy" in notebook.start()
    key = notebook.run(CELLS["a1b"].model_source + "\nprint(cutoff)").strip()
    output = notebook.answer("1b", f"cutoff = {key} - 1")
    unfolded, hint, solution = output.split("<details")
    assert "1b: 0 / 2." in unfolded and "The size of your test exceeds 0.01" in unfolded
    assert "not checked here" not in unfolded
    assert "Tabulate it for" in hint
    assert "stats.poisson.sf(counts - 1" in solution and f"cutoff = {key}\n" in solution
    assert "(<../../lessons/07-power.ipynb#cell-id=" in solution
    assert notebook.run("print(cutoff)").strip() == str(int(key) - 1)


def test_follow_through_uses_the_current_earlier_answer(notebook):
    notebook.start()
    notebook.answer("1b", "cutoff = 5")
    assert "1c: 3 / 3.</strong> Right, given your earlier answer" in notebook.answer("1c")
    notebook.run("cutoff = 6")
    assert "1c: 3 / 3.</strong> Right, given your earlier answer" in notebook.answer("1c")
    notebook.answer("1b")
    assert "1c: 3 / 3" not in notebook.run(CELLS["q1c"].source)


def test_model_solution_earns_full_marks_and_progress_keeps_the_best_score(notebook):
    notebook.start()
    labels = [part.label for part in TEMPLATE.parts.values() if CELLS[part.grade_id].is_test]
    outputs = {label: notebook.answer(label) for label in labels}
    for label, output in outputs.items():
        assert f"{label}: {CELLS[f'q{label}'].points:g} / " in output
        assert "<unfolded figure>" not in output
    assert "data:image/png" in outputs["2d"]
    assert "Model answer and rubric for 2g" in outputs["2f"] and "2 points: the level is" in outputs["2f"]
    assert "from 0 to 5, got 6" in notebook.run('hw.practice.record_score("2g", 6)')
    assert "got '1a'" in notebook.run('hw.practice.record_score("1a", 3)')
    notebook.run('hw.practice.record_score("2g", 5)')
    assert "| 50 / 50 | 1 |  |" in notebook.read_progress_row()

    notebook.start("bob")
    notebook.answer("1e", "real_alarm = 0.9")
    row = notebook.read_progress_row()
    assert "| 50 / 50 | 2 | [Lesson 07, section 7. The positive predictive value]" in row
    assert row.endswith("(1e) |")


def test_function_errors_and_prints(notebook):
    notebook.start()
    assert "3a: no answer yet" in notebook.answer("3a", "def finds_leak(x, s): raise NotImplementedError")
    assert notebook.answer("3a", "def finds_leak(x, s): print('called'); return True").count("called") == 1
    output = notebook.answer("3a", "def finds_leak(x, s): raise ValueError('<b>$x$\\n\\n')")
    assert "<b>" not in output.partition("<div")[2]


def test_mock_exam_survives_the_setup_cell_and_is_marked_at_the_end(notebook):
    notebook.start()
    notebook.run("hw.practice.start_exam()")
    assert "Mock exam" in notebook.start()
    assert notebook.answer("1b").startswith("Form OK") and "<div" not in notebook.answer("2f")
    assert "**6 / 45**" in notebook.run("hw.practice.finish_exam()")
    assert "1b: 2 / 2" in notebook.answer("1b")


@pytest.mark.parametrize("is_checked", [True, False])
def test_mock_exam_marks_the_pyplot_figure_of_its_part(notebook, is_checked):
    notebook.start()
    notebook.run("hw.practice.start_exam()")
    for label in ("2a", "2b", "2c"):
        notebook.answer(label)
    notebook.run(CELLS["a2d"].model_source + "\ndel fig", None if is_checked else "a2d")
    if is_checked:
        notebook.run(CELLS["q2d"].source)
    notebook.run("plt.plot([1, 2])")
    points = CELLS["q2d"].points
    assert f"2d: {points:g} / {points:g}" in notebook.run("hw.practice.finish_exam()")


def test_infinite_loop_times_out_with_an_explanation(notebook):
    notebook.start()
    notebook.run("from inferlab.practice import call_timeout\ncall_timeout.TIMEOUT_SECONDS = 0.5")
    # The first loops in the self-check's own call, and the second only in the hidden test's calls.
    for start in (0, 1):
        code = (
            f"calls = []\ndef finds_leak(x, s):\n    while len(calls) >= {start}: pass\n    calls.append(1)"
        )
        self_check, _, verdict = notebook.answer("3a", f"{code}\n    return True").partition("<div")
        assert ("did not finish within 0.5 seconds" in self_check) == (start == 0)
        assert "3a: 0 / " in verdict and "did not finish within 0.5 seconds" in verdict
    notebook.run("call_timeout.TIMEOUT_SECONDS = 30")
    assert "Right." in notebook.answer("3a")


def test_new_attempt_is_blank_has_new_numbers_and_is_never_overwritten(notebook):
    first_numbers = notebook.start()
    assert "(hw07-attempt-2.ipynb)" in notebook.run("hw.practice.start_new_attempt()")
    path = notebook.workspace / "homework/hw07/hw07-attempt-2.ipynb"
    sources = [cell["source"] for cell in json.loads(path.read_bytes())["cells"]]
    assert sources[1] == 'student_id = "ann-attempt2"' and CELLS["a1b"].source in sources
    path.write_text("my work")
    notebook.run("hw.practice.start_new_attempt()")
    assert path.read_text() == "my work"
    assert notebook.start("ann-attempt2") != first_numbers
    assert "(hw07-attempt-3.ipynb)" in notebook.run("hw.practice.start_new_attempt()")


def test_overwritten_parameter_is_named(notebook):
    notebook.start()
    assert "another value" not in notebook.answer("2d", "fig, ax = plt.subplots(); ax.plot([1, 2])")
    notebook.run("clean_mean = 20")
    assert "another value of <code>clean_mean</code>" in notebook.answer("1b")


def test_outdated_copy_is_marked_on_its_own_numbers(notebook):
    def make_outdated(source):
        return source.replace('version="', 'version="0').replace("[3.6, 4.25, 4.9, 5.55]", "[13.6]")

    assert "numbers have changed" in notebook.start(edit=make_outdated)
    assert "1b: 2 / 2" in notebook.answer("1b")


def test_term_notebook_has_no_practice(notebook):
    notebook.start()
    assert "<div" not in notebook.start(edit=lambda source: source.replace('"practice"', '"term1"'))
    assert notebook.answer("1b").endswith("Whether it is right is not checked here.\n")
    assert "works only in a practice copy" in notebook.run("hw.practice.finish_exam()")
    assert not list(notebook.workspace.glob(".inferlab-progress/*"))
