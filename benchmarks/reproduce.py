"""What `cpulab reproduce` costs, in CPU time of all its processes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate


def measure(*notebooks: str) -> tuple[int, float]:
    """The figures that reproducing these notebooks exports, and the CPU seconds that it takes."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "cpulab", "reproduce", *notebooks, "-o", out]
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        if status:
            sys.exit("cpulab reproduce failed")
        return len(list(Path(out).glob("figures/*.svg"))), usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    rows = [("one notebook (05)", *measure("05")), ("every notebook", *measure())]
    headings = ["cpulab reproduce", "figures", "CPU s", "ratio"]
    print(tabulate([(*row, row[2] / rows[0][2]) for row in rows], headings, floatfmt=".1f"))
