"""Where each table, image and claim of the articles is redone, and how.

shown_in.csv names the exhibits that redo each table and image, and a test checks that they hold all
its values. A claim leads to the exhibits that name it among what they cover.
"""

from io import StringIO

import pandas as pd

from cpulab.study.catalogue import CLAIMS, IMAGES, LOGS, SHOWN_IN, SOURCES, TABLES

SHOWN, PARTLY_SHOWN, NOT_SHOWN = "shown", "PARTLY SHOWN", "NOT SHOWN"
FROM_LOGS = "from logs"
PARTLY_FROM_LOGS = "partly from logs"
FROM_NUMBERS = "from the published numbers"
FROM_IMAGE = "read from an image"
TEXT_INSTEAD = "not available; the text's numbers are drawn instead"
VERDICT_ONLY = "a verdict, with no figure of its own"

_VERDICTS = "tables/claims"
_COLUMNS = ["item", "status", "notebook", "shown_in", "article", "kind", "how", "what", "section"]
_ITEMS = [
    TABLES.assign(kind="table", what=TABLES["title"]),
    IMAGES.assign(kind="image", what=IMAGES["shows"]),
    CLAIMS.assign(kind="claim", what=CLAIMS["claim"]),
]


def coverage(exhibits: pd.DataFrame) -> pd.DataFrame:
    """A row for each table, image and claim, each kind in its article's order.

    `shown_in` lists the figures and tables that show it, and `notebook` has the first of them.
    """
    marks = exhibits.set_index(exhibits["kind"] + "s/" + exhibits["name"])
    judged = pd.read_csv(StringIO(marks["csv"].get(_VERDICTS, "id,verdict")), index_col="id")
    rows = []
    for name, item in pd.concat(_ITEMS).iterrows():
        wanted = SHOWN_IN.get(name, [])
        if item["kind"] == "claim":  # its evidence, or else its row in the table of verdicts
            wanted = [mark for mark, covers in marks["covers"].items() if name in covers]
            wanted = wanted or ([_VERDICTS] if name in judged.index else [])
        row = {**item, "item": name, "status": NOT_SHOWN}
        if shown := [mark for mark in wanted if mark in marks.index]:
            row["status"] = SHOWN if shown == wanted else PARTLY_SHOWN
            row["how"] = _how(item, marks["covers"][shown])
            row |= {"notebook": marks["notebook"][shown[0]], "shown_in": "; ".join(shown)}
        if item["kind"] == "image" and pd.isna(item["data_files"]):  # nobody read numbers from it
            row |= {"status": item["status"], "how": TEXT_INSTEAD if shown else item["status"]}
        rows.append(row)
    return pd.DataFrame(rows, columns=_COLUMNS).join(judged["verdict"], on="item")


def _how(item: pd.Series, covers: pd.Series) -> str:
    """How an item's data came to us, given what each of its exhibits covers."""
    if item["kind"] == "image" or pd.notna(item["image"]):
        return FROM_IMAGE
    if item["kind"] == "table":
        if not covers.explode().isin(str(item["logs"]).split(";")).any():
            return FROM_NUMBERS
        return FROM_LOGS if item["derivable_from_logs"] == "yes" else PARTLY_FROM_LOGS
    if item.name not in covers.iloc[0]:
        return VERDICT_ONLY
    images = SOURCES["image"].filter(covers.iloc[0])
    if (is_text_log := images.isna() & images.index.isin(LOGS.index)).any():
        return FROM_LOGS if is_text_log.all() else PARTLY_FROM_LOGS
    return FROM_IMAGE if images.notna().any() else FROM_NUMBERS
