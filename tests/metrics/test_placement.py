import pandas as pd
import pytest
from pitfall_logs import NUMACTL, lscpu_text, perf_text, stream_text

import cpulab

ADDED = ["cpu_node", "mem_node", "distance", "bound_cpus", "bound_cores"]


def placed(text):
    rows = cpulab.metrics.placement(cpulab.read_text(text), "stream")
    assert (rows[ADDED].dtypes == "Int64").all()
    return [None if pd.isna(value) else value for value in rows[ADDED].iloc[0]]


@pytest.mark.parametrize(
    ("binding", "expected"),
    [
        ("numactl -C 1 -m 1", [0, 1, 21, 1, 1]),
        ("numactl -N 1 -m 1", [1, 1, 10, 16, 8]),
        ("taskset -c 9,25", [1, None, None, 2, 1]),
        ("numactl -C 7-8 -m 0,1", [None, None, None, 2, 2]),
        ("taskset -c 0-127", [None, None, None, 32, 16]),
        ("numactl -N 5 -m 7", [None] * 5),
        ("", [None] * 5),
    ],
)
def test_by_the_topology(binding, expected):
    assert placed(lscpu_text() + NUMACTL + stream_text(f"{binding} ./stream")) == expected


def test_without_a_topology_only_what_the_binding_says():
    assert placed(stream_text("numactl -C 2-3 -m 1 ./stream")) == [None, 1, None, 2, None]


def test_a_derived_frame_keeps_its_index_and_columns():
    run = perf_text({"cycles": 1}, command="taskset -c 8-9 perf stat ./app")
    data = cpulab.read_text(lscpu_text() + run)
    metrics = cpulab.metrics.perf(data).set_axis(["only"])
    rows = cpulab.metrics.placement(data, metrics)
    assert list(rows) == [*metrics, *ADDED]
    assert rows.loc["only", "bound_cores"] == 2


def test_a_table_of_listings_is_refused():
    with pytest.raises(ValueError, match="no placement"):
        cpulab.metrics.placement(cpulab.read_text(lscpu_text()), "lscpu")


def test_each_config_has_its_own_nodes(study):
    rows = cpulab.metrics.placement(study, "stream")
    rows = rows[(rows["machine"] == "hygon-7280") & (rows["cpus"] == "15")]
    interleaved = rows["config"] == "die-interleaving"
    assert set(rows.loc[interleaved, "cpu_node"]) == {0}
    assert set(rows.loc[~interleaved, "cpu_node"]) == {1}
