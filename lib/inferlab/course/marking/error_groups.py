"""Groups a question's wrong automatic answers by their error, although each student has other numbers."""

import ast
import json
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from inferlab.course.marking.answer_context import read_answer_context
from inferlab.marking.verdict import AnswerOutcome, Kind
from inferlab.notebooks.spec import NotebookTemplate
from inferlab.storage.marking.answers import Answer, QuestionStore

RATIO_TOLERANCE = 0.003  # relative; a little above that of a right answer
_DIAGNOSED_OUTCOMES = (AnswerOutcome.MISTAKE, AnswerOutcome.FORBIDDEN, AnswerOutcome.MALFORMED)
_CHOICE_KINDS = (Kind.CHOICE, Kind.CHOICES, Kind.TRUE_FALSE)


class GroupKind(Enum):
    """What the members share. An answer joins the first kind of group that fits."""

    BLANK = "No answer"
    DIAGNOSIS = "Same mistake"
    RATIO = "Same ratio to the key"
    CHOICE = "Same choice"
    CODE = "Same code"
    OTHER = "No common error"


@dataclass(frozen=True)
class WrongAnswer:
    answer: Answer
    verdicts: list[dict[str, Any]]  # those that lost credit
    code: str
    is_blank: bool


@dataclass(frozen=True)
class ErrorGroup:
    kind: GroupKind
    description: str  # `code` in it is code
    members: list[WrongAnswer]


def read_error_groups(store: QuestionStore, template: NotebookTemplate | None) -> list[ErrorGroup]:
    """Return the groups of all answers with an automatic score below the maximum."""
    wrong_answers = []
    for answer in store.read_answers():
        score = answer.row.auto_score
        if answer.is_gradable and score is not None and score < store.question.max_score:
            context = read_answer_context(
                store.gradebook.course, store.assignment, answer, template, text_only=True
            )
            result = context.results.get(store.question.name)
            verdicts = [verdict for verdict in (result.verdicts if result else []) if verdict["credit"] < 1]
            cells = context.cells.answer if context.cells else []
            code = "\n".join(cell.source for cell in cells if cell.is_code)
            wrong_answers.append(WrongAnswer(answer, verdicts, code, bool(result and result.is_unanswered)))
    return group_by_error(wrong_answers)


def group_by_error(answers: Sequence[WrongAnswer]) -> list[ErrorGroup]:
    """Return the groups, largest first. The answers that share no error form the last."""
    ratios = _cluster_ratios(answers)
    criteria: list[tuple[GroupKind, int, Callable[[WrongAnswer], str | None]]] = [
        (GroupKind.BLANK, 1, lambda answer: "" if answer.is_blank else None),
        (GroupKind.DIAGNOSIS, 1, _describe_diagnosis),
        (GroupKind.RATIO, 2, lambda answer: _describe_ratios(answer, ratios)),
        (GroupKind.CHOICE, 2, _describe_choices),
        (GroupKind.CODE, 2, lambda answer: normalize_code(answer.code) or None),
    ]
    groups, remaining = [], list(answers)
    for kind, min_size, describe in criteria:
        candidates = defaultdict(list)
        for answer in remaining:
            candidates[describe(answer)].append(answer)
        remaining = []
        for description, members in candidates.items():
            if description is None or len(members) < min_size:
                remaining += members
            else:
                groups.append(ErrorGroup(kind, "" if kind is GroupKind.CODE else description, members))
    groups.sort(key=lambda group: -len(group.members))
    return groups + ([ErrorGroup(GroupKind.OTHER, "", remaining)] if remaining else [])


def normalize_code(code: str) -> str:
    """Remove comments, formatting and calls of ``print``, and number the intermediate variables.

    >>> normalize_code("d=x - 1  # centre\\nprint(d)\\nt = d/2") == normalize_code("e = x-1\\nt = (e / 2)")
    True
    """
    try:
        module = ast.parse(code)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return " ".join(code.split())
    module.body = [statement for statement in module.body if not _is_print_call(statement)]
    assigned: list[str] = []
    given: set[str] = set()  # read before any assignment
    used: set[str] = set()  # read after one
    for statement in module.body:
        variables = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        for name in (node.id for node in variables if isinstance(node.ctx, ast.Load)):
            (used if name in assigned else given).add(name)
        assigned += [node.id for node in variables if isinstance(node.ctx, ast.Store)]
    intermediates = dict.fromkeys(name for name in assigned if name in used - given)
    new_names = {name: f"_{index}" for index, name in enumerate(intermediates)}
    for node in ast.walk(module):
        if isinstance(node, ast.Name):
            node.id = new_names.get(node.id, node.id)
    try:
        return ast.unparse(module)
    except RecursionError, ValueError:
        return " ".join(code.split())


def _is_print_call(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print" | "display"))):
            return True
    return False


def _describe_diagnosis(answer: WrongAnswer) -> str | None:
    if not answer.verdicts or any(v["outcome"] not in _DIAGNOSED_OUTCOMES for v in answer.verdicts):
        return None
    return " ".join(map(_describe_verdict, answer.verdicts))


def _describe_verdict(verdict: dict[str, Any]) -> str:
    # The message is the last resort, since it can end with a sentence on this student's entries.
    operators = " and ".join(name.replace("-", " ") for name in verdict.get("diagnosis", []))
    text = verdict.get("mistake") or (f"{operators}." if operators else verdict["message"])
    return text if f"`{verdict['name']}`" in text else f"`{verdict['name']}`: {text}"


def _describe_choices(answer: WrongAnswer) -> str | None:
    if not answer.verdicts or any(verdict["kind"] not in _CHOICE_KINDS for verdict in answer.verdicts):
        return None
    return " ".join(
        f"`{v['name']}` is `{json.dumps(v['answer'])}`, and the key is `{json.dumps(v['key'])}`."
        for v in answer.verdicts
    )


def _describe_ratios(answer: WrongAnswer, clusters: dict[Hashable, float]) -> str | None:
    ratios = [(verdict["name"], _compute_ratio(verdict)) for verdict in answer.verdicts]
    if not ratios or any(ratio not in clusters for ratio in ratios):
        return None
    return " ".join(f"`{name}` is {clusters[name, ratio]:.4g} times the key." for name, ratio in ratios)


def _compute_ratio(verdict: dict[str, Any]) -> float | None:
    """Return answer / key, if it is one number: every entry of an array must have the same ratio."""
    values, keys = (v if isinstance(v, list) else [v] for v in (verdict["answer"], verdict["key"]))
    if not keys or any(type(number) not in (int, float) for number in [*values, *keys]):
        return None
    try:
        first, *others = (value / key for value, key in zip(values, keys, strict=True))
    except ArithmeticError, ValueError:
        return None
    is_common = all(math.isclose(ratio, first, rel_tol=RATIO_TOLERANCE) for ratio in others)
    return first if is_common and math.isfinite(first) else None


def _cluster_ratios(answers: Sequence[WrongAnswer]) -> dict[Hashable, float]:
    """Map each variable and ratio to the median of the nearly equal ratios, since students round."""
    pairs = ((verdict["name"], _compute_ratio(verdict)) for answer in answers for verdict in answer.verdicts)
    clusters: list[list[tuple[str, float]]] = []
    for name, ratio in sorted((name, ratio) for name, ratio in pairs if ratio is not None):
        first_name, first_ratio = clusters[-1][0] if clusters else (None, 0.0)
        if name == first_name and math.isclose(ratio, first_ratio, rel_tol=2 * RATIO_TOLERANCE):
            clusters[-1].append((name, ratio))
        else:
            clusters.append([(name, ratio)])
    return {pair: cluster[len(cluster) // 2][1] for cluster in clusters for pair in cluster}
