"""Runs nbgrader's command line in a new process, forked from one that has imported nbgrader."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

lazy from nbgrader.apps.nbgraderapp import main


def run_nbgrader(*arguments, cwd, status=0):
    """Like ``run_command("nbgrader", ...)``, without the two seconds of imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["nbgrader.apps.nbgraderapp"])
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output_file:
        process = context.Process(target=_run_main, args=(arguments, cwd, environment, output_file.name))
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        output = output_file.read()
    assert process.exitcode == status, output
    return output


def _run_main(arguments, cwd, environment, output_path):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    descriptor = os.open(output_path, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(descriptor, stream.fileno())
    sys.argv = ["nbgrader", *map(str, arguments)]
    main()
