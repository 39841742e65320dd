"""What the gradebook stores: the columns of nbgrader's tables that we use, our tables, and their JSON."""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    DateTime,
    Float,
    Index,
    Integer,
    Interval,
    MetaData,
    String,
    Table,
    Text,
    func,
    select,
)
from sqlalchemy import column as declare_column
from sqlalchemy import table as declare_table
from sqlalchemy.sql.expression import TableClause
from sqlalchemy.types import TypeEngine

from inferlab.common.hashing import compute_hash
from inferlab.common.reasons import NotGradableCode, StoredFlag, StoredNotGradableCause, StoredReviewReason


def _declare(table_name: str, *untyped: str, **typed: type[TypeEngine]) -> TableClause:  # type: ignore[type-arg]
    """Declare a table that nbgrader creates. Only columns whose values need conversion have a type."""
    columns = [declare_column(name, type_) for name, type_ in typed.items()]
    return declare_table(table_name, declare_column("id"), *map(declare_column, untyped), *columns)


COURSE = _declare("course")
STUDENT = _declare("student", "first_name", "last_name", "email", "lms_user_id")
ASSIGNMENT = _declare("assignment", "name", "course_id", duedate=DateTime)
NOTEBOOK = _declare("notebook", "name", "assignment_id", "kernelspec")
SOURCE_CELL = _declare(
    "source_cell", "name", "notebook_id", "cell_type", "source", "checksum", locked=Boolean
)
BASE_CELL = _declare("base_cell", "name", "notebook_id", "type")
CELL_TABLES = {
    "GradeCell": _declare("grade_cells", "max_score", "cell_type"),
    "SolutionCell": _declare("solution_cells"),
    "TaskCell": _declare("task_cells", "max_score", "cell_type"),
}
SUBMITTED_ASSIGNMENT = _declare(
    "submitted_assignment", "assignment_id", "student_id", timestamp=DateTime, extension=Interval
)
SUBMITTED_NOTEBOOK = _declare(
    "submitted_notebook", "assignment_id", "notebook_id", "late_submission_penalty", flagged=Boolean
)
# In these two, notebook_id is that of a submitted notebook.
GRADE = _declare(
    "grade",
    "cell_id",
    "notebook_id",
    "auto_score",
    "manual_score",
    "extra_credit",
    needs_manual_grade=Boolean,
)
COMMENT = _declare("comment", "cell_id", "notebook_id", "auto_comment", "manual_comment")

_GRADE_CELL, _TASK_CELL = CELL_TABLES["GradeCell"], CELL_TABLES["TaskCell"]
CELLS_QUERY = select(
    BASE_CELL,
    ASSIGNMENT.c.name.label("assignment"),
    NOTEBOOK.c.name.label("notebook"),
    func.coalesce(_GRADE_CELL.c.max_score, _TASK_CELL.c.max_score).label("max_score"),
).select_from(
    ASSIGNMENT.join(NOTEBOOK, NOTEBOOK.c.assignment_id == ASSIGNMENT.c.id)
    .join(BASE_CELL, BASE_CELL.c.notebook_id == NOTEBOOK.c.id)
    .outerjoin(_GRADE_CELL, _GRADE_CELL.c.id == BASE_CELL.c.id)
    .outerjoin(_TASK_CELL, _TASK_CELL.c.id == BASE_CELL.c.id)
)

METADATA = MetaData()
VERSION = Table("inferlab_version", METADATA, Column("format", Integer, nullable=False))
RESULT = Table(
    "inferlab_submission",
    METADATA,
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("detail", Text, nullable=False),  # a RecordedResult
    # JSON: by question, each hash that an answer has had, with the hash that keys its manual grade.
    Column("answer_aliases", Text, nullable=False),
    Column("is_gradable", Boolean, nullable=False),  # as in detail, for the marking queue's queries
    Index("inferlab_submission_by_gradable", "assignment", "is_gradable", "student"),
)
# Manual grades of another answer or maximum than the present one. nbgrader's tables hold the present one's.
SUPERSEDED_GRADE = Table(
    "inferlab_superseded_grade",
    METADATA,
    Column("id", Integer, primary_key=True),
    Column("assignment", String(128), nullable=False),
    Column("student", String(128), nullable=False, index=True),
    Column("question", String(260), nullable=False),
    Column("answer_hash", String(64), nullable=False),
    Column("max_score", Float),
    Column("manual_score", Float),
    Column("extra_credit", Float),
    Column("comment", Text),
)
# nbgrader has no comment on a test cell.
TEST_COMMENT = Table(
    "inferlab_test_comment",
    METADATA,
    Column("cell_id", String(32), primary_key=True),
    Column("notebook_id", String(32), primary_key=True),
    Column("manual_comment", Text),
)


class QuestionRule(StrEnum):
    """What is done about a broken question. The values are stored."""

    DROPPED = "dropped"
    FULL_CREDIT = "full-credit"
    KEEP_HIGHER = "keep-higher"


def _declare_question_key(*, primary_key: bool = True) -> tuple[Column[str], Column[str]]:
    return (
        Column("assignment", String(128), primary_key=primary_key, nullable=False),
        Column("question", String(260), primary_key=primary_key, nullable=False),
    )


# Manual marking. ``question`` is a key such as ``hw01/q3``, and times are UTC.

# The rubric in the source from which a question's items were made.
RUBRIC = Table(
    "inferlab_rubric", METADATA, *_declare_question_key(), Column("source_hash", String(64), nullable=False)
)
RUBRIC_ITEM = Table(
    "inferlab_rubric_item",
    METADATA,
    *_declare_question_key(),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("item_group", Integer, nullable=False),
    Column("points", Float, nullable=False),
    Column("description", Text, nullable=False),
    Column("is_deleted", Boolean, nullable=False),
)
# A row applies only while it adds up to nbgrader's manual score, so a score typed in the formgrader wins.
RUBRIC_GRADE = Table(
    "inferlab_rubric_grade",
    METADATA,
    *_declare_question_key(),
    Column("student_id", String(128), primary_key=True),
    Column("answer_hash", String(64), primary_key=True),
    Column("base_score", Float),
    Column("item_ids", JSON, nullable=False),
    Column("adjustment", Float, nullable=False),
)
RULE = Table("inferlab_rule", METADATA, *_declare_question_key(), Column("rule", String(32), nullable=False))
# A manual score that a rule wrote, and the marker's score that returns when the rule is removed.
RULE_SCORE = Table(
    "inferlab_rule_score",
    METADATA,
    *_declare_question_key(),
    Column("student_id", String(128), primary_key=True),
    Column("score", Float, nullable=False),
    Column("replaced_score", Float),
)
CLAIM = Table(
    "inferlab_claim",
    METADATA,
    *_declare_question_key(),
    Column("marker", String(128), primary_key=True),
    Column("answer_id", String(32), nullable=False),  # the id of a submitted notebook
    Column("expires", DateTime, nullable=False),
)
CHANGE = Table(
    "inferlab_change",
    METADATA,
    Column("id", Integer, primary_key=True),
    *_declare_question_key(primary_key=False),
    Column("action_id", String(32), nullable=False, index=True),  # shared by what one action changed
    Column("kind", String(32), nullable=False),
    Column("marker", String(128), nullable=False),
    Column("time", DateTime, nullable=False),
    Column("student_id", String(128)),
    Column("old_value", JSON, nullable=False),  # a Snapshot
    Column("new_value", JSON, nullable=False),
    Column("note", Text, nullable=False),
    Column("is_undone", Boolean, nullable=False),
    Index("inferlab_change_by_marker", "assignment", "question", "marker", "id"),
    Index("inferlab_change_by_student", "assignment", "student_id", "question", "id"),
)


def create_tables(connection: Connection) -> None:
    METADATA.create_all(connection)
    # With this index on nbgrader's table, finding the next unmarked answer reads no other.
    columns: list[Column[object]] = [
        Column(name) for name in ("cell_id", "needs_manual_grade", "notebook_id")
    ]
    Index("inferlab_grade_queue", *Table("grade", MetaData(), *columns).c).create(connection, checkfirst=True)


def compute_layout_hash(maximums: Mapping[str, float | None]) -> str:
    """Hash the gradebook's questions, given each cell's maximum score by its id."""
    return compute_hash(
        *sorted(f"{cell_id} {maximum}" for cell_id, maximum in maximums.items() if maximum is not None)
    )


class RecordedResult(BaseModel):
    """The basis of a submission's scores. Aliases are stored keys; dicts are by question."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    result_hash: str = Field(alias="result")
    layout_hash: str = Field(alias="layout")
    submission_hash: str = Field(alias="submission_hash")
    source_hash: str = Field(alias="source_hash")
    tests_hash: str = Field(alias="tests_hash")
    directory_signature: str = Field(alias="signature")
    not_gradable_cause: StoredNotGradableCause = Field(alias="problem")
    flags: list[StoredFlag] = Field(alias="flags")
    copy_flags: list[StoredFlag] = Field(alias="copies", default_factory=list)
    variant_id: str | None = Field(alias="numbers_of")
    partner_ids: list[str] = Field(alias="partners", default_factory=list)
    review_reasons: dict[str, StoredReviewReason] = Field(alias="reviews")
    answer_hashes: dict[str, str] = Field(alias="answers")
    mistakes: dict[str, list[str]] = Field(alias="mistakes")
    # The highest automatic score of this submission, where a regrade has lowered it or held it for review.
    earlier_scores: dict[str, float] = Field(alias="earlier_scores", default_factory=dict)

    @property
    def is_withdrawn(self) -> bool:
        return (
            self.not_gradable_cause is not None and self.not_gradable_cause.code is NotGradableCode.WITHDRAWN
        )

    def to_json(self) -> str:
        return json.dumps(self.model_dump())  # unlike pydantic's writer, json accepts a lone surrogate

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValidationError:  # json is slower than pydantic's parser, but accepts a lone surrogate
            return cls.model_validate(json.loads(text))
