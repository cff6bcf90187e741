"""What each set-up's listings say of it."""

from typing import Any

import pandas as pd

from cpulab.compare.wording import size_text
from cpulab.plots import join, tr
from cpulab.report import words
from cpulab.report.blocks import Gap, Section, Table
from cpulab.report.facts import Facts
from cpulab.results import Setup

_HEADINGS = {
    **{"setup": "Set-up", "model": "Processor", "sockets": "Sockets", "cores": "Cores"},
    **{"logical_cpus": "Threads", "numa_nodes": "NUMA nodes", "caches": "Caches (one of each)"},
    **{"memory_gib": "Memory (GiB)", "hypervisor": "Hypervisor", "where": "Source"},
}


def build(facts: Facts) -> Section:
    section = Section("Machines")
    listed = pd.concat(
        [facts.data[name].astype(object) for name in ("lscpu", "numa_nodes", "dmidecode")]
    )
    firsts = listed.drop_duplicates(["machine", "config"])
    if len(firsts):
        rows = pd.DataFrame(_describe(facts, first) for first in firsts.to_dict("records"))
        table = words.headed(facts.in_order(rows), _HEADINGS)
        section.blocks.append(Table("machine-facts", "As lscpu and numactl list them", table))
    measured = facts.data["runs"]["machine"].dropna().unique()
    described = set(facts.data["lscpu"]["machine"])
    if lacking := [facts.names[machine] for machine in measured if machine not in described]:
        needs = f"the topology of {words.listing(lacking)}"
        section.gaps.append(Gap("Machines", needs, "lscpu; lscpu -p; numactl -H"))
    return section


def _describe(facts: Facts, first: dict[str, Any]) -> dict[str, Any]:
    setup = Setup.of(first["machine"], first["config"])

    def own(table: str) -> pd.DataFrame:
        return facts.data[table][facts.data[table]["machine"] == setup.machine]

    names = [*own("lscpu")["model_name"].dropna(), *own("dmidecode")["version"].dropna()]
    nodes = own("numa_nodes")
    nodes = nodes[nodes["source"] == first["source"]].drop_duplicates("node")
    record = {key: first[key] for key in ("machine", "config", "source", "line")}
    record["model"] = next(iter(names), None)
    record["memory_gib"] = round(nodes["size_mib"].sum() / 1024) or None
    if topology := facts.data.topology(*setup, first["source"]):
        caches = [f"{level} {size_text(kib * 1024)}" for level, kib in topology.cache_kib.items()]
        if topology.l3_is_upper_bound and "L3" in topology.cache_kib:
            caches[-1] = tr("{size} a socket", size=caches[-1])
        record |= vars(topology) | {"caches": join(", ", caches)}
        # Listings that disagree are all shown: each run is given the one that its binding fits.
        shapes = facts.data.listings.candidates(*setup, None)
        for fact in ("numa_nodes", "logical_cpus"):
            if len(counts := sorted({getattr(one, fact) for one in shapes} - {None})) > 1:
                record[fact] = join(" or ", map(str, counts))
    return record
