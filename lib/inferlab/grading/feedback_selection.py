"""Which pages ``nbgrader release_feedback`` releases.

nbgrader releases those that ``generate_feedback`` has written. Here grading writes every page, so a file
records which ones that command has selected. Until it first runs, all are selected.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from inferlab.common.atomic import write_atomic
from inferlab.coursedir.course import Course
from inferlab.notebooks.spec import AssignmentSpec

ALL = "*"

type Selection = set[tuple[str, str]]  # student ids with notebook names; either can be ALL


def select_pages(course: Course, assignment: str, student_ids: Iterable[str], names: list[str]) -> None:
    selection = read_selection(course, assignment) or set()
    selection |= {(student_id, name) for student_id in student_ids for name in names}
    write_atomic(_get_path(course, assignment), json.dumps(sorted(selection)).encode())


def read_selection(course: Course, assignment: str) -> Selection | None:
    with suppress(FileNotFoundError):
        return {(student, name) for student, name in json.loads(_get_path(course, assignment).read_bytes())}
    return None


def list_unselected_pages(
    course: Course, spec: AssignmentSpec, student_id: str, selection: Selection | None
) -> list[Path]:
    """Return a student's pages outside ``selection``, with their copies for a renamed notebook."""
    if selection is None or selection & {(ALL, ALL), (student_id, ALL)}:
        return []
    names = {template.name for template in spec.templates}
    selected_names = {name for name in names if selection & {(ALL, name), (student_id, name)}}
    pages = sorted(course.get_directory("feedback", student_id, spec.name).glob("*.html"))
    selected_contents = {page.read_bytes() for page in pages if page.stem in selected_names}
    return [page for page in pages if page.read_bytes() not in selected_contents]


def _get_path(course: Course, assignment: str) -> Path:
    return course.get_step_directory("feedback") / f".{assignment}-selection.json"
