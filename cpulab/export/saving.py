"""Figures and tables as files, byte-identical from run to run."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from cpulab.export import tables
from cpulab.files.writing import write_whole
from cpulab.plots.chart import Chart, figure_of
from cpulab.plots.drawn import drawn_data
from cpulab.plots.restyle import restyled
from cpulab.text.appearance import using

Exportable: TypeAlias = Figure | Axes | pd.DataFrame | pd.Series

# No dates or versions. PNG's usual compression takes twice as long, for files a sixth smaller.
_PICTURE_FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}},
}
_TABLE_FORMATS = {"csv": tables.to_csv, "md": tables.to_markdown}
PRINT_DPI = 300
_MIN_WIDTH, _MAX_WIDTH = 3, 30  # inches


def save(
    figure_or_table: Exportable,
    path: str | os.PathLike[str],
    *,
    width: float | None = None,
    style: str | None = None,
    lang: str | None = None,
) -> Path:
    """Write a figure as .svg, .pdf, 300 dpi .png or .csv (what it draws), a table as .csv or .md.

    `width` is a figure's, in inches. `style` and `lang` are as for `plots.use`, for this file only.
    In a table, readings keep every digit, and computed values are rounded to about four.
    """
    path = Path(path).expanduser()
    suffix = path.suffix.lower().removeprefix(".")
    is_table = isinstance(figure_or_table, pd.DataFrame | pd.Series)
    if not is_table and not isinstance(getattr(figure_or_table, "figure", None), FigureBase):
        name = type(figure_or_table).__name__
        raise TypeError(f"expected a figure, an Axes or a DataFrame, not {name}")
    formats = list(_TABLE_FORMATS) if is_table else [*_PICTURE_FORMATS, "csv"]
    if suffix not in formats:
        raise ValueError(f"{path}: the name must end in .{' or .'.join(formats)}")
    if width is not None and not _MIN_WIDTH <= width <= _MAX_WIDTH:
        raise ValueError(f"width is in inches, from {_MIN_WIDTH} to {_MAX_WIDTH}, not {width}")
    with using(style=style, lang=lang):
        if isinstance(figure_or_table, pd.DataFrame | pd.Series):
            content = _TABLE_FORMATS[suffix](figure_or_table).encode()
        elif suffix == "csv":
            content = figure_csv(figure_of(figure_or_table)).encode()
        else:
            with laid_out(figure_of(figure_or_table), width) as ready:
                content = render(ready, suffix)
    write_whole(path, content)
    return path


def save_every_format(
    figure_or_table: Exportable, folder: Path, name: str, title: str | None = None, note: str = ""
) -> None:
    """Write `folder/figures/name.*` or `folder/tables/name.*`.

    A table's Markdown gets its title and its note, so that the credit travels with it.
    """
    if isinstance(figure_or_table, pd.DataFrame | pd.Series):
        save(figure_or_table, folder / "tables" / f"{name}.csv")
        markdown = tables.to_markdown(figure_or_table, title, note)
        write_whole(folder / "tables" / f"{name}.md", markdown.encode())
        return
    save(figure_or_table, folder / "figures" / f"{name}.csv")
    with laid_out(figure_of(figure_or_table)) as ready:
        for suffix in _PICTURE_FORMATS:
            write_whole(folder / "figures" / f"{name}.{suffix}", render(ready, suffix))


def figure_csv(figure: Figure) -> str:
    """What a figure draws, to twelve digits: all that any tool prints."""
    return tables.to_csv(drawn_data(figure, digits=12))


def render(figure: Figure, suffix: str, dpi: float = PRINT_DPI) -> bytes:
    """The bytes of a figure that is `laid_out`, as "svg", "pdf" or "png"."""
    content = io.BytesIO()
    settings: dict[Any, Any] = {"svg.hashsalt": "cpulab", "savefig.bbox": "standard"}
    with matplotlib.rc_context(settings), _one_font_warning():
        figure.savefig(content, format=suffix, dpi=dpi, **_PICTURE_FORMATS[suffix])
    return content.getvalue()


@contextmanager
def laid_out(figure: Figure, width: float | None = None) -> Iterator[Figure]:
    """The figure restyled and laid out once, from scratch, for any number of renderings.

    matplotlib would start from the last layout each time, which is slow and moves it a little.
    """
    figure = restyled(figure, width)
    engine = figure.get_layout_engine()
    if not isinstance(figure, Chart) or engine is None:
        yield figure
        return
    for ax in figure.axes:
        if (spec := ax.get_subplotspec()) and ax.get_in_layout():
            ax.set_position(spec.get_position(figure))
            ax.set_in_layout(True)
    with warnings.catch_warnings(action="ignore"):  # rendering says which glyphs are missing
        engine.execute(figure)
    with matplotlib.rc_context(
        {"figure.constrained_layout.use": False, "figure.autolayout": False}
    ):
        figure.set_layout_engine(None)
        try:
            yield figure
        finally:
            figure.set_layout_engine(engine)


@contextmanager
def _one_font_warning() -> Iterator[None]:
    """Turn matplotlib's warning for each missing glyph into one that says what to install."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    messages = {str(warning.message) for warning in caught}
    glyphs = {message for message in messages if "missing from font" in message}
    if glyphs:
        messages.add(
            "No installed font has some characters of this figure. For Chinese, Japanese or "
            "Korean, install Noto Sans CJK (Debian and Ubuntu: apt install fonts-noto-cjk)."
        )
    for message in sorted(messages - glyphs):
        warnings.warn(message, stacklevel=1)
