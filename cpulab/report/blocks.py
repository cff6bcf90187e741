"""What a section is made of. The page, the workbook and the notebook all show these."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cpulab import plots


@dataclass(frozen=True, eq=False)
class Table:
    """`name` names its files. A `folded` table is detail, which the page shows on request."""

    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""
    folded: bool = False


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure that is drawn only when it is wanted. Its title is its finding."""

    name: str
    title: str
    subtitle: str
    source: str
    draw: Callable[[], Axes]
    folded: bool = False

    def figure(self) -> Figure:
        return plots.caption(self.draw(), self.title, subtitle=self.subtitle, source=self.source)


class Gap(NamedTuple):
    """Something that the logs do not show, and the command that would."""

    subject: str
    needs: str
    command: str = ""


class Headline(NamedTuple):
    """What a section puts on the first screen.

    With a `plot` it is the answer itself, in place of the usual one. Without, it is added to that.
    """

    sentences: list[str]
    plot: Plot | None = None


@dataclass(eq=False)
class Section:
    """With no `blocks` and no `findings`, a section is left out, and its `gaps` say why.

    `exports` are tidy tables for programs: they are in tables/ and the workbook, not on the page.
    """

    title: str
    intro: str = ""
    findings: list[str] = field(default_factory=list)
    blocks: list[Table | Plot] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    exports: list[Table] = field(default_factory=list)
    headline: Headline | None = None

    @property
    def has_data(self) -> bool:
        return bool(self.blocks or self.findings)

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def plots(self) -> list[Plot]:
        return [block for block in self.blocks if isinstance(block, Plot)]
