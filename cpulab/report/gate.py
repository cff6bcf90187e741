"""`--fail-on worse`: what stops a change in CI."""

import warnings

from cpulab.report import words
from cpulab.report.facts import Facts
from cpulab.results import Setup


def failures(facts: Facts) -> list[str]:
    """The results that are surely worse than the baseline's, or missing because a run failed."""
    gated = (one for kind in facts.focused or facts.rows for one in facts.rows[kind])
    if not any(one.test and one.test.difference.method for one in gated):
        message = "the gate tested nothing: it needs two or more like runs on each of two set-ups"
        warnings.warn(message, stacklevel=3)
    found = [
        f"{facts.label(one.setup)} is worse than {facts.label(one.base.setup)} at"
        f" {facts.titles[one.kind]}: {words.times(one.speedup)} as fast"
        for one in facts.regressions
        if one.base
    ]
    failed = facts.found[facts.found["code"] == "failed-run"]
    for setup in dict.fromkeys(map(Setup.of, failed["machine"], failed["config"])):
        lacking = [
            facts.titles[kind]
            for kind in facts.focused or facts.leading
            if facts.baseline in facts.kinds[kind] and setup not in facts.kinds[kind]
        ]
        if lacking:
            found.append(f"{facts.label(setup)} has a failed run, and no {words.listing(lacking)}")
    return found
