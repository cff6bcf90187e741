"""Set-ups, each a machine in one config: their order, their names and the baseline."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.results import Setup
from cpulab_parsers import LogError

_SOUNDS_LIKE_A_BASELINE = re.compile(r"(?<![a-z])(base(line)?|before|old|current)(?![a-z])", re.I)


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
    wanted: str | None, shared: Mapping[Setup, float], names: Mapping[str, str]
) -> list[Setup]:
    """The set-ups that may stand as the baseline; for each result, the first that has it does.

    `shared` says, for each set-up in order, how much of what it ran the others ran too.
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


def _default(shared: Mapping[Setup, float]) -> list[Setup]:
    """The machine that shares most with the others, unless one is named like a baseline."""
    totals: dict[str, float] = defaultdict(float)
    for setup, count in shared.items():
        totals[setup.machine] += count
    most = max(totals.values(), default=0)
    fit = [setup for setup in shared if 2 * totals[setup.machine] >= most]
    fit = _likeliest_first(sorted(fit, key=lambda setup: -round(totals[setup.machine], 6)))
    return [setup for setup in fit if setup.machine == fit[0].machine]


def _likeliest_first(setups: Iterable[Setup]) -> list[Setup]:
    return sorted(setups, key=lambda setup: not _SOUNDS_LIKE_A_BASELINE.search(str(setup)))
