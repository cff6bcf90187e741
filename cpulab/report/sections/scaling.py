"""What a second thread on a core gains, and what more cores do."""

from typing import Any

import pandas as pd

from cpulab.compare import scaling, wording
from cpulab.compare.decision import Decision
from cpulab.compare.scaling import Ladder
from cpulab.report import words
from cpulab.report.blocks import Gap, Heading, Parts, Plot, Table, chart, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.text import join, numbers, tr

_MAX_PANELS = 6
_MAX_FITTED = 24  # ladders; a fit takes a tenth of a second
_FITS = "setup benchmark range efficiency_pct law sigma kappa loo loo_linear environment flags"
_RUNGS = "setup benchmark count median unit n fitted residual_pct environment flags where"
_COUNTS = {"cores": "{n} cores", "threads": "{n} threads"}
_LADDER = "for n in 1 2 4 8; do sysbench cpu --threads=$n run; done"
_INTRO = (
    "Scaling is fitted while each thread can have a core, and up to the knee. Efficiency is"
    " throughput per thread, against that of the fewest. The fit is Amdahl's law, or the"
    " Universal Scalability Law (USL) where that predicts better. Its leave-one-out (LOO)"
    " error says how well it predicts a rung that it has not seen: 0.05 is about 5%."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    place = analysis.setups.index
    ladders = sorted(scaling.ladders(analysis.hosts.sweeps), key=lambda ladder: place(ladder.setup))
    yield Heading("Scaling and SMT", _INTRO if ladders else "")
    if ladders:
        yield from _scaling(analysis, ladders)
    else:
        yield Gap("Scaling", "one test at four or more core counts, such as 1, 2, 4 and 8", _LADDER)
    if gains := list(scaling.smt_gains(analysis.repeats, analysis.options)):
        yield _smt(analysis, sorted(gains, key=lambda gain: place(gain.runs.setup)))
    elif analysis.may_have_several("threads_per_core"):
        needs = "one core with one thread, and with two"
        yield Gap("SMT factor", needs, "cpulab collect --only primes")


def _smt(analysis: LabelledAnalysis, gains: list[Decision]) -> Table:
    rows = [
        analysis.describe(gain.runs)
        | {"single": gain.base.median, "factor": gain.ratio, "assumed": scaling.assumed_gain(gain)}
        | {"is_clear": gain.is_firm, "flags": wording.flags(gain.base.flags | gain.runs.flags)}
        for gain in gains
    ]
    title = "One core with several threads, over the same core with one"
    columns = "setup benchmark unit single threads median factor assumed is_clear flags where"
    note = "The factor belongs to the workload as much as to the CPU."
    return table("smt-factor", title, rows, columns, note=note, median="Together")


def _scaling(analysis: LabelledAnalysis, ladders: list[Ladder]) -> Parts:
    drawn = scaling.worst_first(ladders)[:_MAX_PANELS]
    fitted = [*dict.fromkeys([*drawn, *ladders])][:_MAX_FITTED]
    rungs = {ladder: _rungs(analysis, ladder, ladder in fitted) for ladder in ladders}
    fits = [rows[-1] | _summary(ladder, ladder in fitted) for ladder, rows in rungs.items()]
    every = [rung for rows in rungs.values() for rung in rows]
    yield _figure(analysis, drawn, [row for key in ladders if key in drawn for row in rungs[key]])
    yield table("scaling-fits", "How each set-up scales", fits, _FITS)
    yield table("scaling-rungs", "Each rung, and its residual", every, _RUNGS, folded=True)


def _rungs(analysis: LabelledAnalysis, ladder: Ladder, with_fit: bool) -> list[dict[str, Any]]:
    fitted = ladder.fit.rows.to_dict("records") if with_fit and ladder.fit else None
    return [
        (fitted[n] if fitted else {})
        | analysis.describe(rung)
        | {"count": count, "linear": count * ladder.rungs[0].median / ladder.counts[0]}
        for n, (count, rung) in enumerate(zip(ladder.counts, ladder.rungs, strict=True))
    ]


def _summary(ladder: Ladder, with_fit: bool) -> dict[str, Any]:
    ends = f"{ladder.counts[0]}–{ladder.counts[-1]}"
    row: dict[str, Any] = {"range": tr(_COUNTS[ladder.counted], n=ends)}
    row |= {"flags": wording.flags({code for rung in ladder.rungs for code in rung.flags})}
    row |= {"efficiency_pct": 100 * ladder.efficiency}
    if not (with_fit and (fit := ladder.fit)):
        return row
    return row | {
        "law": {"usl": "USL", "amdahl": "Amdahl"}[fit.law],
        "sigma": f"{fit.sigma.value:.4f} ± {fit.sigma.high - fit.sigma.value:.4f}",
        "kappa": numbers.figures(fit.kappa.value, 2) if fit.law == "usl" else None,
        "loo": fit.loo,
        "loo_linear": fit.baselines["linear"],
    }


def _figure(analysis: LabelledAnalysis, drawn: list[Ladder], points: list[dict[str, Any]]) -> Plot:
    worst, rows = drawn[0], pd.DataFrame(points)
    curves = {tr("if it scaled linearly"): rows[["setup", "count"]].assign(median=rows["linear"])}
    if fits := {analysis.label(ladder.setup): ladder.fit.curve() for ladder in drawn if ladder.fit}:
        curve = pd.concat(fits, names=["setup"]).reset_index("setup")
        curve = curve.rename(columns={"cores": "count", "observed": "median"})
        curves = {tr("fit"): curve} | curves
    labels = {"xlabel": worst.counted.capitalize(), "ylabel": worst.sweep.work.unit}
    panel = "setup" if drawn[1:] else None
    draw = chart("scatter", points, "count", "median", curves=curves, panel=panel, **labels)
    template = "{setup} reaches {share:.0%} of linear scaling at {top}"
    top = tr(_COUNTS[worst.counted], n=worst.counts[-1])
    title = tr(template, setup=analysis.called(worst.setup), share=worst.efficiency, top=top)
    subtitle = tr("{result}: medians. Higher is better.", result=words.benchmark(worst.sweep.case))
    subtitle = join(" ", (subtitle, panel and tr("The title names the lowest share.")))
    return Plot("scaling", title, subtitle, analysis.sources(rows["repeats"]), draw)
