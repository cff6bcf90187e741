"""The three models, fitted across these machines."""

from functools import partial
from typing import Any

import pandas as pd

from cpulab import plots
from cpulab.compare.fits import Attempt, three_models
from cpulab.models import ProductFit
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.labels import LabelledAnalysis

_MAX_DOTS = 12  # machines in the figure; the table has them all
_FITS = {
    **{"model": "Model", "formula": "Formula", "subject": "Fitted to", "n": "Machines"},
    **{"k": "k [95% interval]", "loo": "LOO error", "simpler": "Best simpler model"},
}
_ROWS = {
    **{"model": "Model", "setup": "Set-up", "ghz": "Clock (GHz)", "ghz_basis": "Clock from"},
    **{"observed": "Observed", "fitted": "Fitted", "unit": "Unit"},
    **{"residual_pct": "Residual (%)", "flags": "Flags", "where": "Source"},
}


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("Models")
    if (
        analysis.fleet.is_pooled and len(analysis.fleet.groups) < 3
    ):  # copies of a machine test no model
        return section
    attempts = three_models(analysis.data, analysis.comparisons, analysis.counters)
    section.gaps = [Gap(f"{one.name} model", one.lacks) for one in attempts if one.fit is None]
    fitted = [(one, one.fit) for one in attempts if one.fit]
    if not fitted:
        return section
    section.intro = (
        "Each model has one constant, k, fitted across the machines. Its leave-one-out (LOO) error"
        " says how well it predicts a machine that it has not seen: 0.10 is about 10%. A model"
        " earns its terms only if it beats the simpler ones."
    )
    section.findings = [f"{one.name} model: {note}" for one, fit in fitted for note in fit.notes]
    rows = pd.concat([_rows(analysis, *pair) for pair in fitted], ignore_index=True)
    summary = pd.DataFrame(_summary(*pair) for pair in fitted)
    section.blocks = [
        Table("model-fits", "What each fit is worth", words.headed(summary, _FITS)),
        _figure(analysis, rows),
        Table("model-residuals", "Each machine's residual", words.headed(rows, _ROWS), folded=True),
    ]
    return section


def _summary(attempt: Attempt, fit: ProductFit) -> dict[str, Any]:
    simpler = min(fit.baselines, key=fit.baselines.__getitem__)
    value, low, high = map(words.number, fit.k)
    return {
        "model": attempt.name,
        "formula": fit.formula,
        "subject": words.shortened(attempt.subject, 120),
        "n": fit.n,
        "k": f"{value} [{low} – {high}]",
        "loo": round(fit.loo, 3),
        "simpler": plots.join(": ", (simpler, f"{fit.baselines[simpler]:.3f}")),
    }


def _rows(analysis: LabelledAnalysis, attempt: Attempt, fit: ProductFit) -> pd.DataFrame:
    rows = analysis.in_order(fit.rows)
    return rows.assign(
        model=attempt.name,
        unit=attempt.unit,
        ghz=rows["ghz"].round(2),
        residual_pct=rows["residual_pct"].round(1),
        **{column: words.rounded(rows[column]) for column in ("observed", "fitted")},
    ).reindex(columns=["machine", "source", *_ROWS])


def _figure(analysis: LabelledAnalysis, rows: pd.DataFrame) -> Plot:
    worst = rows.loc[rows["residual_pct"].abs().idxmax()]
    title = plots.tr(
        "The largest miss is {percent:.0f}%, by the {model} on {setup}",
        percent=abs(worst["residual_pct"]),
        model=f"{worst['model'].lower()} model",
        setup=worst["setup"],
    )
    misses = rows["residual_pct"].abs().groupby(rows["setup"]).max()
    shown = rows[rows["setup"].isin(misses.nlargest(_MAX_DOTS).index)]
    draw = partial(
        plots.dots,
        words.with_doubt(shown).assign(panel=shown["model"] + " model"),
        "residual_pct",
        label="setup",
        flag="doubt",
        reference={"": 0},
        template="{:+z.0f}%",
        xlabel="Observed over fitted (%)",
        panel="panel",
        sharex=True,
    )
    subtitle = "Each machine against the fit. Nearer to zero is better."
    if len(misses) > _MAX_DOTS:
        of_all = plots.tr("The {n} largest misses of {all}.", n=_MAX_DOTS, all=len(misses))
        subtitle = plots.join(" ", (subtitle, of_all))
    return Plot("model-residuals", title, subtitle, analysis.source_line(rows["source"]), draw)
