"""Reduces the time that tests spend in starting processes.

Grading and auditing in the test process reuse a running fork server, and default to one job: xdist already
has a worker on each core, and its thread makes the pool spawn instead of fork. Each submission still gets a
new sandboxed kernel. A test marked ``cold_start`` starts its own processes, as a subprocess command does.
"""

from collections import OrderedDict
from contextlib import closing, contextmanager, nullcontext

import pytest

from inferlab.common.process_pool import get_default_job_count
from inferlab.execution.launchers import ForkServerLauncher, Interpreter

MAX_SERVER_COUNT = 5
IMPORTED_BY_SCIPY_STATS = {"scipy.integrate", "scipy.optimize", "scipy.special"}


class SharedLauncher(ForkServerLauncher):
    """A launcher that can be waited for and closed any number of times, until ``stop_server``."""

    def wait_until_ready(self):
        if not hasattr(self, "confinement"):
            super().wait_until_ready()

    def close(self):
        pass

    def stop_server(self):
        super().close()


class ForkServerCache:
    """The most recently used fork servers, by their settings."""

    def __init__(self, temporary_root):
        self._temporary_root = temporary_root
        self._launchers = OrderedDict()

    def get_launcher(self, confinements, modules=(), hidden_paths=(), readable=(), interpreter=None):
        if modules is None or readable or interpreter != Interpreter():
            return ForkServerLauncher(confinements, modules, hidden_paths, readable, interpreter)
        # Hiding `temporary_root` hides every test's course.
        hidden_paths = {
            self._temporary_root if path.is_relative_to(self._temporary_root) else path
            for path in hidden_paths
        }
        module_names = set(modules) | (IMPORTED_BY_SCIPY_STATS if "scipy.stats" in modules else set())
        variables = interpreter.build_environment().items()
        key = tuple(confinements), *map(frozenset, (module_names, hidden_paths, variables))
        if key not in self._launchers:
            self._launchers[key] = SharedLauncher(confinements, modules, sorted(hidden_paths))
        self._launchers.move_to_end(key)
        if len(self._launchers) > MAX_SERVER_COUNT:
            self._launchers.popitem(last=False)[1].stop_server()
        return self._launchers[key]

    def close(self):
        for launcher in self._launchers.values():
            launcher.stop_server()


@pytest.fixture(scope="session", autouse=True)
def _reuse_processes(tmp_path_factory):
    cache = ForkServerCache(tmp_path_factory.getbasetemp())
    with closing(cache), patch_process_startup(cache.get_launcher, lambda: 1):
        yield


@pytest.fixture(autouse=True)
def _apply_cold_start_marker(request):
    is_cold_start = request.node.get_closest_marker("cold_start")
    with patch_process_startup(ForkServerLauncher, get_default_job_count) if is_cold_start else nullcontext():
        yield


@contextmanager
def patch_process_startup(create_launcher, get_job_count):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("inferlab.coursedir.isolation.ForkServerLauncher", create_launcher)
        for module in ("grading.batch", "authoring.audit"):
            patch.setattr(f"inferlab.{module}.get_default_job_count", get_job_count)
        yield
