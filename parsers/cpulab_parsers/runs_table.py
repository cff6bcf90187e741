"""Add a command's runs to the table `runs`, with what only all of them together show."""

from collections import defaultdict
from itertools import product
from math import prod

from cpulab_parsers.shell import launches
from cpulab_parsers.shell.launches import Launch
from cpulab_parsers.shell.words import name
from cpulab_parsers.tools.registry import TOOLS
from cpulab_parsers.tools.run import Run, pattern

ANY_PROGRAM = pattern("|".join(tool.PROGRAM for tool in TOOLS))


def add_runs(runs: list[Run]) -> None:
    """Add closed runs, in the order in which they began."""
    inner = []
    if len(runs) > 1:
        inner = _inner_timers(runs)
        runs = sorted(runs, key=lambda run: run.number)
        for tool in {run.TOOL for run in runs}:
            own = [run for run in runs if tool == run.TOOL]
            counted = count_turns([run.launch for run in own], [run.complete for run in own])
            for run, launch in zip(own, counted, strict=True):
                run.launch = launch
    for run in runs:
        run.launch = without_foreign_command(run.launch, is_foreign=run in inner)
        command = run.command
        text, iterations = (command.text, command.iterations) if command else (None, None)
        row = (run.TOOL, text, run.complete, run.command_line, iterations)
        started = launches.columns(run.launch, run.binding, run.printed_command)
        host = run.log.host or run.launch.host
        place = (host, run.log.prefix, *run.heading_and_date)
        run.add("runs", run.first_line, *row, *started, run.failure, *place)


def without_foreign_command(launch: Launch, is_foreign: bool = False) -> Launch:
    """Return only the binding and environment, if the command is known to be another tool's."""
    words = launch.invocation.words
    if is_foreign or (launch.arguments is None and words and ANY_PROGRAM.fullmatch(name(words[0]))):
        return launch._replace(invocation=launch.invocation._replace(words=(), workload=()))
    return launch


def count_turns(started: list[Launch], complete: list[bool]) -> list[Launch]:
    """Give the runs of a loop with no labels their values, if every turn is there and whole."""
    by_call = defaultdict(list)
    for index, launch in enumerate(started):
        [call, *others] = launch.calls
        statement = call.statement
        if statement.loops and statement.in_turn and call.layer is not None and not others:
            by_call[call].append(index)
    result = list(started)
    for call, own in by_call.items():
        loops = call.statement.loops
        expected = call.runs * prod(loop.count or 0 for loop in loops)
        if len(own) == expected and all(complete[index] for index in own):
            turns = product(*(loop.values() for loop in loops), range(call.runs))
            for index, turn in zip(own, turns, strict=True):
                values = {
                    loop.variable: str(value) for loop, value in zip(loops, turn, strict=False)
                }
                result[index] = launches.with_values(started[index], values)
    return result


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
