"""Which part of the logs' paths names the machine."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, partial

from cpulab.data.names import words
from cpulab.data.names.runs import Run, copies_among, grouped, has_one_each, levels_differ, rivals

_LONG_NAME = 32  # characters, beyond which names lose what they all share
_ENDING = re.compile(rf"(?:(\.[a-z]{{1,4}}?){words.COMPRESSED})?$")


def name_by_ids(runs: Sequence[Run], ids: Collection[str]) -> None:
    """Give each run the id of machines.csv that its path has, the outermost and longest."""
    whole = {part for run in runs for part in run.parts if part in ids}

    @cache
    def id_in(part: str) -> str | None:
        fitting = (name for name in ids if words.has_name(part, name))
        # Beside a c8i, a c8i-flex is another machine.
        fitting = (name for name in fitting if not (name in whole and part.startswith(f"{name}-")))
        return max(fitting, key=len, default=None)

    for run in runs:
        top = words.machine_of(run.path)  # which may look like a date, and so be in no part
        run.machine = top if top in ids else next(filter(None, map(id_in, run.parts)), None)


def name_by_layout(everything: Sequence[Run], folder: str) -> None:
    """Give a machine to the runs that have none. `folder` is the name of what holds them all."""
    logs = [run for run in everything if run.counts and not run.host]
    logs = logs or [run for run in everything if run.tool]
    runs, measured = ([run for run in some if not run.machine] for some in (everything, logs))
    depth = _machine_depth(measured, runs)
    names = _machine_names(measured, depth)
    # Logs such as 1.log and 2.log, whose names leave nothing, are their folder's.
    tops = {words.machine_of(run.path) for run in measured if not run.part(depth)}
    if tops and folder and len({run.path for run in runs}) > 1:
        names[""] = tops.pop() if len(tops) == 1 else folder
    # But monday.log and tuesday.log are two machines if they list two CPUs.
    described = [run for run in runs if run.cpu_model and run.part(depth) in names]
    pools = grouped(described, lambda run: names[run.part(depth)]).values()
    tops_by_cpu = ({run.cpu_model: words.machine_of(run.path) for run in pool} for pool in pools)
    if any(len(set(by_cpu.values())) > 1 for by_cpu in tops_by_cpu):
        depth, names = 0, {}
    for run in runs:
        run.machine = names.get(run.part(depth))
    _name_the_rest([run for run in runs if not run.machine], logs, depth)


def _name_the_rest(runs: Sequence[Run], logs: Sequence[Run], depth: int | None) -> None:
    """Name the descriptions, the side files and the logs of machines that gave no result."""
    is_plain = all(log.machine in (None, words.machine_of(log.path)) for log in logs)
    known = sorted(dict.fromkeys(log.machine for log in logs if log.machine), key=len, reverse=True)
    telling = dict(
        zip(known, map(words.tokens, known) if is_plain else words.differing(known), strict=True)
    )

    def form(run: Run) -> tuple[str, int]:
        """A path's ending, and its depth unless the top of each path is its machine."""
        return _ENDING.findall(run.path.casefold())[0], 0 if is_plain else run.path.count("/") + 1

    forms = {*map(form, logs), (".log", 0), (".txt", 0), ("", 0)}
    for run in runs:
        is_listing = words.LISTING.fullmatch(words.stem(run.path))
        if not run.counts and (not is_plain or (run.tool and "/" not in run.path)):
            in_path = partial(words.has_name, run.path)
            mentioned = (name for name in known if all(map(in_path, telling[name] or [name])))
            only = known[0] if len(known) == 1 and (is_listing or not is_plain) else None
            run.machine = next(mentioned, only)
        # An empty log is a machine that gave no result. A script or a summary is no machine.
        if not run.machine and (run.work or (form(run) in forms and not is_listing)):
            run.machine = run.part(depth) or words.machine_of(run.path)


def _machine_depth(measured: Sequence[Run], runs: Sequence[Run]) -> int | None:
    """Which of the parts is the machine: the outermost that differs among runs of one work."""
    deepest = max((len(run.parts) for run in measured), default=0)
    named = None  # the first shared folder that could be a machine
    for depth in range(deepest):
        names = {run.part(depth): run for run in reversed(measured)}
        is_silent = all(run.restates(name) for name, run in names.items())
        if len(names) == 1:
            named = depth if named is None and not is_silent else named
            continue
        if any(len(rival) > 1 for rival in _names_by_work(measured, depth)):
            # test1.log and test2.log are machines for lack of other names.
            is_silent &= depth > 0 or len({run.part(1) for run in measured}) > 1
        elif depth == deepest - 1:  # a test in each file, beside one lscpu.txt
            listings = (run.parts[depth:] for run in runs if run.cpu_model)
            is_silent |= any(words.LISTING.fullmatch("/".join(parts)) for parts in listings)
        if not is_silent:
            depth = _below_tests(measured, depth)
            depth += _hold_computers(measured, runs, depth)
            # Beside 1.log and 2.log, a micro.log is judged as it would be in a machine's folder.
            is_odd = "" in names and len(names) == 2 and all("/" not in r.path for r in measured)
            is_top = named is None and not is_odd
            return depth if is_top or _are_machines(measured, runs, depth) else named
    return named


def _names_by_work(runs: Sequence[Run], depth: int | None) -> list[set[str]]:
    works = grouped(runs, lambda run: run.work).values()
    return [{run.part(depth) for run in alike} for alike in works]


def _below_tests(measured: Sequence[Run], depth: int) -> int:
    """`depth`, or a deeper one if most works keep to one name there, as in TEST/MACHINE/."""
    votes = Counter({depth: 0})
    for runs in grouped(measured, lambda run: run.work).values():
        for level in range(depth, max(len(run.parts) for run in runs)):
            if len(names := {run.part(level) for run in runs}) > 1:
                votes[level] += level == depth or not _look_like_repeats(names)
                break
    [(deeper, _)] = votes.most_common(1)
    pairs = {(run.part(deeper), run.part(depth)) for run in measured}
    return depth if has_one_each(pairs) else deeper  # a machine runs several tests


def _hold_computers(measured: Sequence[Run], runs: Sequence[Run], depth: int) -> bool:
    """Whether the names at the next depth are computers, as in rack1/node11 or aws/m6g."""
    inner = {run.part(depth + 1) for run in measured}
    if "" in inner or _look_like_repeats(inner):
        return False
    is_fleet = len(inner) > 2 and all(map(words.NUMBERED_HOST.fullmatch, inner))
    is_mixed = not has_one_each(_cpus(runs, depth))
    return (is_fleet or is_mixed) and has_one_each(_cpus(runs, depth + 1))


def _cpus(runs: Sequence[Run], depth: int) -> set[tuple[str, str]]:
    """Each name at this depth with each CPU model that is listed under it."""
    return {(run.part(depth), run.cpu_model) for run in runs if run.cpu_model}


def _look_like_repeats(names: Collection[str]) -> bool:
    return words.look_arbitrary(names) or words.are_counted(names)


def _are_machines(measured: Sequence[Run], runs: Sequence[Run], depth: int) -> bool:
    """Whether the names in a folder, which may be a machine's own, are machines themselves."""
    names, home = {run.part(depth) for run in measured}, measured[0].parts[:depth]
    cpus = _cpus(runs, depth)
    if len({model for _, model in cpus}) > 1:
        return True
    is_described = cpus and names.isdisjoint(dict(cpus))  # by one listing for all of them
    # The same names in another folder, though they gave nothing, show that folder to be a machine.
    has_twin = depth == 1 and any(run.parts[:1] != home and run.part(1) in names for run in runs)
    if is_described or has_twin or words.are_counted(names):
        return False
    copies = copies_among(measured)
    contests = rivals([run for run in measured if run not in copies], lambda run: run.part(depth))
    if words.look_arbitrary(names):
        return ("" not in names or not home) and levels_differ(contests)
    if contests or not home or measured[0].restates(home[-1]):
        return True
    # Machines of different sizes may share no load. But single.log and multi.log are one's.
    folders = [run for run in measured if f"{run.part(depth)}/" in run.path]
    alike = grouped(folders, lambda run: (run.work, run.binding)).values()
    return any(len({run.part(depth) for run in group}) > 1 for group in alike)


def _machine_names(measured: Sequence[Run], depth: int | None) -> dict[str, str]:
    """The machine in each name at this depth, which may also hold a test and a config."""
    runs = {part: run for run in reversed(measured) if (part := run.part(depth))}
    shared = words.shared(runs)
    varying = set().union(*map(words.varying, _names_by_work(measured, depth)))
    kept = {}  # each name without its test, whose words differ only between works
    for part in runs:
        tokens = words.tokens(part)
        is_rival = not varying.isdisjoint(tokens)
        kept[part] = tuple(t for t in tokens if t in varying or t in shared or not is_rival)
    # A plain `<machine>.log` stays whole, however many words it has.
    has_tests = len(set(kept.values())) <= (len(runs) + 1) / 2
    has_tests &= bool(shared) or not all(token.isdigit() or len(token) == 1 for token in varying)
    unmarked = sum(run.part(depth) in words.stem(run.path).split("/") for run in measured)
    if len(runs) < 2 or not (has_tests or unmarked < len(measured) / 2):
        is_nested = depth or all(len(run.parts) > 2 for run in measured)
        return words.shortened(runs, _LONG_NAME) if is_nested else {part: part for part in runs}
    length, names = _words_before_config(set(kept.values())), {}
    for part, run in runs.items():
        head = kept[part][:length]
        telling = [word for word in head if word in varying or not run.restates(word)]
        names[part] = words.rejoined(
            telling if re.search(r"[^\d.]", "".join(telling)) else head, part
        )
    return names


def _words_before_config(names: set[tuple[str, ...]]) -> int | None:
    """How many words precede the first that goes with several machines, if that is a config."""
    for length in range(1, max(map(len, names))):
        following = [head[-1] for head in {name[: length + 1] for name in names if name[length:]}]
        if len(set(following)) < len(following):
            return length if len({name[:length] for name in names}) < len(names) else None
    return None
