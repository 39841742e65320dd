"""A cell's outputs in the notebook format, capped while they are produced."""

import base64
import codecs
import io
import json
import mmap
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import FrameType
from typing import Any

from inferlab.execution import limits

Output = dict[str, Any]

TRUNCATION_NOTICE = "\n[The rest of this output is left out.]\n"
STREAM_DESCRIPTORS = {"stdout": 1, "stderr": 2}
OVERWRITTEN_TEXT = re.compile(r"(?m)^[^\n]*\r(?=[^\r\n])")  # a progress line, up to its last update


class _DescriptorCapture:
    """Collects what subprocesses and C code write to a descriptor. Unlike a pipe, a file never blocks."""

    def __init__(self, descriptor: int) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  # open until the kernel exits
        os.dup2(self._file.fileno(), descriptor)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._offset = 0

    def read(self) -> str:
        with suppress(OSError, ValueError):  # a cell can close or truncate the file
            if (size := os.fstat(self._file.fileno()).st_size) > self._offset:
                start, self._offset = self._offset, size
                with mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ) as content:
                    return self._decoder.decode(content[start : start + limits.MAX_OUTPUT_BYTES])
        return ""

    def reset(self) -> None:
        if self._offset:
            self._offset = 0
            with suppress(OSError):
                self._file.seek(0)  # the descriptor shares this position
                self._file.truncate()


class Outputs:
    def __init__(self) -> None:
        self._remaining_bytes = limits.MAX_OUTPUT_BYTES
        self._items: list[Output] = []
        self._remaining_characters = limits.MAX_CELL_CHARACTERS
        self._is_clear_pending = False
        self._display_indices: dict[str, int] = {}  # a display id is random; its index survives a replay
        self._captures: dict[str, _DescriptorCapture] = {}
        self._pid: int | None = None
        self.descriptor_error_count = 0  # of the reads that found text on descriptor 2

    def capture_descriptors(self) -> None:
        self._pid = os.getpid()
        self._captures = {name: _DescriptorCapture(fd) for name, fd in STREAM_DESCRIPTORS.items()}

    def read_descriptors(self) -> None:
        for name, capture in self._captures.items():
            if text := capture.read():
                self.descriptor_error_count += name == "stderr" and not text.isspace()
                self._add_text(name, text)

    def drain(self) -> list[Output]:
        """Return the outputs so far, and start on the next cell's."""
        self.read_descriptors()
        for capture in self._captures.values():
            capture.reset()
        outputs, self._items, self._remaining_characters = self._items, [], limits.MAX_CELL_CHARACTERS
        self._is_clear_pending = False
        return outputs

    def clear(self, *, wait: bool = False) -> None:
        """Discard the cell's outputs now or, with ``wait``, when the next one arrives."""
        self.read_descriptors()
        self._is_clear_pending = wait
        if not wait:
            self._discard_items()

    def write(self, name: str, text: str) -> None:
        if self._pid not in (None, os.getpid()):  # a forked child has only a copy of this object
            os.write(STREAM_DESCRIPTORS[name], text.encode(errors="replace"))
        elif text and (self._remaining_characters > 0 or self._is_clear_pending):
            self.read_descriptors()
            self._add_text(name, text)

    def add_display_data(
        self, bundle: dict[str, Any], display_id: str | None = None, *, is_update: bool = False
    ) -> None:
        self.read_descriptors()
        if self._is_clear_pending and not is_update:
            self._discard_items()
        output: Output = {"output_type": "display_data", "data": _encode_bundle(bundle), "metadata": {}}
        if display_id is not None:
            output["display_index"] = self._display_indices.setdefault(display_id, len(self._display_indices))
        if is_update:
            output["output_type"] = "update_display_data"
            for item in [item for item in self._items if _is_update_of(item, output.get("display_index"))]:
                self._items.remove(item)
                self._remaining_bytes += _get_size(item)
        if _get_size(output) > self._remaining_bytes or len(self._items) >= limits.MAX_CELL_OUTPUTS:
            self._add_text("stdout", TRUNCATION_NOTICE)
            self._remaining_characters = 0
            return
        self._remaining_bytes -= _get_size(output)
        self._items.append(output)

    def _discard_items(self) -> None:
        self._remaining_bytes += sum(map(_get_size, self._items))
        self._items, self._remaining_characters = [], limits.MAX_CELL_CHARACTERS
        self._is_clear_pending = False

    def _add_text(self, name: str, text: str) -> None:
        if self._is_clear_pending:
            self._discard_items()
        if self._remaining_characters <= 0:
            return
        if not (self._items and self._items[-1].get("name") == name):
            self._items.append({"output_type": "stream", "name": name, "text": ""})
        item = self._items[-1]
        if "\r" in text or item["text"].endswith("\r"):
            earlier_lines, newline, last_line = item["text"].rpartition("\n")
            item["text"], text = earlier_lines + newline, OVERWRITTEN_TEXT.sub("", last_line + text)
            self._remaining_characters += len(last_line)
        truncated = text[: self._remaining_characters]
        self._remaining_characters -= len(truncated)
        item["text"] += truncated + (TRUNCATION_NOTICE if self._remaining_characters <= 0 else "")


def _encode_bundle(bundle: dict[str, Any]) -> dict[str, str]:
    data = {
        kind: base64.b64encode(value).decode() if isinstance(value, bytes) else value
        for kind, value in bundle.items()
        if isinstance(value, str | bytes)
    }
    if isinstance(bundle.get("application/json"), dict | list):  # no page has JupyterLab's tree view
        data["text/plain"] = json.dumps(bundle["application/json"], indent=1, default=str, skipkeys=True)
    if len(data.get("text/plain", "")) > limits.MAX_CELL_CHARACTERS:
        data["text/plain"] = data["text/plain"][: limits.MAX_CELL_CHARACTERS] + TRUNCATION_NOTICE
    return data


def _get_size(output: Output) -> int:
    return sum(map(len, output.get("data", {}).values()))


def _is_update_of(output: Output, display_index: int | None) -> bool:
    return bool(
        output["output_type"] == "update_display_data" and output.get("display_index") == display_index
    )


def apply_display_updates(cell_outputs: Iterable[list[Any]]) -> None:
    """Give each display its last content, which any later cell may have set. The outputs are untrusted."""
    latest: dict[int, Any] = {}
    for outputs in reversed(list(cell_outputs)):
        for output in reversed(outputs):
            match output:
                case {"display_index": int(index), "data": data}:
                    output["data"] = latest.setdefault(index, data)


class Stream(io.TextIOBase):
    """Replaces ``sys.stdout`` or ``sys.stderr``."""

    encoding = "utf-8"

    def __init__(self, outputs: Outputs, name: str) -> None:
        self._outputs, self.name = outputs, name
        self.on_write: Callable[[FrameType], None] | None = None  # receives the writer's frame

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self.on_write and text.strip():
            self.on_write(sys._getframe(1))
        self._outputs.write(self.name, text)
        return len(text)

    def fileno(self) -> int:
        """Return a descriptor for a subprocess to write to, as Jupyter does."""
        return STREAM_DESCRIPTORS[self.name]

    def writable(self) -> bool:
        return True
