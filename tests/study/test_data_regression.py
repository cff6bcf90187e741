"""A changed log must not pass unnoticed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from notebook_runs import SLOW

from cpulab.data import store

ROOT = Path(__file__).parents[2]
NOTEBOOK = "notebooks/01-logs-to-frames.ipynb"

# For each figure: its log, and a value in it changed in a late digit.
CHANGES = {
    "first-stream": ("intel-8269cy/stream.log", "14293.68", "14293.69"),
    "first-latency": ("phytium-ft2500/lat-mem-rd-cpu7-node0.log", "164.187", "164.188"),
    "first-perf": ("intel-8269cy/perf-bc-power.log", "1,200,086,175", "1,200,086,975"),
    "first-sysbench": ("intel-8269cy/sysbench-prime.log", "48.5571s", "48.5572s"),
}


@SLOW
def test_one_changed_value_in_each_tools_log_fails_the_figure_that_draws_it(tmp_path):
    for folder in ("cpulab", "data/raw", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for log, old, new in CHANGES.values():
        path = tmp_path / "data/raw/logs" / log
        assert path.read_bytes().count(old.encode()) == 1
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))

    result = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", NOTEBOOK],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT / 'parsers'}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    failures = result.stdout.split("Cell outputs differ")
    of_figures = "".join(cell for cell in failures if "plots." in cell and "digest" in cell)
    assert set(re.findall(r'"(first-\w+)"', of_figures)) == set(CHANGES)


def test_the_parsed_tables_are_current(tmp_path):
    store.write_store(ROOT / "data/raw", tmp_path)
    fresh, stored = (
        {path.name: path.read_bytes() for path in folder.iterdir()}
        for folder in (tmp_path, ROOT / "data/parsed")
    )
    stale = sorted(name for name in fresh | stored if fresh.get(name) != stored.get(name))
    assert not stale, f"data/parsed is stale ({', '.join(stale)}): run `make renew`"
