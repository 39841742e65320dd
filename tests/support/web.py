"""Clients, a server and an accessibility check for tests of the web app."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass

from axe_playwright_python.sync_playwright import Axe

from inferlab.web.accounts import AccountStore
from inferlab.web.app import create_app

TIMEOUT_SECONDS = 180
LAPTOP_VIEWPORT = {"width": 1366, "height": 820}
TABLET_VIEWPORT = {"width": 820, "height": 1100}
# Axe.run would compile axe again for each call, and serialize the results of every rule that passed.
FIND_VIOLATIONS = 'axe.run({resultTypes: ["violations"]}).then(results => results.violations)'


def create_link_token(course, marker=None):
    store = AccountStore(course)
    return store.create_marker_link(marker) if marker else store.create_instructor_link()


def create_client(course, marker=None, app=None):
    """Return a test client that sends the CSRF token, signed in as the instructor or as a new `marker`."""
    client = (app or create_app(course)).test_client()
    client.get("/", query_string={"token": create_link_token(course, marker)})
    page = client.get("/no-such-page").text
    client.environ_base["HTTP_X_CSRF_TOKEN"] = re.search(r'name="csrf-token" content="(\w+)"', page)[1]
    return client


def run_job(client, path, **fields):
    """Submit a form that starts a background job, and return the job's page once it has ended."""
    response = client.post(path, data=fields)
    assert response.status_code == 303, response.text
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while client.get(f"{response.location}/progress").json["is_running"]:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return client.get(response.location)


@dataclass
class RunningServer:
    process: subprocess.Popen
    instructor_link: str

    @property
    def url(self):
        return self.instructor_link.partition("/?")[0]

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])


@contextmanager
def run_server(course, *options, port=0):
    """Run `inferlab serve` on loopback. Port 0 selects a free port."""
    command = [sys.executable, "-m", "inferlab", "serve", "--no-browser", "--port", str(port), *options]
    with subprocess.Popen(command, cwd=course.root, stdout=subprocess.PIPE, text=True) as process:
        try:
            matches = (re.search(r"http\S+token=\w+", line) for line in process.stdout)
            yield RunningServer(process, next(filter(None, matches))[0])
        finally:
            process.kill()


def open_page(browser, course, server, marker=None, **context_options):
    """Return the home page in a new browser context, signed in as the instructor or as a new `marker`."""
    defaults = {"viewport": LAPTOP_VIEWPORT, "reduced_motion": "reduce"}  # a spinner would occupy a core
    page = browser.new_context(**defaults | context_options).new_page()
    page.set_default_timeout(TIMEOUT_SECONDS * 1000)
    page.goto(
        f"{server.url}/?token={create_link_token(course, marker)}" if marker else server.instructor_link
    )
    return page


def assert_accessible(page):
    """Fail if axe finds a serious or critical violation in the light or the dark theme."""
    if page.evaluate("typeof axe") == "undefined":
        page.evaluate(Axe().axe_script)
    for color_scheme in ("dark", "light"):
        page.emulate_media(color_scheme=color_scheme)
        violations = {
            violation["id"]: [node["html"] for node in violation["nodes"]]
            for violation in page.evaluate(FIND_VIOLATIONS)
            if violation["impact"] in ("serious", "critical")
        }
        assert not violations, f"{page.url} ({color_scheme}): {violations}"
