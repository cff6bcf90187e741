"""Claims about where threads, memory, interrupts and disks were placed."""

from cpulab.data.dataset import Dataset
from cpulab.study import counters, placement, single_core, specifications
from cpulab.study.claims.verdicts import UNCHECKED, Claim, Claims, number, ordering, percent
from cpulab.text.numbers import span

_SLIGHT_PCT = 10
_FAR_BEHIND = 2  # times slower


def kunpeng(data: Dataset) -> Claims:
    runs = data.published["kunpeng-numa-tpcc"].set_index("config")
    ipc = counters.runs(data).set_index("case")["ipc"][runs.index]
    loss = 100 * (1 - runs["tpmc"]["cross-node"] / runs["tpmc"]["rebound-restarted"])
    yield Claim("kunpeng-cross-numa", percent(10, loss), number(1, *ipc / runs["ipc"])).because(
        f"{loss:.1f}% less tpmC on 24 cores of DRDS; "
        "IPC {:.3f}, {:.3f}, {:.3f} in the logs".format(*ipc)
    )

    moves = data.published["kunpeng-core-and-memory-node"]
    single = moves.pivot_table("qps", "cpu_node", "mem_node")
    many = data.published["kunpeng-nic-interrupts"].query("irq_node == 0").set_index("cpu_node").qps
    kept = [*single.loc[[2, 3]].mean() / single.loc[[0, 1]].mean(), many[3] / many[0]]
    losses = [100 * (1 - share) for share in kept]
    yield Claim("kunpeng-nic-distance", percent(20, *losses)).because(
        "one core loses {:.0f}% of its queries with memory on node 0 and {:.0f}% with it on "
        "node 3; 24 cores lose {:.0f}%".format(*losses)
    )

    on_first_socket = single.index < 2
    costs = 100 * (1 - (single[3] / single[0]).where(on_first_socket, single[0] / single[3]))
    yield Claim("kunpeng-memory-placement", ordering(costs.abs() < _SLIGHT_PCT)).because(
        f"memory on the other socket costs {costs.min():.1f}% to {costs.max():.1f}% of queries"
    )

    qps = data.published["kunpeng-binary-page-cache"].set_index("binary_node")["qps"]
    change = qps / qps[0] - 1
    yield Claim("kunpeng-binary-placement", ordering(change[[2, 3]] > change[1])).because(
        f"queries change by {change[1]:+.1%} on the neighbouring die and by {change[2]:+.1%} and "
        f"{change[3]:+.1%} on the other socket; single runs, so gaps this small may be noise"
    )


def binding(data: Dataset) -> Claims:
    gains = placement.binding_gains(data)
    before, after = placement.phases(data)["logical_rt"][["8 cores, unbound", "8 cores, bound"]]
    times = number(7.5, before), number(2.2, after)
    yield Claim("pinning-doubles", number(2, *gains), *times).because(
        "throughput {:.2f}×, {:.2f}×, {:.2f}× in one log and two digitised charts; "
        f"mean response time on 8 cores {before:.1f} to {after:.1f} ms".format(*gains)
    )
    yield Claim("pinning-4x", written=UNCHECKED).because(
        "the screenshots of that run were not available; the before-and-after pairs that survive "
        f"give {span(gains, '.1f')}× the throughput"
    )


def services(data: Dataset) -> Claims:
    runs = placement.services(data)
    local, scattered = runs.loc["8 cores, memory local"], runs.loc["8 cores, memory scattered"]
    peaks = number(14000, local.peak_qps), number(11000, scattered.peak_qps)
    mean = number((11000, 13000), local.qps)
    is_steadier = ordering([local.variation_pct < scattered.variation_pct])
    yield Claim("local-memory-steadier", *peaks, mean, is_steadier).because(
        f"peak {local.peak_qps:,.0f} queries/s, mean {local.qps:,.0f}, varying by "
        f"{local.variation_pct:.0f}%; before, peak {scattered.peak_qps:,.0f}, varying by "
        f"{scattered.variation_pct:.0f}%"
    )

    both = runs.qps["8 cores, first of two"] + runs.qps["8 cores, second of two"]
    gain, ratio = 100 * (both / runs.qps["16 cores on nodes 14-15"] - 1), both / local.qps
    yield Claim("two-8-beat-one-16", percent((40, 50), gain), number(2, ratio)).because(
        f"{gain:+.0f}% on one 16-core service (with more client threads), "
        f"and {ratio:.2f}× one 8-core service"
    )

    logged = runs.eval("qps / cores")[["16 cores, unbound", "8 cores, memory local"]].to_numpy()
    stated = data.published["ft2500-qps-per-core"].set_index("binding")["qps_per_core"]
    yield Claim("qps-per-core", number(1, *logged / stated[["unbound", "bound"]])).because(
        f"{logged[0]:,.0f} queries/s per core unbound and {logged[1]:,.0f} bound; "
        "the Intel figure has no log"
    )

    unbound, bound = stated[stated.index.isna()].item() / logged
    mysql = single_core.runs(data).loc["point select"].query("variant.isna()")
    per_ghz = mysql["throughput"] / specifications.clocks(data)["lscpu"]
    is_far_behind = ordering([bound > _FAR_BEHIND])
    yield Claim("ft2500-order-of-magnitude", number(10, unbound), is_far_behind).because(
        f"the service is {unbound:.1f}× slower per core unbound and {bound:.1f}× bound, against an "
        "Intel with no log or stated clock; one MySQL core is "
        f"{per_ghz['intel-8163'] / per_ghz[placement.FT2500]:.1f}× slower per GHz than the 8163"
    )


def mysql_hosts(data: Dataset) -> Claims:
    runs, phases = counters.runs(data).set_index("case"), placement.phases(data)
    shared, alone = runs.loc["numa-off-shared-socket"], runs.loc["numa-off-own-socket"]
    yield Claim("shared-socket-ipc", percent(30, 100 * shared.ipc / alone.ipc)).because(
        f"IPC {shared.ipc:.3f} against {alone.ipc:.3f}, or {shared.ipc / alone.ipc:.0%}; the first "
        f"is doubtful, as its {shared.elapsed_s:.1f} s of counts imply {shared.busy_cpus:.0f} busy "
        "CPUs for a 32-core instance"
    )

    selects = data.published["ft2500-twelve-mysql-instances"].query("metric == 'selects'")["value"]
    yield Claim("mysql-load-even", number(selects.mean(), *selects)).because(
        f"{span(selects, ',.0f')} selects/s per instance, at one instant"
    )

    first, later = phases["physical_rt"][["Six services, at first", "Six services, later"]]
    yield Claim("mysql-rt-under-load", written=UNCHECKED).because(
        "the chart does not show services being added; in it MySQL's response time falls from "
        f"{first:.1f} to {later:.1f} ms at steady throughput"
    )

    qps = phases["physical_qps"]
    gain, later = 100 * (qps[["6 queues", "6 queues, later"]] / qps["60 queues"] - 1)
    yield Claim("nic-queues", percent(10, gain)).because(
        f"{gain:+.0f}% for five samples of a digitised chart, then {later:+.0f}% for the last four"
    )

    far, near = runs["ipc"][["log-flush-disk-remote", "log-flush-disk-local"]]
    idle_far, idle_near = runs["ipc"][["no-flush-disk-remote", "no-flush-disk-local"]]
    yield Claim("disk-socket", ordering([far < near]), number(1, idle_far / idle_near)).because(
        f"IPC {far:.2f} against {near:.2f} when flushing, {idle_far:.2f} against {idle_near:.2f} "
        "when not; the two also differ in host and in core count"
    )
