"""Finds and reads a course's configuration as nbgrader's commands do, without importing nbgrader."""

import sys
from collections.abc import Callable
from pathlib import Path

from jupyter_core.paths import jupyter_config_dir, jupyter_config_path
from traitlets.config import Config
from traitlets.config.loader import JSONFileConfigLoader, LazyConfigValue, PyFileConfigLoader

from inferlab.common.errors import UserError
from inferlab.common.working_directory import call_in_directory

LOADERS = {".py": PyFileConfigLoader, ".json": JSONFileConfigLoader}
# The outdated names that nbgrader still accepts. Each overrides its replacement.
RENAMED_SECTIONS = {
    **dict.fromkeys(("NbGraderConfig", "BasicConfig", "BaseNbGraderApp", "BaseApp"), "NbGrader"),
    "BaseNbConvertApp": "BaseConverter",
    "AutogradeApp": "Autograde",
    **dict.fromkeys(("Assign", "AssignApp"), "GenerateAssignment"),
    **dict.fromkeys(("Feedback", "FeedbackApp"), "GenerateFeedback"),
}
RENAMED_SETTINGS = {
    **{
        ("NbGrader", key): ("CourseDirectory", key)
        for key in (
            *("student_id", "assignment_id", "notebook_id", "course_id", "db_url", "ignore"),
            *("directory_structure", "source_directory", "release_directory", "submitted_directory"),
            *("autograded_directory", "feedback_directory", "solution_directory"),
        )
    },
    ("NbGrader", "course_directory"): ("CourseDirectory", "root"),
    ("Exchange", "course_id"): ("CourseDirectory", "course_id"),
    ("TransferApp", "exchange_directory"): ("Exchange", "root"),
    ("TransferApp", "cache_directory"): ("Exchange", "cache"),
    ("TransferApp", "timezone"): ("Exchange", "timezone"),
    ("TransferApp", "timestamp_format"): ("Exchange", "timestamp_format"),
}
# A class inherits the settings of its base classes, which are listed in rising precedence.
BASE_SECTIONS = {
    "Execute": ("NotebookClient", "ExecutePreprocessor"),
    "NotebookExporter": ("Exporter",),
    "HTMLExporter": ("Exporter", "TemplateExporter"),
    **dict.fromkeys(("Autograde", "GenerateAssignment", "GenerateFeedback"), ("BaseConverter",)),
    **dict.fromkeys(
        ("NbGrader", "GenerateAssignmentApp", "GenerateFeedbackApp"),
        ("Application", "JupyterApp", "NbGrader"),
    ),
}
# The objects that contain an instance of each class, innermost first. Any other class is the command's.
AUTOGRADE_STEP_PARENTS = ("NotebookExporter", "Autograde", "NbGrader")
RELEASE_STEP_PARENTS = ("NotebookExporter", "GenerateAssignment", "GenerateAssignmentApp")
PARENTS = {
    **dict.fromkeys(
        ("Execute", "IgnorePattern", "LimitOutput", "AssignLatePenalties"), AUTOGRADE_STEP_PARENTS
    ),
    **dict.fromkeys(
        ("ClearSolutions", "ClearHiddenTests", "ClearMarkScheme", "IncludeHeaderFooter", "InstantiateTests"),
        RELEASE_STEP_PARENTS,
    ),
    "LateSubmissionPlugin": ("AssignLatePenalties", *AUTOGRADE_STEP_PARENTS),
    "HTMLExporter": ("GenerateFeedback", "GenerateFeedbackApp"),
    "GenerateAssignment": ("GenerateAssignmentApp",),
    "GenerateFeedback": ("GenerateFeedbackApp",),
}


def load_config(directory: Path) -> tuple[Path, Config]:
    """Return the course's root and the configuration of an nbgrader command that is run in ``directory``."""
    directory, config = directory.absolute(), Config()
    search_path = jupyter_config_path()
    if jupyter_config_dir() not in search_path:
        search_path.insert(0, jupyter_config_dir())
    for name in ("jupyter_config", "nbgrader_config"):
        for config_directory in reversed(search_path):
            _merge_files(config, Path(config_directory, name), directory)
    _merge_files(config, directory / "nbgrader_config", directory)
    root = (directory / config.CourseDirectory.get("root", ".")).resolve()
    if root != directory.resolve():
        _merge_files(config, root / "nbgrader_config", directory)
    return root, config


def list_sections(config: Config, class_name: str) -> list[Config]:
    """Return the sections that configure a class, in rising precedence, as traitlets finds them.

    A section that is nested in one of its parent's, as in ``c.Exporter.Execute``, overrides the others.
    """
    sections: list[Config] = []
    for owner in reversed((class_name, *PARENTS.get(class_name, ("NbGrader",)))):
        names = dict.fromkeys((*BASE_SECTIONS.get(owner, ()), owner))
        nested = [section[name] for name in names for section in sections if name in section]
        sections = [config[name] for name in names if name in config] + nested
    return sections


def call_course_code[T](directory: Path, function: Callable[[], T]) -> T:
    """Return ``function()``, with ``directory`` as its working directory and first on its import path."""
    sys.path.insert(0, str(directory))
    try:
        return call_in_directory(directory, function)
    finally:
        sys.path.remove(str(directory))


def select_plain_settings(config: Config) -> Config:
    """Return the settings that are data, and not functions or classes of the course's own."""
    return Config(
        {
            name: select_plain_settings(value) if isinstance(value, Config) else value
            for name, value in config.items()
            if isinstance(value, Config) or _is_plain(value)
        }
    )


def _is_plain(value: object) -> bool:
    match value:
        case LazyConfigValue():
            return _is_plain(value.to_dict())
        case dict():
            return _is_plain(list(value.items()))
        case list() | tuple() | set() | frozenset():
            return all(map(_is_plain, value))
    return isinstance(value, str | bytes | int | float | Path | None)


def _merge_files(config: Config, base_path: Path, directory: Path) -> None:
    for suffix, loader_class in LOADERS.items():
        if (path := base_path.with_suffix(suffix).absolute()).is_file():
            try:
                config.merge(call_course_code(directory, loader_class(str(path)).load_config))
            except Exception as error:
                raise UserError(f"{path} fails with {error!r}. Correct that file.") from error
            rename_outdated_settings(config)


def rename_outdated_settings(config: Config) -> None:
    for old_section, section in RENAMED_SECTIONS.items():
        if old_section in config:
            config[section].merge(config.pop(old_section))
    for (old_section, old_key), (section, key) in RENAMED_SETTINGS.items():
        if old_key in config.get(old_section, {}):
            config[section][key] = config[old_section].pop(old_key)
