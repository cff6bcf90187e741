"""What the study's machines are: cores, clocks, caches and NUMA layout."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.topology import Topology
from cpulab.study.machines import in_order

ROUTES = LOCAL, SAME_SOCKET, OTHER_SOCKET = ("Own node", "Same socket", "Other socket")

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


def clocks(data: Dataset) -> pd.DataFrame:
    """Each machine's GHz: as `lscpu` showed it (else the label's), and on its `label`."""
    label = data.machines["nominal_ghz"].astype(float)
    mhz = [getattr(data.topology(machine), "mhz", None) for machine in label.index]
    seen = pd.Series(mhz, label.index, float) / 1000
    return pd.DataFrame({"lscpu": seen.fillna(label), "label": label})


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


def _lstopo(data: Dataset) -> pd.Series:
    return data.published["hygon-7280-topology"].set_index("parameter")["value"]


def _data_sheet(data: Dataset) -> pd.Series:
    sheet = data.published["ft2000-vs-ft2500-spec"].query("machine == 'phytium-ft2500'")
    return sheet.set_index("feature")["value_min"]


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


def distances(data: Dataset) -> pd.DataFrame:
    """The numactl distance matrix of each machine that has one with several nodes."""
    rows = data["numa_distances"]
    rows = rows[rows["config"].isna()].drop_duplicates(["machine", "from_node", "to_node"])
    return in_order(rows.astype({"machine": "str"})).reset_index(drop=True)


def with_routes(data: Dataset, runs: pd.DataFrame) -> pd.DataFrame:
    """Add `route`: which of `ROUTES` leads from a run's `cpu_node` to its `mem_node`."""
    places = runs[["machine", "config", "cpu_node", "mem_node"]].itertuples(index=False)
    routes = [_route(data.topology(machine, config), *nodes) for machine, config, *nodes in places]
    return runs.assign(route=pd.Series(routes, runs.index, "str"))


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
