"""Made-up transcripts in the shape that `cpulab collect` prints, for machines that do not exist.

python tests/fleet_logs.py FOLDER [COUNT] writes a fleet to try a report on.
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Server:
    cores: int = 8
    smt: int = 2
    nodes: int = 2
    ghz: float = 3.0
    ipc: float = 1.5
    smt_gain: float = 1.25
    serial_share: float = 0.01
    latency_ns: float = 90.0
    bandwidth_mb_s: float = 12_000.0
    remote_penalty: float = 1.6
    l3_mib: int = 16

    @property
    def speed(self):
        """Events a second on one core."""
        return 250 * self.ghz * self.ipc

    def throughput(self, cores):
        return self.speed * cores / (1 + self.serial_share * (cores - 1))

    def cpus_of(self, node):
        each = self.cores // self.nodes
        starts = (thread * self.cores + node * each for thread in range(self.smt))
        return [cpu for start in starts for cpu in range(start, start + each)]


def topology(server):
    nodes, cpus = range(server.nodes), server.cores * server.smt
    lines = [
        "$ lscpu",
        "Architecture:        x86_64",
        f"CPU(s):              {cpus}",
        f"Thread(s) per core:  {server.smt}",
        f"Core(s) per socket:  {server.cores // server.nodes}",
        f"Socket(s):           {server.nodes}",
        f"NUMA node(s):        {server.nodes}",
        f"Model name:          Imaginary {server.cores}-core @ {server.ghz:.2f}GHz",
        "L1d cache:           32K",
        "L2 cache:            1024K",
        f"L3 cache:            {server.l3_mib * 1024}K",
        "$ lscpu -p=CPU,CORE,SOCKET,NODE",
        "# CPU,Core,Socket,Node",
    ]
    node_of = {cpu: node for node in nodes for cpu in server.cpus_of(node)}
    lines += [f"{cpu},{cpu % server.cores},{node_of[cpu]},{node_of[cpu]}" for cpu in range(cpus)]
    lines += ["$ numactl -H", f"available: {server.nodes} nodes (0-{server.nodes - 1})"]
    for node in nodes:
        lines.append(f"node {node} cpus: {' '.join(map(str, server.cpus_of(node)))}")
        lines += [f"node {node} size: 65536 MB", f"node {node} free: 60000 MB"]
    lines += ["node distances:", "node " + "".join(f"{node:4}" for node in nodes)]
    lines += [f"{a:3}: " + "".join(f"{10 if a == b else 21:4}" for b in nodes) for a in nodes]
    return "\n".join(lines) + "\n"


def primes(rate, *, cpus="1", threads=1, limit=10_000, version="1.0.20", options="--time=5"):
    binding = f"taskset -c {cpus} " if cpus else ""
    return f"""$ {binding}sysbench cpu --cpu-max-prime={limit} --threads={threads} {options} run
sysbench {version} (using system LuaJIT 2.1.0-beta3)

Running the test with following options:
Number of threads: {threads}

Prime numbers limit: {limit}

CPU speed:
    events per second:  {rate:.2f}

General statistics:
    total time:                          5.0003s
    total number of events:              {round(5 * rate)}

Latency (ms):
         min:                                    0.25
         avg:                                    0.28
         max:                                    0.58
         95th percentile:                        0.33
         sum:                                 4997.53

Threads fairness:
    events (avg/stddev):           3506.0000/0.00
    execution time (avg/stddev):   4.9975/0.00

"""


def stream(mb_s, *, binding="numactl -C 1 -m 0", mib=768, probe=True, add=1.0):
    lines = [f"$ {binding} {'cpulab-probe ' * probe}stream -M {mib}M"]
    lines += ["cpulab probe 1: stream"] * probe
    for kernel, moved, factor in (
        ("copy", 16, 0.9),
        ("scale", 16, 0.9),
        ("add", 24, add),
        ("triad", 24, 1),
    ):
        lines.append(f"STREAM {kernel} latency: {1000 * moved / (mb_s * factor):.2f} nanoseconds")
        lines.append(f"STREAM {kernel} bandwidth: {mb_s * factor:.2f} MB/sec")
    return "\n".join(lines) + "\n\n"


def chase(ns, *, binding="numactl -C 1 -m 0", mib=512, l3_mib=16, whole=False, options="-t"):
    sizes = [mib / 2 ** (step / 2) for step in reversed(range(36 if whole else 3))]
    lines = [f"$ {binding} lat_mem_rd {options} {mib} 64", '"stride=64']
    for size in sizes:
        levels = ((1 / 32, 1.3), (1, 4.5), (l3_mib, 18), (mib, ns))
        lines.append(f"{size:.5f} {next(latency for top, latency in levels if size <= top):.3f}")
    return "\n".join(lines) + "\n\n"


def openssl(kb_per_s, *, binding="taskset -c 1", algorithm="AES-256-GCM", version="3.0.19"):
    return f"""$ {binding} openssl speed -seconds 1 -bytes 8192 -evp aes-256-gcm
Doing {algorithm} for 1s on 8192 size blocks: 393335 {algorithm}'s in 1.00s
version: {version}
The 'numbers' are in 1000s of bytes per second processed.
type           8192 bytes
{algorithm}    {kb_per_s:.2f}k

"""


def counters(ghz, ipc, *, program="./solve 5000", instructions=12e9):
    cycles = instructions / ipc
    seconds = cycles / ghz / 1e9
    return f"""$ perf stat -e task-clock,cycles,instructions,branches,branch-misses -- taskset -c 1 {program}

 Performance counter stats for 'taskset -c 1 {program}':

    {1000 * seconds:14.2f} msec task-clock
    {cycles:14.0f}      cycles
    {instructions:14.0f}      instructions
    {instructions / 5:14.0f}      branches
    {instructions / 900:14.0f}      branch-misses

       {seconds:.9f} seconds time elapsed

"""


def timed(seconds, command="make -j8"):
    return f"$ time {command}\n\nreal\t0m{seconds:.3f}s\nuser\t0m1.000s\nsys\t0m0.100s\n"


def oltp_intervals(rates, threads=16, options=""):
    lines = [f"$ sysbench oltp_point_select --threads={threads} --report-interval=1 {options} run"]
    for second, rate in enumerate(rates, 1):
        lines.append(
            f"[ {second}s ] thds: {threads} tps: {rate:.2f} qps: {rate:.2f} (r/w/o: {rate:.2f}/0.00/0.00)"
            " lat (ms,95%): 0.50 err/s: 0.00 reconn/s: 0.00"
        )
    return "\n".join(lines) + "\n"


def oltp(qps, threads, p95_ms, options=""):
    return f"""$ sysbench oltp_point_select --threads={threads} {options} --time=10 run
sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)

Running the test with following options:
Number of threads: {threads}

SQL statistics:
    queries performed:
        read:                            {round(10 * qps)}
        write:                           0
        other:                           0
        total:                           {round(10 * qps)}
    transactions:                        {round(10 * qps)} ({qps:.2f} per sec.)
    queries:                             {round(10 * qps)} ({qps:.2f} per sec.)
    ignored errors:                      0      (0.00 per sec.)
    reconnects:                          0      (0.00 per sec.)

General statistics:
    total time:                          10.0002s
    total number of events:              {round(10 * qps)}

Latency (ms):
         95th percentile:                {p95_ms:12.2f}

"""


def sweep(points, repeats=3, step=0.004):
    """`points` maps threads to throughput and latency. Each is the median of its repeats."""
    offsets = [step * (repeat - repeats // 2) for repeat in range(repeats)]
    return "".join(
        oltp(qps * (1 + offset), threads, p95_ms)
        for offset in offsets
        for threads, (qps, p95_ms) in points.items()
    )


# `fast` has the quicker cores; `wide` has more of them, and costs less.
TWO_SWEEPS = {
    "fast.log": sweep(
        {1: (1400, 1), 2: (2700, 1.1), 4: (5200, 1.2), 8: (9000, 1.5), 16: (9200, 3), 32: (9100, 6)}
    ),
    "wide.log": sweep(
        {1: (1000, 1.6), 2: (2000, 1.6), 4: (3900, 1.7), 8: (7600, 1.8), 16: (12000, 2.5)}
        | {32: (12400, 5.5)}
    ),
    "machines.csv": "id,price,cores,threads_per_core\nfast,1.0,8,1\nwide,0.8,16,1\n",
}


def transcript(server, *, repeats=6, noise=0.01, seed=0):
    """Everything that a full collection measures, each reading a little off."""
    chance = random.Random(seed)

    def about(value):
        return value * chance.gauss(1, noise)

    rungs = sorted({2**power for power in range(1, server.cores.bit_length())} | {server.cores})
    parts = [topology(server)]
    for repeat in range(repeats):
        parts.append(primes(about(server.speed)))
        for cores in rungs:
            parts.append(
                primes(about(server.throughput(cores)), cpus=f"0-{cores - 1}", threads=cores)
            )
        if server.smt == 2:
            pair, every = f"1,{server.cores + 1}", 2 * server.cores
            parts.append(primes(about(server.speed * server.smt_gain), cpus=pair, threads=2))
            whole = about(server.throughput(server.cores) * server.smt_gain)
            parts.append(primes(whole, cpus=f"0-{every - 1}", threads=every))
        parts.append(counters(server.ghz, about(server.ipc)))
        parts.append(openssl(about(1.1e6 * server.ghz)))
        for origin in range(server.nodes):
            for target in range(server.nodes):
                binding = f"numactl -C {server.cpus_of(origin)[1]} -m {target}"
                penalty = 1 if origin == target else server.remote_penalty
                latency, whole = (
                    about(server.latency_ns * penalty),
                    not (repeat or origin or target),
                )
                parts.append(stream(about(server.bandwidth_mb_s / penalty), binding=binding))
                parts.append(chase(latency, binding=binding, l3_mib=server.l3_mib, whole=whole))
    return "".join(parts)


def write(folder, files):
    """Write `{name: text}` into a folder, and return the folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def fleet(folder, count, repeats=6):
    chance = random.Random(count)
    files, machines = {}, ["id,issue_width,price"]
    for number in range(1, count + 1):
        server = Server(
            cores=chance.choice([8, 16, 24, 32, 48]),
            smt=chance.choice([1, 2, 2]),
            nodes=chance.choice([1, 2, 2, 4]),
            ghz=round(chance.uniform(2.2, 3.6), 1),
            ipc=chance.uniform(1.1, 2.2),
            smt_gain=chance.uniform(1.05, 1.6),
            serial_share=chance.uniform(0.001, 0.02),
            latency_ns=chance.uniform(75, 130),
            bandwidth_mb_s=chance.uniform(9_000, 22_000),
        )
        files[f"server-{number:02}.log"] = transcript(server, repeats=repeats, seed=number)
        price = round(2500 + server.cores * chance.uniform(120, 220), -1)
        machines.append(f"server-{number:02},{chance.choice([4, 5, 6])},{price:.0f}")
    return write(folder, files | {"machines.csv": "\n".join(machines) + "\n"})


if __name__ == "__main__":
    fleet(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 3)
