"""Writes an assignment's questions into the gradebook. They can still change after grading."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import TableClause

from inferlab.notebooks.spec import AssignmentSpec, TemplateCell
from inferlab.storage import gradebook_schema as schema
from inferlab.storage.database import create_row_id
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_rows import GradeRow, Layout
from inferlab.storage.manual_grades import KeyedGrade, ManualGrade
from inferlab.storage.marking.manual_grading import apply_manual_grade, sync_review_flags
from inferlab.storage.marking.rules import impose_rules, lift_rules


def define_questions(gradebook: Gradebook, spec: AssignmentSpec) -> None:
    """A manual score is superseded while its question is removed or has another maximum."""
    assignment = spec.name
    gradebook.lock_assignment(assignment)
    old_layout = gradebook.read_layout(assignment)
    lift_rules(gradebook, old_layout)
    kept_ids = _write_layout(gradebook, spec)
    has_same_cells = kept_ids.issuperset(old_layout.cell_notebook_ids)
    is_unchanged = has_same_cells and gradebook.read_layout(assignment) == old_layout
    old_grades = {} if is_unchanged else gradebook.read_grades(old_layout)
    _delete_other_rows(gradebook, old_layout, kept_ids)
    layout = gradebook.read_layout(assignment)
    if changed_questions := set(old_layout.questions) - set(layout.questions):
        for student_id, rows in old_grades.items():
            _carry_manual_grades(
                gradebook, layout, student_id, [r for r in rows if r.question in changed_questions]
            )
    impose_rules(gradebook, layout)
    sync_review_flags(gradebook, layout)
    gradebook.commit()


def _write_layout(gradebook: Gradebook, spec: AssignmentSpec) -> set[str]:
    """Define the assignment's notebooks and cells, and return their ids."""
    course_id = gradebook.course.get_setting("CourseDirectory.course_id", "") or "default_course"
    gradebook.upsert_row(schema.COURSE, {"id": course_id})
    assignment_id = gradebook.upsert_row(schema.ASSIGNMENT, {"name": spec.name}, course_id=course_id)
    kept_ids = set()
    for template in spec.templates:
        notebook_id = gradebook.upsert_row(
            schema.NOTEBOOK,
            {"name": template.name, "assignment_id": assignment_id},
            kernelspec=json.dumps(template.metadata.get("kernelspec", {})),
        )
        kept_ids.add(notebook_id)
        cells = {cell.name: cell for cell in template.cells if cell.is_answer or cell.is_locked}.values()
        _write_source_cells(gradebook, notebook_id, cells)
        kept_ids |= _write_graded_cells(gradebook, notebook_id, cells)
    return kept_ids


def _delete_other_rows(gradebook: Gradebook, layout: Layout, kept_ids: set[str]) -> None:
    for cell_id in layout.cell_notebook_ids.keys() - kept_ids:
        for table in (schema.GRADE, schema.COMMENT, schema.TEST_COMMENT):
            gradebook.delete_rows(table, cell_id=cell_id)
        for table in (*schema.CELL_TABLES.values(), schema.BASE_CELL):
            gradebook.delete_rows(table, id=cell_id)
    for notebook_id in set(layout.notebook_ids) - kept_ids:
        gradebook.delete_rows(schema.SOURCE_CELL, notebook_id=notebook_id)
        gradebook.delete_rows(schema.SUBMITTED_NOTEBOOK, notebook_id=notebook_id)
        gradebook.delete_rows(schema.NOTEBOOK, id=notebook_id)


def _write_source_cells(gradebook: Gradebook, notebook_id: str, cells: Collection[TemplateCell]) -> None:
    rows = [
        {"id": create_row_id(), "notebook_id": notebook_id, "name": cell.name, "cell_type": cell.kind}
        | {"source": cell.source_with_tests, "checksum": cell.checksum, "locked": cell.is_locked}
        for cell in cells
    ]
    gradebook.delete_rows(schema.SOURCE_CELL, notebook_id=notebook_id)
    gradebook.insert_rows(schema.SOURCE_CELL, rows)


def _write_graded_cells(gradebook: Gradebook, notebook_id: str, cells: Collection[TemplateCell]) -> set[str]:
    """Write a row for each role of each cell, and return their ids. Grades refer to those, so they stay."""
    stored_rows = gradebook.select_rows(schema.BASE_CELL, notebook_id=notebook_id)
    stored_ids, cell_ids = {(row.name, row.type): row.id for row in stored_rows}, set()
    new_rows: dict[TableClause, list[Mapping[str, object]]] = defaultdict(list)
    for cell in cells:
        applicable = {"GradeCell": cell.is_grade, "SolutionCell": cell.is_answer, "TaskCell": cell.is_task}
        for kind in filter(applicable.get, schema.CELL_TABLES):
            table = schema.CELL_TABLES[kind]
            values = {} if kind == "SolutionCell" else {"max_score": cell.points, "cell_type": cell.kind}
            if cell_id := stored_ids.get((cell.name, kind)):
                gradebook.upsert_row(table, {"id": cell_id}, **values)
            else:
                key = {"id": (cell_id := create_row_id())}
                new_rows[schema.BASE_CELL].append(
                    key | {"notebook_id": notebook_id, "name": cell.name, "type": kind}
                )
                new_rows[table].append(key | values)
            cell_ids.add(cell_id)
    for table, rows in new_rows.items():  # the base cells come first
        gradebook.insert_rows(table, rows)
    return cell_ids


def _carry_manual_grades(
    gradebook: Gradebook, layout: Layout, student_id: str, old_rows: list[GradeRow]
) -> None:
    assignment = layout.assignment
    result = gradebook.read_results(assignment, student_id).get(student_id)
    superseded = gradebook.read_superseded_grades(assignment, student_id).get(student_id, {})
    new_rows = {row.question.key: row for row in gradebook.read_grades(layout, student_id)[student_id]}
    for row in old_rows:
        key = row.question.key
        answer_hash = result.answer_hashes.get(key, "") if result else ""
        history = superseded.get(key, [])
        if row.manual_grade != ManualGrade():
            history.append(KeyedGrade(answer_hash, row.question.max_score, row.manual_grade))
        if key in new_rows:
            apply_manual_grade(gradebook, assignment, student_id, new_rows[key], history, answer_hash)
        else:
            gradebook.write_superseded_grades(assignment, student_id, key, history)
