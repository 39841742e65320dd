"""Interpreter settings for pytest and its subprocesses. Loaded with ``-p``, before NumPy or jsonschema."""

import gc
import os
import sys
from pathlib import Path

from inferlab.cli import GC_THRESHOLD

IMPORT_OVERRIDES = str(Path(__file__).with_name("import_overrides"))

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle BLAS threads spin on the core of another xdist worker
# Otherwise each of several hundred subprocesses compiles inferlab again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
if IMPORT_OVERRIDES not in sys.path:  # an xdist worker inherits it
    sys.path.insert(0, IMPORT_OVERRIDES)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [IMPORT_OVERRIDES, os.getenv("PYTHONPATH")]))
gc.set_threshold(GC_THRESHOLD)
