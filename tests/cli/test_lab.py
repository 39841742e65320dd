"""The lifetime of the JupyterLab that `inferlab lab` starts."""

import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from support.jupyter_server import OPTIONS, TIMEOUT_SECONDS


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_sigterm_stops_jupyterlab(tmp_path):
    names = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"]
    environment = os.environ | {name: str(tmp_path / name) for name in names}
    command = [sys.executable, "-m", "inferlab", "lab", *OPTIONS]
    with psutil.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as lab:
        assert any("is running at" in line for line in lab.stderr)
        processes = [lab, *lab.children()]
        lab.terminate()
        lab.wait(TIMEOUT_SECONDS)
        _, survivors = psutil.wait_procs(processes, timeout=10)
        for process in survivors:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    assert not survivors
