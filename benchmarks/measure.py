"""Time one reader against another, and print the figures as JSON.

Usage: measure.py READER PATH BASELINE_READER BASELINE_PATH
"""

import contextlib
import json
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from cpulab import load, read
from cpulab.cli import main as cpulab_main

MIN_TRIES, MAX_TRIES = 4, 8
ENOUGH_SECONDS = 5
PERF_LINE = re.compile(r"\s*([\d.]+),(\w+),(?:([\d.]+)|<.*>),(\w*),([^,]+),\d+,([\d.]+)")
SMALL_LINES = {
    "lat_mem_rd": re.compile(r"(?P<name>[\d.]+)(?P<other> )(?P<value>[\d.]+)"),
    "sysbench": re.compile(r"\s*(?P<name>[\w ]+):\s+(?P<value>[\d.]+)(?P<other>s?)$"),
    "perf": re.compile(r"\s*(?P<value>[\d,]+)\s+(?P<name>\S+)\s.*\((?P<other>[\d.]+)%\)"),
    "stream": re.compile(r"STREAM (?P<name>\w+) (?P<other>\w+): (?P<value>[\d.]+)"),
}


def pyarrow_csv(path: Path) -> pd.DataFrame:
    reading = pyarrow.csv.ReadOptions(use_threads=False, autogenerate_column_names=True)
    converting = pyarrow.csv.ConvertOptions(null_values=["<not counted>"])
    return pyarrow.csv.read_csv(path, reading, convert_options=converting).to_pandas(
        use_threads=False
    )


def pandas_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, header=None, na_values=["<not counted>"])


def regex_loop(path: Path) -> pd.DataFrame:
    rows = []
    with path.open() as file:
        for line in file:
            if match := PERF_LINE.match(line):
                stamp, cpu, value, unit, event, share = match.groups()
                rows.append((float(stamp), cpu, value and float(value), unit, event, float(share)))
    return pd.DataFrame(rows)


def small_loop(folder: Path) -> pd.DataFrame:
    pattern, rows = SMALL_LINES[folder.name], []
    for path in sorted(folder.rglob("*.log")):
        with path.open() as file:
            for number, line in enumerate(file, start=1):
                if match := pattern.match(line):
                    value = float(match["value"].replace(",", ""))
                    rows.append((path.name, number, match["name"], value, match["other"]))
    return pd.DataFrame(rows)


def bare_pass(path: Path) -> None:
    for log in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if log.is_file():
            with log.open(errors="replace") as file:
                for _ in file:
                    pass


def parse_to_parquet(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        sys.argv = ["cpulab", "parse", str(path), "--format", "parquet", "-o", f"{folder}/out"]
        try:
            cpulab_main()
        except SystemExit as stop:
            if stop.code:
                raise


READERS: dict[str, Callable[[Path], object]] = {
    reader.__name__: reader
    for reader in (
        pyarrow_csv,
        pandas_csv,
        regex_loop,
        read,
        small_loop,
        load,
        bare_pass,
        parse_to_parquet,
    )
}


def peak_mb() -> float:
    """Return the most memory that this process has had so far."""
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage's figure starts from that of the parent process
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def cpu_seconds(reader: str, path: str) -> float:
    start = time.process_time()
    READERS[reader](Path(path))
    return time.process_time() - start


def main() -> None:
    reader, path, baseline, baseline_path = sys.argv[1:]
    pa.set_cpu_count(1)
    idle = peak_mb()
    times, baseline_times = [cpu_seconds(reader, path)], []
    peak = peak_mb()
    # In turns, so that whatever else slows the machine down slows both.
    while len(times) < MIN_TRIES or (len(times) < MAX_TRIES and sum(times) < ENOUGH_SECONDS):
        baseline_times.append(cpu_seconds(baseline, baseline_path))
        times.append(cpu_seconds(reader, path))
    cost = {"seconds": min(times), "baseline_seconds": min(baseline_times)}
    print(json.dumps(cost | {"peak_mb": peak, "idle_mb": idle}))


if __name__ == "__main__":
    main()
