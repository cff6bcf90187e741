"""Results and comparisons as the public frames, `measurements` and `versus`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cpulab.compare import pooling, statistics, wording
from cpulab.compare.analysis import Analysis, checked
from cpulab.compare.comparisons import Comparison, Per
from cpulab.compare.options import MIN_EFFECT_PCT, NOISE_PCT, Demand, Options, Wanted
from cpulab.compare.pairing import Pairing
from cpulab.data.dataset import Dataset
from cpulab.results import Repeats, Result

_BATCH = 10_000  # rows: as dicts they take several times a frame's memory
_MEASUREMENTS = {
    **dict.fromkeys(["machine", "config", "benchmark", "parameters", "placement", "memory"], "str"),
    **{"value": "float64", "unit": "str", "better": "str", "threads": "Int64", "cores": "Int64"},
    **{"whole_machine": "bool", "all_cores": "bool"},
    **{"working_set_mib": "float64", "beyond_cache": "bool"},
    **{"binding": "str", "cpu_node": "Int64", "mem_node": "Int64", "version": "str"},
    **{"environment": "str", "headline": "bool", "obstacle": "str", "flags": "str"},
    **{"table": "str", "source": "str", "line": "int64", "run": "int64"},
    **{"setup": "str", "date": "datetime64[s]"},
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
    **{"p_adjusted": "float64", "conclusion": "str", "setup": "str", "trials": "int64"},
}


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


def results_frame(results: Sequence[Result]) -> pd.DataFrame:
    batches = (results[at : at + _BATCH] for at in range(0, len(results) or 1, _BATCH))
    parts = (pd.DataFrame(map(_of_result, own), columns=list(_MEASUREMENTS)) for own in batches)
    return pd.concat((part.astype(_MEASUREMENTS) for part in parts), ignore_index=True)


def comparison_frame(pairing: Pairing) -> pd.DataFrame:
    """The rows of `versus`. A peak repeats a point of its sweep, and has no row of its own."""
    rows = [
        _of_comparison(comparison) | {"result": ranking.number, "headline": ranking.is_headline}
        for ranking in pairing.rankings
        for comparison in ranking.comparisons
        if not comparison.is_peak
    ]
    return pd.DataFrame(rows, columns=list(_VERSUS)).astype(_VERSUS)


def interval(repeats: Repeats) -> dict[str, float]:
    """The columns `low`, `high` and `confidence` of a median."""
    return statistics.centre(
        repeats.trials if repeats.first.trial.host else repeats.values
    )._asdict()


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


def _of_comparison(own: Comparison) -> dict[str, Any]:
    repeats, base, sign = own.repeats, own.base, own.repeats.sign
    row = _of_result(repeats.first) | interval(repeats)
    row |= {
        "parameters": wording.SEPARATOR.join(wording.parameters(own.case)),
        "placement": wording.placement(own.case),
        "median": repeats.median,
        "n": len(repeats.results),
        "trials": len(repeats.trials),
        "files": len({result.trial.source for result in repeats.results}),
        "flags": wording.flags(repeats.flags),
        "lines": wording.lines(repeats),
        "baseline": base and str(base.setup),
        "ratio": base and repeats.median / base.repeats.median,
        "speedup": own.speedup,
        "verdict": str(own.verdict()),
        "reason": wording.reason(own),
        "note": wording.SEPARATOR.join(wording.notes(own)) or None,
    }
    if decision := own.decision:
        row["ratio_low"], row["ratio_high"] = sorted((decision.low**sign, decision.high**sign))
        row |= {name: getattr(decision, name) for name in ("method", "p_value", "p_adjusted")}
        row |= {"conclusion": str(decision.outcome), "runs_needed": decision.trials_needed}
        row["tested"] = "files" if repeats.first.trial.row is None else "runs"
    for per, name in ((Per.CORE, "per_core"), (Per.PRICE, "per_price")):
        if sign > 0 and own.divisor(per) > 0:
            row[name] = repeats.median / own.divisor(per)
            if base and (base is own or per in own.decisions):
                ratio = own.speedup * base.divisor(per) / own.divisor(per)
                row |= {f"{name}_ratio": ratio, f"{name}_verdict": str(own.verdict(per))}
    return row
