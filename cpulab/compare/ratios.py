"""Each set-up against the baseline: medians, ratios, and what the repeats support."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from cpulab.compare import ordering, ranks, setups
from cpulab.compare.alike import Choice, Kind, Repeats, by_kind
from cpulab.compare.placing import UNBOUND, WHOLE_MACHINE
from cpulab.compare.reading import SEPARATOR, size_text
from cpulab.compare.results import joined_flags, measurements
from cpulab.compare.setups import Setup
from cpulab.data.dataset import Dataset

BASELINE, BETTER, WORSE = "baseline", "better", "worse"
UNCLEAR, TOO_FEW = "no clear difference", "too few runs"
UNLIKE, NO_BASELINE = "not comparable", "no baseline"

_DTYPES = {
    **{"result": "int64", "benchmark": "str", "parameters": "str", "placement": "str"},
    **{"machine": "str", "config": "str", "n": "int64", "median": "float64", "unit": "str"},
    **{"better": "str", "low": "float64", "high": "float64", "confidence": "float64"},
    **{"baseline": "str", "ratio": "float64", "ratio_low": "float64", "ratio_high": "float64"},
    **{"speedup": "float64", "p_value": "float64", "verdict": "str", "runs_needed": "Int64"},
    **{"reason": "str", "note": "str", "flags": "str", "threads": "Int64", "cores": "Int64"},
    **{"per_core": "float64", "per_core_ratio": "float64", "per_core_verdict": "str"},
    **{"per_price": "float64", "per_price_ratio": "float64", "per_price_verdict": "str"},
    **{"headline": "bool", "binding": "str", "table": "str", "source": "str", "line": "int64"},
    "lines": "str",
}
_DATABASE_RATES = ("queries/s", "transactions/s", "reads/s", "tpmC")


def versus(
    data: Dataset, baseline: str | None = None, *, results: pd.DataFrame | None = None
) -> pd.DataFrame:
    """One row for each kind of `result` of each machine and config, against the baseline's.

    `baseline` is "MACHINE" or "MACHINE:CONFIG"; by default, the first that has enough to compare.
    `ratio` is `median` over the baseline's, as observed, and `speedup` is the same turned so that
    above 1 is better. Only the verdicts "better" and "worse" mean that the repeats support it;
    `reason` explains any other. `results` is `measurements(data)`, or the rows of it to use.
    """
    results = measurements(data) if results is None else results
    return compare_results(results, data.machines, setups.in_order(data), baseline)


def compare_results(
    results: pd.DataFrame, machines: pd.DataFrame, order: Sequence[Setup], baseline: str | None
) -> pd.DataFrame:
    kinds = by_kind(results)
    shared = Counter(setup for row in kinds.values() if len(row) > 1 for setup in row)
    measured = {setup for row in kinds.values() for setup in row}
    counts = {setup: shared[setup] for setup in order if setup in measured}
    bases = setups.choose_baseline(baseline, counts, machines["display_name"].to_dict())
    of_baseline = [kind for kind, row in kinds.items() if not row.keys().isdisjoint(bases)]
    tested = {kind.benchmark for kind in of_baseline}
    matched = {(kind.benchmark, setup) for kind in of_baseline for setup in kinds[kind]}
    headlines, prices = ordering.headlines(kinds), machines["price"].to_dict()

    shown = dict.fromkeys([*bases, *counts])
    records = []
    for number, kind in enumerate(ordering.in_order(kinds), 1):
        row = kinds[kind]
        own = {setup: _describe(kind, row[setup], prices) for setup in shown if setup in row}
        base = next((setup for setup in bases if setup in row), None)
        if baseline is None and len(own) > 1 and kind.benchmark not in tested:
            base = next(iter(own))  # nobody chose the baseline, so the others need not go without
        for setup, record in own.items():
            record |= {"result": number, "headline": kind in headlines}
            if row[setup].repeats.first.obstacle:
                record |= {"verdict": UNLIKE, "reason": row[setup].repeats.first.obstacle}
            elif base is None:
                is_extra = (kind.benchmark, setup) in matched or kind.benchmark not in tested
                verdict = NO_BASELINE if is_extra else UNLIKE
                record |= {"verdict": verdict, "reason": _why_not(kind, of_baseline)}
            else:
                record |= _against(row[setup].repeats, row[base].repeats, record, own[base])
            records.append(record)
    return pd.DataFrame(records, columns=list(_DTYPES)).astype(_DTYPES)


def _describe(kind: Kind, choice: Choice, prices: Mapping[str, float]) -> dict[str, Any]:
    first, rows = choice.repeats.first, choice.repeats.rows
    centre = ranks.centre(choice.repeats.values)
    is_rate = first.better == "higher"
    # A price buys the whole machine, so it is set only against results that could use all of it.
    uses_all = kind.placement.startswith(WHOLE_MACHINE) or (
        first.unit in _DATABASE_RATES and first.binding == UNBOUND
    )
    others = f"{choice.passed_over} more with another binding, size or build are not pooled"
    return {
        **first._asdict(),
        **kind._asdict(),
        **centre._asdict(),
        "n": len(rows),
        "flags": joined_flags(row.flags for row in rows),
        "note": others if choice.passed_over else None,
        "per_core": centre.median / first.cores if is_rate and first.cores else math.nan,
        "per_price": centre.median / prices[first.machine] if is_rate and uses_all else math.nan,
        "lines": _lines(choice.repeats),
    }


def _against(
    own: Repeats, base: Repeats, record: dict[str, Any], of_base: dict[str, Any]
) -> dict[str, Any]:
    if min(own.median, base.median) <= 0:
        return {"verdict": UNLIKE, "reason": "a median of zero has no ratio"}
    ratio = own.median / base.median
    speedup = ratio if own.first.better == "higher" else 1 / ratio
    ratios = {"baseline": str(base.setup), "ratio": ratio, "speedup": speedup}
    if own is base:
        return ratios | {"verdict": BASELINE} | _divided(own, base, record, of_base, BASELINE)
    test = ranks.difference(own.values, base.values)
    verdict, reason = _verdict(test, speedup, f"{len(own.rows)} against {len(base.rows)}")
    ratios |= _divided(own, base, record, of_base, verdict)
    note = SEPARATOR.join(filter(None, (record["note"], *_allowed_differences(own, base))))
    return ratios | test._asdict() | {"verdict": verdict, "reason": reason, "note": note or None}


def _divided(
    own: Repeats, base: Repeats, record: dict[str, Any], of_base: dict[str, Any], verdict: str
) -> dict[str, Any]:
    """Per core and per price, tested anew: dividing may close a gap, or open one."""
    columns: dict[str, Any] = {}
    for per in ("per_core", "per_price"):
        ratio, judged = record[per] / of_base[per], verdict
        if math.isnan(ratio):
            continue
        rescaled = ratio * base.median / own.median
        if not math.isclose(rescaled, 1):
            judged, _ = _verdict(ranks.difference(own.values * rescaled, base.values), ratio, "")
        columns |= {f"{per}_ratio": ratio, f"{per}_verdict": judged}
    return columns


def _verdict(test: ranks.Difference, speedup: float, runs: str) -> tuple[str, str | None]:
    if math.isnan(test.p_value):
        return TOO_FEW, f"runs: {runs}; {test.runs_needed} of each are needed to test a difference"
    if test.p_value < ranks.ALPHA and speedup != 1:
        return (BETTER if speedup > 1 else WORSE), None
    outlook = "any difference is small beside the noise"
    if test.runs_needed:
        outlook = f"about {test.runs_needed} of each would settle it"
    return UNCLEAR, f"runs: {runs}, p = {test.p_value:.2f}; {outlook}"


def _allowed_differences(own: Repeats, base: Repeats) -> list[str]:
    """What differs between two results that still count as alike."""
    notes = []
    here, there = own.first, base.first
    if here.working_set_mib != there.working_set_mib:
        sizes = [size_text(row.working_set_mib * 2**20) for row in (here, there)]
        notes.append(f"working set {sizes[0]} here, {sizes[1]} in the baseline")
    if here.version and there.version and here.version != there.version:
        notes.append(f"version {here.version} here, {there.version} in the baseline")
    if here.environment != there.environment:
        variables = [row.environment or "no variables" for row in (here, there)]
        notes.append(f"{variables[0]} here, {variables[1]} in the baseline")
    if (here.binding == UNBOUND) != (there.binding == UNBOUND):
        notes.append(f"{here.binding} here, {there.binding} in the baseline")
    return notes


def _why_not(kind: Kind, of_baseline: list[Kind]) -> str:
    """Name what differs from the baseline's most similar result."""
    same_test = [other for other in of_baseline if other.benchmark == kind.benchmark]
    if not same_test:
        return "the baseline did not run this test"
    here = _phrases(kind)
    nearest = min(same_test, key=lambda other: len(set(here) ^ set(_phrases(other))))
    if nearest.parameters == kind.parameters and not nearest.alone:
        places = [other.placement for other in same_test if other.parameters == kind.parameters]
        has = SEPARATOR.join(places[:3]) + ("; …" if len(places) > 3 else "")
        return f"the baseline has no run placed as “{kind.placement}” (it has {has})"
    there = _phrases(nearest)
    only_here = ", ".join(phrase for phrase in here if phrase not in there) or "the default"
    only_there = ", ".join(phrase for phrase in there if phrase not in here) or "the default"
    if only_here == only_there:
        return "the baseline's log does not show what it ran"
    return f"{only_here} here, but {only_there} in the baseline"


def _phrases(kind: Kind) -> list[str]:
    return [*filter(None, kind.parameters.split(SEPARATOR)), kind.placement, kind.unit]


def _lines(repeats: Repeats) -> str:
    by_source = defaultdict(list)
    for row in repeats.rows:
        by_source[row.source].append(str(row.line))
    return SEPARATOR.join(f"{source}:{', '.join(lines)}" for source, lines in by_source.items())
