"""Numbers and lists inside sentences, and frames with headings for people."""

from collections.abc import Iterable, Mapping

import pandas as pd

from cpulab.compare.results import joined_flags


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def number(value: float) -> str:
    """Four significant figures, whatever the tool printed."""
    if abs(value) >= 999.5 or not value:
        return f"{value:,.0f}"
    return f"{value:#.4g}"


def times(ratio: float) -> str:
    """Enough decimals that a difference of half a percent, or a tiny ratio, still shows."""
    if ratio < 0.1:
        return f"{ratio:.2g}×"
    return f"{ratio:.3f}×" if 0 < abs(ratio - 1) < 0.0095 else f"{ratio:,.2f}×"


def change(ratio: float) -> str:
    """A ratio as people say it: "12% higher", "3.10× as high"."""
    if ratio >= 2:
        return f"{times(ratio)} as high"
    percent = 100 * abs(ratio - 1)
    return f"{percent:.{1 if percent < 2 else 0}f}% {'higher' if ratio > 1 else 'lower'}"


def listing(items: Iterable[str], most: int = 4) -> str:
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def shortened(text: str, most: int = 70) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def with_doubt(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `doubt`, a chart's one legend entry for all rows that have `flags`."""
    legend = pd.Series(f"flagged: {joined_flags(rows['flags'].dropna())}", rows.index)
    return rows.assign(doubt=legend.where(rows["flags"].fillna("") != ""))


def headed(rows: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    """These columns under these headings, less those with nothing in them."""
    table = rows.reindex(columns=list(headings)).rename(columns=dict(headings))
    is_filled = (table.notna() & (table.astype(object) != "")).any()
    return table.loc[:, is_filled].reset_index(drop=True)


def rounded(values: pd.Series, digits: int = 4) -> pd.Series:
    """A median of readings has digits that no reading supports."""
    values = values.astype("float64")
    if values.min() >= 100 and values.max() >= 1000:
        return values.round()
    return values.map(
        lambda value: round(value) if abs(value) >= 10**digits else float(f"{value:.{digits}g}")
    )
