"""Run every rule over a dataset, and make a row of each pitfall in each log."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import Tables, as_dataset, is_labelled
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import PITFALLS, Finding, Pitfall
from cpulab.pitfalls.remedies import COLLECT
from cpulab.results import Result, Setup
from cpulab_parsers import cpulists

_COLUMNS = ["code", "severity", "machine", "source", "line", "message", "config", "table", "run"]
_COLUMNS += ["runs", "kernel", "affects", "explanation", "command"]
_DTYPES = dict.fromkeys(_COLUMNS, "str") | {"line": "int64", "run": "Int64"}


def find(data: Tables) -> pd.DataFrame:
    """The pitfalls in what `cpulab.load` or `cpulab.read` returned, warnings first.

    A row is one pitfall in one log. Its `explanation` gives the figure at `line` and why it
    matters, `command` is what to run, and `message` is both. It concerns the `runs` (a list such
    as "0-3,7") of that `table`; `run` is null if there are several. `kernel` and `affects` are set
    where it concerns only one stream kernel, or only some columns.
    """
    found = find_in(Evidence(as_dataset(data)))
    return found if is_labelled(data) else found.assign(machine=pd.Series(None, found.index, "str"))


def find_in(evidence: Evidence) -> pd.DataFrame:
    """The frame of `find`, for a caller that needs the evidence's results too."""
    tables = {table for pitfall in PITFALLS.values() for table in pitfall.rules}
    filled = {table for table in tables if len(evidence.data[table])}
    rows = [
        row
        for pitfall in PITFALLS.values()
        for table in pitfall.rules
        if table in filled
        for row in _per_log(pitfall, table, evidence)
    ]
    found = pd.DataFrame(rows, columns=_COLUMNS).astype(_DTYPES)
    order = ["severity", "machine", "source", "line", "code"]
    return found.sort_values(order, ascending=[False, True, True, True, True], ignore_index=True)


def _per_log(pitfall: Pitfall, table: str, evidence: Evidence) -> Iterator[dict[str, object]]:
    first: dict[tuple, Finding] = {}
    runs_of = defaultdict(set)
    for finding in pitfall.rules[table](evidence):
        at = finding.at
        if isinstance(at, Result):
            place = at.setup, at.trial.source, finding.table or at.table
        else:
            place = Setup.of(at.machine, at.config), at.source, finding.table or table
        key = *place, finding.affects, finding.subject
        first.setdefault(key, finding)
        runs_of[key].add(int(at.run))
    for key, finding in first.items():
        setup, source, concerned, *_ = key
        runs = runs_of[key]
        others = f" This concerns {len(runs)} runs." if len(runs) > 1 else ""
        explanation = f"{finding.measured}. {finding.why}.{others}"
        command = finding.command or evidence.commands.get((setup.machine, source, finding.at.run))
        yield {
            **finding._asdict(),
            **setup._asdict(),
            "code": pitfall.code,
            "severity": pitfall.severity.value,
            "source": source,
            "line": finding.line or finding.at.line,
            "message": f"{explanation} Run: {command or COLLECT}",
            "command": command or COLLECT,
            "table": concerned,
            "run": min(runs) if len(runs) == 1 else None,
            "runs": cpulists.render(runs),
            "explanation": explanation,
        }
