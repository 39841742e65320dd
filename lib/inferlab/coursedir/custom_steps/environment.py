"""The environment variables that nbgrader's steps read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def set_environment_variable(name: str, value: str) -> Iterator[None]:
    """nbgrader's own ``setenv`` leaves the environment variable set if the block raises."""
    previous, os.environ[name] = os.environ.get(name), value
    try:
        yield
    finally:
        if previous is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = previous
