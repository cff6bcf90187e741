"""Runs on different machines or set-ups that look comparable, and are not."""

from collections.abc import Iterator

import pandas as pd

from cpulab.metrics.commands import without_binding
from cpulab.metrics.machines import LABELS, RUN, distinct
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log
from cpulab.pitfalls.remedies import chase_again, perf_again

EQUAL_WORK = 1.25
SAME_DURATION = 1.02


def unlike_lat_mem_rd(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["lat_mem_rd"].drop_duplicates(RUN)
    settings = {
        "The order of loads": rows["random"].map({True: "random (-t)", False: "sequential"}),
        "The stride in bytes": rows["stride_bytes"],
    }

    def advise(row: Row) -> Advice:
        why = "Prefetching and TLB misses differ with it, so the latencies do not compare"
        return Advice(_difference(row), why, chase_again(row))

    return per_log("unlike-lat-mem-rd", "lat_mem_rd", _odd_runs(rows, [], settings), advise)


def unlike_sysbench(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.with_commands(evidence.data["sysbench"]).dropna(subset="test")
    series = rows["version"].astype("str").str.extract(r"^([0-9]+\.[0-9]+)", expand=False)
    settings = {
        "The prime limit": rows["prime_limit"],
        "The block size in bytes": rows["block_bytes"],
        "The version of sysbench": series,
        "The stop rule": _stop_rule(rows, series).where(rows["test"] == "cpu"),
    }

    def advise(row: Row) -> Advice:
        why = "The runs did different work, so measure every machine in one way"
        return Advice(_difference(row), why, "cpulab collect")

    odd = _odd_runs(rows, ["test", "script", "operation", "file_mode"], settings)
    return per_log("unlike-sysbench", "sysbench", odd, advise)


def _stop_rule(rows: pd.DataFrame, series: pd.Series) -> pd.Series:
    """sysbench does not print which limit ended a run, but a count that is reached is exact."""
    option = r"--(?:events|max-requests)[= ]([0-9]+)"
    limit = rows["command"].astype("str").str.extract(option, expand=False).astype("float64")
    limit = limit.mask(limit.isna() & series.str.startswith("0."), 10_000)
    events = rows["events"].astype("float64")
    rule = (events == limit).map({True: "a number of events", False: "a time limit"})
    return rule.where((events == limit) | (events.notna() & rows["command"].notna()))


def _odd_runs(rows: pd.DataFrame, test: list[str], settings: dict[str, pd.Series]) -> pd.DataFrame:
    """The runs of each set-up that never ran a test with the setting that most set-ups used.

    A set-up may try several values, as long as one of them is the usual one.
    """
    tests = distinct(rows, test)[1] if test else 0
    rows = rows.assign(test_id=tests, setup=distinct(rows, LABELS)[1])
    odd = [rows.iloc[:0]]
    for name, values in settings.items():
        known = rows.assign(setting=name, value=values.astype("string")).dropna(subset="value")
        for _, runs in known.groupby("test_id"):
            users = runs.groupby("value")["setup"].nunique()
            for usual in users.index[users == users.max()]:
                have_it = runs.loc[runs["value"] == usual, "setup"]
                odd.append(runs[~runs["setup"].isin(have_it)].assign(usual=usual))
    return pd.concat(odd)


def _difference(row: Row) -> str:
    return f"{row.setting} is {row.value} here, and {row.usual} on other machines or set-ups"


def unequal_work(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.perf
    rows = rows[(rows["scope"] == "command") & rows["target"].notna() & (rows["instructions"] > 0)]
    # On a hybrid CPU, the type of core that ran the task longest speaks for it.
    rows = rows.sort_values("min_running_pct").drop_duplicates([*RUN, "modifiers"], keep="last")
    command = ["machine", "source", "command_line"]
    summaries = evidence.with_commands(evidence.data["sysbench"]).dropna(subset="command_line")
    events = summaries.groupby(command, as_index=False)["events"].median()
    rows = rows.merge(events.astype({"events": "float64"}), "left", command)
    rows = rows.assign(
        program=pd.array([without_binding(target) for target in rows["target"]], "str"),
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
