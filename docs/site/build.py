"""Build the static site into site/. Arguments go to Sphinx.

Sphinx works on a copy of the lessons and the manual. It publishes any file that a page links to, so it must
not be able to see the homework.
"""

import pkgutil
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from myst_parser.slugs import github_slugify

from inferlab import stats

ROOT = Path(__file__).resolve().parents[2]
PUBLISHED = [
    "source/lessons/*.ipynb",
    "source/lessons/reference/*.ipynb",
    "docs/*.md",
    "docs/library/*.md",
    "docs/images/*",
]
# The target exists only in a student's working copy.
HOMEWORK_LINK = re.compile(r"\[([^][]+)\]\(\.\./(homework/[^)]+)\)")
SECTION_LINK = re.compile(r"(?<=\]\()(?P<path>[^()\s]+\.ipynb)#cell-id=(?P<cell_id>[\w-]+)")
API_PAGE = """\
{title}
{rule}

.. automodule:: {module}
   :members:
   :inherited-members: tuple, BaseException
   :undoc-members:
"""


def replace_homework_links(text: str) -> str:
    return HOMEWORK_LINK.sub(r"\1 (`\2` in your working copy)", text)


@cache
def read_first_lines(notebook: Path) -> dict[str, str]:
    """Return the first line of each cell of `notebook`, by cell id."""
    return {cell.id: cell.source.partition("\n")[0] for cell in nbformat.read(notebook, as_version=4).cells}


def convert_section_anchors(text: str, directory: Path) -> str:
    """Replace each link to a cell, from a page in `directory`, by MyST's link to that cell's heading."""

    def convert_link(link: re.Match[str]) -> str:
        heading = read_first_lines(directory / link["path"])[link["cell_id"]].lstrip("# ")
        return f"{link['path']}#{github_slugify(heading)}"

    return SECTION_LINK.sub(convert_link, text)


def copy_pages(directory: Path) -> None:
    """Copy what is published, in the repository's layout so that relative links hold."""
    for pattern in PUBLISHED:
        for path in ROOT.glob(pattern):
            copy = directory / path.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
            if path.suffix == ".ipynb":
                text = replace_homework_links(path.read_text(encoding="utf-8"))
                copy.write_text(convert_section_anchors(text, path.parent), encoding="utf-8")
    shutil.copy(ROOT / "docs/site/index.md", directory)


def write_api_pages(directory: Path) -> None:
    """Write a page for the data sets, for the top of the library, and for each of its packages."""
    packages = [f"inferlab.stats.{part.name}" for part in pkgutil.iter_modules(stats.__path__) if part.ispkg]
    directory.mkdir()
    for module in ["inferlab.datasets", "inferlab.stats", *packages]:
        title = module.removeprefix("inferlab.")
        page = API_PAGE.format(title=title, rule="=" * len(title), module=module)
        if module == "inferlab.stats":  # its other names are on the pages of their packages
            page += "\n.. autoclass:: inferlab.stats.Interval\n"
        (directory / f"{title}.rst").write_text(page, encoding="utf-8")


def build(site: Path, *options: str) -> int:
    """Replace the directory `site`, and return Sphinx's status. A warning fails, and leaves the old site."""
    with TemporaryDirectory() as scratch:
        pages, built = Path(scratch, "pages"), Path(scratch, "built")
        copy_pages(pages)
        write_api_pages(pages / "api")
        sphinx = [sys.executable, "-m", "sphinx", "-M", "html", str(pages), str(built)]
        if status := subprocess.call([*sphinx, "-c", str(ROOT / "docs"), "--fail-on-warning", *options]):
            return status
        if site.exists():
            shutil.rmtree(site)
        shutil.copytree(built / "html", site)
    print(f"Open {site / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(build(ROOT / "site", *sys.argv[1:]))
