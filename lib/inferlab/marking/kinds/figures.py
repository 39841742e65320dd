"""Questions whose answer is a figure, marked by its plotted data and its axis labels."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inferlab.homework import parsers
from inferlab.homework.shown_figure import LAST_FIGURE
from inferlab.marking.context import Answers, BlankAnswerError, get_context
from inferlab.marking.evaluation import (
    FOLLOW_THROUGH,
    RIGHT,
    Assessment,
    CommonOptions,
    apply_follow,
    evaluate_answer,
)
from inferlab.marking.kinds.annotations import LineStyle, is_annotation
from inferlab.marking.verdict import AnswerOutcome, Kind

type Plot = dict[str, Any]
type Series = NDArray[np.float64]  # rows of (x, y), or for bars of (left, right, height)

COLUMN_COUNTS = {"lines": 2, "points": 2, "bars": 3, "edges": 2}  # edges bound a filled area
AXIS_LABEL_WEIGHT = 0.25
TOLERANCE = 0.01  # relative to the plotted range: about the smallest visible difference


@dataclass(frozen=True)
class Feature:
    """Something that a figure must plot."""

    is_plotted: Callable[[Plot], bool]
    is_candidate: Callable[[Series], bool]  # whether a series, right or wrong, could be meant as this feature
    is_vertical: bool = False


def figure(
    name: str,
    features: Mapping[str, Feature],
    *,
    follow: Callable[..., Mapping[str, Feature]] | None = None,
    **options: Unpack[CommonOptions],
) -> None:
    """Mark a figure. A quarter of the credit is lost if an axis has no label.

    Parameters
    ----------
    name : str
        The student's figure, or anything drawn on it. If it holds none, the last figure shown is marked.
    features : mapping
        From a description ("the power curve") to a ``curve``, ``line``, ``vertical``, ``points`` or
        ``histogram``. The features have equal weights.
    follow : callable, optional
        ``features`` as a function of earlier answers, which its parameters name.
    **options
        ``without`` and ``weight``.

    Notes
    -----
    A figure that has a feature among several candidates needs manual grading: the other curves or lines
    may be annotations, or guesses. A vertical line that is plainly an annotation does not count.
    """
    if not features:
        raise ValueError("`features` must not be empty")

    def read_last_figure(answers: Answers) -> Plot | None:
        if not options.get("without"):  # which traces the code behind a variable
            with suppress(BlankAnswerError, parsers.MalformedAnswerError):
                if not _is_already_marked(name, plot := _parse_plot(answers.get_value(LAST_FIGURE))):
                    return plot
        return None

    def read_answer(answers: Answers) -> Plot:
        try:
            plot = _parse_plot(answers.get_value(name))
        except BlankAnswerError, parsers.MalformedAnswerError:
            if last_plot := read_last_figure(answers):
                return last_plot
            raise
        # The variable may be left over from an earlier plot, and the answer drawn with pyplot alone.
        credit = assess_answer(plot).credit
        last_plot = read_last_figure(answers) if credit < 1 else None
        return last_plot if last_plot and assess_answer(last_plot).credit > credit else plot

    def assess_answer(plot: Plot) -> Assessment:
        plotted = {label: feature for label, feature in features.items() if feature.is_plotted(plot)}
        matches_key = len(plotted) == len(features)
        implied = apply_follow(follow) or {} if follow and not matches_key else {}
        for label in (features.keys() - plotted.keys()) & implied.keys():
            if implied[label].is_plotted(plot):
                plotted[label] = implied[label]
        missing = {label: feature for label, feature in features.items() if label not in plotted}
        ambiguous = _find_ambiguous_features(plot, plotted, missing.values())
        has_labels = plot["xlabel"] and plot["ylabel"]
        if has_labels and not missing and not ambiguous:
            return RIGHT if matches_key else FOLLOW_THROUGH
        credit = (len(plotted) - len(ambiguous)) / len(features)
        messages = [f"Missing or not right: {'; '.join(missing)}."] if missing else []
        if ambiguous:
            messages.append(f"The figure has more than one candidate for: {'; '.join(ambiguous)}.")
        if not has_labels:
            credit *= 1 - AXIS_LABEL_WEIGHT
            messages.append("Label both axes.")
        return Assessment(
            AnswerOutcome.REVIEW if ambiguous else AnswerOutcome.WRONG, credit, " ".join(messages)
        )

    evaluate_answer(name, Kind.FIGURE, read_answer, assess_answer, options)


def _parse_plot(value: Any) -> Plot:
    try:
        axes = parsers.parse_figure(value)
        plot: Plot = {
            part: [np.array(rows, dtype=float).reshape(-1, columns) for a in axes for rows in a[part]]
            for part, columns in COLUMN_COUNTS.items()
        }
        styles = [LineStyle.parse(style) for a in axes for style in a["line_styles"]]
        plot["line_styles"] = {id(xy): style for xy, style in zip(plot["lines"], styles, strict=True)}
        return plot | {label: any(a[label].strip() for a in axes) for label in ("xlabel", "ylabel")}
    except parsers.MalformedAnswerError:
        raise
    except TypeError, ValueError, KeyError, AttributeError:  # the student's process can send any JSON
        raise parsers.MalformedAnswerError("should be a Matplotlib figure") from None


def _is_already_marked(name: str, plot: Plot) -> bool:
    """Return whether the plot was marked under another name. Practice marks one name repeatedly."""

    def list_data(plot: Plot) -> list[bytes]:
        return [series.tobytes() for part in COLUMN_COUNTS for series in plot[part]]

    earlier = get_context().earlier_answers.values()
    return any(
        verdict.kind is Kind.FIGURE
        and verdict.name != name
        and answer
        and list_data(answer) == list_data(plot)
        for answer, verdict in earlier
    )


def _find_ambiguous_features(
    plot: Plot, plotted: Mapping[str, Feature], missing: Collection[Feature]
) -> list[str]:
    """Return the descriptions of the plotted features that have another candidate, drawn in the same way."""
    ambiguous = set()
    empty: Plot = {part: [] for part in COLUMN_COUNTS}
    for part in COLUMN_COUNTS:
        matched: dict[str, list[Series]] = {}
        unmatched = []
        for series in plot[part]:
            alone = empty | {part: [series]}
            labels = [label for label, feature in plotted.items() if feature.is_plotted(alone)]
            for label in labels:
                matched.setdefault(label, []).append(series)
            if not labels:
                unmatched.append(series)
        for feature in missing:  # one wrong attempt at a missing feature is no candidate for another
            if attempts := [i for i, series in enumerate(unmatched) if feature.is_candidate(series)]:
                del unmatched[attempts[0]]
        for label, answers in matched.items():
            candidates = list(filter(plotted[label].is_candidate, unmatched))
            if plotted[label].is_vertical:
                styles = plot["line_styles"]
                candidates = [
                    xy
                    for xy in candidates
                    if not any(is_annotation(styles[id(xy)], styles[id(answer)], label) for answer in answers)
                ]
            if candidates and (part != "edges" or not plotted[label].is_plotted(plot | {"edges": []})):
                ambiguous.add(label)
    return [label for label in plotted if label in ambiguous]


def curve(function: Callable[[Any], ArrayLike], low: float, high: float) -> Feature:
    """Require the graph of a function, on any grid of five points or more.

    Parameters
    ----------
    function : callable
        Maps an array of x values to their y values.
    low, high : float
        The range of x. The graph must span 85% of it.

    Returns
    -------
    Feature
        A value for the ``features`` of ``figure``.
    """

    def select_in_range(xy: Series) -> Series | None:
        xy = xy[np.isfinite(xy).all(axis=1)]
        inside = xy[(low <= xy[:, 0]) & (xy[:, 0] <= high)]
        if np.unique(inside[:, 0]).size < 2 or np.ptp(np.clip(xy[:, 0], low, high)) < 0.85 * (high - low):
            return None
        return inside

    def is_match(xy: Series) -> bool:
        if (inside := select_in_range(xy)) is None:
            return False
        x, y = inside[np.argsort(inside[:, 0], stable=True)].T
        # Two points define a straight line; interior points show whether the function is one.
        grid = x if np.unique(x).size >= 5 else np.linspace(x.min(), x.max(), 9)
        grid = grid[:: max(1, grid.size // 60)]
        return _is_near(np.interp(grid, x, y), np.asarray(function(grid), dtype=float))

    return Feature(
        lambda plot: any(map(is_match, (*plot["lines"], *plot["points"], *plot["edges"]))),
        lambda xy: _is_sloped(xy) and select_in_range(xy) is not None,
    )


def line(intercept: float, slope: float) -> Feature:
    """Require a straight line, over any range.

    Parameters
    ----------
    intercept, slope : float
        The line is ``y = intercept + slope * x``.

    Returns
    -------
    Feature
        A value for the ``features`` of ``figure``.
    """

    def is_match(xy: Series) -> bool:
        return len(xy) > 1 and bool(np.ptp(xy[:, 0]) > 0) and _is_near(xy[:, 1], intercept + slope * xy[:, 0])

    def is_candidate(xy: Series) -> bool:
        if not (_is_sloped(xy) and np.isfinite(xy).all()):
            return False
        x, y = xy[np.argsort(xy[:, 0])].T
        return _is_near(y, np.interp(x, x[[0, -1]], y[[0, -1]]))

    return Feature(lambda plot: any(map(is_match, plot["lines"])), is_candidate)


def vertical(x: float) -> Feature:
    """Require a vertical line.

    Parameters
    ----------
    x : float
        Its position.

    Returns
    -------
    Feature
        A value for the ``features`` of ``figure``.
    """

    def is_vertical_at(xy: Series, position: float) -> bool:
        return len(xy) > 1 and bool(np.ptp(xy[:, 1]) > 0) and _is_near(xy[:, 0], np.full(len(xy), position))

    return Feature(
        lambda plot: any(is_vertical_at(xy, x) for xy in plot["lines"]),
        lambda xy: len(xy) > 1 and xy[0, 0] != 0 and is_vertical_at(xy, xy[0, 0]),  # x = 0 is the y-axis
        is_vertical=True,
    )


def points(x: ArrayLike, y: ArrayLike) -> Feature:
    """Require points in any order: as markers, the vertices of a line, or the tops of bars.

    Parameters
    ----------
    x, y : array_like
        The coordinates.

    Returns
    -------
    Feature
        A value for the ``features`` of ``figure``.
    """
    expected = np.column_stack([x, y]).astype(float)
    tolerance = TOLERANCE * np.array([_get_extent(column) for column in expected.T])

    def generate_point_sets(plot: Plot) -> Iterator[Series]:
        yield from plot["points"] + plot["lines"]
        yield from (np.column_stack([bars[:, :2].mean(axis=1), bars[:, 2]]) for bars in plot["bars"])
        if plot["points"]:  # drawn group by group
            yield np.concatenate(plot["points"])

    def is_match(xy: Series) -> bool:
        near = (np.abs(xy[:, None] - expected) <= tolerance).all(axis=2)
        return bool(near.any(axis=0).all() and near.any(axis=1).all())

    return Feature(
        lambda plot: any(len(xy) == len(expected) and is_match(xy) for xy in generate_point_sets(plot)),
        lambda series: len(series) == len(expected),
    )


def histogram(data: ArrayLike, *, density: bool = False) -> Feature:
    """Require a histogram with any three bins or more.

    Parameters
    ----------
    data : array_like
        The observations.
    density : bool, default False
        Whether the area must be 1.

    Returns
    -------
    Feature
        A value for the ``features`` of ``figure``.
    """
    values = np.sort(np.asarray(data, dtype=float))
    epsilon = 1e-9 * _get_extent(values)

    def is_match(bars: Series) -> bool:
        left, right, height = bars[np.argsort(bars[:, 0])].T
        if len(height) < 3 or not height.sum() > 0:
            return False
        gap = left[1] - right[0]  # bars may be drawn narrower than their bins
        edges = np.append(left - gap / 2, right[-1] + gap / 2)
        area = height * np.diff(edges)
        if density and abs(area.sum() - 1) > TOLERANCE:
            return False
        # A value on an edge may fall on either side of it.
        minimum, maximum = (np.searchsorted(values, edges + shift) for shift in (-epsilon, epsilon))
        for mass in (area,) if density else (area, height):
            cumulative_count = np.append(0, np.cumsum(mass)) / mass.sum() * values.size
            if np.all((minimum - 1e-6 <= cumulative_count) & (cumulative_count <= maximum + 1e-6)):
                return True
        return False

    return Feature(
        lambda plot: any(map(is_match, plot["bars"])),
        lambda series: len(series) >= 3 and series.shape[1] == COLUMN_COUNTS["bars"],
    )


def _is_sloped(series: Series) -> bool:
    """Return whether both x and y vary. Horizontal and vertical lines are usually annotations."""
    finite = series[np.isfinite(series).all(axis=1)]
    return len(finite) > 1 and series.shape[1] == 2 and bool(np.ptp(finite, axis=0).all())


def _get_extent(values: Any) -> float:
    return float(np.ptp(values) or np.abs(values).max() or 1e-7)


def _is_near(plotted: Any, expected: Any) -> bool:
    return bool(np.all(np.abs(plotted - expected) <= TOLERANCE * _get_extent(expected)))
