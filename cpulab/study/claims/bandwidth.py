"""Claims about memory bandwidth."""

import math
from itertools import pairwise

import pandas as pd

from cpulab import models, pitfalls
from cpulab.data.dataset import Dataset
from cpulab.pitfalls.memory import add_against_triad, restated_bandwidths
from cpulab.study import memory
from cpulab.study.claims.latency import by_route, line_error
from cpulab.study.claims.verdicts import Claim, Claims, formula, number, ordering, percent
from cpulab.study.memory import LOCAL, OTHER_SOCKET, SAME_SOCKET, SOUND_KERNELS
from cpulab.text.numbers import span


def stream(data: Dataset) -> Claims:
    readings, summary = data["stream"], data.published["stream-summary"]
    published = summary.set_index(["case", "machine"])
    times = (by_route(data)[LOCAL] / published["copy_ns_per_iteration"]["best"]).dropna()
    yield Claim("stream-latency-is-rt", number(1, *times)).because(
        f"It is bytes ÷ bandwidth in {len(restated_bandwidths(readings))} of {len(readings)} "
        f"readings; a load from local memory takes {span(times, '.0f')}× as long"
    )

    ratios = add_against_triad(readings)["over_triad"].dropna()
    yield Claim("stream-add-bandwidth", number(1, *ratios)).because(
        f"add is {span(ratios)}× triad in {len(ratios)} runs, though both "
        "move three arrays: this lmbench times a one-array sum instead. The tool is at fault"
    )

    runs = memory.bandwidths(data).query("config.isna()").sort_values("copy")
    by_machine = runs.groupby("machine")[["copy", "ns_per_iteration"]]
    quotients = "copy / copy_bandwidth_mb_s", "ns_per_iteration / copy_ns_per_iteration"
    for case, logged in (("best", by_machine.last()), ("worst", by_machine.first())):
        rows = logged.join(published.loc[case])
        ratios = pd.concat(map(rows.eval, quotients))
        gaps = (ratios - 1).abs().groupby("machine").max()
        farthest = rows.loc[gaps.idxmax()]
        yield Claim(f"stream-summary-{case}", number(1, *ratios)).because(
            f"{(gaps == 0).sum()} of {len(gaps)} machines match exactly. The largest gap is the "
            f"{data.names[farthest.name]}'s: {farthest['copy_bandwidth_mb_s']:,.0f} MB/s "
            f"published, {farthest['copy']:,.0f} in the log"
        )

    table = data.across(summary, "copy_bandwidth_mb_s", rows="case").dropna(axis=1)
    gains = {below: (table[below] > table[above]).all() for above, below in pairwise(table.columns)}
    exceptions = ", ".join(name for name, gained in gains.items() if not gained) or "none"
    yield Claim("stream-summary-order", ordering(gains.values())).because(
        f"{sum(gains.values())} of {len(gains)} rows beat the one above in both the best and the "
        f"worst case; exceptions: {exceptions}"
    )


def ft2500(data: Dataset) -> Claims:
    runs = memory.bandwidths(data).query("machine == 'phytium-ft2500'")
    usual = runs.query("config.isna()")
    local, nearest = usual.query("cpu_node == 0").groupby("distance")["copy"].median().iloc[:2]
    loss = 100 * (1 - nearest / local)
    yield Claim("ft2500-neighbour-loss", percent(10, loss)).because(
        f"{loss:.1f}%: copy falls from {local:,.0f} to {nearest:,.0f} MB/s"
    )

    times = usual.groupby("distance")["ns_per_iteration"].median()
    steps = [farther > nearer for nearer, farther in pairwise(times)]
    error = line_error(usual, "ns_per_iteration")
    yield Claim("ft2500-stream-distance", ordering(steps), formula(error)).because(
        f"Copy slows at {sum(steps)} of {len(steps)} steps in distance, but "
        f"{times.index[-1] / times.index[0]:g}× the distance takes "
        f"{times.iloc[-1] / times.iloc[0]:.1f}× the time, and a line is off by {error:.0%}"
    )

    medians = usual.groupby("route")[["ns_per_iteration", "copy"]].median()
    time, rate = medians.loc[OTHER_SOCKET] / medians.loc[LOCAL]
    waits = by_route(data).loc["phytium-ft2500"]
    yield Claim("ft2500-cross-socket", number(3, time), number(1 / 3, rate)).because(
        f"Copy takes {time:.2f}× the time at {rate:.2f}× the bandwidth, which is one fact; "
        f"lat_mem_rd's latency grows {waits[OTHER_SOCKET] / waits[LOCAL]:.2f}×"
    )

    rates = usual.query("route == @LOCAL").sort_values("cpu_node")[SOUND_KERNELS]
    ratio = models.geometric_mean(rates.iloc[-1] / rates.iloc[0]).value
    yield Claim("ft2500-sockets-equal", number(1, ratio)).because(
        f"The second socket has {ratio:.2f}× the local bandwidth of the first, "
        "over copy, scale and triad"
    )

    rates = runs.set_index("config")[SOUND_KERNELS]
    ratios = rates.loc["numa-on"] / rates.loc["numa-off"]
    yield Claim("ft2500-numa-off", number((2, math.inf), *ratios)).because(
        f"{span(ratios, '.1f')}× slower on copy, scale and triad; one run each, on two hosts"
    )


def kunpeng_and_hygon(data: Dataset) -> Claims:
    faults = pitfalls.find(data.select("kunpeng-920")).query("code == 'impossible-binding'")
    explanation = " ".join(faults["explanation"]) or "The binding fits"
    yield Claim("kunpeng-stream-command", ordering([faults.empty])).because(explanation)

    runs, waits = memory.bandwidths(data), by_route(data)[OTHER_SOCKET]
    interleaved = runs.query("config == 'die-interleaving'")
    near, far = interleaved.groupby("route")["ns_per_iteration"].median()[[LOCAL, OTHER_SOCKET]]
    kunpeng = runs.query("machine == 'kunpeng-920' and route == @OTHER_SOCKET")["ns_per_iteration"]
    is_better = ordering([far < kunpeng.median(), waits["hygon-7280"] < waits["kunpeng-920"]])
    yield Claim("hygon-cross-socket", number(1.5, near), number(2.5, far), is_better).because(
        f"Copy goes from {near:.2f} to {far:.2f} ns an iteration with dies "
        f"interleaved, against Kunpeng's {kunpeng.median():.2f}; but latency across sockets is "
        f"{waits['hygon-7280']:.0f} ns against Kunpeng's {waits['kunpeng-920']:.0f}"
    )

    apart = runs.query("machine == 'hygon-7280' and config.isna()").set_index("route")["copy"]
    others = apart[SAME_SOCKET] / apart[LOCAL].mean()
    evened = interleaved.query("route == @LOCAL")["copy"] / apart[LOCAL].mean()
    are_slower = ordering([*(others < 1), *(evened < 1)])
    yield Claim("hygon-die-interleave", are_slower, number(evened.mean(), *evened)).because(
        f"Other dies get {span(others, '.0%')} of the local die's copy bandwidth; "
        f"interleaved, all get {span(evened, '.0%')}. Two hosts"
    )


def loongson(data: Dataset) -> Claims:
    rates = data.published["loongson-stream"].set_index(["machine", "kernel"])["bandwidth_mb_s"]
    ratios = rates["loongson-3a5000"] / rates["amd-ryzen3-1200"]
    yield Claim("loongson-bandwidth", ordering(ratios < 1)).because(
        f"{span(ratios)}× the Ryzen 3 1200 over {len(ratios)} kernels"
    )
