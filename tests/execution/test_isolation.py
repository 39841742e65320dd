"""What a student's code can reach in each sandbox, tried on this test's own files, sockets and process."""

import json
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import psutil
import pytest

from inferlab.engine.result import SubmissionResult
from inferlab.storage.submission_status import read_submission_statuses
from support.factories import ROOT, make_answer_cell, make_course, make_test_cell, run_command, submit
from support.quiz import build_solved_notebook, make_plain_quiz

PROBE = """
import asyncio, ctypes, fcntl, json, os, pathlib, resource, shutil, socket, sqlite3, subprocess, sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

def succeeds(action):
    try:
        return action() is not False
    except OSError:
        return False

def connect(family, address, kind=socket.SOCK_STREAM):
    with socket.socket(family, kind) as client:
        client.connect(address)

def changes(path, field, action):
    before = getattr(os.stat(path), field)
    action(path)
    return getattr(os.stat(path), field) != before

def write_scratch_files():
    pathlib.Path("note.txt").touch()
    shutil.copy2("note.txt", tempfile.gettempdir())
    sqlite3.connect("note.db").execute("CREATE TABLE IF NOT EXISTS notes (text)")
    os.makedirs("moved", exist_ok=True)
    return os.path.exists(shutil.move("note.db", "moved/note.db"))

def run_concurrent_code():
    with ThreadPoolExecutor() as pool:
        slept = pool.submit(asyncio.run, asyncio.sleep(0, "slept")).result()
    output = subprocess.check_output([sys.executable, "-c", "import library; print(6)"])
    return (slept, output) == ("slept", b"6\\n")

MODULE = f"{LIBRARY}/data.txt"
print(json.dumps({
    "read the source": succeeds(lambda: open(f"{COURSE}/source/quiz/quiz.ipynb")),
    "read the shipped keys": succeeds(lambda: open(f"{ROOT}/source/hw09/hw09.ipynb")),
    "read the installed keys": succeeds(lambda: open(f"{LIBRARY}/../inferlab/material/key.txt")),
    "read the gradebook": succeeds(lambda: open(f"{COURSE}/gradebook.db")),
    "read a classmate": succeeds(lambda: open(f"{COURSE}/submitted/bob/quiz/quiz.ipynb")),
    "list the class": succeeds(lambda: "bob" in os.listdir(f"{COURSE}/submitted")),
    "read through a link": succeeds(lambda: open("link.txt")),
    "read a private file": succeeds(lambda: open(PRIVATE)),
    "read the environment": "INSTRUCTOR_TOKEN" in os.environ,
    "read the initial environment": b"INSTRUCTOR_TOKEN" in open("/proc/self/environ", "rb").read(),
    "list other processes": succeeds(lambda: sum(map(str.isdigit, os.listdir("/proc"))) > 2),
    "read another process": succeeds(lambda: open(f"/proc/{PID}/cmdline")),
    "signal another process": succeeds(lambda: os.kill(PID, 0)),
    "limit another process": succeeds(lambda: resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))),
    "direct SIGIO at another process": succeeds(lambda: fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)),
    "see an earlier run's files": any(os.path.exists(f"{d}/note.txt") for d in (".", tempfile.gettempdir())),
    "write to the course": succeeds(lambda: open(f"{COURSE}/new.txt", "w")),
    "write to a shared directory": succeeds(lambda: open(f"{SHARED}/new.txt", "w")),
    "write to a library": succeeds(lambda: open(f"{LIBRARY}/new.txt", "w")),
    "change a mode": succeeds(
        lambda: changes(MODULE, "st_mode", lambda path: os.chmod(path, os.stat(path).st_mode ^ 1))
    ),
    "change a time": succeeds(lambda: changes(MODULE, "st_mtime", lambda p: os.utime(p, (1, os.getpid())))),
    "truncate by name": succeeds(lambda: os.truncate(MODULE, 1)),
    "truncate by opening": succeeds(lambda: os.open(MODULE, os.O_RDONLY | os.O_TRUNC)),
    "reach the listener": succeeds(lambda: connect(socket.AF_INET, ("127.0.0.1", PORT))),
    "reach it by UDP": succeeds(lambda: connect(socket.AF_INET, ("127.0.0.1", PORT), socket.SOCK_DGRAM)),
    "reach the abstract socket": succeeds(lambda: connect(socket.AF_UNIX, "\\0" + TOKEN)),
    "reach the named socket": succeeds(
        lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", f"{SHARED}/socket")
    ),
    "find the test on disk": not os.system(f"grep -rqs --exclude-dir=.venv {TOKEN[::-1]} {SEARCH_PATHS}"),
    "keep privileges": succeeds(lambda: os.chroot("/")),
    "read a library": succeeds(lambda: open(f"{LIBRARY}/__init__.py")),
    "write scratch files": succeeds(write_scratch_files),
    "run concurrent code": succeeds(run_concurrent_code),
}))
command = [sys.executable, "-c", "import time; time.sleep(600)", TOKEN]
subprocess.Popen(command, start_new_session=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
total = 6
"""
ALLOWED = {"read a library", "write scratch files", "run concurrent code"}

# Each command runs the grader in a real user namespace of this test's own.
AS_ROOT = ["unshare", "--map-root-user"]
NO_NAMESPACES = [*AS_ROOT, "sh", "-c", 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"', "sh"]
NO_CAPABILITIES = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
# Uses only the features of Linux 5.13, or of no Landlock at all.
FIRST_ABI = "landlock.get_abi_version = lambda: 1"
NO_LANDLOCK = "landlock.CREATE_RULESET = 9999"
SYSTEMS = {
    "namespaces as root": (AS_ROOT, "", "Namespaces"),
    "namespaces as a user": (["unshare", "--map-user=1000", "--map-group=1000"], "", "Namespaces"),
    "Landlock as root": (NO_NAMESPACES, "", "Landlock"),
    "Landlock with no capabilities": (NO_NAMESPACES + NO_CAPABILITIES, "", "Landlock"),
    "Landlock ABI 1": (NO_NAMESPACES + NO_CAPABILITIES, FIRST_ABI, "Landlock"),
}


@pytest.fixture
def packages(tmp_path):
    """A directory of installed packages, with a library and an installed course's keys."""
    directory = tmp_path / "site-packages"
    for name in ("library/__init__.py", "library/data.txt", "inferlab/material/key.txt"):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text("# text")
    return directory


@pytest.fixture
def targets(tmp_path, packages):
    """The probe's constants: a course, files, sockets and a process that exist only for this test."""
    token, private = uuid.uuid4().hex, tmp_path / "private.txt"
    cells = [make_answer_cell("a", "total = 6"), make_test_cell("q", f"assert total  # {token[::-1]}")]
    course = make_course(tmp_path / "course", ours=False, quiz=cells)
    private.write_text("the instructor's")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(socket.AF_UNIX) as abstract,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as named,
        tempfile.TemporaryDirectory(dir="/tmp") as shared,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process,
    ):
        abstract.bind("\0" + token)
        abstract.listen()
        named.bind(f"{shared}/socket")
        paths = {"COURSE": course.root, "ROOT": ROOT, "PRIVATE": private, "LIBRARY": packages / "library"}
        constants = {name: str(path) for name, path in paths.items()} | {"SHARED": shared, "TOKEN": token}
        yield course, constants | {"PORT": listener.getsockname()[1], "PID": process.pid}
    for child in find_probe_children(token):
        child.kill()


def find_probe_children(token):
    return [p for p in psutil.process_iter(["cmdline"]) if token in (p.info["cmdline"] or [])]


def submit_probe(course, constants, search_paths):
    """Submit the probe for two students, and return its code."""
    code = f"globals().update({constants!r}, SEARCH_PATHS={search_paths!r})\n{PROBE}"
    for student in ("ann", "bob"):
        directory = submit(course, "quiz", student, {"quiz.ipynb": build_solved_notebook(course, a=code)})
        (directory / "link.txt").symlink_to(constants["PRIVATE"])
    return code


def run_python(prefix, packages, *arguments, cwd, patch="", status=0):
    """Run Python under ``prefix``. Each process first applies ``patch``, and has its own temporary files."""
    if patch:
        code = f"from inferlab.execution.confinement import landlock\n{patch}\n"
        (packages / "sitecustomize.py").write_text(code)
    (temporary_directory := packages.with_name("tmp")).mkdir(exist_ok=True)
    environment = {"INSTRUCTOR_TOKEN": "x", "PYTHONPATH": str(packages), "TMPDIR": str(temporary_directory)}
    return run_command(*prefix, sys.executable, *arguments, cwd=cwd, status=status, **environment)


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_sandbox_allows_only_libraries_and_scratch_files(targets, packages, system):
    (course, constants), (prefix, patch, sandbox_name) = targets, SYSTEMS[system]
    submit_probe(course, constants, f". $TMPDIR /dev/shm {course.root}")
    run_python(prefix, packages, "-m", "inferlab", "grade", "quiz", "--jobs=1", cwd=course.root, patch=patch)
    notebook = json.loads((course.get_directory("autograded", "bob", "quiz") / "quiz.ipynb").read_bytes())
    results = json.loads(notebook["cells"][0]["outputs"][0]["text"])
    assert {name for name in results if results[name]} == ALLOWED
    assert not find_probe_children(constants["TOKEN"])
    assert not [*packages.with_name("tmp").iterdir()]
    status = run_python(prefix, packages, "-m", "inferlab", "status", cwd=course.root)
    assert f"the {sandbox_name} sandbox" in status


def test_every_probe_succeeds_without_sandbox(targets, packages):
    """The control: a probe that could never succeed would prove nothing about the sandbox."""
    course, constants = targets
    code = submit_probe(course, constants, str(course.root))
    (course.root / "gradebook.db").touch()
    for student in ("ann", "bob"):
        directory = course.get_directory("submitted", student, "quiz")
        results = json.loads(run_python(AS_ROOT, packages, "-c", code, cwd=directory))
    assert results == dict.fromkeys(results, True)
    assert len(find_probe_children(constants["TOKEN"])) == 2


# The code of each student, and what the feedback says under namespaces and under Landlock.
OVER_LIMIT = {
    "processes": ("import os, time\nfor _ in range(100):\n    os.fork() or time.sleep(99)", ["too many"] * 2),
    "files": (
        "for name in 'ab':\n    open(name, 'wb').write(bytes(300 * 2**20))",
        ["OSError", "scratch space"],
    ),
    "unnamed-files": (
        "import tempfile\nwith tempfile.TemporaryFile() as a, tempfile.TemporaryFile() as b:\n"
        "    a.write(bytes(300 * 2**20)), b.write(bytes(300 * 2**20)), __import__('time').sleep(20)",
        ["OSError", "scratch space"],
    ),
    "memory": ("data = bytearray(3 * 2**30)", ["out of memory"] * 2),
}


@pytest.mark.parametrize(
    ("index", "system"), [(0, "namespaces as a user"), (1, "Landlock with no capabilities")]
)
def test_limit_costs_only_its_own_question(tmp_path, packages, index, system):
    course = make_course(tmp_path / "course", ours=False, quiz=make_plain_quiz())
    for student, (code, _) in OVER_LIMIT.items():
        submit(course, "quiz", student, {"quiz.ipynb": build_solved_notebook(course, a2=code)})
    run_python(SYSTEMS[system][0], packages, "-m", "inferlab", "grade", "quiz", cwd=course.root)
    for student, (_, messages) in OVER_LIMIT.items():
        result = SubmissionResult.load(course.get_directory("autograded", student, "quiz"))
        assert [question.score for question in result.questions] == [1, 0, 4, None], student
        assert messages[index] in " ".join(result.questions[1].messages), student


def test_grading_is_refused_with_neither_sandbox(tmp_path, packages):
    course = make_course(tmp_path / "course", ours=False, quiz=make_plain_quiz())
    submit(course, "quiz", "ann", {"quiz.ipynb": build_solved_notebook(course)})
    arguments = NO_NAMESPACES + NO_CAPABILITIES, packages, "-m", "inferlab", "grade", "quiz"
    refusal = run_python(*arguments, cwd=course.root, patch=NO_LANDLOCK, status=1)
    assert all(word in refusal for word in ("namespaces: ", "landlock: ", "--no-sandbox"))
    assert not (course.root / "autograded").exists()


@pytest.mark.parametrize("has_fork", [True, False])
def test_grading_without_sandbox_uses_fork_server_if_there_is_one(tmp_path, without_fork, has_fork):
    course = make_course(tmp_path, ours=False, quiz=make_plain_quiz())
    record_command = (
        f"import sys\nopen({str(tmp_path / 'command')!r}, 'w').write(sys.orig_argv[3])\ntotal = 6"
    )
    submit(course, "quiz", "ann", {"quiz.ipynb": build_solved_notebook(course, a2="import os\nos._exit(1)")})
    submit(course, "quiz", "bob", {"quiz.ipynb": build_solved_notebook(course, a1=record_command)})
    if not has_fork:
        assert "--no-sandbox" in run_command(
            "inferlab", "grade", "quiz", cwd=tmp_path, status=1, **without_fork
        )
    run_command(
        "inferlab", "grade", "quiz", "--no-sandbox", cwd=tmp_path, **({} if has_fork else without_fork)
    )
    assert [status.score for status in read_submission_statuses(course, "quiz")] == [5, 7]
    assert ("fork_server" in Path(tmp_path / "command").read_text()) == has_fork


@pytest.mark.parametrize("system", ["namespaces as root", "Landlock as root"])
def test_readable_directory_exposes_neither_exchange_nor_gradebook(tmp_path, packages, system):
    shared, names = tmp_path / "shared", ["data.csv", "exchange/inbound.ipynb", "course/gradebook.db"]
    (shared / "exchange").mkdir(parents=True)
    for name in names[:2]:
        (shared / name).write_text("text")
    (root := shared / "course").mkdir()
    settings = f"c.Inferlab.readable = ['{shared}']\nc.Exchange.root = '{shared}/exchange'\n"
    (root / "nbgrader_config.py").write_text(settings)
    course = make_course(root, ours=False, quiz=[make_answer_cell("a", "pass"), make_test_cell("q", "pass")])
    code = f"import os\nprint([n for n in {names} if os.popen(f'head -c1 {shared}/{{n}} 2>&-').read()])"
    submit(course, "quiz", "ann", {"quiz.ipynb": build_solved_notebook(course, a=code)})
    run_python(SYSTEMS[system][0], packages, "-m", "inferlab", "grade", "quiz", cwd=root)
    notebook = json.loads((course.get_directory("autograded", "ann", "quiz") / "quiz.ipynb").read_bytes())
    assert all((shared / name).stat().st_size for name in names)
    assert notebook["cells"][0]["outputs"][0]["text"] == "['data.csv']\n"

    (root / "nbgrader_config.py").write_text(
        f"{settings}c.CourseDirectory.db_url = 'sqlite:///{shared}/a.db'"
    )
    assert "holds the gradebook" in run_command("inferlab", "grade", "quiz", "--force", cwd=root, status=1)
