"""The results of a question's named mistakes, for comparison with an answer or a mutant."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from inferlab.marking.diagnosis.execution import Vector
from inferlab.marking.diagnosis.matching import Matcher

# An author may type a quantile from a table, so a mutant need not equal the named mistake exactly.
MAX_RELATIVE_DIFFERENCE = 3e-4
MAX_FRACTION_OF_ERROR = 0.002  # the stricter bound for a narrow interval far from zero


@dataclass(frozen=True)
class NamedResults:
    key: Vector
    results: Mapping[str, Vector]  # by message; each has the shape of the key

    def list_equal_mistakes(self, answer: Vector) -> list[str]:
        """Return the messages of the mistakes that have all the answer's digits."""
        with np.errstate(all="ignore"):
            indices = Matcher(answer, self.key).find_equal_results(list(self.results.values()))
        return [message for index, message in enumerate(self.results) if index in indices]

    def is_chance_match(self, message: str, answer: Vector) -> bool:
        """Return whether the answer is not the mistake rounded, and may be this near to it by chance."""
        if message not in self.results:
            return False
        with np.errstate(all="ignore"):
            matcher, results = Matcher(answer, self.key), [self.results[message]]
            return not (matcher.find_consistent_results(results) or matcher.find_significant_matches(results))

    def find_same_mistake(self, mutant_result: Vector | None) -> str | None:
        """Return the message of the named mistake that is the same error as a mutant."""
        if mutant_result is None:
            return None
        with np.errstate(all="ignore"):
            error = np.abs(np.nan_to_num(mutant_result - self.key)).max()
            for message, result in self.results.items():
                tolerances = np.minimum(
                    MAX_RELATIVE_DIFFERENCE * np.abs(result), MAX_FRACTION_OF_ERROR * error
                )
                if np.all((mutant_result == result) | (np.abs(mutant_result - result) <= tolerances)):
                    return message
        return None
