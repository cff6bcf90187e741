"""Labels beside lines and points, placed at drawing time so that they suit anyone's data."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from cpulab.plots.colours import readable
from cpulab.plots.style import SMALL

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
        taken = [Bbox([point, point]).padded(4 * pixel) for point in points]
        paths = [
            line.get_transform().transform_path(line.get_path())
            for line in self.ax.lines
            if line.get_linestyle() != "None"
        ]
        for label, point in zip(self.labels, points, strict=True):
            label.xyann = (0, 0)
            size = np.array(label.get_window_extent(renderer).size)
            centres = point + _DIRECTIONS * (np.multiply((6, 4), pixel) + size / 2)
            spots = [Bbox([centre - size / 2, centre + size / 2]) for centre in centres]
            others = np.array([box.extents for box in taken])
            best = min(spots, key=lambda spot: self._cost(spot, point, others, paths, pixel))
            label.xyann = tuple((best.get_points().mean(axis=0) - point) / pixel)
            taken.append(best.padded(pixel))

    def _cost(
        self, spot: Bbox, point: np.ndarray, others: np.ndarray, paths: list[Any], pixel: float
    ) -> float:
        (low, high), (start, end) = spot.get_points(), self.ax.bbox.get_points()
        outside = (low < start).any() or (high > end).any()
        covered = ((low <= others[:, 2:]) & (high >= others[:, :2])).all(axis=1).sum()
        crossed = sum(path.intersects_bbox(spot, filled=False) for path in paths)
        rise = abs(spot.y0 + spot.height / 2 - point[1]) / pixel
        return 1000 * outside + 100 * covered + 15 * crossed + rise
