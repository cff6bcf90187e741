import pytest
from fleet_logs import (
    Server,
    chase,
    counters,
    oltp_intervals,
    openssl,
    primes,
    stream,
    timed,
    topology,
    transcript,
)

from cpulab import compare

OLTP = """$ sysbench oltp_read_write --mysql-host=db --mysql-password=hunter2 --tables=8 --threads=32 run
sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)
Number of threads: 32
SQL statistics:
    queries performed:
        read:                            140000
    transactions:                        10000  (1000.00 per sec.)
    queries:                             200000 (20000.00 per sec.)
General statistics:
    total time:                          10.0021s
    total number of events:              10000
Latency (ms):
         min:                                    5.10
         avg:                                   31.00
         max:                                   90.00
         95th percentile:                       44.17
"""
UNIXBENCH = """16 CPUs in system; running 16 parallel copies of tests

System Benchmarks Index Values               BASELINE       RESULT    INDEX
Dhrystone 2 using register variables         116700.0  583500000.0  50000.0
                                                                   ========
System Benchmarks Index Score (Partial Only)                        50000.0
"""
TPCC = """$ ./tpcc_start -h db -w 100 -c 64 -r 10 -l 60
  [warehouse]: 100
<TpmC>
                 45000.500 TpmC
"""
LAT_OPS = "$ lat_ops\ninteger add: 0.31 nanoseconds\ninteger div: 8.20 nanoseconds\n"


def only(results, benchmark):
    [row] = results[results["benchmark"] == benchmark].itertuples()
    return row


@pytest.mark.parametrize(
    ("log", "benchmark", "value", "unit", "better", "placement"),
    [
        (primes(1234.5), "sysbench cpu", 1234.5, "events/s", "higher", "one core"),
        (OLTP, "sysbench oltp_read_write", 20000, "queries/s", "higher", "32 threads, unbound"),
        (OLTP, "sysbench oltp_read_write p95 latency", 44.17, "ms", "lower", "32 threads, unbound"),
        (oltp_intervals([90, 100, 140]), "sysbench oltp_point_select", 110, "queries/s", "higher", "16 threads, unbound"),
        (stream(9000), "Stream triad", 9000, "MB/s", "higher", "one core"),
        (chase(88), "Memory latency", 88, "ns", "lower", "one core"),
        (openssl(5e5), "openssl aes-256-gcm", 5e5, "kB/s", "higher", "one core"),
        (UNIXBENCH, "UnixBench index", 50000, "points", "higher", "16 threads, unbound"),
        (TPCC, "TPC-C", 45000.5, "tpmC", "higher", "64 threads, unbound"),
        (LAT_OPS, "lat_ops integer div", 8.2, "ns", "lower", "one core"),
        (timed(4.5), "Elapsed time (time)", 4.5, "s", "lower", "unbound"),
        (counters(3, 2), "Elapsed time (perf stat)", 2, "s", "lower", "one core"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)  # fmt: skip
def test_each_tool_gives_its_result(load, log, benchmark, value, unit, better, placement):
    row = only(compare.measurements(load(a=log)), benchmark)
    assert (row.value, row.unit, row.better, row.placement) == (value, unit, better, placement)


def test_a_value_stands_on_its_line(load):
    log = topology(Server()) + stream(9000) + chase(88.125) + openssl(512345)
    results = compare.measurements(load(a=log))
    assert set(results["table"]) == {"stream", "lat_mem_rd", "openssl_speed"}
    for row in results.itertuples():
        assert f"{row.value:g}" in log.splitlines()[row.line - 1]


def test_a_databases_parameters_are_its_work_and_not_its_address(load):
    row = only(compare.measurements(load(a=OLTP)), "sysbench oltp_read_write")
    assert row.parameters == "tables=8; version 1.0"


def test_placement_counts_cores_and_not_cpus(load):
    runs = [primes(1, cpus=cpus, threads=2) for cpus in ("1,9", "1-2", "")]
    runs += [primes(1, cpus="", threads=16), primes(1, cpus="0-3", threads=8)]
    results = compare.measurements(load(a=topology(Server()) + "".join(runs)))
    assert results["placement"].tolist() == [
        "one core (2 SMT threads)",
        "2 cores",
        "2 threads, unbound",
        "16 threads, unbound",
        "8 threads on 4 cores",
    ]
    assert results.loc[results["whole_machine"], "cores"].tolist() == [8]


@pytest.mark.parametrize(
    ("binding", "memory"),
    [
        ("numactl -C 5 -m 1", "local memory"),
        ("taskset -c 5", "local memory"),
        ("numactl -N 0 -m 1", "remote memory"),
        ("numactl -C 1 -m 0,1", "partly remote memory"),
        ("numactl -C 1 --interleave=all", "interleaved memory"),
        ("numactl -C 1 -m 7", "memory on node 7, which the machine lacks"),
    ],
)
def test_memory_is_placed_by_the_topology(load, binding, memory):
    results = compare.measurements(load(a=topology(Server()) + chase(90, binding=binding)))
    assert results["memory"].tolist() == [memory]


def test_memory_is_not_called_local_without_a_topology(load):
    assert "unknown" in compare.measurements(load(a=chase(90)))["memory"].item()


def test_a_pasted_stream_shows_its_processes_in_its_own_figures(load):
    pasted = "STREAM triad latency: 2.40 nanoseconds\nSTREAM triad bandwidth: 40000.00 MB/sec\n"
    assert compare.measurements(load(a=pasted))["threads"].item() == 4


def test_a_set_duration_is_no_result(load):
    benchmark = primes(900).replace("$ taskset", "$ time taskset") + timed(5).partition("\n")[2]
    results = compare.measurements(load(a=timed(10, "sleep 10") + benchmark))
    assert results["benchmark"].tolist() == ["sysbench cpu"]


def test_a_warning_flags_only_the_results_that_it_concerns(load):
    results = compare.measurements(load(a=stream(9000, probe=False, add=1.5) + primes(900)))
    assert results.loc[results["flags"] != "", ["benchmark", "flags"]].values.tolist() == [
        ["Stream add", "stream-add"]
    ]


def test_logs_without_results_give_empty_frames_of_the_same_shape(load, tmp_path):
    data = load(a=topology(Server()), b=transcript(Server(), repeats=1))
    for frame_of in (compare.measurements, compare.versus):
        empty = frame_of(data.select("a"))
        assert empty.empty
        assert empty.dtypes.equals(frame_of(data).dtypes)


def test_the_studys_old_sysbench_is_read_as_a_rate(study):
    results = compare.measurements(study)
    primes_run = results[results["benchmark"] == "sysbench cpu"]
    assert primes_run["value"].tolist() == pytest.approx([10000 / 48.557, 10000 / 83.264], 1e-4)
    assert (results.loc[results["table"] == "sysbench_intervals", "value"] > 9000).all()
