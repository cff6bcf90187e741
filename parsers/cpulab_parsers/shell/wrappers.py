"""Split a simple command into layers: each wrapper with its options, and last the program.

`sudo A=1 numactl -C 2 time -p ./app -n 5` has five: sudo, a setting, a binder, a timer, ./app.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from cpulab_parsers.shell.options import SYNTAXES, Arguments, Syntax, parse_options
from cpulab_parsers.shell.words import ASSIGNMENT, Words, name
from cpulab_parsers.text.patterns import compiled, read_patterns


class Role(Enum):
    """What a layer does to the command inside it."""

    PROGRAM = auto()  # nothing is inside it
    SETTING = auto()  # NAME=value
    BINDER = auto()
    TIMER = auto()
    LAUNCHER = auto()  # may change the work
    REMOTE = auto()  # runs it elsewhere, as it is
    LIMIT = auto()  # stops it after a time
    PLAIN = auto()  # changes nothing
    INPUT = auto()  # what the program reads: `< file`, or the pipeline before it


# The layers that say what work is done, whatever binds or times it
WORK = (Role.PROGRAM, Role.INPUT, Role.LAUNCHER, Role.REMOTE, Role.LIMIT)


class Layer(NamedTuple):
    """The words of one wrapper, or of the program."""

    role: Role
    words: Words

    @property
    def program(self) -> str:
        return name(self.words[0]) if self.words else ""

    @property
    def options(self) -> Arguments:
        """A wrapper's own options and operands."""
        return _wrapper(self.words)[1] or parse_options(self.words[1:])


Layers = tuple[Layer, ...]

_WRAPPERS = {
    program: (Role[role], Syntax(**{"valued": "(?!)", "command_after": 0, **fields}))
    for role, entries in read_patterns(__package__, "wrappers.toml").items()
    if role != "pieces"
    for programs, fields in entries.items()
    for program in programs.split("|")
}
_WRAPPERS["perf stat"] = Role.TIMER, replace(SYNTAXES["perf"], command_after=0)
_BUT_INPUT = tuple(role for role in Role if role is not Role.INPUT)
# The first take their script as an option's value, and the others join their words into one.
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish", "su", "runuser", "ansible"})
_TAKES_SCRIPT = _SHELLS | {"ssh", "pdsh", "clush", "adb", "watch"}
_ALIAS = compiled(r"(perf|mpirun|mpiexec)[_.-][\w.-]+|g(time)|(simpleperf)")
_HOST = compiled(r"[\w.:-]++")
_MAX_LAYERS = 30


def layers_of(words: Words) -> Layers:
    """Return the layers of a simple command, outermost first."""
    layers: list[Layer] = []
    while words:
        role, length = _outermost(words) if len(layers) < _MAX_LAYERS else (Role.PROGRAM, None)
        layers.append(Layer(role, words[:length]))
        words = words[len(layers[-1].words) :]
    return tuple(layers)


def flatten(layers: Iterable[Layer], *roles: Role) -> Words:
    """Return the words of the layers of these roles, or by default of all but the input."""
    roles = roles or _BUT_INPUT
    return tuple(word for layer in layers if layer.role in roles for word in layer.words)


def host_of(layers: Layers) -> str | None:
    """Return the machine that the innermost ssh or `kubectl exec` names."""
    for layer in reversed(layers):
        if layer.role is Role.REMOTE and (operands := layer.options.operands):
            host = operands[0].rpartition("@")[2].removeprefix("pod/")
            return host if _HOST.fullmatch(host) else None
    return None


def script_in(layers: Layers) -> tuple[Layers, str] | None:
    """Return the layers up to a shell or ssh, and the command line that it is given."""
    for index, layer in enumerate(layers[:-1], start=1):
        if layer.program in _TAKES_SCRIPT and layer.role is not Role.LAUNCHER:
            words = flatten(layers[index:])
            return layers[:index], words[0] if layer.program in _SHELLS else " ".join(words)
    return None


def _outermost(words: Words) -> tuple[Role, int]:
    """Return the role of the first layer, and how many words it has."""
    if ASSIGNMENT.fullmatch(words[0]):
        return Role.SETTING, 1
    if (program := name(words[0])) in _SHELLS:
        for index, word in enumerate(takewhile(lambda word: word[-3:] != ".sh", words[:-1])):
            if re.fullmatch("-a|--args" if program == "ansible" else "-[a-z]*c|--command", word):
                return Role.REMOTE if program == "ansible" else Role.PLAIN, index + 1
    role, options = _wrapper(words)
    if options:
        moves_process = program == "taskset" and options.get("p", "pid")
        return role, len(words) - (0 if moves_process else len(options.command))
    # A wrapper that is not listed shows itself by the binder or timer after it.
    for index, word in enumerate(words[:-2][:40]):
        if word != "time" and _wrapper(words[index : index + 2])[0] in (Role.BINDER, Role.TIMER):
            return Role.LAUNCHER, index
    return Role.PROGRAM, len(words)


def _wrapper(words: Words) -> tuple[Role, Arguments | None]:
    """Return the role and the arguments of the wrapper that the words begin with, if they do."""
    program = name(words[0])
    if alias := _ALIAS.fullmatch(program):
        program = alias[1] or alias[2] or "perf"
    length = 1 if program in _WRAPPERS else 2
    role, syntax = _WRAPPERS.get(" ".join((program, *words[1:length])), (Role.PROGRAM, None))
    return role, parse_options(words[length:], syntax) if syntax else None
