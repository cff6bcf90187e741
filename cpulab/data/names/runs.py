"""Each run with its name, and what the logs alone show: which runs are alike, and which agree."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from statistics import median
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cpulab.data.names import words
from cpulab_parsers import SCHEMAS

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# Columns of the tools' tables, by what they say of a run. A rate or a time is its level.
_WORK = (
    *("benchmark", "test", "script", "operation", "file_mode", "query_mode", "stressor"),
    *("algorithm", "prime_limit", "block_bytes", "payload_bytes", "pipeline"),
)
_SIZES = ("scale", "warehouses", "target_rate", "stride_bytes")
_LOADS = ("clients", "connections", "threads", "instances", "processes", "copies", "ranks")
_LEVELS = (
    *("tps", "events_per_s", "mib_per_s", "requests_per_s", "bogo_ops_per_s", "bandwidth_mb_s"),
    *("kb_per_s", "latency_ns", "total_mips", "tpmc", "score", "real_s", "elapsed_s"),
)
_COMMAND = ("words", "launchers", "environment")
_BINDING = ("cpus", "cpu_nodes", "mem_nodes")
# Options that differ between runs of one work: where the server is, how long, with which seed.
_INCIDENTAL = re.compile(
    r'-(?:[hp]|[\w-]*(?:host|port|socket|user|password|time|seed|output))(?:=|", ")[^"]+|://[^/"]+'
)
_SCRIPT = re.compile(r"oltp_\w+")
# Runs under names that look arbitrary are still kept apart if their levels are this far apart.
# A noise of 5% between days seldom opens such a gap.
MIN_GAP = 1.15

# The tables with a row or a few for each measuring run. Those of intervals may be huge.
_SUMMARIES = [
    name
    for name, columns in SCHEMAS.items()
    if ("cpus" in columns or name == "results")
    and "time_s" not in columns
    and name not in ("runs", "numa_maps")
]
TABLES = ("runs", "lscpu", *_SUMMARIES)


@dataclass(slots=True, eq=False)
class Run:
    """A run, or with no `number`, a whole file."""

    source: str
    number: int | None = None
    tool: str = ""
    host: str | None = None
    headings: list[str] = field(default_factory=list)
    date: str | None = None
    work: tuple[Any, ...] | None = None  # the tool and test; None if the run measured nothing
    binding: tuple[Any, ...] = ()
    settings: tuple[Any, ...] = ()  # all that the log shows: where these are equal, names matter
    command: str | None = None  # that `time` or perf timed
    loads: tuple[int, ...] = ()
    level: float | None = None
    figures: frozenset[float] = frozenset()  # of its last row in its tool's table
    cpu_model: str | None = None
    # What its name says:
    path: str = ""
    parts: list[str] = field(default_factory=list)  # of the path, less the machine once it is known
    machine: str | None = None
    config: str | None = None
    warm_up: bool = False
    benchmark: str | None = None
    threads: int | None = None

    @property
    def counts(self) -> bool:
        """Whether it is one of the experiment's measurements."""
        return self.work is not None and not self.warm_up

    def part(self, depth: int | None) -> str:
        return self.parts[depth] if depth is not None and depth < len(self.parts) else ""

    def restates(self, name: str) -> bool:
        """Whether a name is only such as `results`, or the tool and test that the log shows."""
        shown = re.findall(r"[^\W_]+", " ".join(map(str, self.work or [self.tool])).casefold())
        said = re.findall(r"[^\W_]+", name.casefold())
        return all(
            words.GENERIC.fullmatch(word) or (word in shown and word.isalpha()) for word in said
        )


Rivals = dict[str, list[Run]]  # by name, runs of one set-up that their logs do not tell apart


def runs_in(tables: Mapping[str, pd.DataFrame]) -> list[Run]:
    """The runs of these tables, of which only `TABLES` are needed."""
    last_rows = {
        (row["source"], row["run"]): row
        for name in reversed(TABLES[1:])
        if len(tables[name])
        for row in stated_values(tables[name].drop_duplicates(["source", "run"], keep="last"))
    }
    return [
        _run(row, last_rows.get((row["source"], row["run"]), {}))
        for row in stated_values(tables["runs"])
    ]


def _run(row: dict[str, Any], result: dict[str, Any]) -> Run:
    tool = row["tool"]
    run = Run(row["source"], row["run"], tool, row.get("host"), date=row.get("date"))
    run.headings = json.loads(row["heading"]) if "heading" in row else []
    run.cpu_model = result.get("model_name")
    run.machine, run.config = row.get("machine"), row.get("config")
    run.warm_up, run.benchmark = row.get("warm_up", False), row.get("named_benchmark")
    if tool == "numa_maps" or not (tool == "results" or "cpus" in SCHEMAS.get(tool, ())):
        return run
    if tool in _SUMMARIES and row.get("complete") and not result:  # such as `sysbench prepare`
        return run
    command = _essentials(*map(row.get, _COMMAND))
    if tool in ("time", "perf_stat"):
        run.command = row.get("workload", "")
    # Without its script's name, a database test is known by the queries in a transaction.
    script = _SCRIPT.search(command)
    queries = result.get("tps") and round(result.get("qps", 0) / result["tps"])
    test = tuple(result[column] for column in _WORK if column in result)
    run.work = (tool, *test, run.command, script[0] if script else queries)
    run.loads = tuple(result[column] for column in _LOADS if column in result)
    run.binding = tuple(map(row.get, _BINDING))
    run.settings = (run.work, run.loads, run.binding, command, *map(result.get, _SIZES))
    run.figures = frozenset(cell for cell in result.values() if isinstance(cell, float))
    if row.get("failure") is None:
        run.level = next(filter(None, map(result.get, _LEVELS)), None)
    return run


@lru_cache(maxsize=1024)
def _essentials(*texts: str | None) -> str:
    return _INCIDENTAL.sub("", " ".join(filter(None, texts)))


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


def copies_among(runs: Sequence[Run]) -> dict[Run, Run]:
    """The runs of each log that only repeats others of its set-up, with their originals."""
    seen: dict[object, Run] = {}
    copies: dict[Run, Run] = {}
    logs = grouped((run for run in runs if run.counts and run.level), lambda run: run.source)
    # An original is shorter than a file that joins several, and has the shorter name.
    for log in sorted(logs.values(), key=lambda log: (len(log), len(log[0].source))):
        keys = {run: (run.machine, run.config, run.settings, run.figures) for run in log}
        if all(key in seen for key in keys.values()) and not _may_agree_by_chance(log):
            copies |= {run: seen[key] for run, key in keys.items()}
        else:
            seen |= {key: run for run, key in keys.items()}
    return copies


def _may_agree_by_chance(log: list[Run]) -> bool:
    """Whether a log has a mere time, such as 40.12 s."""
    figures = {figure for run in log for figure in run.figures}
    digits = sum(len(re.sub(r"\D", "", str(figure)).strip("0")) for figure in figures)
    return digits <= 6 and any(run.command is not None for run in log)


def stated_values(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Each row's values by column, less the missing ones."""
    rows: list[dict[Any, Any]] = [{} for _ in range(len(frame))]
    for name, column in frame.items() if rows else ():  # by column, since most cells are empty
        places = np.flatnonzero(pd.notna(column.array))
        values = np.asarray(column.array[places], object)
        for place, cell in zip(places.tolist(), values.tolist(), strict=True):
            rows[place][name] = cell
    return rows


def cells(frame: pd.DataFrame) -> list[list[Any]]:
    """Each row's values in order, with None for the missing ones."""
    return frame.to_numpy(object, na_value=None).tolist()


def has_one_each(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    """Whether no key is paired with two different values."""
    distinct = set(pairs)
    return len({key for key, _ in distinct}) == len(distinct)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items under their keys, in order of appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
