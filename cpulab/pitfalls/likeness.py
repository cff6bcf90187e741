"""Runs on different machines or set-ups that look comparable, and are not."""

from collections.abc import Iterator

from cpulab.data.rows import LABELS, RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Finding, note, rule, warning
from cpulab.pitfalls.remedies import COLLECT, chase_again, perf_again
from cpulab.results import Result, Row, grouped, records
from cpulab.results.runs import with_commands
from cpulab.results.tools.sysbench import STOP_RULE

EQUAL_WORK = 1.25
SAME_DURATION = 1.02

_OF_A_TEST = ("script", "operation", "mode")  # with another of these, it is another test
_CALLED = {
    "order": "The order of loads",
    "stride": "The stride in bytes",
    "prime limit": "The prime limit",
    "block": "The block size in bytes",
    "version": "The version of sysbench",
    STOP_RULE: "The stop rule",
}


@rule("lat_mem_rd")
def unlike_lat_mem_rd(evidence: Evidence) -> Iterator[Finding]:
    why = "Prefetching and TLB misses differ with it, so the latencies do not compare"
    for result, measured in _odd_runs([r for r in evidence.results if r.table == "lat_mem_rd"]):
        yield warning("unlike-lat-mem-rd", result, measured, why, chase_again(result))


@rule("sysbench")
def unlike_sysbench(evidence: Evidence) -> Iterator[Finding]:
    runs = (r for r in evidence.results if r.table == "sysbench" and not r.work.follows)
    tests = grouped(runs, lambda r: (r.work.benchmark, *map(r.work.setting, _OF_A_TEST)))
    why = "The runs did different work, so measure every machine in one way"
    for results in tests.values():
        for result, measured in _odd_runs(results):
            yield warning("unlike-sysbench", result, measured, why, COLLECT)


def _odd_runs(results: list[Result]) -> Iterator[tuple[Result, str]]:
    """The runs of each set-up that never used the setting that most set-ups did, and what differs.

    A set-up may try several values, as long as one of them is the usual one.
    """
    for name, called in _CALLED.items():
        values = {
            r: str(value).removesuffix(" order") for r in results if (value := r.work.setting(name))
        }
        users = {
            value: {r.setup for r in runs} for value, runs in grouped(values, values.get).items()
        }
        most = max(map(len, users.values()), default=0)
        for usual, setups in users.items():
            for result, value in values.items() if len(setups) == most else ():
                if result.setup not in setups:
                    yield (
                        result,
                        f"{called} is {value} here, and {usual} on other machines or set-ups",
                    )


@rule("perf_stat")
def unequal_work(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    rows = rows[(rows["scope"] == "command") & rows["target"].notna() & (rows["instructions"] > 0)]
    # On a hybrid CPU, the type of core that ran the task longest speaks for it.
    rows = rows.sort_values("min_running_pct").drop_duplicates([*RUN, "modifiers"], keep="last")
    command = ["machine", "source", "command_line", "statement"]
    summaries = with_commands(evidence.data, evidence.data["sysbench"])
    events = summaries.groupby(command, as_index=False)["events"].median()
    rows = rows.merge(events.astype({"events": "float64"}), "left", command)
    rows = rows.assign(
        per_event=rows["events"] > 0,
        work=rows["instructions"] / rows["events"].where(rows["events"] > 0, 1),
    )
    alike = ["program", "modifiers", "per_event"]
    rows["work"] = rows.groupby([*alike, *LABELS], dropna=False)["work"].transform("median")
    compared = rows.groupby(alike, dropna=False)
    rows = rows.assign(
        least=compared["work"].transform("min"),
        most=compared["work"].transform("max"),
        time_spread=compared["elapsed_s"].transform("max") / compared["elapsed_s"].transform("min"),
    )
    # A program that runs for a set time does more work on a faster machine.
    is_timed = (rows["time_spread"] < SAME_DURATION) & ~rows["per_event"]
    why = "IPC cannot rank machines that execute different instructions: rank them by time"
    for row in records(rows[(rows["most"] > EQUAL_WORK * rows["least"]) & ~is_timed]):
        unit = "an event" if row.per_event else "a run"
        measured = (
            f"This command took {row.work:.3g} instructions {unit} here, and differs"
            f" {row.most / row.least:.2f}-fold between machines or set-ups"
        )
        yield note("unequal-work", row, measured, why, perf_again(row), affects="ipc instructions")


@rule("collection_servers")
def unlike_servers(evidence: Evidence) -> Iterator[Finding]:
    """The client's output is the same whichever server answered it."""
    served = (result for result in evidence.results if result.server)
    why = "A difference may be the software's: install one version on every machine"
    grep = "grep -r 'cpulab collect: server' ."
    for alike in grouped(served, lambda result: result.work).values():
        names = {result: _series(result.server) for result in alike}
        used = set(names.values())
        for result, name in names.items():
            if others := " and ".join(sorted(used - {name})):
                measured = f"The server was {name} here, and {others} in other logs"
                yield warning(
                    "unlike-servers", result, measured, why, grep, table="runs", subject=name
                )


def _series(server: Row) -> str:
    """The product, and the part of its version that changes only with a feature release."""
    parts = (server.version or "").split(".")[: 1 if server.product == "PostgreSQL" else 2]
    return f"{server.product} {'.'.join(parts)}".strip()
