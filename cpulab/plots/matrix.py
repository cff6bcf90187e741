"""Heat maps: a value for each pair of a row and a column."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D

from cpulab.plots.axes import name_rows
from cpulab.plots.chart import add_legend, facets, flag_key, panel_size
from cpulab.plots.colours import colour_of, mixed
from cpulab.plots.drawn import record, recording
from cpulab.plots.labels import write_on
from cpulab.plots.style import INK, LINE_HEIGHT, MUTED, styled
from cpulab.plots.text import Columns, axis_label, labelled, plain, value_label, wrap
from cpulab.text.language import join

# Purple against green stays distinct under every common colour blindness, and is no machine's.
_DIVERGING = ["#9970AB", "#f7f7f7", "#5AAE61"]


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
    pairs = zip(values, frame["_flag"], strict=True)
    texts = (join("", [value_label(cell, template), doubt and "*"]) for cell, doubt in pairs)
    frame["_text"] = pd.Series(texts, dtype=object)
    frame["_level"], norm = values, Normalize(values.min(), values.max())
    if centre:
        reach = max(1e-9, np.log(values[values > 0] / centre).abs().max())
        frame["_level"] = np.log((values / centre).clip(np.exp(-reach)))
        norm = Normalize(-reach, reach)
    rows = frame["_row"].nunique()
    height = 1.1 + rows * (0.4 if rows <= 10 else 0.3)
    grid = facets(frame, panel, ax, height=height, columns=columns)
    width, height = panel_size(grid[0][0])
    row_height = 1 if ax else (height - 1.1) / rows
    for axis, cells in grid:
        colour = colour_of(cells)
        shades = _DIVERGING if centre else [mixed(colour, 0.92), colour]
        with recording(axis):
            record(axis, "cell", cells, row, column, value, flag)
            note = _draw_cells(axis, cells, shades, norm, width - 0.3, row_height)
        axis.set_xlabel(plain(_label(column, xlabel)))
        axis.set_ylabel(plain(join("\n", [_label(row, ylabel), note])))
    star = Line2D([], [], ls="None", marker=(5, 2, 0), color=INK)
    add_legend(grid[0][0], flag_key(frame, lambda: star))
    return grid[0][0]


def _draw_cells(
    ax: Axes, cells: pd.DataFrame, shades: list[str], norm: Normalize, width: float, height: float
) -> str:
    """`name_rows`' note, once the cells are drawn in a panel's `width` and a row's `height`."""
    rows, columns = _in_order(cells["_row"]), _in_order(cells["_column"])
    levels, texts = (
        cells.pivot(index="_row", columns="_column", values=name).loc[rows, columns].to_numpy()
        for name in ("_level", "_text")
    )
    cmap = LinearSegmentedColormap.from_list("level", shades)
    fills = ax.pcolormesh(levels, cmap=cmap, norm=norm, ec="white", lw=1).to_rgba(levels)
    names = [wrap(name, 2.6, 9) for name in rows]
    longest = max(len(line) for name in names for line in name.split("\n"))
    cell_width = (width - 0.4 - 0.07 * longest) / len(columns)
    size = 9 if cell_width > 0.5 else 7.5
    for (i, j), text in np.ndenumerate(texts) if height >= LINE_HEIGHT else ():
        if np.isnan(levels[i, j]):
            ax.text(j + 0.5, i + 0.5, "–", size=size, color=MUTED, ha="center", va="center")
        elif cell_width > len(text) * size / 130:
            write_on(ax, j + 0.5, i + 0.5, text, fills[i, j], size)
    headings = [wrap(name, max(cell_width * 0.95, 0.3), size - 0.5) for name in columns]
    ax.set_xticks(np.arange(len(headings)) + 0.5, headings, size=size - 0.5)
    note = name_rows(ax, names, height, offset=0.5)
    ax.set_ylim(len(names), 0)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.xaxis.set_label_position("top")
    ax.spines[:].set_visible(False)
    return note


def _in_order(labels: pd.Series) -> list[str]:
    names = list(labels.unique())
    return sorted(names, key=int) if all(name.isdecimal() for name in names) else names


def _label(columns: Columns, given: str | None) -> str:
    return axis_label(columns if isinstance(columns, str) and columns != "machine" else "", given)
