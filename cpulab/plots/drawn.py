"""The numbers that a figure draws, as one frame, to export beside it.

cpulab's charts record their rows, under the caller's column names. Whatever else is on the Axes was
added by hand, and is read back from its lines, bars and points.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.category import UnitData
from matplotlib.collections import Collection, PathCollection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.transforms import Transform

from cpulab.plots.colours import machine_name
from cpulab.plots.text import FLAGS, Columns, listed
from cpulab.text.numbers import rounded

# Of each Axes: the names of its x and y columns, and the rows that were recorded.
_records: WeakKeyDictionary[Axes, tuple[dict[str, str], list[pd.DataFrame]]] = WeakKeyDictionary()
_recorded: WeakSet[Artist] = WeakSet()


@contextmanager
def recording(ax: Axes, x: str = "x", y: str = "y") -> Iterator[None]:
    """What is drawn in this block is told to `record`. `x` and `y` name the Axes' columns."""
    _records.setdefault(ax, ({"x": x, "y": y}, []))
    before = set(_marks(ax))
    yield
    _recorded.update(set(_marks(ax)) - before)


def record(ax: Axes, mark: str, rows: pd.DataFrame, *columns: Columns | None) -> None:
    """These columns of these rows are drawn on `ax`, each row as a `mark`."""
    names = [name for name in dict.fromkeys(listed("machine", *columns, FLAGS)) if name in rows]
    _records[ax][1].append(rows[names].astype(object).assign(_mark=mark))


def record_levels(ax: Axes, mark: str, column: str, levels: Mapping[str, float] | None) -> None:
    """Named lines across the Axes, each at a value of `column`, which a second line may repeat."""
    if levels:
        names = [str(name).partition("\n")[0] for name in levels]
        record(ax, mark, pd.DataFrame({column: levels.values(), "name": names}), column, "name")


def drawn_data(figure: Figure, digits: int) -> pd.DataFrame:
    """A row for each mark, as text. `panel` and `mark` are added where they tell rows apart."""
    panels = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
    parts = [
        part.assign(_panel=ax.get_title("left") or ax.get_title() or str(n))
        for n, ax in enumerate(panels, 1)
        for part in _rows(ax)
    ]
    if not parts:
        return pd.DataFrame(columns=["x", "y"])
    data = pd.concat(parts, ignore_index=True)
    if "machine" in data and "machine_name" not in data:
        names = data["machine"].map(machine_name, na_action="ignore")
        if (names != data["machine"])[names.notna()].any():
            data.insert(data.columns.get_loc("machine") + 1, "machine_name", names)
    for name in ("mark", "panel"):
        if (added := data.pop(f"_{name}")).nunique() > 1:
            data.insert(0, f"figure_{name}" if name in data else name, added)

    def text(cell: object) -> str:
        if isinstance(cell, float) and not np.isnan(cell):
            value = rounded(cell, digits) if abs(cell) > 1e-10 else 0
            return np.format_float_positional(value, trim="-")
        return "" if pd.isna(cell) else " ".join(str(cell).replace(r"\$", "$").split())

    return data.astype(object).map(text)


def _marks(ax: Axes) -> list[Artist]:
    return [*ax.lines, *ax.patches, *ax.collections, *ax.images]


def _rows(ax: Axes) -> Iterator[pd.DataFrame]:
    headings, recorded = _records.get(ax, ({}, []))
    yield from recorded
    for artist in _marks(ax):
        if artist not in _recorded and artist.get_visible():
            mark, columns = _read(ax, artist)
            for which, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
                if isinstance(axis.units, UnitData) and which in columns:  # as seaborn's categories
                    columns[which] = list(map(axis.get_major_formatter(), columns[which]))
                    columns.pop(f"{which}_start", None)
            part = pd.DataFrame(columns).rename(columns=headings).assign(_mark=mark)
            name = str(artist.get_label())
            yield part.assign(name=name) if name and not name.startswith("_") else part


def _read(ax: Axes, artist: Any) -> tuple[str, dict[str, Any]]:
    """What kind of mark an artist is, and its numbers."""
    if isinstance(artist, Line2D):
        mark = "point" if artist.get_linestyle() == "None" else "line"
        return mark, _on_scales(ax, artist.get_transform(), artist.get_xydata())
    if isinstance(artist, Rectangle):
        start, end = (
            _on_scales(ax, artist.get_data_transform(), [corner])
            for corner in artist.get_bbox().get_points()
        )
        return "bar", {f"{axis}_start": values for axis, values in start.items()} | end
    if isinstance(artist, Patch):
        outline = artist.get_patch_transform().transform(artist.get_path().vertices)
        return "shape", _on_scales(ax, artist.get_data_transform(), outline)
    if isinstance(artist, PathCollection):
        levels = {} if artist.get_array() is None else {"value": artist.get_array()}
        return "point", _on_scales(ax, artist.get_offset_transform(), artist.get_offsets()) | levels
    if isinstance(artist, Collection) and not isinstance(artist, QuadMesh):
        outline = np.concatenate([np.empty((0, 2)), *(p.vertices for p in artist.get_paths())])
        return "shape", _on_scales(ax, artist.get_transform(), outline)
    cells = np.ma.filled(artist.get_array().astype(float), np.nan)
    rows, columns = np.indices(cells.shape)[:2]
    return "cell", {"x": columns.ravel(), "y": rows.ravel(), "value": cells.ravel()}


def _on_scales(ax: Axes, transform: Transform, points: Any) -> dict[str, Any]:
    """The coordinates that are data: a line from `axhline` has a y, and spans the Axes in x."""
    values: np.ndarray = np.ma.filled(np.ma.asarray(points, float), np.nan).T
    is_data = (
        transform in (ax.transData, ax.get_xaxis_transform("grid")),
        transform in (ax.transData, ax.get_yaxis_transform("grid")),
    )
    return {axis: row for axis, row, wanted in zip("xy", values, is_data, strict=True) if wanted}
