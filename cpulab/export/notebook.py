"""Showing a figure or a table in a notebook, so that nbval checks it and `reproduce` exports it."""

import base64
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from cpulab.export import saving as export
from cpulab.export import tables
from cpulab.plots import audit, caption
from cpulab.plots.dressing import words_of
from cpulab.plots.language import join, messages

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
        note = join(" ", (subtitle, source))
        bundle = {
            "text/html": tables.to_html(figure_or_table, title, note),
            "text/plain": "\n".join(filter(None, (title, tables.to_text(figure_or_table)))),
        }
        words = [title or "", note, *tables.labels(figure_or_table)]
        metadata = {"cpulab": mark | {"kind": "table", "messages": messages(words)}}
        _export(figure_or_table, name, title, note)
    else:
        figure = caption(figure_or_table, title, subtitle=subtitle, source=source)
        mark["messages"] = messages(words_of(figure))
        with export.laid_out(figure):
            bundle = _figure_bundle(figure, name, title)
            metadata = {
                "cpulab": mark | {"kind": "figure", "label_faults": audit.label_faults(figure)},
                "image/png": {"width": round(figure.get_figwidth() * 96)},
            }
            _export(figure, name)
        plt.close(figure)
    display(bundle, metadata=metadata, raw=True)


def _figure_bundle(figure: Figure, name: str, title: str | None) -> dict[str, str]:
    picture = export.render(figure, "png", _SCREEN_DPI)
    return {
        "image/png": base64.b64encode(picture).decode(),
        "text/plain": f"Figure {name}: {title or 'untitled'}\n{audit.digest(figure)}",
    }


def _export(thing: export.Exportable, name: str, title: str | None = None, note: str = "") -> None:
    if folder := os.environ.get(EXPORT_VARIABLE):
        export.save_every_format(thing, Path(folder), name, title, note)
