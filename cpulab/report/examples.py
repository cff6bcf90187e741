"""With too many machines to show each, most sections show a few of them as examples."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from cpulab.plots import join, tr
from cpulab.report import words
from cpulab.report.blocks import Section
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import best_first

_USUAL, _MOST = 3, 4  # examples; several groups may have more than one does
_NEVER_NARROWED = {"fleet", "warnings", "candidates", "health"}
_RANKINGS = {"sizing", "sweeps", "comparison", "why", "value", "machines", "models"}
_ABOUT_GROUPS = {"fleet", "sizing", "candidates"}
_WEAKER_TEST = (
    "A verdict here rests on the runs of two machines alone. It can leave unconfirmed a machine"
    " that stands apart from its whole group."
)


def build(facts: Facts, builders: Mapping[str, Callable[[Facts], Section]]) -> dict[str, Section]:
    """Every section, each on all machines or on the examples."""
    views = _views(facts, builders) if facts.fleet.is_large else {}
    sections = {
        name: _section(one, facts, views.get(name, facts)) for name, one in builders.items()
    }
    if facts.fleet.outliers:
        sections["comparison"].intro = join(" ", (sections["comparison"].intro, _WEAKER_TEST))
    if facts.is_about_groups:  # then the first screen singles out no machine but the outliers
        for name in sections.keys() - _ABOUT_GROUPS:
            sections[name].headline = None
    return sections


def _views(facts: Facts, names: Iterable[str]) -> dict[str, Facts]:
    views = dict.fromkeys(names, facts.narrowed(chosen(facts)))
    views |= dict.fromkeys(_NEVER_NARROWED, facts)
    if not facts.fleet.is_pooled:
        views |= dict.fromkeys(_RANKINGS, facts)
    elif facts.sizes:  # the best of a hundred like machines is luck, and no basis for a purchase
        typical = (setup.machine for setup in facts.fleet.typical)
        views["sizing"] = facts.narrowed({*_bases(facts), *typical})
    return views


def _section(builder: Callable[[Facts], Section], facts: Facts, few: Facts) -> Section:
    section = builder(few)
    if few is facts:
        return section
    names = words.listing(few.names.values(), most=2 * _MOST)
    note = tr("Of {n:,} machines, this shows {names}.", n=len(facts.names), names=names)
    return replace(
        section,
        intro=join(" ", (note, section.intro)),
        exports=section.exports and builder(facts).exports,
    )


def chosen(facts: Facts) -> list[str]:
    """The baseline; then the largest groups' typical machines and the outliers, or the best."""
    fleet = facts.fleet
    main = facts.rows[facts.leading[0]] if facts.leading else []
    leaders = fleet.typical if fleet.is_pooled else [one.setup for one in best_first(main)]
    first = list(dict.fromkeys([*_bases(facts), *(s.machine for s in leaders)]))[:_MOST]
    with_outliers = dict.fromkeys([*first, *(setup.machine for setup in fleet.outliers)])
    return list(with_outliers)[: _MOST if len(first) >= _USUAL else _USUAL]


def _bases(facts: Facts) -> list[str]:
    return [facts.baseline.machine] if facts.baseline else []
