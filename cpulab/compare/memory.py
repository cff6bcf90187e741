"""Each set-up's latency curve with its cache levels, and its matrices of NUMA nodes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from cpulab import models
from cpulab.compare.analysis import Analysis
from cpulab.data.rows import RUN
from cpulab.results import Case, Choice, Extent, Memory, Repeats, Result, Setup, Subject, grouped

_MIN_SIZES = 8
_MAX_CURVES = 12


class Curve(NamedTuple):
    result: Result
    points: pd.DataFrame
    levels: pd.DataFrame
    caches_kib: Mapping[str, float]  # as lscpu lists them


def curves(analysis: Analysis) -> list[Curve]:
    """For each set-up its longest curve, preferring local memory and a random order."""
    runs = analysis.data["lat_mem_rd"].query("size_mib > 0 and latency_ns > 0").groupby(RUN)
    sizes = runs["size_mib"].nunique().to_dict()

    def merit(result: Result) -> tuple[bool, bool, int]:
        is_random = result.work.setting("order") == "random order"
        return result.placement.memory is not Memory.REMOTE, is_random, sizes[result.run_id]

    def curve(result: Result) -> Curve:
        points = runs.get_group(result.run_id)
        topology = analysis.data.topology(*result.setup, result.trial.source)
        caches = topology.cache_kib if topology else {}
        try:
            levels = models.cache_levels(points, sizes_kib=caches)
        except ValueError as refusal:
            levels = pd.DataFrame({"note": [str(refusal)]})
        columns = ["level", "size_kib", "latency_ns", "note"]
        return Curve(result, points, levels.reindex(columns=columns), caches)

    full = (result for result in analysis.results if sizes.get(result.run_id, 0) >= _MIN_SIZES)
    of_setup = grouped(full, lambda result: result.setup)
    shown = [setup for setup in analysis.setups if setup in of_setup][:_MAX_CURVES]
    return [curve(max(of_setup[setup], key=merit)) for setup in shown]


class Matrix(NamedTuple):
    """One set-up's pairs of nodes. `local` and `remote` are the comparison's own figures."""

    local: Repeats | None
    remote: Repeats | None
    pairs: list[Repeats]

    @property
    def factor(self) -> float:
        """The slowest remote result over the local one."""
        return self.remote.median / self.local.median if self.local and self.remote else math.nan


def worst_first(matrices: Iterable[Matrix]) -> list[Matrix]:
    """The matrices of the test that most have, from the largest penalty down."""
    alike = max(grouped(matrices, lambda matrix: matrix.pairs[0].first.work).values(), key=len)
    return sorted(alike, key=lambda m: m.factor ** m.pairs[0].sign if m.factor > 0 else math.inf)


def matrices(analysis: Analysis, subject: Subject) -> list[Matrix]:
    """For each set-up, the like runs that cover the most pairs of nodes, if they cover several."""
    sides: dict[tuple[Setup, Case], dict[bool, Choice]] = defaultdict(dict)
    for case, row in analysis.hosts.cases.items():
        memory = case.position.memory
        if case.work.subject is not subject or case.position.extent is not Extent.LITERAL:
            continue
        if memory in (None, Memory.LOCAL, Memory.REMOTE) and not case.alone:
            either = case._replace(position=case.position._replace(memory=None))
            for setup, choice in row.items():
                if choice.repeats.first.headline and choice.repeats.median > 0:
                    sides[setup, either][memory is Memory.REMOTE] = choice

    widest: dict[Setup, Matrix] = {}
    for (setup, _), choices in sides.items():
        pairs = [p for side in choices.values() for p in side.pairs if p.first.placement.nodes[1:]]
        if len(pairs) > (len(widest[setup].pairs) if setup in widest else 1):
            pairs.sort(key=lambda pair: pair.first.placement.nodes)
            chosen = {is_remote: side.repeats for is_remote, side in choices.items()}
            widest[setup] = Matrix(chosen.get(False), chosen.get(True), pairs)
    return [widest[setup] for setup in analysis.setups if setup in widest]
