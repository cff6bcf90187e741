import pytest
from fleet_logs import Server, openssl, primes, timed, topology, write
from why_logs import database

import cpulab
from cpulab import compare, pitfalls


def sharing(cpus, load, others=None, stolen=0):
    shares = "" if others is None else f", other programs {others}%, stolen {stolen}%"
    return f"# cpulab collect: sharing of {cpus} CPUs: load beforehand {load}{shares}\n"


def on_two(cpus, rate):
    return topology(Server()) + primes(1000) + primes(rate, cpus=cpus, threads=2)


def served(server, script="oltp_read_only"):
    remark = f"# cpulab collect: server {server} runs as process 7 on CPUs 0-3\n"
    return remark + database(900, script=script)


SIGNS = {
    "busy": (sharing(16, 0.1, 12), "other programs took 12%"),
    "robbed": (sharing(16, 0.1, 0, 9), "the hypervisor gave 9% to other guests"),
    "loaded": (sharing(16, 9.5), "The load average was 9.5 on 16 CPUs"),
    "two slow cores": (on_two("0-1", 900), "did 90% of the work of one"),
    "lightly loaded": (sharing(16, 2), None),
    "small, with daemons": (sharing(2, 0.1, 8), None),
    "just after another collection": (sharing(16, 40, 0.4, 0.2), None),
    "two fast cores": (on_two("0-1", 1900), None),
    "two threads of one core": (on_two("1,9", 900), None),
}
SERVERS = {
    "mariadb": served("MariaDB 10.11.6"),
    "mysql": served("MySQL 8.0.36"),
    "patched": served("MariaDB 10.11.9", "oltp_insert"),
    "unpatched": served("MariaDB 10.11.6", "oltp_insert"),
    "own": served("MySQL 5.7.1", "oltp_delete") + sharing(4, 0, 0) + database(700),
}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    logs = {name: openssl(2e6) + timed(3) + text for name, (text, _) in SIGNS.items()} | SERVERS
    files = {f"{name}.log": text for name, text in logs.items()}
    data = cpulab.load(write(tmp_path_factory.mktemp("logs"), files))
    found = pitfalls.find(data)
    return found, compare.measurements(data)


@pytest.mark.parametrize("name", SIGNS)
def test_a_shared_machine_flags_all_its_results_once(checked, name):
    found, results = (rows[rows["machine"] == name] for rows in checked)
    messages, sign = found.query("code == 'shared-machine'")["message"], SIGNS[name][1]
    assert [sign in message for message in messages] == [True] * bool(sign)
    assert set(results["flags"].str.contains("shared-machine")) == {bool(sign)}


def test_servers_of_another_product_or_release(checked):
    assert checked[0].query("code == 'unlike-servers'")["machine"].tolist() == ["mariadb", "mysql"]
