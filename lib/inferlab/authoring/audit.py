"""Checks an assignment's keys against its model solution, and that trivial answers earn no points."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
lazy from scipy import stats

from inferlab.authoring.leaks import find_leaks
from inferlab.authoring.release import build_released_files
from inferlab.authoring.trivial_answers import TRIVIAL_VALUES, ConstantAnswers, OtherVariantAnswers
from inferlab.common.process_pool import get_default_job_count, map_in_parallel
from inferlab.coursedir.course import Course
from inferlab.coursedir.isolation import open_launcher
from inferlab.coursedir.spec_loading import load_spec
from inferlab.engine.hidden_tests import HiddenTestError, NoAnswers, compute_credit, mark_without_kernel
from inferlab.engine.result import QuestionResult
from inferlab.engine.runner import RunSettings
from inferlab.engine.submission import grade_submission
from inferlab.marking.verdict import AnswerOutcome, Kind, Verdict
from inferlab.notebooks.spec import AssignmentSpec, format_question_key

MAX_FLAW_RATE = 0.02  # a flaw on a smaller fraction of the variants is only noted
COINCIDENCE_RATE = 0.005  # a flaw this rare fails an audit of any size with probability at most ALPHA
ALPHA = 0.005
WRONG_ANSWER_VARIANT_COUNT = 40
AMBIGUITY_VARIANT_COUNT = 3
TRIVIAL_SCORE_TOLERANCE = 0.01  # of the automatic points
NUMERIC_KINDS = (Kind.NUMBER, Kind.ARRAY, Kind.INTERVAL, Kind.TABLE)


@dataclass
class AuditReport:
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class SolvedVariant:
    variant_id: str
    questions: list[QuestionResult]
    error: str  # the first that the model solution raised

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {v["name"]: Verdict(**v) for question in self.questions for v in question.verdicts}


@dataclass(frozen=True)
class _VariantSolver:
    spec: AssignmentSpec
    settings: RunSettings

    def __call__(self, variant_id: str) -> SolvedVariant:
        graded = grade_submission(
            self.spec, self.spec.build_model_submission(variant_id), variant_id, self.settings
        )
        errors = [f"{f.name}: {f.message}" for run in graded.runs for f in run.failures]
        return SolvedVariant(variant_id, graded.result.questions, "".join(errors[:1]))


def audit_assignment(
    course: Course,
    assignment: str,
    variant_count: int = 200,
    progress: Callable[[Iterable[SolvedVariant], int], Iterable[SolvedVariant]] = lambda results, max_score: (
        results
    ),
) -> AuditReport:
    spec = load_spec(course, assignment, include_unreleased=True)
    report = AuditReport(
        [f"The release shows hidden material in {location}." for location in find_leaks(course, spec)]
    )
    has_variants = any("inferlab" in template.metadata for template in spec.templates)
    variant_ids = [f"variant{index}" for index in range(variant_count if has_variants else 1)]
    with open_launcher(course, spec, "preferred") as launcher:
        settings = RunSettings(launcher, auditing=True)
        results = map_in_parallel(_VariantSolver(spec, settings), variant_ids, get_default_job_count())
        solved = sorted(progress(results, len(variant_ids)), key=lambda v: variant_ids.index(v.variant_id))
        blank = grade_submission(spec, build_released_files(spec), None, replace(settings, auditing=False))
    report.errors += [
        f"{q.name}: a blank notebook earns {q.score:g}." for q in blank.result.questions if q.score
    ]
    _compare_with_keys(spec, solved, report)
    if not report.errors:  # the rest needs hidden tests that work
        report.errors += _find_printed_keys(spec, solved)
        sample = solved[:WRONG_ANSWER_VARIANT_COUNT]
        margin = _compute_sampling_margin(len(sample)) if has_variants else 0
        try:
            report.errors += _check_other_variant_answers(spec, sample, margin)
            report.errors += _check_trivial_answers(spec, sample, margin)
            report.notes += _find_ambiguous_diagnoses(spec, solved[:AMBIGUITY_VARIANT_COUNT])
        except HiddenTestError as error:
            report.errors.append(f"A hidden test fails on a wrong answer: {error}.")
    return report


def _compare_with_keys(spec: AssignmentSpec, solved: Sequence[SolvedVariant], report: AuditReport) -> None:
    tests = {
        format_question_key(t.name, cell.name) for t in spec.templates for cell in t.cells if cell.is_test
    }
    failures: dict[str, list[str]] = defaultdict(list)
    flaws: dict[str, list[str]] = defaultdict(list)
    for variant in solved:
        if variant.error:
            failures["The model solution raises an error"].append(f"{variant.variant_id}: {variant.error}")
        for question in variant.questions:
            if question.key in tests and question.score != question.max_score:
                failures[f"{question.name}: the model solution loses points"].append(
                    f"{variant.variant_id}: {_explain_lost_points(question)}"
                )
            for verdict in question.verdicts:
                for flaw in verdict["flaws"]:
                    flaws[f"{question.name}, `{verdict['name']}`: {flaw}"].append(variant.variant_id)
    for description, details in (failures | flaws).items():
        is_error = description in failures or is_flaw_frequent(len(details), len(solved))
        line = f"{description}, on {len(details)} of {len(solved)} variants ({details[0]})."
        (report.errors if is_error else report.notes).append(line)


def is_flaw_frequent(flaw_count: int, variant_count: int) -> bool:
    """Return whether the rate is over ``MAX_FLAW_RATE``, and significantly over ``COINCIDENCE_RATE``."""
    pvalue = stats.binom.sf(flaw_count - 1, variant_count, COINCIDENCE_RATE)
    is_significant = flaw_count == variant_count or bool(pvalue <= ALPHA)
    return is_significant and flaw_count > MAX_FLAW_RATE * variant_count


def _compute_sampling_margin(variant_count: int) -> float:
    """Return how far, in standard deviations, a short audit's mean may exceed a full audit's by chance."""
    return float(stats.norm.isf(ALPHA)) * math.sqrt(1 / variant_count - 1 / WRONG_ANSWER_VARIANT_COUNT)


def _explain_lost_points(question: QuestionResult) -> str:
    for verdict in question.verdicts:
        if verdict["credit"] < 1 and verdict["key"] is not None:
            return f"`{verdict['name']}` is {verdict['answer']!r:.80} and the key is {verdict['key']!r:.80}"
    return str(question.review_reason or " ".join(question.messages))


def _find_printed_keys(spec: AssignmentSpec, solved: Sequence[SolvedVariant]) -> Iterator[str]:
    """Find keys that are the same for everyone and appear, to three digits or more, in the release."""
    text = "\n".join(cell.source for template in spec.templates for cell in template.cells)
    printed_numbers = {
        digits for digits in re.findall(r"\d*\.\d+", text) if len(digits.replace(".", "").strip("0")) > 2
    }
    for name, verdict in solved[0].verdicts.items():
        if verdict.kind in NUMERIC_KINDS and all(v.verdicts[name].key == verdict.key for v in solved):
            for digits in sorted(printed_numbers):
                if np.any(
                    np.round(np.abs(_list_numbers(verdict.key)), len(digits.partition(".")[2]))
                    == float(digits)
                ):
                    yield f"`{name}`: its key, {digits}, is in the release."


def _check_other_variant_answers(
    spec: AssignmentSpec, solved: Sequence[SolvedVariant], margin: float
) -> Iterator[str]:
    """Find keys that change from run to run, and tolerances too wide to tell students apart."""
    passes: dict[str, list[bool]] = defaultdict(list)
    nondeterministic = {}
    for variant, other in zip(solved, [*solved[1:], solved[0]], strict=True):
        own_verdicts, other_verdicts = variant.verdicts, other.verdicts
        for _, verdicts in mark_without_kernel(
            spec, variant.variant_id, OtherVariantAnswers(other_verdicts), diagnosing=False
        ):
            for verdict in verdicts:
                if _format_key(verdict.key) != _format_key(own_verdicts[verdict.name].key):
                    nondeterministic[verdict.name] = (
                        f"`{verdict.name}`: the key changes from one run to the next."
                    )
                if verdict.kind in NUMERIC_KINDS and _format_key(verdict.key) != _format_key(
                    other_verdicts[verdict.name].key
                ):
                    passes[verdict.name].append(verdict.outcome is AnswerOutcome.RIGHT)
    yield from nondeterministic.values()
    for name, passed in passes.items():
        # At a rate of a half, the standard deviation is a half too.
        if len(passed) > len(solved) / 2 and np.mean(passed) > 0.5 + 0.5 * margin:
            yield f"`{name}`: a classmate's answer usually passes. Give `scale`, or vary the numbers more."


def _find_ambiguous_diagnoses(spec: AssignmentSpec, solved: Sequence[SolvedVariant]) -> Iterator[str]:
    """Find common errors that cannot be told apart, because they give the same answer."""
    variant_counts: Counter[str] = Counter()
    for variant in solved:
        for cell, verdicts in mark_without_kernel(
            spec, variant.variant_id, NoAnswers(), reports_ambiguities=True
        ):
            for verdict in verdicts:
                variant_counts.update(
                    f"{cell.name}, `{verdict.name}`: {text}" for text in verdict.ambiguities
                )
    for description, count in variant_counts.items():
        yield (
            f"Ambiguous diagnosis in {description}, on {count} of {len(solved)} variants. "
            "Name it in `mistakes` to give it one message."
        )


def _list_numbers(key: Any) -> list[float]:
    if isinstance(key, list | dict):
        return [x for item in (key.values() if isinstance(key, dict) else key) for x in _list_numbers(item)]
    return [key] if isinstance(key, int | float) else []


def _format_key(key: Any) -> str:
    return json.dumps(json.loads(json.dumps(key), parse_float=lambda digits: f"{float(digits):.9g}"))


def _check_trivial_answers(
    spec: AssignmentSpec, solved: Sequence[SolvedVariant], margin: float
) -> Iterator[str]:
    for value in TRIVIAL_VALUES:
        scores: dict[str, float] = defaultdict(float)
        variant_scores = np.zeros(len(solved))
        guessing_score = guessing_variance = max_score = 0.0
        for index, variant in enumerate(solved):
            for cell, verdicts in mark_without_kernel(
                spec, variant.variant_id, ConstantAnswers(value, variant.verdicts)
            ):
                weight = cell.points / len(solved)
                credit = compute_credit(verdicts)
                guess = compute_credit([replace(verdict, credit=verdict.guess) for verdict in verdicts])
                scores[cell.name or ""] += weight * credit
                variant_scores[index] += cell.points * credit
                guessing_score += weight * guess
                guessing_variance += weight * cell.points * guess * (1 - guess)
                max_score += weight
        # A few variants can all have the same answer by chance, and so no variance of their own.
        sd = math.sqrt(max(guessing_variance, variant_scores.var()))
        if variant_scores.mean() > guessing_score + TRIVIAL_SCORE_TOLERANCE * max_score + margin * sd:
            details = ", ".join(f"{name} {points:.2g}" for name, points in scores.items() if points)
            yield (
                f"Always answering {value}, the first choice and {value != 0} earns "
                f"{sum(scores.values()):.3g} points, and guessing {guessing_score:.3g}: {details}."
            )
