"""pgbench, redis-benchmark, wrk and stress-ng."""

import pytest
from parser_samples import PERF_INTERVALS, diagnostics, records, rows
from tool_samples import (
    OLD_PGBENCH,
    OLD_REDIS,
    PGBENCH,
    REDIS,
    REDIS_CSV,
    REDIS_QUIET,
    STRESS_NG,
    STRESS_NG_YAML,
    WRK,
    WRK2,
)

import cpulab_parsers as parsers


def failures(text):
    return records(parsers.read_text(text)["runs"], "failure")


def test_pgbench():
    columns = "version script scale query_mode clients threads duration_s transactions failed"
    assert rows(PGBENCH, "pgbench", columns) == [
        ("16.2", "select only", 100, "prepared", 16, 12, 10, 41505, 2)
    ]
    assert rows(PGBENCH, "pgbench", "line tps latency_avg_ms") == [(17, 4150.512345, 1.927)]
    assert rows(PGBENCH, "pgbench_progress", "run time_s tps latency_stddev_ms failed") == [
        (0, 5, 4100.5, 0.425, 0),
        (0, 10, 4200.5, 0.375, 2),
    ]


def test_old_pgbench_prints_two_rates_and_a_latency_that_it_did_not_measure():
    columns = "script transactions tps tps_with_connections latency_avg_ms"
    assert rows(OLD_PGBENCH, "pgbench", columns) == [
        ("TPC-B (sort of)", 10000, 510.75, 500.25, None)
    ]


def test_pgbench_details_of_scripts_and_statements_are_no_results():
    details = (
        "SQL script 1: <builtin: select only>\n - 18 transactions (90.0% of total, tps = 3.500000)\n"
        " - latency average = 0.239 ms\n - statement latencies in milliseconds:\n"
        "         0.133  SELECT abalance-1\n         0.265           0  END;\n"
    )
    assert rows(PGBENCH + details, "runs", "tool") == ["pgbench"]
    assert rows(PGBENCH + details, "pgbench", "latency_avg_ms") == [1.927]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("progress: 1.0 s, 0.0 tps, lat 0.000 ms stddev 0.000, 0 failed", (0, None, None)),
        ("progress: 1.0 s, 0.0 tps, lat -nan ms stddev -nan", (0, None, None)),
        ("progress: 1.0 s, 46.0 tps, lat 3.125 ms stddev 2.500, lag 0.250 ms, 3 skipped", (46, 3.125, 0.25)),
    ],
)  # fmt: skip
def test_pgbench_progress_alone_is_a_run_cut_short(line, expected):
    assert rows(f"{line}\n", "pgbench_progress", "tps latency_avg_ms lag_ms") == [expected]
    assert rows(f"{line}\n", "runs", "complete") == [False]


def test_pgbench_filtered_by_grep():
    loop = "$ for c in 1 8; do echo $c; pgbench -c $c -T 9 | grep tps; done\n"
    rates = OLD_PGBENCH[OLD_PGBENCH.index("tps") :]
    assert rows(f"{loop}1\n{rates}8\n{rates}", "pgbench", "run tps") == [(0, 510.75), (1, 510.75)]


@pytest.mark.parametrize(
    "text",
    [
        "client 3 aborted in state 8: ERROR:  deadlock detected\n" + OLD_PGBENCH.partition("\n")[2],
        PGBENCH + "pgbench: error: Run was aborted; the above results are incomplete.\n",
    ],
)
def test_pgbench_that_lost_a_client_is_no_result(text):
    assert failures(PGBENCH + text + PGBENCH) == [None, "failed", None]


def test_pgbench_prints_in_turns_with_perf():
    counts = PERF_INTERVALS.splitlines(keepends=True)
    lines = PGBENCH.splitlines(keepends=True)
    text = "".join([*lines[:3], *counts[:3], lines[3], counts[3], *lines[4:]])
    assert rows(text, "runs", "tool complete") == [("pgbench", True), ("perf_stat", True)]


def test_redis_in_full():
    text = "$ valkey-benchmark -t set -P 8\n" + REDIS
    columns = (
        "flavor test clients threads payload_bytes pipeline requests duration_s requests_per_s"
    )
    assert rows(text, "redis_benchmark", columns) == [
        ("valkey", "SET", 20, 12, 64, 8, 100000, 1.25, 80000.25)
    ]
    assert rows(text, "redis_benchmark", "latency_avg_ms latency_p99_ms") == [(0.24, 0.735)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (OLD_REDIS, [("MSET (10 keys)", 40000.75, None)]),
        (REDIS_QUIET, [("SET", 90000.25, 0.311), ("GET", 95000.75, 0.287)]),
        (REDIS_CSV, [("SET", 70000.25, 0.351), ("GET", 75000.75, 0.343)]),
        ('"LRANGE_100 (first 100 elements)","500.25"\n', [("LRANGE_100 (first 100 elements)", 500.25, None)]),
        ("SET: 1.00\rSET: 20.25\rSET: 30.25 requests per second\n", [("SET", 30.25, None)]),
        (" \rGET: rps=0.0 (overall: -nan) avg_msec=-nan (overall: -nan)\r   \rGET: 9.25 requests per second, p50=1.063 msec\n", [("GET", 9.25, 1.063)]),
        ("GET: rps=0.0 (overall: 1.0) avg_msec=1.000 (overall: 1.000)    GET: 9.25 requests per second\n", [("GET", 9.25, None)]),
        (OLD_REDIS.replace("MSET (10 keys)", "lpush a:b c"), [("lpush a:b c", 40000.75, None)]),
        ('"SET","1.25"\n"eval f("a","b") 0","2.25"\n', [("SET", 1.25, None), ('eval f("a","b") 0', 2.25, None)]),
        ("lpush a:b c: 7.25 requests per second\n", [("lpush a:b c", 7.25, None)]),
    ],
)  # fmt: skip
def test_redis_forms(text, expected):
    assert rows(text, "redis_benchmark", "test requests_per_s latency_p50_ms") == expected
    assert rows(text, "runs", "complete") == [True]


def test_redis_tests_go_to_the_command_that_asked_for_them():
    text = "$ redis-benchmark -q -t set -c 1; redis-benchmark -q -t get -c 9\n" + REDIS_QUIET
    assert rows(text, "redis_benchmark", "test clients") == [("SET", 1), ("GET", 9)]


def test_redis_tests_under_their_own_headings_are_two_runs():
    text = "--- writes ---\n" + REDIS_QUIET.replace("\nGET", "\n--- reads ---\nGET")
    assert rows(text, "runs", "heading") == ['["writes"]', '["reads"]']


def test_a_loops_title_is_not_a_redis_test():
    text = '$ for c in 1 9; do echo "====== $c ======"; redis-benchmark -q -c $c; done\n'
    text += f"====== 1 ======\n{REDIS_QUIET}====== 9 ======\n{REDIS_QUIET}"
    assert rows(text, "redis_benchmark", "clients") == [1, 1, 9, 9]


def test_redis_test_too_short_to_time():
    assert diagnostics(REDIS_QUIET.replace("95000.75", "inf")) == [(2, "infinite-rate")]


def test_wrk():
    columns = "flavor threads connections duration_s requests requests_per_s"
    assert rows(WRK, "wrk", columns) == [("wrk", 12, 400, 30.1, 3690000, 122591.36)]
    columns = "latency_avg_ms latency_max_ms latency_p50_ms latency_p99_ms"
    assert rows(WRK, "wrk", columns) == [(0.75025, 1020, 0.5, 12.5)]


def test_wrk2_gives_the_latency_that_counts_queueing():
    columns = "flavor target_rate duration_s latency_p99_ms latency_p999_ms"
    text = "$ wrk -t2 -c100 -d2m -R5k -L -U http://127.0.0.1:8080/\n" + WRK2
    assert rows(text, "wrk", columns) == [("wrk2", 5000, 120, 8.05, 20.05)]


@pytest.mark.parametrize(
    ("errors", "failure", "code"),
    [
        ("Non-2xx or 3xx responses: 3000000", "invalid", "tool-error"),
        ("Non-2xx or 3xx responses: 30", None, "failed-requests"),
        ("Socket errors: connect 0, read 2, write 0, timeout 7", None, "failed-requests"),
    ],
)
def test_wrk_errors(errors, failure, code):
    text = WRK.replace("Requests/sec", f"  {errors}\nRequests/sec")
    assert (failures(text), diagnostics(text, "code")) == ([failure], [code])


def test_wrk_rate_that_a_script_prints_again_is_no_second_run():
    assert rows(WRK + "Requests/sec: 122591.36\n", "wrk", "run") == [0]


def test_wrk_url_keeps_no_password():
    assert "hunter2" not in rows(WRK.replace("//", "//me:hunter2@"), "wrk", "url")[0]


@pytest.mark.parametrize(
    "prefix",
    ["stress-ng: metrc: [812] ", "stress-ng: info:  [812] ", "stress-ng: 07:08:09.10 info:  [812] ", ""],
)  # fmt: skip
def test_stress_ng(prefix):
    text = STRESS_NG.replace("stress-ng: metrc: [812] ", prefix)
    assert rows(text, "stress_ng", "stressor instances bogo_ops user_s bogo_ops_per_s") == [
        ("cpu", 16, 960015, 950.25, 16000.25),
        ("vm-rw", 2, 12045, 20.25, 200.75),
    ]


def test_stress_ng_in_scientific_notation():
    text = STRESS_NG.replace("16000.25", "1.60003e+04")
    assert rows(text, "stress_ng", "bogo_ops_per_s") == [16000.3, 200.75]


def test_stress_ng_yaml():
    columns = "form version stressor instances bogo_ops user_s bogo_ops_per_s"
    assert rows(STRESS_NG_YAML, "stress_ng", columns) == [
        ("yaml", "0.17.06", "cpu", 16, 960015, 950.25, 16000.25)
    ]


@pytest.mark.parametrize(
    ("sound", "unsound"),
    [("failed: 0", "failed: 2: vm-rw (2)"), ("worthy: 0", "worthy: 1: cpu (1)"), ("] succ", "] unsucc")],
)  # fmt: skip
def test_stress_ng_run_that_it_found_fault_with(sound, unsound):
    assert failures(STRESS_NG.replace(sound, unsound) + STRESS_NG) == ["invalid", None]


def test_stress_ng_row_that_mail_wrapped_is_reported():
    assert diagnostics(STRESS_NG.replace("950.25 ", "950.25\n")) == [(5, "unreadable-line")]
