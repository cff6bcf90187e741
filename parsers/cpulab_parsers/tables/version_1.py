"""Fill in the columns that a `runs` table of format version 1 lacks."""

from collections import defaultdict
from typing import Any

import pandas as pd

from cpulab_parsers.runs_table import count_turns, without_foreign_command
from cpulab_parsers.shell import commands
from cpulab_parsers.shell.bindings import UNKNOWN, Binding
from cpulab_parsers.shell.calls import Call, Turns, names
from cpulab_parsers.shell.launches import Launch, columns, launch_of
from cpulab_parsers.tables.frames import conform
from cpulab_parsers.tools.registry import TOOLS
from cpulab_parsers.tools.schemas import SCHEMAS


def describe_commands(runs: pd.DataFrame, perf_runs: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return `runs` with the columns that say how each was started, from `command`.

    `perf_runs` adds the commands that perf's headings printed. Version 1 did not keep exported
    variables of earlier lines or the shell's messages, so those, and `failure`, stay null.
    """
    printed = {
        _run_of(row): row["target"]
        for row in _rows(perf_runs)
        if row["scope"] == "command" and row["target"]
    }
    rows, by_command = _rows(runs), defaultdict(list)
    for row in rows:
        line = (row.get("machine"), row["source"], row.get("command_line"))
        by_command[line, row["tool"], row["command"]].append(row)
    for (_, tool, text), group in by_command.items():
        command = commands.parse(text or "")
        grammars = [grammar for grammar in TOOLS if tool == grammar.TOOL]
        naming = [grammar for grammar in grammars if names(command, grammar)]
        turns = Turns((naming or grammars or TOOLS)[-1], command)
        started = [(tool, _launch(turns.take(), command, row), row["complete"]) for row in group]
        for row, launch in zip(group, count_turns(started), strict=True):
            binding, target = Binding(*map(row.get, Binding._fields)), printed.get(_run_of(row))
            row["command"] = command.text or None
            row |= columns(without_foreign_command(launch), binding, target)
    described = pd.DataFrame(rows, runs.index, list(SCHEMAS["runs"]), dtype=object)
    labels = runs.drop(columns=described.columns, errors="ignore")
    return pd.concat([labels, conform("runs", described)], axis=1)


def _launch(calls: tuple[Call, ...], command: commands.Command, row: dict[str, Any]) -> Launch:
    """Return a run's launch, with each loop's value taken from the binding that it gave."""
    asked = launch_of(calls, (), ()).request
    values = {
        variable: row[part]
        for part in Binding._fields
        if row[part] and getattr(asked, part) == UNKNOWN
        for variable in command.variables
        if getattr(launch_of(calls, ((variable, row[part]),), ()).request, part) == row[part]
    }
    return launch_of(calls, tuple(values.items()), ())


def _rows(table: pd.DataFrame | None) -> list[dict[Any, Any]]:
    if table is None:
        return []
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _run_of(row: dict[str, Any]) -> tuple[Any, ...]:
    return row.get("machine"), row["source"], row["run"]
