"""Set-ups, each a machine in one config: their order, their names and the baseline."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.parsers import LogError

_SOUNDS_LIKE_A_BASELINE = re.compile(r"(?<![a-z])(base(line)?|before|old|current)(?![a-z])", re.I)


class Setup(NamedTuple):
    machine: str
    config: str | None

    @classmethod
    def of(cls, machine: str, config: object) -> "Setup":
        return cls(machine, config if isinstance(config, str) else None)

    def __str__(self) -> str:
        return self.machine if self.config is None else f"{self.machine}:{self.config}"


def in_order(data: Dataset) -> list[Setup]:
    """Machines as machines.csv has them, else as the logs do; a machine without config first."""
    named = pd.concat(
        [frame[["machine", "config"]].astype(object) for frame in (data.logs, data["runs"])]
    )
    setups = dict.fromkeys(Setup.of(*row) for row in named.itertuples(index=False))
    rank = {machine: position for position, machine in enumerate(data.machines.index)}
    known = (setup for setup in setups if setup.machine in rank)
    return sorted(known, key=lambda setup: (rank[setup.machine], setup.config is not None))


def choose_baseline(
    wanted: str | None, shared: Mapping[Setup, int], names: Mapping[str, str]
) -> list[Setup]:
    """The set-ups that may stand as the baseline; for each result, the first that has it does.

    `shared` counts, for each set-up in order, its results that another set-up has too.
    """
    if wanted is None:
        return _default(shared)
    for spelling in (str, str.casefold):
        for name_of in (lambda machine: machine, lambda machine: names.get(machine, machine)):
            named = {setup: setup._replace(machine=name_of(setup.machine)) for setup in shared}
            matches = [
                setup
                for setup, name in named.items()
                if spelling(wanted) in (spelling(name.machine), spelling(str(name)))
            ]
            if matches:
                return _likeliest_first(matches)
    choices = ", ".join(map(str, shared)) or "none, as no log holds a benchmark's result"
    raise LogError(f"the baseline {wanted!r} has no results; the choices are {choices}")


def _default(shared: Mapping[Setup, int]) -> list[Setup]:
    """The first machine that has at least half as much to compare as the best placed one."""
    totals: dict[str, int] = {}
    for setup, count in shared.items():
        totals[setup.machine] = totals.get(setup.machine, 0) + count
    fit = [setup for setup in shared if 2 * totals[setup.machine] >= max(totals.values())]
    fit = _likeliest_first(fit)
    return [setup for setup in fit if setup.machine == fit[0].machine]


def _likeliest_first(setups: Iterable[Setup]) -> list[Setup]:
    return sorted(setups, key=lambda setup: not _SOUNDS_LIKE_A_BASELINE.search(str(setup)))
