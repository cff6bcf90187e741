"""Latency and bandwidth from each node's CPUs to each node's memory."""

import math
from functools import partial

import pandas as pd

from cpulab import plots
from cpulab.compare import numa, wording
from cpulab.compare.numa import Matrix
from cpulab.plots import tr
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Subject

_SUBJECTS = {"latency": Subject.LATENCY, "bandwidth": Subject.BANDWIDTH}
_MAX_BARS = 8
_PENALTY = {
    **{"setup": "Set-up", "pairs": "Pairs measured", "local": "Local"},
    **{"remote": "Slowest remote", "factor": "Remote over local", "flags": "Flags"},
}
_PAIRS = {
    **{"setup": "Set-up", "cpu_node": "CPU node", "mem_node": "Memory node", "median": "Median"},
    **{"n": "Runs", "flags": "Flags", "where": "Source"},
}
_PAGES = {"setup": "Set-up", "node": "Node", "pages": "Pages", "share_pct": "Share (%)"}
_PAGES |= {"where": "Source"}
_EVERY_PAIR = "cpulab collect --only memory"


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("NUMA")
    rank = {setup: position for position, setup in enumerate(analysis.setups)}
    for name, subject in _SUBJECTS.items():
        found = numa.matrices(analysis.hosts.cases, subject)
        if matrices := [found[setup] for setup in sorted(found, key=rank.__getitem__)]:
            section.blocks += _blocks(analysis, name, matrices)
    shapes = (analysis.data.topology(*setup) for setup in analysis.setups)
    if section.blocks:
        section.intro = "What it costs when a thread's memory is on another node than its CPU."
    elif not all(shape and shape.numa_nodes == 1 for shape in shapes):
        section.gaps.append(Gap("NUMA", "memory tests bound to each pair of nodes", _EVERY_PAIR))
    if len(maps := analysis.data["numa_maps"]):
        total = maps.groupby(["source", "run"])["pages"].transform("sum")
        shares = analysis.in_order(maps.assign(share_pct=(100 * maps["pages"] / total).round(1)))
        title = "Where each process's memory lay"
        section.blocks.append(Table("numa-pages", title, words.headed(shares, _PAGES), folded=True))
    return section


def _blocks(analysis: LabelledAnalysis, name: str, matrices: list[Matrix]) -> list[Table | Plot]:
    work = matrices[0].pairs[0].first.work
    cells = pd.DataFrame(
        analysis.describe(pair)
        | {"cpu_node": pair.first.placement.cpu_node, "mem_node": pair.first.placement.mem_node}
        for matrix in matrices
        for pair in sorted(matrix.pairs, key=lambda pair: pair.first.placement.nodes)
    )
    penalties = pd.DataFrame(_penalty(analysis, matrix) for matrix in matrices)
    sides = {column: words.rounded(penalties[column]) for column in ("local", "remote")}
    table = words.headed(penalties.assign(**sides), _PENALTY)
    pairs = words.headed(cells.assign(median=words.rounded(cells["median"])), _PAIRS)
    what = tr("{name} ({unit})", name=work.benchmark, unit=work.unit)
    is_alike = len({matrix.pairs[0].first.work for matrix in matrices}) == 1
    return [
        _figure(analysis, name, cells, penalties, work.better, is_alike),
        Table(
            f"numa-{name}",
            tr("{what}: remote against local", what=what),
            table,
            folded=len(table) > _MAX_BARS,
        ),
        Table(
            f"numa-{name}-pairs", tr("{what} of every pair of nodes", what=what), pairs, folded=True
        ),
    ]


def _penalty(analysis: LabelledAnalysis, matrix: Matrix) -> dict[str, object]:
    local, remote = (side.median if side else math.nan for side in (matrix.local, matrix.remote))
    return analysis.describe(matrix.pairs[0]) | {
        "pairs": len(matrix.pairs),
        "local": local,
        "remote": remote,
        "factor": round(remote / local, 2),
        "flags": wording.flags({code for pair in matrix.pairs for code in pair.flags}),
    }


def _figure(
    analysis: LabelledAnalysis,
    name: str,
    cells: pd.DataFrame,
    penalties: pd.DataFrame,
    better: str,
    is_alike: bool,
) -> Plot:
    ranked = penalties.sort_values("factor", ascending=better == "higher", kind="stable")
    worst = ranked.iloc[0]
    title = tr("Memory {what} between the nodes of {setup}", what=name, setup=worst["setup"])
    if pd.notna(worst["factor"]):
        template = "On {setup}, {what} to the slowest remote memory is {change}"
        title = tr(template, setup=worst["setup"], what=name, change=words.change(worst["factor"]))
    nodes = cells.groupby("setup")[["cpu_node", "mem_node"]].nunique()
    if (nodes > 1).all(axis=None):
        draw, drawn = _heat_maps(cells, ranked["setup"], across=int(nodes["mem_node"].max()))
    else:  # a single row or column of a matrix reads better as bars
        draw, drawn = _bars(ranked.head(_MAX_BARS), worst["unit"]), ranked.head(_MAX_BARS)
    count, flagged = drawn["setup"].nunique(), drawn.loc[drawn["flags"] != "", "setup"]
    template = "{name}, median in {unit}; {better}."
    remarks = (
        tr(template, name=worst["benchmark"], unit=worst["unit"], better=f"{better} is better"),
        None if is_alike else "The set-ups were not all measured alike: compare within each.",
        tr("The {n} of {all} set-ups with the largest penalty.", n=count, all=len(ranked))
        if count < len(ranked)
        else None,
        tr("Flagged: {setups}.", setups=words.series(flagged)) if len(flagged) else None,
    )
    source = analysis.source_line(cells["source"])
    return Plot(f"numa-{name}", title, plots.join(" ", remarks), source, draw)


def _heat_maps(
    cells: pd.DataFrame, worst_first: pd.Series, across: int
) -> tuple[partial, pd.DataFrame]:
    columns = 1 if across > 6 else 2 if across > 4 else 3
    drawn = cells[cells["setup"].isin(worst_first.head(max(2 * columns, 3)))]
    count = drawn["setup"].nunique()
    draw = partial(
        plots.heatmap,
        drawn,
        "median",
        row="cpu_node",
        column="mem_node",
        template="{:,.0f}",
        xlabel="Memory node",
        ylabel="CPU node",
        panel="setup",
        columns=min(columns, 2) if count == 4 else columns,
    )
    return draw, drawn


def _bars(penalties: pd.DataFrame, unit: str) -> partial:
    rows = words.with_doubt(penalties)
    sides = {"local": "local memory", "remote": "slowest remote memory"}
    drawn = rows.rename(columns=sides).melt(["machine", "setup", "doubt"], list(sides.values()))
    return partial(
        plots.bars, drawn, "value", label="setup", hue="variable", flag="doubt", xlabel=unit
    )
