"""Claims of the Hygon contention case, and about scaling by threads."""

from cpulab.data.dataset import Dataset
from cpulab.study import contention, specifications
from cpulab.study.claims.verdicts import Outcome, number, ordering, percent, unchecked, worst
from cpulab.study.results import results


def fleet_has_spare_cores(data: Dataset) -> Outcome:
    asked = data.published["hygon-contention"].eval("service_nodes * threads_per_node").max()
    host = specifications.topology(data, contention.HYGON)
    cores, cpus = (contention.HOSTS * (count or 0) for count in (host.cores, host.logical_cpus))
    return Outcome(
        ordering([asked <= cores]),
        f"{asked} threads on {cores} physical cores ({cpus} logical CPUs); "
        "the article starts from this premise and overturns it itself",
    )


def fleet_ipc_halves(data: Dataset) -> Outcome:
    loads = data.published["hygon-contention-ipc"].merge(
        data.published["hygon-contention"], on="load"
    )
    loads = loads.groupby("load")[["ipc", "qps_per_node"]].mean()
    ipc, qps = loads.loc["all-nodes"] / loads.loc["one-node"]
    return Outcome(
        number(0.5, ipc, qps),
        f"mean IPC {ipc:.2f}× and throughput {qps:.2f}×, from the text; the IPC is system-wide",
    )


def hygon_tuning(data: Dataset) -> Outcome:
    best = data.published["hygon-binding-strategies"]["qps"].max()
    alone = data.published["hygon-contention"]["qps_per_node"].max()
    return unchecked(
        f"round figures with no log or screenshot; the best binding gives {best:,} queries/s, "
        f"but the article opens with {alone:,} for the default one"
    )


def intel_prime_linear(data: Dataset) -> Outcome:
    rates = results(data, "sysbench").query("machine == 'intel-8269cy'")
    single, pair = rates.sort_values("threads")["value"]
    factor = pair / single
    return Outcome(
        number(2, factor),
        f"a second thread gives one core {factor:.2f}×; the whole-machine chart was not available",
    )


def openssl_doubling(data: Dataset) -> Outcome:
    hygon, intel = contention.openssl(data)["per_doubling"][[contention.HYGON, "intel-8269cy"]]
    return Outcome(
        number(1.8, hygon, intel),
        f"{hygon:.2f}× per doubling on Hygon and {intel:.2f}× on Intel, from 1 to 32 processes "
        "in another article's logs",
    )


def openssl_smt(data: Dataset) -> Outcome:
    hygon, intel = contention.openssl(data)["smt_factor"][[contention.HYGON, "intel-8269cy"]]
    return Outcome(
        worst(number(1.4, intel), number(1.2, hygon)),
        f"about {intel:.2f}× on Intel and {hygon:.2f}× on Hygon, in another article's logs, "
        "whose process counts are inferred",
    )


def kunpeng_openssl_linear(data: Dataset) -> Outcome:
    speedup = contention.openssl(data)["whole_machine"]["kunpeng-920"]
    return Outcome(number(96, speedup), f"{speedup:.1f}× one process, in another article's logs")


def oltp_doubling(data: Dataset) -> Outcome:
    steps = data.published["thread-scaling"].query("workload == 'mysql-oltp-read-only'")
    gain = 100 * (steps.query("to_threads == 20")["speedup"].item() - 1)
    return Outcome(
        percent(80, gain), f"{gain:+.0f}% from 10 to 20 threads, by the article's own account"
    )
