"""The parts of a name, below the machine, that keep its runs apart."""

import re
from collections.abc import Iterator, Sequence

from cpulab.data.names import words
from cpulab.data.names.runs import Rivals, Run, copies_among, grouped, levels_differ, rivals

_LONG_NAME = 16  # characters
_NUMBERED = re.compile(r"[a-z]\W?\d|\d[a-z]", re.IGNORECASE)  # pool4G, gcc-12, 48G


def name_configs(everything: Sequence[Run]) -> None:
    """Add to each run's config, from the outermost part of its path to its last heading."""
    if not any(any(run.parts) or run.headings for run in everything):
        return
    copies = copies_among(everything)
    runs = [run for run in everything if run not in copies]
    for parts in words.by_depth({run: run.parts for run in runs}, may_be_hosts=False):
        # In pool4G_a and pool48G_b, the pools are one factor, and the letters may be none.
        for is_arbitrary in (False, True):
            _add_settings({run: words.only(part, is_arbitrary) for run, part in parts.items()})
    short = words.shortened({run.config for run in runs if run.config and run.parts}, _LONG_NAME)
    for run in runs:
        run.config = short.get(run.config or "", run.config)
    for headings in words.by_depth({run: run.headings for run in runs}, may_be_hosts=False):
        chosen = set().union(*_factors(headings, are_headings=True))
        for run, heading in headings.items():
            _extend_config(run, heading if heading in chosen else "")
    for copy, original in copies.items():
        copy.config = original.config  # where `cpulab.results` will find it, and set it aside


def _extend_config(run: Run, name: str) -> None:
    run.config = "_".join(filter(None, (run.config, name))) or None


def _add_settings(names: dict[Run, str]) -> None:
    """Add the words that vary, after those that lead up to them, as in huge_pages_on."""
    varying = set().union(*map(words.varying, _factors(names, are_headings=False)))
    shared = words.shared({name for run, name in names.items() if name and run.counts})
    for run, name in names.items() if varying else ():
        tokens = words.tokens(name)
        last = max((place for place, token in enumerate(tokens) if token in varying), default=-1)
        kept = (
            t for t in tokens[: last + 1] if t in varying or (t in shared and not run.restates(t))
        )
        _extend_config(run, words.rejoined(kept, name))


def _factors(names: dict[Run, str], are_headings: bool) -> Iterator[frozenset[str]]:
    """The sets of rival names that stand for set-ups, and not only for more files of the same."""
    measured = [run for run in names if run.counts]
    by_name = grouped(measured, names.__getitem__)
    if len(by_name) < 2:
        return
    recurring = {name for name, runs in by_name.items() if len({run.machine for run in runs}) > 1}
    for rival, contests in grouped(rivals(measured, names.__getitem__), frozenset).items():
        is_shared = len(rival & recurring) > 1
        if _look_chosen(contests, is_shared, are_headings) or levels_differ(contests):
            yield rival


def _look_chosen(contests: list[Rivals], is_shared: bool, are_headings: bool) -> bool:
    """Whether names look like settings. Those that several machines share were chosen."""
    names = contests[0].keys()
    if words.look_arbitrary(names):
        # As in a/1.log, a/2.log, b/1.log and b/2.log on each machine.
        repeats = min(len({run.source for run in runs}) for runs in contests[0].values())
        return is_shared and repeats > 1 and "" not in names
    telling = [" ".join(tokens) for tokens in words.differing(names)]
    files = [{run.source for contest in contests for run in contest[name]} for name in names]
    return (
        is_shared
        or min(map(len, files)) > 1  # each has repeats or loads of its own
        or bool(set.intersection(*files) if are_headings else all(map(_NUMBERED.search, telling)))
        or words.has_setting(names)
    )
