import re

import pandas as pd
import pytest
from pitfall_logs import lscpu_text, perf_text
from pytest import approx

import cpulab

SYSTEM, PROCESS = "'system wide'", "process id '77'"


def rows_of(text, **options):
    return cpulab.metrics.perf(cpulab.read_text(text), **options)


def row_of(counts, before="", **run):
    (row,) = rows_of(before + perf_text(counts, **run)).itertuples()
    return row


@pytest.mark.parametrize(
    ("cycles", "instructions"),
    [
        ("cycles", "instructions"),
        ("cpu-cycles", "cpu/instructions/"),
        ("cycles:ppp", "instructions:uk"),
        ("cycles:u", "cpu/instructions/u"),
        ("cpu/event=cpu-cycles/", "INST_RETIRED.ANY"),
        ("armv8_pmuv3_0/cpu_cycles/", "inst_retired"),
        ("cpu_core/cycles:u/", "cpu_core/instructions/u"),
    ],
)
def test_spellings_of_one_counter_give_one_row(cycles, instructions):
    assert row_of({cycles: 4e9, instructions: 6e9}).ipc == 1.5


@pytest.mark.parametrize("cycles", ["arm_dsu_0/cycles/", "cpu/cycles,cmask=1/", "bus-cycles"])
def test_other_cycles_are_not_the_cores(cycles):
    assert pd.isna(row_of({cycles: 4e9, "instructions": 6e9}).ipc)


def test_counts_with_other_modifiers_are_never_divided():
    rows = rows_of(perf_text({"cycles:u": 4e9, "instructions:k": 6e9}))
    assert list(rows["modifiers"]) == ["k", "u"]
    assert rows["ipc"].isna().all()


def test_hybrid_cores_are_kept_apart_and_share_the_task_clock():
    counts = {
        "task-clock": 1000,
        "cpu_atom/cycles/": (3e9, 20),
        "cpu_core/cycles/": (5e9, 80),
        "cpu_atom/instructions/": (3e9, 20),
        "cpu_core/instructions/": (10e9, 80),
    }
    rows = rows_of(perf_text(counts, elapsed=1))
    shown = rows[["pmu", "ipc", "ghz", "min_running_pct"]].to_numpy().tolist()
    assert shown == [["cpu_atom", 1, 3, 20], ["cpu_core", 2, 5, 80]]


def test_an_event_asked_for_twice_is_counted_once():
    row = row_of([("cycles", None), ("cycles", 4e9), ("cpu-cycles", 4.1e9), ("instructions", 6e9)])
    assert (row.cycles, row.ipc) == (4e9, 1.5)


@pytest.mark.parametrize(
    ("counts", "run", "ghz", "basis"),
    [
        ({"task-clock": 20_000}, {}, 1.5, "task-clock"),
        ({"cpu-clock": 20_000}, {"target": PROCESS}, 1.5, "cpu-clock"),
        ({}, {"user": 12}, 2.5, "user+sys"),
        ({"ref-cycles": 20e9, "cpu-clock": 320_000}, {"target": SYSTEM}, 3.75, "ref-cycles"),
        ({}, {}, 3, "elapsed"),
        (
            {"task-clock": 10_000},
            {"user": 25, "command": "perf stat -D 9000 ./app"},
            3,
            "task-clock",
        ),
    ],
)
def test_the_clock_names_its_basis(counts, run, ghz, basis):
    row = row_of({"cycles": 30e9} | counts, lscpu_text(), **run)
    assert (row.ghz, row.ghz_basis) == (approx(ghz), basis)


@pytest.mark.parametrize(
    ("counts", "run"),
    [
        ({"cycles": 30e9, "task-clock": 320_000}, {"target": SYSTEM, "user": 9}),
        ({"cycles": 30e9, "task-clock": 320_000}, {"command": "perf stat -a ./app"}),
        ({"cycles": 30e9}, {"target": PROCESS, "user": 9}),
        ({"cycles": 1e6}, {}),
        ({"cycles": 50e9}, {}),
        ({"cycles:u": 3e9, "task-clock:u": 10_000}, {}),
    ],
    ids=["idle time", "old heading", "times of sleep", "it slept", "two threads", "in the kernel"],
)
def test_no_clock_without_a_valid_basis(counts, run):
    assert pd.isna(row_of(counts, lscpu_text(), **run).ghz)


def test_an_option_of_the_program_is_not_perfs():
    assert row_of({"cycles": 1e6}, command="perf stat -e cycles ls -a").scope == "command"


def test_user_cycles_are_timed_by_user_time():
    assert row_of({"cycles:u": 24e9, "task-clock:u": 10_000}, user=8).ghz == 3


@pytest.mark.parametrize(
    ("before", "counts", "ghz"),
    [
        ("$ perf stat --delay=3000 ./app\n", {}, None),
        ("$ perf stat -D -1 --control fd:10 ./app\n", {}, None),
        ("Events disabled\nEvents enabled\nsolved\n", {}, None),
        ("", {"task-clock:u": 2000}, 3),
    ],
)
def test_user_time_does_not_time_a_count_that_began_late(before, counts, ghz):
    row = row_of({"cycles:u": 6e9} | counts, before, elapsed=2, user=5)
    assert row.ghz == ghz or (ghz is None and pd.isna(row.ghz))


def test_with_no_user_time_as_under_repeat_the_task_clock_gives_a_lower_bound():
    row = row_of({"cycles:u": 30e9, "task-clock:u": 10_000})
    assert (row.ghz, row.ghz_basis) == (3, "task-clock:u")


@pytest.mark.parametrize(
    ("before", "cpus"),
    [
        ("$ perf stat -p 77 -- numactl -C 0 -m 0 ./client\n", None),
        ("$ taskset -c 0 perf stat -p 77\n", None),
        ("$ taskset -cp 4-7 77\n$ taskset -c 0 perf stat -p 77\n", "4-7"),
    ],
)
def test_a_watched_process_does_not_have_the_binding_of_perf_or_its_client(before, cpus):
    (run,) = cpulab.read_text(before + perf_text({"cycles": 1e9}, target=PROCESS))[
        "runs"
    ].itertuples()
    assert pd.isna([run.mem_nodes, run.memory_policy]).all()
    assert run.cpus == cpus or (cpus is None and pd.isna(run.cpus))


def test_a_system_wide_load_leaves_idle_time_out():
    row = row_of({"cycles": 100e9, "cpu-clock": 320_000}, lscpu_text(), target=SYSTEM)
    assert (row.busy_cpus, row.busy_basis) == (4, "cycles")


def test_a_machine_without_counters_still_has_a_load():
    row = row_of({"task-clock": 20_000, "cycles": None, "instructions": None})
    assert row.busy_cpus == 2
    assert pd.isna([row.ipc, row.ghz, row.min_running_pct]).all()


@pytest.mark.parametrize(
    "text",
    [
        "2000000000,ns,task-clock,2000000000,100.00,,\n6000000000,,cycles,2000000000,100.00,,\n",
        "2000000000,,cpu-clock,2000000000,100.00,,\n6000000000,,cycles,2000000000,100.00,,\n",
        "2000.000000,,task-clock,2000000000,100.00,,\n6000000000,,cycles,2000000000,100.00,,\n",
        "     1.001000000      1,000,000,000      task-clock\n     1.001000000      3,000,000,000      cycles\n",
        '{"counter-value" : "2000000000.000000", "unit" : "", "event" : "task-clock", "pcnt-running" : 100.00}\n'
        '{"counter-value" : "6000000000.000000", "unit" : "", "event" : "cycles", "pcnt-running" : 100.00}\n',
        " Performance counter stats for './app':\n\n        812,345      task-clock\n      2,437,035      cycles\n",
        " Performance counter stats for './app':\n\n  20000000.250000 task-clock\n 60000000750000      cycles\n",
    ],
    ids=["ns", "no unit", "old ms", "intervals", "json", "a short run", "a long old run"],
)  # fmt: skip
def test_units_of_the_clocks(text):
    assert list(rows_of("$ perf stat ./app\n" + text)["ghz"]) == [approx(3)]


@pytest.mark.parametrize(
    ("misses", "accesses", "mpki", "pct"),
    [
        (2e6, 8e6, 2, 25),
        (0, 8e6, 0, 0),
        (9e6, 8e6, 9, None),
        (2e6, None, 2, None),
        (0, 0, None, None),
    ],
)
def test_misses(misses, accesses, mpki, pct):
    row = row_of({"instructions": 1e9, "LLC-load-misses": misses, "LLC-loads": accesses})
    assert [None if pd.isna(x) else x for x in (row.llc_mpki, row.llc_miss_pct)] == [mpki, pct]


def intervals(*rows):
    return "".join(
        f"{time if isinstance(time, str) else f'{time:.9f}':>16},CPU{cpu},{count},,{event},1000,100.00,,\n"
        for time, cpu, count, event in rows
    )


TWO_SECONDS = [
    (time, cpu, count, event)
    for time in (1, 2)
    for event, count in (("cycles", 100), ("instructions", 100 * time))
    for cpu in (0, 1)
]


def test_intervals_and_cpus_are_summed_without_their_summary():
    summary = [("summary", 0, 200, "cycles"), ("summary", 0, 300, "instructions")]
    row = rows_of(intervals(*TWO_SECONDS, *summary)).iloc[0]
    assert (row["cycles"], row["ipc"], row["elapsed_s"]) == (400, 1.5, 2)


def test_a_row_for_each_interval():
    rows = rows_of(intervals(*TWO_SECONDS), intervals=True)
    shown = rows[["line", "time_s", "elapsed_s", "cycles", "ipc"]].to_numpy().tolist()
    assert shown == [[1, 1, 1, 200, 1], [5, 2, 1, 200, 2]]


def test_a_ratio_skips_the_intervals_that_lack_one_of_its_counters():
    third = [(3, 0, 5000, "cycles"), (3, 0, "<not counted>", "instructions")]
    assert list(rows_of(intervals(*TWO_SECONDS, *third))["ipc"]) == [1.5]


def test_an_excerpt_lasts_only_as_long_as_its_intervals():
    late = [(time + 500, *rest) for time, *rest in TWO_SECONDS]
    assert list(rows_of(intervals(*late))["elapsed_s"]) == [2]


def test_a_log_without_perf_has_the_same_columns():
    empty, full = rows_of(lscpu_text()), rows_of(perf_text({"cycles": 1}))
    assert empty.empty
    assert empty.dtypes.astype(str).equals(full.dtypes.astype(str))
    assert "machine" not in full


def test_a_single_table_is_refused():
    with pytest.raises(TypeError, match=r"cpulab\.load or cpulab\.read"):
        cpulab.metrics.perf(cpulab.read_text(lscpu_text())["perf_stat"])


@pytest.fixture(scope="module")
def by_log(study):
    rows = cpulab.metrics.perf(study)
    return rows.set_index(rows["source"].astype(str).str.removeprefix("logs/"))


@pytest.mark.parametrize(
    ("log", "column", "printed"),
    [
        ("intel-8269cy/perf-bc-power", "ipc", 2.19),
        ("intel-8269cy/perf-bc-power", "ghz", 3.16),
        ("intel-8269cy/perf-bc-power", "llc_miss_pct", 30.52),
        ("intel-8269cy/perf-bc-power", "branch_miss_pct", 4.78),
        ("intel-8269cy/perf-bc-power", "itlb_miss_pct", None),
        ("yitian-710/perf-bc-power", "ghz", 2.75),
        ("yitian-710/perf-bc-power", "llc_miss_pct", None),
        ("kunpeng-920/perf-tpcc-cross-node", "frontend_stall_pct", 54.91),
        ("kunpeng-920/perf-tpcc-cross-node", "cache_miss_pct", None),
        ("hygon-5280/perf-bc-power", "ghz", None),
        ("hygon-5280/perf-bc-power", "busy_cpus", 4.75),
        ("hygon-7280/perf-stat-mysql-32core", "llc_mpki", None),
        ("intel-8163/perf-stat-mysql-32core", "l1d_miss_pct", None),
        ("phytium-ft2500/perf-stat-no-flush-disk-remote", "busy_cpus", 21.77),
        ("phytium-ft2500/perf-stat-no-flush-disk-remote", "branch_miss_pct", None),
    ],
)
def test_the_study(by_log, log, column, printed):
    value = by_log.loc[f"{log}.log", column]
    assert pd.isna(value) if printed is None else value == approx(printed, abs=0.005)


def test_every_row_has_its_setup_and_a_commands_has_its_program(study):
    for rows in (cpulab.metrics.perf(study), cpulab.metrics.placement(study, "stream")):
        assert rows.setup.notna().all() and rows.config.isna().any()
    rows = cpulab.metrics.perf(study).dropna(subset="program")
    assert rows.program[rows.setup == "phytium-ft2500"].tolist()[-1] == "./nop"


def test_the_manual_names_every_metric(by_log, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/metrics.md").read_text()
    named = [re.sub(r"_(mpki|miss_pct)$", "", column) for column in by_log.loc[:, "scope":]]
    assert [name for name in named if f"`{name}`" not in manual] == []
