"""Runs on different machines or set-ups that look comparable, and are not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from cpulab.data.rows import LABELS, RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log, per_log_of_results
from cpulab.pitfalls.remedies import chase_again, perf_again
from cpulab.results import Result, Setup
from cpulab.results.groups import grouped
from cpulab.results.runs import records, with_commands
from cpulab.results.tools.timers import perf_program

EQUAL_WORK = 1.25
SAME_DURATION = 1.02


def unlike_lat_mem_rd(evidence: Evidence) -> Iterator[Finding]:
    curves = [result for result in evidence.results if result.table == "lat_mem_rd"]
    odd = _odd_runs(curves, {"order": "The order of loads", "stride": "The stride in bytes"})

    def advise(result: Result) -> Advice:
        why = "Prefetching and TLB misses differ with it, so the latencies do not compare"
        return Advice(odd[result], why, chase_again(result))

    return per_log_of_results("unlike-lat-mem-rd", odd, advise)


def unlike_sysbench(evidence: Evidence) -> Iterator[Finding]:
    settings = {
        "prime limit": "The prime limit",
        "block": "The block size in bytes",
        "version": "The version of sysbench",
        "stopped by": "The stop rule",
    }
    tests = grouped(
        (result for result in evidence.results if result.table == "sysbench"),
        lambda one: (one.work.benchmark, *map(one.work.setting, ("script", "operation", "mode"))),
    )
    odd = {one: text for own in tests.values() for one, text in _odd_runs(own, settings).items()}

    def advise(result: Result) -> Advice:
        why = "The runs did different work, so measure every machine in one way"
        return Advice(odd[result], why, "cpulab collect")

    return per_log_of_results("unlike-sysbench", odd, advise)


def _odd_runs(results: Sequence[Result], settings: Mapping[str, str]) -> dict[Result, str]:
    """The runs of each set-up that never used the setting that most set-ups did, and what differs.

    A set-up may try several values, as long as one of them is the usual one.
    """
    odd: dict[Result, str] = {}
    for name, called in settings.items():
        stated = {one: value for one in results if (value := one.work.setting(name)) is not None}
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
    rows = rows[(rows["most"] > EQUAL_WORK * rows["least"]) & ~is_timed]

    def advise(row: Row) -> Advice:
        unit = "an event" if row.per_event else "a run"
        return Advice(
            f"This command took {row.work:.3g} instructions {unit} here, and differs"
            f" {row.most / row.least:.2f}-fold between machines or set-ups",
            "IPC cannot rank machines that execute different instructions: rank them by time",
            perf_again(row),
        )

    return per_log("unequal-work", "perf_stat", rows, advise, affects="ipc instructions")
