"""Fill in the columns that a `runs` table of format version 1 lacks."""

from typing import Any

import pandas as pd

from cpulab.parsers.shell import commands, launches, masking
from cpulab.parsers.shell.bindings import Binding
from cpulab.parsers.shell.calls import Call, Turns, names
from cpulab.parsers.tables.frames import conform
from cpulab.parsers.tools.registry import SCHEMAS, TOOLS
from cpulab.parsers.transcript import ANY_PROGRAM


def describe_commands(runs: pd.DataFrame, perf_runs: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return `runs` with the columns that say how each was started, from `command`.

    `perf_runs` adds the commands that perf's headings printed. Version 1 did not keep exported
    variables of earlier lines or the shell's messages, so those, and `failure`, stay null.
    """
    printed = {
        _run_of(row): masking.mask(row["target"])
        for row in _rows(perf_runs)
        if row["scope"] == "command" and row["target"]
    }
    turns: dict[tuple[Any, ...], Turns] = {}
    described = []
    for row in _rows(runs):
        command = commands.parse(row["command"] or "")
        grammars = [tool for tool in TOOLS if row["tool"] == tool.TOOL]
        naming = [tool for tool in grammars if names(command, tool)]
        key = (*_run_of(row)[:-1], row.get("command_line"), row["tool"], command.text)
        if key not in turns:
            turns[key] = Turns((naming or grammars or TOOLS)[-1], command, None)
        binding = Binding(*(row[part] for part in Binding._fields))
        launch = _with_loop_values(turns[key].take(), command.variables, binding)
        if launches.is_foreign(launch, ANY_PROGRAM):
            launch = launches.without_command(launch)
        started = launches.columns(launch, binding, printed.get(_run_of(row)))
        described.append((command.text or None, *started))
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
