"""The tables as the rules want them. What several rules share is worked out once."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.rows import LABELS, RUN, distinct, topologies
from cpulab.data.topology import Topology
from cpulab.metrics import placement
from cpulab.metrics.counters import measure
from cpulab.metrics.events import Domain
from cpulab.metrics.readings import Readings
from cpulab.results import Result, gather
from cpulab.results.copies import RunId
from cpulab.results.runs import records, run_id

Value = TypeVar("Value")


class Evidence:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.results, self.copies = gather(data)
        self._cache: dict[object, Any] = {}

    def once(self, compute: Callable[["Evidence"], Value]) -> Value:
        """`compute(self)`, kept for the other rules that need it."""
        if compute not in self._cache:
            self._cache[compute] = compute(self)
        return self._cache[compute]

    @cached_property
    def readings(self) -> Readings:
        return Readings(self.data["perf_stat"], intervals=False)

    @cached_property
    def perf(self) -> pd.DataFrame:
        """The rows of `metrics.perf`, with what `runs` says of each command.

        `product` is set where perf watched one of the collector's own servers.
        """
        rows = measure(self.data, self.readings).dropna(subset="window")
        servers = records(self.data["collection_servers"])
        products = {(server.source, str(server.process)): server.product for server in servers}
        watched = zip(rows["source"], rows["target"], strict=True)
        rows["product"] = pd.array([products.get(process) for process in watched], "str")
        return rows.astype({"window": "int64"}).reset_index(drop=True)

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """`perf` with each run's placement, less system-wide counts, which no binding confines."""
        rows = self.perf[~self.perf["scope"].isin(["system", "cpus"])]
        return placement(self.data, rows).astype({"bound_cpus": "float64"})

    def counted(self, figure: Callable[..., pd.Series], *counters: str) -> pd.Series:
        """A method of `readings`, such as `total` or `ratio`, for each row of `perf`."""
        values = pd.Series(float("nan"), self.perf.index)
        for domain, rows in self._perf_by_domain.items():
            values[rows.index] = figure(*counters, domain).to_numpy("float64")[rows["window"]]
        return values

    @cached_property
    def _perf_by_domain(self) -> dict[Domain, pd.DataFrame]:
        names = [self.perf[field].astype("str").fillna("") for field in Domain._fields]
        return {Domain(*domain): rows for domain, rows in self.perf.groupby(names)}

    def with_results(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows whose run has a result, each with the first of those as `result`."""
        runs = rows[RUN].itertuples(index=False, name=None)
        results = pd.Series([self._of_run.get(run) for run in runs], rows.index, object)
        return rows.assign(result=results)[results.notna()]

    @cached_property
    def _of_run(self) -> dict[RunId, Result]:
        return {result.run_id: result for result in reversed(self.results)}

    @cached_property
    def flavors(self) -> dict[RunId, str]:
        """The program behind each run of stream or lat_mem_rd that is not an MPI job."""
        stream = self.data["stream"]
        tables = stream[stream["ranks"].isna()], self.data["lat_mem_rd"]
        runs = (row for rows in tables for row in rows.drop_duplicates(RUN).itertuples())
        return {run_id(row): row.flavor for row in runs}

    @cached_property
    def commands(self) -> dict[RunId, str | None]:
        return {run_id(row): row.command for row in records(self.data["runs"])}

    def of_topology(self, rows: pd.DataFrame, fact: Callable[[Topology], object]) -> pd.Series:
        """A number from each row's topology; null where either is unknown."""
        logs, log_of_row = distinct(rows, [*LABELS, "source"])
        facts = [topology and fact(topology) for topology in topologies(self.data, logs)]
        return pd.Series(pd.Series(facts, dtype="float64").to_numpy()[log_of_row], rows.index)
