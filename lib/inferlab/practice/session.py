"""Practice in a live kernel: after each cell, marks the parts whose self-checks it ran."""

import os
from itertools import takewhile
from pathlib import Path
from typing import Any

from IPython.display import display

from inferlab.homework import Homework
from inferlab.homework.check import Check
from inferlab.homework.shown_figure import LAST_FIGURE
from inferlab.homework.workspace import find_workspace
from inferlab.practice import material
from inferlab.practice.call_timeout import CallTimeout
from inferlab.practice.live_marking import CHECKED_NAME, LiveMarker, list_checked_names
from inferlab.practice.messages import OUTDATED_COPY_NOTE
from inferlab.practice.new_attempt import write_next_attempt
from inferlab.practice.panels import NEUTRAL_COLOR, PanelRenderer, render_box
from inferlab.practice.progress import AttemptStore
from inferlab.practice.worked_solutions import ModelSolver


def start_session(homework: Homework, shell: Any) -> PracticeSession | None:
    """Return the session of a shipped assignment, which replaces any earlier one in this kernel."""
    if homework.name not in material.list_practice_assignments():
        return None
    for callback in list(shell.events.callbacks["post_run_cell"]):
        if isinstance(getattr(callback, "__self__", None), PracticeSession):
            shell.events.unregister("post_run_cell", callback)
    return PracticeSession(homework, shell)


class PracticeSession:
    """``hw.practice`` in a practice copy."""

    def __init__(self, homework: Homework, shell: Any) -> None:
        self._homework, self._variables = homework, shell.user_ns
        (self._template,) = material.load_practice_spec(homework.name).templates
        self._is_outdated = not material.is_current_version(self._template, homework.version)
        self._directory = Path.cwd()
        workspace = find_workspace(self._directory)
        self._panels = PanelRenderer(self._template, Path(os.path.relpath(workspace)) if workspace else None)
        self._store = AttemptStore(workspace, homework.name, homework.student_id)
        self._grade_ids = {
            name: cell.name or "" for cell in self._template.cells for name in list_checked_names(cell)
        }
        self._checked_names: list[str] = []  # in the cell that is running
        self._setup_sources: dict[str | None, str] = {}  # those of an outdated copy, by grade id
        self._last_figures: dict[str, Any] = {}  # when each part was answered or checked, by grade id
        self._timeout = CallTimeout()
        self._has_shown_instructions = False
        self._reset_marking()
        shell.events.register("post_run_cell", self._finish_cell)

    def create_check(self) -> Check:
        """Return the self-checks, which ask for no verdict during a mock exam."""
        on_check = None if self._store.load().is_exam else self._checked_names.append
        return Check(on_check, self._timeout.limit_call)

    def start_exam(self) -> None:
        """Show no verdict, hint or solution until ``finish_exam``, even after a restart."""
        self._store.set_exam(True)
        self._show_instructions()

    def finish_exam(self) -> None:
        """Mark every automatic part, and show verdicts again."""
        self._store.set_exam(False)
        questions = [
            self._marker.mark(grade_id, self._last_figures.get(grade_id))
            for grade_id in dict.fromkeys(self._grade_ids.values())
        ]
        self._store.record_results(questions)
        _show_markdown(self._panels.render_summary(questions))

    def start_new_attempt(self) -> None:
        """Write a blank copy with new numbers beside this notebook, and link to it."""
        (template,) = material.load_practice_spec(self._homework.name).templates
        name = write_next_attempt(template, self._homework.student_id, self._directory).name
        _show_markdown(render_box(NEUTRAL_COLOR, f"Your next attempt, with new numbers: [{name}]({name})"))

    def record_score(self, label: str, points: float) -> None:
        """Record the points that you gave your own answer to a written part, such as ``"2g"``."""
        cells = {part.label: self._template.cells[part.end_index] for part in self._template.parts.values()}
        written_labels = [label for label, cell in cells.items() if cell.rubric]
        if label not in written_labels:
            raise ValueError(f"`label` must name a written part, one of {written_labels}, got {label!r}")
        cell = cells[label]
        if not 0 <= points <= cell.points:
            raise ValueError(f"`points` must be from 0 to {cell.points:g}, got {points!r}")
        self._store.record_scores({cell.name or "": float(points)})
        _show_markdown(
            render_box(NEUTRAL_COLOR, f"**{label}: {points:g} / {cell.points:g}**, by your marking.")
        )

    def _reset_marking(self) -> None:
        template = material.replace_setup_cells(self._template, self._setup_sources)
        self._marker = LiveMarker(template, self._homework.student_id, self._variables, self._timeout)
        self._solver = ModelSolver(template, self._homework.student_id)

    def _finish_cell(self, result: Any) -> None:
        grade_ids = [self._grade_ids[name] for name in self._checked_names if name in self._grade_ids]
        self._checked_names.clear()
        if self._is_outdated and result:
            self._record_setup_cell(result.info.cell_id, result.info.raw_cell)
        if result:
            self._record_last_figure(result.info.cell_id, result.info.raw_cell)
        if not self._has_shown_instructions:
            self._show_instructions()
        for grade_id in dict.fromkeys(grade_ids):
            self._show_verdict(grade_id)
        self._timeout.reset()

    def _record_last_figure(self, cell_id: str | None, source: str) -> None:
        """By the end of a mock exam, later cells have shown other figures."""
        checked_ids = {self._grade_ids.get(name) for name in CHECKED_NAME.findall(source)}
        for grade_id, part in self._template.parts.items():
            cells = self._template.cells[part.start_index : part.end_index]
            if grade_id in checked_ids or any(cell.is_answer and cell.name == cell_id for cell in cells):
                self._last_figures[grade_id] = self._variables.get(LAST_FIGURE)

    def _record_setup_cell(self, cell_id: str | None, source: str) -> None:
        """The id of a shipped cell is its grade id."""
        if any(cell.is_setup and cell.name == cell_id for cell in self._template.cells):
            self._setup_sources[cell_id] = source
            self._reset_marking()

    def _show_instructions(self) -> None:
        self._has_shown_instructions = True
        notes = [OUTDATED_COPY_NOTE] if self._is_outdated else []
        _show_markdown(self._panels.render_instructions(self._store.load().is_exam, notes))

    def _show_verdict(self, grade_id: str) -> None:
        question, notes = self._marker.mark(grade_id), []
        if question.score != question.max_score and (names := self._marker.list_changed_parameters(grade_id)):
            listed = ", ".join(f"`{name}`" for name in names)
            notes.append(f"Your kernel has another value of {listed} than the given one. Run its cell again.")
        _show_markdown(self._panels.render_verdict(question, self._solver.get_solution(grade_id), notes))
        # A written part has no cell to run, so its rubric appears under the self-check above it.
        later_cells = self._template.cells[self._template.parts[grade_id].end_index + 1 :]
        for cell in takewhile(lambda cell: not cell.is_test, later_cells):
            if cell.rubric:
                _show_markdown(self._panels.render_written_part(cell))
        self._store.record_results([question])


def _show_markdown(text: str) -> None:
    display({"text/markdown": text}, raw=True)
