"""perf's metrics: IPC, clock, load and misses."""

import pandas as pd

from cpulab import pitfalls
from cpulab.report import words
from cpulab.report.blocks import Gap, Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results.runs import records, with_commands
from cpulab.results.tools.timers import perf_program
from cpulab.results.work import Row

_SPEED = {"elapsed_s": "Elapsed (s)", "ipc": "IPC", "ghz": "Clock (GHz)", "busy_cpus": "Busy CPUs"}
_MISSES = {
    **{"branch_miss_pct": "Branch misses (%)", "l1d_mpki": "L1d MPKI", "l1i_mpki": "L1i MPKI"},
    **{"llc_mpki": "LLC MPKI", "cache_mpki": "Cache MPKI", "dtlb_mpki": "dTLB MPKI"},
    **{"itlb_mpki": "iTLB MPKI", "frontend_stall_pct": "Front-end stalls (%)"},
    "backend_stall_pct": "Back-end stalls (%)",
}
_SCOPES = {"system": "whole system", "cpus": "CPUs", "process": "process", "thread": "thread"}
_LEADING = {"setup": "Set-up", "counted": "Counted", "n": "Runs"}
_TRAILING = {"flags": "Flags", "where": "Source"}


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("Hardware counters")
    if analysis.counters["ipc"].isna().all():
        needs = "perf stat with cycles and instructions, which most virtual machines lack"
        command = "perf stat -e task-clock,cycles,instructions,branch-misses -- sysbench cpu run"
        section.gaps.append(Gap("Hardware counters", needs, command))
    if analysis.counters[["ipc", "busy_cpus", *_MISSES]].isna().all(axis=None):
        return section
    if (rows := _medians(analysis)).empty:
        return section
    section.intro = (
        "IPC is instructions per cycle. It explains a difference in speed, and ranks machines only"
        " where they execute the same instructions."
    )
    if rows["ipc"].isna().all():
        section.title, section.intro = "perf stat", "These runs counted no cycles or instructions."
    misses = rows.dropna(subset=list(_MISSES), how="all")
    shown = _SPEED | _MISSES if misses[list(_MISSES)].notna().any().sum() <= 2 else _SPEED
    table = words.headed(rows, _LEADING | shown | _TRAILING)
    title = "Medians of perf's metrics"
    section.blocks.append(Table("perf-metrics", title, table, folded=len(table) > 12))
    if shown is _SPEED:
        table = words.headed(misses, _LEADING | _MISSES | _TRAILING)
        note = "MPKI is misses per thousand instructions."
        section.blocks.append(
            Table("perf-misses", "Misses and stalls", table, note, len(table) > 12)
        )
    return section


def _medians(analysis: LabelledAnalysis) -> pd.DataFrame:
    runs = pitfalls.beside(analysis.counters, analysis.found, table="perf_stat")
    runs = with_commands(analysis.data, runs)
    runs = runs[runs["failure"].isna()]
    described = list(records(runs))
    runs["counted"] = [_what_was_counted(run) for run in described]
    # Only a program's runs are known to do the same work twice.
    runs["alone"] = [
        None if run.scope == "command" else f"{run.source} {run.run}" for run in described
    ]
    keys = ["machine", "config", "counted", "cpus", "cpu_nodes", "mem_nodes", "alone"]
    medians = runs.groupby(keys, dropna=False, sort=False, as_index=False).agg(
        n=("run", "size"),
        flags=("flags", words.joined_flags),
        source=("source", "first"),
        line=("line", "first"),
        **{column: (column, "median") for column in _SPEED | _MISSES},
    )
    medians = medians.round(dict.fromkeys(_SPEED | _MISSES, 2))
    rows = analysis.in_order(medians).sort_values("counted", kind="stable")
    return rows.assign(counted=rows["counted"].map(lambda text: words.shortened(text, 100)))


def _what_was_counted(run: Row) -> str:
    program = perf_program(run)
    if run.scope in _SCOPES:
        target = run.target if run.scope != "system" else None
        program = " ".join(
            filter(None, (_SCOPES[run.scope], target, program and f"during {program}"))
        )
    confined = (run.pmu, run.modifiers and f":{run.modifiers}", run.cgroup)
    return ", ".join(filter(None, (program or "not stated", *confined)))
