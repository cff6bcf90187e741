"""Which `perf stat` run counted which benchmark, and its counts as rates and per operation."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from cpulab import metrics
from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.metrics.counters import MISSES
from cpulab.results import Result, Subject, Work, grouped, repeat_key
from cpulab.results.copies import RunId
from cpulab.results.runs import records, rows_of, run_id
from cpulab.results.work import Row
from cpulab_parsers import Invocation

_SYSTEM_WIDE = ("system", "cpus")
_DURATIONS = ("total_time_s", "duration_s")  # of a benchmark, in its own table
_A_MINUTE = "tpmC"


@dataclass(frozen=True)
class Counts:
    """What perf counted during one run of a benchmark. What it did not count is NaN."""

    result: Result
    perf: Row
    # busy_cpus, clock and ipc; and per operation, instructions, misses, stalls and context switches
    figures: dict[str, float]

    @property
    def coverage(self) -> tuple[bool, str | None]:
        """Two counts compare only if both, or neither, cover the whole machine or the kernel."""
        return self.perf.scope in _SYSTEM_WIDE, self.perf.modifiers


def counts_of(data: Dataset, results: Iterable[Result]) -> list[Counts]:
    """The counts of each benchmark run that perf wrapped, or whose server perf watched."""
    if data["perf_stat"].empty:
        return []
    logs = grouped(_single_rates(results), lambda result: result.run_id[:2])
    commands = {run_id(row): row for row in records(data["runs"])}
    switches = _context_switches(data)
    durations = _durations(data, {result.table for log in logs.values() for result in log})
    counts = []
    for log, perfs in grouped(_perf_runs(data), lambda row: run_id(row)[:2]).items():
        for perf, result in _pairs(perfs, logs.get(log, []), commands):
            events = switches.get(run_id(perf), math.nan)
            counts.append(_counts(perf, result, events, durations.get(result.run_id)))
    return counts


def can_be_counted(result: Result) -> bool:
    """Whether running the result's command under perf could explain it."""
    has_command = result.program or result.work.setting("command")
    return bool(has_command) and _is_rate(result.work) and not result.work.subject.is_memory


def _is_rate(work: Work) -> bool:
    """Whether a result is a throughput or the time of a whole run: not a latency or a score."""
    return work.unit.endswith("/s") or work.unit in ("s", _A_MINUTE)


def _single_rates(results: Iterable[Result]) -> Iterator[Result]:
    """The main result of each run that did one thing. Counts over several tests explain none."""
    rates = (result for result in results if _is_rate(result.work) and not result.work.follows)
    for run in grouped(rates, lambda result: result.run_id).values():
        if len({(result.line, result.work.settings) for result in run}) == 1 and run[0].value > 0:
            yield run[0]


def _perf_runs(data: Dataset) -> Iterator[Row]:
    rows = metrics.perf(data)
    # A hybrid CPU has a row for each type of core. They share their load, and nothing else.
    is_split = rows.duplicated(RUN, keep=False)
    rows.loc[is_split, ["instructions", "cycles", "ipc", "ghz"]] = math.nan
    return rows_of(data, rows[rows["elapsed_s"] > 0].drop_duplicates(RUN))


def _pairs(
    perfs: list[Row], results: list[Result], commands: dict[RunId, Row]
) -> Iterator[tuple[Row, Result]]:
    """Pair the runs of one log. Where it is not plain what perf counted, it pairs with nothing."""
    on_line = grouped(results, lambda result: commands[result.run_id].command_line)
    watching, taken = [], set()
    for perf in perfs:
        beside = on_line.get(perf.command_line, []) if perf.command_line else []
        if perf.scope == "command":
            beside = [
                result
                for result in beside
                if commands[result.run_id].statement in (None, perf.statement)
            ]
        timed = [result for result in beside or results if result.run == perf.run]  # by perf
        wrapped = timed or _wrapped(perf, perfs, beside)
        if wrapped:
            taken.update(wrapped)
            yield from ((perf, result) for result in wrapped if _explains(perf, result))
        elif perf.scope != "command" and Invocation.of(perf).workload[:1] in ((), ("sleep",)):
            watching.append(perf)
    services = [
        result for result in results if result.work.subject.is_workload and result not in taken
    ]
    yield from _watched(watching, [result for result in services if result.work.unit != "s"])


def _wrapped(perf: Row, perfs: list[Row], beside: list[Result]) -> list[Result]:
    """The runs of a line that one perf ran: those since the report before, as it prints last."""
    earlier = [p.run for p in perfs if p.command_line == perf.command_line and p.run < perf.run]
    inside = [result for result in beside if max(earlier, default=-1) < result.run < perf.run]
    if not inside:  # with -I, it begins to print first
        inside = [result for result in beside if result.run == perf.run + 1]
    return inside if len(set(map(repeat_key, inside))) == 1 else []


def _explains(perf: Row, result: Result) -> bool:
    """A service is its server's work, and not its client's. One thread is not the whole system."""
    if result.work.subject is Subject.SERVICE:
        return perf.scope not in ("command", None)
    return perf.scope not in _SYSTEM_WIDE or result.placement.whole_machine


def _watched(perfs: list[Row], results: list[Result]) -> Iterator[tuple[Row, Result]]:
    """Separate commands: the runs must all be alike, or take turns with perf's."""
    if not (perfs and results):
        return
    order = sorted(
        [(perf.run, True) for perf in perfs] + [(result.run, False) for result in results]
    )
    if len(perfs) == len(results) and all(a[1] != b[1] for a, b in pairwise(order)):
        yield from zip(perfs, sorted(results, key=lambda result: result.run), strict=True)
    elif len(set(map(repeat_key, results))) == 1:
        for result in results:
            yield min(perfs, key=lambda perf: abs(perf.run - result.run)), result


def _counts(perf: Row, result: Result, switches: float, duration_s: float | None) -> Counts:
    """Rates are set against each other, since perf's window need not be the benchmark's."""
    window_s = perf.elapsed_s
    if perf.scope != "command" and duration_s and duration_s < window_s:
        window_s = duration_s  # the server was idle for the rest of perf's window
    rate = result.value if result.work.better == "higher" else 1 / result.value
    operations = rate * window_s / (60 if result.work.unit == _A_MINUTE else 1)
    instructions, cycles = _number(perf.instructions), _number(perf.cycles)
    totals = {"instructions": instructions, "context_switches": switches}
    for unit in MISSES:
        totals[f"{unit}_misses"] = _number(getattr(perf, f"{unit}_mpki")) * instructions / 1000
    for end in ("frontend", "backend"):
        totals[f"{end}_stalls"] = _number(getattr(perf, f"{end}_stall_pct")) * cycles / 100
    # User cycles over all of a server's time say how much of it was in the kernel, not its clock.
    is_clock = perf.scope == "command" or perf.ghz_basis != "task-clock:u"
    figures = {
        "busy_cpus": _number(perf.busy_cpus) * perf.elapsed_s / window_s,
        "clock": _number(perf.ghz) if is_clock else math.nan,
        "ipc": _number(perf.ipc),
    }
    return Counts(result, perf, figures | {name: n / operations for name, n in totals.items()})


def _number(value: float | None) -> float:
    return value or math.nan


def _context_switches(data: Dataset) -> dict[RunId, float]:
    stat = data["perf_stat"]
    stat = stat[stat["event"].isin(["context-switches", "cs"])]
    # The rows that `-I --summary` adds have no time stamp, and repeat the intervals.
    is_timed = stat["time_s"].notna()
    stat = stat[is_timed | ~is_timed.groupby([stat[key] for key in RUN]).transform("any")]
    totals = stat.groupby(RUN)["value"].sum()
    return totals[totals > 0].to_dict()


def _durations(data: Dataset, tables: Iterable[str]) -> dict[RunId, float]:
    durations: dict[RunId, float] = {}
    for table in map(data.__getitem__, tables):
        for column in table.columns.intersection(pd.Index(_DURATIONS)):
            durations |= table.dropna(subset=column).set_index(RUN)[column].to_dict()
    return durations
