"""A fleet's groups and outliers, and what differs in their logs, in words."""

import re
from collections import Counter

from cpulab.compare.fleet import Fleet, Member
from cpulab.compare.fleet_traits import Group, Oddity
from cpulab.plots import join, tr
from cpulab.report import words

_BRANDING = re.compile(r"\((R|TM)\)| CPU\b| Processor\b| \d+-Cores?\b| @ [\d.]+ ?GHz", re.I)
_ODDITIES = {
    "clock": "clock {own:,.0f} MHz when listed, not {usual:,.0f}",
    "measured clock": "measured clock {own:,.0f} MHz, not {usual:,.0f}",
    "clock limit": "clock limit {own:,.0f} MHz, not {usual:,.0f}",
    "governor": "governor {own!s}, not {usual!s}",
    "threads per core": "SMT threads a core {own}, not {usual}",
    "NUMA nodes": "NUMA nodes {own}, not {usual}",
    "nodes without memory": "NUMA nodes without memory {own!s}, not {usual!s}",
    "memory": "memory {own:,.0f} GiB, not {usual:,.0f}",
    "memory modules": "memory modules {own!s}, not {usual!s}",
    "memory speed": "memory speed {own!s}, not {usual!s}",
    "hypervisor": "hypervisor {own!s}, not {usual!s}",
    "kernel": "kernel {own!s}, not {usual!s}",
}


def group_names(fleet: Fleet) -> dict[Group, str]:
    """Short names, but with the model in full where two would be equal."""
    short = {
        group: _group_name(group, _BRANDING.sub("", group.model or "")) for group in fleet.groups
    }
    uses = Counter(short.values())
    return {
        group: name if uses[name] == 1 else _group_name(group, group.model or "")
        for group, name in short.items()
    }


def _group_name(group: Group, model: str) -> str:
    shape = None
    if group.cores and group.sockets and group.sockets > 1:
        shape = tr("{n} × {cores} cores", n=group.sockets, cores=group.cores // group.sockets)
    elif group.cores:
        shape = tr("{cores} cores", cores=group.cores) if group.cores > 1 else "one core"
    model = model.strip() and words.own(model.strip())
    name = tr("{model} ({shape})", model=model, shape=shape) if model and shape else model or shape
    name = name or "No listing"
    if group.config is None:
        return name
    return tr("{group}, config {config!s}", group=name, config=group.config)


def gap(member: Member) -> str:
    """Such as "20% slower"."""
    template = "{percent:.0f}% slower" if member.speed < 1 else "{percent:.0f}% faster"
    return tr(template, percent=100 * abs(member.speed - 1))


def differences(oddities: list[Oddity]) -> str:
    return join("; ", [_oddity(one) for one in oddities])


def _oddity(oddity: Oddity) -> str:
    text = tr(_ODDITIES[oddity.trait], own=oddity.own, usual=oddity.usual)
    if not oddity.shared:
        return text
    return tr("{difference} (as on {n} that run normally)", difference=text, n=oddity.shared)
