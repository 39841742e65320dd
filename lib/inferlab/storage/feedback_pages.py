"""Keeps the feedback pages synchronized with the gradebook. A page that would not change is not rewritten."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inferlab.common.atomic import write_atomic
from inferlab.common.hashing import compute_hash
from inferlab.common.submission_files import SECRET_FILE, read_exchange_files
from inferlab.coursedir.conversion import set_permissions
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.chains import has_custom_feedback, list_grading_steps
from inferlab.coursedir.spec_loading import select_notebooks
from inferlab.engine.question_grade import QuestionGrade
from inferlab.engine.result import SubmissionResult
from inferlab.feedback.page import DEFAULT_LESSONS_URL, LAYOUT_PATHS, render_page
from inferlab.notebooks.guidance import LessonLinks
from inferlab.notebooks.spec import AssignmentSpec
lazy from inferlab.coursedir.custom_steps.feedback import CustomFeedbackRenderer
lazy from inferlab.feedback.executed_notebook import refresh_prose

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg")


class PageWriter:
    def __init__(self, course: Course, spec: AssignmentSpec) -> None:
        self._course, self._spec = course, spec
        self._selected_names = select_notebooks(course, spec)
        lessons_url = str(course.get_setting("Inferlab.lessons_url", DEFAULT_LESSONS_URL))
        self._lesson_links = LessonLinks(lessons_url, course.get_source_directory("lessons"))
        prose = [(cell.source, cell.rubric) for template in spec.templates for cell in template.cells]
        self._layout_hash = compute_hash(*map(Path.read_bytes, LAYOUT_PATHS), repr(prose), lessons_url)
        self._has_grading_steps = bool(list_grading_steps(course))
        self._custom_renderer = None
        if has_custom_feedback(course):
            self._custom_renderer = CustomFeedbackRenderer(course, spec.name)
            self._layout_hash = compute_hash(self._layout_hash, self._custom_renderer.layout_hash)

    def write(
        self,
        student_id: str,
        result_hash: str,
        question_grades: list[QuestionGrade],
        comments: Mapping[str, Mapping[str, str]],
        late_note: str = "",
    ) -> bool:
        """Write a student's pages. Return False if autograded/ lacks a file, or a custom step fails."""
        revision = compute_hash(
            self._layout_hash, result_hash, repr(question_grades), repr(comments), late_note
        )
        outdated = {
            name: path
            for name, path in self._get_paths(student_id).items()
            if name in self._selected_names and not _has_revision(path, revision)
        }
        if not outdated:
            return True
        autograded_directory = self._course.get_directory("autograded", student_id, self._spec.name)
        if (result := SubmissionResult.load(autograded_directory)) is None:
            return False
        images = {
            path.relative_to(autograded_directory).as_posix(): path.read_bytes()
            for path in autograded_directory.rglob("*")
            if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()
        }
        _remove_page_copies(self._get_paths(student_id))
        for name in result.list_skipped_notebooks() & outdated.keys():
            outdated.pop(name).unlink(missing_ok=True)
        for template in (template for template in self._spec.templates if template.name in outdated):
            notebook: dict[str, Any] = {"cells": []}
            if not result.not_gradable_cause:
                notebook_path = autograded_directory / f"{template.name}.ipynb"
                try:
                    notebook = json.loads(notebook_path.read_bytes())
                except OSError, ValueError:
                    return False
                rubrics = self._course.get_setting("Inferlab.engine", False)
                if refresh_prose(notebook, template, rubrics=rubrics, keep_text=self._has_grading_steps):
                    write_atomic(notebook_path, json.dumps(notebook).encode(), durable=False)
                if self._custom_renderer:
                    notes = _list_notes(result, template.name, question_grades, late_note)
                    page = self._custom_renderer.render_page(
                        student_id, template.name, notebook, comments.get(template.name, {}), notes
                    )
                    if page is None:  # the default page may show what the course's own leaves out
                        outdated[template.name].unlink(missing_ok=True)
                        return False
                    path = outdated[template.name]
                    for name, image in images.items():  # nbgrader's templates link to them
                        write_atomic(path.parent / name, image, durable=False)
                    write_atomic(path, f"<!-- {revision} -->{page}".encode(errors="replace"), durable=False)
                    continue
            page = render_page(
                result,
                template,
                notebook,
                question_grades,
                images,
                comments.get(template.name),
                revision,
                late_note,
                lesson_links=self._lesson_links,
            )
            write_atomic(outdated[template.name], page.encode(errors="replace"), durable=False)
        pages = {name: path for name, path in self._get_paths(student_id).items() if path.exists()}
        _write_exchange_files(self._course, result, pages)
        return True

    def remove(self, student_id: str) -> None:
        _remove_page_copies(self._get_paths(student_id))
        for path in self._get_paths(student_id).values():
            path.unlink(missing_ok=True)

    def _get_paths(self, student_id: str) -> dict[str, Path]:
        directory = self._course.get_directory("feedback", student_id, self._spec.name)
        return {template.name: directory / f"{template.name}.html" for template in self._spec.templates}


def _list_notes(
    result: SubmissionResult, name: str, question_grades: list[QuestionGrade], late_note: str
) -> list[str]:
    """Return what the default page says, and nbgrader's templates have no place for."""
    pending = [grade.question for grade in question_grades if grade.notebook == name and grade.pending]
    pending_note = f"Still to be marked manually: {', '.join(pending)}." if pending else ""
    return [*result.get_notes(name), *filter(None, [pending_note, late_note])]


def _has_revision(path: Path, revision: str) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as page:
        return revision.encode() in page.read(200)


def _write_exchange_files(course: Course, result: SubmissionResult, pages: dict[str, Path]) -> None:
    """Add what nbgrader's ``release_feedback`` reads beside ``pages``, which are keyed by notebook name."""
    submitted_directory, autograded_directory, feedback_directory = (
        course.get_directory(step, result.student, result.assignment)
        for step in ("submitted", "autograded", "feedback")
    )
    files = read_exchange_files(autograded_directory)
    if SECRET_FILE in files:
        # `fetch_feedback` looks a page up by the name under which the notebook was submitted.
        names_by_path = {path: name for name, path in result.notebook_paths.items()}
        default_name = next(iter(pages), "") if result.not_gradable_cause else ""
        for path in submitted_directory.glob("*.ipynb"):
            if path.stem not in pages and (page := pages.get(names_by_path.get(path.name, default_name))):
                files[f"{path.stem}.html"] = page.read_bytes()
    for name, content in files.items():
        write_atomic(feedback_directory / name, content, durable=False)
    set_permissions(course, "GenerateFeedback", feedback_directory)


def _remove_page_copies(pages: dict[str, Path]) -> None:
    """Remove the copies of ``pages`` that were made under a renamed notebook's name."""
    for page in filter(Path.is_file, pages.values()):
        for path in page.parent.glob("*.html"):
            if (
                path.stem.casefold() not in map(str.casefold, pages)
                and path.read_bytes() == page.read_bytes()
            ):
                path.unlink()
