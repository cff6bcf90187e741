"""Counts that are not of the program, or that perf estimated from part of the time."""

from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.metrics.readings import CORRUPT_SHARE_PCT
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log
from cpulab.pitfalls.remedies import FEW_EVENTS, is_workload, perf_again
from cpulab.results.runs import COMMAND, records
from cpulab_parsers import Invocation

FULL_SHARE_PCT = 99  # starting and stopping a counter costs it a little of its share
LOW_SHARE_PCT = 30
SHORT_WINDOW_S = 2


def system_wide_counts(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    rows = rows[(rows["scope"] == "system") & rows["cgroup"].isna()]
    rows = rows.dropna(subset=["cycles", "instructions"], how="all")
    ran_program = pd.Series([is_workload(run) for run in records(rows)], rows.index, bool)
    # With the command lost, a single IPC is likely to be quoted as a program's; a series is not.
    may_have = rows["command"].isna() & rows["ipc"].notna() & rows["stamped_s"].isna()

    def advise(row: Row) -> Advice:
        measured = "perf counted the whole machine"
        if pd.notna(row.busy_cpus):
            measured += f", about {row.busy_cpus:.1f} busy CPUs"
        elif pd.notna(row.cycles) and row.elapsed_s > 0:
            measured += f", {row.cycles / row.elapsed_s / 1e9:.1f} billion cycles a second"
        subject = "The counts are" if pd.isna(row.ipc) else f"The IPC of {row.ipc:.2f} is"
        why = f"{subject} of everything that ran, not of one program"
        return Advice(measured, why, perf_again(row._replace(scope="command")))

    return per_log("system-wide-counts", "perf_stat", rows[ran_program | may_have], advise)


def multiplexing(evidence: Evidence) -> Iterator[Finding]:
    perf, running_pct = evidence.perf, evidence.readings.running_pct
    shares = pd.DataFrame({c: evidence.counted(running_pct, c) for c in ("cycles", "instructions")})
    shares["least"] = perf["min_running_pct"]
    # On a hybrid CPU a task's time is divided between the types of core, so their shares add up.
    shares = shares.groupby([perf["window"], perf["modifiers"]], dropna=False).transform(
        "sum", min_count=1
    )
    rows = perf.assign(least=shares["least"], core=shares[["cycles", "instructions"]].min(axis=1))
    rows = rows[rows["least"] < FULL_SHARE_PCT].sort_values(["core", "least"], kind="stable")
    is_heavy = (rows["core"] < LOW_SHARE_PCT) | (rows["elapsed_s"] < SHORT_WINDOW_S)

    def warn(row: Row) -> Advice:
        measured = f"Cycles or instructions were counted for only {row.core:.1f}% of the time"
        if not row.core < LOW_SHARE_PCT:
            measured = f"A counter ran for only {row.least:.1f}% of {row.elapsed_s:.3g} s"
        why = "perf scaled the counts up from too little: count fewer events, for longer"
        return Advice(measured, why, perf_again(row))

    def explain(row: Row) -> Advice:
        return Advice(
            f"A counter ran for {row.least:.1f}% of the time",
            "There were more events than counters, so the counts are scaled estimates",
            perf_again(row),
        )

    yield from per_log("heavy-multiplexing", "perf_stat", rows[is_heavy], warn)
    yield from per_log("multiplexed", "perf_stat", rows[~is_heavy], explain)


def hybrid_counts(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    moved = rows.groupby("window")["pmu"].transform("nunique") > 1
    rows = rows[moved & rows["pmu"].notna() & (rows["min_running_pct"] < FULL_SHARE_PCT)]

    def advise(row: Row) -> Advice:
        return Advice(
            f"The {row.pmu} counters ran for {row.min_running_pct:.2f}% of the time",
            "perf scales each type of core up to the whole run, so their counts must not be added",
            f"taskset -c 0 {perf_again(row)}",
        )

    return per_log("hybrid-counts", "perf_stat", rows.sort_values("min_running_pct"), advise)


def corrupt_share(evidence: Evidence) -> Iterator[Finding]:
    stat = evidence.data["perf_stat"]
    rows = stat[stat["running_pct"] > CORRUPT_SHARE_PCT]
    rows = rows.merge(evidence.perf[[*RUN, "scope", "target", "product", *COMMAND]], on=RUN)

    def advise(row: Row) -> Advice:
        return Advice(
            f"{row.event} is said to have run for {row.running_pct:,.0f}% of the time",
            "perf scaled the count by an impossible share, so no metric uses it",
            perf_again(row),
        )

    return per_log("corrupt-share", "perf_stat", rows, advise)


def pid_as_program(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    programs = [" ".join(Invocation.of(run).workload) for run in records(rows)]
    rows = rows.assign(program=pd.Series(programs, rows.index, "str"))

    def advise(row: Row) -> Advice:
        return Advice(
            f"perf stat was given {row.program} as the program to run",
            "Only -p attaches to a process, so this command did not count it",
            f"perf stat -e {FEW_EVENTS} -p {row.program} -- sleep 10",
        )

    rows = rows[rows["program"].str.isdigit()]
    return per_log("pid-as-program", "perf_stat", rows, advise)
