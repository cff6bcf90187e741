"""What gathering takes from a run's surroundings: other logs, and its file's name."""

from datetime import datetime

from fleet_logs import Server, topology
from result_logs import head, sql

import cpulab
from cpulab.results import gather


def gathered(folder, logs, **options):
    for name, text in logs.items():
        (folder / name).write_text(text)
    return gather(cpulab.load(folder, **options))


def test_redis_runs_that_ended_on_the_same_tick_are_no_copies(tmp_path):
    line = "SET: {} requests per second, p50=0.887 msec\n"
    first, second = (line.format(rate) + line.format(783208.06) for rate in (167263.81, 165873.52))
    logs = {"a_run1.log": first, "a_run2.log": second, "a_run3.log": first}
    assert {source for _, source, _ in gathered(tmp_path, logs).copies} == {"a_run3.log"}


def test_a_name_gives_what_the_log_does_not(tmp_path):
    logs = {
        "a_reads_t8_2025-03-04_run1.log": topology(Server()) + sql(100),
        "a_reads_t8_2025-03-05_run1.log": head(threads=4) + sql(200),
    }
    names = "{machine}_{benchmark}_t{threads}_{date}_run{repeat}.log"
    results = gathered(tmp_path, logs, names=names).results
    rates = [result for result in results if not result.work.follows]
    assert [(r.work.benchmark, r.placement.threads, r.trial.date) for r in rates] == [
        ("sysbench oltp reads", 8, datetime(2025, 3, 4)),
        ("sysbench oltp reads", 4, datetime(2025, 3, 5)),
    ]
    assert {result.work.follows for result in results} == {None, "sysbench oltp reads"}
    assert rates[0].trial.cpu_model


def test_a_warm_up_gives_no_result(tmp_path):
    results = gathered(
        tmp_path, {"a.log": f"== warm-up ==\n{sql(100)}== run 1 ==\n{sql(200)}"}
    ).results
    assert [result.value for result in results if not result.work.follows] == [4000]
