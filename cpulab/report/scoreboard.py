"""The comparison as a grid of results and set-ups, with each cell in words."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from cpulab.compare.placing import UNBOUND
from cpulab.compare.ratios import BASELINE, BETTER, TOO_FEW, UNCLEAR, UNLIKE, WORSE
from cpulab.compare.reading import SEPARATOR, Row
from cpulab.compare.results import TIMERS
from cpulab.compare.setups import Setup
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
        return "down" if is_full and 3 < len(self.results) <= 10 else "cards"


def scoreboard(compared: pd.DataFrame, order: list[str], baseline: Setup | None) -> Scoreboard:
    """`compared` is labelled rows of `versus`, and `order` that of the set-ups."""
    groups = [records(rows) for _, rows in compared.groupby("result", sort=False)]
    board = _board(groups, order, baseline)
    shared = sorted((rows for rows in groups if len(rows) > 1), key=len, reverse=True)
    if board.layout == "cards" and shared:
        # The others are listed below the board, with the reason that they stand alone.
        return _board(shared, order, baseline)
    return board


def _board(groups: list[list[Row]], order: list[str], baseline: Setup | None) -> Scoreboard:
    results, cells = {}, {}
    for rows in groups:
        largest = max(row.median for row in rows)
        for row in rows:
            results[row.result] = Result(name_of(row), row.parameters, row.unit, row.better)
            cell = _cell(row, largest)
            if row.verdict == BASELINE and Setup(row.machine, row.config) != baseline:
                cell = cell._replace(verdict="baseline of this result")
            cells[row.result, row.setup] = cell
    present = {setup for _, setup in cells}
    return Scoreboard(results, [setup for setup in order if setup in present], cells)


def records(rows: pd.DataFrame) -> list[Row]:
    return list(rows.astype(object).where(rows.notna(), None).itertuples(index=False))


def name_of(row: Row) -> str:
    """A timed command has no name but itself."""
    name = row.benchmark
    if row.table in TIMERS:
        name = f"Time of {words.shortened(row.parameters, 44)}"
    return name if row.placement == UNBOUND else f"{name}, {row.placement}"


def with_names(compared: pd.DataFrame) -> pd.DataFrame:
    """Add `name`: short, but with whatever tells apart two results that would share it."""
    names = pd.Series([name_of(row) for row in records(compared)], compared.index, "str")
    in_a_ratio = compared["result"].where(compared["ratio"].notna()).astype("Int64")
    parameters = compared["parameters"].groupby(names).transform(_distinctive)
    for more in (parameters, compared["benchmark"], compared["unit"], in_a_ratio):
        more = more.astype("str").map(words.shortened, na_action="ignore").astype("str")
        differs = (more.groupby(names).transform("nunique") > 1) & (more.fillna("") != "")
        names = names.mask(differs, names + " (" + more + ")")
    return compared.assign(name=names)


def marked_ratio(ratio: float | None, verdict: str) -> str:
    """A ratio that the repeats do not support never stands without its ~."""
    if ratio is None or verdict == BASELINE:
        return ""
    return ("" if verdict in (BETTER, WORSE) else "~") + words.times(ratio)


def _distinctive(parameters: pd.Series) -> pd.Series:
    """Each row's parameters, less those that all the rows have."""
    phrases = parameters.str.split(SEPARATOR)
    common = set.intersection(*map(set, phrases))
    return phrases.map(lambda own: SEPARATOR.join(one for one in own if one not in common))


def _cell(row: Row, largest: float) -> Cell:
    verdict = row.verdict
    if verdict in (TOO_FEW, UNCLEAR) and row.runs_needed:
        verdict += f" (needs\N{NO-BREAK SPACE}{row.runs_needed})"
    return Cell(
        value=words.number(row.median),
        spread=_spread(row),
        ratio=marked_ratio(row.ratio, row.verdict),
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
