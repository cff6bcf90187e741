"""Fill in the columns that a `runs` table of format version 1 lacks."""

from collections import defaultdict
from typing import Any

import pandas as pd

from cpulab_parsers.runs_table import count_turns, without_foreign_command
from cpulab_parsers.shell import commands, launches
from cpulab_parsers.shell.bindings import Binding
from cpulab_parsers.shell.calls import Call, Turns, names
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
    rows = _rows(runs)
    by_command = defaultdict(list)
    for index, row in enumerate(rows):
        key = (*_run_of(row)[:-1], row.get("command_line"), row["tool"], row["command"])
        by_command[key].append(index)
    described: list[tuple[Any, ...]] = [()] * len(rows)
    for (*_, tool, text), own in by_command.items():
        command = commands.parse(text or "")
        grammars = [grammar for grammar in TOOLS if tool == grammar.TOOL]
        naming = [grammar for grammar in grammars if names(command, grammar)]
        turns = Turns((naming or grammars or TOOLS)[-1], command, None)
        bindings = [Binding(*(rows[index][part] for part in Binding._fields)) for index in own]
        started = [_with_loop_values(turns.take(), command.variables, each) for each in bindings]
        started = count_turns(started, [rows[index]["complete"] for index in own])
        for index, launch, binding in zip(own, started, bindings, strict=True):
            launch = without_foreign_command(launch)
            columns = launches.columns(launch, binding, printed.get(_run_of(rows[index])))
            described[index] = (command.text or None, *columns)
    added = pd.DataFrame(described, runs.index, ["command", *launches.COLUMNS], dtype=object)
    result = conform("runs", runs.assign(**dict(added.items())))
    return result[[*(name for name in result if name not in SCHEMAS["runs"]), *SCHEMAS["runs"]]]


def _with_loop_values(
    calls: tuple[Call, ...], variables: list[str], binding: Binding
) -> launches.Launch:
    """Recover the value of a loop's variable from the part of the binding that it gave."""
    unknown = launches.launch_of(calls, (), ()).request.unknown
    values = {
        variable: value
        for part, value in binding._asdict().items()
        if value and part in unknown
        for variable in variables
        if getattr(launches.launch_of(calls, ((variable, value),), ()).request.binding, part)
        == value
    }
    return launches.launch_of(calls, tuple(values.items()), ())


def _rows(table: pd.DataFrame | None) -> list[dict[Any, Any]]:
    if table is None:
        return []
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _run_of(row: dict[str, Any]) -> tuple[Any, ...]:
    return row.get("machine"), row["source"], row["run"]
