"""The settings that nbgrader's converters share: hooks around a conversion, and file permissions."""

import logging
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from traitlets.utils.importstring import import_item

from inferlab.common.errors import UserError
from inferlab.coursedir.configuration import call_course_code
from inferlab.coursedir.course import Course

logger = logging.getLogger(__name__)

type Converter = Literal["GenerateAssignment", "Autograde", "GenerateFeedback"]

INPUT_STEPS = {"GenerateAssignment": "source", "Autograde": "submitted", "GenerateFeedback": "autograded"}
SHARED_DIRECTORY_MODE = stat.S_ISGID | stat.S_IRWXU | stat.S_IRWXG
SHARED_FILE_PERMISSIONS = 664  # octal digits, as nbgrader writes them


def run_convert_hook(
    course: Course, converter: Converter, phase: Literal["pre", "post"], assignment: str, student_id: str
) -> None:
    """Call the course's hook, if it has one. As in nbgrader, a hook that fails stops nothing."""
    name = f"{converter}.{phase}_convert_hook"
    if not (hook := course.get_setting(name, None)):
        return
    directory = course.get_directory(INPUT_STEPS[converter], student_id, assignment)
    notebooks = sorted(map(str, directory.glob("*.ipynb")))
    try:
        if isinstance(hook, str):
            hook = call_course_code(course.root, partial(import_item, hook))
        call_course_code(
            course.root, partial(hook, assignment=assignment, student=student_id, notebooks=notebooks)
        )
    except Exception as error:
        logger.warning("%s failed on %s with %r.", name, directory, error)


def set_permissions(course: Course, converter: Converter, directory: Path) -> None:
    """Apply ``permissions`` and ``groupshared`` to a converter's output. Without them, the umask applies."""
    is_shared = course.get_setting("CourseDirectory.groupshared", False)
    digits = course.get_setting(f"{converter}.permissions", SHARED_FILE_PERMISSIONS if is_shared else None)
    if digits is not None:
        _set_modes(course, directory, int(str(digits), 8), is_shared=is_shared)


def share_cache(course: Course) -> None:
    """Under ``groupshared``, let the group's other instructors replace the cache and take the lock."""
    if course.get_setting("CourseDirectory.groupshared", False):
        _set_modes(course, course.cache_directory, int(str(SHARED_FILE_PERMISSIONS), 8), is_shared=True)


def _set_modes(course: Course, directory: Path, file_mode: int, *, is_shared: bool) -> None:
    parents = [parent for parent in directory.parents if course.root in parent.parents]
    for path in (*parents, directory, *directory.rglob("*")):
        with suppress(PermissionError, FileNotFoundError):  # another instructor owns it, or has replaced it
            if path.is_file(follow_symlinks=False):
                path.chmod(file_mode)
            elif is_shared and path.is_dir(follow_symlinks=False):
                path.chmod(stat.S_IMODE(path.stat().st_mode) | SHARED_DIRECTORY_MODE)


def check_autograde_settings(course: Course) -> None:
    """Raise UserError if the settings forbid execution."""
    if not course.get_setting("Execute.enabled", True):
        raise UserError(
            "--no-execute (c.Execute.enabled = False) would take scores from saved outputs, which a student "
            "can edit or clear. Grade without it, and raise c.Execute.timeout if the notebooks are slow."
        )
