"""What a rule reports: one finding for each log, however many of its runs are affected."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from cpulab.results import Result
from cpulab.results.groups import grouped
from cpulab_parsers import cpulists

# A warning puts a number in doubt. A note explains or labels a number that is sound.
SEVERITY = {
    "system-wide-counts": "warning",
    "heavy-multiplexing": "warning",
    "corrupt-share": "warning",
    "aliased-events": "warning",
    "meaningless-ratio": "warning",
    "impossible-load": "warning",
    "unsaturated-run": "warning",
    "stream-add": "warning",
    "small-working-set": "warning",
    "prefetched-latency": "warning",
    "impossible-binding": "warning",
    "pid-as-program": "warning",
    "missing-iterations": "warning",
    "hidden-numa": "warning",
    "mixed-configurations": "warning",
    "remote-memory": "warning",
    "unlike-lat-mem-rd": "warning",
    "unlike-sysbench": "warning",
    "unsteady-run": "warning",
    "irregular-intervals": "warning",
    "copied-log": "warning",
    "failed-run": "warning",
    "shared-machine": "warning",
    "unlike-servers": "warning",
    "clock-differs": "note",
    "multiplexed": "note",
    "hybrid-counts": "note",
    "missing-denominator": "note",
    "unequal-work": "note",
    "stream-latency": "note",
    "unverified-working-set": "note",
    "rising-latency": "note",
    "shared-cores": "note",
    "virtual-topology": "note",
}

Row = Any  # a named tuple of a frame's columns


class Finding(NamedTuple):
    code: str
    severity: str
    machine: str
    source: str
    line: int
    message: str
    config: str | None
    table: str
    run: int | None
    runs: str
    kernel: str | None
    affects: str | None


class Advice(NamedTuple):
    """The three parts of a message."""

    measured: str
    why: str
    command: str


def per_log_of_results(
    code: str, results: Iterable[Result], advise: Callable[[Result], Advice]
) -> Iterator[Finding]:
    """`per_log` for typed results."""
    for table, own in grouped(results, lambda result: result.table).items():
        rows = pd.DataFrame(
            [(*one.setup, one.trial.source, one.run, one.line, one) for one in own],
            columns=["machine", "config", "source", "run", "line", "result"],
        )
        yield from per_log(code, table, rows, lambda row: advise(row.result))


def per_log(
    code: str,
    table: str,
    rows: pd.DataFrame,
    advise: Callable[[Row], Advice],
    *,
    kernel: str | None = None,
    affects: str | None = None,
) -> Iterator[Finding]:
    """A finding for each log among `rows`, worded from its first row: put the worst first.

    `affects` names the columns concerned, where it is not all of them.
    """
    if rows.empty:
        return
    runs_of = defaultdict(set)
    for machine, source, run in rows[["machine", "source", "run"]].itertuples(index=False):
        runs_of[machine, source].add(run)
    for row in rows.drop_duplicates(["machine", "source"]).itertuples(index=False):
        runs = runs_of[row.machine, row.source]
        advice = advise(row)
        others = f" This concerns {len(runs)} runs." if len(runs) > 1 else ""
        yield Finding(
            code=code,
            severity=SEVERITY[code],
            machine=row.machine,
            source=row.source,
            line=int(row.line),
            message=f"{advice.measured}. {advice.why}.{others} Run: {advice.command}",
            config=row.config,
            table=table,
            run=int(row.run) if len(runs) == 1 else None,
            runs=cpulists.render(runs),
            kernel=kernel,
            affects=affects,
        )
