"""Fixtures that several groups of tests share."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

pytest_plugins = [
    "support.course_fixtures",
    "support.marking_fixtures",
    "support.process_startup",
    "support.quiz_fixtures",
    "support.timeout",
]
DISABLED_FEATURES = [
    # Chromium renders the address bar's popups for each new context, which takes over a second.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),
    # Our list replaces Playwright's. These of its entries affect navigation or background requests.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "AvoidCorsURLLoaderRestartOnRedirect", "PaintHolding"),
    *("DestroyProfileOnBrowserClose", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "AimEnabled"),
    *("LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "PreconnectToSearch"),
]


@pytest.fixture(scope="module")
def browser():
    """A headless Chromium: the one on the PATH if there is one, else Playwright's own.

    It lasts for one module only, because Playwright holds this thread's event loop while it is open.
    """
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[f"--disable-features={','.join(DISABLED_FEATURES)}"],
        )
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def without_fork(tmp_path_factory):
    """Environment variables under which Python has no fork, and so no sandbox, as on Windows."""
    directory = tmp_path_factory.mktemp("without_fork")
    code = "import os\ndel os.fork, os.forkpty, os.sched_getaffinity\nos.process_cpu_count = os.cpu_count\n"
    (directory / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(directory)}


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)
    # The slowest files start first, so that no worker is left with one while the others are idle.
    slow_paths = {item.path for item in items if any(map(item.get_closest_marker, ("slow", "browser")))}
    items.sort(key=lambda item: item.path not in slow_paths)
