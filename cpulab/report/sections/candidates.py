"""Machines that were not measured: what to expect of each. All of it is marked as predicted."""

from math import isnan
from typing import Any

from cpulab.cloud import candidates, public
from cpulab.cloud.candidates import Forecast
from cpulab.report import purchase, words
from cpulab.report.blocks import Gap, Plot, Section, Table, chart, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Setup
from cpulab.results.groups import grouped
from cpulab.text import join, tr
from cpulab.text.language import phrase
from cpulab.text.numbers import figures

_TIDY = ["machine", "benchmark", "unit", "predicted", "throughput", "low", "high", "servers"]
_TIDY += ["servers_low", "servers_high", "price", "cost", "cost_low", "cost_high", "per_price"]
_TIDY += ["basis", "extrapolated", "flags"]
_COLUMNS = "setup median interval servers servers_range cost cost_range per_price basis flags"
_HEADINGS: dict[str, Any] = {"median": "Measured", "interval": "80% interval"}
_INTRO = (
    "These machines were not measured. Three public programs (Redis, a web server and PostgreSQL)"
    " each give a ratio between a candidate and your machines. The prediction is their geometric"
    " mean. It assumes that the CPUs set the limit, and says nothing of latency. Use it to choose"
    " what to benchmark next, and not what to buy."
)
_SERVES = "Predicted, not measured: {machine} would serve {interval} {unit}."
_NEEDS = "Predicted, not measured: {machine} would need {servers_range} servers."
_EXTRAPOLATED = "{machine} was not measured, and its prediction is only an extrapolation."
_A_WORKLOAD = "the throughput of a workload that can use every CPU, which one Redis server cannot"
_A_SHEET = "a size and a clock for {setups}: cores and nominal_ghz, or like, in machines.csv"


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("Candidates (predicted)", _INTRO)
    ids = [machine for machine, why in candidates.unlogged(analysis.data).items() if not why]
    if not ids:
        return section
    found = candidates.forecast(analysis, ids)
    if found.starts:
        _add_predictions(section, analysis, found)
    else:
        template = "Nothing is predicted for {machines}: no measured result can be carried over."
        section.headline = tr(template, machines=words.series(map(analysis.name, ids)))
        section.findings.append(section.headline)
    for reason, (first, *others) in grouped(found.unused, found.unused.__getitem__).items():
        said = tr("{setup} is not used, because {why}.", setup=analysis.called(first), why=reason)
        also = tr("The same goes for {setups}.", setups=analysis.labels(others)) if others else None
        section.findings.append(join(" ", (said, also)))
    for given, logged in candidates.lookalikes(analysis, ids).items():
        template = "If {given} in machines.csv means the logs of {logged}, correct its id."
        section.findings.append(tr(template, given=given, logged=logged))
    if len(found.known.logs) > 1:
        section.blocks.append(_programs(analysis, found))
    if found.ranking is None:
        section.gaps.append(Gap("Candidates", _A_WORKLOAD))
    if bare := [setup for setup in found.unused if setup.machine not in found.known.logs.index]:
        section.gaps.append(Gap("Candidates", tr(_A_SHEET, setups=analysis.labels(bare)), "lscpu"))
    return section


def _add_predictions(section: Section, analysis: LabelledAnalysis, found: Forecast) -> None:
    assert found.ranking
    name, unit = analysis.heading(found.ranking), phrase(found.ranking.case.work.unit)
    rows = [_row(analysis, row) for row in found.expected.to_dict("records")]
    measured = [purchase.row(analysis, size) for size in found.starts]
    measured = [row | {"low": None, "high": None, "doubt": row["flags"]} for row in measured]
    first = rows[0] | {"machine": analysis.called(Setup(rows[0]["machine"], None)), "unit": unit}
    title = section.headline = tr(_EXTRAPOLATED if first["extrapolated"] else _SERVES, **first)
    if first["servers_range"] and not first["extrapolated"]:
        section.headline = tr(_NEEDS, **first)
    if rising := [s.setup for s in found.starts if s.point and s.sweep.is_rising_at(s.point)]:
        template = "More load might have given more on {setups}, so the predictions may be too low."
        section.findings.append(tr(template, setups=analysis.labels(rising)))
    shown = [*rows[: purchase.MAX_BARS], *measured[: purchase.MAX_BARS]]
    options = {"label": "setup", "interval": ("low", "high"), "flag": "doubt", "xlabel": unit}
    draw = chart("dots", shown, "throughput", **options)
    subtitle = tr("{result}. Lines are the predictions' 80% intervals.", result=name)
    source = join(
        " ", (analysis.sources(s.point for s in found.starts if s.point), tr(public.CREDIT))
    )
    headings = {**_HEADINGS, "note": public.CREDIT}
    headings["median"] = words.qualified(tr("Each serves"), [unit])
    headings["cost"] = words.qualified(tr("Cost"), [analysis.price_unit])
    section.blocks += [
        Plot("candidates-predicted", title, subtitle, source, draw),
        table("candidates-predicted", name, [*rows, *measured], _COLUMNS, **headings),
    ]
    section.exports = [Table("candidates", "Predicted, not measured", found.expected[_TIDY])]
    if len(found.checks):
        checks = [
            start | row | {"interval": _span(row["low"], row["high"])}
            for start, row in zip(measured, found.checks.to_dict("records"), strict=True)
        ]
        title = "As a check, each measured machine predicted from the others"
        columns = "setup median predicted interval error_pct is_inside"
        section.blocks.append(table("candidates-check", title, checks, columns, **_HEADINGS))


def _row(analysis: LabelledAnalysis, row: dict[Any, Any]) -> dict[str, Any]:
    return row | {
        "setup": tr("{machine} (predicted)", machine=analysis.name(row["machine"])),
        "repeats": None,
        "median": row["throughput"],
        "doubt": tr("extrapolated") if row["extrapolated"] else row["flags"],
        "interval": _span(row["low"], row["high"]),
        "servers_range": _span(row["servers_low"], row["servers_high"]),
        "cost_range": _span(row["cost_low"], row["cost_high"]),
    }


def _span(low: float | None, high: float) -> str | None:
    if low is None or isnan(low) or low == high:
        return None
    return tr("{low} to {high}", low=figures(low, grouped=True), high=figures(high, grouped=True))


def _programs(analysis: LabelledAnalysis, found: Forecast) -> Table:
    rows = [row | {"setup": analysis.name(key)} for key, row in found.known.ratios().items()]
    title = tr("The public programs, as a multiple of {machine}", machine=rows[0]["setup"])
    note = join(
        " ", (tr("A predicted figure rests partly on estimated clocks."), tr(public.CREDIT))
    )
    columns = "setup redis_rps web_rps pgbench_tpm guessed"
    return table("candidates-programs", title, rows, columns, note=note, folded=bool(found.starts))
