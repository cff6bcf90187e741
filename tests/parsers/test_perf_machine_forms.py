import pytest
from parser_samples import PERF_CSV, PERF_JSON, diagnostics, rows

FIELDS = "time_s location value unit event cgroup stddev_pct running_pct"


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ;", "::", ":", "/", " ", "@"])
def test_any_separator(separator):
    assert rows(
        PERF_CSV.replace(",", separator), "perf_stat", "event value unit status running_pct"
    ) == [
        ("task-clock", 1500.25, "msec", "counted", 100),
        ("cycles", 4500123456, None, "counted", 50.25),
        ("branches", None, None, "not supported", 100),
    ]


def test_separator_of_letters_is_taken_from_the_command():
    text = "$ perf stat -x SEP ./work\n500SEPSEPcyclesSEP1000SEP100.00SEPSEP\n"
    assert rows(text, "perf_stat", "event value") == [("cycles", 500)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("500,cycles", (None, None, 500, None, "cycles", None, None, None)),
        ("500,cycles,web", (None, None, 500, None, "cycles", "web", None, None)),
        ("1.250000,task-clock,0.50%", (None, None, 1.25, None, "task-clock", None, 0.5, None)),
        ("500,,cycles", (None, None, 500, None, "cycles", None, None, None)),
        ("500,,cycles,1000,75.25", (None, None, 500, None, "cycles", None, None, 75.25)),
        ("500,,cycles,0.25%,1000,75.25,3.0,GHz", (None, None, 500, None, "cycles", None, 0.25, 75.25)),
        ("500,,cycles,1000,75.25,0.25%,3.0,GHz", (None, None, 500, None, "cycles", None, 0.25, 75.25)),
        ("500,,cycles,/a/b.slice,0.25%,1000,75.25,,", (None, None, 500, None, "cycles", "/a/b.slice", 0.25, 75.25)),
        ("500,,cycles,,1000,75.25,,", (None, None, 500, None, "cycles", None, None, 75.25)),
        ("500,,cpu/event=0x3c,umask=0/u,1000,75.25,,", (None, None, 500, None, "cpu/event=0x3c,umask=0/u", None, None, 75.25)),
        ("1,25,msec,task-clock,0,50%,1000,75,25,0,CPUs utilized", (None, None, 1.25, "msec", "task-clock", None, 0.5, 75.25)),
        ("S0,8,1,25,msec,cpu-clock,1000,75,25,,", (None, "S0", 1.25, "msec", "cpu-clock", None, None, 75.25)),
        ("S0-D0-C1,2,500,,cycles,1000,75.25,,", (None, "S0-D0-C1", 500, None, "cycles", None, None, 75.25)),
        ("S0-D0-C1,500,,cpu/cycles,percore/,1000,75.25,,", (None, "S0-D0-C1", 500, None, "cpu/cycles,percore/", None, None, 75.25)),
        ("   2.000100200,CPU3,500,,cycles,1000,75.25,,", (2.0001002, "CPU3", 500, None, "cycles", None, None, 75.25)),
        ("my work-812,500,,cycles,1000,75.25,,", (None, "my work-812", 500, None, "cycles", None, None, 75.25)),
        ("500::sched:sched_switch:1000:75.25::", (None, None, 500, None, "sched:sched_switch", None, None, 75.25)),
        ("500             cycles  1000    75.25   3.0     GHz", (None, None, 500, None, "cycles", None, None, 75.25)),
    ],
)  # fmt: skip
def test_fields(line, expected):
    assert rows(line + "\n", "perf_stat", FIELDS) == [expected]


def test_summary_belongs_to_its_intervals():
    text = "  1.000100200,500,,cycles,1000,100.00,,\n      summary,500,,cycles,1000,100.00,,\n"
    assert rows(text, "perf_stat", "run time_s") == [(0, 1.0001002), (0, None)]


def test_runs_are_told_apart_without_a_heading():
    assert rows(PERF_CSV * 2, "perf_stat", "run") == [0, 0, 0, 1, 1, 1]
    started = "# started on Mon Jan  1 10:00:00 2024\n\n"
    text = f"{started}500,,cycles,1000,100.00,,\n{started}600,,branches,1000,100.00,,\n"
    assert rows(text, "perf_runs", "run scope") == [(0, None), (1, None)]


def test_event_asked_for_twice_stays_in_its_run():
    text = (
        "$ perf stat -x, -e '{cycles,branches},{cycles}' -p 12\n" + "500,,cycles,1000,50.00,,\n" * 2
    )
    assert rows(text, "perf_runs", "scope target") == [("process", "12")]


def test_garbled_line_is_reported():
    assert diagnostics(PERF_CSV.replace("750125000,50.25", "75?")) == [(2, "unreadable-line")]


def test_other_tables_are_not_taken_for_perf():
    assert diagnostics("1,ms,alice,30,12.50\n2,apples\n3 pears 4 1.50\n") == [
        (None, "no-benchmark")
    ]


def test_json():
    assert rows(PERF_JSON, "perf_stat", "time_s location value unit event status running_pct") == [
        (1.0001002, "CPU3", 4500, None, "cycles", "counted", 75.5),
        (2.0001002, "CPU3", None, "msec", "cpu-clock", "not counted", 0),
    ]


def test_json_with_a_decimal_comma_an_aggregate_and_a_line_of_metrics():
    text = (
        '{"core" : "S0-D0-C1", "aggregate-number" : 2, "counter-value" : "1,250000", "unit" : "msec", "event" : "task-clock", "cgroup" : "web", "variance" : 0,50, "event-runtime" : 1000, "pcnt-running" : 75,25, "metric-value" : 0,5, "metric-unit" : "CPUs utilized"}\n'
        '{"core" : "S0-D0-C1", "aggregate-number" : 2, "metric-value" : 0,25, "metric-unit" : "stalled cycles per insn"}\n'
    )
    assert rows(text, "perf_stat", FIELDS) == [
        (None, "S0-D0-C1", 1.25, "msec", "task-clock", "web", 0.5, 75.25)
    ]


def test_metrics_count_an_event_once_each():
    readings = "500,,cycles,1000,50.00,,\n" * 2
    once = "perf stat -x, -M CPI,UPI ./work"
    assert rows(f"$ {once}\n{readings}", "perf_stat", "run") == [0, 0]
    assert rows(f"$ while true; do {once}; done\n{readings}", "perf_stat", "run") == [0, 1]


def test_metric_shows_that_a_line_parted_by_spaces_is_a_reading():
    assert rows("500  ticks 1000 100.00 2.500 GHz\n", "perf_stat", "event") == ["ticks"]
