"""Makes unseeded random numbers repeatable, so that the same submission always gets the same mark."""

import random
from typing import Any

_entropy = random.Random(0)
_original_seed = random.Random.seed


def _seed_repeatably(self: random.Random, a: Any = None, version: int = 2) -> None:
    _original_seed(self, _entropy.getrandbits(128) if a is None else a, version)


def seed_generators() -> None:
    """Give each new unseeded generator the next stream of a fixed series."""
    _entropy.seed(0)
    random.Random.seed = _seed_repeatably  # type: ignore[method-assign]
    random.seed = random._inst.seed  # was bound to the old method
    random.seed()
    try:
        import numpy as np
    except ImportError:  # a course's own environment need not have it
        return
    np.random.bit_generator.randbits = _entropy.getrandbits  # type: ignore[attr-defined]  # read by SeedSequence
    np.random.seed(_entropy.getrandbits(32))  # noqa: NPY002
