"""Runs on different machines or set-ups that look comparable, and are not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from cpulab.data.rows import LABELS, RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import NOTE, WARNING, Finding, pitfall
from cpulab.pitfalls.remedies import COLLECT, chase_again, perf_again
from cpulab.results import Result, Setup
from cpulab.results.groups import grouped
from cpulab.results.runs import records, with_commands
from cpulab.results.servers import servers_of
from cpulab.results.tools.sysbench import STOP_RULE
from cpulab.results.tools.timers import perf_program
from cpulab.results.work import Row

EQUAL_WORK = 1.25
SAME_DURATION = 1.02


@pitfall("unlike-lat-mem-rd", WARNING, "lat_mem_rd")
def unlike_lat_mem_rd(evidence: Evidence) -> Iterator[Finding]:
    curves = evidence.with_results(evidence.data["lat_mem_rd"].drop_duplicates(RUN))
    curves["order"] = curves["random"].map({True: "random", False: "sequential"})
    settings = {"order": "The order of loads", "stride_bytes": "The stride in bytes"}
    why = "Prefetching and TLB misses differ with it, so the latencies do not compare"
    for result, measured in _odd_runs(list(records(curves)), settings).items():
        yield Finding(result, measured, why, chase_again(evidence, result))


@pitfall("unlike-sysbench", WARNING, "sysbench")
def unlike_sysbench(evidence: Evidence) -> Iterator[Finding]:
    runs = evidence.with_results(evidence.data["sysbench"])
    runs["release"] = runs["version"].astype("str").str.extract(r"^(\d+\.\d+)")
    runs["stop_rule"] = [result.work.setting(STOP_RULE) for result in runs["result"]]
    settings = {
        "prime_limit": "The prime limit",
        "block_bytes": "The block size in bytes",
        "release": "The version of sysbench",
        "stop_rule": "The stop rule",
    }
    tests = grouped(
        records(runs),
        lambda row: (row.result.work.benchmark, row.script, row.operation, row.file_mode),
    )
    why = "The runs did different work, so measure every machine in one way"
    for rows in tests.values():
        for result, measured in _odd_runs(rows, settings).items():
            yield Finding(result, measured, why, COLLECT)


def _odd_runs(rows: Sequence[Row], settings: Mapping[str, str]) -> dict[Result, str]:
    """The runs of each set-up that never used the setting that most set-ups did, and what differs.

    A set-up may try several values, as long as one of them is the usual one.
    """
    odd: dict[Result, str] = {}
    for column, called in settings.items():
        stated = {row.result: value for row in rows if (value := getattr(row, column))}
        users: dict[object, set[Setup]] = defaultdict(set)
        for result, value in stated.items():
            users[value].add(result.setup)
        most = max(map(len, users.values()), default=0)
        for usual, setups in users.items():
            for result, value in stated.items() if len(setups) == most else ():
                if result.setup not in setups:
                    text = f"{called} is {value} here, and {usual} on other machines or set-ups"
                    odd.setdefault(result, text)
    return odd


@pitfall("unequal-work", NOTE, "perf_stat")
def unequal_work(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    rows = rows[(rows["scope"] == "command") & rows["target"].notna() & (rows["instructions"] > 0)]
    # On a hybrid CPU, the type of core that ran the task longest speaks for it.
    rows = rows.sort_values("min_running_pct").drop_duplicates([*RUN, "modifiers"], keep="last")
    command = ["machine", "source", "command_line", "statement"]
    summaries = with_commands(evidence.data, evidence.data["sysbench"]).dropna(
        subset="command_line"
    )
    events = summaries.groupby(command, as_index=False)["events"].median()
    rows = rows.merge(events.astype({"events": "float64"}), "left", command)
    rows = rows.assign(
        program=pd.array([perf_program(run) for run in records(rows)], "str"),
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
    for row in rows[(rows["most"] > EQUAL_WORK * rows["least"]) & ~is_timed].itertuples():
        unit = "an event" if row.per_event else "a run"
        measured = (
            f"This command took {row.work:.3g} instructions {unit} here, and differs"
            f" {row.most / row.least:.2f}-fold between machines or set-ups"
        )
        yield Finding(row, measured, why, perf_again(row), affects="ipc instructions")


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
