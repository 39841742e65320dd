"""What every homework and exam must meet. `inferlab audit` tries 200 variants; this tries a few."""

import re
from functools import cache

import nbformat
import numpy as np
import pytest
from scipy import optimize, stats
from traitlets.config import Config

from inferlab.authoring.audit import audit_assignment
from inferlab.authoring.leaks import find_leaks
from inferlab.authoring.mistake_injection import build_mistake_code, find_answer_cell, replace_assignment
from inferlab.authoring.release import build_released_files
from inferlab.common.reasons import ReviewCode
from inferlab.coursedir.course import Course
from inferlab.coursedir.isolation import open_launcher
from inferlab.coursedir.spec_loading import load_spec
from inferlab.engine.hidden_tests import NoAnswers, mark_without_kernel
from inferlab.engine.runner import RunSettings
from inferlab.engine.submission import grade_submission
from inferlab.marking.context import LocalAnswers
from inferlab.marking.verdict import AnswerOutcome
from support.factories import ROOT

COURSE = Course(ROOT, Config())
every_assignment = pytest.mark.parametrize("name", COURSE.list_assignments())


@cache
def get_spec(name):
    return load_spec(COURSE, name, cached=False)


def get_cells(name):
    (template,) = get_spec(name).templates
    return template.cells


@cache
def compute_keys(name, student="someone"):
    marked = mark_without_kernel(get_spec(name), student, NoAnswers())
    return [(cell, verdict) for cell, verdicts in marked for verdict in verdicts]


@every_assignment
def test_the_release_is_current(name):
    stored = {
        path.name: path.read_bytes()
        for path in COURSE.get_release_directory(name).iterdir()
        if path.is_file()
    }
    assert stored == build_released_files(get_spec(name)), f"run `inferlab release {name}`"


@every_assignment
def test_the_release_holds_no_solution_key_or_rubric(name):
    released = nbformat.read(COURSE.get_release_directory(name) / f"{name}.ipynb", as_version=4)
    shown = {line.strip() for cell in released.cells for line in cell.source.splitlines()}
    source = nbformat.read(COURSE.get_source_directory(name) / f"{name}.ipynb", as_version=4)
    regions = [r for cell in source.cells for r in re.findall(r"(?s)### BEGIN .*?### END", cell.source)]
    secrets = {line.strip() for region in regions for line in region.splitlines() if len(line.strip()) > 30}
    assert len(secrets) > 30
    assert not shown & secrets
    assert not find_leaks(COURSE, get_spec(name))
    assert not any(cell.get("outputs") for cell in [*source.cells, *released.cells])


@every_assignment
def test_it_has_the_form_of_an_assignment(name):
    cells = get_cells(name)
    questions = [cell for cell in cells if cell.is_question]
    manual_questions = [cell for cell in questions if not cell.is_test]
    assert 10 <= len(questions) <= (20 if name.startswith("hw") else 26)
    assert manual_questions and all("**Rubric" in cell.rubric for cell in manual_questions)
    assert sum(cell.points for cell in manual_questions) <= 0.2 * get_spec(name).max_score
    assert f"{get_spec(name).max_score:g} points" in cells[0].source
    stated = [float(p) for cell in cells for p in re.findall(r"\*\* \((\d+) points?\b", cell.source)]
    assert stated == [cell.points for cell in questions]
    assert len({verdict.kind for _, verdict in compute_keys(name)}) >= 3
    assert sum(len(verdict.mistakes) for _, verdict in compute_keys(name)) >= 10
    assert any("follow=" in cell.hidden_source for cell in cells)


@every_assignment
def test_each_answer_is_named_in_the_text_and_has_a_self_check(name):
    prose = " ".join(cell.source for cell in get_cells(name) if cell.kind == "markdown")
    names = [verdict.name for _, verdict in compute_keys(name)]
    assert len(set(names)) == len(names)
    for cell, verdict in compute_keys(name):
        assert re.search(rf"`{verdict.name}\b", prose), verdict.name
        assert re.search(rf'hw\.check\.\w+\(\s*"{verdict.name}"', cell.source), verdict.name


@every_assignment
def test_keys_come_from_the_library_and_model_solutions_do_not(name):
    assert any("library." in cell.hidden_source for cell in get_cells(name))
    assert not any(re.search(r"library\.|inferlab", s.model_source) for s in get_cells(name) if s.is_answer)


@every_assignment
def test_students_get_their_own_variants(name):
    pairs = zip(compute_keys(name, "one"), compute_keys(name, "another"), strict=True)
    assert sum(first.key != second.key for (_, first), (_, second) in pairs) >= 4


@pytest.mark.parametrize(
    "name",  # one of them in parallel, as the command runs it
    [pytest.param(n, marks=[pytest.mark.cold_start] * (n == "hw01")) for n in COURSE.list_assignments()],
)
@pytest.mark.slow
def test_the_audit_passes(name):
    # With so few variants, a flaw that is rare enough to be allowed can still turn up once.
    errors = audit_assignment(COURSE, name, variant_count=12).errors
    assert [f for f in errors if not re.search(r"(answer|passes), on 1 of 12 variants", f)] == []


@every_assignment
def test_each_named_mistake_gets_its_message_and_the_model_gets_full_marks(name):
    """Inject the first mistake of every question at once, then every second one, and so on."""
    spec, keys = get_spec(name), compute_keys(name)
    with open_launcher(COURSE, spec, "preferred") as launcher:

        def grade_edits(edits):
            files = spec.build_model_submission("someone", edits)
            result = grade_submission(spec, files, "someone", RunSettings(launcher)).result
            return {v["name"]: v for question in result.questions for v in question.verdicts}

        assert {verdict["outcome"] for verdict in grade_edits({}).values()} == {"right"}
        for rank in range(max(len(verdict.mistakes) for _, verdict in keys)):
            injected = {v.name: (test, v, [*v.mistakes][rank]) for test, v in keys if len(v.mistakes) > rank}
            found = grade_edits(inject_mistakes(spec, injected.values()))
            for variable, mistake in injected.items():
                # Together, two mistakes can agree with each other. Then this one must be named when alone.
                together = found[variable]["mistake"] == mistake[2]
                verdict = (
                    found[variable] if together else grade_edits(inject_mistakes(spec, [mistake]))[variable]
                )
                assert (verdict["outcome"], verdict["mistake"]) == ("mistake", mistake[2])
                assert verdict["message"].startswith(mistake[2])
                assert verdict["credit"] < 1


def inject_mistakes(spec, mistakes):
    edits = {}
    for test, verdict, message in mistakes:
        cell = find_answer_cell(spec, test, verdict.name)
        code = build_mistake_code(spec, test, verdict, message)
        edits[cell.name] = replace_assignment(edits.get(cell.name, cell.model_source), verdict.name, code)
    return edits


@pytest.mark.parametrize(
    ("name", "variable", "right_code", "wrong_code"),
    [
        ("hw10", "ratio_interval", "ppf(0.975, df=n - 1) ** 2 / n", "ppf(0.965, df=n - 1) ** 2 / n"),
        ("hw10", "ratio_interval", "ppf(0.975, df=n - 1) ** 2 / n", "ppf(0.975, df=n) ** 2 / n"),
        ("hw10", "handbook_coverage", "np.arange(1000)", "np.arange(501)"),
        ("hw05", "pooled_mle", "bounds=(0, 1)", "bounds=(1e-9, 0.5)"),
        ("hw07", "finds_leak", "stats.norm.ppf(0.95)", "stats.norm.ppf(0.935)"),
        ("hw09", "has_drifted", "stats.t.ppf(0.975, df=n)", "stats.t.ppf(0.965, df=n)"),
        ("hw12", "slopes_differ", "df) <= 0.05", "df) <= 0.07"),
        ("hw14", "rate_interval", "[0.025, 0.975]", "[0.035, 0.965]"),
    ],
)
def test_nearly_right_function_loses_points(name, variable, right_code, wrong_code):
    (source,) = [cell.model_source for cell in get_cells(name) if f"def {variable}(" in cell.model_source]
    assert source.count(right_code) == 1
    variables = {"np": np, "stats": stats, "optimize": optimize}
    exec(source.replace(right_code, wrong_code), variables)
    marked = mark_without_kernel(get_spec(name), "someone", LocalAnswers({variable: variables[variable]}))
    (verdict,) = [verdict for _, verdicts in marked for verdict in verdicts if verdict.name == variable]
    assert verdict.outcome is AnswerOutcome.WRONG
    assert verdict.credit <= 0.5


def test_figure_with_several_candidates_needs_manual_grading():
    spec = get_spec("hw09")
    (cell,) = [cell for cell in get_cells("hw09") if "ax.axvline(w," in cell.model_source]
    candidates = "\nfor df in (6, 7, 9):\n    ax.plot(grid, stats.chi2.pdf(grid, df))\nax.axvline(2 * w)"
    files = spec.build_model_submission("someone", {cell.name: cell.model_source + candidates})
    with open_launcher(COURSE, spec, "preferred") as launcher:
        questions = grade_submission(spec, files, "someone", RunSettings(launcher)).result.questions
    (question,) = [question for question in questions if question.name == "q2c"]
    assert question.review_reason.code is ReviewCode.AMBIGUOUS_ANSWER
