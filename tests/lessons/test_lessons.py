"""Structure and execution of every lesson. Run one week with, for instance, ``-k 09``."""

import re
import tomllib
from functools import cache
from pathlib import Path

import nbformat
import pytest

from lessons.quoted import find_unverified_by_section
from lessons.reading import LESSONS, WIDGET, execute_lesson, get_alt_text, get_mime_bundles, get_prose, read

REQUIRED = tomllib.loads(Path(__file__).with_name("required.toml").read_text(encoding="utf-8"))
PAGES = sorted(LESSONS.glob("[0-9][0-9]-*.ipynb"))
FOLDED = re.compile(r"<details><summary>[^\n]+</summary>\n\n.+?</details>", re.DOTALL)
MATH = re.compile(r"\$\$[^$]+\$\$|\$[^$]+\$")

every_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
every_week = pytest.mark.parametrize("path", [p for p in PAGES if p.name[:2] != "00"], ids=lambda p: p.stem)
execute_cached = cache(execute_lesson)


def find_links(path):
    """Return the targets of a lesson's links, other than those to the web."""
    return re.findall(r"\]\((?!https?://)([^)\s]+)\)", MATH.sub(" ", get_prose(read(path).cells)))


def test_the_start_page_and_all_sixteen_weeks_exist():
    weeks = [f"{week:02}" for week in range(1, 17)]
    assert [path.name[:2] for path in PAGES] == ["00", *weeks]
    assert list(REQUIRED) == weeks


def test_the_start_page_links_to_every_week():
    assert set(find_links(PAGES[0])) >= {path.name for path in PAGES[1:]}


@every_page
def test_links_lead_to_lessons_or_homework(path):
    homework = {f"../homework/{p.parent.name}/{p.name}" for p in LESSONS.parent.glob("hw*/hw*.ipynb")}
    pages = {page.relative_to(LESSONS).as_posix() for page in [*PAGES, *LESSONS.glob("reference/*.ipynb")]}
    assert set(find_links(path)) - pages - homework == set()


@every_page
def test_is_stored_clean(path):
    notebook = read(path)
    nbformat.validate(notebook)
    assert (notebook.nbformat, notebook.nbformat_minor) == (4, 5)
    assert notebook.metadata.kernelspec.name == "python3"
    assert not {"jupytext", "widgets"} & set(notebook.metadata)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@every_page
def test_uses_only_what_students_have(path):
    text = "\n".join(cell.source for cell in read(path).cells)
    private = r"inferlab(?:\.| import [\w, ]*)(?:marking|sandbox|grading|course|cli)\b"
    assert not re.findall(rf"{private}|(?:import|from) (?:pandas|statsmodels|mpmath)\b", text)


@every_week
def test_tags_every_required_problem(path):
    tags = {tag for cell in read(path).cells for tag in cell.metadata.get("tags", [])}
    assert set(REQUIRED[path.name[:2]]) - tags == set()


@every_week
def test_opens_with_goals_and_closes_with_summary_and_glossary(path):
    cells = read(path).cells
    assert cells[0].source.startswith("# ")
    assert "**Goals" in cells[0].source
    assert "minutes" in cells[0].source
    assert "explore.use_style()" in next(cell.source for cell in cells if cell.cell_type == "code")
    assert re.findall(r"^## (.+)", get_prose(cells), re.MULTILINE)[-3:] == [
        "Exercises",
        "Summary",
        "Glossary",
    ]


@every_week
def test_exercises_have_folded_answers(path):
    exercises = [cell.source for cell in read(path).cells if "**Exercise " in cell.source]
    assert 4 <= len(exercises) <= 7
    assert [text[:60] for text in exercises if not FOLDED.search(text)] == []


@every_page
@pytest.mark.slow
def test_runs_without_a_warning(path):
    outputs = [output for cell in execute_cached(path) for output in cell.outputs]
    assert outputs
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []


@every_page
@pytest.mark.slow
def test_quotes_the_numbers_that_it_prints(path):
    assert find_unverified_by_section(execute_cached(path)) == {}


@every_page
@pytest.mark.slow
def test_figures_have_labelled_axes(path):
    figures = [
        (cell.source, bundle["application/json"]["unlabelled"])
        for cell in execute_cached(path)
        for bundle in get_mime_bundles([cell])
        if "image/png" in bundle and WIDGET not in bundle
    ]
    assert figures
    assert [(source, missing) for source, missing in figures if missing] == []


@every_week
@pytest.mark.slow
def test_widgets_have_a_prediction_a_static_image_and_a_folded_answer(path):
    cells = execute_cached(path)
    shown = [
        (i, bundle) for i, cell in enumerate(cells) for bundle in get_mime_bundles([cell]) if WIDGET in bundle
    ]
    assert 2 <= len(shown) <= 4
    for i, bundle in shown:
        assert "**Predict.**" in cells[i - 1].source, cells[i].source
        assert "image/png" in bundle, cells[i].source
        assert FOLDED.match(cells[i + 1].source), cells[i].source


@every_page
@pytest.mark.slow
def test_each_figure_has_its_own_alt_text(path):
    alt_texts = []
    for cell in execute_cached(path):
        image_count = sum("image/png" in bundle for bundle in get_mime_bundles([cell]))
        assert image_count == (1 if get_alt_text(cell) else 0), cell.source
        if image_count:
            alt_texts.append(get_alt_text(cell))
    assert min(len(text.split()) for text in alt_texts) >= 10
    assert len(set(alt_texts)) == len(alt_texts)
