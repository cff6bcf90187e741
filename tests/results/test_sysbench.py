import pytest
from fleet_logs import primes
from result_logs import general, head, oltp, sql


def test_options_of_a_database_test(relations):
    assert relations(
        oltp("--tables=8"),
        oltp("--tables 8 --mysql-user=me --time=600 --report-interval=5 --table_size=10000"),
        oltp("--tables=8", threads=16),
        oltp("--tables=8 --rate=$r", "Target transaction rate: 100/sec"),
        oltp("--tables=8 --tables=1"),
        oltp("--tables=8 --skip-trx"),
        oltp("--tables=8 --rand-type=uniform"),
        oltp("--tables=$n"),
    ) == ["repeats", "sweep", "sweep", *["unlike"] * 4]


def test_printed_settings_keep_runs_apart_without_a_command(relations):
    memory = "  block size: 1024KiB\n  operation: write\n  scope: {}\n"
    memory += "1000.00 MiB transferred (100.00 MiB/sec)"
    runs = (head(memory.format(scope)) + general() for scope in ("global", "global", "local"))
    assert relations(*runs) == ["repeats", "unlike"]
    files = "Extra file open flags: {}\nUsing {} I/O mode\nDoing random read test\n"
    files += "    read, MiB/s:                  50.25"
    ways = [("(none)", "synchronous"), ("0", "synchronous")]
    ways += [("directio", "synchronous"), ("(none)", "asynchronous")]
    runs = (head(files.format(*way)) + general() for way in ways)
    assert relations(*runs) == ["repeats", "unlike", "unlike"]


def test_errors_that_sysbench_ignored_do_not_fail_a_run(results):
    retried = "ALERT: mysql_drv_query() failed: 1213 Deadlock found when trying to get lock\n"
    retried += "DEBUG: Ignoring error 1062 Duplicate entry '7' for key 'PRIMARY', "
    fatal = "FATAL: mysql_stmt_execute() returned error 2013 (Lost connection)"
    text = oltp("--mysql-ignore-errors=all", retried) + oltp("", fatal) + oltp()
    assert [(result.run, result.value) for result in results(text, "sysbench oltp_read_write")] == [
        (0, 2000),
        (2, 2000),
    ]


@pytest.mark.parametrize(
    "command", ["$ sysbench oltp_read_write --report-checkpoints=10,40 run\n", ""]
)
def test_checkpoints_are_parts_of_one_run_weighted_by_their_length(results, command):
    run = head() + "[ 10s ] Checkpoint report:\n" + sql(100, 10, seconds=10, p95=9)
    run += "[ 40s ] Checkpoint report:\n" + sql(200, 30, seconds=40) + sql(300, 10, seconds=50)
    found = [result for result in results((command + run) * 2) if result.work.unit == "queries/s"]
    assert [(result.value, result.placement.threads, result.latency.ms) for result in found] == [
        (4000, 4, 9)
    ] * 2


def test_runs_that_overlap_in_a_chain_are_all_set_aside(results):
    single, eight, two = (sql(threads=count) for count in (1, 8, 2))
    text = head(threads=1) + head(threads=8) + single + eight + head(threads=4) + two
    assert results(text) == []


def test_runs_in_a_row_are_not_mixed_whatever_their_fairness_lines_say(results):
    text = "".join(primes(rate, threads=threads) for rate in (1000, 3506) for threads in (1, 4))
    assert [result.placement.threads for result in results(text)] == [1, 4, 1, 4]
