"""Machines that were not measured: what to expect of each. All of it is marked as predicted."""

from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cpulab import plots
from cpulab.cloud import candidates, public
from cpulab.cloud.candidates import Forecast
from cpulab.compare import wording
from cpulab.plots import join, tr
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Case

_TIDY = ["machine", "benchmark", "unit", "predicted", "throughput", "low", "high"]
_TIDY += ["servers", "servers_low", "servers_high", "price", "cost", "cost_low", "cost_high"]
_TIDY += ["per_price", "basis", "extrapolated"]
_MAX_SENTENCES = 3
_MAX_DRAWN = 10  # of the candidates, and of the measured machines
_A_WORKLOAD = (
    "your workload's throughput on a whole machine, from sysbench's database tests, pgbench, wrk"
    " or results.csv; one Redis server uses one core, so it does not count"
)


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("Candidates (predicted)")
    reasons = candidates.unlogged(analysis.data)
    ids = [machine for machine, reason in reasons.items() if reason is None]
    if not ids:
        return section
    forecast = Forecast(analysis, ids)
    section.intro = (
        "These machines were not measured. Three public programs (Redis, a web server and"
        " PostgreSQL) each give a ratio between a candidate and your machines. The prediction is"
        " their geometric mean, and its interval is as wide as their disagreement. Use it to choose"
        " what to benchmark next, and not what to buy."
    )
    if forecast.case and len(forecast.expected):
        _add_predictions(section, analysis, forecast, forecast.case)
    else:
        section.findings.append(_why_none(analysis, forecast))
        section.headline = section.findings[0]
    section.findings += _left_out(analysis, forecast) + _perhaps_misspelt(analysis, ids)
    if len(forecast.known.logs.index) > 1:
        section.blocks.append(_public_programs(analysis, forecast))
    if forecast.case is None:
        section.gaps.append(Gap("Candidates", _A_WORKLOAD))
    if forecast.undescribed:
        names = words.series(analysis.names[machine] for machine in forecast.undescribed)
        needs = "the size and clock of {machines}: cores and nominal_ghz, or like, in machines.csv"
        section.gaps.append(Gap("Candidates", tr(needs, machines=names), "lscpu"))
    return section


def _add_predictions(
    section: Section, analysis: LabelledAnalysis, forecast: Forecast, kind: Case
) -> None:
    rows = _rows(analysis, forecast, kind)
    predicted = rows[rows["predicted"]]
    sentences = [_sentence(analysis, row) for row in predicted.head(_MAX_SENTENCES).itertuples()]
    more = tr("Other candidates, below: {n}.", n=len(predicted) - 1) if sentences[1:] else None
    section.headline = join(" ", (sentences[0], more))
    section.findings += sentences + _assumptions(analysis, forecast)
    name = analysis.sweep_title(kind)
    if limit := analysis.demand.max_latency:
        name = tr("{name}, within {limit:g} ms", name=name, limit=limit)
    section.blocks += [_figure(analysis, forecast, rows, name), _table(rows, name, kind)]
    section.exports.append(Table("candidates", "Predicted, not measured", predicted[_TIDY]))
    if (checks := forecast.checks) is not None:
        section.findings.append(_how_well(checks))
        section.blocks.append(_checks_table(analysis, forecast, checks))


def _rows(analysis: LabelledAnalysis, forecast: Forecast, kind: Case) -> pd.DataFrame:
    """The candidates, then the measured machines that they are predicted from."""
    predicted = forecast.expected.rename(columns={"value": "throughput"})
    for column in ("throughput", "low", "high", "per_price"):
        predicted[column] = predicted[column].map(_roughly)
    predicted = predicted.assign(
        name=[tr("{machine} (predicted)", machine=analysis.names[key]) for key in predicted.index],
        basis=[_basis(forecast, machine) for machine in predicted.index],
        predicted=True,
    )
    measured = {
        machine: {"name": analysis.label(one.sweep.setup), "basis": "measured", "predicted": False}
        | {
            key: getattr(one, key)
            for key in ("throughput", "servers", "price", "cost", "per_price")
        }
        for machine, one in forecast.sizes.items()
        if machine in forecast.measured
    }
    rows = pd.concat([predicted, pd.DataFrame.from_dict(measured, orient="index")])
    rows = rows.rename_axis("machine").reset_index().astype({"servers": "Int64"})
    return rows.assign(benchmark=kind.work.benchmark, unit=kind.work.unit)


def _roughly(value: float) -> float:
    return float(f"{value:.3g}")


def _basis(forecast: Forecast, machine: str) -> str:
    about = forecast.known.about.loc[machine]
    parts = [about["basis"]]
    if pd.notna(about["type"]):
        template = "{type!s}, at {n:g} vCPUs" if about["basis"] else "public results of {type!s}"
        parts.insert(0, tr(template, type=about["type"], n=about["vcpus"]))
    if forecast.expected.at[machine, "other_size"]:
        parts.append("extrapolated: no measured machine is near its size")
    return join("; ", parts)


def _sentence(analysis: LabelledAnalysis, row: Any) -> str:
    text = tr(
        "Predicted, not measured: {machine} should serve about {value} (80% interval {low} to"
        " {high})",
        machine=analysis.names[row.machine],
        value=words.amount(row.throughput, row.unit),
        low=words.number(row.low),
        high=words.number(row.high),
    )
    if pd.notna(row.servers):
        count = "1 server" if row.servers == 1 else tr("{n:,} servers", n=row.servers)
        if span := _span(row.servers_low, row.servers_high):
            count = tr("{servers} ({span})", servers=count, span=span)
        if row.price > 0:
            cost = analysis.money(row.cost)
            count = tr("{servers} costing {cost}", servers=count, cost=cost)
        text = tr("{text}, so it would take {servers}", text=text, servers=count)
    doubt = "That is an extrapolation, so even the interval may fail." if row.extrapolated else None
    return join(" ", (tr("{text}.", text=text), doubt))


def _span(low: float, high: float) -> str | None:
    if pd.isna(low) or low == high:
        return None
    ends = [f"{end:,.0f}" if end >= 999.5 else f"{end:.4g}" for end in (low, high)]
    return tr("{low} to {high}", low=ends[0], high=ends[1])


def _assumptions(analysis: LabelledAnalysis, forecast: Forecast) -> list[str]:
    found = [
        "The prediction assumes that the CPUs, and not memory, disk or network, set the limit."
    ]
    if analysis.demand.max_latency:
        found.append(
            "No latency is predicted: a candidate is taken to lose as much to the latency limit as"
            " the measured machines did."
        )
    if forecast.strange:
        names = words.series(analysis.names[machine] for machine in forecast.strange)
        template = "The prediction starts from {machines}, unlike any public server."
        found.append(tr(template, machines=names))
    points = filter(None, (forecast.sizes[machine].point for machine in forecast.measured.index))
    if flags := wording.flags({code for point in points for code in point.flags}):
        found.append(tr("The runs that it starts from have warnings: {codes!s}.", codes=flags))
    sweeps = [forecast.sizes[machine].sweep for machine in forecast.measured.index]
    if rising := [
        analysis.label(one.setup) for one in sweeps if one.points[1:] and not one.saturates
    ]:
        template = "Throughput was still rising on {setups}, so the prediction may be too low."
        found.append(tr(template, setups=words.series(rising)))
    return found


def _why_none(analysis: LabelledAnalysis, forecast: Forecast) -> str:
    template = "Nothing is predicted for {machines}: no measured machine can serve as a start."
    if forecast.case is None:
        template = "Nothing is predicted for {machines}: no log has a workload that used every CPU."
    return tr(template, machines=words.series(analysis.names[key] for key in forecast.candidates))


def _left_out(analysis: LabelledAnalysis, forecast: Forecast) -> list[str]:
    over = [machine for machine, one in forecast.sizes.items() if one.point is None]
    mistyped = analysis.data.machines.loc[forecast.undescribed, "like"].dropna()
    bare = [machine for machine in forecast.undescribed if machine not in mistyped]
    reasons = {
        "Not used, for lack of a size or a clock: {machines}.": bare,
        "Not used, with fewer clients than cores: {machines}.": forecast.underloaded,
        "Not used, as no point is within the limit: {machines}. A candidate may miss it too.": over,
    }
    return [
        tr(template, machines=words.series(analysis.names[machine] for machine in machines))
        for template, machines in reasons.items()
        if machines
    ] + [
        tr("Not used: {machine}, as {reason}.", machine=analysis.names[key], reason=reason)
        for key, reason in mistyped.map(public.no_such_type).items()
    ]


def _perhaps_misspelt(analysis: LabelledAnalysis, ids: list[str]) -> list[str]:
    """A mistyped id with a data sheet would pass for a candidate, and its logs lose their price."""
    stated = analysis.data.declared.drop(columns="display_name").notna().any(axis=1)
    unlisted = [setup.machine for setup in analysis.hosts.setups if not stated[setup.machine]]
    template = "If {given!s} in machines.csv means the logs of {logged!s}, correct its id."
    return [
        tr(template, given=machine, logged=near)
        for machine in ids
        for near in get_close_matches(machine, unlisted, n=1, cutoff=0.8)
        if not public.is_type(near)
    ]


def _how_well(checks: pd.DataFrame) -> str:
    return tr(
        "As a check, each of the {n} measured machines was predicted from the others: the largest"
        " error is {worst:.0%}, and the interval holds for {inside} of them.",
        n=len(checks),
        worst=checks["error"].abs().max(),
        inside=checks["inside"].sum(),
    )


def _figure(analysis: LabelledAnalysis, forecast: Forecast, rows: pd.DataFrame, name: str) -> Plot:
    first = rows.iloc[0]
    shown = rows.groupby("predicted").head(_MAX_DRAWN).sort_values("throughput", ascending=False)
    draw = partial(
        plots.bars,
        shown.assign(doubt=np.where(shown["predicted"], "predicted, with its 80% interval", "")),
        "throughput",
        label="name",
        interval=("low", "high"),
        flag="doubt",
        xlabel=first["unit"],
    )
    title = tr(
        "{machine} is predicted to serve {low} to {high}",
        machine=analysis.names[first["machine"]],
        low=words.number(first["low"]),
        high=words.amount(first["high"], first["unit"]),
    )
    subtitle = tr("{name}: each measured machine at its best point.", name=name)
    points = (one.point for one in forecast.sizes.values() if one.point)
    source = join(" ", (analysis.sources(points), public.CREDIT))
    return Plot("candidates-predicted", title, subtitle, source, draw)


def _table(rows: pd.DataFrame, name: str, kind: Case) -> Table:
    spans = {
        "interval": map(_span, rows["low"], rows["high"]),
        "servers_span": map(_span, rows["servers_low"], rows["servers_high"]),
        "cost_span": map(_span, rows["cost_low"], rows["cost_high"]),
    }
    rows = rows.assign(
        **{column: list(texts) for column, texts in spans.items()},
        **{column: words.rounded(rows[column]) for column in ("throughput", "per_price", "cost")},
    )
    headings = {
        "name": "Machine",
        "throughput": tr("Each serves ({unit})", unit=kind.work.unit or "a second"),
        **{"interval": "80% interval", "servers": "Servers", "servers_span": "Servers, range"},
        **{"cost": "Cost", "cost_span": "Cost, range", "price": "Price"},
        **{"per_price": "Per unit of price", "basis": "Basis"},
    }
    title = tr("{name}: predicted beside measured", name=name)
    return Table("candidates-predicted", title, words.headed(rows, headings), public.CREDIT)


def _checks_table(analysis: LabelledAnalysis, forecast: Forecast, checks: pd.DataFrame) -> Table:
    table = {
        "Set-up": [analysis.label(forecast.setups[machine]) for machine in checks.index],
        "Measured": words.rounded(checks["measured"]),
        "Predicted": checks["value"].map(_roughly),
        "80% interval": list(map(_span, checks["low"].map(_roughly), checks["high"].map(_roughly))),
        "Error (%)": (100 * checks["error"]).round(),
        "Inside the interval": np.where(checks["inside"], "yes", "no"),
    }
    frame = pd.DataFrame(table).reset_index(drop=True)
    return Table("candidates-check", "Each measured machine, predicted from the others", frame)


def _public_programs(analysis: LabelledAnalysis, forecast: Forecast) -> Table:
    known = forecast.known
    base = next(
        (one.machine for one in analysis.hosts.setups if one.machine in known.logs.index), ""
    )
    base = base or known.logs.index[0]
    ratios = (
        np.exp(known.logs - known.logs.loc[base]).round(2).rename(columns=public.MAIN_WORKLOADS)
    )
    is_predicted = (known.errors > 0).rename(columns=public.MAIN_WORKLOADS)
    ratios.insert(0, "Machine", [analysis.names[machine] for machine in ratios.index])
    ratios["Of these, predicted"] = [
        join(", ", row.index[row]) for _, row in is_predicted.iterrows()
    ]
    title = tr("The public programs, as a multiple of {machine}", machine=analysis.names[base])
    note = join(" ", ("A predicted figure rests partly on estimated x86 clocks.", public.CREDIT))
    frame = ratios.reset_index(drop=True)
    return Table("candidates-programs", title, frame, note, folded=len(forecast.expected) > 0)
