"""What the sections share, worked out once."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from cpulab import compare, metrics, pitfalls
from cpulab.compare import setups
from cpulab.compare.ratios import BASELINE
from cpulab.compare.setups import Setup
from cpulab.data.dataset import Dataset
from cpulab.report import words
from cpulab.study import catalogue, credit

_TRANSCRIBED = "model-transcribed"


class Facts:
    def __init__(self, data: Dataset, baseline: str | None = None) -> None:
        self.data = data
        self.wanted_baseline = baseline
        self.found = pitfalls.find(data)
        self.results = compare.measurements(data, found=self.found)
        uses = Counter(data.names.values())
        self.names = {
            machine: name if uses[name] == 1 else f"{name} ({machine})"
            for machine, name in data.names.items()
        }
        self.versus = compare.versus(data, baseline, results=self.results)
        self.compared = self.labelled(self.versus).assign(position=self.versus.index)
        first = self.baseline or Setup("", None)
        self.setups = sorted(
            setups.in_order(data), key=lambda one: (one.machine != first.machine, one != first)
        )

    @cached_property
    def counters(self) -> pd.DataFrame:
        return metrics.perf(self.data)

    @cached_property
    def baseline(self) -> Setup | None:
        """The set-up that stands as the baseline most often."""
        rows = self.compared[self.compared["verdict"] == BASELINE]
        uses = Counter(map(Setup.of, rows["machine"], rows["config"]))
        return uses.most_common(1)[0][0] if uses else None

    @cached_property
    def is_study(self) -> bool:
        logs = self.data.logs
        return "treatment" in logs and bool(logs["path"].isin(catalogue.logs().index).all())

    @cached_property
    def _transcribed(self) -> set[str]:
        logs = self.data.logs.reindex(columns=["path", "treatment"]).astype("str")
        return set(logs.loc[logs["treatment"].str.startswith(_TRANSCRIBED), "path"])

    def label(self, setup: Setup) -> str:
        name = self.names[setup.machine]
        return name if setup.config is None else f"{name} ({setup.config})"

    def labelled(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with their `setup` as people call it, and `where` their value stands."""
        labels = [self.label(setup) for setup in map(Setup.of, rows["machine"], rows["config"])]
        rows = rows.assign(setup=pd.array(labels, "str"))
        if "source" not in rows:
            return rows
        places = [place(*pair) for pair in zip(rows["source"], rows["line"], strict=True)]
        places = rows["lines"].tolist() if "lines" in rows else places
        marks = [f" ({_TRANSCRIBED})" * (source in self._transcribed) for source in rows["source"]]
        return rows.assign(where=pd.array(list(map(str.__add__, places, marks)), "str"))

    def in_order(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`labelled`, with the set-ups in the order that every table has."""
        rank = {self.label(setup): position for position, setup in enumerate(self.setups)}
        rows = self.labelled(rows).sort_values("setup", key=lambda s: s.map(rank), kind="stable")
        return rows.reset_index(drop=True)

    def source_line(self, sources: Iterable[str]) -> str:
        paths = list(dict.fromkeys(sources))
        if self.is_study:
            return credit.source_line(set(paths))
        mark = f"; some {_TRANSCRIBED}" if self._transcribed.intersection(paths) else ""
        return f"Source: {words.listing(paths)}{mark}. Read by cpulab."


def diagnostics_of(data: Dataset) -> pd.DataFrame:
    """The diagnostics with `where` each arose, and whether its file `was_read` at all."""
    rows = data["diagnostics"].astype({"source": "str", "message": "str"})
    return rows.assign(
        where=list(map(place, rows["source"], rows["line"])),
        was_read=rows["source"].isin(data["runs"]["source"].unique()),
    )


def unmeasured_machines(data: Dataset) -> str | None:
    """A misspelt id in machines.csv would lose its machine's name and price without a word."""
    ids = data.machines.index.difference(data.logs["machine"].dropna().unique(), sort=False)
    if ids.empty or data.published:
        return None
    return f"machines.csv names {words.listing(map(repr, ids))}, but no log has that machine id."


def place(source: str, line: object) -> str:
    return source if pd.isna(line) else f"{source}:{line}"
