"""The public frame with a row for each set-up. docs/article.md lists its columns."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from cpulab.compare import counters, wording
from cpulab.compare.analysis import Analysis
from cpulab.compare.comparisons import Comparison
from cpulab.data.dataset import Dataset
from cpulab.results import Case, Memory, Repeats, Setup, Subject, grouped
from cpulab.text import join, phrase

_COUNTS = ["sockets", "cores", "threads_per_core", "logical_cpus", "numa_nodes", "memory_gib"]
_NAMES = ["model_name", "architecture", "hypervisor"]
_INPUTS = ("elapsed_s", "performance", "rt_ns", "throughput")
_ABOUT = {"": "float64", "_test": object, "_unit": "str", "_flags": "str", "_source": "str"}
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(["setup", "machine", "config", "name", *_NAMES], "str"),
    **dict.fromkeys(_COUNTS, "Int64"),
    **dict.fromkeys(["l1_kib", "l2_kib", "l3_kib", "issue_width", "nominal_ghz", "ghz"], "float64"),
    **{"ghz_basis": "str", "ipc": "float64", "instructions": "float64"},
    **{name + suffix: dtype for name in _INPUTS for suffix, dtype in _ABOUT.items()},
}

Input = tuple[float, str, str, str, str]  # a measurement for a model, in the order of `_ABOUT`


def setups(data: Dataset) -> pd.DataFrame:
    """One row for each set-up: its topology, its clock, and the inputs of the three models.

    `elapsed_s`, `performance`, `rt_ns` and `throughput` each hold one test, the one that most
    machines ran, and are null for a set-up that did not run it in that way. Each has columns such
    as `rt_ns_test`, `rt_ns_unit`, `rt_ns_flags` and `rt_ns_source` beside it.
    """
    return of_analysis(Analysis(data))


def of_analysis(analysis: Analysis) -> pd.DataFrame:
    rankings = dict.fromkeys([*analysis.hosts.leading, *analysis.hosts.rankings])
    usable = [entry for r in rankings if not r.case.alone for entry in r.comparisons]
    speeds = [entry for entry in usable if _is_speed(entry.case)]
    local = (entry for entry in usable if entry.case.position.memory is Memory.LOCAL)
    whole = (entry for entry in speeds if entry.uses_the_machine)
    inputs = {
        "performance": _widest(entry for entry in speeds if entry.case.position.threads == 1),
        "rt_ns": _widest(entry for entry in local if entry.case.work.subject is Subject.LATENCY),
        "throughput": _widest(entry for entry in whole if not entry.repeats.first.usable_cores),
    }
    runs = counters.runs(analysis.data, analysis.pitfalls)
    return frame(analysis.data, analysis.setups, inputs, runs, runs)


def frame(
    data: Dataset,
    wanted: Iterable[Setup],
    inputs: Mapping[str, Mapping[Setup, Input]],
    runs: pd.DataFrame,
    timeable: pd.DataFrame,
) -> pd.DataFrame:
    """The rows of these set-ups, with the time model's inputs from the `timeable` of the `runs`."""
    timed = counters.timed(timeable)
    sound = runs[(runs["scope"] == "command") & (runs["ghz_basis"] != "elapsed")]
    clocks = timed["ghz"].combine_first(sound.groupby("setup")["ghz"].median()).dropna()
    rows = []
    for setup in wanted:
        row = _described(data, setup, clocks.get(str(setup)))
        known = {name: column[setup] for name, column in inputs.items() if setup in column}
        if str(setup) in timed.index:
            run = timed.loc[str(setup)]
            row |= {"ipc": run["ipc"], "instructions": run["instructions"]}
            source = f"{run.source}:{run.line}"
            known["elapsed_s"] = run.elapsed_s, run.program, "s", run.speed_flags, source
        for name, measured in known.items():
            row |= {name + suffix: cell for suffix, cell in zip(_ABOUT, measured, strict=True)}
        rows.append(row)
    return pd.DataFrame(rows, columns=list(_COLUMNS), dtype=object).astype(_COLUMNS)


def measured(repeats: Repeats, value: float, test: str, unit: str) -> Input:
    """An input with the flags and the first line of these runs."""
    source = f"{repeats.first.trial.source}:{repeats.first.line}"
    return value, test, unit, wording.flags(repeats.flags), source


def _described(data: Dataset, setup: Setup, counted_ghz: float | None) -> dict[str, Any]:
    stated = data.machines.reindex([setup.machine]).astype(object).iloc[0].dropna()
    row = {"setup": str(setup), **setup._asdict(), **stated.filter(["issue_width", "nominal_ghz"])}
    row["name"] = join(", ", (stated.get("display_name", setup.machine), setup.config))
    clocks = {"perf": counted_ghz, "label": stated.get("nominal_ghz")}
    if topology := data.topology(*setup):
        row |= {name: getattr(topology, name) for name in _NAMES + _COUNTS}
        row |= {f"{level.lower()}_kib": kib for level, kib in topology.cache_kib.items()}
        clocks["snapshot"] = topology.mhz and topology.mhz / 1000
        # In a virtual machine, newer versions of lscpu show no other trace of the clock.
        is_x86 = topology.architecture == "x86_64"
        clocks["BogoMIPS"] = is_x86 and topology.bogomips and topology.bogomips / 2000
        clocks["maximum"] = topology.max_mhz and topology.max_mhz / 1000
    basis = next(filter(clocks.get, clocks), None)
    return row | {"ghz": basis and clocks[basis], "ghz_basis": basis}


def _is_speed(case: Case) -> bool:
    work = case.work
    is_cpu_bound = work.subject.is_compute or work.subject.is_workload
    return is_cpu_bound and work.better == "higher" and not work.rate


def _widest(comparisons: Iterable[Comparison]) -> dict[Setup, Input]:
    """The results of the case that most machines ran; in a tie, of the first."""
    cases = grouped((c for c in comparisons if c.repeats.median > 0), lambda entry: entry.case)
    widest = max(cases.values(), key=lambda row: len({c.setup.machine for c in row}), default=[])
    return {entry.setup: _as_input(entry.repeats, entry.case) for entry in widest}


def _as_input(repeats: Repeats, case: Case) -> Input:
    test = join(", ", (phrase(wording.name(case)), *wording.parameters(case)))
    return measured(repeats, repeats.median, test, case.work.unit)
