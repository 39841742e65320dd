"""A parametrised figure, rendered as a Matplotlib figure, a static PNG or an interactive widget."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import getdoc
from io import BytesIO

from matplotlib import rc_context
lazy import ipywidgets
lazy from IPython.display import display
lazy from matplotlib.figure import Figure
lazy from matplotlib.text import Text

from inferlab.explore._frames import Frames, Update
from inferlab.explore._slider import Slider, Value
from inferlab.explore._style import GREY, STYLE

type Draw = Callable[[Figure], Update]


@dataclass(frozen=True)
class Explorer:
    """A figure that depends on slider values. Created by the `explorer` decorator.

    Attributes
    ----------
    draw : callable
        Draws the static part on a ``Figure``, and returns the `Update` function.
    sliders : mapping of str to Slider
        The slider of each parameter of that function.
    """

    draw: Draw
    sliders: Mapping[str, Slider]

    def settings(self, **overrides: Value) -> dict[str, Value]:
        """Return the sliders' initial values, updated with `overrides`.

        Parameters
        ----------
        **overrides : float or str
            Slider values by name. The others keep their initial values.

        Returns
        -------
        dict
        """
        return {name: slider.start for name, slider in self.sliders.items()} | overrides

    @rc_context(STYLE)
    def figure(self, **overrides: Value) -> Figure:
        """Return a plain Matplotlib figure at these settings.

        Parameters
        ----------
        **overrides : float or str
            Slider values by name. The others keep their initial values.

        Returns
        -------
        Figure
        """
        figure = Figure()
        self.draw(figure)(**self.settings(**overrides))
        return figure

    def readout(self, **overrides: Value) -> str:
        """Return the text of the artists that `update` returns at these settings.

        Parameters
        ----------
        **overrides : float or str
            Slider values by name. The others keep their initial values.

        Returns
        -------
        str
        """
        artists = self.draw(Figure())(**self.settings(**overrides))
        return "\n".join(artist.get_text() for artist in artists if isinstance(artist, Text))

    @rc_context(STYLE)
    def still(self, **overrides: Value) -> bytes:
        """Return a static PNG, with the slider values as its caption.

        Parameters
        ----------
        **overrides : float or str
            Slider values by name. The others keep their initial values.

        Returns
        -------
        bytes
        """
        figure, buffer = self.figure(**overrides), BytesIO()
        captions = (self.sliders[name].describe(value) for name, value in self.settings(**overrides).items())
        figure.supxlabel("   |   ".join(captions), color=GREY, size="small", wrap=True)
        figure.savefig(buffer, format="png")
        return buffer.getvalue()

    @rc_context(STYLE)
    def frames(self) -> Frames:
        """Return a renderer that caches the static background of the figure."""
        figure = Figure()
        update = rc_context(STYLE)(self.draw(figure))  # update runs after this context has exited
        return Frames(figure, update, self.settings())

    def widget(self) -> ipywidgets.VBox:
        """Return the interactive widget, whose children are the controls and then the image."""
        frames = self.frames()
        controls = {name: slider.build_control() for name, slider in self.sliders.items()}
        image = ipywidgets.Image(
            value=frames.render_png(**self.settings()), layout={"align_self": "flex-start"}
        )

        def redraw(_change: object) -> None:
            image.value = frames.render_png(**{name: control.value for name, control in controls.items()})

        for control in controls.values():
            control.observe(redraw, names="value")
        return ipywidgets.VBox([*controls.values(), image])

    def show(self) -> None:
        """Display the widget, with a static PNG in the same output for pages that have no kernel."""
        bundle = self.widget()._repr_mimebundle_()
        bundle["image/png"] = b64encode(self.still()).decode("ascii")
        bundle["text/plain"] = (getdoc(self.draw) or "").partition("\n")[0]
        display(bundle, raw=True, metadata={"inferlab": {"has_still": True}})  # for homework.lab's save hook


def explorer(**sliders: Slider) -> Callable[[Draw], Explorer]:
    """Return a decorator that binds `sliders` to a function that draws a figure and returns its `Update`.

    Parameters
    ----------
    **sliders : Slider
        The slider of each parameter of the `Update` function.

    Returns
    -------
    callable

    Examples
    --------
    >>> @explorer(slope=Slider("slope", range(5), start=1))
    ... def line(figure):
    ...     axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 4), xlabel="x", ylabel="y")
    ...     (curve,) = axes.plot([], [])
    ...     def update(slope):
    ...         curve.set_data([0, 1], [0, slope])
    ...         return [curve]
    ...     return update
    >>> line.figure(slope=3).axes[0].lines[0].get_ydata()
    [0, 3]
    """
    return lambda draw: Explorer(draw, sliders)
