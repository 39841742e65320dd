"""Runs mutants of a program on one student's numbers."""

import copy
from collections.abc import Callable, Mapping, Sequence
from types import CodeType, LazyImportType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inferlab.marking.diagnosis.program import RESULT_NAME, Mutation, Program
from inferlab.marking.diagnosis.runtime import (
    ELEMENTS_PER_STEP,
    NEGLIGIBLE_PROBABILITY,
    LimitExceeded,
    Runtime,
)

MAX_MODEL_STEPS = 20_000

type Vector = NDArray[np.float64]


class MutantRunner:
    """Runs the unmutated program once. A mutant then runs only the statements that its edits can affect.

    ``overrides`` maps a statement's index to values that replace those which it assigns.
    """

    def __init__(
        self,
        program: Program,
        variables: Mapping[str, Any],
        to_vector: Callable[[Any], Vector],
        runtime: Runtime,
        overrides: Mapping[int, Mapping[str, Any]] | None = None,
    ) -> None:
        self._program, self._to_vector, self._runtime = program, to_vector, runtime
        self._overrides = overrides or {}
        # Hidden tests use the same objects, so the program gets copies.
        self._inputs = _copy_values(variables)
        self._namespace: dict[str, Any] = runtime.get_helpers()
        self.outputs: list[dict[str, Any]] = []  # of each unmutated statement
        self._steps_per_statement = 1
        start, previous_count = runtime.step_count, runtime.extreme_probability_count
        self.baseline = self._run((), MAX_MODEL_STEPS)
        self._model_extreme_count = runtime.extreme_probability_count - previous_count
        runtime.is_recording = False
        values = [*self._inputs.values(), *(value for output in self.outputs for value in output.values())]
        sizes = [value.size for value in values if isinstance(getattr(value, "size", None), int)]
        self._steps_per_statement += max(sizes, default=0) // ELEMENTS_PER_STEP
        statement_steps = self._steps_per_statement * len(program.statements)
        self._mutant_step_limit = 500 + 4 * (runtime.step_count - start + statement_steps)

    def run_mutant(self, mutations: Sequence[Mutation]) -> Vector | None:
        """Return the mutant's result, or None if it fails, exceeds a limit or is degenerate."""
        previous_count = self._runtime.extreme_probability_count
        result = self._run(mutations, self._mutant_step_limit)
        # An edit that makes a probability 0 or 1 removes a term, whatever its operator's sentence says.
        is_degenerate = self._runtime.extreme_probability_count - previous_count > self._model_extreme_count
        if result is not None and is_degenerate and np.all(np.abs(result) > NEGLIGIBLE_PROBABILITY):
            return None
        return result

    def _run(self, mutations: Sequence[Mutation], step_limit: int) -> Vector | None:
        self._runtime.step_limit = self._runtime.step_count + step_limit
        try:
            self._run_statements(self._program.compile_mutant(mutations))
            return self._to_vector(self._namespace[RESULT_NAME])
        except Exception, LimitExceeded:  # an arbitrary edit can cause any error
            return None

    def _run_statements(self, mutated_code: Mapping[int, CodeType]) -> None:
        program, namespace = self._program, self._namespace
        is_baseline = not mutated_code
        namespace.update(_copy_values(self._inputs) if program.modifies_in_place else self._inputs)
        changed_names: set[str] = set()
        for index, assigned_names in enumerate(program.assigned_names):
            is_affected = index in mutated_code or not changed_names.isdisjoint(program.read_names[index])
            if not (is_baseline or is_affected or program.modifies_in_place):
                namespace.update(self.outputs[index])
                continue
            self._runtime.count_steps(self._steps_per_statement)
            exec(mutated_code.get(index, program.code[index]), namespace)
            overrides = self._overrides.get(index, {})
            namespace.update(_copy_values(overrides))
            changed_names |= assigned_names - overrides.keys()
            if is_baseline:
                self.outputs.append({name: namespace[name] for name in assigned_names if name in namespace})


def _copy_values(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        if isinstance(value, ModuleType | LazyImportType) or callable(value)
        else copy.deepcopy(value)
        for name, value in variables.items()
    }
