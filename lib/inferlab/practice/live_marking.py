"""Marks one question at a time with the grader's hidden tests, on the variables of a learner's kernel."""

import io
import re
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from inferlab.engine.hidden_tests import HiddenTestRunner
from inferlab.engine.question_marking import mark_question
from inferlab.engine.result import QuestionResult
from inferlab.homework.parsers import MalformedAnswerError, describe_value
from inferlab.homework.serialization import OTHER, serialize
from inferlab.homework.shown_figure import LAST_FIGURE
from inferlab.marking.context import BlankAnswerError, LocalAnswers
from inferlab.notebooks.spec import NotebookTemplate, TemplateCell
from inferlab.practice.call_timeout import CallTimeout

CHECKED_NAME = re.compile(r"""\.check\.\w+\(\s*["'](\w+)["']""")


def list_checked_names(test_cell: TemplateCell) -> list[str]:
    return CHECKED_NAME.findall(test_cell.source)


class LiveAnswers(LocalAnswers):
    """Reads answers as the grader does, but shows the learner an error's whole message."""

    def __init__(self, variables: dict[str, Any], template: NotebookTemplate, timeout: CallTimeout) -> None:
        super().__init__(variables)
        self._timeout = timeout
        self.last_figure: Any = None  # if set, it stands for the last figure shown
        self._setup_sources = {cell.source.strip() for cell in template.cells if cell.is_setup}

    def get_value(self, name: str) -> Any:
        if name == LAST_FIGURE and self.last_figure is not None:
            return serialize(self.last_figure)
        return super().get_value(name)

    def call_function(self, name: str, cases: Sequence[tuple[Any, ...]]) -> list[Any]:
        if not callable(value := self._get_variable(name)):
            raise MalformedAnswerError(f"should be a function, but is {describe_value(serialize(value))}")
        try:
            # A simulation makes thousands of calls, so their output is discarded.
            with redirect_stdout(io.StringIO()), self._timeout.limit_call(name):
                return super().call_function(name, cases)
        except SystemExit:
            raise MalformedAnswerError("raised SystemExit on a test input") from None
        except MalformedAnswerError as error:
            if isinstance(error.__cause__, NotImplementedError):
                raise BlankAnswerError from None
            raise

    def get_source_cells(self) -> list[str]:
        """Return the kernel's history. A setup cell may call any function, so only its imports count."""
        return [
            "\n".join(re.findall(r"(?m)^(?:from|import) .*", source))
            if source.strip() in self._setup_sources
            else source
            for source in self._variables.get("In", [])
        ]


@dataclass(frozen=True)
class _Checkpoint:
    """The state after one cell of the template."""

    key_variables: dict[str, Any]
    answers: dict[str, Any]  # the objects that a test read, or None for a name with no value


class LiveMarker:
    """Hidden tests build on earlier ones. Those run again only from the first answer that has changed."""

    def __init__(
        self, template: NotebookTemplate, student_id: str, variables: dict[str, Any], timeout: CallTimeout
    ) -> None:
        self._template, self._variables = template, variables
        self._answers = LiveAnswers(variables, template, timeout)
        self._runner = HiddenTestRunner(self._answers, None, template.cells)
        self._initial_variables = self._runner.variables | {"student_id": student_id}
        self._checkpoints: list[_Checkpoint] = []
        self._parameters: dict[str, Any] = {}  # serialized, as the setup cells gave them

    def mark(self, grade_id: str, last_figure: Any = None) -> QuestionResult:
        """Mark a part. ``last_figure`` is the last figure shown when it was answered, if that was earlier."""
        self._answers.last_figure = None
        end_index = self._template.parts[grade_id].end_index
        self._restore_before(end_index)
        for cell in self._template.cells[len(self._checkpoints) : end_index]:
            self._run_cell(cell)
        self._answers.last_figure = last_figure
        return self._run_cell(self._template.cells[end_index])

    def list_changed_parameters(self, grade_id: str) -> list[str]:
        """Return the given variables that a marked part uses, and that have other values in the kernel."""
        part = self._template.parts[grade_id]
        cells = self._template.cells[part.start_index : part.end_index + 1]
        code = " ".join(re.sub(r"#.*", "", cell.model_source) for cell in cells if cell.is_answer)
        return [
            name
            for name in dict.fromkeys(re.findall(r"(?<![\w.])\w+", code))
            if name in self._parameters
            and name in self._variables
            and repr(serialize(self._variables[name])) != repr(self._parameters[name])
        ]

    def _restore_before(self, end_index: int) -> None:
        for index, checkpoint in enumerate(self._checkpoints):
            answers = checkpoint.answers.items()
            if index == end_index or any(self._variables.get(name) is not value for name, value in answers):
                del self._checkpoints[index:]
                break
        self._runner.variables.clear()  # in place, as it holds the globals of the tests' functions
        self._runner.variables.update(
            self._checkpoints[-1].key_variables if self._checkpoints else self._initial_variables
        )

    def _run_cell(self, cell: TemplateCell) -> QuestionResult:
        question = QuestionResult(self._template.name, cell.name or "", cell.points, "")
        if cell.is_setup:
            self._run_setup_cell(cell)
        elif cell.uses_marks:
            mark_question(question, cell, self._runner)
        answers = {name: self._variables.get(name) for name in list_checked_names(cell)}
        self._checkpoints.append(_Checkpoint(dict(self._runner.variables), answers))
        return question

    def _run_setup_cell(self, cell: TemplateCell) -> None:
        before = dict(self._runner.variables)
        self._runner.run_setup_cell(cell.source)
        for name, value in self._runner.variables.items():
            is_new = name[0] != "_" and before.get(name) is not value and not isinstance(value, ModuleType)
            if is_new and OTHER not in repr(data := serialize(value)):
                self._parameters[name] = data
