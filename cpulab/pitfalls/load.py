"""The clock that a run had, how busy it kept its CPUs, and who else used them."""

import shlex
from collections.abc import Iterator

import pandas as pd

from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import NOTE, WARNING, Finding, Scope, pitfall
from cpulab.pitfalls.remedies import FEW_EVENTS, perf_again
from cpulab.results import Result, Subject, repeats_in, sweep_key
from cpulab.results.groups import grouped
from cpulab.results.runs import records
from cpulab.results.work import Row

CLOCK_TOLERANCE = 0.05
MAX_LOAD = 1.1
MIN_LOAD = 0.9
SHORTEST_RUN_S = 0.5  # starting and ending a program weighs too much on a shorter one
MAX_TURBO = 1.75  # times the label, for a machine whose top clock no log shows
MAX_STOLEN_PCT = 5
MAX_OTHERS_PCT = 5
IDLE_CPUS = 0.2  # what the kernel and a few daemons may take of a small machine
MAX_LOAD_AVERAGE = 0.5  # for each CPU


@pitfall("clock-differs", NOTE, "perf_stat")
def clock_differs(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    # Cycles over elapsed time also fall when the program waits, so they say nothing of the label.
    rows = rows[(rows["ghz_basis"] != "elapsed") & ~(rows["elapsed_s"] < SHORTEST_RUN_S)]
    why = "Use the measured clock in any figure per GHz"
    for row in _off_label(rows).itertuples():
        yield Finding(row, f"The run's clock was {_against_label(row)}", why, perf_again(row))


@clock_differs.also_in("lscpu")
def lscpu_clock_differs(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["lscpu"]
    labels = evidence.data.machines["nominal_ghz"].reindex(rows["machine"].astype("str")).to_numpy()
    why = "That is a snapshot, and neither figure need be the clock of a run"
    command = f"perf stat -e {FEW_EVENTS} -- sysbench cpu run"
    for row in _off_label(rows.assign(ghz=rows["mhz"] / 1000, base_ghz=labels)).itertuples():
        yield Finding(row, f"lscpu shows {_against_label(row)}", why, command)


def _off_label(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(gap=(rows["ghz"] / rows["base_ghz"] - 1).abs())
    return rows[rows["gap"] > CLOCK_TOLERANCE].sort_values("gap", ascending=False)


def _against_label(row: Row) -> str:
    return (
        f"{row.ghz:.2f} GHz, {row.ghz / row.base_ghz - 1:+.0%} on the label of {row.base_ghz:g} GHz"
    )


@pitfall("impossible-load", WARNING, "perf_stat", Scope.RUN)
def impossible_load(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.tasks[evidence.tasks["elapsed_s"] >= SHORTEST_RUN_S]
    least_busy = rows["busy_cpus"] / _turbo_allowance(evidence, rows)
    why = "Some threads ran outside it, or the counts are wrong; see where each thread may run"
    for row in rows[least_busy > MAX_LOAD * rows["bound_cpus"]].itertuples():
        measured = f"{row.busy_cpus:.1f} CPUs were busy, but the binding has {row.bound_cpus:.0f}"
        is_attached = row.scope == "process" and isinstance(row.target, str)
        pid = shlex.quote(row.target.split(",")[0]) if is_attached else None
        yield Finding(row, measured, why, f"taskset -a -cp {pid}" if pid else perf_again(row))


def _turbo_allowance(evidence: Evidence, rows: pd.DataFrame) -> pd.Series:
    """How much too high a load may be where it was reckoned from cycles at the label clock."""
    lscpu, perf = evidence.data["lscpu"], evidence.perf
    stated = lscpu["max_mhz"].groupby(lscpu["machine"].astype("str")).max() / 1000
    measured = perf["ghz"].groupby(perf["machine"].astype("str")).max()
    top_ghz = pd.concat([stated, measured], axis=1).max(axis=1)
    turbo = top_ghz.reindex(rows["machine"].astype("str")).to_numpy() / rows["base_ghz"]
    return turbo.clip(lower=1).fillna(MAX_TURBO).where(rows["busy_basis"] == "cycles", 1)


@pitfall("unsaturated-run", WARNING, "perf_stat", Scope.RUN)
def unsaturated_run(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.tasks[evidence.tasks["elapsed_s"] >= SHORTEST_RUN_S]
    rows = rows.assign(load=rows["busy_cpus"] / rows["bound_cpus"])
    # One busy thread confined to a node or a few CPUs is a single-core test, and a sound one.
    is_one_thread = rows["busy_cpus"].between(MIN_LOAD, MAX_LOAD) & (rows["scope"] == "command")
    for row in rows[(rows["load"] < MIN_LOAD) & ~is_one_thread].sort_values("load").itertuples():
        yield Finding(
            row,
            f"{row.busy_cpus:.2f} of {row.bound_cpus:.0f} bound CPUs were busy ({row.load:.0%})",
            "The result is not the capacity of these CPUs: add load, or stop what competes",
            perf_again(row),
        )


@pitfall("shared-machine", WARNING, "runs", Scope.RUN)
def shared_machine(evidence: Evidence) -> Iterator[Finding]:
    logs = grouped(evidence.results, lambda result: result.run_id[:2])
    signs = {log: found for log, own in logs.items() if (found := _slower_on_two_cores(own))}
    for row in records(evidence.data["collection_sharing"]):
        if sign := _others_at_work(row):
            signs[row.machine, row.source] = sign, row.line
    why = (
        "The machine was shared, so its results are too low and too noisy:"
        " collect again when it is idle, with id near 100 and st at 0"
    )
    for log, (sign, line) in signs.items():
        for result in logs.get(log, ()):
            yield Finding(result, sign, why, "vmstat 1 5", table="runs", line=line)


def _others_at_work(row: Row) -> str | None:
    if row.others_pct is None:
        # The load average is only a last resort: it still holds the collection before this one.
        is_loaded = row.load is not None and row.load > max(1, MAX_LOAD_AVERAGE * row.cpu_count)
        return f"The load average was {row.load:g} on {row.cpu_count} CPUs" if is_loaded else None
    signs = []
    if row.others_pct > max(MAX_OTHERS_PCT, 100 * IDLE_CPUS / max(row.cpu_count, 1)):
        signs.append(f"other programs took {row.others_pct:.0f}%")
    if row.stolen_pct > MAX_STOLEN_PCT:
        signs.append(f"the hypervisor gave {row.stolen_pct:.0f}% to other guests")
    return f"Of the CPUs' time, {' and '.join(signs)}" if signs else None


def _slower_on_two_cores(results: list[Result]) -> tuple[str, int] | None:
    """Threads that only compute, each on a core of its own, cannot hinder each other."""
    computing = (
        result
        for result in results
        if result.work.subject is Subject.PRIMES
        and result.placement.cores == result.placement.threads
    )
    for sweep in grouped(repeats_in(computing), lambda repeats: sweep_key(repeats.first)).values():
        points = {repeats.first.placement.threads: repeats for repeats in sweep}
        if 1 in points and 2 in points and 0 < points[2].median < points[1].median:
            share = points[2].median / points[1].median
            return f"Two cores together did {share:.0%} of the work of one", points[2].first.line
    return None
