"""A speed-up split into busy CPUs, clock, IPC and instructions per operation."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cpulab.compare import wording
from cpulab.compare.counted import can_be_counted
from cpulab.compare.why import FACTORS, UNEXPLAINED, Explanation
from cpulab.pitfalls.remedies import as_run, collect_again
from cpulab.report import claims, words
from cpulab.report.blocks import (
    Gap,
    Heading,
    Parts,
    Plot,
    Table,
    chart,
    export,
    frame,
    table,
)
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Subject, records
from cpulab.text import join, phrase, tr
from cpulab.text.numbers import number, times
from cpulab_parsers import Invocation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_SHOWN = 4
_TIDY = """
    machine config benchmark factor speedup parameters placement baseline value baseline_value
    source line"""

# Each factor's name, what makes a set-up slower, and what makes it faster.
_FACTORS = {
    "busy_cpus": ("Busy CPUs", "fewer busy CPUs", "more busy CPUs"),
    "clock": ("Clock", "a lower clock", "a higher clock"),
    "ipc": ("IPC", "a lower IPC", "a higher IPC"),
    "instructions": (
        "Instructions per operation",
        "more instructions per operation",
        "fewer instructions per operation",
    ),
    UNEXPLAINED: ("Unexplained", *["what perf's counts do not show"] * 2),
}
_EVENTS = {
    "context_switches": "context switches",
    "l1d_misses": "L1d misses",
    "l1i_misses": "L1i misses",
    "llc_misses": "LLC misses",
    "cache_misses": "cache misses",
    "branch_misses": "branch misses",
    "dtlb_misses": "dTLB misses",
    "itlb_misses": "iTLB misses",
    "frontend_stalls": "front-end stall cycles",
    "backend_stalls": "back-end stall cycles",
}
_TO_COUNT = "task-clock,context-switches,cycles,instructions,branch-misses,cache-misses"
# A server that is idle adds nothing to the counts, so one pattern serves every benchmark.
_SERVERS = "$(pgrep -d, -x 'mysqld|mariadbd|postgres|redis-server|valkey-server|nginx|httpd')"
_INTRO = (
    "Throughput is busy CPUs × clock × IPC ÷ instructions per operation, so a speed-up is the"
    " product of four factors. IPC is instructions per cycle. Between x86 and Arm, or two builds,"
    " the instructions differ: read those two factors together."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    causes = analysis.explanations
    yield Heading("Why", _INTRO)
    yield from _missing_counters(analysis)
    rows = (row for cause in causes for row in _factors(analysis, cause))
    yield export("why", "The factors of each speed-up", rows, _TIDY)
    if shown := causes[:_MAX_SHOWN]:
        yield from (_sentences(analysis, cause) for cause in shown)
        yield from (_figure(analysis, shown), _table(analysis, causes))


def main_cause(analysis: LabelledAnalysis) -> str:
    """Why the answer's winner is faster, if one factor is most of a sure gap."""
    why = analysis.answer.explanation
    if not (why and why.main_factor):
        return ""
    faster = max(why.decision.sides, key=lambda side: side.speed)
    setup, factor = analysis.called(faster.setup), _cause(why.main_factor, is_faster=True)
    return tr("{setup} wins mostly through {cause}.", setup=setup, cause=factor)


def _cause(factor: str, is_faster: bool) -> str:
    return phrase(_FACTORS[factor][2 if is_faster else 1])


def _claim(analysis: LabelledAnalysis, why: Explanation) -> str:
    return claims.difference(analysis, why.decision, why.comparison.case)


def _sentences(analysis: LabelledAnalysis, why: Explanation) -> str:
    factors = [
        tr("{times} from {cause}", times=times(speedup), cause=_cause(factor, speedup > 1))
        for factor, speedup in why.largest(analysis.options.min_effect).items()
    ]
    events = [
        tr("{times} the {event}", times=times(change.ratio), event=phrase(_EVENTS[change.name]))
        for change in why.changed_events
    ]
    values = {"setup": analysis.label(why.comparison.setup), "codes": wording.flags(why.flags)}
    values |= {"factors": words.series(factors, len(_FACTORS)), "events": words.series(events)}
    templates = {
        "{setup} gets {factors}.": factors,
        "Per operation it has {events}.": events,
        "These figures are in doubt ({codes}).": why.flags,
    }
    rest = (tr(template, **values) for template, applies in templates.items() if applies)
    return join(" ", (claims.sentence(_claim(analysis, why)), *rest))


def _pair(analysis: LabelledAnalysis, why: Explanation) -> str:
    setup, base = (analysis.label(side.setup) for side in why.decision.sides)
    result = analysis.title(why.comparison.case)
    return tr("{setup} against {baseline}: {result}", setup=setup, baseline=base, result=result)


def _figure(analysis: LabelledAnalysis, shown: list[Explanation]) -> Plot:
    names = {key: name for key, (name, *_) in _FACTORS.items()} | {"": "Speed-up (their product)"}
    unclear = tr("no clear difference")
    rows = frame(
        {"machine": why.comparison.setup.machine, "pair": _pair(analysis, why)}
        | {"factor": phrase(name), "speedup": speedups.get(factor, math.nan)}
        | {"doubt": wording.flags(why.flags) or (None if why.decision.is_firm else unclear)}
        for why in shown
        for speedups in [why.factors | {"": why.comparison.speedup}]
        for factor, name in names.items()
    )
    options = {"label": "factor", "flag": "doubt", "reference": {"": 1}, "log": True}
    options |= {"template": "{:.2f}×", "panel": "pair", "columns": 1, "sharex": True}

    def draw() -> "Axes":
        """Each factor on a stem from 1, and their product under a rule, as in a sum."""
        from cpulab.plots.colours import colour_of
        from cpulab.plots.style import MUTED

        first = chart("dots", rows, "speedup", xlabel="Times as fast", **options)()
        for ax, (_, pair) in zip(first.figure.axes, rows.groupby("pair", sort=False), strict=True):
            ax.hlines(range(len(pair)), 1, pair["speedup"], colour_of(pair), linewidth=2, zorder=1)
            ax.axhline(len(pair) - 1.5, color=MUTED, linewidth=0.8)
        return first

    subtitle = "What each factor adds, by the medians of perf's counts. Right is faster."
    source = analysis.sources(side for why in shown for side in why.decision.sides)
    return Plot("why-factors", _claim(analysis, shown[0]), subtitle, source, draw)


def _table(analysis: LabelledAnalysis, explanations: list[Explanation]) -> Table:
    def name(key: str) -> str:
        if key in _EVENTS:
            return tr("Per operation: {event}", event=phrase(_EVENTS[key]))
        return tr("Clock (GHz)") if key == "clock" else phrase(_FACTORS[key][0])

    def where(why: Explanation) -> str:
        return wording.SEPARATOR.join(
            f"{perf.source}:{perf.line}" + (f" (:{perf.modifiers})" if perf.modifiers else "")
            for perf in (why.base[0].perf, why.counts[0].perf)
        )

    rows = [
        {"setup": _pair(analysis, why), "figure": name(change.name), "where": where(why)}
        | {"baseline_value": number(change.base), "own_value": number(change.value)}
        | {"ratio": times(change.ratio)}
        for why in explanations
        for change in (*filter(None, map(why.changes.get, FACTORS)), *why.events)
    ]
    note = (
        "An operation is one unit of the result: a query, a request, an event or a kB; for a time,"
        " the whole run. Unexplained is what was not counted, and any difference between the"
        " counted runs and the compared ones. Counts marked :u leave out the kernel's work."
    )
    title = "The counts behind the factors"
    columns = "setup figure baseline_value own_value ratio where"
    return table("why-counts", title, rows, columns, note=note, folded=True)


def _factors(analysis: LabelledAnalysis, why: Explanation) -> Iterator[dict[str, Any]]:
    (runs, base), perf = why.decision.sides, why.counts[0].perf
    row = analysis.describe(runs, why.comparison.case)
    row |= {"baseline": str(base.setup), "source": perf.source, "line": perf.line}
    for factor, speedup in why.factors.items():
        change = why.changes.get(factor)
        values = {"value": change and change.value, "baseline_value": change and change.base}
        yield row | {"factor": factor, "speedup": speedup} | values


def _missing_counters(analysis: LabelledAnalysis) -> Iterator[Gap]:
    """How to count the first result that is compared, unless that has been done."""
    compared = (c for r in analysis.hosts.leading for c in r.comparisons if c.decision)
    if (entry := next((c for c in compared if can_be_counted(c.repeats.first)), None)) is None:
        return
    counted = (why.comparison for why in analysis.explanations if "ipc" in why.factors)
    if any((other.setup, other.case.work) == (entry.setup, entry.case.work) for other in counted):
        return
    result, runs = entry.repeats.first, analysis.data["runs"]
    run = next(records(runs[(runs["source"] == result.trial.source) & (runs["run"] == result.run)]))
    invocation, options = Invocation.of(run), _TO_COUNT
    needs = "perf's cycles and instructions on each machine, which most virtual machines lack"
    server = result.server
    if entry.case.work.subject is Subject.SERVICE and not server:
        needs = "perf's cycles and instructions of each server; run this as root, on its machine"
        options += f' -p "{_SERVERS}"'
    command = f"perf stat -e {options} -- {as_run(run, invocation.workload or invocation.words)}"
    subject = tr("Why {name} differs", name=words.benchmark(entry.case))
    yield Gap(subject, needs, collect_again(server.product) if server else command)
