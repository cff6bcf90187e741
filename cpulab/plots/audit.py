"""What a drawn figure holds, as text: nbval compares text, and never looks at a picture."""

import hashlib

import numpy as np
from matplotlib.figure import Figure

from cpulab.plots.drawn import drawn_data
from cpulab.plots.parts import Parts


def digest(figure: Figure) -> str:
    """How many marks a figure draws, and a hash of their values and of the words among them."""
    # Eight digits are far more than a figure shows, and far fewer than platforms agree on.
    data = drawn_data(figure, digits=8)
    words = ["".join(text.get_text().split()) for ax in figure.axes for text in ax.texts]
    content = "\n".join([*data.to_numpy().ravel(), *words])
    return f"{len(data)} marks, digest {hashlib.sha256(content.encode()).hexdigest()[:12]}"


def label_faults(figure: Figure) -> list[str]:
    """The labels that touch each other or run off the edge, as the figure was last drawn.

    A legend's words have no place until then: call `draw_without_rendering` on a new figure.
    """
    labels = Parts(figure).drawn_texts
    names = [repr(label.get_text()) for label in labels]
    boxes = [label.get_window_extent().padded(0.8, -0.8).extents for label in labels]
    lows, highs = np.reshape(boxes, (-1, 2, 2)).swapaxes(0, 1)
    clipped = np.flatnonzero(((lows < figure.bbox.min) | (highs > figure.bbox.max)).any(axis=1))
    reaches = (lows[:, None] <= highs[None]).all(axis=2)
    pairs = np.argwhere(np.triu(reaches & reaches.T, 1))
    overlaps = [f"{names[a]} overlaps {names[b]}" for a, b in pairs]
    return [f"{names[n]} is clipped" for n in clipped] + overlaps
