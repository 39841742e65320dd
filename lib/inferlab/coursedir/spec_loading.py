"""Loads an assignment's specification from its source directory, through a cache."""

import json
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from inferlab.common.atomic import write_atomic
from inferlab.common.errors import UserError
from inferlab.common.hashing import compute_hash
from inferlab.common.submission_files import Files
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.timeouts import compute_cell_timeouts
from inferlab.coursedir.freshness import compute_build_hash, compute_source_hash, compute_tests_hash
from inferlab.coursedir.source_files import is_source_notebook, list_unreleased_notebooks, read_source
from inferlab.coursedir.term import read_term
from inferlab.coursedir.withholding import load_withheld_files
from inferlab.notebooks.spec import AssignmentSpec, NotebookTemplate, parse_templates, serialize_templates
lazy from inferlab.coursedir.kernelspec import compute_kernel_hash
lazy from inferlab.coursedir.template_building import build_templates

KERNEL_HASH_SUFFIX = ".kernel.json"


def load_spec(
    course: Course,
    assignment: str,
    *,
    cached: bool = True,
    include_unreleased: bool = False,
    check_kernel: bool = False,
) -> AssignmentSpec:
    """Return the spec that the current source defines. It is cached, as building imports nbgrader.

    With ``check_kernel``, tests that AUTOTEST generated in another kernel are generated again.
    """
    files = read_source(course, assignment)
    source_hash = compute_source_hash(course, assignment, files)
    tests_hash = compute_tests_hash(source_hash)
    build_hash = compute_hash(compute_build_hash(course, files), course.get_seed(assignment))
    path = course.cache_directory / assignment / f"templates-{build_hash}.json"
    templates = _load_templates(course, assignment, files, path if cached else None, check_kernel)
    if not include_unreleased:
        unreleased_names = list_unreleased_notebooks(course, assignment, files)
        templates = [template for template in templates if f"{template.name}.ipynb" not in unreleased_names]
    withheld = load_withheld_files(course, files, path.with_suffix(".withheld.json") if cached else None)
    support_files = {
        name: content
        for name, content in files.items()
        if not name.endswith(".ipynb") and (name not in withheld or withheld[name].is_used_in_kernel)
    }
    student_owned_files = course.get_setting("Autograde.exclude_overwriting", {}).get(assignment, [])
    directory = course.get_source_directory(assignment)
    return AssignmentSpec(
        assignment,
        directory,
        templates,
        support_files,
        student_owned_files,
        source_hash,
        tests_hash,
        withheld,
        {sitting.seed: sitting.student_ids for sitting in read_term(course.root).list_sittings(assignment)},
        compute_cell_timeouts(course, templates, files),
    )


def select_notebooks(course: Course, spec: AssignmentSpec) -> list[str]:
    """Return the names of the notebooks that nbgrader's ``--notebook`` selects; by default, all."""
    pattern = course.get_setting("CourseDirectory.notebook_id", "*")
    names = [template.name for template in spec.templates]
    if not (selected := [name for name in names if name == pattern or fnmatchcase(name, pattern)]):
        raise UserError(f"No notebook of {spec.name} matches {pattern!r}. Choose from: {', '.join(names)}.")
    return selected


def _load_templates(
    course: Course, assignment: str, files: Files, cache_path: Path | None, check_kernel: bool
) -> list[NotebookTemplate]:
    if cache_path:
        with suppress(FileNotFoundError, ValueError):  # a power failure can leave it empty
            templates = parse_templates(cache_path.read_bytes())
            if not check_kernel or not _has_autotests(course, files):
                return templates
            kernel_hash = cache_path.with_suffix(KERNEL_HASH_SUFFIX).read_text()
            if json.loads(kernel_hash) == compute_kernel_hash(course, assignment, templates):
                return templates
    templates = build_templates(course, assignment, files)
    if cache_path:
        for path in cache_path.parent.glob("*.json"):
            if not path.name.startswith("master-"):  # format 1's cache, which its migration reads
                path.unlink(missing_ok=True)
        content = serialize_templates(templates)
        write_atomic(cache_path, content.encode(), durable=False)
        if _has_autotests(course, files):
            content = json.dumps(compute_kernel_hash(course, assignment, templates))
            write_atomic(cache_path.with_suffix(KERNEL_HASH_SUFFIX), content.encode(), durable=False)
    return templates


def _has_autotests(course: Course, files: Files) -> bool:
    delimiter = course.get_setting("InstantiateTests.autotest_delimiter", "AUTOTEST").encode()
    return any(delimiter in content for name, content in files.items() if is_source_notebook(name))
