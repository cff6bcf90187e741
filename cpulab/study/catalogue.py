"""The study's lists of its own tables, images, logs and claims, each indexed by what names them."""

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

TABLES, IMAGES, LOGS, CLAIMS = (
    pd.read_csv(bundled("data/raw") / f"{name}.csv", dtype="str", index_col=0)
    for name in ("tables", "figures", "logs", "claims")
)
TABLES.index = TABLES.index.str.removeprefix("tables/")
SOURCES = pd.concat([TABLES, LOGS])  # all that has a `treatment`, and may come from an `image`

_shown_in = pd.read_csv(Path(__file__).with_name("shown_in.csv"), index_col="item")["shown_in"]
SHOWN_IN = _shown_in.str.split("; ")  # the exhibits that redo each table and image
