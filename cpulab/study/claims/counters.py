"""Claims about what perf counted."""

from cpulab.data.dataset import Dataset
from cpulab.study import counters
from cpulab.study.claims.verdicts import FAILS, Outcome, number, unchecked, written


def ft2500_nop_ipc(data: Dataset) -> Outcome:
    ipc = counters.runs(data).query("case == 'nop-loop'")["ipc"].item()
    return Outcome(number(1, ipc), f"IPC {ipc:.3f}, counted for the program alone")


def bound_loops_ipc(data: Dataset) -> Outcome:
    loops = counters.runs(data).query("machine == 'intel-unspecified'").set_index("case")
    memory, cpu = loops["ipc"][["memory-bound-loop", "cpu-bound-loop"]]
    giga_cycles = (loops["cycles"] / loops["elapsed_s"]).min() / 1e9
    return written(
        FAILS,
        f"perf ran with -a, so IPC {memory:.2f} and {cpu:.2f} are those of a whole machine: it "
        f"counted {giga_cycles:.0f} billion cycles a second, far more than one thread can use",
    )


def ft2500_ipc_30pct(data: Dataset) -> Outcome:
    loops = counters.runs(data).query("case == 'cpu-bound-loop'").set_index("machine")
    ft2500, intel = loops.loc["phytium-ft2500"], loops.loc["intel-unspecified"]
    return unchecked(
        f"{ft2500.ipc / intel.ipc:.0%} as printed, but both counts are system-wide "
        f"({ft2500.busy_cpus:.0f} CPUs were busy on the FT2500); "
        f"the loop took {ft2500.elapsed_s / intel.elapsed_s:.1f}× as long as on Intel"
    )
