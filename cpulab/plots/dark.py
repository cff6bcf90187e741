"""The dark style: each colour of a figure drawn for white paper, as it looks on a dark page."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import Collection, QuadMesh
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.spines import Spine
from matplotlib.text import Text

from cpulab.plots.colours import brightness, mixed
from cpulab.plots.style import ON_FILL

_PAGE, _INK = np.array(to_rgba("#16181d")[:3]), np.array(to_rgba("#ffffff")[:3])

Colour = tuple[float, float, float, float]


def darken(figure: Figure) -> None:
    """Recolour the figure. Ticks that are made later take the colours of the first."""
    # An axis also keeps spare ticks, which `findobj` misses and the next layout may use.
    ticks = [
        tick for ax in figure.axes for axis in (ax.xaxis, ax.yaxis) for tick in axis.majorTicks
    ]
    artists = {artist for owner in (figure, *ticks) for artist in owner.findobj()}
    for artist, colours in dict(pair for a in artists for pair in _changes(a)).items():
        artist.set(**colours)


def _changes(artist: Artist) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The artist and those that belong to it, each with its properties in the dark style."""
    if isinstance(artist, Text):
        if artist.get_label() != ON_FILL["label"] and brightness(artist.get_color()) < 0.95:
            yield artist, {"color": _stroke(artist.get_color(), least=0.62)}
        for part in (artist.get_bbox_patch(), getattr(artist, "arrow_patch", None)):
            yield from _changes(part) if part else ()
    elif isinstance(artist, Line2D):
        parts = ("color", "markerfacecolor", "markeredgecolor")
        colours = {part: getattr(artist, f"get_{part}")() for part in parts}
        yield artist, {part: _stroke(c) for part, c in colours.items() if to_rgba(c)[3]}
    elif isinstance(artist, Spine):
        yield artist, {"edgecolor": _stroke(artist.get_edgecolor())}
    elif isinstance(artist, Patch):
        face, edge = _fill(artist.get_facecolor()), _stroke(artist.get_edgecolor())
        yield artist, {"alpha": None, "facecolor": face, "edgecolor": edge}
    elif isinstance(artist, Collection):
        changes = {"edgecolor": _each(_stroke, artist.get_edgecolor())}
        if artist.get_array() is None and not isinstance(artist, QuadMesh):
            changes["facecolor"] = _each(_fill, artist.get_facecolor())
        yield artist, changes


def _each(change: Callable[[Any], Colour], colours: Any) -> Any:
    distinct, places = np.unique(to_rgba_array(colours), axis=0, return_inverse=True)
    return np.array([change(colour) for colour in distinct]).reshape(-1, 4)[places.ravel()]


def _stroke(colour: Any, least: float = 0.45) -> Colour:
    """Greys turn round, from ink on paper to light on the page. Dark colours get lighter."""
    *rgb, alpha = to_rgba(colour)
    light = brightness(rgb)
    if np.ptp(rgb) < 0.04:
        return to_rgba(tuple(_INK + (_PAGE - _INK) * light), alpha)
    return to_rgba(mixed(colour, max(0.0, (least - light) / (1 - light))), alpha)


def _fill(colour: Any) -> Colour:
    """Like a stroke, but a light grey bar is data, and stays as it is."""
    is_light_grey = np.ptp(to_rgba(colour)[:3]) < 0.04 and 0.5 < brightness(colour) < 0.9
    return to_rgba(colour) if is_light_grey else _stroke(colour)
