"""Split a simple command into layers: each wrapper with its options, and last the program.

`sudo A=1 numactl -C 2 time -p ./app -n 5` has five: sudo, a setting, a binder, a timer, ./app.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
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


class Layer(NamedTuple):
    """The words of one wrapper, or of the program."""

    role: Role
    words: Words

    @property
    def options(self) -> Arguments:
        """A wrapper's own options and operands."""
        found = _wrapper(self.words)
        return found[1] if found else parse_options(self.words[1:])


Layers = tuple[Layer, ...]

_WRAPPERS = {
    program: (Role[role], Syntax(**{"valued": "(?!)", "command_after": 0, **fields}))
    for role, entries in read_patterns(__package__, "wrappers.toml").items()
    if role != "pieces"
    for programs, fields in entries.items()
    for program in programs.split("|")
}
_WRAPPERS["perf stat"] = Role.TIMER, replace(SYNTAXES["perf"], command_after=0)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish", "su", "runuser"})
_TAKES_SCRIPT = frozenset({"ssh", "pdsh", "clush", "adb", "watch", "ansible"}) | _SHELLS
_SCRIPT_OPTION = compiled(r"-[a-z]*c|--command")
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
    chosen = (
        layer
        for layer in layers
        if (layer.role in roles if roles else layer.role is not Role.INPUT)
    )
    return tuple(word for layer in chosen for word in layer.words)


def host_of(layers: Layers) -> str | None:
    """Return the machine that the innermost ssh or `kubectl exec` names."""
    for layer in reversed(layers):
        if layer.role is Role.REMOTE and (operands := layer.options.operands):
            host = operands[0].rpartition("@")[2].removeprefix("pod/")
            return host if _HOST.fullmatch(host) else None
    return None


def script_in(layers: Layers) -> tuple[Layers, str] | None:
    """Return the layers up to a shell or ssh, and the command line that it is given."""
    for index, layer in enumerate(layers[:-1]):
        program = name(layer.words[0])
        if program in _TAKES_SCRIPT and layer.role is not Role.LAUNCHER:
            words = flatten(layers[index + 1 :])
            joins = program not in _SHELLS and program != "ansible"
            return layers[: index + 1], " ".join(words) if joins else words[0]
    return None


def _outermost(words: Words) -> tuple[Role, int]:
    """Return the role of the first layer, and how many words it has."""
    if ASSIGNMENT.fullmatch(words[0]):
        return Role.SETTING, 1
    program = name(words[0])
    if program in _SHELLS or program == "ansible":
        flag = re.compile("-a|--args") if program == "ansible" else _SCRIPT_OPTION
        for index, word in enumerate(words[:-1]):
            if flag.fullmatch(word):
                return Role.REMOTE if program == "ansible" else Role.PLAIN, index + 1
            if index and word.endswith(".sh"):
                break
    if found := _wrapper(words):
        role, options = found
        moves_process = name(words[0]) == "taskset" and options.get("p", "pid")
        return role, len(words) - (0 if moves_process else len(options.command))
    # A wrapper that is not listed shows itself by the binder or timer after it.
    for index in range(1, min(len(words) - 2, 40)):
        found = _wrapper(words[index : index + 2])
        if found and found[0] in (Role.BINDER, Role.TIMER) and words[index] != "time":
            return Role.LAUNCHER, index
    return Role.PROGRAM, len(words)


def _wrapper(words: Words) -> tuple[Role, Arguments] | None:
    """Return the role and the arguments of the wrapper that the words begin with."""
    program, length = name(words[0]), 1
    if alias := _ALIAS.fullmatch(program):
        program = alias[1] or alias[2] or "perf"
    if program not in _WRAPPERS:
        program, length = " ".join((program, *words[1:2])), 2
    if program not in _WRAPPERS:
        return None
    role, syntax = _WRAPPERS[program]
    return role, parse_options(words[length:], syntax)
