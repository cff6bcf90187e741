"""The bundled study's results beside the user's, where they were measured alike."""

from dataclasses import replace

from cpulab.compare import frames, standings
from cpulab.data.loading import load
from cpulab.report.blocks import Section, Table
from cpulab.report.facts import Facts
from cpulab.results import Setup, by_kind, repeats_in

_PREFIX = "study/"  # no machine of a folder has such an id, so the two are never pooled


def build(facts: Facts) -> Section:
    def renamed(setup: Setup) -> Setup:
        return Setup(_PREFIX + setup.machine, setup.config)

    study = Facts(load())
    theirs = [replace(r, sitting=r.sitting._replace(setup=renamed(r.setup))) for r in study.results]
    kinds = by_kind([*facts.repeats, *repeats_in(theirs)])
    baseline = facts.wanted_baseline or (facts.baseline and facts.baseline.machine)
    rows = standings.compare(
        kinds, [*facts.setups, *map(renamed, study.setups)], facts.names, baseline
    )
    prices = facts.prices | {_PREFIX + machine: price for machine, price in study.prices.items()}
    credit = study.source_line(study.data.logs["path"])
    table = frames.standings_frame(rows, prices)
    section = Section("Beside the study", findings=[credit])
    section.exports.append(Table("study-comparison", "Your results and the study's", table, credit))
    return section
