"""Machines, configs and repeats from the names of files and from headings."""

import random
from itertools import product

import pytest
from click.testing import CliRunner
from fleet_logs import Server, oltp, primes, timed, topology, write

import cpulab
from cpulab.cli import app

RUNS = (1, 2, 3)
TWO = ("alder", "birch")
POOLS = {"alder:pool4G": 3, "alder:pool48G": 3, "birch:pool4G": 3, "birch:pool48G": 3}
PLAIN = {"alder": 3, "birch": 3}


def spread(pattern, **values):
    """Every path that the pattern gives. {m} is a machine, {p} a pool and {n} a count."""
    values = {"m": TWO, "p": ("pool4G", "pool48G"), "n": RUNS} | values
    rows = (dict(zip(values, row, strict=True)) for row in product(*values.values()))
    return sorted({pattern.format(**row) for row in rows})


def logs_at(paths, rate_of=lambda path: 50_000):
    """A log at each path: of primes or of a database, at 8 threads, as its name says, else 16."""
    chance = random.Random(1)

    def log(path):
        rate = rate_of(path) * chance.gauss(1, 0.01)
        return primes(rate) if "primes" in path else oltp(rate, 8 if "8th" in path else 16, 2.5)

    return {path: log(path) for path in paths}


def setups(data):
    return data["sysbench"]["setup"].value_counts().to_dict()


LAYOUTS = [
    # Settings below the machine.
    (spread("{m}/rep{n}_{p}_16thr.txt"), POOLS),
    (spread("{m}/{p}/t16/{n}.log"), POOLS),
    (spread("{m}/{p}-{n}.log"), POOLS),
    (spread("{m}/concurrency_16_{p}/{n}.log"), POOLS),
    (spread("{m}/{p}_{n}.log", n="abc"), POOLS),
    (spread("{m}/{p}/slurm-{n}.out", n=(48211, 48212, 48230)), POOLS),
    (spread("{m}/2026-11-0{n}/sysbench_{p}.log"), POOLS),
    (spread("{m}_{p}_oltp_t16_run{n}.txt"), POOLS),
    (spread("{m}-{p}-run{n}.txt"), POOLS),
    (spread("{m}/{p}.log"), dict.fromkeys(POOLS, 1)),
    (
        spread("{m}/huge_pages_{p}.log", p=("on", "off")),
        dict.fromkeys(spread("{m}:huge_pages_{p}", p=("on", "off")), 1),
    ),
    (
        spread("{m}/O{n}.log", n=(0, 1, 2)),
        dict.fromkeys(spread("{m}:O{n}", n=(0, 1, 2)), 1),
    ),
    (
        spread("alder/gcc{p}/{n}.log", p=(12, 13)) + spread("birch/{n}.log"),
        {"alder:gcc12": 3, "alder:gcc13": 3, "birch": 3},
    ),
    (spread("{m}/mysql57-uniform.{p}/{n}.log"), POOLS),
    (
        spread("{m}/{p}_2026110{n}_0930.log", p=("5.15.0-91", "6.8.0-31")),
        dict.fromkeys(spread("{m}:{p}", p=("5.15.0-91", "6.8.0-31")), 3),
    ),
    # What stands above or beside the machine.
    (spread("results/{m}/{n}.log"), PLAIN),
    (spread("thesis/chapter4/{m}/run{n}.log"), PLAIN),
    (spread("2026-11-0{n}/{m}.log"), PLAIN),
    (spread("run{n}/{m}.log"), PLAIN),
    (spread("{m}_{n}.log"), PLAIN),
    (spread("2026110{n}-0930_{m}.log"), PLAIN),
    (spread("{t}/{m}/run{n}.log", t=("primes", "shop")), {"alder": 6, "birch": 6}),
    (spread("{t}_{m}_run{n}.log", t=("primes", "shop")), {"alder": 6, "birch": 6}),
    (spread("{m}-{t}.log", t=("primes", "shop")), {"alder": 2, "birch": 2}),
    (spread("{m}_{t}.log", t=("8th", "16th")), {"alder": 2, "birch": 2}),
    (spread("pg_{m}_run{n}.log", m=(15, 17)), {"pg_15": 3, "pg_17": 3}),
    (spread("sysbench.{t}.{m}.log", t=("primes", "shop")), {"alder": 2, "birch": 2}),
    (spread("{m}_run{n}.log", m=("old-server", "new-server")), {"old-server": 3, "new-server": 3}),
    (
        spread("{p}/node0{n}.log", p=("before", "after")),
        dict.fromkeys(spread("node0{n}:{p}", p=("before", "after")), 1),
    ),
    (spread("rack{r}/node{r}{n}.log", r=(1, 2)), dict.fromkeys(spread("node{r}{n}", r=(1, 2)), 1)),
    (spread("logs/node{n}.log"), {"node1": 1, "node2": 1, "node3": 1}),
    # Repeats under arbitrary names.
    (spread("{m}/{n}.log", n=("monday", "tuesday", "friday")), PLAIN),
    (spread("{m}/{n}.log", n="abc"), PLAIN),
    (spread("{m}/{n}.log", n=(1, 2, "micro")), PLAIN),
    (spread("{m}/{n}.log", n=("wrk1", "wrk2", "wrk3")), PLAIN),
    (spread("{m}/{n}.log", n=("out", "out (copy)", "out-again")), PLAIN),
    (["alder/ann.log", "alder/bo.log", "birch/cy.log", "birch/di.log"], {"alder": 2, "birch": 2}),
    (spread("alder/{n}.log", n="abc"), {"alder": 3}),
    (spread("alder/wrk{n}.log"), {"alder": 3}),
    (spread("alder/2026-11-0{n}.log"), {"alder": 3}),
    (spread("run{n}.log"), {"db7": 3}),
    (spread("{n}.log", n=(1, 2, "micro")), {"db7": 3}),
    (spread("{n}.log", n=(1, 2, "tuned")), {"db7": 2, "tuned": 1}),
    (spread("{m} ({n}).txt"), PLAIN),
    (spread("test{n}/{m}.log"), PLAIN),
    (spread("{m}_第{n}次.log"), PLAIN),
    # A plain <machine>.log or <machine>/ stays whole.
    *(
        ([f"{name}{ending}" for name in names], dict.fromkeys(names, 1))
        for ending in (".log", "/out.txt")
        for names in (
            ("old_server", "new_server"),
            ("m5_large", "m5_xlarge", "c5_large", "c5_xlarge"),
            ("web-1", "web-2", "db-1", "db-2"),
            ("node01", "node02"),
            ("t16.large", "c16.large"),
            ("i7-12700", "i7-13700"),
            ("r5", "r6"),
        )
    ),
]


@pytest.mark.parametrize(("paths", "expected"), LAYOUTS, ids=[paths[0] for paths, _ in LAYOUTS])
def test_a_layout_gives_its_setups_and_its_template_gives_the_same(tmp_path, paths, expected):
    folder = write(tmp_path / "db7", logs_at(paths))
    data = cpulab.load(folder)
    assert setups(data) == expected
    if template := data.layout.template:
        assert setups(cpulab.load(folder, names=template)) == expected


def test_arbitrary_names_are_split_only_where_their_runs_are_far_apart(load):
    logs = logs_at(spread("{m}/{n}.log", n="ab"), lambda path: 9000 if "a.log" in path else 3000)
    assert set(setups(load(logs))) == set(spread("{m}:{n}", n="ab"))


def test_a_count_of_repeats_may_pass_a_thousand(load):
    assert setups(load(logs_at(spread("{m}/{n}.log", n=range(1010))))) == dict.fromkeys(TWO, 1010)


@pytest.mark.parametrize("failed", ["oltp_thr8", "oltp_512_threads"])
def test_a_run_that_failed_or_only_prepared_is_no_config(load, failed):
    banner = "sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)\n\n"
    logs = {f"alder/oltp_thr{n}.log": oltp(900 * n, n, 2) for n in (4, 16)}
    logs[f"alder/{failed}.log"] = f"{banner}FATAL: unable to connect to MySQL server\n"
    logs |= {f"alder/fill{n}G.log": f"{banner}Creating table 'sbtest1'...\n" for n in (10, 50)}
    layout = load(logs).layout
    assert (layout.machines, layout.configs) == (("alder",), ())


def test_a_copied_log_is_no_config(load):
    logs = logs_at(spread("{m}/{p}/{n}.log"))
    logs |= {path.replace("/pool", "/for_bo_"): text for path, text in logs.items()}
    logs["alder/old.log"] = "".join(logs[f"alder/pool4G/{n}.log"] for n in RUNS)
    data = load(logs)
    assert setups(data).keys() == POOLS.keys() and set(cpulab.compare.versus(data)["n"]) == {3}


def test_a_name_that_only_restates_the_log_is_no_machine(load):
    logs = {"db1/near.log": primes(900, cpus="0"), "db1/far.log": primes(700, cpus="8")}
    assert setups(load(logs)) == {"db1": 2}


def test_a_bare_number_that_is_each_logs_load_is_no_machine(load):
    logs = {
        f"{m}_{n}.log": oltp(900 * n + len(m), n, 2.5) for m in ("old", "newer") for n in (8, 16)
    }
    assert setups(load(logs)) == {"old": 2, "newer": 2}


def test_tests_beside_one_lscpu_are_one_machine(load):
    logs = logs_at(["primes.log", "shop.log"]) | {"lscpu.txt": topology(Server())}
    assert load(logs)["runs"]["machine"].nunique() == 1


def test_ids_settle_which_part_is_the_machine(load):
    logs = logs_at(spread("{p}/{m}_run{n}.log"))
    assert setups(load(logs | {"machines.csv": "id\nalder\nbirch\n"})) == POOLS


def test_logs_csv_outranks_names_and_templates(tmp_path):
    logs = logs_at(spread("{m}/{p}_run{n}.log")) | {"logs.csv": "path,machine\n*/*,all\n"}
    assert setups(cpulab.load(write(tmp_path, logs), names="{machine}/*")) == {"all": 12}


def test_descriptions_and_empty_logs_go_to_their_machines(load):
    logs = logs_at(spread("results/{m}/{n}.log")) | {
        "results/cedar/1.log": "",
        "results/db.bin": "",
    }
    data = load(logs | {"hardware/birch-lscpu.txt": topology(Server(cores=24))})
    assert data.topology("birch").cores == 24 and data.topology("alder") is None
    assert list(data["diagnostics"]["setup"]) == ["cedar", ""]


@pytest.mark.parametrize("name", ["summary.md", "lscpu.txt"])
@pytest.mark.parametrize("pattern", ["{m}/{n}.log", "{m}_run{n}.log"])
def test_a_description_that_names_no_machine_is_none(load, pattern, name):
    data = load(logs_at(spread(pattern)) | {name: topology(Server())})
    assert tuple(data.machines.index) == TWO and list(data["lscpu"]["setup"]) == [""]
    assert "no result" not in cpulab.report.Report(data).summary()


def test_a_listing_beside_one_machines_folder_describes_it(load):
    data = load(logs_at(spread("alder/{n}.log")) | {"lscpu.txt": topology(Server(cores=24))})
    assert data.machines["cores"].to_dict() == {"alder": 24}


def test_files_of_different_cpus_never_become_one_machine(load):
    logs = {
        f"{day}.log": topology(Server()).replace("Model name: ", f"Model name: {day}") + primes(900)
        for day in ("monday", "tuesday")
    }
    assert setups(load(logs)) == {"monday": 1, "tuesday": 1}


def headed(*headings):
    chance = random.Random(headings[0])
    return "".join(f"{text}\n{oltp(chance.gauss(5000, 20), 16, 2.5)}" for text in headings)


@pytest.mark.parametrize(
    ("logs", "expected"),
    [
        ({"db1.log": headed("## gcc", "## clang")}, {"db1:gcc": 1, "db1:clang": 1}),
        ({"results.md": headed("## alder", "## birch")}, {"alder": 1, "birch": 1}),
        ({"db1.log": headed("Server: alder", "Server: birch")}, {"alder": 1, "birch": 1}),
        ({"db1.log": headed("=== Run 1/2 ===", "=== Run 2/2 ===")}, {"db1": 2}),
        ({"db1.log": headed("# first", "# again")}, {"db1": 2}),
        ({f"db1/{n}.log": headed(f"Hostname: pod-x{n}") for n in RUNS}, {"db1": 3}),
        ({f"db1/{n}.log": headed(f"== Sat Jan {n} 2027 ==") for n in RUNS}, {"db1": 3}),
    ],
)
def test_a_heading_is_one_more_part_of_the_name(load, logs, expected):
    assert setups(load(logs)) == expected


@pytest.mark.parametrize(
    ("logs", "expected"),
    [
        ({"m.log": headed("== Warm-up (10s) ==", "== run 1 ==")}, [True, False]),
        ({"m.log": headed("== warm-up ==", "", "")}, [True, False, False]),
        ({"m.log": headed("== after warm-up ==")}, [False]),
        (logs_at(["m/run1.log", "m/warmup.log"]), [False, True]),
        (logs_at(["m/no_warmup.log"]), [False]),
        (logs_at(["m/warmup30.log"]), [False]),
    ],
)
def test_a_warm_up_stays_in_the_tables(load, logs, expected):
    data = load(logs)
    assert list(data["runs"]["warm_up"]) == expected
    assert set(data["runs"]["machine"]) == {"m"}


def test_a_date_comes_from_the_name_where_it_reads_one_way(load):
    dates = {
        "2026-12-08": "2026-12-08",
        "x_20260301_100500": "2026-03-01T10:05:00",
        "201803021502": "2018-03-02T15:02:00",
        "09212021_0525": "2021-09-21T05:25:00",
        "pg_15_8_20261101": "2026-11-01",
        "v2_8_2026-11-02": "2026-11-02",
        "tpcc-8.0.21-2020-07-20-11-03": "2020-07-20T11:03:00",
        "10_mariadb_20261103": "2026-11-03",
        "25.12.2026": "2026-12-25",
        "5Jan2026": "2026-01-05",
        "03-04-2026": "",
        "2026-02-30": "",
        "4.9.62-21.56": "",
    }
    runs = load(logs_at([f"m/{name}.log" for name in dates]))["runs"].astype(object).fillna("")
    assert {source[2:-4]: date for source, date in runs[["source", "date"]].to_numpy()} == dates


def test_a_template_carries_the_benchmark_and_the_threads(tmp_path):
    logs = {path: timed(40) for path in spread("{p}.{m}.make.j{n}.txt", n=(4, 8))}
    data = cpulab.load(write(tmp_path, logs), names="{config}.{machine}.{benchmark}.j{threads}")
    named = data["runs"][["setup", "named_benchmark", "named_threads"]].to_numpy().tolist()
    assert sorted(named) == sorted([setup, "make", jobs] for setup in POOLS for jobs in (4, 8))


def test_under_a_template_the_command_of_each_setup_is_one_work(tmp_path):
    def works(logs, names):
        logs = {path: timed(40).replace("make", program) for path, program in logs.items()}
        data = cpulab.load(write(tmp_path / str(len(logs)), logs), names=names)
        return len(cpulab.compare.versus(data).groupby(["benchmark", "parameters"]))

    assert works({"O0.log": "./app-O0", "O2.log": "./app-O2"}, "{machine}.log") == 1
    assert works({"a/x.log": "make", "a/y.log": "gzip", "b/x.log": "make"}, "{machine}/*") == 2


def test_a_template_says_which_logs_it_does_not_fit_and_why(tmp_path):
    folder = write(tmp_path, logs_at(["alder_run1.log", "birch-1.log"]) | {"notes.txt": "hello"})
    misfits = cpulab.load(folder, names="{machine}_run{repeat}.log")["diagnostics"]
    [misfit] = misfits.query("code == 'misfit-name'").itertuples()
    assert misfit.source == "birch-1.log" and "'_run'" in misfit.message
    with pytest.raises(cpulab.LogError, match=r"alder_run1\.log.*'_rep'"):
        cpulab.load(folder, names="{machine}_rep{repeat}.log")
    with pytest.raises(cpulab.LogError, match=r"\{host\}"):
        cpulab.load(folder, names="{host}.log")


def test_the_layout_says_how_the_folder_was_read(load):
    layout = load(logs_at(spread("{m}/{p}_{t}_run{n}.log", t=("8th", "16th")))).layout
    assert (layout.machines, set(layout.configs)) == (TWO, {"pool4G", "pool48G"})
    assert (layout.repeats, layout.loads) == ((3, 3), (8, 16))
    assert layout.template == "{machine}/{config}_{threads}th_run{repeat}.log"


@pytest.mark.parametrize("names", [None, "{config}/{machine}_{benchmark}_*"])
def test_parse_names_the_runs_as_load_does_and_stores_that(tmp_path, names):
    logs = {path: headed("# warm-up", "# gcc", "# clang") for path in spread("{m}/{p}_a_{n}.log")}
    folder, out = write(tmp_path / "logs", logs), tmp_path / "parsed"
    options = ["--names", names] if names else []
    done = CliRunner().invoke(app, ["parse", str(folder), "-o", str(out), *options])
    raw, stored = cpulab.load(folder, names=names), cpulab.load(out)
    assert raw.layout.text in done.stderr and stored.layout == raw.layout
    assert all(stored[name].equals(raw[name]) for name in raw) and stored.logs.equals(raw.logs)
    with pytest.raises(cpulab.LogError, match="--names"):
        cpulab.load(out, names="{machine}.log")
