"""What a section is made of. The page, the workbook and the notebook all show these."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

import cpulab
from cpulab.compare import frames
from cpulab.compare.comparisons import Ranking
from cpulab.report.columns import column
from cpulab.results import Repeats
from cpulab.text import numbers, phrase

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Rows: TypeAlias = pd.DataFrame | Iterable[Mapping[str, Any]]

_MAX_OPEN_ROWS = 20


@dataclass(eq=False)
class Table:
    """`name` names its files. A `folded` table is detail, which the page shows on request."""

    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""
    folded: bool = False
    cited: Mapping[str, Sequence[Repeats | None]] = field(default_factory=dict)  # by heading
    rankings: Sequence[Ranking] = ()  # the page shows these as tiles, in place of the rows
    is_export: bool = False  # for programs: in tables/ and the workbook, and not on the page

    def __post_init__(self) -> None:
        self.title, self.note = phrase(self.title), self.note and phrase(self.note)


@dataclass(eq=False)
class Plot:
    """A figure that is drawn only when it is wanted. Its title is its finding."""

    name: str
    title: str
    subtitle: str
    source: str
    draw: Callable[[], "Axes"]
    folded: bool = False

    def __post_init__(self) -> None:
        self.title, self.subtitle = phrase(self.title), phrase(self.subtitle)

    def figure(self) -> "Figure":
        texts = {"subtitle": self.subtitle, "source": self.source}
        return cpulab.plots.caption(self.draw(), self.title, **texts)


class Gap(NamedTuple):
    """Something that the logs do not show, and the command that would."""

    subject: str
    needs: str
    command: str = ""


class Heading(NamedTuple):
    title: str
    intro: str = ""


class Headline(NamedTuple):
    """A sentence that a section adds to the answer."""

    sentence: str


# What a section's module yields. A string is a finding, and None is nothing.
Parts = Iterator[Heading | Headline | Table | Plot | Gap | str | None]


class Section:
    """The parts by type. With no `blocks` or `findings` it is left out, and its `gaps` say why."""

    def __init__(self, parts: Parts) -> None:
        every = list(parts)
        title, intro = next((part for part in every if isinstance(part, Heading)), Heading(""))
        self.title, self.intro = title, intro and phrase(intro)
        self.findings = [part for part in every if isinstance(part, str) and part]
        self.headlines = [part.sentence for part in every if isinstance(part, Headline)]
        self.gaps = [part for part in every if isinstance(part, Gap)]
        tables = [part for part in every if isinstance(part, Table)]
        self.exports = [table for table in tables if table.is_export]
        self.tables = [table for table in tables if len(table.frame) and not table.is_export]
        self.plots = [part for part in every if isinstance(part, Plot)]
        blocks = (part for part in every if isinstance(part, Table | Plot))
        self.blocks = [block for block in blocks if block in (*self.tables, *self.plots)]
        self.has_data = bool(self.blocks or self.findings)


def frame(rows: Rows) -> pd.DataFrame:
    """The rows as a frame, in which text from `tr` can still be translated."""
    if isinstance(rows, pd.DataFrame):
        return rows
    result = pd.DataFrame(list(rows), dtype=object)
    for name, cells in result.items():
        if not any(isinstance(cell, str) for cell in cells):
            result[name] = pd.Series(cells.tolist())
    return result


def table(
    name: str,
    title: str,
    rows: Rows,
    columns: str,
    *,
    note: str = "",
    folded: bool | None = None,
    **headings: str,
) -> Table:
    """A table of these `columns`, less the empty ones. A long one is folded."""
    given, shown, cited = frame(rows).reset_index(drop=True), {}, {}
    for key in columns.split():
        cells, (heading, decimals, is_cited) = given.get(key), column(key)
        if cells is None or not (cells.notna() & (cells.astype(object) != "")).any():
            continue
        heading = headings.get(key, heading)
        shown[heading] = _rounded(cells, decimals)
        if is_cited and "repeats" in given:
            cited[heading] = given["repeats"].astype(object).where(cells.notna(), None).tolist()
    result = pd.DataFrame(shown).set_axis(pd.Index(list(shown), dtype=object), axis=1)
    is_folded = len(result) > _MAX_OPEN_ROWS if folded is None else folded
    return Table(name, title, result, note, is_folded, cited)


def export(name: str, title: str, rows: Iterable[Mapping[str, Any]], columns: str) -> Table:
    """A tidy table for programs, which has all of its columns even with no rows."""
    return Table(name, title, frames.tidy(rows, columns), is_export=True)


def chart(function: str, rows: Rows, *columns: str, **options: Any) -> Callable[[], "Axes"]:
    """A drawing by the function of `cpulab.plots` of this name, which is imported only then."""

    rows = frame(rows)
    return lambda: getattr(cpulab.plots, function)(rows, *columns, **options)


def _rounded(cells: pd.Series, decimals: int | None) -> pd.Series:
    if not is_any_real_numeric_dtype(cells):
        return cells
    values = cells.astype("float64")
    if decimals is not None:
        return values.round(decimals)
    if values.min() >= 100 and values.max() >= 1000:
        return values.round()
    return values.map(lambda value: round(value) if value >= 10**4 else numbers.rounded(value))
