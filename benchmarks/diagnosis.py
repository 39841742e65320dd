"""Measures how many wrong answers get a specific message, and how many arbitrary values get one.

python benchmarks/diagnosis.py benchmarks/wrong_answers/heldout.json
python benchmarks/diagnosis.py FILE --list    also print each error beside its message
python benchmarks/diagnosis.py FILE --variants 6    compare the credit of each error across variants

FILE is a JSON list of objects with the keys assignment, variable, code and error. `code` is appended to the
model solution's answer cell and rebinds `variable`; `error` says what the simulated student did. The two
files in wrong_answers/ are model-written, without sight of the mutation operators. docs/diagnosis.md
says how each was used.
"""

import argparse
import json
import sys
import warnings
from collections import Counter, defaultdict
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from inferlab.authoring.audit import NUMERIC_KINDS
from inferlab.coursedir.course import Course
from inferlab.coursedir.spec_loading import load_spec
from inferlab.engine.hidden_tests import HiddenTestRunner
from inferlab.marking.context import LocalAnswers
from inferlab.marking.evaluation import WRONG
from inferlab.marking.verdict import AnswerOutcome, Kind, Verdict
from inferlab.marking.wrong_answers import NumericExplainer
from inferlab.notebooks.spec import AssignmentSpec
from inferlab.notebooks.variants import compile_trusted_cell, create_key_namespace

ROOT = Path(__file__).parents[1]
DIAGNOSED_GOAL, ARBITRARY_GOAL = 0.75, 0.01
WRONG_OUTCOMES = (AnswerOutcome.MISTAKE, AnswerOutcome.WRONG)


def generate_trials(spec: AssignmentSpec, student_id: str):
    """Run the model solution. After each test cell, yield it, its verdicts and a function that marks code."""
    (template,) = spec.templates
    variables = create_key_namespace(student_id)
    answers: dict = {}
    runner = HiddenTestRunner(LocalAnswers(answers), spec.directory, template.cells)
    runner.variables["student_id"] = student_id

    def mark_code(cell, code: str) -> dict[str, Verdict]:
        answers.clear()
        answers.update(variables)
        exec(code, answers)
        return {verdict.name: verdict for verdict in runner.run_test_cell(cell)}

    for cell in template.cells:
        if cell.uses_marks:
            yield cell, mark_code(cell, ""), lambda code, cell=cell: mark_code(cell, code)
            mark_code(cell, "")  # later questions see right earlier answers
        elif cell.kind == "code" and not cell.is_test:
            exec(compile_trusted_cell(cell.model_source, "<model solution>"), variables)
            variables["student_id"] = student_id
            if cell.is_setup:
                runner.run_setup_cell(cell.source)


def omit_named_mistakes():
    explain = NumericExplainer.explain

    def explain_unnamed(self, question, answer, assessment):
        return explain(
            self, replace(question, mistakes={}), answer, WRONG if assessment.mistake else assessment
        )

    return patch.object(NumericExplainer, "explain", explain_unnamed)


def draw_arbitrary_value(verdict: Verdict, rng: np.random.Generator) -> list | float:
    """Return a value near the key, where mutants are dense, with 2 to 4 digits or with all of them."""
    key = np.array(verdict.key, dtype=float)
    factor = np.exp(rng.normal(scale=rng.choice([0.1, 1]), size=key.shape))
    if verdict.kind is Kind.INTERVAL and np.isfinite(key).all():  # the right centre, and any width
        value = key.mean() + (key - key.mean()) * factor[0]
    else:
        value = np.sort(key * factor) if verdict.kind is Kind.INTERVAL else key * factor
    if isinstance(verdict.key, int):
        return round(float(value))
    return round_entries(value, rng.choice([2, 3, 4, 17, 17, 17]))


def round_entries(value, digit_count: int) -> list | float:
    return np.vectorize(lambda entry: float(f"{entry:.{digit_count}g}"))(value).tolist()


def generate_variant_verdicts(spec: AssignmentSpec, cases: list[dict], variant_count: int):
    """Yield each case's index and verdict on each variant, at full precision and with four digits."""
    for number in range(variant_count):
        for _, verdicts, mark_code in generate_trials(spec, f"s{number + 1}"):
            for index, case in enumerate(cases):
                if (name := case["variable"]) in verdicts and verdicts[name].kind in NUMERIC_KINDS:
                    yield index, (verdict := mark_code(case["code"])[name])
                    if verdict.outcome in WRONG_OUTCOMES:
                        rounded = round_entries(verdict.answer, 4)
                        yield index, mark_code(f"inf = float('inf'); {name} = {rounded}")[name]


def measure_consistency(spec: AssignmentSpec, cases: list[dict], options: argparse.Namespace) -> Counter:
    counts, credits = Counter(), defaultdict(Counter)
    for index, verdict in generate_variant_verdicts(spec, cases, options.variants):
        counts["accepted"] += verdict.outcome is AnswerOutcome.RIGHT
        if verdict.outcome in WRONG_OUTCOMES:
            credits[index][verdict.credit] += 1
    for index, frequencies in credits.items():
        counts["answers"] += frequencies.total()
        counts["deviating"] += frequencies.total() - max(frequencies.values())
        if options.list and len(frequencies) > 1:
            print(f"{spec.name} {cases[index]['code']!r}: answers by credit {dict(frequencies)}")
    return counts


def measure_assignment(spec: AssignmentSpec, cases: list[dict], options: argparse.Namespace) -> Counter:
    counts, rng = Counter(), np.random.default_rng(list(spec.name.encode()))
    for _, verdicts, mark_code in generate_trials(spec, options.student):
        for case in (case for case in cases if case["variable"] in verdicts):
            verdict = mark_code(case["code"])[case["variable"]]
            if verdict.outcome not in WRONG_OUTCOMES:
                counts["excluded"] += 1
                continue
            source = "named" if verdict.mistake else "diagnosed" if verdict.diagnosis else "unexplained"
            counts[source] += 1
            if options.list:
                print(f"{spec.name} {verdict.name} [{source}, credit {verdict.credit:g}] {case['code']!r}")
                print(f"    error:   {case['error']}\n    message: {verdict.message}")
        for name, right in verdicts.items():
            for _ in range(options.arbitrary if right.kind in NUMERIC_KINDS else 0):
                verdict = mark_code(f"inf = float('inf'); {name} = {draw_arbitrary_value(right, rng)}")[name]
                if verdict.outcome in WRONG_OUTCOMES:
                    is_rounded = verdict.diagnosis == ["rounded-result"]
                    source = (
                        "named" if verdict.mistake else "diagnosed" if verdict.diagnosis else "unexplained"
                    )
                    counts[f"arbitrary {'rounded' if is_rounded else source}"] += 1
                    if options.list and source != "unexplained" and not is_rounded:
                        print(f"{spec.name} {name} [arbitrary, {source}, credit {verdict.credit:g}]", end=" ")
                        print(f"{verdict.answer} for {right.key}: {verdict.message}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--list", action="store_true", help="print each error beside its message")
    parser.add_argument("--student", default="s1", help="the id whose numbers are used")
    parser.add_argument("--arbitrary", type=int, default=10, help="arbitrary values for each numeric answer")
    parser.add_argument("--unnamed", action="store_true", help="grade as if no mistake had been named")
    parser.add_argument("--variants", type=int, help="compare the credit on this many students' numbers")
    options = parser.parse_args()
    cases = json.loads(options.file.read_bytes())
    counts = Counter()
    course = Course.find(ROOT)
    with (
        warnings.catch_warnings(action="ignore"),
        omit_named_mistakes() if options.unnamed else nullcontext(),
    ):
        for name in sorted({case["assignment"] for case in cases}):
            own_cases = [case for case in cases if case["assignment"] == name]
            measure = measure_consistency if options.variants else measure_assignment
            counts += measure(load_spec(course, name), own_cases, options)
    if options.variants:
        print(
            f"{counts['answers']} wrong answers: {counts['deviating']} without their error's usual credit. "
            f"Another {counts['accepted']} were within the key's tolerance."
        )
        return
    wrong_count = counts["named"] + counts["diagnosed"] + counts["unexplained"]
    explained_rate = (counts["named"] + counts["diagnosed"]) / wrong_count
    print(
        f"{wrong_count} wrong answers of {len(cases)}: {counts['named']} named by the author, "
        f"{counts['diagnosed']} diagnosed, {explained_rate:.1%} in all."
    )
    arbitrary_count = sum(count for name, count in counts.items() if name.startswith("arbitrary"))
    arbitrary_rate = (counts["arbitrary diagnosed"] + counts["arbitrary named"]) / max(arbitrary_count, 1)
    print(
        f"{arbitrary_count} arbitrary wrong values: {counts['arbitrary diagnosed']} diagnosed by mutation, "
        f"{counts['arbitrary named']} taken for a named mistake, {arbitrary_rate:.2%} in all. "
        f"Another {counts['arbitrary rounded']} were the key rounded too far."
    )
    sys.exit(
        0 if explained_rate >= DIAGNOSED_GOAL and arbitrary_rate <= ARBITRARY_GOAL else "A goal was missed."
    )


if __name__ == "__main__":
    main()
