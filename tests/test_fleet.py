"""Many machines: who stands apart, how groups compare, and what the report says of them."""

import random
import re
import struct
from itertools import zip_longest

import numpy as np
import pandas as pd
import pytest
from fleet_logs import Server, primes, stream, timed, topology

import cpulab
from cpulab.compare.outliers import stands_apart
from cpulab.report import Report

HOST = re.compile(r"node\d+")


def through_pdsh(logs):
    """The hosts' lines, in turns."""
    lines = [[f"{host}: {line}\n" for line in log.splitlines()] for host, log in logs.items()]
    return "".join(line for turn in zip_longest(*lines, fillvalue="") for line in turn)


def hosts(count, slow=(), *, server=None, first=1, repeats=1):
    """Logs by host: a listing if there is a `server`, and primes that are 1% noisy."""
    chance, speed = random.Random(first), (server or Server()).speed
    return {
        f"node{n:03}": (topology(server) if server else "")
        + "".join(
            primes(speed * (0.8 if n in slow else 1) * chance.gauss(1, 0.01))
            for _ in range(repeats)
        )
        for n in range(first, first + count)
    }


def answer(data):
    return Report(data).answer


def outliers(data):
    return Report(data).table("outliers")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    (folder / "fleet.log").write_text(through_pdsh(hosts(100, (1, 42), server=Server())))
    return Report(cpulab.load(folder / "fleet.log")).write(folder / "out").parent


def test_the_first_screen_names_the_two_slow_hosts_and_no_others(written):
    page = (written / "report.html").read_text()
    first_screen = re.sub(r'src="data:[^"]*"', "", page.partition('<section id="fleet">')[0])
    for text in (first_screen, (written / "summary.md").read_text()):
        assert set(HOST.findall(text)) == {"node001", "node042"}


def test_outliers_csv_gives_their_ratio_and_line(written):
    rows = pd.read_csv(written / "tables/outliers.csv")
    assert sorted(rows["machine"]) == ["node001", "node042"]
    assert list(rows["ratio"]) == pytest.approx([0.8, 0.8], abs=0.03)
    lines = (written.parent / "fleet.log").read_text().splitlines()
    for row in rows.itertuples():
        assert lines[row.line - 1].startswith(f"{row.machine}:")


def test_each_host_is_compared_with_its_group_and_has_one_verdict(written):
    rows = pd.read_csv(written / "tables/comparison.csv")
    assert rows["machine"].nunique() == 100 and rows["baseline"].nunique() == 1
    assert rows["speedup"].median() == pytest.approx(1, abs=0.005)
    assert set(rows.loc[rows["verdict"] != "no clear difference", "machine"]) == {
        "node001",
        "node042",
    }
    sizes = [struct.unpack(">II", p.read_bytes()[16:24]) for p in written.glob("figures/*.png")]
    assert max(height / width for width, height in sizes) < 1


NOISES = {
    "normal": lambda chance, shape: chance.normal(0, 0.03, shape),
    "skewed": lambda chance, shape: -chance.exponential(0.015, shape),
    "heavy-tailed": lambda chance, shape: 0.007 * chance.standard_t(4, shape),
}


@pytest.mark.parametrize("noise", NOISES)
def test_healthy_fleets_with_five_single_runs_each_name_no_one(noise):
    fleets = np.exp(NOISES[noise](np.random.default_rng(0), (100, 5, 100)))
    alarms = [any(stands_apart(result, own.size).any() for result in own) for own in fleets]
    assert sum(alarms) <= 3


@pytest.mark.parametrize(("count", "slow"), [(5, 1), (10, 2), (100, 20), (1000, 1)])
def test_slow_machines_do_not_hide_one_another(count, slow):
    is_slow = np.arange(count) < slow
    medians = np.random.default_rng(0).normal(1, 0.005, count) * np.where(is_slow, 0.8, 1)
    assert list(stands_apart(medians, count)) == list(is_slow)


def test_a_small_gap_is_no_outlier_however_quiet_the_others():
    assert not stands_apart(np.array([100.0] * 50 + [98]), 51).any()


def test_a_healthy_fleet_without_listings_is_one_group_and_names_no_one(load):
    data = load(**hosts(20))
    assert "20 machines" in answer(data) and not HOST.search(answer(data))
    assert outliers(data)[["machine", "benchmark", "ratio"]].empty


@pytest.mark.parametrize("server", [None, Server()])
def test_no_set_up_is_called_the_same_on_listings_that_were_not_collected(load, server):
    text = answer(load(**hosts(20, [3], server=server)))
    assert "node003" in text and "no difference" not in text


def test_a_host_that_has_lost_cores_is_judged_with_its_model(load):
    half = topology(Server(cores=4)).replace("4-core", "8-core") + primes(500)
    (row,) = outliers(load(**hosts(8, server=Server()), half=half)).itertuples()
    assert (row.machine, row.differs) == ("half", "physical cores 4, not 8")


@pytest.mark.parametrize("name", ["c{}.xlarge", "type-{:c}"])
def test_machines_that_nothing_shows_to_be_alike_are_no_outliers(load, name):
    logs = {name.format(97 + n): primes(1000 + n if n else 400) for n in range(20)}
    assert outliers(load(**logs)).empty


def test_a_slow_or_silent_host_fails_the_gate_and_a_healthy_fleet_passes(load):
    assert Report(load(**hosts(8)), fail_on="worse").failures == []
    failures = Report(load(**hosts(8, [3]), node009=""), fail_on="worse").failures
    assert [failure.split()[0] for failure in failures] == ["node003", "node009"]


def test_hosts_that_print_the_same_figure_all_count(load):
    logs = {f"node{n}": primes(1000 if n else 800) + timed(12) for n in range(10)}
    assert answer(load(fleet=through_pdsh(logs))).startswith("One of 10 machines stands apart")


def test_a_longer_time_is_slower(load):
    data = load(**{f"node{n}": timed(10 + n / 100 if n else 12.5) for n in range(8)})
    (row,) = outliers(data).itertuples()
    assert (row.machine, round(row.ratio, 2), round(row.speedup, 2)) == ("node0", 1.24, 0.8)
    assert "node0 is 24% slower" in answer(data)


def test_each_machine_is_judged_within_its_model_and_groups_are_compared(load):
    old, new = Server(ghz=2), Server(ghz=3)
    data = load(**hosts(10, server=old), **hosts(8, [11], server=new, first=11))
    assert list(outliers(data)["machine"]) == ["node011"]
    claim = re.search(r"@ 3.00GHz \(2 × 4 cores\) is (\d+)% faster", answer(data))
    assert int(claim[1]) == pytest.approx(50, abs=2)


def test_groups_that_tie_at_the_main_result_are_told_apart_by_another(load):
    logs = hosts(7, server=Server(ghz=2)) | hosts(7, server=Server(ghz=3), first=8)
    text = answer(load(**{host: log + timed(9 + int(host[-1]) / 99) for host, log in logs.items()}))
    assert re.search(r"make -j8.* (49|5\d)% faster .*sysbench cpu", text)


def test_a_host_that_could_not_be_reached_is_named(load):
    log = (
        through_pdsh(hosts(6, server=Server()))
        + "pdsh@gw: node007: ssh exited with exit code 255\n"
    )
    assert HOST.findall(answer(load(fleet=log))) == ["node007"]


def test_configs_are_groups(load):
    files = {
        "old.log": through_pdsh(hosts(6, server=Server())),
        "new.log": through_pdsh(hosts(6, server=Server(ipc=1.8))),
        "logs.csv": "path,machine,config\nnew.log,*,after\nold.log,*,before\n",
    }
    assert re.search(r"\(after\) is 20% faster than .*\(before\)", answer(load(files)))


def test_what_differs_in_an_outliers_logs_is_named(load):
    def log(server, governor, kernel):
        return (
            f"{topology(server)}$ uname -srm\nLinux {kernel} x86_64\n"
            f"$ cat /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor\n{governor}\n"
        )

    logs = {host: log(Server(), "performance", "6.1.0") + runs for host, runs in hosts(8).items()}
    logs["node001"] = log(Server(smt=1), "powersave", "5.4.0") + primes(900)
    (differs,) = outliers(load(**logs))["differs"]
    assert set(differs.split("; ")) == {
        "SMT threads a core 1, not 2",
        "governor powersave, not performance",
        "kernel version 5.4.0, not 6.1.0",
    }


def test_one_slow_numa_node_is_found(load):
    def log(n):
        return topology(Server()) + "".join(
            stream(
                (6000 if n == node == 1 else 12_000) + n + node,
                binding=f"numactl -C {4 * node} -m {node}",
            )
            for node in (0, 1)
        )

    rows = outliers(load(**{f"node{n}": log(n) for n in range(6)}))
    assert set(zip(rows["machine"], rows["binding"].str[:5], strict=True)) == {("node1", "CPU 4")}


def test_hosts_with_results_missing_are_named(load):
    logs = hosts(10, server=Server())
    logs |= {"node001": topology(Server()), "node002": topology(Server()) + timed(3)}
    assert HOST.findall(answer(load(**logs))) == ["node001", "node002"]


@pytest.mark.parametrize("has_prices", [False, True])
def test_machines_of_different_types_are_ranked_as_usual(load, has_prices):
    """With no listings, their spread tells them apart, or their prices do."""
    step = 1 if has_prices else 200
    logs = {f"node{n}": primes(1000 + step * n) for n in range(6)}
    prices = "id,price\n" + "".join(f"node{n},{n + 1}\n" for n in range(6) if has_prices)
    assert answer(load({"machines.csv": prices}, **logs)).startswith("node5 ")


def test_servers_are_counted_by_the_typical_machine_and_not_the_luckiest(load):
    rows = "".join(f"node{n},requests,{1000 + n},8\nnode{n},requests,500,4\n" for n in range(-7, 8))
    rows += "".join(f"node{n},requests,300,2\n" for n in range(-7, 8))
    report = Report(
        load({"results.csv": "machine,benchmark,value,threads\n" + rows}), target=10_020
    )
    assert "11 servers" in report.answer
    assert len(report.table("sizing")) == 15


def test_a_loss_that_only_the_whole_group_shows_fails_the_gate(load):
    files = {
        "old.log": through_pdsh(hosts(8, server=Server())),
        "new.log": through_pdsh(hosts(8, server=Server(ipc=1.35))),
        "logs.csv": "path,machine,config\nnew.log,*,after\nold.log,*,before\n",
    }
    [failure] = Report(load(files), fail_on="worse").failures
    assert "10%" in failure and not HOST.search(failure)
