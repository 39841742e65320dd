"""Each assignment's progress and next step, and the errors in a course's configuration."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_core.paths import jupyter_config_path

from inferlab.authoring.release import read_released_seeds
from inferlab.common.errors import UserError
from inferlab.course.assignment_grades import CourseGrades
from inferlab.course.policy import POLICY_FILE
from inferlab.course.progress import AssignmentProgress, get_assignment_progress
from inferlab.course.solutions import is_published
from inferlab.course.term_grades import list_policy_warnings
from inferlab.coursedir.course import CONFIG_FILE, Course
from inferlab.coursedir.freshness import Freshness
from inferlab.coursedir.isolation import detect_confinement
from inferlab.coursedir.spec_loading import load_spec
from inferlab.coursedir.term import TERM_FILE, format_term_file
from inferlab.execution.launchers import SandboxUnavailableError


@dataclass
class CourseStatus:
    """``errors`` block a command or make grades wrong; ``notes`` are informational."""

    assignments: list[AssignmentProgress] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def catch_error(self) -> Iterator[None]:
        """Record a UserError and continue, so that one failed check does not hide the others."""
        try:
            yield
        except UserError as error:
            if str(error) not in self.errors:
                self.errors.append(str(error))


def get_course_status(course: Course) -> CourseStatus:
    """Check the configuration, the policy and every assignment."""
    status = CourseStatus(notes=list(_list_environment_notes(course)))
    with status.catch_error():
        _check_seed(course)
    with status.catch_error():
        _add_progress(status, CourseGrades(course, with_question_grades=False))
    for name in course.list_assignments():
        with status.catch_error():
            load_spec(course, name)
        with status.catch_error():
            is_published(course, name)
    return status


def get_term_progress(course: Course) -> CourseStatus:
    """Return the part of ``get_course_status`` that concerns grades, which starts no sandbox."""
    status = CourseStatus()
    with status.catch_error():
        _add_progress(status, CourseGrades(course, with_question_grades=False))
    return status


def _add_progress(status: CourseStatus, course_grades: CourseGrades) -> None:
    collected = course_grades.collected_assignments
    if course_grades.policy.categories:
        status.notes += list_policy_warnings(course_grades)
    submitted = [name for name in collected if name not in course_grades.imported_scores]
    if undated := [name for name in submitted if not course_grades.deadlines[name].due_time]:
        status.notes.append(f"{POLICY_FILE} has no due date for {', '.join(undated)}, so nothing is late.")
    if collected:
        with status.catch_error():
            course_grades.load_term(analyze=len)
    for name in course_grades.deadlines:
        with status.catch_error():
            status.assignments.append(get_assignment_progress(course_grades, name))
    readable = [progress.assignment for progress in status.assignments]
    status.notes += _list_version_notes(course_grades, readable)
    status.notes += course_grades.list_warnings(readable)


def _list_version_notes(course_grades: CourseGrades, assignments: list[str]) -> Iterator[str]:
    for name in assignments:
        submissions = course_grades.get_submissions(name)
        if count := sum(submission.freshness is Freshness.OTHER_VERSION for submission in submissions):
            yield (
                f"{name}: another version of inferlab graded {count} of the class. Those scores stand, but a "
                f"regrade may change them: `inferlab grade {name}` lists each change."
            )


def _check_seed(course: Course) -> None:
    """A lost or edited term file would give the next release different variants from the students' copies."""
    released_seeds = read_released_seeds(course)
    if changed := [name for name, seed in released_seeds.items() if seed != course.get_seed(name)]:
        raise UserError(
            f"{TERM_FILE} no longer gives the seed with which {', '.join(changed)} went out. Restore the "
            f"file, or write this in it:\n{format_term_file(released_seeds)}"
        )


def _list_environment_notes(course: Course) -> Iterator[str]:
    config_paths = [
        path for directory in jupyter_config_path() if (path := Path(directory, CONFIG_FILE)).is_file()
    ]
    if config_paths:
        yield f"Settings also come from {', '.join(map(str, config_paths))}."
    if not course.get_setting("Inferlab.engine", False):
        yield (
            "nbgrader's own autograde and feedback do not use inferlab here, and that feedback shows hidden "
            f"tests. Add `from inferlab.grading.hooks import use_inferlab; use_inferlab(c)` to {CONFIG_FILE}."
        )
    if exchange := course.get_setting("Exchange.root", ""):
        if not (Path(exchange).is_dir() and os.access(exchange, os.W_OK)):
            yield f"The exchange {exchange} is missing or read-only. Make it a world-writable directory."
        if not course.get_setting("CourseDirectory.course_id", ""):
            yield f"The exchange needs c.CourseDirectory.course_id in {CONFIG_FILE}."
    try:
        yield f"Students' code runs in the {detect_confinement().title()} sandbox."
    except SandboxUnavailableError as error:
        yield f"Students' code cannot be isolated here ({error}). See docs/sandbox.md before you grade."
