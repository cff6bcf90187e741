from result_logs import ran
from tool_samples import OLD_REDIS, REDIS, REDIS_CSV, REDIS_QUIET


def test_each_form_gives_its_clients_and_names_its_percentile(results):
    found = results(
        ran("redis-benchmark -c 20 -d 64", REDIS)
        + ran("redis-benchmark -q", REDIS_QUIET)
        + ran("valkey-benchmark --csv -c 8 --rps 80000", REDIS_CSV),
        "redis-benchmark SET",
    )
    assert [
        (result.value, result.placement.threads, result.latency[:2], result.work.rate)
        for result in found
    ] == [
        (80000.25, 20, (0.735, "p99"), None),
        (90000.25, 50, (0.311, "p50"), None),
        (70000.25, 8, (0.991, "p99"), 80000),
    ]


def test_the_address_the_form_and_the_client_do_not_change_the_work(relations):
    assert relations(
        ran("redis-benchmark -q -t set,get", REDIS_QUIET),
        ran(
            "redis-benchmark -h localhost -p 6379 -a pw --user me -n 9000 -P 1 -d 3 --csv",
            REDIS_CSV,
        ),
        ran("valkey-benchmark -s /run/valkey.sock -q", REDIS_QUIET),
        ran("redis-benchmark -q -c 200", REDIS_QUIET),
    ) == ["repeats", "comparable", "sweep"]


def test_what_changes_the_work_keeps_runs_apart(relations):
    options = ["", "-P 16", "-d 1024", "-r 100000", "-k 0", "--tls", "--unheard-of", "-c $n"]
    runs = (ran(f"redis-benchmark -q {option}", REDIS_QUIET) for option in options)
    assert relations(*runs) == ["unlike"] * 7


def test_without_a_command_quiet_output_has_no_clients(results):
    assert {result.placement.threads for result in results(REDIS_QUIET)} == {None}


def test_get_and_set_lead_where_they_ran(results):
    more = results(REDIS_QUIET + "INCR: 91000.25 requests per second\n", "redis-benchmark INCR")
    assert [result.headline for result in more + results(OLD_REDIS)[:1]] == [False, True]


def test_old_versions_bound_the_percentile_and_print_reconnecting(results):
    steps = OLD_REDIS.replace("100.00%", "99.25% <= 1.5 milliseconds\n100.00%")
    rate, _ = results(steps.replace("alive: 1", "alive: 0"))
    assert (rate.latency[:2], rate.work.setting("keepalive")) == ((1.5, "p99 (rounded up)"), "0")
