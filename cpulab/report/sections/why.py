"""A speed-up split into busy CPUs, clock, IPC and instructions per operation."""

import math
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from cpulab import pitfalls, plots
from cpulab.compare import wording
from cpulab.compare.counted import counts_of, is_rate
from cpulab.compare.standings import BETTER, WORSE, Standing
from cpulab.compare.why import FACTORS, UNEXPLAINED, Explanation, explain
from cpulab.data.rows import RUN
from cpulab.pitfalls.remedies import as_run, collect_again
from cpulab.plots import join, tr
from cpulab.plots.colours import colour_of
from cpulab.plots.style import MUTED
from cpulab.report import words
from cpulab.report.blocks import Gap, Headline, Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import best_first
from cpulab.results import Result, Subject
from cpulab.results.runs import records
from cpulab.results.servers import servers_of
from cpulab_parsers import Invocation

_MAX_SHOWN = 4
_MAX_EVENTS = 3
_MIN_EVENT_CHANGE = 1.1
_COLUMNS = ["machine", "config", "benchmark", "factor", "speedup"]
_COLUMNS += ["parameters", "placement", "baseline", "value", "baseline_value", "source", "line"]

_NAMES = {
    "busy_cpus": "Busy CPUs",
    "clock": "Clock (GHz)",
    "ipc": "IPC",
    "instructions": "Instructions per operation",
    UNEXPLAINED: "Unexplained",
}
# What makes a set-up slower, and what makes it faster.
_CAUSES = {
    "busy_cpus": ("fewer busy CPUs", "more busy CPUs"),
    "clock": ("a lower clock", "a higher clock"),
    "ipc": ("a lower IPC", "a higher IPC"),
    "instructions": ("more instructions per operation", "fewer instructions per operation"),
    UNEXPLAINED: ("what perf's counts do not show",) * 2,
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


def build(facts: Facts) -> Section:
    order = {kind: rank for rank, kind in enumerate(facts.leading)}
    found = sorted(
        explain(facts.standings, counts_of(facts.data, facts.results)),
        key=lambda one: (order.get(one.standing.kind, len(order)), -one.standing.speedup),
    )
    section = Section("Why", gaps=_missing_counters(facts, found))
    section.exports.append(Table("why", "The factors of each speed-up", _tidy(facts, found)))
    if not found:
        return section
    shown = found[:_MAX_SHOWN]
    section.intro = (
        "Throughput is busy CPUs × clock × IPC ÷ instructions per operation, so a speed-up is the"
        " product of four factors. IPC is instructions per cycle. Between x86 and Arm, or two"
        " builds, the instructions differ: read those two factors together."
    )
    section.findings = [
        join(" ", (_sentence(facts, one), _events(one), _doubt(facts, one))) for one in shown
    ]
    section.blocks += [_figure(facts, shown), _table(facts, found)]
    section.headline = _headline(facts, found)
    return section


def _is_confirmed(one: Explanation) -> bool:
    return one.standing.conclusion in (BETTER, WORSE)


def _flags(facts: Facts, one: Explanation) -> str:
    """The codes of the warnings about the compared runs, and about the counts."""
    perfs = pd.DataFrame([counts.perf for counts in (*one.own, *one.base)])[RUN]
    of_counts = pitfalls.beside(perfs, facts.found, table="perf_stat")["flags"]
    return words.joined_flags([*of_counts, *(code for side in one.sides for code in side.flags)])


def _doubt(facts: Facts, one: Explanation) -> str | None:
    codes = _flags(facts, one)
    return tr("These figures are in doubt ({codes!s}).", codes=codes) if codes else None


def _cause(factor: str, speedup: float) -> str:
    return _CAUSES[factor][speedup > 1]


def _sentence(facts: Facts, one: Explanation) -> str:
    """The factors that matter, the largest first."""
    by_size = sorted(one.factors.items(), key=lambda pair: -abs(math.log(pair[1])))
    parts = [
        tr("{times} from {cause}", times=words.times(speedup), cause=_cause(factor, speedup))
        for factor, speedup in by_size
        if abs(math.log(speedup)) > math.log(1 + facts.min_effect / 100)
    ]
    template = "At {result}, {setup} runs at {times} the speed of {baseline}: {parts}."
    if not _is_confirmed(one):
        template = (
            "At {result}, {setup} measured {times} the speed of {baseline},"
            " which is no confirmed difference: {parts}."
        )
    return tr(
        template,
        result=facts.titles[one.standing.kind],
        setup=facts.label(one.standing.setup),
        times=words.times(one.standing.speedup),
        baseline=facts.label(one.baseline),
        parts=words.listing(parts, most=len(parts)) or "no factor differs enough to matter",
    )


def _events(one: Explanation) -> str | None:
    changes = [
        tr("{times} the {event}", times=words.times(change.ratio), event=_EVENTS[change.name])
        for change in one.events[:_MAX_EVENTS]
        if max(change.ratio, 1 / change.ratio) >= _MIN_EVENT_CHANGE
    ]
    return (
        tr("Per operation it has {changes}.", changes=words.listing(changes)) if changes else None
    )


def _main_cause(facts: Facts, one: Explanation) -> str | None:
    """Why the faster of the two is faster, if the gap is sure and one factor is most of it."""
    if not (_is_confirmed(one) and one.main_factor) or _flags(facts, one):
        return None
    pair = [one.standing.setup, one.baseline]
    faster, slower = pair if one.standing.speedup > 1 else pair[::-1]
    return tr(
        "{faster} beats {slower} mostly through {cause}",
        faster=facts.label(faster),
        slower=facts.label(slower),
        cause=_CAUSES[one.main_factor][True],
    )


def _headline(facts: Facts, found: list[Explanation]) -> Headline | None:
    """Only about the two set-ups and the result that the answer compares."""
    if not facts.shared or len(facts.scores) > 1:
        return None
    leading = best_first(one for one in facts.rows[facts.shared[0]] if one.test)[0]
    cause = next((_main_cause(facts, one) for one in found if one.standing is leading), None)
    return Headline([tr("{sentence}.", sentence=cause)]) if cause else None


def _pair(facts: Facts, one: Explanation) -> str:
    return tr(
        "{setup} against {baseline}: {result}",
        setup=facts.label(one.standing.setup),
        baseline=facts.label(one.baseline),
        result=facts.titles[one.standing.kind],
    )


def _figure(facts: Facts, shown: list[Explanation]) -> Plot:
    names = _NAMES | {"clock": "Clock", "speedup": "Speed-up (their product)"}
    rows = pd.DataFrame(
        {"machine": one.standing.setup.machine, "pair": _pair(facts, one)}
        | {"factor": name, "speedup": speedups.get(factor, math.nan)}
        | {"doubt": None if _is_confirmed(one) else "no confirmed difference"}
        for one in shown
        for speedups in [one.factors | {"speedup": one.standing.speedup}]
        for factor, name in names.items()
    )
    title = _main_cause(facts, shown[0]) or "What each factor adds to the speed-up"
    subtitle = "From the medians of perf's counts. Right of the line, a factor makes it faster."
    if codes := words.joined_flags(_flags(facts, one) for one in shown):
        subtitle = join(" ", (subtitle, tr("Flagged: {codes!s}.", codes=codes)))
    used = (side for one in shown for side in one.sides)
    return Plot("why-factors", title, subtitle, facts.sources(used), partial(_draw, rows))


def _draw(rows: pd.DataFrame) -> Axes:
    """Each factor on a stem from 1, and their product under a rule, as in a sum."""
    first = plots.dots(
        rows,
        "speedup",
        label="factor",
        flag="doubt",
        reference={"": 1},
        template="{:.2f}×",
        xlabel="Times as fast",
        log=True,
        panel="pair",
        columns=1,
        sharex=True,
    )
    for ax, (_, own) in zip(first.figure.axes, rows.groupby("pair", sort=False), strict=True):
        ax.hlines(range(len(own)), 1, own["speedup"], colour_of(own), linewidth=2, zorder=1)
        ax.axhline(len(own) - 1.5, color=MUTED, linewidth=0.8)
    return first


def _table(facts: Facts, found: list[Explanation]) -> Table:
    rows = []
    for one in found:
        counted = [one.changes[name] for name in FACTORS if name in one.changes]
        for change in (*counted, *one.events):
            event = _EVENTS.get(change.name)
            name = tr("Per operation: {event}", event=event) if event else _NAMES[change.name]
            rows.append(
                {"Set-up": _pair(facts, one), "Figure": name}
                | {"Baseline": words.number(change.base), "Own": words.number(change.own)}
                | {"Ratio": words.times(change.ratio), "Source": _where(one)}
            )
    note = (
        "An operation is one unit of the result: a query, a request, an event or a kB; for a time,"
        " the whole run. Unexplained is what was not counted, and any difference between the"
        " counted runs and the compared ones."
    )
    if any(one.own[0].perf.modifiers == "u" for one in found):
        note = join(" ", (note, "Counts marked :u leave out the kernel's work."))
    return Table("why-counts", "The counts behind the factors", pd.DataFrame(rows), note, True)


def _where(one: Explanation) -> str:
    perfs = (side[0].perf for side in (one.base, one.own))
    return wording.SEPARATOR.join(
        f"{perf.source}:{perf.line}" + (f" (:{perf.modifiers})" if perf.modifiers else "")
        for perf in perfs
    )


def _tidy(facts: Facts, found: list[Explanation]) -> pd.DataFrame:
    rows = []
    for one in found:
        kind, perf = one.standing.kind, one.own[0].perf
        for factor, speedup in one.factors.items():
            change = one.changes.get(factor)
            rows.append(
                facts.describe(one.standing.repeats)
                | {"factor": factor, "speedup": speedup, "baseline": str(one.baseline)}
                | {"parameters": wording.SEPARATOR.join(wording.parameters(kind))}
                | {"placement": wording.placement(kind), "source": perf.source, "line": perf.line}
                | {"value": change and change.own, "baseline_value": change and change.base}
            )
    return pd.DataFrame(rows, columns=_COLUMNS)


def _missing_counters(facts: Facts, found: list[Explanation]) -> list[Gap]:
    """How to count the first result that is compared, unless that has been done."""
    counted = {
        (one.standing.setup, one.standing.kind.work) for one in found if "ipc" in one.factors
    }
    kind = next((kind for kind in facts.shared if _can_be_counted(facts.rows[kind][0])), None)
    if kind is None or all(
        (one.setup, kind.work) in counted for one in facts.rows[kind] if one.test
    ):
        return []
    result = facts.rows[kind][0].repeats.first
    needs = "perf's cycles and instructions on each machine, which most virtual machines lack"
    if server := servers_of(facts.data, [result]).get(result):
        command = collect_again(server.product)
    elif kind.work.subject is Subject.SERVICE:
        needs += "; run this as root, on the server's machine"
        command = _under_perf(facts, result, f'{_TO_COUNT} -p "{_SERVERS}"')
    else:
        command = _under_perf(facts, result, _TO_COUNT)
    return [Gap(f"Why {words.benchmark(kind)} differs", needs, command)]


def _can_be_counted(one: Standing) -> bool:
    work, first = one.kind.work, one.repeats.first
    has_command = first.program or work.setting("command")
    return bool(has_command) and is_rate(work) and not work.subject.is_memory


def _under_perf(facts: Facts, result: Result, options: str) -> str:
    runs = facts.data["runs"]
    own = runs[(runs["source"] == result.trial.source) & (runs["run"] == result.run)]
    run = next(records(own))
    invocation = Invocation.of(run)
    return f"perf stat -e {options} -- {as_run(run, invocation.workload or invocation.words)}"
