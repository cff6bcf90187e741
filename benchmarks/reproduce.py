"""Measure `cpulab reproduce` against an earlier commit's: reproduce.py [COMMIT].

Both run at the same time, so that they meet the same load. Times are CPU times of all their
processes.
"""

import compileall
import io
import os
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tabulate import tabulate

CHECKOUT = Path(__file__).parents[1]
FIRST_RELEASE = "04c0582"


def unpack(commit: str, folder: Path) -> Path:
    """A commit's files, compiled as an installation's are."""
    archive = subprocess.run(
        ["git", "-C", CHECKOUT, "archive", commit], check=True, stdout=subprocess.PIPE
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    compileall.compile_dir(folder, quiet=1)
    return folder


def cpu_seconds(source: Path, notebooks: list[str]) -> float:
    """What `cpulab reproduce` takes with the package in `source`."""
    command = [sys.executable, "-m", "cpulab", "reproduce", *notebooks, "-o", "out"]
    process = subprocess.Popen(command, cwd=source, env=os.environ | {"PYTHONPATH": str(source)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"reproduce failed in {source}")
    return usage.ru_utime + usage.ru_stime


def numbers(source: Path) -> set[str]:
    return {path.name[:2] for path in source.glob("notebooks/*.ipynb")}


def main(commit: str = FIRST_RELEASE) -> None:
    """Print the cost of `cpulab reproduce` at HEAD, against that commit's."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as beside:
        old, new = unpack(commit, Path(scratch, "old")), unpack("HEAD", Path(scratch, "new"))
        earlier = beside.submit(cpu_seconds, old, [])
        every = cpu_seconds(new, [])
        same = cpu_seconds(new, sorted(numbers(old)))
        rows = [
            (commit, len(numbers(old)), earlier.result()),
            ("HEAD, the same notebooks", len(numbers(old)), same),
            ("HEAD, every notebook", len(numbers(new)), every),
        ]
    headings = ["cpulab reproduce", "notebooks", "CPU s", "ratio"]
    print(tabulate([(*row, row[2] / rows[0][2]) for row in rows], headings, floatfmt=".2f"))


if __name__ == "__main__":
    main(*sys.argv[1:])
