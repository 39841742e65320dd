"""What students install: the library, the lessons and the released homework, without marking code."""

import json
import re
import shutil
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from inferlab.authoring.leaks import is_leaking_notebook
from inferlab.authoring.release import (
    WITHHOLDING_MESSAGES,
    check_release_directory,
    is_released,
    is_shipped_material,
)
from inferlab.bundles import packaging
from inferlab.bundles.dependencies import find_dependencies, list_imported_packages
from inferlab.common.atomic import write_atomic
from inferlab.common.errors import UserError
from inferlab.common.submission_files import Files
from inferlab.course.policy import read_policy
from inferlab.course.solutions import is_published, read_solutions
from inferlab.course.weeks import sort_by_week, update_navigation
from inferlab.coursedir.course import Course
from inferlab.coursedir.hidden_content import SOLUTION_FLAG, HiddenContent
from inferlab.coursedir.source_files import read_source
from inferlab.coursedir.spec_loading import load_spec
from inferlab.coursedir.withholding import find_withheld_files, is_declared_public, select_source_notebooks

# Anything else might be an exam, and so must be named.
HOMEWORK_NAME = re.compile(r"(hw|homework|ps|pset|problem[-_]?set|lab)[-_]?\d+", re.IGNORECASE)
STUDENT_REQUIREMENTS = (
    "cycler",
    "ipython",
    "ipywidgets",
    "jupyterlab",
    "matplotlib",
    "numpy",
    "pillow",
    "scipy",
)
KIT_MARKER_FILE = ".inferlab-kit"
PYPROJECT = """\
[project]
name = "inferlab"
version = "{version}"
description = "The students' part of inferlab, a course in mathematical statistics"
requires-python = ">=3.15"
dependencies = {dependencies}

[project.scripts]
inferlab = "inferlab.__main__:main"

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[tool.hatch.build]
ignore-vcs = true

[tool.hatch.build.targets.wheel.shared-data]
"inferlab/homework/jupyter_config/jupyter_server_config.d" = "etc/jupyter/jupyter_server_config.d"
"""


def write_kit(
    course: Course, output_directory: Path, include: Sequence[str] = (), through: str | None = None
) -> list[str]:
    """Write the kit, replacing an earlier one, and return lines that describe its contents."""
    if (
        output_directory.exists()
        and not (output_directory / KIT_MARKER_FILE).exists()
        and (not output_directory.is_dir() or any(output_directory.iterdir()))
    ):
        raise UserError(f"{output_directory} is in use, and is not a kit. Name a new or empty directory.")
    if any(
        output_directory.resolve().is_relative_to(get_directory(""))
        for get_directory in (course.get_source_directory, course.get_release_directory)
    ):
        raise UserError(f"{output_directory} is inside the course's own material. Name another directory.")
    assignments = _select_assignments(course, include, through)
    lessons, lines = _read_lessons(course)
    lessons = update_navigation(lessons, course.list_assignments(), read_policy(course).week_order)
    files = packaging.add_prefix("inferlab/material/lessons", lessons)
    modules = list_imported_packages(lessons)
    for assignment in assignments:
        prefix = f"inferlab/material/homework/{assignment}"
        released_files = check_release_directory(course, assignment)
        files |= packaging.add_prefix(prefix, released_files)
        # Students need what the model solution imports, but not what a hidden test does.
        cells = (cell for template in load_spec(course, assignment).templates for cell in template.cells)
        modules |= list_imported_packages(released_files, (c.model_source for c in cells if c.kind == "code"))
        if not is_released(course, assignment):
            lines.append(f"{assignment} was edited after its release. The kit has the release.")
        if is_published(course, assignment):
            files |= packaging.add_prefix(prefix, read_solutions(course, assignment))
            lines.append(f"It has the solutions to {assignment}, which you have published.")
    dependencies = find_dependencies(modules)
    files |= _build_package_files(dependencies.versions)
    lines += dependencies.format_warnings()
    shutil.rmtree(output_directory / "inferlab", ignore_errors=True)
    for name, content in ({KIT_MARKER_FILE: b""} | files).items():
        write_atomic(output_directory / name, content)
    if excluded := [assignment for assignment in course.list_assignments() if assignment not in assignments]:
        lines.append(f"Left out: {', '.join(excluded)}. Add one with --include.")
    if is_shipped_material(course):
        lines.append("This course has the public practice seed. Start a real term with `inferlab init DIR`.")
    return [f"The kit has the library, the lessons and {', '.join(assignments) or 'no homework'}.", *lines]


def _select_assignments(course: Course, include: Sequence[str], through: str | None) -> list[str]:
    homework = sort_by_week(
        list(filter(HOMEWORK_NAME.fullmatch, course.list_assignments())), read_policy(course).week_order
    )
    if through:
        if through not in homework:
            raise UserError(f"--through takes a homework: {', '.join(homework)}.")
        homework = homework[: homework.index(through) + 1]
    for assignment in include:
        if not course.get_release_directory(assignment).is_dir():
            raise UserError(f"{assignment} is not released. Run `inferlab release {assignment}`.")
    return list(dict.fromkeys([*(a for a in homework if course.get_release_directory(a).is_dir()), *include]))


def _read_lessons(course: Course) -> tuple[Files, list[str]]:
    """Return the lessons' files, and a line for each that is left out for what it shows of an assignment."""
    directory = course.get_source_directory("lessons")
    if not (files := packaging.read_visible_files(directory)):
        return {}, []
    sources = (read_source(course, assignment) for assignment in course.list_assignments())
    notebooks = (item for source in sources for item in select_source_notebooks(source).items())
    hidden = HiddenContent.from_notebooks(course, notebooks)
    # A lesson teaches the same formulas as the homework, so only a whole, long passage counts as a copy.
    patterns = hidden.build_patterns(distinctive_only=True)
    stems = "|".join(map(re.escape, hidden.notebook_stems))
    for name in (name for name in files if name.endswith(".ipynb") and not is_declared_public(course, name)):
        is_copy = re.search(rf"(^|/)({stems})([-_. ].*)?\.ipynb$", name) or SOLUTION_FLAG.search(files[name])
        if is_copy or is_leaking_notebook(files[name], hidden, patterns):
            raise UserError(
                f"{directory / name} is a copy of an assignment, or shows a solution, a hidden test or "
                f"a rubric of one. Move it out of {directory}."
            )
    withheld = find_withheld_files(course, files, hidden)
    lines = [
        f"Left out: lessons/{name}, as {WITHHOLDING_MESSAGES[file.reason]}."
        for name, file in withheld.items()
    ]
    return {name: data for name, data in files.items() if name not in withheld}, lines


def _build_package_files(imported_versions: dict[str, str]) -> Files:
    required = packaging.read_requirements()
    requirements = {name: f"{name}>={version}" for name, version in imported_versions.items()}
    requirements |= {name: required[name] for name in STUDENT_REQUIREMENTS}
    # The time makes each kit newer than the last, for installers that go by the version.
    version = f"{metadata.version('inferlab')}+kit.{datetime.now(UTC):%Y%m%d%H%M%S}"
    project = PYPROJECT.format(version=version, dependencies=json.dumps(sorted(requirements.values())))
    return packaging.read_package_files(packaging.STUDENT_PACKAGES) | {
        "pyproject.toml": project.encode(),
        "README.md": packaging.read_template("kit_readme.md"),
        "inferlab/__main__.py": packaging.read_template("kit_main.py"),
    }
