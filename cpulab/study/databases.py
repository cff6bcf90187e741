"""MySQL point selects and TPC-C by cores, operating system and build.

A stack is one column of a published table: a machine with its operating system and MySQL build.
"""

import pandas as pd

from cpulab import models
from cpulab.data.dataset import Dataset
from cpulab.study import counters
from cpulab.study.machines import in_order

STACK = ["machine", "variant"]


def point_select(data: Dataset) -> pd.DataFrame:
    """The point-select table, with queries a second as `throughput`."""
    return _cells(data.published["mysql-point-select"], "qps").assign(workload="point select")


def tpcc(data: Dataset) -> pd.DataFrame:
    """The TPC-C table, with new orders a minute as `throughput`."""
    return _cells(data.published["mysql-tpcc"], "tpmc").assign(workload="TPC-C")


def _cells(table: pd.DataFrame, throughput: str) -> pd.DataFrame:
    """Add `variant` (null for a machine's usual stack), `binding` and `busy_cpus`.

    The author prints a utilisation only where the CPUs were not saturated. Of a range, the
    middle is taken.
    """
    cells = in_order(table.dropna(subset=throughput)).reset_index(drop=True)
    build = cells["database_build"].where(cells["database_build"].str.startswith("XDB"))
    utilisation = cells[["cpu_util_min_pct", "cpu_util_max_pct"]].astype(float).mean(axis=1)
    binding = (cells["cores"].astype("str") + " cores").replace("1 cores", "1 core")
    cells = cells.assign(
        throughput=cells[throughput].astype(float),
        variant=build.fillna(cells["os"].where(cells["os"] == "Kylin")),
        binding=binding.mask(cells["threads"] > cells["cores"], "1 core, 2 threads"),
        busy_stated=utilisation.notna(),
        busy_cpus=(utilisation / 100).fillna(cells["threads"].astype(float)),
    )
    return in_order(cells.sort_values("variant", na_position="first", kind="stable"))


def by_cores(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells without SMT, with throughput per bound core and per busy CPU against one core's."""
    rows = cells[cells["threads"] == cells["cores"]]
    one_core = rows["throughput"].where(rows["cores"] == 1)
    speedup = rows["throughput"] / one_core.groupby(_series_of(rows)).transform("first")
    return rows.assign(
        efficiency_pct=100 * speedup / rows["cores"],
        busy_efficiency_pct=100 * speedup / rows["busy_cpus"],
    )


def _series_of(cells: pd.DataFrame) -> pd.Series:
    return cells.groupby([*STACK, "workload"], dropna=False, sort=False).ngroup()


def by_binding(data: Dataset, cells: pd.DataFrame, value: str) -> pd.DataFrame:
    """One `value` as the article lays it out: cores down, stacks across."""
    table = data.across(cells, value, rows="binding", columns=STACK)
    return table.loc[cells.sort_values("threads")["binding"].unique()].rename_axis("mysqld on")


def tpcc_efficiency(data: Dataset) -> pd.DataFrame:
    """TPC-C's `efficiency_pct` by each `divisor`. The 8269CY's load was not recorded."""
    rows = by_cores(tpcc(data))
    recorded = rows[rows["busy_stated"].groupby(_series_of(rows)).transform("any")]
    busy = recorded.assign(efficiency_pct=recorded["busy_efficiency_pct"], divisor="Per busy CPU")
    return pd.concat([rows.assign(divisor="Per bound core"), busy], ignore_index=True)


def fits(data: Dataset, cells: pd.DataFrame, law: str) -> dict[str, models.ScalingFit]:
    """A fit of `law` to each stack, by the stack's name."""
    named = cells.assign(stack=stack_names(data, cells))
    return {
        str(name): models.fit_scaling(rows, "throughput", law=law)
        for name, rows in named.groupby("stack", sort=False)
    }


def stack_names(data: Dataset, cells: pd.DataFrame) -> pd.Series:
    """Such as "Hygon 7280, Kylin"."""
    return cells["machine"].map(data.names) + (", " + cells["variant"]).fillna("")


def summaries(fitted: dict[str, models.ScalingFit]) -> pd.DataFrame:
    """A row for each fit."""
    rows = pd.DataFrame({name: fit.summary() for name, fit in fitted.items()}).T
    headings = {"LOO, amdahl": "LOO, Amdahl", "peak cores": "Peak (cores)"}
    return rows.rename(columns=headings).rename_axis("Stack")


def residuals(fitted: dict[str, models.ScalingFit]) -> pd.DataFrame:
    """Observed against fitted in percent, with cores down and stacks across."""
    columns = {name: fit.rows.set_index("cores")["residual_pct"] for name, fit in fitted.items()}
    return pd.DataFrame(columns).sort_index().rename_axis("Cores")


def curves(fitted: dict[str, models.ScalingFit]) -> pd.DataFrame:
    """The fitted curves, with the columns `stack`, `cores` and `throughput`."""
    drawn = pd.concat(fit.curve().assign(stack=name) for name, fit in fitted.items())
    return drawn.rename(columns={"observed": "throughput"})


def instructions_per_query(data: Dataset) -> pd.DataFrame:
    """Clock × IPC / throughput on one core, at the clock that lscpu showed, else at the label."""
    rows = point_select(data).query("threads == 1")
    rows["ghz"] = [_observed_ghz(data, machine) for machine in rows["machine"]]
    return rows.assign(instructions=1e9 * rows["ghz"] * rows["ipc"] / rows["throughput"])


def _observed_ghz(data: Dataset, machine: str) -> float:
    topology = data.topology(machine)
    if topology and topology.mhz:
        return topology.mhz / 1000
    return float(data.machines["nominal_ghz"][machine])


def predicted_from_ipc(data: Dataset) -> pd.DataFrame:
    """Point selects on 4, 16 and 32 cores against one core's rate × busy CPUs, as ratios.

    `without_ipc` is observed over that product; `with_ipc` also scales it by the change in IPC.
    """
    rows = by_cores(point_select(data))
    one_core = rows["ipc"].where(rows["cores"] == 1).groupby(_series_of(rows)).transform("first")
    rows["without_ipc"] = rows["busy_efficiency_pct"] / 100
    rows["with_ipc"] = rows["without_ipc"] * one_core / rows["ipc"]
    return rows[rows["cores"].isin([4, 16, 32])]


def variants(data: Dataset) -> pd.DataFrame:
    """The `ratio` of XDB to community MySQL, and of Kylin to CentOS, on the same machine."""
    cells = both_workloads(data)
    keys = ["machine", "workload", "cores", "threads"]
    usual = cells[cells["variant"].isna()][[*keys, "throughput"]]
    pairs = cells.dropna(subset="variant").merge(usual, on=keys, suffixes=("", "_usual"))
    return in_order(pairs.assign(ratio=pairs["throughput"] / pairs["throughput_usual"]))


def both_workloads(data: Dataset) -> pd.DataFrame:
    """The cells of both tables, told apart by `workload`."""
    return pd.concat([point_select(data), tpcc(data)], ignore_index=True)


def logged_at_32_cores(data: Dataset) -> pd.DataFrame:
    """The two perf logs of community MySQL, with the point-select table's `published_ipc`."""
    cells = point_select(data).query("cores == 32 and variant.isna()")
    published = cells[["machine", "cores", "ipc"]].rename(columns={"ipc": "published_ipc"})
    logs = counters.runs(data).query("case == 'mysql-community-32-cores'").merge(published)
    return logs.assign(busy_pct=100 * logs["busy_cpus"] / logs["cores"])


def two_instances(data: Dataset) -> pd.DataFrame:
    """TPC-C on the Hygon 7280 under Kylin: one 32-core instance, then two at once."""
    alone = tpcc(data).query("variant == 'Kylin' and cores == 32")["throughput"].item()
    logs = data["tpcc"].query("machine == 'hygon-7280'")
    first, second = logs["tpmc"]
    rates = {
        "One instance": alone,
        "First of two": first,
        "Second of two": second,
        "Both together": first + second,
    }
    rows = pd.DataFrame({"name": list(rates), "tpmc": list(rates.values())})
    return rows.assign(machine="hygon-7280", ratio=rows["tpmc"] / alone)


def transports(data: Dataset) -> pd.DataFrame:
    """The FT2500's point selects by transport, with the `ratio` to the local socket's."""
    rows = data.published["ft2500-socket-vs-network"].set_index("transport")
    names = {"local-socket": "Unix socket", "network": "Network"}
    return rows.assign(name=rows.index.map(names), ratio=rows["qps"] / rows["qps"]["local-socket"])
