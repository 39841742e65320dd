"""Time collect, export and report for 2,000 students at the end of a term: python benchmarks/term.py

The term has 17 assignments, each a copy of hw09. Thirty simulated submissions are graded for real, and their
results are recorded again under every student's name, since grading is not what is timed here. Each command
is timed whole, as typed. Setting up takes a minute and 1 GB. It exits with 1 if a target is missed.

With --growth it times the commands for groups and imports at 200 and 2,000 students, on one assignment.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import replace
from itertools import batched, chain, cycle
from pathlib import Path

from inferlab.authoring.release import release_assignment
from inferlab.authoring.simulate import simulate_submissions
from inferlab.common.submission_files import compute_directory_signature
from inferlab.course.creation import create_course
from inferlab.course.policy import DEFAULT_POLICY, POLICY_FILE
from inferlab.coursedir.spec_loading import load_spec
from inferlab.engine.result import RESULT_FILE, SubmissionResult
from inferlab.grading.batch import grade_assignment
from inferlab.storage.attempts import ATTEMPT_FILE
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.gradebook_schema import RESULT
from inferlab.storage.manual_grades import ManualGrade
from inferlab.storage.marking.manual_grading import sync_review_flags
from inferlab.storage.recording import Recorder

TARGET_SECONDS = 10
MAX_MEGABYTES = 1000
GROWTH_STUDENT_COUNTS = 200, 2000
OTHER_ASSIGNMENTS = [f"hw{week:02}" for week in range(1, 15) if week != 9] + ["midterm1", "midterm2", "final"]
COPY_SCRIPT = """
CREATE TEMP TABLE copy AS
  SELECT pair.student_id, s.assignment_id, s.timestamp, n.notebook_id, n.id AS original_id,
         {new_id} AS submission_id, {new_id} AS id
  FROM pair JOIN submitted_assignment s ON s.student_id = pair.original_id
            JOIN submitted_notebook n ON n.assignment_id = s.id
  WHERE s.assignment_id = (SELECT id FROM assignment WHERE name = '{assignment}');
PRAGMA cache_size = -500000;
BEGIN;
INSERT OR IGNORE INTO student (id) SELECT student_id FROM copy;
INSERT INTO submitted_assignment (id, assignment_id, student_id, timestamp)
  SELECT submission_id, assignment_id, student_id, timestamp FROM copy;
INSERT INTO submitted_notebook (id, assignment_id, notebook_id, flagged)
  SELECT id, submission_id, notebook_id, 0 FROM copy;
INSERT INTO grade (id, notebook_id, cell_id, auto_score, manual_score, needs_manual_grade)
  SELECT {new_id}, copy.id, cell_id, auto_score, manual_score, needs_manual_grade
  FROM copy CROSS JOIN base_cell c ON c.notebook_id = copy.notebook_id
            CROSS JOIN grade ON cell_id = c.id AND grade.notebook_id = original_id;
INSERT INTO comment (id, notebook_id, cell_id, auto_comment)
  SELECT {new_id}, copy.id, cell_id, auto_comment
  FROM copy CROSS JOIN base_cell c ON c.notebook_id = copy.notebook_id
            CROSS JOIN comment ON cell_id = c.id AND comment.notebook_id = original_id;
COMMIT;
"""


def create_course_of_hw09_copies(directory, names):
    course = create_course(directory)
    text = (course.get_source_directory("hw09") / "hw09.ipynb").read_text(encoding="utf-8")
    shutil.rmtree(directory / "source")
    for name in names:
        course.get_source_directory(name).mkdir(parents=True)
        (course.get_source_directory(name) / f"{name}.ipynb").write_text(
            text.replace("hw09", name), encoding="utf-8"
        )
        release_assignment(course, name)
    return course


def grade_sample(directory):
    """Return thirty results, each with its notebook as a student would save it, outputs and all."""
    course = create_course_of_hw09_copies(directory, ["hw09"])
    student_ids = list(simulate_submissions(course, "hw09", 30))
    grade_assignment(course, "hw09", isolation="preferred")
    directories = [course.get_directory("autograded", student_id, "hw09") for student_id in student_ids]
    return [
        (SubmissionResult.load(directory), (directory / "hw09.ipynb").read_bytes())
        for directory in directories
    ]


def write_canvas_files(directory, student_ids, sample):
    """The grade file has a filled column for each other assignment, as it would at the end of a term."""
    titles = "".join(f",{name} ({number})" for number, name in enumerate(OTHER_ASSIGNMENTS, start=3))
    scores = ",50.00" * len(OTHER_ASSIGNMENTS)
    rows = [
        f"Student,ID,SIS Login ID,Section,Homework 9 (1),Term (2){titles}",
        f"    Points Possible,,,,50.00,100.00{scores}",
    ]
    with zipfile.ZipFile(directory / "canvas.zip", "w", zipfile.ZIP_DEFLATED) as zip_file:
        for number, student_id in enumerate(student_ids, start=1):
            rows.append(f'"{number}, Simulated",{number},{student_id},A,,{scores}')
            zip_file.writestr(
                f"{student_id}_{number}_{number + 9000}_hw09.ipynb", sample[(number - 1) % len(sample)][1]
            )
    (directory / "canvas.csv").write_text("\n".join(rows), encoding="utf-8")


def record_results(course, assignment, student_ids, sample, partner_ids=None):
    """Record a result for everyone, with the written answers graded. All but the first few are copied."""
    spec, original_ids = load_spec(course, assignment), student_ids[: len(sample)]
    directories = {name: course.get_directory("submitted", name, assignment) for name in student_ids}
    for number, directory in enumerate(directories.values(), start=1):
        if not directory.exists():
            directory.mkdir(parents=True)
            (directory / ATTEMPT_FILE).write_text(json.dumps({"late": False, "serial": number}))
            (directory / f"{assignment}.ipynb").write_text(json.dumps({"cells": []}))
    with Gradebook(course) as gradebook:
        recorder, recorded = Recorder(gradebook, assignment), []
        for student_id, (result, _) in zip(original_ids, sample, strict=False):
            questions = [replace(question, notebook=assignment) for question in result.questions]
            hashes = {"source_hash": spec.source_hash, "tests_hash": spec.tests_hash}
            copy = replace(result, student=student_id, assignment=assignment, questions=questions, **hashes)
            recorded.append(recorder.record(copy))
        for row in chain.from_iterable(gradebook.read_grades(recorder.layout).values()):
            if row.auto_score is None:
                gradebook.write_manual_grade(row, ManualGrade(min(4, row.question.max_score)))
        sync_review_flags(gradebook, recorder.layout)
        copy_grade_rows(gradebook, assignment, zip(student_ids[len(sample) :], cycle(original_ids)))
        rows = []
        for student_id, result in zip(student_ids, cycle(recorded)):
            result.directory_signature = compute_directory_signature(directories[student_id])
            result.variant_id, result.partner_ids = student_id, (partner_ids or {}).get(student_id, [])
            rows.append({"student": student_id, "detail": result.to_json()})
        gradebook.delete_rows(RESULT, assignment=assignment)
        shared = {"assignment": assignment, "answer_aliases": "{}", "is_gradable": True}
        gradebook.insert_rows(RESULT, [row | shared for row in rows])


def copy_grade_rows(gradebook, assignment, id_pairs):
    """Give the first student of each pair the second's rows in nbgrader's tables."""
    database = gradebook.connection.connection.driver_connection
    database.execute("CREATE TEMP TABLE pair (student_id, original_id)")
    database.executemany("INSERT INTO pair VALUES (?, ?)", id_pairs)
    database.executescript(COPY_SCRIPT.format(assignment=assignment, new_id="lower(hex(randomblob(16)))"))


def write_autograded_files(course, student_ids, sample):
    """Write hw09's saved results and executed notebooks, which feedback and marking read."""
    for student_id, (result, notebook) in zip(student_ids, cycle(sample)):
        directory = course.get_directory("autograded", student_id, "hw09")
        directory.mkdir(parents=True)
        (directory / RESULT_FILE).write_text(replace(result, student=student_id).to_json(), encoding="utf-8")
        (directory / "hw09.ipynb").write_bytes(notebook)


def create_term(directory, student_ids, sample):
    """Return a course with all but hw09 graded, and hw09's Canvas files."""
    course = create_course_of_hw09_copies(directory, ["hw09", *OTHER_ASSIGNMENTS])
    dates = "".join(f"{name} = 2020-01-01\n" for name in course.list_assignments())
    policy = 'timezone = "America/New_York"\n' + DEFAULT_POLICY.replace("[due]\n", f"[due]\n{dates}")
    make_up = f"final.{student_ids[0]} = 2999-01-01"
    policy = policy.replace("[extensions]\n", f"[extensions]\n{make_up}\n")
    (course.root / POLICY_FILE).write_text(policy, encoding="utf-8")
    write_canvas_files(course.root, student_ids, sample)
    for assignment in OTHER_ASSIGNMENTS:
        record_results(course, assignment, student_ids, sample)
    return course


def measure_command(directory, command, *, check=True):
    """Run a command, and return its processor seconds and its peak memory in MB."""
    arguments = [Path(sys.executable).with_name("inferlab"), *command.split()]
    with subprocess.Popen(
        arguments, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status and check:
        sys.exit(f"inferlab {command} failed: {output}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)


def time_command(course, command):
    start = time.perf_counter()
    cpu_seconds, _ = measure_command(course.root, command)
    seconds = time.perf_counter() - start
    verdict = "met" if seconds < TARGET_SECONDS else "MISSED"
    print(f"{command:<72}{seconds:>7.1f}{cpu_seconds:>11.1f}  {verdict}", flush=True)
    return seconds < TARGET_SECONDS


def main(directory, student_count):
    student_ids = [f"simulated{number:04}" for number in range(1, student_count + 1)]
    sample = grade_sample(directory / "sample")
    course = create_term(directory / "course", student_ids, sample)
    print(
        f"{student_count:,} students, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; "
        f"target {TARGET_SECONDS} s"
    )
    print(f"{'inferlab':<72}{'seconds':>7}{'processor':>11}")
    targets_met = [
        time_command(course, "collect hw09 canvas.zip --roster canvas.csv") for _ in ("new", "again")
    ]
    record_results(course, "hw09", student_ids, sample)
    commands = [
        "export hw09 --output out.csv",
        "export hw09 --into canvas.csv --output out.csv",
        "report hw09",
        "export --output out.csv",
        "export --final --into canvas.csv --output out.csv",
        "report",
    ]
    return all(targets_met + [time_command(course, command) for command in commands])


def write_group_term_files(course, student_ids, sample):
    """Write a Canvas download of pairs, its group set, tables to import, and a policy with exceptions."""
    group_rows, table_rows = ["name,canvas_user_id,login_id,sections,group_name"], ["Login,Mark,Submitted at"]
    with zipfile.ZipFile(course.root / "canvas.zip", "w", zipfile.ZIP_DEFLATED) as zip_file:
        for index, student_id in enumerate(student_ids):
            number, team = index + 1, f"team{index // 2}"
            group_rows.append(f'"{number}, Simulated",{number},{student_id},S{index % 8},{team}')
            table_rows.append(f"{student_id},{index % 21},2020-01-02 {index // 120:02}:{index // 2 % 60:02}")
            if index % 2 == 0:
                zip_file.writestr(
                    f"{team}_{number}_{number + 9000}_hw09.ipynb", sample[index // 2 % len(sample)][1]
                )
    policy_lines = [
        'timezone = "America/New_York"',
        f"dropped = {student_ids[::20]}",
        "groups.all = { assignments = ['hw09', 'project'], weight = 100, late_days = 2, late_penalty = 10 }",
        "due.hw09 = 2020-01-01",
        *(f"extra_time.all.{student_id} = '2 days'" for student_id in student_ids[1::20]),
        *(
            f"overrides.{student_id} = {{ percent = 90, reason = 'Appeal.' }}"
            for student_id in student_ids[2::20]
        ),
    ]
    for name, lines in {"groups.csv": group_rows, "table.csv": table_rows, POLICY_FILE: policy_lines}.items():
        (course.root / name).write_text("\n".join(lines), encoding="utf-8")


def measure_group_term(directory, student_count, sample):
    student_ids = [f"simulated{number:04}" for number in range(1, student_count + 1)]
    course = create_course_of_hw09_copies(directory, ["hw09"])
    write_group_term_files(course, student_ids, sample)
    collect = "collect hw09 canvas.zip --roster groups.csv"
    usage_by_command = {collect: measure_command(course.root, collect)}
    partner_ids = {first: [second] for first, second in batched(student_ids, 2, strict=True)}
    record_results(course, "hw09", list(partner_ids), sample, partner_ids)
    write_autograded_files(course, list(partner_ids), sample)
    commands = [
        "import-scores project table.csv --column Mark --max-score 20",
        "import-times hw09 table.csv",
        "export hw09 --by-question --output questions.csv",
        "export --final --output final.csv",
    ]
    return usage_by_command | {command: measure_command(course.root, command) for command in commands}


def compare_growth(directory):
    sample = grade_sample(directory / "sample")
    small, large = (
        measure_group_term(directory / str(count), count, sample) for count in GROWTH_STUDENT_COUNTS
    )
    small_cost, large_cost = (count * math.log(count) for count in GROWTH_STUDENT_COUNTS)
    max_ratio, targets_met = large_cost / small_cost, []
    print(
        f"Processor seconds, start-up included; target: a ratio under {max_ratio:.1f}, in {MAX_MEGABYTES} MB"
    )
    print(f"{'inferlab':<64}{GROWTH_STUDENT_COUNTS[0]:>7}{GROWTH_STUDENT_COUNTS[1]:>7}{'ratio':>7}{'MB':>7}")
    for command, (small_seconds, _) in small.items():
        seconds, megabytes = large[command]
        ratio = seconds / small_seconds
        targets_met.append(ratio <= max_ratio and megabytes < MAX_MEGABYTES)
        verdict = "met" if targets_met[-1] else "MISSED"
        print(f"{command:<64}{small_seconds:>7.1f}{seconds:>7.1f}{ratio:>7.1f}{megabytes:>7.0f}  {verdict}")
    return all(targets_met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=2000)
    parser.add_argument("--keep", type=Path, help="a new directory in which to build and leave the course")
    parser.add_argument("--growth", action="store_true", help="compare 200 students with 2,000")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = options.keep or Path(temporary_directory)
        sys.exit(not (compare_growth(directory) if options.growth else main(directory, options.students)))
