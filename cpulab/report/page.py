"""The report as one HTML page that needs no network and no script."""

import base64
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, NamedTuple

import pandas as pd

from cpulab.compare import ranks
from cpulab.export import pages, tables
from cpulab.report import words
from cpulab.report.blocks import Section
from cpulab.report.facts import Facts, diagnostics_of
from cpulab.report.scoreboard import records, scoreboard
from cpulab.report.sections.study import Study

_OF_A_RUN = ("Set-up", "Flags", "Source")
_MOST_ROWS = 600  # of one table; its CSV file and its sheet have them all


class Grid(NamedTuple):
    """A table as text, for the template to escape."""

    headings: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    omitted: int


def render(
    facts: Facts,
    study: Study | None,
    sections: Mapping[str, Section],
    pictures: Mapping[str, bytes],
) -> str:
    order = [facts.label(setup) for setup in facts.setups]
    found = facts.labelled(facts.found)
    warnings = found[found["severity"] == "warning"]
    boards = {
        "summary": scoreboard(facts.compared[facts.compared["headline"]], order, facts.baseline)
    }
    if study and len(study.alike):
        boards["study-summary"] = scoreboard(
            study.alike, list(study.alike["setup"].unique()), facts.baseline
        )
    read = facts.data["runs"]["source"].unique()
    measured = set(facts.data["runs"]["machine"])
    machines = [name for machine, name in facts.names.items() if machine in measured]
    compares = facts.compared["setup"].nunique() > 1
    return pages.render(
        __package__,
        "report.html",
        title=words.listing(machines) if len(machines) <= 4 else f"{len(machines)} machines",
        counts=[words.count(len(read), "log"), words.count(len(facts.data["runs"]), "run")],
        compares=compares,
        baseline=facts.label(facts.baseline) if facts.baseline and compares else None,
        credit=facts.source_line(read) if facts.is_study else None,
        unread=diagnostics_of(facts.data).query("~was_read")["source"].nunique(),
        warnings={
            code: list(map(_warning, records(rows))) for code, rows in warnings.groupby("code")
        },
        warning_count=len(warnings),
        sections={name: section for name, section in sections.items() if section.has_data},
        gaps=[gap for section in sections.values() for gap in section.gaps],
        boards=boards,
        details=records(facts.compared),
        pictures={name: base64.b64encode(svg).decode() for name, svg in pictures.items()},
        grid=_grid,
        words=words,
        enough_runs=ranks.ENOUGH_RUNS,
        version=version("cpulab"),
    )


def _warning(row: Any) -> dict[str, str]:
    text, _, command = row.message.partition(" Run: ")
    return {"setup": row.setup, "where": row.where, "text": text, "command": command}


def _grid(frame: pd.DataFrame) -> Grid:
    shown = tables.as_cells(frame.head(_MOST_ROWS))
    headings, rows, numeric = shown
    if "Set-up" in headings and "Source" in headings:
        _blank_dittos(rows, [i for i, heading in enumerate(headings) if heading in _OF_A_RUN])
    return Grid(headings, rows, numeric, omitted=max(len(frame) - _MOST_ROWS, 0))


def _blank_dittos(rows: list[list[str]], columns: list[int]) -> None:
    """Several rows about one run name it once."""
    runs = [[row[column] for column in columns] for row in rows]
    for row, run, previous in zip(rows[1:], runs[1:], runs, strict=False):
        if run == previous:
            for column in columns:
                row[column] = ""
