"""Hold a published table against the same cells recomputed from its logs."""

from collections.abc import Sequence

import pandas as pd

# A letter that looks like a digit, standing in a number: 19969l, 1O24.
_LOOK_ALIKE = r"[0-9][.,]?[lIOo]+(?:[^A-Za-z]|$)|(?:^|[^A-Za-z])[lIO][.,]?[0-9]"


def check_summary(
    published: pd.DataFrame,
    recomputed: pd.DataFrame | None = None,
    *,
    on: str | Sequence[str],
    values: str | Sequence[str] | None = None,
    tolerance: float = 0.01,
) -> pd.DataFrame:
    """The published cells that differ from the recomputed ones, or that are not numbers.

    Rows are paired by the columns `on`. The columns compared are `values`; by default, the other
    numeric columns of `recomputed` that both frames have. An `as_printed` column is searched for
    letters that stand in for digits, which needs no `recomputed`.

    Returns the keys with `column`, `code` (`summary-differs` or `not-a-number`), `published` (as
    text), `recomputed` and `difference_pct`. A cell with no counterpart is not listed.
    """
    keys = _names(on)
    if recomputed is None:
        recomputed = published.iloc[:0]
    elif values is None:
        shared = recomputed.select_dtypes("number").columns.intersection(published.columns)
        values = [column for column in shared if column not in keys]
        if not values:
            raise ValueError("the two tables share no numeric column, so there is nothing to check")
    columns = _names(values or [])
    for name, frame in {"published": published, "recomputed": recomputed}.items():
        if missing := [column for column in (*keys, *columns) if column not in frame]:
            raise ValueError(f"the {name} table has no column {missing[0]!r}")
    if recomputed.duplicated(keys).any():
        raise ValueError(f"the recomputed table has several rows for one {', '.join(keys)}")

    published = published.reset_index(drop=True)
    paired = published[keys].merge(recomputed[[*keys, *columns]], "left", keys)
    faults = [_compare(published[column], paired[column], tolerance) for column in columns]
    if "as_printed" not in columns:
        printed = published.reindex(columns=["as_printed"])["as_printed"].astype("str")
        faults.append(_cells(printed[printed.str.contains(_LOOK_ALIKE)], "not-a-number"))
    cells = pd.concat(faults).sort_index(kind="stable")
    cells = cells.reindex(columns=["column", "code", "published", "recomputed", "difference_pct"])
    return published[keys].join(cells, how="inner").reset_index(drop=True)


def _names(columns: str | Sequence[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)


def _compare(printed: pd.Series, recomputed: pd.Series, tolerance: float) -> pd.DataFrame:
    recomputed = recomputed.astype("float64")
    text = printed.astype("str").str.strip()
    number = pd.to_numeric(text, errors="coerce").astype("float64")
    is_unreadable = number.isna() & (text.fillna("") != "")
    differs = (number - recomputed).abs() > tolerance * recomputed.abs()
    cells = _cells(text, "summary-differs").assign(
        recomputed=recomputed, difference_pct=100 * (number / recomputed - 1)
    )
    cells.loc[is_unreadable, "code"] = "not-a-number"
    return cells[differs | is_unreadable]


def _cells(text: pd.Series, code: str) -> pd.DataFrame:
    return pd.DataFrame({"column": text.name, "code": code, "published": text})
