"""Claims about where threads, memory, interrupts and disks were placed."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import counters, databases, placement, specifications
from cpulab.study.claims.verdicts import Outcome, number, ordering, percent, unchecked, worst
from cpulab.text.numbers import span

_SLIGHT_PCT = 10
_FAR_BEHIND = 2  # times slower


def kunpeng_cross_numa(data: Dataset) -> Outcome:
    runs = data.published["kunpeng-numa-tpcc"].set_index("config")
    ipc = counters.runs(data).set_index("case")["ipc"][runs.index]
    loss = 100 * (1 - runs["tpmc"]["cross-node"] / runs["tpmc"]["rebound-restarted"])
    return Outcome(
        worst(percent(10, loss), number(1, *ipc / runs["ipc"])),
        f"{loss:.1f}% less tpmC on 24 cores of DRDS; IPC {_listed(ipc, '.3f')} in the logs",
    )


def kunpeng_nic_distance(data: Dataset) -> Outcome:
    single = _one_core(data)
    many = data.published["kunpeng-nic-interrupts"].query("irq_node == 0")
    far, near = (many.set_index("cpu_node")["qps"][node] for node in (3, 0))
    kept = [*single.loc[[2, 3]].mean() / single.loc[[0, 1]].mean(), far / near]
    losses = [100 * (1 - share) for share in kept]
    return Outcome(
        percent(20, *losses),
        "one core loses {:.0f}% of its queries with memory on node 0 and {:.0f}% with it on "
        "node 3; 24 cores lose {:.0f}%".format(*losses),
    )


def kunpeng_memory_placement(data: Dataset) -> Outcome:
    single = _one_core(data)
    on_first_socket = single.index < 2
    kept = (single[3] / single[0]).where(on_first_socket, single[0] / single[3])
    losses = 100 * (1 - kept)
    return Outcome(
        ordering(losses.abs() < _SLIGHT_PCT),
        f"memory on the other socket costs {losses.min():.1f}% to {losses.max():.1f}% of queries",
    )


def kunpeng_binary_placement(data: Dataset) -> Outcome:
    qps = data.published["kunpeng-binary-page-cache"].set_index("binary_node")["qps"]
    neighbour, *other_socket = 100 * (qps.drop(0) / qps[0] - 1)
    return Outcome(
        ordering(neighbour < change for change in other_socket),
        f"queries change by {neighbour:+.1f}% on the neighbouring die and by "
        "{:+.1f}% and {:+.1f}% on the other socket; single runs, ".format(*other_socket)
        + "so gaps this small may be noise",
    )


def pinning_doubles(data: Dataset) -> Outcome:
    gains, times = placement.binding_gains(data), placement.phases(data)["logical_rt"]
    before, after = times["8 cores, unbound"], times["8 cores, bound"]
    return Outcome(
        worst(number(2, *gains), number(7.5, before), number(2.2, after)),
        f"throughput {_listed(gains, '.2f', '×')} in one log and two digitised charts; "
        f"mean response time on 8 cores {before:.1f} to {after:.1f} ms",
    )


def pinning_4x(data: Dataset) -> Outcome:
    gains = placement.binding_gains(data)
    return unchecked(
        "the screenshots of that run were not available; the before-and-after pairs that survive "
        f"give {span(gains, '.1f')}× the throughput"
    )


def local_memory_steadier(data: Dataset) -> Outcome:
    runs = placement.services(data)
    local, scattered = runs.loc["8 cores, memory local"], runs.loc["8 cores, memory scattered"]
    peaks = worst(number(14000, local.peak_qps), number(11000, scattered.peak_qps))
    steadier = ordering([local.variation_pct < scattered.variation_pct])
    return Outcome(
        worst(peaks, number((11000, 13000), local.qps), steadier),
        f"peak {local.peak_qps:,.0f} queries/s, mean {local.qps:,.0f}, varying by "
        f"{local.variation_pct:.0f}%; before, peak {scattered.peak_qps:,.0f}, varying by "
        f"{scattered.variation_pct:.0f}%",
    )


def two_8_beat_one_16(data: Dataset) -> Outcome:
    qps = placement.services(data)["qps"]
    both = qps["8 cores, first of two"] + qps["8 cores, second of two"]
    gain = 100 * (both / qps["16 cores on nodes 14-15"] - 1)
    ratio = both / qps["8 cores, memory local"]
    return Outcome(
        worst(percent((40, 50), gain), number(2, ratio)),
        f"{gain:+.0f}% on one 16-core service (with more client threads), "
        f"and {ratio:.2f}× one 8-core service",
    )


def qps_per_core(data: Dataset) -> Outcome:
    logged = _logged_per_core(data)
    stated = data.published["ft2500-qps-per-core"].set_index("binding")["qps_per_core"]
    return Outcome(
        number(1, *logged / stated[logged.index]),
        "{:,.0f} queries/s per core unbound and {:,.0f} bound; ".format(*logged)
        + "the Intel figure has no log",
    )


def ft2500_order_of_magnitude(data: Dataset) -> Outcome:
    intel = data.published["ft2500-qps-per-core"].query("binding.isna()")["qps_per_core"].item()
    unbound, bound = intel / _logged_per_core(data)
    mysql = databases.point_select(data).query("variant.isna() and threads == 1")
    per_ghz = mysql.set_index("machine")["throughput"] / specifications.clocks(data)["lscpu"]
    return Outcome(
        worst(number(10, unbound), ordering([bound > _FAR_BEHIND])),
        f"the service is {unbound:.1f}× slower per core unbound and {bound:.1f}× bound, against an "
        "Intel with no log or stated clock; one MySQL core is "
        f"{per_ghz['intel-8163'] / per_ghz[placement.FT2500]:.1f}× slower per GHz than the 8163",
    )


def shared_socket_ipc(data: Dataset) -> Outcome:
    runs = counters.runs(data).set_index("case")
    shared, own = runs.loc["numa-off-shared-socket"], runs.loc["numa-off-own-socket"]
    return Outcome(
        percent(30, 100 * shared.ipc / own.ipc),
        f"IPC {shared.ipc:.3f} against {own.ipc:.3f}, or {shared.ipc / own.ipc:.0%}; the first is "
        f"doubtful, as its {shared.elapsed_s:.1f} s of counts imply {shared.busy_cpus:.0f} busy "
        "CPUs for a 32-core instance",
    )


def mysql_load_even(data: Dataset) -> Outcome:
    selects = data.published["ft2500-twelve-mysql-instances"].query("metric == 'selects'")["value"]
    return Outcome(
        number(selects.mean(), *selects),
        f"{span(selects, ',.0f')} selects/s per instance, at one instant",
    )


def mysql_rt_under_load(data: Dataset) -> Outcome:
    times = placement.phases(data)["physical_rt"]
    return unchecked(
        "the chart does not show services being added; in it MySQL's response time falls from "
        f"{times['Six services, at first']:.1f} to {times['Six services, later']:.1f} ms "
        "at steady throughput"
    )


def nic_queues(data: Dataset) -> Outcome:
    qps = placement.phases(data)["physical_qps"]
    gain, later = 100 * (qps[["6 queues", "6 queues, later"]] / qps["60 queues"] - 1)
    return Outcome(
        percent(10, gain),
        f"{gain:+.0f}% for five samples of a digitised chart, then {later:+.0f}% for the last four",
    )


def disk_socket(data: Dataset) -> Outcome:
    ipc = counters.runs(data).set_index("case")["ipc"]
    far, near = ipc["log-flush-disk-remote"], ipc["log-flush-disk-local"]
    idle_far, idle_near = ipc["no-flush-disk-remote"], ipc["no-flush-disk-local"]
    return Outcome(
        worst(ordering([far < near]), number(1, idle_far / idle_near)),
        f"IPC {far:.2f} against {near:.2f} when flushing, {idle_far:.2f} against {idle_near:.2f} "
        "when not; the two also differ in host and in core count",
    )


def _one_core(data: Dataset) -> pd.DataFrame:
    """Kunpeng's point selects on one core, with the core's node down and the memory's across."""
    rows = data.published["kunpeng-core-and-memory-node"]
    return rows.pivot_table("qps", "cpu_node", "mem_node")


def _logged_per_core(data: Dataset) -> pd.Series:
    per_core = placement.services(data).eval("qps / cores")
    return per_core[["16 cores, unbound", "8 cores, memory local"]].set_axis(["unbound", "bound"])


def _listed(values: pd.Series, spec: str, unit: str = "") -> str:
    return ", ".join(f"{value:{spec}}{unit}" for value in values)
