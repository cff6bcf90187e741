"""Many machines: which ones stand apart from their kind, and how the kinds compare."""

from collections import Counter
from functools import cached_property

import numpy as np
import pandas as pd

from cpulab.compare import wording
from cpulab.compare.fleet import GroupResult, Member
from cpulab.compare.fleet_rule import MIN_MACHINES
from cpulab.compare.fleet_traits import Group
from cpulab.compare.standings import BASELINE, BETTER, SAME, TOO_FEW, UNCLEAR, WORSE, conclusion
from cpulab.plots import join, tr
from cpulab.report import words
from cpulab.report.blocks import Gap, Headline, Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import THE_SAME
from cpulab.report.sections import fleet_figures, fleet_words
from cpulab.results import Case, Setup
from cpulab.results.groups import grouped

_MAX_STRIPS = 6
_MAX_GROUPS = 12
_MAX_ROWS = 50
_MAX_NAMED = 5
_SURVEY = (
    "lscpu; numactl -H; uname -a; sudo dmidecode -t 17; "
    "grep -H . /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor"
)
_OUTLIER_COLUMNS = [
    *("machine", "config", "benchmark", "parameters", "placement", "binding", "ratio", "speedup"),
    *("median", "group_median", "unit", "better", "n", "group", "machines", "differs", "flags"),
    *("source", "line"),
]
_OUTLIER_HEADINGS = {
    **{"setup": "Set-up", "result": "Result", "gap": "Against its group", "median": "Median"},
    **{"group_median": "Group's median", "unit": "Unit", "n": "Runs", "others": "Other results"},
    **{"differs": "What differs in its logs", "flags": "Flags", "where": "Source"},
}
_GROUP_HEADINGS = {
    **{"result": "Result", "group": "Group", "machines": "Machines", "median": "Median"},
    **{"low": "Lowest", "high": "Highest", "unit": "Unit", "speedup": "Speed-up"},
    **{"interval": "95% interval", "verdict": "Verdict"},
}


def build(facts: Facts) -> Section:
    view, fleet = _View(facts), facts.fleet
    section = Section("The fleet")
    section.exports.append(Table("outliers", "Machines that stand apart", view.outliers))
    is_judged = any(one.group.is_listed for one in fleet.members) or fleet.outliers
    if not (is_judged or fleet.is_pooled or fleet.is_large):
        return section
    section.intro = (
        "Machines of one model, with as many sockets and cores, form a group. A machine stands "
        "apart if its result is further from the group's median than the group's own spread "
        "can explain."
    )
    apart, compared = view.about_outliers(), view.about_groups()
    spread = view.spread() if fleet.members else None
    groups = view.groups_plot() if len(fleet.groups) > 1 and view.compared else None
    section.findings = view.about_the_rest()
    if facts.is_about_groups and (spread or groups):
        first = spread if fleet.outliers or not groups else groups
        lines = [*apart, *compared] if first is spread else [*compared, *apart]
        section.headline = Headline([*lines, *view.about_silence()], first)
        spread, groups = (None if plot is first else plot for plot in (spread, groups))
    else:
        section.findings[:0] = [*apart, *view.about_silence()]
        if fleet.outliers:
            section.headline = Headline(apart[:1])
    section.blocks += filter(None, [spread, view.outliers_table(), groups, view.groups_table()])
    section.blocks.append(view.members_table())
    if lacking := dict.fromkeys(t for setup in fleet.outliers for t in fleet.unknown_traits(setup)):
        needs = f"the {words.listing(lacking, most=6)} of every machine, to say what differs"
        section.gaps.append(Gap("The fleet", needs, _SURVEY))
    return section


class _View:
    def __init__(self, facts: Facts) -> None:
        self.facts, self.fleet = facts, facts.fleet
        self.rank = {kind: place for place, kind in enumerate([*facts.rows][::-1])}
        self.rank |= {kind: len(self.rank) + n for n, kind in enumerate(facts.leading[::-1])}

    @cached_property
    def names(self) -> dict[Group, str]:
        return fleet_words.group_names(self.fleet)

    @cached_property
    def titles(self) -> dict[Case, str]:
        own = {one.kind: one.repeats for one in self.fleet.members}
        return words.titles(own, None) | self.facts.titles

    @cached_property
    def main(self) -> dict[Setup, Member]:
        """The result that tells of each outlier: the first leading one of its slowest."""

        def telling(own: list[Member]) -> Member:
            slow = [one for one in own if one.speed < 1] or own
            widest = max(map(_size, slow))
            return max(slow, key=lambda m: (_size(m) > widest / 2, self.rank.get(m.kind, -1)))

        return {setup: telling(own) for setup, own in self.fleet.outliers.items()}

    @cached_property
    def compared(self) -> dict[Case, list[GroupResult]]:
        """The leading results; with several groups, those that two of them share."""
        kinds = self.facts.leading if self.fleet.is_pooled else []
        found = {kind: self.fleet.compare_groups(kind, self.facts.baseline) for kind in kinds}
        fewest = min(len(self.fleet.groups), 2)
        return {kind: rows for kind, rows in found.items() if rows and len(rows) >= fewest}

    @cached_property
    def outliers(self) -> pd.DataFrame:
        rows = [self._row(one) for own in self.fleet.outliers.values() for one in own]
        return pd.DataFrame(rows, columns=_OUTLIER_COLUMNS)

    def about_outliers(self) -> list[str]:
        judged = len({one.setup.machine for one in self.fleet.members})
        if not self.main:
            return [self._all_is_well(judged)] if judged else []
        named = [
            tr(
                "{setup} is {gap} at {result}",
                setup=self.facts.label(setup),
                gap=fleet_words.gap(one),
                result=self.titles[one.kind],
            )
            for setup, one in list(self.main.items())[:_MAX_NAMED]
        ]
        if more := len(self.main) - len(named):
            named.append(tr("{n} more are listed below", n=more))
        sentences = [tr("{claim}: {list}.", claim=self._claim(), list=join("; ", named))]
        shown = list(self.main)[:_MAX_NAMED]
        causes = grouped(shown, lambda setup: fleet_words.differences(self.fleet.oddities[setup]))
        for text, own in sorted(causes.items(), key=lambda pair: not pair[0]):
            template = "What differs in the logs of {who}: {causes}."
            if not text and all(self.main[setup].group.is_listed for setup in own):
                template = "The logs of {who} show no difference in set-up."
            elif not text:
                template = "The logs of {who} have no lscpu listing that could show a cause."
            sentences.append(tr(template, who=self._listing(own), causes=text))
        sentences[1:] = [join(" ", sentences[1:])]
        if all(
            len(one.repeats.results) == 1 for own in self.fleet.outliers.values() for one in own
        ):
            sentences.append("Each result is a single run, so run it again before you act.")
        return sentences

    def about_groups(self) -> list[str]:
        """How the groups compare at the main result, and at the first that sets them apart."""
        if len(self.fleet.groups) < 2 or not self.compared:
            return []
        main = next(iter(self.compared))
        clear = (
            kind
            for kind, rows in self.compared.items()
            if any(self._conclusion(row) in (BETTER, WORSE) for row in rows[1:])
        )
        return [join(" ", map(self._best_group, dict.fromkeys([main, next(clear, main)])))]

    def _best_group(self, kind: Case) -> str:
        """The best group against the baseline's, or that against the next."""
        rows = self.compared[kind]
        best, second = sorted(rows, key=lambda row: -row.speedup)[:2]
        rival = second if best is rows[0] else rows[0]
        conclusion = self._conclusion(rival if best is rows[0] else best)
        template = "At {result}, there is no clear difference between {best} and {rival}"
        if conclusion in (BETTER, WORSE):
            template = "At {result}, {best} is {times} as fast as {rival}"
        elif conclusion == SAME:
            template = "At {result}, {best} and {rival} are the same, for practical purposes"
        claim = tr(
            template,
            best=self.names[best.group],
            rival=self.names[rival.group],
            times=words.times(best.speedup / rival.speedup),
            result=self.titles[kind],
        )
        counts = {"ours": len(best.machines), "theirs": len(rival.machines)}
        return tr("{claim} (machines: {ours} against {theirs}).", claim=claim, **counts)

    def about_silence(self) -> list[str]:
        sentences, silent = [], self.fleet.silent
        if absent := [self.facts.names.get(machine, machine) for machine in self.fleet.absent]:
            who = words.listing(absent, most=_MAX_NAMED, verbatim=True)
            sentences.append(tr("There is no result at all from {who}.", who=who))
        if silent:
            lacking = grouped(silent, lambda setup: words.benchmark(silent[setup]))
            name, setups = next(iter(lacking.items()))
            text = "There is no result of {name} from {who}, though the rest of the group has one."
            sentences.append(tr(text, name=name, who=self._listing(setups)))
        return sentences

    def about_the_rest(self) -> list[str]:
        sentences, groups = [], self.fleet.groups
        if unlisted := {s.machine for g, own in groups.items() if not g.is_listed for s in own}:
            text = "Machines with no lscpu listing ({n}) form one group, whatever their models."
            sentences.append(tr(text, n=len(unlisted)))
        judged = {one.setup for one in self.fleet.members}
        if left := [setup for own in groups.values() for setup in own if setup not in judged]:
            text = "Not judged, since fewer than {fewest} of a group ran the same test: {who}."
            sentences.append(tr(text, fewest=MIN_MACHINES, who=self._listing(left)))
        return sentences

    def spread(self) -> Plot:
        """The results in which some machine stands apart, then the leading ones."""
        kinds = grouped(self.fleet.members, lambda one: one.kind)
        telling = Counter(one.kind for one in self.main.values())
        order = sorted(kinds, key=lambda kind: (telling[kind], self.rank.get(kind, -1)))[::-1]
        leading = set(self.facts.leading)
        shown = [k for k in order if telling[k] or k in leading][:_MAX_STRIPS] or order[:1]
        # Of a machine's results on several NUMA nodes, the one furthest from the others'.
        members = [
            max(own, key=lambda one: (one.is_apart, _size(one) * one.is_apart))
            for kind in shown
            for own in grouped(kinds[kind], lambda one: one.setup).values()
        ]
        rows = pd.DataFrame(
            [
                (
                    self.titles[m.kind],
                    m.setup.machine,
                    self.facts.label(m.setup),
                    m.speed,
                    m.is_apart,
                )
                for m in members
            ],
            columns=["strip", "machine", "setup", "speed", "apart"],
        )
        subtitle = "Each dot is one machine's median."
        source = self.facts.sources([one.repeats for one in members])
        return Plot("fleet", self._claim(), subtitle, source, lambda: fleet_figures.spread(rows))

    def groups_plot(self) -> Plot:
        count = min(len(self.fleet.groups), _MAX_GROUPS)
        kinds = list(self.compared)[: min(3, max(12 // count, 1))]
        apart = {one.repeats for own in self.fleet.outliers.values() for one in own}
        shown = [(kind, row) for kind in kinds for row in _best_and_first(self.compared[kind])]
        rows = pd.DataFrame(
            {
                "result": self.titles[kind],
                "axis": tr(
                    f"{{unit}}; {kind.work.better} is better", unit=kind.work.unit or "Value"
                ),
                "strip": tr("{name}, n = {n}", name=self.names[row.group], n=len(row.machines)),
                "machine": repeats.setup.machine,
                "setup": self.facts.label(repeats.setup),
                "median": repeats.median,
                "apart": repeats in apart,
            }
            for kind, row in shown
            for repeats in row.machines
        )
        subtitle = "Each dot is one machine's median."
        if len(self.fleet.groups) > count:
            text = "The best {n} of {total} groups. Each dot is one machine's median."
            subtitle = tr(text, n=count, total=len(self.fleet.groups))
        source = self.facts.sources([repeats for _, row in shown for repeats in row.machines])
        title = "How the groups compare"
        return Plot("fleet-groups", title, subtitle, source, lambda: fleet_figures.groups(rows))

    def outliers_table(self) -> Table | None:
        if not self.main:
            return None
        rows = pd.DataFrame(
            self._row(one)
            | {"result": self.titles[one.kind], "gap": fleet_words.gap(one)}
            | {"others": len(self.fleet.outliers[setup]) - 1 or None}
            for setup, one in list(self.main.items())[:_MAX_ROWS]
        ).astype({"others": "Int64"})
        rows = rows.assign(
            **{name: words.rounded(rows[name]) for name in ("median", "group_median")}
        )
        note = "tables/outliers.csv has every result in which a machine stands apart."
        table = words.headed(rows, _OUTLIER_HEADINGS)
        return Table("fleet-outliers", "Machines that stand apart from their group", table, note)

    def groups_table(self) -> Table | None:
        rows = pd.DataFrame(
            {
                "result": self.titles[kind],
                "group": self.names[row.group],
                "machines": len(row.machines),
                "median": row.median,
                "low": min(repeats.median for repeats in row.machines),
                "high": max(repeats.median for repeats in row.machines),
                "unit": kind.work.unit,
                **(self._against(row) if len(own) > 1 else {}),
            }
            for kind, own in self.compared.items()
            for row in _best_and_first(own)
        )
        if rows.empty:
            return None
        rows = rows.assign(
            **{name: words.rounded(rows[name]) for name in ("median", "low", "high")}
        )
        note = "Each machine counts once, by its median."
        table = words.headed(rows, _GROUP_HEADINGS)
        return Table("fleet-results", "Each group's results", table, note, folded=len(table) > 20)

    def members_table(self) -> Table:
        rows = [
            (
                self.names[group],
                len(own),
                words.own(", ".join(self.facts.names[s.machine] for s in own)),
            )
            for group, own in self.fleet.groups.items()
        ]
        table = pd.DataFrame(rows, columns=["Group", "Machines", "Members"])
        return Table("fleet-members", "The machines of each group", table, folded=True)

    def _claim(self) -> str:
        apart = len({setup.machine for setup in self.main})
        judged = len({one.setup.machine for one in self.fleet.members})
        template = {
            0: "None of {total:,} machines stands apart from its group",
            1: "One of {total:,} machines stands apart from its group",
        }.get(apart, "{n} of {total:,} machines stand apart from their group")
        return tr(template, n=apart, total=judged)

    def _all_is_well(self, judged: int) -> str:
        kind = max(
            {one.kind: None for one in self.fleet.members}, key=lambda k: self.rank.get(k, -1)
        )
        speeds = [one.speed for one in self.fleet.members if one.kind == kind]
        return tr(
            "{claim}. At {result}, they run at {low:.0%} to {high:.0%} of its median speed.",
            claim=self._claim(),
            result=self.titles[kind],
            low=min(speeds),
            high=max(speeds),
        )

    def _row(self, member: Member) -> dict[str, object]:
        first = member.repeats.first
        return self.facts.describe(member.repeats) | {
            "parameters": wording.SEPARATOR.join(wording.parameters(member.kind)),
            "placement": wording.placement(member.kind),
            "binding": wording.binding(first.placement.binding),
            "ratio": member.ratio,
            "speedup": member.speed,
            "group_median": member.usual,
            "better": member.kind.work.better,
            "group": self.names[member.group],
            "machines": member.peers,
            "differs": fleet_words.differences(self.fleet.oddities[member.setup]),
            "line": first.line,
        }

    def _against(self, row: GroupResult) -> dict[str, object]:
        if row.test is None:
            return {"speedup": words.times(1), "verdict": BASELINE}
        verdicts = {BETTER: BETTER, WORSE: WORSE, SAME: THE_SAME}
        doubt = "too few machines" if row.test.verdict == TOO_FEW else UNCLEAR
        verdict = verdicts.get(self._conclusion(row), doubt)
        tested = row.test.difference.method
        interval = "–".join(map(words.times, row.test.speedups)) if tested else None
        return {"speedup": words.times(row.speedup), "interval": interval, "verdict": verdict}

    def _conclusion(self, row: GroupResult) -> str:
        assert row.test
        return conclusion(row.test, row.speedup, row.test.difference.p_value, self.facts.min_effect)

    def _listing(self, setups: list[Setup]) -> str:
        return words.listing(map(self.facts.label, setups), most=_MAX_NAMED)


def _size(member: Member) -> float:
    return abs(np.log(member.speed))


def _best_and_first(rows: list[GroupResult]) -> list[GroupResult]:
    """The first group, which the others are set against, then the best of the others."""
    return [rows[0], *sorted(rows[1:], key=lambda row: -row.speedup)[: _MAX_GROUPS - 1]]
