"""Whether names that differ stand for different set-ups, or only for more files of the same."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from statistics import median

from cpulab.data.names import words
from cpulab.data.names.runs import Run, grouped

# Runs under names that look arbitrary are still kept apart if their levels are this far apart.
# A noise of 5% between days seldom opens such a gap.
MIN_GAP = 1.15

Rivals = dict[str, list[Run]]  # by name, runs of one machine that their logs do not tell apart

_COUNTED = re.compile(r"(.*?)([-_. ]?)((?<![a-z])r)?(?<!\d)(\d{1,3}|[1-9]\d{3,5})", re.IGNORECASE)


def copies_among(runs: Sequence[Run]) -> dict[Run, Run]:
    """The runs of each log that only repeats others of its set-up, with their originals."""
    seen: dict[object, Run] = {}
    copies: dict[Run, Run] = {}
    logs = grouped((run for run in runs if run.counts and run.level), lambda run: run.source)
    # An original is shorter than a file that joins several, and has the shorter name.
    for own in sorted(logs.values(), key=lambda own: (len(own), len(own[0].source))):
        keys = [(run.machine, run.config, run.settings, run.level) for run in own]
        originals = {run: seen[key] for run, key in zip(own, keys, strict=True) if key in seen}
        if len(originals) == len(own) and _agree_in_full(originals):
            copies |= originals
        else:
            seen |= zip(keys, own, strict=True)
    return copies


def _agree_in_full(pairs: dict[Run, Run]) -> bool:
    """Whether all their figures agree. A mere time, such as 40.12 s, may do so by chance."""
    ours, theirs = (
        {cell for run in side for cell in run.row.values() if isinstance(cell, float)}
        for side in (pairs, pairs.values())
    )
    digits = sum(len(re.sub(r"\D", "", str(value)).strip("0")) for value in ours)
    return ours == theirs and (digits > 6 or all(run.command is None for run in pairs))


def rivals(runs: Sequence[Run], name_of: Callable[[Run], str]) -> list[Rivals]:
    """Each set of runs that nothing tells apart but this part of their names."""
    alike = grouped(runs, lambda run: (run.machine, run.config, run.settings))
    return [names for group in alike.values() if len(names := grouped(group, name_of)) > 1]


def levels_differ(contests: Sequence[Rivals]) -> bool:
    """Whether in most of these, the names' medians fall into two levels."""
    gaps = []
    for contest in contests:
        levels = ([run.level for run in runs if run.level] for runs in contest.values())
        medians = sorted(map(median, filter(None, levels)))
        gaps += sorted(high / low for low, high in pairwise(medians))[-1:]
    return bool(gaps) and median(gaps) > MIN_GAP


def look_arbitrary(names: Collection[str]) -> bool:
    """Whether these are such as a and b, or `micro` beside a file that has only a number."""
    telling = [
        [token for token in own if not words.ARBITRARY.fullmatch(token)] for own in differing(names)
    ]
    is_setting = any(words.SETTING.fullmatch(token) for own in telling for token in own)
    return not is_setting and sum(map(bool, telling)) < 2


def differing(names: Collection[str]) -> list[list[str]]:
    """The tokens of each name that not all of them have."""
    each = [words.tokens(name) for name in names]
    shared = set(each[0]).intersection(*each)
    return [[token for token in own if token not in shared] for own in each]


def says_nothing(name: str, run: Run) -> bool:
    """Whether a name is only such as `results`, or the tool and test that the log shows."""
    shown = re.split(r"[\W_]+", " ".join(map(str, (run.tool, *(run.work or ())))).casefold())
    own = filter(None, re.split(r"[\W_]+", name.casefold()))
    return all(words.GENERIC.fullmatch(word) or (word in shown and word.isalpha()) for word in own)


def counted(names: Collection[str], *, may_be_hosts: bool) -> dict[str, str]:
    """The names that end in a count from 0 or 1, each with what stands before its count.

    Where names may be machines, node1 and node2 are two, and so are m1, m2, c1 and c2. But
    old-1, old-2, new-1 and new-2 are repeats.
    """
    series = defaultdict(list)
    for match in filter(None, map(_COUNTED.fullmatch, sorted(names))):
        if int(match[4]) < max(1000, 2 * len(names)):  # else a year, a size or a job's id
            series[match[1]].append(match)
    found: dict[str, str] = {}
    for before, matches in series.items():
        numbers = {int(match[4]) for match in matches}
        last_word = re.split(r"[\W_]", before)[-1]
        is_count = min(numbers) <= 1 and len(numbers) > 0.75 * (max(numbers) - min(numbers) + 1)
        if before and (numbers <= {0, 1} or words.NUMBERED_SETTING.fullmatch(last_word)):
            is_count = numbers == {1} and bool(matches[0][2]) and not may_be_hosts
        if before and may_be_hosts:
            is_apart = matches[0][2] or words.SETTING.fullmatch(last_word)
            is_padded = any(re.match(r"-0\d", match[2] + match[4]) for match in matches)
            is_host = words.HOST.fullmatch(last_word) or is_padded
            is_count &= bool(is_apart) and not is_host and len(series) > 1
        if is_count:
            found |= {match[0]: before for match in matches}
    return found
