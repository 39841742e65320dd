"""Creates a new term's course directory, from the shipped material or from an earlier term."""

import shutil
import stat
import tomllib
from contextlib import suppress
from pathlib import Path

import tomlkit

from inferlab.common.atomic import write_atomic
from inferlab.common.errors import UserError
from inferlab.common.submission_files import Files
from inferlab.course.policy import DEFAULT_POLICY, POLICY_FILE, read_policy
from inferlab.course.upstream.manifest import (
    MANIFEST_FILE,
    build_manifest,
    read_manifest,
    read_shipped_files,
    serialize_manifest,
)
from inferlab.coursedir.course import CONFIG_FILE, Course, get_material_directory
from inferlab.coursedir.freshness import list_included_files
from inferlab.coursedir.source_files import read_directory
from inferlab.coursedir.term import TERM_FILE, TERM_FILE_COMMENT, format_term_file
from inferlab.lms.sheet import decode_text

# The other keys name a student or a date.
LASTING_POLICY_KEYS = ("timezone", "grace_minutes", "student_id", "weeks", "groups", "letters")
STEPS = ("source", "release", "submitted", "autograded", "feedback")


def require_empty_directory(directory: Path) -> None:
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UserError(f"{directory} is already in use. Name a new directory, or an empty one.")


def create_course(directory: Path, earlier: Course | None = None) -> Course:
    """Copy the shipped material, or that of ``earlier``, with a new seed. No assignment is released."""
    require_empty_directory(directory)
    files = _read_earlier_course(earlier) if earlier else _read_shipped_course()
    files[TERM_FILE] = (TERM_FILE_COMMENT + format_term_file({})).encode()
    _create_private_directory(directory)
    for name, content in files.items():
        write_atomic(directory / name, content, durable=name == TERM_FILE)
    try:
        return _open_separate_course(directory, earlier)
    except UserError:
        shutil.rmtree(directory)
        raise


def _create_private_directory(directory: Path) -> None:
    """It will hold seeds and keys. One that exists keeps its group's access, which assistants may need."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(PermissionError):  # its owner is another user, who has chosen its mode
        directory.chmod(directory.stat().st_mode & ~stat.S_IRWXO)


def _read_shipped_course() -> Files:
    shipped = read_shipped_files()
    return (
        {f"source/{name}": content for name, content in shipped.items()}
        | {
            name: (get_material_directory() / name).read_bytes()
            for name in (CONFIG_FILE, "autograded/README.md")
        }
        | {POLICY_FILE: DEFAULT_POLICY.encode(), MANIFEST_FILE: serialize_manifest(build_manifest(shipped))}
    )


def _read_earlier_course(course: Course) -> Files:
    """Return only what is known to be material, since any other file may hold students' data."""
    paths = [*course.root.glob("*.py"), *list_included_files(course)]
    files = {path: path.read_bytes() for path in paths}
    directories = [course.get_source_directory(name) for name in ["lessons", *course.list_assignments()]]
    directories += [course.get_step_directory("source")]
    directories += [course.root / path for path in course.get_setting("Inferlab.readable", [])]
    for directory in filter(lambda directory: _is_inside(directory, course.root), directories):
        contents = read_directory(
            directory, lambda name: name in (".ipynb_checkpoints", "__pycache__"), follow_symlinks=True
        )
        files |= {directory / name: content for name, content in contents.items()}
    named_files = {
        path.relative_to(course.root).as_posix(): content
        for path, content in files.items()
        if _is_inside(path, course.root)
    }
    if (course.root / POLICY_FILE).exists():
        named_files[POLICY_FILE] = _build_next_policy(course).encode()
    return named_files | {MANIFEST_FILE: serialize_manifest(read_manifest(course))}


def _is_inside(path: Path, root: Path) -> bool:
    return root in path.parents and ".." not in path.parts


def _build_next_policy(course: Course) -> str:
    """Put the lasting settings into the default file, since a comment too can name a student."""
    read_policy(course)  # reports an invalid file
    settings = tomllib.loads(decode_text((course.root / POLICY_FILE).read_bytes())[0])
    document, defaults = tomlkit.parse(DEFAULT_POLICY), tomllib.loads(DEFAULT_POLICY)
    for key in LASTING_POLICY_KEYS:
        if key in settings and settings[key] != defaults.get(key):
            document[key] = settings[key]
    return tomlkit.dumps(document)


def _open_separate_course(directory: Path, earlier: Course | None) -> Course:
    """Open the new course, unless an absolute path in its settings would make it write to ``earlier``."""
    course = Course.find(directory)
    if earlier and (
        course.db_url == earlier.db_url
        or any(course.get_step_directory(step) == earlier.get_step_directory(step) for step in STEPS)
    ):
        raise UserError(
            f"Both terms would share a gradebook or a directory. In {earlier.root / CONFIG_FILE}, make the "
            "CourseDirectory paths relative and remove db_url, or copy the course by hand."
        )
    return course
