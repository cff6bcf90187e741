"""The study's small benchmarks: primes, bc, openssl, UnixBench and the quoted desktop results."""

import pandas as pd

from cpulab import metrics
from cpulab.data.dataset import Dataset
from cpulab.study import specifications
from cpulab.study.machines import in_order

THREADS = {1: "1 thread", 2: "2 threads on one core"}
OPENSSL_RUNS = {"1-process": "1 process", "32-processes": "32 processes", "all-cpus": "All CPUs"}
OPENSSL_BLOCK_BYTES = 1024  # the largest size at which no machine's rate dips
UNIXBENCH_SCOPES = {
    "1-copy": "1 copy",
    "4-copies": "4 copies",
    "whole-machine": "Whole machine",
}
PRIME_LABELS = {
    "nominal_ghz": "Clock on the label (GHz)",
    "seen_ghz": "Clock in lscpu (GHz)",
    "time_s": "Time, 1 thread (s)",
    "time_s_pair": "Time, 2 threads (s)",
    "smt_gain": "Speed-up from the second thread",
    "ipc": "IPC, 1 thread",
    "ipc_pair": "IPC, 2 threads",
}
BC_LABELS = {
    "time_s": "7^999999, published (s)",
    "logged_s": "7^999999, in the log (s)",
    "ipc": "IPC, published",
    "logged_ipc": "IPC, from the log",
    "flags": "Doubt about the IPC",
    "nominal_ghz": "Clock on the label (GHz)",
    "ghz": "Cycles over time (GHz)",
    "pi_s": "π, published (s)",
}
DATA_TYPES = {
    "integer": "32-bit integer",
    "int64": "64-bit integer",
    "float": "Single precision",
    "double": "Double precision",
}


def prime_times(data: Dataset) -> pd.DataFrame:
    """The published prime times, with `logged_s` where a sysbench log shows the run.

    `os` is kept only where it tells two columns of one machine apart.
    """
    rows = data.published["prime-time"]
    logs = data["sysbench"].query("test == 'cpu'").astype({"machine": "str"})
    logged = logs.groupby(["machine", "threads"])["total_time_s"].median().rename("logged_s")
    has_several = rows.groupby("machine")["os"].transform("nunique") > 1
    rows = rows.assign(os=rows["os"].where(has_several), run=rows["threads"].map(THREADS))
    return in_order(rows.join(logged, on=["machine", "threads"]))


def prime_pairs(data: Dataset) -> pd.DataFrame:
    """One row for each machine and OS: one thread beside an SMT pair, and the pair's `smt_gain`."""
    rows = prime_times(data)
    single, pair = (rows[rows["threads"] == threads] for threads in THREADS)
    pairs = single.merge(pair, on=["machine", "os"], suffixes=("", "_pair"))
    seen_ghz = specifications.servers(data).set_index("machine")["seen_ghz"]
    return pairs.assign(smt_gain=pairs["time_s"] / pairs["time_s_pair"]).join(seen_ghz, "machine")


def bc_runs(data: Dataset) -> pd.DataFrame:
    """The two published bc tables, beside what the perf logs of 7^999999 say.

    `pi_s` is the time for pi. The logs give `logged_s`, `logged_ipc`, `scope` and `busy_cpus`,
    and the clock, `ghz`, where they counted bc alone.
    """
    logs = data.logs.loc[data.logs["workload"] == "bc-power", "path"]
    perf = metrics.perf(data).astype({"machine": "str"})
    perf = perf.loc[perf["source"].isin(logs)]
    perf = perf.rename(columns={"elapsed_s": "logged_s", "ipc": "logged_ipc"})
    pi = data.published["bc-pi"].rename(columns={"time_s": "pi_s"})
    rows = data.published["bc-power"].merge(
        pi[["machine", "nominal_ghz", "pi_s"]], "outer", ["machine", "nominal_ghz"]
    )
    wanted = ["machine", "source", "run", "logged_s", "logged_ipc", "cycles", "scope", "busy_cpus"]
    rows = rows.merge(perf[wanted], "left", "machine")
    rows["ghz"] = (rows["cycles"] / rows["time_s"] / 1e9).where(rows["scope"] == "command")
    return in_order(rows).reset_index(drop=True)


def openssl(data: Dataset) -> pd.DataFrame:
    """The logged AES rates, with the published cell and the `speedup` over one process."""
    keys = ["machine", "config", "block_bytes"]
    rows = data["openssl_speed"].astype({"machine": "str", "config": "str"})
    published = data.published["openssl-aes-256-ige"].rename(columns={"kb_per_s": "published"})
    rows = published.merge(rows[[*keys, "source", "kb_per_s"]], "left", keys)
    single = rows[rows["processes"] == 1].set_index(["machine", "block_bytes"])["kb_per_s"]
    rows = rows.join(single.rename("single"), on=["machine", "block_bytes"])
    return rows.assign(
        run=rows["config"].map(OPENSSL_RUNS),
        block=rows["block_bytes"].map("{:,} bytes".format),
        mb_per_s=rows["kb_per_s"] / 1000,
        speedup=rows["kb_per_s"] / rows["single"],
    )


def unixbench(data: Dataset) -> pd.DataFrame:
    """The UnixBench table, with each percentage of the Xeon's score `recomputed_pct`.

    The article gives no whole-machine score. Its percentages are those of the 4-copy score times
    the logical CPUs, so that product stands in for one.
    """
    rows = data.published["unixbench"]
    four_copies = rows[rows["copies"] == 4].set_index("machine")["index"]
    score = rows["index"].fillna(rows["machine"].map(four_copies) * rows["logical_cpus"])
    baseline = score.where(rows["machine"] == "intel-4114").groupby(rows["scope"]).transform("max")
    return rows.assign(
        recomputed_pct=100 * score / baseline, run=rows["scope"].map(UNIXBENCH_SCOPES)
    )


def unixbench_table(data: Dataset) -> pd.DataFrame:
    """The scores and their recomputed percentages, with machines across."""
    rows = unixbench(data)
    scores = rows.dropna(subset="index")
    parts = [
        rows.drop_duplicates("machine").assign(row="Logical CPUs", value=rows["logical_cpus"]),
        scores.assign(row=scores["run"] + ": index", value=scores["index"]),
        rows.assign(row=rows["run"] + ": % of the Xeon", value=rows["recomputed_pct"].round()),
    ]
    return data.across(pd.concat(parts), "value", rows="row").rename_axis(None)


def desktop_cache_latency(data: Dataset) -> pd.DataFrame:
    """The quoted cache latencies, with each `latency` in words, such as "40 cycles + 80 ns"."""
    rows = data.published["loongson-cache-latency"]
    low, high = rows["min_cycles"].astype("str"), rows["max_cycles"].astype("str")
    cycles = low.where(low == high, low + "–" + high) + " cycles"
    wait = (" + " + rows["plus_ns"].astype("str") + " ns").where(rows["plus_ns"] > 0, "")
    return rows.assign(Level=rows["level"].str.capitalize(), latency=cycles + wait)


def desktop_operations(data: Dataset) -> pd.DataFrame:
    """The quoted lat_ops results, each with a `doubt` if it is too short to be a real operation."""
    rows = data.published["loongson-lat-ops"]
    is_impossible = rows["latency_ns"] < 0.1  # a cycle at 10 GHz
    return rows.assign(
        kind=rows["data_type"].map(DATA_TYPES),
        Operation=rows["data_type"].map(DATA_TYPES) + " " + rows["operation"],
        doubt=pd.Series("far below one cycle", rows.index).where(is_impossible),
    )


def desktop_curves(data: Dataset) -> pd.DataFrame:
    """The digitised lat_mem_rd curves, null where another curve hid the point in the image."""
    rows = data.published["loongson-lat-mem-rd"].set_index(["machine", "size_mib"])
    every_point = pd.MultiIndex.from_product([rows.index.unique(0), rows.index.levels[1]])
    return rows.reindex(every_point).reset_index()
