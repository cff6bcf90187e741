"""Latency curves, with the cache levels that they show beside those that lscpu lists."""

from typing import Any

import pandas as pd

from cpulab.compare import memory, wording
from cpulab.compare.memory import Curve
from cpulab.report import words
from cpulab.report.blocks import Gap, Heading, Parts, Plot, chart, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Repeats, grouped
from cpulab.text import join, numbers, phrase, tr

COLLECT_MEMORY = "cpulab collect --only memory"

_INTRO = (
    "Each step of a curve is a cache running out. A size on the curve is what one core could use,"
    " which for a shared cache or a virtual machine is less than lscpu lists."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    if not (curves := memory.curves(analysis)):
        yield Gap("Cache levels", "a latency curve from L1 to memory", COLLECT_MEMORY)
        return
    yield Heading("Caches and memory latency", _INTRO)
    tests = grouped(curves, lambda curve: (curve.result.work, curve.result.placement.memory))
    for n, alike in enumerate(tests.values(), 1):
        yield _figure(analysis, alike, "latency-curves" + f"-{n}" * (n > 1))
    rows = [_row(analysis, c, level) for c in curves for level in c.levels.itertuples()]
    columns = "setup level latency_ns size_measured size_listed note flags where"
    yield table("cache-levels", "Cache levels, as measured and as listed", rows, columns)


def _row(analysis: LabelledAnalysis, curve: Curve, level: Any) -> dict[str, Any]:
    sizes = {"size_measured": level.size_kib, "size_listed": curve.caches_kib.get(level.level)}
    return (
        analysis.describe(Repeats([curve.result]))
        | {"level": phrase(level.level) if pd.notna(level.level) else None}
        | {"latency_ns": level.latency_ns, "note": level.note}
        | {name: numbers.size(1024 * kib) for name, kib in sizes.items() if pd.notna(kib)}
    )


def _figure(analysis: LabelledAnalysis, alike: list[Curve], name: str) -> Plot:
    """A curve is one run, so its title gives no figure: the comparison has the median of all."""
    results = [curve.result for curve in alike]
    points = pd.concat(
        curve.points.assign(flags=wording.flags(curve.result.flags)) for curve in alike
    )
    levels = {} if alike[1:] else {"levels": alike[0].levels, "caches_kib": alike[0].caches_kib}
    setups = analysis.labels(result.setup for result in results)
    title = tr("On {setups}, latency steps up as each cache runs out", setups=setups)
    test = [*wording.settings(results[0].work), wording.memory(results[0].placement.position)]
    subtitle = words.qualified(phrase(results[0].work.benchmark), test)
    subtitle = join(" ", (tr("{test}: one run a curve.", test=subtitle), tr("Lower is better.")))
    source = analysis.source_line(result.trial.source for result in results)
    return Plot(name, title, subtitle, source, chart("latency_curve", points, **levels))
