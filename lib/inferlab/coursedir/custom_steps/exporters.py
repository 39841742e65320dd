"""Creates nbgrader's steps inside the objects that nbgrader gives them, so that nested settings apply."""

import logging
from copy import deepcopy
from typing import Any

from nbgrader.coursedir import CourseDirectory
from traitlets import HasTraits
from traitlets.config import LoggingConfigurable
from traitlets.utils.importstring import import_item

from inferlab.coursedir.configuration import BASE_SECTIONS, PARENTS, list_sections
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.chains import Step

SILENT_LOGGER = logging.Logger("quiet", logging.CRITICAL)  # the steps log what they then raise


def create_exporter(course: Course, converter_class: Any, log: logging.Logger) -> Any:
    """Return the exporter, with no steps yet, that nbgrader's command for ``converter_class`` would use."""
    config = deepcopy(course.config)  # steps rewrite outdated settings in place
    for section in list_sections(config, converter_class.__name__):
        for key in ("pre_convert_hook", "post_convert_hook"):  # which the converter would import
            section.pop(key, None)
    command_class: Any = LoggingConfigurable  # a real application would reconfigure logging
    (command_name,) = PARENTS.get(converter_class.__name__, ("NbGrader",))
    for name in dict.fromkeys((*BASE_SECTIONS[command_name], command_name)):
        command_class = type(name, (command_class,), {})
    command = command_class(config=config, log=log)
    coursedir = CourseDirectory(parent=command, root=str(course.root), db_url=course.db_url)
    converter = converter_class(coursedir=coursedir, parent=command)
    return converter.exporter_class(parent=converter, config=converter.config)


def import_step(step: Step) -> Step:
    return import_item(step) if isinstance(step, str) else step


def is_subclass(step: Step, base: type) -> bool:
    return issubclass(step if isinstance(step, type) else type(step), base)


def create_step(step: Step, exporter: Any) -> Any:
    """Return a callable that takes and returns a notebook and its resources."""
    if not isinstance(step := import_step(step), type):
        return step
    return step(parent=exporter) if issubclass(step, HasTraits) else step()


def build_resources(course: Course, assignment: str, student_id: str, name: str, directory: object) -> Any:
    return {
        "unique_key": name,
        "output_files_dir": f"{name}_files",
        "metadata": {"path": str(directory), "name": name},
        "nbgrader": {
            "assignment": assignment,
            "notebook": name,
            "student": student_id,
            "db_url": course.db_url,
        },
    }
