"""Which of the study's tables and images the notebooks displayed."""

import pandas as pd

from cpulab.study import catalogue
from cpulab.study.matching import Shown, Value, missing_values

NOT_SHOWN = "NOT SHOWN"


def coverage(exhibits: pd.DataFrame) -> pd.DataFrame:
    """A row for each table and image, from the `show` marks in notebooks' outputs."""
    shown = exhibits.explode("covers").dropna(subset="covers")
    shown["file"] = shown["kind"] + "s/" + shown["name"]
    # One notebook an item: the one that says most about it.
    shown["weight"] = shown.groupby(["covers", "notebook"])["name"].transform("size")
    home = shown.sort_values("weight", ascending=False, kind="stable").groupby("covers")["notebook"]
    home = home.first()
    files = shown[shown["notebook"] == shown["covers"].map(home)].groupby("covers")["file"]

    images = catalogue.images()["status"]
    has_data = pd.Series(NOT_SHOWN, catalogue.tables().index)
    status = pd.concat([has_data, images.replace(["transcribed", "digitised"], NOT_SHOWN)])
    when_shown = {NOT_SHOWN: "shown", "not available": "not available; drawn from the text"}
    status = status.mask(status.index.isin(home.index), status.replace(when_shown))
    table = pd.DataFrame({"status": status}).assign(notebook=home, shown_in=files.agg("; ".join))
    return table.rename_axis("item").reset_index()


def unshown_values(exhibits: pd.DataFrame) -> dict[str, str]:
    """For each table that is not wholly shown, the columns and the values that are lacking."""
    lacking = {}
    for table in catalogue.tables().index:
        own = exhibits[[table in covers for covers in exhibits["covers"]]].fillna("")
        shown = [Shown(e.csv, f"{e.title} {e.note}") for e in own.itertuples()]
        missing = pd.DataFrame(missing_values(table, shown), columns=list(Value._fields))
        columns = missing.groupby("column", sort=False)["text"].unique()
        if len(columns):
            lacking[table] = "; ".join(f"{c}: {', '.join(v[:6])}" for c, v in columns.items())
    return lacking
