"""Imports modules ahead of a fork, so that no child process pays for them."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module


def import_available_modules(names: Iterable[str]) -> None:
    for name in names:
        with suppress(ImportError):  # `from a import b` lists a.b, which may be no module
            import_module(name)
