"""The analysis, with the names by which people know its parts and the lines behind its numbers."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from cpulab.compare import frames, wording
from cpulab.compare.analysis import Analysis
from cpulab.compare.answer import Answer, answer
from cpulab.compare.comparisons import Ranking
from cpulab.report import words
from cpulab.results import Case, Extent, Repeats, Setup, comparable_keys, grouped
from cpulab.text import join, numbers, phrase, tr

_TRANSCRIBED = "model-transcribed"
_PERIODS = {"hour": "{amount} an hour", "day": "{amount} a day"}
_PERIODS |= {"month": "{amount} a month", "year": "{amount} a year"}


class LabelledAnalysis(Analysis):
    @cached_property
    def answer(self) -> Answer:
        return answer(self)

    @cached_property
    def names(self) -> dict[str, str]:
        """Each machine's display name, with its id where two have one name."""
        names = self.data.names
        uses = Counter(names.values())
        return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}

    def title(self, case: Case, *parts: str | None) -> str:
        """A case's name: short, but with whatever tells it from others that would share it."""
        details = [*self._where(case), *self._details.get(case, ()), *parts]
        return words.qualified(words.benchmark(case), details)

    def title_of(self, repeats: Repeats) -> str:
        """The name of the result that some runs are of."""
        cases = list(comparable_keys(repeats.first))
        return self.title(next(filter(self._details.__contains__, cases), cases[0]))

    def heading(self, ranking: Ranking, *, is_placed: bool = True) -> str:
        """A ranking's name, with its config or machine where its case has several rankings."""
        by_machine, case = bool(self.main.baseline.config), ranking.case
        owners = {self.name(s.machine) if by_machine else s.config for s in ranking.sweeps}
        owner = owners.pop() if len(owners) == 1 and self._rankings_of[case] > 1 else None
        if is_placed:
            return self.title(case, owner)
        return words.qualified(words.benchmark(case), [*self._details[case], owner])

    def sweep_title(self, case: Case) -> str:
        """A sweep's name: its benchmark, its binding, and the settings that others do not share."""
        alike = (c for c in self.main.swept if c.work.benchmark == case.work.benchmark)
        common = set(wording.parameters(case)).intersection(*map(wording.parameters, alike))
        settings = (part for part in wording.parameters(case) if part not in common)
        return words.qualified(words.benchmark(case), [self._where(case)[-1], *settings])

    def name(self, machine: str) -> str:
        return self.names.get(machine, machine)

    def label(self, setup: Setup) -> str:
        return words.qualified(self.name(setup.machine), [setup.config])

    def called(self, setup: Setup) -> str:
        """A set-up in a sentence, which leaves out what its display name has in brackets."""
        name = self._short_names.get(setup.machine, setup.machine)
        return words.qualified(name, [setup.config])

    def labels(self, setups: Iterable[Setup]) -> str:
        return words.series(map(self.called, setups))

    def money(self, amount: float, *repeats: Repeats) -> str:
        """An amount in the currency and period of the prices, where those are given."""
        currency, period = self._price_terms
        cited = words.Cited(numbers.money(amount, currency), *repeats)
        return tr(_PERIODS.get(period or "", "{amount}"), amount=cited)

    @property
    def price_unit(self) -> str | None:
        """Such as "USD an hour", where machines.csv says so."""
        currency, period = self._price_terms
        return currency and tr(_PERIODS.get(period or "", "{amount}"), amount=currency)

    def describe(self, repeats: Repeats, case: Case | None = None) -> dict[str, Any]:
        """The columns of `frames.of_repeats`, with the names that people read."""
        row = frames.of_repeats(repeats, case)
        where = self._marked(words.shortened(row["lines"], 300), repeats.sources)
        row |= {"setup": self.label(repeats.setup), "unit": phrase(row["unit"])}
        return row | {"repeats": repeats, "where": where}

    def labelled(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with their `setup` as people call it, and `where` their value stands."""
        labels = [self.label(setup) for setup in map(Setup.of, rows["machine"], rows["config"])]
        rows = rows.assign(setup=pd.array(labels, "str"))
        if "line" not in rows:
            return rows
        lines = zip(rows["source"], rows["line"], strict=True)
        places = [self._marked(words.place(source, line), [source]) for source, line in lines]
        return rows.assign(where=pd.array(places, "str"))

    def in_order(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`labelled`, with the set-ups in the order that every table has."""
        rank = {self.label(setup): position for position, setup in enumerate(self.setups)}
        rows = self.labelled(rows).sort_values("setup", key=lambda s: s.map(rank), kind="stable")
        return rows.reset_index(drop=True)

    def source_line(self, sources: Iterable[str]) -> str:
        paths = list(dict.fromkeys(sources))
        template = "Source: {origin}. Read by cpulab."
        if self._transcribed.intersection(paths):
            template = "Source: {origin}; some model-transcribed. Read by cpulab."
        return tr(template, origin=words.series(self.data.credits(paths)) or words.files(paths))

    def sources(self, repeats: Iterable[Repeats | None], credit: str = "") -> str:
        """The source line of a figure that draws these repeats, and any others' data."""
        paths = (source for runs in repeats if runs for source in runs.sources)
        return join(" ", (self.source_line(paths), tr(credit)))

    @cached_property
    def _short_names(self) -> dict[str, str]:
        short = {key: re.sub(r" \([^()]*\)$", "", name) for key, name in self.names.items()}
        uses = Counter(short.values())
        return {key: name if uses[name] == 1 else self.names[key] for key, name in short.items()}

    @cached_property
    def _price_terms(self) -> list[str | None]:
        stated = self.data.machines.reindex(columns=["currency", "price_per"])
        return [next(iter(cells.dropna()), None) for _, cells in stated.items()]

    @cached_property
    def _details(self) -> dict[Case, list[str]]:
        """The settings, else the unit or the line, that tell each case from its namesakes."""
        firsts = {case: decision.runs.first for case, decision in self.fleet.members}
        for ranking in (*self.hosts.rankings, *self.main.rankings):
            firsts[ranking.case] = next(iter(ranking.sweeps.values())).points[0].first
        names = {case: (words.benchmark(case), *self._where(case)) for case in firsts}
        telling: dict[Case, list[str]] = {case: [] for case in firsts}
        details: tuple[Callable[[Case], list[str]], ...] = (
            wording.parameters,
            lambda case: [case.work.benchmark, case.work.unit],
            lambda case: (
                [words.place(firsts[case].trial.source, firsts[case].line)] if case.alone else []
            ),
        )
        for detail in details:
            for alike in grouped(firsts, lambda case: (*names[case], *telling[case])).values():
                common = set.intersection(*(set(detail(case)) for case in alike))
                for case in alike:
                    telling[case] += [words.shortened(d) for d in detail(case) if d not in common]
        return telling

    @cached_property
    def _rankings_of(self) -> Counter[Case]:
        return Counter(ranking.case for ranking in self.main.rankings)

    @cached_property
    def _transcribed(self) -> set[str]:
        logs = self.data.logs.reindex(columns=["path", "treatment"]).astype("str")
        return set(logs.loc[logs["treatment"].str.startswith(_TRANSCRIBED), "path"])

    def _marked(self, where: str, sources: Iterable[str]) -> str:
        return where + f" ({_TRANSCRIBED})" * bool(self._transcribed.intersection(sources))

    def _where(self, case: Case) -> list[str]:
        """A case's placement, where that is worth saying. A peak of one load is no peak."""
        if case.position.extent is not Extent.PEAK:
            return [wording.placement(case, is_brief=True)]
        sweeps = (self.main.curves.get(case) or self.hosts.curves[case]).values()
        limit = self.demand.max_latency if any(sweep.statistics for sweep in sweeps) else None
        peak = tr("peak") if any(sweep.points[1:] for sweep in sweeps) else None
        within = limit and tr("within {ms:g} ms", ms=limit)
        bound = case._replace(position=case.position._replace(extent=Extent.LITERAL))
        return [join(" ", (peak, within or None)), wording.placement(bound, is_brief=True)]
