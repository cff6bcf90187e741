"""How a run was started, and the columns of `runs` that say so."""

import json
import re
import shlex
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from cpulab_parsers.shell import commands
from cpulab_parsers.shell.bindings import UNKNOWN, Binding, Request, request_of
from cpulab_parsers.shell.calls import Call
from cpulab_parsers.shell.words import Words, expand
from cpulab_parsers.shell.wrappers import WORK, Layer, Layers, Role, flatten, host_of, layers_of

# They show a saved log or only wait, so their words say nothing of the runs in it.
_VIEWERS = re.compile(
    r"(?:z|xz|bz)?(?:cat|less|more)|bat|type|journalctl|dshbak|clubak|sleep|jq|ansible(?:-playbook)?"
)
_CONTAINERS = ("docker", "podman", "nerdctl")
_CONTAINER_DETAIL = re.compile(r"-[it]+|--rm|(--name|--cpuset-cpus|--cpuset-mems|-e|--env)(=.*)?")
_SHELL_SCRIPT = re.compile(r"(.*?\b(?:ba|z|da|k)?sh -[a-z]*c) (.*)", re.DOTALL)
_PROBE = "cpulab-probe"  # its first argument is the name of the tool that it stands in for
_MAX_EXPORTS = 100


class Invocation(NamedTuple):
    """The list columns of a `runs` row. A part that the log does not show is empty."""

    words: Words = ()  # the program and its arguments; for a timer, its own options only
    workload: Words = ()  # what a timer measured
    launchers: Words = ()  # wrappers that may change the work, such as `mpirun -np 16`
    environment: Words = ()  # `NAME=value`

    @staticmethod
    def of(row: Any) -> "Invocation":
        """Return those of a row of `runs`, or of anything with its columns as fields."""
        cells = (getattr(row, part) for part in Invocation._fields)
        return Invocation(*(_decode(cell) if isinstance(cell, str) else () for cell in cells))


class Launch(NamedTuple):
    """What the log shows of the command that printed a run."""

    calls: tuple[Call, ...]  # all that it may have come from
    request: Request
    invocation: Invocation
    arguments: Words | None  # all the words after the tool's name; None if it is not named
    statement: int | None
    host: str | None  # that ssh or `kubectl exec` ran it on

    @property
    def call(self) -> Call | None:
        """The call, if it names the tool and the run cannot have come from another."""
        return self.calls[0] if len(self.calls) == 1 and self.calls[0].layer is not None else None


@lru_cache(maxsize=1024)
def launch_of(
    calls: tuple[Call, ...], values: tuple[tuple[str, str], ...], exports: Words
) -> Launch:
    """Return what these calls have in common, given their loops' values and earlier exports."""
    launches = [_launch(call, dict(values), exports) for call in calls]
    request = Request(*_agreed((launch.request for launch in launches), UNKNOWN))
    invocation = Invocation(*_agreed((launch.invocation for launch in launches), ()))
    return Launch(calls, request, invocation, *_agreed(launches, None)[3:])


def exported(settings: Words) -> Words:
    """Return the `NAME=value` words that are left in force; a `NAME` alone unsets one."""
    latest = {word.partition("=")[0]: word for word in settings}
    return tuple(word for word in latest.values() if "=" in word)[-_MAX_EXPORTS:]


@lru_cache(maxsize=1024)
def columns(launch: Launch, binding: Binding, printed: str | None) -> dict[str, Any]:
    """Return a launch's columns, given the run's final binding and the command that it printed."""
    lists, request = launch.invocation._asdict(), launch.request._asdict()
    if printed:
        layers, typed = _printed_layers(printed), launch.invocation.workload
        work = flatten(layers, *WORK)
        # The typed words keep their quoting and input; the printed ones have every value.
        if " ".join(work) not in " ".join(typed) or "$" in " ".join(typed):
            lists["workload"] = work + (typed[-2:] if typed[-2:-1] in (("<",), ("<<<",)) else ())
        lists["environment"] = exported(lists["environment"] + flatten(layers, Role.SETTING))
        if (shown := request_of(layers)).memory_policy:
            request |= {"memory_policy": shown.memory_policy, "policy_nodes": shown.policy_nodes}
    request |= {part: ids for part, ids in binding._asdict().items() if ids}
    if request["memory_policy"] == "bind":
        request["policy_nodes"] = binding.mem_nodes
    unknown = {part for part, value in request.items() if value == UNKNOWN}
    sides = {"cpus" if part.startswith("cpu") else "memory" for part in unknown}
    return {
        **{part: json.dumps(words, ensure_ascii=False) for part, words in lists.items() if words},
        **{part: request[part] for part in {"memory_policy", "policy_nodes"} - unknown},
        "statement": launch.statement,
        "unknown_binding": "both" if len(sides) > 1 else min(sides, default=None),
    }


def _launch(call: Call, values: dict[str, str], exports: Words) -> Launch:
    statement = call.statement
    # A timer around a loop has none of the loop's values.
    variables = {loop.variable for loop in statement.loops}
    values = {variable: values[variable] for variable in values.keys() & variables}
    layers = tuple(Layer(role, expand(words, values)) for role, words in statement.layers)
    programs = [index for index, layer in enumerate(layers) if layer.role is Role.PROGRAM]
    index = call.layer if call.layer is not None else min(programs, default=len(layers))
    outer, (tool, *inner) = layers[:index], layers[index:] or [Layer(Role.PLAIN, ())]
    start = 0 if tool.program == _PROBE else call.word
    words: Words = () if call.hides_timer else tool.words[start:]
    work: Words = ()
    if tool.role is Role.TIMER:
        words = words[:-1] if words[-1] == "--" else words
        # Of `time /usr/bin/time x`, the two reports are not repeats.
        timed = [layer for layer in inner if layer.role in WORK or layer.program == tool.program]
        work = flatten(outer, Role.INPUT, Role.LIMIT) + flatten(timed, *Role) if inner else ()
    launchers, settings = _launchers(outer)
    # A shell elsewhere does not have this one's variables.
    if not any(layer.role is Role.REMOTE or layer.program in _CONTAINERS for layer in outer):
        settings = exports + settings
    settings += expand(statement.exports, values) + flatten(layers, Role.SETTING)
    invocation = Invocation(words, work, launchers + tool.words[:start], exported(settings))
    number = statement.number if layers else None
    if _VIEWERS.fullmatch(tool.program) or tool.words[1:2] == ("logs",):
        invocation, number = Invocation(), None
    arguments = None if call.layer is None else flatten(layers[index:])[call.word + 1 :]
    return Launch((call,), request_of(layers), invocation, arguments, number, host_of(outer))


def _launchers(layers: Layers) -> tuple[Words, Words]:
    """Return the launchers' words, less a container's name and binding, and the variables set."""
    kept: list[str] = []
    settings: list[str] = []
    for layer in (layer for layer in layers if layer.role is Role.LAUNCHER):
        is_container = layer.program in _CONTAINERS
        settings += layer.options.all("e", "env") if is_container else ()
        words = iter(layer.words)
        for word in words:
            detail = is_container and _CONTAINER_DETAIL.fullmatch(word)
            if not detail:
                kept.append(word)
            elif detail[1] and not detail[2]:
                next(words, "")
    return tuple(kept), tuple(settings)


def _printed_layers(printed: str) -> Layers:
    """Return the layers of a command that was printed without its quotes, as in perf's heading."""
    if script := _SHELL_SCRIPT.fullmatch(printed):
        return commands.parse(f"time {script[1]} {shlex.quote(script[2])}").statements[-1].layers
    return layers_of(tuple(printed.split()))


def _agreed(rows: Iterable[tuple[Any, ...]], otherwise: Any) -> list[Any]:
    """Return each field's value where all the rows have the same one."""
    return [cells[0] if len(set(cells)) == 1 else otherwise for cells in zip(*rows, strict=True)]


@lru_cache(maxsize=4096)
def _decode(cell: str) -> Words:
    return tuple(json.loads(cell))
