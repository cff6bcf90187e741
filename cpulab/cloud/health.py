"""Is this machine healthy? Its scores, among those of the public servers with the same CPU."""

from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import NamedTuple

import pandas as pd

from cpulab.cloud import inputs, names, public, sheets
from cpulab.data.dataset import Dataset
from cpulab.results import Repeats, grouped

FAR_BELOW = 0.75  # of the public median; the score must also be in the lowest tenth
# These depend on the C library or the kernel, so a low score does not point to the machine.
SOFTWARE = ("sng_qsort", "sng_memcpy", "sng_malloc", "sng_switch", "sng_pipe")


class Check(NamedTuple):
    """One set-up's score at one public test. A score of the whole machine is taken per core."""

    repeats: Repeats
    test: str
    cpu_name: str
    score: float
    ratio: float  # over the public median
    far_below: bool
    public_servers: int
    public_median: float
    public_low: float  # with `public_high`, around 80% of the public servers
    public_high: float


class Health(NamedTuple):
    checks: list[list[Check]]  # of each set-up: the worst set-up first, and its worst score first
    untested: list[str]  # the machines with a public CPU, and no score to compare
    unlike: list[Repeats]  # a public test, but by a version of the tool that counts differently


def examine(data: Dataset, repeats: Sequence[Repeats]) -> Health:
    """Every comparable score of every set-up whose CPU some public server has."""
    tests, setups = sheets.public_tests(repeats), list(dict.fromkeys(r.setup for r in repeats))
    checks, comparable, unlike = [], [], []
    for setup, sheet in zip(setups, sheets.logged(data, setups, {}).itertuples(), strict=True):
        if cpu := _public_cpu(sheet.cpu_name, sheet.like if pd.notna(sheet.like) else sheet.Index):
            comparable.append(setup.machine)
            for test, runs in tests.get(setup, {}).items():
                cores = sheet.cores if test in inputs.WHOLE_MACHINE else 1
                if not (score := sheets.score(test, runs)):
                    unlike.append(runs)
                elif len(peers := peers_of(cpu, test, sheet.vcpus / cores)):
                    checks.append(among_peers(runs, test, cpu, score / cores, peers))
    by_setup = grouped(checks, lambda check: check.repeats.setup).values()
    ranked = [sorted(of_setup, key=lambda c: (not c.far_below, c.ratio)) for of_setup in by_setup]
    ranked.sort(key=lambda of_setup: (not of_setup[0].far_below, typical_ratio(of_setup)))
    tested = {check.repeats.setup.machine for check in checks}
    return Health(ranked, [machine for machine in comparable if machine not in tested], unlike)


def typical_ratio(checks: Sequence[Check]) -> float:
    """The median ratio, without the tests of software unless there are no others."""
    of_cpu = [check for check in checks if not check.test.startswith(SOFTWARE)]
    return median(check.ratio for check in of_cpu or checks)


def among_peers(runs: Repeats, test: str, cpu: str, score: float, peers: pd.Series) -> Check:
    """The check of a score against the public ones."""
    middle, low, high = peers.quantile([0.5, 0.1, 0.9])
    far_below = score < min(FAR_BELOW * middle, low) and not test.startswith(SOFTWARE)
    return Check(runs, test, cpu, score, score / middle, far_below, len(peers), middle, low, high)


@cache
def peers_of(cpu: str, test: str, threads_per_core: float) -> pd.Series:
    """The public scores with this CPU. A whole machine's is per core, with as many threads each."""
    rows = public.sound_servers().query("cpu_name == @cpu")
    if test not in inputs.WHOLE_MACHINE:
        return rows[test].dropna()
    return (rows[test] / rows["cores"])[rows["threads_per_core"] == threads_per_core].dropna()


def _public_cpu(name: object, named_type: str) -> str | None:
    """A type may be sold with several CPUs, so it decides only if no model is named."""
    if names.model_key(name) or not public.is_type(named_type):
        return names.public_cpu(name)
    return public.servers(named_type)["cpu_name"].item()
