import pytest
from parser_samples import PERF, PERF_INTERVALS, SYSBENCH, diagnostics, records, rows

import cpulab_parsers as parsers

HEADING = " Performance counter stats for 'system wide':\n\n"
ELAPSED = "\n       1.000500000 seconds time elapsed\n"


def test_report():
    assert rows(PERF, "perf_stat", "line event value unit status running_pct stddev_pct") == [
        (3, "task-clock", 2000.5, "msec", "counted", None, 0.21),
        (4, "page-faults", 1204, None, "counted", None, None),
        (5, "cycles", 6123456789, None, "counted", 66.5, 0.4),
        (6, "instructions", 9876543210, None, "counted", 83.25, 100),
        (8, "LLC-loads", None, None, "not supported", None, None),
    ]
    summary = rows(PERF, "perf_runs", "scope target repeats elapsed_s user_s")
    assert summary == [("command", "./work --size 3", 5, 2.0041, None)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("  12.500000  task-clock-msecs   #  0.9 CPUs", (None, 12.5, None, "task-clock-msecs", None)),
        ("  12.500000  task clock ticks     (msecs)", (None, 12.5, "msec", "task clock ticks", None)),
        ("  500 cache misses  (events)", (None, 500, None, "cache misses", None)),
        ("  500  raw 0x1a8   #  0.000 M/sec", (None, 500, None, "raw 0x1a8", None)),
        ("  12.500000      task-clock (msec)  #  0.9 CPUs utilized", (None, 12.5, "msec", "task-clock", None)),
        ("  8.25 Joules power/energy-pkg/", (None, 8.25, "Joules", "power/energy-pkg/", None)),
        ("  500 ns   duration_time", (None, 500, "ns", "duration_time", None)),
        ("  500      cycles    user.slice", (None, 500, None, "cycles", "user.slice")),
        ("  500 cycles user.slice", (None, 500, None, "cycles", "user.slice")),
        ("  1.25 msec cpu-clock   /docker/ab12  #  0.1 CPUs utilized", (None, 1.25, "msec", "cpu-clock", "/docker/ab12")),
        ("  <not counted> msec task-clock", (None, None, "msec", "task-clock", None)),
        ("  500      cpu_core/cycles/u", (None, 500, None, "cpu_core/cycles/u", None)),
        ("  500      unc_m_clockticks [uncore_imc_2]", (None, 500, None, "unc_m_clockticks [uncore_imc_2]", None)),
        ("  500      cycles   <-- look at this", (None, 500, None, "cycles", None)),
        ("CPU12     500      cycles", ("CPU12", 500, None, "cycles", None)),
        ("CPU-1     500      cycles", ("CPU-1", 500, None, "cycles", None)),
        ("S0   8    500      cycles", ("S0", 500, None, "cycles", None)),
        ("S-1 8 500 cycles", ("S-1", 500, None, "cycles", None)),
        ("N1   8    500 250      cycles", ("N1", 500250, None, "cycles", None)),
        ("S0-D0-L3-ID8  16   500      cycles", ("S0-D0-L3-ID8", 500, None, "cycles", None)),
        ("S0-D0-C1     500 250      cpu/cycles,percore/", ("S0-D0-C1", 500250, None, "cpu/cycles,percore/", None)),
        ("  Web Content-4-812     500      cycles", ("Web Content-4-812", 500, None, "cycles", None)),
    ],
)  # fmt: skip
def test_fields_of_a_reading(line, expected):
    assert rows(
        HEADING + line + "\n" + ELAPSED, "perf_stat", "location value unit event cgroup"
    ) == [expected]


@pytest.mark.parametrize(
    "tail",
    [
        "#  0.36 %  ( +-   2.500% )  (scaled from 75.25%)",
        "#  4.5% of all branches  ( +-  2.50% ) [75.25%]",
        "#  1.6 insn per cycle\n       #  0.2 stalled cycles per insn  ( +-  2.50% )  (75.25%)",
        "#\n  3.061 GHz     ( +-  2.50% )  (75.25%)",  # wrapped by a mail program
        "\n   (+- 2.50%) (75.25%)",
    ],
)
def test_deviation_and_running_share(tail):
    text = f"{HEADING}  500      cycles  {tail}\n{ELAPSED}"
    assert rows(text, "perf_stat", "stddev_pct running_pct") == [(2.5, 75.25)]


@pytest.mark.parametrize("prefix", ["", "S0    8  "])
def test_topdown_block_is_no_reading_and_keeps_its_percentages(prefix):
    text = f"{HEADING}{prefix}  500      branches\n{prefix}  TopdownL1 (cpu_core)  #  20.5 %  tma_retiring\n{prefix}    #  30.5 %  tma_backend_bound  (80.25%)\n{ELAPSED}"
    assert rows(text, "perf_stat", "event running_pct") == [("branches", None)]


@pytest.mark.parametrize(
    "line",
    ["S0        8          2.1", "  0.3902 (-0.1941) ######", "cycles: 500 1000 1000", "   GHz   insn per cycle"],
)  # fmt: skip
def test_lines_that_are_no_readings(line):
    assert rows(HEADING + line + "\n" + ELAPSED, "perf_stat", "event") == []


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("'CPU(s) 0-3':", ("cpus", "CPU(s) 0-3", None)),
        ("process id '12,13':", ("process", "12,13", None)),
        ("thread id '14' (3 runs):", ("thread", "14", 3)),
        ("'sh -c echo 'a': b':", ("command", "sh -c echo 'a': b", None)),
        ("'./work --one\n--two' (4 runs):", ("command", "./work --one --two", 4)),
    ],
)
def test_targets(heading, expected):
    text = f"Performance counter stats for {heading}\n{ELAPSED}"
    assert rows(text, "perf_runs", "scope target repeats") == [expected]


def test_closing_lines_are_no_time_report():
    text = HEADING + ELAPSED + "\n  0.000000000 seconds user\n  0.250000000 seconds sys\n"
    assert rows(text, "perf_runs", "elapsed_s user_s sys_s") == [(1.0005, 0, 0.25)]
    assert rows(text, "time", "real_s") == []


def test_report_without_elapsed_line_is_incomplete():
    assert rows(HEADING + "  500      cycles\n" + PERF, "runs", "complete") == [False, True]


def test_rows_pasted_alone():
    text = "  1,500,000      cycles\n  2,500,000      instructions\n" * 2
    assert rows(text, "perf_stat", "run value") == [(0, 1.5e6), (0, 2.5e6), (1, 1.5e6), (1, 2.5e6)]
    assert diagnostics("it took 3 steps\n5 instructions were given\n12 cycles\n") == [
        (None, "no-benchmark")
    ]


@pytest.mark.parametrize(
    ("line", "closing", "value"),
    [
        ("162.032      cycles", "1,5", 162032),
        ("30,406 msec task-clock", "0,031", 30.406),
        ("30,406 msec task-clock", "31.5", 30406),
    ],
)
def test_a_later_line_settles_the_decimal_mark(line, closing, value):
    assert rows(f"{HEADING}{line}\n{closing} seconds time elapsed\n", "perf_stat", "value") == [
        value
    ]


def test_ambiguous_number_is_reported_and_an_option_settles_it():
    text = HEADING + "  162.032      cycles\n  30.406 msec task-clock\n"
    tables = parsers.read_text(text)
    assert records(tables["perf_stat"], "value") == [162032, None]
    [(line, message)] = records(tables["diagnostics"], "line message")
    assert line == 3
    assert "162.032" in message
    assert "--decimal" in message
    assert rows(text, "perf_stat", "value", decimal=",") == [162032, 30406]
    assert rows(text, "perf_stat", "value", decimal=".") == [162.032, 30.406]


@pytest.mark.parametrize("value", ["1,23,4", "1,2x4,567", "12345,678,901"])
def test_malformed_count_is_reported(value):
    assert diagnostics(f"{HEADING}  {value}      cycles\n{ELAPSED}") == [(3, "unreadable-line")]


def test_intervals():
    text = "$ perf stat -I 1000 -aA -e cycles\n" + PERF_INTERVALS
    assert rows(text, "perf_stat", "time_s location value status") == [
        (1.0001002, "CPU0", 12345678, "counted"),
        (1.0001002, "CPU1", None, "not counted"),
        (2.0002003, "CPU0", 23456789, "counted"),
    ]
    assert rows(text, "perf_runs", "scope elapsed_s") == [("system", None)]
    assert rows(text, "runs", "complete") == [True]


def test_second_metric_of_an_interval_is_no_reading():
    text = "  1.000100200 CPU0   500      instructions  #  1.5 insn per cycle\n  1.000100200 CPU0      #  0.5 stalled cycles per insn  (50.25%)\n"
    assert rows(text, "perf_stat", "event running_pct") == [("instructions", 50.25)]


def test_time_going_back_begins_a_run():
    assert rows(PERF_INTERVALS * 2, "perf_stat", "run") == [0, 0, 0, 1, 1, 1]


def test_intervals_and_their_workload_print_in_turns():
    first, second = SYSBENCH.split("CPU speed:")
    perf = PERF_INTERVALS.splitlines(keepends=True)
    text = "".join(
        [
            "$ perf stat -I 1000 -- sysbench cpu run\n",
            first,
            *perf[:3],
            "CPU speed:",
            second,
            perf[3],
        ]
    )
    assert rows(text, "runs", "run tool complete") == [
        (0, "sysbench", True),
        (1, "perf_stat", True),
    ]
    assert rows(text, "sysbench", "threads events") == [(12, 42013)]
    assert rows(text, "perf_stat", "run") == [1, 1, 1]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("  7.50 GB/s  fabric_0/reads/", (7.5, "GB/s", "fabric_0/reads/", None)),
        ("  900 rpm  fan2", (900, "rpm", "fan2", None)),
        ("  31      9p:9p_client_res", (31, None, "9p:9p_client_res", None)),
        ("  &lt;not counted&gt;      branches", (None, None, "branches", None)),
    ],
)
def test_unusual_units_and_events(line, expected):
    assert rows(f"{HEADING}{line}\n{ELAPSED}", "perf_stat", "value unit event cgroup") == [expected]


def test_unread_number_is_reported_only_inside_a_report():
    text = f"{HEADING}  500      2mb_walks\n  600      cycles\n"
    assert diagnostics(text + ELAPSED) == [(3, "unreadable-line")]
    assert diagnostics(f"{HEADING}3 files changed\n{ELAPSED}") == [(3, "unreadable-line")]
    assert diagnostics(f"{HEADING}  600      cycles\n3 things follow\n") == []


def test_oldest_closing_line():
    text = f"{HEADING}  500  page-faults\n\n Wall-clock time elapsed:   250.125000 msecs\n"
    assert rows(text, "perf_runs", "elapsed_s") == [0.250125]
    assert rows(text, "runs", "complete") == [True]


def test_count_with_one_comma_needs_no_warning():
    assert rows(HEADING + "  2,048      cycles\n", "perf_stat", "value") == [2048]
    assert diagnostics(HEADING + "  2,048      cycles\n") == []
    assert diagnostics(HEADING + "  2,048 msec task-clock\n") == [(3, "ambiguous-number")]


def test_unfamiliar_events_pasted_alone():
    named = "$ perf stat -e cpu/event=0x3c,name=Ticks/ ./work\n     700      Ticks\n"
    assert rows(named, "perf_stat", "event value") == [("Ticks", 700)]
    assert rows("   1,500,000      uops_issued.any\n", "perf_stat", "value") == [1.5e6]
    assert diagnostics("$ du *\n12      my_notes.txt\n") == [(None, "no-benchmark")]


def test_prose_after_a_cut_report_is_no_reading():
    text = f"{HEADING}  500      cycles\nWe used\n4 arm-64 boards\n"
    assert rows(text, "perf_stat", "event") == ["cycles"]


@pytest.mark.parametrize(
    ("between", "event", "elapsed"),
    [
        ("With huge pages:\n", "cycles", [None, 1.0005]),
        ("A line of a long paragraph.\n" * 5, "branches", [None, 1.0005]),
        ("Note the next one:\n", "branches", [1.0005]),
        ("...\n", "cycles", [1.0005]),
    ],
)
def test_second_excerpt_does_not_complete_the_first(between, event, elapsed):
    text = f"{HEADING}  1,500,000      cycles\n{between}  1,400,000      {event}\n{ELAPSED}"
    assert rows(text, "perf_runs", "elapsed_s") == elapsed
    assert rows(text, "perf_stat", "value") == [1.5e6, 1.4e6]


def test_heading_overrules_the_binding_of_an_earlier_command():
    report = "Performance counter stats for 'numactl -m {} ./work':\n" + ELAPSED
    text = "$ taskset -c 5 perf stat numactl -m 2 ./work\n" + report.format(2) + report.format(3)
    assert rows(text, "perf_runs", "cpus mem_nodes") == [("5", "2"), (None, "3")]


@pytest.mark.parametrize(
    ("program", "line", "table"),
    [
        ("perf stat ./work", "  1,500,000      cycles  #  1.5 GHz", "perf_stat"),
        ("sysbench cpu run", "  events per second:  410.25", "sysbench"),
        ("./stream", "Add:   9000.5   0.0125   0.0120   0.0130", "stream"),
    ],
)
def test_label_on_the_same_line(program, line, table):
    loop = f'$ for c in 2 6; do echo -n "core $c:"; taskset -c $c {program} | tail -1; done\n'
    assert rows(f"{loop}core 2:{line}\ncore 6:{line}\n", table, "cpus") == ["2", "6"]


def test_rows_with_something_in_front():
    intervals = "  1.000100200   500      cycles\nworking...   2.000100200   600      cycles\n"
    assert rows(intervals, "perf_stat", "value") == [500, 600]
    times = "9000.5   0.0125   0.0120   0.0130\n"
    assert rows(f"Copy: {times}tuned  Scale: {times}", "stream", "kernel") == ["copy", "scale"]


def test_an_excerpt_that_begins_with_unfamiliar_events():
    unfamiliar = "".join(f"{n:>18}      mine{n}\n" for n in range(1, 13))
    text = f"I tried 3 times\n{unfamiliar}         1,200,300      cycles\n"
    expected = [(0, n + 1, f"mine{n}", n) for n in range(1, 13)] + [(0, 14, "cycles", 1200300)]
    assert rows(text, "perf_stat", "run line event value") == expected
    assert rows(text, "runs", "line") == [2]


def test_a_listing_above_an_excerpt_is_not_part_of_it():
    text = "  12 files\n4096    logs\n         1,200,300      cycles\n"
    assert rows(text, "perf_stat", "event") == ["cycles"]


def test_line_of_the_elapsed_time():
    assert rows(PERF, "perf_runs", "line elapsed_line") == [(1, 10)]
