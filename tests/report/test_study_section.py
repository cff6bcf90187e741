import pytest
from fleet_logs import Server, chase, primes, stream, timed, topology, write
from why_logs import database

import cpulab
from cpulab.report import Report

POWER = """taskset -c 1 bash -c 'echo "7^999999" | bc > /dev/null'"""
SERVER = "# cpulab collect: server MariaDB 10.11.6 runs as process 7 on CPUs {}\n"
XEON = "study/intel-8269cy"


def selects(rate, server_cpus, before=""):
    run = database(rate, 4, before=before, script="oltp_point_select")
    return SERVER.format(server_cpus) + run


def cipher(kb_per_s, options):
    return (
        f"$ openssl speed -bytes 1024 {options} aes-256-ige\n"
        f"type  1024 bytes\naes-256 ige  {kb_per_s:.2f}k\n"
    )


def lmbench(node, mb_s, ns):
    binding = f"numactl -C 1 -m {node}"
    curve = f'$ {binding} lat_mem_rd -W 5 -N 5 -t 64M\n"stride=64\n32.00000 30.000\n64.00000 {ns}\n'
    return stream(mb_s, binding=binding, mib=64, probe=False) + curve


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    mine = topology(Server()) + primes(250, limit=50_000) + primes(2000) + timed(12.5, POWER)
    mine += selects(90_000, "0-15") + selects(20_000, "1", "taskset -c 3")
    mine += cipher(200_000, "") + cipher(2_000_000, "-multi 16")
    mine += lmbench(0, 20_000, "80.000") + lmbench(1, 10_000, "140.000") + stream(5) + chase(500)
    # Each of these only resembles a test of the study's.
    unlike = topology(Server()) + primes(900, limit=20_000) + stream(9000, mib=64)
    unlike += database(20_000, 4, before="taskset -c 3", script="oltp_point_select")
    unlike += chase(8, mib=64, options="") + timed(3, "echo 7^9999 | bc")
    logs = {"mine.log": mine, "other.log": primes(125, limit=50_000), "unlike.log": unlike}
    data = cpulab.load(write(tmp_path_factory.mktemp("logs"), logs))
    return Report(data, with_study=True)


@pytest.fixture(scope="module")
def card(built):
    return built.table("study-scorecard").set_index(["test", "machine"])


@pytest.mark.parametrize(
    ("test", "speedup"),
    [
        ("Point select, one core", 20_000 / 28208),
        ("bc, one thread", 18.603323495 / 12.5),
        ("AES, one process", 200_000 / 98399.91),
        ("AES, whole machine", 2_000_000 / 5211367.08),
        ("Memory bandwidth, local", 0.9 * 20_000 / 14293.68),
        ("Memory bandwidth, worst node", 0.9 * 10_000 / 10551.71),
        ("Memory latency, local", 69.792 / 80),
        ("Memory latency, worst node", 93.107 / 140),
        ("Primes to 50,000, one thread", 83 / 40),
    ],
)
def test_a_result_is_set_against_the_studys_figure_of_the_same_test(card, test, speedup):
    assert card.at[(test, "mine"), "speedup"] == pytest.approx(speedup)
    assert card.at[(test, XEON), "speedup"] == 1


def test_another_cpu_stands_in_for_a_test_that_the_xeon_lacks(card):
    row = card.loc["Primes to 10,000, one thread", "mine"]
    assert (row["against"], row["speedup"]) == ("Kunpeng 920-4826", pytest.approx(20_000 / 30299))


def test_only_a_machine_that_ran_a_test_as_the_study_did_is_shown(built, card, monkeypatch):
    assert {"mine", "other", "unlike"} & set(card.index.unique("machine")) == {"mine", "other"}
    bundles = []
    monkeypatch.setattr(
        "cpulab.export.notebook.display", lambda bundle, **_: bundles.append(bundle)
    )
    built.show("study")
    text = " ".join(bundle["text/plain"] for bundle in bundles)
    assert "ranks 4 of 7 in “Point select, one core”, 1 of 6 in" in text
    assert any("plantegg" in bundle.get("text/html", "") for bundle in bundles)
