"""Many machines: their groups, and which ones stand apart from theirs."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from cpulab.compare.comparisons import Margin
from cpulab.compare.outliers import MIN_MACHINES
from cpulab.compare.traits import CAUSES, Oddity
from cpulab.report import claims, words
from cpulab.report.blocks import Gap, Heading, Parts, Plot, Table, export, frame, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Setup, grouped
from cpulab.text import join, numbers, phrase, tr

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_NAMED = 5
_MAX_STRIPS = 6
_SURVEY = (
    "lscpu; numactl -H; uname -a; sudo dmidecode -t 17; "
    "grep -H . /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor"
)
_TIDY = """
    machine config benchmark parameters placement binding ratio speedup median group_median unit
    better n group machines differs flags source line"""
_TRAITS = {
    "sockets": "sockets",
    "cores": "physical cores",
    "mhz": "clock when listed (MHz)",
    "measured_mhz": "measured clock (MHz)",
    "max_mhz": "clock limit (MHz)",
    "governor": "governor",
    "threads_per_core": "SMT threads a core",
    "numa_nodes": "NUMA nodes",
    "empty_nodes": "NUMA nodes without memory",
    "memory_gib": "memory (GiB)",
    "modules": "memory modules",
    "memory_mt_s": "memory speed (MT/s)",
    "hypervisor": "hypervisor",
    "kernel": "kernel version",
}
_INTRO = (
    "Machines of one model, with as many sockets and cores, form a group. A machine stands apart if"
    " its result is further from the group's median than the group's own spread can explain."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    fleet = analysis.fleet
    rows = [_row(analysis, member) for members in fleet.outliers.values() for member in members]
    yield export("outliers", "Machines that stand apart", rows, _TIDY)
    if not (fleet.members or fleet.is_pooled):
        return
    yield Heading("The fleet", _INTRO)
    if fleet.members and not analysis.answer.is_about_outliers:
        yield from about_outliers(analysis)
        yield spread(analysis, "fleet")
    judged = {member.setup for member in fleet.members}
    if left := [setup for setup in fleet.group_of if setup not in judged]:
        text = "Not judged, since fewer than {n} of one type ran the same test: {setups}."
        yield tr(text, n=MIN_MACHINES, setups=analysis.labels(left))
    yield outliers_table(analysis)
    groups = [
        {"group": analysis.label(group), "machines": len(members)}
        | {"members": ", ".join(analysis.name(setup.machine) for setup in members)}
        for group, members in fleet.groups.items()
    ]
    title, columns = "The machines of each group", "group machines members"
    yield table("fleet-members", title, groups, columns, folded=True)
    if unknown := [trait for odd in fleet.differences.values() for trait in odd.unknown]:
        traits = words.series((phrase(_TRAITS[trait]) for trait in unknown), len(CAUSES))
        yield Gap("The fleet", tr("every machine's {traits}", traits=traits), _SURVEY)


def about_outliers(analysis: LabelledAnalysis) -> list[str]:
    """Who stands apart, and what differs in their logs; nothing if no machine was judged."""
    if not analysis.fleet.members:
        return []
    shown = dict(list(analysis.telling_results.items())[:_MAX_NAMED])
    gaps, causes = [], []
    for setup, (case, decision) in shown.items():
        template = "{setup} is {percent} faster at {result}."
        if decision.speedup < 1:
            template = "{setup} is {percent} slower at {result}."
        names = {"setup": analysis.called(setup), "result": analysis.title(case)}
        gaps.append(tr(template, percent=words.gap(decision), **names))
    for text, setups in grouped(shown, lambda setup: _differs(analysis, setup)).items():
        template = "The logs of {setups} show no difference in set-up."
        if text:
            template = "What differs on {setups}: {differences}."
        elif any(analysis.fleet.differences[setup].unknown for setup in setups):
            template = "The logs of {setups} are too scant to show a cause."
        causes.append(tr(template, setups=analysis.labels(setups), differences=text))
    return [join(" ", (claims.sentence(_claim(analysis)), *gaps)), join(" ", causes)]


def spread(analysis: LabelledAnalysis, name: str) -> Plot:
    """The results in which some machine stands apart, then the leading ones."""
    cases = grouped(analysis.fleet.members, lambda member: member.case)
    telling = [member.case for member in analysis.telling_results.values()]
    leading = [ranking.case for ranking in analysis.hosts.leading if ranking.case in cases]
    members = [
        max(nodes, key=lambda member: member.decision.is_firm)  # of its NUMA nodes
        for case in list(dict.fromkeys([*telling, *leading]) or cases)[:_MAX_STRIPS]
        for nodes in grouped(cases[case], lambda member: member.setup).values()
    ]
    rows = [
        {"strip": analysis.title(m.case), "machine": m.setup.machine, "apart": m.decision.is_firm}
        | {"setup": analysis.label(m.setup), "speed": m.speedup}
        for m in members
    ]

    def named(setups: Iterable[str]) -> str:
        return words.series((words.shortened(setup, 24) for setup in setups), most=3)

    def draw() -> "Axes":
        from cpulab.plots.rows import strips

        return strips(frame(rows), named)

    source = analysis.sources(member.decision.runs for member in members)
    return Plot(name, _claim(analysis), "Each dot is one machine's median.", source, draw)


def outliers_table(analysis: LabelledAnalysis) -> Table:
    rows = [
        _row(analysis, member)
        | {"result": analysis.title(member.case), "speedup": numbers.times(member.speedup)}
        | {"others": len(analysis.fleet.outliers[setup]) - 1 or None}
        for setup, member in analysis.telling_results.items()
    ]
    return table(
        "fleet-outliers",
        "Machines that stand apart from their group",
        rows,
        "setup result speedup median group_median unit n others differs flags",
        note="tables/outliers.csv has every result in which a machine stands apart.",
        folded=False,
    )


def _claim(analysis: LabelledAnalysis) -> str:
    apart = len({setup.machine for setup in analysis.fleet.outliers})
    judged = len({member.setup.machine for member in analysis.fleet.members})
    template = {
        0: "None of {total:,} machines stands apart from its group",
        1: "One of {total:,} machines stands apart from its group",
    }.get(apart, "{n} of {total:,} machines stand apart from their group")
    return tr(template, n=apart, total=judged)


def _row(analysis: LabelledAnalysis, member: Margin) -> dict[str, Any]:
    runs, peers = member.decision.sides
    return analysis.describe(runs, member.case) | {
        "ratio": member.decision.ratio,
        "speedup": member.speedup,
        "group_median": peers.median,
        "group": analysis.label(peers.setup),
        "machines": len(peers.trials),
        "differs": _differs(analysis, member.setup),
    }


def _differs(analysis: LabelledAnalysis, setup: Setup) -> str:
    return join("; ", map(_oddity, analysis.fleet.differences[setup].oddities))


def _oddity(oddity: Oddity) -> str:
    value, usual = (v if isinstance(v, str) else f"{v:,.0f}" for v in (oddity.value, oddity.usual))
    template = "{trait} {own}, not {usual}"
    if oddity.shared:
        template = "{trait} {own}, not {usual} (as on {n} that run normally)"
    trait = phrase(_TRAITS[oddity.trait])
    return tr(template, trait=trait, own=value, usual=usual, n=oddity.shared)
