"""JupyterLab as a student needs it. Installing the package enables this module as a server extension."""

import os
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy from jinja2 import ChoiceLoader, DictLoader

from inferlab.homework.workspace import START_PAGE

# Enables this extension. Hides nbgrader's menu, whose pages fail without a course or an exchange, and
# JupyterLab's announcements, which use the network.
CONFIG_DIRECTORY = Path(__file__).with_name("jupyter_config")
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


def run_jupyterlab(workspace: Path, jupyter_args: Sequence[str] = ()) -> int:
    """Run JupyterLab in ``workspace``, in place of this process. On Windows, return its exit status."""
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{START_PAGE}"]
    if os.name != "nt":  # by default it may be a login shell, which resets PATH
        shell = shlex.quote(os.environ.get("SHELL") or "sh")
        command.append(f"--ServerApp.terminado_settings=shell_command={shell}")
    command += jupyter_args
    if os.name != "nt":  # JupyterLab takes over the process, so that no signal can leave it running alone
        os.chdir(workspace)
        os.execve(sys.executable, command, _build_environment())
    with subprocess.Popen(command, cwd=workspace, env=_build_environment()) as lab:
        while lab.poll() is None:
            try:
                lab.wait()
            except KeyboardInterrupt:  # JupyterLab received SIGINT too, and asks whether to stop
                continue
    return lab.returncode


def _build_environment() -> dict[str, str]:
    """``inferlab`` is among this Python's scripts or, after ``pip install --user``, the user's."""
    user_scripts = sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))
    search_paths = {
        "PATH": [sysconfig.get_path("scripts"), os.environ.get("PATH"), user_scripts],
        "JUPYTER_CONFIG_PATH": [os.environ.get("JUPYTER_CONFIG_PATH"), str(CONFIG_DIRECTORY)],
    }
    return os.environ | {name: os.pathsep.join(filter(None, paths)) for name, paths in search_paths.items()}


def _save_widgets_as_images(model: dict[str, Any], **arguments: object) -> None:
    """Save only the static image of a lesson's widget, which cannot be shown once its kernel ends."""
    if model.get("type") == "notebook":
        for cell in (model.get("content") or {}).get("cells", []):
            for output in cell.get("outputs", []):
                if output.get("metadata", {}).get("inferlab", {}).get("has_still"):
                    output["data"].pop(WIDGET_MIME_TYPE, None)


def _add_fragment_script(environment: Any) -> None:
    """Make a feedback page's link to a lesson's section scroll to that section."""
    page, _, _ = environment.loader.get_source(environment, "index.html")
    script = Path(__file__).with_name("follow_fragment.js").read_text(encoding="utf-8")
    page = page.replace("</body>", f"<script>{script}</script></body>")
    environment.loader = ChoiceLoader([DictLoader({"index.html": page}), environment.loader])


def _load_jupyter_server_extension(server: Any) -> None:
    """Jupyter requires this. The hook waits for the start, as Jupytext replaces the contents manager."""


async def _start_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(_save_widgets_as_images)
    if environment := server.web_app.settings.get("lab_jinja2_env"):
        _add_fragment_script(environment)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]
