"""Is this machine healthy? Its scores, among those of the public servers with the same CPU."""

from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import Any, NamedTuple

import pandas as pd

from cpulab.cloud import inputs, names, own, public
from cpulab.data.dataset import Dataset
from cpulab.results import Repeats, Setup

FAR_BELOW = 0.75  # of the public median; the score must also be in the lowest tenth
# These depend on the C library or the kernel, so a low score does not point to the machine.
SOFTWARE = ("sng_qsort", "sng_memcpy", "sng_malloc", "sng_switch", "sng_pipe")


class Check(NamedTuple):
    """One set-up's score at one public test. A score of the whole machine is taken per core."""

    repeats: Repeats
    test: str
    cpu_name: str
    score: float
    public_servers: int
    public_median: float
    public_low: float  # with `public_high`, around 80% of the public servers
    public_high: float
    ratio: float
    far_below: bool


class Health(NamedTuple):
    checks: dict[Setup, list[Check]]  # the worst set-up first, and its worst score first
    untested: list[str]  # the machines with a public CPU, and no score to compare
    unlike: list[Repeats]  # a public test, but by a version of the tool that counts differently


def examine(data: Dataset, repeats: Sequence[Repeats]) -> Health:
    """Every comparable score of every set-up whose CPU some public server has."""
    tests, setups = own.public_tests(repeats), list(dict.fromkeys(runs.setup for runs in repeats))
    found: dict[Setup, list[Check]] = {}
    unlike = []
    for setup, sheet in zip(setups, own.sheets(data, setups, {}).itertuples(), strict=True):
        named_type = sheet.like if pd.notna(sheet.like) else setup.machine
        if cpu := _public_cpu(sheet.cpu_name, named_type):
            checks = found[setup] = []
            for test, runs in tests.get(setup, {}).items():
                cores = sheet.cores if test in inputs.WHOLE_MACHINE else 1
                peers = peers_of(cpu, test, sheet.vcpus / cores)
                if not (score := own.score(test, runs)):
                    unlike.append(runs)
                elif len(peers):
                    checks.append(Check(runs, test, cpu, **among_peers(test, score / cores, peers)))
            checks.sort(key=lambda check: (not check.far_below, check.ratio))
    tested = [setup for setup in found if found[setup]]
    tested.sort(key=lambda setup: (not found[setup][0].far_below, typical_ratio(found[setup])))
    machines = {setup.machine for setup in tested}
    untested = [setup.machine for setup in found if setup.machine not in machines]
    return Health({setup: found[setup] for setup in tested}, untested, unlike)


def typical_ratio(checks: Sequence[Check]) -> float:
    """The median ratio, without the tests of software unless there are no others."""
    of_cpu = [check for check in checks if not check.test.startswith(SOFTWARE)]
    return median(check.ratio for check in of_cpu or checks)


def among_peers(test: str, score: float, peers: pd.Series) -> dict[str, Any]:
    """The fields of a `Check`, from its `score` on."""
    middle, low, high = peers.quantile([0.5, 0.1, 0.9])
    is_far_below = score < min(FAR_BELOW * middle, low) and not test.startswith(SOFTWARE)
    theirs = {"public_median": middle, "public_low": low, "public_high": high}
    ours = {"score": score, "ratio": score / middle, "far_below": is_far_below}
    return ours | theirs | {"public_servers": len(peers)}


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
