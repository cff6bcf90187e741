"""One rule on each fact of a result, tried on every tool that has the fact."""

import pytest
from fleet_logs import Server, primes, topology
from parser_samples import PERF, SAMPLES
from result_logs import oltp, ran
from tool_samples import MORE_SAMPLES, PGBENCH, REDIS, REDIS_CSV, SEVENZIP, WRK, WRK2

import cpulab
from cpulab.results import gather

GO_TPC = """\
[Summary] NEW_ORDER - Takes(s): 60.0, Count: 450, TPM: 450.0, 95th(ms): 80.5, 99th(ms): 120.5, Max(ms): 500.0
[Summary] PAYMENT - Takes(s): 60.0, Count: 450, TPM: 450.0, 95th(ms): 40.5, 99th(ms): 60.5, Max(ms): 90.0
tpmC: 450.5, tpmTotal: 900.0, efficiency: 35.0%
"""
TPCC_MYSQL = """\
*** ###easy### TPC-C Load Generator ***
     [server]: db7
  [warehouse]: 10
  [0] sc:600 lt:300  rt:0  fl:100 avg_rt: 22.7 (5)
  [0] sc:600  lt:300  rt:0  fl:100
<TpmC>
                 900.250 TpmC
"""
COLLECTED = "# cpulab collect: server Redis 7.0.15 runs as process 7 on CPUs {}\n"


def pgbench(failed=0, skipped=0, options=""):
    counts = f"processed: 900\nnumber of failed transactions: {failed} (1%)\nnumber of transactions skipped: {skipped} (1%)"
    old = PGBENCH[PGBENCH.index("processed:") : PGBENCH.index("\nlatency average")]
    return ran(f"pgbench {options}", PGBENCH, counts=(old, counts))


def sysbench(errors=0, reconnects=0, options="", p95="5.00"):
    text = oltp(options).replace("37  ", f"{errors} ").replace(" 0      (", f" {reconnects} (")
    return text.replace(" 5.00\n", f" {p95}\n")


def wrk(read=0, timeouts=0, options="", percentiles=True):
    errors = f"  Socket errors: connect 0, read {read}, write 0, timeout {timeouts}\nRequests/sec"
    lines = [line for line in WRK.splitlines(True) if percentiles or line.strip()[2:3] != "%"]
    return ran(f"wrk {options} http://a/", "".join(lines), errors=("Requests/sec", errors))


@pytest.fixture
def each(tmp_path):
    """For each log, its results and the codes of its warnings. One load serves them all."""

    def each(*texts):
        names = [f"{number}.log" for number in range(len(texts))]
        rows = "".join(f"{name},machine-{name}\n" for name in names)
        (tmp_path / "logs.csv").write_text(f"path,machine\n{rows}")
        for name, text in zip(names, texts, strict=True):
            (tmp_path / name).write_text(text)
        data = cpulab.load(tmp_path)
        results, found = gather(data).results, cpulab.pitfalls.find(data)
        found = found[found["severity"] == "warning"]
        return [
            (
                [result for result in results if result.trial.source == name],
                set(found.loc[found["source"] == name, "code"]),
            )
            for name in names
        ]

    return each


def test_a_result_cites_the_line_that_holds_its_value(each):
    texts = [*SAMPLES.values(), *MORE_SAMPLES.values(), oltp(), GO_TPC]
    # These are converted from other units, or are means of several lines.
    derived = {"time", "sysbench_intervals", "stream", "openssl_speed"}
    cited = [
        (result.table, f"{result.value:.12g}", text.split("\n")[result.line - 1])
        for text, (results, _) in zip(texts, each(*texts), strict=True)
        for result in results
        if result.table not in derived
    ]
    assert len({table for table, _, _ in cited}) > 10
    assert [citation for citation in cited if citation[1] not in citation[2]] == []


def test_a_run_that_failed_a_tenth_of_its_attempts_is_compared_with_nothing(each):
    for results, codes in each(
        pgbench(failed=100),
        pgbench(failed=40, skipped=60, options="-R 1000 -L 5"),
        "progress: 2.0 s, 450.0 tps, lat 1.000 ms stddev 0.500, 100 failed\n",
        sysbench(errors=100, reconnects=11),
        "[ 1s ] thds: 2 tps: 90.00 qps: 90.00 (r/w/o: 3.00/4.00/5.00) lat (ms,95%): 6.00 err/s: 10.00\n",
        wrk(read=410_000),
        wrk(timeouts=369_000),
        GO_TPC.replace(
            "tpmC", "[Summary] PAYMENT_ERR - Takes(s): 60.0, Count: 100, TPM: 1.0\ntpmC"
        ),
        TPCC_MYSQL,
    ):
        assert results[0].failed_share == pytest.approx(0.1, abs=0.001)
        assert all(result.exclusion_reason for result in results)
        assert "failed-attempts" in codes


def test_a_few_failures_or_a_missed_rate_only_warn(each):
    expected = {
        sysbench(errors=4): set(),
        sysbench(errors=30): {"failed-attempts"},
        sysbench(reconnects=1000, options="--reconnect=1"): set(),
        sysbench(options="--rate=104"): set(),
        sysbench(options="--rate=200"): {"missed-rate"},
        ran("sysbench memory --rate=9000 run", "[ 1s ] 8.75 MiB/sec\n"): set(),
        ran("wrk -R 9k http://a/", WRK2): {"missed-rate"},
        pgbench(options="-R 9000"): {"missed-rate"},
        ran("valkey-benchmark --csv --rps 100000", REDIS_CSV): {"missed-rate"},
    }
    found = each(*expected)
    assert [codes for _, codes in found] == list(expected.values())
    assert not any(results[0].exclusion_reason for results, _ in found)


def test_a_prime_loop_that_the_compiler_removed_is_no_result(each):
    found = each(primes(9000 * 64, threads=64), primes(9_000_000))
    assert [(results[0].did_its_work, codes) for results, codes in found] == [
        (True, set()),
        (False, {"impossible-rate"}),
    ]


def test_a_latency_that_is_capped_or_omits_too_much_is_left_out(each):
    pairs = [
        (sysbench(p95="98214.00"), sysbench(p95="100000.00")),
        (GO_TPC, GO_TPC.replace("120.5", "16106.1")),
        (REDIS_CSV, REDIS_CSV.replace("0.991", "3000.319")),
        (pgbench(failed=5), pgbench(failed=20)),
        (wrk(timeouts=30_000), wrk(timeouts=40_000)),
        (wrk(timeouts=50, percentiles=False), wrk(timeouts=100, percentiles=False)),
        (wrk(timeouts=50, percentiles=False), wrk(0, 50, "--timeout 1m", percentiles=False)),
    ]
    trusted, doubtful = zip(*pairs, strict=True)
    for (rate, latency, *_), _ in each(*trusted):
        assert (latency.work.is_latency, latency.work.follows) == (True, rate.work.benchmark)
    for (rate, *others), codes in each(*doubtful):
        assert (rate.latency, rate.exclusion_reason) == (None, None)
        assert rate.work.benchmark not in [o.work.follows for o in others if o.work.is_latency]
        assert "unusable-latency" in codes


def test_a_result_knows_its_server(each):
    expected = {
        oltp("--mysql-host=db7 --mysql-port 3306"): {"host": "db7"},
        oltp("--mysql-socket=/tmp/tmp.Xa81kQ2mZp/mysql.sock"): {},
        oltp("--mysql-socket=/tmp/second.sock"): {"socket": "/tmp/second.sock"},
        ran("PGHOST=db7 PGPORT=1 pgbench -p 5433 shop", PGBENCH): {"host": "db7", "port": "5433", "database": "shop", "server": "15.6"},
        WRK.replace("//", "//me:pw@"): {"host": "127.0.0.1:8080"},
        ran("redis-benchmark -u redis://me:pw@cache:7000 --csv", REDIS_CSV): {"url": "cache:7000"},
        REDIS.replace('"appendonly": no', '"appendonly": yes'): {"appendonly": "yes"},
        ran("go-tpc tpcc run -H db7 -P 4000", GO_TPC): {"host": "db7"},
        "Cluster has 3 master nodes:\nMaster 0: a:1\n" + REDIS_CSV: {"masters": 3},
        "Term-00, BenchmarkSQL v5.0\nTerm-00, conn=jdbc:oracle:thin:me/pw@db7:1521\nTerm-00, Measured tpmC = 90.25\n": {"host": "db7:1521"},
        TPCC_MYSQL: {"host": "db7"},
        COLLECTED.format(0) + ran("redis-benchmark -s /scratch/a/socket", REDIS): {"server": "Redis 7.0.15"},
    }  # fmt: skip
    found = [{s.name: s.value for s in results[0].against} for results, _ in each(*expected)]
    assert found == list(expected.values())


def test_two_sites_of_one_address_are_two_servers(results):
    runs = (ran(f"wrk -H 'Host: {site}' http://a/", WRK) for site in ("shop", "blog"))
    shop, blog = results("".join(runs), "wrk")
    assert shop.work == blog.work and shop.against != blog.against


def test_a_loop_over_servers_that_the_log_does_not_show_gives_no_repeats(results):
    loop = ran("for h in $(cat hosts); do pgbench -h $h; done", PGBENCH)
    found = results(loop + ran("pgbench -h $DB", PGBENCH), "pgbench select-only")
    assert [bool(result.exclusion_reason) for result in found] == [True, False]


def test_usable_cores(each):
    cluster = REDIS.replace("  multi-", "  cluster mode: yes (3 masters)\n  multi-")
    collected = topology(Server()) + COLLECTED.format("0-1") + oltp()
    found = [results[0] for results, _ in each(REDIS, cluster, collected, oltp())]
    assert [result.usable_cores for result in found] == [1, 3, 2, None]


def test_resolution(each):
    threaded, plain = (ran(f"redis-benchmark --csv {o}", REDIS_CSV) for o in ("--threads 4", ""))
    texts = (threaded, plain, "$ time make\n0.04user 0.00system 0:00.05elapsed 99%CPU\n")
    found = [results[0].resolution for results, _ in each(*texts)]
    assert found == pytest.approx([0.175, 0.0007, 0.2], rel=0.001)


def test_other_work_and_other_builds_are_no_repeats(relations):
    analytical = "Finished: 8 OLTP workers, 1 OLAP workers\n" + GO_TPC
    assert relations(analytical.replace("1 OLAP", "0 OLAP"), analytical) == ["unlike"]
    assert relations(ran("go-tpc tpcc run", GO_TPC), ran("go-tpc ch run", GO_TPC)) == ["unlike"]
    banner, _, table = SEVENZIP.partition("RAM")
    builds = (f"{banner} 64-bit locale=C Threads:8{asm}\nRAM{table}" for asm in ("", ", ASM"))
    assert relations(*builds) == ["comparable"]
    counted = ran("perf stat -p 7 -- redis-benchmark --csv", REDIS_CSV + PERF)
    assert relations(ran("redis-benchmark --csv", REDIS_CSV), counted) == ["comparable"]


def test_a_script_is_known_by_its_name_unless_that_stands_for_two_files(tmp_path):
    summary = PGBENCH[PGBENCH.index("transaction type") :]

    def works(**paths):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        for number, (machine, own) in enumerate(paths.items()):
            runs = (
                summary.replace("<builtin: select only>", path).replace("4150.", f"{number}{n}7.")
                for n, path in enumerate(own, start=1)
            )
            (folder / f"{machine}.log").write_text("".join(runs))
        rows = cpulab.compare.measurements(cpulab.load(folder)).query("unit != 'ms'")
        return rows["parameters"].nunique()

    assert works(alder=["/home/a/txn.sql"], birch=["/srv/txn.sql", "txn.sql"]) == 1
    assert works(alder=["/srv/read/txn.sql", "/srv/write/txn.sql"]) == 2
    assert works(alder=["read/txn.sql"], birch=["write/txn.sql"]) == 2
