import pytest
from parser_samples import SYSBENCH, SYSBENCH_INTERVALS, diagnostics, records, rows

import cpulab_parsers as parsers

BANNER = "sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)\n\n"
RUNNING = "Running the test with following options:\nNumber of threads: 4\n\n"
GENERAL = SYSBENCH[SYSBENCH.index("General statistics") :]
OLD = "sysbench 0.4.12:  multi-threaded system evaluation benchmark\n\n" + RUNNING
OLD_SUMMARY = """\
Test execution summary:
    total time:                          20.5000s
    total number of events:              10000
    total time taken by event execution: 81.9000
    per-request statistics:
         min:                                  4.25ms
         avg:                                  0.0082s
         max:                                 15250.00us
         approx.  95 percentile:               9.75ms
"""
LATENCIES = "latency_min_ms latency_avg_ms latency_max_ms percentile latency_percentile_ms"


def test_cpu():
    columns = "version test threads prime_limit total_time_s events events_per_s"
    assert rows(SYSBENCH, "sysbench", columns) == [
        ("1.0.20", "cpu", 12, 20000, 10.0012, 42013, 4200.75)
    ]
    assert rows(SYSBENCH, "sysbench", LATENCIES) == [(2.75, 2.85, 14.5, 95, 3.13)]
    assert rows(SYSBENCH, "runs", "complete") == [True]


def test_old_cpu_with_latencies_in_any_unit():
    text = OLD + "Maximum prime number checked in CPU test: 5000\n" + OLD_SUMMARY
    assert rows(text, "sysbench", "test prime_limit total_time_s events_per_s") == [
        ("cpu", 5000, 20.5, None)
    ]
    assert rows(text, "sysbench", LATENCIES) == [(4.25, 8.2, 15.25, 95, 9.75)]


@pytest.mark.parametrize(
    "text",
    [
        OLD + "Memory block size: 1024K\nMemory transfer size: 2048M\nMemory operations type: read\n2048.00 MB transferred (900.25 MB/sec)\n" + OLD_SUMMARY,
        BANNER + RUNNING + "  block size: 1024KiB\n  total size: 2048MiB\n  operation: read\nTotal operations: 2048 (900.25 per second)\n2048.00 MiB transferred (900.25 MiB/sec)\n" + GENERAL,
    ],
)  # fmt: skip
def test_memory(text):
    columns = "test mib_per_s block_bytes total_size_mib operation"
    assert rows(text, "sysbench", columns) == [("memory", 900.25, 2**20, 2048, "read")]


def test_oltp_in_1_1():
    text = f"""\
$ sysbench /usr/share/sysbench/oltp_point_select.lua --threads=4 run
sysbench 1.1.0-abc1234 (using bundled LuaJIT 2.1.0-beta3)
{RUNNING}SQL statistics:
    queries performed:
        read:                            6000
        write:                           0
    transactions:                        3000  (50.25 per sec.)
    queries:                             6000 (100.50 per sec.)
Throughput:
    events/s (eps):                      50.2512
    time elapsed:                        60.0100s
    total number of events:              3000
Latency (ms):
         max:                                   14.50
         percentile stats:               disabled
"""
    columns = "test script tps qps events_per_s total_time_s percentile"
    assert rows(text, "sysbench", columns) == [
        ("oltp", "oltp_point_select", 50.25, 100.5, 50.2512, 60.01, None)
    ]


@pytest.mark.parametrize(
    "rates",
    [
        "Throughput:\n    read, MiB/s:    60.25\n    written, MiB/s:   40.25\n",
        "Throughput:\n    read:  IOPS=3856.00 60.25 MiB/s (63.18 MB/s)\n    write: IOPS=2576.00 40.25 MiB/s (42.21 MB/s)\n",
    ],
)
def test_fileio(rates):
    settings = "Extra file open flags: (none)\n2GiB total file size\nBlock size 16KiB\nDoing random r/w test\n"
    text = BANNER + RUNNING + settings + rates + GENERAL[GENERAL.index("Latency") :]
    columns = "test file_mode block_bytes total_size_mib read_mib_per_s written_mib_per_s events"
    assert rows(text, "sysbench", columns) == [("fileio", "rndrw", 16384, 2048, 60.25, 40.25, None)]


@pytest.mark.parametrize("test", ["threads", "mutex"])
def test_only_the_command_names_some_tests(test):
    assert rows(f"$ sysbench {test} run\n" + BANNER + RUNNING + GENERAL, "sysbench", "test") == [
        test
    ]
    assert rows(BANNER + RUNNING + GENERAL, "sysbench", "test") == [None]


def test_prepare_is_not_cut_short_but_a_killed_run_is():
    text = BANNER + "Creating table 'sbtest1'...\n" + BANNER + RUNNING + SYSBENCH_INTERVALS
    assert rows(text, "runs", "complete") == [True, False]
    assert rows(text, "sysbench", "threads") == []


def test_fatal_error():
    tables = parsers.read_text(BANNER + "FATAL: Cannot find benchmark 'x'\n" + SYSBENCH)
    assert records(tables["diagnostics"], "line run severity code") == [
        (3, 0, "error", "tool-error")
    ]
    assert records(tables["runs"], "complete") == [False, True]


def test_filtered_output_of_a_loop():
    text = "Number of threads: 1\n    events per second:  100.25\nNumber of threads: 2\n    events per second:  199.25\n"
    assert rows(text, "sysbench", "threads events_per_s") == [(1, 100.25), (2, 199.25)]
    loop = "$ for n in 1 2; do echo $n; sysbench cpu --threads=$n run | grep second; done\n2\n    events per second:  199.25\n"
    assert rows(loop, "sysbench", "threads") == [2]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (SYSBENCH_INTERVALS.splitlines()[0], {"threads": 32, "tps": 500.25, "qps": 10005.5, "reads_per_s": 7003.75, "writes_per_s": 2001.25, "percentile": 99, "latency_percentile_ms": 81.25, "errors_per_s": 0.25}),
        ("[ 10s ] thds: 2 tps: 1.00 qps: 2.00 (r/w/o: 3.00/4.00/5.00) lat (ms,95%): 6.00 err/s 7.00 reconn/s: 0.00", {"errors_per_s": 7}),
        ("[ 10s ] thds: 2 eps: 630.25 lat (ms,95%): 1.50", {"events_per_s": 630.25, "tps": None}),
        ("[  10s] threads: 8, tps: 1.50, reads: 2.50, writes: 3.50, response time: 1250.00us (95%), errors: 0.50, reconnects:  0.00", {"latency_percentile_ms": 1.25, "errors_per_s": 0.5}),
        ("[  10s] threads: 8, tps: 1.50, reads/s: 2.50, writes/s: 3.50 response time: 9.25ms (99%)", {"writes_per_s": 3.5, "percentile": 99, "errors_per_s": None}),
        ("[ 10s ] 5966.25 MiB/sec", {"mib_per_s": 5966.25}),
        ("[  10s] 5966.25 MB/sec,", {"mib_per_s": 5966.25}),
        ("[ 10s ] reads: 93.25 MiB/s writes: 62.25 MiB/s fsyncs: 395.00/s latency (ms,95%): 0.015", {"reads_per_s": None, "read_mib_per_s": 93.25, "latency_percentile_ms": 0.015}),
        ("10,56,356.25,15201.25,9496.25,4823.25,881.25,363.25,1.00,0.00", {"threads": 56, "qps": 15201.25, "latency_percentile_ms": 363.25, "errors_per_s": 1}),
    ],
)  # fmt: skip
def test_intervals(line, expected):
    text = f"{BANNER}{line}\n[ 10s ] queue length: 0, concurrency: 1\n"
    assert rows(text, "sysbench_intervals", " ".join(["time_s", *expected])) == [
        (10, *expected.values())
    ]


def test_garbled_interval_is_reported():
    assert diagnostics(SYSBENCH_INTERVALS.replace("510.25", "5?0")) == [(2, "unreadable-line")]


def test_fragment_after_a_whole_report_is_another_run():
    text = SYSBENCH + "    transactions:      3000  (50.25 per sec.)\n"
    assert rows(text, "sysbench", "test tps") == [("cpu", None), ("oltp", 50.25)]


def test_report_of_another_test_takes_nothing_from_the_command():
    memory = "$ sysbench memory --threads=6 run\n2048.00 MiB transferred (900.25 MiB/sec)\n"
    text = memory + SYSBENCH[SYSBENCH.index("CPU speed") :]
    assert rows(text, "sysbench", "test threads mib_per_s") == [
        ("memory", 6, 900.25),
        ("cpu", None, None),
    ]


@pytest.mark.parametrize("count", [1, 4000])  # the second is long enough for the fast path
def test_percentile_that_is_turned_off_is_null(count):
    text = "".join(f"[ {n}s ] thds: 2 eps: 630.25 lat (ms,0%): 0.00\n" for n in range(count))
    found = rows(text, "sysbench_intervals", "events_per_s percentile latency_percentile_ms")
    assert found == [(630.25, None, None)] * count


@pytest.mark.parametrize("remark", ["  # 耗时 12", "//slow", " -- 3 times more", " <- here"])
def test_remarks_after_values(remark):
    text = OLD + "Memory operations type: read # 1\n" + OLD_SUMMARY.replace("s\n", f"s{remark}\n")
    assert rows(text, "sysbench", f"operation total_time_s {LATENCIES}") == [
        ("read", 20.5, 4.25, 8.2, 15.25, 95, 9.75)
    ]


@pytest.mark.parametrize(("rate", "mib_per_s"), [("512Kb", 0.5), ("2.5Mb", 2.5), ("1.5Gb", 1536)])
def test_old_fileio_scales_its_rate(rate, mib_per_s):
    text = f"{OLD}Read 6Gb  Written 4Gb  Total transferred 10Gb  ({rate}/sec)\n{OLD_SUMMARY}"
    assert rows(text, "sysbench", "test mib_per_s") == [("fileio", mib_per_s)]


def test_summaries_after_a_checkpoint_keep_the_settings():
    settings, heading, rest = SYSBENCH.partition("CPU speed")
    checkpoint = "[ 5s ] Checkpoint report:\n" + heading + rest
    command = (
        "$ taskset -c 1 sysbench cpu --report-checkpoints=5,9 run; taskset -c 2 sysbench cpu run\n"
    )
    text = command + settings + checkpoint * 2 + heading + rest + BANNER + RUNNING + GENERAL
    tables = parsers.read_text(text)
    assert records(tables["sysbench"], "cpus version threads prime_limit") == [
        *[("1", "1.0.20", 12, 20000)] * 3,
        ("2", "1.0.20", 4, None),
    ]
    assert records(tables["diagnostics"], "run code") == [(0, "checkpoint"), (1, "checkpoint")]
    assert records(tables["sysbench"], "checkpoint") == [True, True, False, False]


@pytest.mark.parametrize(
    ("command", "totals", "block_bytes"),
    [
        ("$ sysbench memory --memory-block-size=256 run\n", "0.00", 256),
        ("", "2.56", 64),
        ("", "0.00", None),
    ],
)
def test_block_of_under_1_kib(command, totals, block_bytes):
    text = (
        f"{command}{BANNER}{RUNNING}  block size: 0KiB\n{totals} MiB transferred (0.25 MiB/sec)\n"
    )
    assert rows(text + GENERAL, "sysbench", "block_bytes") == [block_bytes]


def test_runs_that_print_at_once_are_mixed():
    settings, heading, rest = SYSBENCH.partition("CPU speed")
    other = settings.replace("20000", "50000")
    tables = parsers.read_text(settings + other + (heading + rest) * 2 + SYSBENCH)
    assert records(tables["runs"], "failure")[1:] == ["mixed", "mixed", None]


def test_killed_run_before_a_whole_one_is_not_mixed():
    assert rows(BANNER + RUNNING + SYSBENCH * 2, "runs", "failure") == [None] * 3


@pytest.mark.parametrize(("each", "failure"), [("3501.0833", None), ("42013.0000", "mixed")])
def test_summary_must_fit_the_threads_above_it(each, failure):
    text = f"{SYSBENCH}Threads fairness:\n    events (avg/stddev):           {each}/1.25\n"
    assert rows(text, "runs", "failure") == [None]  # people edit logs, so that alone is no proof
    assert records(parsers.read_text(BANNER + RUNNING + text)["runs"], "failure")[1] == failure
