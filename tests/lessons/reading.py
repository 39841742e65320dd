"""Execute a lesson in a real kernel, and extract its prose and outputs."""

import inspect
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

LESSONS = Path(__file__).parents[2] / "source" / "lessons"
WIDGET = "application/vnd.jupyter.widget-view+json"
CHECK = re.compile(r"```python\n(?P<code>.*?)```|<!-- check:(?P<expression>.*?)-->", re.DOTALL)


def find_unlabelled_axes(figure):
    """Return the axes of a figure that have numeric ticks and no label."""
    missing = []
    for index, axes in enumerate(figure.axes):
        for name, shared, figure_label in [
            ("x", axes.get_shared_x_axes(), figure.get_supxlabel()),
            ("y", axes.get_shared_y_axes(), figure.get_supylabel()),
        ]:
            axis = getattr(axes, f"{name}axis")
            ticks = [tick.get_text().replace("\\mathdefault", "") for tick in axis.get_ticklabels()]
            numeric = any(ticks) and not any(letter.isalpha() for letter in "".join(ticks))
            labelled = any(getattr(other, f"get_{name}label")() for other in shared.get_siblings(axes))
            if axes.axison and axis.get_visible() and numeric and not (labelled or figure_label):
                missing.append(f"{name} axis of panel {index}")
    return missing


# Runs before the lesson, so that every figure's MIME bundle lists its unlabelled axes.
PRELUDE = f"""%matplotlib inline
{inspect.getsource(find_unlabelled_axes)}
get_ipython().display_formatter.formatters["application/json"].for_type(
    "matplotlib.figure.Figure", lambda figure: {{"unlabelled": find_unlabelled_axes(figure)}}
)"""


def read(path):
    return nbformat.read(path, as_version=nbformat.NO_CONVERT)


def extract_check_code(cell):
    """Return the code inside a Markdown cell: its Python blocks and its ``<!-- check: ... -->`` comments."""
    matches = CHECK.finditer(cell.source) if cell.cell_type == "markdown" else []
    return "\n".join(match["code"] or f"print({match['expression'].strip()})" for match in matches)


def build_cell_code(cell):
    """Return the code to execute for a cell. If it is empty, nbclient sends nothing to the kernel."""
    if cell.cell_type == "code":
        return cell.source
    # A reader does not run the code in the text, so the names it sets must not reach later cells.
    return (code := extract_check_code(cell)) and f"exec({code!r}, dict(globals()))"


def execute_lesson(path):
    """Return the lesson's cells, each with `outputs`. A Markdown cell's come from its check code."""
    notebook = read(path)
    cells = notebook.cells
    sources = map(build_cell_code, cells)
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in [PRELUDE, *sources]]
    with TemporaryDirectory() as working_directory:
        NotebookClient(notebook, timeout=300, resources={"metadata": {"path": working_directory}}).execute()
    for cell, executed in zip(cells, notebook.cells[1:], strict=True):
        dict.update(cell, outputs=executed.outputs)
    return cells


def get_mime_bundles(cells):
    """Return everything that these cells displayed, each as a dictionary by MIME type."""
    return [output.data for cell in cells for output in cell.outputs if "data" in output]


def get_printed_text(cell):
    """Return the text that a cell showed, without the text fallbacks of its images."""
    streams = [output.text for output in cell.outputs if output.output_type == "stream"]
    return "\n".join(
        streams + [b.get("text/plain", "") for b in get_mime_bundles([cell]) if "image/png" not in b]
    )


def get_prose(cells):
    """Return the text of these cells, without the code inside it."""
    return "\n\n".join(CHECK.sub("", cell.source) for cell in cells if cell.cell_type == "markdown")


def get_alt_text(cell):
    """Return the alt text in a cell's metadata, or an empty string."""
    return cell.metadata.get("mystnb", {}).get("image", {}).get("alt", "")
