"""Labels beside lines and points, placed at drawing time so that they suit anyone's data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from cpulab.plots.colours import readable
from cpulab.plots.style import SMALL

Label = tuple[str, float, float, str]  # text, x, y, colour


class _Placer(Artist):
    """Draws nothing: it runs before the labels are drawn, when the Axes has its final size."""

    zorder = -1

    def __init__(self, ax: Axes, labels: Sequence[Annotation]) -> None:
        super().__init__()
        self.ax, self.labels = ax, labels
        self.set_in_layout(False)
        ax.add_artist(self)


class _EdgePlacer(_Placer):
    def __init__(self, ax: Axes, labels: Sequence[Annotation], along: int) -> None:
        """`along` is 0 for labels above the Axes, 1 for labels to its right."""
        super().__init__(ax, sorted(labels, key=lambda label: label.xy[along]))
        self.along = along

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


class _PointPlacer(_Placer):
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
            width, height = label.get_window_extent(renderer).size
            spots = [
                Bbox.from_bounds(
                    point[0] + dx * (6 * pixel + width / 2) - width / 2,
                    point[1] + dy * (4 * pixel + height / 2) - height / 2,
                    width,
                    height,
                )
                for dy in (0, 1, -1, 2.3, -2.3, 3.6, -3.6)
                for dx in (1, -1, 0)
                if dx or dy
            ]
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


def label_ends(ax: Axes, labels: Sequence[Label]) -> None:
    """Name each line in the right margin, level with its last point and in its colour."""
    notes = [
        _note(ax, text, (1, y), colour, xycoords=("axes fraction", "data"), ha="left")
        for text, _, y, colour in labels
    ]
    if notes:
        _EdgePlacer(ax, notes, along=1)


def label_top(ax: Axes, labels: Sequence[Label]) -> None:
    """Name places on the x axis, above the Axes."""
    top = ("data", "axes fraction")
    notes = [
        _note(ax, text, (x, 1), colour, xycoords=top, ha="center", va="bottom")
        for text, x, _, colour in labels
    ]
    if notes:
        _EdgePlacer(ax, notes, along=0)


def label_points(ax: Axes, labels: Sequence[Label]) -> None:
    """Name each point beside it."""
    notes = [
        _note(ax, text, (x, y), colour, ha="center", in_layout=False)
        for text, x, y, colour in labels
    ]
    if notes:
        _PointPlacer(ax, notes)


def _note(ax: Axes, text: str, xy: tuple[float, float], colour: str, **more: Any) -> Annotation:
    more.setdefault("va", "center")
    return ax.annotate(
        text,
        xy,
        xytext=(5, 3),
        textcoords="offset points",
        size=SMALL,
        color=readable(colour),
        annotation_clip=False,
        **more,
    )
