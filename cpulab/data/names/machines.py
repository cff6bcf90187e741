"""Which part of the logs' paths names the machine."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from cpulab.data.names import factors, words
from cpulab.data.names.runs import Run, grouped

_LONG_NAME = 32  # characters, beyond which names lose what they all share


def name_by_ids(runs: Sequence[Run], ids: Collection[str]) -> None:
    """Give each run the id of machines.csv that its path has, the outermost and longest."""
    whole = {part for run in runs for part in run.parts if part in ids}
    found: dict[str, str | None] = {}
    for run in runs:
        if (top := words.machine_of(run.path)) in ids:
            run.machine = top  # even one that looks like a date
            run.parts = [_without(part, top) for part in run.parts]
            continue
        for depth, part in enumerate(run.parts):
            if part not in found:
                # Beside a c8i, a c8i-flex is another machine.
                fitting = [name for name in ids if words.has_name(part, name)]
                fitting = [n for n in fitting if not (n in whole and part.startswith(f"{n}-"))]
                found[part] = max(fitting, key=len, default=None)
            if machine := found[part]:
                run.machine = machine
                run.parts[depth] = _without(part, machine)
                break


def _without(part: str, machine: str) -> str:
    return "" if part == machine else words.name_pattern(machine).sub("", part, 1).strip("-_., ")


def name_by_layout(runs: Sequence[Run], folder: str) -> None:
    """Give each run a machine by its path. `folder` is the name of what holds them all."""
    measured = [run for run in runs if run.counts and not run.host] or [
        run for run in runs if run.number is not None
    ]
    depth = _machine_depth(measured, runs)
    names = _machine_names(measured, depth) if depth is not None else {}
    # Logs such as 1.log and 2.log, whose names leave nothing, are their folder's.
    tops = {words.machine_of(run.path) for run in measured if not _part(run, depth)}
    if tops and folder and len({run.path for run in runs}) > 1:
        names[""] = tops.pop() if len(tops) == 1 else folder
    machines = {run: names.get(_part(run, depth)) for run in runs}
    if _pools_two_models(machines):
        depth, names = 0, {}
        machines = dict.fromkeys(runs)
    is_documented = all(machines[run] in (None, words.machine_of(run.path)) for run in measured)
    known = sorted(dict.fromkeys(names.values()), key=len)
    telling = dict(zip(known, factors.differing(known), strict=True)) if known else {}
    read = {run.source for run in runs if run.number is not None}
    forms = {_form(run, is_documented) for run in measured} | {(".log", 0), (".txt", 0), ("", 0)}
    for run in runs:
        part = _part(run, depth)
        run.machine = machines[run]
        if run.machine is None and not run.counts:
            is_aside = run.number is not None and "/" not in run.path
            if is_aside or not is_documented:
                run.machine = _machine_nearby(run, telling, alone=not is_documented)
        # An empty log is a machine that gave no result. A script or a chart is no machine.
        if run.source in read or not read or _form(run, is_documented) in forms:
            run.machine = run.machine or part or words.machine_of(run.path)
        if run.machine and part and depth is not None:
            run.parts[depth] = _without(part, run.machine)


def _form(run: Run, is_documented: bool) -> tuple[str, int]:
    """A path's ending, and its depth where the layout fixes one."""
    ending = re.search(r"(\.[a-z]{1,4})?(?:\.(?:gz|xz|bz2))?$", run.path.casefold())
    return ending[1] or "" if ending else "", 0 if is_documented else run.path.count("/") + 1


def _part(run: Run, depth: int | None) -> str:
    return run.parts[depth] if depth is not None and depth < len(run.parts) else ""


def _machine_depth(measured: Sequence[Run], runs: Sequence[Run]) -> int | None:
    """Which of the parts is the machine: the outermost that differs among runs of one work."""
    deepest = max((len(run.parts) for run in measured), default=0)
    named = None  # the first shared folder that could be a machine
    for depth in range(deepest):
        by_name = grouped(measured, lambda run: _part(run, depth))  # noqa: B023
        is_silent = all(factors.says_nothing(name, own[0]) for name, own in by_name.items())
        if len(by_name) == 1:
            named = depth if named is None and not is_silent else named
            continue
        if _shares_work(by_name):  # test1.log and test2.log are machines for lack of other names
            is_silent &= depth > 0 or len({_part(run, 1) for run in measured}) > 1
        else:  # a test in each file, beside one lscpu.txt
            is_silent |= depth == deepest - 1 and any(_describes_all(run, depth) for run in runs)
        if not is_silent:
            depth = _above_hosts(measured, runs, _below_tests(measured, depth))
            # Beside 1.log and 2.log, a micro.log is judged as it would be in a machine's folder.
            is_flat = named is None and "" in by_name and all("/" not in r.path for r in measured)
            is_top = named is None and not (is_flat and len(by_name) == 2)
            return depth if is_top or _are_machines(measured, runs, depth) else named
    return named


def _describes_all(run: Run, depth: int) -> bool:
    is_beside = run.cpu_model and len(run.parts) == depth + 1
    return bool(is_beside and re.fullmatch(r"(?i)ls?cpu|(cpu|sys|system|hw)?.?info", run.parts[-1]))


def _above_hosts(measured: Sequence[Run], runs: Sequence[Run], depth: int) -> int:
    """`depth`, or the next if the names there are computers, as in rack1/node11 or aws/m6g."""
    inner = {_part(run, depth + 1) for run in measured}
    if len(inner) < 2 or "" in inner or factors.look_arbitrary(inner) or _are_counted(inner):
        return depth
    described = [run for run in runs if run.cpu_model]
    models = [
        {run.cpu_model for run in own}
        for own in grouped(described, lambda run: _part(run, depth)).values()
    ]
    has_several = any(len(own) > 1 for own in models)
    is_fleet = len(inner) > 2 and all(map(words.NUMBERED_HOST.fullmatch, inner))
    pairs = {(_part(run, depth + 1), run.cpu_model) for run in described}
    return depth + ((has_several or is_fleet) and len(pairs) == len(dict(pairs)))


def _shares_work(by_name: dict[str, list[Run]]) -> bool:
    works = Counter(work for own in by_name.values() for work in {run.work for run in own})
    return max(works.values()) > 1


def _below_tests(measured: Sequence[Run], depth: int) -> int:
    """`depth`, or a deeper one if most works keep to one name there, as in TEST/MACHINE/."""
    votes = Counter({depth: 0})
    for runs in grouped(measured, lambda run: run.work).values():
        for level in range(depth, max(len(run.parts) for run in runs)):
            if len(names := {_part(run, level) for run in runs}) > 1:
                is_plain = factors.look_arbitrary(names) or _are_counted(names)
                votes[level] += level == depth or not is_plain
                break
    [(deeper, _)] = votes.most_common(1)
    pairs = {(_part(run, depth), _part(run, deeper)) for run in measured}
    return deeper if len({name for _, name in pairs}) < len(pairs) else depth


def _are_counted(names: Collection[str]) -> bool:
    stems = set(factors.counted(names, may_be_hosts=False).values())
    return len(stems) == 1 and not words.HOST.fullmatch(re.split(r"[\W_]", stems.pop())[-1])


def _are_machines(measured: Sequence[Run], runs: Sequence[Run], depth: int) -> bool:
    """Whether the names in a folder, which may be a machine's own, are machines themselves."""
    by_name = grouped(measured, lambda run: _part(run, depth))
    described = {(_part(run, depth), run.cpu_model) for run in runs if run.cpu_model}
    if len({model for _, model in described}) > 1:
        return True
    home = measured[0].parts[:depth]
    # The same names in another folder, though they gave nothing, show that folder to be a machine.
    has_twin = any(
        run.parts[:depth] != home and run.parts[depth:] and run.parts[depth] in by_name
        for run in runs
    )
    if described and not any(name in by_name for name, _ in described):
        return False  # one description for all of them
    if (has_twin and depth == 1) or _are_counted(by_name):
        return False
    copies = factors.copies_among(measured)
    measured = [run for run in measured if run not in copies]
    contests = factors.rivals(measured, lambda run: _part(run, depth))
    if factors.look_arbitrary(by_name):
        return ("" not in by_name or not home) and factors.levels_differ(contests)
    if contests or not home or factors.says_nothing(home[-1], measured[0]):
        return True
    # Machines of different sizes may share no load. But single.log and multi.log are one's.
    folders = [run for run in measured if f"{_part(run, depth)}/" in run.path]
    alike = grouped(folders, lambda run: (run.work, run.binding))
    return any(len({_part(run, depth) for run in own}) > 1 for own in alike.values())


def _machine_names(measured: Sequence[Run], depth: int) -> dict[str, str]:
    """The machine in each name at this depth, which may also hold a test and a config."""
    parts = {part: words.tokens(part) for run in measured if (part := _part(run, depth))}
    shared = set.intersection(*map(set, parts.values()))
    varying: set[str] = set()
    for runs in grouped(measured, lambda run: run.work).values():
        varying.update(*factors.differing({_part(run, depth) for run in runs}))
    kept = {
        part: [token for token in own if token in varying or token in shared]
        if varying.intersection(own)
        else own
        for part, own in parts.items()
    }
    # A plain `<machine>.log` stays whole, however many words it has.
    has_tests = len(set(map(tuple, kept.values()))) <= (len(parts) + 1) / 2
    has_tests &= bool(shared) or not all(token.isdigit() or len(token) == 1 for token in varying)
    marked = [_part(run, depth) not in words.stem(run.path).split("/") for run in measured]
    has_marks = sum(marked) > len(marked) / 2
    if len(parts) == 1 or not (has_tests or has_marks):
        is_nested = depth or all(len(run.parts) > 2 for run in measured)
        return words.shortened(parts, _LONG_NAME) if is_nested else {part: part for part in parts}
    for length in range(1, max(map(len, kept.values())) + 1):
        heads = {(tuple(own[:length]), *own[length : length + 1]) for own in kept.values()}
        following = Counter(head[1] for head in heads if head[1:])
        if max(following.values(), default=0) > 1:
            break  # the next word goes with several machines, so it is none's own
    if len({tuple(own[:length]) for own in kept.values()}) == len(set(map(tuple, kept.values()))):
        length = max(map(len, kept.values()))  # no config follows, so old_server stays whole
    names = {}
    for run in measured:
        if (part := _part(run, depth)) and part not in names:
            own = kept[part][:length]
            telling = [
                word for word in own if word in varying or not factors.says_nothing(word, run)
            ]
            names[part] = words.rejoined(
                telling if re.search(r"[^\d.]", "".join(telling)) else own, part
            )
    return names


def _pools_two_models(machines: dict[Run, str | None]) -> bool:
    """Whether top-level names that list different CPUs would become one machine."""
    described = [run for run, machine in machines.items() if machine and run.cpu_model]
    for runs in grouped(described, machines.get).values():
        models = grouped(runs, lambda run: run.cpu_model)
        if len({words.machine_of(own[0].path) for own in models.values()}) > 1:
            return True
    return False


def _machine_nearby(run: Run, telling: dict[str, list[str]], alone: bool) -> str | None:
    """The machine that a description or a side file names anywhere in its path."""
    if alone and len(telling) == 1:
        return next(iter(telling))
    for machine, own in reversed(telling.items()):
        if own and all(words.has_name(run.path, token) for token in (own if alone else [machine])):
            return machine
    return None
