"""Merges a student's answers into a clean copy of the released notebook, and lists the repairs."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from inferlab.common.hashing import compute_hash
from inferlab.notebooks.alignment import align_cells
from inferlab.notebooks.merged_cells import split_merged_cells
from inferlab.notebooks.parsing import SubmittedCell, remove_whitespace
from inferlab.notebooks.spec import NotebookTemplate, TemplateCell
from inferlab.notebooks.variants import SETUP_CALL


@dataclass
class RepairedCell:
    """A cell of the repaired notebook. One that the student added has no template cell."""

    kind: str
    source: str
    template_cell: TemplateCell | None = None
    attachments: dict[str, Any] = field(default_factory=dict)
    outputs: list[dict[str, Any]] = field(default_factory=list)
    is_restored: bool = False  # the submission lacked it

    @property
    def is_editable_prompt(self) -> bool:
        """Whether this is a submitted cell of the assignment that is neither an answer nor read-only."""
        return not (
            self.template_cell is None
            or self.template_cell.is_answer
            or self.template_cell.is_locked
            or self.is_restored
        )

    @property
    def has_student_content(self) -> bool:
        """Whether the student wrote something here."""
        if self.template_cell and self.source == self.template_cell.source:  # as for most cells
            return False
        text = remove_whitespace(self.source)
        return bool(text) and (
            self.template_cell is None or text != remove_whitespace(self.template_cell.source)
        )


def hash_cells(cells: list[RepairedCell]) -> str:
    """Hash text and attachments, ignoring the whitespace that changes when a notebook is saved."""
    lines = [line.rstrip() for cell in cells for line in cell.source.splitlines() if line.strip()]
    attachments = [json.dumps(cell.attachments, sort_keys=True) for cell in cells if cell.attachments]
    return compute_hash(*lines, *attachments)


@dataclass
class RepairedNotebook:
    template: NotebookTemplate
    cells: list[RepairedCell]
    notes: list[str]
    discarded: list[str]  # the code typed into read-only cells

    def get_answer_cells(self, index: int) -> list[RepairedCell]:
        """Return what the student wrote for the question at this index."""
        return [cell for cell in self.get_answer_span(index) if cell.has_student_content]

    def get_answer_span(self, index: int) -> list[RepairedCell]:
        """Return the cells in which the question at this index can be answered."""
        template_cell = self.cells[index].template_cell
        assert template_cell is not None
        if template_cell.is_test:  # everything since the previous question; two tests can share an answer
            start = index
            while start and self._is_test(start - 1):
                start -= 1
            span = range(self._find_boundary(start, -1, lambda other: other.is_question) + 1, index)
        else:  # the cell, what was added around it, and a prompt that was written into
            after = (lambda other: other.name is not None) if template_cell.is_task else (lambda other: True)
            start = self._find_boundary(index, -1, lambda other: True)
            before = self.cells[start].template_cell if start >= 0 else None
            span = range(
                start + (before is None or before.name is not None), self._find_boundary(index, 1, after)
            )
        return [self.cells[i] for i in span]

    def hash_answer(self, index: int) -> str:
        """Return a digest that changes when the answer does, but not when it is only saved again."""
        return hash_cells(self.get_answer_cells(index))

    def has_stray_text(self) -> bool:
        """Return whether there is added text that belongs to no written question, and so may answer any."""
        written = [
            i
            for i, cell in enumerate(self.cells)
            if cell.template_cell and cell.template_cell.is_question and not cell.template_cell.is_test
        ]
        assigned = {id(cell) for i in written for cell in self.get_answer_cells(i)}
        return any(
            cell.template_cell is None and cell.kind == "markdown" and id(cell) not in assigned
            for cell in self.cells
        )

    def _is_test(self, index: int) -> bool:
        template_cell = self.cells[index].template_cell
        return template_cell is not None and template_cell.is_test

    def _find_boundary(self, index: int, step: int, stops: Callable[[TemplateCell], bool]) -> int:
        """Return the nearest index in the direction ``step`` whose template cell ``stops``, or the end."""
        index += step
        while 0 <= index < len(self.cells) and not (
            (template_cell := self.cells[index].template_cell) and stops(template_cell)
        ):
            index += step
        return index


def repair_notebook(template: NotebookTemplate, cells: list[SubmittedCell]) -> RepairedNotebook:
    template_cells = template.cells
    matched = align_cells(template_cells, cells)
    notes: list[str] = []
    if (parts := split_merged_cells(template_cells, cells, matched)) != cells:
        notes.append("Some cells had been merged, and were taken apart.")
        cells, matched = parts, align_cells(template_cells, parts)
    added = _collect_added_cells(template_cells, cells, matched, notes)
    merged = [
        _merge_cell(template_cell, cells[matched[i]] if i in matched else None, notes)
        for i, template_cell in enumerate(template_cells)
    ]
    for i, template_cell in enumerate(template_cells):
        if template_cell.is_answer and not merged[i].has_student_content:
            _recover_misplaced_answer(i, template_cells, cells, matched, added, notes)
    order = [matched[i] for i in sorted(matched)]
    if order != sorted(order):
        notes.append("Some cells had been moved, and were put back in their released order.")
    if any(template_cells[i].name and not cells[j].name for i, j in matched.items()):
        notes.append(
            "Some cells had lost their grading metadata, and were recognised by id, text or position."
        )
    repaired_cells = added[-1] + [cell for i in range(len(template_cells)) for cell in (merged[i], *added[i])]
    read_only = [i for i in matched if template_cells[i].is_locked and template_cells[i].kind == "code"]
    discarded = [_extract_added_lines(template_cells[i], cells[matched[i]]) for i in read_only]
    return RepairedNotebook(template, repaired_cells, list(dict.fromkeys(notes)), discarded)


def _extract_added_lines(template_cell: TemplateCell, cell: SubmittedCell) -> str:
    """Return the lines of a read-only cell that are the student's."""
    if cell.source == template_cell.source:
        return ""
    known = {remove_whitespace(line) for line in template_cell.source_with_tests.splitlines()}
    lines = cell.source.splitlines()
    return "\n".join(
        line for line in lines if remove_whitespace(line) not in known and not SETUP_CALL.search(line)
    )


def _merge_cell(template_cell: TemplateCell, cell: SubmittedCell | None, notes: list[str]) -> RepairedCell:
    label = f"The cell '{template_cell.name}'" if template_cell.name else "A cell of the assignment"
    if cell is None:
        notes.append(
            f"{label} was missing, and {'counts as blank' if template_cell.is_answer else 'was restored'}."
        )
        return RepairedCell(
            template_cell.kind,
            "" if template_cell.is_answer else template_cell.source,
            template_cell,
            is_restored=True,
        )
    if cell.kind != template_cell.kind and template_cell.kind != "raw":
        notes.append(f"{label} had been changed to {cell.kind}, and was changed back.")
    if not template_cell.is_locked:
        return RepairedCell(template_cell.kind, cell.source, template_cell, cell.attachments)
    if remove_whitespace(SETUP_CALL.sub("", cell.source)) != remove_whitespace(
        SETUP_CALL.sub("", template_cell.source)
    ):
        notes.append(f"{label} is read-only but differed from the current release, and was restored.")
    return RepairedCell(template_cell.kind, template_cell.source, template_cell)


def _collect_added_cells(
    template_cells: list[TemplateCell], cells: list[SubmittedCell], matched: dict[int, int], notes: list[str]
) -> dict[int, list[RepairedCell]]:
    """Return the student's own cells, by the template index that each follows (-1 for the top)."""
    template_indices = {j: i for i, j in matched.items()}
    by_name = {template_cell.name: template_cell for template_cell in template_cells if template_cell.name}
    released_texts = {
        remove_whitespace(template_cell.source) for template_cell in template_cells if template_cell.name
    }
    added: dict[int, list[RepairedCell]] = defaultdict(list)
    anchor = -1
    for j, cell in enumerate(cells):
        if j in template_indices:
            anchor = template_indices[j]
            continue
        if cell.name in by_name:
            notes.append(
                f"The cell '{cell.name}' had been copied or split. Any work in the other part was kept."
            )
        if remove_whitespace(cell.source) in released_texts or not cell.source.strip():
            continue
        # What replaces a deleted, unlocked cell must run after the restored one, to win over it.
        while (
            anchor + 1 < len(template_cells)
            and anchor + 1 not in matched
            and not template_cells[anchor + 1].name
        ):
            anchor += 1
        added[anchor].append(RepairedCell(cell.kind, cell.source, None, cell.attachments))
    return added


def _recover_misplaced_answer(
    i: int,
    template_cells: list[TemplateCell],
    cells: list[SubmittedCell],
    matched: dict[int, int],
    added: dict[int, list[RepairedCell]],
    notes: list[str],
) -> None:
    """For a blank answer, use what was typed into the read-only cells beside it, or added below its tests."""
    last = i
    while last + 1 < len(template_cells) and template_cells[last + 1].is_test:
        last += 1
    found = []
    for k in (i - 1, *range(i + 1, last + 1)):
        if k in matched and template_cells[k].is_locked and template_cells[k].kind == template_cells[i].kind:
            added_lines = _extract_added_lines(template_cells[k], cells[matched[k]])
            found += [RepairedCell(template_cells[k].kind, added_lines)] if added_lines.strip() else []
    if not any(cell.kind == "code" for cell in added[i]):
        for k in range(i + 1, last + 1):
            found += added.pop(k, [])
    if found:
        added[i] += found
        notes.append(
            f"The cell '{template_cells[i].name}' was blank, so what was written beside it was used."
        )
