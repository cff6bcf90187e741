"""What a second thread on a core gains, and what more cores do."""

from collections import Counter
from functools import partial
from typing import Any

import pandas as pd

from cpulab import plots
from cpulab.compare import ranks
from cpulab.compare.threads import Ladder, ladders, smt_factors
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.facts import Facts

_MOST_PANELS = 6
_SMT = {
    **{"setup": "Set-up", "benchmark": "Benchmark", "unit": "Unit", "single": "One thread"},
    **{"threads": "Threads", "together": "Together", "factor": "SMT factor"},
    **{
        "assumed": "Rule of thumb",
        "support": "By the repeats",
        "flags": "Flags",
        "where": "Source",
    },
}
_FIT = {
    **{"setup": "Set-up", "benchmark": "Benchmark", "range": "Range"},
    **{"efficiency_pct": "Efficiency at the top (%)", "law": "Law", "sigma": "Serial share σ"},
    **{"kappa": "Coherence κ", "loo": "LOO error", "linear": "LOO if linear", "where": "Source"},
}
_RUNGS = {
    **{"setup": "Set-up", "benchmark": "Benchmark", "count": "Cores or threads"},
    **{"median": "Median", "unit": "Unit", "n": "Runs", "fitted": "Fitted"},
    **{"residual_pct": "Residual (%)", "flags": "Flags", "where": "Source"},
}
_LADDER = "taskset -c 0-3 sysbench cpu --threads=4 run"
_PAIR = "lscpu -p; taskset -c 0 sysbench cpu run; taskset -c 0,SIBLING sysbench cpu --threads=2 run"


def build(facts: Facts) -> Section:
    section = Section("Scaling and SMT")
    found = sorted(
        ladders(facts.data, facts.results), key=lambda one: facts.setups.index(one.setup)
    )
    if found:
        _add_scaling(section, facts, found)
    else:
        section.gaps.append(
            Gap("Scaling", "one test at four or more core counts, such as 1, 2, 4 and 8", _LADDER)
        )

    factors = facts.in_order(smt_factors(facts.results))
    shapes = [facts.data.topology(*setup) for setup in facts.setups]
    if len(factors):
        _add_smt(section, factors)
    elif not all(shape and shape.threads_per_core == 1 for shape in shapes):
        section.gaps.append(Gap("SMT factor", "one core with one thread, and with two", _PAIR))
    return section


def _add_smt(section: Section, factors: pd.DataFrame) -> None:
    support = pd.Series("no clear effect", factors.index)
    support[factors["p_value"] < ranks.ALPHA] = "supported"
    support[factors["p_value"].isna()] = f"too few runs (needs {ranks.ENOUGH_RUNS})"
    shown = factors.assign(
        support=support,
        factor=factors["factor"].round(2),
        **{column: words.rounded(factors[column]) for column in ("single", "together")},
    )
    note = "The factor belongs to the workload as much as to the CPU: measure your own."
    title = "One core with several threads, over the same core with one"
    section.blocks.append(Table("smt-factor", title, words.headed(shown, _SMT), note))
    least, most = (
        factors.loc[pick(factors["factor"])] for pick in (pd.Series.idxmin, pd.Series.idxmax)
    )
    text = f"SMT multiplies one core's throughput by {least['factor']:.2f} on {least['setup']}"
    if f"{least['factor']:.2f}" != f"{most['factor']:.2f}":
        text += f", and by up to {most['factor']:.2f} on {most['setup']}"
    section.findings.append(text + ".")


def _add_scaling(section: Section, facts: Facts, found: list[Ladder]) -> None:
    section.intro = (
        "Efficiency is throughput per core, against that of the fewest cores. The fit is Amdahl's"
        " law, or the Universal Scalability Law (USL) where that predicts better. Its leave-one-out"
        " (LOO) error says how well it predicts a rung that it has not seen: 0.05 is about 5%."
    )
    tests = [(one.benchmark, one.parameters, one.counts) for one in found]
    usual = Counter(tests).most_common(1)[0][0]
    alike = {one.setup: one for one, test in zip(found, tests, strict=True) if test == usual}
    fits = facts.labelled(pd.DataFrame(map(_summary, found)))
    rungs = facts.labelled(pd.concat(map(_rungs, found), ignore_index=True))
    rungs = rungs.assign(
        median=words.rounded(rungs["median"]),
        fitted=words.rounded(rungs["fitted"]),
        residual_pct=rungs["residual_pct"].round(1),
    )
    remarks = fits.explode("notes").dropna(subset="notes")
    section.blocks += [
        _figure(facts, list(alike.values())),
        Table("scaling-fits", "How each set-up scales", words.headed(fits, _FIT)),
        Table(
            "scaling-rungs", "Each rung, and its residual", words.headed(rungs, _RUNGS), folded=True
        ),
    ]
    if len(remarks):
        table = words.headed(
            remarks, {"setup": "Set-up", "benchmark": "Benchmark", "notes": "Remark"}
        )
        section.blocks.append(Table("scaling-remarks", "Remarks on the fits", table, folded=True))


def _summary(ladder: Ladder) -> dict[str, Any]:
    first, last = ladder.rungs.iloc[0], ladder.rungs.iloc[-1]
    record = ladder.setup._asdict() | {
        "benchmark": ladder.benchmark,
        "range": f"{first['count']}–{last['count']} {ladder.counts}",
        "efficiency_pct": round(100 * ladder.efficiency),
        "law": "needs four rungs",
        "notes": (),
        "source": last["source"],
        "line": last["line"],
    }
    if fit := ladder.fit:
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


def _rungs(ladder: Ladder) -> pd.DataFrame:
    fitted = ladder.fit.predict(ladder.rungs["count"].astype(float)) if ladder.fit else float("nan")
    return ladder.rungs.assign(
        **ladder.setup._asdict(),
        benchmark=ladder.benchmark,
        unit=ladder.unit,
        fitted=fitted,
        residual_pct=100 * (ladder.rungs["median"] / fitted - 1),
    )


def _figure(facts: Facts, alike: list[Ladder]) -> Plot:
    first = alike[0]
    rungs = facts.labelled(pd.concat(map(_rungs, alike), ignore_index=True))
    rungs = words.with_doubt(rungs)
    labels = {"xlabel": first.counts.capitalize(), "ylabel": first.unit}
    if len(alike) > _MOST_PANELS:
        shares = facts.labelled(pd.DataFrame(map(_summary, alike)))
        draw = partial(
            plots.bars,
            shares.sort_values("efficiency_pct", ascending=False, kind="stable"),
            "efficiency_pct",
            label=["setup", "range"],
            xlabel="Share of linear scaling at the top (%)",
        )
    else:
        curves = {"if it scaled linearly": pd.concat(_linear(facts, one) for one in alike)}
        if fitted := [_fitted(facts, one) for one in alike if one.fit]:
            curves = {"fit": pd.concat(fitted)} | curves
        panel = "setup" if len(alike) > 1 else None
        draw = partial(
            plots.scatter,
            rungs,
            "count",
            "median",
            curves=curves,
            flag="doubt",
            panel=panel,
            **labels,
        )
    worst = min(alike, key=lambda one: one.efficiency)
    top = f"{worst.rungs['count'].iloc[-1]} {worst.counts}"
    title = f"{facts.label(worst.setup)} reaches {worst.efficiency:.0%} of linear scaling at {top}"
    if len(alike) > 1:
        title += ", the lowest share here"
    subtitle = f"{first.benchmark} ({first.parameters}): medians. Higher is better."
    return Plot("scaling", title, subtitle, facts.source_line(rungs["source"]), draw)


def _linear(facts: Facts, ladder: Ladder) -> pd.DataFrame:
    counts = ladder.rungs["count"].astype(float)
    line = counts * ladder.rungs["median"].iloc[0] / counts.iloc[0]
    return pd.DataFrame({"setup": facts.label(ladder.setup), "count": counts, "median": line})


def _fitted(facts: Facts, ladder: Ladder) -> pd.DataFrame:
    assert ladder.fit
    curve = ladder.fit.curve().rename(columns={"cores": "count", "observed": "median"})
    return curve.assign(setup=facts.label(ladder.setup))
