"""What a drawn figure holds, as text: nbval compares text, and never looks at a picture."""

import hashlib
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

# Far more than a figure shows, and far fewer than the 15 in which platforms differ.
_DIGITS = 8


def digest(figure: Figure) -> str:
    """A line for each panel: how many values it draws, and a hash of them all."""
    lines = []
    for position, ax in enumerate(figure.axes, 1):
        values = np.concatenate([np.empty(0), *(np.ravel(part) for part in _drawn_values(ax))])
        values = np.where(np.abs(values) < 1e-10, 0.0, values)
        words = [text.get_text() for text in ax.texts] + _row_names(ax)
        content = [f"{value:.{_DIGITS}g}" for value in values] + ["".join(w.split()) for w in words]
        checksum = hashlib.sha256("\n".join(content).encode()).hexdigest()[:12]
        lines.append(f"panel {position}: {np.isfinite(values).sum()} values, digest {checksum}")
    return "\n".join(lines)


def _drawn_values(ax: Axes) -> Iterator[np.ndarray]:
    for line in ax.lines:
        yield np.asarray(line.get_xydata(), float)
    for patch in ax.patches:
        if isinstance(patch, Rectangle):
            yield np.asarray(patch.get_bbox().bounds, float)
        else:
            yield np.asarray(patch.get_path().vertices, float)
    for collection in ax.collections:
        if isinstance(collection, PathCollection):
            yield np.ma.filled(collection.get_offsets(), np.nan)
        elif not isinstance(collection, QuadMesh):
            yield from (np.asarray(path.vertices) for path in collection.get_paths())
    for coloured in (*ax.collections, *ax.images):
        if (levels := coloured.get_array()) is not None:
            yield np.ma.filled(levels.astype(float), np.nan)


def _row_names(ax: Axes) -> list[str]:
    """Tick labels that name things; numeric ticks depend on the layout, and are left out."""
    fixed = [a for a in (ax.xaxis, ax.yaxis) if isinstance(a.get_major_locator(), FixedLocator)]
    return [label.get_text() for axis in fixed for label in axis.get_ticklabels()]


def label_faults(figure: Figure) -> list[str]:
    """The labels that touch each other or run off the edge, as the figure was last drawn.

    A legend's words have no place until then: call `draw_without_rendering` on a new figure.
    """
    boxes = [
        (text.get_text(), text.get_window_extent().padded(0.8, -0.8)) for text in _labels(figure)
    ]
    clipped = [
        f"{text!r} is clipped"
        for text, box in boxes
        if not all(figure.bbox.contains(*corner) for corner in box.corners())
    ]
    corners = np.array([box.extents for _, box in boxes]).reshape(-1, 4)
    reaches = (corners[:, None, :2] <= corners[None, :, 2:]).all(axis=2)
    pairs = np.argwhere(np.triu(reaches & reaches.T, 1))
    return clipped + [f"{boxes[a][0]!r} overlaps {boxes[b][0]!r}" for a, b in pairs]


def _labels(figure: Figure) -> Iterator[Text]:
    # An axis keeps spare ticks beyond its limits, which are never drawn.
    spare: set[Text] = set()
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        low, high = sorted(axis.get_view_interval())
        shown = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
        for tick in {*axis.majorTicks, *axis.minorTicks} - set(shown):
            spare |= {tick.label1, tick.label2}
    for text in figure.findobj(Text):
        if text.get_visible() and text.get_text().strip() and text not in spare:
            yield text
