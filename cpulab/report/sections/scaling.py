"""What a second thread on a core gains, and what more cores do."""

from functools import partial
from typing import Any

import pandas as pd

from cpulab import models, plots
from cpulab.compare import wording
from cpulab.compare.scaling import Ladder, SmtGain, ladders, smt_gains
from cpulab.plots import tr
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results.groups import grouped

_MAX_PANELS = 6
_MAX_BARS = 12
_MAX_FITTED = 24  # ladders; a fit takes a tenth of a second
_SMT = {
    **{"setup": "Set-up", "benchmark": "Benchmark", "unit": "Unit", "single": "One thread"},
    **{"threads": "Threads", "median": "Together", "factor": "SMT factor"},
    **{"assumed": "Rule of thumb", "support": "By the repeats", "flags": "Flags"},
    "where": "Source",
}
_FIT = {
    **{"setup": "Set-up", "benchmark": "Benchmark", "range": "Range"},
    **{"efficiency_pct": "Efficiency at the top (%)", "law": "Law", "sigma": "Serial share σ"},
    **{"kappa": "Coherence κ", "loo": "LOO error", "linear": "LOO if linear"},
    **{"cores": "Cores", "worth": "Peak, in single threads", "environment": "Run with"},
}
_RUNGS = {
    **{"setup": "Set-up", "benchmark": "Benchmark", "count": "Cores or threads"},
    **{"median": "Median", "unit": "Unit", "n": "Runs", "fitted": "Fitted"},
    **{"residual_pct": "Residual (%)", "environment": "Run with", "flags": "Flags"},
    "where": "Source",
}
_REMARKS = {"setup": "Set-up", "benchmark": "Benchmark", "notes": "Remark"}
_LADDER = "for n in 1 2 4 8; do sysbench cpu --threads=$n run; done"
_PAIR = (
    "taskset -c 0 sysbench cpu run;"
    " taskset -c $(cat /sys/devices/system/cpu/cpu0/topology/thread_siblings_list)"
    " sysbench cpu --threads=2 run"
)


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("Scaling and SMT")
    rank = {setup: position for position, setup in enumerate(analysis.setups)}
    if found := sorted(ladders(analysis.hosts.sweeps), key=lambda one: rank[one.sweep.setup]):
        _add_scaling(section, analysis, found)
    else:
        needs = "one test at four or more core counts, such as 1, 2, 4 and 8"
        section.gaps.append(Gap("Scaling", needs, _LADDER))

    shapes = (analysis.data.topology(*setup) for setup in analysis.setups)
    if gains := sorted(
        smt_gains(analysis.repeats, analysis.options), key=lambda one: rank[one.single.setup]
    ):
        _add_smt(section, analysis, gains)
    elif not all(shape and shape.threads_per_core == 1 for shape in shapes):
        section.gaps.append(Gap("SMT factor", "one core with one thread, and with two", _PAIR))
    return section


def _add_smt(section: Section, analysis: LabelledAnalysis, gains: list[SmtGain]) -> None:
    rows = pd.DataFrame(
        analysis.describe(one.together)
        | {"single": one.single.median, "factor": round(one.factor, 2)}
        | {"threads": (threads := one.together.first.placement.threads or 0)}
        | {"assumed": models.ASSUMED_SMT.get(threads)}
        | {"support": "supported" if one.decision.outcome.is_firm else "no clear difference"}
        | {"flags": wording.flags(one.single.flags | one.together.flags)}
        for one in gains
    )
    shown = rows.assign(**{column: words.rounded(rows[column]) for column in ("single", "median")})
    note = "The factor belongs to the workload as much as to the CPU: measure your own."
    title = "One core with several threads, over the same core with one"
    table = words.headed(shown, _SMT)
    section.blocks.append(Table("smt-factor", title, table, note, len(table) > _MAX_BARS))
    least, most = (rows.loc[pick(rows["factor"])] for pick in (pd.Series.idxmin, pd.Series.idxmax))
    low, high = (tr("{factor:.2f} on {setup}", **row[["factor", "setup"]]) for row in (least, most))
    template = "SMT multiplies one core's throughput by {low}."
    if least["factor"] != most["factor"]:
        template = "SMT multiplies one core's throughput by {low}, and by up to {high}."
    section.findings.append(tr(template, low=low, high=high))


def _add_scaling(section: Section, analysis: LabelledAnalysis, found: list[Ladder]) -> None:
    section.intro = (
        "Scaling is fitted while each thread can have a core, and up to the knee. Efficiency is"
        " throughput per thread, against that of the fewest. The fit is Amdahl's law, or the"
        " Universal Scalability Law (USL) where that predicts better. Its leave-one-out (LOO) error"
        " says how well it predicts a rung that it has not seen: 0.05 is about 5%."
    )
    tests = grouped(found, lambda one: one.sweep.case).values()
    usual = max(tests, key=lambda own: (own[0].sweep.work.subject.is_workload, len(own)))
    alike = [own[0] for own in grouped(usual, lambda one: one.sweep.setup).values()]
    fitted = set([*alike, *found][:_MAX_FITTED])
    fits = pd.DataFrame(_summary(analysis, one, one in fitted) for one in found)
    rungs = pd.DataFrame(row for one in found for row in _rungs(analysis, one, one in fitted))
    rungs = rungs.assign(
        residual_pct=(100 * (rungs["median"] / rungs["fitted"] - 1)).round(1),
        **{column: words.rounded(rungs[column]) for column in ("median", "fitted")},
    )
    remarks = words.headed(fits.explode("notes").dropna(subset="notes"), _REMARKS)
    title = "Each rung, and its residual"
    section.blocks += [
        _figure(analysis, alike),
        Table(
            "scaling-fits",
            "How each set-up scales",
            words.headed(fits, _FIT),
            folded=len(fits) > _MAX_BARS,
        ),
        Table("scaling-rungs", title, words.headed(rungs, _RUNGS), folded=True),
    ]
    if len(remarks):
        section.blocks.append(Table("scaling-remarks", "Remarks on the fits", remarks, folded=True))


def _summary(analysis: LabelledAnalysis, ladder: Ladder, with_fit: bool = False) -> dict[str, Any]:
    sweep, counts, top = ladder.sweep, ladder.counts, ladder.rungs[-1]
    record = analysis.describe(top) | {
        "range": tr(
            "{first}–{last} {counted}", first=counts[0], last=counts[-1], counted=ladder.counted
        ),
        "efficiency_pct": round(100 * ladder.efficiency),
        "law": "needs four rungs" if len(counts) < 4 else None,
        "cores": sweep.peak.first.placement.cores_allowed,
        "worth": sweep.single and round(sweep.peak.median / sweep.single.median, 1),
        "environment": " ".join(top.first.environment),
        "notes": (),
    }
    if with_fit and (fit := ladder.fit):
        sigma = fit.sigma
        record |= {
            "law": {"usl": "USL", "amdahl": "Amdahl"}[fit.law],
            "sigma": f"{sigma.value:.4f} ± {sigma.high - sigma.value:.4f}",
            "kappa": f"{fit.kappa.value:.2g}" if fit.law == "usl" else None,
            "loo": round(fit.loo, 3),
            "linear": round(fit.baselines["linear"], 3),
            "notes": fit.notes,
        }
    return record


def _rungs(
    analysis: LabelledAnalysis, ladder: Ladder, with_fit: bool = False
) -> list[dict[str, Any]]:
    fit = ladder.fit if with_fit else None
    return [
        analysis.describe(rung)
        | {"count": count, "fitted": fit.predict(float(count)) if fit else float("nan")}
        | {"environment": " ".join(rung.first.environment)}
        for count, rung in zip(ladder.counts, ladder.rungs, strict=True)
    ]


def _figure(analysis: LabelledAnalysis, alike: list[Ladder]) -> Plot:
    first, worst = alike[0], min(alike, key=lambda one: one.efficiency)
    if len(alike) > _MAX_PANELS:
        lowest = sorted(alike, key=lambda one: -one.efficiency)[-_MAX_BARS:]
        draw = partial(
            plots.bars,
            pd.DataFrame(_summary(analysis, one) for one in lowest),
            "efficiency_pct",
            label=["setup", "range"],
            xlabel="Share of linear scaling at the top (%)",
        )
    else:
        curves = {"if it scaled linearly": pd.concat(_linear(analysis, one) for one in alike)}
        if fitted := [_fitted(analysis, one) for one in alike if one.fit]:
            curves = {"fit": pd.concat(fitted)} | curves
        draw = partial(
            plots.scatter,
            words.with_doubt(pd.DataFrame(row for one in alike for row in _rungs(analysis, one))),
            "count",
            "median",
            curves=curves,
            flag="doubt",
            panel="setup" if len(alike) > 1 else None,
            xlabel=first.counted.capitalize(),
            ylabel=first.sweep.work.unit,
        )
    template = "{setup} reaches {share:.0%} of linear scaling at {n} {counted}"
    title = tr(
        template + ", the lowest share here" * (len(alike) > 1),
        setup=analysis.label(worst.sweep.setup),
        share=worst.efficiency,
        n=worst.counts[-1],
        counted=worst.counted,
    )
    subtitle = tr("{name}: medians. Higher is better.", name=words.benchmark(first.sweep.case))
    source = analysis.sources(rung for one in alike for rung in one.rungs)
    return Plot("scaling", title, subtitle, source, draw)


def _linear(analysis: LabelledAnalysis, ladder: Ladder) -> pd.DataFrame:
    counts = pd.Series(ladder.counts, dtype=float)
    line = counts * ladder.rungs[0].median / counts[0]
    return pd.DataFrame(
        {"setup": analysis.label(ladder.sweep.setup), "count": counts, "median": line}
    )


def _fitted(analysis: LabelledAnalysis, ladder: Ladder) -> pd.DataFrame:
    assert ladder.fit
    curve = ladder.fit.curve().rename(columns={"cores": "count", "observed": "median"})
    return curve.assign(setup=analysis.label(ladder.sweep.setup))
