"""Which counter an event's printed name stands for."""

import re
from typing import NamedTuple

# perf's generic names first, then those of Arm's PMUv3, Intel and AMD.
_SPELLINGS = {
    "cycles": "cycles cpu-cycles cpu_cycles cpu_clk_unhalted.thread cpu_clk_unhalted.thread_p"
    " cpu_clk_unhalted.core cpu_clk_unhalted.core_p ls_not_halted_cyc",
    "instructions": "instructions inst_retired inst_retired.any inst_retired.any_p ex_ret_instr",
    "ref_cycles": "ref-cycles cpu_clk_unhalted.ref_tsc",
    "frontend_stalls": "stalled-cycles-frontend idle-cycles-frontend stall_frontend",
    "backend_stalls": "stalled-cycles-backend idle-cycles-backend stall_backend",
    "branches": "branches branch-instructions br_retired br_inst_retired.all_branches ex_ret_brn",
    "branch_misses": "branch-misses br_mis_pred_retired br_misp_retired.all_branches"
    " ex_ret_brn_misp",
    "branch_loads": "branch-loads br_pred",
    "branch_load_misses": "branch-load-misses br_mis_pred",
    "cache_references": "cache-references",
    "cache_misses": "cache-misses",
    "l1d_loads": "L1-dcache-loads l1d_cache",
    "l1d_misses": "L1-dcache-load-misses l1d_cache_refill",
    "l1d_stores": "L1-dcache-stores",
    "l1i_loads": "L1-icache-loads l1i_cache",
    "l1i_misses": "L1-icache-load-misses l1i_cache_refill",
    "llc_loads": "LLC-loads ll_cache_rd",
    "llc_misses": "LLC-load-misses ll_cache_miss_rd",
    "dtlb_loads": "dTLB-loads l1d_tlb",
    "dtlb_misses": "dTLB-load-misses l1d_tlb_refill",
    "itlb_loads": "iTLB-loads l1i_tlb",
    "itlb_misses": "iTLB-load-misses l1i_tlb_refill",
    "task_clock": "task-clock task-clock-msecs",
    "cpu_clock": "cpu-clock cpu-clock-msecs",
    "duration": "duration_time",
    "user_time": "user_time",
    "system_time": "system_time",
}
_COUNTERS = {
    name.lower(): counter for counter, names in _SPELLINGS.items() for name in names.split()
}
TIMERS = ("task_clock", "cpu_clock", "duration", "user_time", "system_time")

_ONLY_PMU = re.compile(r"cpu|cpum_cf|armv\d_pmuv3(_0)?")
_HYBRID_PMU = re.compile(r"cpu_(core|atom|lowpower)|armv\d_\w+|apple_\w+_pmu")
_HARMLESS_TERM = re.compile(r"percore(=1)?|(period|name|metric-id)=.*")


class Domain(NamedTuple):
    """The cores and modes that a count covers. Only counts of one domain may be divided."""

    pmu: str = ""  # the type of core, on a hybrid CPU
    modifiers: str = ""  # u, k, h or G, where the count is confined to them


class Event(NamedTuple):
    counter: str
    domain: Domain = Domain()


def identify(printed: str) -> Event | None:
    """Read `cycles:u`, `cpu_core/cycles/u` and the like; None for an event that has no metric."""
    pmu, name, modifiers = _split(printed)
    counter = _COUNTERS.get(name.lower())
    if counter is None:
        return None
    if counter in TIMERS:
        return Event(counter)  # the kernel's clocks ignore modifiers
    if not pmu or _ONLY_PMU.fullmatch(pmu):
        return Event(counter, Domain("", _confinement(modifiers)))
    if _HYBRID_PMU.fullmatch(pmu):
        return Event(counter, Domain(pmu, _confinement(modifiers)))
    return None  # the cycles of a memory controller or an interconnect are not the core's


def perf_name(counter: str) -> str:
    """The generic name by which perf knows a counter."""
    return _SPELLINGS[counter].split()[0]


def _split(printed: str) -> tuple[str, str, str]:
    pmu, name, trailing = "", printed, ""
    if printed.count("/") == 2:
        pmu, terms, trailing = printed.split("/")
        # Any other term, such as cmask, changes what is counted, and leaves the name unknown.
        name = ",".join(term for term in terms.split(",") if not _HARMLESS_TERM.fullmatch(term))
    name, _, modifiers = name.removeprefix("event=").partition(":")
    return pmu, name, modifiers + trailing


def _confinement(modifiers: str) -> str:
    """Drop the modifiers that do not narrow the count, such as `p` and `D`."""
    levels = "".join(level for level in "ukh" if level in modifiers)
    guest = "G" if "G" in modifiers and "H" not in modifiers else ""
    return ("" if levels.startswith("uk") else levels) + guest
