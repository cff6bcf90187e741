"""Measure the parsers against CSV readers, and large reports against small ones: `make bench`.

Each reader runs in a process of its own, in turns with its baseline, on made-up logs in a
temporary folder. Times are CPU times, the least of several tries; what counts is their ratio.
"""

import argparse
import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import fleets
import inputs
import outliers
from tabulate import tabulate

MEASURE = Path(__file__).with_name("measure.py")
SMALL_FILES = 2000


class Cost(NamedTuple):
    """What a reader spent on one input, and what its baseline did."""

    seconds: float
    baseline_seconds: float
    peak_mb: float
    idle_mb: float

    @property
    def ratio(self) -> float:
        """The reader's CPU time over the baseline's."""
        return self.seconds / self.baseline_seconds


def measure(reader: str, path: Path, baseline: str, baseline_path: Path) -> Cost:
    """Run two of measure.py's readers in turns."""
    command = [sys.executable, MEASURE, reader, path, baseline, baseline_path]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(finished.stderr)
    return Cost(**json.loads(finished.stdout))


def megabytes_of(path: Path) -> float:
    return path.stat().st_size / 1e6


def long_logs(folder: Path, scale: float) -> None:
    """Print the cost of `cpulab.read` for each byte, against pyarrow.csv's."""
    csv = inputs.write(folder / "perf.csv", inputs.perf_separated(), 100 * scale)
    with csv.open("rb") as plain, gzip.open(folder / "perf.gz", "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)
    rows = []

    def add(name: str, path: Path, target: float | None = None, reader: str = "read") -> None:
        print(f"measuring {name}", file=sys.stderr)
        cost = measure(reader, path, "pyarrow_csv", csv)
        size = megabytes_of(csv if path.suffix == ".gz" else path)
        per_byte = cost.ratio * megabytes_of(csv) / size
        rows.append(
            (name, size, cost.seconds, per_byte, target, (cost.peak_mb - cost.idle_mb) / size)
        )

    def log(pieces: Iterator[str], megabytes: int = 100, newline: str = "\n") -> Path:
        return inputs.write(folder / "log", pieces, megabytes * scale, newline)

    add("pyarrow.csv, one thread", csv, reader="pyarrow_csv")
    add("pandas.read_csv", csv, reader="pandas_csv")
    add("plain regex loop", csv, reader="regex_loop")
    add("cpulab: perf -I -A -x,", csv, target=2)
    add("cpulab: perf -I -A, text", log(inputs.perf_text()), target=2.5)
    add("cpulab: sysbench intervals", log(inputs.sysbench_intervals(), 50), target=3)
    add("cpulab: -x';' --per-core, CRLF", log(inputs.perf_separated(";", True), newline="\r\n"))
    add("cpulab: text, --per-core, German", log(inputs.perf_text(True, german=True)))
    add("cpulab: -x, gzipped", folder / "perf.gz")
    show(rows, "reader and input", "MB", "CPU s", "x pyarrow.csv", "at most", "memory, x log")
    tenfold = measure("read", csv, "read", log(inputs.perf_separated(), 10))
    print(f"Ten times the input takes {tenfold.ratio:.1f} times as long (at most 12).\n")


def line_by_line(folder: Path, scale: float) -> None:
    """Print the speed of logs of many short runs, beside that of the fast path."""
    fast = inputs.write(folder / "fast", inputs.perf_separated(), 20 * scale)
    tools = [(tool, 0) for tool in inputs.SMALL_LOGS] + [("sysbench", 100)]
    rows = []
    for tool, hosts in tools:
        log = inputs.write(folder / "log", inputs.many_runs(tool, hosts), 2 * scale)
        cost = measure("read", log, "read", fast)
        speeds = megabytes_of(log) / cost.seconds, megabytes_of(fast) / cost.baseline_seconds
        name = f"{tool}, from {hosts} hosts through pdsh" if hosts else tool
        rows.append((name, *speeds, speeds[1] / speeds[0]))
    show(rows, "one log of many runs", "MB a CPU s", "fast path, MB a CPU s", "times as slow")


def side_files(folder: Path, scale: float) -> None:
    """Print the cost of what lies in real folders, against a bare pass over the same lines."""
    rows = []

    def add(name: str, path: Path, target: float | None, reader: str = "read") -> None:
        cost = measure(reader, path, "bare_pass", path)
        size = sum(map(megabytes_of, path.iterdir() if path.is_dir() else [path]))
        rows.append((name, size, size / cost.seconds, cost.ratio, target))

    for name, pieces, megabytes, target in (
        ("iostat", inputs.iostat(), 20, 10),
        ("vmstat", inputs.vmstat(), 20, 10),
        ("a server's counters, as CSV", inputs.server_counters(), 20, 10),
        ("redis-benchmark's progress", inputs.redis_progress(), 20, 10),
        ("prose that never repeats", inputs.unrepeated_prose(), 1, None),
    ):
        add(name, inputs.write(folder / "log", pieces, megabytes * scale), target)
    # Runs of a quarter of an hour, each watched by three monitors.
    sizes = {inputs.sysbench_intervals: 0.12, inputs.iostat: 0.7, inputs.vmstat: 0.1}
    (runs := folder / "runs").mkdir()
    for pieces_of, megabytes in (sizes | {inputs.server_counters: 1.4}).items():
        first = inputs.write(runs / f"run0.{pieces_of.__name__}.txt", pieces_of(), megabytes)
        for run in range(1, round(100 * scale)):
            shutil.copy(first, runs / first.name.replace("run0", f"run{run}"))
    add("cpulab.load: sysbench intervals among those", runs, 10, "load")
    show(rows, "input", "MB", "MB a CPU s", "x a bare pass", "at most")


def small_logs(folder: Path, scale: float) -> None:
    """Print the cost of `cpulab.load` on many files, against a bare loop's."""
    files, rows = max(round(SMALL_FILES * scale), 1), []
    for tool in inputs.SMALL_LOGS:
        logs = inputs.write_small_logs(folder / tool, tool, files)
        cost = measure("load", logs, "small_loop", logs)
        rows.append((f"{files} {tool} logs", cost.baseline_seconds, cost.seconds, cost.ratio, 3))
    show(rows, "input", "regex loop, CPU s", "cpulab.load, CPU s", "ratio", "at most")


def streaming(folder: Path, scale: float) -> None:
    """Print the whole process's peak memory while it writes Parquet."""
    rows = []
    for megabytes in (100, 400):
        log = inputs.write(folder / "log", inputs.perf_separated(), megabytes * scale)
        cost = measure("parse_to_parquet", log, "read", log)
        rows.append((megabytes_of(log), cost.seconds, cost.peak_mb, 500))
    show(rows, "cpulab parse --format parquet, MB", "CPU s", "peak memory, MB", "at most")


def show(rows: list[tuple], *headings: str) -> None:
    """Print a Markdown table."""
    print(tabulate(rows, headings, tablefmt="github", floatfmt=".2f"), end="\n\n", flush=True)


PARTS = {
    "long": long_logs,
    "lines": line_by_line,
    "side": side_files,
    "small": small_logs,
    "parquet": streaming,
    "fleets": fleets.reports,
    "outliers": lambda _, scale: outliers.error_rates(scale),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiply the inputs' sizes")
    parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cpulab-bench-") as folder:
        for name in options.only or PARTS:
            PARTS[name](Path(folder), options.scale)


if __name__ == "__main__":
    main()
