"""The clock that a run had, how busy it kept its CPUs, and who else used them."""

import shlex
from collections.abc import Iterator

import pandas as pd

from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Finding, Scope, note, rule, warning
from cpulab.pitfalls.remedies import FEW_EVENTS, perf_again
from cpulab.results import Result, Row, Subject, grouped, records, repeats_in, sweep_key

CLOCK_TOLERANCE = 0.05
MAX_LOAD = 1.1
MIN_LOAD = 0.9
SHORTEST_RUN_S = 0.5  # starting and ending a program weighs too much on a shorter one
MAX_TURBO = 1.75  # times the label, for a machine whose top clock no log shows
MAX_STOLEN_PCT = 5
MAX_OTHERS_PCT = 5
IDLE_CPUS = 0.2  # what the kernel and a few daemons may take of a small machine
MAX_LOAD_AVERAGE = 0.5  # for each CPU


@rule("perf_stat")
def clock_differs(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    # Cycles over elapsed time also fall when the program waits, so they say nothing of the label.
    rows = rows[(rows["ghz_basis"] != "elapsed") & ~(rows["elapsed_s"] < SHORTEST_RUN_S)]
    why = "Use the measured clock in any figure per GHz"
    for row, clock in _off_label(rows):
        yield note("clock-differs", row, f"The run's clock was {clock}", why, perf_again(row))


@rule("lscpu")
def lscpu_clock_differs(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["lscpu"]
    labels = evidence.data.machines["nominal_ghz"].reindex(rows["machine"].astype("str")).to_numpy()
    why = "That is a snapshot, and neither figure need be the clock of a run"
    command = f"perf stat -e {FEW_EVENTS} -- sysbench cpu run"
    for row, clock in _off_label(rows.assign(ghz=rows["mhz"] / 1000, base_ghz=labels)):
        yield note("clock-differs", row, f"lscpu shows {clock}", why, command)


def _off_label(rows: pd.DataFrame) -> Iterator[tuple[Row, str]]:
    """The rows whose clock is far from the label, the furthest first, each with that in words."""
    rows = rows.assign(gap=rows["ghz"] / rows["base_ghz"] - 1)
    rows = rows[rows["gap"].abs() > CLOCK_TOLERANCE].sort_values("gap", key=abs, ascending=False)
    for row in records(rows):
        yield row, f"{row.ghz:.2f} GHz, {row.gap:+.0%} on the label of {row.base_ghz:g} GHz"


@rule("perf_stat")
def load_on_bound_cpus(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.tasks[evidence.tasks["elapsed_s"] >= SHORTEST_RUN_S]
    rows = rows.assign(load=rows["busy_cpus"] / rows["bound_cpus"])
    why = "Some threads ran outside it, or the counts are wrong; see where each thread may run"
    for row in records(rows[rows["load"] > MAX_LOAD * _turbo_allowance(evidence, rows)]):
        measured = f"{row.busy_cpus:.1f} CPUs were busy, but the binding has {row.bound_cpus:.0f}"
        pid = row.scope == "process" and row.target and shlex.quote(row.target.split(",")[0])
        command = f"taskset -a -cp {pid}" if pid else perf_again(row)
        yield warning("impossible-load", row, measured, why, command, Scope.RUN)

    # One busy thread confined to a node or a few CPUs is a single-core test, and a sound one.
    is_one_thread = rows["busy_cpus"].between(MIN_LOAD, MAX_LOAD) & (rows["scope"] == "command")
    why = "The result is not the capacity of these CPUs: add load, or stop what competes"
    for row in records(rows[(rows["load"] < MIN_LOAD) & ~is_one_thread].sort_values("load")):
        busy = f"{row.busy_cpus:.2f} of {row.bound_cpus:.0f} bound CPUs were busy ({row.load:.0%})"
        yield warning("unsaturated-run", row, busy, why, perf_again(row), Scope.RUN)


def _turbo_allowance(evidence: Evidence, rows: pd.DataFrame) -> pd.Series:
    """How much too high a load may be where it was reckoned from cycles at the label clock."""
    lscpu, perf = evidence.data["lscpu"], evidence.perf
    stated = lscpu["max_mhz"].groupby(lscpu["machine"].astype("str")).max() / 1000
    measured = perf["ghz"].groupby(perf["machine"].astype("str")).max()
    top_ghz = pd.concat([stated, measured], axis=1).max(axis=1)
    turbo = top_ghz.reindex(rows["machine"].astype("str")).to_numpy() / rows["base_ghz"]
    return turbo.clip(lower=1).fillna(MAX_TURBO).where(rows["busy_basis"] == "cycles", 1)


@rule("runs")
def shared_machine(evidence: Evidence) -> Iterator[Finding]:
    logs = grouped(evidence.results, lambda result: result.run_id[:2])
    signs = {log: slow for log, runs in logs.items() if (slow := _slower_on_two_cores(runs))}
    for row in records(evidence.data["collection_sharing"]):
        if sign := _others_at_work(row):
            signs[row.machine, row.source] = sign, row.line
    why = (
        "The machine was shared, so its results are too low and too noisy:"
        " collect again when it is idle, with id near 100 and st at 0"
    )
    for log, (sign, line) in signs.items():
        for result in logs.get(log, ()):
            yield warning(
                "shared-machine", result, sign, why, "vmstat 1 5", Scope.RUN, "runs", line
            )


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
    primes = (result for result in results if result.work.subject is Subject.PRIMES)
    computing = (result for result in primes if result.placement.cores == result.placement.threads)
    for sweep in grouped(repeats_in(computing), lambda repeats: sweep_key(repeats.first)).values():
        points = {repeats.first.placement.threads: repeats for repeats in sweep}
        if 1 in points and 2 in points and 0 < points[2].median < points[1].median:
            share = points[2].median / points[1].median
            return f"Two cores together did {share:.0%} of the work of one", points[2].first.line
    return None
