"""Collections that shared their machine, or that ran a workload on different servers."""

from collections.abc import Iterator

from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import WARNING, Finding, Scope, pitfall
from cpulab.results import Result, Subject, repeats_in, sweep_key
from cpulab.results.groups import grouped
from cpulab.results.runs import records
from cpulab.results.servers import servers_of
from cpulab.results.work import Row

MAX_STOLEN_PCT = 5
MAX_OTHERS_PCT = 5
IDLE_CPUS = 0.2  # what the kernel and a few daemons may take of a small machine
MAX_LOAD = 0.5  # for each CPU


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


@pitfall("unlike-servers", WARNING, "collection_servers")
def unlike_servers(evidence: Evidence) -> Iterator[Finding]:
    """The client's output is the same whichever server answered it."""
    servers = servers_of(evidence.data, evidence.results)
    why = "A difference may be the software's: install one version on every machine"
    for alike in grouped(servers, lambda result: result.work).values():
        names = {result: _series(servers[result]) for result in alike}
        used = set(names.values())
        for result, name in names.items():
            if others := " and ".join(sorted(used - {name})):
                measured = f"The server was {name} here, and {others} in other logs"
                command = "grep -r 'cpulab collect: server' ."
                yield Finding(result, measured, why, command, table="runs", subject=name)


def _series(server: Row) -> str:
    """The product, and the part of its version that changes only with a feature release."""
    parts = (server.version or "").split(".")[: 1 if server.product == "PostgreSQL" else 2]
    return f"{server.product} {'.'.join(parts)}".strip()
