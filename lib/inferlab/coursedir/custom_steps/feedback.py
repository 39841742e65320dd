"""Renders feedback with a course's own template and ``GenerateFeedback`` preprocessors."""

import json
import logging
from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbgrader.converters import GenerateFeedback
from nbgrader.preprocessors import GetGrades
from nbgrader.utils import is_solution, is_task

from inferlab.common.errors import UserError
from inferlab.common.hashing import compute_hash
from inferlab.coursedir.configuration import call_course_code
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.cell_conversion import remove_hidden_regions
from inferlab.coursedir.custom_steps.chains import (
    FEEDBACK_CHAIN,
    get_module_path,
    get_step_name,
    read_chain,
)
from inferlab.coursedir.custom_steps.exporters import (
    build_resources,
    create_exporter,
    create_step,
    import_step,
    is_subclass,
)
from inferlab.notebooks.sanitization import sanitize_markdown

logger = logging.getLogger(__name__)

TEMPLATE_SUFFIXES = {".css", ".j2", ".js", ".json", ".tpl"}


class CustomFeedbackRenderer:
    """It is given only the autograded notebook, less the rubrics, so no template can show a hidden test."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self._comments: Mapping[str, str] = {}
        try:
            self._exporter, self.layout_hash = call_course_code(course.root, self._load_exporter)
        except Exception as error:
            raise UserError(
                f"The course's feedback template or c.{FEEDBACK_CHAIN} fails with {error!r}. Correct it."
            ) from error

    def _load_exporter(self) -> tuple[Any, str]:
        exporter = create_exporter(self._course, GenerateFeedback, logger)
        if exporter.file_extension != ".html":
            raise ValueError(f"exporter_class writes {exporter.file_extension}, and feedback is .html")
        steps = list(map(import_step, read_chain(self._course, FEEDBACK_CHAIN)))
        settings = [exporter.trait_values(config=True)]
        for step in steps:
            if not is_subclass(step, NotebookClient):  # the notebook has been run, in the sandbox
                instance = create_step(step, exporter)
                exporter.register_preprocessor(instance)
                settings += [instance.trait_values(config=True)] if hasattr(instance, "trait_values") else []
            if is_subclass(step, GetGrades):
                exporter.register_preprocessor(self._add_comments)
        exporter.register_preprocessor(self._remove_hidden_regions)
        paths = [path for directory in exporter.template_paths for path in sorted(Path(directory).glob("*"))]
        paths = [path for path in paths if path.suffix in TEMPLATE_SUFFIXES]
        paths += [Path(exporter.template.filename), *(get_module_path(self._course, step) for step in steps)]
        return exporter, compute_hash(
            json.dumps(settings, default=get_step_name),
            *map(get_step_name, steps),
            *(path.read_bytes() for path in paths if path.is_file()),
        )

    def render_page(
        self,
        student_id: str,
        name: str,
        notebook: Mapping[str, Any],
        comments: Mapping[str, str],
        notes: list[str],
    ) -> str | None:
        """Return the page, or None if it fails. ``comments`` are by grade id, and ``notes`` go first."""
        node = nbformat.from_dict(deepcopy(notebook))
        node.cells = [cell for cell in node.cells if cell.metadata.inferlab.role != "rubric"]
        if notes:
            node.cells.insert(0, nbformat.v4.new_markdown_cell(sanitize_markdown("\n\n".join(notes))))
        self._comments = comments
        directory = self._course.get_directory("autograded", student_id, self._assignment)
        resources = build_resources(self._course, self._assignment, student_id, name, directory)
        try:
            export = partial(self._exporter.from_notebook_node, node, resources)
            return str(call_course_code(self._course.root, export)[0])
        except Exception as error:
            logger.warning(
                "The course's feedback template or steps fail on %s's %s: %r", student_id, name, error
            )
            return None

    def _remove_hidden_regions(self, notebook: Any, resources: Any) -> tuple[Any, Any]:
        remove_hidden_regions(self._course, notebook)
        return notebook, resources

    def _add_comments(self, notebook: Any, resources: Any) -> tuple[Any, Any]:
        """nbgrader's tables have neither rubric items nor comments on tests."""
        cells = []
        for cell in notebook.cells:
            cells.append(cell)
            if comment := self._comments.get(cell.metadata.get("nbgrader", {}).get("grade_id")):
                if is_solution(cell) or is_task(cell):
                    cell.metadata.nbgrader["comment"] = comment
                else:
                    cells.append(nbformat.v4.new_markdown_cell(f"**Comments:**\n\n{comment}"))
        notebook.cells = cells
        return notebook, resources
