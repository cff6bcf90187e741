"""perf's metrics: IPC, clock, load and misses."""

import pandas as pd

from cpulab.compare import counters
from cpulab.report import words
from cpulab.report.blocks import Gap, Heading, Parts, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import records
from cpulab.results.work import Row
from cpulab.text import join, tr

_SCOPES = {"system": "the whole system", "cpus": "CPUs {target}"}
_SCOPES |= {"process": "process {target}", "thread": "thread {target}"}
_COMMAND = "perf stat -e task-clock,cycles,instructions,branch-misses -- sysbench cpu run"
_INTRO = (
    "IPC is instructions per cycle. It explains a difference in speed, and ranks machines only"
    " where they execute the same instructions."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    rows = analysis.in_order(counters.medians(counters.runs(analysis.data, analysis.pitfalls)))
    if rows["ipc"].isna().all():
        yield Heading("perf stat", "These runs counted no cycles or instructions.")
        needs = "perf stat with cycles and instructions, which most virtual machines lack"
        yield Gap("Hardware counters", needs, _COMMAND)
    else:
        yield Heading("Hardware counters", _INTRO)
    rows["counted"] = pd.Series(map(_counted, records(rows)), rows.index, object)
    rows = rows.sort_values("program", key=lambda names: names.astype("str"), kind="stable")
    speeds = rows.assign(flags=rows["speed_flags"])
    columns = f"setup counted n {' '.join(counters.SPEED)} flags where"
    yield table("perf-metrics", "Medians of perf's metrics", speeds, columns)
    misses = rows.dropna(subset=counters.MISSES, how="all")
    columns = f"setup counted {' '.join(counters.MISSES)} flags where"
    note = "MPKI is misses per thousand instructions."
    yield table("perf-misses", "Misses and stalls", misses, columns, note=note)


def _counted(run: Row) -> str:
    counted = run.program and words.shortened(run.program, 100)
    if run.scope in _SCOPES:
        scope = tr(_SCOPES[run.scope], target=run.target or "")
        counted = tr("{scope} during {program}", scope=scope, program=counted) if counted else scope
    confined = (run.pmu, run.modifiers and f":{run.modifiers}", run.cgroup)
    return join(", ", (counted or tr("not stated"), *confined))
