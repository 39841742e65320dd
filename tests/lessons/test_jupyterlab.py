"""A lesson in a real JupyterLab, opened by `inferlab lab`, in a real browser."""

import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.jupyter_server import TIMEOUT_SECONDS, run_jupyter_server


@pytest.fixture
def page(browser, tmp_path):
    edited = tmp_path / "inferlab-work/homework/hw09/hw09.ipynb"
    edited.parent.mkdir(parents=True)
    edited.write_text("my work")
    page = browser.new_page(viewport={"width": 1300, "height": 1000})
    with run_jupyter_server(tmp_path, page, [Path(sys.executable).with_name("inferlab"), "lab"]) as address:
        assert "lessons/00-start-here.ipynb" in page.request.get(address).url
        assert edited.read_text() == "my work"
        page.goto(f"{address}/lab/tree/lessons/09-classical-tests.ipynb?reset")
        yield page


def test_moving_a_slider_changes_the_figure(page):
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.title.label.startsWith('09')")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    page.evaluate("""async () => {
        const notebook = jupyterapp.shell.currentWidget.content;
        const first = notebook.widgets.findIndex(cell => cell.model.sharedModel.source.includes("week09.t_"));
        notebook.activeCellIndex = first + 1;
        await jupyterapp.commands.execute("notebook:run-all-above");
        await notebook.scrollToItem(first, "center");
    }""")
    widget = page.locator(".jp-OutputArea .widget-vbox").first
    image = widget.locator("img")
    expect(image).to_have_js_property("naturalWidth", 720, timeout=TIMEOUT_SECONDS * 1000)
    address, before = image.get_attribute("src"), image.screenshot()

    widget.locator(".noUi-handle").drag_to(widget.locator(".widget-label"))

    expect(widget.locator(".widget-readout")).to_have_text("2", timeout=TIMEOUT_SECONDS * 1000)
    expect(image).not_to_have_attribute("src", address, timeout=TIMEOUT_SECONDS * 1000)
    expect(image).to_have_js_property("naturalWidth", 720, timeout=TIMEOUT_SECONDS * 1000)
    assert image.screenshot() != before
