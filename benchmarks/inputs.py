"""Made-up logs in the tools' real layouts, for measuring speed."""

import itertools
import random
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

CPUS = 128
# Each event with its usual count, and the metric that perf prints beside it.
EVENTS = (
    ("cpu-clock", 1e3, "CPUs utilized"),
    ("context-switches", 3e3, "K/sec"),
    ("page-faults", 2e2, "/sec"),
    ("cycles", 2e9, "GHz"),
    ("instructions", 3e9, "insn per cycle"),
    ("stalled-cycles-backend", 7e8, "backend cycles idle"),
    ("branches", 5e8, "M/sec"),
    ("branch-misses", 4e6, "of all branches"),
    ("L1-dcache-load-misses", 3e7, "of all L1-dcache accesses"),
    ("cpu/event=0xd1,umask=0x20/", 6e5, "K/sec"),
)
Reading = tuple[str, str, float | None, str, str, float, float, str]


def _intervals(per_core: bool) -> Iterator[list[Reading]]:
    """Yield each second's readings: counts over several magnitudes, a few not counted."""
    chance = random.Random(0)
    places = [f"S{n // 64}-D0-C{n % 64}" if per_core else f"CPU{n}" for n in range(CPUS)]
    for second in count(1):
        time = f"{second + chance.random() / 100:16.9f}"
        readings: list[Reading] = []
        for event, usual, metric in EVENTS:
            unit = "msec" if event == "cpu-clock" else ""
            for place in places:
                value = usual * chance.lognormvariate(-1, 1.5) if chance.random() > 0.002 else None
                share = 100 if usual < 1e4 else chance.uniform(40, 90)
                ratio = chance.lognormvariate(1, 1.5)
                readings.append((time, place, value, unit, event, share, ratio, metric))
        yield readings


def perf_separated(separator: str = ",", per_core: bool = False) -> Iterator[str]:
    """Yield the intervals of `perf stat -I 1000 -A -x SEPARATOR`."""
    for readings in _intervals(per_core):
        lines = []
        for time, place, value, unit, event, share, ratio, metric in readings:
            if separator == "," and "," in event:
                event = "r20d1"  # so that a CSV reader can read the file too
            shown = "<not counted>" if value is None else f"{value:.{2 if unit else 0}f}"
            fields = [time, place, *(["2"] if per_core else []), shown, unit, event]
            fields += [f"{share * 10_012_345:.0f}", f"{share:.2f}", f"{ratio:.3f}", metric]
            lines.append(separator.join(fields) + "\n")
        yield "".join(lines)


def perf_text(per_core: bool = False, german: bool = False) -> Iterator[str]:
    """Yield the intervals of `perf stat -I 1000 -A`, with its repeated heading."""
    marks = str.maketrans(",.", ".," if german else ",.")
    for number, readings in enumerate(_intervals(per_core)):
        lines = (
            [] if number % 25 else ["#           time CPU                    counts unit events\n"]
        )
        for time, place, value, unit, event, share, ratio, metric in readings:
            prefix = f"{time} {place:<16} 2" if per_core else f"{time} {place:<7}"
            shown = "<not counted>" if value is None else f"{value:,.{2 if unit else 0}f}"
            tail = f"# {ratio:8.3f} {metric:<27}" + (f"  ({share:.2f}%)" if share < 100 else "")
            shown, tail = shown.translate(marks), tail.translate(marks)
            if event == "instructions":  # its running share stands after its second metric
                tail = f"{tail[:38]}\n{prefix} {'':57} {tail}"
            lines.append(f"{prefix} {shown:>18} {unit:<4} {event:<32} {tail}\n")
        yield "".join(lines)


def sysbench_intervals() -> Iterator[str]:
    """Yield the lines of `sysbench oltp_read_write --report-interval=1`."""
    chance = random.Random(0)
    for second in count(1):
        tps = chance.lognormvariate(7, 0.6)
        yield (
            f"[ {second}s ] thds: 64 tps: {tps:.2f} qps: {tps * 20:.2f} "
            f"(r/w/o: {tps * 14:.2f}/{tps * 4:.2f}/{tps * 2:.2f}) "
            f"lat (ms,95%): {chance.lognormvariate(3, 0.8):.2f} "
            f"err/s: {chance.expovariate(2):.2f} reconn/s: 0.00\n"
        )


def _figures(chance: random.Random, count: int, width: int, decimals: int = 0) -> list[str]:
    return [f"{10 ** chance.uniform(-1, 5):{width}.{decimals}f}" for _ in range(count)]


def iostat() -> Iterator[str]:
    chance = random.Random(0)
    heading = "Device     " + "       r/s     rMB/s   r_await       w/s     wMB/s     %util" * 3
    while True:
        rows = (f"{disk:11}{''.join(_figures(chance, 18, 10, 2))}\n" for disk in ("nvme0n1", "sda"))
        yield f"{heading}\n{''.join(rows)}\n\n"


def vmstat() -> Iterator[str]:
    chance = random.Random(0)
    while True:
        yield " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"
        yield from (" ".join(_figures(chance, 17, 5)) + "\n" for _ in range(40))


def server_counters() -> Iterator[str]:
    """A wide CSV of a database's status, a row a second."""
    chance = random.Random(0)
    for second in itertools.count(1_800_000_000):
        yield f"{second}.500,{','.join(_figures(chance, 300, 1))}\n"


def unrepeated_prose() -> Iterator[str]:
    """Lines of which no two are worded alike, so that none can be passed over."""
    chance = random.Random(0)
    while True:
        words = ("".join(chance.choices("ghilmnoprstu", k=6)) for _ in range(12))
        yield " ".join(words) + "\n"


def redis_progress() -> Iterator[str]:
    """Tests of five minutes, with the progress that redis-benchmark redraws four times a second."""
    chance = random.Random(0)
    while True:
        for _ in range(1200):
            rate, overall = _figures(chance, 2, 1, 1)
            yield f"SET: rps={rate} (overall: {overall}) avg_msec=0.4 (overall: 0.4)\r{' ' * 70}\r"
        yield "SET: 96153.84 requests per second, p50=1.527 msec\n"


def write(path: Path, pieces: Iterator[str], megabytes: float, newline: str = "\n") -> Path:
    """Write pieces until the file has the size asked for."""
    size = 0
    with path.open("w", newline=newline) as file:
        while size < megabytes * 1e6:
            size += file.write(next(pieces))
    return path


def _stream_log(chance: random.Random) -> str:
    lines = [f"$ numactl -C {chance.randrange(CPUS)} -m {chance.randrange(4)} ./stream -M 256M"]
    for kernel, size in (("copy", 16), ("scale", 16), ("add", 24), ("triad", 24)):
        rate = chance.uniform(4e3, 2e4)
        lines.append(f"STREAM {kernel} latency: {size * 1e3 / rate:.2f} nanoseconds")
        lines.append(f"STREAM {kernel} bandwidth: {rate:.2f} MB/sec")
    return "\n".join([*lines, ""])


def _perf_log(chance: random.Random) -> str:
    lines = ["$ perf stat -d ./work", "", " Performance counter stats for './work':", ""]
    for event, usual, metric in EVENTS * 2:
        value, share = usual * chance.lognormvariate(0, 1), chance.uniform(40, 90)
        lines.append(
            f"{value:18,.0f}      {event:<25} # {share / 9:8.3f} {metric:<26} ({share:.2f}%)"
        )
    return "\n".join([*lines, "", f"{chance.uniform(1, 30):18.9f} seconds time elapsed", ""])


def _lat_mem_rd_log(chance: random.Random) -> str:
    lines = [f"$ taskset -c {chance.randrange(CPUS)} ./lat_mem_rd -t 256", '"stride=64']
    lines += [f"{2 ** (step / 2):.5f} {chance.uniform(1, 99):.3f}" for step in range(-22, 17)]
    return "\n".join([*lines, ""])


def _sysbench_log(chance: random.Random) -> str:
    threads, rate = chance.randrange(1, CPUS), chance.uniform(1e3, 1e5)
    return f"""\
$ sysbench cpu --threads={threads} run
sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)

Running the test with following options:
Number of threads: {threads}
Initializing random number generator from current time


Prime numbers limit: 10000

Initializing worker threads...

Threads started!

CPU speed:
    events per second: {rate:8.2f}

General statistics:
    total time:                          {chance.uniform(10, 10.01):.4f}s
    total number of events:              {rate * 10:.0f}

Latency (ms):
         min:                            {chance.uniform(0, 1):10.2f}
         avg:                            {chance.uniform(1, 2):10.2f}
         max:                            {chance.uniform(3, 30):10.2f}
         95th percentile:                {chance.uniform(2, 3):10.2f}
         sum:                            {threads * 9997.5:10.2f}

Threads fairness:
    events (avg/stddev):           {rate * 10 / threads:.4f}/{chance.uniform(0, 9):.2f}
    execution time (avg/stddev):   9.9975/0.00
"""


SMALL_LOGS: dict[str, Callable[[random.Random], str]] = {
    "stream": _stream_log,
    "lat_mem_rd": _lat_mem_rd_log,
    "perf": _perf_log,
    "sysbench": _sysbench_log,
}


def many_runs(tool: str, hosts: int = 0) -> Iterator[str]:
    """One short run after another, which is read line by line; with `hosts`, as pdsh prints it."""
    chance = random.Random(0)
    for number in itertools.count():
        prefix = f"node{number % hosts}: " if hosts else ""
        yield "".join(prefix + line for line in SMALL_LOGS[tool](chance).splitlines(keepends=True))


def write_small_logs(folder: Path, tool: str, files: int) -> Path:
    """Write one run a file, for twenty machines."""
    chance = random.Random(0)
    for number in range(files):
        path = folder / f"host{number % 20}" / f"{number}.log"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SMALL_LOGS[tool](chance))
    return folder
