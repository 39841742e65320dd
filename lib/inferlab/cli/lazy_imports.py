"""Loads only the parts of nbgrader that are used, which leaves out its servers and exporters."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from inferlab.notebooks.variants import LAZY_MODULES

# The filter also decides imports that are declared lazy, so it must admit ours and ``LAZY_MODULES``.
LAZY_PACKAGES = {"alembic", "inferlab", "nbclient", "nbconvert", "nbformat", "nbgrader"}


@contextmanager
def import_nbgrader_lazily() -> Iterator[None]:
    """Make the imports within ``LAZY_PACKAGES`` lazy, in the whole process.

    It is not for a course with code of its own, which may rely on a submodule that nbgrader has imported.
    """
    mode, import_filter = sys.get_lazy_imports(), sys.get_lazy_imports_filter()

    def is_lazy(importer: str | None, name: str, from_names: object) -> bool:
        if importer == "__key__":  # a setup cell
            return name in LAZY_MODULES
        return (importer or "").partition(".")[0] in LAZY_PACKAGES

    sys.set_lazy_imports_filter(is_lazy)
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports(mode)
        sys.set_lazy_imports_filter(import_filter)
