"""Runs nbgrader's AUTOTEST step in the interpreter in which the generated tests will run."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbclient.exceptions import CellExecutionError

from inferlab.common.errors import UserError
from inferlab.coursedir.course import Course
from inferlab.coursedir.custom_steps.environment import set_environment_variable
from inferlab.coursedir.kernelspec import KERNEL_ADVICE, find_interpreter
from inferlab.execution.launchers import Interpreter

KERNEL_ARGUMENTS = ["-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=ERROR"]


class AutotestError(UserError):
    """The model solution failed, which may be the fault of the kernel and not of the notebook."""


def instantiate_tests(course: Course, assignment: str, step: Any, notebook: Any, resources: Any) -> Any:
    """Call ``step``, an ``InstantiateTests``. Its expected values depend on the packages' versions."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    kernel_name = notebook.metadata.get("kernelspec", {}).get("name")
    if not kernel_name or step.autotest_delimiter not in code:
        return step(notebook, resources)
    interpreter = find_interpreter(course, assignment, notebook.metadata, code)
    try:
        with _override_kernelspec(kernel_name, interpreter):
            return step(notebook, resources)
    except CellExecutionError as error:  # nbgrader gives it a list as its text, so ``str(error)`` fails
        raise AutotestError(
            f"AUTOTEST cannot generate the tests of {assignment}/{resources['nbgrader']['notebook']}.ipynb, "
            f"because the model solution raises {error.ename} ({error.evalue}) in {interpreter.executable}. "
            f"{KERNEL_ADVICE}"
        ) from error


@contextmanager
def _override_kernelspec(name: str, interpreter: Interpreter) -> Iterator[None]:
    """``InstantiateTests`` starts its kernel by name, and Jupyter searches ``JUPYTER_PATH`` first."""
    kernelspec = {
        "argv": [interpreter.executable, *KERNEL_ARGUMENTS],
        "display_name": name,
        # jupyter_client expands each value as a template.
        "env": {key: value.replace("$", "$$") for key, value in interpreter.variables.items()},
    }
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "kernels", name, "kernel.json")
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(kernelspec))
        search_path = os.pathsep.join(filter(None, [directory, os.environ.get("JUPYTER_PATH")]))
        with set_environment_variable("JUPYTER_PATH", search_path):
            yield
