"""Tell apart scripts of one name. Otherwise a script's folder, which varies, is ignored."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import PurePosixPath

from cpulab.results.options import TEMPORARY
from cpulab.results.result import Result
from cpulab.results.work import Setting


def with_script_folders(results: list[Result]) -> list[Result]:
    """The results, with a script's folder in their work where its name stands for two files."""
    users: dict[str, dict[PurePosixPath, set[object]]] = defaultdict(lambda: defaultdict(set))
    for result in results:
        for path in _paths(result):
            users[path.name][path].add(result.setup)
    depths = {name: _depth(paths) for name, paths in users.items()}

    def with_folders(result: Result) -> Result:
        ends = [
            "/".join(path.parts[-n:]) for path in _paths(result) if (n := depths[path.name]) > 1
        ]
        if not ends:
            return result
        settings = (*result.work.settings, *(Setting("file", end) for end in sorted(ends)))
        return replace(result, work=replace(result.work, settings=settings))

    return [with_folders(result) if result.scripts else result for result in results]


def _paths(result: Result) -> list[PurePosixPath]:
    return [PurePosixPath(TEMPORARY.sub("", path)) for path in result.scripts]


def _depth(users: dict[PurePosixPath, set[object]]) -> int:
    """How many of the last parts tell apart the paths of one set-up, and any relative ones."""
    depth = 1
    for first, second in combinations(users, 2):
        is_relative = not any(str(path).startswith(("/", "~", "$")) for path in (first, second))
        if is_relative or users[first] & users[second]:
            parts = enumerate(zip(first.parts[::-1], second.parts[::-1], strict=False), start=1)
            depth = max(depth, next((n for n, (a, b) in parts if a != b), 1))
    return depth
