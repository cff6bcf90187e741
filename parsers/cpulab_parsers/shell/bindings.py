"""The CPUs and NUMA nodes that numactl, taskset or a container confines a program to."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from cpulab_parsers.shell.words import Words, name
from cpulab_parsers.shell.wrappers import Layer, Layers, Role, layers_of
from cpulab_parsers.text import cpulists
from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.text.patterns import compiled


class Binding(NamedTuple):
    """Each part is a list in Linux's notation, or None where the log does not state it."""

    cpus: str | None = None
    cpu_nodes: str | None = None
    mem_nodes: str | None = None


class Request(NamedTuple):
    """All that a command's binders ask for."""

    binding: Binding = Binding()
    memory_policy: str | None = None
    policy_nodes: str | None = None
    unknown: frozenset[str] = frozenset()  # parts with a value that names no ids, such as `$i`


# The part of a binding, or the memory policy, that each option sets
_NUMACTL = {
    **{"C": "cpus", "N": "cpu_nodes", "c": "cpu_nodes", "m": "bind", "l": "local"},
    **{"i": "interleave", "w": "interleave", "p": "preferred", "P": "preferred"},
    **{"physcpubind": "cpus", "cpunodebind": "cpu_nodes", "cpubind": "cpu_nodes"},
    **{"membind": "bind", "localalloc": "local", "preferred-many": "preferred"},
    **{"interleave": "interleave", "weighted-interleave": "interleave"},
}
_CONTAINER = {"cpuset-cpus": "cpus", "cpuset-mems": "bind"}
_MASK = compiled(r"(?:0[xX])?([0-9a-fA-F][0-9a-fA-F,]{0,2400})")


@lru_cache(maxsize=512)
def request_of(layers: Layers) -> Request:
    """Return what a command's binders ask for; an inner one overrides an outer one."""
    typed: dict[str, str] = {}
    policy = None
    for part, value in chain.from_iterable(map(_settings, layers)):
        if part in Binding._fields:
            typed[part] = value
        else:
            policy, typed["policy_nodes"] = part, value
    if policy == "bind":
        typed["mem_nodes"] = typed["policy_nodes"]
    lists = {part: as_list(value) for part, value in typed.items()}
    unknown = frozenset(part for part in typed if not lists[part] and typed[part] != "all")
    nodes = lists.pop("policy_nodes", None)
    return Request(Binding(**lists), policy, nodes, unknown)


def binding_of(words: Words) -> Binding:
    """Return the binding of a simple command."""
    return request_of(layers_of(words)).binding


def moved_process(layer: Layer) -> tuple[str, str | None] | None:
    """Return the process and the CPUs of `taskset -cp LIST PID`."""
    if name(layer.words[0]) != "taskset" or not layer.options.get("p", "pid"):
        return None
    return (layer.options.command[0], as_list(_taskset(layer))) if layer.options.command else None


def in_common(requests: list[Request]) -> Request:
    """Keep the parts on which all agree, for a run that may have come from any of them."""
    rows = [(*each.binding, each.policy_nodes, each.memory_policy) for each in requests]
    names = (*Binding._fields, "policy_nodes", "memory_policy")
    parts = dict(zip(names, map(set, zip(*rows, strict=True)), strict=True))
    differing = {part for part, values in parts.items() if len(values) > 1}
    *binding, nodes, policy = (None if part in differing else parts[part].pop() for part in names)
    unknown = frozenset(differing).union(*(each.unknown for each in requests))
    return Request(Binding(*binding), policy, nodes, unknown)


@cached_by_line
def as_list(text: str) -> str | None:
    """Return a list as it was typed; None for `all`, `$i` and whatever else names no ids."""
    try:
        ids = cpulists.parse(text)
    except ValueError:
        return None
    plain = re.fullmatch(r"(?:(?:0|[1-9]\d*)(?:[-,]|$))+", text)
    return text if plain else cpulists.render(ids) or None


def mask_as_list(text: str) -> str | None:
    """Turn a hexadecimal affinity mask into a list."""
    match = _MASK.fullmatch(text)
    mask = int(match[1].replace(",", ""), 16) if match else 0
    return cpulists.render(cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1) or None


def _settings(layer: Layer) -> Iterator[tuple[str, str]]:
    """Yield each part of a binding, or memory policy, that a layer sets, with its value."""
    if layer.role is Role.LAUNCHER:
        given = layer.options.given
        yield from ((_CONTAINER[option], value) for option, value in given if option in _CONTAINER)
    elif layer.role is Role.BINDER and name(layer.words[0]) == "numactl":
        for option, value in layer.options.given:
            # numactl accepts any unambiguous beginning of a long option.
            fits = {part for long, part in _NUMACTL.items() if long.startswith(option)}
            if part := _NUMACTL.get(option) or (len(option) > 1 and len(fits) == 1 and fits.pop()):
                yield part, "all" if part == "local" else value
    elif layer.role is Role.BINDER and not layer.options.get("p", "pid"):
        yield "cpus", _taskset(layer)


def _taskset(layer: Layer) -> str:
    """Return the CPUs that taskset is given, as a list."""
    cpus = "".join(layer.options.operands)
    is_list = any(option.startswith("c") for option, _ in layer.options.given)
    return cpus if is_list else mask_as_list(cpus) or ""
