"""The tables as the rules want them. What several rules share is worked out once."""

from functools import cache, cached_property

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.topology import Topology
from cpulab.metrics import placement
from cpulab.metrics.counters import measure, perf_runs
from cpulab.metrics.readings import Readings
from cpulab.results import Row, RunId, gather, records, run_id
from cpulab.results.placement import UNKNOWN


class Evidence:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.results, self.copies = gather(data)
        self.first_results = {result.run_id: result for result in reversed(self.results)}
        self._topology = cache(data.topology)
        if timed := [result for result in self.results if result.table == "perf_runs"]:
            busy = {run_id(row): row.busy_cpus for row in records(self.perf) if row.busy_cpus}
            for result in timed:
                result.busy_cpus = busy.get(result.run_id)

    def topology(self, row: Row) -> Topology:
        """That of a row's log."""
        return self._topology(row.machine, row.config, row.source) or UNKNOWN

    @cached_property
    def runs(self) -> dict[RunId, Row]:
        return {run_id(row): row for row in records(self.data["runs"])}

    @cached_property
    def readings(self) -> Readings:
        return Readings(self.data["perf_stat"], intervals=False)

    @cached_property
    def perf(self) -> pd.DataFrame:
        """The rows of `metrics.perf`, with their commands, and indexed as `readings` is.

        `product` is set where perf watched one of the collector's own servers.
        """
        rows = measure(perf_runs(self.data), self.readings)
        servers = records(self.data["collection_servers"])
        products = {(server.source, str(server.process)): server.product for server in servers}
        watched = zip(rows["source"], rows["target"], strict=True)
        return rows.assign(product=[products.get(process) for process in watched])

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """`perf` with each run's placement, less system-wide counts, which no binding confines."""
        rows = self.perf[~self.perf["scope"].isin(["system", "cpus"])]
        return placement(self.data, rows).astype({"bound_cpus": "float64"})
