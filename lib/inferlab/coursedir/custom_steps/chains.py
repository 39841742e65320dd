"""Finds a course's own steps in nbgrader's chains of preprocessors, without importing nbgrader."""

from pathlib import Path
from typing import Any

from inferlab.coursedir.configuration import list_sections
from inferlab.coursedir.course import Course

type Step = Any  # a dotted name, a class or a function

SANITIZE_CHAIN = "Autograde.sanitize_preprocessors"
AUTOGRADE_CHAIN = "Autograde.autograde_preprocessors"
FEEDBACK_CHAIN = "GenerateFeedback.preprocessors"


def _qualify(*class_names: str) -> list[str]:
    return [f"nbgrader.preprocessors.{name}" for name in class_names]


DEFAULT_CHAINS = {
    SANITIZE_CHAIN: _qualify(
        "ClearOutput", "DeduplicateIds", "OverwriteKernelspec", "OverwriteCells", "CheckCellMetadata"
    ),
    AUTOGRADE_CHAIN: [
        *_qualify("Execute", "IgnorePattern"),
        "nbconvert.preprocessors.ClearMetadataPreprocessor",
        *_qualify("LimitOutput", "SaveAutoGrades", "AssignLatePenalties", "CheckCellMetadata"),
    ],
    FEEDBACK_CHAIN: [*_qualify("GetGrades"), "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor"],
}
# Courses add these to keep hidden tests out of feedback, and an autograded notebook of ours has none.
REDUNDANT_STEPS = {FEEDBACK_CHAIN: _qualify("ClearHiddenTests", "ClearMarkScheme", "Execute")}


def get_step_name(step: Step) -> str:
    """Return the dotted name of a step, or of its class if it is an instance."""
    if isinstance(step, str):
        return step
    named = step if hasattr(step, "__name__") else type(step)
    return f"{named.__module__}.{named.__name__}"


def get_class_name(step: Step) -> str:
    return get_step_name(step).rpartition(".")[2]


def get_module_path(course: Course, step: Step) -> Path:
    """Return the file that defines a step, if that file is in the course's directory."""
    module = get_step_name(step).rpartition(".")[0]
    # A class that a configuration file defines belongs to no module.
    return (
        course.root
        / f"{'nbgrader_config' if module in ('builtins', 'None') else module.replace('.', '/')}.py"
    )


def read_chain(course: Course, chain: str) -> list[Step]:
    return list(course.get_setting(chain, DEFAULT_CHAINS[chain]))


def is_custom(step: Step, chain: str) -> bool:
    """Return False for a step whose work inferlab does itself."""
    built_in_names = map(get_class_name, DEFAULT_CHAINS[chain] + REDUNDANT_STEPS.get(chain, []))
    is_stock = get_step_name(step).startswith(("nbgrader.", "nbconvert."))
    return not (is_stock and get_class_name(step) in built_in_names)


def list_custom_steps(course: Course, *chains: str) -> list[Step]:
    return [step for chain in chains for step in read_chain(course, chain) if is_custom(step, chain)]


def list_grading_steps(course: Course) -> list[Step]:
    return list_custom_steps(course, SANITIZE_CHAIN, AUTOGRADE_CHAIN)


def has_custom_feedback(course: Course) -> bool:
    return bool(
        list_custom_steps(course, FEEDBACK_CHAIN)
        or course.get_setting("GenerateFeedback.exporter_class", None)
        or any(
            key[0].islower() and key != "default_preprocessors"  # every converter sets that
            for section in list_sections(course.config, "HTMLExporter")
            for key in section
        )
    )
