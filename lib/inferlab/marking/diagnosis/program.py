"""A backward slice of the model solution, and the compilation of its mutants."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

from inferlab.marking.dependence import get_assigned_names, get_read_names
from inferlab.marking.diagnosis.operators import Operator
from inferlab.marking.diagnosis.syntax import (
    DISTRIBUTION_CALL,
    DistributionNormalizer,
    get_callee_name,
    get_identifier,
)

RESULT_NAME = "_result"
PLACEHOLDERS = "ABCD"
LOCATION: dict[str, Any] = {"lineno": 1, "col_offset": 0}
# The cost of these does not depend on the values of their arguments, or is counted in a callback.
CONSTANT_COST_FUNCTIONS = frozenset(
    """abs absolute accumulate all any append argmax argmin argsort array asarray astype average betaln
    bisect bool brentq ceil clip column_stack concatenate copy corrcoef cov cumprod cumsum delete diag diff
    dot enumerate exp expit expm1 fabs flatten float floor gamma gammaln int inv item len lgamma list log
    log10 log1p log2 logaddexp logit lstsq max maximum mean median min minimize_scalar minimum ndtr outer
    percentile Phi polyval prod ptp quad quantile rankdata ravel reshape roots round sem sign solve sort
    sorted sqrt square std sum trace tuple unique var where xlogy zip""".split()  # noqa: SIM905
)
BOUNDED_OPERATIONS: dict[type, str] = {ast.Pow: "_power", ast.Mult: "_multiply"}
SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
IN_PLACE_METHODS = {"append", "extend", "pop", "sort", "update", "remove", "insert", "add", "fill"}


class ValueType(Enum):
    INTEGER = auto()
    PROPORTION = auto()  # a float in (0, 1)
    REAL = auto()
    ARRAY = auto()
    OTHER_ANSWER = auto()  # a number from an earlier part that the model solution does not use
    PARAMETER = auto()  # of the function that the question asks for


class Edit(NamedTuple):
    """Replace ``target`` by the expression ``template``, in which A, B, C and D stand for ``operands``."""

    target: ast.AST
    template: str
    operands: tuple[ast.AST, ...]


@dataclass(frozen=True, eq=False)
class Mutation:
    """One error. It has several edits if it recurs, or changes a quantity that is used several times."""

    operator: Operator
    edits: tuple[Edit, ...]
    fields: Mapping[str, str] = field(default_factory=dict)  # of the operator's sentence


def edit(target: ast.AST, template: str, *operands: ast.AST) -> Edit:
    """Return an edit. Without ``operands``, A stands for the target."""
    return Edit(target, template, operands or (target,))


def mutate(operator: Operator, *edits: Edit, **fields: str) -> Mutation:
    return Mutation(operator, edits, fields)


class Program:
    """Statements that end by assigning ``RESULT_NAME``. They are the same for every student."""

    def __init__(self, source: str, public_types: Mapping[str, ValueType]) -> None:
        self.statements: list[Any] = DistributionNormalizer().visit(ast.parse(source)).body
        self.public_types = public_types  # of the variables that a student knows by name
        self.result_node: ast.expr = self.statements[-1].value
        self.parents = {
            child: node
            for statement in self.statements
            for node in ast.walk(statement)
            for child in ast.iter_child_nodes(node)
        }
        self.expressions = [node for node in self.parents if isinstance(node, ast.expr)]
        self.assigned_names = [get_assigned_names(statement) for statement in self.statements]
        self.rebound_names = self._find_rebound_names()
        self.definitions = self._find_definitions()
        self.read_names = self._find_read_names()
        self.modifies_in_place = any(map(_modifies_in_place, self.statements))
        self._function_names = {n.name for n in self.statements if isinstance(n, ast.FunctionDef)}
        self._local_names: dict[ast.AST, set[str]] = {}
        self._unedited_nodes: dict[ast.AST, ast.AST] = {}
        self._compiled: dict[tuple[int, tuple[Edit, ...]], CodeType] = {}
        self.code = [self._compile_statement(index, ()) for index in range(len(self.statements))]
        self._statement_indices = {
            node: index for index, statement in enumerate(self.statements) for node in ast.walk(statement)
        }

    def _find_rebound_names(self) -> set[str]:
        """Return the names whose value changes. An edit that feeds one back into itself could explode."""
        targets = [n for n in self.expressions if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        counts = Counter(target.id for target in targets)
        for target in targets:
            scopes = [
                scope for scope in self.generate_ancestors(target) if isinstance(scope, ast.FunctionDef)
            ]
            counts[target.id] += any(target.id == arg.arg for scope in scopes for arg in scope.args.args)
        return {name for name, count in counts.items() if count > 1}

    def _find_definitions(self) -> dict[str, ast.expr]:
        """Return the value of each variable that is assigned exactly once."""
        targets = [n for n in self.expressions if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        definitions = {}
        for target in (target for target in targets if target.id not in self.rebound_names):
            match parent := self.parents[target], self.parents.get(parent):
                case ast.Assign(value=value), _:
                    definitions[target.id] = value
                case ast.Tuple(names), ast.Assign(value=ast.Tuple(values)) if len(names) == len(values):
                    definitions[target.id] = values[names.index(target)]
        return definitions

    def get_local_names(self, node: ast.AST) -> set[str]:
        """Return the names that the functions and comprehensions around a node bind."""
        scopes = [scope for scope in self.generate_ancestors(node) if isinstance(scope, SCOPES)]
        if scopes and scopes[-1] not in self._local_names:
            self._local_names[scopes[-1]] = {
                part.arg if isinstance(part, ast.arg) else part.id
                for part in ast.walk(scopes[-1])
                if isinstance(part, ast.arg)
                or (isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store))
            }
        return self._local_names[scopes[-1]] if scopes else set()

    def get_public_parameters(self, node: ast.AST) -> list[str]:
        """Return the parameters of the requested function, if the node is in it."""
        statement = self.statements[self._statement_indices[node]]
        if isinstance(statement, ast.FunctionDef) and statement.name == get_identifier(self.result_node):
            return [parameter.arg for parameter in statement.args.args]
        return []

    def is_defined_at(self, name: str, node: ast.AST) -> bool:
        """Return False if the program assigns the variable, but not before the node."""
        indices = [index for index, names in enumerate(self.assigned_names) if name in names]
        return not indices or indices[0] < self._statement_indices[node]

    def _find_read_names(self) -> list[set[str]]:
        """Return the names that each statement reads, also through the functions that it calls."""
        read_names = [set(get_read_names(statement)) for statement in self.statements]
        for index, statement in enumerate(self.statements):
            if isinstance(statement, ast.FunctionDef) or isinstance(
                getattr(statement, "value", 0), ast.Lambda
            ):
                for names in read_names:
                    if names & self.assigned_names[index]:
                        names |= read_names[index]
        return read_names

    def generate_ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    def compile_mutant(self, mutations: Sequence[Mutation]) -> dict[int, CodeType]:
        """Return the code of the statements that the mutations change, by index."""
        edits: dict[int, tuple[Edit, ...]] = {}
        for mutation in mutations:
            for change in mutation.edits:
                index = self._statement_indices[change.target]
                edits[index] = (*edits.get(index, ()), change)
        return {index: self._compile_statement(index, changes) for index, changes in edits.items()}

    def _compile_statement(self, index: int, edits: tuple[Edit, ...]) -> CodeType:
        if (index, edits) not in self._compiled:
            edited = {node for e in edits for node in (e.target, *self.generate_ancestors(e.target))}
            # Of two edits of one node, the one that keeps the node goes outside.
            ordered = sorted(edits, key=lambda change: change.target not in change.operands)
            statement: Any = self._rewrite(self.statements[index], ordered, edited)
            self._compiled[index, edits] = compile(ast.Module([statement]), "<model solution>", "exec")
        return self._compiled[index, edits]

    def _rewrite(self, node: ast.AST, edits: list[Edit], edited: set[ast.AST]) -> ast.AST:
        """Return an instrumented copy with the edits applied. Mutants share the unedited subtrees."""
        if node not in edited:
            if node not in self._unedited_nodes:
                self._unedited_nodes[node] = self._instrument(
                    node, _copy_node(node, lambda child: self._rewrite(child, [], set()))
                )
            return self._unedited_nodes[node]
        change = next((change for change in edits if change.target is node), None)
        if change is None:
            return self._instrument(node, _copy_node(node, lambda child: self._rewrite(child, edits, edited)))
        remaining = [other for other in edits if other is not change]

        def expand(part: ast.AST) -> ast.AST:
            if isinstance(part, ast.Name) and part.id in PLACEHOLDERS:
                return self._rewrite(change.operands[PLACEHOLDERS.index(part.id)], remaining, edited)
            copy = _copy_node(part, expand)
            return copy if isinstance(part, ast.Call) else self._instrument(part, copy)

        return expand(_parse_template(change.template))

    def _instrument(self, original: ast.AST, node: ast.AST) -> ast.AST:
        """Make loops and functions count their steps, and bound the operations whose cost can explode."""
        match node:
            case ast.For() | ast.While() | ast.FunctionDef():
                node.body.insert(0, ast.Expr(_build_call("_step"), **LOCATION))
            case ast.comprehension():
                node.ifs.insert(0, _build_call("_step"))
            case ast.Lambda():
                node.body = ast.BoolOp(ast.And(), [_build_call("_step"), node.body], **LOCATION)
            case ast.BinOp(left, ast.Pow() | ast.Mult() as operator, right):
                return _build_call(BOUNDED_OPERATIONS[type(operator)], left, right)
            case ast.AugAssign(ast.Name(name) as target, ast.Pow() | ast.Mult() as operator, right):
                value = _build_call(BOUNDED_OPERATIONS[type(operator)], ast.Name(name, **LOCATION), right)
                return ast.Assign([target], value, **LOCATION)
            case ast.Call():
                name = get_callee_name(original)
                if not (
                    name in CONSTANT_COST_FUNCTIONS
                    or name in self._function_names
                    or name == DISTRIBUTION_CALL
                ):
                    site = ast.Constant(f"{name}:{id(original)}", **LOCATION)
                    return _build_call("_call_bounded", site, node.func, *node.args, keywords=node.keywords)
        return node


@cache
def _parse_template(template: str) -> ast.expr:
    return ast.parse(template, mode="eval").body


def _copy_node(node: ast.AST, copy_child: Any) -> ast.AST:
    if not node._fields:  # an operator or a context
        return node

    def copy_field(value: Any) -> Any:
        if isinstance(value, list):
            return [copy_field(item) for item in value]
        return copy_child(value) if isinstance(value, ast.AST) else value

    location = LOCATION if node._attributes else {}
    return type(node)(*[copy_field(getattr(node, name)) for name in node._fields], **location)


def _build_call(name: str, *args: ast.expr, keywords: Sequence[ast.keyword] = ()) -> ast.Call:
    return ast.Call(ast.Name(name, **LOCATION), list(args), list(keywords), **LOCATION)


def _modifies_in_place(statement: ast.stmt) -> bool:
    """Return whether a statement may change an object that another statement created."""
    return any(
        isinstance(node, ast.AugAssign | ast.Global)
        or (isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load))
        or (
            isinstance(node, ast.Attribute)
            and node.attr in IN_PLACE_METHODS
            and get_identifier(node.value) not in ("np", "numpy")
        )
        for node in ast.walk(statement)
    )
