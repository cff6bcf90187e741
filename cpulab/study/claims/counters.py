"""Claims about what perf counted."""

from cpulab.data.dataset import Dataset
from cpulab.study import counters
from cpulab.study.claims.verdicts import FAILS, UNCHECKED, Claim, Claims, number


def loops(data: Dataset) -> Claims:
    runs = counters.runs(data).set_index(["machine", "case"])
    ipc = runs["ipc"]["phytium-ft2500", "nop-loop"]
    yield Claim("ft2500-nop-ipc", number(1, ipc)).because(
        f"IPC {ipc:.3f}, counted for the program alone"
    )

    on_intel = runs.loc["intel-unspecified"]
    memory, cpu = on_intel["ipc"][["memory-bound-loop", "cpu-bound-loop"]]
    giga_cycles = (on_intel["cycles"] / on_intel["elapsed_s"]).min() / 1e9
    yield Claim("bound-loops-ipc", written=FAILS).because(
        f"perf ran with -a, so IPC {memory:.2f} and {cpu:.2f} are those of a whole machine: it "
        f"counted {giga_cycles:.0f} billion cycles a second, far more than one thread can use"
    )

    ft2500, intel = runs.loc["phytium-ft2500"].loc["cpu-bound-loop"], on_intel.loc["cpu-bound-loop"]
    yield Claim("ft2500-ipc-30pct", written=UNCHECKED).because(
        f"{ft2500.ipc / intel.ipc:.0%} as printed, but both counts are system-wide "
        f"({ft2500.busy_cpus:.0f} CPUs were busy on the FT2500); "
        f"the loop took {ft2500.elapsed_s / intel.elapsed_s:.1f}× as long as on Intel"
    )
