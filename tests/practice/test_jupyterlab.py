"""A learner's session in the JupyterLab that `inferlab lab` opens, in a real browser."""

import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from inferlab.notebooks.guidance import LessonLinks, LessonSection
from inferlab.practice.material import load_practice_spec
from support.factories import ROOT
from support.jupyter_server import TIMEOUT_SECONDS, run_jupyter_server

expect.set_options(timeout=TIMEOUT_SECONDS * 1000)


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    page = browser.new_page(viewport={"width": 1300, "height": 1000})
    with run_jupyter_server(
        tmp_path_factory.mktemp("lab"), page, [Path(sys.executable).with_name("inferlab"), "lab"]
    ) as address:
        page.goto(address)
        wait_for_notebook(page, "00-start-here")
        yield page


def run_command(page, command, **arguments):
    page.evaluate(
        "async ([command, args]) => { await jupyterapp.commands.execute(command, args) }",
        [command, arguments],
    )


def wait_for_notebook(page, name):
    page.wait_for_function(
        """name => {
            const panel = window.jupyterapp?.shell.currentWidget;
            const kernel = panel?.sessionContext?.session?.kernel;
            return panel?.title.label.startsWith(name) && kernel?.status === "idle";
        }""",
        arg=name,
    )


def open_notebook(page, path):
    run_command(page, "docmanager:open", path=path, factory="Notebook")
    wait_for_notebook(page, Path(path).name)


def select_cell(page, text):
    """Activate and show the first code cell that contains `text`."""
    page.evaluate(
        """async text => {
            const notebook = jupyterapp.shell.currentWidget.content;
            notebook.activeCellIndex = notebook.widgets.findIndex(
                cell => cell.model.type === "code" && cell.model.sharedModel.source.includes(text));
            await notebook.scrollToItem(notebook.activeCellIndex, "center");
        }""",
        text,
    )


def run_cell(page, cell_id, source=None):
    """Run a cell, with `source` if that is given, and return its practice panel."""
    page.evaluate(
        """async ([id, source]) => {
            const notebook = jupyterapp.shell.currentWidget.content;
            notebook.activeCellIndex = notebook.widgets.findIndex(cell => cell.model.id === id);
            if (source) notebook.activeCell.model.sharedModel.setSource(source);
            await notebook.scrollToItem(notebook.activeCellIndex, "center");
            await jupyterapp.commands.execute("notebook:run-cell");
        }""",
        [cell_id, source],
    )
    return page.locator(".jp-Cell.jp-mod-active:visible .inferlab-practice").first


def test_homework_from_a_wrong_answer_through_the_hint_to_full_marks(page):
    (template,) = load_practice_spec("hw07").templates
    open_notebook(page, "homework/hw07/hw07.ipynb")
    run_cell(page, template.cells[1].cell["id"], 'student_id = "ann"')
    expect(run_cell(page, "setup")).to_contain_text("Practice copy")
    run_cell(page, "gate")
    run_cell(page, "a1a", 'log_ratio_formula = "x * log(a / b)"')
    panel = run_cell(page, "q1a")
    expect(panel).to_contain_text("1a: 0 / 3. The exponential factors do not cancel")
    hint, solution = panel.get_by_text("see which term cancels"), panel.get_by_text("the factorials cancel")
    expect(hint).to_be_hidden()
    panel.get_by_text("Hint", exact=True).click()
    expect(hint).to_be_visible()
    expect(hint.locator("mjx-container").first).to_be_visible()
    expect(solution).to_be_hidden()

    panel.get_by_role("link", name="Lesson 07, section 5").click()
    expect(page.locator("h2:visible", has_text="5. The Neyman–Pearson lemma")).to_be_in_viewport()
    open_notebook(page, "homework/hw07/hw07.ipynb")
    for cell in template.cells[5:]:
        if cell.is_test:
            expect(run_cell(page, cell.name)).to_contain_text(f"{cell.points:g} / {cell.points:g}.")
        elif cell.kind == "code":
            run_cell(page, cell.name, cell.model_source)
    run_cell(page, "a3c", 'hw.practice.record_score("2g", 5)')
    open_notebook(page, "progress.ipynb")
    expect(page.locator("tr:visible", has_text="hw07")).to_contain_text("50 / 50")


def test_reopened_lesson_shows_its_figures(page):
    path = "lessons/09-classical-tests.ipynb"
    open_notebook(page, path)
    select_cell(page, "week09.t_")
    page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex += 1")
    run_command(page, "notebook:run-all-above")
    select_cell(page, "week09.t_")
    output = page.locator(".jp-Cell.jp-mod-active:visible .jp-OutputArea")
    expect(output.locator(".widget-vbox")).to_be_visible()
    run_command(page, "docmanager:save")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.evaluate(
        "jupyterapp.shell.currentWidget.context.save().then(() => jupyterapp.shell.currentWidget.dispose())"
    )

    open_notebook(page, path)
    select_cell(page, "week09.t_")
    expect(output.locator(".jp-RenderedImage img")).to_be_visible()


def test_nbgrader_menu_is_absent(page):
    expect(page.get_by_role("menuitem", name="Kernel")).to_be_visible()
    assert page.get_by_role("menuitem", name="Nbgrader").count() == 0


def test_terminal_finds_the_command(page, tmp_path):
    run_command(page, "terminal:create-new")
    page.locator(".xterm:visible").click()
    page.keyboard.type(f"command -v inferlab > {tmp_path}/found; echo done > {tmp_path}/done\n")
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (tmp_path / "done").exists() and time.monotonic() < deadline:
        page.wait_for_timeout(100)
    assert (tmp_path / "found").read_text().strip() == str(Path(sys.executable).with_name("inferlab"))


def test_link_from_a_feedback_page_lands_on_the_section(page):
    links = LessonLinks(f"{page.url.partition('/lab')[0]}/lab/tree/lessons", ROOT / "source/lessons")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("about:blank")
    page.goto(links.build_url(LessonSection("11-resampling", "Exercises")))
    expect(page.locator("h2:visible", has_text="Exercises")).to_be_in_viewport()
