"""The one owner of the gradebook: nbgrader's tables and ours, as typed records.

It uses SQLAlchemy Core, because nbgrader's ORM takes over a second to import and commits cell by cell.
Large tables are read by cell id and never joined, since SQLite's plan for the join scans the whole term.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import TableClause, bindparam, func, select

from inferlab.storage import gradebook_schema as schema
from inferlab.storage.database import Database, build_conditions, create_row_id
from inferlab.storage.gradebook_rows import AnswerAliases, GradeRow, Layout, QuestionRow, SubmissionRow
from inferlab.storage.gradebook_schema import RULE, QuestionRule, RecordedResult
from inferlab.storage.manual_grades import KeyedGrade, ManualGrade


class Gradebook(Database):
    """Reads and writes students, submissions, grades and results."""

    def lock_assignment(self, assignment: str) -> None:
        """Take the write lock until ``commit``, so that no grade is saved between a read and a write."""
        self.update_rows(schema.ASSIGNMENT, {"name": assignment}, name=assignment)

    # Students and dates

    def read_students(self) -> list[dict[str, Any]]:
        rows = self._connection.execute(select(schema.STUDENT).order_by(schema.STUDENT.c.id))
        return [dict(row) for row in rows.mappings()]

    def read_student_ids(self) -> set[str]:
        return set(self._connection.scalars(select(schema.STUDENT.c.id)).all())

    def read_student_name(self, student_id: str) -> str:
        rows = self.select_rows(schema.STUDENT, id=student_id)
        return " ".join(name for row in rows for name in (row.first_name, row.last_name) if name)

    def add_students(self, students: Iterable[Mapping[str, Any]]) -> None:
        """Add students, or update the non-empty fields of existing ones."""
        for student in students:
            values = {name: value for name, value in student.items() if value and name != "id"}
            self.upsert_row(schema.STUDENT, {"id": student["id"]}, **values)

    def read_due_dates(self, assignment: str) -> tuple[datetime | None, dict[str, timedelta]]:
        """Return the due date that the formgrader holds, and each student's extension."""
        table = schema.SUBMITTED_ASSIGNMENT
        for row in self.select_rows(schema.ASSIGNMENT, name=assignment):
            query = select(table.c.student_id, table.c.extension).where(
                table.c.assignment_id == row.id, table.c.extension.is_not(None)
            )
            extensions = dict(self._connection.execute(query).all())
            return row.duedate and row.duedate.replace(tzinfo=UTC), {s: e for s, e in extensions.items() if e}
        return None, {}

    # Questions

    def read_layout(self, assignment: str) -> Layout:
        query = schema.CELLS_QUERY.where(schema.ASSIGNMENT.c.name == assignment).order_by(
            schema.BASE_CELL.c.name
        )
        rows = self._connection.execute(query).all()
        names = {row.id: (row.notebook, row.name) for row in rows}
        comment_cells = {row.id: names[row.id] for row in rows if row.type != "GradeCell"}
        comment_cell_ids = {name: cell_id for cell_id, name in comment_cells.items()}
        rules = self.read_rules(assignment)
        questions = [
            QuestionRow(key, *name, row.max_score, row.id, comment_cell_ids.get(name), rules.get(key))
            for row in rows
            if row.max_score is not None and (key := "/".join(name := names[row.id]))
        ]
        cell_notebook_ids = {row.id: row.notebook_id for row in rows}
        notebook_ids = [row.id for row in self._read_notebooks(assignment)]
        return Layout(assignment, notebook_ids, questions, comment_cells, cell_notebook_ids)

    def read_rules(self, assignment: str) -> dict[str, QuestionRule]:
        return {row.question: QuestionRule(row.rule) for row in self.select_rows(RULE, assignment=assignment)}

    def _read_notebooks(self, assignment: str) -> list[Any]:
        rows = self.select_rows(schema.ASSIGNMENT, name=assignment)
        return [
            notebook for row in rows for notebook in self.select_rows(schema.NOTEBOOK, assignment_id=row.id)
        ]

    # Submissions

    def read_submissions(self, layout: Layout) -> dict[str, SubmissionRow]:
        submission, notebook = schema.SUBMITTED_ASSIGNMENT, schema.SUBMITTED_NOTEBOOK
        rows = self._connection.execute(
            select(
                submission.c.student_id, submission.c.timestamp, func.sum(notebook.c.late_submission_penalty)
            )
            .where(
                notebook.c.notebook_id.in_(layout.notebook_ids), submission.c.id == notebook.c.assignment_id
            )
            .group_by(submission.c.student_id, submission.c.timestamp)
        )
        return {student_id: SubmissionRow(timestamp, penalty or 0) for student_id, timestamp, penalty in rows}

    def write_submission(self, layout: Layout, student_id: str, timestamp: datetime | None) -> None:
        """Create the rows that nbgrader expects of a submission, for questions added later too."""
        self.upsert_row(schema.STUDENT, {"id": student_id})
        (assignment,) = self.select_rows(schema.ASSIGNMENT, name=layout.assignment)
        key = {"assignment_id": assignment.id, "student_id": student_id}
        submission_id = self.upsert_row(schema.SUBMITTED_ASSIGNMENT, key, timestamp=timestamp)
        submitted_ids = {
            notebook_id: self.upsert_row(
                schema.SUBMITTED_NOTEBOOK,
                {"notebook_id": notebook_id, "assignment_id": submission_id},
                {"flagged": False},
            )
            for notebook_id in layout.notebook_ids
        }
        for table, cell_ids, defaults in (
            (schema.GRADE, [question.cell_id for question in layout.questions], {"needs_manual_grade": True}),
            (schema.COMMENT, list(layout.comment_cells), {}),
        ):
            query = select(table.c.cell_id).where(
                table.c.cell_id.in_(cell_ids), table.c.notebook_id.in_(submitted_ids.values())
            )
            existing = set(self._connection.scalars(query))
            rows = [
                {
                    "id": create_row_id(),
                    "cell_id": i,
                    "notebook_id": submitted_ids[layout.cell_notebook_ids[i]],
                }
                for i in cell_ids
                if i not in existing
            ]
            self.insert_rows(table, [row | defaults for row in rows])

    def flag_submission(self, layout: Layout, student_id: str) -> None:
        for submitted_id in self._read_submitted_notebooks(layout, student_id):
            self.update_rows(schema.SUBMITTED_NOTEBOOK, {"id": submitted_id}, flagged=True)

    def _read_submitted_notebooks(self, layout: Layout, student_id: str | None) -> dict[str, str]:
        """Return the student of each submitted notebook, by its id."""
        submission, notebook = schema.SUBMITTED_ASSIGNMENT, schema.SUBMITTED_NOTEBOOK
        query = select(notebook.c.id, submission.c.student_id).where(
            notebook.c.notebook_id.in_(layout.notebook_ids), submission.c.id == notebook.c.assignment_id
        )
        if student_id is not None:
            assignment_id = select(schema.ASSIGNMENT.c.id).where(
                schema.ASSIGNMENT.c.name == layout.assignment
            )
            query = query.where(
                submission.c.student_id == student_id,
                submission.c.assignment_id == assignment_id.scalar_subquery(),
            )
        return dict(self._connection.execute(query).all())

    # Scores and comments

    def read_grades(
        self, layout: Layout, student_id: str | None = None, *, with_comments: bool = True
    ) -> dict[str, list[GradeRow]]:
        """Return the grades of every student, or only of ``student_id``."""
        student_ids, table = self._read_submitted_notebooks(layout, student_id), schema.GRADE
        submitted_ids = None if student_id is None else student_ids
        comments = self._read_comment_rows(layout, submitted_ids) if with_comments else {}
        questions = {question.cell_id: question for question in layout.questions}
        columns = "cell_id", "notebook_id", "auto_score", "manual_score", "extra_credit", "needs_manual_grade"
        query = select(*table.c[columns]).where(table.c.cell_id.in_(questions))
        if student_id is not None:
            query = query.where(table.c.notebook_id.in_(student_ids))
        grades = defaultdict(list)
        for cell_id, submitted_id, auto, manual, extra, flag in self._connection.execute(query).all():
            if submitted_id in student_ids:
                question = questions[cell_id]
                comment = (
                    comments.get((question.comment_cell_id or cell_id, submitted_id)) if comments else None
                )
                grades[student_ids[submitted_id]].append(
                    GradeRow(question, submitted_id, auto, manual, extra, flag, comment)
                )
        return grades

    def read_comments(
        self, layout: Layout, student_id: str | None = None
    ) -> dict[str, dict[str, dict[str, str]]]:
        """Return the manual comments by student, notebook and cell. Any answer or test cell can have one."""
        student_ids = self._read_submitted_notebooks(layout, student_id)
        names = layout.comment_cells | {q.cell_id: (q.notebook, q.name) for q in layout.questions}
        rows = self._read_comment_rows(layout, None if student_id is None else student_ids)
        comments: dict[str, dict[str, dict[str, str]]] = {}
        for (cell_id, submitted_id), comment in sorted(rows.items()):
            if submitted_id in student_ids:
                notebook, name = names[cell_id]
                comments.setdefault(student_ids[submitted_id], {}).setdefault(notebook, {})[name] = comment
        return comments

    def _read_comment_rows(
        self, layout: Layout, submitted_ids: Iterable[str] | None
    ) -> dict[tuple[str, str], str]:
        comments: dict[tuple[str, str], str] = {}
        for table in (schema.COMMENT, schema.TEST_COMMENT):
            query = select(*table.c["cell_id", "notebook_id", "manual_comment"]).where(
                table.c.cell_id.in_(layout.cell_notebook_ids), table.c.manual_comment != ""
            )
            if submitted_ids is not None:
                query = query.where(table.c.notebook_id.in_(submitted_ids))
            comments |= {(cell, notebook): text for cell, notebook, text in self._connection.execute(query)}
        return comments

    def write_automatic_grades(self, grades: Sequence[tuple[GradeRow, str | None]]) -> None:
        """Store each row's ``auto_score`` and ``needs_manual_grade``, and the automatic comment beside it."""
        self._update_cells(schema.GRADE, "auto_score", [(g, g.auto_score) for g, _ in grades])
        self.write_review_flags([grade for grade, _ in grades])
        self._update_cells(
            schema.COMMENT, "auto_comment", [p for p in grades if p[0].question.comment_cell_id]
        )

    def write_review_flags(self, grades: Sequence[GradeRow]) -> None:
        self._update_cells(schema.GRADE, "needs_manual_grade", [(g, g.needs_manual_grade) for g in grades])

    def write_manual_grade(self, row: GradeRow, grade: ManualGrade) -> None:
        self._update_cells(schema.GRADE, "manual_score", [(row, grade.score)])
        self._update_cells(schema.GRADE, "extra_credit", [(row, grade.extra_credit)])
        if row.question.comment_cell_id:
            self._update_cells(schema.COMMENT, "manual_comment", [(row, grade.comment)])
        else:
            key = {"cell_id": row.question.cell_id, "notebook_id": row.submitted_notebook_id}
            self.delete_rows(schema.TEST_COMMENT, **key)
            self.insert_rows(
                schema.TEST_COMMENT, [key | {"manual_comment": grade.comment}] if grade.comment else []
            )

    def _update_cells(
        self, table: TableClause, column: str, values: Sequence[tuple[GradeRow, object]]
    ) -> None:
        statement = table.update().where(
            table.c.cell_id == bindparam("cell"), table.c.notebook_id == bindparam("submitted")
        )
        parameters = [
            {
                "cell": row.question.cell_id if table is schema.GRADE else row.question.comment_cell_id,
                "submitted": row.submitted_notebook_id,
                column: value,
            }
            for row, value in values
        ]
        if parameters:
            self._connection.execute(statement, parameters)

    def read_superseded_grades(
        self, assignment: str, student_id: str | None = None
    ) -> dict[str, dict[str, list[KeyedGrade]]]:
        """Return the superseded grades by student and question, oldest first."""
        key = {"assignment": assignment} | ({} if student_id is None else {"student": student_id})
        grades: dict[str, dict[str, list[KeyedGrade]]] = {}
        for row in sorted(self.select_rows(schema.SUPERSEDED_GRADE, **key), key=lambda row: row.id):
            grade = ManualGrade(row.manual_score, row.extra_credit, row.comment)
            history = grades.setdefault(row.student, {}).setdefault(row.question, [])
            history.append(KeyedGrade(row.answer_hash, row.max_score, grade))
        return grades

    def write_superseded_grades(
        self, assignment: str, student_id: str, question: str, history: Sequence[KeyedGrade]
    ) -> None:
        key = {"assignment": assignment, "student": student_id, "question": question}
        self.delete_rows(schema.SUPERSEDED_GRADE, **key)
        rows = [
            {
                **key,
                "answer_hash": entry.answer_hash,
                "max_score": entry.max_score,
                "manual_score": entry.grade.score,
                "extra_credit": entry.grade.extra_credit,
                "comment": entry.grade.comment,
            }
            for entry in history
        ]
        self.insert_rows(schema.SUPERSEDED_GRADE, rows)

    # Recorded results

    def read_results(self, assignment: str, student_id: str | None = None) -> dict[str, RecordedResult]:
        key = {"assignment": assignment} | ({} if student_id is None else {"student": student_id})
        query = select(schema.RESULT.c.student, schema.RESULT.c.detail).where(
            *build_conditions(schema.RESULT, key)
        )
        return {
            row_student_id: RecordedResult.from_json(detail)
            for row_student_id, detail in self._connection.execute(query)
        }

    def read_answer_aliases(self, assignment: str, student_id: str) -> AnswerAliases:
        rows = self.select_rows(schema.RESULT, assignment=assignment, student=student_id)
        return json.loads(rows[0].answer_aliases) if rows else {}

    def write_result(
        self, assignment: str, student_id: str, result: RecordedResult, aliases: AnswerAliases
    ) -> None:
        key = {"assignment": assignment, "student": student_id}
        self.delete_rows(schema.RESULT, **key)
        row = key | {"detail": result.to_json(), "answer_aliases": json.dumps(aliases)}
        self.insert_rows(schema.RESULT, [row | {"is_gradable": result.not_gradable_cause is None}])
