"""The parts of a name, below the machine, that keep its runs apart."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import zip_longest

from cpulab.data.names import factors, words
from cpulab.data.names.factors import Rivals
from cpulab.data.names.runs import Run, grouped

_LONG_NAME = 16  # characters
_NUMBERED = re.compile(r"[a-z]\W?\d|\d[a-z]", re.IGNORECASE)  # pool4G, gcc-12, 48G


def name_configs(everything: Sequence[Run]) -> None:
    """Add to each run's config, from the outermost part of its path to its last heading."""
    if not any(any(run.parts) or run.headings for run in everything):
        return
    copies = factors.copies_among(everything)
    runs = [run for run in everything if run not in copies]
    for names in _by_depth({run: run.parts for run in runs}):
        # In pool4G_a and pool48G_b, the pools are one factor, and the letters may be none.
        for is_arbitrary in (False, True):
            only = cache(partial(_only, is_arbitrary=is_arbitrary))
            _split({run: only(name) for run, name in names.items()}, _setting_in)
    short = words.shortened({run.config for run in runs if run.config and run.parts}, _LONG_NAME)
    for run in runs:
        run.config = short.get(run.config or "", run.config)
    for names in _by_depth({run: run.headings for run in runs}):
        _split(names, None)
    for copy, original in copies.items():
        copy.config = original.config  # where `cpulab.results` will find it, and set it aside


def _by_depth(paths: dict[Run, list[str]]) -> Iterator[dict[Run, str]]:
    """Each run's name, less any count of repeats, at each depth where those differ."""
    for names in zip_longest(*paths.values(), fillvalue=""):
        if len(set(names)) > 1:
            stems = factors.counted(set(names), may_be_hosts=False)
            yield {run: stems.get(name, name) for run, name in zip(paths, names, strict=True)}


def _only(name: str, is_arbitrary: bool) -> str:
    own = words.tokens(name)
    kept = [token for token in own if bool(words.ARBITRARY.fullmatch(token)) == is_arbitrary]
    return words.rejoined(kept, name)


def _split(
    names: dict[Run, str], shorten: Callable[[str, set[str], set[str], Run], str] | None
) -> None:
    """Make configs of those names that are factors. A heading has no `shorten`, and stays whole."""
    measured = [run for run in names if run.counts]
    if len({names[run] for run in measured}) < 2:
        return
    machines = defaultdict(set)
    for run in measured:
        machines[names[run]].add(run.machine)
    varying: set[str] = set()
    for contests in grouped(factors.rivals(measured, names.__getitem__), frozenset).values():
        is_shared = sum(len(machines[name]) > 1 for name in contests[0]) > 1
        if _is_factor(contests, is_shared, is_heading=not shorten):
            varying.update(*factors.differing(contests[0]) if shorten else [contests[0]])
    if not varying:
        return
    everywhere = set.intersection(*(set(words.tokens(name)) for name in machines if name))
    for run, name in names.items():
        own = shorten(name, varying, everywhere, run) if shorten else name * (name in varying)
        run.config = "_".join(filter(None, (run.config, own))) or None


def _is_factor(contests: list[Rivals], is_shared: bool, is_heading: bool) -> bool:
    """Whether names look like settings, or else their runs differ.

    Names that several machines share were chosen, as were two headings in one file.
    """
    names = contests[0].keys()
    if factors.look_arbitrary(names):
        # As in a/1.log, a/2.log, b/1.log and b/2.log on each machine.
        repeats = min(len({run.source for run in runs}) for runs in contests[0].values())
        return (is_shared and repeats > 1 and "" not in names) or factors.levels_differ(contests)
    telling = [" ".join(own) for own in factors.differing(names)]
    files = [{run.source for contest in contests for run in contest[name]} for name in names]
    return (
        is_shared
        or min(map(len, files)) > 1  # each has repeats or loads of its own
        or (bool(set.intersection(*files)) if is_heading else all(map(_NUMBERED.search, telling)))
        or any(words.SETTING.fullmatch(word) for text in telling for word in text.split())
        or factors.levels_differ(contests)
    )


def _setting_in(name: str, varying: set[str], everywhere: set[str], run: Run) -> str:
    """The words of a name that vary, after those that lead up to them, as in huge_pages_on."""
    own = words.tokens(name)
    last = max((place for place, token in enumerate(own) if token in varying), default=-1)
    kept = [
        token
        for token in own[: last + 1]
        if token in varying or (token in everywhere and not factors.says_nothing(token, run))
    ]
    return words.rejoined(kept, name)
