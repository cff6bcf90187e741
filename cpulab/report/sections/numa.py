"""Latency and bandwidth from each node's CPUs to each node's memory."""

from typing import Any

from cpulab.compare import memory, wording
from cpulab.compare.memory import Matrix
from cpulab.report import words
from cpulab.report.blocks import Gap, Heading, Parts, Plot, chart, frame, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.sections.latency import COLLECT_MEMORY
from cpulab.results import Subject
from cpulab.text import phrase, tr

_CLAIMS = {
    "latency": "On {setup}, latency to the slowest remote memory is {change}",
    "bandwidth": "On {setup}, bandwidth to the slowest remote memory is {change}",
}
_MAX_DRAWN = 4
_PENALTY = "setup benchmark unit pairs local remote remote_ratio flags"
_PAIRS = "setup benchmark cpu_node mem_node median unit n flags where"


def parts(analysis: LabelledAnalysis) -> Parts:
    yield Heading("NUMA", "What it costs when a thread's memory is on another node.")
    measured = {name: memory.matrices(analysis, Subject[name.upper()]) for name in _CLAIMS}
    for name, matrices in measured.items():
        if matrices:
            yield _figure(analysis, name, memory.worst_first(matrices)[:_MAX_DRAWN])
        rows, pairs = [_penalty(analysis, m) for m in matrices], _pairs(analysis, matrices)
        yield table(f"numa-{name}", "Remote against local memory", rows, _PENALTY)
        yield table(f"numa-{name}-pairs", "Every pair of nodes", pairs, _PAIRS, folded=True)
    if not any(measured.values()) and analysis.may_have_several("numa_nodes"):
        yield Gap("NUMA", "memory tests bound to each pair of nodes", COLLECT_MEMORY)
    maps = analysis.data["numa_maps"]
    total = maps.groupby(["source", "run"])["pages"].transform("sum")
    shares = analysis.in_order(maps.assign(share_pct=100 * maps["pages"] / total))
    title, columns = "Where each process's memory lay", "setup node pages share_pct where"
    yield table("numa-pages", title, shares, columns, folded=True)


def _pairs(analysis: LabelledAnalysis, matrices: list[Matrix]) -> list[dict[str, Any]]:
    return [analysis.describe(pair) for matrix in matrices for pair in matrix.pairs]


def _penalty(analysis: LabelledAnalysis, matrix: Matrix) -> dict[str, Any]:
    return analysis.describe(matrix.pairs[0]) | {
        "benchmark": phrase(matrix.pairs[0].first.work.benchmark),
        "pairs": len(matrix.pairs),
        "local": matrix.local and matrix.local.median,
        "remote": matrix.remote and matrix.remote.median,
        "remote_ratio": matrix.factor,
        "flags": wording.flags({code for pair in matrix.pairs for code in pair.flags}),
    }


def _figure(analysis: LabelledAnalysis, name: str, drawn: list[Matrix]) -> Plot:
    cells, worst = frame(_pairs(analysis, drawn)), drawn[0].pairs[0]
    setup, work = analysis.called(worst.setup), worst.first.work
    title = tr("Memory between the nodes of {setup}", setup=setup)
    if drawn[0].factor > 0:
        title = tr(_CLAIMS[name], setup=setup, change=words.change(drawn[0].factor))
    nodes = cells.groupby("setup")[["cpu_node", "mem_node"]].nunique()
    if (nodes > 1).all(axis=None):
        grid = {"row": "cpu_node", "column": "mem_node", "xlabel": "Memory node"}
        grid |= {"ylabel": "CPU node", "template": "{:,.0f}", "panel": "setup"}
        draw = chart("heatmap", cells, "median", columns=1 + (nodes.max(axis=None) <= 6), **grid)
    else:  # a single row or column of a matrix reads better as bars
        sides = [(m.local, tr("local memory")) for m in drawn]
        sides += [(m.remote, tr("slowest remote memory")) for m in drawn]
        rows = [analysis.describe(side) | {"memory": label} for side, label in sides if side]
        draw = chart("bars", rows, "median", label="setup", hue="memory", xlabel=work.unit)
    subtitle = tr("{result}: medians, in {unit}.", result=phrase(work.benchmark), unit=work.unit)
    return Plot(f"numa-{name}", title, subtitle, analysis.sources(cells["repeats"]), draw)
