"""From a source notebook to a template, through nbgrader's own release steps."""

import copy
import json
from functools import partial
from typing import Any

import nbformat
from jsonschema.validators import validator_for
from nbgrader import preprocessors as steps
from nbgrader.converters import GenerateAssignment
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooOldError

from inferlab.common.errors import UserError
from inferlab.common.submission_files import Files
from inferlab.coursedir.configuration import call_course_code
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.autotests import AutotestError, instantiate_tests
from inferlab.coursedir.custom_steps.exporters import (
    SILENT_LOGGER,
    build_resources,
    create_exporter,
    create_step,
    import_step,
    is_subclass,
)
from inferlab.coursedir.hidden_content import select_attachments
from inferlab.coursedir.source_files import is_source_notebook
from inferlab.notebooks import variants
from inferlab.notebooks.spec import NotebookTemplate, TemplateCell
from inferlab.notebooks.template_cells import Delimiters, build_template_cell, index_by_grade_id

# Other metadata can hold anything: widget state, an extension's history of a cell, an author's note.
PUBLIC_NOTEBOOK_METADATA = {"authors", "inferlab", "kernelspec", "language_info", "rise", "title"}
PUBLIC_CELL_METADATA = {
    *("collapsed", "deletable", "editable", "format", "jp-MarkdownHeadingCollapsed", "jupyter"),
    *("nbgrader", "raw_mimetype", "scrolled", "slideshow", "tags"),
}


class _MetadataValidator(MetadataValidator):  # type: ignore[misc]
    """nbgrader's validator checks its own JSON schema again for each cell, which is most of a release."""

    schema: Any

    def __init__(self) -> None:
        super().__init__()
        self._validator = validator_for(self.schema)(self.schema)
        # It accepts everything, and has the metaschema that is quickest to check.
        self.schema = {"$schema": "http://json-schema.org/draft-04/schema#"}

    def validate_cell(self, cell: Any) -> None:
        if cell.metadata.get("nbgrader", {}).get("schema_version") == self.schema_version:
            self._validator.validate(cell.metadata.nbgrader)
        super().validate_cell(cell)


def build_templates(course: Course, assignment: str, files: Files) -> list[NotebookTemplate]:
    templates = []
    for name in sorted(filter(is_source_notebook, files)):
        try:
            notebook = nbformat.reads(files[name].decode("utf-8-sig"), as_version=4)
            language = notebook.metadata.get("kernelspec", {}).get("language", "python")
            if language.lower() != "python":
                raise ValueError(f"it is in {language}, and inferlab runs only Python")
            variants.stamp_notebook(
                notebook, assignment, course.get_seed(assignment), course.get_source_directory(assignment)
            )
            build = partial(_build_template, course, assignment, name.removesuffix(".ipynb"), notebook)
            templates.append(call_course_code(course.root, build))
        except SchemaTooOldError as error:
            raise UserError(
                f"{course.get_source_directory(assignment) / name} has nbgrader metadata of schema "
                f"{error.actual_version}, not {error.expected_version}. Back up the course, and run "
                f"`nbgrader update {course.get_step_directory('source')}`."
            ) from error
        except AutotestError:
            raise
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
            raise UserError(
                f"Correct {course.get_source_directory(assignment) / name}, which cannot be used. {cause}"
            ) from error
    return templates


def _build_template(course: Course, assignment: str, name: str, notebook: Any) -> NotebookTemplate:
    """Run the configured preprocessors, copying the cells before solutions and tests are removed."""
    resources = build_resources(course, assignment, ".", name, course.get_source_directory(assignment))
    exporter = create_exporter(course, GenerateAssignment, SILENT_LOGGER)
    preprocessors = course.get_setting(
        "GenerateAssignment.preprocessors", list(GenerateAssignment.preprocessors.default())
    )
    solved_cells = tested_cells = copy.deepcopy(notebook.cells)
    for step in map(import_step, preprocessors):
        if is_subclass(step, steps.ClearSolutions):
            solved_cells = copy.deepcopy(notebook.cells)
        if is_subclass(step, steps.SaveCells):  # skipped, since only `storage` writes the gradebook
            tested_cells = copy.deepcopy(notebook.cells)
        elif step is steps.CheckCellMetadata:
            _MetadataValidator().validate_nb(notebook)
        elif is_subclass(step, steps.InstantiateTests):
            instance = create_step(step, exporter)
            notebook, resources = instantiate_tests(course, assignment, instance, notebook, resources)
        else:
            notebook, resources = create_step(step, exporter)(notebook, resources)

    solutions, tests = steps.ClearSolutions(parent=exporter), steps.ClearHiddenTests(parent=exporter)
    delimiters = Delimiters(
        (solutions.begin_solution_delimeter, solutions.end_solution_delimeter),
        (tests.begin_test_delimeter, tests.end_test_delimeter),
    )
    solved_by_name, tested_by_name = index_by_grade_id(solved_cells), index_by_grade_id(tested_cells)
    cells = []
    for cell_json in json.loads(json.dumps(notebook.cells)):
        cell = build_template_cell(cell_json, solved_by_name, tested_by_name, delimiters)
        _remove_private_fields(cell)
        cells.append(cell)
    metadata = {key: value for key, value in notebook.metadata.items() if key in PUBLIC_NOTEBOOK_METADATA}
    return NotebookTemplate(name, json.loads(json.dumps(metadata)), notebook.nbformat_minor, cells)


def _remove_private_fields(cell: TemplateCell) -> None:
    """Remove the metadata, attachments and outputs that can outlast the text that they belonged to."""
    cell_json = cell.cell
    cell_json["metadata"] = {
        key: value for key, value in cell_json["metadata"].items() if key in PUBLIC_CELL_METADATA
    }
    if "attachments" in cell_json:
        cell_json["attachments"] = select_attachments(cell_json["attachments"], cell.source)
    if "outputs" in cell_json and (cell.is_answer or cell.is_question):  # a course can disable ClearOutput
        cell_json["outputs"] = []
