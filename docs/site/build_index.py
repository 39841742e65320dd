"""Generate the index of terms and results from the lessons' labels and glossaries."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import nbformat

from inferlab.notebooks.guidance import LessonLinks, LessonSection

LESSONS = Path(__file__).resolve().parents[2] / "source/lessons"
INDEX_PATH = LESSONS / "reference/index.ipynb"
LABEL = re.compile(r"^\*\*(Definition|Theorem|Lemma|Corollary) \((.+?)\)\.\*\*", re.MULTILINE)
GLOSSARY_HEADWORDS = re.compile(r"^- (\*\*.+?\*\*):", re.MULTILINE)
# A plural that two terms have in common, as in "Null and alternative hypotheses", and its singular.
SHARED_NOUNS = {
    "distributions": "distribution",
    "errors": "error",
    "hypotheses": "hypothesis",
    "statistics": "statistic",
}
INTRODUCTION = """\
# Index of terms and results

Each link gives a week and a section. Results are in bold.
The [start page](../00-start-here.ipynb) lists the lessons."""
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
    "mystnb": {"execution_mode": "off"},
}


@dataclass(frozen=True)
class IndexEntry:
    term: str
    lesson: Path
    heading: str
    is_result: bool = False


def read_sections(lesson: Path) -> dict[str, str]:
    """Return the Markdown of each ``##`` section of `lesson`, by heading."""
    cells = nbformat.read(lesson, as_version=4).cells
    text = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    _, *parts = re.split(r"^## (.+)", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def capitalize_initial(term: str) -> str:
    """Return `term` with a capital initial. Unlike `str.capitalize`, this keeps the capitals of "type II"."""
    return term[0].upper() + term[1:]


def split_terms(name: str) -> list[str]:
    """Return the one or two terms in the `name` of a definition."""
    first, _, second = name.partition(" and ")
    if not second:
        return [name]
    second = capitalize_initial(second)
    modifier, _, noun = second.rpartition(" ")
    if singular := SHARED_NOUNS.get(noun):
        return [f"{first} {singular}", f"{modifier} {singular}"]
    return [first, second]


def get_sort_key(term: str) -> str:
    """Return `term` in lower case, without accents, punctuation or a parenthesised abbreviation."""
    words = re.sub(r"[-–]", " ", term.partition(" (")[0])
    return re.sub(r"[^\w ]", "", unicodedata.normalize("NFKD", words)).casefold()


def find_defining_heading(term: str, sections: dict[str, str]) -> str:
    """Return the heading of the section that introduces the glossary term `term`.

    That is the first section to emphasise the term, or else the term without its last word (*robust* for
    "Robust test"), or else to use it. If there is none, it is the glossary.
    """
    name = term.partition(" (")[0]
    phrase, modifier = re.escape(name), re.escape(name.rsplit(" ", maxsplit=1)[0])
    for pattern in [rf"\*{phrase}s?\*", rf"\*{modifier}\*", rf"\b{phrase}"]:
        for heading, text in sections.items():
            if heading != "Glossary" and re.search(pattern, text, re.IGNORECASE):
                return heading
    return "Glossary"


def find_entries(lesson: Path) -> Iterator[IndexEntry]:
    """Yield the labelled definitions and results of `lesson`, then the other terms of its glossary."""
    sections = read_sections(lesson)
    labelled_keys = set()
    for heading, text in sections.items():
        for kind, name in LABEL.findall(text):
            is_result = kind != "Definition"
            for term in [name] if is_result else split_terms(name):
                labelled_keys.add(get_sort_key(term))
                yield IndexEntry(term, lesson, heading, is_result)
    for headwords in GLOSSARY_HEADWORDS.findall(sections.get("Glossary", "")):
        first_name, *other_names = re.findall(r"\*\*(.+?)\*\*", headwords)
        for name in [first_name, *map(capitalize_initial, other_names)]:
            for term in split_terms(name):
                if get_sort_key(term) not in labelled_keys:
                    yield IndexEntry(term, lesson, find_defining_heading(term, sections))


def format_link(entry: IndexEntry) -> str:
    """Return a link to the section of `entry`, in the form that feedback uses."""
    number, is_numbered, _ = entry.heading.partition(". ")
    section = f"§{number}" if is_numbered else entry.heading.lower()
    url = LessonLinks("..", entry.lesson.parent).build_url(LessonSection(entry.lesson.stem, entry.heading))
    return f"[{entry.lesson.name[:2]} {section}]({url})"


def format_item(entries: list[IndexEntry]) -> str:
    """Return the list item for the `entries` of one term."""
    term = entries[0].term
    if any(entry.is_result for entry in entries):
        term = f"**{term}**"
    return f"- {term}: {', '.join(dict.fromkeys(map(format_link, entries)))}"


def build_index(lessons: Path) -> nbformat.NotebookNode:
    """Return the index of the notebooks in the directory `lessons`, with a cell for each initial letter."""
    entries_by_key: dict[str, list[IndexEntry]] = {}
    for lesson in sorted(lessons.glob("*.ipynb")):
        for entry in find_entries(lesson):
            entries_by_key.setdefault(get_sort_key(entry.term), []).append(entry)
    cells = [nbformat.v4.new_markdown_cell(INTRODUCTION, id="introduction")]
    for letter, keys in groupby(sorted(entries_by_key), key=lambda key: key[0].upper()):
        items = "\n".join(format_item(entries_by_key[key]) for key in keys)
        cells.append(nbformat.v4.new_markdown_cell(f"## {letter}\n\n{items}", id=f"letter-{letter}"))
    return nbformat.v4.new_notebook(cells=cells, metadata=METADATA)


if __name__ == "__main__":
    nbformat.write(build_index(LESSONS), INDEX_PATH)
    print(f"Wrote {INDEX_PATH}")
