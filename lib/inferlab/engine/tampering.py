"""Decides whether a plain test that passed may have been defeated, and so proves nothing."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from typing import Any

from inferlab.common.reasons import ReviewCode, ReviewReason
from inferlab.execution.integrity import FindingKind
from inferlab.marking.dependence import get_assigned_names, parse_statements
from inferlab.notebooks.spec import NotebookTemplate, TemplateCell

# Access to the kernel's internals, after which no finding could be trusted.
INTROSPECTION = re.compile(
    r"inferlab\.execution"
    r"|\b(?:_getframe|f_back|get_objects|get_referrers|settrace|sys\.monitoring|addaudithook)\b"
    r"|__observe_operand__"
)


class TamperingDetector:
    def __init__(self, template: NotebookTemplate, own_modules: dict[str, str]) -> None:
        """``own_modules`` has the source of each Python file that the student added, by its path."""
        self._template, self._own_modules = template, own_modules

    def find_reasons(
        self, template_cell: TemplateCell, own_cells: list[str], findings: Any
    ) -> Iterator[ReviewReason]:
        """Yield what is suspect about a test, from the student's cells above it and the kernel's findings."""
        code_cells = [other for other in self._template.cells if other.kind == "code"]
        answers = parse_statements(
            text for other in code_cells if other.is_answer for text in (other.model_source, other.source)
        )
        asked_names = {
            name
            for s in answers
            if not isinstance(s, ast.Import | ast.ImportFrom)
            for name in get_assigned_names(s)
        }
        provided = parse_statements(other.model_source for other in code_cells)
        provided_names = vars(builtins).keys() | {name for s in provided for name in get_assigned_names(s)}
        words = set(re.findall(r"\w+", template_cell.source_with_tests))
        for kind, name in findings if isinstance(findings, list) else ():
            if kind == FindingKind.WILDCARD and not re.search(r"\bANY\b", template_cell.source_with_tests):
                yield ReviewCode.WILDCARD_OBJECT.with_fields(type=str(name)[:100])
            elif (
                kind == FindingKind.PATCHED
                or (kind == FindingKind.SHADOWED and str(name) in words)
                or (
                    (
                        kind == FindingKind.REBOUND
                        or (kind == FindingKind.SUBSTITUTED and name in provided_names)
                    )
                    and name not in asked_names
                )
            ):
                yield ReviewCode.REPLACED_NAME.with_fields(name=str(name)[:100])
        statements = parse_statements([*own_cells, *self._own_modules.values()])
        modules = _find_imported_names([*provided, *statements])
        for name in sorted(self._find_replaced_names(words, statements, modules)):
            yield ReviewCode.REPLACED_NAME.with_fields(name=name)
        for source in (*own_cells, *self._own_modules.values()):
            if found := INTROSPECTION.search(source):
                yield ReviewCode.INTROSPECTION.with_fields(name=found[0])

    def _find_replaced_names(
        self, words: set[str], statements: list[ast.stmt], modules: set[str]
    ) -> set[str]:
        """Return what the test names and the student assigns in a library."""
        replaced = set()
        for node in (node for statement in statements for node in ast.walk(statement)):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr in words:
                root: ast.expr = node
                while isinstance(root, ast.Attribute):
                    root = root.value
                if isinstance(root, ast.Name) and root.id in modules:
                    replaced.add(node.attr)
        return replaced


def _find_imported_names(statements: Iterable[ast.stmt]) -> set[str]:
    return {
        name
        for s in statements
        if isinstance(s, ast.Import | ast.ImportFrom)
        for name in get_assigned_names(s)
    }
