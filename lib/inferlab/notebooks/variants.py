"""A student's variant: the locked cells that draw its parameters, and the stamp that identifies it."""

import ast
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, LazyImportType
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from inferlab.common.hashing import compute_hash
from inferlab.common.working_directory import call_in_directory
from inferlab.notebooks.imports import PLOTTING_MODULE
lazy from inferlab.homework.serialization import OTHER, serialize
lazy from inferlab.marking.dependence import compute_backward_slice, parse_statements
lazy from inferlab.marking.magics import parse_cell

SETUP_CALL = re.compile(
    r"""Homework\(\s*["'](?P<name>[^"']+)["']\s*,\s*student_id\s*"""
    r"""(?:,\s*seed=["'](?P<seed>[\w-]+)["']\s*,\s*version=["'](?P<version>\w*)["']\s*)?,?\s*\)"""
)
PROBE_COUNT = 8  # synthetic ids, whose parameters reveal a change in the data or in a shared stream
# Setup cells import these for the student. They are slow to load, and few parameters need them.
LAZY_MODULES = ("scipy", PLOTTING_MODULE)
IMPORT_NODES = ast.Import | ast.ImportFrom


@dataclass(frozen=True)
class VariantStamp:
    assignment: str
    seed: str
    version: str
    parameter_digests: dict[
        str, str
    ]  # a digest for each parameter, of its code and its values for the probe ids

    def list_changed_parameters(self, later: VariantStamp) -> list[str]:
        """Return the parameters that a later release changes. Adding some changes none."""
        if self.version == later.version:
            return []
        if not self.parameter_digests:
            return ["the numbers"]
        return [
            name
            for name, value in self.parameter_digests.items()
            if later.parameter_digests.get(name) != value
        ]

    def write_into(self, source: str) -> str:
        call = f'Homework("{self.assignment}", student_id, seed="{self.seed}", version="{self.version}")'
        return SETUP_CALL.sub(lambda _: call, source)


class StoredStamp(BaseModel):
    """The ``inferlab`` entry of a released notebook's metadata. The aliases are the stored keys."""

    model_config = ConfigDict(strict=True, serialize_by_alias=True)

    schema_version: Literal[1] = Field(default=1, alias="format")  # not written while it is 1
    assignment_id: str = Field(alias="assignment")
    # These two go into code that the grader runs, and a student can edit them.
    term_seed: str = Field(alias="seed", pattern=r"^[\w-]+$")
    variant_version: str = Field(alias="version", pattern=r"^\w+$")
    parameter_digests: dict[str, str] = Field(alias="numbers")


def serialize_stamp(stamp: VariantStamp) -> dict[str, Any]:
    values = {"assignment": stamp.assignment, "seed": stamp.seed, "version": stamp.version}
    return StoredStamp.model_validate(values | {"numbers": stamp.parameter_digests}).model_dump(
        exclude_defaults=True
    )


def _parse_stamp(metadata: Any) -> VariantStamp | None:
    try:
        stored = StoredStamp.model_validate(metadata["inferlab"])
    except LookupError, TypeError, ValidationError:
        return None
    return VariantStamp(
        stored.assignment_id, stored.term_seed, stored.variant_version, stored.parameter_digests
    )


def read_stamp(metadata: Any, sources: Iterable[str]) -> VariantStamp | None:
    """Return a notebook's stamp. The setup cell drew the parameters, so it overrides the metadata."""
    stored = _parse_stamp(metadata)
    for source in sources:
        if (call := SETUP_CALL.search(source)) and call["seed"]:
            parameter_digests = (
                stored.parameter_digests if stored and stored.version == call["version"] else {}
            )
            return VariantStamp(call["name"], call["seed"], call["version"], parameter_digests)
    return stored


@cache
def compile_trusted_cell(source: str, name: str) -> CodeType:
    """Compile trusted code, without IPython's magics, which mean nothing outside a kernel."""
    return compile(parse_cell(source, name), name, "exec")


def create_key_namespace(student_id: str) -> dict[str, Any]:
    """Return the variables in which locked cells and hidden tests run, away from the student's."""

    def discard_output(*values: object, **options: object) -> None:
        pass

    return {
        "__name__": "__key__",
        "__lazy_modules__": [PLOTTING_MODULE],
        "student_id": student_id,
        "print": discard_output,
        "display": discard_output,
    }


def stamp_notebook(notebook: Any, assignment: str, seed: str, directory: Path) -> None:
    """Write the term's seed and the variant version into a source notebook, if it draws parameters."""
    tags = [(cell, cell.metadata.get("nbgrader", {})) for cell in notebook.cells if cell.cell_type == "code"]
    locked = [
        cell for cell, tag in tags if tag.get("locked") and not (tag.get("grade") or tag.get("solution"))
    ]
    calls = [call for cell in locked if (call := SETUP_CALL.search(cell.source))]
    if not calls:
        if any("inferlab.homework" in cell.source and "Homework(" in cell.source for cell, _ in tags):
            raise ValueError(f'it needs a read-only cell with hw = Homework("{assignment}", student_id)')
        return
    if calls[0]["name"] != assignment:
        raise ValueError(f"it calls Homework({calls[0]['name']!r}, ...), but its directory is {assignment!r}")
    sources = [VariantStamp(assignment, seed, "", {}).write_into(cell.source) for cell in locked]
    parameter_digests = call_in_directory(directory, lambda: _compute_parameter_digests(sources))
    stamp = VariantStamp(assignment, seed, compute_hash(json.dumps(parameter_digests))[:8], parameter_digests)
    for cell in locked:
        cell.source = stamp.write_into(cell.source)
    notebook.metadata["inferlab"] = serialize_stamp(stamp)


def _compute_parameter_digests(sources: list[str]) -> dict[str, str]:
    samples: dict[str, list[str]] = {}
    for probe in range(PROBE_COUNT):
        variables = create_key_namespace(f"probe{probe}") | {"__lazy_modules__": LAZY_MODULES}
        for source in sources:
            exec(compile_trusted_cell(source, "<setup>"), variables)
        for name, value in variables.items():
            if (
                not name.startswith("_")
                and name != "student_id"
                and type(value) is not LazyImportType
                and OTHER not in (text := json.dumps(serialize(value, lossy=True)))
            ):
                # The last digits of a computed number differ between platforms.
                rounded = json.loads(text, parse_float=lambda digits: f"{round(float(digits), 10) + 0:.7g}")
                samples.setdefault(name, []).append(json.dumps(rounded))
    return {
        name: compute_hash(_extract_defining_code(name, sources), *values)[:8]
        for name, values in sorted(samples.items())
    }


def _extract_defining_code(name: str, sources: list[str]) -> str:
    """Return the code that makes a variable, since an edit can change a few values and no probe's."""
    statements = [
        statement
        for statement in compute_backward_slice([name], parse_statements(sources))
        if not isinstance(statement, IMPORT_NODES)
    ]
    return re.sub(
        r"[\s'\"]", "", "".join(map(ast.unparse, statements))
    )  # Pythons differ in spaces and quotes
