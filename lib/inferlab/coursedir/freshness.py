"""The one rule for whether a stored score is current, and the hashes that it compares."""

import inspect
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from traitlets.config.loader import Config, LazyConfigValue

from inferlab.common.hashing import compute_hash, hash_files
from inferlab.common.submission_files import Files, compute_directory_signature, hash_submission
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.chains import (
    AUTOGRADE_CHAIN,
    SANITIZE_CHAIN,
    get_class_name,
    get_module_path,
    list_grading_steps,
    read_chain,
)
from inferlab.coursedir.source_files import is_source_notebook, list_unreleased_notebooks

# The sections and keys of nbgrader's configuration that can change a score.
SCORING_SETTING = re.compile(
    r"(Execute|ExecutePreprocessor|NotebookClient|IgnorePattern|ClearSolutions|ClearHiddenTests|LockCells"
    r"|InstantiateTests|IncludeHeaderFooter|LateSubmissionPlugin|AssignLatePenalties)\..*"
    r"|Inferlab\.(?!(engine|lessons_url)$).*|GenerateAssignment\.preprocessors"
)
SCORING_PACKAGES = (
    *("stats", "datasets", "homework", "common", "marking"),
    *("execution", "notebooks", "engine", "coursedir", "grading"),
)
# Editors and file managers leave these beside the source.
IGNORED_FILE_NAME = re.compile(
    r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.?[~#].*|.*(~|\.swp|\.bak|\.ipynb)"
)


class Freshness(Enum):
    CURRENT = auto()
    OTHER_VERSION = auto()  # final, but another version of inferlab graded it, so a regrade may change it
    INCOMPLETE = auto()  # the grader or its machine failed, so the next run tries again
    STALE = auto()  # the submission or the assignment has changed


class GradingHashes(Protocol):
    submission_hash: str
    source_hash: str
    tests_hash: str


def check_freshness(
    graded: GradingHashes, source_hash: str, directory: Path, graded_signature: str | None = None
) -> Freshness:
    """Compare what was graded with the present source and the submission in ``directory``.

    ``graded_signature`` is that of the directory when it was graded. If it matches, no file is read.
    """
    if graded.source_hash != source_hash:
        return Freshness.STALE
    is_unmodified = graded_signature is not None and graded_signature == compute_directory_signature(
        directory
    )
    if not is_unmodified and graded.submission_hash != hash_submission(directory):
        return Freshness.STALE
    if not graded.tests_hash:
        return Freshness.INCOMPLETE
    return (
        Freshness.CURRENT if graded.tests_hash == compute_tests_hash(source_hash) else Freshness.OTHER_VERSION
    )


def compute_source_hash(course: Course, assignment: str, files: Files) -> str:
    """Hash what can change a score: the seed, code, questions, points, data files and settings."""
    unreleased_names = list_unreleased_notebooks(course, assignment, files)
    notebooks = {
        name: _serialize_scoring_cells(content) for name, content in files.items() if is_source_notebook(name)
    }
    data_files = {
        name: content
        for name, content in files.items()
        if not IGNORED_FILE_NAME.fullmatch(PurePosixPath(name).name)
        and ".virtual_documents/" not in name
        and re.sub(r"\.(html|pdf)$", ".ipynb", name) not in notebooks  # an export of a notebook
    }
    settings = {
        path: value for path, name, value in _list_settings(course.config) if SCORING_SETTING.fullmatch(name)
    }
    grading_steps = list_grading_steps(course)
    for step in [*course.get_setting("GenerateAssignment.preprocessors", []), *grading_steps]:
        settings |= _select_step_settings(course, step)
    if grading_steps:
        chains = (read_chain(course, chain) for chain in (SANITIZE_CHAIN, AUTOGRADE_CHAIN))
        settings["steps"] = [list(map(get_class_name, chain)) for chain in chains]
    settings["kept"] = course.get_setting("Autograde.exclude_overwriting", {}).get(assignment, [])
    included = [
        _serialize_scoring_cells(path.read_bytes()) if path.suffix == ".ipynb" else path.read_bytes()
        for path in list_included_files(course)
    ]
    module_paths = (get_module_path(course, step) for step in grading_steps)
    included += [path.read_bytes() for path in module_paths if path.is_file()]
    if timeout_func := course.get_setting("Execute.timeout_func", None):
        with suppress(OSError, TypeError):  # it has no source
            included.append(inspect.getsource(timeout_func).encode())
    notebooks = {name: content for name, content in notebooks.items() if name not in unreleased_names}
    seed = course.get_seed(assignment)
    return compute_hash(seed, hash_files(notebooks | data_files), _serialize(settings), *included)


def compute_tests_hash(source_hash: str) -> str:
    return compute_hash(source_hash, _compute_code_hash())


def compute_build_hash(course: Course, files: Files) -> str:
    """Hash everything that an assignment's templates are built from, prose and metadata included."""
    # These sections only locate files or configure a command, and differ from one command to the next.
    ignored = (
        "CourseDirectory",
        "Exchange",
        "Exporter",
        "BaseConverter",
        "Application",
        "NbGrader",
        "Formgrade",
    )
    settings = {
        path: value
        for path, name, value in _list_settings(course.config)
        if not name.startswith(ignored) and not name.endswith(".force")
    }
    included = [path.read_bytes() for path in list_included_files(course)]
    return compute_hash(course.seed, hash_files(files), _serialize(settings), _compute_code_hash(), *included)


def _serialize_scoring_cells(content: bytes) -> bytes:
    try:
        cells = [_describe_cell(cell) for cell in json.loads(content)["cells"]]
    except ValueError, LookupError, TypeError, AttributeError:  # building the notebook reports the error
        return content
    return json.dumps([cell for cell in cells if cell]).encode()


def _describe_cell(cell: dict[str, Any]) -> list[object] | None:
    tags = cell["metadata"].get("nbgrader", {})
    roles = [bool(tags.get(role)) for role in ("grade", "solution", "task")]
    code = "".join(cell["source"]).rstrip() if cell["cell_type"] == "code" else ""
    if not code and not any(roles):
        return None
    points = float(tags.get("points") or 0)
    is_locked = bool(tags.get("locked")) and not any(roles)  # a role decides it otherwise
    return [cell["cell_type"], tags.get("grade_id"), roles, is_locked, points, code]


def _list_settings(config: Config, scope: str = "") -> Iterator[tuple[str, str, object]]:
    """Yield each setting's path (``Exporter.Execute.timeout``), name (``Execute.timeout``) and value."""
    for section_name, section in list(config.items()):
        if isinstance(section, Config):
            for key, value in section.items():
                if not isinstance(value, Config):
                    yield f"{scope}{section_name}.{key}", f"{section_name}.{key}", value
            yield from _list_settings(section, f"{scope}{section_name}.")


def _select_step_settings(course: Course, step: Any) -> dict[str, object]:
    """A course's own preprocessor has its own section."""
    section = get_class_name(step)
    return {
        path: value for path, name, value in _list_settings(course.config) if name.startswith(f"{section}.")
    }


def list_included_files(course: Course) -> list[Path]:
    names = [course.get_setting(f"IncludeHeaderFooter.{end}", "") for end in ("header", "footer")]
    names.append(course.get_setting("InstantiateTests.autotest_filename", "autotests.yml"))
    for step in course.get_setting("GenerateAssignment.preprocessors", []):  # a course's own module
        module = step.rpartition(".")[0] if isinstance(step, str) else step.__module__
        names.append(f"{module.replace('.', '/')}.py")
    return [course.root / name for name in names if (course.root / name).is_file()]


def _serialize(settings: dict[str, Any]) -> str:
    def convert(value: Any) -> object:
        match value:
            case LazyConfigValue():  # from c.X.y.update(...), append(...) and the like
                return value.to_dict()
            case set() | frozenset():
                return sorted(map(repr, value))
            case Path() | bytes() | re.Pattern():
                return str(value)
        return getattr(value, "__name__", type(value).__name__)  # a repr can hold a memory address

    return json.dumps(settings, sort_keys=True, default=convert)


@cache
def _compute_code_hash() -> str:
    """Hash the code that decides scores, since a corrected formula changes the keys."""
    package = Path(__file__).parents[1]
    paths = (path for name in SCORING_PACKAGES for path in sorted((package / name).rglob("*.py")))
    return compute_hash(*(path.read_bytes() for path in paths))
