"""What the study's machines are: cores, clocks, caches and NUMA layout."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path

from cpulab.data.dataset import Dataset
from cpulab.data.topology import Topology
from cpulab.files.bundled import bundled
from cpulab.parsers.text import cpulists
from cpulab.study.machines import in_order

ROUTES = LOCAL, SAME_SOCKET, OTHER_SOCKET = ("Own node", "Same socket", "Other socket")
CPUINFO_LOG = "logs/phytium-ft2500/cpuinfo-implementer.log"

SERVER_LABELS = {
    "architecture": "Architecture",
    "sockets": "Sockets",
    "cores": "Physical cores",
    "threads_per_core": "Threads per core",
    "numa_nodes": "NUMA nodes",
    "nominal_ghz": "Clock on the label (GHz)",
    "seen_ghz": "Highest clock in lscpu (GHz)",
}
CACHE_LABELS = {
    "L1": "L1 data per core (KiB)",
    "L2": "L2 per core (KiB)",
    "L3": "L3 per core (MiB)",
    "one_l3": "One L3 cache (MiB)",
}

_SHAPE = ["sockets", "cores", "threads_per_core", "logical_cpus", "numa_nodes"]
_WORDS = {
    "isa": "Instruction set",
    "bogomips": "BogoMIPS",
    "l1d": "L1 data",
    "l1i": "L1 instruction",
    "l2": "L2",
    "l3": "L3",
    "lmu": "(LMU)",
    "numa": "NUMA",
    "cpus": "CPUs",
    "pcie": "PCIe",
    **{word: word.upper() for word in ("ras", "spi", "uart", "gpio", "lpc", "i2c")},
}


def topology(data: Dataset, machine: str, config: str | None = None) -> Topology:
    """A machine's topology, which the caller cannot do without."""
    found = data.topology(machine, config)
    if found is None:
        raise ValueError(f"no log shows the topology of {machine}")
    return found


def servers(data: Dataset) -> pd.DataFrame:
    """Each machine that has an lscpu listing, in its usual set-up, with the highest clock seen."""
    lscpu = data["lscpu"].astype({"machine": "str"}).groupby("machine")
    rows = lscpu.agg(architecture=("architecture", "first"), seen_ghz=("mhz", "max"))
    rows["seen_ghz"] = rows["seen_ghz"].astype(float) / 1000
    for name in _SHAPE:
        rows[name] = [getattr(topology(data, machine), name) for machine in rows.index]
    rows["is_virtual"] = [bool(topology(data, machine).hypervisor) for machine in rows.index]
    return in_order(rows.join(data.machines[["vendor", "nominal_ghz"]]).reset_index())


def caches(data: Dataset) -> pd.DataFrame:
    """Each server's caches in KiB: one L3 (`one_l3`), and a core's share of `L1`, `L2` and `L3`.

    lscpu does not say how many cores share a cache. Where it sums the caches, the share is exact;
    else an L3 is taken to be a socket's, which says nothing in a virtual machine.
    """
    rows = servers(data).set_index("machine")
    single = pd.DataFrame([topology(data, machine).cache_kib for machine in rows.index], rows.index)
    lscpu = data["lscpu"].astype({"machine": "str", "l3_kib": float})
    summed = lscpu[lscpu["caches_summed"].fillna(False)].groupby("machine")["l3_kib"].max()
    per_socket = lscpu.groupby("machine")["l3_kib"].max().mask(rows["is_virtual"])
    total_l3 = summed.reindex(rows.index).fillna(per_socket * rows["sockets"])
    shares = single.assign(L3=total_l3 / rows["cores"], one_l3=single["L3"])
    # Two facts that only the articles' other sources give.
    sheet = _data_sheet(data)
    shares.loc["phytium-ft2500", "L2"] = 1024 * sheet["l2_total"] / sheet["cores"]
    shares.loc["hygon-7280", "one_l3"] = _lstopo(data)["l3_cache"]
    return shares.dropna(how="all").reset_index()


def held_against_listings(data: Dataset) -> pd.DataFrame:
    """The published sizes that lscpu can confirm, each beside the listed value."""
    shares = caches(data).set_index("machine")
    rows = [
        (machine, f"{level} per core (MiB)", "text", mib, shares.loc[machine, level] / 1024)
        for machine, level, mib in data.published["cache-per-core"][
            ["machine", "cache", "mib_per_core"]
        ].to_numpy()
    ]
    rows += [("hygon-7280", what, "lstopo", *pair) for what, pair in _hygon_totals(data).items()]
    rows += [
        ("phytium-ft2500", what, "data sheet", *pair) for what, pair in _ft2500_sizes(data).items()
    ]
    headings = ["machine", "Quantity", "Stated in", "Published", "From lscpu"]
    return in_order(pd.DataFrame(rows, columns=headings)).rename(columns={"machine": "Machine"})


def _lstopo(data: Dataset) -> pd.Series:
    return data.published["hygon-7280-topology"].set_index("parameter")["value"]


def _data_sheet(data: Dataset) -> pd.Series:
    sheet = data.published["ft2000-vs-ft2500-spec"].query("machine == 'phytium-ft2500'")
    return sheet.set_index("feature")["value_min"]


def _usual_lscpu(data: Dataset, machine: str) -> pd.Series:
    lscpu = data["lscpu"]
    return lscpu[(lscpu["machine"] == machine) & lscpu["config"].isna()].iloc[0]


def _hygon_totals(data: Dataset) -> dict[str, tuple[float, float]]:
    part, lscpu = _lstopo(data), _usual_lscpu(data, "hygon-7280")
    nodes = part["numa_nodes_per_socket"] * lscpu["sockets"]
    cores, l3_caches = nodes * part["cores_per_node"], nodes * part["l3_caches_per_node"]
    return {
        "NUMA nodes": (nodes, lscpu["numa_nodes"]),
        "Logical CPUs": (cores * part["threads_per_core"], lscpu["logical_cpus"]),
        "All L2 caches (MiB)": (cores * part["l2_cache"] / 1024, lscpu["l2_kib"] / 1024),
        "All L3 caches (MiB)": (l3_caches * part["l3_cache"] / 1024, lscpu["l3_kib"] / 1024),
    }


def _ft2500_sizes(data: Dataset) -> dict[str, tuple[float, float]]:
    stated, lscpu = _data_sheet(data), _usual_lscpu(data, "phytium-ft2500")
    return {
        "Cores per socket": (stated["cores"], lscpu["cores_per_socket"]),
        "L1 data cache (KiB)": (stated["l1d_per_core"], lscpu["l1d_kib"]),
        "One L2 cache (MiB)": (stated["l2_per_4_cores"], lscpu["l2_kib"] / 1024),
        "L3 cache (MiB)": (stated["l3"], lscpu["l3_kib"] / 1024),
    }


def parameters(data: Dataset, table: str) -> pd.DataFrame:
    """A published list of parameters, named in words, with machines across."""
    rows = data.published[table].rename(columns={"feature": "parameter"})
    if "value" not in rows:
        rows["value"] = rows.apply(_data_sheet_value, axis=1)
    names = [
        " ".join(_WORDS.get(word, word) for word in name.split("_")) for name in rows["parameter"]
    ]
    units = (" (" + rows["unit"] + ")").fillna("")
    headings = pd.Series([name[0].upper() + name[1:] for name in names]) + units
    return data.across(rows.assign(Parameter=headings), "value", rows="Parameter")


def _data_sheet_value(row: pd.Series) -> str:
    ends = dict.fromkeys(f"{end:g}" for end in row[["value_min", "value_max"]].dropna())
    words = row["text"] if pd.notna(row["text"]) else ""
    return ", ".join(filter(None, ("–".join(ends), words)))


def cpu_numbering(data: Dataset) -> pd.DataFrame:
    """The Hygon 5280's published CPU numbering, beside the one that lscpu implies."""
    layout = topology(data, "hygon-5280")
    cpus = pd.DataFrame(
        [(cpu, _socket(layout, node)) for node, own in layout.node_cpus.items() for cpu in own],
        columns=["cpu", "socket"],
    ).sort_values("cpu")
    cpus["thread"] = cpus.groupby(cpus["cpu"].map(dict(layout.core_of))).cumcount() + 1
    listed = cpus.groupby(["socket", "thread"])["cpu"].agg(lambda ids: cpulists.render(list(ids)))
    rows = data.published["hygon-5280-cpu-numbering"]
    rows = rows.assign(thread=rows.groupby("socket").cumcount() + 1)
    rows = rows.join(listed, on=["socket", "thread"])
    table = rows[["socket", "core_ids", "thread", "cpus", "cpu"]]
    return table.set_axis(["Socket", "Cores", "Thread", "CPUs, published", "CPUs, lscpu"], axis=1)


def implementers(data: Dataset) -> pd.DataFrame:
    """The ARM implementer ids, and whether each is in the FT2500's /proc/cpuinfo."""
    words = (bundled("data/raw") / CPUINFO_LOG).read_text(encoding="utf-8").split()
    rows = data.published["arm-implementers"]
    codes = rows["implementer_id"]
    return pd.DataFrame(
        {"Code": codes, "Vendor": rows["vendor"], "On the FT2500": codes.isin(words)}
    )


def distances(data: Dataset) -> pd.DataFrame:
    """The numactl distance matrix of each machine that has one with several nodes."""
    rows = data["numa_distances"]
    rows = rows[rows["config"].isna()].drop_duplicates(["machine", "from_node", "to_node"])
    return in_order(rows.astype({"machine": "str"})).reset_index(drop=True)


def distance_ranges(data: Dataset) -> pd.DataFrame:
    """The distances on each route, such as "20–50", with machines across."""
    pairs = distances(data).rename(columns={"from_node": "cpu_node", "to_node": "mem_node"})
    routes = by_route(with_routes(data, pairs), "distance")
    spans = routes["low"].astype("str") + "–" + routes["high"].astype("str")
    routes["span"] = spans.where(routes["low"].notna(), routes["mean"].map("{:g}".format))
    return data.across(routes, "span", rows="route").rename_axis("Memory on")


def panel_hops(data: Dataset) -> pd.DataFrame:
    """Each pair of nodes in an FT2500 socket: `hops` in the data sheet's mesh, and `distance`."""
    links = data.published["ft2500-panel-links"]
    panels = links.max(axis=None) + 1
    linked = np.zeros((panels, panels))
    linked[links["panel_a"], links["panel_b"]] = 1
    hops = shortest_path(linked, directed=False)
    stated = topology(data, "phytium-ft2500").distances
    pairs = [(a, b, int(hops[a, b]), stated[a, b]) for b in range(panels) for a in range(b)]
    return pd.DataFrame(pairs, columns=["from_node", "to_node", "hops", "distance"])


def vendor_results(data: Dataset) -> pd.DataFrame:
    """Phytium's own FT2500 results, a row for each test, with the gain from a second socket."""
    rows = data.published["ft2500-vendor-results"]
    names = (rows["benchmark"] + " " + rows["test"].fillna("")).str.strip()
    scope = rows["sockets"].map({1: "One socket", 2: "Two sockets"})
    rows = rows.assign(
        Test=names + " (" + rows["unit"] + ")", scope=scope.mask(rows["threads"] == 1, "One thread")
    )
    table = data.across(rows, "value", rows="Test", columns="scope")
    table["Two over one"] = table["Two sockets"] / table["One socket"]
    return table


def vendor_claims(data: Dataset) -> pd.DataFrame:
    """Phytium's claims against the FT-2000+, with the FT-2000+ result that each implies."""
    rows = data.published["ft2500-vendor-scaling-claims"]
    ratio = rows["claimed_ratio_to_one_socket_ft2000plus"]
    return pd.DataFrame(
        {
            "Workload": rows["metric"] + " (" + rows["unit"] + ")",
            "Sockets": rows["sockets"],
            "Result": rows["value"],
            "Times one FT-2000+": ratio,
            "Implied FT-2000+ result": (rows["value"] / ratio).round(),
        }
    )


def with_routes(data: Dataset, runs: pd.DataFrame) -> pd.DataFrame:
    """Add `route`: which of `ROUTES` leads from a run's `cpu_node` to its `mem_node`."""
    places = runs[["machine", "config", "cpu_node", "mem_node"]].itertuples(index=False)
    routes = [_route(data.topology(machine, config), *nodes) for machine, config, *nodes in places]
    return runs.assign(route=pd.Series(routes, runs.index, "str"))


def by_route(runs: pd.DataFrame, value: str) -> pd.DataFrame:
    """A value's `mean` for each route and machine, with its `low` and `high` where it varies."""
    groups = runs.groupby(["machine", "route"])[value]
    rows = groups.agg(mean="mean", low="min", high="max").reset_index()
    rows.loc[rows["low"] == rows["high"], ["low", "high"]] = None
    return in_order(rows).sort_values("route", key=lambda s: s.map(ROUTES.index), kind="stable")


def _route(layout: Topology | None, cpu_node: int, mem_node: int) -> str | None:
    if layout is None or pd.isna(cpu_node) or pd.isna(mem_node):
        return None
    if (layout.numa_nodes or 0) < (layout.sockets or 1):
        return None  # NUMA is off, so a node is not a place
    if cpu_node == mem_node:
        return LOCAL
    return SAME_SOCKET if _socket(layout, cpu_node) == _socket(layout, mem_node) else OTHER_SOCKET


def _socket(layout: Topology, node: int) -> int:
    """Nodes are numbered socket by socket."""
    return int(node) * (layout.sockets or 1) // len(layout.node_cpus)
