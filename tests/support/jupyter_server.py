"""A real JupyterLab on loopback."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

TIMEOUT_SECONDS = 180  # a busy machine is slow to start a server and a kernel
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LanguageServerManager.autodetect=False",  # or it runs npm
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


@contextmanager
def run_jupyter_server(directory, page, start=(sys.executable, "-m", "jupyterlab")):
    """Start a server that shares no settings with the user's, log the page in, and yield the address."""
    with tempfile.TemporaryDirectory() as home:
        variable_names = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
        environment = os.environ | {name: str(Path(home, name)) for name in variable_names}
        token, runtime = secrets.token_hex(), Path(home, "JUPYTER_RUNTIME_DIR")
        options = [*OPTIONS, f"--IdentityProvider.token={token}"]
        process = subprocess.Popen([*start, *options], cwd=directory, env=environment)
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while not any(runtime.glob("jpserver-*-open.html")):  # written after the file that holds the port
                assert process.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            address = (
                f"http://127.0.0.1:{json.loads(next(runtime.glob('jpserver-*.json')).read_bytes())['port']}"
            )
            page.set_default_timeout(TIMEOUT_SECONDS * 1000)
            # This sets the page's cookie without loading JupyterLab.
            page.request.get(f"{address}/?token={token}", timeout=TIMEOUT_SECONDS * 1000)
            yield address
        finally:
            process_tree = [
                *psutil.Process(process.pid).children(recursive=True),
                psutil.Process(process.pid),
            ]
            for tree_process in process_tree:
                with suppress(psutil.NoSuchProcess):
                    tree_process.kill()
            process.wait()
