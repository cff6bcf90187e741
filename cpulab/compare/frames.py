"""Results and comparisons as the public frames, `measurements` and `versus`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from cpulab.compare import pooling, wording
from cpulab.compare.analysis import Analysis, checked
from cpulab.compare.comparisons import Comparison, Per
from cpulab.compare.options import MIN_EFFECT_PCT, NOISE_PCT, Demand, Options, Wanted
from cpulab.compare.pairing import Pairing
from cpulab.compare.statistics import median_interval
from cpulab.data.dataset import Dataset
from cpulab.results import Case, Repeats, Result

_BATCH = 10_000  # rows: as dicts they take several times a frame's memory
_MEASUREMENTS = """
    machine config benchmark parameters placement memory value unit better threads cores
    whole_machine all_cores working_set_mib beyond_cache binding cpu_node mem_node version
    environment headline obstacle flags table source line run setup date"""
_VERSUS = """
    result benchmark parameters placement machine config n median unit better low high confidence
    baseline ratio ratio_low ratio_high speedup p_value verdict runs_needed reason note flags
    threads cores per_core per_core_ratio per_core_verdict per_price per_price_ratio
    per_price_verdict headline binding table source line lines files method tested p_adjusted
    conclusion setup trials"""
# The columns of each type, in any tidy table. The rest are text.
_COLUMNS_OF = {
    "bool": "whole_machine all_cores beyond_cache headline saturates shows_capacity far_below",
    "int64": "result n runs trials files machines line run public_servers",
    "Int64": "threads cores cpu_node mem_node runs_needed servers",
    "float64": """
        value baseline_value working_set_mib median group_median low high confidence ratio
        ratio_low ratio_high speedup p_value p_adjusted per_core per_core_ratio per_price
        per_price_ratio throughput latency_ms rate cost price target headroom_pct score
        public_median public_low public_high""",
    "datetime64[s]": "date",
}
_TYPES = {column: dtype for dtype, columns in _COLUMNS_OF.items() for column in columns.split()}


def measurements(data: Dataset) -> pd.DataFrame:
    """One row for each result of each run, with all that decides whether two are alike.

    `benchmark` and `parameters` say what work was done; `placement` and `memory` say where, in
    words that hold for any machine, and `binding` in this machine's numbers. `better` is "higher"
    or "lower". `obstacle` says why a result can be neither pooled nor compared. `flags` holds the
    codes of its warnings. Runs that failed, warm-ups and copies of other runs give no rows.
    """
    return results_frame(pooling.pool(checked(data)[0], Options()).results)


def versus(
    data: Dataset,
    baseline: str | None = None,
    *,
    focus: Wanted = (),
    max_latency: float | None = None,
    min_effect: float = MIN_EFFECT_PCT,
    noise: float = NOISE_PCT,
) -> pd.DataFrame:
    """One row for each `result` of each set-up, against its baseline's: the report's comparison.

    `baseline` is "MACHINE", "MACHINE:CONFIG" or "CONFIG". `ratio` is `median` over the baseline's,
    as observed, and `speedup` is the same turned so that above 1 is better. Only the verdicts
    "better" and "worse" mean that the trials support it; `reason` explains any other. The keywords
    are those of `Report`.
    """
    options = Options(baseline, focus, Demand(max_latency), min_effect, noise)
    return comparison_frame(Analysis(data, options).hosts)


def tidy(rows: Iterable[Mapping[str, Any]], columns: str) -> pd.DataFrame:
    """These columns of the rows, each with its type even if it is empty."""
    types = {column: _TYPES.get(column, "str") for column in columns.split()}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def results_frame(results: Sequence[Result]) -> pd.DataFrame:
    batches = (results[at : at + _BATCH] for at in range(0, len(results) or 1, _BATCH))
    parts = (tidy(map(_of_result, batch), _MEASUREMENTS) for batch in batches)
    return pd.concat(parts, ignore_index=True)


def comparison_frame(pairing: Pairing) -> pd.DataFrame:
    """The rows of `versus`. A peak repeats a point of its sweep, and has no row of its own."""
    rows = (
        _of_comparison(comparison) | {"result": ranking.number, "headline": ranking.is_headline}
        for ranking in pairing.rankings
        for comparison in ranking.comparisons
        if not comparison.is_peak
    )
    return tidy(rows, _VERSUS)


def of_repeats(repeats: Repeats, case: Case | None = None) -> dict[str, Any]:
    """The columns that every table has for some repeats: its first run's, and their median's."""
    first, latency = repeats.first, repeats.latency
    row = _of_result(first) | median_interval(
        repeats.trials if first.trial.host else repeats.values
    )
    if case:
        row["parameters"] = wording.SEPARATOR.join(wording.parameters(case))
        row["placement"] = wording.placement(case)
    return row | {
        "median": repeats.median,
        "n": len(repeats.results),
        "trials": len(repeats.trials),
        "files": len(repeats.sources),
        "flags": wording.flags(repeats.flags),
        "lines": wording.lines(repeats),
        "rate": first.work.rate,
        "latency_ms": latency and latency.ms,
        "latency_statistic": latency and latency.statistic,
    }


def _of_result(result: Result) -> dict[str, Any]:
    work, placement = result.work, result.placement
    return {
        "machine": result.setup.machine,
        "config": result.setup.config,
        "setup": str(result.setup),
        "benchmark": work.benchmark,
        "parameters": wording.SEPARATOR.join(wording.settings(work)),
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
        "date": result.trial.date,
    }


def _of_comparison(entry: Comparison) -> dict[str, Any]:
    repeats, base, sign = entry.repeats, entry.base, entry.repeats.sign
    row = of_repeats(repeats, entry.case) | {
        "baseline": base and str(base.setup),
        "ratio": base and repeats.median / base.repeats.median,
        "speedup": entry.speedup,
        "verdict": str(entry.verdict()),
        "reason": wording.reason(entry),
        "note": wording.SEPARATOR.join(wording.notes(entry)) or None,
    }
    if decision := entry.decision:
        row["ratio_low"], row["ratio_high"] = sorted((decision.low**sign, decision.high**sign))
        row |= {name: getattr(decision, name) for name in ("method", "p_value", "p_adjusted")}
        row |= {"conclusion": str(decision.outcome), "runs_needed": decision.trials_needed}
        row["tested"] = "files" if repeats.first.trial.row is None else "runs"
    for per in (Per.CORE, Per.PRICE):
        if sign > 0 and entry.divisor(per) > 0:
            row[per] = repeats.median / entry.divisor(per)
            if base and (base is entry or per in entry.decisions):
                ratio = entry.speedup * base.divisor(per) / entry.divisor(per)
                row |= {f"{per}_ratio": ratio, f"{per}_verdict": str(entry.verdict(per))}
    return row
