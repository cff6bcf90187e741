"""The CPUs and NUMA nodes that numactl, taskset or a container confines a program to."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from cpulab_parsers.shell.words import Words
from cpulab_parsers.shell.wrappers import Layer, Layers, Role, layers_of
from cpulab_parsers.text import cpulists
from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.text.patterns import compiled

UNKNOWN = "?"  # a value that names no ids, such as `$i`

# The part of a binding, or the memory policy, that each option of numactl or a container sets.
# numactl accepts any unambiguous beginning of a long option.
_OPTIONS = compiled(
    r"(?P<cpus>C|ph.*|cpuset-cpus)|(?P<cpu_nodes>[Nc]|cpu[nb].*)|(?P<bind>m|me.*|cpuset-mems)"
    r"|(?P<local>l|lo.*)|(?P<interleave>[iw]|in.*|we.*)|(?P<preferred>[pP]|pr.*)"
)
_MASK = compiled(r"(?:0[xX])?([0-9a-fA-F][0-9a-fA-F,]{0,2400})")


class Binding(NamedTuple):
    """Each part is a list in Linux's notation, or None where the log does not state it."""

    cpus: str | None = None
    cpu_nodes: str | None = None
    mem_nodes: str | None = None


class Request(NamedTuple):
    """All that a command's binders ask for. Any part may be UNKNOWN."""

    cpus: str | None = None
    cpu_nodes: str | None = None
    mem_nodes: str | None = None
    memory_policy: str | None = None
    policy_nodes: str | None = None

    @property
    def binding(self) -> Binding:
        return Binding(*(None if part == UNKNOWN else part for part in self[:3]))


@lru_cache(maxsize=512)
def request_of(layers: Layers) -> Request:
    """Return what a command's binders ask for; an inner one overrides an outer one."""
    request = Request()
    for part, value in chain.from_iterable(map(_settings, layers)):
        ids = None if value == "all" or part == "local" else as_list(value) or UNKNOWN
        if part in Binding._fields:
            request = request._replace(**{part: ids})
        else:
            request = Request(*request[:2], ids if part == "bind" else None, part, ids)
    return request


def binding_of(words: Words) -> Binding:
    """Return the binding of a simple command."""
    return request_of(layers_of(words)).binding


def moved_process(layer: Layer) -> tuple[str, str | None] | None:
    """Return the process and the CPUs of `taskset -cp LIST PID`."""
    if layer.program != "taskset" or not layer.options.get("p", "pid"):
        return None
    return (layer.options.command[0], as_list(_taskset(layer))) if layer.options.command else None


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
    """Return a hexadecimal affinity mask as a list."""
    match = _MASK.fullmatch(text)
    mask = int(match[1].replace(",", ""), 16) if match else 0
    return cpulists.render(cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1) or None


def _settings(layer: Layer) -> Iterator[tuple[str, str]]:
    """Yield each part of a binding, or memory policy, that a layer sets, with its value."""
    if layer.role is Role.BINDER and layer.program == "taskset":
        if not layer.options.get("p", "pid"):
            yield "cpus", _taskset(layer)
    elif layer.role in (Role.BINDER, Role.LAUNCHER):
        for option, value in layer.options.given:
            is_binding = layer.role is Role.BINDER or option.startswith("cpuset-")
            if is_binding and (match := _OPTIONS.fullmatch(option)):
                yield str(match.lastgroup), value


def _taskset(layer: Layer) -> str:
    """Return the CPUs that taskset is given, as a list."""
    cpus = "".join(layer.options.operands)
    is_list = any(option.startswith("c") for option, _ in layer.options.given)
    return cpus if is_list else mask_as_list(cpus) or ""
