"""The CPUs and NUMA nodes that numactl, taskset or a container confines a program to."""

import re
from functools import lru_cache
from typing import NamedTuple

from cpulab.parsers.shell.commands import Words, name
from cpulab.parsers.text import cpulists
from cpulab.parsers.text.patterns import compiled


class Binding(NamedTuple):
    """Each part is a list in Linux's notation, or None where the log does not state it."""

    cpus: str | None = None
    cpu_nodes: str | None = None
    mem_nodes: str | None = None


UNBOUND = Binding()

_NUMACTL_SHORT = {"C": "cpus", "N": "cpu_nodes", "c": "cpu_nodes", "m": "mem_nodes"}
_NUMACTL_SHORT |= dict.fromkeys("ipPw", "")  # these take a value too, but bind nothing
_NUMACTL_LONG = {
    "physcpubind": "cpus",
    "cpunodebind": "cpu_nodes",
    "cpubind": "cpu_nodes",
    "membind": "mem_nodes",
    **dict.fromkeys(("interleave", "weighted-interleave", "preferred", "preferred-many"), ""),
}
_CONTAINER = {"--cpuset-cpus": "cpus", "--cpuset-mems": "mem_nodes"}
_SHORT_OPTION = compiled(r"-[abl]*([A-Za-z])=?(.*)")
_MASK = compiled(r"(?:0[xX])?([0-9a-fA-F][0-9a-fA-F,]{0,2400})")


@lru_cache(maxsize=512)
def binding_of(words: Words) -> Binding:
    """Return the binding of one program; an inner wrapper overrides an outer one."""
    parts: dict[str, str | None] = {}
    for index, word in enumerate(words):
        following = words[index + 1 : index + 20]
        if name(word) == "numactl":
            parts |= _numactl(following)
        elif name(word) == "taskset":
            cpus, process = _taskset(following)
            if process is None:
                parts["cpus"] = cpus
        elif word.startswith("--cpuset-"):
            flag, _, value = word.partition("=")
            if flag in _CONTAINER:
                parts[_CONTAINER[flag]] = as_list(value or "".join(following[:1]))
    return Binding(**parts)


def moved_process(words: Words) -> tuple[str, str | None] | None:
    """Return the process and the CPUs of `taskset -cp LIST PID`."""
    for index, word in enumerate(words):
        if name(word) == "taskset":
            cpus, process = _taskset(words[index + 1 :])
            return (process, cpus) if process else None
    return None


def in_common(bindings: list[Binding]) -> Binding:
    """Keep the parts on which all agree, for a run that may have come from any of them."""
    parts = zip(*bindings, strict=True)
    return Binding(*(values[0] if len(set(values)) == 1 else None for values in parts))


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


def _numactl(words: Words) -> dict[str, str | None]:
    parts = {}
    rest = iter(words)
    for word in rest:
        if word == "--" or not word.startswith("-"):
            break
        if word.startswith("--"):
            flag, _, value = word[2:].partition("=")
            # numactl accepts any unambiguous beginning of a long option.
            fits = {part for long, part in _NUMACTL_LONG.items() if long.startswith(flag)}
            part = fits.pop() if len(fits) == 1 else None
        elif short := _SHORT_OPTION.fullmatch(word):
            part, value = _NUMACTL_SHORT.get(short[1]), short[2]
        else:
            continue
        if part is not None:
            parts[part] = as_list(value or next(rest, ""))
    parts.pop("", None)
    return parts


def _taskset(words: Words) -> tuple[str | None, str | None]:
    """Return the CPUs, and with -p the process ("" when taskset is only asked about one)."""
    listed = for_process = False
    operands: list[str] = []
    for word in words:
        if operands and not for_process:
            break
        if word.startswith("--"):
            listed |= word.startswith("--c")
            for_process |= word.startswith("--p")
        elif word.startswith("-"):
            listed |= "c" in word
            for_process |= "p" in word
        else:
            operands.append(word)
    cpus = (as_list if listed else mask_as_list)(operands[0]) if operands else None
    if not for_process:
        return cpus, None
    return cpus, operands[1] if len(operands) > 1 else ""
