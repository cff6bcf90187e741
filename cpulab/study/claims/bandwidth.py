"""Claims about memory bandwidth."""

import math
from itertools import pairwise

import pandas as pd

from cpulab import models, pitfalls
from cpulab.data.dataset import Dataset
from cpulab.pitfalls import memory
from cpulab.study import bandwidth, latency
from cpulab.study.claims.verdicts import Outcome, formula, number, ordering, percent, worst
from cpulab.study.specifications import LOCAL, OTHER_SOCKET, SAME_SOCKET
from cpulab.text.numbers import span


def stream_latency_is_rt(data: Dataset) -> Outcome:
    stream, restated = data["stream"], memory.restated_bandwidths(data["stream"])
    printed_ns = _published(data, "best")["copy_ns_per_iteration"]
    times = (latency.by_route(data)[LOCAL] / printed_ns).dropna()
    return Outcome(
        number(1, *times),
        f"It is bytes ÷ bandwidth in {len(restated)} of {len(stream)} readings; "
        f"a load from local memory takes {span(times, '.0f')}× as long",
    )


def stream_add_bandwidth(data: Dataset) -> Outcome:
    ratios = memory.add_against_triad(data["stream"])["over_triad"].dropna()
    return Outcome(
        number(1, *ratios),
        f"add is {span(ratios)}× triad in {len(ratios)} runs, though both "
        "move three arrays: this lmbench times a one-array sum instead. The tool is at fault",
    )


def stream_summary_best(data: Dataset) -> Outcome:
    return _summary_matches(data, "best")


def stream_summary_worst(data: Dataset) -> Outcome:
    return _summary_matches(data, "worst")


def stream_summary_order(data: Dataset) -> Outcome:
    rows = data.published["stream-summary"].dropna(subset="copy_bandwidth_mb_s")
    table = data.across(rows, "copy_bandwidth_mb_s", rows="case")
    gains = {below: (table[below] > table[above]).all() for above, below in pairwise(table.columns)}
    exceptions = ", ".join(name for name, gained in gains.items() if not gained) or "none"
    return Outcome(
        ordering(gains.values()),
        f"{sum(gains.values())} of {len(gains)} rows beat the one above in both the best and the "
        f"worst case; exceptions: {exceptions}",
    )


def ft2500_neighbour_loss(data: Dataset) -> Outcome:
    copy = _ft2500(data).query("cpu_node == 0").groupby("distance")["copy"].median()
    local, nearest = copy.iloc[:2]
    loss = 100 * (1 - nearest / local)
    return Outcome(
        percent(10, loss), f"{loss:.1f}%: copy falls from {local:,.0f} to {nearest:,.0f} MB/s"
    )


def ft2500_stream_distance(data: Dataset) -> Outcome:
    rows = _ft2500(data)
    times = rows.groupby("distance")["ns_per_iteration"].median()
    steps = [farther > nearer for nearer, farther in pairwise(times)]
    error = latency.line_error(rows, "ns_per_iteration")
    return Outcome(
        worst(ordering(steps), formula(error)),
        f"Copy slows at {sum(steps)} of {len(steps)} steps in distance, but "
        f"{times.index[-1] / times.index[0]:g}× the distance takes "
        f"{times.iloc[-1] / times.iloc[0]:.1f}× the time, and a line is off by {error:.0%}",
    )


def ft2500_cross_socket(data: Dataset) -> Outcome:
    medians = _ft2500(data).groupby("route")[["ns_per_iteration", "copy"]].median()
    time, rate = medians.loc[OTHER_SOCKET] / medians.loc[LOCAL]
    waits = latency.by_route(data).loc["phytium-ft2500"]
    return Outcome(
        worst(number(3, time), number(1 / 3, rate)),
        f"Copy takes {time:.2f}× the time at {rate:.2f}× the bandwidth, which is one fact; "
        f"lat_mem_rd's latency grows {waits[OTHER_SOCKET] / waits[LOCAL]:.2f}×",
    )


def ft2500_sockets_equal(data: Dataset) -> Outcome:
    local = _ft2500(data).query("route == @LOCAL").sort_values("cpu_node")
    rates = local[bandwidth.SOUND_KERNELS]
    ratio = models.geometric_mean(rates.iloc[-1] / rates.iloc[0]).value
    return Outcome(
        number(1, ratio),
        f"The second socket has {ratio:.2f}× the local bandwidth of the first, "
        "over copy, scale and triad",
    )


def ft2500_numa_off(data: Dataset) -> Outcome:
    rates = bandwidth.runs(data).set_index("config")[bandwidth.SOUND_KERNELS]
    ratios = rates.loc["numa-on"] / rates.loc["numa-off"]
    return Outcome(
        number((2, math.inf), *ratios),
        f"{span(ratios, '.1f')}× slower on copy, scale and triad; one run each, on two hosts",
    )


def kunpeng_stream_command(data: Dataset) -> Outcome:
    found = pitfalls.find(data.select("kunpeng-920")).query("code == 'impossible-binding'")
    return Outcome(ordering([found.empty]), " ".join(found["explanation"]) or "The binding fits")


def hygon_cross_socket(data: Dataset) -> Outcome:
    runs = bandwidth.runs(data)
    hygon = runs.query("config == 'die-interleaving'").groupby("route")["ns_per_iteration"].median()
    kunpeng = runs.query("machine == 'kunpeng-920' and route == @OTHER_SOCKET")
    kunpeng_ns = kunpeng["ns_per_iteration"].median()
    waits = latency.by_route(data)[OTHER_SOCKET]
    is_better = [hygon[OTHER_SOCKET] < kunpeng_ns, waits["hygon-7280"] < waits["kunpeng-920"]]
    return Outcome(
        worst(number(1.5, hygon[LOCAL]), number(2.5, hygon[OTHER_SOCKET]), ordering(is_better)),
        f"Copy goes from {hygon[LOCAL]:.2f} to {hygon[OTHER_SOCKET]:.2f} ns an iteration with dies "
        f"interleaved, against Kunpeng's {kunpeng_ns:.2f}; but latency across sockets is "
        f"{waits['hygon-7280']:.0f} ns against Kunpeng's {waits['kunpeng-920']:.0f}",
    )


def hygon_die_interleave(data: Dataset) -> Outcome:
    rows = bandwidth.runs(data).query("machine == 'hygon-7280'")
    apart, interleaved = rows[rows["config"].isna()], rows[rows["config"].notna()]
    local = apart.loc[apart["route"] == LOCAL, "copy"].mean()
    others = apart.loc[apart["route"] == SAME_SOCKET, "copy"] / local
    evened = interleaved.loc[interleaved["route"] == LOCAL, "copy"] / local
    return Outcome(
        worst(ordering([*(others < 1), *(evened < 1)]), number(evened.mean(), *evened)),
        f"Other dies get {span(others, '.0%')} of the local die's copy bandwidth; "
        f"interleaved, all get {span(evened, '.0%')}. Two hosts",
    )


def loongson_bandwidth(data: Dataset) -> Outcome:
    rows = data.published["loongson-stream"]
    rates = rows.pivot(index="kernel", columns="machine", values="bandwidth_mb_s")
    ratios = rates["loongson-3a5000"] / rates["amd-ryzen3-1200"]
    return Outcome(
        ordering(ratios < 1), f"{span(ratios)}× the Ryzen 3 1200 over {len(ratios)} kernels"
    )


def _summary_matches(data: Dataset, case: str) -> Outcome:
    runs = bandwidth.runs(data).query("config.isna()").sort_values("copy", ascending=case == "best")
    rows = runs.groupby("machine")[["copy", "ns_per_iteration"]].last().join(_published(data, case))
    quotients = "copy / copy_bandwidth_mb_s", "ns_per_iteration / copy_ns_per_iteration"
    ratios = pd.concat(map(rows.eval, quotients))
    gaps = (ratios - 1).abs().groupby("machine").max()
    farthest = rows.loc[gaps.idxmax()]
    return Outcome(
        number(1, *ratios),
        f"{(gaps == 0).sum()} of {len(gaps)} machines match exactly. The largest gap is the "
        f"{data.names[gaps.idxmax()]}'s: {farthest['copy_bandwidth_mb_s']:,.0f} MB/s published, "
        f"{farthest['copy']:,.0f} in the log",
    )


def _published(data: Dataset, case: str) -> pd.DataFrame:
    return data.published["stream-summary"].query("case == @case").set_index("machine")


def _ft2500(data: Dataset) -> pd.DataFrame:
    return bandwidth.runs(data).query("machine == 'phytium-ft2500' and config.isna()")
