"""Which of a line's commands each run of a tool came from."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, groupby, repeat
from typing import ClassVar, NamedTuple, Protocol

from cpulab_parsers.shell.commands import NOWHERE, Command, Statement
from cpulab_parsers.shell.loops import Loop
from cpulab_parsers.shell.words import Words, name
from cpulab_parsers.shell.wrappers import Layer, Role, flatten

_MAX_RUNS = 1000  # of one call


class Tool(Protocol):
    """What the shell needs to know of a grammar. `tools.run.Run` explains each part."""

    TOOL: ClassVar[str]
    PROGRAM: ClassVar[str]
    PRINTS_TO: ClassVar[int]
    IS_TIMER: ClassVar[bool]

    @classmethod
    def runs_per_call(cls, arguments: Words) -> int: ...


class Call(NamedTuple):
    """A place in a command line that may print a tool's runs."""

    statement: Statement
    layer: int | None = None  # the one that names the tool; None for a program of another name
    word: int = 0  # where in that layer: not 0 after a wrapper that is not known as one
    runs: int = 1
    file: str | None = ""  # where its report goes: "" for the terminal, None if that is in doubt
    hides_timer: bool = False  # a script that runs `time` or perf itself


class Turns:
    """Hands out one tool's calls in the order in which the shell makes them."""

    def __init__(self, tool: type[Tool], command: Command, echo: Statement | None = None) -> None:
        self.calls = calls = _calls(tool, command)
        is_named, files = names(command, tool), {call.file for call in calls}
        # A program of unknown name, such as a script, may print any number of runs.
        self.per_label = sum(call.runs for call in calls) if is_named else 10**9
        self._is_ordered = is_named and len(files) == 1 and None not in files
        self.order = _in_order(calls)  # emptied once a call may have printed nothing
        self.follow_label(echo)

    def follow_label(self, echo: Statement | None) -> None:
        """Go on from the `echo` that printed a label, as pasted loops have gaps."""
        self.taken = 0
        if echo and echo.loops:
            later = [call for call in self.calls if call.statement.position > echo.position]
            if later and echo.loops[-1] in later[0].statement.loops:
                self.order = _in_order(later, echo.loops)

    def take(self) -> tuple[Call, ...]:
        """Return the call that the next run came from, or all that it may have come from."""
        self.taken += 1
        call = next(self.order, None) if self._is_ordered else None
        return (call,) if call else self.calls


def _in_order(calls: Sequence[Call], entered: tuple[Loop, ...] = ()) -> Iterator[Call | None]:
    """Yield the call of each run in this turn of the `entered` loops; None once it is in doubt."""

    def next_loop(call: Call) -> Loop | None:
        return next((loop for loop in call.statement.loops if loop not in entered), None)

    for loop, group in groupby(calls, next_loop):
        body = list(group)
        if loop is None:
            for call in body:
                yield from repeat(call, call.runs or 1) if call.statement.in_turn else repeat(None)
            continue
        for _ in range(loop.count) if loop.count else count():
            yield from _in_order(body, (*entered, loop))
            if not loop.count and body[-1] is not calls[-1]:
                yield from repeat(None)  # another turn, or what follows the loop


def names(command: Command, tool: type[Tool]) -> bool:
    """Return whether a command names a tool's program."""
    return _calls(tool, command)[0].layer is not None


def prints_from_background(command: Command, tool: type[Tool]) -> bool:
    """Return whether a command starts a tool with `&`, and lets it print to the terminal."""
    named = (call for call in _calls(tool, command) if call.layer is not None)
    return any(call.statement.in_background and call.file == "" for call in named)


@lru_cache(maxsize=1024)
def _calls(tool: type[Tool], command: Command) -> tuple[Call, ...]:
    """Return the calls that name a tool, or failing that all the programs that may be it."""
    named = [call for statement in command.statements for call in _named_in(statement, tool)]
    # What went to a file is in the log only if the line also shows it, or nothing else printed.
    hides_files = any(call.file == "" for call in named) and "cat " not in command.text
    shown = [call for call in named if call.file != NOWHERE and not (call.file and hides_files)]
    others = [
        Call(statement, hides_timer=tool.IS_TIMER)
        for statement in command.statements
        if statement.is_program and set(statement.outputs) != {NOWHERE}
    ]
    return tuple(shown or others or [Call(Statement())])


def _named_in(statement: Statement, tool: type[Tool]) -> Iterator[Call]:
    """Yield the calls of a tool in a statement, innermost first, as that one ends first."""
    layers, is_tool = statement.layers, re.compile(tool.PROGRAM).fullmatch
    places = [
        (index, 0)
        for index, layer in enumerate(statement.own, len(statement.around))
        if layer.role not in (Role.SETTING, Role.INPUT) and is_tool(layer.program)
    ]
    if statement.is_program and not places:
        places = [
            (index, at)
            for index, layer in enumerate(layers)
            if layer.role in (Role.PROGRAM, Role.LAUNCHER)
            for at, word in enumerate(layer.words)
            if word != "time" and "=" not in word and is_tool(name(word))
        ][-1:]
    for index, at in reversed(places):
        arguments = flatten(layers[index:])[at + 1 :]
        if arguments[-1:] != ("--version",) or layers[index].role is Role.TIMER:
            timers = (layer for layer in layers[:index] if layer.role is Role.TIMER)
            repeats = max((timer.options.whole("r", "repeat") or 1 for timer in timers), default=1)
            runs = min(tool.runs_per_call(arguments) * repeats, _MAX_RUNS)
            yield Call(statement, index, at, runs, _file(statement, layers[index], tool.PRINTS_TO))


def _file(statement: Statement, layer: Layer, stream: int) -> str | None:
    output, errors = statement.outputs
    if layer.role is Role.TIMER:
        return layer.options.get("o", "output") or errors
    if stream:
        return statement.outputs[stream - 1]
    return output if output == errors else None if NOWHERE in statement.outputs else output
