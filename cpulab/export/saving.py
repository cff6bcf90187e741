"""Figures and tables as files, byte-identical from run to run."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from cpulab.export import tables
from cpulab.export.tables import Table
from cpulab.files.writing import write_whole
from cpulab.plots.chart import Chart, figure_of
from cpulab.plots.drawn import drawn_data
from cpulab.plots.restyle import restyled
from cpulab.text.appearance import using

Exportable: TypeAlias = Figure | Axes | Table

FORMATS = {"figure": ("svg", "png", "pdf", "csv"), "table": ("csv", "md")}
# No dates or versions. PNG's usual compression takes twice as long, for files a sixth smaller.
_PICTURE_FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}},
}
_SETTINGS: dict[Any, Any] = {"svg.hashsalt": "cpulab", "savefig.bbox": "standard"}
_SETTINGS |= {"figure.constrained_layout.use": False, "figure.autolayout": False}
_TABLE_FORMATS = {"csv": tables.to_csv, "md": tables.to_markdown}
_NO_FONT = (
    "No installed font has some characters of this figure. For Chinese, Japanese or Korean, "
    "install Noto Sans CJK (Debian and Ubuntu: apt install fonts-noto-cjk)."
)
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
    suffix, formats = path.suffix.lower().removeprefix("."), FORMATS[kind_of(figure_or_table)]
    if suffix not in formats:
        raise ValueError(f"{path}: the name must end in .{' or .'.join(formats)}")
    if width is not None and not _MIN_WIDTH <= width <= _MAX_WIDTH:
        raise ValueError(f"width is in inches, from {_MIN_WIDTH} to {_MAX_WIDTH}, not {width}")
    with using(style=style, lang=lang):
        if isinstance(figure_or_table, Table):
            content = _TABLE_FORMATS[suffix](figure_or_table).encode()
        elif suffix == "csv":
            content = figure_csv(figure_of(figure_or_table)).encode()
        else:
            content = render(restyled(figure_of(figure_or_table), width), [suffix])[suffix]
    write_whole(path, content)
    return path


def save_every_format(
    figure_or_table: Exportable, folder: Path, name: str, title: str | None = None, note: str = ""
) -> None:
    """Write `folder/figures/name.*` or `folder/tables/name.*`.

    A table's Markdown gets its title and its note, so that the credit travels with it.
    """
    csv = save(figure_or_table, folder / f"{kind_of(figure_or_table)}s" / f"{name}.csv")
    if isinstance(figure_or_table, Table):
        files = {"md": tables.to_markdown(figure_or_table, title, note).encode()}
    else:
        files = render(restyled(figure_of(figure_or_table)), _PICTURE_FORMATS)
    for suffix, content in files.items():
        write_whole(csv.with_suffix(f".{suffix}"), content)


def kind_of(thing: object) -> str:
    """Either "table" or "figure"."""
    if not isinstance(thing, Table) and not isinstance(getattr(thing, "figure", None), FigureBase):
        raise TypeError(f"expected a figure, an Axes or a DataFrame, not {type(thing).__name__}")
    return "table" if isinstance(thing, Table) else "figure"


def figure_csv(figure: Figure) -> str:
    """What a figure draws, to twelve digits: all that any tool prints."""
    return tables.to_csv(drawn_data(figure, digits=12))


def render(figure: Figure, suffixes: Iterable[str], dpi: float = PRINT_DPI) -> dict[str, bytes]:
    """The figure's bytes in each of these formats: "svg", "pdf" or "png"."""
    files = {suffix: io.BytesIO() for suffix in suffixes}
    recording = warnings.catch_warnings(record=True, action="always")
    with matplotlib.rc_context(_SETTINGS), recording as caught, _laid_out(figure):
        for suffix, file in files.items():
            figure.savefig(file, format=suffix, dpi=dpi, **_PICTURE_FORMATS[suffix])
    # matplotlib warns of each missing glyph, and does not say what to install.
    said = (str(warning.message) for warning in caught)
    for message in {_NO_FONT if "missing from font" in text else text for text in said}:
        warnings.warn(message, stacklevel=1)
    return {suffix: file.getvalue() for suffix, file in files.items()}


@contextmanager
def _laid_out(figure: Figure) -> Iterator[None]:
    """Lay a chart out once, from scratch, for any number of renderings.

    matplotlib would start from the last layout each time, which is slow and moves it a little.
    """
    engine = figure.get_layout_engine()
    if isinstance(figure, Chart) and engine:
        for ax in figure.axes:
            if (spec := ax.get_subplotspec()) and ax.get_in_layout():
                ax.set(position=spec.get_position(figure), in_layout=True)
        engine.execute(figure)
        figure.set_layout_engine(None)
    try:
        yield
    finally:
        figure.set_layout_engine(engine)
