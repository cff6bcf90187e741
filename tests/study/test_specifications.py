import re

import pandas as pd
import pytest

from cpulab.files.bundled import bundled
from cpulab.study import memory, specifications


def test_a_server_is_described_in_its_usual_set_up_with_the_highest_clock_seen(study):
    servers = specifications.servers(study)
    shape = ["cores", "logical_cpus", "numa_nodes"]
    assert list(servers.loc["intel-8269cy", shape]) == [52, 104, 2]
    assert list(servers.loc["phytium-ft2500", shape]) == [128, 128, 16]
    assert servers.loc["intel-8269cy", "seen_ghz"] == pytest.approx(3.2, abs=0.001)
    assert pd.isna(servers.loc["kunpeng-920", "seen_ghz"])
    assert list(servers.index[servers["hypervisor"].notna()]) == ["amd-7h12"]


@pytest.mark.parametrize(
    ("machine", "kib"),
    [
        ("intel-8269cy", [32, 1024, 1408, 36608]),
        ("hygon-7280", [32, 512, 2048, 8192]),  # lscpu prints only sums
        ("hygon-5280", [32, 512, 2048, 8192]),  # one listing of each kind
        ("kunpeng-920", [64, 512, 1024, 24576]),  # the L3 reads double with NUMA off
        ("phytium-ft2500", [32, 512, 1024, 65536]),  # four cores share an L2
    ],
)
def test_caches_are_shared_out_however_lscpu_prints_them(study, machine, kib):
    caches = specifications.caches(study)
    assert list(caches.loc[machine, ["L1", "L2", "L3", "one_l3"]]) == kib


def test_caches_that_no_listing_gives_stay_missing(study):
    caches = specifications.caches(study)
    assert pd.isna(caches.loc["amd-7h12", "L3"])
    assert "sunway-3231" not in caches.index


@pytest.mark.parametrize(
    ("machine", "config", "mem_node", "route"),
    [
        ("hygon-7280", None, 0, memory.LOCAL),
        ("hygon-7280", None, 1, memory.SAME_SOCKET),
        ("hygon-7280", None, 4, memory.OTHER_SOCKET),
        ("hygon-7280", "die-interleaving", 1, memory.OTHER_SOCKET),
        ("phytium-ft2500", "numa-off", 0, "unknown"),
        ("kunpeng-920", None, None, "unknown"),
    ],
)
def test_a_route_follows_the_run_s_own_set_up(study, machine, config, mem_node, route):
    run = pd.DataFrame([{"machine": machine, "config": config, "mem_node": mem_node}])
    routed = memory.with_routes(study, run.assign(cpu_node=0))
    assert routed["route"].fillna("unknown").item() == route


def test_the_two_hygons_have_one_family_model_and_stepping():
    """The evidence for a written verdict: these lines are in no table."""

    def identity(machine, name):
        text = (bundled("data/raw") / "logs" / machine / name).read_text(encoding="utf-8")
        return re.findall(r"^(?:CPU 系列|型号|步进)：\s*(\d+)", text, re.MULTILINE)

    assert identity("hygon-5280", "lscpu-zh.log") == ["24", "1", "1"]
    assert identity("hygon-7280", "lscpu.log") == ["24", "1", "1"]
