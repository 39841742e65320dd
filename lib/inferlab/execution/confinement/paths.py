"""The paths that students' code may read, under either sandbox."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

SYSTEM_PATHS = [
    *("/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec"),
    *("/usr/share", "/usr/local/bin", "/usr/local/lib", "/usr/local/share/fonts", "/nix/store"),
    *("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/matplotlibrc"),
    *("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"),
]


def list_exposed_paths(readable: Sequence[Path]) -> set[Path]:
    """Return the system's programs, Python and ``readable``."""
    return {path for path in (*map(Path, SYSTEM_PATHS), *_list_python_paths(), *readable) if path.exists()}


def list_hidden_paths(hidden_paths: Sequence[Path]) -> set[Path]:
    """Return the real paths that stay unreadable even inside an exposed directory."""
    return {path.resolve() for path in (*hidden_paths, *list_solution_directories()) if path.exists()}


def list_import_directories() -> list[Path]:
    return [Path(entry) for entry in sys.path if Path(entry).is_absolute() and Path(entry).is_dir()]


def _list_python_paths() -> Iterator[Path]:
    """Yield the interpreter and what it can import, but not the other files in those directories."""
    for prefix in {sys.prefix, sys.base_prefix}:
        yield from (Path(prefix, name) for name in ("bin", "lib", "lib64", "pyvenv.cfg"))
        if Path(prefix, "conda-meta").is_dir():  # its packages' data, such as time zones
            yield Path(prefix, "share")
    for entry in list_import_directories():
        if entry.name.endswith("-packages") or entry.is_relative_to(Path(sys.base_prefix, sys.platlibdir)):
            yield entry
        else:
            yield from entry.glob("*.py")
            yield from (init.parent for init in entry.glob("*/__init__.py"))
    yield Path(__file__).parents[2]


def list_solution_directories() -> Iterator[Path]:
    """Yield every installed copy of the course's source, which holds the solutions."""
    for prefix in {sys.prefix, sys.base_prefix, "/usr", "/usr/local"}:
        yield from Path(prefix).glob("lib*/python*/*-packages/inferlab/material")
    yield from (Path(entry, "inferlab/material") for entry in [*sys.path, str(Path(__file__).parents[3])])
