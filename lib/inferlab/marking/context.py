"""The context from which ``mark`` reads a student's answers, and in which it records verdicts."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from inferlab.homework.parsers import MalformedAnswerError
from inferlab.homework.serialization import serialize
from inferlab.marking.verdict import Verdict
lazy from inferlab.homework.check import get_notebook_variables


class BlankAnswerError(Exception):
    """The student's variable has no value."""


class Answers(Protocol):
    """A student's work, wherever it runs. Values are returned serialized."""

    def get_value(self, name: str) -> Any:
        """Return a variable's value, or raise ``BlankAnswerError``."""

    def call_function(self, name: str, cases: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Return a function's result for each case. Raises as ``get_value`` does, or if it is malformed."""

    def get_source_cells(self) -> list[str]:
        """Return the code that has run so far."""


@dataclass
class ModelSolution:
    """The model solution above the current hidden test, and the read-only cells that have run."""

    cells: tuple[str, ...] = ()
    setup_cells: list[tuple[str, dict[str, Any]]] = field(default_factory=list)  # source, variables after it


class MarkingContext:
    """The answers and verdicts of one notebook."""

    def __init__(self, answers: Answers, *, auditing: bool = False) -> None:
        self.answers = answers
        self.model_solution = ModelSolution()  # while it has no cells, nothing is diagnosed by mutation
        self.reports_ambiguities = False  # this runs mutants for every answer, right or wrong.
        self.auditing = auditing  # then each kind also looks for flaws in its question
        self.verdicts: list[Verdict] = []
        # Each answer as it was at its own question, for follow-through: (value or None, verdict).
        self.earlier_answers: dict[str, tuple[Any, Verdict]] = {}
        self.callable_keys: dict[str, Any] = {}  # of formulas and functions, which a verdict cannot hold

    def record_verdict(self, verdict: Verdict, answer: Any) -> None:
        self.verdicts.append(verdict)
        self.earlier_answers[verdict.name] = answer, verdict

    @contextmanager
    def activate(self) -> Iterator[None]:
        token = _active_context.set(self)
        try:
            yield
        finally:
            _active_context.reset(token)


class LocalAnswers:
    """Answers that are in this process, as when an author runs the source notebook."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self._variables = variables

    def _get_variable(self, name: str) -> Any:
        if name not in self._variables:
            raise BlankAnswerError
        return self._variables[name]

    def get_value(self, name: str) -> Any:
        return serialize(self._get_variable(name))

    def call_function(self, name: str, cases: Sequence[tuple[Any, ...]]) -> list[Any]:
        function = self._get_variable(name)
        try:
            return [serialize(function(*copy.deepcopy(case))) for case in cases]
        except Exception as error:
            raise MalformedAnswerError(f"fails with {error!r}") from error

    def get_source_cells(self) -> list[str]:
        # IPython's history, without the hidden tests, which may call forbidden functions
        return [cell for cell in self._variables.get("In", []) if "mark." not in cell]


class _InteractiveContext(MarkingContext):
    def record_verdict(self, verdict: Verdict, answer: Any) -> None:
        super().record_verdict(verdict, answer)
        if verdict.credit < 1:
            raise AssertionError(f"{verdict.name}: {verdict.message}")
        print(f"{verdict.name}: {verdict.message}")


_active_context: ContextVar[MarkingContext | None] = ContextVar("marking_context", default=None)


def get_context() -> MarkingContext:
    """Return the grader's context or, in a live notebook, one that reports each verdict as a test would."""
    if (active := _active_context.get()) is not None:
        return active
    variables = get_notebook_variables()
    context: MarkingContext = variables.setdefault(
        "_inferlab_context", _InteractiveContext(LocalAnswers(variables))
    )
    return context
