"""Each set-up's fullest latency curve, and the cache levels that it shows."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from cpulab import models
from cpulab.compare.analysis import Analysis
from cpulab.data.rows import RUN
from cpulab.results import Memory, Result
from cpulab.results.groups import grouped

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
    own = grouped(full, lambda result: result.setup)
    return [
        curve(max(own[s], key=merit)) for s in [*filter(own.get, analysis.setups)][:_MAX_CURVES]
    ]
