"""Parsers from a serialized answer to the type that a question asks for."""

import math
import re
import sys
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inferlab.homework.expression import ExpressionError
from inferlab.homework.expression.numerals import parse_numeral, split_numerals
from inferlab.homework.serialization import MAX_EXACT_FLOAT, OTHER, PLOT, strip_labels

MAX_TEXT_LENGTH = 100
PLOT_PARTS = ("lines", "points", "bars", "edges")


class MalformedAnswerError(ValueError):
    """The answer does not have the type or shape asked for. The message is a predicate about it.

    Only ``actual`` may describe the value, so ``requirement`` is safe to show for a hidden input.
    """

    def __init__(self, requirement: str, actual: str | None = None) -> None:
        super().__init__(f"{requirement}, but {actual}" if actual else requirement)
        self.requirement = requirement


def describe_value(value: Any) -> str:
    value = strip_labels(value)
    if isinstance(value, dict):
        return "a figure" if PLOT in value else str(value.get(OTHER, "a dictionary"))[:80]
    if isinstance(value, list):
        if value and all(isinstance(row, list) and len(row) == len(value[0]) for row in value):
            return f"a {len(value)} × {len(value[0])} array"
        return f"a sequence of {len(value)} values"
    return repr(value)[:40]


def is_large_integer(value: Any) -> bool:
    """Return whether the value is an integer that a float may round."""
    return isinstance(value, int) and abs(value) > MAX_EXACT_FLOAT


def has_large_integer(value: Any) -> bool:
    return any(map(has_large_integer, value)) if isinstance(value, list) else is_large_integer(value)


def to_float_array(value: Any) -> NDArray[np.float64]:
    """Convert to floats. An integer beyond their range is clipped to it."""
    try:
        return np.asarray(value, dtype=np.float64)
    except OverflowError:
        clipped = np.clip(np.asarray(value, dtype=object), -sys.float_info.max, sys.float_info.max)
        return np.asarray(clipped, dtype=np.float64)


def _unwrap_singleton(value: Any) -> Any:
    value = strip_labels(value)
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def _parse_numerals(value: Any, requirement: str, size: int) -> Any:
    """Replace each string by its number. Parsing is slow, so lists are entered only up to ``size`` values."""
    if isinstance(value, list) and 0 < len(value) <= size:
        return [_parse_numerals(item, requirement, size // len(value)) for item in value]
    if not isinstance(value, str):
        return value
    try:
        return parse_numeral(value)
    except ExpressionError as error:
        raise MalformedAnswerError(requirement, f"is {describe_value(value)}, which {error}") from None


def parse_number(value: Any, *, allow_infinite: bool = False) -> float:
    """Return a float, or an int if a float could round it."""
    value = _parse_numerals(_unwrap_singleton(value), "should be one number", 1)
    try:
        if isinstance(value, bool):
            raise TypeError
        if is_large_integer(value):
            return int(value)
        result = float(value)
    except TypeError, ValueError:
        raise MalformedAnswerError("should be one number", f"is {describe_value(value)}") from None
    if math.isnan(result) or (math.isinf(result) and not allow_infinite):
        raise MalformedAnswerError("should be a finite number", f"is {result}")
    return result


def parse_array(value: Any, shape: int | tuple[int, ...], *, allow_infinite: bool = False) -> NDArray[Any]:
    """Return floats of the given shape, or objects if floats could round an integer.

    A row and a column both count as a vector.
    """
    value = strip_labels(value)
    shape = (shape,) if isinstance(shape, int) else tuple(shape)
    requirement = f"should be {' by '.join(map(str, shape))} numbers"
    if isinstance(value, str) and math.prod(shape) > 1:
        value = split_numerals(value)
    value = _parse_numerals(value, requirement, math.prod(shape))
    try:
        result: NDArray[Any] = to_float_array(value)
    except TypeError, ValueError:
        raise MalformedAnswerError(requirement, f"is {describe_value(value)}, not all numbers") from None
    if result.squeeze().shape != tuple(length for length in shape if length != 1):
        raise MalformedAnswerError(requirement, f"has {' by '.join(map(str, result.shape)) or 'one'}")
    if np.isnan(result).any() or (np.isinf(result).any() and not allow_infinite):
        raise MalformedAnswerError("should hold finite numbers", "holds NaN, None or infinity")
    if has_large_integer(value):
        pairs = zip(np.array(value, dtype=object).flat, result.ravel().tolist(), strict=True)
        result = np.array([exact if is_large_integer(exact) else rounded for exact, rounded in pairs], object)
    return result.reshape(shape)


def parse_interval(value: Any) -> NDArray[np.float64]:
    if isinstance(value, str) and len(parts := re.split(r"±|\+/-", value)) == 2:
        centre, margin = to_float_array(parse_array(parts, 2)).tolist()
        value = [centre - margin, centre + margin]
    endpoints = to_float_array(parse_array(value, 2, allow_infinite=True))
    if endpoints[0] > endpoints[1]:
        raise MalformedAnswerError("should give its lower end first")
    return endpoints


def parse_boolean(value: Any) -> bool:
    if type(value) is bool:  # a simulation parses thousands
        return value
    value = _unwrap_singleton(value)
    normalized = value.strip().lower() if isinstance(value, str) else value
    if normalized in (True, "true", "yes"):
        return True
    if normalized in (False, "false", "no"):
        return False
    raise MalformedAnswerError("should be True or False", f"is {describe_value(value)}")


def parse_boolean_list(value: Any, size: int) -> list[bool]:
    value = strip_labels(value)
    if not isinstance(value, list) or len(value) != size:
        raise MalformedAnswerError(
            f"should be a list of {size} values, each True or False", f"is {describe_value(value)}"
        )
    return [parse_boolean(item) for item in value]


def normalize_text(text: str, *, keep_article: bool = False) -> str:
    """Return text without case, accents, punctuation between words or a leading article."""
    text = "".join(
        c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c) or c == "\u0338"
    )
    text = unicodedata.normalize("NFC", text)  # which restores the stroke of ≠
    text = re.sub("['’]", "", text.casefold().replace("−", "-"))
    words = re.findall(r"(?:(?<!\w)-)?\d*\.?\d+|[^\W\d_]+|[<>=≠≤≥+*/^%]|!(?==)|-$", text)
    has_article = len(words) > 1 and words[0] in ("a", "an", "the")
    return " ".join(words[1:] if has_article and not keep_article else words)


def parse_text(value: Any) -> str:
    """Return a word or phrase, as it was typed."""
    value = _unwrap_singleton(value)
    if not isinstance(value, str) or not normalize_text(value):
        raise MalformedAnswerError("should be a word or phrase in quotes", f"is {describe_value(value)}")
    if len(value) > MAX_TEXT_LENGTH:
        raise MalformedAnswerError(f"should be at most {MAX_TEXT_LENGTH} characters", f"has {len(value):,}")
    return " ".join(value.split())


def parse_choices(value: Any, options: Sequence[str]) -> Sequence[str]:
    """Return the chosen options in order: a string of letters, or a tuple of words.

    Letters may be typed as ``"ac"``, ``"A, C"``, ``"(a) and (c)"`` or ``["a", "c"]``.
    """
    value = strip_labels(value)
    items = value if isinstance(value, list | tuple) else [value]
    has_words = any(len(option) > 1 for option in options)
    if all(isinstance(item, str) for item in items):
        if has_words and (words := _match_words(items, options)):
            return words
        letters = set(re.sub(r"\band\b|\W", "", " ".join(items).lower()))
        if not has_words and letters and letters <= set(options):
            return "".join(sorted(letters))
    listing = ", ".join(map(repr, options)) if has_words else f"the letters {', '.join(options)}"
    raise MalformedAnswerError(f"should be chosen from {listing}, in quotes", f"is {describe_value(value)}")


def _match_words(items: Sequence[str], options: Sequence[str]) -> tuple[str, ...]:
    """Return the options that the items name, or none if any part of an item is not an option."""
    names = {normalize_text(option): option for option in options}
    if len(names) < len(options) or "" in names:
        raise ValueError(f"`options` must differ in more than case and punctuation, got {options!r}")
    chosen = set()
    for item in items:
        parts = [item] if normalize_text(item) in names else re.split(r"[,;]|\band\b", item)
        chosen |= set(map(normalize_text, parts)) - {""}
    return tuple(option for name, option in names.items() if name in chosen) if chosen <= names.keys() else ()


def parse_choice(value: Any, options: Sequence[str]) -> str:
    chosen = parse_choices(value, options)
    if len(chosen) > 1:
        noun = "letter" if isinstance(chosen, str) else "option"
        raise MalformedAnswerError(f"should be one {noun}", f"has {len(chosen)}")
    return chosen[0]


def _collect_axes(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [axes for item in value for axes in _collect_axes(item)]
    return list(value.get(PLOT, [])) if isinstance(value, dict) else []


def parse_figure(value: Any) -> list[dict[str, Any]]:
    """Return the data of the axes that are not empty."""
    if isinstance(value, list):  # an array of axes, or the pair that plt.subplots returns
        value = {PLOT: _collect_axes(value)}
    if not isinstance(value, dict) or PLOT not in value:
        raise MalformedAnswerError(
            "should be a figure, as from `fig, ax = plt.subplots()`", f"is {describe_value(value)}"
        )
    non_empty = [axes for axes in value[PLOT] if any(axes.get(part) for part in PLOT_PARTS)]
    if not non_empty:
        raise MalformedAnswerError("has nothing drawn on it")
    return non_empty
