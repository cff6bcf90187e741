"""Whole reports against their stored outputs, which `make renew` rewrites. Read the diff."""

import random
import shutil
from pathlib import Path

import pytest
from fleet_logs import TWO_SWEEPS, Server, oltp, primes, timed, topology, transcript, write
from why_logs import Cpu, wrapped

import cpulab
from cpulab.report import Report

HERE = Path(__file__).parent
TABLES = ("comparison", "measurements", "pitfalls", "sweeps", "sizing", "why", "outliers")
DEMAND = {"max_latency": 5, "target": 100_000, "headroom": 30}


def two_models():
    """Sixteen hosts of two models, of which one is a fifth slower than its own."""
    chance, logs = random.Random(1), {}
    for number in range(1, 17):
        server = Server() if number <= 9 else Server(cores=16, ghz=3.4)
        rate = server.speed * (0.8 if number == 12 else 1)
        runs = "".join(primes(rate * chance.gauss(1, 0.01)) for _ in range(2))
        logs[f"node{number:02}.log"] = topology(server) + runs
    return logs


def before_and_after():
    """On three days each: the database lost 30%, and the build stayed as it was."""
    chance = random.Random(2)
    logs = {"logs.csv": "path,machine,config\nbefore/*,db1,before\nafter/*,db1,after\n"}
    for config, qps in (("before", 50_000), ("after", 35_000)):
        for day in (1, 2, 3):
            database = oltp(qps * chance.gauss(1, 0.02), 16, 2.5)
            logs[f"{config}/{day}.log"] = database + timed(round(chance.gauss(40, 0.4), 2))
    return logs


def candidates():
    peaks = {"m5.4xlarge": 160_000, "m5a.4xlarge": 110_000, "m6g.4xlarge": 170_000}
    rows = [
        f"{machine},shop,{peak * share * day:.0f},orders/s,{threads},{ms}\n"
        for machine, peak in peaks.items()
        for threads, share, ms in ((8, 0.5, 1), (32, 1, 4), (64, 0.99, 9))
        for day in (0.99, 1, 1.01)
    ]
    prices = "m5.4xlarge,0.77\nm5a.4xlarge,0.69\nm6g.4xlarge,0.62\nm7g.4xlarge,0.65\n"
    return {
        "results.csv": "machine,benchmark,value,unit,threads,latency_ms\n" + "".join(rows),
        "machines.csv": "id,price (USD per hour)\n" + prices,
    }


def collections():
    servers = {"old": Server(), "new": Server(cores=16, ghz=3.4, ipc=2, latency_ns=110)}
    return {
        f"{name}.log": transcript(server, repeats=2, seed=len(name) + server.cores)
        for name, server in servers.items()
    }


def counted():
    cpus = {
        "old": Cpu(busy=4, ghz=2.5, ipc=1.0, instructions=100_000),
        "new": Cpu(busy=4, ghz=3.0, ipc=1.5, instructions=125_000),
    }
    return {
        f"{name}.log": "".join(wrapped(cpu._replace(ghz=cpu.ghz * n)) for n in (1, 0.99, 1.01))
        for name, cpu in cpus.items()
    }


REPORTS = {
    "sweep": (TWO_SWEEPS, DEMAND),
    "chinese": (TWO_SWEEPS, DEMAND | {"lang": "zh"}),
    "study": (None, {}),
    "fleet": (two_models(), {}),
    "before-after": (before_and_after(), {"fail_on": "worse"}),
    "candidates": (candidates(), DEMAND | {"target": 1e6}),
    "collections": (collections(), {}),
    "counters": (counted(), {}),
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_is_as_stored(name, tmp_path, study, request):
    logs, options = REPORTS[name]
    three = ["intel-8163", "hygon-7280", "kunpeng-920"]
    report = Report(cpulab.load(write(tmp_path, logs)) if logs else study.select(three), **options)
    outputs = {"summary.md": report.summary()}
    tables = (
        () if "lang" in options else (*TABLES, "candidates") if name == "candidates" else TABLES
    )
    for table in tables:
        if len(frame := report.table(table)):
            outputs[f"{table}.csv"] = frame.to_csv(index=False, float_format="%.6g")
    if report.failures:
        outputs["failures.txt"] = "".join(f"{failure}\n" for failure in report.failures)

    folder = HERE / name
    if request.config.getoption("renew"):
        shutil.rmtree(folder, ignore_errors=True)
        write(folder, outputs)
    assert sorted(outputs) == sorted(path.name for path in folder.iterdir())
    for file, text in outputs.items():
        assert text == (folder / file).read_text("utf-8"), file
