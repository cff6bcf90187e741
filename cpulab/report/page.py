"""The report as one HTML page that needs no network and no script."""

import base64
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, NamedTuple

import pandas as pd

from cpulab.compare import frames, statistics, wording
from cpulab.compare.standings import Standing
from cpulab.export import pages, tables
from cpulab.report import scoreboard, words
from cpulab.report.blocks import Section
from cpulab.report.facts import Facts, diagnostics_of
from cpulab.report.sections.warnings import split_warnings
from cpulab.results.runs import records
from cpulab.text import appearance

_OF_A_RUN = ("Set-up", "Flags", "Source")
_MAX_ROWS = 600  # of one table; its CSV file and its sheet have them all
_MAX_CASES = 30  # of one warning


class Grid(NamedTuple):
    """A table as text, for the template to escape. `columns` are its headings in English."""

    columns: list[str]
    headings: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    omitted: int


def render(
    facts: Facts, title: str, sections: Mapping[str, Section], pictures: Mapping[str, bytes]
) -> str:
    touching, others = split_warnings(facts)
    read = facts.data["runs"]["source"].unique()
    compares = len(facts.measured) > 1
    names_baseline = compares and not facts.is_about_groups
    listed = _listed(facts, sections)
    return pages.render(
        __package__,
        "report.html",
        title=title,
        counts=[words.count(len(read), "log"), words.count(len(facts.data["runs"]), "run")],
        compares=compares,
        baseline=facts.label(facts.baseline) if facts.baseline and names_baseline else None,
        credit=facts.credit(read),
        unread=diagnostics_of(facts.data).query("~was_read")["source"].nunique(),
        warnings={"warnings": _by_code(touching), "other-warnings": _by_code(others)},
        warning_count=len(touching),
        codes={*touching["code"], *others["code"]},
        sections={name: section for name, section in sections.items() if section.has_data},
        gaps=[gap for section in sections.values() for gap in section.gaps],
        anchors={one: f"row-{position}" for position, one in enumerate(listed)},
        unlisted=len(facts.standings) - len(listed),
        pictures={name: base64.b64encode(svg).decode() for name, svg in pictures.items()},
        most_cases=_MAX_CASES,
        facts=facts,
        grid=_grid,
        say=appearance.translated,
        centre=statistics.centre,
        notes=frames.notes,
        words=words,
        wording=wording,
        scoreboard=scoreboard,
        version=version("cpulab"),
    )


def _listed(facts: Facts, sections: Mapping[str, Section]) -> list[Standing]:
    """The standings of "Every result": all that a tile links to, and as many more as fit."""
    boards = (b for s in sections.values() for b in s.tables if isinstance(b, scoreboard.Board))
    linked = {tile.standing for board in boards for row in board.rows for tile in row.tiles}
    fits = len(facts.standings) <= _MAX_ROWS
    return [one for one in facts.standings if fits or one in linked]


def _by_code(warnings: pd.DataFrame) -> dict[str, list[dict[str, str]]]:
    return {code: list(map(_warning, records(rows))) for code, rows in warnings.groupby("code")}


def _warning(row: Any) -> dict[str, str]:
    text, _, command = row.message.partition(" Run: ")
    return {"setup": row.setup, "where": row.where, "text": text, "command": command}


def _grid(frame: pd.DataFrame) -> Grid:
    headings, rows, numeric = tables.as_cells(frame.head(_MAX_ROWS))
    columns = list(tables.flattened(frame.head(0)).columns)
    if "Set-up" in columns and "Source" in columns:
        _blank_dittos(rows, [i for i, column in enumerate(columns) if column in _OF_A_RUN])
    return Grid(columns, headings, rows, numeric, omitted=max(len(frame) - _MAX_ROWS, 0))


def _blank_dittos(rows: list[list[str]], columns: list[int]) -> None:
    """Several rows about one run name it once."""
    runs = [[row[column] for column in columns] for row in rows]
    for row, run, previous in zip(rows[1:], runs[1:], runs, strict=False):
        if run == previous:
            for column in columns:
                row[column] = ""
