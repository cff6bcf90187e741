"""Notebook 08: its values, its fixed sentences, and its other settings."""

import pytest
from notebook_runs import run


@pytest.fixture(scope="module")
def nb():
    return run("08")


def test_binding_doubles_the_throughput_and_one_node_triples_it_per_core(nb):
    assert nb.says("binding a service to its cores (keeping it on them) doubles its throughput")
    assert nb.says("triples the throughput per core")
    assert list(nb["gains"].round()) == [2, 2, 2]
    assert round(nb["local"].ratio) == 3


def test_both_sockets_cost_the_kunpeng_a_tenth_to_a_quarter(nb):
    assert nb.says("using cores of both processors costs a tenth to a quarter")
    assert list(nb["across_pct"].round(1)) == [10.6, 18.7, 17.4, 25.3]


def test_so_does_the_socket_without_the_card_and_other_moves_change_far_less(nb):
    assert nb.says("memory, interrupts or program file changes far less")
    change = nb["change_pct"]
    assert list(change[list(nb["core_moves"])].round(1)) == [-27.4, -21.5, -12.3]
    assert change[list(nb["other_moves"])].abs().max() < 5


def test_each_drds_run_is_joined_to_its_own_log(nb):
    drds = nb["drds"]
    assert list(drds.logged_ipc.round(2)) == list(drds.ipc)
    assert drds.set_index("name").local_pct.round(1).dropna().to_dict() == {
        "moved to node 3": 48.7,
        "restarted on node 3": 99.7,
    }


def test_the_page_cache_table_has_its_ipcs(nb):
    assert list(nb.shown["placement-page-cache"].table.IPC) == [0.40, 0.39, 0.40, 0.40]


def test_the_ft2500_has_16_nodes_of_8_cores(nb):
    assert nb.says("16 small groups of cores, called nodes")
    assert (nb["outline"]["NUMA nodes"], nb["outline"]["Cores per node"]) == (16, 8)


def test_the_texts_round_numbers_agree_with_the_logs(nb):
    assert nb.says("Its numbers agree with the logs")
    peaks, per_core = nb["peaks"], nb["per_core"].dropna(subset="logged")
    assert list(peaks.text_peak_qps) == pytest.approx(list(peaks.peak_qps), rel=0.05)
    assert list(per_core.qps_per_core) == pytest.approx(list(per_core.logged), rel=0.08)


def test_an_ft2500_core_does_little_more_than_a_quarter_of_the_intel_cores_work(nb):
    assert nb.says("little more than a quarter")
    assert 0.25 < nb["services"].per_core.max() / nb["per_core"].qps_per_core.max() < 0.3


def test_when_one_service_was_stopped_the_other_got_no_faster(nb):
    assert nb.says("the other got no faster")
    assert nb["rate"]["One service left"] <= nb["rate"]["Before one is stopped"] / 2


def test_the_two_overlapping_dashboards_agree_on_one_clock(nb):
    assert nb.says("two dashboards that overlap in time")
    first, second = (
        nb[name].query("quantity == 'qps'").set_index("elapsed_s").value
        for name in ("first", "second")
    )
    ratios = (first / second.set_axis(second.index + nb["later_s"])).dropna()
    assert len(ratios) > 10
    assert ratios.between(0.98, 1.02).all()


def test_the_two_exact_rates_differ_by_about_one_percent(nb):
    assert nb.says("They differ by about 1%")
    assert round(100 * (nb["exact"].max() / nb["exact"].min() - 1)) == 1


def test_the_load_was_even_though_one_instance_had_hundreds_of_threads_running(nb):
    assert nb.says("spread evenly, though one instance had hundreds of threads running")
    instances = nb["instances"]
    assert instances.selects.max() / instances.selects.min() < 1.05
    assert (instances.threads_running > 200).sum() == 1


def test_the_text_has_a_rise_where_the_dashboard_shows_a_fall_at_steady_throughput(nb):
    assert nb.says("The dashboard shows a fall, at steady throughput")
    assert nb["response"].response_time_ms.is_monotonic_increasing
    assert nb["response"].chart.is_monotonic_decreasing
    first, later = nb["rate"].filter(like="Six services")
    assert later == pytest.approx(first, rel=0.05)


def test_a_drop_follows_the_five_samples_with_fewer_queues(nb):
    assert nb.says("the drop that follows")
    assert nb["phases"].seconds["6 queues"] == "40-60"
    assert nb["rate"]["6 queues, later"] < nb["rate"]["60 queues"] < nb["rate"]["6 queues"]


def test_instances_that_share_a_socket_need_four_to_five_times_the_cpu(nb):
    assert nb.says("about four to five times the CPU")
    load = nb["top"].set_index("Socket")["%CPU"]
    assert list((load["shared"] / load["its own"]).round()) == [5, 4]


def test_log_wait_for_flush_moves_up_but_its_share_hardly_changes(nb):
    assert nb.says("moves up the list, but its share hardly changes")
    functions = nb["functions"]
    assert list(functions.rank(ascending=False).loc["log_wait_for_flush"]) == [5, 3]
    assert functions.loc["log_wait_for_flush"].diff().abs().max() < 0.2


def test_ipc_is_higher_with_an_own_socket_a_near_disk_and_binding(nb):
    assert nb.says(
        "higher with a socket of its own, with a near disk while writing, and with binding"
    )
    ipc = nb["counted"].ipc
    assert ipc["numa-off-own-socket"] > ipc["numa-off-shared-socket"]
    assert ipc["log-flush-disk-local"] > ipc["log-flush-disk-remote"]
    assert ipc["16-cores-bound"] > ipc["16-cores-unbound"]
    assert ipc["8-cores-node7"] > ipc["8-cores-bound-without-restart"] > ipc["8-cores-unbound"]
    assert nb["counted"].busy_cpus["numa-off-shared-socket"] > 32


def test_another_baseline_and_no_settling_time():
    nb = run("08", BASELINE="16 cores, bound", SETTLING_S=0)
    assert nb.shown["placement-services"].title.endswith("from 996 to 1,621")
    assert nb["services"].samples.iloc[:2].sum() == len(nb["run"])
    assert "loses 44%" in nb.shown["placement-unbinding"].title
