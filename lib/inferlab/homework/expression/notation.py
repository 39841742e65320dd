"""Rewriting of LaTeX, Unicode and library spellings into the notation that the tokenizer reads."""

import re
import unicodedata
from collections.abc import Collection

from inferlab.homework.expression import ExpressionError

_LOWER_CASE_NAMES = (  # noqa: SIM905
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega"
).split()
GREEK_NAMES = dict(zip("αβγδεζηθικλμνξπρστυφχψω", _LOWER_CASE_NAMES, strict=True))
GREEK_NAMES |= {letter.upper(): name.title() for letter, name in GREEK_NAMES.items()}
CHARACTERS = str.maketrans(
    GREEK_NAMES
    | dict.fromkeys("−–—‐", "-")
    | dict.fromkeys("×·⋅∙∗•", "*")
    | dict.fromkeys("÷⁄∕ᐟ", "/")
    | dict.fromkeys("$\u200b\u2060\ufeff", "")
    | {"≈": "=", "∣": "|", "~": " ", "∛": r"\sqrt[3]", "∜": r"\sqrt[4]"}
    | {"∑": r"\sum ", "∏": r"\prod ", "∞": r"\infty "}
)
SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁺⁻⁽⁾ᐟᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵅᵝᵞᵟᶿ]+")
SUBSCRIPTS = re.compile("[₀-₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ]+")
VULGAR_FRACTION = re.compile(r"(?:(?<![\w.^])([0-9]+) ?)?([¼-¾⅐-⅞])")
COMBINING_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar"}

_SIZES = [size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")]
_SPACES = ["left", "right", "displaystyle", "limits", "textstyle", "quad", "qquad", *",;:! ()[]"]
# The replacement of each LaTeX command. Those that keep their backslash have arguments.
COMMANDS = (
    {name: name for name in GREEK_NAMES.values()}
    | {f"var{name}": name for name in ("epsilon", "theta", "rho", "sigma", "phi")}
    | dict.fromkeys([*_SIZES, *_SPACES], " ")
    | {name: f" {name} " for name in ("exp", "log", "ln", "min", "max", "sinh", "cosh", "tanh")}
    | dict.fromkeys(["cdot", "times", "ast"], "*")
    | dict.fromkeys(["vert", "lvert", "rvert", "mid"], "|")
    | {"div": "/", "approx": "=", "{": "(", "}": ")", "lbrace": "(", "rbrace": ")", "_": "_"}
    | {"lbrack": "(", "rbrack": ")", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥"}
    | dict.fromkeys(["frac", "dfrac", "tfrac", "cfrac"], r"\frac ")
    | dict.fromkeys(["binom", "dbinom", "tbinom"], r"\binom ")
    | dict.fromkeys(["text", "textrm", "mathrm", "mathit", "mathbf", "operatorname"], r"\text ")
    | dict.fromkeys(["bar", "overline"], r"\bar ")
    | dict.fromkeys(["hat", "widehat"], r"\hat ")
    | dict.fromkeys(["tilde", "widetilde"], r"\tilde ")
    | {"sqrt": r"\sqrt ", "over": r"\over ", "choose": r"\choose ", "boxed": " "}
)
ESCAPE_LETTERS = dict(zip("\a\b\f\n\r\t\v", "abfnrtv", strict=True))
_LETTER = rf"(?:{'|'.join(GREEK_NAMES.values())}|[A-Za-z])"
REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\text\s*\{([^{}]*)\}", r"\1"),
        (rf"\\(bar|hat|tilde)\s*(?:\{{\s*(\w+)\s*\}}|({_LETTER}))", r"\2\3\1"),
        (r"(\\(?:binom|frac)\s*[A-Za-z])([0-9])", r"\1 \2"),
        (r"(?<=log) (?=_)", ""),
        (r"\\(sum|prod)\s*_\s*\{\s*([A-Za-z])\s*=", r"\\\1 \2 {"),  # the index, then the lower limit
        (r"\s*_\{\s*(\w+)\s*\}", r"_\1"),
        (r"(\^(?:[0-9]|\{[^{}]*\}))(_\w+)", r"\2\1"),  # x^2_0 is x_0^2
        (r"\b(?:(?:np|numpy|math|special|constants|scipy|stats|sympy|sym|smp|sp|st)\.)+", ""),
        (r"\bnorm(?:\(\s*(?:0\s*,\s*1\s*)?\))?\.(cdf|sf|pdf)\b", r"norm_\1"),
        (r"\b(binom|poisson)\.pmf\b", r"\1_pmf"),
        (r"(?<![\w\\])([A-Za-z])_(?:\+|\{\+\})", r"max(\1, 0)"),  # the positive part
        (r"(?:[,;]| for )[^,;()]*[<>≤≥][^,;()]*$", ""),  # a domain, as in "2x, 0 < x < 1"
        (r"\bS\.Half\b", "(1/2)"),
        (r",\s*exact\s*=\s*(?:True|False)", ""),
        (r"\b(min|max)\(\[([^\[\]]*)\]\)", r"\1(\2)"),
        (r"^\s*Eq\(\s*\w+\s*,(.*)\)\s*$", r"\1"),
        (r"\*\*", "^"),
    ]
]


def normalize_notation(text: str, symbols: Collection[str]) -> tuple[str, bool]:
    """Return the text's last side in plain notation, and whether it was typed as LaTeX."""
    text = _restore_backslashes(text, symbols).partition("#")[0]
    is_latex = bool(re.search(r"[\\{]", text))
    text = re.sub(r"\\+([A-Za-z]+|.)", lambda match: COMMANDS.get(match[1], f"\\{match[1]} "), text)
    text = " ".join(transliterate(text).split())
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return _remove_left_side(text).rstrip(" .,;"), is_latex


def transliterate(text: str) -> str:
    """Spell superscripts, subscripts, accents, Greek letters and mathematical signs in ASCII."""
    text = SUPERSCRIPTS.sub(_convert_superscripts, text)
    text = SUBSCRIPTS.sub(r"_\g<0>", text)
    text = VULGAR_FRACTION.sub(
        lambda match: f"({match[1]}+{match[2]})" if match[1] else f"({match[2]})", text
    )
    text = unicodedata.normalize("NFKD", text).translate(str.maketrans(COMBINING_ACCENTS))
    return unicodedata.normalize("NFC", text).replace("ɑ", "α").translate(CHARACTERS)


def _convert_superscripts(match: re.Match[str]) -> str:
    """Return a bracketed exponent. Alone, ² and ³ are shorthand for ^2 and ^3, so x².5 is x^2.5."""
    if not set(match[0]) <= {"²", "³"}:
        return f"^({match[0]})"
    if re.match(r"\.?[0-9]", match.string[match.end() :]):
        return "".join(f"^{digit}" for digit in match[0])
    return "".join(f"^({digit})" for digit in match[0])


def _restore_backslashes(text: str, symbols: Collection[str]) -> str:
    r"""Undo Python's escapes: in a string that is not raw, "\frac" is a form feed and "rac"."""

    def restore_command(match: re.Match[str]) -> str:
        command = ESCAPE_LETTERS[match[1]] + match[2]
        is_whitespace = match[1].isspace() and (command not in COMMANDS or match[2] in symbols)
        return match[0] if is_whitespace else f"\\{command}"

    return re.sub(f"([{''.join(ESCAPE_LETTERS)}])([A-Za-z]*)", restore_command, text)


def _remove_left_side(text: str) -> str:
    depth, outer_characters = 0, []
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        outer_characters.append(character if depth == 0 else "?")
    outer_text = "".join(outer_characters)
    signs = list(re.finditer(r"(?<![<>!=])==?", outer_text))
    if not signs:
        return text
    # The right side of "1 - c = ..." or "n * c = ..." is not the quantity that was asked for.
    if re.search(r"[\w?]\s*[-+*/]|\\frac", outer_text[: signs[0].start()].removeprefix("-2*")):
        raise ExpressionError("is an equation; solve it, and give only the right-hand side")
    return text[signs[-1].end() :]
