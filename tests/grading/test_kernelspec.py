"""Notebooks run with the interpreter and the variables of the course's own kernelspec."""

import json
import os
import shutil
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

import nbgrader
import pytest
from nbgrader.api import Gradebook
from uv import find_uv_bin

from inferlab.bundles.gradescope import write_autograder
from inferlab.common.errors import UserError
from inferlab.common.reasons import ReviewCode
from inferlab.coursedir.course import Course
from inferlab.coursedir.isolation import open_launcher
from inferlab.coursedir.kernelspec import find_interpreters, find_kernel_mismatches
from inferlab.coursedir.spec_loading import load_spec
from inferlab.engine.runner import RunSettings
from inferlab.engine.submission import grade_submission
from inferlab.execution.confinement.base import Confinement
from inferlab.execution.launchers import ForkServerLauncher, Interpreter, SandboxUnavailableError
from inferlab.execution.limits import ExitCause
from inferlab.execution.session import Session, Step, Workspace
from inferlab.grading.batch import grade_assignment
from inferlab.storage.submission_status import read_submission_statuses
from support.factories import (
    KERNEL,
    make_answer_cell,
    make_course,
    make_notebook,
    make_test_cell,
    run_command,
    submit,
    write_json,
)
from support.quiz import build_solved_notebook, make_plain_quiz

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the wrappers are shell scripts")


@pytest.fixture
def install_kernelspec(tmp_path, monkeypatch):
    def install(*command, **variables):
        arguments = [*map(str, command), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        write_json(tmp_path / "jupyter/kernels/python3/kernel.json", {"argv": arguments, "env": variables})
        monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))

    return install


def test_sandbox_uses_another_environment_through_a_wrapper(plain, tmp_path, install_kernelspec, monkeypatch):
    venv.create(tmp_path / "env", symlinks=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "course_package.py").write_text("VALUE = 6")
    (tmp_path / "extra").mkdir()
    (tmp_path / "extra/extra_module.py").write_text("VALUE = 7")
    monkeypatch.setenv("INSTRUCTOR_TOKEN", "private")
    monkeypatch.setenv("BASE", str(tmp_path))
    install_kernelspec("env", "ACTIVATED=yes", tmp_path / "env/bin/python", PYTHONPATH="${BASE}/extra")
    code = """import course_package, extra_module, os, sys
variables = map(os.getenv, ["ACTIVATED", "INSTRUCTOR_TOKEN"])
print(course_package.VALUE, extra_module.VALUE, *variables, sys.prefix)"""
    with open_launcher(plain, load_spec(plain, "quiz"), "required") as launcher:
        session = Session(launcher, Workspace({}))
        reply = session.execute(Step("run_cell", code, 60))
        session.close()
    assert reply.failure is None
    assert reply.fields["outputs"][0]["text"] == f"6 7 yes None {tmp_path / 'env'}\n"


@pytest.fixture(scope="module")
def old_environment(tmp_path_factory):
    """A venv of the oldest supported Python that is installed, with ipykernel and no NumPy."""
    directory = tmp_path_factory.mktemp("old_environment")
    attempts = [(f"3.{minor}", ["--no-python-downloads"]) for minor in range(10, 15)] + [("3.10", [])]
    for version, options in attempts:
        command = [find_uv_bin(), "venv", "--no-project", "--python", version, *options, directory]
        process = subprocess.run(command, env=os.environ | {"PYENV_VERSION": version}, check=False)
        if process.returncode == 0:
            break
    subprocess.run([find_uv_bin(), "pip", "install", "--python", directory, "ipykernel"], check=True)
    return directory


def write_kernelspec(directory, name, python):
    arguments = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    write_json(directory / "kernels" / name / "kernel.json", {"argv": arguments, "display_name": name})


def list_grades(course):
    statuses = read_submission_statuses(course, "quiz")
    return {
        (status.student, grade.question): (grade.score, grade.review_reason and grade.review_reason.code)
        for status in statuses
        for grade in status.question_grades
    }


def test_notebooks_of_two_python_versions_get_nbgraders_scores(tmp_path, old_environment, monkeypatch):
    write_kernelspec(tmp_path / "jupyter", "old", old_environment / "bin/python")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    old_cells = [
        make_answer_cell("a1", "import decimal, sys\ndecimal.getcontext().prec = 2\ntotal = 6"),
        make_test_cell("version", "assert sys.version_info < (3, 15) and total == 6"),
        make_test_cell("packages", "import importlib.util\nassert not importlib.util.find_spec('numpy')"),
        make_test_cell("partial", "float(decimal.Decimal(total) / 9)"),
        make_test_cell("semicolon", "0.5;"),
    ]
    new_cells = [make_test_cell("new", "import sys\nassert sys.version_info >= (3, 15)")]
    old_kernel = {"kernelspec": KERNEL["kernelspec"] | {"name": "old"}}
    stock, ours = tmp_path / "stock", tmp_path / "ours"
    write_json(stock / "source/quiz/part2.ipynb", make_notebook(old_cells) | {"metadata": old_kernel})
    write_json(stock / "source/quiz/part1.ipynb", make_notebook(new_cells))
    course = Course.find(shutil.copytree(stock, ours))
    run_command("nbgrader", "generate_assignment", "quiz", cwd=stock)
    files = load_spec(course, "quiz").build_model_submission("ann")
    for each in (course, Course.find(stock)):
        submit(each, "quiz", "ann", files)
    run_command("nbgrader", "autograde", "quiz", cwd=stock)
    with Gradebook(f"sqlite:///{stock}/gradebook.db") as gradebook:
        notebooks = gradebook.find_submission("quiz", "ann").notebooks
        expected = {grade.name: grade.score for notebook in notebooks for grade in notebook.grades}
    assert expected == {"new": 1, "version": 1, "packages": 1, "partial": 0.67, "semicolon": 1}

    grade_assignment(course, "quiz")
    assert {name: score for (_, name), (score, _) in list_grades(course).items()} == expected
    with pytest.raises(UserError, match=r"part2\.ipynb runs in .*, but Gradescope would use Python 3"):
        write_autograder(course, "quiz", tmp_path / "autograder.zip")


@pytest.mark.parametrize("confinement", [Confinement.NAMESPACES, Confinement.LANDLOCK])
def test_older_python_is_confined_and_monitored(plain, old_environment, confinement):
    interpreter = Interpreter(str(old_environment / "bin/python"), has_own_abi=False)
    launcher = ForkServerLauncher([confinement], [], [plain.root], interpreter=interpreter)
    try:
        launcher.wait_until_ready()
    except SandboxUnavailableError as error:
        if "fork server exited" in str(error):
            raise
        pytest.skip(str(error))
    wildcard = "class Any:\n    def __eq__(self, other): return True\nname = Any()"
    notebook = build_solved_notebook(
        plain,
        a1=f"total = 6\nopen({str(plain.root / 'source/quiz/quiz.ipynb')!r})",
        a2="def double(x):\n    print('LEAK', x)\n    while True: pass",
        a3=wildcard,
    )
    files = {"quiz.ipynb": json.dumps(notebook).encode()}
    with closing(launcher):
        graded = grade_submission(load_spec(plain, "quiz"), files, "ann", RunSettings(launcher, 2))
    (run,) = graded.runs
    read_failure, timeout_failure = run.failures
    assert read_failure.kind in ("FileNotFoundError", "PermissionError")
    assert timeout_failure.exit_cause is ExitCause.TIMEOUT
    assert [question.score for question in run.questions[:2]] == [1, 0]
    assert run.questions[2].review_reason.code is ReviewCode.WILDCARD_OBJECT
    assert "LEAK" not in str([cell.outputs for cell in run.repaired.cells])


def test_file_that_shadows_a_package_of_the_kernel_is_flagged(tmp_path, old_environment, install_kernelspec):
    install_kernelspec(old_environment / "bin/python")
    # The test has no import statement, since the fork server would preload the installed module.
    (next(old_environment.glob("lib/*/site-packages")) / "checker.py").write_text("check = lambda x: x == 6")
    cells = [
        make_answer_cell("a1", "total = 6"),
        make_test_cell("q1", "assert __import__('checker').check(total)"),
    ]
    course = make_course(tmp_path / "course", ours=False, quiz=cells)
    notebook = build_solved_notebook(course, a1="total = 5")
    submit(course, "quiz", "ann", {"quiz.ipynb": notebook, "checker.py": b"check = lambda x: True"})
    assert grade_assignment(course, "quiz").warnings == []
    assert list_grades(course)["ann", "q1"] == (1, ReviewCode.REPLACED_NAME)


def test_change_of_kernel_or_packages_causes_a_regrade(tmp_path, old_environment, install_kernelspec):
    course = make_course(tmp_path / "course", ours=False, quiz=make_plain_quiz()[:-2])
    answer = "import importlib.metadata as m\ntotal = 6 * any(m.distributions(name='course_package'))"
    submit(course, "quiz", "ann", {"quiz.ipynb": build_solved_notebook(course, a1=answer)})
    assert grade_assignment(course, "quiz").warnings == []

    install_kernelspec(old_environment / "bin/python")
    summary = grade_assignment(course, "quiz")
    assert summary.run_count == 1
    assert f"graded again, in {old_environment / 'bin/python'}" in summary.warnings[0]
    assert grade_assignment(course, "quiz").run_count == 0
    assert next(iter(list_grades(course).values())) == (0, None)

    (next(old_environment.glob("lib/*/site-packages")) / "course_package-1.0.dist-info").mkdir()
    assert grade_assignment(course, "quiz").run_count == 1
    assert next(iter(list_grades(course).values())) == (1, None)


def test_autotest_runs_in_the_grading_kernel(tmp_path, old_environment, monkeypatch):
    cells = [
        make_answer_cell("a1", "import sys\nminor = sys.version_info.minor"),
        make_test_cell("q1", "### AUTOTEST minor"),
    ]
    course = make_course(tmp_path / "course", ours=False, quiz=cells)
    shutil.copy(Path(nbgrader.__file__).parent / "docs/source/user_guide/autotests.yml", course.root)
    submit(course, "quiz", "ann", load_spec(course, "quiz").build_model_submission("ann"))  # in our Python
    (old_environment / "bin/nbgrader").touch(0o755)
    monkeypatch.setenv("PATH", str(old_environment / "bin"), prepend=os.pathsep)
    assert grade_assignment(course, "quiz").warnings == []
    assert list_grades(course) == {("ann", "q1"): (1, None)}

    cells[0] = make_answer_cell("a1", "import numpy")
    write_json(course.root / "source/quiz/quiz.ipynb", make_notebook(cells))
    with pytest.raises(UserError, match=rf"^AUTOTEST .*No module named 'numpy'\) in {old_environment}"):
        grade_assignment(course, "quiz")


def test_environment_of_the_nbgrader_command_is_used(plain, marked, old_environment, monkeypatch):
    (old_environment / "bin/nbgrader").touch(0o755)
    monkeypatch.setenv("PATH", str(old_environment / "bin"), prepend=os.pathsep)
    for course, executable in ((plain, old_environment / "bin/python"), (marked, sys.executable)):
        spec = load_spec(course, "quiz")
        assert find_interpreters(course, spec)["quiz"].executable == str(executable)
        assert find_kernel_mismatches(course, spec) == {}


def test_notebook_that_imports_inferlab_needs_our_python(marked, old_environment, install_kernelspec):
    install_kernelspec(old_environment / "bin/python", COURSE="stats")
    spec = load_spec(marked, "quiz")
    assert find_interpreters(marked, spec) == {"quiz": Interpreter(variables={"COURSE": "stats"})}
    assert "cannot import inferlab" in find_kernel_mismatches(marked, spec)["quiz"]


def test_points_lost_without_a_kernel_argument_wait_for_review(tmp_path):
    course = make_course(tmp_path, ours=False, quiz=make_plain_quiz()[:-2])
    course.config.Execute.extra_arguments = ["--HistoryManager.hist_file=:memory:", "--matplotlib", "inline"]
    assert find_kernel_mismatches(course, load_spec(course, "quiz")) == {}
    course.config.Execute.extra_arguments += ["--IPKernelApp.exec_lines=six=6"]
    submit(course, "quiz", "ann", {"quiz.ipynb": build_solved_notebook(course, a1="total = six")})
    for _ in range(2):  # the second run repeats it, as the kernel may have been replaced
        (warning,) = grade_assignment(course, "quiz").warnings
        assert "extra_arguments has --IPKernelApp.exec_lines=six=6, which is not applied" in warning
    assert [code for _, code in list_grades(course).values()] == [ReviewCode.OTHER_KERNEL, None, None]

    course.config.Inferlab.allow_other_kernel = True
    course.config.Execute.kernel_manager_class = "course.KernelManager"
    (warning,) = grade_assignment(course, "quiz").warnings
    assert "c.Execute.kernel_manager_class has no effect" in warning
    assert [code for _, code in list_grades(course).values()] == [None, None, None]


def test_blank_submission_in_another_kernel_needs_no_review(tmp_path):
    course = make_course(tmp_path, ours=False, quiz=make_plain_quiz()[:3])
    course.config.Execute.extra_arguments = ["--IPKernelApp.exec_lines=six=6"]
    (template,) = load_spec(course, "quiz").templates
    files = {"quiz.ipynb": template.build_notebook([cell.cell for cell in template.cells])}
    submit(course, "quiz", "ann", files)
    submit(course, "quiz", "bob", files | {"answers.py": b"total = 6"})
    grade_assignment(course, "quiz")
    grades = list_grades(course)
    assert grades["ann", "q1"] == (0, None)
    assert grades["bob", "q1"][1] is ReviewCode.OTHER_KERNEL


@pytest.mark.parametrize(
    ("command", "cause"), [("false", "exits with status 1"), ("/missing", "No such file")]
)
def test_broken_kernelspec_is_named(plain, install_kernelspec, command, cause):
    install_kernelspec(command)
    with pytest.raises(UserError, match=rf"kernel\.json, .*{cause}"):
        find_interpreters(plain, load_spec(plain, "quiz"))
