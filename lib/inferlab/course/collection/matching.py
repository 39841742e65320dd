"""Matches a download's uploads and a roster's rows to the course's students."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from inferlab.common.errors import UserError
from inferlab.course.collection.grouping import GroupRouter, find_shared_canvas_uploads
from inferlab.course.collection.unmatched import UnmatchedWork
from inferlab.lms.download import is_test_student
from inferlab.lms.moodle import PARTICIPANT
from inferlab.lms.records import (
    Download,
    DownloadFormat,
    Identity,
    Upload,
    are_names_compatible,
    is_participant_kind,
    normalize_header,
    normalize_name,
)
from inferlab.lms.roster import CANVAS_GROUP_HEADERS, Roster, RosterEntry
from inferlab.storage.attempts import Attempt, StudentGroup
from inferlab.storage.students import (
    ANONYMOUS_NAME,
    MismatchReason,
    NoMatchError,
    Student,
    StudentRegistry,
    count_names,
    format_name_list,
)


@dataclass
class Matching:
    by_student: dict[str, list[tuple[Upload, Attempt]]] = field(default_factory=lambda: defaultdict(list))
    unmatched: list[UnmatchedWork] = field(default_factory=list)
    resolved_labels: set[str] = field(default_factory=set)
    groups: list[StudentGroup] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _normalize_group(name: str) -> str:
    """Moodle drops from a directory's name the characters that a file system may refuse."""
    return " ".join(re.sub(r"""[&<>"`|':\\/]""", "", name).replace("_", " ").split())


class UploadMatcher:
    """Matches one download. ``overrides`` maps an id in the download to the student whom the user names."""

    def __init__(
        self,
        download: Download,
        registry: StudentRegistry,
        roster: Roster | None,
        overrides: dict[str, str],
        group_router: GroupRouter,
    ):
        if unknown := overrides.keys() - {upload.label for upload in download.uploads}:
            raise UserError(f"--match names {min(unknown)!r}, but the download has no work with that id.")
        self._download, self._registry, self._roster, self._overrides = download, registry, roster, overrides
        self._roster_identities = [entry.identity for entry in roster.entries] if roster else []
        self._name_counts = count_names([upload.sender for upload in download.uploads])
        self._has_enrolment = any(p.ids.keys() & {"login", "email"} for p in registry.by_id.values())
        self._has_roster = bool(roster) or any(student.is_on_roster for student in registry.by_id.values())
        self._worksheet = roster if roster and "moodle" in roster.columns else None
        self._participants: dict[str, RosterEntry] = {}
        self._canvas_groups: dict[str, list[RosterEntry]] = defaultdict(list)
        self._groups: dict[str, list[RosterEntry]] = defaultdict(list)
        self._group_router = group_router
        self._anonymous_names = {"participant"}
        if roster and (column := roster.find_column(CANVAS_GROUP_HEADERS)) is not None:
            for entry in roster.entries:
                self._canvas_groups[normalize_header(entry.row[column])].append(entry)
        if self._worksheet:
            self._index_worksheet(self._worksheet)
        elif len(names := [upload.sender_text for upload in download.uploads]) > 2 and len(set(names)) == 1:
            self._anonymous_names.add(normalize_header(names[0]))

    def _index_worksheet(self, worksheet: Roster) -> None:
        for entry in worksheet.entries:
            if match := PARTICIPANT.fullmatch(worksheet.get_cell(entry, "moodle")):
                self._participants[match["number"]] = entry
                self._anonymous_names.add(normalize_header(match["prefix"]))
            if group_name := worksheet.get_cell(entry, "group"):
                self._groups[_normalize_group(group_name)].append(entry)
        is_listed = (
            u.label in self._participants or _normalize_group(u.sender_text) in self._groups
            for u in self._download.uploads
        )
        if self._download.system is DownloadFormat.MOODLE and not self._overrides and not any(is_listed):
            raise UserError(
                f"{worksheet.sheet.path} lists no participant or group of this download. "
                "Is it another assignment's worksheet?"
            )

    def match_uploads(self) -> Matching:
        registry, system, matching = self._registry, self._download.system, Matching()
        registry.enroll_roster(self._roster_identities)
        known_ids = set(registry.by_id)
        for name in self._download.unattributed_names:
            matching.unmatched.append(UnmatchedWork(name, "", NoMatchError(MismatchReason.NO_ID)))
        for upload in sorted(self._download.uploads, key=lambda upload: upload.label not in self._overrides):
            try:
                self._add_upload(upload, matching)
                matching.resolved_labels.add(upload.label)
            except NoMatchError as cause:
                name = upload.sender_text if system is DownloadFormat.CANVAS else upload.sender.name
                matching.unmatched.append(UnmatchedWork(upload.label, name, cause))
        if system is DownloadFormat.CANVAS:
            matching.groups += find_shared_canvas_uploads(matching.by_student)
            matching.notes += self._describe_unknown_groups(matching)
        if labels := sorted({"+".join(g.member_ids) for g in matching.groups if len(g.member_ids) > 1}):
            matching.notes.append(f"Groups, each with one submission: {format_name_list(labels)}")
        matching.notes += registry.enroll_roster(
            self._roster_identities
        )  # again, since a --match may have resolved an ambiguity
        if registry.matched_by_name:
            matching.notes.append(f"Matched by name alone: {', '.join(sorted(registry.matched_by_name))}")
        new_ids = sorted(i for i in registry.by_id.keys() - known_ids if not registry.by_id[i].is_on_roster)
        if new_ids:
            matching.notes.append(f"Added to the course, from no roster: {format_name_list(new_ids)}")
        if new_ids and system not in (
            DownloadFormat.BLACKBOARD,
            DownloadFormat.GRADESCOPE,
            DownloadFormat.PLAIN,
        ):
            matching.notes.append(
                f"{system} gives no logins, so new students' directories are named by number or name, "
                "and stay so. To name them by login, give --roster with the LMS's grade file from the start."
            )
        return matching

    def _add_upload(self, upload: Upload, matching: Matching) -> None:
        if not (matches := self._match_upload(upload, matching.notes)):
            return
        attempts = {student.student_id: attempt for student, attempt in matches}
        student_id = next(iter(attempts))
        if len(attempts) > 1:
            matching.groups.append(self._group_router.make_group(list(attempts), upload.sender_text))
            student_id = matching.groups[-1].submission_id
        elif group := self._group_router.get_known_group(student_id):
            is_from_group = self._download.system is DownloadFormat.PLAIN or (
                bool(group.name) and group.name == upload.sender_text
            )
            matching.groups.append(group if is_from_group else StudentGroup((student_id,)))
            student_id = matching.groups[-1].submission_id or student_id
        matching.by_student[student_id].append((upload, attempts.get(student_id, matches[0][1])))

    def _describe_unknown_groups(self, matching: Matching) -> list[str]:
        """Canvas puts a group's name in place of the student's, so another name suggests a group."""
        grouped_ids = {member_id for group in matching.groups for member_id in group.member_ids}
        labels = [
            f"{upload.sender_text} ({student_id})"
            for student_id, ((upload, _), *_) in matching.by_student.items()
            if student_id not in grouped_ids and upload.sender_text not in self._canvas_groups
            if (last_name := normalize_header(self._registry.by_id[student_id].last))
            and upload.sender_text
            and last_name not in normalize_header(upload.sender_text)
        ]
        message = (
            f"These uploads have another name than their student: {format_name_list(labels)}. If they are "
            "groups', collect again with the group set's export as --roster, to credit every member."
        )
        return [message] if labels else []

    def _match_upload(self, upload: Upload, notes: list[str]) -> list[tuple[Student, Attempt]]:
        """Return each student whose submission ``upload`` is, beginning with its sender."""
        attempt = Attempt(
            time=upload.time, is_late=upload.is_late, serial=upload.serial, reply_to=upload.reply_to
        )
        sender, override = upload.sender, self._overrides.get(upload.label)
        if is_test_student(upload) and not (override or self._registry.get_owner("canvas", upload.label)):
            notes.append("The upload of Canvas's Test Student was skipped.")
            return []
        if upload.is_quiz:
            sender = self._resolve_quiz_sender(upload)
        if self._download.system is DownloadFormat.MOODLE:
            # A group's upload has the group's number, never a participant's.
            if members := self._groups.get(_normalize_group(upload.sender_text)):
                return [(self._get_enrolled(entry), self._add_details(attempt, entry)) for entry in members]
            if normalize_header(upload.sender_text) in self._anonymous_names:
                sender = Identity(ids=sender.ids)
            if entry := self._participants.get(upload.label):
                if not (override or are_names_compatible(entry.identity.name, sender.name)):
                    raise NoMatchError(MismatchReason.CONFLICTING_NAME, sender.name, [entry.identity.name])
                if not override or self._registry.find_by_identifier(override) is self._registry.get_enrolled(
                    entry.identity
                ):
                    attempt = self._add_details(attempt, entry)
                else:  # the number is a group's, and stays with the participant who has it
                    sender = replace(sender, ids={})
        if upload.partners:
            return [(student, attempt) for student in self._find_submitters(upload, override)]
        student = self._find_named_student(override, sender) if override else self._find_sender(sender)
        self._registry.update_student(student, sender)
        return [(member, attempt) for member in [student, *self._list_canvas_members(upload, student)]]

    def _find_submitters(self, upload: Upload, override: str | None) -> list[Student]:
        """Return a Gradescope group. ``override`` names its one unknown member, or a known one to omit it."""
        students, unknown = [], []
        for identity in [upload.sender, *upload.partners]:
            try:
                students.append(self._registry.update_student(self._find_sender(identity), identity))
            except NoMatchError:
                if not override:
                    raise
                unknown.append(identity)
        return students + ([self._find_named_student(override, unknown[0])] if override and unknown else [])

    def _list_canvas_members(self, upload: Upload, sender: Student) -> list[Student]:
        """Canvas gives a group's upload the group's name and one member's id."""
        name = normalize_header(upload.sender_text)
        members = [self._get_enrolled(entry) for entry in self._canvas_groups.get(name, [])] if name else []
        return members if any(member is sender for member in members) else []

    def _get_enrolled(self, entry: RosterEntry) -> Student:
        if (student := self._registry.get_enrolled(entry.identity)) is None:
            raise NoMatchError(MismatchReason.NOT_ON_ROSTER)
        return student

    def _add_details(self, attempt: Attempt, entry: RosterEntry) -> Attempt:
        assert self._worksheet
        details = self._worksheet.read_details(entry)
        return replace(attempt, time=details.time, is_late=details.is_late, is_draft=details.is_draft)

    def _resolve_quiz_sender(self, upload: Upload) -> Identity:
        """Separate the digits that end a known student's name from their id."""
        for index in range(1, len(upload.label)):
            name, canvas_id = upload.sender_text + upload.label[:index], upload.label[index:]
            student = self._registry.get_owner("canvas", canvas_id)
            if student and normalize_header(student.last + student.first) == normalize_header(name):
                return Identity(ids={"canvas": canvas_id})
        return upload.sender

    def _find_named_student(self, label: str, sender: Identity) -> Student:
        registry = self._registry
        if student := registry.find_by_identifier(label):
            return student
        for record in self._roster_identities:  # on the roster, but with a duplicate name
            if label.casefold() in {value for _, value in record.get_id_pairs()}:
                return registry.update_student(
                    registry.find_student(sender, Counter()) or registry.add_student(record), record
                )
        if self._roster_identities:
            raise UserError(f"--match names the student {label!r}, who is not on the roster.")
        return registry.add_student(replace(sender, ids={"login": label}))

    def _find_sender(self, sender: Identity) -> Student:
        registry = self._registry
        if student := self._find_by_login_in_name(sender) or registry.find_student(sender, self._name_counts):
            return student
        is_moodle = self._download.system is DownloadFormat.MOODLE
        numbers = [value for kind, value in sender.ids.items() if is_participant_kind(kind)]
        if is_moodle and not self._roster and (self._has_enrolment or not numbers):
            raise NoMatchError(MismatchReason.NO_WORKSHEET)
        if self._has_roster:
            has_names = not sender.name or any(student.name for student in registry.by_id.values())
            raise NoMatchError(
                MismatchReason.NOT_ON_ROSTER if has_names else MismatchReason.ROSTER_WITHOUT_NAMES
            )
        if is_moodle and not sender.name:
            return registry.add_student(replace(sender, last=ANONYMOUS_NAME.format(numbers[0])))
        return registry.add_student(sender)

    def _find_by_login_in_name(self, sender: Identity) -> Student | None:
        """Some sites put the username before or after the name."""
        words = sender.name.split()
        for login, name in [(words[0], words[1:]), (words[-1], words[:-1])] if len(words) > 2 else []:
            student = self._registry.find_by_identifier(login)
            if (
                student
                and not student.contradicts(sender)
                and normalize_name(student.name) in ("", normalize_name(" ".join(name)))
            ):
                return student
        return None
