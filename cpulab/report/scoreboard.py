"""The comparison as a board: a row for each result, with a tile for each set-up that has it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from cpulab.compare import statistics, wording
from cpulab.compare.standings import BASELINE, BETTER, SAME, TOO_FEW, UNCLEAR, WORSE, Standing
from cpulab.plots import join, tr
from cpulab.report import words
from cpulab.report.blocks import Table
from cpulab.results import Case, Extent, Setup

THE_SAME = "the same, for practical purposes"
UNCONFIRMED = "not confirmed"
MAX_TILES = 12  # in one row; the table behind the board has them all

_HEADINGS = {"name": "Result", "setup": "Set-up", "median": "Median", "unit": "Unit", "n": "Runs"}
_HEADINGS |= {"speedup": "Speed-up", "judged": "Verdict", "method": "Method", "flags": "Flags"}


class Tile(NamedTuple):
    standing: Standing
    setup: str
    value: str
    spread: str
    speedup: str
    judged: str
    tone: str
    share: float  # of the row's best


class Row(NamedTuple):
    name: str
    kind: Case
    detail: str
    tiles: list[Tile]
    omitted: int


@dataclass(frozen=True, eq=False)
class Board(Table):
    """A table that the page shows as tiles."""

    rows: list[Row] = field(default_factory=list)


def board(
    name: str,
    title: str,
    results: Iterable[Sequence[Standing]],
    titles: Mapping[Case, str],
    label: Callable[[Setup], str],
    *,
    folded: bool = False,
) -> Board:
    """`results` are the standings of each kind to show, with the baseline's first."""
    rows, records = [], []
    for own in results:
        kind = own[0].kind
        shown = own if len(own) <= MAX_TILES else [own[0], *best_first(own[1:])[: MAX_TILES - 1]]
        best = best_first(own)[0].repeats.median
        tiles = [_tile(one, label(one.setup), best, is_alone=len(own) == 1) for one in shown]
        detail = wording.SEPARATOR.join(wording.parameters(kind))
        rows.append(Row(titles[kind], kind, detail, tiles, len(own) - len(shown)))
        records += [_record(one, titles[kind], label(one.setup), len(own) == 1) for one in own]
    frame = pd.DataFrame(records, columns=list(_HEADINGS))
    frame["median"] = words.rounded(frame["median"])
    return Board(name, title, words.headed(frame, _HEADINGS), folded=folded, rows=rows)


def best_first(standings: Iterable[Standing]) -> list[Standing]:
    def badness(one: Standing) -> float:
        return -one.repeats.median if one.kind.work.better == "higher" else one.repeats.median

    return sorted(standings, key=badness)


def judged(one: Standing) -> str:
    """What the page says of a standing: its conclusion, else why it has none."""
    if one.conclusion in (BETTER, WORSE):
        return one.conclusion
    if one.conclusion == SAME:
        return THE_SAME
    return UNCONFIRMED if one.verdict in (BETTER, WORSE) else one.verdict


def marked(speedup: float, is_sure: bool) -> str:
    """A speed-up that the repeats do not support never stands without its ~."""
    return "" if math.isnan(speedup) else "~" * (not is_sure) + words.times(speedup)


def method(one: Standing) -> str | None:
    """The test, and what it was made on."""
    if one.test is None or one.test.difference.method is None:
        return None
    return f"{one.test.difference.method}, by {'file' if one.test.by_file else 'run'}"


def _record(one: Standing, name: str, setup: str, is_alone: bool) -> tuple[object, ...]:
    repeats = one.repeats
    speedup, verdict = (None, None) if is_alone else (round(one.speedup, 3), judged(one))
    figures = repeats.median, one.kind.work.unit, len(repeats.results), speedup
    return name, setup, *figures, verdict, method(one), wording.flags(repeats.flags)


def _tile(one: Standing, setup: str, best: float, is_alone: bool) -> Tile:
    verdict, median = judged(one), one.repeats.median
    if one.test and verdict in (TOO_FEW, UNCLEAR) and one.test.difference.runs_needed:
        template = "{verdict} (needs\N{NO-BREAK SPACE}{n})"
        verdict = tr(template, verdict=verdict, n=one.test.difference.runs_needed)
    is_sure = one.conclusion in (BETTER, WORSE, SAME)
    return Tile(
        standing=one,
        setup=setup,
        value=words.number(median),
        spread=_spread(one),
        speedup="" if one.verdict == BASELINE else marked(one.speedup, is_sure),
        judged="" if is_alone else verdict,
        tone=one.conclusion or "plain",
        share=min(median, best) / max(median, best) if min(median, best) > 0 else 0,
    )


def _spread(one: Standing) -> str:
    repeats, centre = one.repeats, statistics.centre(one.repeats.values)
    parts = [words.count(len(repeats.results), "run")]
    if len(repeats.results) > 1 and centre.median > 0:
        reach = 100 * max(centre.high - centre.median, centre.median - centre.low) / centre.median
        parts.insert(0, f"±{reach:.{1 if reach < 10 else 0}f}%")
    if one.kind.position.extent is Extent.PEAK and repeats.first.placement.threads:
        parts.append(tr("at {load}", load=words.threads([repeats.first.placement.threads])))
    return join(", ", parts)
