"""Split a simple command into layers: each wrapper with its options, and last the program.

`sudo A=1 numactl -C 2 time -p ./app -n 5` has five: sudo, a setting, a binder, a timer, ./app.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from typing import Any, NamedTuple

from cpulab_parsers.shell.options import SYNTAXES, Arguments, Syntax, parse_options
from cpulab_parsers.shell.words import ASSIGNMENT, Words, name
from cpulab_parsers.text.patterns import compiled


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


def _wraps(role: Role, valued: str = "(?!)", operands: int = 0, **more: Any) -> tuple[Role, Syntax]:
    """Return a wrapper's role and syntax, from the options that take a value."""
    return role, Syntax(valued=valued, command_after=operands, **more)


_ANY = r"[A-Za-z][A-Za-z-]*"  # for programs with many options, nearly all of which take a value
_NUMACTL_FLAGS = r"[ablHs]|all|local\w*|balancing|hard\w*|show|cpu-c\w*"
_MPI_FLAGS = (
    r"[qvl]|allow-run-as-root|(?:no)?oversubscribe|use-hwthread-cpus|report-bindings|quiet|verbose"
    r"|(?:tag|timestamp)-output|display-\w+|prepend-rank|print-rank-map|by\w+|bind-to-\w+|genvall"
)
_SRUN_FLAGS = r"[lOQuvKsE]|label|exclusive|overlap|exact|overcommit|pty|unbuffered|quiet|verbose"
_CONTAINER_FLAGS = r"[ditqPT]|rm|privileged|init|interactive|tty|detach|read-only|stdin|quiet"
_KUBECTL = _wraps(Role.REMOTE, _ANY, 1, flags=_CONTAINER_FLAGS)
_MPI = _wraps(
    Role.LAUNCHER, _ANY, flags=_MPI_FLAGS, paired="g?(?:mca|env)", long_with_one_dash=True
)
_WRAPPERS = {
    "numactl": _wraps(Role.BINDER, _ANY, flags=_NUMACTL_FLAGS),
    "taskset": _wraps(Role.BINDER, operands=1),
    "time": _wraps(Role.TIMER, "[fo]|format|output"),
    "perf stat": (Role.TIMER, replace(SYNTAXES["perf"], command_after=0)),
    "sudo": _wraps(Role.PLAIN, "[ugpCDhRrtTU]|user|group|prompt|chdir"),
    "doas": _wraps(Role.PLAIN, "u"),
    "env": _wraps(Role.PLAIN, "[uC]|unset|chdir"),
    "stdbuf": _wraps(Role.PLAIN, "[ioe]"),
    "sshpass": _wraps(Role.PLAIN, "[pfdP]"),
    "watch": _wraps(Role.PLAIN, "n|interval"),
    **dict.fromkeys(("nohup", "exec", "command", "setsid", "unbuffer"), _wraps(Role.PLAIN)),
    "timeout": _wraps(Role.LIMIT, "[sk]|signal|kill-after", 1),
    "ssh": _wraps(Role.REMOTE, "[BbcDEeFIiJLlmOopQRSWw]", 1),
    "pdsh": _wraps(Role.REMOTE, "[wxgXlRtufM]"),
    "clush": _wraps(Role.REMOTE, "[wxgXlftuoRO]|hostfile|user|group"),
    **dict.fromkeys(("kubectl exec", "oc exec"), _KUBECTL),
    "adb shell": _wraps(Role.REMOTE),
    "nice": _wraps(Role.LAUNCHER, "n|adjustment"),
    "ionice": _wraps(Role.LAUNCHER, "[cn]|class|classdata"),
    "chrt": _wraps(Role.LAUNCHER, "[TPD]", 1),
    "setarch": _wraps(Role.LAUNCHER, operands=1),
    "cgexec": _wraps(Role.LAUNCHER, "g"),
    "likwid-pin": _wraps(Role.LAUNCHER, "[cCsdV]"),
    "systemd-run": _wraps(Role.LAUNCHER, "[puE]|property|unit|slice|setenv|uid"),
    "strace": _wraps(Role.LAUNCHER, "[eosp]"),
    "valgrind": _wraps(Role.LAUNCHER),
    "perf record": _wraps(Role.LAUNCHER, "[eFcoCpm]|call-graph|event|freq"),
    **dict.fromkeys(("mpirun", "mpiexec", "orterun"), _MPI),
    "srun": _wraps(Role.LAUNCHER, _ANY, flags=_SRUN_FLAGS),
    **{
        f"{engine} {action}": _wraps(Role.LAUNCHER, _ANY, 1, flags=_CONTAINER_FLAGS)
        for engine in ("docker", "podman", "nerdctl")
        for action in ("run", "exec")
    },
}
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
