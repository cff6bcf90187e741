"""Labels beside lines and points, placed at drawing time so that they suit anyone's data."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from cpulab.plots.colours import brightness, readable
from cpulab.plots.style import INK, ON_FILL, SMALL

Label = tuple[str, float, float, str]  # text, x, y, colour
# Where a point's label may stand, in steps that clear the point; of equals, the first is taken.
_DIRECTIONS = np.array(
    [(x, y) for y in (0, 1, -1, 2.3, -2.3, 3.6, -3.6) for x in (1, -1, 0) if x or y]
)


class _Labels(Artist):
    """Adds labels. It draws nothing, but moves them once the Axes has its final size."""

    zorder = -1

    def __init__(self, ax: Axes, labels: Sequence[Label], **look: Any) -> None:
        super().__init__()
        self.ax = ax
        look = {"va": "center", "ha": "center", "size": SMALL, "annotation_clip": False, **look}
        self.labels = [
            ax.annotate(
                text, (x, y), (5, 3), textcoords="offset points", c=readable(colour), **look
            )
            for text, x, y, colour in labels
        ]
        self.set_in_layout(False)
        if labels:
            ax.add_artist(self)


class EdgeLabels(_Labels):
    """Names in the right margin, level with each label's y; or above the Axes, at each one's x."""

    def __init__(self, ax: Axes, labels: Sequence[Label], edge: Literal["right", "top"]) -> None:
        self.along = int(edge == "right")
        if self.along:
            ends = [(text, 1.0, y, colour) for text, _, y, colour in labels]
            super().__init__(ax, ends, xycoords=("axes fraction", "data"), ha="left")
        else:
            tops = [(text, x, 1.0, colour) for text, x, _, colour in labels]
            super().__init__(ax, tops, xycoords=("data", "axes fraction"), va="bottom")
        self.labels.sort(key=lambda label: label.xy[self.along])

    def draw(self, renderer: Any) -> None:
        """Slide the labels along the edge as little as possible, keeping their order and room."""
        along, pixel = self.along, renderer.points_to_pixels(1)
        wanted = self.ax.transData.transform([label.xy for label in self.labels])[:, along]
        sizes = np.array([label.get_window_extent(renderer).size[along] for label in self.labels])
        sizes += (2 if along else 8) * pixel
        packed = np.cumsum(sizes) - sizes / 2
        start, end = self.ax.bbox.get_points()[:, along]
        # Shifts that never fall keep the labels apart; midway between these two moves them least.
        pushed = np.maximum.accumulate(wanted - packed)
        pulled = np.minimum.accumulate((wanted - packed)[::-1])[::-1]
        shift = np.clip((pushed + pulled) / 2, start, end - sizes.sum())
        for label, moved in zip(self.labels, (shift + packed - wanted) / pixel, strict=True):
            label.xyann = (5, moved) if along else (moved, 3)


class PointLabels(_Labels):
    """A name beside each point."""

    def __init__(self, ax: Axes, labels: Sequence[Label]) -> None:
        super().__init__(ax, labels, in_layout=False)

    def draw(self, renderer: Any) -> None:
        """Give each label the nearest spot that covers no point, line or other label."""
        pixel = renderer.points_to_pixels(1)
        points = self.ax.transData.transform([label.xy for label in self.labels])
        taken: list[Any] = [np.array([point - 4 * pixel, point + 4 * pixel]) for point in points]
        lines = (line for line in self.ax.lines if line.get_linestyle() != "None")
        paths = [line.get_transform().transform_path(line.get_path()) for line in lines]

        def cost(centre: np.ndarray, size: np.ndarray, point: np.ndarray) -> float:
            spot = Bbox([centre - size / 2, centre + size / 2])
            outside = self.ax.bbox.count_contains(spot.get_points()) < 2
            crossed = sum(path.intersects_bbox(spot, filled=False) for path in paths)
            rise = abs(centre[1] - point[1]) / pixel
            return 1000 * outside + 100 * spot.count_overlaps(taken) + 15 * crossed + rise

        for label, point in zip(self.labels, points, strict=True):
            size = np.array(label.get_window_extent(renderer).size)
            centres = point + _DIRECTIONS * (np.multiply((6, 4), pixel) + size / 2)
            best = min(centres, key=partial(cost, size=size, point=point))
            label.xyann = tuple((best - point) / pixel)
            taken.append(best + np.outer((-1, 1), size / 2 + pixel))


def write_on(ax: Axes, x: float, y: float, text: str, fill: Any, size: float = SMALL) -> None:
    """Write in the middle of a bar or a cell, in an ink that shows on its colour."""
    # Not `bar_label`: in a copy of the figure, its labels stay with the original's bars.
    ink = "white" if brightness(fill) < 0.5 else INK
    ax.text(x, y, text, ha="center", va="center", size=size, c=ink, label=ON_FILL, in_layout=False)
