import sys
from itertools import islice
from types import ModuleType

import numpy as np
import pytest

from inferlab.marking.kinds import batch_cache
from inferlab.marking.kinds.batch_cache import compute_closure_digest, iterate_batches


def define_generator(source, **variables):
    """Run a hidden test's code in a new namespace, as the grader does for each student."""
    namespace = {"__name__": "__key__", "np": np, **variables}
    exec(source, namespace)
    return namespace["generate"]


def take_batches(generate, count=3):
    return list(islice(iterate_batches(generate), count))


def test_students_with_equal_parameters_share_batches():
    source = "generate = lambda index: np.full(2, index + shift)"
    first, second = (take_batches(define_generator(source, shift=1, other=other)) for other in "ab")
    assert [batch[0] for batch in first] == [1, 2, 3]
    assert all(a is b for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize(
    "source",
    [
        "generate = lambda index: shift",
        "generate = lambda index, value=shift: value",
        "generate = lambda index, *, value=shift: value",
        "generate = (lambda value: lambda index: value)(shift)",
        "generate = lambda index: (lambda: shift)()",
        "data = {'a': np.array([shift])}\ngenerate = lambda index: data['a'][0]",
        "def count(n): return count(n - 1) if n else shift\ngenerate = lambda index: count(2)",
        "from functools import partial\ngenerate = partial(lambda value, index: value, shift)",
        "from scipy import stats\nlaw = stats.norm(shift)\ngenerate = lambda index: law.mean()",
        "class Settings:\n    value = shift\ngenerate = lambda index: Settings.value",
        "def generate(index): return generate.value\ngenerate.value = shift",
        "generate = lambda index: eval('shift')",
        "generate = lambda index: globals()['shift']",
    ],
)
def test_batches_follow_each_students_parameters(source):
    assert [take_batches(define_generator(source, shift=shift), 1) for shift in (1, 2, 1)] == [[1], [2], [1]]


@pytest.mark.parametrize(
    "source",
    [
        "import settings\ngenerate = lambda index: settings.shift",
        "def generate(index):\n    from settings import shift as value\n    return value",
    ],
)
def test_state_of_authors_module_is_not_cached(monkeypatch, source):
    monkeypatch.setitem(sys.modules, "settings", settings := ModuleType("settings"))
    for settings.shift in (1, 2):
        generate = define_generator(source)
        assert compute_closure_digest(generate) is None
        assert take_batches(generate, 1) == [settings.shift]


def test_function_with_its_own_generator_gives_the_same_batches_to_everyone():
    source = "rng = np.random.default_rng(0)\ngenerate = lambda index: rng.random()"
    take_batches(define_generator(source), 1)
    assert take_batches(define_generator(source)) == np.random.default_rng(0).random(3).tolist()


def test_batches_beyond_the_size_limit_are_not_stored():
    size = batch_cache.MAX_SIMULATION_BYTES // 8 * 2 // 5
    first, second = (take_batches(define_generator(f"generate = lambda i: np.zeros({size})")) for _ in "ab")
    assert [a is b for a, b in zip(first, second, strict=True)] == [True, True, False]
