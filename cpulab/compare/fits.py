"""The three models, fitted across a dataset's machines where its logs allow."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from cpulab import models
from cpulab.compare.placing import LOCAL, ONE_CORE, WHOLE_MACHINE
from cpulab.compare.setups import Setup
from cpulab.compare.tools import LATENCY, perf_program
from cpulab.data.dataset import Dataset
from cpulab.metrics.machines import RUN, base_ghz

_FEWEST_MACHINES = 3
_OF_THE_CORE = ("sysbench cpu", "openssl", "UnixBench")


class Attempt(NamedTuple):
    """A model with its fit, or with what it `lacks`. `subject` says what was fitted to what."""

    name: str
    fit: models.ProductFit | None = None
    subject: str = ""
    unit: str = ""
    lacks: str = ""


def three_models(data: Dataset, compared: pd.DataFrame, counters: pd.DataFrame) -> list[Attempt]:
    """`compared` is `versus(data)` and `counters` is `metrics.perf(data)`.

    A machine counts once, in its first set-up: its other configs are no independent evidence.
    """
    clocks = _clocks(data, counters)
    return [
        _time(data, counters),
        _latency(compared, clocks),
        _capacity(data, compared, clocks),
    ]


def _time(data: Dataset, counters: pd.DataFrame) -> Attempt:
    runs = counters[(counters["scope"] == "command") & ~(counters["busy_cpus"] > 1.1)]
    runs = runs.dropna(subset=["ipc", "ghz", "elapsed_s"]).drop_duplicates(RUN, keep=False)
    runs = runs.merge(data["runs"][[*RUN, "command"]], on=RUN)
    runs = runs.assign(program=[perf_program(row) for row in runs.itertuples()])
    runs = runs.dropna(subset="program").astype({"machine": "str", "config": "str"})
    lacks = "perf stat of one single-threaded command, with cycles and instructions"
    if runs.empty:
        return _attempt("Time", models.fit_time, runs, lacks)
    program = runs.groupby("program")["machine"].nunique().idxmax()
    # A real run, and not each column's median, so that its figures agree with each other.
    ordered = runs[runs["program"] == program].sort_values("elapsed_s", kind="stable")
    setups = ordered.groupby(["machine", "config"], dropna=False)
    middle = ordered[setups.cumcount() == setups["run"].transform("size") // 2].sort_index()
    rows = middle.drop_duplicates("machine")
    return _attempt("Time", models.fit_time, rows, lacks, f"the time of {program}", "s")


def _latency(compared: pd.DataFrame, clocks: pd.DataFrame) -> Attempt:
    is_local = compared["placement"] == f"{ONE_CORE}, {LOCAL}"
    latency = _widest(compared[(compared["benchmark"] == LATENCY) & is_local])
    of_core = compared["benchmark"].str.startswith(_OF_THE_CORE)
    speed = _widest(compared[of_core & (compared["placement"] == ONE_CORE)])
    latency = latency[["machine", "config", "median"]].rename(columns={"median": "rt_ns"})
    rows = speed.merge(latency, on=["machine", "config"]).merge(clocks, on="machine")
    rows = rows.assign(performance=rows["median"]).drop_duplicates("machine")
    lacks = "one core's speed, local memory latency and a clock"
    subject = f"{_benchmark(rows)} on one core, with local memory latency as RT"
    return _attempt("Latency", models.fit_latency, rows, lacks, subject, _unit(rows))


def _capacity(data: Dataset, compared: pd.DataFrame, clocks: pd.DataFrame) -> Attempt:
    of_core = compared["benchmark"].str.startswith(_OF_THE_CORE)
    rows = _widest(compared[of_core & (compared["placement"] == WHOLE_MACHINE)])
    shapes = [data.topology(*Setup.of(*key)) for key in rows[["machine", "config"]].to_numpy()]
    rows = rows.assign(
        throughput=rows["median"],
        threads_per_core=[shape and shape.threads_per_core for shape in shapes],
        issue_width=data.machines["issue_width"].reindex(rows["machine"]).to_numpy(),
    )
    rows = rows.dropna(subset=["issue_width", "cores", "threads_per_core"])
    rows = rows.merge(clocks, on="machine").drop_duplicates("machine")
    lacks = "a run on the whole machine, lscpu, a clock, and issue_width in machines.csv"
    subject = f"{_benchmark(rows)} on the whole machine"
    return _attempt("Capacity", models.fit_capacity, rows, lacks, subject, _unit(rows))


def _attempt(
    name: str,
    fit: Callable[[pd.DataFrame], models.ProductFit],
    rows: pd.DataFrame,
    needs: str,
    subject: str = "",
    unit: str = "",
) -> Attempt:
    problem = f"there {'is' if len(rows) == 1 else 'are'} {len(rows) or 'none'}"
    if len(rows) >= _FEWEST_MACHINES:
        try:
            return Attempt(name, fit(rows), subject, unit)
        except models.TooLittleData as refusal:
            problem = str(refusal)
    return Attempt(name, lacks=f"{_FEWEST_MACHINES} machines with {needs}; {problem}")


def _clocks(data: Dataset, counters: pd.DataFrame) -> pd.DataFrame:
    """Each machine's clock: as perf measured it, else its label, else lscpu's snapshot."""
    sound = counters[(counters["scope"] == "command") & (counters["ghz_basis"] != "elapsed")]
    lscpu = data["lscpu"]
    evidence = {
        "measured by perf": sound["ghz"].groupby(sound["machine"].astype("str")).median(),
        "label": base_ghz(data),
        "lscpu's snapshot": lscpu["mhz"].groupby(lscpu["machine"].astype("str")).median() / 1000,
    }
    clocks = pd.concat(evidence, names=["ghz_basis", "machine"]).dropna().rename("ghz")
    return clocks.reset_index().drop_duplicates("machine").astype({"machine": "str"})


def _widest(compared: pd.DataFrame) -> pd.DataFrame:
    """The rows of the result that most machines have."""
    if compared.empty:
        return compared
    machines = compared.groupby(["headline", "result"])["machine"].nunique()
    _, result = machines.sort_index(ascending=[False, True]).idxmax()
    return compared[compared["result"] == result]


def _benchmark(rows: pd.DataFrame) -> str:
    return next(iter(rows["benchmark"]), "")


def _unit(rows: pd.DataFrame) -> str:
    return next(iter(rows["unit"]), "")
