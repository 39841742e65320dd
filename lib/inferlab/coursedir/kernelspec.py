"""Finds the interpreter and the environment variables of an assignment's Jupyter kernelspec."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from string import Template
from typing import Any

from jupyter_core.paths import jupyter_path

from inferlab.common.errors import UserError
from inferlab.common.hashing import compute_hash
from inferlab.coursedir.configuration import list_sections
from inferlab.coursedir.course import Course
from inferlab.execution.compatibility import OLDEST_PYTHON
from inferlab.execution.launchers import Interpreter
from inferlab.notebooks.imports import find_imported_modules
from inferlab.notebooks.spec import AssignmentSpec, NotebookTemplate

PYTHON_VERSION = "{}.{}".format(*sys.version_info)
# jupyter_client reads each of these commands as its own interpreter.
OWN_COMMANDS = {sys.executable, "python", "python3", f"python{PYTHON_VERSION}"}
KERNELS_DIRECTORY = Path("share/jupyter/kernels")
SHELL_VARIABLES = {"_", "LC_CTYPE", "OLDPWD", "PWD", "SHLVL"}
KERNELSPEC_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError, subprocess.SubprocessError)
# These arguments of ipykernel change only its history, its log or how figures are shown.
HARMLESS_ARGUMENT = re.compile(
    r"--(?:(?:HistoryManager|InlineBackend)\.\w+|(?:IPKernelApp\.)?matplotlib|(?:\w+\.)?log[-_]level|debug)"
    r"(?:[= ](?:(?! --).)*|$)"
)
KERNEL_ADVICE = "If that is not the course's Python, activate its environment and try again."
PROBE_TIMEOUT = 120  # seconds; a wrapper such as `conda run` is slow
PROBE = """import importlib.machinery as m, importlib.util as u, json, os, sys
has_ipython = bool(u.find_spec("IPython"))
facts = [sys.executable, sys.version_info[:2], m.EXTENSION_SUFFIXES, has_ipython, dict(os.environ), sys.path]
print("\\n" + json.dumps(facts))"""


@dataclass(frozen=True)
class _Kernel:
    path: Path
    interpreter: Interpreter
    incompatibility: str = ""  # why ``interpreter`` is our own, and not the kernelspec's
    import_paths: tuple[str, ...] = ()  # the ``sys.path`` of the kernelspec's Python, if that is used


def find_interpreters(course: Course, spec: AssignmentSpec) -> dict[str, Interpreter]:
    """Return, by notebook name, the interpreter that nbgrader would start, or else our own."""
    kernels = _load_kernels(course, spec.name, spec.templates)
    interpreters = {name: kernel.interpreter for name, kernel in kernels.items()}
    return {template.name: interpreters.get(template.name, Interpreter()) for template in spec.templates}


def find_interpreter(course: Course, assignment: str, metadata: dict[str, Any], code: str) -> Interpreter:
    """Return the interpreter of a source notebook that has no template yet."""
    kernel = _load_notebook_kernel(course, assignment, metadata, code)
    return kernel.interpreter if kernel else Interpreter()


def compute_kernel_hash(course: Course, assignment: str, templates: list[NotebookTemplate]) -> str:
    """Hash each notebook's kernelspec and interpreter, and the versions of the packages that it can import.

    This depends on the shell's ``PATH``, so only grading compares it, and no report treats a score as stale.
    """
    kernels = _load_kernels(course, assignment, templates)
    parts: list[str | bytes] = []
    for template in templates:
        kernel = kernels.get(template.name)
        interpreter = kernel.interpreter if kernel else Interpreter()
        import_paths = [*kernel.import_paths] if kernel else []
        if interpreter.has_own_abi:
            import_paths += site.getsitepackages()
        executable = Path(interpreter.executable)
        # A venv's `python` and `python3` are one interpreter, and its directory decides the packages.
        parts += [str(executable.parent.resolve()), str(executable.resolve())]
        parts += [kernel.path.read_bytes() if kernel else b"", *_list_distributions(import_paths)]
    return compute_hash(*parts)


def describe_interpreters(course: Course, spec: AssignmentSpec) -> str:
    return " and ".join(sorted({each.executable for each in find_interpreters(course, spec).values()}))


def find_kernel_mismatches(course: Course, spec: AssignmentSpec) -> dict[str, str]:
    """Return, by notebook name, how its kernel differs from the one that nbgrader would start."""
    if course.get_setting("Inferlab.allow_other_kernel", False):
        return {}
    mismatches = {
        name: f"{kernel.path} {kernel.incompatibility}"
        for name, kernel in _load_kernels(course, spec.name, spec.templates).items()
        if kernel.incompatibility
    }
    arguments = " ".join(course.get_setting("Execute.extra_arguments", []))
    if unapplied := " ".join(HARMLESS_ARGUMENT.sub("", arguments).split()):
        cause = f"c.Execute.extra_arguments has {unapplied}, which is not applied"
        return {template.name: cause for template in spec.templates} | mismatches
    return mismatches


def describe_kernel_mismatches(course: Course, mismatches: dict[str, str]) -> list[str]:
    """Return a warning for each of ``mismatches``, and for each setting that only ipykernel could use."""
    keys = {key for section in list_sections(course.config, "Execute") for key in section}
    return [
        f"{name}.ipynb is not run in its own kernel ({cause}), so every answer that loses points waits for "
        "review. Correct that and grade again, or name another kernel in c.Execute.kernel_name. To accept "
        "the scores instead, set c.Inferlab.allow_other_kernel = True."
        for name, cause in mismatches.items()
    ] + [
        f"c.Execute.{key} has no effect, since notebooks run in inferlab's sandbox and not through nbclient."
        for key in sorted(keys)
        if key == "kernel_manager_class" or key.startswith("on_")
    ]


def _load_kernels(course: Course, assignment: str, templates: list[NotebookTemplate]) -> dict[str, _Kernel]:
    """Return the kernel of each notebook whose kernelspec is installed, by notebook name."""
    kernels = {}
    for template in templates:
        sources = (f"{c.model_source}\n{c.source_with_tests}" for c in template.cells if c.kind == "code")
        if kernel := _load_notebook_kernel(course, assignment, template.metadata, "\n".join(sources)):
            kernels[template.name] = kernel
    return kernels


def _load_notebook_kernel(
    course: Course, assignment: str, metadata: dict[str, Any], code: str
) -> _Kernel | None:
    name = course.get_setting("Execute.kernel_name", "") or metadata.get("kernelspec", {}).get("name")
    imports_inferlab = any(module.partition(".")[0] == "inferlab" for module in find_imported_modules(code))
    environment = None if imports_inferlab else _find_nbgrader_environment()
    if not (name and (path := _find_kernelspec(name, environment))):
        return None
    try:
        return _load_kernel(path, environment, imports_inferlab)
    except KERNELSPEC_ERRORS as error:
        status = getattr(error, "returncode", None)
        cause = f"exits with status {status}" if status else f"fails: {error}"
        raise UserError(f"The kernel of {assignment}, {path}, {cause}. Correct or remove it.") from error


def _list_distributions(import_paths: Iterable[str]) -> list[str]:
    """Return the names of the packages' metadata directories, such as ``numpy-2.1.0.dist-info``."""
    directories = (path for path in map(Path, import_paths) if path.is_absolute())
    return sorted({path.name for directory in directories for path in directory.glob("*.*-info")})


def _find_nbgrader_environment() -> Path | None:
    """Return the venv or conda environment of the shell's ``nbgrader`` command, unless it is our own."""
    if not (command := shutil.which("nbgrader")):
        return None
    prefix = Path(command).resolve().parent.parent
    is_environment = any((prefix / name).exists() for name in ("pyvenv.cfg", "conda-meta"))
    return prefix if is_environment and prefix != Path(sys.prefix).resolve() else None


def _find_kernelspec(name: str, environment: Path | None) -> Path | None:
    """Search where Jupyter would, if it ran in ``environment``."""
    directories = [
        environment / KERNELS_DIRECTORY if environment and path == sys.prefix / KERNELS_DIRECTORY else path
        for path in map(Path, jupyter_path("kernels"))
    ]
    paths = (path for directory in directories for path in directory.glob("*/kernel.json"))
    return next((path for path in paths if path.parent.name.lower() == name.lower()), None)


def _load_kernel(path: Path, environment: Path | None, imports_inferlab: bool) -> _Kernel:
    kernelspec = json.loads(path.read_bytes())
    variables = {
        name: Template(value).safe_substitute(os.environ) for name, value in kernelspec.get("env", {}).items()
    }
    arguments = [argument.replace("{resource_dir}", str(path.parent)) for argument in kernelspec["argv"]]
    own_interpreter = Interpreter(variables=variables)
    if environment and arguments[0] in ("python", "python3"):
        directories = os.pathsep.join(str(environment / name) for name in ("bin", "Scripts", ""))
        arguments[0] = shutil.which("python", path=directories) or arguments[0]
    if arguments[0] in OWN_COMMANDS:
        return _Kernel(path, own_interpreter)
    if "-m" not in arguments:
        return _Kernel(path, own_interpreter, "does not run `python -m`")
    executable, version, extension_suffixes, has_ipython, probed_variables, import_paths = _probe_python(
        tuple(arguments[: arguments.index("-m")]), path.parent, frozenset((os.environ | variables).items())
    )
    if not (has_own_abi := extension_suffixes == EXTENSION_SUFFIXES):
        description = "runs Python {}.{}".format(*version)
        if tuple(version) < OLDEST_PYTHON:
            return _Kernel(
                path, own_interpreter, "{}, which is before {}.{}".format(description, *OLDEST_PYTHON)
            )
        if imports_inferlab:
            return _Kernel(path, own_interpreter, f"{description}, which cannot import inferlab")
        if not has_ipython:
            return _Kernel(path, own_interpreter, f"{description} without IPython")
    activated = {
        name: value
        for name, value in probed_variables.items()
        if value != os.environ.get(name) and name not in SHELL_VARIABLES
    }
    return _Kernel(
        path, Interpreter(executable, variables | activated, has_own_abi), import_paths=tuple(import_paths)
    )


@cache
def _probe_python(command: tuple[str, ...], directory: Path, environment: frozenset[tuple[str, str]]) -> Any:
    """The command can be a wrapper that activates an environment, so ask the Python that it starts."""
    output = subprocess.check_output(
        [*command, "-c", PROBE],
        stdin=subprocess.DEVNULL,
        cwd=directory,
        env=dict(environment),
        timeout=PROBE_TIMEOUT,
    )
    return json.loads(output.splitlines()[-1])
