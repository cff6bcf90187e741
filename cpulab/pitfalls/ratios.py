"""Miss rates that perf prints although they mean nothing."""

from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.metrics.counters import MISSES
from cpulab.metrics.events import Event, identify, perf_name
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log
from cpulab.pitfalls.remedies import perf_again

STORES_LIKE_LOADS = 0.03
REFERENCES_LIKE_LOADS = 0.05


def aliased_events(evidence: Evidence) -> Iterator[Finding]:
    readings = evidence.readings
    rows = evidence.perf.assign(
        stores=(evidence.counted(readings.ratio, "l1d_stores", "l1d_loads") - 1).abs(),
        references=(evidence.counted(readings.ratio, "cache_references", "l1d_loads") - 1).abs(),
        line=evidence.counted(readings.line, "cache_references"),
    )
    rows = rows[
        (rows["stores"] <= STORES_LIKE_LOADS) & (rows["references"] <= REFERENCES_LIKE_LOADS)
    ]

    def advise(row: Row) -> Advice:
        return Advice(
            f"L1-dcache-stores is within {row.stores:.1%} of L1-dcache-loads,"
            f" and cache-references within {row.references:.1%}",
            "They are one L1 counter under three names, so cache-misses is no last-level figure",
            perf_again(row, "instructions,LLC-loads,LLC-load-misses"),
        )

    return per_log("aliased-events", "perf_stat", rows, advise, affects="cache_mpki cache_miss_pct")


def meaningless_ratios(evidence: Evidence) -> Iterator[Finding]:
    readings = evidence.readings
    for unit, [(misses, accesses), *_] in MISSES.items():
        rows = evidence.perf.assign(
            misses=perf_name(misses),
            accesses=perf_name(accesses),
            rate=evidence.counted(readings.ratio, misses, accesses),
            line=evidence.counted(readings.line, misses),
        )
        rows = rows[rows["rate"] > 1].sort_values("rate", ascending=False)
        yield from per_log(
            "meaningless-ratio", "perf_stat", rows, _not_a_rate, affects=f"{unit}_miss_pct"
        )


def _not_a_rate(row: Row) -> Advice:
    return Advice(
        f"{row.misses} is {row.rate:.0%} of {row.accesses}",
        "The second does not count all accesses, so use misses per thousand instructions",
        perf_again(row, f"instructions,{row.misses}"),
    )


def missing_denominators(evidence: Evidence) -> Iterator[Finding]:
    readings, stat = evidence.readings, evidence.data["perf_stat"]
    blank = stat.loc[stat["value"].isna(), [*RUN, "event"]].drop_duplicates()
    counters = [(identify(printed) or Event("")).counter for printed in blank["event"]]
    blank = blank.assign(counter=pd.Series(counters, blank.index, "str"))
    runs = pd.MultiIndex.from_frame(evidence.perf[RUN])
    for unit, [(misses, accesses), *_] in MISSES.items():
        total = evidence.counted(readings.total, accesses)
        asked_for = runs.isin(
            pd.MultiIndex.from_frame(blank.loc[blank["counter"] == accesses, RUN])
        )
        rows = evidence.perf.assign(
            misses=perf_name(misses),
            accesses=perf_name(accesses),
            total=total,
            line=evidence.counted(readings.line, misses),
        )
        rows = rows[rows["line"].notna() & ((total == 0) | (total.isna() & asked_for))]
        yield from per_log(
            "missing-denominator", "perf_stat", rows, _no_divisor, affects=f"{unit}_miss_pct"
        )


def _no_divisor(row: Row) -> Advice:
    return Advice(
        f"{row.accesses} {'read 0' if row.total == 0 else 'was not counted'}",
        f"Any rate that perf prints beside {row.misses} means nothing; this CPU needs other events",
        "perf list",
    )
