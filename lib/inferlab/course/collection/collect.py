"""Imports the submissions of a download into ``submitted/``, and the students of a roster."""

import hashlib
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from inferlab.common.atomic import write_atomic
from inferlab.common.errors import NotGradableError, UserError
from inferlab.common.submission_files import SIMULATED_FILE, TIMESTAMP_FILE, read_submission
from inferlab.common.timestamps import format_timestamp
from inferlab.course.accommodations import (
    merge_accommodations,
    merge_groups,
    read_accommodations,
    save_accommodations,
)
from inferlab.course.collection.grouping import GroupRouter
from inferlab.course.collection.matching import Matching, UploadMatcher
from inferlab.course.collection.staging import unpack_upload
from inferlab.course.collection.unmatched import UnmatchedWork, update_unmatched_list
from inferlab.course.deadlines import Deadlines
from inferlab.course.policy import POLICY_FILE, read_policy
from inferlab.coursedir.course import Course
from inferlab.coursedir.locking import lock_course
from inferlab.coursedir.spec_loading import load_spec
from inferlab.lms import archive
from inferlab.lms.download import parse_download
from inferlab.lms.records import Download, DownloadFormat, get_participant_kind
from inferlab.lms.roster import read_roster
from inferlab.notebooks.discovery import find_notebooks
from inferlab.notebooks.parsing import read_notebook
from inferlab.storage import attempts
from inferlab.storage.attempts import Attempt
from inferlab.storage.imported_scores import get_scores_path
from inferlab.storage.students import Student, StudentRegistry, format_name_list, get_records_directory

type AttemptsByDirectory = dict[Path, Attempt]
type AssignmentCheck = Callable[[Path], bool | None]


class CollectionOutcome(StrEnum):
    """The effect of a download on one student's directory in ``submitted/``."""

    NEW = "new"
    REPLACED = "replaced"
    UNCHANGED = "unchanged"


@dataclass
class CollectionReport:
    system: DownloadFormat
    unmatched: list[UnmatchedWork]
    notes: list[str]
    outcomes: Counter[CollectionOutcome] = field(default_factory=Counter)


def collect_download(
    course: Course,
    assignment: str,
    download: Path,
    roster_file: Path | None = None,
    matches: dict[str, str] | None = None,
    max_megabytes: int = archive.MAX_MEGABYTES,
) -> CollectionReport:
    """Collect a zip or a directory. ``matches`` maps an id in the download to the student it belongs to."""
    if (scores_path := get_scores_path(course, assignment)).exists():
        raise UserError(
            f"{assignment} has imported scores. To grade notebooks instead, delete {scores_path}."
        )
    policy = read_policy(course)
    roster = read_roster(roster_file, assignment) if roster_file else None
    with archive.open_download(download, max_megabytes) as files, lock_course(course):
        registry = StudentRegistry(course, policy.student_id_kind)
        _reject_simulated_class(registry)
        parsed = parse_download(files, assignment, course.list_assignments())
        _check_upload_sizes(parsed, max_megabytes)
        _read_timestamps(parsed)
        router = GroupRouter(
            read_accommodations(course, assignment).groups, registry.submitter_ids[assignment]
        )
        matching = UploadMatcher(parsed, registry, roster, matches or {}, router).match_uploads()
        report = CollectionReport(parsed.system, matching.unmatched, matching.notes)
        if not matching.by_student:
            reasons = "; ".join(map(str, report.unmatched[:5] or report.notes)) or "it holds no files"
            raise UserError(f"Nothing in {download} could be matched to a student: {reasons.rstrip('.')}.")
        check_assignment = _make_assignment_check(course, assignment)
        get_records_directory(course).mkdir(exist_ok=True)
        # Everything is unpacked and checked before anything is moved, so a bad download changes nothing.
        with tempfile.TemporaryDirectory(
            prefix=".unpacking", dir=get_records_directory(course)
        ) as staging_directory:
            staged = _stage_uploads(
                matching, Path(staging_directory), max_megabytes * 10**6, check_assignment
            )
            _reject_other_assignment(staged, download, assignment)
            stored = {s: _read_stored_attempts(course, s, assignment, check_assignment) for s in staged}
            if parsed.system is DownloadFormat.MOODLE:
                _reject_unordered_attempts(staged, stored)
            accommodations = merge_accommodations(course, assignment, roster, registry)
            accommodations.groups = merge_groups(accommodations.groups, matching.groups)
            deadlines = Deadlines(course, policy, registry, assignment, accommodations)
            for directory, attempt in (item for new in staged.values() for item in new.items()):
                _save_attempt(directory, attempt, deadlines)
            registry.save()
            save_accommodations(course, assignment, accommodations)
            for student_id, new in staged.items():
                outcome = _store_attempts(
                    course, student_id, stored[student_id], new, deadlines, report.notes
                )
                report.outcomes[outcome] += 1
        unmatched_path = attempts.get_unmatched_list_path(course, assignment)
        update_unmatched_list(unmatched_path, matching.resolved_labels, report.unmatched)
    times = [attempt.time for new in staged.values() for attempt in new.values() if attempt.time]
    if not policy.timezone and not all(submission_time.tzinfo for submission_time in times):
        report.notes.append(f"Times are taken as UTC until {POLICY_FILE} names your timezone.")
    return report


def import_roster(course: Course, roster_file: Path) -> tuple[list[Student], list[str]]:
    """Add a roster's students and excusals to the course. Returns its students, and warnings."""
    roster = read_roster(roster_file)
    identities = [entry.identity for entry in roster.entries]
    for identity in identities:  # a participant number is valid for one assignment, unknown here
        identity.ids.pop(get_participant_kind(""), None)
    if not all(identity.ids for identity in identities):
        raise UserError(
            f"{roster_file} has participant numbers only. Give it to `inferlab collect --roster`."
        )
    with lock_course(course):
        registry = StudentRegistry(course, read_policy(course).student_id_kind)
        _reject_simulated_class(registry)
        warnings = registry.enroll_roster(identities)
        registry.save()
        for assignment in course.list_assignments() if "moodle" not in roster.columns else []:
            save_accommodations(
                course, assignment, merge_accommodations(course, assignment, roster, registry)
            )
    if registry.matched_by_name:
        warnings.append(f"Matched by name alone: {', '.join(sorted(registry.matched_by_name))}")
    return list(registry.by_id.values()), warnings


def _reject_simulated_class(registry: StudentRegistry) -> None:
    for assignment, student_ids in registry.submitter_ids.items():
        get_directory = registry.course.bind_directory("submitted", assignment)
        if any((get_directory(student_id) / SIMULATED_FILE).exists() for student_id in student_ids):
            raise UserError(
                "This course holds a simulated class, and real students must not mix with it. "
                "Start a new course with `inferlab init DIR`."
            )


def _check_upload_sizes(download: Download, max_megabytes: int) -> None:
    max_bytes = max_megabytes * 10**6 // archive.SUBMISSION_SIZE_DIVISOR
    for upload in download.uploads:
        if sum(file.size for file in upload.files) > max_bytes:
            raise UserError(
                f"The work of {upload.label} is over the limit of {max_bytes // 10**6} MB for one "
                f"submission, which is 1/{archive.SUBMISSION_SIZE_DIVISOR} of the total limit. "
                "Nothing was collected. To raise both limits, use `inferlab collect --max-size`."
            )


def _read_timestamps(download: Download) -> None:
    """Read each upload's time from its timestamp file, which is trusted only in a plain directory."""
    for upload in download.uploads if download.system is DownloadFormat.PLAIN else []:
        for file in [file for file in upload.files if file.name == TIMESTAMP_FILE]:
            upload.time = attempts.parse_timestamp(file.read(), upload.label)
            upload.files.remove(file)


def _make_assignment_check(course: Course, assignment: str) -> AssignmentCheck:
    """Return a predicate: whether a directory has only other notebooks, or None if that is unknown."""
    try:
        spec = load_spec(course, assignment)
    except UserError:  # `grade` reports errors in the source
        return lambda _: None

    def is_other_assignment(directory: Path) -> bool | None:
        notebooks = {}
        try:
            files = read_submission(directory, spec.files)
            notebooks = {name: data for name, data in files.items() if name.lower().endswith(".ipynb")}
            find_notebooks(spec, files)
        except NotGradableError:
            return True if notebooks and all(map(_is_readable, notebooks.values())) else None
        return False

    return is_other_assignment


def _is_readable(notebook: bytes) -> bool:
    try:
        read_notebook("", notebook)
    except NotGradableError:
        return False
    return True


def _stage_uploads(
    matching: Matching, staging_directory: Path, remaining_bytes: int, check_assignment: AssignmentCheck
) -> dict[str, AttemptsByDirectory]:
    """Unpack each attempt into a subdirectory. Nested zips count against ``remaining_bytes``."""
    staged: dict[str, AttemptsByDirectory] = defaultdict(dict)
    max_upload_bytes, now = remaining_bytes // archive.SUBMISSION_SIZE_DIVISOR, time.time()
    for student_id, uploads in matching.by_student.items():
        for index, (upload, attempt) in enumerate(uploads):
            files, notes = unpack_upload(upload, min(max_upload_bytes, max(remaining_bytes, 0)))
            matching.notes += [f"{student_id}: {note}" for note in notes]
            remaining_bytes -= sum(map(len, files.values()))
            directory, digest = staging_directory / f"{index}-{student_id}", hashlib.sha256()
            directory.mkdir()
            for name, data in sorted(files.items()):
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                (directory / name).write_bytes(data)
                digest.update(hashlib.sha256(data).digest())
            staged[student_id][directory] = replace(
                attempt,
                content_hash=digest.hexdigest(),
                collection_time=now,
                file_names=tuple(sorted(files)),
                modified_time=max(filter(None, (file.modified_time for file in upload.files)), default=None),
                is_other_assignment=check_assignment(directory),
            )
    return staged


def _reject_other_assignment(staged: dict[str, AttemptsByDirectory], download: Path, assignment: str) -> None:
    counts = Counter(attempt.is_other_assignment for new in staged.values() for attempt in new.values())
    if counts[True] > counts[False]:
        raise UserError(
            f"{download} is not a download of {assignment}: {counts[True]} of its {counts.total()} uploads "
            "hold some other notebook. Nothing was collected."
        )


def _reject_unordered_attempts(
    staged: dict[str, AttemptsByDirectory], stored: dict[str, AttemptsByDirectory]
) -> None:
    """Refuse a Moodle download without times that might replace newer work, or hide that it came late."""

    def is_unordered(old: Attempt, new: Attempt) -> bool:
        if new.time or old.is_other_assignment or not old.reply_to:
            return False
        if old.modified_time is None or new.modified_time is None:
            return True
        return old.modified_time == new.modified_time or bool(
            old.time and old.modified_time < new.modified_time
        )

    student_ids = [
        student_id
        for student_id, new_attempts in staged.items()
        for new in new_attempts.values()
        if not any(_is_same_attempt(old, new) for old in stored[student_id].values())
        and any(is_unordered(old, new) for old in stored[student_id].values())
    ]
    if student_ids:
        raise UserError(
            f"This download has other work for {format_name_list(student_ids)} than was collected before, "
            "and no submission times. Give Moodle's grading worksheet with --roster. Nothing was collected."
        )


def _read_stored_attempts(
    course: Course, student_id: str, assignment: str, check_assignment: AssignmentCheck
) -> AttemptsByDirectory:
    stored = attempts.read_archived_attempts(course, student_id, assignment)
    if (current := course.get_directory("submitted", student_id, assignment)).is_dir():
        stored[current] = attempts.read_current_attempt(course, student_id, assignment)
    for directory, attempt in stored.items():
        if attempt.file_names is None:  # format 1, or a submission that was not imported by `collect`
            names = (
                path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()
            )
            file_names = tuple(sorted(set(names) - {attempts.ATTEMPT_FILE, TIMESTAMP_FILE}))
            stored[directory] = replace(
                attempt, file_names=file_names, is_other_assignment=check_assignment(directory)
            )
    return stored


def _save_attempt(directory: Path, attempt: Attempt, deadlines: Deadlines) -> None:
    attempt.save(directory)
    if submission_time := deadlines.get_submission_time(attempt):
        path, text = directory / TIMESTAMP_FILE, format_timestamp(submission_time)
        if not path.exists() or path.read_bytes() != text:  # a touched file makes every export rehash it
            write_atomic(path, text)


def _store_attempts(
    course: Course,
    student_id: str,
    stored: AttemptsByDirectory,
    new: AttemptsByDirectory,
    deadlines: Deadlines,
    notes: list[str],
) -> CollectionOutcome:
    """Put the attempt that counts in ``submitted/`` and archive every other. Nothing is deleted."""
    current, known_attempts = (
        course.get_directory("submitted", student_id, deadlines.assignment),
        dict(stored),
    )
    for directory, attempt in new.items():
        duplicate = next(
            (d for d, old in reversed(known_attempts.items()) if _is_same_attempt(old, attempt)), None
        )
        if duplicate is None:
            known_attempts[directory] = attempt
        elif attempt.time or attempt.is_late is not None:  # this download may have newer metadata
            old = known_attempts[duplicate]
            known_attempts[duplicate] = replace(
                attempt, collection_time=old.collection_time, modified_time=old.modified_time
            )
            _save_attempt(duplicate, known_attempts[duplicate], deadlines)
    selected = deadlines.select_attempt(student_id, known_attempts)
    notes += [
        f"{student_id}: {note}"
        for note in _explain_selection(student_id, known_attempts[selected], known_attempts, new, deadlines)
    ]
    archive_directory = attempts.get_archive_directory(course, deadlines.assignment) / student_id
    for directory, attempt in known_attempts.items():
        if directory == selected:
            continue
        attempt.save(directory)
        if directory.parent != archive_directory:
            archive_directory.mkdir(parents=True, exist_ok=True)
            last_number = max((int(path.name) for path in archive_directory.glob("[0-9]*")), default=0)
            shutil.move(directory, archive_directory / str(last_number + 1))
    if selected == current:
        return CollectionOutcome.UNCHANGED
    current.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(selected, current)
    return CollectionOutcome.REPLACED if current in stored else CollectionOutcome.NEW


def _explain_selection(
    student_id: str,
    selected: Attempt,
    known_attempts: AttemptsByDirectory,
    new: AttemptsByDirectory,
    deadlines: Deadlines,
) -> list[str]:
    notes = []
    if not selected.is_other_assignment and all(attempt.is_other_assignment for attempt in new.values()):
        notes.append(f"the upload is not a copy of {deadlines.assignment}, so the earlier one still counts.")
    elif not deadlines.is_too_late(student_id, selected) and any(
        deadlines.is_too_late(student_id, a) for a in known_attempts.values()
    ):
        notes.append("an attempt came too late, so the last accepted one counts.")
    elif not any(_is_same_attempt(selected, attempt) for attempt in new.values()):
        notes.append("a later attempt was collected before, and still counts.")
    if deadlines.is_unaccepted_draft(student_id, selected):
        notes.append(f"this is a draft, not submitted. To accept it, add it to [handed_in] in {POLICY_FILE}.")
    return notes


def _is_same_attempt(old: Attempt, new: Attempt) -> bool:
    # A format 1 attempt has its names from its directory, to which the instructor may have added a file.
    return (
        old.content_hash == new.content_hash
        and set(new.file_names or ()) <= set(old.file_names or ())
        and (old.time == new.time or None in (old.time, new.time))
        and (old.serial == new.serial or 0 in (old.serial, new.serial))
    )
