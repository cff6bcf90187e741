"""Tell apart scripts of one name. Otherwise a script's folder, which varies, is ignored."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import PurePosixPath

from cpulab.results.options import TEMPORARY
from cpulab.results.work import Number, Setting


def with_script_folders(numbers: list[Number]) -> list[Number]:
    """The numbers, with a script's folder in their work where its name stands for two files."""
    users: dict[str, dict[PurePosixPath, set[object]]] = defaultdict(lambda: defaultdict(set))
    for number in numbers:
        for path in _paths(number):
            users[path.name][path].add((number.row.machine, number.row.config))
    depths = {name: _depth(paths) for name, paths in users.items()}

    def with_folders(number: Number) -> Number:
        ends = [
            "/".join(path.parts[-n:]) for path in _paths(number) if (n := depths[path.name]) > 1
        ]
        if not ends:
            return number
        settings = (*number.work.settings, *(Setting("file", end) for end in sorted(ends)))
        return replace(number, work=replace(number.work, settings=settings))

    return [with_folders(number) if number.scripts else number for number in numbers]


def _paths(number: Number) -> list[PurePosixPath]:
    return [PurePosixPath(TEMPORARY.sub("", path)) for path in number.scripts]


def _depth(users: dict[PurePosixPath, set[object]]) -> int:
    """How many of the last parts tell apart the paths of one set-up, and any relative ones."""
    depth = 1
    for first, second in combinations(users, 2):
        is_relative = not any(str(path).startswith(("/", "~", "$")) for path in (first, second))
        if is_relative or users[first] & users[second]:
            parts = enumerate(zip(first.parts[::-1], second.parts[::-1], strict=False), start=1)
            depth = max(depth, next((n for n, (a, b) in parts if a != b), 1))
    return depth
