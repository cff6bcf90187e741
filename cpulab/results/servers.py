"""Which of the collector's own servers answered a run's requests."""

from collections.abc import Callable, Iterable

from cpulab.data.dataset import Dataset
from cpulab.results.groups import grouped
from cpulab.results.result import Result
from cpulab.results.runs import records
from cpulab.results.work import Row, Subject


def server_finder(data: Dataset) -> Callable[[str, str, int], Row | None]:
    """A function from a client's machine, source and run to its row of `collection_servers`."""
    # The line on sharing ends a collection. The log may go on with runs of the user's own.
    remarks = [*records(data["collection_servers"]), *records(data["collection_sharing"])]
    of_log = grouped(remarks, lambda row: (row.machine, row.source))

    def find(machine: str, source: str, run: int) -> Row | None:
        earlier = (row for row in of_log.get((machine, source), ()) if row.run < run)
        latest = max(earlier, key=lambda row: row.run, default=None)
        return latest if hasattr(latest, "server_cpus") else None

    return find


def servers_of(data: Dataset, results: Iterable[Result]) -> dict[Result, Row]:
    """The server of each result that had one of the collector's."""
    find = server_finder(data)
    served = (result for result in results if result.work.subject is Subject.SERVICE)
    return {result: server for result in served if (server := find(*result.run_id))}
