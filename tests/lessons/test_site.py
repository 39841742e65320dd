"""The static site, in a real browser with no network. To be quick, only one lesson is executed."""

import io
import re
import runpy
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from inferlab import datasets, stats
from lessons.reading import LESSONS, read

ROOT = LESSONS.parents[1]
LESSON = "09-classical-tests"
PHONE_VIEWPORT = {"width": 360, "height": 740}
build = runpy.run_path(str(ROOT / "docs/site/build.py"))["build"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("built")
    others = [path.name for path in LESSONS.glob("*.ipynb") if path.stem != LESSON]
    docs = shutil.copytree(ROOT / "docs", directory / "docs")
    with (docs / "conf.py").open("a", encoding="utf-8") as settings:  # Sphinx's -D cannot set this one
        settings.write(f"nb_execution_excludepatterns = {others}\n")
    assert build(directory / "site", "--quiet", "--conf-dir", str(docs)) == 0
    return directory / "site"


@contextmanager
def open_offline_page(browser):
    with browser.new_page(offline=True) as page:
        page.set_default_timeout(120_000)
        yield page


@pytest.fixture(scope="module")
def typeset_lesson(browser, site):
    """The lesson is opened once, as typesetting it takes several seconds."""
    with open_offline_page(browser) as page:
        page.goto((site / "index.html").as_uri())
        page.get_by_role("link", name="Start here").last.click()
        page.get_by_role("link", name="09 Classical tests").click()
        page.wait_for_load_state()
        page.evaluate("MathJax.startup.promise.then(() => null)")
        yield page


@pytest.fixture
def page(typeset_lesson):
    """The lesson, which a test must not navigate away from."""
    viewport = typeset_lesson.viewport_size
    yield typeset_lesson
    typeset_lesson.evaluate("document.querySelectorAll('details, dialog').forEach(e => e.open = false)")
    typeset_lesson.set_viewport_size(viewport)


@pytest.fixture
def new_page(browser):
    with open_offline_page(browser) as page:
        yield page


def test_a_lesson_shows_mathematics_stills_and_folded_answers(page):
    cells = read(LESSONS / f"{LESSON}.ipynb").cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    expect(page.locator("mjx-container[display]")).to_have_count(text.count("$$") // 2)
    expect(page.locator("mjx-merror")).to_have_count(0)

    widget = page.locator(".cell", has_text="week09.pairing.show()")
    expect(widget.locator("img")).to_have_js_property("naturalWidth", 720)

    expect(page.locator("article details")).to_have_count(text.count("<details>"))
    for content in ["mjx-container", ".highlight-python"]:
        answer = page.locator("details", has=page.locator(content)).last
        answer.evaluate("answer => answer.open = false")
        expect(answer.locator(content).first).to_be_hidden()
        answer.locator("summary").click()
        expect(answer.locator(content).first).to_be_visible()


def test_each_clipped_formula_has_a_scroll_cue_on_a_phone(page):
    page.set_viewport_size(PHONE_VIEWPORT)
    page.evaluate("document.querySelectorAll('details').forEach(answer => answer.open = true)")
    formulas = page.locator("article div.math").all()
    clipped = [formula for formula in formulas if formula.evaluate("f => f.scrollWidth > f.clientWidth + 2")]
    assert clipped
    expect(page.locator("div.math.is-scrollable")).to_have_count(len(clipped))
    assert "Scroll" in clipped[0].evaluate("formula => getComputedStyle(formula, '::after').content")
    expect(page.locator("strong .is-scrollable")).to_have_count(0)  # an inline parent has no width
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")


def test_figure_can_be_enlarged_on_a_phone(page):
    page.set_viewport_size(PHONE_VIEWPORT)
    figure, enlarged = page.locator("article img").first, page.locator("dialog img")
    figure.click()
    expect(enlarged).to_be_visible()
    assert enlarged.bounding_box()["width"] > 2 * figure.bounding_box()["width"]
    page.get_by_role("button", name="Close", exact=True).click()
    expect(enlarged).to_be_hidden()


def test_figures_and_stills_have_the_alt_text_of_their_cells(page):
    cells = read(LESSONS / f"{LESSON}.ipynb").cells
    expected = [cell.metadata.mystnb.image.alt for cell in cells if "mystnb" in cell.metadata]
    assert [image.get_attribute("alt") for image in page.locator("article img").all()] == expected


def test_search_result_opens_at_the_matching_section(page, new_page, site):
    text = page.locator("article").text_content().lower()
    prose = " ".join(page.locator("article section section > p").all_text_contents())
    *_, word = (word for word in re.findall(r"\b[a-z]{8,}\b", prose) if text.count(word[:4]) == 1)
    new_page.goto(f"{(site / 'search.html').as_uri()}?q={word}")
    new_page.locator("#search-results li > a", has_text="09").first.click()
    new_page.wait_for_url(re.compile(rf"{LESSON}\.html#."))
    section = new_page.locator(f"[id='{new_page.url.partition('#')[2]}']")
    expect(section).to_contain_text(word)
    expect(section.locator("h2, h3").first).to_be_in_viewport()
    expect(new_page.locator("article h1")).not_to_be_in_viewport()


def test_function_names_link_to_their_reference(page, new_page, site):
    assert page.locator(".highlight a", has_text=re.compile("^t_test$")).count()
    new_page.goto((site / "docs/library/testing.html").as_uri())
    new_page.locator("table").get_by_role("link", name="t_test", exact=True).first.click()
    new_page.wait_for_url(re.compile(r"stats\.testing\.html#."))
    expect(new_page.locator(":target .sig-name")).to_have_text("t_test")


def test_index_entry_opens_at_its_section(new_page, site):
    new_page.goto((site / "source/lessons/reference/index.html").as_uri())
    new_page.locator("article li", has_text="Cramér–Rao bound").get_by_role("link").click()
    new_page.wait_for_url(re.compile(r"04-estimators\.html#."))
    expect(new_page.locator("section:target")).to_contain_text("Theorem (Cramér–Rao bound)")


@pytest.mark.parametrize("exam", ["midterm1", "midterm2", "final"])
def test_formula_sheet_prints_on_one_page(browser, site, exam):
    with browser.new_page(offline=True) as page:
        page.goto((site / f"source/lessons/reference/formulas-{exam}.html").as_uri(), timeout=120_000)
        page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready).then(() => null)")
        assert page.locator("mjx-container").count() > 50
        expect(page.locator("mjx-merror")).to_have_count(0)
        for paper in ["A4", "Letter"]:
            assert len(PdfReader(io.BytesIO(page.pdf(format=paper))).pages) == 1, paper


def test_link_to_a_homework_becomes_its_path():
    replace_links = build.__globals__["replace_homework_links"]
    text = "[Homework 03](../homework/hw03/hw03.ipynb), then [week 4](04-estimators.ipynb)"
    expected = (
        "Homework 03 (`homework/hw03/hw03.ipynb` in your working copy), then [week 4](04-estimators.ipynb)"
    )
    assert replace_links(text) == expected


def test_the_reference_has_every_public_name(site):
    reference = "".join(path.read_text(encoding="utf-8") for path in (site / "api").glob("*.html"))
    names = [name for name, value in vars(stats).items() if callable(value)] + datasets.__all__
    assert len(names) > 100
    assert [name for name in names if f'.{name}">' not in reference] == []


def test_only_the_lessons_are_published_from_source(site):
    assert [path.name for path in (site / "source").iterdir()] == ["lessons"]
    assert {path.stem for path in (site / "source/lessons").iterdir()} == {
        "reference",
        *(path.stem for path in LESSONS.glob("*.ipynb")),
    }
    assert list(site.rglob("*.ipynb")) == []
