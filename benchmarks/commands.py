"""Time every command and every page of the web app: python benchmarks/commands.py

The commands that do not depend on the class run on the shipped course. The others, and the pages, run on the
finished term of term.py, with 30 and with 2,000 students. grading.py and practice.py time their own commands.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from term import create_term, grade_sample, measure_command, record_results, write_autograded_files

from support.web import run_server

COURSE_COMMANDS = [
    *("--help", "status", "release", "update", "kit ../kit", "gradescope hw09", "lab --version"),
    *("audit hw09 --variants 20", "simulate hw09", "solutions hw09 --now", "new quiz"),
]
COLLECTION_COMMANDS = ["roster canvas.csv", "collect hw09 canvas.zip --roster canvas.csv"]
TERM_COMMANDS = [
    *("status", "release", "init ../next --from .", "make-up final simulated0001"),
    "import-times hw09 table.csv",
    "import-scores project table.csv --column Mark --max-score 20",
    *("export hw09", "export hw09 --by-question", "export hw09 --into canvas.csv"),
    *("export hw09 --feedback --output feedback.zip", "export", "export --final", "report hw09", "report"),
]
HW09_PAGES = [
    *("", "/flags", "/questions", "/review", "/changes", "/students", "/students/simulated0001"),
    *("/students/simulated0001/feedback/hw09", "/questions/hw09/q1a/groups", "/questions/hw09/q3d/"),
]


def time_commands(directory, commands):
    """Return each command's wall and processor seconds."""
    times = {}
    for command in commands:
        start = time.perf_counter()
        # With so few variants, one borderline p-value fails an audit, whatever the time that it takes.
        cpu_seconds, _ = measure_command(directory, command, check=not command.startswith("audit"))
        times[command] = time.perf_counter() - start, cpu_seconds
    return times


def time_pages(course):
    """Return each page's seconds until it is first shown, and until its figures are up to date."""
    opener, start = build_opener(ProxyHandler({}), HTTPCookieProcessor()), time.perf_counter()
    with run_server(course) as server:
        times = {"serve": (time.perf_counter() - start,) * 2}

        def load_page(path, label):
            start = time.perf_counter()
            page, shown = opener.open(server.url + path).read().decode(), time.perf_counter()
            while "data-refreshing" in page:
                time.sleep(0.1)
                page = opener.open(f"{server.url}{path.partition('?')[0]}?poll").read().decode()
            times[label] = shown - start, time.perf_counter() - start
            return page

        load_page(server.instructor_link.removeprefix(server.url), "/")
        for path in ["/students", "/team", *(f"/assignments/hw09{page}" for page in HW09_PAGES)]:
            page = load_page(path, path)
        answer_path = re.search(r'href="([^"]*/answers/\w+)', page)[1]
        for suffix in ("", "/notebook"):
            load_page(answer_path + suffix, f"{path}answers/ID{suffix}")
    return times


def time_term(directory, student_count, sample):
    student_ids = [f"simulated{number:04}" for number in range(1, student_count + 1)]
    course = create_term(directory / "course", student_ids, sample)
    rows = ["Login,Mark,Submitted at", *(f"{name},15,2020-01-01 12:00" for name in student_ids)]
    (course.root / "table.csv").write_text("\n".join(rows), encoding="utf-8")
    times = time_commands(course.root, COLLECTION_COMMANDS)
    record_results(course, "hw09", student_ids, sample)
    write_autograded_files(course, student_ids, sample)
    return times | time_commands(course.root, TERM_COMMANDS), time_pages(course)


def print_table(title, headers, *columns):
    print(f"\n{title:<62}" + "".join(f"{header:>12}" for header in headers))
    for label in columns[0]:
        print(f"{label:<62}" + "".join(f"{s:>12.2f}" for times in columns for s in times[label]), flush=True)


def main(directory, student_counts):
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; times in seconds")
    times = time_commands(directory, ["demo", "init course"])
    print_table(
        "Shipped course", ["wall", "CPU"], times | time_commands(directory / "course", COURSE_COMMANDS)
    )
    sample = grade_sample(directory / "sample")
    commands, pages = zip(*(time_term(directory / str(n), n, sample) for n in student_counts), strict=True)
    print_table("Term", [f"{n} {unit}" for n in student_counts for unit in ("wall", "CPU")], *commands)
    print_table("Page", [f"{n} {unit}" for n in student_counts for unit in ("shown", "fresh")], *pages)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, nargs="+", default=[30, 2000])
    parser.add_argument("--keep", type=Path, help="an empty directory in which to leave the courses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(options.keep or Path(temporary_directory), options.students)
