"""Add a command's runs to the table `runs`, with what only all of them together show."""

from collections import defaultdict
from itertools import product
from math import prod

from cpulab_parsers.shell.launches import Invocation, Launch, columns
from cpulab_parsers.shell.words import expand, name
from cpulab_parsers.tools.registry import TOOLS
from cpulab_parsers.tools.run import Run, pattern

ANY_PROGRAM = pattern("|".join(tool.PROGRAM for tool in TOOLS))


def add_runs(runs: list[Run]) -> None:
    """Add closed runs, in the order in which they began."""
    inner = _inner_timers(runs) if len(runs) > 1 else ()
    runs = sorted(runs, key=lambda run: run.number)
    launches = count_turns([(run.TOOL, run.launch, run.complete) for run in runs])
    for run, launch in zip(runs, launches, strict=True):
        launch = without_foreign_command(launch, is_foreign=run in inner)
        row = {"tool": run.TOOL, "complete": run.complete, "failure": run.failure}
        row |= {"command_line": run.command_line, "prefix": run.log.prefix}
        row |= columns(launch, run.binding, run.printed_command)
        row["host"] = run.log.host or launch.host
        row["heading"], row["date"] = run.heading_and_date
        if run.command:
            row["command"], row["loop_iterations"] = run.command.text, run.command.iterations
        run.add_named("runs", run.first_line, row)


def without_foreign_command(launch: Launch, is_foreign: bool = False) -> Launch:
    """Return only the binding and environment, if the command is known to be another tool's."""
    words = launch.invocation.words
    if is_foreign or (launch.arguments is None and words and ANY_PROGRAM.fullmatch(name(words[0]))):
        return launch._replace(invocation=launch.invocation._replace(words=(), workload=()))
    return launch


def count_turns(runs: list[tuple[str, Launch, bool]]) -> list[Launch]:
    """Return the launches with their loops' values, if every turn is there and whole.

    Each run is its tool, its launch, and whether it is complete. Bindings stay, as rows have them.
    """
    launches, by_call = [launch for _, launch, _ in runs], defaultdict(list)
    for index, (tool, launch, _) in enumerate(runs):
        if (call := launch.call) and call.statement.loops and call.statement.in_turn:
            by_call[tool, call].append(index)
    for (_, call), indices in by_call.items():
        loops = call.statement.loops
        expected = call.runs * prod(loop.count or 0 for loop in loops)
        if len(indices) == expected and all(runs[index][2] for index in indices):
            turns = product(*(loop.values() for loop in loops), range(call.runs))
            for index, (*turn, _) in zip(indices, turns, strict=True):
                values = dict(zip((loop.variable for loop in loops), map(str, turn), strict=True))
                parts = (expand(words, values) for words in launches[index].invocation)
                launches[index] = launches[index]._replace(invocation=Invocation(*parts))
    return launches


def _inner_timers(runs: list[Run]) -> list[Run]:
    """Return the reports that a timed script printed itself, before that of the timer around it.

    They differ from pasted repeats in that the last one is as long as the others together.
    """
    reports = defaultdict(list)
    for run in runs:
        [call, *others] = run.launch.calls
        if run.elapsed_s is not None and not (others or call.statement.loops or call.runs > 1):
            reports[run.TOOL, call].append(run)
    return [
        run
        for *inner, last in reports.values()
        if (last.elapsed_s or 0) >= sum(run.elapsed_s or 0 for run in inner)
        for run in inner
    ]
