"""Times `inferlab grade` beside `nbgrader autograde` and `generate_feedback`, start-up included.

python benchmarks/grading.py          classes of 100 and of 8, on hw09 and on a course with plain asserts
python benchmarks/grading.py --sandbox default landlock none  the same, under each of these sandboxes
python benchmarks/grading.py --scale  inferlab alone on 200 and 2,000 students, with its peak memory
python benchmarks/grading.py --diagnosis [ASSIGNMENT ...]  the time that diagnosing wrong answers adds
"""

import argparse
import csv
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

from inferlab.authoring.audit import NUMERIC_KINDS
from inferlab.authoring.mistake_injection import find_answer_cell
from inferlab.common.submission_files import Files
from inferlab.coursedir.course import Course
from inferlab.coursedir.isolation import open_launcher
from inferlab.coursedir.spec_loading import load_spec
from inferlab.coursedir.term import TERM_FILE, format_term_file
from inferlab.engine.hidden_tests import NoAnswers, mark_without_kernel
from inferlab.engine.runner import RunSettings
from inferlab.engine.submission import grade_submission
from inferlab.marking.wrong_answers import NumericExplainer
from inferlab.notebooks.spec import AssignmentSpec

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support.factories import (  # noqa: E402
    make_answer_cell,
    make_course,
    make_markdown_cell,
    make_setup_cell,
    make_test_cell,
    make_written_cell,
    run_command,
)

SPEEDUP_GOALS = {("plain", 100): 40, ("hw09", 100): 30, ("plain", 8): 10, ("hw09", 8): 10}
REGRADE_GOAL, MEMORY_GOAL = 1 / 4, 1024
# Where no user namespace can be created, inferlab falls back on Landlock.
WITHOUT_NAMESPACES = (
    "unshare --map-root-user sh -c 'echo 0 > /proc/sys/user/max_user_namespaces && exec \"$@\"' sh"
)
GRADE_COMMANDS = {
    "default": "inferlab grade",
    "landlock": f"{WITHOUT_NAMESPACES} {shlex.quote(sys.executable)} -m inferlab grade",
    "none": "inferlab grade --no-sandbox",
}
BARE_EXECUTION_COMMAND = shlex.join([sys.executable, str(ROOT / "benchmarks/bare_execution.py")])
DIAGNOSIS_GOAL = 1 / 4
UNNAMED_ERROR_RATE = 0.2  # for each numeric answer
SETUP = """import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

x = np.random.default_rng(0).gamma(4, 2, size=60)"""
BOOTSTRAP = """rng = np.random.default_rng()
medians = np.median(rng.choice(x, size=(5000, x.size)), axis=1)
low, high = np.quantile(medians, [0.025, 0.975])"""
FIGURE = """fig, ax = plt.subplots()
ax.hist(medians, bins=30)
ax.set(xlabel="median", ylabel="count");"""
PLAIN_CELLS = [
    make_markdown_cell("# Waiting times\n\nEstimate the mean $\\mu$ and the median of `x`."),
    make_setup_cell("setup", SETUP),
    make_markdown_cell("Write the standard error $S / \\sqrt n$."),
    make_answer_cell("a1", "def standard_error(x):\n    return np.std(x, ddof=1) / np.sqrt(len(x))"),
    make_test_cell("q1", "assert np.isclose(standard_error([1, 2, 6]), stats.sem([1, 2, 6]))", 2),
    make_markdown_cell("Test $\\mu = 7$."),
    make_answer_cell("a2", "p = stats.ttest_1samp(x, 7).pvalue"),
    make_test_cell("q2", "assert np.isclose(p, 2 * stats.t.sf(abs(x.mean() - 7) / stats.sem(x), 59))", 2),
    make_markdown_cell("Give a bootstrap interval for the median."),
    make_answer_cell("a3", BOOTSTRAP),
    make_test_cell("q3", "assert low < np.median(x) < high < low + 6", 3),
    make_markdown_cell("Plot the bootstrap distribution."),
    make_answer_cell("a4", FIGURE),
    make_test_cell("q4", "assert ax.patches and ax.get_xlabel()", 1),
    make_markdown_cell("What does the interval mean?"),
    make_written_cell("why", "About 95% of intervals made in this way hold the true median."),
]


def prepare_course(directory: Path, assignment: str, student_count: int) -> Path:
    """Make a course with a simulated class, as a stock nbgrader course that has not been released."""
    if assignment == "plain":
        make_course(directory, ours=False, plain=PLAIN_CELLS)
    else:
        shutil.copytree(ROOT / "source" / assignment, directory / "source" / assignment)
        (directory / TERM_FILE).write_text(format_term_file({}), encoding="utf-8")
    run_command("inferlab", "simulate", assignment, "--students", student_count, cwd=directory)
    for path in list(directory.glob("submitted/*/*/*.ipynb")):  # stock nbgrader cannot grade a renamed file
        path.rename(path.with_name(f"{assignment}.ipynb"))
    shutil.rmtree(directory / ".inferlab")
    return directory


def time_commands(directory: Path, *command_lines: str) -> float:
    start = time.perf_counter()
    for command_line in command_lines:
        run_command(*shlex.split(command_line), cwd=directory)
    return time.perf_counter() - start


def read_scores(directory: Path) -> dict[str, str]:
    run_command("nbgrader", "export", cwd=directory)
    with (directory / "grades.csv").open(encoding="utf-8") as file:
        return {row["student_id"]: row["score"] for row in csv.DictReader(file)}


def compare_with_nbgrader(
    temporary_directory: Path, assignment: str, student_count: int, sandboxes: list[str]
) -> bool:
    """A class size that has no goal is only timed."""
    directory = temporary_directory / f"{assignment}-{student_count}"
    prepared_course = prepare_course(directory / "prepared", assignment, student_count)
    nbgrader_course = shutil.copytree(prepared_course, directory / "nbgrader")
    time_commands(nbgrader_course, f"nbgrader generate_assignment {assignment}")
    nbgrader_seconds = time_commands(
        nbgrader_course, f"nbgrader autograde {assignment}", f"nbgrader generate_feedback {assignment}"
    )
    assert len(list(nbgrader_course.glob("feedback/*/*/*.html"))) == student_count
    for description, option in {"once": "", "twice": "--twice"}.items() if assignment == "plain" else ():
        bare_seconds = time_commands(prepared_course, f"{BARE_EXECUTION_COMMAND} {option}")
        print(
            f"plain, {student_count} students: their code alone, run {description}, "
            f"takes {bare_seconds:.1f} s, a ratio of {nbgrader_seconds / bare_seconds:.1f}."
        )
    goal, goals_met = SPEEDUP_GOALS.get((assignment, student_count)), []
    for sandbox in sandboxes:
        course = shutil.copytree(prepared_course, directory / sandbox)
        time_commands(course, f"inferlab release {assignment}")
        grade_seconds, regrade_seconds = (
            time_commands(course, f"{GRADE_COMMANDS[sandbox]} {assignment}") for _ in range(2)
        )
        assert len(list(course.glob("feedback/*/*/*.html"))) == student_count
        # On hw09 the scores differ, because stock nbgrader gives no partial credit for a named mistake.
        assert assignment != "plain" or read_scores(course) == read_scores(nbgrader_course)
        speedup, regrade_ratio = nbgrader_seconds / grade_seconds, regrade_seconds / grade_seconds
        print(
            f"{assignment}, {student_count} students, sandbox {sandbox}: nbgrader {nbgrader_seconds:.1f} s, "
            f"inferlab {grade_seconds:.1f} s, {speedup:.1f} times as fast (goal: {goal or 'none'}). "
            f"Unchanged regrade {regrade_seconds:.2f} s, {regrade_ratio:.0%}."
        )
        goals_met += [speedup >= (goal or 0), student_count < 100 or regrade_ratio < REGRADE_GOAL]
    return all(goals_met)


def measure_at_scale(temporary_directory: Path, student_count: int) -> bool:
    directory = prepare_course(temporary_directory / str(student_count), "hw09", student_count)
    time_commands(directory, "inferlab release hw09")
    start, peak_megabytes = time.perf_counter(), 0.0
    program = Path(sys.executable).with_name("inferlab")
    grader = psutil.Popen([program, "grade", "hw09"], cwd=directory, stdout=subprocess.DEVNULL)
    while grader.poll() is None:
        with suppress(psutil.Error):  # PSS counts a shared page once, not once for each process
            processes = [grader, *grader.children(recursive=True)]
            peak_megabytes = max(
                peak_megabytes, sum(process.memory_full_info().pss for process in processes) / 2**20
            )
        time.sleep(1)
    elapsed_seconds = time.perf_counter() - start
    print(
        f"hw09, {student_count} students: {elapsed_seconds:.1f} s, "
        f"{elapsed_seconds / student_count:.3f} s each, "
        f"peak {peak_megabytes:.0f} MB."
    )
    return grader.returncode == 0 and peak_megabytes < MEMORY_GOAL


def build_wrong_submission(spec: AssignmentSpec, student_id: str, rng: random.Random) -> Files:
    """Return a submission with unnamed errors. Half are arbitrary, so that the search runs to its end."""
    edits: dict[str, str] = {}
    for test, verdicts in mark_without_kernel(spec, student_id, NoAnswers()):
        for verdict in verdicts:
            if verdict.kind in NUMERIC_KINDS and rng.random() < UNNAMED_ERROR_RATE:
                cell = find_answer_cell(spec, test, verdict.name)
                factor = rng.choice([0.5, rng.uniform(0.5, 0.95)])
                code = f"{verdict.name} = np.multiply({verdict.name}, {factor})"
                edits[cell.name] = f"{edits.get(cell.name, cell.model_source)}\n{code}"
    return spec.build_model_submission(student_id, edits)


def measure_diagnosis(assignment: str, student_count: int) -> bool:
    """Grade each submission with and without diagnosis, in alternating order and in one process."""
    course, rng = Course.find(ROOT), random.Random(0)
    spec, seconds = load_spec(course, assignment), {True: 0.0, False: 0.0}
    with open_launcher(course, spec, "preferred") as launcher:
        settings = RunSettings(launcher)
        grade_submission(spec, spec.build_model_submission("warm-up"), "warm-up", settings)
        for index in range(student_count):
            files = build_wrong_submission(spec, f"s{index}", rng)
            for is_diagnosing in (index % 2 == 0, index % 2 == 1):
                disable = patch.object(NumericExplainer, "explain", lambda *arguments: arguments[-1])
                with nullcontext() if is_diagnosing else disable:
                    start = time.perf_counter()
                    grade_submission(spec, files, f"s{index}", settings)
                    seconds[is_diagnosing] += time.perf_counter() - start
    overhead = seconds[True] / seconds[False] - 1
    print(
        f"{assignment}, {student_count} students: {seconds[False]:.1f} s without diagnosis, "
        f"{seconds[True]:.1f} s with it, {overhead:.0%} more."
    )
    return overhead < DIAGNOSIS_GOAL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--students", type=int, help="one class size, in place of 100 and 8")
    parser.add_argument("--sandbox", nargs="+", choices=GRADE_COMMANDS, default=["default"])
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--diagnosis", nargs="*", metavar="ASSIGNMENT")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        if options.diagnosis is not None:
            goals_met = [
                measure_diagnosis(name, options.students or 100) for name in options.diagnosis or ["hw09"]
            ]
        elif options.scale:
            goals_met = [
                measure_at_scale(Path(temporary_directory), student_count) for student_count in (200, 2000)
            ]
        else:
            goals_met = [
                compare_with_nbgrader(Path(temporary_directory), name, student_count, options.sandbox)
                for student_count in ([options.students] if options.students else [100, 8])
                for name in ("plain", "hw09")
            ]
        help_seconds = min(time_commands(Path(temporary_directory), "inferlab --help") for _ in range(5))
        print(f"inferlab --help: {help_seconds:.2f} s.")
    sys.exit(0 if all(goals_met) else "A goal was missed.")


if __name__ == "__main__":
    main()
