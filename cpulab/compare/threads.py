"""What more threads gain: on one core (the SMT factor), and over many (scaling)."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from cpulab import models
from cpulab.compare import ranks
from cpulab.compare.placing import LOCAL, UNBOUND
from cpulab.compare.results import joined_flags
from cpulab.compare.setups import Setup
from cpulab.data.dataset import Dataset

FEWEST_RUNGS = 3

_SERIES = ["machine", "config", "benchmark", "unit", "parameters", "working_set_mib", "version"]
_SMT_COLUMNS = ["machine", "config", "benchmark", "unit", "parameters", "threads", "single"]
_SMT_COLUMNS += ["together", "factor", "assumed", "runs", "p_value", "flags", "source", "line"]
_FILLS_CORES = ("sysbench cpu", "sysbench memory", "openssl", "UnixBench", "Stream")


@dataclass(frozen=True, eq=False)
class Ladder:
    """One benchmark on one set-up at several sizes, which `counts` "cores" or "threads".

    `rungs` has `count`, `median`, `n`, `flags`, `source` and `line`. `fit` needs four rungs,
    and is Amdahl's law unless the USL predicts better.
    """

    setup: Setup
    benchmark: str
    unit: str
    parameters: str
    counts: str
    rungs: pd.DataFrame
    fit: models.ScalingFit | None

    @property
    def efficiency(self) -> float:
        """Throughput per core or thread at the top, over that at the bottom."""
        each = self.rungs["median"] / self.rungs["count"]
        return float(each.iloc[-1] / each.iloc[0])


def smt_factors(results: pd.DataFrame) -> pd.DataFrame:
    """`models.smt_factor` for each benchmark that ran on one core with one thread and with more."""
    records = []
    for _, runs in _series(results):
        on_one_core = _repeats_only(runs[runs["cores"].eq(1).fillna(False)], "threads")
        if on_one_core["threads"].nunique() < 2:
            continue
        single = on_one_core.loc[on_one_core["threads"] == 1, "value"].to_numpy()
        for factor in models.smt_factor(on_one_core, "value").to_dict("records"):
            together = on_one_core[on_one_core["threads"] == factor["threads"]]
            test = ranks.difference(together["value"].to_numpy(), single)
            support: dict[str, object] = {
                "runs": min(len(single), len(together)),
                "p_value": test.p_value,
            }
            support["flags"] = joined_flags(on_one_core["flags"])
            records.append(together.iloc[0].to_dict() | factor | support)
    return pd.DataFrame(records, columns=_SMT_COLUMNS)


def ladders(data: Dataset, results: pd.DataFrame) -> list[Ladder]:
    """By cores where each thread had its own; else by the threads of unbound runs."""
    found = []
    for setup, runs in _series(results):
        counts, usable = "cores", runs[(runs["threads"] == runs["cores"]).fillna(False)]
        if usable["threads"].nunique() < FEWEST_RUNGS:
            counts, usable = "threads", _unbound(data, setup, runs)
        if usable["threads"].nunique() < FEWEST_RUNGS:
            continue
        rungs = (
            _repeats_only(usable, "threads")
            .groupby("threads")
            .agg(
                median=("value", "median"),
                n=("value", "size"),
                flags=("flags", joined_flags),
                source=("source", "first"),
                line=("line", "first"),
            )
            .reset_index(names="count")
        )
        fit = None
        with suppress(models.TooLittleData):
            fit = models.fit_scaling(rungs, "median", cores="count")
        if fit and fit.baselines.get("amdahl", math.inf) <= fit.loo:
            fit = models.fit_scaling(rungs, "median", cores="count", law="amdahl")
        benchmark, unit, parameters = runs[["benchmark", "unit", "parameters"]].iloc[0]
        found.append(Ladder(setup, benchmark, unit, parameters, counts, rungs, fit))
    return found


def _series(results: pd.DataFrame) -> Iterator[tuple[Setup, pd.DataFrame]]:
    """Throughputs of one set-up that differ only in their threads and CPUs."""
    rates = results[
        (results["better"] == "higher")
        & (results["value"] > 0)
        & results["headline"]
        & results["threads"].notna()
        & results["obstacle"].isna()
        & (results["memory"].fillna(LOCAL) == LOCAL)
    ]
    varied = rates.groupby(_SERIES, dropna=False)["threads"].transform("nunique") > 1
    for (machine, config, *_), runs in rates[varied].groupby(_SERIES, dropna=False, sort=False):
        yield Setup.of(machine, config), runs


def _unbound(data: Dataset, setup: Setup, runs: pd.DataFrame) -> pd.DataFrame:
    """Threads beyond the cores measure SMT; a database's clients may be any number."""
    unbound = runs[(runs["binding"] == UNBOUND) | (runs["threads"] == 1)]
    topology = data.topology(*setup)
    if topology and topology.cores and runs["benchmark"].iloc[0].startswith(_FILLS_CORES):
        return unbound[unbound["threads"] <= topology.cores]
    return unbound


def _repeats_only(runs: pd.DataFrame, step: str) -> pd.DataFrame:
    """At each step, the runs with its most repeated binding."""
    sizes = (
        runs.groupby([step, "binding"], sort=False)
        .size()
        .sort_values(ascending=False, kind="stable")
    )
    usual = sizes.reset_index().drop_duplicates(step)[[step, "binding"]]
    return runs.merge(usual, on=[step, "binding"])
