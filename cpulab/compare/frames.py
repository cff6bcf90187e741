"""Results and standings as the public frames, `measurements` and `versus`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from cpulab.compare import setups, standings, statistics, wording
from cpulab.compare.standings import BASELINE, BETTER, MIN_EFFECT_PCT, WORSE, Standing
from cpulab.data.dataset import Dataset
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.flags import flagged
from cpulab.pitfalls.rules import find_in
from cpulab.results import Extent, Result, Subject, by_case, gather, repeats_in

_MEASUREMENTS = {
    **dict.fromkeys(["machine", "config", "benchmark", "parameters", "placement", "memory"], "str"),
    **{"value": "float64", "unit": "str", "better": "str", "threads": "Int64", "cores": "Int64"},
    **{"whole_machine": "bool", "all_cores": "bool"},
    **{"working_set_mib": "float64", "beyond_cache": "bool"},
    **{"binding": "str", "cpu_node": "Int64", "mem_node": "Int64", "version": "str"},
    **{"environment": "str", "headline": "bool", "obstacle": "str", "flags": "str"},
    **{"table": "str", "source": "str", "line": "int64", "run": "int64"},
}
_VERSUS = {
    **{"result": "int64", "benchmark": "str", "parameters": "str", "placement": "str"},
    **{"machine": "str", "config": "str", "n": "int64", "median": "float64", "unit": "str"},
    **{"better": "str", "low": "float64", "high": "float64", "confidence": "float64"},
    **{"baseline": "str", "ratio": "float64", "ratio_low": "float64", "ratio_high": "float64"},
    **{"speedup": "float64", "p_value": "float64", "verdict": "str", "runs_needed": "Int64"},
    **{"reason": "str", "note": "str", "flags": "str", "threads": "Int64", "cores": "Int64"},
    **{"per_core": "float64", "per_core_ratio": "float64", "per_core_verdict": "str"},
    **{"per_price": "float64", "per_price_ratio": "float64", "per_price_verdict": "str"},
    **{"headline": "bool", "binding": "str", "table": "str", "source": "str", "line": "int64"},
    **{"lines": "str", "files": "int64", "method": "str", "tested": "str"},
    **{"p_adjusted": "float64", "conclusion": "str"},
}


def measurements(data: Dataset, *, found: pd.DataFrame | None = None) -> pd.DataFrame:
    """One row for each result of each run, with all that decides whether two are alike.

    `benchmark` and `parameters` say what work was done; `placement` and `memory` say where, in
    words that hold for any machine, and `binding` in this machine's numbers. `better` is "higher"
    or "lower". `obstacle` says why a result can be neither pooled nor compared. `flags` holds the
    codes of its warnings; pass `found` if you already have `pitfalls.find(data)`. Runs that failed,
    and copies of other runs, give no rows.
    """
    results = checked(data)[0] if found is None else flagged(gather(data).results, found)
    return results_frame(results)


def versus(
    data: Dataset,
    baseline: str | None = None,
    *,
    results: pd.DataFrame | None = None,
    min_effect: float = MIN_EFFECT_PCT,
) -> pd.DataFrame:
    """One row for each kind of `result` of each machine and config, against the baseline's.

    `baseline` is "MACHINE" or "MACHINE:CONFIG"; by default, the one that shares most with the rest.
    `ratio` is `median` over the baseline's, as observed, and `speedup` is the same turned so that
    above 1 is better. Only the verdicts "better" and "worse" mean that the repeats support it;
    `reason` explains any other. `conclusion` is stricter: it allows for the number of results, and
    for `min_effect`, the smallest difference that matters, in percent. `results` is
    `measurements(data)`, or the rows of it to use.
    """
    typed = checked(data)[0] if results is None else _behind(results, gather(data).results)
    rows = standings.compare(
        by_case(repeats_in(typed)), setups.in_order(data), data.names, baseline
    )
    standings.conclude(rows, {one.kind for one in rows if one.headline}, min_effect)
    return standings_frame(rows, data.machines["price"].to_dict())


def checked(data: Dataset) -> tuple[list[Result], pd.DataFrame]:
    """A dataset's results with their flags, and its pitfalls."""
    evidence = Evidence(data)
    found = find_in(evidence)
    return flagged(evidence.results, found), found


def results_frame(results: Iterable[Result]) -> pd.DataFrame:
    return pd.DataFrame(map(_of_result, results), columns=list(_MEASUREMENTS)).astype(_MEASUREMENTS)


def standings_frame(rows: Sequence[Standing], prices: Mapping[str, float]) -> pd.DataFrame:
    records = [_of_standing(one, prices) for one in rows]
    return pd.DataFrame(records, columns=list(_VERSUS)).astype(_VERSUS)


def _price_buys(standing: Standing) -> bool:
    """A price buys the whole machine, so it counts only for results that could use all of it."""
    work, placement = standing.kind.work, standing.repeats.first.placement
    is_served = work.subject is Subject.SERVICE or (
        work.subject.is_workload and placement.threads != 1
    )
    is_whole = standing.kind.position.extent is not Extent.LITERAL
    is_confined = placement.binding.confines_cpus and not work.subject.fills_cpus
    return work.better == "higher" and (is_served or is_whole) and not is_confined


def _behind(frame: pd.DataFrame, results: list[Result]) -> list[Result]:
    """The typed results that the rows of a `measurements` frame came from."""
    typed = {(*one.run_id, one.line, one.work.benchmark, _parameters(one)): one for one in results}
    columns = ["machine", "source", "run", "line", "benchmark", "parameters", "value", "flags"]
    chosen = []
    for *key, value, flags in frame[columns].fillna({"parameters": "", "flags": ""}).to_numpy():
        if tuple(key) not in typed:
            raise ValueError(f"{key[1]}:{key[3]}: `results` has a row that is not of this dataset")
        codes = frozenset(filter(None, flags.split(", ")))
        chosen.append(replace(typed[tuple(key)], value=value, flags=codes))
    return chosen


def _parameters(result: Result) -> str:
    return wording.SEPARATOR.join(wording.settings(result.work))


def _of_result(result: Result) -> dict[str, Any]:
    work, placement = result.work, result.placement
    return {
        "machine": result.setup.machine,
        "config": result.setup.config,
        "benchmark": work.benchmark,
        "parameters": _parameters(result),
        "placement": wording.cpus(placement.position, work.subject),
        "memory": wording.memory(placement.position),
        "value": result.value,
        "unit": work.unit,
        "better": work.better,
        "threads": placement.threads,
        "cores": placement.cores,
        "whole_machine": placement.whole_machine,
        "all_cores": placement.all_cores,
        "working_set_mib": result.working_set_mib,
        "beyond_cache": result.beyond_cache,
        "binding": wording.binding(placement.binding),
        "cpu_node": placement.cpu_node,
        "mem_node": placement.mem_node,
        "version": result.version,
        "environment": " ".join(result.environment) or None,
        "headline": result.headline,
        "obstacle": result.exclusion_reason,
        "flags": wording.flags(result.flags),
        "table": result.table,
        "source": result.trial.source,
        "line": result.line,
        "run": result.run,
    }


def _of_standing(one: Standing, prices: Mapping[str, float]) -> dict[str, Any]:
    repeats, base, test = one.repeats, one.base, one.test
    record = _of_result(repeats.first) | statistics.centre(repeats.values)._asdict()
    record |= {
        "result": one.number,
        "parameters": wording.SEPARATOR.join(wording.parameters(one.kind)),
        "placement": wording.placement(one.kind),
        "n": len(repeats.results),
        "files": len(repeats.by_file),
        "flags": wording.flags(repeats.flags),
        "lines": wording.lines(repeats),
        "headline": one.headline,
        "baseline": base and str(base.setup),
        "ratio": one.ratio,
        "speedup": one.speedup,
        "verdict": one.verdict,
        "reason": one.reason,
        "note": wording.SEPARATOR.join(notes(one)) or None,
        "p_adjusted": one.p_adjusted,
        "conclusion": one.conclusion,
    }
    if test:
        record |= test.difference._asdict()
        record["tested"] = test.difference.method and ("files" if test.by_file else "runs")
    for per, divisor in divisors(one, prices).items():
        record[per] = repeats.median / divisor
        scale = divisors(base, prices)[per] / divisor if base else math.nan
        if base and not math.isnan(scale):
            # Tested anew: dividing may close a gap, or open one.
            is_same = one.verdict == BASELINE or math.isclose(scale, 1)
            verdict = (
                one.verdict if is_same else standings.test(repeats, base.repeats, scale).verdict
            )
            record |= {f"{per}_ratio": one.ratio * scale, f"{per}_verdict": verdict}
    return record


def divisors(one: Standing, prices: Mapping[str, float]) -> dict[str, float]:
    placement, is_peak = one.repeats.first.placement, one.kind.position.extent is Extent.PEAK
    cores = placement.cores_allowed if is_peak and _price_buys(one) else placement.cores
    return {
        "per_core": cores if cores and one.kind.work.better == "higher" else math.nan,
        "per_price": prices[one.setup.machine] if _price_buys(one) else math.nan,
    }


def notes(one: Standing) -> list[str]:
    """What a reader should know about a standing that is sound."""
    found = []
    if others := one.choice.passed_over:
        found.append(f"{others} more with another binding, size or build are not pooled")
    if one.base and one.test:
        found += wording.allowed_differences(one.repeats, one.base.repeats)
    if one.verdict in (BETTER, WORSE) and (one.verdict == BETTER) != (one.speedup > 1):
        found.append("most pairs of runs disagree with the medians: the runs may be of two kinds")
    return found
