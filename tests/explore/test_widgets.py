"""Rendering of every widget. Run one week with, for instance, ``-k 09``."""

import itertools
import pkgutil
import re
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from matplotlib.text import Text

from inferlab import explore
from lessons.reading import find_unlabelled_axes

WEEKS = [module.name for module in pkgutil.iter_modules(explore.__path__) if module.name.startswith("week")]
WIDGETS = [
    pytest.param(widget, id=f"{week}.{name}")
    for week in WEEKS
    for name, widget in vars(import_module(f"inferlab.explore.{week}")).items()
    if isinstance(widget, explore.Explorer)
]
every_widget = pytest.mark.parametrize("widget", WIDGETS)
pytestmark = pytest.mark.filterwarnings("error")


def get_extreme_settings(widget):
    """Return every combination of the sliders' ends and the buttons."""
    ends = [
        slider.values if isinstance(slider.start, str) else (slider.values[0], slider.values[-1])
        for slider in widget.sliders.values()
    ]
    return [dict(zip(widget.sliders, values, strict=True)) for values in itertools.product(*ends)]


@every_widget
def test_every_control_changes_the_image_reversibly(widget):
    *controls, image = widget.widget().children
    initial_png = image.value
    assert bytes(initial_png).startswith(b"\x89PNG")
    for control in controls:
        start = control.index
        for end in {0, len(control.options) - 1} - {start}:
            control.index = end
            assert image.value != initial_png, control.description
        control.index = start
        assert image.value == initial_png, f"{control.description}: is the seed fixed?"


@every_widget
def test_readout_is_valid_and_background_is_unchanged_at_extreme_settings(widget):
    frames = widget.frames()
    background = np.array(frames.canvas.buffer_rgba())
    update, artists = frames.update, []

    def record_update(**settings):
        artists[:] = update(**settings)
        return artists

    frames.update = record_update
    for settings in get_extreme_settings(widget):
        frames.render_png(**settings)
        texts = [artist for artist in artists if isinstance(artist, Text) and artist.get_text()]
        assert texts, f"update returned no text at {settings}"
        for text in texts:
            assert not re.search(r"\b(nan|inf)\b", text.get_text()), settings
            corner_points = text.get_window_extent().get_points()
            assert all(frames.figure.bbox.contains(*point) for point in corner_points), settings
        frames.draw_background()
        is_unchanged = np.array_equal(frames.canvas.buffer_rgba(), background)
        assert is_unchanged, f"update changed an artist that it did not return at {settings}"


@every_widget
def test_axes_are_labelled(widget):
    assert find_unlabelled_axes(widget.figure()) == []


def test_a_slider_must_start_at_one_of_its_values():
    with pytest.raises(ValueError, match="`start` must be in `values`, got 7"):
        explore.Slider("n", range(5), start=7)


def test_a_slider_writes_large_whole_numbers_in_full():
    slider = explore.Slider("n", [0.1 + 0.2, 2.0, 1000, 1e6, 12_345_678], start=1e6)
    assert [label for label, _ in slider.build_control().options] == [
        "0.3",
        "2",
        "1000",
        "1,000,000",
        "12,345,678",
    ]
    assert slider.describe(1e6) == "n = 1,000,000"


def test_importing_explore_loads_no_week():
    code = "import sys, inferlab.explore; print([name for name in sys.modules if '.explore.week' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "[]"
