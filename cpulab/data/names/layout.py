"""How a folder was read, in brief."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from cpulab.data.names.runs import runs_in
from cpulab.data.names.templates import template_for
from cpulab.text import join, tr

_MAX_NAMED = 4


@dataclass(frozen=True)
class Layout:
    """The design of the experiment, as the names and manifests gave it."""

    machines: tuple[str, ...]
    configs: tuple[str, ...]
    repeats: tuple[int, int]  # the fewest and the most runs of one test, set-up and load
    loads: tuple[int, ...]  # threads or clients
    warm_ups: int  # runs
    template: str | None  # for `--names`, if one gives the same

    @classmethod
    def of(cls, tables: Mapping[str, pd.DataFrame]) -> "Layout":
        every = runs_in(tables)
        runs = [run for run in every if run.counts]
        repeats = Counter((run.machine, run.config, run.benchmark, run.settings) for run in runs)
        named = tables["runs"]["named_threads"].dropna().tolist()
        return cls(
            tuple(dict.fromkeys(run.machine for run in runs or every if run.machine)),
            tuple(dict.fromkeys(run.config for run in runs if run.config)),
            (min(repeats.values(), default=0), max(repeats.values(), default=0)),
            tuple(sorted({*named, *(run.loads[0] for run in runs if run.loads)})),
            sum(run.warm_up for run in every),
            template_for([run for run in runs if run.tool != "results"]),
        )

    @property
    def facts(self) -> list[tuple[str, str]]:
        """Pairs of label and text, for a small table. What the folder lacks is left out."""
        low, high = self.repeats
        repeats = tr("{low} to {high}", low=low, high=high) if low < high else str(high or "")
        rows = {
            tr("Machines"): _first_few(self.machines),
            tr("Configs"): _first_few(self.configs),
            tr("Repeats"): repeats,
            tr("Loads"): _span(self.loads),
            tr("Warm-ups left out"): str(self.warm_ups or ""),
            tr("Template"): f"--names {shlex.quote(self.template)}" if self.template else "",
        }
        return [(label, text) for label, text in rows.items() if text]

    @property
    def text(self) -> str:
        """The `facts` in one line."""
        facts = (tr("{label}: {text}", label=label, text=text) for label, text in self.facts)
        return join(" | ", facts)


def _first_few(names: Sequence[str]) -> str:
    if len(names) <= _MAX_NAMED + 1:
        return ", ".join(names)
    shown = ", ".join(names[:_MAX_NAMED])
    return tr("{names} and {count} more", names=shown, count=len(names) - _MAX_NAMED)


def _span(loads: Sequence[int]) -> str:
    if len(loads) <= _MAX_NAMED:
        return ", ".join(map(str, loads))
    return tr("{low} to {high}", low=loads[0], high=loads[-1])
