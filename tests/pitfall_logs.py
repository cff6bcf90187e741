"""Small made-up logs for the tests of metrics and pitfalls."""

import cpulab


def perf_text(counts, *, target="'./app'", elapsed=10, command=None, user=None):
    """`counts` maps an event to its count, or to its count and its share of the time."""
    lines = [f"$ {command}"] if command else []
    lines += ["", f" Performance counter stats for {target}:", ""]
    for event, count in counts.items() if isinstance(counts, dict) else counts:
        count, share = count if isinstance(count, tuple) else (count, None)
        if count is None:
            line = f"   <not supported>      {event}"
        elif event.split(":")[0].endswith("-clock"):
            line = f"{count:18,.2f} msec {event}"
        else:
            line = f"{int(count):18,}      {event}"
        lines.append(line + (f"          ({share:.2f}%)" if share else ""))
    lines += ["", f"{elapsed:18.9f} seconds time elapsed", ""]
    if user:
        lines += [f"{user:18.9f} seconds user", f"{0:18.9f} seconds sys", ""]
    return "\n".join(lines) + "\n"


def lscpu_text(*, sockets=2, nodes=2, l3="16384K", mhz=2500, more=""):
    """16 cores of two threads, labelled 2.5 GHz. CPU n + 16 is the sibling of CPU n."""
    size = 16 // nodes
    node_lines = "".join(
        f"NUMA node{node} CPU(s):     {first}-{first + size - 1},{first + 16}-{first + size + 15}\n"
        for node, first in enumerate(range(0, 16, size))
    )
    caches = f"L2 cache:              {'1024K' if l3.endswith('K') else '16 MiB'}\nL3 cache:              {l3}\n"
    return f"""$ lscpu
Architecture:          x86_64
CPU(s):                32
Thread(s) per core:    2
Core(s) per socket:    {16 // sockets}
Socket(s):             {sockets}
NUMA node(s):          {nodes}
Model name:            Example CPU @ 2.50GHz
CPU MHz:               {mhz:.3f}
{more}{caches if l3 else ""}{node_lines}
"""


NUMACTL = """$ numactl -H
available: 2 nodes (0-1)
node 0 cpus: 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23
node 0 size: 64000 MB
node 0 free: 60000 MB
node 1 cpus: 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31
node 1 size: 64000 MB
node 1 free: 60000 MB
node distances:
node   0   1
  0:  10  21
  1:  21  10
"""


def stream_text(command="numactl -C 1 -m 0 stream -M 768M", *, add=12_000, slower_by_ns=0):
    lines = [f"$ {command}"] if command else []
    kernels = [("copy", 16, 10_000), ("scale", 16, 10_000), ("add", 24, add), ("triad", 24, 12_000)]
    for kernel, moved, mb_s in kernels:
        lines += [
            f"STREAM {kernel} latency: {1000 * moved / mb_s + slower_by_ns:.2f} nanoseconds",
            f"STREAM {kernel} bandwidth: {mb_s:.2f} MB/sec",
        ]
    return "\n".join(lines) + "\n"


def chase_text(mib=512, *, options="-t ", stride=64, last_ns=100):
    rows = [(mib / 4, 100), (mib / 2, 100), (mib, last_ns)]
    body = "".join(f"{size:.5f} {ns:.3f}\n" for size, ns in rows)
    return f'$ numactl -C 1 -m 0 lat_mem_rd {options}{mib} {stride}\n"stride={stride}\n{body}\n'


def sysbench_text(
    *, before="", options="", version="1.0.20", threads=1, primes=10_000, events=9_876
):
    return f"""$ {before}sysbench cpu --cpu-max-prime={primes} --threads={threads} {options}run
sysbench {version} (using system LuaJIT 2.1.0-beta3)

Running the test with following options:
Number of threads: {threads}

Prime numbers limit: {primes}

CPU speed:
    events per second:  {events / 10:.2f}

General statistics:
    total time:                          10.0002s
    total number of events:              {events}

Latency (ms):
         min:                                    1.00
         avg:                                    1.01
         max:                                    1.20
         95th percentile:                        1.03
         sum:                                 9997.24

Threads fairness:
    events (avg/stddev):           {events / threads:.4f}/0.00
    execution time (avg/stddev):   9.9972/0.00

"""


def load_logs(folder, **logs):
    """A dataset with one log for each machine."""
    for machine, text in logs.items():
        (folder / f"{machine}.log").write_text(text)
    return cpulab.load(folder, names="{machine}.log")
