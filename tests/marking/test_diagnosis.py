"""Diagnosis by mutation and the rule for partial credit, on questions with no extra writing."""

import itertools

import numpy as np
import pytest

from inferlab.engine.hidden_tests import HiddenTestRunner
from inferlab.marking.context import LocalAnswers
from inferlab.marking.diagnosis.operators import Operator
from inferlab.marking.verdict import AnswerOutcome
from inferlab.notebooks.spec import TemplateCell
from support.factories import make_answer_cell, make_test_cell

SETUP = """import numpy as np
from scipy import stats
from inferlab.marking import mark
x = np.array([4.13, 6.02, 5.57, 7.91, 3.38, 6.66, 5.29, 8.04, 4.85, 6.31, 7.17])
null = 5.1
"""
T_TEST = """secret_se = x.std(ddof=1) / np.sqrt(x.size)
t = (x.mean() - null) / secret_se
p = 2 * stats.t.sf(abs(t), df=x.size - 1)"""
T_TEST_KEYS = """result = stats.ttest_1samp(x, null)
mark.number("t", result.statistic)
mark.number("p", result.pvalue, {options})"""
INTERVAL = """margin = stats.{family}.ppf({level}{df}) * x.std(ddof={ddof}) / {divisor}
ci = (x.mean() - margin, x.mean() + margin)"""
INTERVAL_PARTS = {
    "family": "t",
    "level": 0.95,
    "df": ", df=x.size - 1",
    "ddof": 1,
    "divisor": "np.sqrt(x.size)",
}
INTERVAL_ERRORS = {
    Operator.NORMAL_FOR_T: {"family": "norm", "df": ""},
    Operator.EXTRA_DEGREE_OF_FREEDOM: {"df": ", df=x.size"},
    Operator.VARIANCE_DIVISOR_N: {"ddof": 0},
    Operator.TAIL_PROBABILITY_HALVED: {"level": 0.975},
    Operator.SD_FOR_STANDARD_ERROR: {"divisor": "1"},
}
INTERVAL_KEY = "stats.t.interval(0.9, 10, x.mean(), stats.sem(x))"


def grade(model, hidden, student, setup=SETUP, **options):
    """Return the verdicts on a student's code, which runs after the model solution."""
    test_cell = make_test_cell("q", hidden)
    cells = [
        TemplateCell(make_answer_cell("a", ""), "", None, [], model, ""),
        TemplateCell(test_cell, hidden, None, list(range(1, hidden.count("\n") + 2)), "", ""),
    ]
    variables = {}
    exec(f"{setup}\n{model}\n{student}", variables)
    runner = HiddenTestRunner(LocalAnswers(variables), None, cells, **options)
    runner.run_setup_cell(setup)
    return runner.run_test_cell(cells[1])


def grade_t_test(student, options=""):
    return grade(T_TEST, T_TEST_KEYS.format(options=options), student)[-1]


def build_interval_code(*errors):
    return INTERVAL.format_map(INTERVAL_PARTS | {k: v for e in errors for k, v in INTERVAL_ERRORS[e].items()})


def grade_interval(student, options=""):
    return grade(build_interval_code(), f'mark.interval("ci", {INTERVAL_KEY}, {options})', student)[0]


@pytest.fixture(autouse=True)
def fail_on_logged_error(caplog):
    yield
    assert not caplog.get_records("call")


@pytest.mark.parametrize(
    ("student", "expected"),
    [
        ("p = p / 2", ["one-tail-for-two"]),
        ("p = 2 * stats.norm.sf(t)", ["normal-for-t"]),
        ("p = 2 * stats.t.sf(t, 11)", ["extra-degree-of-freedom"]),
        ("p = 2 * stats.t.sf((x.mean() - null) / x.std(ddof=1), 10)", ["sd-for-standard-error"]),
        ("p = stats.norm.sf(t)", ["normal-for-t", "one-tail-for-two"]),
        ("p = 100 * p", ["percentage"]),
    ],
)
def test_error_is_diagnosed_without_the_key_or_the_model_code(student, expected):
    verdict = grade_t_test(student)
    assert (verdict.outcome, verdict.diagnosis) == (AnswerOutcome.MISTAKE, expected)
    assert "secret_se" not in verdict.message
    assert not any(character.isdigit() for character in verdict.message)


def test_count_that_is_wrong_in_several_places_is_one_error():
    model = "bound = np.sqrt(x @ x / 10) * stats.t.ppf(0.95, 10)"
    hidden = 'mark.number("bound", np.linalg.norm(x) / 10**0.5 * stats.t.isf(0.05, 10))'
    (verdict,) = grade(model, hidden, model.replace("10", "9"))
    assert (verdict.diagnosis, verdict.credit) == (["missing-degree-of-freedom"], 0.5)


@pytest.mark.parametrize(
    ("options", "expected_credit"), [("follow=lambda t: 2 * stats.t.sf(abs(t), 10)", 0.5), ("", 0.25)]
)
def test_earlier_error_is_carried_forward_with_a_new_one(options, expected_credit):
    verdict = grade_t_test("t = 1.23456789; p = stats.t.sf(t, 10)", options)
    assert (verdict.diagnosis, verdict.credit) == (["carried-forward", "one-tail-for-two"], expected_credit)
    assert "`t`" in verdict.message


def test_formula_and_function_are_diagnosed():
    hidden = 'mark.formula("f", "s**2 / n", {"s": (1.5, 4), "n": range(3, 40)})'
    assert grade('f = "s^2 / n"', hidden, 'f = "s/n"')[0].diagnosis == ["missing-square"]
    model = "def f(v):\n    return v.std(ddof=1) / np.sqrt(len(v))"
    hidden = 'mark.function("f", stats.sem, [(x,), (x[:5],)])'
    assert grade(model, hidden, model.replace("ddof=1", ""))[0].diagnosis == ["variance-divisor-n"]


def test_ambiguous_answer_is_credited_with_each_explanation_and_is_reported():
    model = "q = stats.norm.ppf(0.95) * x.var(ddof=1) * (x[0] + x[1]) / 7.3\nq = stats.chi2.sf(q, len(x[:2]))"
    hidden = 'mark.number("q", np.exp(-stats.norm.isf(0.05) * stats.tvar(x) * x[:2].sum() / 14.6))'
    # Of 2 degrees of freedom, one fewer is also half.
    (verdict,) = grade(model, hidden, model.replace("len(x[:2])", "1"), reports_ambiguities=True)
    assert (verdict.credit, verdict.diagnosis) == (0.5, ["one-of-several-errors"])
    assert "one degree of freedom too few" in verdict.message and "half as many" in verdict.message
    assert any("missing-degree-of-freedom" in text for text in verdict.ambiguities)


SINGLE_ERROR_CREDITS = {
    "bound = compute_bound(divisor=x.size)": 0.5,
    "bound = compute_bound(df=x.size)": 0.5,
    "bound = compute_bound(df=np.inf)": 0.25,
    "bound = compute_bound() * 100": 0.5,
    "bound = compute_bound() ** 2": 0,
}


@pytest.mark.parametrize(
    ("student", "expected_credit", "digit_count"),
    [
        *((*case, digit_count) for case in SINGLE_ERROR_CREDITS.items() for digit_count in (4, 17)),
        ("bound = compute_bound(divisor=x.size, level=0.975)", 0.25, 17),
    ],
)
def test_error_earns_the_same_credit_on_every_variant(student, expected_credit, digit_count):
    model = "bound = stats.t.ppf(0.95, x.size - 1) * np.sqrt(np.sum((x - x.mean()) ** 2) / (x.size - 1))"
    hidden = (
        'mark.number("bound", compute_bound(), mistakes={"z": mark.partly(0.25, compute_bound(df=np.inf))})'
    )
    definition = (
        "def compute_bound(divisor=x.size - 1, df=x.size - 1, level=0.95):\n"
        "    return stats.t.isf(1 - level, df) * np.sqrt(x.var() * x.size / divisor)"
    )
    rounding = f"bound = float(f'{{bound:.{digit_count}g}}')"
    credits = set()
    for seed in range(12):
        sample = f"x = np.random.default_rng({seed}).normal(scale={1.3**seed / 4}, size={6 + seed})"
        setup = f"{SETUP}{sample}\n{definition}"
        (verdict,) = grade(model, hidden, f"{student}\n{rounding}", setup)
        credits.add(verdict.credit)
    assert credits == {expected_credit}


def test_small_integer_that_may_match_by_chance_gets_credit_but_no_cause():
    model = "n = int(np.ceil((stats.norm.ppf(0.95) + stats.norm.ppf(0.9)) ** 2))"
    (verdict,) = grade(model, 'mark.number("n", 9)', model.replace("0.95", "0.975"))
    assert (verdict.answer, verdict.credit, verdict.diagnosis) == (11, 0.5, [])


def test_error_within_the_tolerance_of_a_named_mistake_keeps_its_own_credit():
    options = "mistakes={'Near.': 2.002 * stats.t.sf(result.statistic, 11), 'Equal.': mark.partly(0.25, %s)}"
    student = "p = 2 * stats.t.sf(t, 11)"
    assert grade_t_test(student, options % "0.9").diagnosis == ["extra-degree-of-freedom"]
    assert grade_t_test(student, options % "2 * stats.t.sf(result.statistic, 11)").message == "Equal."
    verdict = grade_t_test("p = 1.2345 * p", "mistakes={'Near.': mark.partly(0.25, 1.235 * result.pvalue)}")
    assert verdict.credit == 0.25
    assert verdict.message == "Your answer is close to the result of this common mistake: Near."


def test_named_mistake_of_a_narrow_interval_does_not_absorb_other_errors():
    setup = f"{SETUP}x += 5000"
    hidden = (
        f"mark.interval('ci', {INTERVAL_KEY}, mistakes={{'Normal.': {INTERVAL_KEY.replace('10', '1e9')}}})"
    )
    student = build_interval_code(Operator.VARIANCE_DIVISOR_N)
    assert grade(build_interval_code(), hidden, student, setup)[0].credit == 0.5


def test_wrong_mixture_weight_is_not_called_two_tails():
    model = "p = stats.chi2.sf(null, 1) / 2 + stats.chi2.sf(null, 2) / 4"
    (verdict,) = grade(model, f'{model}\nmark.number("p", p)', model.replace("/ 4", "/ 2"))
    assert (verdict.diagnosis, verdict.credit) == (["wrong-weight"], 0)


@pytest.mark.parametrize(
    ("model", "student", "expected"),
    [
        ("v = (x - y).std(ddof=1)", "np.hypot(x.std(ddof=1), y.std(ddof=1))", "ignored-pairing"),
        (
            "v = (x.var() * 11 + z.var() * 7) / 16 * (1 / 11 + 1 / 7)",
            "stats.sem(x)**2 + stats.sem(z)**2",
            "unpooled-variance",
        ),
        (
            "v = x.var(ddof=1) / 11 + z.var(ddof=1) / 7",
            "(x.var() * 11 + z.var() * 7) / 16 * (1 / 11 + 1 / 7)",
            "pooled-variance",
        ),
        ("v = x.std() * (1 + 1 / 11 + null**2 / 83)", "v - x.std()", "missing-new-observation"),
        ("v = x.std() * (1 / 11 + null**2 / 83)", "v + x.std()", "extra-new-observation"),
        ("v = np.mean((x > 6) | (y > 5))", "np.mean(x > 6) + np.mean(y > 5)", "assumed-disjoint"),
        ("v = np.mean((x > 6) & (y > 5))", "np.mean(x > 6) * np.mean(y > 5)", "assumed-independent"),
        ("v = (x > 6)[y > 4.5].mean()", "np.mean((x > 6) & (y > 4.5))", "joint-for-conditional"),
        (
            "v = np.mean((x > 6) & (y > 4.5)) / np.mean(y > 4.5)",
            "np.mean(y[x > 6] > 4.5)",
            "reversed-conditional",
        ),
        ("v = x[y > 5].mean()", "x.mean()", "ignored-condition"),
        ("v = np.mean((x - x.mean()) * (y - y.mean()))", "np.cov(x, y)[0, 1]", "variance-divisor-n-minus-1"),
        ("v = np.exp(np.log(x).mean())", "x.std(ddof=1)", "plain-summary"),
        ("w = x.std()\nv = stats.norm.sf(w)", "w", "intermediate-result"),
        ("v = x.var(ddof=1)", "np.sum((x - x.mean()) ** 2) / 11 - 1", "missing-parentheses"),
        ("v = x @ y / 9", "x @ y / 11 - 2", "missing-parentheses"),
        ("v = np.sum((x - x.mean()) ** 2)", "11 * x.var(ddof=1)", "sum-of-squares-multiplier"),
        ("v = null / np.sum(x**2)", "null / 11 / x.mean() ** 2", "function-of-summary"),
        ("q = x @ x\nv = x @ y / q + 1 / q", "x @ y / q + 1 / (11 * x.var())", "centred-squares"),
        ("v = np.mean(x**2) - null", "x.var(ddof=1) - null", "centred-squares"),
        ("v = x.std() / null", "np.sqrt(np.mean(x**2)) / null", "uncentred-squares"),
        ("v = np.cov(x, y)[0, 1]", "x.var(ddof=1)", "variance-for-covariance"),
        ("v = np.sqrt(x.mean()) * null", "np.sqrt(x.mean() * null)", "unsquared-factor"),
        ("v = (np.log(9) - null) / x.mean()", "(0.9 - null) / x.mean()", "probability-for-log-odds"),
        (
            "v = stats.poisson.sf(3, null)",
            "1 - stats.poisson.pmf([1, 2, 3], null).sum()",
            "missing-zero-count",
        ),
        ("v = sum(np.log(x[i]) for i in range(6))", "np.log(x[1:6]).sum()", "range-start"),
        ("v = stats.binom.sf(1, 3, 1 / x.mean())", "x.mean() ** -2", "trial-count-off-by-one"),
        ("q = x @ x\nv = null / np.sqrt(q)", "null / np.sqrt(11)", "count-for-total"),
        ("v = x.min() - null / 7", "x.min() - 1 / (7 * null)", "reciprocal"),
        ("v = np.concatenate([x, z]).mean()", "(x.mean() + z.mean()) / 2", "unweighted-mean"),
        ("v = np.log(null) / y.sum()", "np.log(null) / 11", "count-for-total"),
        ("v = x[:10].reshape(2, 5).std() / np.sqrt(7)", "x[:10].std() / np.sqrt(5)", "wrong-count"),
        (
            "v = 10 * x.var(ddof=1) / stats.chi2.ppf(0.05, 10)",
            "x.var(ddof=1) * stats.chi2.ppf(0.95, 10) / 10",
            "pivot-not-inverted",
        ),
    ],
)
def test_method_for_another_design_or_quantity_is_diagnosed(model, student, expected):
    setup = f"{SETUP}y = np.array([5.2, 4.4, 6.1, 7.3, 2.9, 5.8, 5.6, 6.4, 5.1, 3.7, 4.9])\nz = y[:7]"
    (verdict,) = grade(model, f'{model}\nmark.number("v", v)', f"v = {student}", setup)
    assert verdict.diagnosis == [expected]


def test_omitted_final_square_root_is_diagnosed_with_a_second_error():
    model = "v = np.sqrt(np.pi / 7 * x.var() / null)"
    (verdict,) = grade(model, f'{model}\nmark.number("v", v)', "v = x.var() / null")
    assert verdict.diagnosis == ["missing-factor", "missing-square-root"]


@pytest.mark.parametrize(
    ("student", "expected"),
    [
        ("ci = np.add(ci, 4.321)", ["shifted-entries"]),
        ("ci = np.multiply(ci, 4.321)", ["scaled-entries"]),
        ("ci = np.add(ci, [4.321, 4.322])", []),
    ],
)
def test_error_that_all_entries_share_is_described(student, expected):
    verdict = grade_interval(student)
    assert (verdict.diagnosis, verdict.credit) == (expected, 0)


def test_pair_of_minor_errors_is_credited_with_four_digits():
    assert grade_t_test("p = float(f'{stats.norm.sf(t):.4g}')").credit == 0.25


def test_error_is_diagnosed_with_a_quantile_from_a_table():
    model = "v = stats.t.ppf(0.975, 10) * np.sqrt(x.var(ddof=1) / x.size + null**2)"
    student = "v = 2.23 * np.sqrt(x.var(ddof=1) / x.size + null)"
    assert grade(model, f'{model}\nmark.number("v", v)', student)[0].diagnosis == ["missing-square"]


def test_guess_that_equals_a_pair_of_minor_errors_earns_nothing():
    model = "power = stats.chi2.sf(stats.chi2.isf(0.05, 20) / 2.2, 20)"
    (verdict,) = grade(model, f'{model}\nmark.number("power", power)', "power = 2.0")
    assert (verdict.outcome, verdict.credit) == (AnswerOutcome.WRONG, 0)


@pytest.mark.parametrize(("answer", "expected"), [(16.7, "MLE."), (16.7431, "MLE."), (16.76892, "")])
def test_named_mistake_without_credit_must_agree_with_the_digits_of_the_answer(answer, expected):
    (verdict,) = grade("v = 15.74", 'mark.number("v", 15.74, mistakes={"MLE.": 16.743})', f"v = {answer}")
    assert verdict.mistake == expected


def test_arbitrary_values_are_rarely_diagnosed():
    rng = np.random.default_rng(0)
    values = [float(f"{value:.{rng.choice([3, 4, 17])}g}") for value in rng.uniform(0.001, 0.3, 60)]
    diagnoses = [grade_t_test(f"p = {value}").diagnosis for value in values]
    assert sum(diagnosis not in ([], ["rounded-result"]) for diagnosis in diagnoses) <= 1


@pytest.mark.parametrize(
    "model",
    [
        "v = 1.5\nwhile v < 2 + x.mean():\n    v = v + 0.37",
        "k = 2\nfor _ in range(3):\n    k = k * 3 ** (x.size // 4)\nv = k * x.mean()",
        "v = np.arange(0, x.mean(), 1 / 10**3).mean() + np.ones((x.size**2, x.size**2)).std()",
        "x.sort()\nx[0] += 1\nv = x[:3].mean()\nx[0] -= 1",
    ],
)
def test_mutants_terminate_and_leave_the_variables_of_hidden_tests_unchanged(model):
    variables = {}
    exec(f"{SETUP}\n{model}", variables)
    hidden = f'before = x.copy()\nmark.number("v", {variables["v"]})\nassert (x == before).all()'
    assert grade(model, hidden, "v = v * 1.2345678")[0].outcome is AnswerOutcome.WRONG


@pytest.mark.parametrize("named_credit", [None, 0, 0.25, 0.75])
def test_additional_error_never_raises_the_credit(named_credit):
    value = "stats.norm.interval(0.9, x.mean(), stats.sem(x))"
    named = f"mark.partly({named_credit}, {value})" if named_credit else value
    options = "" if named_credit is None else f"mistakes={{'Normal.': {named}}}"
    subsets = [frozenset(s) for size in range(4) for s in itertools.combinations(INTERVAL_ERRORS, size)]
    credits = {
        errors: grade_interval(build_interval_code(*errors), options).credit
        for errors in subsets
        if not errors >= {Operator.NORMAL_FOR_T, Operator.EXTRA_DEGREE_OF_FREEDOM}
    }
    for smaller, larger in itertools.permutations(credits, 2):
        assert not smaller < larger or credits[smaller] >= credits[larger], (smaller, larger)
    normal_credit = 0.5 if named_credit is None else named_credit
    minor_credit = max(0.5, normal_credit)
    assert credits[frozenset()] == 1
    assert credits[frozenset([Operator.EXTRA_DEGREE_OF_FREEDOM])] == minor_credit
    assert (
        credits[frozenset([Operator.NORMAL_FOR_T, Operator.VARIANCE_DIVISOR_N])]
        == normal_credit * minor_credit
    )
    assert credits[frozenset([Operator.SD_FOR_STANDARD_ERROR])] == 0


def test_additional_wrong_entry_never_raises_the_credit():
    factors = np.random.default_rng(0).uniform(1.1, 3, 4)
    for is_wrong in itertools.product([False, True], repeat=4):
        student = f"v = v * np.where({is_wrong}, {factors.tolist()}, 1)"
        (verdict,) = grade("v = np.log(x[:4])", 'mark.array("v", np.log(x[:4]))', student)
        assert verdict.credit == 1 - np.mean(is_wrong)


def test_right_endpoint_is_named_and_credited():
    verdict = grade_interval("ci = (ci[0], 9.87654321)")
    assert verdict.credit == 0.5
    assert verdict.message == "The lower endpoint is right, and the upper endpoint is not."


@pytest.mark.parametrize("student", ["v = [0, 0, 0]", "v = [1, 1, 1]", "v = [0.05] * 3", "v = [0, 1, 0.7]"])
def test_guessable_entries_earn_nothing(student):
    assert grade("v = [0, 1, 0.05]", 'mark.array("v", [0, 1, 0.05])', student)[0].credit == 0


@pytest.mark.parametrize(
    ("key", "answer", "expected"),
    [
        (12.34, 12, (["rounded-result"], 0.5)),
        (2.3456, 2.3, (["rounded-result"], 0.5)),
        (0.0234, 0.02, (["rounded-result"], 0)),
        (2.3456, 2.4, ([], 0)),
        (0.0004, 0, ([], 0)),
        (0.96, 1, ([], 0)),
        (0.052, 0.05, ([], 0)),
    ],
)
def test_answer_rounded_too_far(key, answer, expected):
    (verdict,) = grade(f"v = {key}", f'mark.number("v", {key})', f"v = {answer}")
    assert (verdict.diagnosis, verdict.credit) == expected
