"""Which of a line's commands each run of a tool came from."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, groupby, repeat
from typing import ClassVar, NamedTuple, Protocol

from cpulab_parsers.shell.commands import Command, Echo, Statement
from cpulab_parsers.shell.loops import Loop
from cpulab_parsers.shell.words import Words, name
from cpulab_parsers.shell.wrappers import Layer, Role, flatten

_NOWHERE = "/dev/null"
_MAX_RUNS = 1000  # of one call


class Tool(Protocol):
    """What the shell needs to know of a grammar. `tools.run.Run` explains each part."""

    TOOL: ClassVar[str]
    PROGRAM: ClassVar[str]
    PRINTS_TO: ClassVar[int]

    @classmethod
    def runs_per_call(cls, arguments: Words) -> int: ...


class Call(NamedTuple):
    """A place in a command line that may print a tool's runs."""

    statement: Statement
    position: int = 0  # of the statement, in the command's list
    layer: int | None = None  # the one that names the tool; None for a program of another name
    word: int = 0  # where in that layer: not 0 after a wrapper that is not known as one
    runs: int = 1
    file: str | None = ""  # where its report goes: "" for the terminal, None if that is in doubt
    hides_timer: bool = False  # a script that runs `time` or perf itself


class Turns:
    """Hands out one tool's calls in the order in which the shell makes them."""

    def __init__(self, tool: type[Tool], command: Command, echo: Echo | None) -> None:
        self._calls = calls = _calls(tool, command)
        named = calls[0].layer is not None
        # A program of unknown name, such as a script, may print any number of runs.
        self.per_label = sum(call.runs for call in calls) if named else 10**9
        files = {call.file for call in calls}
        self._ordered = named and len(files) == 1 and None not in files
        self.has_several = len(calls) > 1 or bool(calls[0].statement.loops)
        self._order = _in_order(calls)
        self.follow_label(echo)

    def follow_label(self, echo: Echo | None) -> None:
        """Go on from where a label was printed, as pasted loops have gaps."""
        self.taken = 0
        if echo and echo.loops:
            later = [call for call in self._calls if call.position > echo.position]
            if later and echo.loops[-1] in later[0].statement.loops:
                self._order = _in_order(later, echo.loops)

    def stop_counting(self) -> None:
        """Stop counting until the next label: a call may have printed nothing."""
        self._order = iter(())

    def take(self) -> tuple[Call, ...]:
        """Return the call that the next run came from, or all that it may have come from."""
        self.taken += 1
        call = next(self._order, None) if self._ordered else None
        return (call,) if call else self._calls


def _in_order(calls: Sequence[Call], entered: tuple[Loop, ...] = ()) -> Iterator[Call | None]:
    """Yield the call of each run in this turn of the `entered` loops; None once it is in doubt."""

    def next_loop(call: Call) -> Loop | None:
        return next((loop for loop in call.statement.loops if loop not in entered), None)

    for loop, group in groupby(calls, next_loop):
        body = list(group)
        if loop is None:
            for call in body:
                yield from repeat(call, call.runs or 1) if call.statement.in_turn else repeat(None)
        elif loop.count or body[-1] is calls[-1]:
            for _ in range(loop.count) if loop.count else count():
                yield from _in_order(body, (*entered, loop))
        else:
            yield from _in_order(body, (*entered, loop))
            yield from repeat(None)  # another turn, or what follows the loop


def is_timer(tool: type[Tool]) -> bool:
    """Return whether a tool measures another command."""
    return _names_a_timer(tool.PROGRAM)


@lru_cache
def _names_a_timer(program: str) -> bool:
    return bool(re.fullmatch(program, "time") or re.fullmatch(program, "perf"))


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
    program = re.compile(tool.PROGRAM)
    named = [
        call
        for position, statement in enumerate(command.statements)
        for call in _named_in(statement, position, program, tool)
    ]
    # What went to a file is in the log only if the line also shows it, or nothing else printed.
    hidden = {_NOWHERE}
    if any(call.file == "" for call in named) and "cat " not in command.text:
        hidden |= {call.file for call in named if call.file}
    others = [
        Call(statement, position, hides_timer=is_timer(tool))
        for position, statement in enumerate(command.statements)
        if not (statement.is_helper or statement.is_group or set(statement.outputs) == {_NOWHERE})
    ]
    shown = [call for call in named if call.file not in hidden]
    return tuple(shown or others or [Call(Statement())])


def _named_in(
    statement: Statement, position: int, program: re.Pattern[str], tool: type[Tool]
) -> Iterator[Call]:
    """Yield the calls of a program in a statement, innermost first, as that one ends first."""
    layers = statement.layers
    own = range(statement.inherited, statement.inherited + (statement.group_layers or len(layers)))
    places = [
        (index, 0)
        for index, layer in reversed(list(enumerate(layers)))
        if index in own
        and layer.role not in (Role.SETTING, Role.INPUT)
        and program.fullmatch(name(layer.words[0]))
    ]
    if not (places or statement.is_helper or statement.is_group):
        places = [
            (index, at)
            for index, layer in enumerate(layers)
            if layer.role in (Role.PROGRAM, Role.LAUNCHER)
            for at, word in enumerate(layer.words)
            if word != "time" and "=" not in word and program.fullmatch(name(word))
        ][-1:]
    for index, at in places:
        arguments = flatten(layers[index:])[at + 1 :]
        if arguments[-1:] != ("--version",) or layers[index].role is Role.TIMER:
            runs = tool.runs_per_call(arguments) * max(map(_repeats, layers[:index]), default=1)
            file = _file(statement, layers[index], tool.PRINTS_TO)
            yield Call(statement, position, index, at, min(runs, _MAX_RUNS), file)


def _repeats(layer: Layer) -> int:
    """Return how often `perf stat -r` runs what is inside it."""
    return (layer.role is Role.TIMER and layer.options.whole("r", "repeat")) or 1


def _file(statement: Statement, layer: Layer, stream: int) -> str | None:
    output, errors = statement.outputs
    if layer.role is Role.TIMER:
        return layer.options.get("o", "output") or errors
    if stream:
        return statement.outputs[stream - 1]
    return output if output == errors else None if _NOWHERE in statement.outputs else output
