"""The four machines behind performance = k × clock / RT, under each meaning of RT."""

import pandas as pd

from cpulab import models
from cpulab.data.dataset import Dataset
from cpulab.study.machines import in_order
from cpulab.study.timing import with_clocks

RT = {
    "stream_min": "stream, best",
    "stream_max": "stream, worst",
    "stream_mid": "stream, midpoint",
    "latency_local": "lat_mem_rd, local",
    "latency_mean": "lat_mem_rd, mean of nodes",
    "latency_max": "lat_mem_rd, worst",
}
CLOCKS = {"label_ghz": "labelled clock", "observed_ghz": "lscpu's clock"}


def one_core(data: Dataset, table: str = "mysql-point-select") -> pd.DataFrame:
    """Each machine that has a one-core result and response times, with a column for each RT.

    Where a machine has several builds, this is community MySQL on the faster OS. `logged_max` is
    the worst stream result in the logs, which is not always the published one.
    """
    results = data.published[table].query("threads == 1")
    results = results.rename(columns={"qps": "performance", "tpmc": "performance"})
    results = results[~results["database_build"].str.startswith("XDB") & (results["os"] != "Kylin")]
    stream = data.published["stream-summary"].pivot(
        index="machine", columns="case", values="copy_ns_per_iteration"
    )
    latency = (
        data.published["lat-mem-rd-64m"].query("config.isna()").groupby("machine")["latency_ns"]
    )
    logged = data["stream"].query("kernel == 'copy' and config.isna()").astype({"machine": "str"})
    times = pd.DataFrame(
        {
            "stream_min": stream["best"],
            "stream_max": stream["worst"],
            "stream_mid": stream.mean(axis=1),
            "latency_local": latency.min(),
            "latency_mean": latency.mean(),
            "latency_max": latency.max(),
            "logged_max": logged.groupby("machine")["ns_per_iteration"].max(),
        }
    )
    machines = results[["machine", "performance"]].join(times, on="machine").dropna(subset=list(RT))
    return with_clocks(data, in_order(machines)).reset_index(drop=True)


def reference_fit(machines: pd.DataFrame, rt: str = "stream_max") -> models.ProductFit:
    """The worst stream result and the labelled clock: both as the article prints them."""
    return models.fit_latency(machines, ghz="label_ghz", rt=rt)


def every_fit(machines: pd.DataFrame) -> pd.DataFrame:
    """The summary of a fit for each meaning of RT and of the clock."""
    summaries = [
        {
            "RT": rt_name,
            "clock": clock_name,
            **models.fit_latency(machines, ghz=ghz, rt=rt).summary(),
        }
        for rt, rt_name in RT.items()
        for ghz, clock_name in CLOCKS.items()
    ]
    return pd.DataFrame(summaries)


def sensitivity(data: Dataset) -> pd.DataFrame:
    """The reference fit under other reasonable choices, and on other workloads."""
    machines = one_core(data)
    kylin = data.published["mysql-point-select"].query("threads == 1 and os == 'Kylin'")
    on_kylin = machines["machine"].map(kylin.set_index("machine")["qps"])
    primes = data.published["prime-events"].set_index("machine")["events"]
    on_primes = machines.assign(performance=machines["machine"].map(primes))
    fits = {
        "as published": reference_fit(machines),
        "worst RT from the logs": reference_fit(machines, "logged_max"),
        "without the FT2500": reference_fit(machines.query("machine != 'phytium-ft2500'")),
        "Hygon on Kylin": reference_fit(
            machines.assign(performance=on_kylin.fillna(machines["performance"]))
        ),
        "TPC-C instead": reference_fit(one_core(data, "mysql-tpcc")),
        "primes instead": reference_fit(on_primes),
    }
    return pd.DataFrame({name: fit.summary() for name, fit in fits.items()}).T
