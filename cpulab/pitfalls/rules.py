"""Run every rule over a dataset, and make a row of each pitfall in each log."""

import pandas as pd

from cpulab.data.rows import Tables, as_dataset, is_labelled
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import RULES, Finding
from cpulab.pitfalls.remedies import COLLECT
from cpulab.results import Result, Row, grouped, run_id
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
    rows = find_in(Evidence(as_dataset(data))).drop(columns="scope")
    return rows if is_labelled(data) else rows.assign(machine=pd.Series(None, rows.index, "str"))


def find_in(evidence: Evidence) -> pd.DataFrame:
    """The frame of `find` with each row's `scope`, for a caller that needs the results too."""
    findings = (
        _located(finding, table, evidence)
        for table, rule in RULES
        if table in evidence.data.row_counts
        for finding in rule(evidence)
    )
    rows = [_row(alike, evidence) for alike in grouped(findings, _log_and_pitfall).values()]
    frame = pd.DataFrame(rows, columns=[*_COLUMNS, "scope"]).astype(_DTYPES)
    order = ["severity", "machine", "source", "line", "code"]
    return frame.sort_values(order, ascending=[False, True, True, True, True], ignore_index=True)


def _located(finding: Finding, table: str, evidence: Evidence) -> Finding:
    """The finding at a row, with its table and line."""
    at = finding.at
    row, table = (evidence.runs[at.run_id], at.table) if isinstance(at, Result) else (at, table)
    return finding._replace(at=row, table=finding.table or table, line=finding.line or at.line)


def _log_and_pitfall(finding: Finding) -> tuple:
    at: Row = finding.at
    pitfall = finding.code, finding.table, finding.affects, finding.subject
    return at.machine, at.config, at.source, pitfall


def _row(findings: list[Finding], evidence: Evidence) -> dict[str, object]:
    first, at = findings[0], findings[0].at
    runs = {finding.at.run for finding in findings}
    others = f" This concerns {len(runs)} runs." if len(runs) > 1 else ""
    explanation = f"{first.measured}. {first.why}.{others}"
    command = first.command or evidence.runs[run_id(at)].command or COLLECT
    return first._asdict() | {
        **{column: getattr(at, column) for column in ("machine", "config", "source")},
        "severity": first.severity.value,
        "message": f"{explanation} Run: {command}",
        "command": command,
        "run": at.run if len(runs) == 1 else None,
        "runs": cpulists.render(runs),
        "explanation": explanation,
    }
