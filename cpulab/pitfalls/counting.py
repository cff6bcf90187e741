"""Counts that are not the program's or that perf estimated, and rates that mean nothing."""

from collections.abc import Iterator

from cpulab.data.rows import RUN
from cpulab.metrics.counters import MISSES
from cpulab.metrics.events import identify, perf_name
from cpulab.metrics.readings import CORRUPT_SHARE_PCT
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Finding, note, rule, warning
from cpulab.pitfalls.remedies import FEW_EVENTS, is_workload, perf_again
from cpulab.results import records, run_id
from cpulab_parsers import Invocation

FULL_SHARE_PCT = 99  # starting and stopping a counter costs it a little of its share
LOW_SHARE_PCT = 30
SHORT_WINDOW_S = 2
STORES_LIKE_LOADS = 0.03
REFERENCES_LIKE_LOADS = 0.05


@rule("perf_stat")
def system_wide_counts(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf.dropna(subset=["cycles", "instructions"], how="all")
    for row in records(rows[(rows["scope"] == "system") & rows["cgroup"].isna()]):
        # With the command lost, one IPC is likely to be quoted as a program's; a series is not.
        if is_workload(row) or (row.command is None and row.ipc and row.stamped_s is None):
            measured = "perf counted the whole machine"
            if row.busy_cpus:
                measured += f", about {row.busy_cpus:.1f} busy CPUs"
            elif row.cycles is not None and row.elapsed_s:
                measured += f", {row.cycles / row.elapsed_s / 1e9:.1f} billion cycles a second"
            subject = f"The IPC of {row.ipc:.2f} is" if row.ipc else "The counts are"
            why = f"{subject} of everything that ran, not of one program"
            command = perf_again(row._replace(scope="command"))
            yield warning("system-wide-counts", row, measured, why, command)


@rule("perf_stat")
def multiplexing(evidence: Evidence) -> Iterator[Finding]:
    perf, core = evidence.perf, ["cycles", "instructions"]
    shares = evidence.readings.running_pcts().reindex(perf.index, columns=core)
    shares["least"] = perf["min_running_pct"]
    # On a hybrid CPU a task's time is divided between the types of core, so their shares add up.
    of_task = shares.groupby([perf["period"], perf["modifiers"]], dropna=False)
    shares = of_task.transform("sum", min_count=1)
    rows = perf.assign(least=shares["least"], core=shares[core].min(axis=1))
    too_little = "perf scaled the counts up from too little: count fewer events, for longer"
    for row in records(rows[rows["least"] < FULL_SHARE_PCT].sort_values(["core", "least"])):
        if row.core is not None and row.core < LOW_SHARE_PCT:
            measured = f"Cycles or instructions were counted for only {row.core:.1f}% of the time"
            yield warning("heavy-multiplexing", row, measured, too_little, perf_again(row))
        elif row.elapsed_s is not None and row.elapsed_s < SHORT_WINDOW_S:
            measured = f"A counter ran for only {row.least:.1f}% of {row.elapsed_s:.3g} s"
            yield warning("heavy-multiplexing", row, measured, too_little, perf_again(row))
        else:
            measured = f"A counter ran for {row.least:.1f}% of the time"
            why = "There were more events than counters, so the counts are scaled estimates"
            yield note("multiplexed", row, measured, why, perf_again(row))


@rule("perf_stat")
def hybrid_counts(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    moved = rows.groupby("period")["pmu"].transform("nunique") > 1
    rows = rows[moved & rows["pmu"].notna() & (rows["min_running_pct"] < FULL_SHARE_PCT)]
    why = "perf scales each type of core up to the whole run, so their counts must not be added"
    for row in records(rows.sort_values("min_running_pct")):
        measured = f"The {row.pmu} counters ran for {row.min_running_pct:.2f}% of the time"
        yield note("hybrid-counts", row, measured, why, f"taskset -c 0 {perf_again(row)}")


@rule("perf_stat")
def corrupt_share(evidence: Evidence) -> Iterator[Finding]:
    stat = evidence.data["perf_stat"]
    rows = stat[stat["running_pct"] > CORRUPT_SHARE_PCT].drop_duplicates(RUN)
    why = "perf scaled the count by an impossible share, so no metric uses it"
    for row in records(rows.merge(evidence.perf, on=RUN, suffixes=("", "_of_run"))):
        measured = f"{row.event} is said to have run for {row.running_pct:,.0f}% of the time"
        yield warning("corrupt-share", row, measured, why, perf_again(row))


@rule("perf_stat")
def pid_as_program(evidence: Evidence) -> Iterator[Finding]:
    why = "Only -p attaches to a process, so this command did not count it"
    for row in records(evidence.perf):
        if (pid := " ".join(Invocation.of(row).workload)).isdigit():
            measured = f"perf stat was given {pid} as the program to run"
            command = f"perf stat -e {FEW_EVENTS} -p {pid} -- sleep 10"
            yield warning("pid-as-program", row, measured, why, command)


@rule("perf_stat")
def aliased_events(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf.assign(
        stores=(evidence.readings.ratio("l1d_stores", "l1d_loads") - 1).abs(),
        references=(evidence.readings.ratio("cache_references", "l1d_loads") - 1).abs(),
        line=evidence.readings.line("cache_references"),
    )
    is_alike = (rows["stores"] <= STORES_LIKE_LOADS) & (rows["references"] <= REFERENCES_LIKE_LOADS)
    for row in records(rows[is_alike]):
        yield warning(
            "aliased-events",
            row,
            f"L1-dcache-stores is within {row.stores:.1%} of L1-dcache-loads,"
            f" and cache-references within {row.references:.1%}",
            "They are one L1 counter under three names, so cache-misses is no last-level figure",
            perf_again(row, "instructions,LLC-loads,LLC-load-misses"),
            affects="cache_mpki cache_miss_pct",
        )


@rule("perf_stat")
def miss_rates(evidence: Evidence) -> Iterator[Finding]:
    readings, stat = evidence.readings, evidence.data["perf_stat"]
    blank = stat.loc[stat["value"].isna(), [*RUN, "event"]].drop_duplicates()
    uncounted = {(run_id(r), event.counter) for r in records(blank) if (event := identify(r.event))}
    for unit, [counters, *_] in MISSES.items():
        rows = evidence.perf.assign(
            line=readings.line(counters[0]),
            accesses=readings.total(counters[1]),
            rate=readings.ratio(*counters),
        )
        (misses, accesses), affects = map(perf_name, counters), f"{unit}_miss_pct"
        for row in records(rows.dropna(subset="line").sort_values("rate", ascending=False)):
            was_asked = (run_id(row), counters[1]) in uncounted
            if row.rate and row.rate > 1:
                measured = f"{misses} is {row.rate:.0%} of {accesses}"
                why = "The second does not count all accesses,"
                why += " so use misses per thousand instructions"
                command = perf_again(row, f"instructions,{misses}")
                yield warning("meaningless-ratio", row, measured, why, command, affects=affects)
            elif row.accesses == 0 or (row.accesses is None and was_asked):
                measured = f"{accesses} {'read 0' if row.accesses == 0 else 'was not counted'}"
                why = f"Any rate that perf prints beside {misses} means nothing"
                why += "; this CPU needs other events"
                yield note("missing-denominator", row, measured, why, "perf list", affects=affects)
