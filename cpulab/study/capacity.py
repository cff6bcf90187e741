"""The evidence on capacity = clock × cores × issue width × SMT factor."""

import pandas as pd

from cpulab import models
from cpulab.data.dataset import Dataset
from cpulab.study.machines import in_order

OPENSSL_BLOCK = 1024


def on_paper(data: Dataset) -> pd.DataFrame:
    """The article's two servers, with the `capacity` that its formula gives them."""
    servers = data.published["arm-vs-x86-formula"].set_index("machine")
    servers["threads_per_core"] = (servers["threads"] / servers["cores"]).fillna(1)
    terms = ("nominal_ghz", "cores", "instructions_per_cycle", "threads_per_core")
    return servers.assign(capacity=models.capacity(*(servers[term] for term in terms)))


def paper_ratio(data: Dataset, intel_width: float | None = None) -> float:
    """The ARM server's capacity over the Xeon's, optionally with another width for the Xeon."""
    servers = on_paper(data)
    arm, xeon = servers.loc["taishan-64-core"], servers.loc["intel-8163"]
    width = intel_width or xeon["instructions_per_cycle"]
    return arm["capacity"] / models.capacity(
        xeon["nominal_ghz"], xeon["cores"], width, xeon["threads_per_core"]
    )


def intel_widths(data: Dataset) -> list[int]:
    """The two issue widths that the articles give the same Xeon."""
    return sorted(
        int(width) for width in data.machines.loc["intel-8163", ["peak_ipc", "issue_width"]]
    )


def smt_pairs(data: Dataset) -> pd.DataFrame:
    """Every measured SMT factor, with the IPC per thread alone and in a pair."""
    primes = data.published["prime-time"].eval("rate = 1 / time_s").assign(database_build=None)
    workloads = {
        "primes": primes,
        "point select": data.published["mysql-point-select"].eval("rate = qps"),
        "TPC-C": data.published["mysql-tpcc"].eval("rate = tpmc").assign(ipc=float("nan")),
    }
    runs = pd.concat(in_order(rows).assign(workload=name) for name, rows in workloads.items())
    runs["variant"] = _variant(runs)
    keys = ["workload", "machine", "variant"]
    ipc = models.smt_factor(runs, "ipc", by=keys)
    ipc = ipc.rename(columns={"single": "ipc_alone", "together": "ipc_paired"})
    return models.smt_factor(runs, "rate", by=keys).merge(
        ipc[[*keys, "ipc_alone", "ipc_paired"]], on=keys, how="left"
    )


def _variant(runs: pd.DataFrame) -> pd.Series:
    """What sets a row apart from its machine's usual set-up, if anything."""
    xdb = runs["database_build"].astype("str").str.startswith("XDB")
    return (
        pd.Series(None, runs.index, dtype="str")
        .mask(runs["os"] == "Kylin", "Kylin")
        .mask(xdb, "XDB")
    )


def cases(data: Dataset, intel_width: float) -> dict[str, pd.DataFrame]:
    """The results that can test the formula, each ready for `models.fit_capacity`."""
    openssl = data["openssl_speed"].query(
        f"config == 'all-cpus' and block_bytes == {OPENSSL_BLOCK}"
    )
    select, tpcc = (usual(data, name) for name in ("mysql-point-select", "mysql-tpcc"))
    machines = data.machines
    whole = openssl.astype({"machine": "str"}).join(machines, on="machine")
    whole = whole.assign(
        throughput=whole["kb_per_s"], cores=whole["sockets"] * whole["cores_per_socket"]
    )
    found = {
        "openssl, whole machine": whole.assign(threads=whole["cores"] * whole["smt"]),
        "point select, one core": select.query("cores == 1").drop_duplicates(
            "machine", keep="last"
        ),
        "point select, 32 cores": select.query("cores == 32"),
        "TPC-C, one core": tpcc.query("cores == 1").drop_duplicates("machine", keep="last"),
        "primes, one thread": data.published["prime-events"].eval("throughput = events"),
    }
    widths = _widths(data, intel_width)
    return {
        name: in_order(rows[["machine", "throughput", "cores"]]).assign(
            ghz=rows["machine"].map(machines["nominal_ghz"]),
            issue_width=rows["machine"].map(widths),
            threads_per_core=rows["threads"] / rows["cores"],
        )
        for name, rows in found.items()
    }


def every_fit(data: Dataset) -> pd.DataFrame:
    """The summary of a fit for each case and each of the Xeon's widths."""
    summaries = [
        {"case": name, "intel_width": width, **models.fit_capacity(rows).summary()}
        for width in intel_widths(data)
        for name, rows in cases(data, width).items()
    ]
    return pd.DataFrame(summaries)


def usual(data: Dataset, table: str) -> pd.DataFrame:
    """A MySQL table's `throughput` in each machine's usual set-up."""
    rows = data.published[table].rename(columns={"qps": "throughput", "tpmc": "throughput"})
    return rows[_variant(rows).isna()].dropna(subset="throughput")


def _widths(data: Dataset, intel_width: float) -> pd.Series:
    """The articles give one width for each vendor, whose other CPUs are assumed to share it."""
    machines = data.machines
    stated = machines["issue_width"].fillna(machines["peak_ipc"])
    widths = stated.fillna(stated.groupby(machines["vendor"]).transform("first"))
    return widths.mask(machines["vendor"] == "Intel", intel_width)
