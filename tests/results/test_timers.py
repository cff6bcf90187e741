from pitfall_logs import perf_text
from result_logs import head, ran, sql
from tool_samples import FISH, SIMPLEPERF

PERF = perf_text({"cycles": 4e9}, elapsed=2)


def test_each_timer_and_each_limit_on_the_time_is_its_own_work(relations):
    assert relations(
        ran("perf stat ./app", PERF),
        ran("perf stat -d -e cycles -- ./app", PERF),
        ran("perf stat --timeout 2000 ./app", PERF),
        ran("perf stat -D 500 ./app", PERF),
        ran("simpleperf stat ./app", SIMPLEPERF),
    ) == ["repeats", *["unlike"] * 3]


def test_watching_a_process_times_nothing(results):
    watched = perf_text({"cycles": 4e9}, target="process id '120'")
    text = ran("perf stat -p 120 ./client", watched)
    text += ran("simpleperf stat --app com.shop --duration 2", SIMPLEPERF)
    assert [result.value for result in results(text + ran("time ./app", FISH))] == [90]


def test_with_no_command_perf_gives_way_to_the_benchmark_that_its_heading_names(results):
    benchmark = head() + sql()
    for program, is_timed in {"./sysbench oltp_read_only run": False, "./app": True}.items():
        perf = perf_text({"cycles": 4e9}, target=f"'{program}'")
        assert bool(results(benchmark + perf, "Elapsed time (perf stat)")) == is_timed
        assert results(perf, "Elapsed time (perf stat)")
