"""Commands for students, which need no course directory: lab and practice."""

import gc
import json
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option, Typer

from inferlab.cli.output import print_lines, print_to_stderr
lazy from inferlab.common.deferred_imports import defer_numpy_tools
lazy from inferlab.coursedir.course import get_material_directory
lazy from inferlab.homework.lab import run_jupyterlab
lazy from inferlab.homework.workspace import select_workspace, update_workspace
lazy from inferlab.practice.saved_notebook import PracticeResult, grade_practice_notebook

app = Typer()


@app.command("lab", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run_lab(
    context: Context,
    directory: Annotated[
        Path | None, Option("--folder", help="The directory of the working copy. By default ./inferlab-work.")
    ] = None,
) -> None:
    """Open JupyterLab on a working copy of the lessons and homework. Other options go to JupyterLab."""
    material = get_material_directory()
    workspace = select_workspace(directory)
    updates = update_workspace(workspace, material / "source/lessons", material / "release")
    print(*updates, f"Your work is saved in {workspace}", sep="\n", flush=True)
    raise Exit(run_jupyterlab(workspace, context.args))


@app.command("practice")
def run_practice(
    notebook: Path,
    rubrics: Annotated[bool, Option(help="Show the model answers to the written questions.")] = False,
    as_json: Annotated[
        bool, Option("--json", help="Print only a JSON list of the questions' results.")
    ] = False,
) -> None:
    """Grade a saved practice notebook."""
    gc.set_threshold(500_000)  # most of the run is imports, which make many objects and no garbage
    defer_numpy_tools()
    graded = grade_practice_notebook(notebook)
    if as_json:
        print_to_stderr(*graded.result.notes)
        print(json.dumps(graded.list_records(), indent=1))
        return
    saved_time = datetime.fromtimestamp(notebook.stat().st_mtime)
    print_lines(f"Graded {notebook} as it was saved on {saved_time:%d %B at %H:%M}.", *graded.result.notes)
    _print_scores(graded)
    labelled_rubrics = {graded.template.parts[name].label: text for name, text in graded.rubrics.items()}
    if rubrics:
        print(*(f"\n{label}\n{rubric}\n" for label, rubric in labelled_rubrics.items()), sep="")
    elif labelled_rubrics:
        print(f"Grade {', '.join(labelled_rubrics)} yourself: --rubrics shows the model answers.")
    print(f"Your feedback is in {graded.page}")


def _print_scores(graded: PracticeResult) -> None:
    autograded = [question for question in graded.result.questions if question.name not in graded.rubrics]
    for question in autograded:
        label = graded.template.parts[question.name].label
        score = "?" if question.score is None else f"{question.score:g}"
        print_lines(f"  {label:<4} {score:>4} / {question.max_score:<3g} {' '.join(question.messages)}")
    print(f"Score: {graded.result.score:g} / {sum(question.max_score for question in autograded):g}")
