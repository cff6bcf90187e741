import pytest
from result_logs import ran
from tool_samples import OLD_PGBENCH, PGBENCH

COMMAND = "pgbench -S -M prepared -c 16 -j 12 -T 10 shop"
PROGRESS = "".join(line for line in PGBENCH.splitlines(True) if line.startswith("progress"))
PACED = ("initial connection time", "rate limit schedule lag: avg 0.250 (max 9.000) ms\ninitial")


def test_a_run_gives_its_rate_once_with_its_clients_and_mean_latency(results):
    rate, latency = results(ran(COMMAND, PGBENCH))
    assert (rate.work.benchmark, rate.value) == ("pgbench select-only", 4150.512345)
    assert (rate.placement.threads, rate.latency[:2]) == (16, (1.927, "mean"))
    assert (latency.work.benchmark, latency.value) == ("pgbench select-only mean latency", 1.927)


def test_where_and_how_long_it_ran_do_not_change_the_work(relations):
    assert relations(
        ran(COMMAND, PGBENCH),
        ran("pgbench -p5432 -U me -nrS --protocol=prepared -c16 -j12 -t 900 -P5 shop", PGBENCH),
        ran("pgbench --builtin select-only -M prepared --client 16 -j 12 -L 5 -d shop", PGBENCH),
        ran(COMMAND.replace("16", "32"), PGBENCH, clients=("clients: 16", "clients: 32")),
        ran(f"{COMMAND} --rate=5000", PGBENCH, paced=PACED),
        ran(COMMAND.replace("12", "1"), PGBENCH, jobs=("threads: 12", "threads: 1")),
        ran(f"{COMMAND} -h db7", PGBENCH),
    ) == ["repeats", "repeats", "sweep", "sweep", "comparable", "comparable"]


def test_what_changes_the_work_keeps_runs_apart(relations):
    assert (
        relations(
            ran(COMMAND, PGBENCH),
            ran(COMMAND, PGBENCH, scale=("factor: 100", "factor: 10")),
            ran(COMMAND, PGBENCH, parts=("query", "partition method: hash\npartitions: 8\nquery")),
            ran(COMMAND, PGBENCH, mode=("prepared", "simple")),
            ran(COMMAND, PGBENCH, script=("<builtin: select only>", "/srv/mine.sql")),
            ran(COMMAND, PGBENCH, connect=("without initial connection", "including reconnection")),
            ran(f"{COMMAND} -D range=10", PGBENCH),
            ran(f"{COMMAND} --unheard-of", PGBENCH),
            ran(COMMAND, PGBENCH, rate_not_shown=PACED),
        )
        == ["unlike"] * 8
    )


def test_a_mix_is_known_by_its_scripts_and_weights(relations):
    mixed = PGBENCH.replace("<builtin: select only>", "multiple scripts")
    assert relations(
        ran("pgbench -f a/read.sql@9 -f a/write.sql", mixed),
        ran("pgbench --file=a/write.sql@2 --file=./a/read.sql@18", mixed),
        ran("pgbench -f a/read.sql -f a/write.sql@9", mixed),
    ) == ["repeats", "unlike"]


def test_a_mix_is_read_from_the_output_where_there_is_no_command(relations):
    def mix(reads, writes):
        scripts = {"<builtin: select only>": reads, "order.sql": writes}.items()
        details = (f"SQL script 1: {name}\n - weight: {n} (targets 50%)\n" for name, n in scripts)
        return PGBENCH.replace("<builtin: select only>", "multiple scripts") + "".join(details)

    assert relations(mix(9, 1), mix(90, 10), mix(1, 9)) == ["repeats", "unlike"]


def test_old_versions_count_connecting_only_when_it_is_the_work(results):
    found = results(
        ran("pgbench -c 10", OLD_PGBENCH) + ran("pgbench -C", OLD_PGBENCH, n=("= 500", "= 9"))
    )
    assert [(result.work.benchmark, result.value) for result in found] == [
        ("pgbench tpcb-like", 510.75),
        ("pgbench tpcb-like", 9.25),
    ]


def test_progress_without_a_summary_is_one_run(results):
    (rate,) = results(ran(COMMAND, PROGRESS), "pgbench select-only")
    assert (rate.value, rate.placement.threads) == (4150.5, 16)
    assert rate.latency.ms == pytest.approx((4100.5 * 1.95 + 4200.5 * 1.904) / 8301)
