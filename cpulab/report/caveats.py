"""How sure an answer is, and the one thing that is likeliest to change it."""

from collections.abc import Sequence

from cpulab.compare import statistics, sweeps
from cpulab.compare.standings import BETTER, SAME, WORSE, Test
from cpulab.plots import join, tr
from cpulab.report import words
from cpulab.report.facts import Facts
from cpulab.results import Case, Repeats, Setup, Subject
from cpulab.results.groups import grouped


def in_brief(test: Test, conclusion: str | None) -> str:
    """The end of a sentence that gave a speed-up: its interval, its test, and any doubt."""
    needed = test.difference.runs_needed
    if test.difference.method is None:
        template = ", but a single run cannot show the noise: run each {n} times"
        return tr(template, n=statistics.ENOUGH_RUNS)
    if conclusion in (BETTER, WORSE, SAME):
        template = " ({evidence})"
    elif test.verdict in (BETTER, WORSE):
        template = " ({evidence}), which is too small or too likely to be chance to act on"
    elif needed:
        template = " ({evidence}), which may be noise: about {n} of each would settle it"
    else:
        template = " ({evidence}), which may be noise"
    counted = "{ours} files against {theirs}" if test.by_file else "{ours} runs against {theirs}"
    low, high = map(words.times, test.speedups)
    evidence = tr(
        "95% interval {low} to {high}; {method}, {runs}",
        low=low,
        high=high,
        method=test.difference.method,
        runs=tr(counted, ours=test.sizes[0], theirs=test.sizes[1]),
    )
    return tr(template, evidence=evidence, n=needed)


def main(facts: Facts, used: Sequence[Repeats], kind: Case, elsewhere: str | None) -> str | None:
    """The gravest doubt about an answer that rests on the repeats `used`."""
    toy = "This benchmark only finds primes, which says little about real work: run your own."
    micro = "A micro-benchmark is no substitute for your workload: run that before you buy."
    return (
        failed_runs(facts)
        or _flagged(facts, used)
        or unsaturated(facts, kind, [one.setup for one in used])
        or elsewhere
        or changing_lead(facts, kind)
        or one_sitting(facts, used)
        or (toy if kind.work.subject is Subject.PRIMES else None)
        or (None if kind.work.subject.is_workload else micro)
    )


def failed_runs(facts: Facts) -> str | None:
    failed = facts.labelled(facts.found[facts.found["code"] == "failed-run"])
    if failed.empty:
        return None
    return tr(
        "Runs on {setups} failed, and are left out: see {where!s}.",
        setups=words.listing(failed["setup"]),
        where=failed["where"].iloc[0],
    )


def unsaturated(facts: Facts, kind: Case, setups: Sequence[Setup]) -> str | None:
    """A sweep that was still rising where it stopped, and within any latency limit, has no peak."""
    rising = [
        facts.label(setup)
        for setup, sweep in facts.curves.get(kind, {}).items()
        if setup in setups
        and not sweep.saturates
        and sweep.best(facts.demand.max_latency) is sweep.points[-1]
    ]
    if not rising:
        return None
    template = "The sweep never saturates {setups}, so the true peak may be higher: add more load."
    return tr(template, setups=words.listing(rising))


def changing_lead(facts: Facts, kind: Case) -> str | None:
    """Who leads where along a sweep, if that changes and the repeats confirm at least one lead."""
    own = list(facts.curves.get(kind, {}).values())
    leads = sweeps.leads(own, facts.min_effect) if own else []
    if len({one.setup for one in leads}) < 2 or not any(one.is_confirmed for one in leads):
        return None
    parts = []
    for setup, of_setup in grouped(leads, lambda one: one.setup).items():
        confirmed = [one.load for one in of_setup if one.is_confirmed]
        loads = confirmed or [one.load for one in of_setup]
        where = words.threads(loads)
        if own[0].by_rate:
            where = tr("a rate of {rates}", rates=words.listing((f"{n:,g}" for n in loads), 6))
        template = "{setup} leads at {loads}" if confirmed else "{setup} may lead at {loads}"
        parts.append(tr(template, setup=facts.label(setup), loads=where))
    return tr("The winner changes along the sweep: {leads}.", leads=join("; ", parts))


def one_sitting(facts: Facts, used: Sequence[Repeats]) -> str | None:
    """Repeats within one file do not show how another day would differ."""
    single = list(dict.fromkeys(one.setup for one in used if len(one.by_file) == 1))
    if not single or len(used) == 1:
        return None
    guests = [one for one in single if (shape := facts.data.topology(*one)) and shape.hypervisor]
    text = tr(
        "The runs of {setups} come from one file, so a difference may be the day's and not the"
        " machine's: collect again at another time, and keep each file under logs/MACHINE/.",
        setups=words.listing(map(facts.label, single)),
    )
    shared = "{setups} ran under a hypervisor, where other guests can move a whole collection."
    names = words.listing(map(facts.label, guests))
    return join(" ", (text, tr(shared, setups=names) if guests else None))


def _flagged(facts: Facts, used: Sequence[Repeats]) -> str | None:
    doubtful = [one for one in used if one.flags]
    if not doubtful:
        return None
    return tr(
        "The figures of {setups} are in doubt ({codes}): see the warnings before you rely on them.",
        setups=words.listing(facts.label(one.setup) for one in doubtful),
        codes=words.listing(
            sorted({code for one in doubtful for code in one.flags}), verbatim=True
        ),
    )
