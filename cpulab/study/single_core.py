"""The study's runs on one core, each beside the same run with a second thread."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import databases


def runs(data: Dataset) -> pd.DataFrame:
    """The one-thread runs of primes, point select and TPC-C, by workload and machine.

    Where the core also ran two threads, `factor` is the SMT factor and `ipc_paired` a thread's IPC.
    """
    primes = data.published["prime-time"].eval("throughput = 1 / time_s").assign(workload="primes")
    rows = pd.concat([primes, databases.point_select(data), databases.tpcc(data)])
    rows = rows.query("cores == 1").set_index(["workload", "machine", "os", "database_build"])
    alone, paired = rows.query("threads == 1"), rows.query("threads == 2")
    alone = alone.assign(
        factor=paired["throughput"] / alone["throughput"], ipc_paired=paired["ipc"]
    )
    return alone.reset_index(["os", "database_build"])
