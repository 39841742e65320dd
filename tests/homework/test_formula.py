"""The formula parser: spellings, reasons for refusal, typesetting and fuzzing."""

import ast
import xml.etree.ElementTree as ET

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from latex2mathml.converter import convert

from inferlab.homework.expression.evaluation import FLOAT_OPERATIONS
from inferlab.homework.expression.latex import format_latex
from inferlab.homework.expression.notation import COMMANDS
from inferlab.homework.formula import Formula
from inferlab.homework.parsers import MalformedAnswerError

# For each set of symbols and a formula in them, other ways to type it. Most are the course's own answers.
SPELLINGS = {
    ("sigma n", "sigma / sqrt(n)"): [
        *("σ/√n", "se = σ / √n", r"\frac{\sigma}{\sqrt{n}}", r"$\sigma/\sqrt n$", "σn^-0.5", "σ·n⁻¹ᐟ²"),
        *(r"\sqrt{\sigma^2 \over n}", "𝜎/𝑛^½", "sigma*np.power(n, -.5)", r"\\frac{\\sigma}{\\sqrt{n}}"),
        *("sigma / sqrt(n)  # the standard error", r"\[ \mathrm{se}(\bar X) = \sigma n^{-1/2}. \]"),
    ],
    ("n p", "n * p * (1 - p)"): [
        "np(1-p)",
        "Var(X) = np(1 − p)",
        "np - np²",
        "np(1-p), 0 < p < 1",
        "n * stats.binom.pmf(1, 2, p) / 2",
        r"np\left(1-p\right)",
        "pn[1–p]",
    ],
    ("mu sigma", "mu + sigma**2 / mu - 1"): [
        *(
            "µ + σ²/µ − 1",
            r"\frac{\mu^2+\sigma^2}{\mu}-1",
            "(μ(μ-1) + σ²) ÷ μ",
            "np.square(sigma)/mu + mu - 1",
        ),
    ],
    ("p d k", "p * (1 - d)**k / (p * (1 - d)**k + 1 - p)"): [
        *(r"\dfrac{p(1-d)^k}{p(1-d)^k+(1-p)}", "P(F | k fail) = p(1-d)ᵏ/(p(1-d)ᵏ + 1 - p)"),
    ],
    ("a b m", "gamma(b + m + 1) * gamma(a + b + 2) / (gamma(b + 1) * gamma(a + b + m + 2))"): [
        *("B(a+1, b+m+1) / B(a+1, b+1)", "scipy.special.beta(a+1, b+m+1)/special.beta(a+1, b+1)"),
        *("(b+m)!(a+b+1)!/(b!(a+b+m+1)!)", "Γ(b+m+1)Γ(a+b+2)/(Γ(b+1)Γ(a+b+m+2))"),
        *(r"\frac{\binom{b+m}{m}}{{a+b+m+1 \choose m}}", "C(b+m, m)/C(a+b+m+1, m)"),
        "exp(gammaln(b+m+1) + gammaln(a+b+2) - gammaln(b+1) - gammaln(a+b+m+2))",
    ],
    ("t theta p", "p / (p - theta * t)"): ["M(t) = p/(p-θt)", r"(1-t\theta/p)^{-1}", "(1 − θt/p)⁻¹"],
    ("sigma tau rho n", "(sigma**2 + tau**2 - 2 * rho * sigma * tau) / n"): [
        *("(σ²+τ²−2ρστ)/n", r"\frac1n(\sigma^2+\tau^2-2\rho\sigma\tau)", "(sigma^2+tau^2-2rho sigma tau)/n"),
    ],
    ("x n", "n * (n - 1) * x**(n - 2) * (1 - x)"): [
        *("f(x) = n(n−1)xⁿ⁻²(1−x)", r"2\binom n2 x^{n-2}(1-x)", r"\frac{n!}{(n-2)!}x^{n-2}\,(1-x)"),
    ],
    ("n", "gamma(n) / (sqrt(2) * gamma(n + 1/2))"): [
        *("Γ(n)/(√2Γ(n+½))", r"\frac{\Gamma(n)}{\sqrt2\,\Gamma(n+\tfrac12)}"),
        *("sp.gamma(n)/(sp.sqrt(2)*sp.gamma(n + sp.Rational(1, 2)))", "gamma(n)/gamma(n + S(1)/2)/sqrt(2)"),
    ],
    ("lam n", "exp(n * lam * (exp(-1 / n) - 1))"): [
        *(
            r"e^{n\lambda(e^{-1/n}-1)}",
            r"\exp\{-n\lambda(1-\mathrm{e}^{-\frac1n})\}",
            "exp(nλ·np.expm1(-1/n))",
        ),
        "E**(n*lambda*(E**(-1/n) - 1))",
    ],
    ("lam", "lam / (1 - exp(-lam))"): [
        r"E[X \mid X \ge 1] = \frac{\lambda e^\lambda}{e^\lambda-1}",
        "λe^λ/(e^λ-1)",
    ],
    ("x m k", "1 - (1 - x / m)**(1 / k)"): [
        *("p_hat = 1 - (1 - x/m)^(1/k)", "p̂ = 1 − (1 − x/m)^(1/k)", r"\hat p = 1-\sqrt[k]{1-\frac xm}"),
        "Eq(p_hat, 1 - root(1 - x/m, k))",
    ],
    ("x a b", "x * log(a / b) + b - a"): [
        *(r"\log(L_0/L_1) = x\ln\frac{a}{b}+b-a", "x(ln a - ln b) + b - a", "xlog(a/b)+b-a"),
        *(r"x\log_e(a/b)+b-a", r"x \log_{10}(a/b) \ln 10 + b - a", "x log2(a/b) ln2 + b - a"),
    ],
    ("g n b", "2 * n * g / b"): ["2ng/b", r"-2\log\Lambda = \frac{2ng}b", "W = 2gn/b = (2/b)ng"],
    ("alpha t", "-log(alpha) / t"): [r"-\frac{\ln\alpha}{t}", "−ln α / t", r"\frac1t\log\frac1\alpha"],
    ("X Y rho sigma tau", "(X - rho * Y) / sqrt(sigma**2 + rho**2 * tau**2)"): [
        *("(X−ρY)/√(σ²+ρ²τ²)", "(X-ρY)/sqrt(σ^2+ρ^2τ^2)", r"\frac{X-\rho Y}{\sqrt{\sigma^2+\rho^2\tau^2}}"),
    ],
    ("sigma m x0 sxx", "sigma**2 * (1 / m + x0**2 / sxx)"): [
        *(
            "σ²(1/m + x₀²/Sₓₓ)",
            r"\sigma^2\left(\frac1m+\frac{x^2_0}{S_{xx}}\right)",
            "sigma^2(1/m + x_0^2/S_xx)",
        ),
    ],
    ("b1 b2 r su sv", "b1 + b2 * r * sv / su"): [
        "b_1 + b_2 r s_v/s_u",
        r"b_1+b_2r\frac{s_v}{s_{u}}",
        "b₁+rb₂sᵥ/sᵤ",
    ],
    ("tau2 delta m", "tau2 * delta / (m + delta) + tau2 * delta"): [
        *(r"\tau^2\delta\left(1+\frac{1}{m+\delta}\right)", "τ²δ(1 + 1/(m+δ))", "δτ2(m+δ+1)/(m+δ)"),
    ],
    ("xbar", "pi / (4 * xbar**2)"): [
        "π/(4x̄²)",
        r"\frac{\pi}{4\bar{X}^2}",
        r"\pi/(2\overline x)^2",
        "np.pi/4/x_bar**2",
    ],
    ("theta h", "h**2 * exp(-h / theta) / (theta**4 * (1 - exp(-h / theta))**2)"): [
        *(r"\frac{h^2}{4\theta^4\sinh^2(\frac{h}{2\theta})}", "h²θ⁻⁴/(2cosh(h/θ) − 2)"),
    ],
    ("n k p0 p1", "k * log(p0 / p1) + (n - k) * log((1 - p0) / (1 - p1))"): [
        *(
            r"k\log\frac{p_0}{p_1}+(n-k)\log\frac{1-p_0}{1-p_1}",
            "k ln(p₀/p₁) + (n-k)(np.log1p(-p0) - log1p(-p1))",
        ),
    ],
    ("x y sigma", "(max(x, 0)**2 + max(y, 0)**2) / sigma**2"): [
        *(
            r"\frac{\max\{x,0\}^2+\max\{y,0\}^2}{\sigma^2}",
            "(np.maximum(x,0)**2 + np.max([y, 0])**2)/sigma**2",
        ),
        *(
            r"(x_+^2 + y_{+}^2)/\sigma^2",
            "((x+|x|)² + (y+|y|)²)/(4σ²)",
            "(Max(0, x)**2 + Max(0, y, -1)**2)/sigma**2",
        ),
    ],
    ("r v n z", "Phi(((r - 1) * sqrt(n) / v - z) / r)"): [
        *(r"1-\Phi\left(\frac{z}{r}-\frac{\sqrt{n}(r-1)}{rv}\right)", "stats.norm.sf((z - √n(r-1)/v)/r)"),
        *("scipy.stats.norm.cdf(r, 1 + z*v/sqrt(n), r*v/sqrt(n))", "erfc((z - (r-1)√n/v)/(r√2))/2"),
    ],
}
QUESTIONS = [(symbols.split(), formula) for symbols, formula in SPELLINGS]


def assert_equivalent(text, formula, symbols):
    """Compare with SymPy's reading of the formula, which does not depend on our parser."""
    variables = {name: sympy.Symbol(name) for name in symbols}
    functions = {"Phi": lambda x: sympy.erfc(-x / sympy.sqrt(2)) / 2, "max": sympy.Max}
    values = dict(zip(symbols, np.random.default_rng(0).uniform(0.1, 0.9, 5), strict=False))
    values |= {name: value + 4 for name, value in values.items() if name in ("n", "m")}
    expected = sympy.sympify(formula, variables | functions).subs(
        {variables[k]: v for k, v in values.items()}
    )
    assert Formula(text, symbols)(**values) == pytest.approx(float(expected), rel=1e-9)


@pytest.mark.parametrize(
    ("symbols", "formula", "text"), [(*key, text) for key, texts in SPELLINGS.items() for text in texts]
)
def test_spelling_is_read(symbols, formula, text):
    assert_equivalent(text, formula, symbols.split())


@pytest.mark.parametrize(("symbols", "formula"), QUESTIONS)
def test_sympy_printed_forms_are_read(symbols, formula):
    expression = sympy.sympify(formula, {name: sympy.Symbol(name) for name in symbols} | {"max": sympy.Max})
    assert_equivalent(str(expression), formula, symbols)
    assert_equivalent(sympy.latex(expression), formula, symbols)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\frac{\alpha}{\beta}", "alpha / beta"),
        ("\theta \times \tau\rho\nu", "theta * tau * rho * nu"),
        ("\binom{n}{2} \bar x \text{e}^\vartheta", "comb(n, 2) * xbar * e ** theta"),
        ("\\left(\tfrac12\right)", "1 / 2"),
        ("n +\n\tn", "n + n"),
    ],
)
def test_latex_in_a_string_that_is_not_raw(text, expected):
    assert str(Formula(text, ["alpha", "beta", "theta", "tau", "rho", "nu", "n", "xbar"])) == expected


@pytest.mark.parametrize(
    ("text", "symbols", "expected"),
    [
        ("n^2(n - 1)", "n", "n ** 2 * (n - 1)"),
        ("e^-2n", "n", "e ** (-2) * n"),
        ("n².5 n²n¹²", "n", "n ** 2.5 * n ** 2 * n ** 12"),
        ("e^2 n", "n", "e ** 2 * n"),
        ("-n^2^n", "n", "-n ** 2 ** n"),
        ("sqrt[n] (n]", "n", "sqrt(n) * n"),
        ("gamma(gamma) beta(2)", "gamma beta", "gamma(gamma) * beta * 2"),
        ("1 +\nu", "u nu", "1 + u"),
        ("np n p", "n p np", "np * n * p"),
        ("2e-3e", "e", "0.002 * e"),
        ("ρ/x_1", "ρ x_1 x1", "ρ / x_1"),
    ],
)
def test_precedence_of_readings(text, symbols, expected):
    assert str(Formula(text, symbols.split())) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1/2n", "two ways between '2' and 'n'"),
        ("1/np", "two ways between 'n' and 'p'"),
        ("n!/p!(n-p)!", "two ways"),
        ("e^2n", "two ways"),
        ("e^-np", "two ways"),
        ("√2n", "two ways"),
        ("log 2n", "two ways"),
        ("1 1/2", "no sign between"),
        (r"1\frac{1}{2}", "no sign between"),
        ("1/σ√n", "uses 'sigma', but may use only n, p, m, u"),
        ("1/nq", "uses 'nq'"),
        (r"\mu", "uses 'mu'"),
        ("n_p", "uses 'n_p'"),
        ("n2", "uses 'n2'"),
        ("sum(p**i for i in range(n))", "give its closed form, or write it as"),
        ("∏ p", "give its closed form, or write it as"),
        (r"\sum_{i=1}^\infty p^i", "infinite sum or product; give its closed form"),
        (r"\sum_{i=1} p^i", "needs an upper limit"),
        (r"\sum_{i=1}^n p + i", "outside the term"),
        (r"\sum_{i=1}^n (\prod_{j=1}^i p)", "inside another"),
        ("E[n]", "uses 'E'"),
        ("N", "upper and lower case"),
        ("stats.t.cdf(p, n)", "calls t.cdf, which is not supported"),
        ("sqrt n", "brackets around the argument of sqrt"),
        ("comb(n)", "gives comb 1 argument, but it takes 2"),
        (r"\Phi^{-1}(p)", "inverse of Phi"),
        (r"\int_0^1 p", r"'\int', which is not supported"),
        ("n <= p", "'<', which is not supported"),
        ("1 - c = np", "is an equation"),
        ("0,5 n", "a decimal needs a point"),
        ("(n", "'(' that is not closed"),
        ("n)", "')' that was not opened"),
        ("n +", "incomplete after '+'"),
        ("n * / p", "unexpected '/' after '*'"),
        ("c = ", "is empty"),
        ("1e999", "has a number of"),
        ("n" * 1001, "at most 1,000 characters"),
        ("+".join("n" * 400), "too many terms"),
        ("(" * 400 + "n", "nested more than"),
        ("√" * 900 + "n", "nested more than"),
        ("tanh(" * 40 + "n" + ")" * 40, "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_refusal_gives_its_reason(text, reason):
    with pytest.raises(MalformedAnswerError) as caught:
        Formula(text, ["n", "p", "m", "u"])
    assert reason in str(caught.value)


@pytest.mark.parametrize(
    ("text", "closed_form"),
    [
        (r"\prod_{i=0}^{m-1} \frac{b+1+i}{b+4+i}", "gamma(b+m+1) * gamma(b+4) / (gamma(b+1) * gamma(b+m+4))"),
        (r"P = \prod\limits_{j=1}^m (b+j) / \prod_{j=1}^m j", "comb(b + m, m)"),
        (r"1 + 2∑_{k=1}^{m} k b - m", "1 + m * (m + 1) * b - m"),
        (r"\sum_{i=2}^{m} 1 + \prod_{i=2}^{m} b", "m - 1 + b**(m - 1)"),
        (r"\frac{200! \sum_{b=1}^{m} b}{199!}", "100 * m * (m + 1)"),
    ],
)
def test_finite_sum_or_product_equals_its_closed_form(text, closed_form):
    formula, values = Formula(text, ["b", "m"]), {"b": [2.5, 7, 19], "m": [1, 8, 3]}
    expected = Formula(closed_form, ["b", "m"])(**values)
    assert formula(**values) == pytest.approx(expected)
    assert Formula(format_latex(formula.tree), ["b", "m"])(**values) == pytest.approx(expected)


@pytest.mark.parametrize("upper_limit", ["10^{12}", "1.5", "1/0", "0/0"])
def test_sum_without_a_small_whole_number_of_terms_is_undefined(upper_limit):
    assert np.isnan(Formula(rf"\sum_{{i=1}}^{{{upper_limit}}} n", ["n"])(n=2))


def test_longest_sum_stays_within_the_recursion_limit():
    formula = Formula("+".join("n" * 200), ["n"])
    assert formula(n=1) == 200
    assert str(formula) == format_latex(formula.tree)


def test_text_is_not_run(tmp_path):
    for text in (f"open({str(tmp_path / 'file')!r}, 'w')", "n.__class__", "(lambda: 1)()", "[n for n in n]"):
        with pytest.raises(MalformedAnswerError):
            Formula(text, ["n"])
    assert not any(tmp_path.iterdir())


FRAGMENTS = [
    *"np0129.+-*/^_!|,=()[]{} \\$#'√²⁻½₀σλΓΦe\t\f\n\0\u0304",
    *("**", "1e9", "sqrt", "log", "log_", "gamma(", "exp(", "max(", "B(", "np.", "__import__"),
    *(r"\sum_{n=1}^", r"\prod_{p=0}^{n}", r"\sum_{n=", "∑"),
    *(f"\\{command}" for command in COMMANDS if len(command) < 6),
]
EXPRESSIONS = st.recursive(
    st.sampled_from(["n", "p", "lam", "0", "2", "0.5", "1e-30", "999", "1e9", "pi", "e"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}}){sign}({{}})" for sign in ("+", "-", "*", "/", "**")]
            + [f"{name}({{}})" for name in ("-", "sqrt", "exp", "log", "abs", "gamma", "factorial", "Phi")]
            + [f"{name}({{}}, {{}})" for name in ("min", "max", "comb")]
        ),
        inner,
        inner,
    ),
    max_leaves=12,
)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text(max_size=30) | EXPRESSIONS)
def test_any_text_is_refused_or_is_arithmetic(text):
    try:
        formula = Formula(text, ["n", "p", "lam"])
    except MalformedAnswerError:
        return
    names = {node.id for node in ast.walk(formula.tree) if isinstance(node, ast.Name)}
    assert names <= {"n", "p", "lam", "pi", "e", "sum", "prod", *FLOAT_OPERATIONS}
    assert formula(n=[3, 300], p=0.25, lam=-2).shape == (2,)
    assert ET.fromstring(convert(format_latex(formula.tree))) is not None


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(EXPRESSIONS)
def test_python_syntax_is_read_as_python_reads_it(text):
    text = ast.unparse(ast.parse(text))  # with only the brackets that Python needs
    assert str(Formula(text, ["n", "p", "lam"])) == text


@pytest.mark.parametrize(("symbols", "formula"), QUESTIONS)
def test_typeset_formula_has_the_same_value(symbols, formula):
    assert_equivalent(format_latex(Formula(formula, symbols).tree), formula, symbols)
