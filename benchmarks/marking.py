"""Time the web app's next answer against the formgrader's next submission: python benchmarks/marking.py

Thirty simulated submissions of hw09 are graded, then copied to make classes of 200 and 2,000. Chromium times
each step from the key press or click until the next answer can be marked. Ours includes saving a score. The
formgrader's includes neither a save nor typesetting, since its MathJax is on a CDN and the browser is
offline. It exits with 1 if a goal is missed.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from term import OTHER_ASSIGNMENTS, create_course_of_hw09_copies, record_results

from inferlab.authoring.simulate import simulate_submissions
from inferlab.common.submission_files import compute_directory_signature
from inferlab.coursedir.course import Course
from inferlab.engine.result import SubmissionResult
from inferlab.grading.batch import grade_assignment
from inferlab.storage.gradebook import Gradebook
from inferlab.storage.recording import Recorder
from support.jupyter_server import run_jupyter_server
from support.web import LAPTOP_VIEWPORT, open_page, run_server

ASSIGNMENT, WRITTEN_QUESTION = "hw09", "q3d"
SAMPLE_SIZE, CLASS_SIZES = 30, (200, 2000)
ANSWER_COUNT, FORMGRADER_COUNT, WARM_UP_COUNT = 40, 8, 2
MIN_SPEEDUP = 10
MAX_SLOWDOWN = 1.15  # "no slower" for the large class, allowing for the noise of a median
MAX_MEGABYTES = 500
OFFLINE_OPTION = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
RECORD_START_SCRIPT = """
for (const type of ["keydown", "mouseup"])
  addEventListener(type, () => sessionStorage.start = Date.now(), true)
"""
ANSWER_ID = "document.querySelector('#grade-form')?.dataset.answerId"
SUBMISSION_ID = "window.formgrader?.grades?.loaded && formgrader.comments.loaded && location.pathname"


def copy_class(sample_course, directory, student_count):
    """Return a copy of the graded sample, with its submissions repeated under new student ids."""
    course = Course.find(shutil.copytree(sample_course.root, directory))
    sample_ids = course.list_submitters(ASSIGNMENT)
    with Gradebook(course) as gradebook:
        recorder = Recorder(gradebook, ASSIGNMENT)
        for index in range(len(sample_ids), student_count):
            original_id, student_id = sample_ids[index % len(sample_ids)], f"copy{index:04}"
            submitted, autograded = (
                shutil.copytree(
                    course.get_directory(step, original_id, ASSIGNMENT),
                    course.get_directory(step, student_id, ASSIGNMENT),
                    copy_function=os.link,
                )
                for step in ("submitted", "autograded")
            )
            result = replace(SubmissionResult.load(autograded), student=student_id)
            result.save(autograded)
            recorder.record(result, compute_directory_signature(submitted))
    return course


def add_other_assignments(course):
    student_ids = course.list_submitters(ASSIGNMENT)
    directories = [course.get_directory("autograded", name, ASSIGNMENT) for name in student_ids[:SAMPLE_SIZE]]
    sample = [(SubmissionResult.load(directory), b"") for directory in directories]
    for assignment in OTHER_ASSIGNMENTS:
        record_results(course, assignment, student_ids, sample)


def time_step(page, id_expression, act):
    """Return the milliseconds from ``act``'s last input event until ``id_expression`` changes."""
    previous_id = page.wait_for_function(id_expression).json_value()
    act()
    script = f"old => (id => id && id !== old)({id_expression}) && Date.now() - sessionStorage.start"
    return page.wait_for_function(script, arg=previous_id).json_value()


def time_next_answer(page):
    page.keyboard.press("f")
    return time_step(page, ANSWER_ID, lambda: page.keyboard.press("Enter"))


def time_formgrader(browser, course):
    page = browser.new_page(viewport=LAPTOP_VIEWPORT)
    page.add_init_script(RECORD_START_SCRIPT)
    with run_jupyter_server(course.root, page) as address:
        page.goto(f"{address}/formgrader/gradebook/{ASSIGNMENT}/{ASSIGNMENT}")
        page.click("a[href*='/submissions/']")
        times = [
            time_step(page, SUBMISSION_ID, lambda: page.click("li.next a"))
            for _ in range(WARM_UP_COUNT + FORMGRADER_COUNT)
        ]
        page.close()
    return statistics.median(times[WARM_UP_COUNT:])


def time_home_page(page, server):
    """Return the milliseconds until the page is shown, and until its figures are up to date."""
    start = time.perf_counter()
    page.goto(server.url)
    shown = time.perf_counter()
    page.wait_for_selector("[data-refreshing]", state="detached")
    return 1000 * (shown - start), 1000 * (time.perf_counter() - start)


def read_peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def measure_web_app(browser, courses):
    """Return each course's row of figures. The courses alternate, so that they share the machine's noise."""
    with ExitStack() as stack:
        servers = [stack.enter_context(run_server(course)) for course in courses]
        pages = [open_page(browser, *pair, bypass_csp=True) for pair in zip(courses, servers, strict=True)]
        for page, server in zip(pages, servers, strict=True):
            page.wait_for_selector("[data-refreshing]", state="detached")
            page.add_init_script(RECORD_START_SCRIPT)
            page.goto(f"{server.url}/assignments/{ASSIGNMENT}/questions/{ASSIGNMENT}/{WRITTEN_QUESTION}/")
            page.keyboard.press("m")
            page.wait_for_selector("#grade-form")
        rounds = [list(map(time_next_answer, pages)) for _ in range(WARM_UP_COUNT + ANSWER_COUNT)]
        medians = map(statistics.median, zip(*rounds[WARM_UP_COUNT:], strict=True))
        rows = []
        for page, server, median in zip(pages, servers, medians, strict=True):
            home_times = time_home_page(page, server)
            for path in (f"/assignments/{ASSIGNMENT}", "/students"):
                page.goto(server.url + path)
                page.wait_for_selector("[data-refreshing]", state="detached")
            rows.append((median, *home_times, read_peak_megabytes(server.process)))
            page.context.close()
        return rows


def main(directory, whole_term):
    names = [ASSIGNMENT, *OTHER_ASSIGNMENTS] if whole_term else [ASSIGNMENT]
    sample_course = create_course_of_hw09_copies(directory / "sample", names)
    list(simulate_submissions(sample_course, ASSIGNMENT, SAMPLE_SIZE))
    grade_assignment(sample_course, ASSIGNMENT, isolation="preferred")
    courses = [copy_class(sample_course, directory / str(size), size) for size in CLASS_SIZES]
    for course in courses if whole_term else []:
        add_other_assignments(course)
    return report_figures(courses)


def report_figures(courses):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[OFFLINE_OPTION])
        rows = measure_web_app(browser, courses)
        peer_times = [time_formgrader(browser, course) for course in courses]
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; times in ms")
    headers = ["students", "formgrader", "inferlab", "ratio", "home page", "up to date", "server MB"]
    print("".join(f"{header:>12}" for header in headers))
    speedups = [peer_time / row[0] for peer_time, row in zip(peer_times, rows, strict=True)]
    for size, peer_time, speedup, (median, *rest) in zip(
        CLASS_SIZES, peer_times, speedups, rows, strict=True
    ):
        print(f"{size:>12,}{peer_time:>12.0f}{median:>12.0f}{speedup:>12.1f}", *(f"{x:>11.0f}" for x in rest))
    slowdown = rows[-1][0] / rows[0][0]
    goals = {
        f"At least {MIN_SPEEDUP} times as fast": min(speedups) >= MIN_SPEEDUP,
        f"No slower with the large class ({slowdown:.2f}, at most {MAX_SLOWDOWN})": slowdown <= MAX_SLOWDOWN,
        f"Server under {MAX_MEGABYTES} MB": max(row[-1] for row in rows) < MAX_MEGABYTES,
    }
    for goal, is_met in goals.items():
        print(f"{goal}: {'met' if is_met else 'MISSED'}")
    return all(goals.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--term", action="store_true", help="add 16 graded assignments")
    parser.add_argument("--keep", type=Path, help="a new directory in which to build and leave the courses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        sys.exit(not main(options.keep or Path(temporary_directory), options.term))
