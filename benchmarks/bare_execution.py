"""A lower bound for any grader that gives each submission a process, and draws its figures.

Run in a course, it forks once for each submitted notebook, on every core, and executes the code cells.
It runs no hidden test, and has no sandbox, IPython, gradebook or feedback page.
With --twice, each notebook runs again in a second process that draws nothing, as it does for hidden tests.
"""

import gc
import json
import os
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")
gc.disable()

import matplotlib.pyplot as plt  # noqa: E402
import scipy.stats  # noqa: E402, F401  # the notebooks import it


def draw_figures() -> None:
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")


def execute_notebook(path: Path, should_draw: bool) -> None:
    variables: dict[str, object] = {}
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            with suppress(Exception):
                exec("".join(cell["source"]), variables)
            if should_draw:
                draw_figures()


def main() -> None:
    plt.subplots()
    draw_figures()  # loads the fonts once
    runs = product(Path().glob("submitted/*/*/*.ipynb"), [True, False] if "--twice" in sys.argv else [True])
    for index, (path, should_draw) in enumerate(runs):
        if index >= (os.process_cpu_count() or 1):
            os.wait()
        if os.fork() == 0:
            execute_notebook(path, should_draw)
            os._exit(0)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


if __name__ == "__main__":
    main()
