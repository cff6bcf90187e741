"""Made-up benchmarks with the `perf stat` that a CPU of known clock and IPC would give."""

from typing import NamedTuple

from fleet_logs import primes

ATTACH = "perf stat -p 4242 --"


class Cpu(NamedTuple):
    busy: float
    ghz: float
    ipc: float
    instructions: float  # for each operation, as are the misses
    cache_misses: float = 40

    @property
    def rate(self):
        return self.busy * self.ghz * 1e9 * self.ipc / self.instructions


def perf(cpu, seconds, target="process id '4242'", *, elapsed=None, hardware=True):
    operations, cycles = cpu.rate * seconds, cpu.busy * cpu.ghz * 1e9 * seconds
    counts = {"cycles": cycles, "instructions": cycles * cpu.ipc}
    counts |= {"cache-misses": cpu.cache_misses * operations, "stalled-cycles-backend": cycles / 4}
    rows = "".join(
        f"{f'{count:.0f}' if hardware else '<not supported>':>18}      {event}\n"
        for event, count in counts.items()
    )
    return (
        f"\n Performance counter stats for {target}:\n\n"
        f"{1000 * cpu.busy * seconds:18.2f} msec task-clock\n"
        f"{operations / 2:18.0f}      context-switches\n{rows}\n"
        f"{elapsed or seconds:18.9f} seconds time elapsed\n\n"
    )


def wrapped(cpu, **options):
    run = primes(cpu.rate, cpus="", threads=4).replace("$ ", "$ perf stat ")
    return run + perf(cpu, 5, "'sysbench cpu run'", **options)


def database(rate, threads=8, *, before="", script="oltp_read_only"):
    return f"""$ {before} sysbench {script} --threads={threads} --time=30 run
sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)

Running the test with following options:
Number of threads: {threads}

SQL statistics:
    transactions:                        {30 * rate:.0f} ({rate:.2f} per sec.)
    queries:                             {30 * rate:.0f} ({rate:.2f} per sec.)

General statistics:
    total time:                          30.0000s
    total number of events:              {30 * rate:.0f}

Latency (ms):
         95th percentile:                        0.33

Threads fairness:
    events (avg/stddev):           {30 * rate / threads:.4f}/0.00
    execution time (avg/stddev):   29.9975/0.00

"""
