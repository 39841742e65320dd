"""The hint and the lesson reference of a question, in the forms that docs/authoring.md gives."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

HINT = re.compile(r"(?m)^# Hint: (.*(?:\n#(?!##| Lesson:).*)*)")
LESSON_REFERENCE = re.compile(r"(?m)^(?:# )?Lesson: ([\w-]+), (.+?)\s*$")


@dataclass(frozen=True)
class LessonSection:
    lesson: str  # the notebook's name, without its suffix
    heading: str

    @property
    def title(self) -> str:
        number = self.lesson.partition("-")[0]
        separator = ", section " if self.heading[0].isdigit() else ", "
        return f"Lesson {number if number.isdigit() else self.lesson}{separator}{self.heading}"


@dataclass(frozen=True)
class LessonLinks:
    """Makes links for JupyterLab, which serves the notebooks of ``directory`` at ``base_url``."""

    base_url: str
    directory: Path
    _cell_ids: dict[LessonSection, str | None] = field(default_factory=dict, compare=False, repr=False)

    def build_url(self, section: LessonSection) -> str:
        # JupyterLab does not decode a fragment, and so finds no heading with a dash or an accent.
        if section not in self._cell_ids:  # finding it parses the lesson
            self._cell_ids[section] = self._find_cell_id(section)
        cell_id = self._cell_ids[section]
        fragment = f"cell-id={quote(cell_id)}" if cell_id else quote(section.heading.replace(" ", "-"))
        return f"{self.base_url.rstrip('/')}/{quote(section.lesson)}.ipynb#{fragment}"

    def _find_cell_id(self, section: LessonSection) -> str | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            for cell in json.loads((self.directory / f"{section.lesson}.ipynb").read_bytes())["cells"]:
                if f"## {section.heading}" in "".join(cell["source"]).splitlines():
                    return str(cell["id"])
        return None


def parse_hint(hidden_source: str) -> str:
    """Return the Markdown of a ``# Hint:`` comment, or "" if there is none."""
    match = HINT.search(hidden_source)
    return re.sub(r"\n# ?", "\n", match[1]).strip() if match else ""


def parse_lesson_section(text: str) -> LessonSection | None:
    match = LESSON_REFERENCE.search(text)
    return LessonSection(match[1], match[2]) if match else None
