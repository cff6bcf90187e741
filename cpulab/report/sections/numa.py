"""Latency and bandwidth from each node's CPUs to each node's memory."""

from functools import partial

import pandas as pd

from cpulab import plots
from cpulab.compare.results import joined_flags
from cpulab.compare.tools import LATENCY
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.facts import Facts

_SUBJECTS = {"latency": LATENCY, "bandwidth": "Stream triad"}
_ALIKE = ["machine", "config", "parameters", "working_set_mib", "threads"]
_PENALTY = {
    **{"setup": "Set-up", "pairs": "Pairs measured", "local": "Local (median of nodes)"},
    **{"remote": "Slowest remote", "factor": "Remote over local", "flags": "Flags"},
}
_PAIRS = {
    **{"setup": "Set-up", "cpu_node": "CPU node", "mem_node": "Memory node", "median": "Median"},
    **{"n": "Runs", "flags": "Flags", "where": "Source"},
}
_PAGES = {"setup": "Set-up", "node": "Node", "pages": "Pages", "share_pct": "Share (%)"}
_PAGES |= {"where": "Source"}
_ONE_PAIR = "numactl -N 0 -m 1 lat_mem_rd -t 512 64"


def build(facts: Facts) -> Section:
    section = Section("NUMA")
    matrices = {name: _matrices(facts, benchmark) for name, benchmark in _SUBJECTS.items()}
    matrices = {name: cells for name, cells in matrices.items() if len(cells)}
    shapes = [facts.data.topology(*setup) for setup in facts.setups]
    if matrices:
        section.intro = "What it costs when a thread's memory is on another node than its CPU."
        for name, cells in matrices.items():
            section.blocks += [_figure(facts, name, cells), *_tables(name, cells)]
    elif not all(shape and shape.numa_nodes == 1 for shape in shapes):
        section.gaps.append(Gap("NUMA", "memory tests bound to each pair of nodes", _ONE_PAIR))
    if len(maps := facts.data["numa_maps"]):
        total = maps.groupby(["source", "run"])["pages"].transform("sum")
        shares = facts.in_order(maps.assign(share_pct=(100 * maps["pages"] / total).round(1)))
        title = "Where each process's memory lay"
        section.blocks.append(Table("numa-pages", title, words.headed(shares, _PAGES), folded=True))
    return section


def _tables(name: str, cells: pd.DataFrame) -> list[Table]:
    what = f"{cells['benchmark'].iloc[0]} ({cells['unit'].iloc[0]})"
    penalties = words.headed(_penalties(cells), _PENALTY)
    pairs = words.headed(cells.assign(median=words.rounded(cells["median"])), _PAIRS)
    is_long = len(penalties) > 8
    return [
        Table(f"numa-{name}", f"{what}: remote against local", penalties, folded=is_long),
        Table(f"numa-{name}-pairs", f"{what} of every pair of nodes", pairs, folded=True),
    ]


def _matrices(facts: Facts, benchmark: str) -> pd.DataFrame:
    """The median of each pair of nodes, from each set-up's like runs that cover the most pairs."""
    runs = facts.results[(facts.results["benchmark"] == benchmark) & (facts.results["value"] > 0)]
    cells = runs.dropna(subset=["cpu_node", "mem_node"]).groupby(
        [*_ALIKE, "cpu_node", "mem_node"], dropna=False, as_index=False
    )
    kept = ("benchmark", "unit", "better", "source", "line")
    medians = cells.agg(
        median=("value", "median"),
        n=("value", "size"),
        flags=("flags", joined_flags),
        **{column: (column, "first") for column in kept},
    )
    alike = medians.groupby(_ALIKE, dropna=False)
    medians = medians.assign(pairs=alike["n"].transform("size"), variant=alike.ngroup())
    widest = medians[medians["pairs"] > 1].sort_values("pairs", ascending=False, kind="stable")
    chosen = widest.drop_duplicates(["machine", "config"])["variant"]
    return facts.in_order(medians[medians["variant"].isin(chosen)])


def _penalties(cells: pd.DataFrame) -> pd.DataFrame:
    is_local = cells["cpu_node"] == cells["mem_node"]
    slowest = "max" if cells["better"].iloc[0] == "lower" else "min"
    rows = cells.assign(
        local=cells["median"].where(is_local), remote=cells["median"].mask(is_local)
    )
    setups = rows.groupby(["setup", "pairs"], sort=False, as_index=False).agg(
        local=("local", "median"), remote=("remote", slowest), flags=("flags", joined_flags)
    )
    return setups.assign(
        factor=(setups["remote"] / setups["local"]).round(2),
        **{column: words.rounded(setups[column]) for column in ("local", "remote")},
    )


def _figure(facts: Facts, name: str, cells: pd.DataFrame) -> Plot:
    first = cells.iloc[0]
    ascending = first["better"] == "higher"
    ranked = _penalties(cells).sort_values("factor", ascending=ascending, kind="stable")
    worst = ranked.iloc[0]
    title = f"Memory {name} between the nodes of {worst['setup']}"
    if pd.notna(worst["factor"]):
        change = words.change(worst["factor"])
        title = f"On {worst['setup']}, {name} to the slowest remote memory is {change}"
    subtitle = f"{first['benchmark']}, median in {first['unit']}; {first['better']} is better."
    if cells["parameters"].nunique() > 1:
        subtitle += " The set-ups were not all measured alike: compare within each."

    nodes = cells.groupby("setup")[["cpu_node", "mem_node"]].nunique()
    if (nodes > 1).all(axis=None):
        draw, remark = _heat_maps(cells, ranked["setup"], across=int(nodes["mem_node"].max()))
    else:  # a single row or column of a matrix reads better as bars
        draw, remark = _bars(cells, ranked, first["unit"]), ""
    source = facts.source_line(cells["source"])
    return Plot(f"numa-{name}", title, subtitle + remark, source, draw)


def _heat_maps(cells: pd.DataFrame, worst_first: pd.Series, across: int) -> tuple[partial, str]:
    columns = 1 if across > 6 else 2 if across > 4 else 3
    drawn = cells[cells["setup"].isin(worst_first.head(max(2 * columns, 3)))]
    count, remark = drawn["setup"].nunique(), ""
    if count < len(worst_first):
        remark = f" The {count} of {len(worst_first)} set-ups with the largest penalty."
    if len(flagged := drawn.loc[drawn["flags"] != "", "setup"]):
        remark += f" Flagged: {words.listing(flagged)}."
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
    return draw, remark


def _bars(cells: pd.DataFrame, penalties: pd.DataFrame, unit: str) -> partial:
    rows = words.with_doubt(penalties.merge(cells[["setup", "machine"]].drop_duplicates()))
    sides = {"local": "local memory", "remote": "slowest remote memory"}
    drawn = rows.rename(columns=sides).melt(["machine", "setup", "doubt"], list(sides.values()))
    return partial(
        plots.bars, drawn, "value", label="setup", hue="variable", flag="doubt", xlabel=unit
    )
