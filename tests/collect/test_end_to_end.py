import os
import subprocess
import sys

import pandas as pd
import pytest

CPULAB = [sys.executable, "-m", "cpulab"]


@pytest.mark.skipif(
    os.environ.get("CPULAB_SLOW_TESTS") != "1",
    reason="benchmarks this machine for a minute: set CPULAB_SLOW_TESTS=1",
)
def test_a_real_quick_collection_gives_a_report_with_no_warning(tmp_path):
    logs, out = tmp_path / "logs", tmp_path / "out"
    logs.mkdir()
    with (logs / "here.log").open("wb") as transcript:
        subprocess.run([*CPULAB, "collect", "--quick"], stdout=transcript, check=True)
    subprocess.run([*CPULAB, "parse", logs, "--strict"], check=True)
    subprocess.run([*CPULAB, "report", logs, "-o", out], check=True)

    assert (out / "report.html").is_file()
    pitfalls = pd.read_csv(out / "tables" / "pitfalls.csv")
    # These are true of a collection on a busy host, as when other tests run beside this one.
    pitfalls = pitfalls[~pitfalls["code"].isin(["unsaturated-run", "shared-machine"])]
    assert pitfalls.loc[pitfalls["severity"] == "warning", "message"].tolist() == []
