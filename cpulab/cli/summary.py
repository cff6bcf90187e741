"""What a parse found, in words, from its staged tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabulate import tabulate

import cpulab_parsers as parsers
from cpulab.data.folders import Listing
from cpulab.data.store import parts

_DIAGNOSTICS_A_FILE = 10
_DIAGNOSTICS_IN_ALL = 100
_LOGS_LISTED = 40


def count_runs(staging: Path) -> dict[str, Counter[str]]:
    """How many runs of each tool each source has. A source with none is left out."""
    runs: dict[str, Counter[str]] = defaultdict(Counter)
    for batch in parts.batches(staging, "runs"):
        for run in batch.select(["source", "tool"]).to_pylist():
            runs[run["source"]][run["tool"]] += 1
    return dict(runs)


def namesakes(listing: Listing, named: set[str]) -> str | None:
    """A caution if files from different folders became one machine by their names alone."""
    first: dict[str, str] = {}
    for source, machine in zip(listing.logs["path"], listing.logs["machine"], strict=True):
        if source in named:
            other = first.setdefault(machine, source)
            if Path(other).parent != Path(source).parent:
                return (
                    f"{listing.paths[other]} and {listing.paths[source]} are both taken for "
                    f"the machine {machine!r}; if each folder is one, parse the folder above"
                )
    return None


def diagnostic_lines(staging: Path, listing: Listing, read: set[str]) -> Iterator[str]:
    """`file:line: severity: message`, up to a limit. A file that was not `read` is always named."""
    shown: Counter[str] = Counter()
    total = hidden = 0
    for batch in parts.batches(staging, "diagnostics"):
        for row in batch.to_pylist():
            source = row["source"]
            unread = source not in read and not shown[source] and row["code"] != "unlisted"
            if unread or (shown[source] < _DIAGNOSTICS_A_FILE and total < _DIAGNOSTICS_IN_ALL):
                shown[source] += 1
                total += 1
                yield _diagnostic_line(row, source if source[0] == "<" else listing.paths[source])
            else:
                hidden += 1
    if hidden:
        yield f"... and {hidden} more; --table diagnostics prints them all"


def _diagnostic_line(row: dict[str, Any], file: str) -> str:
    place = file if row["line"] is None else f"{file}:{row['line']}"
    return _printable(f"{place}: {row['severity']}: {row['message']}")


def overview(staging: Path, runs: dict[str, Counter[str]]) -> str:
    """The runs in each log, and the rows in each table."""
    machines: dict[str, set[str]] = defaultdict(set)
    for batch in parts.batches(staging, "runs"):
        for run in batch.select(["source", "machine"]).to_pylist():
            machines[run["source"]].add(run["machine"])
    logs = [
        (_printable(source), _printable(_list_machines(machines[source])), _list_tools(tools))
        for source, tools in runs.items()
    ]
    shown = tabulate(logs[:_LOGS_LISTED], ["log", "machine", "runs"], disable_numparse=True)
    if len(logs) > _LOGS_LISTED:
        shown += f"\n... and {len(logs) - _LOGS_LISTED} more; --table runs lists every run"
    tables = [(name, rows) for name in parsers.SCHEMAS if (rows := parts.count_rows(staging, name))]
    return f"{shown}\n\n{tabulate(tables, ['table', 'rows'], intfmt=',')}"


def _list_machines(machines: set[str]) -> str:
    return ", ".join(sorted(machines)) if len(machines) <= 3 else f"{len(machines)} machines"


def _list_tools(tools: Counter[str]) -> str:
    return ", ".join(f"{count} {tool}" for tool, count in tools.items())


def _printable(name: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in name)
