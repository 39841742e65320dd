"""The ``inferlab`` command. Each module holds one group of commands, and imports the library lazily."""

import gc
import io
import os
import sys
from typing import Annotated
lazy from importlib.metadata import version

import typer

from inferlab.cli import (
    authoring,
    collection,
    creation,
    distribution,
    export,
    grading,
    imports,
    reports,
    serve,
    study,
    update,
)
from inferlab.cli.output import log_to_stderr
from inferlab.common.errors import UserError

GC_THRESHOLD = 50_000  # net allocations between collections

app = typer.Typer(
    help="A course in mathematical statistics, and its notebook autograder.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (
    creation,
    update,
    serve,
    study,
    authoring,
    distribution,
    collection,
    imports,
    grading,
    export,
    reports,
):
    app.add_typer(module.app)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"inferlab {version('inferlab')}")
        raise typer.Exit


@app.callback()
def configure_logging(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    context.with_resource(log_to_stderr())


def main() -> None:
    # The workers are processes, one per core, so BLAS threads would only oversubscribe the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # jsonschema imports this optional package for a format that no notebook uses, which takes a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # Most new objects belong to imported modules and never become garbage.
    gc.set_threshold(GC_THRESHOLD)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the terminal's encoding may not cover a student's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (UserError, OSError) as error:
        sys.exit(f"inferlab: {error}")
    finally:
        gc.freeze()  # or finalization would traverse every imported module several times
