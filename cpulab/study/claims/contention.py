"""Claims of the Hygon contention case, and about scaling by threads."""

from cpulab.data.dataset import Dataset
from cpulab.study import contention
from cpulab.study.claims.verdicts import UNCHECKED, Claim, Claims, number, ordering, percent
from cpulab.study.contention import HOSTS, HYGON


def fleet(data: Dataset) -> Claims:
    loads = data.published["hygon-contention"].set_index("load")
    asked = loads.eval("service_nodes * threads_per_node").max()
    cores, cpus = HOSTS * data.machines.loc[HYGON, ["cores", "vcpus"]]
    yield Claim("fleet-has-spare-cores", ordering([asked <= cores])).because(
        f"{asked} threads on {cores} physical cores ({cpus} logical CPUs); "
        "the article starts from this premise and overturns it itself"
    )

    ipcs = data.published["hygon-contention-ipc"].groupby("load")["ipc"].mean()
    ipc, qps = (values["all-nodes"] / values["one-node"] for values in (ipcs, loads.qps_per_node))
    yield Claim("fleet-ipc-halves", number(0.5, ipc, qps)).because(
        f"mean IPC {ipc:.2f}× and throughput {qps:.2f}×, from the text; the IPC is system-wide"
    )

    best = data.published["hygon-binding-strategies"]["qps"].max()
    yield Claim("hygon-tuning", written=UNCHECKED).because(
        f"round figures with no log or screenshot; the best binding gives {best:,} queries/s, "
        f"but the article opens with {loads.qps_per_node.max():,} for the default one"
    )


def scaling(data: Dataset) -> Claims:
    primes = data["sysbench"].query("machine == 'intel-8269cy'").sort_values("threads")
    single, pair = primes["events"] / primes["total_time_s"]
    yield Claim("intel-prime-linear", number(2, pair / single)).because(
        f"a second thread gives one core {pair / single:.2f}×; "
        "the whole-machine chart was not available"
    )

    openssl = contention.openssl(data)
    hygon, intel = openssl["per_doubling"][[HYGON, "intel-8269cy"]]
    yield Claim("openssl-doubling", number(1.8, hygon, intel)).because(
        f"{hygon:.2f}× per doubling on Hygon and {intel:.2f}× on Intel, from 1 to 32 processes "
        "in another article's logs"
    )

    hygon, intel = openssl["smt_factor"][[HYGON, "intel-8269cy"]]
    yield Claim("openssl-smt", number(1.4, intel), number(1.2, hygon)).because(
        f"about {intel:.2f}× on Intel and {hygon:.2f}× on Hygon, in another article's logs, "
        "whose process counts are inferred"
    )

    speedup = openssl["whole_machine"]["kunpeng-920"]
    yield Claim("kunpeng-openssl-linear", number(96, speedup)).because(
        f"{speedup:.1f}× one process, in another article's logs"
    )

    steps = data.published["thread-scaling"].query("workload == 'mysql-oltp-read-only'")
    gain = 100 * (steps.query("to_threads == 20")["speedup"].item() - 1)
    yield Claim("oltp-doubling", percent(80, gain)).because(
        f"{gain:+.0f}% from 10 to 20 threads, by the article's own account"
    )
