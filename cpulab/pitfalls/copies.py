"""A log that is in the folder twice, and so would pass for a repeat."""

import shlex
from collections.abc import Iterator

import pandas as pd

from cpulab.metrics.machines import LABELS
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log

# Results with so many digits that no two real runs agree on them all.
_RESULTS = {
    "sysbench": ["total_time_s", "events", "latency_max_ms"],
    "stream": ["bandwidth_mb_s"],
    "lat_mem_rd": ["latency_ns"],
    "openssl_speed": ["kb_per_s"],
    "unixbench": ["result"],
    "perf_runs": ["elapsed_s"],
}


def copied_log(evidence: Evidence) -> Iterator[Finding]:
    def advise(row: Row) -> Advice:
        return Advice(
            f"Its results are those of {row.original}, digit for digit",
            "A copy counts as a repeat, and makes a difference look surer than it is: "
            "remove it, or give it a same_as in logs.csv",
            shlex.join(["diff", row.original, row.source]),
        )

    for table, columns in _RESULTS.items():
        rows = evidence.data[table].dropna(subset=columns, how="all")
        rows["digest"] = pd.util.hash_pandas_object(rows[columns], index=False)
        logs = rows.groupby([*LABELS, "source"], sort=False, dropna=False)["digest"].sum()
        logs = logs.reset_index().astype({"source": "str"})
        logs["original"] = logs.groupby([*LABELS, "digest"], dropna=False)["source"].transform(
            "first"
        )
        copies = logs.loc[logs["source"] != logs["original"], ["machine", "source", "original"]]
        yield from per_log("copied-log", table, rows.merge(copies), advise)
