"""Machines that were not measured: what to expect of each. All of it is marked as predicted."""

from math import isnan
from typing import Any

from cpulab.cloud import candidates, public
from cpulab.cloud.candidates import Forecast
from cpulab.report import pictures, purchase, words
from cpulab.report.blocks import Gap, Heading, Headline, Parts, Plot, Table, chart, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Setup, grouped
from cpulab.text import join, phrase, tr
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


def parts(analysis: LabelledAnalysis) -> Parts:
    ids = [machine for machine, why in candidates.unlogged(analysis.data).items() if not why]
    if not ids:
        return
    yield Heading("Candidates (predicted)", _INTRO)
    forecast = candidates.forecast(analysis, ids)
    if forecast.starts:
        yield from _predictions(analysis, forecast)
    else:
        template = "Nothing is predicted for {machines}: no measured result can be carried over."
        nothing = tr(template, machines=words.series(map(analysis.name, ids)))
        yield from (nothing, Headline(nothing))
    for reason, (first, *others) in grouped(forecast.unused, forecast.unused.get).items():
        said = tr("{setup} is not used, because {why}.", setup=analysis.called(first), why=reason)
        also = tr("The same goes for {setups}.", setups=analysis.labels(others)) if others else None
        yield join(" ", (said, also))
    for given, logged in candidates.lookalikes(analysis, ids).items():
        template = "If {given} in machines.csv means the logs of {logged}, correct its id."
        yield tr(template, given=given, logged=logged)
    if len(forecast.known.logs) > 1:
        yield _programs(analysis, forecast)
    if forecast.ranking is None:
        yield Gap("Candidates", _A_WORKLOAD)
    if bare := [s for s in forecast.unused if s.machine not in forecast.known.logs.index]:
        yield Gap("Candidates", tr(_A_SHEET, setups=analysis.labels(bare)), "lscpu")


def _predictions(analysis: LabelledAnalysis, forecast: Forecast) -> Parts:
    assert forecast.ranking
    name, unit = analysis.heading(forecast.ranking), phrase(forecast.ranking.case.work.unit)
    rows = [_row(analysis, row) for row in forecast.expected.to_dict("records")]
    measured = [purchase.row(analysis, size) for size in forecast.starts]
    measured = [row | {"low": None, "high": None, "doubt": row["flags"]} for row in measured]
    first = rows[0] | {"machine": analysis.called(Setup(rows[0]["machine"], None)), "unit": unit}
    title = tr(_EXTRAPOLATED if first["extrapolated"] else _SERVES, **first)
    is_sized = first["servers_range"] and not first["extrapolated"]
    yield Headline(tr(_NEEDS, **first) if is_sized else title)
    if rising := [s.setup for s in forecast.starts if s.point and s.sweep.is_rising_at(s.point)]:
        template = "More load might have given more on {setups}, so the predictions may be too low."
        yield tr(template, setups=analysis.labels(rising))
    shown = [*rows[: purchase.MAX_BARS], *measured[: purchase.MAX_BARS]]
    draw = chart("dots", shown, "throughput", flag="doubt", xlabel=unit, **pictures.BY_SETUP)
    subtitle = tr("{result}. Lines are the predictions' 80% intervals.", result=name)
    source = analysis.sources((size.point for size in forecast.starts), public.CREDIT)
    yield Plot("candidates-predicted", title, subtitle, source, draw)
    headings = {**_HEADINGS, "note": public.CREDIT, **purchase.headings(analysis, forecast.ranking)}
    yield table("candidates-predicted", name, [*rows, *measured], _COLUMNS, **headings)
    yield Table("candidates", "Predicted, not measured", forecast.expected[_TIDY], is_export=True)
    if len(forecast.checks):
        checks = [
            start | row | {"interval": _span(row["low"], row["high"])}
            for start, row in zip(measured, forecast.checks.to_dict("records"), strict=True)
        ]
        title = "As a check, each measured machine predicted from the others"
        columns = "setup median predicted interval error_pct is_inside"
        yield table("candidates-check", title, checks, columns, **_HEADINGS)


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


def _programs(analysis: LabelledAnalysis, forecast: Forecast) -> Table:
    rows = [row | {"setup": analysis.name(key)} for key, row in forecast.known.ratios().items()]
    title = tr("The public programs, as a multiple of {machine}", machine=rows[0]["setup"])
    caution = tr("A predicted figure rests partly on estimated clocks.")
    note, folded = join(" ", (caution, tr(public.CREDIT))), bool(forecast.starts)
    columns = "setup redis_rps web_rps pgbench_tpm guessed"
    return table("candidates-programs", title, rows, columns, note=note, folded=folded)
