"""The study's lists of its own tables, images, logs and claims."""

from functools import cache
from pathlib import Path

import pandas as pd

from cpulab.files.bundled import bundled

# By the id that the lists use: each article's title, and what it is about.
ARTICLES = {
    "pk": ("不同CPU性能大PK", "Five vendors' CPUs on primes, MySQL, TPC-C and memory"),
    "compare": (
        "Intel、海光、鲲鹏920、飞腾2500 CPU性能对比",
        "Intel, Hygon, Kunpeng and Phytium on perf counters, bc, openssl and UnixBench",
    ),
    "ft2500": (
        "飞腾ARM芯片-FT2500的性能测试",
        "Binding and memory placement on the Phytium FT2500",
    ),
    "hygon": (
        "一次海光物理机资源竞争压测的记录",
        "Why services on Hygon hosts slowed each other down",
    ),
}


@cache
def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(bundled("data/raw") / f"{name}.csv", dtype="str")


def tables() -> pd.DataFrame:
    """The published tables, by file name."""
    rows = _read("tables")
    return rows.set_index(rows["file"].str.removeprefix("tables/").rename("item"))


def images() -> pd.DataFrame:
    """The articles' images, by file name."""
    return _read("figures").set_index("image").rename_axis("item")


@cache
def shown_in() -> pd.Series:
    """The exhibits, such as "figures/scorecard", that redo each table and image."""
    rows = pd.read_csv(Path(__file__).with_name("shown_in.csv"), index_col="item")
    return rows["shown_in"].str.split("; ")


def logs() -> pd.DataFrame:
    """The logs, by path."""
    return _read("logs").set_index("path")


def claims() -> pd.DataFrame:
    """What the articles claim, by id."""
    return _read("claims").set_index("id")
