"""The commands as they are typed, and what they say when they cannot go on."""

import csv
import json
import re
import shutil
import sys
import tomllib

import pytest

from inferlab.authoring.release import release_assignment
from inferlab.course.creation import create_course
from inferlab.coursedir.course import Course
from inferlab.coursedir.spec_loading import load_spec
from inferlab.engine.result import SubmissionResult
from support.factories import ROOT, make_course, run_command, submit
from support.quiz import build_solved_notebook, make_marked_quiz


def take_snapshot(directory):
    return {p: p.read_bytes() for p in directory.rglob("*") if p.is_file() and ".inferlab" not in p.parts}


@pytest.mark.parametrize(
    ("where", "line", "advice"),
    [
        ("source", "grade quiz", "inferlab init DIR"),
        ("source", "release", "inferlab init DIR"),
        (".", "grade hw99", "Choose one of: quiz"),
        (".", "audit ../elsewhere", "Choose one of: quiz"),
        (".", "init .", "Name a new directory"),
        (".", "demo term.toml", "Name a new directory"),
        (".", "simulate quiz", "holds real work"),
        (".", "grade quiz --student nobody", "Check the id"),
        (".", "practice nothing.ipynb", "There is no file"),
        (".", "practice term.toml", "cannot be read as a notebook"),
        (".", "practice submitted/ann/quiz/quiz.ipynb", "is from a class"),
    ],
)
def test_user_error_prints_one_line_and_changes_nothing(tmp_path, where, line, advice):
    course = make_course(tmp_path, quiz=make_marked_quiz())
    submit(course, "quiz", "ann", {"quiz.ipynb": build_solved_notebook(course)})
    before = take_snapshot(tmp_path)
    (output,) = run_command("inferlab", *line.split(), cwd=tmp_path / where, status=1).splitlines()
    assert advice in output
    assert take_snapshot(tmp_path) == before


def test_help_imports_no_slow_module(tmp_path):
    loaded = run_command("inferlab", "--help", cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1")
    assert "inferlab.cli" in loaded
    assert not re.search(r"\| +(numpy|nbgrader|nbformat|sqlalchemy|traitlets)$", loaded, re.MULTILINE)


def test_init_and_status_import_only_what_they_use(tmp_path):
    loaded = run_command("inferlab", "init", "course", cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1")
    assert not re.search(r"\| +(scipy.stats|matplotlib|jupyter_server|IPython)$", loaded, re.MULTILINE)
    loaded = run_command("inferlab", "status", cwd=tmp_path / "course", PYTHONPROFILEIMPORTTIME="1")
    assert not re.search(r"\| +(numpy|nbgrader|nbformat|chardet)$", loaded, re.MULTILINE)
    assert loaded.count(" released  -> when due") == 19
    course = Course.find(tmp_path / "course")
    for name in course.list_assignments():  # the lazy imports change nothing that is released
        assert load_spec(course, name, cached=False).templates == load_spec(course, name).templates


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A Python that has the built wheel in place of the checkout, and shares the other packages."""
    directory = tmp_path_factory.mktemp("installed")
    run_command("uv", "build", "--wheel", "--quiet", "--out-dir", directory, cwd=ROOT)
    (wheel,) = directory.glob("*.whl")
    run_command("uv", "venv", "--quiet", "--python", sys.executable, directory / "venv", cwd=directory)
    run_command(
        "uv", "pip", "install", "--quiet", "--no-deps", "--python", directory / "venv", wheel, cwd=directory
    )
    (packages,) = directory.glob("venv/lib/*/site-packages")
    (packages / "shared.pth").write_text(next(path for path in sys.path if path.endswith("site-packages")))
    return directory / "venv/bin/inferlab"


@pytest.fixture(scope="module")
def demo(installed, tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    output = run_command(installed, "demo", cwd=directory, PATH="/usr/bin:/bin")
    return Course.find(directory / "inferlab-demo"), output


def test_the_wheel_enables_the_server_extension(installed):
    config = installed.parents[1] / "etc/jupyter/jupyter_server_config.d/inferlab.homework.lab.json"
    assert '"inferlab.homework.lab": true' in config.read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_demo_runs_from_the_wheel(demo):
    course, output = demo
    pages = re.findall(r"(/\S+\.html)", output)
    assert len(pages) == 2
    assert all((course.root / page).stat().st_size > 10_000 for page in pages)
    assert course.seed != "practice"
    assert sorted(p.name for p in (course.root / "release").iterdir()) == course.list_assignments()
    assert len(list((course.root / "source/lessons").glob("*.ipynb"))) == 17


@pytest.mark.slow
def test_the_demos_class_makes_every_named_mistake(demo):
    course, _ = demo
    results = [
        SubmissionResult.load(course.get_directory("autograded", s, "hw09"))
        for s in course.list_submitters("hw09")
    ]
    verdicts = [v for result in results for question in result.questions for v in question.verdicts]
    assert len(results) >= 24
    assert len({result.score for result in results}) >= 10
    assert {v["message"] for v in verdicts} >= {message for v in verdicts for message in v["mistakes"]}
    assert {v["outcome"] for v in verdicts} >= {"right", "mistake", "follow-through", "blank"}


@pytest.mark.slow
def test_stock_nbgrader_exports_the_demos_scores(demo, installed):
    course, _ = demo
    run_command("nbgrader", "export", "--to", "stock.csv", cwd=course.root)
    run_command(installed, "export", "hw09", "--output", "ours.csv", cwd=course.root)

    def read_scores(name):
        with (course.root / name).open(encoding="utf-8-sig") as file:
            rows = [row for row in csv.DictReader(file) if row["assignment"] == "hw09"]
        return {row["student_id"]: round(float(row["score"]), 6) for row in rows}

    assert read_scores("ours.csv") == read_scores("stock.csv") != {}


@pytest.mark.slow
def test_installed_keys_are_unreadable_in_the_sandbox(installed, tmp_path):
    course = make_course(tmp_path, quiz=make_marked_quiz())
    look = (
        "import inferlab, pathlib\nprint(len(list(pathlib.Path(inferlab.__file__).parent.rglob('*.ipynb'))))"
    )
    submit(course, "quiz", "ann", {"quiz.ipynb": build_solved_notebook(course, a1=look)})
    run_command(installed, "grade", "quiz", cwd=tmp_path)
    cells = json.loads((course.get_directory("autograded", "ann", "quiz") / "quiz.ipynb").read_bytes())[
        "cells"
    ]
    assert next(cell for cell in cells if cell["source"] == look)["outputs"][0]["text"] == "0\n"
    assert list(installed.parents[1].rglob("hw09.ipynb"))


@pytest.mark.slow
def test_a_perfect_class_earns_every_automatic_point(tmp_path):
    shutil.copytree(ROOT / "source/hw09", tmp_path / "source/hw09")
    run_command("inferlab", "simulate", "hw09", "--students", 5, cwd=tmp_path)
    run_command("inferlab", "simulate", "hw09", "--students", 3, "--perfect", cwd=tmp_path)
    assert "ran 3 of 3" in run_command("inferlab", "grade", "hw09", cwd=tmp_path)
    assert [SubmissionResult.load(directory).score for directory in tmp_path.glob("autograded/*/hw09")] == [
        45
    ] * 3


def test_practice_needs_no_course_and_no_fork(installed, tmp_path, without_fork):
    spec = load_spec(Course.find(ROOT), "hw09", cached=False)
    edits = {"a1b": "p = 2 * stats.t.sf(t, 13)", "a1c": "reject = stats.t.sf(t, 13) <= 0.05", "a3a": ""}
    (tmp_path / "mine.ipynb").write_bytes(
        spec.build_model_submission("me", edits | {"a3b": ""})["hw09.ipynb"]
    )
    output = run_command(installed, "practice", "mine.ipynb", cwd=tmp_path, **without_fork)
    assert "1.5 / 3   This counts both tails" in output
    assert "Score: 37.5 / 45" in output
    assert "Rubric" not in output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine-feedback.html", "mine.ipynb"]
    assert "union bound" in run_command(installed, "practice", "mine.ipynb", "--rubrics", cwd=tmp_path)


def test_release_says_when_even_a_few_students_numbers_may_change(tmp_path):
    draws = 'x = np.minimum(hw.draw("x").normal(10, 3, size=5, decimals=2), 30)'
    for edit, changed in [
        (draws, []),
        (f"{draws}  # capped\nprint(x)", []),
        (draws.replace("30", "21"), ["x"]),
    ]:
        assert release_assignment(make_course(tmp_path, quiz=make_marked_quiz(edit)), "quiz") == changed


def test_a_new_course_is_closed_to_other_users(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o775)
    modes = [create_course(path).root.stat().st_mode & 0o777 for path in (tmp_path / "new", shared)]
    assert modes == [0o700, 0o770]


def test_version_is_that_of_the_project(tmp_path):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert run_command("inferlab", "--version", cwd=tmp_path) == f"inferlab {version}\n"
