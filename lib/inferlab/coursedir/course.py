"""A course directory: nbgrader's layout and settings, and the term's seed."""

import logging
import os
import re
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from traitlets.config import Config
from traitlets.config.loader import LazyConfigValue

from inferlab.common.errors import UserError
from inferlab.coursedir.configuration import list_sections, load_config, select_plain_settings
from inferlab.coursedir.term import read_term

logger = logging.getLogger(__name__)

CONFIG_FILE = "nbgrader_config.py"
NON_ASSIGNMENT_DIRECTORIES = {"lessons"}


def get_material_directory() -> Path:
    """Return the directory that holds the course's own ``source/`` and ``release/``."""
    package = Path(__file__).parents[1]
    return package / "material" if (package / "material").is_dir() else package.parents[1]


def get_default_db_url(root: Path) -> str:
    """SQLAlchemy decodes the path in a URL, so a ``%`` or ``?`` in ``root`` must be quoted."""
    return "sqlite:///" + re.sub("[%?#]", lambda match: quote(match[0]), str(root / "gradebook.db"))


@dataclass(frozen=True)
class Course:
    """Any nbgrader course. Settings are read with traitlets alone, which avoids importing nbgrader."""

    root: Path
    config: Config

    @classmethod
    def find(cls, directory: Path) -> Course:
        """Open the course in ``directory``, with the configuration files that nbgrader would read there."""
        course = cls(*load_config(directory))
        if not course.list_assignments():
            raise UserError(
                f"{course.root} is not a course: it has no source/<assignment>/ with a notebook. "
                "Change to your course's directory, or start one with `inferlab init DIR`."
            )
        read_term(course.root)
        return course

    def __reduce__(self) -> tuple[type[Course], tuple[Path, Config]]:
        """A spawned worker cannot import the configuration's functions and classes, and calls none."""
        return type(self), (self.root, select_plain_settings(self.config))

    def get_setting(self, name: str, default: Any) -> Any:
        """Return a configured value, such as ``"CourseDirectory.db_url"``, from any section that applies."""
        class_name, key = name.split(".")
        sections = reversed(list_sections(self.config, class_name))
        value = next((section[key] for section in sections if key in section), default)
        # get_value resolves c.X.y.append(...), and caches its result whatever the next default is.
        return copy(value).get_value(default) if isinstance(value, LazyConfigValue) else value

    def is_configured(self, class_name: str) -> bool:
        return any(list_sections(self.config, class_name))

    @property
    def seed(self) -> str:
        """The term's seed, which may be secret. Students' numbers come from ``get_seed``."""
        return read_term(self.root).seed

    def get_seed(self, assignment: str) -> str:
        return read_term(self.root).get_seed(assignment)

    @property
    def db_url(self) -> str:
        return str(self.get_setting("CourseDirectory.db_url", "") or get_default_db_url(self.root))

    @property
    def cache_directory(self) -> Path:
        """The directory for files that can be regenerated."""
        return self.root / ".inferlab"

    def _get_step_name(self, step: str) -> str:
        return str(self.get_setting(f"CourseDirectory.{step}_directory", step))

    def get_step_directory(self, step: str) -> Path:
        """Return the directory that holds all of a step, such as ``submitted/``."""
        return self.root / self._get_step_name(step)

    def get_directory(self, step: str, student_id: str, assignment: str) -> Path:
        """``step`` is source or release (with ``student_id="."``), submitted, autograded or feedback."""
        return self.bind_directory(step, assignment)(student_id)

    def bind_directory(self, step: str, assignment: str) -> Callable[[str], Path]:
        """Return ``get_directory`` as a function of the student id, which reads the settings only once."""
        layout = self.get_setting(
            "CourseDirectory.directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}"
        )
        format_path = partial(
            str(layout).format, nbgrader_step=self._get_step_name(step), assignment_id=assignment
        )
        return lambda student_id: self.root / format_path(student_id=student_id)

    def get_source_directory(self, assignment: str) -> Path:
        return self.get_directory("source", ".", assignment)

    def get_release_directory(self, assignment: str) -> Path:
        return self.get_directory("release", ".", assignment)

    def list_assignments(self) -> list[str]:
        names = _list_matching_directories(self.get_source_directory("\0"))
        return [
            n
            for n in names
            if n not in NON_ASSIGNMENT_DIRECTORIES and any(self.get_source_directory(n).glob("*.ipynb"))
        ]

    def require_assignment(self, assignment: str) -> str:
        """Return the name of ``assignment``, a name or a path. Raise UserError if there is none such."""
        name, assignments = Path(assignment).name, self.list_assignments()
        if name not in assignments:
            raise UserError(
                f"There is no assignment {assignment!r}. Choose one of: {', '.join(assignments)}."
            )
        return name

    def list_submitters(self, assignment: str) -> list[str]:
        """Return the students who have a directory for this assignment in ``submitted/``."""
        excluded = self.get_setting("CourseDirectory.student_id_exclude", "").split(",")
        names = _list_matching_directories(self.get_directory("submitted", "\0", assignment))
        return [name for name in names if name not in excluded and _check_student_id(name)]


@cache  # so that each name is logged once
def _check_student_id(name: str) -> bool:
    """Return whether the gradebook can store ``name``. An old zip can leave a name that is not UTF-8."""
    is_valid = name.encode(errors="replace").decode() == name
    if not is_valid:
        logger.warning("%r is not graded, as its directory name is not valid UTF-8. Rename it.", name)
    return is_valid


def _list_matching_directories(pattern: Path) -> list[str]:
    """Return each name that, substituted for the NUL in ``pattern``, gives an existing directory."""
    before, after = str(pattern).split("\0")
    (parent, prefix), suffix = os.path.split(before), after.partition(os.sep)[0]
    entries = os.listdir(parent) if Path(parent).is_dir() else []  # noqa: PTH208
    names = {entry.removeprefix(prefix).removesuffix(suffix) for entry in entries if entry[0] != "."}
    return sorted(name for name in names if os.path.isdir(before + name + after))  # noqa: PTH112
