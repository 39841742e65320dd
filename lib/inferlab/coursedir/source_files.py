"""Reads the files of a course's directories."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatch
from pathlib import Path

from inferlab.common.hashing import compute_hash, hash_files
from inferlab.common.submission_files import Files
from inferlab.coursedir.course import Course


def read_directory(
    directory: Path, is_ignored: Callable[[str], bool] = lambda name: False, *, follow_symlinks: bool = False
) -> Files:
    """Return the files under ``directory``, less each file or directory whose name ``is_ignored``.

    A link to a file is always read, and a link to a directory only with ``follow_symlinks``.
    """
    files = {}
    for parent, directory_names, file_names in directory.walk(follow_symlinks=follow_symlinks):
        directory_names[:] = [name for name in directory_names if not is_ignored(name)]
        for path in (parent / name for name in file_names if not is_ignored(name)):
            if path.is_file():
                files[path.relative_to(directory).as_posix()] = path.read_bytes()
    return dict(sorted(files.items()))


def read_source(course: Course, assignment: str) -> Files:
    """Return the assignment's files, less those that nbgrader ignores."""
    ignored = course.get_setting(
        "CourseDirectory.ignore", [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]
    )
    return read_directory(
        course.get_source_directory(assignment),
        lambda name: any(fnmatch(name, pattern) for pattern in ignored),
    )


def is_source_notebook(name: str) -> bool:
    return name.endswith(".ipynb") and "/" not in name and not name.startswith(".")


def list_unreleased_notebooks(course: Course, assignment: str, source_names: Iterable[str]) -> list[str]:
    """Return the source notebooks that the release omits, and that the class never had.

    A release that is missing or has other notebooks omits none, since a course can be graded without one.
    """
    names = list(filter(is_source_notebook, source_names))
    directory = course.get_release_directory(assignment)
    omitted_names = [name for name in names if not (directory / name).is_file()]
    if not omitted_names or omitted_names == names:
        return []
    if any(is_source_notebook(path.name) and path.name not in names for path in directory.iterdir()):
        return []
    return [name for name in omitted_names if not _was_distributed(course, assignment, name)]


def _was_distributed(course: Course, assignment: str, name: str) -> bool:
    """Return whether a notebook has been graded, or most submissions have it."""
    student_ids = course.list_submitters(assignment)
    if any((course.get_directory("autograded", s, assignment) / name).exists() for s in student_ids):
        return True
    copy_count = sum((course.get_directory("submitted", s, assignment) / name).exists() for s in student_ids)
    return copy_count > len(student_ids) / 2


def describe_unreleased_notebooks(course: Course, assignment: str) -> list[str]:
    source_names = sorted(path.name for path in course.get_source_directory(assignment).glob("*.ipynb"))
    return [
        f"{name} is not in {course.get_release_directory(assignment)}, so it is not graded. "
        f"To include it, run `inferlab release {assignment}`."
        for name in list_unreleased_notebooks(course, assignment, source_names)
        if name in read_source(course, assignment)  # and so is not ignored
    ]


def hash_source_files(course: Course, files: Files) -> str:
    """Hash every byte of the source. Scores depend on less: see ``freshness.compute_source_hash``."""
    return compute_hash(course.seed, hash_files(files))
