"""What each set-up's listings say of it."""

from typing import Any

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.plots import join, tr
from cpulab.report import words
from cpulab.report.blocks import Gap, Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Setup
from cpulab.text.numbers import size as size_text

_HEADINGS = {
    **{"setup": "Set-up", "model": "Processor", "sockets": "Sockets", "cores": "Cores"},
    **{"logical_cpus": "Threads", "numa_nodes": "NUMA nodes", "caches": "Caches (one of each)"},
    **{"memory_gib": "Memory (GiB)", "hypervisor": "Hypervisor", "where": "Source"},
}


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("Machines")
    listed = pd.concat(
        [analysis.data[name].astype(object) for name in ("lscpu", "numa_nodes", "dmidecode")]
    )
    firsts = listed.drop_duplicates(["machine", "config"])
    if len(firsts):
        models, memory = _models(analysis.data), _memory_gib(analysis.data)
        rows = pd.DataFrame(
            _describe(analysis, first)
            | {"model": models.get(first["machine"])}
            | {"memory_gib": memory.get((first["machine"], first["source"])) or None}
            for first in firsts.to_dict("records")
        )
        table = words.headed(analysis.in_order(rows), _HEADINGS)
        section.blocks.append(Table("machine-facts", "As lscpu and numactl list them", table))
    measured = analysis.data["runs"]["machine"].dropna().unique()
    described = set(analysis.data["lscpu"]["machine"])
    if lacking := [analysis.names[machine] for machine in measured if machine not in described]:
        needs = f"the topology of {words.series(lacking)}"
        section.gaps.append(Gap("Machines", needs, "lscpu; lscpu -p; numactl -H"))
    return section


def _models(data: Dataset) -> dict[str, str]:
    """Each machine's processor, by lscpu or else by dmidecode."""
    names = data["lscpu"][["machine", "model_name"]], data["dmidecode"][["machine", "version"]]
    return dict(reversed([pair for table in names for pair in table.dropna().to_numpy().tolist()]))


def _memory_gib(data: Dataset) -> dict[Any, int]:
    """By machine and source."""
    nodes = data["numa_nodes"].drop_duplicates(["machine", "source", "node"])
    sizes = nodes.groupby(["machine", "source"], observed=True)["size_mib"].sum()
    return {key: round(mib / 1024) for key, mib in sizes.items()}


def _describe(analysis: LabelledAnalysis, first: dict[str, Any]) -> dict[str, Any]:
    setup = Setup.of(first["machine"], first["config"])
    record = {key: first[key] for key in ("machine", "config", "source", "line")}
    if topology := analysis.data.topology(*setup, first["source"]):
        caches = [f"{level} {size_text(kib * 1024)}" for level, kib in topology.cache_kib.items()]
        if topology.l3_is_upper_bound and "L3" in topology.cache_kib:
            caches[-1] = tr("{size} a socket", size=caches[-1])
        record |= vars(topology) | {"caches": join(", ", caches)}
        # Listings that disagree are all shown: each run is given the one that its binding fits.
        shapes = analysis.data.listings.candidates(*setup, None)
        for fact in ("numa_nodes", "logical_cpus"):
            if len(counts := sorted({getattr(one, fact) for one in shapes} - {None})) > 1:
                record[fact] = join(" or ", map(str, counts))
    return record
