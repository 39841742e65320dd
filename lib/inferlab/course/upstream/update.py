"""``inferlab update``: merges the installed material into a course, one lesson or assignment at a time."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import groupby
from pathlib import Path

from inferlab.authoring.release import is_released, list_changed_parameters, release_assignment
from inferlab.common.atomic import write_atomic
from inferlab.common.errors import UserError
from inferlab.common.submission_files import Files
from inferlab.course.upstream.manifest import (
    MANIFEST_FILE,
    Manifest,
    build_manifest,
    compute_digests,
    read_manifest,
    read_shipped_files,
    serialize_manifest,
)
from inferlab.course.upstream.merge import is_mergeable, list_conflicts, merge_notebook
from inferlab.coursedir.course import NON_ASSIGNMENT_DIRECTORIES, Course
from inferlab.coursedir.freshness import compute_source_hash
from inferlab.coursedir.locking import lock_course
from inferlab.coursedir.source_files import read_source
from inferlab.coursedir.spec_loading import load_spec
from inferlab.notebooks.spec import NotebookTemplate
lazy from inferlab.coursedir.template_building import build_templates


class UpdateOutcome(Enum):
    ADDED = auto()
    UPDATED = auto()
    MERGED = auto()  # with local edits
    # In the other cases, nothing was written.
    CONFLICT = auto()
    INVALID = auto()
    CHANGES_NUMBERS = auto()
    CHANGES_QUESTIONS = auto()
    CHANGES_SCORING = auto()


APPLIED_OUTCOMES = (UpdateOutcome.ADDED, UpdateOutcome.UPDATED, UpdateOutcome.MERGED)


@dataclass
class Update:
    """The change to one assignment, or to one file of the lessons."""

    name: str
    outcome: UpdateOutcome
    details: list[str] = field(default_factory=list)  # the cells, parameters or questions concerned
    files: Files = field(default_factory=dict)  # by path under source/

    @property
    def is_assignment(self) -> bool:
        return "/" not in self.name


def update_course(
    course: Course,
    *,
    accepted: Collection[str] = (),
    keep_edits: bool = False,
    shipped: Files | None = None,
) -> Iterator[Update]:
    """Apply each upstream change that is safe, and yield what became of each.

    An assignment in ``accepted`` is updated even if its numbers, questions or scoring change. With
    ``keep_edits``, the local side wins each conflict. ``shipped`` defaults to the installed material.
    """
    shipped = read_shipped_files() if shipped is None else shipped
    base, upstream = read_manifest(course), build_manifest(shipped)
    if not any(_get_path(course, name).exists() for name in base):
        raise UserError(f"{course.root} has none of inferlab's material, so there is nothing to update.")
    changed = [
        name for name in sorted(shipped) if list(upstream[name].items()) != list(base.get(name, {}).items())
    ]
    for unit, group in groupby(changed, _get_unit_name):
        files = {name: shipped[name] for name in group}
        update = _plan_update(course, unit, files, base, keep_edits=keep_edits)
        needs_release = False
        if update.files and update.is_assignment and update.outcome in APPLIED_OUTCOMES:
            try:
                update = _check_assignment(course, update, is_accepted=unit in accepted)
                needs_release = _is_release_replaceable(course, update)
            except UserError as error:
                update = Update(unit, UpdateOutcome.INVALID, [str(error)])
        if update.outcome in APPLIED_OUTCOMES:
            base |= {name: upstream[name] for name in files}
            _write_update(course, update, base)
            if needs_release:
                release_assignment(course, unit)
        if update.files or update.outcome not in APPLIED_OUTCOMES:
            yield update


def _get_unit_name(name: str) -> str:
    """An assignment's files change together, since its keys can depend on any of them."""
    directory = name.partition("/")[0]
    return name if directory in NON_ASSIGNMENT_DIRECTORIES else directory


def _get_path(course: Course, name: str) -> Path:
    directory, _, relative_path = name.partition("/")
    return course.get_source_directory(directory) / relative_path


def _plan_update(course: Course, unit: str, shipped: Files, base: Manifest, *, keep_edits: bool) -> Update:
    is_known = any(_get_unit_name(name) == unit for name in base)
    update = Update(unit, UpdateOutcome.UPDATED if is_known else UpdateOutcome.ADDED)
    is_present = _get_path(course, unit).exists()
    if is_known and not is_present:  # the instructor dropped it
        return update
    for name, content in shipped.items():
        path, base_digests = _get_path(course, name), base.get(name, {})
        if not path.exists():
            if is_present and not is_known:  # the instructor's own assignment has this name
                update.details.append(name)
            elif name not in base:
                update.files[name] = content
            continue
        local_content, upstream = path.read_bytes(), compute_digests(name, content)
        local = compute_digests(name, local_content)
        if list(local.items()) == list(upstream.items()):
            continue
        if is_mergeable(base_digests, local):
            update.files[name] = merge_notebook(base_digests, local, local_content, content)
            update.details += _describe_cells(list_conflicts(base_digests, local, upstream), local_content)
            if list(local.items()) != list(base_digests.items()):
                update.outcome = UpdateOutcome.MERGED
        elif local == base_digests:
            update.files[name] = content
        else:
            update.details.append(name)
    return (
        Update(unit, UpdateOutcome.CONFLICT, update.details) if update.details and not keep_edits else update
    )


def _describe_cells(cell_ids: list[str], notebook: bytes) -> list[str]:
    numbers = {cell["id"]: number for number, cell in enumerate(json.loads(notebook)["cells"], start=1)}
    return [f"cell {numbers[i]}" if i in numbers else "a cell that you deleted" for i in cell_ids]


def _check_assignment(course: Course, update: Update, *, is_accepted: bool) -> Update:
    """Hold back a change to what students may already have, or to scores that are already recorded."""
    name = update.name
    if update.outcome is UpdateOutcome.ADDED:
        return update
    files = read_source(course, name) | {path.partition("/")[2]: data for path, data in update.files.items()}
    templates = build_templates(course, name, files)
    has_submissions = bool(course.list_submitters(name))
    if is_accepted or not (has_submissions or course.get_release_directory(name).is_dir()):
        return update
    spec = load_spec(course, name, include_unreleased=True)
    if parameters := list_changed_parameters(course, replace(spec, templates=templates)):
        return Update(name, UpdateOutcome.CHANGES_NUMBERS, parameters)
    # The templates were built beside the old data files, so the digests cannot show a change to those.
    if data_files := [path for path in update.files if not path.endswith(".ipynb")]:
        return Update(name, UpdateOutcome.CHANGES_NUMBERS, data_files)
    if questions := _list_questions(templates) ^ _list_questions(spec.templates):
        return Update(name, UpdateOutcome.CHANGES_QUESTIONS, sorted({grade_id for grade_id, _ in questions}))
    if has_submissions and compute_source_hash(course, name, files) != spec.source_hash:
        return Update(name, UpdateOutcome.CHANGES_SCORING)
    return update


def _list_questions(templates: list[NotebookTemplate]) -> set[tuple[str, float]]:
    return {(cell.name or "", cell.points) for t in templates for cell in t.cells if cell.is_question}


def _is_release_replaceable(course: Course, update: Update) -> bool:
    """Return whether the assignment is released, and has no local edit that is still unreleased."""
    if update.outcome is UpdateOutcome.MERGED:
        return is_released(course, update.name)
    return update.outcome is UpdateOutcome.UPDATED and course.get_release_directory(update.name).is_dir()


def _write_update(course: Course, update: Update, base: Manifest) -> None:
    """The manifest is written last. After an interruption, a cell that equals upstream's is no conflict."""
    with lock_course(course):
        for name, content in update.files.items():
            write_atomic(_get_path(course, name), content)
        write_atomic(course.root / MANIFEST_FILE, serialize_manifest(base))
