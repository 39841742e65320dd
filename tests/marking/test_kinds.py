"""Each kind of question, on right answers in unusual forms and on plausible wrong ones."""

import itertools
import json
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from matplotlib.figure import Figure
from scipy import stats

from inferlab.homework.parsers import MalformedAnswerError
from inferlab.homework.serialization import serialize
from inferlab.marking import mark
from inferlab.marking.context import LocalAnswers, MarkingContext
from inferlab.marking.kinds.functions import parse_return_value
from inferlab.marking.kinds.sequential import is_rate_within_bound
from inferlab.marking.verdict import AnswerOutcome


class AlwaysEqual:
    def __eq__(self, other):
        return True

    def __float__(self):
        raise TypeError


def get_verdict(kind, answer, *arguments, **options):
    context = MarkingContext(LocalAnswers({"x": answer}))
    with context.activate():
        kind("x", *arguments, **options)
    return context.verdicts[0]


def get_outcome(*arguments, **options):
    return get_verdict(*arguments, **options).outcome


@pytest.mark.parametrize(
    "answer",
    [
        *(0.625, np.float32(0.625), np.array(0.625), np.array([[0.625]]), [0.625], Fraction(5, 8), "0.625"),
        *(Decimal("0.625"), 0.625 + 0j, pd.Series([0.625]), 0.63, 0.62, 0.6255, np.longdouble(0.625)),
    ],
)
def test_number_accepts_any_numeric_type_and_rounding(answer):
    assert get_outcome(mark.number, answer, 0.625) == AnswerOutcome.RIGHT


@pytest.mark.parametrize(
    ("answer", "key", "right"),
    [
        (0.6, 0.625, False),
        (0.627, 0.625, False),
        (-0.625, 0.625, False),
        (0, 3e-12, False),
        (1e-11, 3e-12, False),
        (3.1e-12, 3.14e-12, True),
        (0.023, 0.0234, True),
        (0.02, 0.0234, False),
        (12.3, 12.34, True),
        (12, 12.34, False),
        (1e-16, 0.0, True),
        (0.001, 0.0, False),
        (1001, 1000, False),
        (1000.0, 1000, True),
    ],
)
def test_number_tolerance_is_relative_to_key(answer, key, right):
    assert (get_outcome(mark.number, answer, key) == AnswerOutcome.RIGHT) == right


def test_scale_sets_tolerance():
    assert get_outcome(mark.number, 299852.4, 299852.41, scale=7.9) == AnswerOutcome.RIGHT
    assert get_outcome(mark.number, 299850, 299852.41, scale=7.9) == AnswerOutcome.WRONG


@pytest.mark.parametrize(
    "answer", [None, math.nan, math.inf, "about 1", [1, 1], True, AlwaysEqual(), len, {"x": 1}, ...]
)
def test_non_number_is_malformed(answer):
    result = get_verdict(mark.number, answer, 1.0)
    assert (result.outcome, result.credit) == (AnswerOutcome.MALFORMED, 0)
    assert "should be" in result.message


def test_missing_variable_is_blank():
    with (context := MarkingContext(LocalAnswers({}))).activate():
        mark.number("t", 1.5)
    assert (context.verdicts[0].outcome, context.verdicts[0].credit) == (AnswerOutcome.BLANK, 0)


def test_named_mistake_sets_message_and_credit():
    mistakes = {"Both tails.": mark.partly(0.5, 0.062), "Wrong tail.": 0.969}
    result = [get_verdict(mark.number, answer, 0.031, mistakes=mistakes) for answer in (0.062, 0.969, 0.5)]
    assert [(v.credit, v.message) for v in result] == [
        (0.5, "Both tails."),
        (0, "Wrong tail."),
        (0, "Not right."),
    ]


@pytest.mark.parametrize(
    "answer", [(1.5, 2.5), np.array([[1.5], [2.5]]), pd.Series([1.5, 2.5], index=[7, 3])]
)
def test_array_accepts_any_container(answer):
    assert get_outcome(mark.array, answer, [1.5, 2.5]) == AnswerOutcome.RIGHT


def test_array_is_compared_elementwise():
    key = np.array([[1.0, 1e-6], [3.0, 4.0]])
    assert get_outcome(mark.array, key.T, key) == AnswerOutcome.WRONG
    assert get_outcome(mark.array, [[1, 0], [3, 4]], key) == AnswerOutcome.WRONG
    assert get_outcome(mark.array, key.ravel(), key) == AnswerOutcome.MALFORMED
    assert get_outcome(mark.array, [[1, 2], [3]], key) == AnswerOutcome.MALFORMED


def test_interval_tolerance_is_relative_to_width():
    x = np.array([299850.0, 299740, 299900, 300070, 299930])
    key = stats.t.interval(0.95, 4, x.mean(), stats.sem(x))
    assert (
        get_outcome(mark.interval, stats.ttest_1samp(x, 0).confidence_interval(), key) == AnswerOutcome.RIGHT
    )
    assert get_outcome(mark.interval, np.round(key), key) == AnswerOutcome.RIGHT
    assert (
        get_outcome(mark.interval, stats.norm.interval(0.95, x.mean(), stats.sem(x)), key)
        == AnswerOutcome.WRONG
    )
    assert get_outcome(mark.interval, key[::-1], key) == AnswerOutcome.MALFORMED
    assert get_outcome(mark.interval, (1.64, float("inf")), (1.6449, np.inf)) == AnswerOutcome.RIGHT
    assert get_outcome(mark.interval, (1.64, 1e9), (1.6449, np.inf)) == AnswerOutcome.WRONG


def test_choice_parsing_and_partial_credit():
    assert {get_outcome(mark.choice, answer, "b") for answer in ("b", "B", " (b) ", "b.", ["b"])} == {
        AnswerOutcome.RIGHT
    }
    assert {get_outcome(mark.choice, answer, "b") for answer in ("ab", "e", 2, "")} == {
        AnswerOutcome.MALFORMED
    }
    assert {get_outcome(mark.choices, a, "ad") for a in ("da", "A, D", "a and d", {"a", "d"})} == {
        AnswerOutcome.RIGHT
    }
    assert [get_verdict(mark.choices, a, "ad").credit for a in ("a", "abd", "abcd", "bc")] == [0.5, 0.5, 0, 0]


def test_boolean_parsing_and_partial_credit():
    assert {get_outcome(mark.true_false, answer, True) for answer in (True, np.True_, "true", 1)} == {
        AnswerOutcome.RIGHT
    }
    assert {get_outcome(mark.true_false, answer, True) for answer in ("False", np.array([False]))} == {
        AnswerOutcome.WRONG
    }
    assert get_outcome(mark.true_false, 0.03, True) == AnswerOutcome.MALFORMED
    key = [True, False, True, False]
    assert [get_verdict(mark.true_false, a, key).credit for a in ([True, False, True, True], [True] * 4)] == [
        0.5,
        0,
    ]


def test_borderline_pvalue_accepts_both_decisions():
    assert [get_outcome(mark.decision, a, 0.0502) for a in (True, False)] == [
        AnswerOutcome.RIGHT,
        AnswerOutcome.RIGHT,
    ]
    assert [get_outcome(mark.decision, a, 0.052) for a in (True, False)] == [
        AnswerOutcome.WRONG,
        AnswerOutcome.RIGHT,
    ]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("sqrt(lam/n)", AnswerOutcome.RIGHT),
        ("λ^(1/2) / √(n)", AnswerOutcome.RIGHT),
        ("np.exp(0.5*(log(lambda) - ln(n)))", AnswerOutcome.RIGHT),
        ("sqrt(lam)/n", AnswerOutcome.WRONG),
        ("sqrt(lam/(n-1))", AnswerOutcome.WRONG),
        (0.5, AnswerOutcome.WRONG),
        ("9**9**9**9", AnswerOutcome.WRONG),
        ("sqrt(mu/n)", AnswerOutcome.MALFORMED),
        ("2 sqrt(n lam) (1/2) / n", AnswerOutcome.RIGHT),
        ("(n^2 lam)^.5 n^-1.5 + 0n(n - 1) - 1e-30 lam", AnswerOutcome.RIGHT),
        ("2sqrt(lam) / 2sqrt(n)", AnswerOutcome.MALFORMED),
        ("e^2n", AnswerOutcome.MALFORMED),
        ("sqrt n", AnswerOutcome.MALFORMED),
        ("__import__('os').getcwd()", AnswerOutcome.MALFORMED),
        ("(" * 150 + "n", AnswerOutcome.MALFORMED),
    ],
)
def test_formula_is_compared_by_equivalence(answer, expected):
    assert (
        get_outcome(mark.formula, answer, "sqrt(lam / n)", {"lam": (0.5, 9), "n": range(2, 50)}) == expected
    )


def mark_median(implementation):
    cases, edges = (
        [(np.array([5.0, 1, 3]),), (np.array([9.0, 2, 4, 4, 30]),)],
        {"n is even": (np.array([1.0, 2]),)},
    )
    return get_verdict(
        mark.function, implementation, np.median, cases, edges=edges, mistakes={"The mean.": np.mean}
    )


def test_function_is_called_on_hidden_and_edge_cases():
    assert mark_median(lambda x: (x.sort(), [np.quantile(x, 0.5)])[1]).outcome == AnswerOutcome.RIGHT
    assert mark_median(lambda x: sum(x) / len(x)).message == "The mean."
    assert mark_median(lambda x: 3).credit == 0
    assert mark_median(lambda x: print(np.median(x))).outcome == AnswerOutcome.MALFORMED
    assert mark_median(lambda x: AlwaysEqual()).outcome == AnswerOutcome.MALFORMED
    odd_only = mark_median(lambda x: sorted(x)[len(x) // 2])
    assert (odd_only.credit, odd_only.message) == (0.5, "Right on ordinary inputs, but not when n is even.")


def sample_normal(mean):
    return lambda rng: (rng.normal(mean, 2, 6),)


def compute_t(x):
    return x.mean() / x.std(ddof=1) * np.sqrt(x.size)


@pytest.mark.parametrize(
    ("implementation", "expected_message"),
    [
        (lambda x: compute_t(x) >= 2.0151, "Right"),
        (lambda x: int(compute_t(x) >= 2.0151), "Right"),
        (lambda x: compute_t(x) >= 1.2816, "type I error rate is too high"),
        (lambda x: False, "too little power"),
        (lambda x: True, "type I error rate is too high"),
        (lambda x: int(x[0] * 1e6) % 20 == 0, "too little power"),
    ],
)
def test_hypothesis_test_is_marked_by_size_and_power(implementation, expected_message):
    options = {
        "level": 0.05,
        "nulls": {"μ = 0": sample_normal(0)},
        "power": 0.65,
        "alternatives": {"μ = 2": sample_normal(2)},
    }
    assert expected_message in get_verdict(mark.test_procedure, implementation, **options).message


@pytest.mark.parametrize(
    ("critical_value", "expected_message"),
    [(2.5706, "Right"), (1.96, "coverage is too low"), (5, "median length"), (math.inf, "median length")],
)
def test_interval_procedure_is_marked_by_coverage_and_length(critical_value, expected_message):
    def compute_interval(x):
        return x.mean() + np.array([-1, 1]) * critical_value * x.std(ddof=1) / np.sqrt(6)

    result = get_verdict(
        mark.interval_procedure,
        compute_interval,
        coverage=0.95,
        settings={"μ = 1": (sample_normal(1), 1, 4.5)},
    )
    assert expected_message in result.message


@pytest.mark.parametrize("has_reference", [False, True])
@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_sequential_test_keeps_both_error_bounds(rate, has_reference):
    rng, trial_count = np.random.default_rng(0), 300

    def generate_batches(true_rate):
        while True:
            uniforms = rng.random(100)
            yield uniforms < true_rate, uniforms < rate if has_reference else None

    def count_acceptances(true_rate):
        return sum(
            is_rate_within_bound(generate_batches(true_rate), rate, odds_ratio=1.4, false_rejection_rate=0.01)
            for _ in range(trial_count)
        )

    false_rejections = trial_count - count_acceptances(rate)
    false_acceptances = count_acceptances(1.4 * rate / (1 + 0.4 * rate))
    assert stats.binomtest(false_rejections, trial_count, 0.01, alternative="greater").pvalue > 0.001
    assert stats.binomtest(false_acceptances, trial_count, 0.001, alternative="greater").pvalue > 0.001


def make_z_interval(coverage):
    margin = stats.norm.ppf((1 + coverage) / 2)
    return lambda z: (z - margin, z + margin)


def sample_z(mean):
    return lambda rng: (rng.normal(mean),)


@pytest.mark.parametrize(
    ("coverage", "reference", "expected"),
    [
        (0.95, None, AnswerOutcome.RIGHT),
        (0.93, None, AnswerOutcome.WRONG),
        (0.95, make_z_interval(0.95), AnswerOutcome.RIGHT),
        (0.94, make_z_interval(0.95), AnswerOutcome.WRONG),
        (0.95, make_z_interval(0.999), AnswerOutcome.RIGHT),
    ],
)
def test_small_coverage_deficit_is_detected(coverage, reference, expected):
    options = {"coverage": 0.95, "settings": {"μ = 0": (sample_z(0), 0, 4.5)}, "reference": reference}
    assert get_outcome(mark.interval_procedure, make_z_interval(coverage), **options) is expected


@pytest.mark.parametrize(
    ("procedure", "expected"),
    [
        (lambda z: z >= 1.64, AnswerOutcome.RIGHT),
        (lambda z: z >= 1.65, AnswerOutcome.RIGHT),
        (lambda z: z >= 1.5548, AnswerOutcome.WRONG),  # size 0.06
        (lambda z: z >= 1.8808, AnswerOutcome.WRONG),  # size 0.03, so power 0.87
    ],
)
def test_small_error_in_size_or_power_is_detected(procedure, expected):
    options = {"nulls": {"μ = 0": sample_z(0)}, "alternatives": {"μ = 3": sample_z(3)}}
    options |= {"level": 0.05, "power": 0.91, "reference": lambda z: z >= 1.644854}
    assert get_outcome(mark.test_procedure, procedure, **options) is expected


def test_right_procedure_need_not_agree_with_reference():
    def compute_shifted_interval(z):
        return z - stats.norm.isf(0.01), z + stats.norm.isf(0.04)

    endpoints = np.array(compute_shifted_interval(0))
    options = {"settings": {"μ = 0": (sample_z(0), 0, 4.5)}, "reference": make_z_interval(0.95)}
    assert (
        get_outcome(mark.interval_procedure, lambda z: z + endpoints, coverage=0.95, **options)
        is AnswerOutcome.RIGHT
    )


def test_audit_reports_wrong_reference():
    with (context := MarkingContext(LocalAnswers({}), auditing=True)).activate():
        for coverage in (0.95, 0.8):
            settings = {"μ = 0": (sample_z(0), 0, 4.5)}
            mark.interval_procedure(
                "x", coverage=0.95, settings=settings, reference=make_z_interval(coverage)
            )
    assert [len(verdict.flaws) for verdict in context.verdicts] == [0, 1]


@pytest.mark.parametrize("probability", [0.0004, 0.05, 0.5])
def test_simulation_false_rejection_rate_is_bounded(probability):
    distribution = stats.binom(2000, probability)
    counts = np.arange(*distribution.interval(1 - 1e-9)).astype(int)
    passed = [
        k
        for k in counts
        if get_outcome(mark.simulation, k / 2000, probability, draws=2000) == AnswerOutcome.RIGHT
    ]
    assert distribution.pmf(passed).sum() > 1 - 1e-4
    assert get_outcome(mark.simulation, probability + 0.06, probability, draws=2000) == AnswerOutcome.WRONG


@pytest.mark.parametrize(
    ("answer", "credit", "mistake"),
    [(0.2029, 0.5, "Root."), (0.1969, 0, ""), (0.0004, 0, "Divided."), (0, 0, ""), (0.0419, 1, "")],
)
def test_simulated_mistake_matches_within_three_of_its_own_standard_errors(answer, credit, mistake):
    mistakes = {"Root.": mark.partly(0.5, mark.with_sd(0.2, 0.1)), "Divided.": mark.with_sd(4e-4, 4e-4)}
    verdict = get_verdict(mark.simulation, answer, 0.04, draws=10_000, sd=0.04, mistakes=mistakes)
    assert (verdict.credit, verdict.mistake) == (credit, mistake)


@pytest.mark.parametrize(("answer", "credit"), [(4.19, 1), (3.81, 1), (4.21, 0)])
def test_simulation_follows_through_within_five_of_its_own_standard_errors(answer, credit):
    context = MarkingContext(LocalAnswers({"scale": 4, "x": answer}))
    with context.activate():
        mark.number("scale", 0.04)
        mark.simulation("x", 0.04, draws=10_000, sd=0.04, follow=lambda scale: mark.with_sd(scale, scale))
    assert context.verdicts[1].credit == credit


def test_follow_can_pass_arrays_to_the_scalar_key_of_a_skipped_formula():
    context = MarkingContext(LocalAnswers({"m": 16, "x": 6}))
    with context.activate():
        mark.formula("f", lambda n: math.sqrt(n), {"n": (1, 9)})
        mark.number("m", 9)
        mark.number("x", 5, follow=lambda f, m: f(n=np.array([4, m])).sum())
    assert context.verdicts[2].outcome is AnswerOutcome.FOLLOW_THROUGH


def test_audit_calls_follow_with_the_key_of_a_formula():
    context = MarkingContext(LocalAnswers({"f": "n", "x": 2.5}), auditing=True)
    with context.activate():
        mark.formula("f", lambda n: len(range(n)), {"n": range(1, 9)})
        mark.number("x", 2.5, follow=lambda f: f(n=2.5))
    assert context.verdicts[1].flaws == ["follow does not give the key when the earlier answers are right"]


DATA = np.random.default_rng(0).normal(size=60).round(1)
GRID = np.linspace(-3, 3, 50)
FEATURES = {"the data": mark.histogram(DATA, density=True), "the curve": mark.curve(stats.norm.pdf, -3, 3)}


def draw_axes(draw, curve=stats.norm.pdf, labels=True):
    axes = Figure().add_subplot(**{"xlabel": "x", "ylabel": "density"} if labels else {})
    draw(axes)
    axes.plot(GRID, curve(GRID))
    return axes


@pytest.mark.parametrize(
    "draw",
    [
        lambda axes: axes.hist(DATA, density=True),
        lambda axes: axes.hist(DATA, bins=np.arange(-3, 3.1, 0.5), density=True, rwidth=0.8),
        lambda axes: axes.hist(DATA, bins=7, density=True, histtype="step"),
        lambda axes: axes.stairs(*np.histogram(DATA, bins=12, density=True)),
    ],
)
def test_histogram_is_independent_of_plotting_call(draw):
    assert get_outcome(mark.figure, draw_axes(draw), FEATURES) == AnswerOutcome.RIGHT
    assert get_outcome(mark.figure, draw_axes(draw).figure, FEATURES) == AnswerOutcome.RIGHT


def test_wrong_figure_earns_partial_credit():
    def get_credit(*arguments, **options):
        return get_verdict(mark.figure, draw_axes(*arguments, **options), FEATURES).credit

    assert get_credit(lambda axes: axes.hist(DATA)) == 0.5
    assert get_credit(lambda axes: axes.hist(DATA * 2, density=True)) == 0.5
    assert get_credit(lambda axes: axes.hist(DATA, density=True), curve=stats.t(3).pdf) == 0.5
    assert get_credit(lambda axes: axes.hist(DATA, density=True), labels=False) == 0.75
    assert get_outcome(mark.figure, Figure(), FEATURES) == AnswerOutcome.MALFORMED


def mark_two_parts(**answers):
    with (context := MarkingContext(LocalAnswers(answers))).activate():
        mark.number("z", 1.7)
        mark.number("p", stats.norm.sf(1.7), follow=lambda z: stats.norm.sf(z))
    return [(v.outcome, v.credit) for v in context.verdicts]


def test_follow_through_keeps_the_points_of_a_later_part():
    assert mark_two_parts(z=2.2, p=stats.norm.sf(2.2)) == [
        (AnswerOutcome.WRONG, 0),
        (AnswerOutcome.FOLLOW_THROUGH, 1),
    ]
    assert mark_two_parts(z=2.2, p=stats.norm.sf(1.7)) == [(AnswerOutcome.WRONG, 0), (AnswerOutcome.RIGHT, 1)]
    assert mark_two_parts(z=2.2, p=0.3) == [(AnswerOutcome.WRONG, 0), (AnswerOutcome.WRONG, 0)]
    assert mark_two_parts(p=0.3) == [(AnswerOutcome.BLANK, 0), (AnswerOutcome.WRONG, 0)]


def test_blank_part_does_not_block_follow_through():
    with (context := MarkingContext(LocalAnswers({"n": 16, "se": 0.25}))).activate():
        mark.formula("f", "1 / sqrt(n)", {"n": range(1, 9)})
        mark.number("n", 25)
        mark.number("se", 0.2, follow=lambda f, n: f(n=n))
    assert [verdict.outcome for verdict in context.verdicts] == [
        AnswerOutcome.BLANK,
        AnswerOutcome.WRONG,
        AnswerOutcome.FOLLOW_THROUGH,
    ]


def test_constant_formula_or_function_earns_no_follow_through():
    with (
        context := MarkingContext(LocalAnswers({"f": "0.05", "g": lambda n: 0.05, "a": 0.05, "b": 0.05}))
    ).activate():
        mark.formula("f", "1 / n", {"n": range(1, 9)})
        mark.function("g", lambda n: 1 / n, [(2,), (3,)])
        mark.number("a", 0.25, follow=lambda f: f(n=4))
        mark.number("b", 0.25, follow=lambda g: g(4))
    assert [verdict.credit for verdict in context.verdicts] == [0] * 4


def test_follow_through_accepts_any_subset_of_errors():
    with (context := MarkingContext(LocalAnswers({"a": 3.5, "b": 7.5, "c": 3.5 * 6.5}))).activate():
        mark.number("a", 2.5)
        mark.number("b", 6.5)
        mark.number("c", 2.5 * 6.5, follow=lambda a, b: a * b)
    assert [verdict.outcome for verdict in context.verdicts] == [
        AnswerOutcome.WRONG,
        AnswerOutcome.WRONG,
        AnswerOutcome.FOLLOW_THROUGH,
    ]


@pytest.mark.parametrize("wrong_function", ["1 / n", lambda n: 1 / n])
def test_follow_through_need_not_use_a_wrong_formula_or_function(wrong_function):
    with (context := MarkingContext(LocalAnswers({"f": wrong_function, "n": 16, "se": 0.25}))).activate():
        if callable(wrong_function):
            mark.function("f", lambda n: n**-0.5, [(2,), (3,)])
        else:
            mark.formula("f", "1 / sqrt(n)", {"n": range(1, 9)})
        mark.number("n", 25)
        mark.number("se", 0.2, follow=lambda f, n: f(n=n) if isinstance(wrong_function, str) else f(n))
    assert [verdict.credit for verdict in context.verdicts] == [0, 0, 1]


def test_placeholders_earn_no_follow_through():
    assert mark_two_parts(z=0, p=0.5) == [(AnswerOutcome.WRONG, 0), (AnswerOutcome.WRONG, 0)]
    assert mark_two_parts(z=99, p=0) == [(AnswerOutcome.WRONG, 0), (AnswerOutcome.WRONG, 0)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = stats.ttest_1samp(d, 0).statistic", AnswerOutcome.FORBIDDEN),
        ("from scipy.stats import ttest_1samp as f\nr = f(d, 0)\nx = r[0]", AnswerOutcome.FORBIDDEN),
        ("def mine(d):\n    return stats.ttest_1samp(d, 0)[0]\nx = mine(d)", AnswerOutcome.FORBIDDEN),
        ("from inferlab import stats as library\nx = library.t_test(d).statistic", AnswerOutcome.FORBIDDEN),
        ("import inferlab.stats\nx = inferlab.stats.t_test(d).statistic", AnswerOutcome.FORBIDDEN),
        ("x = d.mean() / se  # not ttest_1samp\nprint(x, stats.ttest_1samp(d, 0))", AnswerOutcome.RIGHT),
        ("x = stats.ttest_1samp(d, 0)[0]\nx = d.mean() / se", AnswerOutcome.RIGHT),
        (
            "from scipy import stats\nfrom inferlab import datasets\nx = stats.sem(datasets.michelson())",
            AnswerOutcome.RIGHT,
        ),
    ],
)
def test_forbidden_function_counts_only_as_a_dependency(code, expected):
    with (context := MarkingContext(LocalAnswers({"x": 2.5, "In": [code]}))).activate():
        mark.number("x", 2.5, without=["ttest_1samp", "inferlab.stats"])
    assert context.verdicts[0].outcome == expected


TABLE = pd.DataFrame({"mean": [3.5, 8.25, 1.0], "sd": [1.5, 0.75, 2.0]}, index=["north", "south", "east"])


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        *(
            (TABLE.iloc[list(order), ::-1], TABLE, AnswerOutcome.RIGHT)
            for order in itertools.permutations(range(3))
        ),
        (TABLE.to_numpy(), TABLE, AnswerOutcome.RIGHT),
        (TABLE, TABLE.to_numpy(), AnswerOutcome.RIGHT),
        (TABLE.reset_index(drop=True).iloc[:, ::-1], TABLE, AnswerOutcome.RIGHT),
        (TABLE.set_axis(["south", "north", "east"]), TABLE, AnswerOutcome.WRONG),
        (TABLE.set_axis(["sd", "mean"], axis=1), TABLE, AnswerOutcome.WRONG),
        (TABLE.set_axis(["a", "b", "c"]), TABLE, AnswerOutcome.MALFORMED),
        (TABLE.iloc[:2], TABLE, AnswerOutcome.MALFORMED),
        (TABLE[["sd"]].sort_index(), TABLE["sd"], AnswerOutcome.RIGHT),
        (TABLE["sd"].sort_index().to_dict(), TABLE["sd"], AnswerOutcome.RIGHT),
        (TABLE.stack().sort_values(), TABLE.stack(), AnswerOutcome.RIGHT),
        (pd.Series([5, 7], [1.0, 2.0]), pd.Series([7, 5], [2, 1]), AnswerOutcome.RIGHT),
        (pd.Series([3, 1, 2], list("baa")), pd.Series([1, 2, 3], list("aab")), AnswerOutcome.RIGHT),
        ({"__table__": {"labels": 3}}, TABLE, AnswerOutcome.MALFORMED),
    ],
)
def test_pandas_answer_is_compared_by_label(answer, key, expected):
    assert get_outcome(mark.array, answer, key) is expected
    assert get_outcome(mark.function, lambda: answer, lambda: key, [()]) is expected


def test_labels_apply_to_mistakes_booleans_and_follow():
    mistakes = {"Squared.": TABLE.iloc[::-1] ** 2}
    assert get_outcome(mark.array, TABLE.sort_index() ** 2, TABLE, mistakes=mistakes) is AnswerOutcome.MISTAKE
    assert get_outcome(mark.true_false, TABLE["sd"].sort_index() > 1, TABLE["sd"] > 1) is AnswerOutcome.RIGHT
    sd = TABLE["sd"]
    with (
        context := MarkingContext(LocalAnswers({"a": 3 * sd.sort_index(), "b": 6 * sd.sort_values()}))
    ).activate():
        mark.array("a", sd)
        mark.array("b", 2 * sd, follow=lambda a: 2 * a)
    assert context.verdicts[1].outcome is AnswerOutcome.FOLLOW_THROUGH


def test_lossy_serialization_of_stored_digests_is_unchanged():
    assert serialize(TABLE, lossy=True) == TABLE.to_numpy().tolist()
    assert (
        json.dumps(serialize([2**62 + 1, 2**64], lossy=True))
        == "[4611686018427387905, 1.8446744073709552e+19]"
    )


@pytest.mark.parametrize(
    "key", [2**53 + 1, math.comb(60, 30), -(2**64) - 1, math.factorial(200)], ids=range(4)
)
@pytest.mark.parametrize(
    ("error", "expected"), [(0, AnswerOutcome.RIGHT), (1, AnswerOutcome.WRONG), (-1, AnswerOutcome.WRONG)]
)
def test_large_integer_is_compared_exactly(key, error, expected):
    answer = key + error
    for value in (answer, str(answer), sympy.Integer(answer), Fraction(answer), Decimal(answer)):
        assert get_outcome(mark.number, value, key) is expected
    assert get_outcome(mark.array, [-1, answer], [-1, key]) is expected
    assert get_outcome(mark.array, [0.5, answer], [0.5, key]) is expected
    assert get_outcome(mark.function, lambda: answer, lambda: key, [()]) is expected


def test_huge_integer_is_a_wrong_answer_to_a_float_key():
    assert get_outcome(mark.number, 10**400, 1.5) is AnswerOutcome.WRONG
    assert get_outcome(mark.simulation, 10**400, 0.5, draws=100) is AnswerOutcome.WRONG
    assert mark_two_parts(z=10**400, p=0.3) == [(AnswerOutcome.WRONG, 0), (AnswerOutcome.WRONG, 0)]


@pytest.mark.parametrize(
    ("answer", "key", "expected"),
    [
        ("factorial(n)/(2*factorial(n-2))", "n*(n-1)/2", AnswerOutcome.RIGHT),
        ("factorial(n)/factorial(n-2)", "n*(n-1)/2", AnswerOutcome.WRONG),
        ("n", "gamma(n+1)/gamma(n)", AnswerOutcome.RIGHT),
        ("log(exp(-9n))", "-9n", AnswerOutcome.RIGHT),
        ("n^n / (n+1)^n", "(1 + 1/n)^(-n)", AnswerOutcome.RIGHT),
        ("comb(9n, 4n) / comb(9n - 1, 4n - 1)", "9/4", AnswerOutcome.RIGHT),
        ("Phi(-n) / Phi(-n)", "1", AnswerOutcome.RIGHT),
        ("1 / factorial(n) * factorial(n)", "1", AnswerOutcome.RIGHT),
        ("sqrt(-exp(999))^2 / exp(999)", "-1", AnswerOutcome.WRONG),
        ("factorial(factorial(factorial(n)))", "n", AnswerOutcome.WRONG),
    ],
)
def test_formula_with_overflowing_parts_is_evaluated(answer, key, expected):
    assert get_outcome(mark.formula, answer, key, {"n": range(3, 300)}) is expected


def test_sympy_values_are_converted():
    pvalue = sympy.Rational(1, 32)
    assert get_outcome(mark.decision, pvalue <= 0.05, pvalue) is AnswerOutcome.RIGHT
    assert get_outcome(mark.decision, pvalue > 0.05, pvalue) is AnswerOutcome.WRONG
    assert (
        get_outcome(mark.true_false, sympy.Le(pvalue, 1, evaluate=False), sympy.true) is AnswerOutcome.RIGHT
    )
    assert get_outcome(mark.true_false, [sympy.true, sympy.false], [True, False]) is AnswerOutcome.RIGHT
    assert get_outcome(mark.true_false, sympy.Symbol("p") < 1, True) is AnswerOutcome.MALFORMED
    assert get_outcome(mark.array, sympy.Matrix([pvalue, sympy.pi]), [1 / 32, np.pi]) is AnswerOutcome.RIGHT
    assert get_outcome(mark.interval, sympy.Interval(1, sympy.oo), (1, np.inf)) is AnswerOutcome.RIGHT


def test_guess_credit_is_computed_without_enumeration():
    # For n items it is E max(0, 2B/n - 1) with B binomial, which is P(B = n/2) / 2 for even n.
    assert get_verdict(mark.true_false, [True] * 200, [True] * 200).guess == pytest.approx(
        stats.binom.pmf(100, 200, 0.5) / 2
    )
    assert get_verdict(mark.choices, "a", "a", options="abcdefghijklmnopqrstuvwxyz0123456789").credit == 1
    subsets = [subset for size in range(1, 6) for subset in itertools.combinations("abcde", size)]
    verdicts = [get_verdict(mark.choices, subset, "ad", options="abcde") for subset in subsets]
    assert verdicts[0].guess == pytest.approx(np.mean([verdict.credit for verdict in verdicts]))


def test_error_about_returned_value_omits_the_value():
    def reject(value):
        raise MalformedAnswerError("should be short, but not empty", f"is {value}")

    with pytest.raises(MalformedAnswerError) as caught:
        parse_return_value(reject, "hidden input")
    assert str(caught.value).endswith("should be short, but not empty")
    assert "hidden" not in get_verdict(mark.function, lambda text: text, len, [("hidden input",)]).message


@pytest.mark.parametrize(
    ("draw_extra", "expected", "credit"),
    [
        (lambda axes: None, AnswerOutcome.RIGHT, 1),
        (lambda axes: (axes.axhline(0), axes.axvline(0), axes.axvline(1.5)), AnswerOutcome.RIGHT, 1),
        (lambda axes: axes.plot(GRID[40:], stats.norm.pdf(GRID[40:])), AnswerOutcome.RIGHT, 1),
        (lambda axes: axes.plot([-3, 3], [0.05, 0.05]), AnswerOutcome.RIGHT, 1),
        (lambda axes: axes.plot(GRID, stats.t(3).pdf(GRID)), AnswerOutcome.REVIEW, 0.5),
        (lambda axes: axes.vlines([1, 2], 0, 1), AnswerOutcome.REVIEW, 0.5),
        (lambda axes: (axes.plot(GRID, GRID**2), axes.axvline(-1.5)), AnswerOutcome.REVIEW, 0),
    ],
)
def test_figure_with_several_candidates_needs_review(draw_extra, expected, credit):
    features = {"the curve": mark.curve(stats.norm.pdf, -3, 3), "the line": mark.vertical(1.5)}
    verdict = get_verdict(
        mark.figure, draw_axes(lambda axes: (axes.axvline(1.5), draw_extra(axes))), features
    )
    assert (verdict.outcome, verdict.credit) == (expected, credit)


def test_one_wrong_line_of_two_is_final():
    axes = draw_axes(lambda axes: axes.vlines([-2, 1], 0, 1))
    verdict = get_verdict(mark.figure, axes, {"lower": mark.vertical(-2), "upper": mark.vertical(2)})
    assert (verdict.outcome, verdict.credit) == (AnswerOutcome.WRONG, 0.5)


@pytest.mark.parametrize(
    ("feature", "draw"),
    [
        (mark.line(1, 2), lambda axes, scale: axes.plot([0, 1], [1, 1 + 2 * scale])),
        (mark.points([1, 2, 3], [4, 6, 5]), lambda axes, scale: axes.scatter([1, 2, 3], [4, 6, 5 * scale])),
        (mark.histogram(DATA), lambda axes, scale: axes.hist(DATA * scale)),
    ],
)
def test_every_feature_type_detects_a_second_candidate(feature, draw):
    axes = draw_axes(lambda axes: draw(axes, 1))
    assert get_outcome(mark.figure, axes, {"it": feature}) is AnswerOutcome.RIGHT
    draw(axes, 2)
    assert get_outcome(mark.figure, axes, {"it": feature}) is AnswerOutcome.REVIEW
