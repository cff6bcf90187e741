"""The dark style: each colour of a figure drawn for white paper, as it looks on a dark page."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from cpulab.plots.colours import LUMA, brightness
from cpulab.plots.style import ON_FILL

_PAGE = to_rgba_array("#16181d")[0, :3]


def darken(artists: Iterable[Artist]) -> None:
    """Recolour the artists. Ticks that are made later take the colours of the first."""
    for artist in artists:
        if isinstance(artist, Text):
            if artist.get_label() != ON_FILL["label"] and brightness(artist.get_color()) < 0.95:
                artist.set_color(*_on_dark(artist.get_color(), floor=0.62))
        elif isinstance(artist, Line2D):
            parts = ("color", "markerfacecolor", "markeredgecolor")
            colours = {part: _on_dark(getattr(artist, f"get_{part}")()) for part in parts}
            artist.set(**{part: colour[0] for part, colour in colours.items() if colour})
        elif isinstance(artist, Patch | Collection):
            face = _on_dark(artist.get_facecolor(), is_fill=True)
            edge = _on_dark(artist.get_edgecolor())
            if isinstance(artist, Patch):
                artist.set(alpha=None, facecolor=face[0], edgecolor=edge[0])
            else:  # a colour map's colours are data
                artist.set(
                    edgecolor=edge, **{"facecolor": face} if artist.get_array() is None else {}
                )


def _on_dark(colours: Any, floor: float = 0.45, is_fill: bool = False) -> list[Any]:
    """The colours for a dark page: greys are reversed, and hues are lightened to `floor`."""
    rgb, alpha = np.hsplit(to_rgba_array(colours), [3])
    light = rgb @ np.reshape(LUMA, (3, 1))
    is_grey = np.ptp(rgb, axis=1, keepdims=True) < 0.04
    lighter = rgb + (1 - rgb) * (floor - light).clip(0) / (1 - light.clip(0, floor))
    changed = np.where(is_grey, 1 + (_PAGE - 1) * light, lighter)
    stays = is_fill & is_grey & (light > 0.5) & (light < 0.9)  # a light grey bar is data
    return list(map(tuple, np.hstack([np.where(stays, rgb, changed), alpha])))
