"""Detects lost points that need review, because the code may have worked in the student's environment.

A review reason never changes a score. It queues the question for manual grading.
"""

import builtins
import re
from collections.abc import Iterable
from functools import lru_cache

from inferlab.common.reasons import ReviewCode, ReviewReason
from inferlab.execution.limits import ExitCause
from inferlab.execution.session import Failure
from inferlab.marking.dependence import compute_backward_slice, get_read_names, parse_statements
from inferlab.notebooks.repair import RepairedNotebook
from inferlab.notebooks.spec import TemplateCell

# With a path outside the submission, a URL or an environment variable, any error may be the machine's.
MACHINE_REFERENCE = re.compile(
    r"""["'](?:/\w+/|~[/\\]|\.\.[/\\]|[A-Za-z]:[/\\]|https?://)|\bos\.(?:environ|getenv)\b|\bPath\.home\("""
)
IMPORT_LINE = re.compile(r"(?m)^(import|from) .*")
PASTED_CHARACTER_ERROR = re.compile(
    r"invalid (non-printable )?character"
)  # such as a curly quote or a no-break space
CONFLICT_MARKER = re.compile(r"(?m)^<{7} ")
UNDEFINED_NAME_ERROR = re.compile(r"name '(\w+)' is not defined")
# A pattern, and not Python's parser, because the cell may hold magics or a syntax error.
DEFINITION = re.compile(
    r"(?m)^(?:(?:def|class) (\w+)|(?:from \S+ )?import ([^#\n]*)|((?:\(?[\w ,]+\)? ?=(?!=))+))"
)


class ReviewDetector:
    """Follows one run. ``index`` is always the index of a cell in the repaired notebook."""

    def __init__(self, repaired: RepairedNotebook) -> None:
        self._repaired = repaired
        self._undefined: dict[str, ReviewReason] = {}  # names that a failed cell left undefined
        self._incomplete: dict[str, ReviewReason] = {}  # names whose values such a failure may have changed
        self._answer_reason: ReviewReason | None = None  # from an answer cell since the last test

    def record_failure(self, index: int, failure: Failure) -> None:
        cell = self._repaired.cells[index]
        reason = self._classify_failure(index, failure)
        is_runtime_error = cell.has_student_content and failure.kind not in (
            "SyntaxError",
            "NameError",
            "NotImplementedError",
        )
        if not reason and is_runtime_error and MACHINE_REFERENCE.search(cell.source):
            reason = _make_environment_reason(failure)
        if cell.template_cell and cell.template_cell.is_setup:
            reason = reason or self._find_shadowed_name(index, cell.template_cell, failure)
        if reason:
            self._undefined |= dict.fromkeys(find_defined_names([cell.source]), reason)
            self._incomplete |= dict.fromkeys(_find_assigned_names(cell.source), reason)
            if cell.template_cell and cell.template_cell.is_answer:
                self._answer_reason = self._answer_reason or reason

    def record_success(self, index: int) -> None:
        """Propagate review reasons to the names that depend on an affected name, and clear the others."""
        if not self._incomplete:
            return
        source = self._repaired.cells[index].source
        read_names = set().union(*map(get_read_names, parse_statements([source])))
        reason = self._get_incomplete_reason(read_names)
        for name in _find_assigned_names(source):
            self._incomplete.pop(name, None)
            if reason:
                self._incomplete[name] = reason

    def find_redefined_name(self, index: int, template_cell: TemplateCell) -> str | None:
        """Return a name that the test at ``index`` relies on, and that the student defines again below it."""
        above, below = slice(index), slice(index + 1, None)
        candidates = (
            self._find_student_names(above) & self._find_student_names(below)
        ) - self._find_model_names(below)
        if not candidates:
            return None
        statements = parse_statements(
            cell.source for cell in self._repaired.cells[above] if cell.kind == "code"
        )
        tested = _extract_identifiers(template_cell.source_with_tests)
        return min(
            candidates & tested.union(*map(get_read_names, compute_backward_slice(tested, statements))),
            default=None,
        )

    def _get_incomplete_reason(self, names: set[str]) -> ReviewReason | None:
        return next((reason for name, reason in self._incomplete.items() if name in names), None)

    def reset_question(self) -> None:
        self._answer_reason = None

    def find_review_reason(
        self, index: int, template_cell: TemplateCell, failures: list[Failure], blank: list[str]
    ) -> ReviewReason | None:
        """Return the review reason for a test that lost points. ``blank`` lists the unanswered variables."""
        if any(failure.kind == "NotImplementedError" for failure in failures):
            blank = sorted(
                _extract_identifiers(template_cell.source_with_tests) & self._find_model_names(slice(index))
            )
        reasons = [self._answer_reason, *(self._classify_undefined_name(index, name) for name in blank)]
        for failure in failures:
            # A file that the test itself cannot find is one that the student did not write.
            if failure.traceback_lines or failure.is_fatal or failure.kind == "NameError":
                reasons.append(self._classify_failure(index, failure))
            if not template_cell.uses_marks:  # ``mark`` calls do not use the student's namespace
                reasons.append(self._find_shadowed_name(index, template_cell, failure))
        reasons.append(
            self._get_incomplete_reason(
                _extract_identifiers(template_cell.source_with_tests) & self._find_student_names(slice(index))
            )
        )
        return next(filter(None, reasons), None)

    def _classify_failure(self, index: int, failure: Failure) -> ReviewReason | None:
        error = f"{failure.name}: {failure.message[:100]}"
        if failure.is_fatal and failure.exit_cause is not ExitCause.EXITED:
            return ReviewCode.RESOURCE_LIMIT.with_fields(failure=failure.message)
        if failure.is_environmental:
            return _make_environment_reason(failure)
        if failure.kind == "SyntaxError" and PASTED_CHARACTER_ERROR.match(failure.message):
            return ReviewCode.PASTED_CHARACTER.with_fields(error=error)
        if failure.kind == "SyntaxError" and CONFLICT_MARKER.search(self._repaired.cells[index].source):
            return ReviewCode.MERGE_CONFLICT.with_fields()
        if failure.kind == "NameError" and (undefined := UNDEFINED_NAME_ERROR.match(failure.message)):
            return self._classify_undefined_name(index, undefined[1])
        return None

    def _classify_undefined_name(self, index: int, name: str) -> ReviewReason | None:
        """Look for a missing name in the rest of the student's notebook."""
        if name in self._undefined:
            return self._undefined[name]
        if name in find_defined_names(self._repaired.discarded):
            return ReviewCode.DEFINED_IN_LOCKED_CELL.with_fields(name=name)
        above, below = slice(index), slice(index + 1, None)
        # An assignment may ask for a `p` in each problem. A later one is no answer to this one.
        is_reused = name in self._find_model_names(above) & self._find_model_names(below)
        if not is_reused and name in self._find_student_names(below) - self._find_student_names(above):
            return ReviewCode.DEFINED_BELOW.with_fields(name=name)
        return None

    def _find_shadowed_name(
        self, index: int, template_cell: TemplateCell, failure: Failure
    ) -> ReviewReason | None:
        """Look for a shadowed name that a read-only cell relies on, such as ``sum`` or ``hw``."""
        if failure.kind not in ("TypeError", "AttributeError") or (
            template_cell.is_test and failure.traceback_lines
        ):
            return None
        template_cells = [
            cell.template_cell
            for cell in self._repaired.cells[:index]
            if cell.template_cell and cell.kind == "code"
        ]
        provided = vars(builtins).keys() | find_defined_names(s.source for s in template_cells if s.is_setup)
        answer_names = find_defined_names(s.model_source for s in template_cells if s.is_answer)
        student_sources = (
            cell.source
            for cell in self._repaired.cells[:index]
            if cell.kind == "code" and cell.has_student_content
        )
        assigned = set().union(*map(_find_assigned_names, student_sources))
        if shadowed := sorted(
            (_extract_identifiers(template_cell.source_with_tests) & provided & assigned) - answer_names
        ):
            return ReviewCode.SHADOWED_NAME.with_fields(cell=template_cell.name, name=shadowed[0])
        return None

    def _find_student_names(self, part: slice) -> set[str]:
        return find_defined_names(
            cell.source
            for cell in self._repaired.cells[part]
            if cell.kind == "code" and cell.has_student_content
        )

    def _find_model_names(self, part: slice) -> set[str]:
        return find_defined_names(
            cell.template_cell.model_source
            for cell in self._repaired.cells[part]
            if cell.kind == "code" and cell.template_cell
        )


def find_defined_names(sources: Iterable[str]) -> set[str]:
    """Return the names that these cells assign, define or import at their top level."""
    return set().union(*map(_find_cell_definitions, sources))


@lru_cache(maxsize=256)
def _find_cell_definitions(source: str) -> frozenset[str]:
    return frozenset(_extract_identifiers(" ".join(map("".join, DEFINITION.findall(source)))) - {"as"})


def _find_assigned_names(source: str) -> set[str]:
    return find_defined_names([IMPORT_LINE.sub("", source)])


def _make_environment_reason(failure: Failure) -> ReviewReason:
    return ReviewCode.ENVIRONMENT_ERROR.with_fields(error=f"{failure.name}: {failure.message[:100]}")


def _extract_identifiers(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
