"""A Matplotlib backend that shows figures as Jupyter's inline one does, but draws each only once."""

import io
from typing import Any

from IPython.display import display
from matplotlib._pylab_helpers import Gcf
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image


def render_png(figure: Figure) -> bytes:
    figure.shown = True  # type: ignore[attr-defined]
    canvas = figure.canvas if isinstance(figure.canvas, FigureCanvasAgg) else FigureCanvasAgg(figure)
    canvas.draw()
    file = io.BytesIO()
    renderer = canvas.get_renderer()
    # Measuring every tick would cost as much as drawing. Only these can exceed the figure's bounds.
    outer_artists = [
        a for axes in figure.axes for a in (axes.get_legend(), axes.xaxis.label, axes.yaxis.label) if a
    ]
    corners = [
        corner for artist in outer_artists for corner in artist.get_window_extent(renderer).get_points()
    ]
    if all(figure.bbox.padded(1).contains(*corner) for corner in corners):
        Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).save(
            file, "png", compress_level=1
        )
    else:
        figure.savefig(file, format="png", bbox_inches="tight")
    return file.getvalue()


def show_all_figures() -> None:
    try:
        for manager in Gcf.get_all_fig_managers():
            figure = manager.canvas.figure
            if figure.axes and not getattr(figure, "shown", False):
                display(figure)
    finally:
        Gcf.destroy_all()


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        """Wait for the end of the cell."""

    @classmethod
    def pyplot_show(cls, **options: Any) -> None:
        show_all_figures()


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager


show = FigureManager.pyplot_show  # what Matplotlib before 3.6 calls
