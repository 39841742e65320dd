"""Names for parts of the model solution that a student would recognise. The model's own names stay hidden."""

import ast

from inferlab.marking.diagnosis.program import Program, ValueType
from inferlab.marking.diagnosis.syntax import (
    QUANTILE_METHODS,
    get_callee_name,
    get_number,
    match_distribution_call,
)

CALL_DESCRIPTIONS = {
    "mean": "a mean",
    "sum": "a sum",
    "var": "a variance",
    "std": "a standard deviation",
    "median": "a median",
    "min": "a minimum",
    "max": "a maximum",
    "log": "a logarithm",
    "exp": "an exponential",
    "sqrt": "a square root",
}
OPERATION_DESCRIPTIONS: dict[type, str] = {
    ast.Add: "a sum",
    ast.Sub: "a difference",
    ast.Mult: "a product",
    ast.Div: "a ratio",
    ast.Pow: "a power",
    ast.MatMult: "a sum of products",
}


def resolve_name(node: ast.AST, program: Program) -> ast.AST:
    """Return the expression that defines one of the model's own variables, or else the node itself."""
    return program.definitions.get(node.id, node) if isinstance(node, ast.Name) else node


def get_public_type(node: ast.AST, program: Program) -> ValueType | None:
    """Return the type of a given variable, an earlier answer, or a parameter of the requested function."""
    if not isinstance(node, ast.Name) or node.id in program.rebound_names:
        return None
    if node.id in program.get_local_names(node):
        return ValueType.PARAMETER if node.id in program.get_public_parameters(node) else None
    return program.public_types.get(node.id)


def is_sample_size(node: ast.AST, program: Program) -> bool:
    node = resolve_name(node, program)
    return get_callee_name(node) == "len" or (isinstance(node, ast.Attribute) and node.attr == "size")


def describe(node: ast.AST, program: Program) -> str:
    """Return a noun phrase for an expression, or "" if there is none."""
    if isinstance(node, ast.Name) and get_public_type(node, program):
        return f"`{node.id}`"
    node = resolve_name(node, program)
    if is_sample_size(node, program):
        is_public = any(get_public_type(part, program) for part in ast.iter_child_nodes(node))
        return "the sample size" if is_public else "a count"
    match node:
        case ast.BinOp(size, ast.Sub(), ast.Constant()) if is_sample_size(size, program):
            return "the degrees of freedom"
    if get_number(node) is not None:
        return "a constant"
    if call := match_distribution_call(node):
        return "a quantile" if call.method in QUANTILE_METHODS else "a probability or density"
    if description := CALL_DESCRIPTIONS.get(get_callee_name(node)):
        return description
    names = {
        child.id
        for child in ast.walk(node)
        if isinstance(child, ast.Name) and get_public_type(child, program)
    }
    noun = OPERATION_DESCRIPTIONS.get(type(getattr(node, "op", None)), "")
    if not 1 <= len(names) <= 2:  # more names would spell out the formula
        return noun
    return f"{noun or 'an expression'} involving {' and '.join(f'`{name}`' for name in sorted(names))}"
