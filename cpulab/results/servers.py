"""Which of the collector's own servers answered a result's requests."""

from collections.abc import Iterable

from cpulab.data.dataset import Dataset
from cpulab.results.groups import grouped
from cpulab.results.result import Result
from cpulab.results.runs import records
from cpulab.results.work import Row, Subject


def servers_of(data: Dataset, results: Iterable[Result]) -> dict[Result, Row]:
    """A row of `collection_servers` for each result that came after one in the same collection."""
    if data["collection_servers"].empty:
        return {}
    # The line on sharing ends a collection. The log may go on with runs of the user's own.
    remarks = [*records(data["collection_servers"]), *records(data["collection_sharing"])]
    of_log = grouped(remarks, lambda row: (row.machine, row.source))
    found = {}
    for one in (one for one in results if one.work.subject is Subject.SERVICE):
        earlier = (row for row in of_log.get(one.run_id[:2], ()) if row.run < one.run)
        latest = max(earlier, key=lambda row: row.run, default=None)
        if hasattr(latest, "server_cpus"):
            found[one] = latest
    return found
