"""Sets up a checkout, with nothing but Python and pip, and runs something in it.

python3 run.py demo    or any other inferlab command
python3 run.py test    the tests; further arguments go to pytest
python3 run.py lint    ruff, mypy and the import rules
python3 run.py site    the lessons and the manual as a static site, in site/
"""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"


def run_or_exit(*command: str, cwd: Path = ROOT) -> None:
    if status := subprocess.call(command, cwd=cwd):
        sys.exit(status)


def run_in_venv(*command: str, cwd: Path = ROOT) -> None:
    """Run a command in .venv, which uv first synchronizes with the lock file."""
    if not shutil.which("uv", path=TOOLS / "bin"):
        run_or_exit(
            sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", str(TOOLS), "uv"
        )
    uv = str(shutil.which("uv", path=TOOLS / "bin"))
    run_or_exit(uv, "run", "--frozen", "--project", str(ROOT), *command, cwd=cwd)


def install_browser() -> None:
    """Install Chromium: Debian's if we may install it, or else Playwright's own."""
    if shutil.which("chromium"):
        return
    is_root = sys.platform == "linux" and os.geteuid() == 0
    if is_root and platform.freedesktop_os_release()["ID"] == "debian":
        run_or_exit("apt-get", "update", "-qq")
        run_or_exit("apt-get", "install", "-y", "-qq", "chromium")
    else:
        run_in_venv("playwright", "install", *(["--with-deps"] if is_root else []), "chromium")


def main(task: str = "--help", *arguments: str) -> None:
    if task == "test":
        install_browser()
        options = "-n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder"
        run_in_venv("pytest", *options.split(), *arguments)
    elif task == "lint":
        for command in ("ruff check", "ruff format --check", "mypy", "lint-imports"):
            run_in_venv(*command.split())
    elif task == "site":
        run_in_venv("python", "docs/site/build.py", *arguments)
    else:
        run_in_venv("--no-dev", "inferlab", task, *arguments, cwd=Path.cwd())
        if task == "demo" and not shutil.which("inferlab"):
            print(f"Until you install it, type `inferlab` as `python3 {shlex.quote(str(ROOT / 'run.py'))}`.")


if __name__ == "__main__":
    main(*sys.argv[1:])
