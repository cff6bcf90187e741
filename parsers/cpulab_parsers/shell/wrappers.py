"""Split a simple command into layers: each wrapper with its options, and last the program.

`sudo A=1 numactl -C 2 time -p ./app -n 5` has five: sudo, a setting, a binder, a timer, ./app.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from cpulab_parsers.shell.words import ASSIGNMENT, Words, name
from cpulab_parsers.text.patterns import compiled


class Kind(Enum):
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
    kind: Kind
    words: Words


Layers = tuple[Layer, ...]


class _Wrapper(NamedTuple):
    kind: Kind
    valued: str = "(?!)"  # an expression for the options whose value is the next word
    operands: int = 0  # words between its options and the command


def _valued(letters: str, long: str = "(?!)", switches: str = "") -> str:
    """Match short options, also after the switches that may be written in front of them."""
    return rf"-{f'[{switches}]*' if switches else ''}[{letters}]|--(?:{long})"


def _all_but(switches: str) -> str:
    """For programs with too many options to list, nearly all of which take a value."""
    return rf"(?!--?(?:{switches})$)--?[A-Za-z][A-Za-z_-]*"


_PERF = _valued(
    "eMxoptCGIrD",
    "event|metrics|field-separator|output|pid|tid|cpu|cgroup|interval-print|repeat|delay|pre|post"
    "|for-each-cgroup|interval-count|timeout|log-fd|filter|control|cputype|td-level",
    "aAdvBijnST",
)
_NUMACTL = _valued(
    "CNcmipPw", r"(?!(?:all|local\w*|balancing|hard\w*|show|cpu-c\w*)$)[a-z-]+", "abl"
)
_MPI = _all_but(
    r"[qvl]|allow-run-as-root|(?:no)?oversubscribe|use-hwthread-cpus|report-bindings|quiet|verbose"
    r"|(?:tag|timestamp)-output|display-\w+|prepend-rank|print-rank-map|by\w+|bind-to-\w+|genvall"
)
_SRUN = _all_but(
    r"[lOQuvKsE]|label|exclusive|overlap|exact|overcommit|pty|unbuffered|quiet|verbose"
)
_CONTAINER = _all_but(r"[ditqPT]+|rm|privileged|init|interactive|tty|detach|read-only|stdin|quiet")
_WRAPPERS = {
    "numactl": _Wrapper(Kind.BINDER, _NUMACTL),
    "taskset": _Wrapper(Kind.BINDER, operands=1),
    "time": _Wrapper(Kind.TIMER, _valued("fo", "format|output", "apqv")),
    "perf stat": _Wrapper(Kind.TIMER, _PERF),
    "sudo": _Wrapper(Kind.PLAIN, _valued("ugpCDhRrtTU", "user|group|prompt|chdir", "AbEHiknPSs")),
    "doas": _Wrapper(Kind.PLAIN, "-u"),
    "env": _Wrapper(Kind.PLAIN, _valued("uC", "unset|chdir")),
    "stdbuf": _Wrapper(Kind.PLAIN, "-[ioe]"),
    "sshpass": _Wrapper(Kind.PLAIN, "-[pfdP]"),
    "watch": _Wrapper(Kind.PLAIN, _valued("n", "interval")),
    **dict.fromkeys(("nohup", "exec", "command", "setsid", "unbuffer"), _Wrapper(Kind.PLAIN)),
    "timeout": _Wrapper(Kind.LIMIT, _valued("sk", "signal|kill-after"), 1),
    "ssh": _Wrapper(Kind.REMOTE, _valued("BbcDEeFIiJLlmOopQRSWw", switches="46AaCfnqTtvXxY"), 1),
    "pdsh": _Wrapper(Kind.REMOTE, "-[wxgXlRtufM]"),
    "clush": _Wrapper(Kind.REMOTE, _valued("wxgXlftuoRO", "hostfile|user|group", "abBLNqS")),
    **dict.fromkeys(("kubectl exec", "oc exec"), _Wrapper(Kind.REMOTE, _CONTAINER, 1)),
    "adb shell": _Wrapper(Kind.REMOTE),
    "nice": _Wrapper(Kind.LAUNCHER, _valued("n", "adjustment")),
    "ionice": _Wrapper(Kind.LAUNCHER, _valued("cn", "class|classdata")),
    "chrt": _Wrapper(Kind.LAUNCHER, "-[TPD]", 1),
    "setarch": _Wrapper(Kind.LAUNCHER, operands=1),
    "cgexec": _Wrapper(Kind.LAUNCHER, "-g"),
    "likwid-pin": _Wrapper(Kind.LAUNCHER, "-[cCsdV]"),
    "systemd-run": _Wrapper(Kind.LAUNCHER, _valued("puE", "property|unit|slice|setenv|uid")),
    "strace": _Wrapper(Kind.LAUNCHER, "-[eosp]"),
    "valgrind": _Wrapper(Kind.LAUNCHER),
    "perf record": _Wrapper(Kind.LAUNCHER, _valued("eFcoCpm", "call-graph|event|freq", "ag")),
    **dict.fromkeys(("mpirun", "mpiexec", "orterun"), _Wrapper(Kind.LAUNCHER, _MPI)),
    "srun": _Wrapper(Kind.LAUNCHER, _SRUN),
    **{
        f"{engine} {action}": _Wrapper(Kind.LAUNCHER, _CONTAINER, 1)
        for engine in ("docker", "podman", "nerdctl")
        for action in ("run", "exec")
    },
}
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish", "su", "runuser"})
_TAKES_SCRIPT = frozenset({"ssh", "pdsh", "clush", "adb", "watch", "ansible"}) | _SHELLS
_SCRIPT_OPTION = compiled(r"-[a-z]*c|--command")
_TWO_VALUES = frozenset({"-mca", "--mca", "-genv", "-env", "--gmca"})  # MPI's
_ALIAS = compiled(r"(perf|mpirun|mpiexec)[_.-][\w.-]+|g(time)|(simpleperf)")
_HOST = compiled(r"[\w.:-]++")
_MAX_LAYERS = 30


def layers_of(words: Words) -> Layers:
    """Return the layers of a simple command, outermost first."""
    layers: list[Layer] = []
    while words:
        kind, length = _outermost(words) if len(layers) < _MAX_LAYERS else (Kind.PROGRAM, None)
        layers.append(Layer(kind, words[:length]))
        words = words[len(layers[-1].words) :]
    return tuple(layers)


def flatten(layers: Iterable[Layer], *kinds: Kind) -> Words:
    """Return the words of the layers of these kinds, or by default of all but the input."""
    chosen = (la for la in layers if (la.kind in kinds if kinds else la.kind is not Kind.INPUT))
    return tuple(word for layer in chosen for word in layer.words)


def host_of(layers: Layers) -> str | None:
    """Return the machine that the innermost ssh or `kubectl exec` names."""
    for layer in reversed(layers):
        found = _wrapper(layer.words) if layer.kind is Kind.REMOTE else None
        if found and found[0].operands:
            at = _length(layer.words, found[0]._replace(operands=0), found[1])
            host = "".join(layer.words[at : at + 1]).rpartition("@")[2].removeprefix("pod/")
            return host if _HOST.fullmatch(host) else None
    return None


def script_in(layers: Layers) -> tuple[Layers, str] | None:
    """Return the layers up to a shell or ssh, and the command line that it is given."""
    for index, layer in enumerate(layers[:-1]):
        program = name(layer.words[0])
        if program in _TAKES_SCRIPT and layer.kind is not Kind.LAUNCHER:
            words = flatten(layers[index + 1 :])
            joins = program not in _SHELLS and program != "ansible"
            return layers[: index + 1], " ".join(words) if joins else words[0]
    return None


def _outermost(words: Words) -> tuple[Kind, int]:
    """Return the kind of the first layer, and how many words it has."""
    if ASSIGNMENT.fullmatch(words[0]):
        return Kind.SETTING, 1
    program = name(words[0])
    if program in _SHELLS or program == "ansible":
        flag = re.compile("-a|--args") if program == "ansible" else _SCRIPT_OPTION
        for index, word in enumerate(words[:-1]):
            if flag.fullmatch(word):
                return Kind.REMOTE if program == "ansible" else Kind.PLAIN, index + 1
            if index and word.endswith(".sh"):
                break
    if found := _wrapper(words):
        return found[0].kind, _length(words, *found)
    # A wrapper that is not listed shows itself by the binder or timer after it.
    for index in range(1, min(len(words) - 2, 40)):
        found = _wrapper(words[index : index + 2])
        if found and found[0].kind in (Kind.BINDER, Kind.TIMER) and words[index] != "time":
            return Kind.LAUNCHER, index
    return Kind.PROGRAM, len(words)


def _wrapper(words: Words) -> tuple[_Wrapper, int] | None:
    """Return the wrapper that the words begin with, and how many of them are its name."""
    program = name(words[0])
    if alias := _ALIAS.fullmatch(program):
        program = alias[1] or alias[2] or "perf"
    if program in _WRAPPERS:
        return _WRAPPERS[program], 1
    wrapper = _WRAPPERS.get(" ".join((program, *words[1:2])))
    return (wrapper, 2) if wrapper else None


def _length(words: Words, wrapper: _Wrapper, position: int) -> int:
    operands = wrapper.operands
    while position < len(words):
        word = words[position]
        if word == "--":
            return position + 1 + operands
        if word.startswith("-"):
            position += 2 if word in _TWO_VALUES else bool(re.fullmatch(wrapper.valued, word))
            # `taskset -p` moves a process, and starts none.
            if wrapper.kind is Kind.BINDER and operands and re.match(r"-[ac]*p|--pid", word):
                return len(words)
        elif operands:
            operands -= 1
        else:
            break
        position += 1
    return position
