import re

import pandas as pd
import pytest
from notebook_runs import run

from cpulab.files.bundled import bundled
from cpulab.study import specifications
from cpulab.study.claims import machines
from cpulab.study.claims.verdicts import FAILS, HOLDS


def test_a_server_is_described_in_its_usual_set_up_with_the_highest_clock_seen(study):
    servers = specifications.servers(study).set_index("machine")
    shape = ["cores", "logical_cpus", "numa_nodes"]
    assert list(servers.loc["intel-8269cy", shape]) == [52, 104, 2]
    assert list(servers.loc["phytium-ft2500", shape]) == [128, 128, 16]
    assert servers.loc["intel-8269cy", "seen_ghz"] == pytest.approx(3.2, abs=0.001)
    assert pd.isna(servers.loc["kunpeng-920", "seen_ghz"])
    assert list(servers.index[servers["is_virtual"]]) == ["amd-7h12"]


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
    caches = specifications.caches(study).set_index("machine")
    assert list(caches.loc[machine, ["L1", "L2", "L3", "one_l3"]]) == kib


def test_caches_that_no_listing_gives_stay_missing(study):
    caches = specifications.caches(study).set_index("machine")
    assert pd.isna(caches.loc["amd-7h12", "L3"])
    assert "sunway-3231" not in caches.index


def test_nine_two_socket_servers_of_which_only_x86_has_smt():
    nb = run("02")
    assert nb.says("Nine two-socket servers") and nb.says("the ARM machines have the most cores")
    server = nb["servers"].set_index("machine")
    assert len(server) == 9 and server.sockets.eq(2).all()
    assert server.threads_per_core.eq(2).eq(server.architecture == "x86_64").all()
    assert server.architecture[server.cores.nlargest(2).index].eq("aarch64").all()


def test_the_published_cache_sizes_agree_with_lscpu():
    nb = run("02")
    assert nb.says("They agree with `lscpu`, to within rounding")
    assert list(nb["stated"].listed) == pytest.approx(list(nb["stated"].mib_per_core), rel=0.01)


def test_five_machines_have_distances_and_10_is_a_nodes_own():
    nb = run("02")
    assert nb.says("Five machines have such a table")
    assert nb["distances"].machine.nunique() == 5
    assert nb["distances"].query("from_node == to_node").distance.eq(10).all()


def test_cpus_0_and_32_of_the_hygon_are_one_core():
    nb = run("02")
    assert nb.says("CPUs 0 and 32 are therefore one core")
    assert list(nb["numbering"].siblings) == ["0, 32", "16, 48"] * 2


def test_hops_are_the_shortest_way_through_the_mesh():
    nb = run("02")
    assert list(nb["pairs"].query("from_node == 0").hops) == [1, 3, 2, 1, 2, 4, 3]
    assert nb["follows"].sum() == 13


def test_a_second_socket_doubles_spec_and_stream_but_lowers_unixbench():
    nb = run("02")
    assert nb.says("A second socket doubles SPEC and STREAM, but lowers UnixBench")
    *doubled, unixbench = nb["vendor"]["Two over one"].dropna()
    assert doubled == pytest.approx([2, 2, 2], abs=0.1) and unixbench < 1


def test_the_vendors_database_rows_imply_different_baselines():
    nb = run("02")
    assert nb.says("The two database rows imply different ones")
    rows = nb["claimed"][nb["claimed"].Workload.str.contains("tpmC")]
    assert list(rows["Implied FT-2000+ result"]) == [49000, 44000]
    assert list(nb["codes"].Vendor[nb["codes"]["On the FT2500"]]) == ["Phytium"]


def test_other_settings_give_other_titles():
    nb = run("02", BASELINE="hygon-7280", DISTANCES_OF="kunpeng-920")
    assert "Kunpeng 920 rates its farthest memory at 2.4×" in nb.shown["machines-distances"].title
    assert nb["relative"].loc["intel-8269cy", "L2"] == 2


@pytest.mark.parametrize(
    ("machine", "config", "mem_node", "route"),
    [
        ("hygon-7280", None, 0, specifications.LOCAL),
        ("hygon-7280", None, 1, specifications.SAME_SOCKET),
        ("hygon-7280", None, 4, specifications.OTHER_SOCKET),
        ("hygon-7280", "die-interleaving", 1, specifications.OTHER_SOCKET),
        ("phytium-ft2500", "numa-off", 0, "unknown"),
        ("kunpeng-920", None, None, "unknown"),
    ],
)
def test_a_route_follows_the_run_s_own_set_up(study, machine, config, mem_node, route):
    run = pd.DataFrame([{"machine": machine, "config": config, "mem_node": mem_node}])
    routed = specifications.with_routes(study, run.assign(cpu_node=0))
    assert routed["route"].fillna("unknown").item() == route


def test_the_cache_claim_follows_the_listings(study, monkeypatch):
    assert machines.cache_sizes(study).verdict == HOLDS
    halved = specifications.caches(study).replace({"L2": {1024: 512}})
    monkeypatch.setattr(specifications, "caches", lambda data: halved)
    assert machines.cache_sizes(study).verdict == FAILS


def test_the_two_hygons_have_one_family_model_and_stepping(study):
    """The evidence for a written verdict: these lines are in no table."""

    def identity(machine, name):
        text = (bundled("data/raw") / "logs" / machine / name).read_text(encoding="utf-8")
        return re.findall(r"^(?:CPU 系列|型号|步进)：\s*(\d+)", text, re.MULTILINE)

    assert identity("hygon-5280", "lscpu-zh.log") == ["24", "1", "1"]
    assert identity("hygon-7280", "lscpu.log") == ["24", "1", "1"]
    assert machines.hygon_generations(study).verdict == FAILS
