"""Self-checks. They validate the type and shape of an answer, and have no access to its key."""

import copy
import inspect
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from inferlab.homework import parsers, tables
from inferlab.homework.expression.latex import format_latex
from inferlab.homework.formula import Formula
from inferlab.homework.serialization import format_label, serialize
from inferlab.homework.shown_figure import LAST_FIGURE, get_shell

RETURN_PARSERS: dict[str, Callable[[Any], Any]] = {
    "number": parsers.parse_number,
    "interval": parsers.parse_interval,
    "true_false": parsers.parse_boolean,
}


def get_notebook_variables() -> dict[str, Any]:
    """Return the variables of the nearest caller outside this package: the notebook, in any editor."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("inferlab."):
        frame = frame.f_back
    return frame.f_globals if frame else {}


class Check:
    """Each method takes the name of a variable, prints one line, and never stops the notebook.

    Parameters
    ----------
    on_check : callable, optional
        Receives the name of each checked variable. Practice uses it to mark the answer after the cell.
    limit_call : callable, optional
        Takes a function's name, and returns the context in which to call it. Practice sets a timeout there.
    """

    def __init__(
        self,
        on_check: Callable[[str], None] | None = None,
        limit_call: Callable[[str], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._on_check, self._limit_call = on_check, limit_call

    def number(self, name: str) -> None:
        """Check that the variable is one finite number.

        Parameters
        ----------
        name : str
            The variable's name.
        """
        self._print_check(
            name, lambda value: f"is a number, {_format_number(parsers.parse_number(serialize(value)))}"
        )

    def array(self, name: str, shape: int | tuple[int, ...]) -> None:
        """Check that the variable is an array of finite numbers.

        Parameters
        ----------
        name : str
            The variable's name.
        shape : int or tuple of int
            The expected shape.
        """
        self._print_check(
            name,
            lambda value: (
                f"holds {parsers.parse_array(serialize(value), shape).size} numbers in the right shape"
            ),
        )

    def interval(self, name: str) -> None:
        """Check that the variable is a pair of endpoints, the lower first.

        Parameters
        ----------
        name : str
            The variable's name.
        """
        self._print_check(
            name,
            lambda value: "is an interval, [{:.6g}, {:.6g}]".format(
                *parsers.parse_interval(serialize(value))
            ),
        )

    def choice(self, name: str, options: Sequence[str] = "abcd") -> None:
        """Check that the variable is one of the options.

        Parameters
        ----------
        name : str
            The variable's name.
        options : str or sequence of str, default "abcd"
            The letters offered, or a list of words or phrases.
        """
        self._print_check(name, lambda value: f"chooses {parsers.parse_choice(serialize(value), options)}")

    def choices(self, name: str, options: Sequence[str] = "abcd") -> None:
        """Check that the variable is one or more of the options.

        Parameters
        ----------
        name : str
            The variable's name.
        options : str or sequence of str, default "abcd"
            The letters offered, or a list of words or phrases.
        """
        self._print_check(
            name, lambda value: f"chooses {', '.join(parsers.parse_choices(serialize(value), options))}"
        )

    def text(self, name: str) -> None:
        """Check that the variable is a word or a short phrase.

        Parameters
        ----------
        name : str
            The variable's name.
        """
        self._print_check(name, lambda value: f"is the text {parsers.parse_text(serialize(value))!r}")

    def table(
        self, name: str, rows: Sequence[object] | None = None, columns: Sequence[object] | None = None
    ) -> None:
        """Check that the variable is a table with labels.

        Parameters
        ----------
        name : str
            The variable's name.
        rows, columns : sequence, optional
            The labels that it must have. Omit ``columns`` for a Series, and both if finding the
            labels is part of the question.
        """
        if rows is None and columns is not None:
            raise ValueError("`columns` needs `rows`")

        def describe_answer(value: object) -> str:
            if rows is None:
                cells = tables.extract_cells(serialize(value))
            else:
                axes = [list(map(format_label, labels)) for labels in (rows, columns) if labels is not None]
                cells = tables.parse_table(serialize(value), axes)
            return f"is a table with {len(cells)} labelled values"

        self._print_check(name, describe_answer)

    def true_false(self, name: str, size: int | None = None) -> None:
        """Check that the variable is True or False, or a list of them.

        Parameters
        ----------
        name : str
            The variable's name.
        size : int, optional
            The length of the list.
        """
        if size is None:
            self._print_check(name, lambda value: f"is {parsers.parse_boolean(serialize(value))}")
        else:
            self._print_check(name, lambda value: f"is {parsers.parse_boolean_list(serialize(value), size)}")

    def formula(self, name: str, *symbols: str) -> None:
        """Check that the variable is a formula, and show how it is parsed, typeset if in a notebook.

        Parameters
        ----------
        name : str
            The variable's name.
        *symbols : str
            The symbols that it may use.
        """
        formulas = []

        def describe_answer(value: object) -> str:
            formulas.append(Formula(serialize(value), symbols))
            return f"is a formula, read as {formulas[0]}"

        self._print_check(name, describe_answer)
        if formulas and (shell := get_shell()) is not None:
            latex = rf"$\displaystyle {format_latex(formulas[0].tree)}$"
            shell.display_pub.publish({"text/latex": latex, "text/plain": ""})

    def function(self, name: str, *example: object, returns: str | int | tuple[int, ...] = "number") -> None:
        """Call the function once, and check the type of its result.

        Parameters
        ----------
        name : str
            The variable's name.
        *example
            The arguments of the call.
        returns : str, int or tuple of int, default "number"
            "number", "interval", "true_false", or the shape of an array.
        """

        def describe_answer(function: Any) -> str:
            if not callable(function):
                raise parsers.MalformedAnswerError(
                    "should be a function", f"is {parsers.describe_value(serialize(function))}"
                )
            with self._limit_call(name):
                try:
                    result = serialize(function(*copy.deepcopy(example)))
                except Exception as error:
                    raise parsers.MalformedAnswerError(f"fails on an example with {error!r}") from error
            try:
                parsed = (
                    RETURN_PARSERS[returns](result)
                    if isinstance(returns, str)
                    else parsers.parse_array(result, returns)
                )
            except parsers.MalformedAnswerError as error:
                raise parsers.MalformedAnswerError(f"returns a value that {error}") from None
            return f"runs on an example and returns {parsed}"

        self._print_check(name, describe_answer)

    def figure(self, name: str) -> None:
        """Check that the variable is a figure with labelled axes.

        Parameters
        ----------
        name : str
            The variable's name. Unless it holds such a figure, the last figure shown is checked too.
        """
        variables = get_notebook_variables()
        value, last_figure = variables.get(name), variables.get(LAST_FIGURE)
        uses_last_figure = last_figure is not None and (
            not _parse_axes(value)
            or (_has_labels(_parse_axes(last_figure)) and not _has_labels(_parse_axes(value)))
        )
        source = "taken to be the last figure shown, one" if uses_last_figure else "a figure"

        def describe_answer(value: object) -> str:
            if not _has_labels(parsers.parse_figure(serialize(value))):
                raise parsers.MalformedAnswerError("needs a label on each axis")
            return f"is {source} with labelled axes"

        self._print_check(name, describe_answer, LAST_FIGURE if uses_last_figure else name)

    def _print_check(self, name: str, describe_answer: Callable[[Any], str], variable: str = "") -> None:
        """An error goes to stderr, which notebooks show in red and nbgrader's Validate counts as failure."""
        if self._on_check:
            self._on_check(name)
        variables = get_notebook_variables()
        if (variable := variable or name) not in variables:
            print(f"Not yet: {name} has no value. Write your answer above, and run it.", file=sys.stderr)
            return
        try:
            caveat = "" if self._on_check else " Whether it is right is not checked here."
            print(f"Form OK: {name} {describe_answer(variables[variable])}.{caveat}")
        except parsers.MalformedAnswerError as error:
            print(f"Fix the form: {name} {error}.", file=sys.stderr)


def _parse_axes(value: object) -> Sequence[Any]:
    """Return the data of a figure's axes, or none for any other value."""
    try:
        return parsers.parse_figure(serialize(value))
    except parsers.MalformedAnswerError:
        return []


def _has_labels(figure_axes: Sequence[Any]) -> bool:
    return any(axes["xlabel"] and axes["ylabel"] for axes in figure_axes)


def _format_number(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{number:.6g}"
