"""Runs one repaired notebook from top to bottom, and marks each question as it is reached."""

import ast
import json
import math
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Protocol

from inferlab.common.reasons import ReviewCode
from inferlab.common.submission_files import Files
from inferlab.engine.hidden_tests import HiddenTestRunner
from inferlab.engine.plain_tests import (
    ValueRole,
    classify_failure,
    explain_hidden,
    explain_visible,
    get_visible_code,
    infer_value_role,
    score_test,
)
from inferlab.engine.question_marking import mark_question
from inferlab.engine.remote_answers import RemoteAnswers
from inferlab.engine.result import QuestionOutcome, QuestionResult
from inferlab.engine.review_detection import ReviewDetector
from inferlab.engine.tampering import TamperingDetector
from inferlab.execution.executor import Executor, SplitExecutor
from inferlab.execution.launchers import Launcher
from inferlab.execution.outputs import apply_display_updates
from inferlab.execution.session import Failure, Reply, Workspace
from inferlab.homework.identity import normalize_id
from inferlab.notebooks.repair import RepairedCell, RepairedNotebook
from inferlab.notebooks.spec import AssignmentSpec, TemplateCell, format_question_key
from inferlab.notebooks.variants import SETUP_CALL, VariantStamp

DEFAULT_CELL_TIMEOUT = 30.0  # nbgrader's own default
DEFAULT_SKIP_TAG = "skip-execution"
NOTEBOOK_TIMEOUT_FACTOR = 20  # a whole notebook gets this many times a cell's timeout


class CustomSteps(Protocol):
    """A course's own steps around the run of one notebook. ``files`` are those of its working directory."""

    def prepare_notebook(
        self, student_id: str, submitted: bytes, repaired: RepairedNotebook, files: Files
    ) -> tuple[RepairedNotebook, Files]: ...

    def process_run(self, student_id: str, run: NotebookRunner, files: Files) -> None: ...


@dataclass(frozen=True)
class RunSettings:
    launcher: Launcher
    cell_timeout: float = DEFAULT_CELL_TIMEOUT
    auditing: bool = False  # look for flaws in the questions, and draw no figures
    create_executor: Callable[[Launcher, Workspace], Executor] = SplitExecutor
    class_ids: frozenset[str] = frozenset()  # the normalised id of every student of the course
    # Signs of tampering that the model solution shows too, and that the assignment therefore asks for.
    expected_tampering: frozenset[str] = frozenset()
    deadline: float = math.inf  # on time.monotonic(), for all of a submission's runs together
    is_reference_run: bool = False  # the run of the model solution, from which value_roles is inferred
    value_roles: Mapping[str, ValueRole] = field(default_factory=dict)  # by question key
    ignored_stderr: str = ""  # a regular expression
    skip_tag: str = DEFAULT_SKIP_TAG  # a cell of the assignment with this tag is not run, unless it is a test
    skipped_notebooks: frozenset[str] = frozenset()  # their questions get no score
    custom_steps: CustomSteps | None = None


@dataclass(frozen=True)
class _Retest:
    """A question that lost points, and relies on a name that the student defines again below its test."""

    question: QuestionResult
    template_cell: TemplateCell
    name: str
    key_variables: dict[str, Any]  # as they were at the test


class NotebookRunner:
    """After ``run_cells``, ``repaired.cells`` have their outputs and ``questions`` their results."""

    def __init__(
        self,
        spec: AssignmentSpec,
        repaired: RepairedNotebook,
        files: Files,
        settings: RunSettings,
        stamp: VariantStamp | None,
        student_id: str | None = None,
    ) -> None:
        self.repaired = replace(repaired, cells=[replace(cell, outputs=[]) for cell in repaired.cells])
        self.student_id = student_id  # if None, the one that the student typed
        self.questions: list[QuestionResult] = []
        self.failures: list[Failure] = []
        self.tampering: set[str] = set()  # as in RunSettings.expected_tampering
        self.value_roles = dict(settings.value_roles)
        self.written_files: Files = {}
        self.test_replies: dict[str, Reply] = {}  # by grade id; they can reveal a hidden test
        self.max_cell_duration = 0.0
        self._stamp, self._settings = stamp, settings
        self._cell_timeouts, self._timeout = spec.cell_timeouts, settings.cell_timeout  # of the current cell
        trusted_files = [name for name, content in spec.files.items() if files.get(name) == content]
        has_plain_tests = any(
            template_cell.is_test and not self._uses_marks(template_cell)
            for template_cell in repaired.template.cells
        )
        workspace = Workspace(files, trusted_files, not settings.auditing, has_plain_tests)
        self._executor = settings.create_executor(settings.launcher.select(repaired.template.name), workspace)
        modules = {
            name: data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")
        }
        self._answers = RemoteAnswers(self._executor, list(modules.values()))
        self._hidden_tests = HiddenTestRunner(
            self._answers, spec.directory, repaired.template.cells, auditing=settings.auditing
        )
        self._review_detector = ReviewDetector(self.repaired)
        own_modules = {name: source for name, source in modules.items() if name not in trusted_files}
        self._tampering_detector = TamperingDetector(repaired.template, own_modules)
        self._error_messages: list[str] = []  # errors since the last test, reported with the next
        self._retests: list[_Retest] = []

    def run_cells(self, *, collect_files: bool = False) -> NotebookRunner:
        """With ``collect_files``, keep in ``written_files`` what the cells wrote, for a later notebook."""
        deadline = time.monotonic() + NOTEBOOK_TIMEOUT_FACTOR * max(
            self._timeout, 5, *self._cell_timeouts.values()
        )
        deadline = min(deadline, self._settings.deadline)
        with closing(self._executor):
            for index, cell in enumerate(self.repaired.cells):
                start, template_cell = time.monotonic(), cell.template_cell
                self._set_timeout(template_cell)
                if template_cell and template_cell.is_test:
                    question = self._add_question(index, template_cell)
                    if start < deadline:
                        self._grade_test_cell(question, index, template_cell)
                    else:
                        question.review_reason = ReviewCode.NOTEBOOK_TIMEOUT.with_fields()
                else:
                    if cell.kind == "code" and start < deadline and not self._is_skipped(template_cell):
                        self._run_cell(index, cell)
                    if template_cell and template_cell.is_question:
                        self._grade_written_answer(
                            self._add_question(index, template_cell), index, template_cell
                        )
                self.max_cell_duration = max(self.max_cell_duration, time.monotonic() - start)
            if collect_files:
                self.written_files = self._executor.collect_files(self._settings.cell_timeout)
            for retest in self._retests:
                if time.monotonic() < self._settings.deadline:
                    self._run_retest(retest)
                else:
                    retest.question.request_review(ReviewCode.NOTEBOOK_TIMEOUT.with_fields())
        apply_display_updates(cell.outputs for cell in self.repaired.cells)
        return self

    def _set_timeout(self, template_cell: TemplateCell | None) -> None:
        key = format_question_key(self.repaired.template.name, template_cell.key if template_cell else "")
        self._timeout = self._cell_timeouts.get(key, self._settings.cell_timeout)

    def _is_skipped(self, template_cell: TemplateCell | None) -> bool:
        tags = template_cell.cell["metadata"].get("tags", []) if template_cell else []
        return self._settings.skip_tag in tags

    def _add_question(self, index: int, template_cell: TemplateCell) -> QuestionResult:
        question = QuestionResult(
            self.repaired.template.name,
            template_cell.name or "",
            template_cell.points,
            self.repaired.hash_answer(index),
        )
        self.questions.append(question)
        return question

    def _grade_written_answer(
        self, question: QuestionResult, index: int, template_cell: TemplateCell
    ) -> None:
        """Give 0 for a blank answer. Any other needs manual grading."""
        if (
            template_cell.is_answer
            and not self.repaired.get_answer_cells(index)
            and not self.repaired.has_stray_text()
        ):
            question.set_score(0, QuestionOutcome.BLANK, "No answer.")

    def _run_cell(self, index: int, cell: RepairedCell) -> None:
        source, is_setup_cell = cell.source, bool(cell.template_cell and cell.template_cell.is_setup)
        if is_setup_cell and self._stamp and SETUP_CALL.search(source):
            source = cell.source = self._stamp.write_into(source)
            self._resolve_variant_id()
        if is_setup_cell and self.repaired.template.uses_marks:
            self._hidden_tests.run_setup_cell(source)
        self._answers.record_cell(source, is_setup_cell=is_setup_cell)
        if not source.strip():
            return
        trusted = is_setup_cell or not (
            cell.has_student_content or (cell.template_cell and cell.template_cell.is_answer)
        )
        reply = self._executor.run_cell(source, self._timeout, trusted=trusted)
        outputs = reply.fields.get("outputs")
        cell.outputs = outputs if isinstance(outputs, list) else []
        if failure := reply.failure:
            self.failures.append(failure)
            cell.outputs.append(_build_error_output(failure, source, reply.statement_count))
            self._review_detector.record_failure(index, failure)
            if failure.kind != "NotImplementedError" or (
                cell.has_student_content and _has_code_after_stub(source)
            ):
                description = failure.message if failure.is_fatal else f"raised {failure.kind}"
                name = self.repaired.template.describe_cell(cell.template_cell)
                self._error_messages.append(f"Your code {description} in {name}; see the error there.")
        else:
            self._review_detector.record_success(index)

    def _resolve_variant_id(self) -> None:
        """Set the same ``student_id`` in the kernel and in the hidden tests' namespace."""
        if self.student_id is None:
            entered_id = self._executor.get_value("student_id", self._timeout).fields.get("value")
            self.student_id = normalize_id(entered_id if isinstance(entered_id, str | int | float) else "")[
                :200
            ]
        self._hidden_tests.variables["student_id"] = self.student_id
        self._executor.run_cell(
            f"student_id = {json.dumps(self.student_id, ensure_ascii=False)}",
            self._timeout,
            trusted=True,
        )

    def _uses_marks(self, template_cell: TemplateCell) -> bool:
        return self.repaired.template.uses_marks and template_cell.uses_marks

    def _grade_test_cell(self, question: QuestionResult, index: int, template_cell: TemplateCell) -> None:
        key_variables = dict(self._hidden_tests.variables)
        if self._uses_marks(template_cell):
            self._run_mark_calls(question, template_cell)
            failures = self._answers.failures
        else:
            reply, visible_reply = self._run_plain_test(question, template_cell)
            failures = [reply.failure] if reply.failure else []
            self.failures += failures
            self.test_replies[question.name] = reply
            if not template_cell.hidden_lines and isinstance(
                outputs := visible_reply.fields.get("outputs"), list
            ):
                self.repaired.cells[index].outputs = outputs
            if question.score:
                self._check_tampering(question, index, template_cell, reply)
        if question.score != template_cell.points:
            question.messages += self._error_messages[:3]
            blank = [verdict["name"] for verdict in question.verdicts if verdict["outcome"] == "blank"]
            if cause := self._executor.get_interruption():
                question.request_review(ReviewCode.INTERRUPTED.with_fields(cause=cause))
            question.request_review(
                self._review_detector.find_review_reason(index, template_cell, failures, blank)
            )
            if not question.review_reason and (
                name := self._review_detector.find_redefined_name(index, template_cell)
            ):
                self._retests.append(_Retest(question, template_cell, name, key_variables))
        self._error_messages = []
        self._review_detector.reset_question()

    def _run_plain_test(self, question: QuestionResult, template_cell: TemplateCell) -> tuple[Reply, Reply]:
        reply, visible_reply = self._executor.run_test(
            template_cell.source_with_tests, get_visible_code(template_cell), self._timeout
        )
        if self._settings.is_reference_run and (role := infer_value_role(template_cell, reply)):
            self.value_roles[question.key] = role
        role, ignored_stderr = self.value_roles.get(question.key), self._settings.ignored_stderr
        score_test(question, template_cell, reply, visible_reply.failure, role, ignored_stderr)
        return reply, visible_reply

    def _check_tampering(
        self, question: QuestionResult, index: int, template_cell: TemplateCell, reply: Reply
    ) -> None:
        own_cells = [
            cell.source
            for cell in self.repaired.cells[:index]
            if cell.kind == "code" and cell.has_student_content
        ]
        for reason in self._tampering_detector.find_reasons(
            template_cell, own_cells, reply.fields.get("findings")
        ):
            signature = json.dumps([question.key, reason.code, reason.fields])
            self.tampering.add(signature)
            if signature not in self._settings.expected_tampering:
                question.request_review(reason)

    def _run_retest(self, retest: _Retest) -> None:
        """Test again at the end of the notebook, and request review if it then scores more."""
        self._set_timeout(retest.template_cell)
        trial = replace(retest.question, score=0, messages=[], verdicts=[])
        if self._uses_marks(retest.template_cell):
            self._hidden_tests.variables |= retest.key_variables
            self._run_mark_calls(trial, retest.template_cell)
        else:
            self._run_plain_test(trial, retest.template_cell)
        if (trial.score or 0) > (retest.question.score or 0):
            retest.question.request_review(
                ReviewCode.CORRECTED_BELOW.with_fields(name=retest.name, score=f"{trial.score:g}")
            )

    def _run_mark_calls(self, question: QuestionResult, template_cell: TemplateCell) -> None:
        self._answers.start_question(self._timeout)
        if not mark_question(question, template_cell, self._hidden_tests):
            return
        if not _has_only_self_checks(template_cell.source):
            reply, visible_reply = self._executor.run_test(
                template_cell.source, template_cell.source, self._timeout
            )
            if reply.fields.get("passed") is not True:
                failure = visible_reply.failure
                message = (
                    explain_visible(template_cell, failure)
                    if failure
                    else explain_hidden(template_cell, reply.failure)
                )
                question.set_score(0, classify_failure(reply.failure), message)
                self._answers.failures += filter(None, [reply.failure])


@cache
def _has_only_self_checks(source: str) -> bool:
    """Return whether the visible part of a test is all ``hw.check`` calls, which decide no mark."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # a magic, which only the kernel can run
        return False
    return all(".check." in ast.unparse(statement).partition("(")[0] for statement in statements)


def _has_code_after_stub(source: str) -> bool:
    """Return whether the student wrote below ``raise NotImplementedError()``, where nothing runs."""
    return bool(source.partition("raise NotImplementedError()")[2].strip())


def _build_error_output(failure: Failure, source: str, statements: int) -> dict[str, Any]:
    traceback_lines, message = failure.traceback_lines, failure.message
    if failure.is_fatal:
        message = f"Your code {message} here. The rest of this cell was skipped; later cells were run."
        try:
            line = ast.parse(source).body[statements - 1].lineno
            traceback_lines = [f"line {line}: {source.splitlines()[line - 1]}"]
        except SyntaxError, ValueError, IndexError, RecursionError, MemoryError:
            traceback_lines = []
    lines = [*traceback_lines, f"{failure.name}: {message}"]
    return {"output_type": "error", "ename": failure.name, "evalue": message, "traceback": lines}
