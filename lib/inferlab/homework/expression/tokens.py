"""Tokenization of an expression. A word such as ``np`` is split into the symbols that it multiplies."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from inferlab.homework.expression import ExpressionError
from inferlab.homework.expression.functions import BASIC_FUNCTIONS, DEFINITIONS
from inferlab.homework.expression.notation import GREEK_NAMES, transliterate

LEXEME = re.compile(r"(\s*)(?:((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(\w+)|(\\[A-Za-z]+|\S))")
SIGNS = {*"+-*/^!|,()[]{}√", r"\frac", r"\binom", r"\sqrt", r"\over", r"\choose", r"\sum", r"\prod"}
# Never split into symbols, even if each letter is one.
RESERVED_WORDS = {"mean", "var", "cov", "sum", "sd", "std", "nan", "inf", "sin", "cos", "tan"}
CALL = re.compile(r"\s*(?:[(\[{]|\^\s*\S+?\s*\()")  # what follows a function's name: "(" or "^2("
LOGARITHM_BASE = re.compile(r"log_(e|10|[0-9])")
INDEX = re.compile(r"\\(?:sum|prod) ([A-Za-z]) \{")
OTHER_INDEXED_OPERATOR = re.compile(
    r"\\(?:sum|prod)(?! [A-Za-z] \{)|\b(?:[Ss]um|summation|prod|[Pp]roduct)\("
)
SUPPORTED_NOTATION = "+ - * / **, and sqrt, exp, log, abs, min, max, gamma, factorial, comb or Phi"


class TokenType(Enum):
    NUMBER = auto()
    NAME = auto()
    FUNCTION = auto()
    SIGN = auto()
    END = auto()


class Token(NamedTuple):
    type: TokenType
    text: str
    follows_space: bool = False


def tokenize(text: str, symbols: Sequence[str]) -> list[Token]:
    """Return the tokens of normalized text. Each name is a symbol, a constant or an index."""
    if indices := INDEX.findall(text):
        if r"\infty" in text:
            raise ExpressionError("has an infinite sum or product; give its closed form")
        symbols = list(dict.fromkeys([*symbols, *indices]))
    if OTHER_INDEXED_OPERATOR.search(text):
        raise ExpressionError(
            r"has a sum or product that cannot be read; give its closed form, or write it as \sum_{i=1}^{n}"
        )
    for name in ("sigma", "tau"):  # a variance may be one symbol, such as tau2
        if f"{name}2" in symbols and not {name, f"{name}1"} & set(symbols):
            text = re.sub(rf"{name}\^(?:2(?![0-9.])|\{{2\}}|\(2\))(?!\s*\^)", f"{name}2 ", text)
    if "S" not in symbols:
        text = re.sub(r"\b(?:S|Integer)(?=\([0-9]+\))", "", text)  # SymPy's exact integers
    spellings = {symbol: _compile_spellings(symbol) for symbol in symbols}
    tokens = []
    for match in LEXEME.finditer(text):
        space, number, word, sign = match.groups()
        if word:
            first, *others = _split_word(word, text[match.end() :], spellings)
            tokens += [first._replace(follows_space=bool(space)), *others]
        elif number or sign in SIGNS:
            tokens.append(Token(TokenType.NUMBER if number else TokenType.SIGN, number or sign, bool(space)))
        else:
            raise ExpressionError(f"has {_quote(sign)}, which is not supported; use {SUPPORTED_NOTATION}")
    return [*tokens, Token(TokenType.END, "")]


def _quote(sign: str) -> str:
    return f"'{sign}'" if sign.isprintable() else ascii(sign)


def _compile_spellings(symbol: str) -> re.Pattern[str]:
    """Return a pattern under which ``sxx`` is also ``S_xx``. The case of a single letter matters."""
    name = transliterate(symbol).replace("lambda", "lam").replace("_", "")
    pattern = re.sub("^l_\\?a_\\?m", "lam(?:bda)?", "_?".join(map(re.escape, name))) or "_"
    is_letter = len(name) == 1 or name in (*GREEK_NAMES.values(), "lam")
    return re.compile(pattern, re.NOFLAG if is_letter else re.IGNORECASE)


def _split_word(word: str, following: str, spellings: dict[str, re.Pattern[str]]) -> Iterator[Token]:
    """Yield the longest known prefix of the word, and so on until none of it remains."""
    if word in RESERVED_WORDS and word not in spellings:
        raise _build_name_error(word, following, list(spellings))
    remainder = word
    readings: list[tuple[int, Token | None]]
    while remainder:
        if remainder != word and remainder.isascii() and remainder.isdigit():  # only as in ln2
            readings = [(len(remainder), Token(TokenType.NUMBER, remainder))] * word.startswith(("ln", "log"))
        else:
            readings = list(_generate_readings(remainder, remainder == word, following, spellings))
        length, token = max(readings, key=lambda reading: reading[0], default=(0, None))
        if token is None:
            raise _build_name_error(remainder[:length] or word, following, list(spellings))
        yield token
        remainder = remainder[length:]


def _generate_readings(
    text: str, is_whole_word: bool, following: str, spellings: dict[str, re.Pattern[str]]
) -> Iterator[tuple[int, Token | None]]:
    """Yield each prefix's length and token, in order of precedence. None is a letter that is no symbol."""
    if text in BASIC_FUNCTIONS and following.lstrip().startswith(("(", "[")):
        yield len(text), Token(TokenType.FUNCTION, text)
    yield from (
        (len(symbol), Token(TokenType.NAME, symbol)) for symbol in spellings if text.startswith(symbol)
    )
    for symbol, pattern in spellings.items():
        if match := pattern.match(text):
            yield match.end(), Token(TokenType.NAME, symbol)
    if match := LOGARITHM_BASE.match(text):
        yield match.end(), Token(TokenType.FUNCTION, match[0])
    if text in DEFINITIONS and CALL.match(following):
        yield len(text), Token(TokenType.FUNCTION, text)
    for name in ("sqrt", "exp", "log", "ln"):
        if text.startswith(name):
            yield len(name), Token(TokenType.FUNCTION, name)
    if text.startswith("pi"):
        yield 2, Token(TokenType.NAME, "pi")
    # E is SymPy's name for e, but E[X] is an expectation.
    is_constant = text == "e" or (text == "E" and not following.lstrip().startswith(("(", "[")))
    if is_constant and (is_whole_word or following.lstrip().startswith("^")):
        yield 1, Token(TokenType.NAME, "e")
    yield from ((len(name), None) for name in GREEK_NAMES.values() if text.startswith(name))


def _build_name_error(name: str, following: str, symbols: Sequence[str]) -> ExpressionError:
    if attribute := re.match(r"\.[A-Za-z]\w*", following):
        return ExpressionError(
            f"calls {name[:40]}{attribute[0][:40]}, which is not supported; use {SUPPORTED_NOTATION}"
        )
    if name in DEFINITIONS and len(name) > 1 and name not in GREEK_NAMES.values():
        return ExpressionError(f"needs brackets around the argument of {name}")
    message = f"uses {name[:40]!r}, but may use only {', '.join(symbols) or 'numbers'}"
    if name.lower() in map(str.lower, symbols):
        return ExpressionError(f"{message} (upper and lower case are different symbols)")
    return ExpressionError(f"{message}, with {SUPPORTED_NOTATION}" if CALL.match(following) else message)
