"""The three models, fitted across these machines."""

import pandas as pd

from cpulab.compare import fits, setup_rows
from cpulab.report.blocks import Gap, Heading, Parts, Plot, chart, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.text import join, tr

_MAX_DOTS = 12  # machines in the figure; the table has them all
_NEEDS = {
    "time": "3 machines with perf stat of one single-threaded command; these logs have {n}",
    "latency": "3 machines with one core's speed, memory latency and a clock; these logs have {n}",
    "capacity": "3 machines with a run on every core, their cores and a clock; these logs have {n}",
}
_ROWS = "model setup ghz ghz_basis observed fitted unit residual_pct flags where"
_INTRO = (
    "Each model has one constant, k, fitted across the machines. Its leave-one-out (LOO) error says"
    " how well it predicts a machine that it has not seen: 0.10 is about 10%. A model earns its"
    " terms only if it beats the simpler ones."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    if analysis.fleet.is_pooled and len(analysis.fleet.groups) < 3:
        return  # copies of a machine test no model
    setups, summaries, fitted = setup_rows.of_analysis(analysis), [], []
    for model, needs in _NEEDS.items():
        name, rows = tr(f"{model.capitalize()} model"), fits.model_rows(setups, model)
        if fit := fits.fit(rows, model):
            yield from (join(": ", (name, note)) for note in fit.notes)
            summaries.append(fits.summary(fit) | {"model": name})
            fitted.append(rows.join(fit.rows[["fitted", "residual_pct"]], how="inner"))
            fitted[-1]["model"] = pd.Series(name, fitted[-1].index, object)
        else:
            yield Gap(name, tr(needs, n=len(rows)))
    if fitted:
        yield Heading("Models", _INTRO)
        rows = analysis.labelled(pd.concat(fitted, ignore_index=True)).eval("where = source")
        rows["ghz_basis"] = pd.Series(map(tr, rows["ghz_basis"]), dtype=object)
        columns = "model formula test machines k loo simpler flags"
        yield table("model-fits", "What each fit is worth", summaries, columns)
        yield _figure(analysis, rows)
        yield table("model-residuals", "Each machine's residual", rows, _ROWS, folded=True)


def _figure(analysis: LabelledAnalysis, rows: pd.DataFrame) -> Plot:
    ranked = fits.worst_first(rows)
    worst, setups = ranked.iloc[0], ranked["setup"].unique()
    template = "{model}: the largest miss is {percent:.0f}%, on {setup}"
    title = tr(template, percent=abs(worst["residual_pct"]), **worst[["model", "setup"]])
    shown = rows[rows["setup"].isin(setups[:_MAX_DOTS])]
    look = {"reference": {"": 0}, "template": "{:+z.0f}%", "xlabel": "Observed over fitted (%)"}
    draw = chart("dots", shown, "residual_pct", label="setup", panel="model", sharex=True, **look)
    some = tr("The {n} largest misses of {all}.", n=_MAX_DOTS, all=len(setups))
    subtitle = tr("Each machine against the fit. Nearer to zero is better.")
    subtitle = join(" ", (subtitle, some if len(setups) > _MAX_DOTS else None))
    source = analysis.source_line(rows["where"].str.rpartition(":")[0])
    return Plot("model-residuals", title, subtitle, source, draw)
