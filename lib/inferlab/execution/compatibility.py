"""What the kernel's modules need from a recent Python, in a form that a course's older Python has too.

The fork server and the kernel run in the interpreter of the course's kernelspec, which can be Python 3.10.
Of other packages, they can rely only on IPython and psutil. ``pyproject.toml`` lists their modules.
"""

import asyncio
import contextvars
import enum
import sys
import types
from collections.abc import Coroutine
from typing import Any

__all__ = ["OLDEST_PYTHON", "StrEnum", "create_task", "is_lazy_import"]

OLDEST_PYTHON = (3, 10)
_LAZY_IMPORT_TYPE = getattr(types, "LazyImportType", None)


def is_lazy_import(value: object) -> bool:
    return type(value) is _LAZY_IMPORT_TYPE


if sys.version_info >= (3, 11):
    from enum import StrEnum

    def create_task(
        loop: asyncio.AbstractEventLoop, coroutine: Coroutine[Any, Any, None], context: contextvars.Context
    ) -> asyncio.Task[None]:
        return loop.create_task(coroutine, context=context)

else:

    class StrEnum(str, enum.Enum):
        __str__ = str.__str__

        @staticmethod
        def _generate_next_value_(name, *arguments):
            return name.lower()

    def create_task(loop, coroutine, context):
        """A task runs in a copy of ``context``, so its variables are copied back."""

        async def run_coroutine():
            try:
                await coroutine
            finally:
                for variable, value in contextvars.copy_context().items():
                    context.run(variable.set, value)

        return context.run(loop.create_task, run_coroutine())
