"""Diagnoses a wrong answer from the backward slice of the model solution."""

import ast
import logging
import numbers
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from inferlab.marking.context import ModelSolution
from inferlab.marking.dependence import (
    compute_backward_slice,
    get_assigned_names,
    get_read_names,
    parse_statements,
)
from inferlab.marking.diagnosis.execution import MutantRunner, Vector
from inferlab.marking.diagnosis.matching import Matcher, are_equal
from inferlab.marking.diagnosis.mutations import generate_mutations
from inferlab.marking.diagnosis.operators import Operator
from inferlab.marking.diagnosis.program import RESULT_NAME, Mutation, Program, ValueType, mutate
from inferlab.marking.diagnosis.runtime import Runtime
from inferlab.marking.diagnosis.search import (
    Candidate,
    Error,
    Search,
    SearchLimitError,
    format_sentence,
    group_by_result,
    list_explanations,
    select_lowest_rank,
)

logger = logging.getLogger(__name__)

MAX_SLICE_LENGTH = 5000  # characters
MODEL_TOLERANCE = 0.01
MAX_OTHER_ANSWER_COUNT = 3
# Code that draws random numbers is not reproducible, and is usually expensive.
RANDOM_CODE = re.compile(r"random|rng|\b(rvs|sample|draw|bootstrap|permutation_test|monte_carlo_test)\(")


@dataclass(frozen=True)
class Subject:
    """How one kind of answer is diagnosed."""

    to_vector: Callable[[Any], Vector]  # of an answer, a key, a named mistake or a mutant's result
    # For a formula: its functions and its symbols' values, and the conversion of its text to Python.
    formula_variables: Mapping[str, Any] = field(default_factory=dict)
    formula_symbols: Mapping[str, float] = field(default_factory=dict)  # a typical value of each
    formula_to_python: Callable[[Any], str] | None = None


@dataclass(frozen=True)
class EarlierAnswer:
    key: Any
    wrong_value: Any = None  # the student's, if it can be carried forward


@dataclass(frozen=True)
class Diagnosis:
    """Each explanation is a list of errors that together give the answer. ``matching`` defines the flags."""

    explanations: Sequence[Sequence[Error]]
    is_equal: bool
    is_significant: bool
    is_precise: bool  # of the answer
    carried_names: Sequence[str] = ()  # the wrong earlier answers that an explanation may use


@contextmanager
def _contain_failures(name: str) -> Iterator[None]:
    """Silence the mutants' warnings. A model solution can be any code, and must not stop the marking."""
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except SearchLimitError:
        pass
    except Exception:
        logger.exception("The model solution of `%s` cannot be mutated.", name)


class Diagnoser:
    """Explains wrong answers to one question, on one student's numbers."""

    def __init__(
        self,
        model: ModelSolution,
        name: str,
        key: Any,
        subject: Subject,
        earlier: Mapping[str, EarlierAnswer],
    ) -> None:
        self._model, self._name, self._subject, self._earlier = model, name, subject, earlier
        self._key = subject.to_vector(key)
        self._runtime = Runtime()
        self._carried_names: list[str] = []

    def diagnose[T](self, answer: Vector, assess: Callable[[Diagnosis], T | None]) -> T | None:
        """Return the first result of ``assess`` that is not None, trying the carried-forward errors first."""
        with _contain_failures(self._name):
            if answer.shape != self._key.shape or (runner := self._run_model()) is None:
                return None
            for diagnosis in self._generate_diagnoses(runner, Matcher(answer, self._key)):
                if diagnosis.explanations and (result := assess(diagnosis)) is not None:
                    return result
        return None

    def _generate_diagnoses(self, runner: MutantRunner, matcher: Matcher) -> Iterator[Diagnosis]:
        if carrying_runner := self._carry_forward(runner):
            assert carrying_runner.baseline is not None
            names = self._carried_names
            mutation = mutate(Operator.CARRIED_FORWARD, operand=" and ".join(f"`{name}`" for name in names))
            carried = Error(Operator.CARRIED_FORWARD, format_sentence([mutation]), is_minor=True)
            is_equal = bool(matcher.find_equal_results([carrying_runner.baseline]))
            is_significant = bool(matcher.find_significant_matches([carrying_runner.baseline]))
            if is_equal or is_significant:
                yield Diagnosis([[carried]], is_equal, is_significant, matcher.is_precise, names)
            diagnosis = self._search(carrying_runner, runner, matcher)
            explanations = [
                errors if _discards_earlier_answer(errors, matcher) else [carried, *errors]
                for errors in diagnosis.explanations
            ]
            yield replace(diagnosis, explanations=explanations, carried_names=names)
        yield self._search(runner, runner, matcher)

    def find_ambiguities(self) -> list[tuple[tuple[Operator, ...], Vector]]:
        """Return each set of common errors that give one answer, with that answer."""
        with _contain_failures(self._name):
            if (runner := self._run_model()) is None:
                return []
            candidates = Search(runner, self._mutations, self._runtime).run_common_errors()
            return [
                (
                    tuple(sorted({candidate.operators[0] for candidate in select_lowest_rank(group)})),
                    group[0].result,
                )
                for group in group_by_result(candidates)
                if Matcher(group[0].result, self._key).is_informative and len(list_explanations(group)) > 1
            ]
        return []

    def _search(self, runner: MutantRunner, model_runner: MutantRunner, matcher: Matcher) -> Diagnosis:
        matches = Search(runner, self._mutations, self._runtime).find_matches(matcher)
        # An answer that a minor error gives is credited, even if another error describes it better.
        has_minor_match = any(match.is_minor and len(match.mutations) == 1 for match in matches.candidates)
        explanations = [
            list(self._generate_errors(group, model_runner, has_minor_match))
            for group in list_explanations(matches.candidates)
        ]
        return Diagnosis(explanations, matches.is_equal, matches.is_significant, matcher.is_precise)

    def _generate_errors(
        self, matches: Sequence[Candidate], model_runner: MutantRunner, has_minor_match: bool
    ) -> Iterator[Error]:
        for index, operator in enumerate(matches[0].operators):
            mutations = [sorted(match.mutations, key=attrgetter("operator"))[index] for match in matches]
            result = model_runner.run_mutant(mutations[:1])
            if result is not None and result.shape != self._key.shape:
                result = None
            yield Error(operator, format_sentence(mutations), operator.is_minor or has_minor_match, result)

    def _run_model(self) -> MutantRunner | None:
        """Return a runner for the answer's backward slice, or None unless the slice reproduces the key."""
        source, read_names = _slice_model(self._model.cells, self._name)
        if not source:
            return None
        self._variables, public_values = self._collect_variables(source, read_names)
        if self._subject.formula_to_python:
            formula = self._evaluate_formula(source)
            if formula is None:
                return None
            source = f"{RESULT_NAME} = {formula}"
            self._variables = dict(self._subject.formula_variables)
            public_values = dict(self._subject.formula_symbols)
        public_types = tuple(
            (name, value_type) for name, value in public_values.items() if (value_type := _classify(value))
        )
        if not self._subject.formula_to_python:
            others = self._list_other_answers(source, read_names)
            self._variables |= others
            public_types += tuple((name, ValueType.OTHER_ANSWER) for name in others)
        self._program, self._mutations = _build_program(source, public_types)
        runner = MutantRunner(self._program, self._variables, self._subject.to_vector, self._runtime)
        return runner if _is_near(runner.baseline, self._key) else None

    def _collect_variables(
        self, source: str, read_names: frozenset[str]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the slice's inputs, and the values that a student knows by name."""
        variables: dict[str, Any] = {}
        public_values: dict[str, Any] = {}
        for cell, values in self._model.setup_cells:
            # Hidden tests share this namespace, so a variable is taken from the cell that assigned it.
            assigned = {name: values[name] for name in _find_assigned_names(cell) if name in values}
            variables |= {name: values[name] for name in read_names - variables.keys() if name in values}
            if not read_names.isdisjoint(assigned):
                public = {k: v for k, v in assigned.items() if not k.startswith("_") and _classify(v)}
                variables |= public | {name: assigned[name] for name in read_names & assigned.keys()}
                public_values |= public
        # A given name that the model solution rebinds no longer means what the student knows by it.
        rebound = set(_find_assigned_names(source))
        earlier = {name: answer.key for name, answer in self._earlier.items() if name in rebound}
        return variables, {k: v for k, v in public_values.items() if k not in rebound} | earlier

    def _list_other_answers(self, source: str, read_names: frozenset[str]) -> dict[str, float]:
        """Return the keys of the latest earlier numbers that the slice does not use."""
        used_names = {*read_names, *self._variables, *_find_assigned_names(source)}
        keys = [
            (name, answer.key)
            for name, answer in self._earlier.items()
            if name not in used_names and type(answer.key) in (int, float)
        ]
        return dict(keys[-MAX_OTHER_ANSWER_COUNT:])

    def _evaluate_formula(self, source: str) -> str | None:
        assert self._subject.formula_to_python
        try:
            text = ast.literal_eval(ast.parse(source).body[-2].value)  # type: ignore[attr-defined]
            return self._subject.formula_to_python(text)
        except ValueError, AttributeError:  # the model solution computes its formula
            return None

    def _carry_forward(self, runner: MutantRunner) -> MutantRunner | None:
        """Return a runner in which the student's wrong earlier answers replace the model's, if any matter."""
        overrides: dict[int, dict[str, Any]] = {}
        for index, outputs in enumerate(runner.outputs):
            for name in sorted(outputs.keys() & self._earlier.keys() - {self._name}):
                earlier = self._earlier[name]
                # The model solution may reuse the name for something else.
                if earlier.wrong_value is not None and _is_near(outputs[name], earlier.key):
                    overrides.setdefault(index, {})[name] = earlier.wrong_value
        if not overrides:
            return None
        self._carried_names = sorted({name for values in overrides.values() for name in values})
        carrying = MutantRunner(
            self._program, self._variables, self._subject.to_vector, self._runtime, overrides
        )
        if carrying.baseline is None or runner.baseline is None or carrying.baseline.shape != self._key.shape:
            return None
        return None if are_equal(carrying.baseline, runner.baseline) else carrying


def _discards_earlier_answer(errors: Sequence[Error], matcher: Matcher) -> bool:
    """Return whether one of the errors gives the answer from the model's earlier answers too."""
    results = [error.isolated_result for error in errors if error.isolated_result is not None]
    return bool(matcher.find_equal_results(results) or matcher.find_significant_matches(results))


@lru_cache(maxsize=256)
def _slice_model(cells: tuple[str, ...], name: str) -> tuple[str, frozenset[str]]:
    """Return the source of a variable's backward slice, or "" if it is unsuitable, and the names it reads."""
    statements = compute_backward_slice([name], parse_statements(cells))
    source = "\n".join([*map(ast.unparse, statements), f"{RESULT_NAME} = {name}"])
    if not statements or len(source) > MAX_SLICE_LENGTH or RANDOM_CODE.search(source):
        return "", frozenset()
    return source, frozenset().union(*map(get_read_names, statements))


@lru_cache(maxsize=256)
def _find_assigned_names(source: str) -> list[str]:
    return sorted(set().union(*map(get_assigned_names, parse_statements([source]))))


@lru_cache(maxsize=128)
def _build_program(
    source: str, public_types: Sequence[tuple[str, ValueType]]
) -> tuple[Program, list[Mutation]]:
    """Return a program and its mutations. A class shares them, and with them the compiled mutants."""
    program = Program(source, dict(public_types))
    return program, generate_mutations(program)


def _classify(value: Any) -> ValueType | None:
    if isinstance(value, bool):
        return None
    if isinstance(value, numbers.Integral):
        return ValueType.INTEGER
    if isinstance(value, numbers.Real):
        return ValueType.PROPORTION if 0 < float(value) < 1 else ValueType.REAL
    shape = getattr(value, "shape", None)
    is_array = isinstance(value, list | tuple) or (isinstance(shape, tuple) and len(shape) > 0)
    return ValueType.ARRAY if is_array else None


def _is_near(value: Any, key: Any) -> bool:
    try:
        value, key = (np.asarray(array, dtype=float).ravel() for array in (value, key))
    except TypeError, ValueError, OverflowError:
        return False
    return value.shape == key.shape and bool(np.allclose(value, key, rtol=MODEL_TOLERANCE, atol=1e-9))
