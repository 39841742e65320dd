"""The run of the model solution, which sets the limits of students' runs."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace

from inferlab.common.atomic import write_atomic
from inferlab.common.hashing import compute_hash
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.chains import list_grading_steps
from inferlab.coursedir.custom_steps.timeouts import normalize_timeout
from inferlab.coursedir.kernelspec import compute_kernel_hash
from inferlab.engine.plain_tests import ValueRole
from inferlab.engine.runner import DEFAULT_CELL_TIMEOUT, DEFAULT_SKIP_TAG, RunSettings
from inferlab.engine.submission import grade_submission
from inferlab.execution.launchers import Launcher
from inferlab.execution.limits import ExitCause
from inferlab.homework.identity import normalize_id
from inferlab.notebooks.spec import AssignmentSpec
lazy from inferlab.coursedir.custom_steps.autograding import AutogradeSteps

TIMEOUT_FACTOR = 10  # a cell's timeout is at least this multiple of the model solution's slowest cell
REFERENCE_TIMEOUT = 20 * DEFAULT_CELL_TIMEOUT  # at least, for a cell of the model solution


@dataclass(frozen=True)
class ReferenceRun:
    """The model solution's results under the launcher that runs students' code."""

    max_cell_duration: float
    failed_questions: list[str]  # the keys of those in which it loses points
    environment_error: str  # such as a missing package
    tampering: list[str]  # see RunSettings.expected_tampering
    value_roles: dict[str, str]  # see RunSettings.value_roles

    @classmethod
    def load(cls, course: Course, spec: AssignmentSpec, launcher: Launcher) -> ReferenceRun:
        run_hash = compute_hash(spec.tests_hash, compute_kernel_hash(course, spec.name, spec.templates))
        path = course.cache_directory / spec.name / f"reference-{launcher.confinement}-{run_hash}.json"
        with suppress(FileNotFoundError, ValueError):  # a power failure can leave an empty file
            return cls(**json.loads(path.read_bytes()))
        settings = _read_settings(course, launcher)
        if list_grading_steps(course):
            settings = replace(settings, custom_steps=AutogradeSteps(course, spec.name, is_model=True))
        timeouts = {key: max(timeout, REFERENCE_TIMEOUT) for key, timeout in spec.cell_timeouts.items()}
        graded = grade_submission(
            replace(spec, cell_timeouts=timeouts),
            spec.build_model_submission("model"),
            "model",
            replace(
                settings, cell_timeout=max(settings.cell_timeout, REFERENCE_TIMEOUT), is_reference_run=True
            ),
        )
        # A course may keep its solutions elsewhere, and then has no model answer to lose points.
        failed_questions = [
            q.key
            for q in graded.result.questions
            if q.score is not None and q.score < q.max_score and not q.is_unanswered
        ]
        errors = [f for run in graded.runs for f in run.failures if f.is_environmental]
        environment_error = (
            f"{errors[0].name}: {errors[0].message}"[:200] if errors and failed_questions else ""
        )
        tampering = sorted(sign for run in graded.runs for sign in run.tampering)
        reference = cls(
            max((run.max_cell_duration for run in graded.runs), default=0),
            failed_questions,
            environment_error,
            tampering,
            {key: role for run in graded.runs for key, role in run.value_roles.items()},
        )
        was_killed = any(f.exit_cause is ExitCause.KILLED for run in graded.runs for f in run.failures)
        # Neither failure is cached, since either can be transient.
        if not (reference.environment_error or was_killed):
            write_atomic(path, json.dumps(vars(reference)).encode())
        return reference

    def build_settings(
        self, course: Course, launcher: Launcher, class_ids: frozenset[str] = frozenset()
    ) -> RunSettings:
        """Return the settings for a student's run, with a timeout that allows for the model solution's."""
        settings = _read_settings(course, launcher)
        return replace(
            settings,
            cell_timeout=max(settings.cell_timeout, TIMEOUT_FACTOR * self.max_cell_duration),
            class_ids=frozenset(map(normalize_id, class_ids)),
            expected_tampering=frozenset(self.tampering),
            value_roles={key: ValueRole(role) for key, role in self.value_roles.items()},
        )


def _read_settings(course: Course, launcher: Launcher) -> RunSettings:
    """Return the settings that the course's configuration gives."""
    timeout = course.get_setting("Execute.timeout", DEFAULT_CELL_TIMEOUT)
    is_pattern_enabled = course.get_setting("IgnorePattern.enabled", False)
    return RunSettings(
        launcher,
        normalize_timeout(timeout),
        ignored_stderr=course.get_setting("IgnorePattern.pattern", "") if is_pattern_enabled else "",
        skip_tag=course.get_setting("Execute.skip_cells_with_tag", DEFAULT_SKIP_TAG),
    )
