"""No solution, hidden test or rubric reaches a student, and ordinary data and helper files still do."""

import base64
import bz2
import gzip
import io
import json
import lzma
import shutil
import tarfile
import zipfile
from compression import zstd

import jupytext
import nbformat
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from nbconvert import HTMLExporter

from inferlab.common.errors import UserError
from inferlab.notebooks.variants import VariantStamp, read_stamp, serialize_stamp
from support.classroom import make_homework_cells, run_cli
from support.factories import (
    make_answer_cell,
    make_cell,
    make_course,
    make_markdown_cell,
    make_notebook,
    make_test_cell,
    make_written_cell,
    submit,
    write_json,
)
from support.nbgrader_command import run_nbgrader

SECRET = "zq604913xk"
PUBLIC_CODE = "import helper\nrows = open('data/heights.csv').read()\nparts = 'parts/*.csv'"
PUBLIC_TEXT = "See ![a diagram](diagram.png), ![](attachment:prompt.png) and [the sheet](hw01-sheet.md)."
PUBLIC_FILES = {
    "helper.py": b"import tools.units\n\ndef read_table():\n    return open('solutions.csv').read()\n",
    "tools/__init__.py": b"",
    "tools/units.py": b"INCH = 2.54\n",
    "solutions.csv": b"solute,molarity\nNaCl,0.15\n",
    "data/heights.csv": b"height\n170\n",
    "data/unused.csv.gz": gzip.compress(b"weight\n70\n"),
    "parts/answers-2020.csv": b"respondent,reply\n1,yes\n",
    "hw01.csv": b"x\n1\n",
    "hw01-sheet.md": b"# Formula sheet\n",
    "diagram.png": b"\x89PNG diagram",
    "README.md": "Größe in cm. Write your solution in the notebook.\n".encode("cp1252"),
    ".style.mplstyle": b"lines.linewidth: 2\n",
}


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def build_zip(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def build_tar(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("file")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def build_pdf(content):
    figure = Figure()
    figure.text(0, 0, content, fontsize=4)
    figure.savefig(buffer := io.BytesIO(), format="pdf")
    return buffer.getvalue()


def build_source(secret, has_delimiters):
    """Return a source notebook with the secret in every hidden region and in every other field."""
    code, model = f"value = '{secret}'", f"By {secret}, see ![](figure2.png) and ![](attachment:model.png)."
    solution = make_answer_cell("a1", code) if has_delimiters else make_cell(code, name="a1", solution=True)
    solution["outputs"] = [{"output_type": "stream", "name": "stdout", "text": secret}]
    solution["metadata"]["history"] = [code]
    explanation = make_written_cell("q2", f"{model}\n\n**Rubric** One point for naming {secret}.")
    explanation["attachments"] = {"model.png": {"image/png": secret}}
    prompt = make_markdown_cell(PUBLIC_TEXT)
    prompt["attachments"] = {"prompt.png": {"image/png": "cHJvbXB0"}, "deleted.png": {"image/png": secret}}
    scheme = f"Draw it.\n=== BEGIN MARK SCHEME ===\nFull marks for {secret}.\n=== END MARK SCHEME ==="
    test = "from inferlab.marking import mark\nmark.number('size', len(open('expected.txt').read()))"
    cells = [
        prompt,
        make_cell(PUBLIC_CODE),
        solution,
        make_test_cell("q1", f"{test}  # {secret}"),
        explanation,
        make_cell(scheme, "markdown", "q3", task=True, locked=True, points=1),
    ]
    source = make_notebook(cells)
    return source | {
        "metadata": source["metadata"] | {"widgets": {"state": {"value": secret}}, "note": secret}
    }


def build_carriers(source, secret, stem):
    """Return a file of each kind that can hold the secret. ``stem`` is a name that reveals nothing."""
    stored = json.dumps(source, indent=1).encode()
    node = nbformat.reads(stored, 4)
    script = jupytext.writes(node, "py:percent")
    excerpt = f"value = '{secret}'\n"
    picture = b"\x89PNG " + secret.encode()
    return {
        **dict.fromkeys(["hw01.ipynb.bak", "hw01.ipynb~", "#hw01.ipynb#", f"{stem}.json", stem], stored),
        **dict.fromkeys([".hw01.ipynb", "old/hw01.ipynb", "HW01-old.IPYNB", f".{stem}/a"], stored),
        ".ipynb_checkpoints/hw01-checkpoint.ipynb": stored,
        ".virtual_documents/hw01.py": script.encode(),
        ".git/objects/ab/cdef": secret.encode(),
        ".helper.py.swp": b"b0VIM" + secret.encode(),
        "hw01.py": script.encode(),
        f"{stem}.md": jupytext.writes(node, "md").encode(),
        f"{stem}.html": HTMLExporter(template_name="basic").from_notebook_node(node)[0].encode(),
        f"{stem}.pdf": build_pdf(script),
        f"{stem}-excerpt.pdf": build_pdf(excerpt),
        "hw01.html": f"<pre>{secret}</pre>".encode(),  # exported with no inputs
        "hw01_files/hw01_2_0.png": picture,
        "figure2.png": picture,
        "solution.png": picture,
        "answers.txt": secret.encode(),
        "expected.txt": secret.encode(),
        f"{stem}-rubric-copy.txt": f"**Rubric** One point for\nnaming {secret}.".encode(),
        **{
            f"{stem}-{codec}.txt": f"é {excerpt}".encode(codec) for codec in ("utf-16", "utf-32-be", "cp1252")
        },
        f"{stem}.zip": build_zip("inner.zip", build_zip("file", stored)),
        f"{stem}.docx": build_zip("word/document.xml", f"<w:t>value = </w:t><w:t>&apos;{secret}</w:t>"),
        f"{stem}.tgz": build_tar(stored),
        f"{stem}.7z": b"7z\xbc\xaf\x27\x1c" + secret.encode(),
        **{
            f"{stem}.{index}": module.compress(stored) for index, module in enumerate([gzip, bz2, lzma, zstd])
        },
    }


@settings(max_examples=4, derandomize=True, database=None, deadline=None, phases=[Phase.generate])
@given(
    secret=st.integers(10**8, 10**9).map(lambda number: f"zq{number}xk"),
    stem=st.sampled_from(["notes", "Copy of week 1", "données", "data/extra"]),
    has_delimiters=st.booleans(),
)
@pytest.mark.slow
def test_secret_in_any_carrier_reaches_no_student(tmp_path_factory, secret, stem, has_delimiters):
    root = tmp_path_factory.mktemp("carriers")
    course, source = make_course(root / "course", hw01=[]), build_source(secret, has_delimiters)
    directory, carriers = course.get_source_directory("hw01"), build_carriers(source, secret, stem)
    write_json(directory / "hw01.ipynb", source)
    write_files(directory, carriers | PUBLIC_FILES)
    (directory / "link.txt").symlink_to("hw01.ipynb")
    (directory / "linked").symlink_to(directory.parent, target_is_directory=True)
    # These two hold nothing but the bare secret, which means nothing away from the notebook that uses it.
    unrelated = ("figure2.png", "expected.txt")
    lessons = {name: data for name, data in carriers.items() if name not in (*unrelated, "old/hw01.ipynb")}
    write_files(course.get_source_directory("lessons"), lessons | {"table.csv": b"x\n1\n"})

    assert "Not released: hw01.ipynb.bak, as it is a backup" in run_cli(course, "release hw01")
    released_course = read_files(course.get_release_directory("hw01"))
    submission = json.loads(released_course.pop("hw01.ipynb"))
    assert released_course == PUBLIC_FILES
    assert list(submission["cells"][0]["attachments"]) == ["prompt.png"]

    run_cli(course, "kit ../kit")
    kit = read_files(root / "kit/inferlab/material")
    assert kit.keys() == {
        "lessons/table.csv",
        *(f"homework/hw01/{n}" for n in [*released_course, "hw01.ipynb"]),
    }

    listing = "import os\nprint('count', sum(not n.endswith('.pyc') for *_, ns in os.walk('.') for n in ns))"
    submission["cells"][2]["source"] = f"size = {len(secret)}\n{listing}"
    pictures = [name for name in carriers if name.endswith(".png")]
    submission["cells"][4]["source"] = " ".join(
        f"![]({name})" for name in [*pictures, "attachment:model.png"]
    )
    submit(course, "hw01", "ahn", {"hw01.ipynb": submission})
    run_cli(course, "grade hw01")
    page = (course.get_directory("feedback", "ahn", "hw01") / "hw01.html").read_bytes()
    assert f"count {len(PUBLIC_FILES) + 1}\n".encode() in page  # the kernel's working directory
    assert base64.b64encode(PUBLIC_FILES["diagram.png"]) in page
    assert base64.b64encode(carriers["figure2.png"]) not in page
    assert not any(secret.encode() in content for content in [page, *kit.values()])

    run_cli(course, "gradescope hw01")
    with zipfile.ZipFile(course.root / "hw01-autograder.zip") as archive:
        assert set(json.loads(archive.read("assignment.json"))["spec"]["files"]) == PUBLIC_FILES.keys()
        assert archive.read("files/expected.txt") == secret.encode()  # for the test, outside the kernel


def build_test_cell(begin, end):
    return make_cell(
        f"{begin}\nassert value == '{SECRET}'\n{end}", name="q", grade=True, locked=True, points=1
    )


def append_text(original, suffix):
    return original | {"source": f"{original['source']}\n{suffix}"}


TASK = make_cell("Draw.\nBEGIN MARK SCHEME\nAxes.\nEND MARK SCHEME", "markdown", "t", task=True, points=1)


@pytest.mark.parametrize(
    "leaking_cell",
    [
        append_text(make_written_cell("q", "Because."), f"**Rubric** 2 points for {SECRET}."),
        append_text(make_written_cell("q", "Because."), f"### Marking guide\n{SECRET}"),
        append_text(make_written_cell("q", "Because."), f"*Solution:* {SECRET}"),
        append_text(make_answer_cell("a", "value = 1"), f"# rubric: {SECRET}"),
        append_text(make_answer_cell("a", "value = 1"), f"other = '{SECRET}'\n### END SOLUTION"),
        append_text(TASK, f"Rubric: {SECRET}"),
        build_test_cell("", "### END HIDDEN TESTS"),
        build_test_cell("### BEGN HIDEN TESTS", "### ED HIDEN TESTS"),
        build_test_cell("# begin_hidden_tests", "# end_hidden_tests"),
        build_test_cell("### BEGIN  HIDDEN TESTS (3 points)", ""),
        make_markdown_cell(f"=== Begin marking scheme ===\n{SECRET}"),
        make_markdown_cell(f"<!-- BEGIN SOLUTOIN -->\n{SECRET}"),
    ],
)
def test_hidden_text_outside_a_region_stops_the_release(tmp_path, leaking_cell):
    with pytest.raises(UserError, match=r"hidden material in ps1\.ipynb, cell 1"):
        run_cli(make_course(tmp_path, ours=False, ps1=[leaking_cell]), "release ps1")
    assert not (tmp_path / "release").exists()


def test_ordinary_course_needs_no_seed_and_may_publish_a_rubric(tmp_path):
    prompt = make_markdown_cell("## Solution\n# find solution\n**Rubric** Clarity counts.")
    cells = [
        prompt,
        make_cell("mark = []\nmark.append(1)"),
        append_text(make_written_cell("q", "Because."), "*Be brief.*"),
    ]
    run_cli(course := make_course(tmp_path, ours=False, ps1=cells), "release ps1")
    assert b"Clarity counts" in (course.get_release_directory("ps1") / "ps1.ipynb").read_bytes()


def test_solved_notebook_without_metadata_stops_the_release_and_the_kit(tmp_path):
    solution = (
        "variance = sum((value - mean) ** 2 for value in observations) / (len(observations) - correction)"
    )
    course = make_course(tmp_path / "course", hw01=[make_answer_cell("a", solution)])
    write_json(course.get_source_directory("hw01") / "Untitled.ipynb", make_notebook([make_cell(solution)]))
    with pytest.raises(UserError, match=r"Untitled\.ipynb, which repeats a solution"):
        run_cli(course, "release hw01")
    course.get_source_directory("lessons").mkdir()
    shutil.move(
        course.get_source_directory("hw01") / "Untitled.ipynb", course.get_source_directory("lessons")
    )
    with pytest.raises(UserError, match=r"lessons.Untitled\.ipynb"):
        run_cli(course, "kit ../kit")


def test_needed_helper_with_a_solution_is_released_only_if_declared_public(tmp_path):
    course = make_course(tmp_path, hw01=[make_cell("import helper"), make_answer_cell("a", "value = 1")])
    write_files(
        course.get_source_directory("hw01"), {"helper.py": b"### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n"}
    )
    with pytest.raises(UserError, match=r"helper\.py, which the students' code needs"):
        run_cli(course, "release hw01")
    with (tmp_path / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write('c.Inferlab.public_files = ["help*.py"]\n')
    run_cli(course, "release hw01")
    assert (course.get_release_directory("hw01") / "helper.py").exists()


def test_plain_hidden_test_still_reads_its_withheld_file(tmp_path):
    cells = [
        make_answer_cell("a", "value = 6"),
        make_test_cell("q", "assert value == int(open('cases.txt').read())"),
    ]
    course = make_course(tmp_path, ours=False, ps1=cells)
    write_files(course.get_source_directory("ps1"), {"cases.txt": b"6"})
    run_cli(course, "release ps1")
    ((name, content),) = read_files(course.get_release_directory("ps1")).items()
    submission = json.loads(content)
    submission["cells"][0]["source"] = "value = 6"
    submit(course, "ps1", "ahn", {name: submission})
    run_cli(course, "grade ps1")
    assert ",graded,1," in run_cli(course, "export ps1")


def test_published_solutions_have_the_model_answers_picture_but_not_the_rubrics(tmp_path):
    explanation = make_written_cell("q", "![](attachment:model.png)\n\n**Rubric** ![](attachment:rubric.png)")
    explanation["attachments"] = {"model.png": {"image/png": "bW9kZWw="}, "rubric.png": {"image/png": SECRET}}
    run_cli(make_course(tmp_path, hw01=[explanation]), "solutions hw01 --now")
    published = (tmp_path / "solutions/hw01/hw01-solution.ipynb").read_text(encoding="utf-8")
    assert "bW9kZWw=" in published and SECRET not in published


@pytest.mark.parametrize("name", ["notes.txt", "nested/work.ipynb", "hw01.ipynb"])
def test_file_put_in_the_release_stops_the_kit_until_the_next_release(released_course, name):
    solved = json.loads((released_course.get_release_directory("hw01") / "hw01.ipynb").read_bytes())
    next(c for c in solved["cells"] if c["metadata"].get("nbgrader", {}).get("solution"))["source"] = "m = 1"
    write_json(released_course.get_release_directory("hw01") / name, solved)
    with pytest.raises(UserError, match="shows a solution"):
        run_cli(released_course, "kit ../kit")
    run_cli(released_course, "release hw01")
    assert [path.name for path in released_course.get_release_directory("hw01").iterdir()] == ["hw01.ipynb"]


def test_exchange_refuses_a_source_notebook_in_the_release(released_course, tmp_path):
    shutil.copy(
        released_course.get_source_directory("hw01") / "hw01.ipynb",
        released_course.get_release_directory("hw01") / "copy.txt",
    )
    exchange = tmp_path / "exchange"
    arguments = ["release_assignment", "hw01", f"--Exchange.root={exchange}"]
    assert "copy.txt shows a solution" in run_nbgrader(*arguments, cwd=released_course.root, status=1)
    assert read_files(exchange) == {}


@pytest.mark.parametrize("arguments", ["release hw01", "kit ../kit", "gradescope hw01"])
def test_lost_term_file_stops_every_hand_out_and_names_the_released_seed(released_course, arguments):
    before = read_files(released_course.get_release_directory("hw01"))
    (released_course.root / "term.toml").unlink()
    with pytest.raises(UserError, match='hw01 = "term1"'):
        run_cli(released_course, arguments)
    assert read_files(released_course.get_release_directory("hw01")) == before


def test_public_seed_in_the_term_file_is_refused(tmp_path):
    with pytest.raises(UserError, match="public practice seed"):
        run_cli(make_course(tmp_path, seed="practice", hw01=make_homework_cells("hw01")), "release hw01")


def test_stamp_keeps_its_stored_keys():
    stored = {"assignment": "hw01", "seed": "term1", "version": "0a1b", "numbers": {"x": "2c3d"}}
    stamp = read_stamp({"inferlab": stored}, [])
    assert stamp == VariantStamp("hw01", "term1", "0a1b", {"x": "2c3d"})
    assert serialize_stamp(stamp) == stored
    for edit in ({"seed": 'a"); print("'}, {"version": "1\n"}, {"numbers": None}, {"format": 2}):
        assert read_stamp({"inferlab": stored | edit}, []) is None
