"""The API of hidden tests. docs/authoring.md describes each kind of question.

Every kind takes the name of the student's variable, and these options:

weight : float, default 1
    The answer's weight in the cell's points.
without : sequence of str
    Functions or modules on which the answer must not depend.

Every kind that has a key also takes:

mistakes : mapping
    From a feedback message to the answer that the mistake gives. See ``partly``.
follow : callable
    The key as a function of earlier answers, which its parameters name.
"""

from inferlab.marking.evaluation import partly
from inferlab.marking.kinds.figures import curve, figure, histogram, line, points, vertical
from inferlab.marking.kinds.functions import formula, function
from inferlab.marking.kinds.phrases import text
from inferlab.marking.kinds.stochastic import interval_procedure, simulation, test_procedure, with_sd
from inferlab.marking.kinds.tables import table
from inferlab.marking.kinds.values import array, choice, choices, decision, interval, number, true_false

__all__ = [
    "array",
    "choice",
    "choices",
    "curve",
    "decision",
    "figure",
    "formula",
    "function",
    "histogram",
    "interval",
    "interval_procedure",
    "line",
    "number",
    "partly",
    "points",
    "simulation",
    "table",
    "test_procedure",
    "text",
    "true_false",
    "vertical",
    "with_sd",
]
