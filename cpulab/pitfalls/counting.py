"""Counts that are not the program's or that perf estimated, and rates that mean nothing."""

from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.metrics.counters import MISSES
from cpulab.metrics.events import identify, perf_name
from cpulab.metrics.readings import CORRUPT_SHARE_PCT
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import NOTE, WARNING, Finding, pitfall
from cpulab.pitfalls.remedies import FEW_EVENTS, is_workload, perf_again
from cpulab.results.runs import COMMAND, records
from cpulab_parsers import Invocation

FULL_SHARE_PCT = 99  # starting and stopping a counter costs it a little of its share
LOW_SHARE_PCT = 30
SHORT_WINDOW_S = 2
STORES_LIKE_LOADS = 0.03
REFERENCES_LIKE_LOADS = 0.05


@pitfall("system-wide-counts", WARNING, "perf_stat")
def system_wide_counts(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    rows = rows[(rows["scope"] == "system") & rows["cgroup"].isna()]
    rows = rows.dropna(subset=["cycles", "instructions"], how="all")
    ran_program = pd.Series([is_workload(run) for run in records(rows)], rows.index, bool)
    # With the command lost, a single IPC is likely to be quoted as a program's; a series is not.
    may_have = rows["command"].isna() & rows["ipc"].notna() & rows["stamped_s"].isna()
    for row in rows[ran_program | may_have].itertuples():
        measured = "perf counted the whole machine"
        if pd.notna(row.busy_cpus):
            measured += f", about {row.busy_cpus:.1f} busy CPUs"
        elif pd.notna(row.cycles) and row.elapsed_s > 0:
            measured += f", {row.cycles / row.elapsed_s / 1e9:.1f} billion cycles a second"
        subject = "The counts are" if pd.isna(row.ipc) else f"The IPC of {row.ipc:.2f} is"
        why = f"{subject} of everything that ran, not of one program"
        yield Finding(row, measured, why, perf_again(row._replace(scope="command")))


def _multiplexed(evidence: Evidence) -> pd.DataFrame:
    """The runs whose counters took turns, with the `least` share and that of the `core` events."""
    perf, running_pct = evidence.perf, evidence.readings.running_pct
    shares = pd.DataFrame({c: evidence.counted(running_pct, c) for c in ("cycles", "instructions")})
    shares["least"] = perf["min_running_pct"]
    # On a hybrid CPU a task's time is divided between the types of core, so their shares add up.
    shares = shares.groupby([perf["window"], perf["modifiers"]], dropna=False).transform(
        "sum", min_count=1
    )
    rows = perf.assign(least=shares["least"], core=shares[["cycles", "instructions"]].min(axis=1))
    rows = rows[rows["least"] < FULL_SHARE_PCT].sort_values(["core", "least"], kind="stable")
    is_short = rows["elapsed_s"] < SHORT_WINDOW_S
    return rows.assign(is_heavy=(rows["core"] < LOW_SHARE_PCT) | is_short)


@pitfall("heavy-multiplexing", WARNING, "perf_stat")
def heavy_multiplexing(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.once(_multiplexed)
    for row in rows[rows["is_heavy"]].itertuples():
        measured = f"Cycles or instructions were counted for only {row.core:.1f}% of the time"
        if not row.core < LOW_SHARE_PCT:
            measured = f"A counter ran for only {row.least:.1f}% of {row.elapsed_s:.3g} s"
        why = "perf scaled the counts up from too little: count fewer events, for longer"
        yield Finding(row, measured, why, perf_again(row))


@pitfall("multiplexed", NOTE, "perf_stat")
def multiplexed(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.once(_multiplexed)
    why = "There were more events than counters, so the counts are scaled estimates"
    for row in rows[~rows["is_heavy"]].itertuples():
        yield Finding(row, f"A counter ran for {row.least:.1f}% of the time", why, perf_again(row))


@pitfall("hybrid-counts", NOTE, "perf_stat")
def hybrid_counts(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    moved = rows.groupby("window")["pmu"].transform("nunique") > 1
    rows = rows[moved & rows["pmu"].notna() & (rows["min_running_pct"] < FULL_SHARE_PCT)]
    why = "perf scales each type of core up to the whole run, so their counts must not be added"
    for row in rows.sort_values("min_running_pct").itertuples():
        measured = f"The {row.pmu} counters ran for {row.min_running_pct:.2f}% of the time"
        yield Finding(row, measured, why, f"taskset -c 0 {perf_again(row)}")


@pitfall("corrupt-share", WARNING, "perf_stat")
def corrupt_share(evidence: Evidence) -> Iterator[Finding]:
    stat = evidence.data["perf_stat"]
    rows = stat[stat["running_pct"] > CORRUPT_SHARE_PCT].drop_duplicates(RUN)
    rows = rows.merge(evidence.perf[[*RUN, "scope", "target", "product", *COMMAND]], on=RUN)
    why = "perf scaled the count by an impossible share, so no metric uses it"
    for row in rows.itertuples():
        measured = f"{row.event} is said to have run for {row.running_pct:,.0f}% of the time"
        yield Finding(row, measured, why, perf_again(row))


@pitfall("pid-as-program", WARNING, "perf_stat")
def pid_as_program(evidence: Evidence) -> Iterator[Finding]:
    for row in records(evidence.perf):
        if (pid := " ".join(Invocation.of(row).workload)).isdigit():
            yield Finding(
                row,
                f"perf stat was given {pid} as the program to run",
                "Only -p attaches to a process, so this command did not count it",
                f"perf stat -e {FEW_EVENTS} -p {pid} -- sleep 10",
            )


@pitfall("aliased-events", WARNING, "perf_stat")
def aliased_events(evidence: Evidence) -> Iterator[Finding]:
    readings = evidence.readings
    rows = evidence.perf.assign(
        stores=(evidence.counted(readings.ratio, "l1d_stores", "l1d_loads") - 1).abs(),
        references=(evidence.counted(readings.ratio, "cache_references", "l1d_loads") - 1).abs(),
        line=evidence.counted(readings.line, "cache_references"),
    )
    is_alike = (rows["stores"] <= STORES_LIKE_LOADS) & (rows["references"] <= REFERENCES_LIKE_LOADS)
    for row in rows[is_alike].itertuples():
        yield Finding(
            row,
            f"L1-dcache-stores is within {row.stores:.1%} of L1-dcache-loads,"
            f" and cache-references within {row.references:.1%}",
            "They are one L1 counter under three names, so cache-misses is no last-level figure",
            perf_again(row, "instructions,LLC-loads,LLC-load-misses"),
            affects="cache_mpki cache_miss_pct",
        )


@pitfall("meaningless-ratio", WARNING, "perf_stat")
def meaningless_ratio(evidence: Evidence) -> Iterator[Finding]:
    readings = evidence.readings
    why = "The second does not count all accesses, so use misses per thousand instructions"
    for unit, [(misses, accesses), *_] in MISSES.items():
        rows = evidence.perf.assign(
            rate=evidence.counted(readings.ratio, misses, accesses),
            line=evidence.counted(readings.line, misses),
        )
        for row in rows[rows["rate"] > 1].sort_values("rate", ascending=False).itertuples():
            measured = f"{perf_name(misses)} is {row.rate:.0%} of {perf_name(accesses)}"
            command = perf_again(row, f"instructions,{perf_name(misses)}")
            yield Finding(row, measured, why, command, affects=f"{unit}_miss_pct")


@pitfall("missing-denominator", NOTE, "perf_stat")
def missing_denominator(evidence: Evidence) -> Iterator[Finding]:
    readings, stat = evidence.readings, evidence.data["perf_stat"]
    blank = stat.loc[stat["value"].isna(), [*RUN, "event"]].drop_duplicates().to_numpy()
    uncounted = {(*run, event.counter) for *run, name in blank if (event := identify(name))}
    for unit, [(misses, accesses), *_] in MISSES.items():
        rows = evidence.perf[[*RUN, "config"]].assign(
            total=evidence.counted(readings.total, accesses),
            line=evidence.counted(readings.line, misses),
        )
        for row in records(rows.dropna(subset="line")):
            was_asked = (row.machine, row.source, row.run, accesses) in uncounted
            if row.total == 0 or (row.total is None and was_asked):
                yield Finding(
                    row,
                    f"{perf_name(accesses)} {'read 0' if row.total == 0 else 'was not counted'}",
                    f"Any rate that perf prints beside {perf_name(misses)} means nothing;"
                    " this CPU needs other events",
                    "perf list",
                    affects=f"{unit}_miss_pct",
                )
