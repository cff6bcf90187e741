"""What each set-up's listings say of it."""

from typing import Any

from cpulab.data.topology import Topology
from cpulab.report import words
from cpulab.report.blocks import Gap, Heading, Parts, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Setup, grouped
from cpulab.text import join, numbers, tr

_COLUMNS = """
    setup model_name sockets cores logical_cpus numa_nodes nominal_ghz caches memory_gib hypervisor
    where"""


def parts(analysis: LabelledAnalysis) -> Parts:
    yield Heading("Machines")
    rows, lacking = [], []
    for machine, setups in grouped(analysis.setups, lambda setup: setup.machine).items():
        known = (_row(analysis, s, shape) for s in setups if (shape := analysis.data.topology(*s)))
        # Configs that share a listing share a row.
        listed = [alike[0] for alike in grouped(known, lambda row: row["where"]).values()]
        rows += [row | {"setup": analysis.name(machine)} for row in listed[:1]] + listed[1:]
        lacking += [] if any(row["cores"] for row in listed) else [analysis.name(machine)]
    rows = [row for row in rows if row["model_name"] or row["cores"]]
    yield table("machine-facts", "Cores, clocks, caches and memory", rows, _COLUMNS)
    if lacking:
        needs = tr("the topology of {machines}", machines=words.series(lacking))
        yield Gap("Machines", needs, "lscpu; lscpu -p; numactl -H")


def _row(analysis: LabelledAnalysis, setup: Setup, topology: Topology) -> dict[str, Any]:
    caches = [f"{level} {numbers.size(kib * 1024)}" for level, kib in topology.cache_kib.items()]
    if topology.l3_is_upper_bound and "L3" in topology.cache_kib:
        caches[-1] = tr("{size} a socket", size=caches[-1])
    row = vars(topology) | {"setup": analysis.label(setup), "caches": join(", ", caches)}
    # Listings that disagree are all shown: each run is given the one that its binding fits.
    shapes = analysis.data.listings.candidates(*setup, None)
    for fact in ("numa_nodes", "logical_cpus"):
        if len(counts := sorted({getattr(shape, fact) for shape in shapes} - {None})) > 1:
            row[fact] = join(" or ", map(str, counts))
    return row | {"where": words.place(topology.source or "machines.csv", topology.line)}
