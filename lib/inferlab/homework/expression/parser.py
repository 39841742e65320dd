"""A recursive-descent parser, with Python's precedence. It refuses what has two usual readings."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from inferlab.homework.expression import ExpressionError
from inferlab.homework.expression.functions import INDEXED_OPERATORS, build_call, limit_node_count
from inferlab.homework.expression.notation import normalize_notation
from inferlab.homework.expression.tokens import Token, TokenType, tokenize

MAX_LENGTH = 1000
MAX_NESTING = 50  # of brackets, signs and exponents
MAX_TREE_DEPTH = 200  # each term of a sum adds one; the code that reads the tree is recursive
MAX_NUMBER = 1e300
CLOSING_BRACKETS = {"(": (")", "]"), "[": ("]", ")"), "{": ("}",), "|": ("|",)}
OPERATORS = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "^": ast.Pow}
UNARY_OPERATORS = {"+": ast.UAdd, "-": ast.USub}
INDEXED_COMMANDS = tuple(f"\\{name}" for name in INDEXED_OPERATORS)
ATOM_TYPES = (TokenType.NUMBER, TokenType.NAME)


def parse_expression(text: str, symbols: Sequence[str]) -> ast.expr:
    """Return a tree of numbers, symbols, constants, arithmetic and the functions of ``evaluation``."""
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"should be at most {MAX_LENGTH:,} characters of text")
    text, is_latex = normalize_notation(text, symbols)
    tree = limit_node_count(_Parser(tokenize(text, symbols), is_latex, symbols).parse_all())
    level: list[ast.AST] = [tree]
    for _ in range(MAX_TREE_DEPTH + 2):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise ExpressionError("has too many terms")
    return tree


def _combine(left: ast.expr, sign: str, right: ast.expr) -> ast.expr:
    return ast.BinOp(left, OPERATORS[sign](), right)


class _Parser:
    def __init__(self, tokens: list[Token], is_latex: bool, symbols: Sequence[str]) -> None:
        self._tokens, self._is_latex = tokens, is_latex
        self._index = self._nesting = 0
        self._open_brackets: list[str] = []
        self._names = {*symbols, "pi", "e"}
        self._index_name = ""  # of the sum or product whose term is being parsed
        self._is_in_indexed_operator = False

    @property
    def _next(self) -> Token:
        return self._tokens[self._index]

    @property
    def _previous(self) -> Token:
        return self._tokens[self._index - 1]

    def _accept(self, *signs: str) -> str:
        """Consume and return the next token if it is one of the signs, or else return ""."""
        if self._next.text not in signs:
            return ""
        self._index += 1
        return self._previous.text

    @contextmanager
    def _limit_nesting(self) -> Iterator[None]:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise ExpressionError(f"is nested more than {MAX_NESTING} deep")
        yield
        self._nesting -= 1

    def parse_all(self) -> ast.expr:
        tree = self._parse_sum()
        if self._next.type is not TokenType.END:
            raise self._build_syntax_error()
        return tree

    def _parse_sum(self) -> ast.expr:
        tree = self._parse_product()
        while sign := self._accept("+", "-"):
            tree = _combine(tree, sign, self._parse_product())
        return tree

    def _parse_product(self, *, is_indexed_term: bool = False) -> ast.expr:
        tree, is_after_division = self._parse_signed(), False
        while not (is_indexed_term and self._is_indexed_factor_next()) and (
            (sign := self._accept("*", "/")) or self._is_factor_next()
        ):
            if not sign and is_after_division:
                raise self._build_ambiguity_error("1/2n can be 1/(2*n) or (1/2)*n")
            if not sign and self._previous.type is TokenType.NUMBER and self._is_numeral_next():
                raise ExpressionError(f"has no sign between {self._previous.text} and the number after it")
            tree, is_after_division = _combine(tree, sign or "*", self._parse_signed()), sign == "/"
        return tree

    def _is_indexed_factor_next(self) -> bool:
        return self._tokens[self._index + (self._next.text in ("*", "/"))].text in INDEXED_COMMANDS

    def _is_factor_next(self) -> bool:
        if self._next.text == "|":
            return self._open_brackets[-1:] != ["|"]
        starts_factor = self._next.text in (
            *CLOSING_BRACKETS,
            "√",
            r"\sqrt",
            r"\frac",
            r"\binom",
            *INDEXED_COMMANDS,
        )
        return starts_factor or self._next.type in (*ATOM_TYPES, TokenType.FUNCTION)

    def _is_numeral_next(self) -> bool:
        """Return whether a number or a fraction of two is next, which could be part of a mixed number."""
        is_in_exponent = self._tokens[self._index - 2].text == "^"
        if self._next.text == r"\frac" and not is_in_exponent:
            arguments = self._tokens[self._index + 1 : self._index + 7]
            return len(arguments) == 6 and all(t.text in ("{", "}") or t.text.isdigit() for t in arguments)
        return (self._previous.text + self._next.text).replace(".", "").isdigit()

    def _parse_signed(self) -> ast.expr:
        with self._limit_nesting():
            if sign := self._accept("+", "-"):
                return ast.UnaryOp(UNARY_OPERATORS[sign](), self._parse_signed())
            base = self._parse_primary()
            if self._accept("!"):
                if self._next.text == "!":
                    raise ExpressionError("has a double factorial, which is not supported")
                base = build_call("factorial", [base])
            return _combine(base, "^", self._parse_exponent()) if self._accept("^") else base

    def _parse_exponent(self) -> ast.expr:
        is_signed = self._next.text in UNARY_OPERATORS
        exponent = self._parse_signed()
        if self._previous.type in ATOM_TYPES and self._is_factor_next() and not self._next.follows_space:
            # In LaTeX an exponent without braces is one token. n^-1p is (n^-1)*p in any notation.
            is_complete = self._previous.type is TokenType.NUMBER if is_signed else self._is_latex
            is_complete |= self._is_between_powers()
            if not is_complete and self._next.text not in CLOSING_BRACKETS:
                raise self._build_ambiguity_error("e^2x can be e^(2*x) or (e^2)*x")
        return exponent

    def _is_between_powers(self) -> bool:
        """Return whether the parser is in the middle of a product such as p^2q^2."""
        base, sign, exponent, name, *following = self._tokens[self._index - 3 : self._index + 2]
        has_symbols = base.type is name.type is TokenType.NAME and base.text != "e"
        return has_symbols and exponent.text.isdigit() and sign.text == following[0].text == "^"

    def _parse_primary(self) -> ast.expr:
        token = self._next
        if token.text != "|" and not self._is_factor_next():
            raise self._build_syntax_error()
        if token.text in CLOSING_BRACKETS:
            tree = self._parse_brackets(is_list=False)[0]
            return build_call("abs", [tree]) if token.text == "|" else tree
        self._index += 1
        match token:
            case Token(TokenType.NUMBER, text):
                if not float(text) < MAX_NUMBER:
                    raise ExpressionError(f"has a number of {MAX_NUMBER} or more")
                return ast.Constant(int(text) if text.isdigit() else float(text))
            case Token(TokenType.NAME, text):
                if text not in self._names and text != self._index_name:
                    raise ExpressionError(f"uses the index {text!r} outside the term of its sum or product")
                return ast.Name(text)
            case Token(text=command) if command in INDEXED_COMMANDS:
                return self._parse_indexed_operator(command[1:])
            case Token(TokenType.FUNCTION, text):
                return self._parse_call(text)
            case Token(text=r"\frac"):
                return _combine(self._parse_latex_argument(), "/", self._parse_latex_argument())
            case Token(text=r"\binom"):
                return build_call("comb", [self._parse_latex_argument(), self._parse_latex_argument()])
        return self._parse_root(is_command=token.text == r"\sqrt")

    def _parse_indexed_operator(self, name: str) -> ast.expr:
        r"""Parse what follows \sum or \prod. The term ends at a + or -, or at the next such operator."""
        if self._is_in_indexed_operator:
            raise ExpressionError("has one sum or product inside another, which is not supported")
        self._is_in_indexed_operator = True
        index_name = self._next.text
        self._index += 1
        lower = self._parse_latex_argument()
        if not self._accept("^"):
            raise ExpressionError(f"needs an upper limit for the index {index_name!r}")
        upper = self._parse_latex_argument()
        self._index_name = index_name
        term = self._parse_product(is_indexed_term=True)
        self._index_name, self._is_in_indexed_operator = "", False
        return ast.Call(ast.Name(name), [term, ast.Name(index_name), lower, upper])

    def _parse_brackets(self, *, is_list: bool) -> list[ast.expr]:
        closing = CLOSING_BRACKETS[opening := self._accept(*CLOSING_BRACKETS)]
        self._open_brackets.append(opening)
        items = [self._parse_sum()]
        if command := self._accept(r"\over", r"\choose"):
            items = [build_call("divide" if command == r"\over" else "comb", [*items, self._parse_sum()])]
        while is_list and self._accept(",") and self._next.text not in closing:
            items.append(self._parse_sum())
        if not self._accept(*closing):
            if self._next.type is TokenType.END or self._next.text in ")]}":
                raise ExpressionError(f"has a '{opening}' that is not closed")
            raise self._build_syntax_error()
        self._open_brackets.pop()
        return items

    def _parse_latex_argument(self) -> ast.expr:
        r"""Parse a group or one character: \frac12 is a half."""
        token = self._next
        if token.type is TokenType.NUMBER and len(token.text) > 1 and token.text.isdigit():
            self._tokens[self._index : self._index + 1] = [
                token._replace(text=digits) for digits in (token.text[0], token.text[1:])
            ]
        with self._limit_nesting():
            return self._parse_primary()

    def _parse_root(self, *, is_command: bool) -> ast.expr:
        with self._limit_nesting():
            if is_command and self._next.text == "[":
                degree = self._parse_primary()
                return build_call("root", [self._parse_primary(), degree])
            radicand = self._parse_primary()
        is_joined = self._previous.type in ATOM_TYPES and self._next.type in ATOM_TYPES
        if is_joined and not is_command and not self._next.follows_space:
            raise self._build_ambiguity_error("√2n can be √(2*n) or √(2)*n")
        return build_call("sqrt", [radicand])

    def _parse_call(self, name: str) -> ast.expr:
        """Parse what follows a function's name, as in log(x), log x, log_2(x) and log^2(x)."""
        name, _, base = name.partition("_") if name.startswith("log_") else (name, "", "")
        exponent = None
        if self._accept("^"):
            with self._limit_nesting():
                exponent = None if self._next.text == "-" else self._parse_primary()
            if exponent is None or isinstance(exponent, ast.UnaryOp):
                raise ExpressionError(f"has the inverse of {name}, which is not supported")
        if self._next.text in ("(", "[", "{"):
            arguments = self._parse_arguments()
        elif name in ("log", "ln", "exp"):
            arguments = [self._parse_signed()]
            if self._previous.type in ATOM_TYPES and self._next.type in ATOM_TYPES:
                raise self._build_ambiguity_error("log 2n can be log(2*n) or log(2)*n")
        else:
            raise ExpressionError(f"needs brackets around the argument of {name}")
        call = build_call(name, [*arguments, ast.Constant(int(base))] if base.isdigit() else arguments)
        return _combine(call, "^", exponent) if exponent else call

    def _parse_arguments(self) -> list[ast.expr]:
        r"""Parse a list in brackets. LaTeX may put braces around those, as in \max{(x, 0)}."""
        if self._next.text == "{" and self._tokens[self._index + 1].text == "(":
            depth = 0
            for index in range(self._index + 1, len(self._tokens) - 1):
                depth += (self._tokens[index].text in ("(", "[")) - (self._tokens[index].text in (")", "]"))
                if depth == 0:
                    if self._tokens[index + 1].text == "}":
                        del self._tokens[index + 1], self._tokens[self._index]
                    break
        return self._parse_brackets(is_list=True)

    def _build_ambiguity_error(self, example: str) -> ExpressionError:
        location = f"between '{self._previous.text}' and '{self._next.text}'"
        return ExpressionError(f"can be read in two ways {location}, as {example}; add brackets and *")

    def _build_syntax_error(self) -> ExpressionError:
        token = self._next
        if token.type is TokenType.END:
            return ExpressionError(
                f"is incomplete after '{self._previous.text}'" if self._index else "is empty"
            )
        if token.text == ",":
            return ExpressionError("has a comma outside a function's arguments; a decimal needs a point")
        if token.text in ")]}" and not self._open_brackets:
            return ExpressionError(f"has a '{token.text}' that was not opened")
        location = f"after '{self._previous.text}'" if self._index else "at its start"
        return ExpressionError(f"has an unexpected '{token.text}' {location}")
