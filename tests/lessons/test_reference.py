"""The index of terms and results, and the formula sheets. No lesson is executed."""

import re
import runpy

import nbformat
import pytest

from lessons.conventions import LABEL, find_nonstandard_terms
from lessons.reading import LESSONS, get_prose, read

REFERENCE_PAGES = sorted(LESSONS.glob("reference/*.ipynb"))
INDEX_PATH = LESSONS / "reference/index.ipynb"
index_script = runpy.run_path(str(LESSONS.parents[1] / "docs/site/build_index.py"))


def test_index_is_up_to_date():
    assert read(INDEX_PATH) == index_script["build_index"](LESSONS), "run `python docs/site/build_index.py`"


@pytest.mark.parametrize("path", sorted(LESSONS.glob("*.ipynb"))[1:], ids=lambda path: path.stem)
def test_each_section_heading_starts_a_cell(path):
    """Links to a section go to the top of its cell."""
    assert not [
        cell.id for cell in read(path).cells if cell.cell_type == "markdown" and "\n## " in cell.source
    ]


def test_every_labelled_result_is_indexed_under_its_section():
    index = get_prose(read(INDEX_PATH).cells)
    result_count = 0
    for path in LESSONS.glob("*.ipynb"):
        cells = read(path).cells
        cell_ids = {cell.source.partition("\n")[0]: cell.id for cell in cells}
        for section in get_prose(cells).split("\n## ")[1:]:
            heading = section.partition("\n")[0]
            for label in LABEL.findall(section):
                if result := re.fullmatch(r"\*\*(?:Theorem|Lemma|Corollary) \((.+)\)\.\*\*", label):
                    (item,) = re.findall(rf"^- \*\*{re.escape(result[1])}\*\*: .+", index, re.MULTILINE)
                    assert f"(../{path.name}#cell-id={cell_ids[f'## {heading}']})" in item
                    result_count += 1
    assert result_count > 50


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Unbiased estimator", ["Unbiased estimator"]),
        ("Covariance and correlation", ["Covariance", "Correlation"]),
        ("Statistic and sampling distribution", ["Statistic", "Sampling distribution"]),
        ("Null and alternative hypotheses", ["Null hypothesis", "Alternative hypothesis"]),
        ("Type I and type II errors", ["Type I error", "Type II error"]),
    ],
)
def test_definition_of_two_terms_is_split(name, expected):
    assert index_script["split_terms"](name) == expected


@pytest.mark.parametrize("path", REFERENCE_PAGES, ids=lambda path: path.stem)
def test_reference_page_is_valid_and_linked_from_the_start_page(path):
    notebook = read(path)
    nbformat.validate(notebook)
    assert find_nonstandard_terms(get_prose(notebook.cells)) == {}
    assert f"](reference/{path.name})" in get_prose(read(LESSONS / "00-start-here.ipynb").cells)
