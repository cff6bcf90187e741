"""Which counter an event's printed name stands for."""

import re
import tomllib
from importlib.resources import files
from typing import NamedTuple

_SPELLINGS = tomllib.loads(files(__package__).joinpath("events.toml").read_text("utf-8"))
_COUNTERS = {name.lower(): counter for counter, names in _SPELLINGS.items() for name in names}
TIMERS = ("task_clock", "cpu_clock", "duration", "user_time", "system_time")

_ONLY_PMU = re.compile(r"cpu|cpum_cf|armv\d_pmuv3(_0)?")
_HYBRID_PMU = re.compile(r"cpu_(core|atom|lowpower)|armv\d_\w+|apple_\w+_pmu")
_HARMLESS_TERM = re.compile(r"percore(=1)?|(period|name|metric-id)=.*")


class Event(NamedTuple):
    """A counter, with the cores and modes that it covers."""

    counter: str
    pmu: str = ""  # the type of core, on a hybrid CPU
    modifiers: str = ""  # u, k, h or G, where the count is confined to them


def identify(printed: str) -> Event | None:
    """The event of `cycles:u`, `cpu_core/cycles/u` and the like; None if it has no metric."""
    pmu, name, trailing = "", printed, ""
    if printed.count("/") == 2:
        pmu, terms, trailing = printed.split("/")
        # Any other term, such as cmask, changes what is counted, and leaves the name unknown.
        name = ",".join(term for term in terms.split(",") if not _HARMLESS_TERM.fullmatch(term))
    name, _, modifiers = name.removeprefix("event=").partition(":")
    counter = _COUNTERS.get(name.lower())
    if counter in TIMERS:
        return Event(counter)  # the kernel's clocks ignore modifiers
    pmu = "" if _ONLY_PMU.fullmatch(pmu) else pmu
    if counter is None or (pmu and not _HYBRID_PMU.fullmatch(pmu)):
        return None  # the cycles of a memory controller or an interconnect are not the core's
    return Event(counter, pmu, _confinement(modifiers + trailing))


def perf_name(counter: str) -> str:
    """The generic name by which perf knows a counter."""
    return _SPELLINGS[counter][0]


def _confinement(modifiers: str) -> str:
    """The modifiers that narrow the count, which `p` and `D` do not."""
    levels = "".join(level for level in "ukh" if level in modifiers)
    guest = "G" if "G" in modifiers and "H" not in modifiers else ""
    return ("" if levels.startswith("uk") else levels) + guest
