"""Heat maps: a value for each pair of a row and a column."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, Colormap, LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D

from cpulab.plots.axes import name_rows
from cpulab.plots.chart import WIDTH, add_legend, facets, flag_key, panel_height
from cpulab.plots.colours import brightness, colour_of, mixed
from cpulab.plots.drawn import record, recording
from cpulab.plots.style import INK, LINE_HEIGHT, MUTED, ON_FILL, styled
from cpulab.plots.text import Columns, axis_label, labelled, plain, value_label, wrap
from cpulab.text.language import join

# Purple against green stays distinct under every common colour blindness, and is no machine's.
_DIVERGING = LinearSegmentedColormap.from_list("ratio", ["#9970AB", "#f7f7f7", "#5AAE61"])
_IN_CELL: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}


@styled()
def heatmap(
    frame: pd.DataFrame,
    value: str,
    *,
    row: Columns,
    column: Columns,
    centre: float | None = None,
    template: str | None = None,
    flag: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    panel: str | None = None,
    columns: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A grid with each value written in its cell, and a dash where there is none.

    Darker is larger, on one scale for all panels. With `centre` the values are ratios: green above
    it and purple below, equally strong for twice and for half. Names come in the frame's order,
    numbers in their own. Doubtful values get a star. The other options are those of `bars`.
    """
    frame = labelled(frame, value, panel, row=row, column=column, flag=flag)
    values = frame[value].astype(float)
    known = frame[values.notna()]
    texts = [
        join("", [value_label(cell, template), "*" if reason else ""])
        for cell, reason in zip(values.dropna(), known["_flag"], strict=True)
    ]
    frame["_text"] = pd.Series(texts, known.index, dtype=object)
    levels = frame["_level"] = np.log(values / centre) if centre else values
    norm = CenteredNorm(0, levels.abs().max()) if centre else Normalize(values.min(), values.max())
    rows = frame["_row"].nunique()
    height = 1.1 + rows * (0.4 if rows <= 10 else 0.3)
    grid = facets(frame, panel, ax, height=height, columns=columns)
    width = (WIDTH - 0.4) / len({axis.get_position().x0 for axis, _ in grid})
    row_height = 1 if ax else (panel_height([axis for axis, _ in grid]) - 1.1) / rows
    for axis, cells in grid:
        colours = _DIVERGING if centre else _light_to(colour_of(cells))
        with recording(axis):
            record(axis, "cell", cells, row, column, value, flag)
            note = _draw_cells(axis, cells, colours, norm, width, row_height)
        axis.set_xlabel(plain(_label(column, xlabel)))
        axis.set_ylabel(plain(join("\n", [_label(row, ylabel), note])))
    star = Line2D([], [], ls="None", marker=(5, 2, 0), color=INK)
    add_legend(grid[0][0], flag_key(frame.assign(_marker="*"), lambda _: star, "_marker"))
    return grid[0][0]


def _draw_cells(
    ax: Axes, cells: pd.DataFrame, cmap: Colormap, norm: Normalize, width: float, row_height: float
) -> str:
    """The note from `name_rows`, once the cells are drawn. Sizes are in inches."""
    order = {"index": _in_order(cells["_row"]), "columns": _in_order(cells["_column"])}
    levels, texts = (
        cells.pivot(index="_row", columns="_column", values=name).reindex(**order).to_numpy()
        for name in ("_level", "_text")
    )
    ax.pcolormesh(levels, cmap=cmap, norm=norm, ec="white", lw=1)
    names = [wrap(name, 2.6, 9) for name in order["index"]]
    longest = max(len(line) for name in names for line in name.split("\n"))
    cell_width = (width - 0.4 - 0.07 * longest) / len(order["columns"])
    size = 9 if cell_width > 0.5 else 7.5
    fills = np.asarray(cmap(norm(levels)))
    for (i, j), text in np.ndenumerate(texts) if row_height >= LINE_HEIGHT else ():
        look = {"color": "white" if brightness(fills[i, j]) < 0.5 else INK, **ON_FILL}
        if pd.isna(text):
            text, look = "–", {"color": MUTED}
        if cell_width > len(text) * size / 130:
            ax.text(j + 0.5, i + 0.5, text, size=size, **_IN_CELL, **look)
    headings = [wrap(name, max(cell_width * 0.95, 0.3), size - 0.5) for name in order["columns"]]
    ax.set_xticks(np.arange(len(headings)) + 0.5, headings, size=size - 0.5)
    note = name_rows(ax, names, row_height, offset=0.5)
    ax.set_ylim(len(names), 0)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.xaxis.set_label_position("top")
    ax.spines[:].set_visible(False)
    return note


def _light_to(colour: str) -> Colormap:
    return LinearSegmentedColormap.from_list("level", [mixed(colour, 0.92), colour])


def _in_order(labels: pd.Series) -> list[str]:
    names = list(labels.unique())
    return sorted(names, key=int) if all(name.isdecimal() for name in names) else names


def _label(columns: Columns, given: str | None) -> str:
    return axis_label(columns if isinstance(columns, str) and columns != "machine" else "", given)
