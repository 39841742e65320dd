"""The home page, and an assignment's way from upload to export in the web app."""

import html
import io
import os
import re
import time
import zipfile

import psutil
import pytest
from playwright.sync_api import expect

from inferlab.web.background import snapshots
from inferlab.web.background.jobs import RETENTION_SECONDS, create_job, list_jobs
from support.classroom import CANVAS_GRADES, grade_manually, make_submission, read_export, run_cli, write_zip
from support.web import TIMEOUT_SECONDS, assert_accessible, create_client, open_page, run_job, run_server


def get_text(response):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def download_output(client, job_page):
    return client.get(re.search(r'href="([^"]*/outputs/[^"]*)"', job_page.text)[1]).data


def make_upload(content, name):
    return io.BytesIO(content.encode() if isinstance(content, str) else content), name


def test_instructor_collects_grades_and_exports_in_browser(released_course, browser, tmp_path):
    course, timeout = released_course, TIMEOUT_SECONDS * 1000
    (tmp_path / "grades.csv").write_text(CANVAS_GRADES, encoding="utf-8")
    files = {
        "ahnsimulated_101_9001_hw01.ipynb": make_submission(course, "hw01", "ahn"),
        "cruzsimulated_555_9003_hw01.ipynb": make_submission(course, "hw01", "cruz", a1="mean = -1"),
    }
    with run_server(course) as server:
        page = open_page(browser, course, server)
        page.locator("tr", has_text="hw01").get_by_role("link", name="Collect").click()
        page.set_input_files("#download", write_zip(tmp_path / "canvas.zip", files))
        page.set_input_files("#roster", tmp_path / "grades.csv")
        page.get_by_role("button", name="Upload and collect").click()
        page.get_by_label(re.compile("555.*not on the roster")).fill("cruz")
        assert course.list_submitters("hw01") == ["ahn"]
        assert_accessible(page)
        page.get_by_role("button", name="Match and collect").click()
        expect(page.get_by_role("status")).to_contain_text("1 new", timeout=timeout)

        page.get_by_role("button", name="Grade").click()
        expect(page.get_by_role("status")).to_contain_text("Ran 2 of 2", timeout=timeout)
        assert page.request.get(f"{page.url}/progress").json()["done_count"] == 2
        page.get_by_role("link", name="Assignments").first.click()
        expect(page.locator("tr", has_text="hw01")).to_contain_text("2 to mark")
        assert_accessible(page)

        grade_manually(course, "hw01", {"ahn": 2, "cruz": 0.5})
        page.reload()
        page.get_by_role("link", name="Return grades").click()
        expect(page.locator("#grades tr", has_text="cruz")).to_contain_text("4.5 / 10")
        page.get_by_label("Filter the students").fill("CRUZ")
        expect(page.locator("#grades tbody tr:visible")).to_have_count(1)
        assert_accessible(page)
        page.set_input_files("#grade-file", tmp_path / "grades.csv")
        page.get_by_role("button", name="Fill in the grade file").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download hw01-upload.csv").click()
        assert "cruz,B,4.50" in download.value.path().read_text(encoding="utf-8-sig")

        page.get_by_role("link", name="Back to hw01").click()
        page.get_by_role("button", name="Class report").click()
        report_row = page.frame_locator("iframe").locator("#students tr", has_text="cruz")
        expect(report_row).to_contain_text("4.5", timeout=timeout)
        page.get_by_role("link", name="Students").click()
        assert_accessible(page)
        grade_manually(course, "hw01", {"cruz": None})  # "needs marking" is the widest state
        page.set_viewport_size({"width": 744, "height": 1133})  # the narrowest common tablet
        page.reload()
        expect(page.locator("#term-grades")).to_contain_text("needs marking")
        assert page.get_by_label("Term grades").evaluate("card => card.scrollWidth - card.clientWidth") == 0


def test_exports_equal_those_of_the_commands(graded_course):
    client = create_client(graded_course)
    for path, arguments in {"/assignments/hw01/table": "hw01", "/term/table": "--final"}.items():
        run_cli(graded_course, f"export {arguments} --output expected.csv")
        expected = (graded_course.root / "expected.csv").read_bytes()
        assert download_output(client, run_job(client, path)) == expected

    run_cli(graded_course, "export hw01 --feedback --output expected.zip")
    feedback = download_output(client, run_job(client, "/assignments/hw01/feedback"))
    with zipfile.ZipFile(graded_course.root / "expected.zip") as expected_zip:
        assert zipfile.ZipFile(io.BytesIO(feedback)).namelist() == expected_zip.namelist() != []


def test_roster_page_shows_exported_term_grades(graded_course):
    text = get_text(create_client(graded_course).get("/students"))
    for student_id in ("ahn", "bjork", "egan"):
        percent = float(read_export(graded_course, "--final")[student_id]["score"])
        assert re.search(rf"{student_id} [^%]*% [– ]*{percent:.2f}%", text)


def test_roster_upload_adds_students(released_course):
    client = create_client(released_course)
    page = run_job(client, "/students", roster=make_upload(CANVAS_GRADES, "../../my grades.csv"))
    assert "The course has 7 students." in page.text
    assert "bjork" in client.get("/students").text


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (None, "week 1.zip is not a complete zip file"),
        ({"../ahn/hw01.ipynb": "x"}, "week 1.zip holds '../ahn/hw01.ipynb'"),
        ({"ahn/hw01.ipynb": bytes(100_000_001)}, "over the limit of 100 MB for one submission"),
    ],
    ids=["not a zip", "outside path", "too large"],
)
def test_invalid_upload_is_explained_and_deleted(released_course, tmp_path, entries, expected):
    client = create_client(released_course)
    content = write_zip(tmp_path / "in.zip", entries).read_bytes() if entries else b"text"
    page = run_job(client, "/assignments/hw01/collect", download=make_upload(content, "week 1.zip"))
    assert expected in get_text(page) and str(released_course.root) not in page.text
    assert not released_course.list_submitters("hw01")
    assert not list_jobs(released_course)[0].upload_directory.exists()


def test_killed_job_is_reported_by_a_restarted_server(graded_course):
    previous_children = set(psutil.Process().children())
    location = create_client(graded_course).post("/assignments/hw01/grade", data={"force": "on"}).location
    (worker,) = set(psutil.Process().children()) - previous_children
    worker.suspend()
    client = create_client(graded_course)
    assert "Running: Grade hw01" in get_text(client.get("/"))
    assert client.post("/assignments/hw01/grade", data={"force": "on"}).location == location
    worker.kill()
    while client.get(f"{location}/progress").json["is_running"]:
        time.sleep(0.05)
    assert "The job stopped before it finished" in client.get(location).text


def test_expired_jobs_are_deleted(released_course):
    recent, expired = create_job(released_course), create_job(released_course)
    for job in (recent, expired):
        job.output_directory.mkdir(parents=True)
    os.utime(expired.directory, (0, time.time() - RETENTION_SECONDS - 1))
    create_job(released_course)
    assert list_jobs(released_course) == [recent]


def test_large_term_is_refreshed_in_background(graded_course, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_INLINE_SUBMISSIONS", 2)
    client = create_client(graded_course)

    def wait_for_refresh():
        while "data-refreshing" in (response := client.get("/?poll")).text:
            time.sleep(0.1)
        return get_text(response)

    assert "Reading the gradebook" in client.get("/").text
    assert "4 graded 1 to mark 1 not gradable" in wait_for_refresh()
    grade_manually(graded_course, "hw01", {"cruz": 1})
    assert re.search("Updating the figures.*4 graded 1 to mark", get_text(client.get("/")))
    assert "5 graded 1 not gradable" in wait_for_refresh()


def test_invalid_policy_is_shown_and_marking_goes_on(graded_course):
    (graded_course.root / "policy.toml").write_text("timezone = America", encoding="utf-8")
    assert "policy.toml" in create_client(graded_course).get("/").text
    marker_text = get_text(create_client(graded_course, "Marker A").get("/"))
    assert "hw01" in marker_text and "policy.toml" not in marker_text
