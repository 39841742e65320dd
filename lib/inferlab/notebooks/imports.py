"""Finds the modules that code imports. A pattern, since a cell can hold magics that ``ast`` rejects."""

import re

PLOTTING_MODULE = "matplotlib.pyplot"  # setup cells import it for the student, and a key seldom needs it
# What is imported only on first use, which each forked kernel would otherwise repeat.
DEFERRED_MODULES = {"inferlab.stats": "scipy.stats", "inferlab.homework": "inferlab.homework.draws"}


def find_imported_modules(code: str) -> list[str]:
    """Return the modules in order. A name after ``from ... import`` is listed too, as it may be one."""
    lists = re.findall(r"(?m)(?:^|;)[ \t]*(?:lazy )?import +([\w., ]+)", code)
    found = [name.split()[0] for names in lists for name in names.split(",") if name.strip()]
    for package, names in re.findall(r"(?m)(?:^|;)[ \t]*(?:lazy )?from +(\w[\w.]*) +import\b([\w, ]*)", code):
        found += [package, *(f"{package}.{name.split()[0]}" for name in names.split(",") if name.strip())]
    found += [name for package, name in DEFERRED_MODULES.items() if any(m.startswith(package) for m in found)]
    found += ["numpy.testing"] if re.search(r"\b(np|numpy)\.testing\b", code) else []
    return list(dict.fromkeys(found))
