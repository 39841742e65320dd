"""Routes nbgrader's own commands, and the formgrader's buttons, to this engine.

nbgrader's converter classes are hard-coded in its commands. Its settings can swap single steps, but it
drops a renamed notebook and stops at an unreadable one before any step runs, and its loop is serial. So
we wrap ``start``. The wrapper acts only in a course whose configuration asks for it.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from traitlets.config.loader import Config, LazyConfigValue
lazy from nbgrader.converters import NbGraderException

from inferlab.common.errors import UserError
from inferlab.common.submission_files import SECRET_FILE
from inferlab.coursedir.configuration import load_config, rename_outdated_settings
from inferlab.coursedir.course import Course, get_default_db_url
lazy from inferlab.authoring.release import (
    check_release_directory,
    describe_withheld_files,
    format_change_warning,
    release_assignment,
)
lazy from inferlab.course.assignment_grades import CourseGrades
lazy from inferlab.course.page_updates import PageUpdate, update_pages
lazy from inferlab.coursedir.conversion import run_convert_hook
lazy from inferlab.coursedir.spec_loading import load_spec, select_notebooks
lazy from inferlab.grading.batch import grade_assignment
lazy from inferlab.grading.feedback_selection import ALL, list_unselected_pages, read_selection, select_pages
lazy from inferlab.storage.groups import read_groups
lazy from inferlab.storage.recording import format_changes

type Method = Callable[[Any], None]


def use_inferlab(config: Any) -> None:
    """Call this in ``nbgrader_config.py``."""
    config.Inferlab.engine = True
    if converters := sys.modules.get("nbgrader.converters"):  # absent when inferlab reads the file
        _override_method(converters.Autograde, "start", partial(_convert, _autograde))
        _override_method(converters.GenerateFeedback, "start", partial(_convert, _generate_feedback))
        _override_method(converters.GenerateAssignment, "start", partial(_convert, _generate_assignment))
    if coursedir := sys.modules.get("nbgrader.coursedir"):  # nbgrader's default URL does not quote the path
        coursedir.CourseDirectory._db_url_default = lambda self: get_default_db_url(
            Path(self.root).absolute()
        )
    if exchange := sys.modules.get("nbgrader.exchange.default"):
        _override_method(exchange.ExchangeReleaseFeedback, "copy_files", _release_feedback)
        _override_method(exchange.ExchangeReleaseAssignment, "copy_files", _release_to_exchange)


def _override_method(cls: type, name: str, override: Callable[[Any, Course, Method], None]) -> None:
    """Route a method to ``override``, which also gets the original, in courses that use inferlab."""
    method = getattr(cls, name)
    original = getattr(method, "original", method)  # a configuration file can be read several times

    def wrapper(step: Any) -> None:
        if step.config.Inferlab.get("engine", False):
            override(step, _open_course(step), original)
        else:
            original(step)

    wrapper.original = original  # type: ignore[attr-defined]
    setattr(cls, name, wrapper)


def _open_course(step: Any) -> Course:
    """nbgrader reads a file several times, and so repeats each ``c.X.y.append(...)``. Apply each once."""
    root, config = Path(step.coursedir.root), deepcopy(step.config)
    rename_outdated_settings(config)  # each command renames only its own
    file_config = load_config(root)[1]
    config.HTMLExporter = file_config.HTMLExporter  # the formgrader and GenerateFeedback add their templates
    for name, section in file_config.items():
        if isinstance(section, Config):
            appended = {key: value for key, value in section.items() if isinstance(value, LazyConfigValue)}
            config[name] = Config({**config.get(name, {}), **appended})
    return Course(root, config)


def _convert(
    action: Callable[[Any, Course, str], None], converter: Any, course: Course, original: Method
) -> None:
    """Call ``action``, and not ``original``, on each assignment that the command names."""
    pattern = converter.coursedir.assignment_id
    try:
        for name in _filter_names(course.list_assignments(), pattern) or [course.require_assignment(pattern)]:
            action(converter, course, name)
    except UserError as error:
        converter.log.error(str(error))
        raise NbGraderException(str(error)) from error


def _release_feedback(step: Any, course: Course, original: Method) -> None:
    """Update the pages, and exclude submissions from outside the exchange, on which ``original`` crashes."""
    name = step.coursedir.assignment_id
    try:
        ungraded_ids = _update_pages(course, course.require_assignment(name), None).ungraded_ids
    except UserError as error:
        step.fail(str(error))
    if ungraded_ids:
        step.log.warning("No feedback until they are autograded: %s.", ", ".join(ungraded_ids))
    groups = read_groups(course, name)
    member_ids = {
        s for submitter_id in course.list_submitters(name) for s in groups.get_member_ids(submitter_id)
    }
    external_ids = [
        student_id
        for student_id in sorted(member_ids)
        if not (course.get_directory("submitted", student_id, name) / SECRET_FILE).exists()
    ]
    if external_ids:
        step.log.warning(
            "Not submitted through the exchange: %s. Use `inferlab export %s --feedback` for them.",
            ", ".join(external_ids),
            name,
        )
    spec, selection = load_spec(course, name), read_selection(course, name)
    student_ids = _filter_names(sorted(member_ids - set(external_ids)), step.coursedir.student_id or ALL)
    unselected = [page for s in student_ids for page in list_unselected_pages(course, spec, s, selection)]
    if unselected:
        step.log.warning(
            "%d pages, such as %s, are not released: `generate_feedback` has not been run for them.",
            len(unselected),
            unselected[0],
        )
    with _link_feedback(step, course, student_ids, set(unselected)):
        original(step)


@contextmanager
def _link_feedback(step: Any, course: Course, student_ids: list[str], omitted: set[Path]) -> Iterator[None]:
    """Point ``step``, which releases every page that it finds, at links to those that it should."""
    coursedir, structure = step.coursedir, step.coursedir.directory_structure
    with TemporaryDirectory(dir=course.cache_directory) as directory:
        for student_id in student_ids:
            Path(directory, student_id).mkdir()
            for path in (
                set(course.get_directory("feedback", student_id, coursedir.assignment_id).glob("*")) - omitted
            ):
                Path(directory, student_id, path.name).symlink_to(path)
        coursedir.directory_structure = str(Path(directory).relative_to(course.root) / "{student_id}")
        try:
            step.init_src()
            yield
        finally:
            coursedir.directory_structure = structure
            step.init_src()


def _release_to_exchange(step: Any, course: Course, original: Method) -> None:
    """Check ``release/`` first, since it may have been edited and ``original`` copies all of it."""
    try:
        check_release_directory(course, step.coursedir.assignment_id)
    except UserError as error:
        step.fail(str(error))
    original(step)


def _filter_names(names: list[str], pattern: str) -> list[str]:
    return [name for name in names if name == pattern or fnmatchcase(name, pattern)]


def _select_student_ids(converter: Any, course: Course, assignment: str) -> list[str] | None:
    pattern = converter.coursedir.student_id
    return None if pattern == "*" else _filter_names(course.list_submitters(assignment), pattern) or [pattern]


def _autograde(converter: Any, course: Course, assignment: str) -> None:
    is_isolated = course.get_setting("Inferlab.sandbox", True)
    students = _select_student_ids(converter, course, assignment)
    summary = grade_assignment(
        course,
        assignment,
        students=students,
        force=converter.force,
        isolation="required" if is_isolated else "off",
    )
    converter.log.info(
        "inferlab graded %d of %d submissions of %s", summary.run_count, len(summary.student_ids), assignment
    )
    for warning in summary.warnings:
        converter.log.warning(warning)
    for line in format_changes(summary.changes):
        converter.log.info("Changed: %s", line)
    try:
        _update_pages(course, assignment, students)
    except UserError as error:  # the scores are recorded, whatever is wrong with the policy
        converter.log.warning("The feedback pages lack late penalties: %s", error)


def _generate_feedback(converter: Any, course: Course, assignment: str) -> None:
    student_ids = _select_student_ids(converter, course, assignment)
    for student_id in student_ids or course.list_submitters(assignment):
        run_convert_hook(course, "GenerateFeedback", "pre", assignment, student_id)
    update = _update_pages(course, assignment, student_ids)
    for student_id in update.updated_ids:
        run_convert_hook(course, "GenerateFeedback", "post", assignment, student_id)
    names = [ALL]
    if converter.coursedir.notebook_id != ALL:
        names = select_notebooks(course, load_spec(course, assignment))
    if update.updated_ids:
        select_pages(course, assignment, update.updated_ids if student_ids else [ALL], names)
    if update.ungraded_ids:
        raise UserError(
            f"{len(update.ungraded_ids)} submissions of {assignment}, such as {update.ungraded_ids[0]}'s, "
            "have not been graded since the work or the tests last changed, so they have no feedback. "
            "Autograde them."
        )
    if not update.updated_ids:
        raise UserError(f"Nothing has been graded for {assignment}. Autograde it first.")
    converter.log.info(
        "inferlab's feedback on %s is up to date for %d students", assignment, len(update.updated_ids)
    )


def _update_pages(course: Course, assignment: str, students: list[str] | None) -> PageUpdate:
    return update_pages(CourseGrades(course), assignment, students)


def _generate_assignment(converter: Any, course: Course, assignment: str) -> None:
    directory = course.get_release_directory(assignment)
    names = ["."]
    if converter.coursedir.notebook_id != "*":
        spec = load_spec(course, assignment, include_unreleased=True)
        names = [f"{name}.ipynb" for name in select_notebooks(course, spec)]
    if all((directory / name).exists() for name in names) and not converter.force:
        converter.log.info("Skipping existing assignment: %s", directory)
        return
    if changed := release_assignment(course, assignment):
        converter.log.warning(format_change_warning(assignment, changed))
    for line in describe_withheld_files(course, assignment):
        converter.log.warning(line)
