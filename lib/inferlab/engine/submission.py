"""Grades one submission: files in, a result and executed notebooks out. It needs no gradebook."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from inferlab.common.errors import NotGradableError
from inferlab.common.hashing import hash_files
from inferlab.common.reasons import FlagCode, ReviewCode
from inferlab.common.submission_files import SECRET_FILE, TIMESTAMP_FILE, Files, overlay_files
from inferlab.common.timestamps import parse_timestamp
from inferlab.engine.result import QuestionOutcome, SubmissionResult
from inferlab.engine.runner import NotebookRunner, RunSettings
from inferlab.homework.identity import PRACTICE_SEED, normalize_id
from inferlab.notebooks.discovery import find_attachments, find_notebooks, has_other_wording
from inferlab.notebooks.parsing import SubmittedNotebook
from inferlab.notebooks.repair import RepairedNotebook, repair_notebook
from inferlab.notebooks.spec import AssignmentSpec, NotebookTemplate
from inferlab.notebooks.variants import VariantStamp, read_stamp

MAX_COPIES = 20  # of one notebook, that are read
SOURCE_DESCRIPTIONS = {
    FlagCode.PRACTICE_COPY: "the public practice copy",
    FlagCode.OTHER_TERM: "another term's release",
    FlagCode.OTHER_SITTING: "from another sitting",
}


@dataclass
class GradedSubmission:
    result: SubmissionResult
    runs: list[NotebookRunner] = field(default_factory=list)


def grade_submission(
    spec: AssignmentSpec,
    files: Files,
    student: str | None,
    settings: RunSettings,
    partner_ids: Sequence[str] = (),
) -> GradedSubmission:
    """Grade the files as the work of ``student``, or of whoever the notebook names if that is None.

    A group's submission may use the variant of ``student`` or of any of ``partner_ids``.
    """
    result = SubmissionResult(student or "", spec.name, hash_files(files), spec.source_hash, spec.tests_hash)
    if partner_ids:
        result.partner_ids = list(partner_ids)
        result.notes.append(
            f"This is the joint submission of {', '.join(sorted([result.student, *partner_ids]))}."
        )
    if TIMESTAMP_FILE in files:
        try:
            result.timestamp = parse_timestamp(files[TIMESTAMP_FILE]).isoformat(" ", "microseconds")
        except (ValueError, OverflowError) as error:
            result.instructor_flags.append(
                FlagCode.INVALID_TIMESTAMP.with_fields(file=TIMESTAMP_FILE, error=error)
            )
    try:
        copies_by_name, unreadable = find_notebooks(spec, files)
    except NotGradableError as error:
        result.not_gradable_cause = error.cause
        return GradedSubmission(result)
    result.instructor_flags += [FlagCode.UNREADABLE_FILE.with_fields(cause=cause) for cause in unreadable]
    runs, attachments = [], find_attachments(spec, files, copies_by_name)
    written_files: Files = {}  # as in nbgrader, the notebooks run in one directory, in order of name
    for template in spec.templates:
        note_count = len(result.notes)
        if copies := copies_by_name[template.name]:
            notebook, repaired = _select_copy(template, copies, result)
            result.notebook_paths[template.name] = str(notebook.path)
            working_files = overlay_files(_build_working_files(spec, files, notebook), written_files)
            if template.name in settings.skipped_notebooks:
                run = _skip_notebook(spec, repaired, settings)
            elif steps := settings.custom_steps:
                repaired, working_files = steps.prepare_notebook(
                    result.student, files[str(notebook.path)], repaired, working_files
                )
                run = _run_variant(spec, repaired, notebook, working_files, student, settings, result)
                steps.process_run(result.student, run, overlay_files(working_files, run.written_files))
            else:
                run = _run_variant(spec, repaired, notebook, working_files, student, settings, result)
        else:
            run = NotebookRunner(spec, repair_notebook(template, []), spec.files, settings, None).run_cells()
            result.notes.append(f"{template.name}.ipynb was not in the submission.")
            result.instructor_flags.append(
                FlagCode.MISSING_NOTEBOOK.with_fields(file=f"{template.name}.ipynb")
            )
            for question in run.questions:
                question.set_score(0, QuestionOutcome.BLANK, "Not submitted.")
                question.review_reason = ReviewCode.UNREADABLE_NOTEBOOK.with_fields() if unreadable else None
        _review_answers_in_files(run, copies, attachments)
        result.notebook_notes[template.name] = result.notes[note_count:]
        written_files = overlay_files(written_files, run.written_files)
        runs.append(run)
        result.questions += run.questions
    return GradedSubmission(result, runs)


def _skip_notebook(spec: AssignmentSpec, repaired: RepairedNotebook, settings: RunSettings) -> NotebookRunner:
    run = NotebookRunner(spec, repaired, {}, replace(settings, deadline=-math.inf), None).run_cells()
    for question in run.questions:
        question.score, question.messages = None, []
        question.review_reason = ReviewCode.NOT_SELECTED.with_fields()
    return run


def _review_answers_in_files(
    run: NotebookRunner, copies: list[SubmittedNotebook], attachments: list[str]
) -> None:
    """Request review of a blank written answer if it may be in another file, or in another copy."""
    template = run.repaired.template
    written = {
        template_cell.name
        for template_cell in template.cells
        if template_cell.is_question and not template_cell.is_test
    }
    blank = [q for q in run.questions if q.name in written and q.automatic_outcome is QuestionOutcome.BLANK]
    if not blank:
        return
    answered = {
        str(copy.path): {
            cell.template_cell.name
            for cell in repair_notebook(template, copy.cells).cells
            if cell.template_cell and cell.has_student_content
        }
        for copy in (copies[:MAX_COPIES] if len(copies) > 1 else ())
    }
    for question in blank:
        if names := attachments + [path for path, cells in answered.items() if question.name in cells]:
            question.request_review(ReviewCode.ANSWER_IN_FILE.with_fields(files=", ".join(names[:5])))
            question.messages = [
                f"This cell is blank, so a marker will look for the answer in {', '.join(names[:5])}."
            ]


def _select_copy(
    template: NotebookTemplate, copies: list[SubmittedNotebook], result: SubmissionResult
) -> tuple[SubmittedNotebook, RepairedNotebook]:
    """Return the copy with the most answers in it; ties go to the one with the expected name."""
    expected = f"{template.name}.ipynb"
    candidates = [(notebook, repair_notebook(template, notebook.cells)) for notebook in copies[:MAX_COPIES]]

    def list_answers(repaired: RepairedNotebook) -> list[str]:
        return [
            cell.source
            for cell in repaired.cells
            if cell.template_cell and cell.template_cell.is_answer and cell.has_student_content
        ]

    notebook, repaired = max(
        candidates, key=lambda pair: (len(list_answers(pair[1])), str(pair[0].path) == expected)
    )
    if str(notebook.path) != expected:
        result.notes.append(f"{notebook.path} was recognised as {expected}.")
    if others := [
        str(other.path)
        for other, other_repaired in candidates
        if list_answers(other_repaired) not in ([], list_answers(repaired))
    ]:
        result.notes.append(f"{notebook.path} was graded, not {', '.join(others)}.")
        result.instructor_flags.append(
            FlagCode.DIFFERING_COPIES.with_fields(file=notebook.path, others=", ".join(others))
        )
    if has_other_wording(notebook, template):
        result.instructor_flags.append(FlagCode.OTHER_WORDING.with_fields(file=expected))
    result.notes += repaired.notes
    return notebook, repaired


def _build_working_files(spec: AssignmentSpec, files: Files, notebook: SubmittedNotebook) -> Files:
    """Return the student's files relative to the notebook, overlaid by the source's, as in nbgrader."""
    notebook_directory = notebook.path.parent
    paths = {name: PurePosixPath(name) for name in files if name != SECRET_FILE}
    student_files = {name: files[name] for name in paths}
    student_files |= {
        str(path.relative_to(notebook_directory)): files[name]
        for name, path in paths.items()
        if path.is_relative_to(notebook_directory)
    }
    overridden_names = student_files.keys() & spec.student_owned_files
    return overlay_files(
        student_files, {name: data for name, data in spec.files.items() if name not in overridden_names}
    )


def _run_variant(
    spec: AssignmentSpec,
    repaired: RepairedNotebook,
    notebook: SubmittedNotebook,
    files: Files,
    student: str | None,
    settings: RunSettings,
    result: SubmissionResult,
) -> NotebookRunner:
    """Run the notebook on the variant that the student had."""
    current_stamp = read_stamp(repaired.template.metadata, [])

    def run_notebook(stamp: VariantStamp | None, student_id: str | None = None) -> NotebookRunner:
        runner = NotebookRunner(spec, repaired, files, settings, stamp, student_id)
        is_last = repaired.template.name == spec.templates[-1].name
        return runner.run_cells(collect_files=not is_last or settings.custom_steps is not None)

    if current_stamp is None:
        return run_notebook(None)
    submitted_stamp = notebook.stamp or current_stamp
    stamp = replace(current_stamp, seed=submitted_stamp.seed)
    run = run_notebook(stamp)
    entered_id = run.student_id or ""
    member_ids = [normalize_id(member_id) for member_id in (student or "", *result.partner_ids)]
    has_other_id = student is not None and entered_id not in member_ids
    if has_other_id:
        # Answers may have been computed under any of these ids, and a typo must not cost points.
        for member_id in member_ids:
            if any(question.score != question.max_score and question.verdicts for question in run.questions):
                run = max(run, run_notebook(stamp, member_id), key=_sum_scores)
        entered_label = repr(entered_id) if entered_id else "blank"
        used = repr(run.student_id) if run.student_id else "a blank id"
        result.notes.append(
            f"The id in your notebook is {entered_label}, not {student!r}. "
            f"It was marked on the numbers of {used}."
        )
        result.instructor_flags.append(FlagCode.OTHER_ID.with_fields(typed=entered_label, used=used))

    result.variant_id = run.student_id
    release_reason = provenance_reason = None
    if code := _check_provenance(spec, submitted_stamp.seed, current_stamp.seed, student or entered_id):
        result.notes.append(
            f"This notebook is {SOURCE_DESCRIPTIONS[code]}, and was marked on its own numbers."
        )
        result.instructor_flags.append(code.with_fields())
        provenance_reason = ReviewCode[code.name].with_fields()
    elif changed := submitted_stamp.list_changed_parameters(current_stamp):
        release_reason = ReviewCode.EARLIER_RELEASE.with_fields(names=", ".join(changed)[:200])
        result.notes.append(
            "The numbers changed after you got this notebook, so a marker will review any lost points."
        )
    if has_other_id and entered_id in settings.class_ids:
        provenance_reason = provenance_reason or ReviewCode.CLASSMATE_ID.with_fields(student=entered_id)
    for question in run.questions:
        attempted = any(verdict["outcome"] != "blank" for verdict in question.verdicts)
        if question.score != question.max_score and (attempted or run.failures):
            question.request_review(release_reason)
        if question.score or question.automatic_outcome is not QuestionOutcome.BLANK:
            question.request_review(provenance_reason)
    return run


def _check_provenance(spec: AssignmentSpec, seed: str, released_seed: str, student: str) -> FlagCode | None:
    """Return the flag for a notebook with ``seed``, or None if that is the seed of the student's sitting."""
    own_seeds = [
        make_up_seed
        for make_up_seed, student_ids in spec.make_up_ids.items()
        if normalize_id(student) in map(normalize_id, student_ids)
    ]
    if seed in (own_seeds or [released_seed]):
        return None
    if seed == released_seed or seed in spec.make_up_ids:
        return FlagCode.OTHER_SITTING
    return FlagCode.PRACTICE_COPY if seed == PRACTICE_SEED else FlagCode.OTHER_TERM


def _sum_scores(run: NotebookRunner) -> float:
    return sum(question.score or 0 for question in run.questions)
