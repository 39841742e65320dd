"""Shares a simulation's batches between submissions, which takes most of a procedure's marking time.

A hidden test runs again for each student, and so defines new function objects, which may depend on that
student's parameters. Batches are therefore keyed by a digest of all the code and data that produce them.
"""

import dis
import hashlib
import io
import marshal
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

MAX_SIMULATIONS = 32
MAX_SIMULATION_BYTES = 2**21  # of pickled batches; later ones are generated again
# These hold no state that an assignment sets for each student, so their names identify their content.
STATELESS_PACKAGES = (sys.stdlib_module_names | {"numpy", "scipy", "inferlab"}) - {"__main__"}
# With these, code reads data that its own names do not show.
DYNAMIC_ACCESS_NAMES = {"eval", "exec", "globals", "open", "__import__"}


def iterate_batches[T](generate_batch: Callable[[int], T]) -> Iterator[T]:
    """Yield ``generate_batch(0)``, ``generate_batch(1)``, and so on. The caller must not modify a batch."""
    digest = compute_closure_digest(generate_batch)
    batches = _get_stored_batches(digest) if digest else {}
    capacity = None
    for index in count():
        if (batch := batches.get(index)) is None:
            batch = generate_batch(index)
            if capacity is None:
                # A function that changes its own data, such as a generator of its own, cannot be skipped.
                is_stateless = digest and digest == compute_closure_digest(generate_batch)
                capacity = MAX_SIMULATION_BYTES // len(pickle.dumps(batch)) if is_stateless else 0
            if index < capacity:
                batches[index] = batch
        yield batch


@lru_cache(maxsize=MAX_SIMULATIONS)
def _get_stored_batches(digest: bytes) -> dict[int, Any]:
    return {}


def compute_closure_digest(function: Callable[..., Any]) -> bytes | None:
    """Return a digest of a function and of everything that it refers to, or None if that is unknown."""
    try:
        _ClosurePickler(file := io.BytesIO()).dump(function)
    except Exception:  # any object can refuse to be pickled, in any way
        return None
    return hashlib.sha256(file.getbuffer()).digest()


class _ClosurePickler(pickle.Pickler):
    """Writes an author's functions by value. The result is only hashed, and cannot be loaded."""

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, ModuleType | FunctionType | type):
            return NotImplemented
        module_name = value.__name__ if isinstance(value, ModuleType) else value.__module__
        is_library = _is_stateless_module(str(module_name))
        if isinstance(value, FunctionType) and not (is_library and "<" not in value.__qualname__):
            return object, (), _describe_function(value)  # as a state, it may refer to the function
        if not is_library:
            raise pickle.PicklingError(f"the state of {value!r} is unknown")
        return (str, (module_name,)) if isinstance(value, ModuleType) else NotImplemented


def _is_stateless_module(name: str) -> bool:
    return name.partition(".")[0] in STATELESS_PACKAGES


def _describe_function(function: FunctionType) -> tuple[object, ...]:
    names = _list_names(function.__code__)
    if names & DYNAMIC_ACCESS_NAMES:
        raise pickle.PicklingError(f"the data that {function!r} reads is unknown")
    variables = {
        name: value.resolve() if type(value := function.__globals__[name]) is LazyImportType else value
        for name in sorted(names & function.__globals__.keys())
    }
    return (
        marshal.dumps(function.__code__, 2),  # later versions depend on reference counts
        variables,
        [cell.cell_contents for cell in function.__closure__ or ()],
        function.__defaults__,
        function.__kwdefaults__,
        vars(function),
    )


@lru_cache(maxsize=256)
def _list_names(code: CodeType) -> frozenset[str]:
    """Return the global and attribute names of ``code``. Importing a stateful module is ``__import__``."""
    modules = (item.argval for item in dis.get_instructions(code) if item.opname == "IMPORT_NAME")
    import_names = [] if all(map(_is_stateless_module, modules)) else ["__import__"]
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return frozenset(code.co_names).union(import_names, *map(_list_names, nested))
