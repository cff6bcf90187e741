import pandas as pd
import pytest
from fleet_logs import Server, chase, openssl, primes, stream, timed, topology, transcript

from cpulab import LogError, compare


def repeated(run, *values, **options):
    return "".join(run(value, **options) for value in values)


def of(compared, machine, **columns):
    rows = compared[compared["machine"] == machine]
    for column, value in columns.items():
        rows = rows[rows[column] == value]
    [row] = rows.itertuples()
    return row


def test_repeats_give_a_median_a_ratio_and_a_verdict(load):
    data = load(a=repeated(primes, 100, 101, 99, 500), b=repeated(primes, 2600, 2603, 2606, 2609))
    base, other = compare.versus(data).itertuples()
    assert (base.verdict, base.n, base.median, base.low, base.high) == (
        "baseline",
        4,
        100.5,
        99,
        500,
    )
    assert (other.verdict, other.baseline) == ("better", "a")
    assert other.ratio == pytest.approx(2604.5 / 100.5)
    assert other.lines.startswith("b.log:") and other.lines.count(",") == 3


def test_a_shorter_time_is_better(load):
    data = load(a=repeated(timed, 8, 8.1, 7.9, 8), b=repeated(timed, 4, 4.1, 3.9, 4))
    row = of(compare.versus(data), "b")
    assert (row.ratio, row.speedup, row.verdict) == (0.5, 2, "better")


PAIR = topology(Server())


@pytest.mark.parametrize(
    ("base", "other", "reason"),
    [
        (primes(9), primes(9, limit=20000), "prime limit 20000 here, but prime limit 10000"),
        (primes(9), primes(9, version="1.1.0"), "version 1.1 here, but version 1.0"),
        (primes(9), primes(9, options="--events=45"), "stopped by event count here"),
        (primes(9), primes(9, options="--rate=9"), "rate=9 here, but the default"),
        (primes(9, cpus="", threads=4), primes(9, cpus="", threads=6), "6 threads"),
        (primes(9, cpus="1-2", threads=2), primes(9, cpus="1,9", threads=2), "2 SMT threads"),
        (chase(90), chase(9, options=""), "sequential order here, but random order"),
        (chase(90), chase(90, binding="numactl -C 1 -m 1"), "remote memory"),
        (chase(90), chase(90, mib=32), "working set 32 MiB here"),
        (stream(9000), stream(9000, probe=False), "lmbench here, but cpulab probe"),
        (timed(9), timed(9, "make -j4"), "make -j4 here, but make -j8"),
        (timed(9, "./run $n"), timed(9, "./run $n"), "$n"),
        (timed(9).partition("\n")[2], timed(9).partition("\n")[2], "which command"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_unlike_runs_get_a_reason_and_no_ratio(load, base, other, reason):
    compared = compare.versus(load({"a/1": PAIR, "b/1": PAIR, "a/2": base, "b/2": other}), "a")
    row = of(compared[compared["headline"]], "b")
    assert row.verdict == "not comparable"
    assert reason in row.reason
    assert pd.isna(row.ratio)


@pytest.mark.parametrize(
    "odd",
    [
        primes(5, limit=500),
        primes(5, cpus="2"),
        primes(5, cpus=""),
        primes(5, version="1.0.11"),
        primes(5).replace("$ ", "$ LD_PRELOAD=fast.so ", 1),
    ],
    ids=["limit", "another CPU", "unbound", "version", "environment"],
)
def test_unlike_runs_are_never_repeats(load, odd):
    compared = compare.versus(load(a=repeated(primes, 100, 102) + odd))
    assert compared[["n", "median"]].iloc[0].tolist() == [2, 101]


def test_a_loop_over_sizes_is_not_pooled(load):
    run = stream(9000, probe=False).partition("\n")[2]
    log = "$ for size in 8M 800M; do stream -M $size; done\n" + run * 2
    assert compare.versus(load(a=log))["n"].max() == 1


@pytest.mark.parametrize("binding", ["numactl -C 1 -m $i", "numactl --cpunodebind=$i --membind=0"])
def test_a_loop_that_hides_its_binding_is_neither_pooled_nor_called_local(load, binding):
    run = chase(90).partition("\n")[2]
    log = PAIR + f"$ for i in 0 1; do {binding} lat_mem_rd -t 512 64; done\n" + run * 2
    compared = compare.versus(load(a=log))
    assert (
        compared[["n", "placement", "verdict"]].values.tolist()
        == [[1, "one core", "not comparable"]] * 2
    )


def test_what_does_not_change_the_work_is_still_compared(load):
    old = openssl(200, binding="taskset -c 37", algorithm="aes-256-gcm", version="1.1.1w")
    row = of(compare.versus(load(a=openssl(100), b=old)), "b")
    assert row.ratio == 2
    assert row.note == "version 1.1.1w here, version 3.0.19 in the baseline"


def test_machines_of_different_sizes_meet_on_one_core_and_as_wholes(load):
    small, large = Server(cores=4, smt=1, nodes=1), Server(cores=16, ghz=2.0)
    logs = {
        "a.log": transcript(small, repeats=1, noise=0),
        "b.log": transcript(large, repeats=1, noise=0),
    }
    compared = compare.versus(load(logs | {"machines.csv": "id,price\na,1000\nb,5000\n"}))
    primes_run = compared[compared["benchmark"] == "sysbench cpu"]
    assert primes_run.loc[primes_run["headline"], "placement"].unique().tolist() == [
        "one core",
        "whole machine",
    ]

    one = of(primes_run, "b", placement="one core")
    assert one.ratio == pytest.approx(2 / 3)
    assert pd.isna(one.per_price)
    whole = of(primes_run, "b", placement="whole machine")
    expected = large.throughput(16) * large.smt_gain / small.throughput(4)
    ratios = (whole.ratio, whole.per_core_ratio, whole.per_price_ratio)
    assert ratios == pytest.approx((expected, expected / 4, expected / 5), 1e-4)
    assert of(primes_run, "b", placement="4 cores").ratio == pytest.approx(2 / 3, 1e-4)
    assert of(primes_run, "b", placement="8 cores").verdict == "no baseline"


def test_a_thread_on_each_core_is_a_whole_machine_too(load):
    smt, plain = topology(Server(cores=8)), topology(Server(cores=12, smt=1))
    data = load(
        a=smt + primes(800, cpus="0-7", threads=8), b=plain + primes(900, cpus="", threads=12)
    )
    row = of(compare.versus(data), "b", placement="whole machine (one thread a core)")
    assert (row.ratio, row.per_core_ratio, row.headline) == (1.125, 0.75, True)


def test_a_price_is_tested_anew(load):
    def whole(*rates):
        return PAIR + repeated(primes, *rates, cpus="", threads=16)

    prices = {"machines.csv": "id,price\na,100\nb,200\nc,400\n"}
    twice = whole(198, 201, 203, 206)
    compared = compare.versus(load(prices, a=whole(98, 100, 102, 104), b=twice, c=twice))
    assert compared["verdict"].tolist() == ["baseline", "better", "better"]
    assert compared["per_price_verdict"].tolist() == ["baseline", "no clear difference", "worse"]


def test_working_sets_that_are_each_big_enough_compare(load):
    large_cache = topology(Server(l3_mib=256))
    data = load(a=PAIR + chase(80), b=large_cache + chase(100, mib=2048), c=large_cache + chase(60))
    compared = compare.versus(data, "a")
    assert of(compared, "b").ratio == 1.25
    assert "2 GiB here, working set 512 MiB in the baseline" in of(compared, "b").note
    # The same size compares too, but not as if it had reached memory.
    assert of(compared, "c").parameters.endswith("working set 512 MiB")
    assert of(compared, "c").flags == "small-working-set"


def test_remote_memory_is_the_slowest_pair(load):
    runs = [
        chase(ns, binding=f"numactl -C 1 -m {node}") for node, ns in enumerate((80, 120, 190, 150))
    ]
    compared = compare.versus(load(a=topology(Server(nodes=4)) + "".join(runs)))
    assert compared[["median", "n", "binding"]].values.tolist() == [
        [80, 1, "CPU 1, memory node 0"],
        [190, 1, "CPU 1, memory node 2"],
    ]


@pytest.fixture
def configs(load):
    manifest = "path,machine,config\n1.log,db,after\n2.log,db,before\n3.log,web,\n"
    logs = {"1.log": primes(150), "2.log": primes(100), "3.log": primes(50)}
    return load(logs | {"logs.csv": manifest, "machines.csv": "id,display_name\ndb,\nweb,Web: 1\n"})


@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [
        (None, "db:before"),
        ("db", "db:before"),
        ("db:after", "db:after"),
        ("WEB", "web"),
        ("Web: 1", "web"),
    ],
)
def test_the_baseline_is_a_machine_or_one_of_its_configs(configs, wanted, chosen):
    assert set(compare.versus(configs, wanted)["baseline"].dropna()) == {chosen}


def test_a_wrong_baseline_lists_the_choices(configs):
    with pytest.raises(LogError, match=r"'db:later' .* db:after, db:before, web$"):
        compare.versus(configs, "db:later")


def test_the_default_baseline_has_something_to_compare(load):
    compared = compare.versus(load(a=timed(3), b=primes(100), c=primes(200)))
    assert of(compared, "c").baseline == "b"


def test_one_machines_config_is_not_the_baseline_of_many_machines(load):
    logs = {f"{name}/run.log": primes(1000) for name in "abc"}
    logs |= {f"d/{config}.log": primes(2000) for config in ("baseline", "tuned")}
    assert "no baseline" not in set(compare.versus(load(logs))["verdict"])


def test_only_a_default_baseline_gets_a_stand_in(load):
    shared = primes(1) + openssl(5)
    data = load(a=shared + stream(9), b=shared + timed(4), c=timed(2), d=shared + stream(8))
    assert of(compare.versus(data), "c", unit="s").baseline == "b"
    assert of(compare.versus(data, "a"), "c", unit="s").verdict == "no baseline"


def test_the_default_baseline_shares_most_with_the_others(load):
    data = load(a=primes(1), b=primes(1) + timed(4), c=timed(2))
    assert set(compare.versus(data)["baseline"]) == {"b"}


def test_zero_has_no_ratio(load):
    assert compare.versus(load(a=timed(0), b=timed(1)))["ratio"].isna().all()
