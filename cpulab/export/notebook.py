"""Showing a figure or a table in a notebook, so that nbval checks it and `reproduce` exports it."""

import base64
import os
import re
import struct
from collections.abc import Iterable
from contextvars import copy_context
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure

from cpulab.export import saving, tables
from cpulab.plots import audit, caption
from cpulab.plots.colours import machine_names
from cpulab.plots.restyle import restyled
from cpulab.text.appearance import current, translated_data, translates_data
from cpulab.text.language import Message, join, messages, tr, translate

EXPORT_VARIABLE = "CPULAB_EXPORT_FOLDER"  # set by `cpulab reproduce` for its notebooks
_SCREEN_DPI = 125

_Mark = dict[str, Any]  # what an output's metadata says of it, for `cpulab reproduce` and the tests


def show(
    figure_or_table: saving.Exportable,
    name: str,
    covers: Iterable[str] = (),
    *,
    title: str | None = None,
    subtitle: str | None = None,
    source: str | None = None,
    translate_data: bool = False,
) -> None:
    """Display a figure or a whole table, and mark it for export as `name`.

    `covers` lists the published items whose numbers it uses. The name and that list go into the
    output's metadata; files are written only under `cpulab reproduce`. A figure's text form is a
    digest of the data it draws, which is what nbval compares. With `translate_data`, plain titles,
    cells and labels are looked up in the catalogues too: that is for cpulab's own notebooks.
    """
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} will be a file's name: use letters, digits, - and _")
    kind, note = saving.kind_of(figure_or_table), join(" ", (subtitle, source))
    covers = [covers] if isinstance(covers, str) else list(covers)
    mark: _Mark = {"name": name, "title": title, "covers": covers, "note": note, "kind": kind}
    metadata = {"cpulab": mark}
    context = copy_context()
    context.run(translates_data.set, translate_data)
    if isinstance(figure_or_table, tables.Table):
        bundle = context.run(_table_bundle, figure_or_table, mark)
    else:
        figure = caption(figure_or_table, title, subtitle=subtitle, source=source)
        bundle = context.run(_figure_bundle, figure, mark)
        metadata["image/png"] = {"width": mark["size"][0]}
        plt.close(figure)
    display(bundle, metadata=metadata, raw=True)


def prose(template: str, /, **values: object) -> None:
    """Display Markdown in the language in use: a template and its values, or a text from `tr`.

    Values that are plain text are escaped; write `{command:code}` for one to be set as code.
    """
    message = template if isinstance(template, Message) else tr(template, **values)
    text = translate(message, current().lang, escape=tables.escape_markdown)
    bundle = {"text/markdown": text, "text/plain": text}
    display(bundle, metadata={"messages": messages([message])}, raw=True)


def _table_bundle(table: tables.Table, mark: _Mark) -> dict[str, str]:
    """A table's HTML and text. What else is known of it is added to `mark`."""
    title, note = mark["title"], mark["note"]
    mark["messages"] = _messages([title or "", note, *tables.labels(table)])
    mark["csv"] = tables.to_csv(table)
    if folder := os.environ.get(EXPORT_VARIABLE):
        saving.save_every_format(table, Path(folder), mark["name"], title, note)
        link = f"[CSV](tables/{mark['name']}.csv)"
        mark["markdown"] = f"{tables.to_markdown(table, title, note)}\n{link}"
    text = "\n".join(filter(None, (title, tables.to_text(table))))
    return {"text/html": str(tables.to_html(table, title, note)), "text/plain": text}


def _figure_bundle(figure: Figure, mark: _Mark) -> dict[str, Any]:
    """A figure's picture and digest. What else is known of it is added to `mark`."""
    digest = f"Figure {mark['name']}: {mark['title'] or 'untitled'}\n{audit.digest(figure)}"
    mark["messages"] = _messages(audit.words(figure))
    if mark["covers"]:
        mark["csv"] = saving.figure_csv(figure)
    # At one resolution, the layout, the picture and the audit measure each text once.
    figure.set_dpi(_SCREEN_DPI)
    if folder := os.environ.get(EXPORT_VARIABLE):
        saving.save_every_format(figure, Path(folder), mark["name"])
        picture = Path(folder, "figures", f"{mark['name']}.png").read_bytes()
        alt = tables.escape_markdown(translated_data(mark["title"] or mark["name"]))
        mark["markdown"] = f"![{alt}](figures/{mark['name']}.png)"
    else:
        figure = restyled(figure)
        picture = saving.render(figure, ["png"], _SCREEN_DPI)["png"]
        mark["label_faults"] = audit.label_faults(figure)
    dots = struct.unpack(">II", picture[16:24])  # a PNG's width and height
    mark["size"] = [round(96 * n / (saving.PRINT_DPI if folder else _SCREEN_DPI)) for n in dots]
    return {"image/png": base64.b64encode(picture).decode(), "text/plain": digest}


def _messages(texts: list[str]) -> list[str]:
    """The catalogue entries that these texts need, apart from a machine's name at their start."""
    names = machine_names()
    parts = (text.partition(", ") for text in messages(texts, with_data=translates_data.get()))
    needed = (rest if first in names else first + comma + rest for first, comma, rest in parts)
    return list(filter(None, needed))


def shorten_errors() -> None:
    """In a notebook, let an error show its message alone. `%tb` then shows the traceback."""

    def show_message(shell: Any, *error: Any, **_: Any) -> None:
        shell.showtraceback(error, exception_only=True)

    if shell := get_ipython():
        shell.set_custom_exc((Exception,), show_message)
