"""What the sections share: the analysis, and the names by which people know its parts."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from cpulab import metrics
from cpulab.cloud import candidates
from cpulab.compare import frames, setups, wording
from cpulab.compare.analysis import Analysis
from cpulab.data.dataset import Dataset
from cpulab.plots import tr
from cpulab.report import words
from cpulab.results import Case, Extent, Repeats, Setup

_TRANSCRIBED = "model-transcribed"


class Facts(Analysis):
    @cached_property
    def names(self) -> dict[str, str]:
        """Each machine's display name, with its id where two have one name."""
        names = self.data.names
        uses = Counter(names.values())
        return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}

    @cached_property
    def titles(self) -> dict[Case, str]:
        """Each kind's name. No two are equal."""
        firsts = {kind: own[0].repeats for kind, own in self.rows.items()}
        return words.titles(firsts, self.demand.max_latency)

    @cached_property
    def setups(self) -> list[Setup]:
        """In the order that every table has: the baseline first."""
        first = self.baseline or Setup("", None)
        order = setups.in_order(self.data)
        return sorted(order, key=lambda one: (one.machine != first.machine, one != first))

    @cached_property
    def measured(self) -> list[Setup]:
        """The set-ups that have a result."""
        found = {one.setup for one in self.standings}
        return [setup for setup in self.setups if setup in found]

    @cached_property
    def versus(self) -> pd.DataFrame:
        """The rows of `compare.versus`."""
        own = [one for one in self.standings if one.kind.position.extent is not Extent.PEAK]
        return frames.standings_frame(own, self.prices)

    @cached_property
    def counters(self) -> pd.DataFrame:
        return metrics.perf(self.data)

    @property
    def is_about_groups(self) -> bool:
        """Whether the answer speaks of groups and outliers, and not of the best machine."""
        asks_for_a_ranking = self.wanted_baseline or self.scores
        return self.fleet.is_pooled and (self.fleet.is_large or not asks_for_a_ranking)

    @cached_property
    def _logs(self) -> pd.DataFrame:
        logs = self.data.logs.reindex(columns=["path", "treatment", "credit"]).astype("str")
        return logs.drop_duplicates("path").set_index("path")

    @cached_property
    def _transcribed(self) -> set[str]:
        return set(self._logs.index[self._logs["treatment"].str.startswith(_TRANSCRIBED)])

    def label(self, setup: Setup) -> str:
        name = self.names[setup.machine]
        if setup.config is None:
            return name
        return tr("{machine} ({config!s})", machine=name, config=setup.config)

    def money(self, amount: float, machine: str) -> str:
        """An amount in the currency and period of a machine's price, where those are given."""
        stated = self.data.machines.reindex(index=[machine], columns=["currency", "price_per"])
        currency, period = (cell if isinstance(cell, str) else None for cell in stated.iloc[0])
        text = words.money(amount, currency)
        return tr("{amount} per {period}", amount=text, period=period) if period else text

    def where(self, repeats: Repeats) -> str:
        """The files and lines of some repeats."""
        sources = {one.trial.source for one in repeats.results}
        return wording.lines(repeats) + f" ({_TRANSCRIBED})" * bool(sources & self._transcribed)

    def describe(self, repeats: Repeats) -> dict[str, Any]:
        """The columns that most tables and figures have for some repeats."""
        return {
            "machine": repeats.setup.machine,
            "config": repeats.setup.config,
            "setup": self.label(repeats.setup),
            "benchmark": repeats.first.work.benchmark,
            "unit": repeats.first.work.unit,
            "median": repeats.median,
            "n": len(repeats.results),
            "flags": wording.flags(repeats.flags),
            "source": repeats.first.trial.source,
            "where": self.where(repeats),
        }

    def labelled(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with their `setup` as people call it, and `where` their value stands."""
        labels = [self.label(setup) for setup in map(Setup.of, rows["machine"], rows["config"])]
        rows = rows.assign(setup=pd.array(labels, "str"))
        if "line" not in rows:
            return rows
        places = [
            place(source, line) + f" ({_TRANSCRIBED})" * (source in self._transcribed)
            for source, line in zip(rows["source"], rows["line"], strict=True)
        ]
        return rows.assign(where=pd.array(places, "str"))

    def in_order(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`labelled`, with the set-ups in the order that every table has."""
        rank = {self.label(setup): position for position, setup in enumerate(self.setups)}
        rows = self.labelled(rows).sort_values("setup", key=lambda s: s.map(rank), kind="stable")
        return rows.reset_index(drop=True)

    def credit(self, sources: Iterable[str]) -> str:
        """Whose measurements these logs are, where logs.csv has a `credit` column."""
        return words.listing(
            self._logs["credit"].reindex(list(set(sources))).dropna().sort_values()
        )

    def source_line(self, sources: Iterable[str]) -> str:
        paths = list(dict.fromkeys(sources))
        origin = words.own(self.credit(paths)) or words.files(paths)
        if self._transcribed.intersection(paths):
            return tr(
                "Source: {origin}; some model-transcribed. Read by cpulab.",
                origin=origin,
            )
        return tr("Source: {origin}. Read by cpulab.", origin=origin)

    def sources(self, repeats: Iterable[Repeats]) -> str:
        """The source line of a figure that draws these repeats."""
        return self.source_line(one.trial.source for own in repeats for one in own.results)


def diagnostics_of(data: Dataset) -> pd.DataFrame:
    """The diagnostics with `where` each arose, and whether its file `was_read` at all."""
    rows = data["diagnostics"].astype({"source": "str", "message": "str"})
    return rows.assign(
        where=list(map(place, rows["source"], rows["line"])),
        was_read=rows["source"].isin(data["runs"]["source"].unique()),
    )


def unmeasured_machines(data: Dataset) -> str | None:
    """A misspelt id in machines.csv would lose its machine's name and price without a word."""
    reasons = {machine: why for machine, why in candidates.unlogged(data).items() if why}
    if not reasons or data.published:
        return None
    ids = words.listing(map(repr, reasons))
    whys = [f"Nor can {key!r} be predicted: {why}." for key, why in list(reasons.items())[:3]]
    return " ".join([f"machines.csv names {ids}, but no log has that machine id.", *whys])


def place(source: str, line: object) -> str:
    return source if pd.isna(line) else f"{source}:{line}"
