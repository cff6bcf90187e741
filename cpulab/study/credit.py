"""Showing the study's data with its credit, and a record of what was shown."""

from collections.abc import Iterable

import pandas as pd

import cpulab
from cpulab import plots
from cpulab.export.saving import Exportable
from cpulab.plots.colours import machine_name
from cpulab.study.catalogue import CLAIMS, IMAGES, SHOWN_IN, SOURCES, TABLES

_AUTHOR = "Source: plantegg (plantegg.github.io, 2021–2022)"
_QUOTED = ("loongson-", "unixbench", "ft2500-vendor-")
_WORDING = {
    "verbatim": "parsed logs",
    "line breaks restored": "parsed logs",
    "copied from the text": "published figures",
    "model-transcribed from a screenshot": "screenshots, model-transcribed",
    "model-digitised from a chart": "charts, model-digitised",
}


def show(
    figure_or_table: Exportable,
    name: str,
    title: str,
    *,
    covers: Iterable[str | pd.DataFrame],
    subtitle: str | None = None,
    note: str | None = None,
) -> None:
    """`cpulab.show`, with a source line worked out from the data that it `covers`.

    Each item is a published table's name, a log's path, a frame whose
    `source` column names logs, or the id of a claim that this is the evidence for.
    `note` ends the source line. In a table, machine ids become names.
    """
    items = _items(covers)
    folder = "figures"
    if isinstance(figure_or_table, pd.DataFrame):
        folder, figure_or_table = "tables", _with_names(figure_or_table)
    cpulab.show(
        figure_or_table,
        name,
        sorted(items),
        title=title,
        subtitle=subtitle,
        source=plots.join(" ", (_source_line(items, f"{folder}/{name}"), note)),
        translate_data=True,
    )


def label_rows(rows: pd.DataFrame | pd.Series, template: str, **columns: Iterable) -> pd.Series:
    """`tr(template)` for each row, as a column that can still be translated."""
    values = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return pd.Series([plots.tr(template, **row) for row in values], rows.index, object)


def _items(covers: Iterable[str | pd.DataFrame]) -> set[str]:
    items = set()
    for item in covers:
        if isinstance(item, pd.DataFrame):
            items |= set(item["source"].dropna())
        else:
            items.add(f"{item}.csv" if f"{item}.csv" in TABLES.index else item)
    if unknown := items - {*SOURCES.index, *CLAIMS.index}:
        raise ValueError(f"the study has no table, log or claim {min(unknown)!r}")
    return items


def _source_line(items: set[str], exhibit: str) -> str:
    used = {treatment.partition(",")[0] for treatment in SOURCES["treatment"].filter(items)}
    how = plots.join("; ", dict.fromkeys(words for kind, words in _WORDING.items() if kind in used))
    lines = [plots.tr("{author}: {how}." if how else "{author}.", author=_AUTHOR, how=how)]
    if any(item.startswith(_QUOTED) for item in items):
        lines.append("Quoted there from others.")
    unseen = IMAGES.query("status == 'not available'").index
    if SHOWN_IN.reindex(unseen).explode().eq(exhibit).any():
        lines.append("The original image was not available: these are the numbers in its text.")
    return plots.join(" ", lines)


def _with_names(table: pd.DataFrame) -> pd.DataFrame:
    for level in {"machine", "Machine"} & set(table.index.names):
        table = table.rename(index=machine_name, level=level)
    for column in {"machine", "Machine"} & set(table.columns):
        table = table.assign(**{column: table[column].astype(object).map(machine_name)})
    return table
