"""Builds an autograder zip for Gradescope. ``autograder.py`` is what runs there."""

import io
import json
import zipfile
from pathlib import Path

from inferlab.authoring.release import require_private_seed
from inferlab.bundles import packaging
from inferlab.bundles.autograder import CONTAINER, TIMEOUT_MINUTES, list_test_cells
from inferlab.bundles.dependencies import find_dependencies, get_version, list_imported_packages
from inferlab.common.errors import UserError
from inferlab.common.submission_files import Files
from inferlab.course.exports.destination import check_output, write_output
from inferlab.course.policy import read_policy
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.chains import get_step_name, list_grading_steps
from inferlab.coursedir.kernelspec import PYTHON_VERSION, find_interpreters
from inferlab.coursedir.spec_loading import load_spec
from inferlab.notebooks.spec import AssignmentSpec, WithholdingReason, serialize_templates
lazy from inferlab.coursedir.custom_steps.autograding import AutogradeSteps

AUTOGRADER_PACKAGES = (
    *packaging.STUDENT_PACKAGES,
    *("common", "marking", "execution", "notebooks", "engine", "feedback", "coursedir"),
)
# The zip carries the assignment prebuilt, so it needs no nbgrader, gradebook or command line.
UNUSED_REQUIREMENTS = {
    "alembic",
    "chardet",
    "dateparser",
    "flask",
    "openpyxl",
    "pathvalidate",
    "jupyterlab",
    "nbgrader",
    "pypdf",
    "rich",
    "sqlalchemy",
    "tomlkit",
    "typer",
    "waitress",
}
SETTINGS = (
    *("Execute.timeout", "Execute.skip_cells_with_tag", "IgnorePattern.enabled", "IgnorePattern.pattern"),
    "Inferlab.sandbox",
)


def write_autograder(course: Course, assignment: str, output: Path) -> list[str]:
    """Write the zip, and return lines that say how to set the assignment up."""
    check_output(course, output, (".zip",))
    spec = load_spec(course, assignment)
    require_private_seed(course, spec)
    _refuse_custom_steps(course, assignment)
    _refuse_other_kernels(course, spec)
    manifest = {
        "spec": {
            "name": spec.name,
            "templates": serialize_templates(spec.templates),
            "files": list(spec.files),
            "student_owned_files": spec.student_owned_files,
            "source_hash": spec.source_hash,
            "tests_hash": spec.tests_hash,
            "make_up_ids": spec.make_up_ids,
            "cell_timeouts": spec.cell_timeouts,
        },
        "settings": {name: value for name in SETTINGS if (value := course.get_setting(name, "")) != ""},
        "student_id": read_policy(course).student_id_kind,
    }
    library = packaging.read_package_files(AUTOGRADER_PACKAGES) | {
        "inferlab/bundles/__init__.py": b"",
        "inferlab/bundles/autograder.py": (
            packaging.PACKAGE_DIRECTORY / "bundles/autograder.py"
        ).read_bytes(),
        "inferlab/material/README": b"No keys here: students' code can read this package.\n",
    }
    grader_files = _read_grader_files(spec)
    cells = [cell for template in spec.templates for cell in template.cells if cell.kind == "code"]
    code = [cell.model_source for cell in cells] + [cell.source_with_tests for cell in cells]
    dependencies = find_dependencies(list_imported_packages(grader_files, code))
    requirements = _pin_requirements(dependencies.versions)
    files = {
        "setup.sh": packaging.read_template("setup.sh"),
        "run_autograder": packaging.read_template("run_autograder"),
        "python-version": f"{PYTHON_VERSION}\n".encode(),
        "requirements.txt": "".join(f"{line}\n" for line in requirements).encode(),
        "assignment.json": json.dumps(manifest).encode(),
        **{f"files/{name}": content for name, content in grader_files.items()},
        **{f"library/{name}": content for name, content in library.items()},
    }
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as zip_file:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the mode is ignored
            entry.external_attr = (0o100755 if name in ("setup.sh", "run_autograder") else 0o100644) << 16
            zip_file.writestr(entry, content, zipfile.ZIP_DEFLATED)
    write_output(output, archive.getvalue())
    automatic_points = sum(cell.points for _, cell in list_test_cells(spec))
    lines = [
        f"In Gradescope, set the autograder's points to {automatic_points:g} and its timeout to "
        f"{TIMEOUT_MINUTES} minutes. Set its container to {CONTAINER}: the default has too little memory."
    ]
    if manual_points := spec.max_score - automatic_points:
        lines.append(f"Turn on manual grading for the written answers, which are worth {manual_points:g}.")
    return [*lines, *dependencies.format_warnings(), "The zip holds the keys. Give it to no student."]


def _refuse_custom_steps(course: Course, assignment: str) -> None:
    """They need nbgrader, the gradebook and the course's directory, and the zip has none of those."""
    if not list_grading_steps(course):
        return
    steps = AutogradeSteps(course, assignment)
    steps.check_chains()
    if names := [get_step_name(step) for step in steps.list_custom_steps()]:
        raise UserError(
            f"Gradescope cannot run this course's own steps ({', '.join(names)}), so its scores could differ "
            "from those here. Use `inferlab grade`, or remove the steps from c.Autograde."
        )


def _refuse_other_kernels(course: Course, spec: AssignmentSpec) -> None:
    if course.get_setting("Inferlab.allow_other_kernel", False):
        return
    for name, interpreter in find_interpreters(course, spec).items():
        if not interpreter.has_own_abi:
            raise UserError(
                f"{name}.ipynb runs in {interpreter.executable}, but Gradescope would use Python "
                f"{PYTHON_VERSION}, so its scores could differ from those here. Name a kernel of that "
                "version in c.Execute.kernel_name, or set c.Inferlab.allow_other_kernel = True."
            )


def _read_grader_files(spec: AssignmentSpec) -> Files:
    """Return the kernel's files, and the withheld ones that a hidden test outside the kernel may read."""
    copy_reasons = (WithholdingReason.BACKUP, WithholdingReason.EXPORT)
    names = (name for name, file in spec.withheld.items() if file.reason not in copy_reasons)
    return spec.files | {name: (spec.directory / name).read_bytes() for name in names}


def _pin_requirements(imported_versions: dict[str, str]) -> list[str]:
    """List the engine's and the assignment's packages at the versions here, so that scores agree."""
    names = packaging.read_requirements().keys() - UNUSED_REQUIREMENTS
    versions = {name: get_version(name) for name in names} | imported_versions
    return [f"{name}=={version}" for name, version in sorted(versions.items())]
