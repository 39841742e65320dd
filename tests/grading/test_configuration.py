"""nbgrader's settings and options apply, wherever its own loader would find them."""

import json
import pickle
import re
import shutil
import stat
import sys

import pytest
from nbgrader.api import Gradebook
from nbgrader.apps import AutogradeApp, NbGraderApp
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.preprocessors import Execute
from nbgrader.utils import notebook_hash

from inferlab.authoring.release import release_assignment
from inferlab.common.errors import NotGradableError, UserError
from inferlab.common.submission_files import MAX_FILES, read_submission
from inferlab.course.assignment_grades import CourseGrades
from inferlab.course.page_updates import update_pages
from inferlab.coursedir.configuration import load_config
from inferlab.coursedir.course import Course
from inferlab.coursedir.spec_loading import load_spec
from inferlab.grading.batch import grade_assignment
from inferlab.storage.submission_status import GradingState, read_submission_statuses
from support.factories import make_answer_cell, make_course, make_notebook, make_test_cell, submit, write_json
from support.quiz import build_solved_notebook, make_plain_quiz

SOURCE_SETTING = "c.CourseDirectory.source_directory"
CONFIGURATIONS = {
    "module": {
        "nbgrader_config.py": "import cfg_limits\nc.Execute.timeout = cfg_limits.T",
        "cfg_limits.py": "T = 4",
    },
    "relative file": {
        "nbgrader_config.py": "c.Execute.timeout = int(open('timeout').read())",
        "timeout": "5",
    },
    "json": {
        "nbgrader_config.py": f"c.Execute.timeout = 1\n{SOURCE_SETTING} = 'a'",
        "nbgrader_config.json": '{"Execute": {"timeout": 6}}',
    },
    "user directory": {
        "user/jupyter_config.py": f"c.Execute.timeout = 7\n{SOURCE_SETTING} = 'a'",
        "user/nbgrader_config.py": f"{SOURCE_SETTING} = 'b'\nc.CourseDirectory.course_id = 'b'",
        "nbgrader_config.py": "c.CourseDirectory.course_id = 'c'",
    },
    "root": {
        "user/nbgrader_config.py": "import os\nc.CourseDirectory.root = os.path.abspath('inner')",
        "nbgrader_config.py": "c.Execute.timeout = 1",
        "inner/nbgrader_config.py": "c.Execute.timeout = 8",
    },
    "outdated names": {
        "nbgrader_config.py": "c.NbGraderConfig.source_directory = 'a'\nc.NbGrader.ignore = ['*.mp4']\n"
        "c.Exchange.course_id = 'old'\nc.BaseNbConvertApp.permissions = 600"
    },
    "outdated name, overridden": {
        "user/nbgrader_config.py": "c.NbGrader.source_directory = 'a'",
        "nbgrader_config.py": "c.NbGrader.source_directory = 'b'",
    },
    "base classes": {
        "nbgrader_config.py": "c.NotebookClient.timeout = 9\nc.BaseConverter.permissions = 600\n"
        "c.Autograde.permissions = 640\nc.CourseDirectory.ignore.append('*.mp4')"
    },
    "nested scopes": {
        "nbgrader_config.py": "c.Execute.timeout = 1\n"
        "c.Autograde.NotebookExporter.NotebookClient.timeout = 2\n"
        "c.NbGrader.BaseConverter.permissions = 600\nc.NbGrader.CourseDirectory.course_id = 'nested'"
    },
    "scopes that contain no step": {
        "nbgrader_config.py": "c.Autograde.Execute.timeout = 1\nc.AutogradeApp.Execute.timeout = 2\n"
        "c.GenerateAssignment.Exporter.Execute.timeout = 3"
    },
    "command's section": {
        "nbgrader_config.py": "c.AutogradeApp.permissions = 600\nc.AutogradeApp.Exporter.Execute.timeout = 4"
    },
}
PLUGIN = """from nbgrader.preprocessors import NbGraderPreprocessor
class Sign(NbGraderPreprocessor):
    def preprocess_cell(self, cell, resources, index):
        cell.source = cell.source.replace("YOUR ANSWER HERE", "YOUR ANSWER HERE. Write here.")
        return cell, resources
"""
HOOKS = """def log_call(assignment, student, notebooks):
    with open("calls.log", "a") as file:
        print(assignment, student, *(path.rpartition("/")[2] for path in notebooks), file=file)
c.BaseConverter.pre_convert_hook = log_call
c.Autograde.post_convert_hook = log_call
c.GenerateAssignment.post_convert_hook = "no_such_module.hook"
"""


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")


def make_configured_course(directory, config, **files):
    write_files(directory, {"nbgrader_config.py": config} | files)
    return make_course(directory, ours=False, quiz=make_plain_quiz())


@pytest.mark.parametrize("files", CONFIGURATIONS.values(), ids=CONFIGURATIONS)
def test_settings_equal_those_of_nbgraders_loader(tmp_path, monkeypatch, files):
    write_files(tmp_path, files)
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "user"))
    monkeypatch.setattr(sys, "path", list(sys.path))  # nbgrader adds to it
    course = Course(*load_config(tmp_path))
    assert str(tmp_path) not in sys.path
    monkeypatch.chdir(tmp_path)
    app = AutogradeApp()
    app.initialize([])
    assert str(course.root) == app.coursedir.root
    converter = Autograde(app.coursedir, parent=app)
    exporter = converter.exporter_class(parent=converter, config=converter.config)
    for stock in (app.coursedir, Execute(parent=exporter), converter):
        default = type(stock)(CourseDirectory()) if isinstance(stock, Autograde) else type(stock)()
        for key in {"timeout", "source_directory", "course_id", "ignore", "permissions"} & set(
            stock.traits()
        ):
            name = f"{type(stock).__name__}.{key}"
            expected = getattr(stock, key)
            if key == "ignore":  # nbgrader reads a file several times, and repeats each append
                expected = list(dict.fromkeys(expected))
            assert course.get_setting(name, getattr(default, key)) == expected, name


def test_plugin_beside_the_configuration_is_run_once(tmp_path, monkeypatch):
    config = "c.GenerateAssignment.preprocessors.append('cfg_plugin.Sign')"
    config += "\nfrom inferlab.grading.hooks import use_inferlab\nuse_inferlab(c)"
    course = make_configured_course(tmp_path, config, **{"cfg_plugin.py": PLUGIN})
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    release_assignment(course, "quiz")
    released = (tmp_path / "release/quiz/quiz.ipynb").read_text("utf-8")
    assert released.count("Write here.") == 1
    create_converter(GenerateAssignment, course, "--force").start()
    assert (tmp_path / "release/quiz/quiz.ipynb").read_text("utf-8") == released


def test_course_with_functions_can_be_sent_to_a_spawned_worker(tmp_path):
    config = f"{HOOKS}c.Execute.timeout = 7\nc.CourseDirectory.ignore.append('*.mp4')"
    course = pickle.loads(pickle.dumps(make_configured_course(tmp_path, config)))
    assert course.get_setting("Execute.timeout", 30) == 7
    assert course.get_setting("CourseDirectory.ignore", ["a"]) == ["a", "*.mp4"]


@pytest.mark.skipif(sys.platform == "win32", reason="Unix permissions")
def test_hooks_permissions_and_ignored_files_apply(tmp_path, caplog):
    config = f"""{HOOKS}c.CourseDirectory.groupshared = True
c.Autograde.permissions = 640
c.CourseDirectory.ignore = ["*.mp4"]"""
    course = make_configured_course(tmp_path, config)
    release_assignment(course, "quiz")
    assert "post_convert_hook failed" in caplog.text
    directory = submit(course, "quiz", "ann", {"quiz.ipynb": build_solved_notebook(course)})
    with (directory / "talk.mp4").open("wb") as file:
        file.truncate(101 * 2**20)
    assert grade_assignment(course, "quiz").warnings == []
    (status,) = read_submission_statuses(course, "quiz")
    assert (status.score, status.is_stale) == (7, False)
    assert grade_assignment(course, "quiz").run_count == 0
    calls = (tmp_path / "calls.log").read_text("utf-8").splitlines()
    assert calls == ["quiz . quiz.ipynb", "quiz ann quiz.ipynb", "quiz ann quiz.ipynb"]
    expected_modes = {
        "release/quiz/quiz.ipynb": 0o664,
        "autograded/ann/quiz/quiz.ipynb": 0o640,
        "feedback/ann/quiz/quiz.html": 0o664,
        ".inferlab/quiz": 0o2775,
        "autograded/ann": 0o2775,
    }
    assert {name: stat.S_IMODE((tmp_path / name).stat().st_mode) for name in expected_modes} == expected_modes


def test_assignment_files_do_not_count_toward_the_limit(tmp_path):
    write_files(tmp_path, {f"data/{index}": "" for index in range(MAX_FILES + 1)})
    with pytest.raises(NotGradableError, match="over the limit of 2,000 files"):
        read_submission(tmp_path)
    assert len(read_submission(tmp_path, {"data/0": b""})) == MAX_FILES + 1


def test_stock_exchange_returns_feedback_on_renamed_and_oversized_work(tmp_path):
    course = make_course(tmp_path / "course", ours=False, quiz=make_plain_quiz())
    for student_id in ("ann", "bob"):
        exchange_files = {
            "timestamp.txt": b"2020-01-01 00:00:00 UTC",
            "submission_secret.txt": student_id.encode(),
        }
        directory = submit(
            course, "quiz", student_id, {"mine.ipynb": build_solved_notebook(course)} | exchange_files
        )
    with (directory / "talk.mp4").open("wb") as file:
        file.truncate(101 * 2**20)
    grade_assignment(course, "quiz")
    (exchange := tmp_path / "exchange").mkdir()
    coursedir = CourseDirectory(root=str(course.root), course_id="stats", assignment_id="quiz")
    ExchangeReleaseFeedback(coursedir=coursedir, root=str(exchange)).start()
    for student_id, expected in {"ann": "7 / 10", "bob": "over the limit"}.items():
        name = notebook_hash(secret=student_id, notebook_id="mine")  # as fetch_feedback computes it
        assert expected in (exchange / f"stats/feedback/{name}.html").read_text("utf-8")
    shutil.rmtree(directory)
    grade_assignment(course, "quiz")
    assert not list(course.get_directory("feedback", "bob", "quiz").glob("*.html"))


def test_old_schema_error_names_nbgrader_update(tmp_path):
    cell = make_answer_cell("a", "x = 1")
    cell["metadata"]["nbgrader"]["schema_version"] = 1
    with pytest.raises(UserError, match=r"schema 1, not 3\. .* `nbgrader update "):
        load_spec(make_course(tmp_path, ours=False, quiz=[cell]), "quiz")


def create_converter(cls, course, *options):
    """Return the converter that nbgrader's command would create, given ``options``."""
    command = re.sub(r"\B(?=[A-Z])", "_", cls.__name__).lower()
    app = NbGraderApp.subcommands[command][0]()
    app.initialize([f"--CourseDirectory.root={course.root}", "--assignment=quiz", *options])
    return cls(app.coursedir, parent=app)


def test_command_line_options_apply(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    course = make_course(tmp_path, quiz=make_plain_quiz())
    write_json(tmp_path / "source/quiz/later.ipynb", make_notebook([make_answer_cell("a", "x = 1")]))
    create_converter(GenerateAssignment, course, "--notebook=quiz", "--no-db").start()
    assert [path.name for path in (tmp_path / "release/quiz").iterdir()] == ["quiz.ipynb"]
    assert not (tmp_path / "gradebook.db").exists()
    create_converter(GenerateAssignment, course, "--notebook=lat*").start()
    assert {path.name for path in (tmp_path / "release/quiz").iterdir()} == {"quiz.ipynb", "later.ipynb"}
    with pytest.raises(NbGraderException, match="No notebook of quiz matches 'other'"):
        create_converter(GenerateAssignment, course, "--notebook=other").start()

    released = json.loads((tmp_path / "release/quiz/quiz.ipynb").read_bytes())
    submit(course, "quiz", "ann", {"quiz.ipynb": released})
    with pytest.raises(NbGraderException, match="--no-execute"):
        create_converter(Autograde, course, "--no-execute").start()
    assert not (tmp_path / "autograded").exists()


def test_notebook_has_points_once_released_and_is_graded_once_selected(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    course = make_course(tmp_path, quiz=make_plain_quiz()[:-2])
    later_cells = [make_answer_cell("a", "x = 1"), make_test_cell("later_test", "assert x == 1", 10)]
    write_json(tmp_path / "source/quiz/later.ipynb", make_notebook(later_cells))
    files = load_spec(course, "quiz").build_model_submission("ann")
    submit(course, "quiz", "ann", {"quiz.ipynb": files["quiz.ipynb"]})

    def read_state():
        (status,) = read_submission_statuses(course, "quiz")
        pages = sorted(path.stem for path in tmp_path.glob("feedback/ann/quiz/*.html"))
        return status.score, status.max_score, status.status is GradingState.GRADED, pages

    create_converter(GenerateAssignment, course, "--notebook=quiz").start()
    (warning,) = grade_assignment(course, "quiz").warnings
    assert warning.startswith("later.ipynb is not in")
    assert read_state() == (7, 7, True, ["quiz"])

    create_converter(GenerateAssignment, course, "--notebook=later").start()
    assert read_submission_statuses(course, "quiz")[0].is_stale
    submit(course, "quiz", "ann", files)
    for converter_class in (Autograde, Autograde, GenerateFeedback):
        create_converter(converter_class, course, "--notebook=quiz").start()
    update_pages(CourseGrades(course), "quiz")  # as release_feedback does
    assert read_state() == (7, 17, False, ["quiz"])

    create_converter(Autograde, course, "--notebook=later").start()
    assert read_state() == (17, 17, True, ["later", "quiz"])
    shutil.rmtree(tmp_path / "feedback")
    create_converter(GenerateFeedback, course, "--notebook=later").start()
    (tmp_path / "release/quiz/later.ipynb").unlink()  # which removes no recorded score
    assert read_state() == (17, 17, True, ["later"])


def test_release_feedback_releases_the_pages_that_nbgrader_does(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    pages = [(student_id, name) for student_id in ("ann", "bob") for name in ("quiz", "later", "renamed")]

    def generate_and_release(course, *options):
        monkeypatch.chdir(course.root)
        converter = create_converter(
            GenerateFeedback, course, "--force", "--CourseDirectory.course_id=stats", *options
        )
        converter.start()
        converter.coursedir.student_id = "*"
        (exchange := course.root / "exchange").mkdir(exist_ok=True)
        ExchangeReleaseFeedback(coursedir=converter.coursedir, parent=converter, root=str(exchange)).start()
        names = {path.stem for path in exchange.glob("stats/feedback/*")}
        return {page for page in pages if notebook_hash(secret=page[0], notebook_id=page[1]) in names}

    course = make_course(tmp_path / "ours", quiz=make_plain_quiz()[:3])
    write_json(course.root / "source/quiz/later.ipynb", make_notebook([make_answer_cell("a", "x = 1")]))
    for student_id, later_name in (("ann", "later"), ("bob", "renamed")):
        files = load_spec(course, "quiz").build_model_submission(student_id)
        files[f"{later_name}.ipynb"] = files.pop("later.ipynb")
        files |= {"timestamp.txt": b"2020-01-01 00:00:00 UTC", "submission_secret.txt": student_id.encode()}
        submit(course, "quiz", student_id, files)
    grade_assignment(course, "quiz")
    ignored = shutil.ignore_patterns("feedback", "nbgrader_config.py")
    stock = Course.find(shutil.copytree(course.root, tmp_path / "stock", ignore=ignored))

    expected = {("ann", "quiz"), ("bob", "quiz")}
    for each in (stock, course):
        assert generate_and_release(each, "--notebook=quiz") == expected
        assert generate_and_release(each, "--student=ann") == expected | {("ann", "later")}
    assert generate_and_release(course, "--notebook=later") == set(pages) - {("ann", "renamed")}


def test_timeout_func_gets_the_source_cells(tmp_path):
    config = (
        "c.Execute.timeout = 0.5\nc.Execute.timeout_func = lambda cell: cell.metadata.get('timeout', 0.5)"
    )
    write_files(tmp_path, {"nbgrader_config.py": config})
    cells = [make_answer_cell("a", "def wait(): pass")]
    cells += [make_test_cell(name, "wait()") for name in ("long", "short")]
    cells[1]["metadata"]["timeout"] = None  # which disables it
    course = make_course(tmp_path, ours=False, quiz=cells)
    notebook = build_solved_notebook(course, a="import time\ndef wait(): time.sleep(1.5)")
    notebook["cells"][2]["metadata"]["timeout"] = 60  # a student's edit, which does not count
    submit(course, "quiz", "ann", {"quiz.ipynb": notebook})
    grade_assignment(course, "quiz")
    (status,) = read_submission_statuses(course, "quiz")
    assert [grade.score for grade in status.question_grades] == [1, 0]

    write_files(tmp_path, {"nbgrader_config.py": config.replace("0.5)", "10)")})
    assert read_submission_statuses(Course.find(tmp_path), "quiz")[0].is_stale
    course.config.Execute.timeout_func = lambda cell: cell.metadata["missing"]
    with pytest.raises(UserError, match=r"timeout_func fails with KeyError"):
        load_spec(course, "quiz")


def test_stale_release_does_not_exclude_a_notebook_that_the_class_had(tmp_path):
    course = make_course(tmp_path, quiz=make_plain_quiz())
    write_json(tmp_path / "source/quiz/later.ipynb", make_notebook([make_answer_cell("a", "x = 1")]))
    release_assignment(course, "quiz")
    renamed_path = (tmp_path / "release/quiz/later.ipynb").rename(tmp_path / "release/quiz/earlier.ipynb")
    assert len(load_spec(course, "quiz").templates) == 2
    renamed_path.unlink()
    submit(course, "quiz", "ann", {"quiz.ipynb": b"{}"})
    for student_id, template_count in {"bob": 1, "cat": 2}.items():
        submit(course, "quiz", student_id, {"later.ipynb": b"{}"})
        assert len(load_spec(course, "quiz").templates) == template_count


def test_assignments_and_students_are_created_only_if_the_settings_allow(tmp_path):
    config = "c.Autograde.create_student = False\nc.GenerateAssignment.create_assignment = False"
    course = make_configured_course(tmp_path, config)
    with pytest.raises(UserError, match="nbgrader db assignment add quiz"):
        release_assignment(course, "quiz")
    with Gradebook(course.db_url) as gradebook:
        gradebook.add_assignment("quiz")
        gradebook.add_student("ann")
    release_assignment(course, "quiz")
    for student_id in ("ann", "bob"):
        submit(course, "quiz", student_id, {"quiz.ipynb": build_solved_notebook(course)})
    summary = grade_assignment(course, "quiz")
    assert (summary.student_ids, summary.run_count) == (["ann"], 1)
    assert summary.warnings[0].startswith("'bob' is not graded")
