"""The comparison as a grid of results and set-ups, with each cell in words."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from cpulab.compare.ratios import BASELINE, BETTER, NO_BASELINE, TOO_FEW, UNCLEAR, UNLIKE, WORSE
from cpulab.compare.reading import Row
from cpulab.report import words

_MOST_ACROSS = 6
_TONES = {BETTER: "better", WORSE: "worse", TOO_FEW: "unsure", UNCLEAR: "unsure", UNLIKE: "unlike"}


class Result(NamedTuple):
    name: str
    detail: str
    unit: str
    better: str


class Cell(NamedTuple):
    value: str
    spread: str
    ratio: str
    verdict: str
    tone: str
    flags: list[str]
    hint: str
    anchor: str
    share: float  # of the row's largest value


@dataclass(frozen=True)
class Scoreboard:
    results: dict[int, Result]
    setups: list[str]
    cells: dict[tuple[int, str], Cell]

    @property
    def layout(self) -> str:
        """Set-ups "across" while they fit; "down" for a fleet; "cards" where few share a test."""
        is_full = len(self.cells) >= 0.6 * len(self.results) * len(self.setups)
        if len(self.setups) <= (_MOST_ACROSS if is_full else 3):
            return "across"
        return "down" if is_full and len(self.results) <= 10 else "cards"


def scoreboard(compared: pd.DataFrame, order: list[str]) -> Scoreboard:
    """`compared` is labelled rows of `versus`, and `order` that of the set-ups."""
    results, cells = {}, {}
    for _, rows in compared.groupby("result", sort=False):
        for row in records(rows):
            results[row.result] = Result(name_of(row), row.parameters, row.unit, row.better)
            cells[row.result, row.setup] = _cell(row, rows["median"].max(), len(rows) == 1)
    present = set(compared["setup"])
    return Scoreboard(results, [setup for setup in order if setup in present], cells)


def records(rows: pd.DataFrame) -> list[Row]:
    return list(rows.astype(object).where(rows.notna(), None).itertuples(index=False))


def name_of(row: Row) -> str:
    """A timed command has no name but itself."""
    if row.benchmark.startswith("Elapsed time"):
        return f"Time of {words.shortened(row.parameters, 44)}, {row.placement}"
    return f"{row.benchmark}, {row.placement}"


def with_names(compared: pd.DataFrame) -> pd.DataFrame:
    """Add `name`: short, but with the parameters where two results would share it."""
    rows = compared.assign(name=pd.array([name_of(row) for row in records(compared)], "str"))
    for more in (rows["parameters"].map(words.shortened), rows["result"].astype("str")):
        is_shared = rows.groupby("name")["result"].transform("nunique") > 1
        rows["name"] = rows["name"].mask(is_shared, rows["name"] + " (" + more.astype("str") + ")")
    return rows


def _cell(row: Row, largest: float, is_alone: bool) -> Cell:
    ratio, verdict = "", row.verdict
    if row.ratio is not None and verdict != BASELINE:
        ratio = ("" if verdict in (BETTER, WORSE) else "~") + words.times(row.ratio)
    if verdict in (TOO_FEW, UNCLEAR) and row.runs_needed:
        verdict += f" (needs {row.runs_needed})"
    if is_alone and verdict in (BASELINE, NO_BASELINE):
        verdict = ""
    return Cell(
        value=words.number(row.median),
        spread=_spread(row),
        ratio=ratio,
        verdict=verdict,
        tone=_TONES.get(row.verdict, "plain"),
        flags=[code for code in row.flags.split(", ") if code],
        hint="\n".join(filter(None, (row.reason, row.note, row.binding, row.where))),
        anchor=f"row-{row.position}",
        share=row.median / largest if largest > 0 else 0,
    )


def _spread(row: Row) -> str:
    runs = words.count(row.n, "run")
    if row.low is None or row.median <= 0:
        return runs
    reach = 100 * max(row.high - row.median, row.median - row.low) / row.median
    return f"±{reach:.{1 if reach < 10 else 0}f}%, {runs}"
