"""What a report costs as the fleet grows. Each report is a process of its own."""

import os
import re
import struct
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import fleet_logs

PIXELS_A_PAGE = 11.7 / 8.5  # of height, for each of a figure's width: an A4 page


class Cost(NamedTuple):
    log_mb: float
    seconds: float
    peak_mb: float
    tallest_pages: float
    page_mb: float


def report(logs: Path) -> Cost:
    out = logs.with_name(f"{logs.name}-out")
    command = [sys.executable, "-m", "cpulab", "report", str(logs), "-o", str(out)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        messages = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    sizes = [struct.unpack(">II", png.read_bytes()[16:24]) for png in out.glob("figures/*.png")]
    return Cost(
        sum(log.stat().st_size for log in logs.iterdir()) / 1e6,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
        max(height / width for width, height in sizes) / PIXELS_A_PAGE,
        (out / "report.html").stat().st_size / 1e6,
    )


def one_transcript(folder: Path, count: int) -> Path:
    """Hosts of one model, as pdsh prints them."""
    lines = (
        re.sub(
            r"(?m)^(?=.|\n)",
            f"node{n:04}: ",
            fleet_logs.transcript(fleet_logs.Server(), repeats=3, seed=n),
        )
        for n in range(count)
    )
    return fleet_logs.write(folder, {"fleet.log": "".join(lines)})


def reports(folder: Path, scale: float) -> None:
    """Print the cost of a report on 3, 100 and 1,000 machines."""
    kinds = {
        "many models, a log each": lambda folder, count: fleet_logs.fleet(folder, count, repeats=3),
        "one model, through pdsh": one_transcript,
    }
    report(one_transcript(folder / "warm-up", 3))  # fills the caches of fonts and bytecode
    rows = []
    for name, write in kinds.items():
        counts = [3, max(round(100 * scale), 13), max(round(1000 * scale), 26)]
        costs = []
        for count in counts:
            print(f"measuring a report on {count} machines", file=sys.stderr)
            costs.append(report(write(folder / f"fleet-{len(rows)}-{count}", count)))
        few, hundred, thousand = costs
        growth = thousand.seconds / hundred.seconds / (thousand.log_mb / hundred.log_mb)
        ratios = ["", f"{hundred.seconds / few.seconds:.2f} x 3 machines (at most 2)"]
        ratios.append(f"{growth:.2f} x the logs' growth (at most 1)")
        rows += [
            (name, n, *cost, ratio) for n, cost, ratio in zip(counts, costs, ratios, strict=True)
        ]
    headings = ["cpulab report", "machines", "logs, MB", "CPU s", "peak memory, MB"]
    headings += ["tallest figure, pages", "page, MB", "CPU time"]
    print(tabulate(rows, headings, tablefmt="github", floatfmt=".2f"), end="\n\n", flush=True)
