"""Where each table, image and claim of the articles is redone, and how.

It is worked out from the marks that `show` leaves in the notebooks' outputs: see `exhibits`.
"""

import csv
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from cpulab.study import catalogue
from cpulab.study.matching import Shown, Value, missing_values

SHOWN, PARTLY_SHOWN, NOT_SHOWN = "shown", "PARTLY SHOWN", "NOT SHOWN"
FROM_LOGS = "from logs"
PARTLY_FROM_LOGS = "partly from logs"
FROM_NUMBERS = "from the published numbers"
FROM_IMAGE = "read from an image"
NOT_AVAILABLE = "not available"
TEXT_INSTEAD = "not available; the text's numbers are drawn instead"
NO_MEASUREMENTS = "no measurements"
VERDICT_ONLY = "a verdict, with no figure of its own"

_COLUMNS = ["item", "status", "notebook", "shown_in", "article", "kind", "how", "what", "section"]
_MAX_VALUES_LISTED = 6


def coverage(exhibits: pd.DataFrame) -> pd.DataFrame:
    """A row for each table, image and claim, each kind in its article's order.

    `shown_in` lists the figures and tables that show it, and `notebook` has the first of them.
    One that only cites it is left out.
    """
    marks = _marks(exhibits)
    tables = {row["item"]: row for row in _tables(marks)}
    rows = [*tables.values(), *_images(marks, tables), *_claims(marks)]
    for row in rows:
        row["notebook"] = row["where"][0].notebook if row["where"] else None
        row["shown_in"] = "; ".join(f"{mark.kind}s/{mark.name}" for mark in row["where"]) or None
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.assign(verdict=table["item"].map(_verdicts(marks)))


def unshown_values(exhibits: pd.DataFrame) -> dict[str, str]:
    """For each table that is not wholly shown, the columns and the values that are lacking."""
    marks, lacking = _marks(exhibits), {}
    for table in catalogue.tables().index:
        missing = pd.DataFrame(_missing(table, _showing(table, marks)), columns=Value._fields)
        if len(columns := missing.groupby("column", sort=False)["text"].unique()):
            listed = (f"{name}: {', '.join(v[:_MAX_VALUES_LISTED])}" for name, v in columns.items())
            lacking[table] = "; ".join(listed)
    return lacking


def _marks(exhibits: pd.DataFrame) -> list[Any]:
    return list(exhibits.astype(object).fillna("").itertuples())


def _citing(marks: list[Any], items: set[str]) -> list[Any]:
    return [mark for mark in marks if items.intersection(mark.covers)]


def _missing(table: str, marks: list[Any]) -> list[Value]:
    return missing_values(table, [Shown(mark.csv, f"{mark.title} {mark.note}") for mark in marks])


def _showing(table: str, marks: list[Any]) -> list[Any]:
    """The exhibits that it takes to show a table: each shows most of what is still missing.

    They are of one notebook, or a number that recurs by chance would send the reader elsewhere.
    """
    chosen: list[Any] = []
    # Of two that show as much, one about this table alone is the better place to send a reader.
    others = sorted(_citing(marks, {table}), key=lambda mark: (mark.kind != "table", len(mark.csv)))
    left = len(_missing(table, []))
    while left and others:
        counts = [len(_missing(table, [*chosen, mark])) for mark in others]
        if min(counts) == left:
            break
        left = min(counts)
        chosen.append(others.pop(counts.index(left)))
        others = [mark for mark in others if mark.notebook == chosen[0].notebook]
    return sorted(chosen, key=lambda mark: mark.Index)


def _drawing(table: str, marks: list[Any], beside: list[Any]) -> list[Any]:
    """A figure of a table, in a notebook that shows it: its own, which has its name, if any."""
    notebooks, names = {mark.notebook for mark in beside}, {mark.name for mark in beside}
    figures = [m for m in _citing(marks, {table}) if m.kind == "figure" and m.notebook in notebooks]
    return sorted(figures, key=lambda mark: mark.name not in names)[:1]


def _tables(marks: list[Any]) -> Iterator[dict[str, Any]]:
    for item, table in catalogue.tables().fillna("").iterrows():
        where = _showing(item, marks)
        whole = not _missing(item, where)
        how = FROM_IMAGE if table["image"] else FROM_NUMBERS
        parsed = _citing(_citing(marks, {item}), set(table["logs"].split(";")))
        if parsed and not table["image"]:
            how = FROM_LOGS if table["derivable_from_logs"] == "yes" else PARTLY_FROM_LOGS
        places = [*where, *parsed[:1], *_drawing(item, marks, [*where, *parsed[:1]])]
        yield {
            "item": item,
            "kind": "table",
            "status": SHOWN if whole else PARTLY_SHOWN if where else NOT_SHOWN,
            "how": how if where else None,
            "what": table["title"],
            "where": list({mark.Index: mark for mark in places}.values()),
            **table[["article", "section"]],
        }


def _images(marks: list[Any], tables: dict[str, dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for item, image in catalogue.images().fillna("").iterrows():
        files = set(filter(None, image["data_files"].split(";")))
        own = [tables[file.removeprefix("tables/")] for file in files if file.startswith("tables/")]
        logs = {file for file in files if file.startswith("logs/")}
        citing = sorted(_citing(marks, {item, *logs}), key=partial(_distance, {item, *logs}))
        where = [mark for table in own for mark in table["where"]] or citing[:1]
        if not files:
            status = image["status"]
            how = TEXT_INSTEAD if where and status == NOT_AVAILABLE else status
        else:
            used = {cited for mark in citing for cited in mark.covers}
            whole = logs <= used and all(table["status"] == SHOWN for table in own)
            status = SHOWN if whole else PARTLY_SHOWN if where else NOT_SHOWN
            how = FROM_IMAGE if where else None
        row = {"item": item, "kind": "image", "status": status, "how": how, "where": where}
        yield row | {"what": image["shows"], "article": image["article"]}


def _distance(own: set[str], mark: Any) -> tuple[int, int, bool]:
    """Least for the exhibit that uses most of an image's data and least else; then for a figure."""
    other = set(mark.covers) - own - set(catalogue.claims().index)
    return -len(own.intersection(mark.covers)), len(other), mark.kind != "figure"


def _claims(marks: list[Any]) -> Iterator[dict[str, Any]]:
    """A claim leads to its evidence, or else to its row in the table of verdicts."""
    verdicts, judging = _verdicts(marks), [mark for mark in marks if _is_verdicts(mark)]
    for item, claim in catalogue.claims().iterrows():
        evidence = _citing(marks, {item})
        where = evidence or (judging[:1] if item in verdicts else [])
        yield {
            "item": item,
            "kind": "claim",
            "status": SHOWN if where else NOT_SHOWN,
            "how": _basis(evidence[0].covers) if evidence else VERDICT_ONLY if where else None,
            "what": claim["claim"],
            "article": claim["article"],
            "where": where,
        }


def _basis(covers: list[str]) -> str:
    """How the data that an exhibit rests on came to us."""
    logs, tables = (
        rows["image"][rows.index.isin(covers)] for rows in (catalogue.logs(), catalogue.tables())
    )
    if logs.isna().any():
        return PARTLY_FROM_LOGS if len(tables) or logs.notna().any() else FROM_LOGS
    return FROM_IMAGE if len(logs) or tables.notna().any() else FROM_NUMBERS


def _is_verdicts(mark: Any) -> bool:
    return {"id", "verdict"} <= set(mark.csv.partition("\n")[0].lower().split(","))


def _verdicts(marks: list[Any]) -> dict[str, str]:
    """Each claim's verdict, as the tables of claims show it."""
    rows = (
        {heading.lower(): cell for heading, cell in row.items()}
        for mark in filter(_is_verdicts, marks)
        for row in csv.DictReader(mark.csv.splitlines())
    )
    return {row["id"]: row["verdict"] for row in rows}
