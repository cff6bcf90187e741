"""Tell apart scripts of one name. Otherwise a script's folder, which varies, is ignored."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import PurePosixPath

from cpulab.results.options import TEMPORARY
from cpulab.results.result import Result
from cpulab.results.work import Setting


def add_script_folders(results: list[Result]) -> None:
    """Add a script's folder to a result's work, where the script's name stands for two files."""
    scripted = {result: _paths(result) for result in results if result.scripts}
    users: dict[str, dict[PurePosixPath, set[object]]] = defaultdict(lambda: defaultdict(set))
    for result, paths in scripted.items():
        for path in paths:
            users[path.name][path].add(result.setup)
    depths = {name: _depth(paths) for name, paths in users.items()}
    for result, paths in scripted.items():
        ends = ("/".join(path.parts[-n:]) for path in paths if (n := depths[path.name]) > 1)
        files = tuple(Setting("file", end) for end in sorted(ends))
        result.work = replace(result.work, settings=result.work.settings + files)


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
