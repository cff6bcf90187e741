"""Claims about MySQL point selects and TPC-C."""

from itertools import pairwise

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import counters, databases
from cpulab.study.claims.verdicts import UNCHECKED, Claim, Claims, caveat, number, ordering, percent
from cpulab.text.numbers import span

_SLIGHT_LOSS = 0.10
_MANY_CORES = 16


def load_and_network(data: Dataset) -> Claims:
    logs = counters.runs(data).query("case == 'mysql-community-32-cores'")
    busy = 100 * logs.set_index("machine")["busy_cpus"] / 32
    yield Claim("point-select-saturated", number(100, *busy)).because(
        f"mysqld kept {busy['hygon-7280']:.0f}% of 32 cores busy on the Hygon 7280 and "
        f"{busy['intel-8163']:.0f}% on the 8163, in two short perf logs that leave out other work"
    )

    qps = data.published["ft2500-socket-vs-network"].set_index("transport")["qps"]
    loss = 100 * (1 - qps["network"] / qps["local-socket"])
    yield Claim("ft2500-network-cost", percent(15, loss)).because(
        f"{loss:.1f}% fewer queries a second over the network"
    )


def tpcc(data: Dataset) -> Claims:
    cells = databases.tpcc(data).query("threads == cores")
    tpmc = cells.pivot_table("throughput", ["machine", "os", "database_build"], "cores")
    gains = tpmc[48] / tpmc[32] - 1
    little = gains < (48 / 32 - 1) / 2  # under half of what the added cores would give
    yield Claim("tpcc-stops-scaling", ordering(little)).because(
        f"from 32 to 48 cores tpmC rises {span(gains, '.0%')}; {little.sum()} of {len(gains)} "
        "stacks gain under half of the ideal. Nothing shows that locks are the cause"
    )

    efficiency = (tpmc[48] / 48 / tpmc[1])["intel-8269cy"].item()
    yield Claim("tpcc-8269-column", written=UNCHECKED).because(
        f"no utilisation is printed, and full load is doubtful at {efficiency:.0%} efficiency on "
        "48 cores; that cell ends in the letter l, which is read as 1"
    )

    both = data["tpcc"].query("machine == 'hygon-7280'")["tpmc"].sum()
    ratio = both / tpmc[32]["hygon-7280", "Kylin"].item()
    yield Claim("tpcc-two-instances", number(2, ratio)).because(
        f"{both:,.0f} tpmC together, {ratio:.2f}× one instance"
    )


def stacks(data: Dataset) -> Claims:
    """A variant's `ratio` is of XDB to community MySQL, or of Kylin to CentOS, on one machine."""
    cells = pd.concat([databases.point_select(data), databases.tpcc(data)], ignore_index=True)
    usual = cells.throughput.where(cells.variant.isna())
    usual = usual.groupby([cells.machine, cells.workload, cells.binding]).transform("first")
    variants = cells.assign(ratio=cells.throughput / usual).dropna(subset="variant")
    selects = cells.query("workload == 'point select' and threads == cores")
    xdb = variants.query("variant == 'XDB 5.7' and cores == 32").iloc[0]
    yield Claim("community-catches-xdb", number(1, xdb.ratio)).because(
        f"XDB gives {xdb.ratio:.2f}× community MySQL on the 8163, "
        f"but with only {xdb.busy_cpus:.0f} of its 32 cores busy"
    )

    per_core = selects.query("variant == 'XDB 5.7'").set_index("cores").eval("throughput / cores")
    gain = per_core[16] / per_core[4] - 1
    yield Claim("xdb-16-beats-4", ordering([gain > 0])).because(
        f"{gain:+.1%} queries per core, from one run each"
    )

    xdb = variants.query("variant != 'Kylin'").set_index("variant")["ratio"]
    yield Claim("xdb-beats-community", ordering(xdb > 1)).because(
        f"XDB is ahead in {(xdb > 1).sum()} of {len(xdb)} cells: {span(xdb['XDB 5.7'])}× as "
        f"version 5.7 on the 8163, {span(xdb['XDB 8.0'])}× as version 8.0 on Kunpeng"
    )

    xdb = variants.query("variant == 'XDB 8.0' and workload == 'TPC-C' and cores >= @_MANY_CORES")
    yield Claim("mysql8-under-contention", ordering(xdb.ratio > 1)).because(
        f"{span(xdb.ratio)}× the tpmC of 5.7 on Kunpeng from {_MANY_CORES} cores up; "
        "the 8.0 is also another build (XDB)"
    )

    qps = selects.query("variant.isna()").pivot_table("throughput", "cores", "machine").dropna()
    qps["intel"] = qps[["intel-8269cy", "intel-8163"]].max(axis=1)
    ranking = ["intel", "amd-7h12", "hygon-7280", "kunpeng-920", "phytium-ft2500"]
    agrees = pd.concat(qps[ahead] > qps[behind] for ahead, behind in pairwise(ranking))
    shares = [span(qps[machine] / qps["intel"]) for machine in ranking[1:]]
    yield Claim("mysql-ranking", ordering(agrees)).because(
        f"{agrees.sum()} of {len(agrees)} neighbouring pairs are in that order; against the faster "
        "Xeon: EPYC {}×, Hygon {}×, Kunpeng {}×, FT2500 {}×".format(*shares)
    )

    loss = 1 - variants.query("variant == 'Kylin'").set_index("workload")["ratio"]
    is_slight = caveat(ordering(loss <= _SLIGHT_LOSS))
    yield Claim("kylin-slightly-slower", ordering(loss > 0), is_slight).because(
        f"point selects are {span(loss['point select'], '.0%')} slower and TPC-C "
        f"{span(loss['TPC-C'], '.0%')}; the MySQL versions differ too"
    )
