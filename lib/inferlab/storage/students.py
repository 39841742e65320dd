"""The student registry: each student's LMS ids, and the id that names their directories all term."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from pydantic import Field
lazy from pathvalidate import is_valid_filename

from inferlab.common.atomic import write_atomic
from inferlab.common.json_records import read_record, write_record
from inferlab.coursedir.course import Course
from inferlab.lms.records import (
    ANY_ID_KIND,
    Identity,
    are_names_compatible,
    is_participant_kind,
    normalize_name,
)
lazy from inferlab.storage.gradebook import Gradebook

ANONYMOUS_NAME = "Participant {}"  # of a Moodle participant, until a worksheet reveals the real one


class MismatchReason(StrEnum):
    """Why a record cannot be given to one student. The values are stored."""

    NO_ID = "no-id"
    NOT_ON_ROSTER = "not-on-roster"
    ROSTER_WITHOUT_NAMES = "roster-without-names"
    CONFLICTING_IDS = "conflicting-ids"
    DUPLICATE_NAME = "duplicate-name"
    CONFLICTING_NAME = "conflicting-name"
    NO_WORKSHEET = "no-worksheet"


_MISMATCH_MESSAGES = {
    MismatchReason.NO_ID: "the name does not say whose it is",
    MismatchReason.NOT_ON_ROSTER: "not on the roster",
    MismatchReason.ROSTER_WITHOUT_NAMES: "the roster has no names to match it by",
    MismatchReason.CONFLICTING_IDS: "the ids fit several students: {students}",
    MismatchReason.DUPLICATE_NAME: "several students are called {name} (known: {students})",
    MismatchReason.CONFLICTING_NAME: "the participant with that number, {students}, has another name",
    MismatchReason.NO_WORKSHEET: "no student has that name, and it may be a group's; give the worksheet",
}


@dataclass
class NoMatchError(Exception):
    """A record matches no student, or more than one."""

    reason: MismatchReason
    name: str = ""
    candidate_ids: Sequence[str] = ()

    def __str__(self) -> str:
        students = ", ".join(sorted(self.candidate_ids))
        return _MISMATCH_MESSAGES[self.reason].format(name=self.name, students=students)


@dataclass
class Student(Identity):
    """A student of the course, as students.json stores them. Each alias is a stored key."""

    first: Annotated[str, Field(alias="first")] = ""
    last: Annotated[str, Field(alias="last")] = ""
    ids: Annotated[dict[str, str], Field(alias="ids")] = field(default_factory=dict)
    student_id: Annotated[str, Field(alias="folder")] = ""
    section: Annotated[str, Field(alias="section")] = field(default="", kw_only=True)
    is_on_roster: Annotated[bool, Field(alias="on_roster")] = field(default=False, kw_only=True)


def format_name_list(names: Sequence[str], max_count: int = 12) -> str:
    """Format at most ``max_count`` names for a message.

    >>> format_name_list(["a", "b", "c"], max_count=2)
    'a, b and 1 more'
    """
    return ", ".join(names[:max_count]) + (
        f" and {len(names) - max_count} more" if len(names) > max_count else ""
    )


def get_records_directory(course: Course) -> Path:
    """Return the directory of `collect`'s records. Unlike the cache, it cannot be regenerated."""
    return course.root / "collected"


def write_gitignore(directory: Path) -> None:
    """Exclude ``directory``, which holds student data, from version control."""
    write_atomic(directory / ".gitignore", b"*\n")


class StudentRegistry:
    """The course's students: those collected before, those in the gradebook, and those with a submission."""

    def __init__(self, course: Course, typed_id_kind: str = "login") -> None:
        self.course, self._typed_id_kind = course, typed_id_kind
        self.path = get_records_directory(course) / "students.json"
        self.by_id: dict[str, Student] = {}
        self._by_key: dict[tuple[str, str], str] = {}
        self._by_value: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._used_directory_names: set[str] = set()
        self.matched_by_name: set[str] = set()
        for student in read_record(self.path, list[Student], "Restore it from a backup.") or []:
            self._add_to_indexes(student)
        with Gradebook(course) as gradebook:
            self._enrolled = {student["id"]: student for student in gradebook.read_students()}
        self.submitter_ids = {
            assignment: course.list_submitters(assignment) for assignment in course.list_assignments()
        }
        submitters = {student_id for ids in self.submitter_ids.values() for student_id in ids}
        for student_id in sorted((submitters | self._enrolled.keys()) - self.by_id.keys()):
            columns = {key: value or "" for key, value in self._enrolled.get(student_id, {}).items()}
            ids = {
                ANY_ID_KIND: student_id,
                "email": columns.get("email"),
                "canvas": columns.get("lms_user_id"),
            }
            names = columns.get("first_name", ""), columns.get("last_name", "")
            self._add_to_indexes(
                Student(*names, {kind: value for kind, value in ids.items() if value}, student_id)
            )

    def find_by_identifier(self, identifier: str) -> Student | None:
        """Return the student whose student id, login, email or number is ``identifier``, if unique."""
        if identifier in self.by_id:
            return self.by_id[identifier]
        candidate_ids = self._by_value.get(identifier.casefold(), set())
        return self.by_id[min(candidate_ids)] if len(candidate_ids) == 1 else None

    def find_student(self, record: Identity, name_counts: Counter[str]) -> Student | None:
        """Return the student that a record describes, or None for a new student.

        Ids take precedence. A name matches only if it is unique among the students and in ``name_counts``.
        """
        candidate_ids = {self._by_key[key] for key in record.get_id_pairs() if self._is_known(key, record)}
        if not candidate_ids and ANY_ID_KIND in record.ids:
            candidate_ids = self._by_value.get(record.ids[ANY_ID_KIND].casefold(), set())
        if not candidate_ids:
            untyped_matches = [
                self._by_key.get((ANY_ID_KIND, value.casefold())) for value in _list_identifiers(record)
            ]
            candidate_ids = {i for i in untyped_matches if i and not self.by_id[i].contradicts(record)}
        if len(candidate_ids) > 1:
            raise NoMatchError(MismatchReason.CONFLICTING_IDS, record.name, list(candidate_ids))
        if candidate_ids:
            return self.by_id[min(candidate_ids)]
        name = normalize_name(record.name)
        candidate_ids = {i for i in self._by_name.get(name, ()) if not self.by_id[i].contradicts(record)}
        if not candidate_ids:
            return None
        if len(candidate_ids) > 1 or name_counts[name] > 1:
            raise NoMatchError(MismatchReason.DUPLICATE_NAME, record.name, list(candidate_ids))
        self.matched_by_name |= candidate_ids
        return self.by_id[min(candidate_ids)]

    def get_owner(self, kind: str, value: str) -> Student | None:
        return self.by_id.get(self._by_key.get((kind, value.casefold()), ""))

    def get_enrolled(self, record: Identity) -> Student | None:
        """Return the student who has been given the ids of a roster's record."""
        return self.get_owner(*min(record.get_id_pairs()))

    def _is_known(self, key: tuple[str, str], record: Identity) -> bool:
        """Return whether an id identifies a known student.

        Moodle numbers groups and participants from separate sequences, so there the names must agree too.
        """
        if (owner := self.get_owner(*key)) is None:
            return False
        is_anonymous = ANONYMOUS_NAME.format(key[1]) in (owner.name, record.name)
        return (
            not is_participant_kind(key[0]) or is_anonymous or are_names_compatible(owner.name, record.name)
        )

    def add_student(self, record: Identity) -> Student:
        """Register a student. The student id is the id that they type or else their first identifier."""
        identifier = record.ids.get(self._typed_id_kind) or next(iter(_list_identifiers(record)), "")
        stem = _make_directory_name(identifier or normalize_name(record.name).replace(" ", "-"))
        student_id, suffix = stem, 1
        while student_id.casefold() in self._used_directory_names:
            suffix += 1
            student_id = f"{stem}-{suffix}"
        return self.update_student(Student(student_id=student_id), record)

    def update_student(self, student: Student, record: Identity) -> Student:
        """Add the ids of ``record`` to ``student``, and remove them from any previous owner."""
        for kind, value in record.get_id_pairs():
            if (owner := self._by_key.get((kind, value), student.student_id)) != student.student_id:
                self.by_id[owner].ids.pop(kind, None)
        for key in student.get_id_pairs():
            self._by_key.pop(key, None)
        student.ids |= record.ids
        student.section = record.section or student.section
        if not student.name:
            student.first, student.last = record.first, record.last
        return self._add_to_indexes(student)

    def enroll_roster(self, roster: list[Identity]) -> list[str]:
        """Add or update everyone on a roster, and return a message for each unmatched record."""
        name_counts, error_messages = count_names(roster), []
        for record in roster:
            try:
                student = self.find_student(record, name_counts)
            except NoMatchError as error:
                error_messages.append(
                    f"{next(iter(_list_identifiers(record)), record.name)} on the roster: {error}"
                )
                continue
            self.update_student(student or self.add_student(record), record).is_on_roster = True
            if student and record.name:  # a roster spells names better than a file name does
                student.first, student.last = record.first, record.last
                self._add_to_indexes(student)
        return error_messages

    def save(self) -> None:
        write_record(self.path, list[Student], list(self.by_id.values()))
        write_gitignore(self.path.parent)
        rows = [
            {"id": student.student_id, "first_name": student.first, "last_name": student.last}
            | {"email": student.ids.get("email", ""), "lms_user_id": student.ids.get("canvas", "")}
            for student in self.by_id.values()
        ]
        # Values entered in the formgrader take precedence.
        merged_rows = [
            {key: value for key, value in row.items() if value}
            | _drop_empty_values(self._enrolled.get(row["id"], {}))
            for row in rows
        ]
        with Gradebook(self.course) as gradebook:
            gradebook.add_students(
                row for row in merged_rows if row != _drop_empty_values(self._enrolled.get(row["id"], {}))
            )

    def _add_to_indexes(self, student: Student) -> Student:
        self.by_id[student.student_id] = student
        self._used_directory_names.add(student.student_id.casefold())
        for key in student.get_id_pairs():
            self._by_key[key] = student.student_id
        for value in [student.student_id, *_list_identifiers(student)]:
            self._by_value[value.casefold()].add(student.student_id)
        if name := normalize_name(student.name):
            self._by_name[name].add(student.student_id)
        return student


def count_names(identities: Sequence[Identity]) -> Counter[str]:
    """Count the distinct identities with each name."""
    return Counter(
        name
        for name, _ in {
            (normalize_name(student.name), frozenset(student.get_id_pairs())) for student in identities
        }
    )


def _drop_empty_values(student: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in student.items() if value}


def _list_identifiers(student: Identity) -> list[str]:
    """List the ids that last all term, with the one that a student is likeliest to type first."""
    email = student.ids.get("email", "")
    others = [student.ids.get(kind) for kind in ("number", "canvas", "brightspace", ANY_ID_KIND)]
    return [
        identifier
        for identifier in [student.ids.get("login"), email.partition("@")[0], email, *others]
        if identifier
    ]


def _make_directory_name(identifier: str) -> str:
    """Return a directory name that is valid on every platform and in nbgrader's patterns.

    >>> [_make_directory_name(label) for label in ("../a+b", "nul", "con.a.b", "00123")]
    ['a_b', '_nul', '_con.a.b', '00123']
    """
    name = re.sub(r"[^\w.@-]+", "_", unicodedata.normalize("NFC", identifier))[:60].strip("._-@") or "student"
    return name if is_valid_filename(name.partition(".")[0], platform="universal") else f"_{name}"
