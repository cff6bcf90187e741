"""Collections that shared their machine, or that ran a workload on different servers."""

from collections.abc import Iterator

import pandas as pd

from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, per_log
from cpulab.results import Result, Subject, repeats_in, sweep_key
from cpulab.results.groups import grouped
from cpulab.results.runs import records
from cpulab.results.servers import servers_of
from cpulab.results.work import Row

MAX_STOLEN_PCT = 5
MAX_OTHERS_PCT = 5
IDLE_CPUS = 0.2  # what the kernel and a few daemons may take of a small machine
MAX_LOAD = 0.5  # for each CPU

_WATCH = "vmstat 1 5"


def shared_machine(evidence: Evidence) -> Iterator[Finding]:
    logs = grouped(evidence.results, lambda one: one.run_id[:2])
    signs = {log: found for log, own in logs.items() if (found := _slower_on_two_cores(own))}
    for row in records(evidence.data["collection_sharing"]):
        if sign := _others_at_work(row):
            signs[row.machine, row.source] = sign, row.line
    for log, (sign, line) in signs.items():
        advice = Advice(
            sign,
            "The machine was shared, so its results are too low and too noisy:"
            " collect again when it is idle, with id near 100 and st at 0",
            _WATCH,
        )
        yield from _about("shared-machine", logs.get(log, []), advice, line)


def _about(code: str, results: list[Result], advice: Advice, line: int) -> Iterator[Finding]:
    """One finding about some results of one log, whichever tables they came from."""
    rows = pd.DataFrame(
        [(*one.setup, one.trial.source, one.run, line) for one in results],
        columns=["machine", "config", "source", "run", "line"],
    )
    return per_log(code, "runs", rows, lambda _: advice)


def _others_at_work(row: Row) -> str | None:
    if row.others_pct is None:
        # The load average is only a last resort: it still holds the collection before this one.
        is_loaded = row.load is not None and row.load > max(1, MAX_LOAD * row.cpu_count)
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
        one
        for one in results
        if one.work.subject is Subject.PRIMES and one.placement.cores == one.placement.threads
    )
    for ladder in grouped(repeats_in(computing), lambda one: sweep_key(one.first)).values():
        rungs = {one.first.placement.threads: one for one in ladder}
        if 1 in rungs and 2 in rungs and 0 < rungs[2].median < rungs[1].median:
            share = rungs[2].median / rungs[1].median
            return f"Two cores together did {share:.0%} of the work of one", rungs[2].first.line
    return None


def unlike_servers(evidence: Evidence) -> Iterator[Finding]:
    """The client's output is the same whichever server answered it."""
    names = {one: _series(row) for one, row in servers_of(evidence.data, evidence.results).items()}
    of_work = grouped(names, lambda one: one.work)
    used = {work: {names[one] for one in own} for work, own in of_work.items()}
    mixed = (one for one in names if len(used[one.work]) > 1)
    for (_, name), own in grouped(mixed, lambda one: (one.run_id[:2], names[one])).items():
        others = " and ".join(sorted(used[own[0].work] - {name}))
        advice = Advice(
            f"The server was {name} here, and {others} in other logs",
            "A difference may be the software's: install one version on every machine",
            "grep -r 'cpulab collect: server' .",
        )
        yield from _about("unlike-servers", own, advice, own[0].line)


def _series(server: Row) -> str:
    """The product, and the part of its version that changes only with a feature release."""
    parts = (server.version or "").split(".")[: 1 if server.product == "PostgreSQL" else 2]
    return f"{server.product} {'.'.join(parts)}".strip()
