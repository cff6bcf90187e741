"""The dark style: each colour of a figure drawn for white paper, as it looks on a dark page."""

from typing import Any

import numpy as np
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from cpulab.plots.colours import LUMA, brightness
from cpulab.plots.style import ON_FILL

_PAGE = to_rgba_array("#16181d")[0, :3]


def darken(figure: Figure) -> None:
    """Recolour the figure. Ticks that are made later take the colours of the first."""
    shapes: list[Any] = [*figure.findobj(Patch), *figure.findobj(Collection)]
    for text in figure.findobj(Text):
        shapes += filter(None, (text.get_bbox_patch(), getattr(text, "arrow_patch", None)))
        if text.get_label() != ON_FILL and brightness(text.get_color()) < 0.95:
            text.set_color(*_on_dark(text.get_color(), floor=0.62))
    for line in figure.findobj(Line2D):
        colours = [line.get_color(), line.get_markerfacecolor(), line.get_markeredgecolor()]
        line.set(**dict(zip(("color", "mfc", "mec"), _on_dark(colours), strict=True)))
    for shape in shapes:
        faces = _on_dark(shape.get_facecolor(), is_fill=True)
        edges = _on_dark(shape.get_edgecolor())
        if isinstance(shape, Patch):
            shape.set(alpha=None, facecolor=faces[0], edgecolor=edges[0])
        else:  # a colour map's colours are data
            shape.set(edgecolor=edges, **{"facecolor": faces} if shape.get_array() is None else {})


def _on_dark(colours: Any, floor: float = 0.45, is_fill: bool = False) -> list[Any]:
    """The colours for a dark page: greys are reversed, and hues are lightened to `floor`."""
    rgb, alpha = np.hsplit(to_rgba_array(colours), [3])
    light = rgb @ np.reshape(LUMA, (3, 1))
    is_grey = np.ptp(rgb, axis=1, keepdims=True) < 0.04
    lighter = rgb + (1 - rgb) * (floor - light).clip(0) / (1 - light.clip(0, floor))
    changed = np.where(is_grey, 1 + (_PAGE - 1) * light, lighter)
    stays = is_fill & is_grey & (light > 0.5) & (light < 0.9)  # a light grey bar is data
    return list(map(tuple, np.hstack([np.where(stays, rgb, changed), alpha])))
