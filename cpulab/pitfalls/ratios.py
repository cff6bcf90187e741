"""Miss rates that perf prints although they mean nothing."""

from collections.abc import Iterator

from cpulab.data.rows import RUN
from cpulab.metrics.counters import MISSES
from cpulab.metrics.events import identify, perf_name
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import NOTE, WARNING, Finding, pitfall
from cpulab.pitfalls.remedies import perf_again
from cpulab.results.runs import records

STORES_LIKE_LOADS = 0.03
REFERENCES_LIKE_LOADS = 0.05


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
