"""The kit, and worked solutions."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest

from inferlab.common.errors import UserError
from inferlab.homework import Homework
from support.classroom import (
    MODEL_ANSWER,
    RUBRIC,
    make_homework_cells,
    make_submission,
    run_cli,
    set_policy,
    write_zip,
)
from support.factories import ROOT, make_course, make_written_cell, run_command


def draw_sample(student, seed="term1"):
    return Homework("hw01", student, seed=seed).draw("x").normal(50, 10, size=6, decimals=2)


def list_kit_notebooks(course, options=""):
    run_cli(course, f"kit ../kit {options}")
    return sorted(path.stem for path in (course.root.parent / "kit").rglob("*.ipynb"))


@pytest.mark.slow
def test_installed_kit_draws_the_students_variant(released_course, tmp_path):
    shutil.copytree(ROOT / "source/lessons", released_course.get_source_directory("lessons"))
    run_cli(released_course, "kit ../kit")
    assert 'requires-python = ">=3.15"' in (tmp_path / "kit/pyproject.toml").read_text(encoding="utf-8")
    run_command("uv", "venv", "--no-project", "--python", sys.executable, "venv", cwd=tmp_path)
    run_command("uv", "pip", "install", "--python", "venv", "./kit", cwd=tmp_path)
    shutil.rmtree(tmp_path / "kit")

    def run_as_student(program, *arguments):
        path = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / program
        return subprocess.run([path, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False)

    assert run_as_student("inferlab", "lab", "--version").returncode == 0  # JupyterLab answers, and ends
    assert (tmp_path / "venv/etc/jupyter/jupyter_server_config.d/inferlab.homework.lab.json").exists()
    workspace = tmp_path / "inferlab-work"
    assert (workspace / "lessons/00-start-here.ipynb").exists()
    assert sorted(path.name for path in (workspace / "homework").iterdir()) == ["hw01", "hw02"]
    setup_code = nbformat.read(workspace / "homework/hw01/hw01.ipynb", 4).cells[2].source
    library = "from inferlab import datasets, explore, stats; datasets.galton_heights()"
    process = run_as_student("python", "-c", f"{library}\nstudent_id = 'ahn'\n{setup_code}")
    assert process.stdout.strip() == str(draw_sample("ahn").tolist()), process.stderr

    practice = f"student_id = 'ahn'\n{setup_code.replace('term1', 'practice')}\nhw.practice.finish_exam()"
    assert "works only in a practice copy" in run_as_student("python", "-m", "IPython", "-c", practice).stdout

    (package,) = (tmp_path / "venv").glob("**/site-packages/inferlab")
    parts = {path.name for path in package.iterdir() if not path.name.startswith("__")}
    assert parts == {"datasets", "explore", "homework", "material", "stats"}
    for path in (package / "material/homework").rglob("*.ipynb"):
        text = path.read_text(encoding="utf-8")
        assert not any(secret in text for secret in (MODEL_ANSWER, RUBRIC, "x.sum()", "mark.number"))


def test_an_exam_is_in_the_kit_only_while_it_is_named(released_course):
    assert list_kit_notebooks(released_course, "--include midterm1") == ["hw01", "hw02", "midterm1"]
    assert list_kit_notebooks(released_course) == ["hw01", "hw02"]
    assert list_kit_notebooks(released_course, "--through hw01") == ["hw01"]


def test_the_kit_refuses_a_non_empty_directory_and_a_source_notebook(released_course):
    with pytest.raises(UserError, match="not a kit"):
        run_cli(released_course, "kit .")
    shutil.copy(
        released_course.get_source_directory("hw01") / "hw01.ipynb",
        released_course.get_release_directory("hw01"),
    )
    with pytest.raises(UserError, match="shows a solution"):
        run_cli(released_course, "kit ../kit")


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({}, "no due date"),
        ({"due": "hw01 = 2999-01-01"}, "until 2999-01-01"),
        (
            {"due": "hw01 = 2020-01-01", "extensions": "hw01.gill = 2999-01-01", "late_days": 2},
            "until 2999-01-03",
        ),
    ],
)
def test_solutions_are_refused_before_the_last_deadline(graded_course, policy, cause):
    set_policy(graded_course, **policy)
    with pytest.raises(UserError, match=cause):
        run_cli(graded_course, "solutions hw01")
    assert not (graded_course.root / "solutions").exists()


def test_solutions_use_each_students_graded_variant(graded_course):
    practice = make_submission(graded_course, "hw01", "cruz").replace(b"term1", b"practice")
    write_zip(graded_course.root / "more.zip", {"cruz_103_9500_hw01.ipynb": practice})
    run_cli(graded_course, "collect hw01 more.zip")
    run_cli(graded_course, "grade hw01")
    set_policy(graded_course, due="hw01 = 2020-01-01")
    assert list_kit_notebooks(graded_course) == ["hw01", "hw02"]  # due, but not asked for
    run_cli(graded_course, "solutions hw01")
    samples = {"bjork": draw_sample("bjork"), "egan": draw_sample("ahn"), "gill": draw_sample("gill")}
    for student, x in (samples | {"cruz": draw_sample("cruz", "practice")}).items():
        text = (graded_course.root / "solutions/hw01" / student / "hw01-solution.ipynb").read_text(
            encoding="utf-8"
        )
        nbformat.validate(json.loads(text))
        assert str(x.tolist()) in text and f"{x.mean():.4f}" in text and MODEL_ANSWER in text
        assert not any(secret in text for secret in (RUBRIC, "mark.number", "divides by n", "SOLUTION"))
    assert list_kit_notebooks(graded_course) == ["hw01", "hw01-solution", "hw02"]
    run_cli(graded_course, "export hw01 --feedback --output back.zip")
    with zipfile.ZipFile(graded_course.root / "back.zip") as zip_file:
        assert MODEL_ANSWER in zip_file.read("ahnsimulated_101_9001_hw01.ipynb").decode()

    make_course(graded_course.root, hw01=make_homework_cells("hw01")[1:])
    with pytest.raises(UserError, match="out of date"):
        run_cli(graded_course, "kit ../kit")


def test_a_rubric_that_would_show_stops_the_solutions(tmp_path):
    cells = [*make_homework_cells("hw01")[:-1], make_written_cell("q3", "Because.\n\n**rubric** One point.")]
    with pytest.raises(UserError, match="hidden material"):
        run_cli(make_course(tmp_path, hw01=cells), "solutions hw01 --now")
