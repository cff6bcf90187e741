"""What a drawn figure holds, as text: nbval compares text, and never looks at a picture."""

import hashlib

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text

from cpulab.plots.axes import tick_names
from cpulab.plots.drawn import drawn_data


def digest(figure: Figure) -> str:
    """How many marks a figure draws, and a hash of their values and of the words among them."""
    # Eight digits are far more than a figure shows, and far fewer than platforms agree on.
    data = drawn_data(figure, digits=8)
    notes = ["".join(text.get_text().split()) for ax in figure.axes for text in ax.texts]
    content = "\n".join([*data.to_numpy().ravel(), *notes])
    return f"{len(data)} marks, digest {hashlib.sha256(content.encode()).hexdigest()[:12]}"


def words(figure: Figure) -> list[str]:
    """Every text of a figure, with the names on its axes even before it is drawn."""
    names = [name for names in tick_names(figure).values() for name in names]
    return [text.get_text() for text in figure.findobj(Text)] + names


def label_faults(figure: Figure) -> list[str]:
    """The labels that touch each other or run off the edge, as the figure was last drawn.

    A legend's words have no place until then: call `draw_without_rendering` on a new figure.
    """
    labels = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    for axis in figure.findobj(Axis):
        low, high = sorted(axis.get_view_interval())
        beyond = [tick for tick in axis.majorTicks if not low <= tick.get_loc() <= high]
        hidden = {label for tick in beyond for label in (tick.label1, tick.label2)}
        labels = [label for label in labels if label not in hidden]
    names = [repr(label.get_text()) for label in labels]
    boxes = [label.get_window_extent().padded(0.8, -0.8).extents for label in labels]
    lows, highs = np.reshape(boxes, (-1, 2, 2)).swapaxes(0, 1)
    clipped = np.flatnonzero(((lows < figure.bbox.min) | (highs > figure.bbox.max)).any(axis=1))
    reaches = (lows[:, None] <= highs[None]).all(axis=2)
    pairs = np.argwhere(np.triu(reaches & reaches.T, 1))
    overlaps = [f"{names[a]} overlaps {names[b]}" for a, b in pairs]
    return [f"{names[n]} is clipped" for n in clipped] + overlaps
