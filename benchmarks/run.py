"""Measure the parsers against CSV readers and a plain regex loop: `make bench`.

Each reader runs in a process of its own, on made-up logs in a temporary folder. Times are CPU
times, the least of several tries; what counts is the ratio within one run.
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

import inputs
from tabulate import tabulate

MEASURE = Path(__file__).with_name("measure.py")
SMALL_FILES = 2000


class Cost(NamedTuple):
    """What one reader spent on one input."""

    seconds: float
    peak_mb: float
    idle_mb: float
    input_mb: float

    @property
    def per_mb(self) -> float:
        """CPU seconds for each megabyte of log."""
        return self.seconds / self.input_mb


def measure(reader: str, path: Path, input_mb: float | None = None) -> Cost:
    """Run one of measure.py's readers."""
    print(f"{reader}: {path.name}", file=sys.stderr)
    result = subprocess.run(
        [sys.executable, MEASURE, reader, path], check=True, stdout=subprocess.PIPE
    )
    return Cost(**json.loads(result.stdout), input_mb=input_mb or path.stat().st_size / 1e6)


def long_logs(folder: Path, scale: float) -> None:
    """Print the cost of `cpulab.read` for each byte, against pyarrow.csv's."""

    def write(name: str, pieces: Iterator[str], megabytes: int = 100, newline: str = "\n") -> Path:
        return inputs.write(folder / name, pieces, megabytes * scale, newline)

    def read(pieces: Iterator[str], megabytes: int = 100, newline: str = "\n") -> Cost:
        return measure("read", write("log", pieces, megabytes, newline))

    csv = write("perf.csv", inputs.perf_separated())
    with csv.open("rb") as plain, gzip.open(folder / "perf.gz", "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)
    baseline, perf_csv = measure("pyarrow_csv", csv), measure("read", csv)
    costs = [
        ("pyarrow.csv, one thread", baseline, None),
        ("pandas.read_csv", measure("pandas_csv", csv), None),
        ("plain regex loop", measure("regex_loop", csv), None),
        ("cpulab: perf -I -A -x,", perf_csv, 2),
        ("cpulab: perf -I -A, text", read(inputs.perf_text()), 2.5),
        ("cpulab: sysbench intervals", read(inputs.sysbench_intervals(), 50), 3),
        (
            "cpulab: -x';' --per-core, CRLF",
            read(inputs.perf_separated(";", True), 100, "\r\n"),
            None,
        ),
        ("cpulab: text, --per-core, German", read(inputs.perf_text(True, german=True)), None),
        ("cpulab: -x, gzipped", measure("read", folder / "perf.gz", perf_csv.input_mb), None),
    ]
    rows = []
    for name, cost, target in costs:
        memory = (cost.peak_mb - cost.idle_mb) / cost.input_mb
        rows.append(
            (name, cost.input_mb, cost.seconds, cost.per_mb / baseline.per_mb, target, memory)
        )
    show(rows, "reader and input", "MB", "CPU s", "x pyarrow.csv", "at most", "memory, x log")
    tenth = read(inputs.perf_separated(), 10)
    times = perf_csv.seconds / tenth.seconds
    print(f"Ten times the input takes {times:.1f} times as long (at most 12).\n")


def small_logs(folder: Path, scale: float) -> None:
    """Print the cost of `cpulab.load` on many files, against a bare loop's."""
    files, rows = max(round(SMALL_FILES * scale), 1), []
    for kind in inputs.SMALL_LOGS:
        logs = inputs.write_small_logs(folder / kind, kind, files)
        loop, load = measure("small_loop", logs), measure("load", logs)
        ratio = load.seconds / loop.seconds
        rows.append((f"{files} {kind} logs", loop.seconds, load.seconds, ratio, 3))
    show(rows, "input", "regex loop, CPU s", "cpulab.load, CPU s", "ratio", "at most")


def streaming(folder: Path, scale: float) -> None:
    """Print the whole process's peak memory while it writes Parquet."""
    rows = []
    for megabytes in (100, 400):
        log = inputs.write(folder / "log", inputs.perf_separated(), megabytes * scale)
        cost = measure("parse_to_parquet", log)
        rows.append((cost.input_mb, cost.seconds, cost.peak_mb, 500))
    show(rows, "cpulab parse --format parquet, MB", "CPU s", "peak memory, MB", "at most")


def show(rows: list[tuple], *headings: str) -> None:
    """Print a Markdown table."""
    print(tabulate(rows, headings, tablefmt="github", floatfmt=".2f"), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiply the inputs' sizes")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory(prefix="cpulab-bench-") as folder:
        for benchmark in (long_logs, small_logs, streaming):
            benchmark(Path(folder), scale)


if __name__ == "__main__":
    main()
