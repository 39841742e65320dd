"""Student copies of an assignment."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

lazy import nbformat
lazy from nbgrader.utils import compute_checksum

from inferlab.authoring.leaks import find_leaks, is_delimiter, is_leaking_notebook
from inferlab.common.atomic import write_atomic
from inferlab.common.errors import UserError
from inferlab.common.submission_files import Files
from inferlab.coursedir.conversion import run_convert_hook, set_permissions
from inferlab.coursedir.course import Course, get_material_directory
from inferlab.coursedir.hidden_content import read_cells
from inferlab.coursedir.locking import lock_course
from inferlab.coursedir.source_files import (
    is_source_notebook,
    list_unreleased_notebooks,
    read_directory,
    read_source,
)
from inferlab.coursedir.spec_loading import load_spec, select_notebooks
from inferlab.coursedir.term import TERM_FILE, format_term_file
from inferlab.coursedir.withholding import (
    find_withheld_files,
    is_declared_public,
    read_hidden_content,
)
from inferlab.homework.identity import PRACTICE_SEED
from inferlab.notebooks.spec import AssignmentSpec, WithholdingReason
from inferlab.notebooks.variants import SETUP_CALL, VariantStamp, read_stamp, serialize_stamp
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_schema import ASSIGNMENT
from inferlab.storage.question_definition import define_questions

WITHHOLDING_MESSAGES = {
    WithholdingReason.HIDDEN_CONTENT: "it contains a solution, a hidden test or a rubric",
    WithholdingReason.BACKUP: "it is a backup, or an editor's or version control's file",
    WithholdingReason.EXPORT: "it is named like an export of a source notebook",
    WithholdingReason.SOLUTION_NAME: "it is named like a solution or a rubric",
    WithholdingReason.HIDDEN_REFERENCE: "only a hidden test, a model answer or a rubric refers to it",
    WithholdingReason.UNREADABLE: "its content cannot be searched for solutions",
}


def build_released_files(spec: AssignmentSpec, make_up_seed: str | None = None) -> Files:
    files = dict(spec.public_files)
    for template in spec.templates:
        notebook = nbformat.from_dict(template.build_notebook())
        if make_up_seed:
            _replace_seed(notebook, make_up_seed)
        files[f"{template.name}.ipynb"] = f"{nbformat.writes(notebook)}\n".encode()
    return files


def _replace_seed(notebook: Any, seed: str) -> None:
    """The version and the digests stay: they identify the code that draws the parameters."""
    if stamp := read_stamp(notebook.metadata, []):
        stamp = replace(stamp, seed=seed)
        notebook.metadata["inferlab"] = serialize_stamp(stamp)
        for cell in notebook.cells:
            if cell.metadata.get("nbgrader", {}).get("locked") and SETUP_CALL.search(cell.source):
                cell.source = stamp.write_into(cell.source)
                cell.metadata.nbgrader["checksum"] = compute_checksum(cell)


def get_sitting_directory(course: Course, assignment: str, number: int) -> Path:
    """It is outside ``release/``, so that no kit or exchange gives it to the whole class."""
    return course.root / "make-up" / assignment / f"sitting-{number}"


def release_assignment(course: Course, assignment: str) -> list[str]:
    """Write the release and the gradebook's questions. Return the names of changed parameters."""
    with lock_course(course):
        run_convert_hook(course, "GenerateAssignment", "pre", assignment, ".")
        spec = load_spec(course, assignment, include_unreleased=True)
        require_private_seed(course, spec)
        if leaks := find_leaks(course, spec):
            raise UserError(
                f"{assignment} would show hidden material in {leaks[0]}. Put that material between BEGIN and "
                f"END lines, or move it out of {spec.directory}."
            )
        directory = course.get_release_directory(assignment)
        changed = list_changed_parameters(course, spec)
        files = build_released_files(spec)
        selected = [f"{name}.ipynb" for name in select_notebooks(course, spec)]
        _check_assignment_exists(course, assignment)
        _remove_other_entries(directory, files)
        for name in [*spec.public_files, *selected]:
            write_atomic(directory / name, files[name])
        unreleased_names = list_unreleased_notebooks(course, assignment, files)
        spec.templates = [t for t in spec.templates if f"{t.name}.ipynb" not in unreleased_names]
        if not course.get_setting("GenerateAssignment.no_database", False):
            with Gradebook(course) as gradebook:
                define_questions(gradebook, spec)
        set_permissions(course, "GenerateAssignment", directory)
        _write_sittings(course, spec)
        run_convert_hook(course, "GenerateAssignment", "post", assignment, ".")
    return changed


def _check_assignment_exists(course: Course, assignment: str) -> None:
    if course.get_setting("GenerateAssignment.create_assignment", True) or course.get_setting(
        "GenerateAssignment.no_database", False
    ):
        return
    with Gradebook(course) as gradebook:
        if not gradebook.select_rows(ASSIGNMENT, name=assignment):
            raise UserError(
                f"{assignment} is not in the gradebook, and c.GenerateAssignment.create_assignment is False. "
                f"Run `nbgrader db assignment add {assignment}`."
            )


def list_changed_parameters(course: Course, spec: AssignmentSpec) -> list[str]:
    """Return the parameters in which ``spec`` differs from the assignment's release."""
    return [
        name
        for template in spec.templates
        if (
            before := _read_released_stamp(course.get_release_directory(spec.name) / f"{template.name}.ipynb")
        )
        and (after := read_stamp(template.metadata, []))
        for name in before.list_changed_parameters(after)
    ]


def remove_orphaned_releases(course: Course) -> list[str]:
    """Remove each release that inferlab stamped and whose source directory is gone. Return their names."""
    names = [
        directory.name
        for directory in sorted(course.get_release_directory("*").parent.glob("*"))
        if not (directory.is_symlink() or course.get_source_directory(directory.name).exists())
        and any(
            stamp and stamp.assignment == directory.name
            for stamp in map(_read_released_stamp, directory.glob("*.ipynb"))
        )
    ]
    for name in names:
        shutil.rmtree(course.get_release_directory(name))
    return names


def _write_sittings(course: Course, spec: AssignmentSpec) -> None:
    for number, seed in enumerate(spec.make_up_ids, start=1):
        directory, files = get_sitting_directory(course, spec.name, number), build_released_files(spec, seed)
        _remove_other_entries(directory, files)
        for name, content in files.items():
            write_atomic(directory / name, content)


def _remove_other_entries(directory: Path, files: Files) -> None:
    """Remove whatever is not part of the release. A link is removed itself, and never followed."""
    expected = {directory / name for name in files}
    parents = {parent for path in expected for parent in path.parents}
    for path in sorted(directory.rglob("*"), reverse=True):
        if path.is_symlink() or (not path.is_dir() and path not in expected):
            path.unlink()
        elif path.is_dir() and path not in parents:
            path.rmdir()


def _read_released_stamp(path: Path) -> VariantStamp | None:
    try:
        return read_stamp(json.loads(path.read_bytes()).get("metadata"), [])
    except FileNotFoundError, ValueError:
        return None


def is_shipped_material(course: Course) -> bool:
    """Return whether the course is inferlab's own, as installed or as a checkout of its repository."""
    return (
        course.root.resolve() == get_material_directory().resolve()
        or (course.root / "lib/inferlab/grading").is_dir()
    )


def require_private_seed(course: Course, spec: AssignmentSpec) -> None:
    """Refuse per-student numbers from the public seed, for which ``inferlab practice`` gives the keys."""
    has_variants = any(read_stamp(template.metadata, []) for template in spec.templates)
    if not has_variants or course.seed != PRACTICE_SEED or is_shipped_material(course):
        return
    raise UserError(
        f"{spec.name} gives each student their own numbers, but {course.root / TERM_FILE} is missing or "
        "has the public practice seed. Restore the file, or write this in it, which keeps the seeds of "
        f"released notebooks:\n{format_term_file(read_released_seeds(course))}"
    )


def read_released_seeds(course: Course) -> dict[str, str]:
    """Return the seed in each assignment's release, unless it is the practice seed."""
    return {
        name: stamp.seed
        for name in course.list_assignments()
        for stamp in map(_read_released_stamp, course.get_release_directory(name).glob("*.ipynb"))
        if stamp and stamp.seed != PRACTICE_SEED
    }


def check_release_directory(course: Course, assignment: str) -> Files:
    """Return the files in ``release/``, which may have been edited, unless one shows hidden content."""
    directory = course.get_release_directory(assignment)
    spec = load_spec(course, assignment, include_unreleased=True)
    require_private_seed(course, spec)
    # Jupyter makes a checkpoint when a released notebook is opened. Neither a kit nor the exchange copies it.
    files = read_directory(directory, lambda name: name == ".ipynb_checkpoints", follow_symlinks=True)
    expected = {} if find_leaks(course, spec) else build_released_files(spec)
    changed = {name: data for name, data in files.items() if data != expected.get(name)}
    if leaking := _find_leaking_files(course, read_source(course, assignment), changed):
        raise UserError(
            f"{directory / leaking[0]} shows a solution, a hidden test or a rubric, or is a copy that may. "
            f"Run `inferlab release {assignment}`."
        )
    stamps = filter(
        None, (_read_released_stamp(directory / name) for name in filter(is_source_notebook, files))
    )
    if course.seed != PRACTICE_SEED and any(stamp.seed == PRACTICE_SEED for stamp in stamps):
        raise UserError(f"{directory} has the public practice seed. Run `inferlab release {assignment}`.")
    return files


def _find_leaking_files(course: Course, source: Files, released: Files) -> list[str]:
    if not released:
        return []
    hidden = read_hidden_content(course, source)
    patterns = hidden.build_patterns(distinctive_only=False)
    notebooks = [
        name
        for name, data in released.items()
        if name.endswith(".ipynb")
        and not is_declared_public(course, name)
        and (_is_solved(data) or is_leaking_notebook(data, hidden, patterns))
    ]
    support = {name: data for name, data in released.items() if not name.endswith(".ipynb")}
    return notebooks + sorted(find_withheld_files(course, source | support).keys() & support.keys())


def _is_solved(notebook: bytes) -> bool:
    """Return whether a notebook has outputs, delimiters or an answer cell that is not its released stub."""
    for cell in read_cells(notebook):
        tags = cell.get("metadata", {}).get("nbgrader", {})
        if cell.get("outputs") or any(map(is_delimiter, cell["source"].split("\n"))):
            return True
        if tags.get("solution") and tags.get("checksum") != compute_checksum(nbformat.from_dict(cell)):
            return True
    return False


def describe_withheld_files(course: Course, assignment: str) -> list[str]:
    """Return a line for each source file that was not released; a backup directory gets one in all."""
    lines = dict[str, str]()
    for name, file in load_spec(course, assignment).withheld.items():
        is_backup_directory = file.reason == WithholdingReason.BACKUP and name.startswith(".")
        lines[name.partition("/")[0] if is_backup_directory else name] = WITHHOLDING_MESSAGES[file.reason]
    return [f"Not released: {name}, as {message}." for name, message in lines.items()]


def format_change_warning(assignment: str, changed: list[str]) -> str:
    return (
        f"This may change students' numbers in {assignment}: {', '.join(changed)}. Anyone who has the "
        "earlier release and loses points will need manual review."
    )


def is_released(course: Course, assignment: str) -> bool:
    """Return whether ``release/`` has the files that the current source generates."""
    directory = course.get_release_directory(assignment)
    if not directory.is_dir():
        return False
    spec = load_spec(course, assignment, include_unreleased=True)
    notebooks = {f"{template.name}.ipynb": template.build_notebook() for template in spec.templates}
    if not all((directory / name).is_file() for name in spec.public_files | notebooks):
        return False
    # Comparing the JSON spares importing nbformat, which is needed only for the lines that it splits.
    has_same_json = all(_read_notebook(directory / name) == notebook for name, notebook in notebooks.items())
    expected = spec.public_files if has_same_json else build_released_files(spec)
    return all((directory / name).read_bytes() == content for name, content in expected.items())


def _read_notebook(path: Path) -> object:
    """Return a notebook with each cell's source as one string, or None if it is invalid."""
    content = path.read_bytes()
    return json.loads(content) | {"cells": cells} if (cells := read_cells(content)) else None
