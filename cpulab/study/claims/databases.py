"""Claims about MySQL point selects and TPC-C."""

from itertools import pairwise

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import counters, databases
from cpulab.study.claims.verdicts import (
    HOLDS,
    ROUGHLY,
    Outcome,
    number,
    ordering,
    percent,
    unchecked,
    worst,
)
from cpulab.study.results import results
from cpulab.text.numbers import span

_SLIGHT_LOSS = 0.10
_MANY_CORES = 16


def point_select_saturated(data: Dataset) -> Outcome:
    logs = counters.runs(data).query("case == 'mysql-community-32-cores'")
    busy = 100 * logs.set_index("machine")["busy_cpus"] / 32
    return Outcome(
        number(100, *busy),
        f"mysqld kept {busy['hygon-7280']:.0f}% of 32 cores busy on the Hygon 7280 and "
        f"{busy['intel-8163']:.0f}% on the 8163, in two short perf logs that leave out other work",
    )


def ft2500_network_cost(data: Dataset) -> Outcome:
    qps = data.published["ft2500-socket-vs-network"].set_index("transport")["qps"]
    loss = 100 * (1 - qps["network"] / qps["local-socket"])
    return Outcome(percent(15, loss), f"{loss:.1f}% fewer queries a second over the network")


def tpcc_stops_scaling(data: Dataset) -> Outcome:
    cells = databases.tpcc(data).set_index("stack")
    gains = cells.query("cores == 48")["throughput"] / cells.query("cores == 32")["throughput"] - 1
    little = gains < (48 / 32 - 1) / 2  # under half of what the added cores would give
    return Outcome(
        ordering(little),
        f"from 32 to 48 cores tpmC rises {span(gains, '.0%')}; {little.sum()} of {len(gains)} "
        "stacks gain under half of the ideal. Nothing shows that locks are the cause",
    )


def tpcc_8269_column(data: Dataset) -> Outcome:
    per_core = _per_core(databases.tpcc(data).query("machine == 'intel-8269cy'"))
    efficiency = 100 * per_core[48] / per_core[1]
    return unchecked(
        f"no utilisation is printed, and full load is doubtful at {efficiency:.0f}% efficiency on "
        "48 cores; that cell ends in the letter l, which is read as 1"
    )


def tpcc_two_instances(data: Dataset) -> Outcome:
    alone = databases.tpcc(data).query("variant == 'Kylin' and cores == 32")["throughput"].item()
    both = results(data, "tpcc").query("machine == 'hygon-7280'")["value"].sum()
    ratio = both / alone
    return Outcome(number(2, ratio), f"{both:,.0f} tpmC together, {ratio:.2f}× one instance")


def community_catches_xdb(data: Dataset) -> Outcome:
    xdb = _variants(data).query("variant == 'XDB 5.7' and cores == 32").iloc[0]
    return Outcome(
        number(1, xdb.ratio),
        f"XDB gives {xdb.ratio:.2f}× community MySQL on the 8163, "
        f"but with only {xdb.busy_cpus:.0f} of its 32 cores busy",
    )


def xdb_16_beats_4(data: Dataset) -> Outcome:
    per_core = _per_core(databases.point_select(data).query("variant == 'XDB 5.7'"))
    gain = per_core[16] / per_core[4] - 1
    return Outcome(ordering([gain > 0]), f"{gain:+.1%} queries per core, from one run each")


def xdb_beats_community(data: Dataset) -> Outcome:
    xdb = _variants(data).query("variant != 'Kylin'").set_index("variant")["ratio"]
    return Outcome(
        ordering(xdb > 1),
        f"XDB is ahead in {(xdb > 1).sum()} of {len(xdb)} cells: {span(xdb['XDB 5.7'])}× as "
        f"version 5.7 on the 8163, {span(xdb['XDB 8.0'])}× as version 8.0 on Kunpeng",
    )


def mysql8_under_contention(data: Dataset) -> Outcome:
    xdb = _variants(data).query("variant == 'XDB 8.0' and workload == 'TPC-C'")
    ratios = xdb[xdb["cores"] >= _MANY_CORES]["ratio"]
    return Outcome(
        ordering(ratios > 1),
        f"{span(ratios)}× the tpmC of 5.7 on Kunpeng from {_MANY_CORES} cores up; "
        "the 8.0 is also another build (XDB)",
    )


def mysql_ranking(data: Dataset) -> Outcome:
    usual = databases.point_select(data).query("variant.isna() and threads == cores")
    qps = usual.pivot(index="cores", columns="machine", values="throughput").dropna()
    qps["intel"] = qps[["intel-8269cy", "intel-8163"]].max(axis=1)
    ranking = ["intel", "amd-7h12", "hygon-7280", "kunpeng-920", "phytium-ft2500"]
    agrees = pd.concat(qps[ahead] > qps[behind] for ahead, behind in pairwise(ranking))
    shares = [span(qps[machine] / qps["intel"]) for machine in ranking[1:]]
    return Outcome(
        ordering(agrees),
        f"{agrees.sum()} of {len(agrees)} neighbouring pairs are in that order; against the faster "
        "Xeon: EPYC {}×, Hygon {}×, Kunpeng {}×, FT2500 {}×".format(*shares),
    )


def kylin_slightly_slower(data: Dataset) -> Outcome:
    kylin = _variants(data).query("variant == 'Kylin'").set_index("workload")
    loss = 1 - kylin["ratio"]
    return Outcome(
        worst(ordering(loss > 0), HOLDS if loss.max() <= _SLIGHT_LOSS else ROUGHLY),
        f"point selects are {span(loss['point select'], '.0%')} slower and TPC-C "
        f"{span(loss['TPC-C'], '.0%')}; the MySQL versions differ too",
    )


def _per_core(stack: pd.DataFrame) -> pd.Series:
    """One stack's throughput per core, by number of cores, with one thread on each."""
    throughput = stack.query("threads == cores").set_index("cores")["throughput"]
    return throughput / throughput.index


def _variants(data: Dataset) -> pd.DataFrame:
    """The `ratio` of XDB to community MySQL, and of Kylin to CentOS, on the same machine."""
    cells = pd.concat([databases.point_select(data), databases.tpcc(data)])
    keys = ["machine", "workload", "binding"]
    usual = cells[cells["variant"].isna()].set_index(keys)["throughput"].rename("usual")
    return cells.dropna(subset="variant").join(usual, on=keys).eval("ratio = throughput / usual")
