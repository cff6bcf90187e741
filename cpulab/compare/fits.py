"""The three models, fitted across a dataset's machines where its logs allow."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from cpulab import models
from cpulab.compare import wording
from cpulab.compare.comparisons import Comparison
from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results import Extent, Memory, Setup, Subject
from cpulab.results.groups import grouped
from cpulab.results.runs import records, with_commands
from cpulab.results.tools.timers import perf_program

_MIN_MACHINES = 3
_MAX_BUSY_CPUS = 1.1  # of a single-threaded program


class Attempt(NamedTuple):
    """A model with its fit, or with what it `lacks`. `subject` says what was fitted to what."""

    name: str
    fit: models.ProductFit | None = None
    subject: str = ""
    unit: str = ""
    lacks: str = ""


def three_models(
    data: Dataset, comparisons: Sequence[Comparison], counters: pd.DataFrame
) -> list[Attempt]:
    """`counters` is `metrics.perf(data)`.

    A machine counts once, in its first set-up: its other configs are no independent evidence.
    """
    clocks = _clocks(data, counters)
    return [
        _time(data, counters),
        _latency(comparisons, clocks),
        _capacity(data, comparisons, clocks),
    ]


def _time(data: Dataset, counters: pd.DataFrame) -> Attempt:
    runs = counters[(counters["scope"] == "command") & ~(counters["busy_cpus"] > _MAX_BUSY_CPUS)]
    runs = runs.dropna(subset=["ipc", "ghz", "elapsed_s"]).drop_duplicates(RUN, keep=False)
    runs = with_commands(data, runs)
    runs = runs.assign(program=[perf_program(row) for row in records(runs)])
    runs = runs[runs["failure"].isna()].dropna(subset="program")
    runs = runs.astype({"machine": "str", "config": "str"})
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


def _latency(comparisons: Sequence[Comparison], clocks: pd.DataFrame) -> Attempt:
    single = [one for one in comparisons if one.case.position.threads == 1]
    local = (one for one in single if one.case.position.memory is Memory.LOCAL)
    latency = _widest(one for one in local if one.case.work.subject is Subject.LATENCY)
    speed = _widest(one for one in single if _is_speed(one))
    latency = latency[["machine", "config", "median"]].rename(columns={"median": "rt_ns"})
    rows = speed.merge(latency, on=["machine", "config"]).merge(clocks, on="machine")
    rows = rows.assign(performance=rows["median"]).drop_duplicates("machine")
    lacks = "one core's speed, local memory latency and a clock"
    subject = f"{_benchmark(rows)} on one core, with local memory latency as RT"
    return _attempt("Latency", models.fit_latency, rows, lacks, subject, _unit(rows))


def _capacity(data: Dataset, comparisons: Sequence[Comparison], clocks: pd.DataFrame) -> Attempt:
    whole = (Extent.WHOLE_MACHINE, Extent.PEAK)
    rows = _widest(
        one
        for one in comparisons
        if one.case.position.extent in whole and _is_speed(one) and not one.case.position.cpus
    )
    shapes = [data.topology(*Setup.of(*key)) for key in rows[["machine", "config"]].to_numpy()]
    rows = rows.assign(
        throughput=rows["median"],
        cores=[shape and shape.cores for shape in shapes],
        threads_per_core=[shape and shape.threads_per_core for shape in shapes],
        issue_width=data.machines["issue_width"].reindex(rows["machine"]).to_numpy(),
    )
    rows = rows.dropna(subset=["cores", "threads_per_core"])
    rows = rows.merge(clocks, on="machine").drop_duplicates("machine")
    lacks = "a run on the whole machine, its cores and a clock"
    subject = f"{_benchmark(rows)} on the whole machine"
    if rows["issue_width"].count() < _MIN_MACHINES:
        rows["issue_width"] = 1
        subject += ", as if the issue widths were equal: machines.csv has too few"
    rows = rows.dropna(subset="issue_width")
    return _attempt("Capacity", models.fit_capacity, rows, lacks, subject, _unit(rows))


def _is_speed(one: Comparison) -> bool:
    work = one.case.work
    return work.better == "higher" and (work.subject.is_compute or work.subject.is_workload)


def _attempt(
    name: str,
    fit: Callable[[pd.DataFrame], models.ProductFit],
    rows: pd.DataFrame,
    needs: str,
    subject: str = "",
    unit: str = "",
) -> Attempt:
    problem = f"there {'is' if len(rows) == 1 else 'are'} {len(rows) or 'none'}"
    if len(rows) >= _MIN_MACHINES:
        try:
            return Attempt(name, fit(rows), subject, unit)
        except models.TooLittleData as refusal:
            problem = str(refusal)
    return Attempt(name, lacks=f"{_MIN_MACHINES} machines with {needs}; {problem}")


def _clocks(data: Dataset, counters: pd.DataFrame) -> pd.DataFrame:
    """Each machine's clock: as perf measured it, else its label, else lscpu's snapshot."""
    sound = counters[(counters["scope"] == "command") & (counters["ghz_basis"] != "elapsed")]
    lscpu = data["lscpu"]
    evidence = {
        "measured by perf": sound["ghz"].groupby(sound["machine"].astype("str")).median(),
        "label": data.machines["nominal_ghz"],
        "lscpu's snapshot": lscpu["mhz"].groupby(lscpu["machine"].astype("str")).median() / 1000,
    }
    clocks = pd.concat(evidence, names=["ghz_basis", "machine"]).dropna().rename("ghz")
    return clocks.reset_index().drop_duplicates("machine").astype({"machine": "str"})


def _widest(comparisons: Iterable[Comparison]) -> pd.DataFrame:
    """The rows of the kind that most machines have; in a tie, a real workload or a main result."""

    def merit(own: list[Comparison]) -> tuple[int, bool, bool]:
        is_workload = own[0].case.work.subject.is_workload
        return (
            len({one.setup.machine for one in own}),
            own[0].repeats.first.headline or is_workload,
            is_workload,
        )

    widest = max(grouped(comparisons, lambda one: one.case).values(), key=merit, default=[])
    rows = [
        (
            *one.setup,
            one.repeats.median,
            one.case.work.benchmark,
            one.case.work.unit,
            wording.flags(one.repeats.flags),
            one.repeats.first.trial.source,
            one.repeats.first.line,
        )
        for one in widest
    ]
    columns = ["machine", "config", "median", "benchmark", "unit", "flags", "source", "line"]
    return pd.DataFrame(rows, columns=columns).astype({"machine": "str", "config": "str"})


def _benchmark(rows: pd.DataFrame) -> str:
    return next(iter(rows["benchmark"]), "")


def _unit(rows: pd.DataFrame) -> str:
    return next(iter(rows["unit"]), "")
