"""Is this machine healthy? Each set-up among the public servers that have its CPU."""

from collections.abc import Sequence
from functools import partial
from statistics import median

import pandas as pd

from cpulab import plots
from cpulab.cloud import health, public
from cpulab.cloud.health import Check
from cpulab.plots import join, tr
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results.groups import grouped

_MAX_SENTENCES = 6
_MAX_PANELS = 2
_COMMAND = "openssl speed -bytes 16384 -multi $(nproc) -evp sha256"
_CAUSES = (
    "Look for other work on the machine or its host, a CPU quota, a power-saving governor, heat,"
    " and SMT threads that are shown as cores."
)
_TIDY = ["machine", "config", "test", "cpu_name", "score", "unit", "public_median", "public_low"]
_TIDY += ["public_high", "public_servers", "ratio", "far_below", "where"]
_HEADINGS = {
    **{"setup": "Set-up", "name": "Test", "score": "Score", "unit": "Unit"},
    **{"public_median": "Public median", "ratio": "Ratio", "public_servers": "Public servers"},
    **{"note": "Note", "where": "Source"},
}


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("Is this machine healthy?")
    found = health.examine(analysis.data, analysis.repeats)
    if found.untested:
        names = words.series(analysis.names[machine] for machine in found.untested)
        needs = tr("the public servers' tests on {machines}, with lscpu", machines=names)
        section.gaps.append(Gap("A health check", needs, _COMMAND))
    if not found.checks:
        return section
    section.intro = tr(
        "The same tests on public cloud servers with the same CPU. A score of the whole machine is"
        " taken per core, among servers with as many threads a core. It is far below theirs if it"
        " is under {share:.0%} of their median and in their lowest tenth.",
        share=health.FAR_BELOW,
    )
    by_setup = grouped(found.checks, lambda check: check.repeats.setup).values()
    ranked = sorted(by_setup, key=lambda own: (not any(c.is_low for c in own), _typical(own)))
    section.findings = [_sentence(analysis, checks) for checks in ranked[:_MAX_SENTENCES]]
    if low := [checks for checks in ranked if any(check.is_low for check in checks)]:
        names = words.series(analysis.label(checks[0].repeats.setup) for checks in low)
        template = "Check {setups} first: some scores are far below public servers with that CPU."
        section.headline = tr(template, setups=names)
        section.findings.append(_CAUSES)
    if found.unlike:
        tools = words.series(
            join(" ", (_tool(one.first.work.benchmark), one.first.version or "of unknown version"))
            for one in found.unlike
        )
        template = "Left out, because the public servers ran another version: {tools}."
        section.findings.append(tr(template, tools=tools))
    rows = pd.DataFrame(_row(analysis, check) for checks in ranked for check in checks)
    section.blocks += [_figure(analysis, ranked[:_MAX_PANELS]), _table(rows)]
    section.exports.append(Table("health", "Scores among public servers", rows[_TIDY]))
    return section


def _tool(benchmark: str) -> str:
    return "stress-ng" if benchmark.startswith("stress-ng") else benchmark


def _typical(checks: Sequence[Check]) -> float:
    return median(check.ratio for check in checks)


def _name(check: Check) -> str:
    first = check.repeats.first
    test = "stress-ng div16" if check.column.startswith("div16") else first.work.benchmark
    return join(", ", (test, "one worker" if check.column.endswith("_1") else "per core"))


def _sentence(analysis: LabelledAnalysis, checks: Sequence[Check]) -> str:
    low = [check for check in checks if check.is_low]
    worst = min(low or checks, key=lambda check: check.ratio)
    values = {
        "setup": analysis.label(worst.repeats.setup),
        "cpu": worst.cpu,
        "n": len(checks),
        "servers": max(check.peers.servers for check in checks),
    }
    if not low:
        return tr(
            "{setup} shows no fault: its typical score is {ratio:.0%} of the public median for the"
            " {cpu!s} (tests: {n}; public servers: {servers}).",
            ratio=_typical(checks),
            **values,
        )
    text = tr(
        "{setup} is far below the public servers with the {cpu!s} in {low} of {n} tests, down to"
        " {ratio:.0%} of their median (public servers: {servers}).",
        low=len(low),
        ratio=worst.ratio,
        **values,
    )
    is_shared = any("shared-machine" in check.repeats.flags for check in low)
    excuse = "Other work ran on it during these tests, which may be the whole cause."
    return join(" ", (text, excuse if is_shared else None))


def _row(analysis: LabelledAnalysis, check: Check) -> dict[str, object]:
    row, peers = analysis.describe(check.repeats), check.peers
    of_software = None if health.tests_the_cpu(check.column) else "depends on the software too"
    return row | {
        "name": _name(check),
        "test": check.column,
        "cpu_name": check.cpu,
        "score": check.score,
        "unit": "MB/s" if check.column.endswith("_mbs") else row["unit"],
        "public_median": peers.median,
        "public_low": peers.low,
        "public_high": peers.high,
        "public_servers": peers.servers,
        "ratio": check.ratio,
        "far_below": check.is_low,
        "note": "far below" if check.is_low else of_software,
    }


def _table(rows: pd.DataFrame) -> Table:
    rounded = {column: words.rounded(rows[column]) for column in ("score", "public_median")}
    table = words.headed(rows.assign(ratio=rows["ratio"].round(2), **rounded), _HEADINGS)
    title = "Each score beside the public servers'"
    return Table("health-scores", title, table, public.CREDIT, folded=True)


def _figure(analysis: LabelledAnalysis, setups: Sequence[Sequence[Check]]) -> Plot:
    checks = [check for own in setups for check in own]
    rows = pd.DataFrame(_row(analysis, check) for check in checks)
    ends = rows[["public_low", "public_high"]].div(rows["public_median"], axis=0)
    theirs = rows.assign(ratio=1.0, who="public servers", **ends)
    ours = rows.assign(who="this machine", public_low=None, public_high=None)
    draw = partial(
        plots.dots,
        pd.concat([ours, theirs]).astype({"public_low": float, "public_high": float}),
        "ratio",
        label="name",
        hue="who",
        panel="setup",
        sharex=True,
        interval=("public_low", "public_high"),
        reference={"far below": health.FAR_BELOW},
        template="{:.2f}",
        xlabel="Score, over the public median",
    )
    title = tr(
        "{setup} typically scores {ratio:.0%} of the public median for its CPU",
        setup=rows["setup"].iloc[0],
        ratio=_typical(setups[0]),
    )
    source = join(" ", (analysis.sources(check.repeats for check in checks), public.CREDIT))
    return Plot("health-scores", title, "Lines span 80% of the public servers.", source, draw)
