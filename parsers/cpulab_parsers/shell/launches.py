"""How a run was started, and the columns of `runs` that say so."""

import json
import re
import shlex
from functools import lru_cache
from typing import Any, NamedTuple

from cpulab_parsers.shell import bindings, commands
from cpulab_parsers.shell.bindings import Binding, Request
from cpulab_parsers.shell.calls import Call
from cpulab_parsers.shell.invocation import Invocation
from cpulab_parsers.shell.words import Words, expand, name
from cpulab_parsers.shell.wrappers import Layer, Layers, Role, flatten, host_of, layers_of

COLUMNS = (
    *("words", "workload", "launchers", "environment", "statement"),
    *("memory_policy", "policy_nodes", "unknown_binding"),
)

# They show a saved log or only wait, so their words say nothing of the runs in it.
_VIEWERS = re.compile(
    r"(?:z|xz|bz)?(?:cat|less|more)|bat|type|journalctl|dshbak|clubak|sleep|jq|ansible(?:-playbook)?"
)
_CONTAINERS = ("docker", "podman", "nerdctl")
_CONTAINER_DETAIL = re.compile(r"-[it]+|--rm|(--name|--cpuset-cpus|--cpuset-mems|-e|--env)(=.*)?")
_SHELL_SCRIPT = re.compile(r"(.*?\b(?:ba|z|da|k)?sh -[a-z]*c) (.*)", re.DOTALL)
_PROBE = "cpulab-probe"  # its first argument is the name of the tool that it stands in for
_MAX_EXPORTS = 100


class Launch(NamedTuple):
    """What the log shows of the command that printed a run."""

    request: Request
    invocation: Invocation
    arguments: Words | None  # all the words after the tool's name; None if it is not named
    statement: int | None
    host: str | None = None  # that ssh or `kubectl exec` ran it on
    calls: tuple[Call, ...] = (Call(commands.Statement()),)  # all that it may have come from


@lru_cache(maxsize=1024)
def launch_of(
    calls: tuple[Call, ...], values: tuple[tuple[str, str], ...], exports: Words
) -> Launch:
    """Describe a run that came from one of these calls, by what they all have in common."""
    known = dict(values)
    launches = [_launch(call, known, exports) for call in calls]
    if len(launches) == 1:
        return launches[0]
    requests, invocations, arguments, statements, hosts, _ = zip(*launches, strict=True)
    invocation = Invocation(*(_agreed(part) or () for part in zip(*invocations, strict=True)))
    request = bindings.in_common(list(requests))
    return Launch(
        request, invocation, _agreed(arguments), _agreed(statements), _agreed(hosts), calls
    )


def with_values(launch: Launch, values: dict[str, str]) -> Launch:
    """Put a loop's values into a run's words. Its binding stays, as its rows already have that."""
    parts = (expand(words, values) for words in launch.invocation)
    return launch._replace(invocation=Invocation(*parts))


def exported(settings: Words) -> Words:
    """Return the `NAME=value` words that are left in force; a `NAME` alone unsets one."""
    latest = {word.partition("=")[0]: word for word in settings}
    return tuple(word for word in latest.values() if "=" in word)[-_MAX_EXPORTS:]


@lru_cache(maxsize=1024)
def columns(launch: Launch, binding: Binding, printed: str | None) -> tuple[Any, ...]:
    """Return the values of COLUMNS, given the run's final binding and the command it printed."""
    request, invocation = launch.request, launch.invocation
    work, environment = invocation.workload, invocation.environment
    if printed:
        layers = _printed_layers(printed)
        shown = commands.workload(layers)
        # The typed words keep their quoting and input; the printed ones have every value.
        if " ".join(shown) not in " ".join(work) or "$" in " ".join(work):
            work = shown + _input_of(work)
        environment = exported(environment + flatten(layers, Role.SETTING))
        if (own := bindings.request_of(layers)).memory_policy:
            unknown = request.unknown - {"memory_policy", "policy_nodes"}
            request = own._replace(unknown=unknown)
    parts = request.unknown - {part for part, value in binding._asdict().items() if value}
    nodes = request.policy_nodes
    if request.memory_policy == "bind":
        nodes, parts = binding.mem_nodes, parts - {"policy_nodes"}
    cpus = parts & {"cpus", "cpu_nodes"}
    hidden = "both" if cpus and parts - cpus else "cpus" if cpus else "memory" if parts else None
    lists = (invocation.words, work, invocation.launchers, environment)
    encoded = [json.dumps(words, ensure_ascii=False) if words else None for words in lists]
    return (*encoded, launch.statement, request.memory_policy, nodes, hidden)


def _launch(call: Call, values: dict[str, str], exports: Words) -> Launch:
    statement = call.statement
    # A timer around a loop has none of the loop's values.
    inside = {loop.variable for loop in statement.loops}
    values = {variable: values[variable] for variable in values.keys() & inside}
    layers = tuple(Layer(role, expand(words, values)) for role, words in statement.layers)
    programs = [index for index, layer in enumerate(layers) if layer.role is Role.PROGRAM]
    index = call.layer if call.layer is not None else programs[0] if programs else len(layers)
    outer, inner = layers[:index], layers[index + 1 :]
    own = flatten(layers[index : index + 1])
    start = 0 if own and name(own[0]) == _PROBE else call.word
    words = own[start:]
    work: Words = ()
    if call.layer is not None and layers[index].role is Role.TIMER:
        words = words[:-1] if words[-1] == "--" else words
        around = [layer for layer in outer if layer.role in (Role.INPUT, Role.LIMIT)]
        # Of `time /usr/bin/time x`, the two reports are not repeats.
        timer = name(words[0])
        same = [Layer(Role.PROGRAM if name(its[0]) == timer else role, its) for role, its in inner]
        work = commands.workload((*around, *same)) if inner else ()
    launchers, settings = _launchers(outer)
    # A shell elsewhere does not have this one's variables.
    if not any(layer.role is Role.REMOTE or name(layer.words[0]) in _CONTAINERS for layer in outer):
        settings = exports + settings
    settings += expand(statement.exports, values) + flatten(layers, Role.SETTING)
    invocation = Invocation(words, work, launchers + own[:start], exported(settings))
    number = statement.number if layers else None
    if call.hides_timer:
        invocation = invocation._replace(words=())
    if own and (_VIEWERS.fullmatch(name(own[0])) or own[1:2] == ("logs",)):
        invocation, number = Invocation(), None
    arguments = None if call.layer is None else flatten(layers[index:])[call.word + 1 :]
    return Launch(
        bindings.request_of(layers), invocation, arguments, number, host_of(outer), (call,)
    )


def _launchers(layers: Layers) -> tuple[Words, Words]:
    """Return the launchers' words, less a container's name and binding, and the variables set."""
    kept: list[str] = []
    settings: list[str] = []
    for layer in (layer for layer in layers if layer.role is Role.LAUNCHER):
        is_container = name(layer.words[0]) in _CONTAINERS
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
    """Read a command that was printed without its quotes, as in perf's heading."""
    if script := _SHELL_SCRIPT.fullmatch(printed):
        timed = commands.parse(f"time {script[1]} {shlex.quote(script[2])}")
        return timed.statements[-1].layers
    return layers_of(tuple(printed.split()))


def _input_of(work: Words) -> Words:
    return work[-2:] if work[-2:-1] in (("<",), ("<<<",)) else ()


def _agreed(values: tuple[Any, ...]) -> Any:
    return values[0] if len(set(values)) == 1 else None
