"""Commands that create a course directory: demo and init."""

import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from inferlab.cli.authoring import simulate_class
from inferlab.cli.grading import grade_and_summarize
from inferlab.cli.output import create_progress_reporter
lazy from inferlab.authoring.release import release_assignment
lazy from inferlab.cli.lazy_imports import import_nbgrader_lazily
lazy from inferlab.common.deferred_imports import defer_numpy_tools
lazy from inferlab.course.creation import create_course
lazy from inferlab.course.reports.report import write_report
lazy from inferlab.coursedir.course import Course

app = Typer()

DEMO_ASSIGNMENT, DEMO_STUDENT_COUNT = "hw09", 30


@app.command("demo")
def run_demo(directory: Annotated[Path, Argument(metavar="[DIR]")] = Path("inferlab-demo")) -> None:
    """Create a course, grade a simulated class, and list the pages to open."""
    run_init(directory)
    course = Course.find(directory)
    student_ids = simulate_class(course, DEMO_ASSIGNMENT, DEMO_STUDENT_COUNT, perfect=False)
    grade_and_summarize(course, DEMO_ASSIGNMENT, isolation="preferred")  # simulated submissions are trusted
    print("\nOpen these in a browser:")
    feedback_directory = course.get_directory("feedback", student_ids[0], DEMO_ASSIGNMENT)
    print(f"  a student's feedback  {feedback_directory / DEMO_ASSIGNMENT}.html")
    print(f"  the class report      {write_report(course, DEMO_ASSIGNMENT)}")
    print("To read the lessons, run `inferlab lab`.")
    print(
        f"To mark the written answers in the web app:\n  cd {shlex.quote(str(directory))}\n  inferlab serve"
    )


@app.command("init")
def run_init(
    directory: Annotated[Path, Argument(metavar="DIR")],
    earlier_directory: Annotated[
        Path | None, Option("--from", metavar="COURSE", help="Copy this course, without its students.")
    ] = None,
) -> None:
    """Start a term: copy the course, give it a new seed, and release its assignments."""
    defer_numpy_tools()
    course = create_course(directory, Course.find(earlier_directory) if earlier_directory else None)
    assignments = course.list_assignments()
    with nullcontext() if earlier_directory else import_nbgrader_lazily():
        for assignment in create_progress_reporter("Releasing")(assignments, len(assignments)):
            release_assignment(course, assignment)
    print(f"Started a course in {course.root}, with {len(assignments)} assignments in release/.")
