"""Made-up experiments as results.csv, and what a report makes of them."""

import tempfile
from pathlib import Path

import cpulab
from cpulab.report import Report

HEADING = "machine,config,benchmark,value,unit,threads,latency_ms,date\n"
DAYS = (0.99, 1, 1.01)
CURVE = ((16, 0.7, 3), (32, 1, 4.5), (64, 1.01, 9))  # threads, share of the level, latency


def rows(setup, level, benchmark="api", *, days=DAYS, threads="", ms="", unit="req/s", date=""):
    """A trial for each of `days`, on "machine" or "machine:config"."""
    machine, _, config = setup.partition(":")
    return "".join(
        f"{machine},{config},{benchmark},{level * day:.6g},{unit},{threads},{ms},{date}\n"
        for day in days
    )


def swept(setup, level, benchmark="api", *, curve=CURVE, **options):
    return "".join(
        rows(setup, level * share, benchmark, threads=threads, ms=ms, **options)
        for threads, share, ms in curve
    )


def dataset(*results, **prices):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "results.csv").write_text(HEADING + "".join(results))
        if prices:
            listed = "".join(f"{machine},{price}\n" for machine, price in prices.items())
            Path(folder, "machines.csv").write_text("id,price\n" + listed)
        return cpulab.load(folder)


def gate(data, baseline=None, **options):
    return Report(data, baseline, fail_on="worse", **options).failures


def conclusions(data, baseline=None, **options):
    """Each compared set-up's baseline and conclusion, for data with one result."""
    compared = cpulab.compare.versus(data, baseline, **options).dropna(subset="conclusion")
    return {row.setup: (row.baseline, row.conclusion) for row in compared.itertuples()}
