"""measure.py READER PATH: run one reader, and print its CPU time and memory as JSON."""

import contextlib
import json
import re
import resource
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from cpulab import load, read
from cpulab.cli import main as cpulab_main

TRIES = 5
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


def parse_to_parquet(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        sys.argv = ["cpulab", "parse", str(path), "--format", "parquet", "-o", f"{folder}/out"]
        try:
            cpulab_main()
        except SystemExit as stop:
            if stop.code:
                raise


READERS = (pyarrow_csv, pandas_csv, regex_loop, read, small_loop, load, parse_to_parquet)


def peak_mb() -> float:
    """Return the most memory that this process has had so far."""
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage's figure starts from that of the parent process
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    reader = {reader.__name__: reader for reader in READERS}[sys.argv[1]]
    path = Path(sys.argv[2])
    pa.set_cpu_count(1)
    idle, peaks, times = peak_mb(), [], []
    while len(times) < TRIES and sum(times) < ENOUGH_SECONDS:
        start = time.process_time()
        reader(path)
        times.append(time.process_time() - start)
        peaks.append(peak_mb())
    print(json.dumps({"seconds": min(times), "peak_mb": peaks[0], "idle_mb": idle}))


if __name__ == "__main__":
    main()
