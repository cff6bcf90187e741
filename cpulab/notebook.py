"""Showing a figure or a table in a notebook, so that nbval checks it and `reproduce` exports it."""

import base64
import html
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from cpulab import export, tables
from cpulab.plots import audit, caption

EXPORT_VARIABLE = "CPULAB_EXPORT_FOLDER"  # set by `cpulab reproduce` for its kernels
_SCREEN_DPI = 125


def show(
    figure_or_table: export.Exportable,
    name: str,
    covers: Iterable[str] = (),
    *,
    title: str | None = None,
    subtitle: str | None = None,
    source: str | None = None,
) -> None:
    """Display a figure or a whole table, and mark it for export as `name`.

    `covers` lists the published tables and images that it shows. The name and that list go into
    the output's metadata; files are written only under `cpulab reproduce`. A figure's text form is
    a digest of the data it draws, which is what nbval compares.
    """
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} will be a file's name: use letters, digits, - and _")
    mark: dict[str, Any] = {
        "name": name,
        "title": title,
        "covers": [covers] if isinstance(covers, str) else list(covers),
    }
    if isinstance(figure_or_table, pd.DataFrame | pd.Series):
        bundle = _table_bundle(figure_or_table, title, " ".join(filter(None, (subtitle, source))))
        metadata = {"cpulab": mark | {"kind": "table"}}
        _export(figure_or_table, name)
    else:
        figure = caption(figure_or_table, title, subtitle=subtitle, source=source)
        with export.laid_out(figure):
            bundle = _figure_bundle(figure, name, title)
            metadata = {
                "cpulab": mark | {"kind": "figure", "label_faults": audit.label_faults(figure)},
                "image/png": {"width": round(figure.get_figwidth() * 96)},
            }
            _export(figure, name)
        plt.close(figure)
    display(bundle, metadata=metadata, raw=True)


def _table_bundle(table: pd.DataFrame | pd.Series, title: str | None, note: str) -> dict[str, str]:
    footnote = f'\n<p class="mathjax_ignore"><small>{html.escape(note)}</small></p>' if note else ""
    return {
        "text/html": tables.to_html(table, title) + footnote,
        "text/plain": "\n".join(filter(None, (title, tables.to_text(table)))),
    }


def _figure_bundle(figure: Figure, name: str, title: str | None) -> dict[str, str]:
    picture = export.render(figure, "png", _SCREEN_DPI)
    return {
        "image/png": base64.b64encode(picture).decode(),
        "text/plain": f"Figure {name}: {title or 'untitled'}\n{audit.digest(figure)}",
    }


def _export(figure_or_table: export.Exportable, name: str) -> None:
    if folder := os.environ.get(EXPORT_VARIABLE):
        export.save_every_format(figure_or_table, Path(folder), name)
