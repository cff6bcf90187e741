"""Is this machine healthy? Its scores, among those of the public servers with the same CPU."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import pandas as pd

from cpulab.cloud import inputs, names, own, public, transfer
from cpulab.data.dataset import Dataset
from cpulab.results import Repeats

FAR_BELOW = 0.75  # of the public median; the score must also be in the lowest tenth

# These depend on the C library or the kernel, so a low score does not point to the machine.
_SOFTWARE = ("sng_qsort", "sng_memcpy", "sng_malloc", "sng_switch", "sng_pipe")


class Peers(NamedTuple):
    """A test's scores on the public servers with one CPU; `low` and `high` hold 80% of them."""

    servers: int
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, scores: pd.Series) -> "Peers":
        return cls(len(scores), *scores.quantile([0.5, 0.1, 0.9]))

    def is_far_above(self, score: float) -> bool:
        return score < min(FAR_BELOW * self.median, self.low)


class Check(NamedTuple):
    """One set-up's score at one public test. A score of the whole machine is taken per core."""

    repeats: Repeats
    column: str
    cpu: str
    score: float
    peers: Peers

    @property
    def ratio(self) -> float:
        return self.score / self.peers.median

    @property
    def is_low(self) -> bool:
        return tests_the_cpu(self.column) and self.peers.is_far_above(self.score)


class Health(NamedTuple):
    checks: list[Check]
    untested: dict[str, str]  # the public CPU of each machine that has no comparable score
    unlike: list[Repeats]  # a public test, but by a version of the tool that counts differently


def examine(data: Dataset, repeats: Iterable[Repeats]) -> Health:
    """Every comparable score of every set-up whose CPU some public server has."""
    repeats = list(repeats)
    tests, setups = own.public_tests(repeats), list(dict.fromkeys(one.setup for one in repeats))
    sheets = own.sheets(data, setups)
    checks, unlike, cpus = [], [], {}
    described = zip(setups, sheets.itertuples(), transfer.described(sheets)["type"], strict=True)
    for setup, sheet, named_type in described:
        if not (cpu := _cpu_of(sheet.cpu_name, named_type)):
            continue
        cpus[setup.machine] = cpu
        for column, runs in tests.get(setup, {}).items():
            is_whole = column in inputs.WHOLE_MACHINE
            cores = sheet.cores if is_whole else 1
            if not own.is_comparable(column, runs):
                unlike.append(runs)
            elif pd.notna(cores):
                peers = _peers(cpu, column, sheet.vcpus / cores if is_whole else None)
                if peers.servers:
                    checks.append(Check(runs, column, cpu, own.score(column, runs) / cores, peers))
    tested = {check.repeats.setup.machine for check in checks}
    return Health(checks, {key: cpu for key, cpu in cpus.items() if key not in tested}, unlike)


def tests_the_cpu(column: str) -> bool:
    return not column.startswith(_SOFTWARE)


def scores_of(rows: pd.DataFrame, column: str) -> pd.Series:
    """A test's score on each of these public servers, per core if it is of the whole machine."""
    return (rows[column] / (rows["cores"] if column in inputs.WHOLE_MACHINE else 1)).dropna()


def _cpu_of(name: object, named_type: object) -> str | None:
    """A type may be sold with several CPUs, so it decides only if no model is named."""
    if cpu := names.public_cpu(name):
        return cpu
    if public.is_type(named_type) and not names.model_key(name):
        return public.servers(str(named_type))["cpu_name"].item()
    return None


@cache
def _peers(cpu: str, column: str, threads_per_core: float | None) -> Peers:
    rows = public.sound_servers()
    rows = rows[rows["cpu_name"] == cpu]
    if threads_per_core:  # a core does more with two threads than with one
        rows = rows[rows["threads_per_core"] == threads_per_core]
    return Peers.of(scores_of(rows, column))
