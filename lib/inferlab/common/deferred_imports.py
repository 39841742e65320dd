"""Defers two parts of NumPy that SciPy's ``from numpy import *`` would load, and that few notebooks use."""

import sys
from collections.abc import Collection
from importlib.util import LazyLoader, find_spec, module_from_spec


def defer_numpy_tools(needed_modules: Collection[str] = ()) -> None:
    """Each that is not in ``needed_modules`` loads on first use instead, anywhere in this process."""
    for name in ("numpy.f2py", "numpy.testing"):
        if name not in (*needed_modules, *sys.modules) and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(sys.modules["numpy"], name.removeprefix("numpy."), module)
