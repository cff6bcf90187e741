"""Where each table, image and claim of the articles is redone, and how.

shown_in.csv names the exhibits that redo each table and image, and a test checks that they hold all
its values. A claim leads to the exhibits that name it among what they cover.
"""

from collections.abc import Iterable, Iterator
from io import StringIO
from typing import Any

import pandas as pd

from cpulab.study import catalogue

SHOWN, PARTLY_SHOWN, NOT_SHOWN = "shown", "PARTLY SHOWN", "NOT SHOWN"
FROM_LOGS = "from logs"
PARTLY_FROM_LOGS = "partly from logs"
FROM_NUMBERS = "from the published numbers"
FROM_IMAGE = "read from an image"
TEXT_INSTEAD = "not available; the text's numbers are drawn instead"
VERDICT_ONLY = "a verdict, with no figure of its own"

_VERDICTS = "tables/claims"
_COLUMNS = ["item", "status", "notebook", "shown_in", "article", "kind", "how", "what", "section"]


def coverage(exhibits: pd.DataFrame) -> pd.DataFrame:
    """A row for each table, image and claim, each kind in its article's order.

    `shown_in` lists the figures and tables that show it, and `notebook` has the first of them.
    """
    marks = exhibits.set_index(exhibits["kind"] + "s/" + exhibits["name"])
    judged = pd.read_csv(StringIO(marks["csv"].get(_VERDICTS, "id,verdict")), index_col="id")
    rows = [*_tables(marks), *_images(marks), *_claims(marks, judged.index)]
    return pd.DataFrame(rows, columns=_COLUMNS).join(judged["verdict"], on="item")


def _row(
    item: str, kind: str, wanted: Iterable[str], marks: pd.DataFrame, how: str
) -> dict[str, Any]:
    """The columns that say where an item is, given the exhibits that should show it."""
    row = {"item": item, "kind": kind, "status": NOT_SHOWN}
    if found := [name for name in wanted if name in marks.index]:
        row["status"] = SHOWN if found == list(wanted) else PARTLY_SHOWN
        row |= {"notebook": marks["notebook"][found[0]], "shown_in": "; ".join(found), "how": how}
    return row


def _tables(marks: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for item, table in catalogue.tables().fillna("").iterrows():
        places = catalogue.shown_in()[item]
        used = marks["covers"].reindex(places).explode()
        how = FROM_IMAGE if table["image"] else FROM_NUMBERS
        if not table["image"] and used.isin(table["logs"].split(";")).any():
            how = FROM_LOGS if table["derivable_from_logs"] == "yes" else PARTLY_FROM_LOGS
        about = {"what": table["title"], **table[["article", "section"]]}
        yield _row(item, "table", places, marks, how) | about


def _images(marks: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for item, image in catalogue.images().iterrows():
        row = _row(item, "image", catalogue.shown_in().get(item, []), marks, FROM_IMAGE)
        if pd.isna(image["data_files"]):  # nobody read numbers from it
            how = TEXT_INSTEAD if "shown_in" in row else image["status"]
            row |= {"status": image["status"], "how": how}
        yield row | {"what": image["shows"], "article": image["article"]}


def _claims(marks: pd.DataFrame, judged: pd.Index) -> Iterator[dict[str, Any]]:
    """A claim leads to its evidence, or else to its row in the table of verdicts."""
    for item, claim in catalogue.claims().iterrows():
        evidence = {name: covers for name, covers in marks["covers"].items() if item in covers}
        how = _basis(next(iter(evidence.values()))) if evidence else VERDICT_ONLY
        row = _row(item, "claim", evidence or ([_VERDICTS] if item in judged else []), marks, how)
        yield row | {"what": claim["claim"], "article": claim["article"]}


def _basis(covers: list[str]) -> str:
    """How the data that an exhibit rests on came to us."""
    logs, tables = (
        rows["image"][rows.index.isin(covers)] for rows in (catalogue.logs(), catalogue.tables())
    )
    if logs.isna().any():
        return PARTLY_FROM_LOGS if len(tables) or logs.notna().any() else FROM_LOGS
    return FROM_IMAGE if len(logs) or tables.notna().any() else FROM_NUMBERS
