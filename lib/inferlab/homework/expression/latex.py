"""Typesetting of a parsed expression, so that a student can see how it was read."""

import ast
import re

from inferlab.homework.expression.functions import INDEXED_OPERATORS
from inferlab.homework.expression.notation import GREEK_NAMES

SUM, PRODUCT, FRACTION, POWER, ATOM = range(5)  # precedence
FUNCTION_TEMPLATES = {
    "sqrt": r"\sqrt{#}",
    "abs": r"\left|#\right|",
    "comb": r"\binom{#}{#}",
    "gamma": r"\Gamma\left(#\right)",
    "min": r"\min\left(#, #\right)",
    "max": r"\max\left(#, #\right)",
} | {name: rf"\{name}\left(#\right)" for name in ("exp", "log", "Phi")}


def format_latex(node: ast.expr, minimum_precedence: int = SUM) -> str:
    """Return LaTeX for the tree, in brackets if it binds less tightly than ``minimum_precedence``."""
    text, precedence = _format_node(node)
    return text if precedence >= minimum_precedence else rf"\left({text}\right)"


def _format_node(node: ast.expr) -> tuple[str, int]:
    match node:
        case ast.Name(id=name):
            return _format_name(name), ATOM
        case ast.UnaryOp(op=op, operand=operand):
            return ("-" if isinstance(op, ast.USub) else "+") + format_latex(operand, PRODUCT), SUM
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as op, right=right):
            sign = "+" if isinstance(op, ast.Add) else "-"
            return f"{format_latex(left)} {sign} {format_latex(right, PRODUCT)}", SUM
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            return rf"{format_latex(left, PRODUCT)} \cdot {format_latex(right, PRODUCT)}", PRODUCT
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            return rf"\frac{{{format_latex(left)}}}{{{format_latex(right)}}}", FRACTION
        case ast.BinOp(left=left, right=right):
            return f"{format_latex(left, ATOM)}^{{{format_latex(right)}}}", POWER
        case ast.Call(func=ast.Name(id="factorial"), args=[argument]):
            return f"{format_latex(argument, ATOM)}!", POWER
        case ast.Call(func=ast.Name(id=name), args=[term, *limits]) if name in INDEXED_OPERATORS:
            index, lower, upper = map(format_latex, limits)
            return rf"\{name}_{{{index}={lower}}}^{{{upper}}} {format_latex(term, FRACTION)}", SUM
        case ast.Call(func=ast.Name(id=name), args=arguments):
            texts = iter([format_latex(argument) for argument in arguments])
            return re.sub("#", lambda _: next(texts), FUNCTION_TEMPLATES[name]), ATOM
    mantissa, _, exponent = ast.unparse(node).partition("e")
    return (rf"{mantissa} \cdot 10^{{{int(exponent)}}}", PRODUCT) if exponent else (mantissa, ATOM)


def _format_name(name: str) -> str:
    match = re.fullmatch(r"([A-Za-z]+?)(?:_?(bar|hat))?_?([0-9]*)", name)
    stem, accent, digits = match.groups() if match else (name, None, "")
    stem = "lambda" if stem == "lam" else stem
    if stem in GREEK_NAMES.values() and stem.islower():
        if digits == "2" and stem in ("sigma", "tau"):  # a variance or a second standard deviation
            return rf"\mathrm{{{name.replace('_', r'\_')}}}"
        stem = f"\\{stem}"
    elif len(stem) > 1:
        stem = rf"\mathrm{{{stem.replace('_', r'\_')}}}"
    return (rf"\{accent}{{{stem}}}" if accent else stem) + (f"_{{{digits}}}" if digits else "")
