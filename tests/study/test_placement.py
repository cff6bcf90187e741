import pandas as pd
import pytest

from cpulab.study import placement


def test_every_numa_maps_summary_is_named(study):
    memory = placement.memory(study)
    # That log lists only the pages of the mysqld binary, not a process's memory.
    unnamed = set(study["numa_maps"]["source"]) - set(memory["source"])
    assert unnamed == {"logs/kunpeng-920/vmtouch-mysqld.log"}
    on_node_6 = memory.query("node == 6").set_index("name")["share_pct"]
    assert on_node_6["8 cores on node 6"] == pytest.approx(100 * 3662400 / 4937740)
    assert on_node_6["8 cores on node 6, page cache emptied"] > 99.8


def test_the_unbinding_is_found_by_its_latency(study):
    assert placement.unbinding(study)[1] == 386


def test_a_dashboard_keeps_its_gaps(study):
    rows = placement.dashboard(study, "ft2500-dashboard-two-8core-nodes")
    qps = rows.query("of == 'MySQL' and quantity == 'qps'")
    assert qps["elapsed_s"][qps["value"].isna()].tolist() == [85, 90]


def test_phases_leave_out_the_sample_at_a_change(study):
    qps = placement.phases(study)["physical_qps"]
    assert qps["60 queues"] == pytest.approx(
        (72600 + 72100 + 74200 + 72300 + 71400 + 73200 + 70500) / 7
    )
    assert qps["6 queues"] == pytest.approx((86500 + 83300 + 79300 + 81300 + 79900) / 5)


def test_the_two_overlapping_dashboards_agree_on_one_clock(study):
    def rates(name):
        table = f"ft2500-dashboard-{name}"
        rows = placement.dashboard(study, table).query("quantity == 'qps'")
        start = pd.to_datetime(study.published[table]["time"]).min()
        return rows["value"].set_axis(start + pd.to_timedelta(rows["elapsed_s"], "s"))

    ratios = (rates("two-8core-nodes") / rates("one-node-stopped")).dropna()
    assert len(ratios) > 10
    assert ratios.between(0.98, 1.02).all()
