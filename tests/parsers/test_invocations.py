import pytest
from parser_samples import PERF, STREAM, SYSBENCH, rows

import cpulab_parsers as parsers
from cpulab_parsers import Invocation

TIME = "real\t0m2.000s\nuser\t0m1.000s\nsys\t0m0.500s\n"
PERF_CSV = "5,,cycles,10,100.00,,\n"


def runs_of(text):
    return parsers.read_text(text)["runs"]


def part(name, text):
    """Return one part of each run's invocation, with spaces between its words."""
    return [" ".join(getattr(Invocation.of(row), name)) for row in runs_of(text).itertuples()]


def cells(text, *columns):
    frame = runs_of(text)[list(columns)].astype(object)
    return list(frame.where(frame.notna(), None).itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("command", "workloads"),
    [
        ("time ./compile; time ./test", ["./compile", "./test"]),
        ("time ./a >/dev/null 2>&1 && time -p ./b>log || echo no", ["./a", "./b"]),
        ("(cd x; time ./a); { time ./b; }", ["./a", "./b"]),
        ("bash -c 'time ./a; time ./b'", ["./a", "./b"]),
        ("ssh -p 22 db 'time ./a && time ./b'", ["./a", "./b"]),
        ("time sudo -u db LD_A=1 numactl -C 1 --preferred 1 taskset 3 nohup ./a -n 1", ["./a -n 1"]),
        ("/usr/bin/time -f '%e %U' -- ./a", ["./a"]),
        ("\\time -v ./a", ["./a"]),
        ("time -v ./a", ["./a"]),
        ("time echo '7^9' | taskset -c 1 bc >/dev/null", ["echo 7^9 | bc"]),
        ("time bash -c \"echo '7^9' | bc\"", ["echo 7^9 | bc"]),
        ("echo 7^9 | /usr/bin/time bc", ["echo 7^9 | bc"]),
        ("time ./a 2>&1 | tee a.log", ["./a"]),
        ("time mysql db <q1.sql; time mysql db < q2.sql", ["mysql db < q1.sql", "mysql db < q2.sql"]),
        ("time (cd build && make -j8)", ["cd build && make -j8"]),
        ("time for i in 1 2; do time ./a; done", ["./a", "./a", "for i in 1 2 ; do ./a ; done"]),
        ("time (time ./a; time ./b)", ["./a", "./b", "./a ; ./b"]),
        ("time /usr/bin/time ./a; time ./b", ["./a", "/usr/bin/time ./a", "./b"]),
        ("time ./a; for i in 1 2; do time ./b; time ./c; done; time ./d", ["./a", "./b", "./c", "./b", "./c", "./d"]),
        ("while true; do time ./a; time ./b; done", ["./a", "./b", "./a"]),
        ("for i in $LIST; do time ./a; done; time ./b", ["./a", "", ""]),
        ("for i in 1 2; do time ./a $i; done", ["./a 1", "./a 2"]),
        ("time ./a & time ./b", ["", ""]),
        ("./load & time ./a; time ./b", ["./a", "./b"]),
        ("if test -f x; then time ./a; else time ./b; fi", [""]),
        ("/usr/bin/time -o t ./a; time ./b", ["./b"]),
        ("time mpirun -np 4 ./a", ["mpirun -np 4 ./a"]),
        ("timeout 5 time ./a", ["timeout 5 ./a"]),
        ("./a --unit time", [""]),
    ],
)  # fmt: skip
def test_each_time_report_has_its_own_workload(command, workloads):
    assert part("workload", f"$ {command}\n" + TIME * len(workloads)) == workloads


@pytest.mark.parametrize(
    ("command", "words", "launchers", "environment"),
    [
        ("LD_A=1 sudo -E env LD_B='x y' numactl -N 0 ./stream_omp -P 2 >log", "./stream_omp -P 2", "", "LD_A=1 LD_B=x y"),
        ("mpirun --allow-run-as-root -np 16 --mca btl self ./a.out", "./a.out", "mpirun --allow-run-as-root -np 16 --mca btl self", ""),
        ("time nice -n 19 chrt -f 1 ./stream", "./stream", "nice -n 19 chrt -f 1", ""),
        ("docker run --rm -it --cpus 2 --cpuset-cpus=1 -e LD_A=1 image stream", "stream", "docker run --cpus 2 image", "LD_A=1"),
        ("qemu-aarch64 -cpu max ./stream", "./stream", "qemu-aarch64 -cpu max", ""),
        ("hwloc-bind core:1 taskset -c 1 ./x", "./x", "hwloc-bind core:1", ""),
        ("./cpulab-probe stream -P 2", "./cpulab-probe stream -P 2", "", ""),
        ("./numa-maps-summary.pl", "", "", ""),
        ("ssh db LD_A=1 ./stream", "./stream", "", "LD_A=1"),
        ("export LD_A=1 LD_B=2\n$ unset LD_B\n$ export LD_C=3; LD_C=4 ./stream", "./stream", "", "LD_A=1 LD_C=4"),
        ("(export LD_A=1; true); ./stream; export LD_B=1", "./stream", "", ""),
        ("export LD_A=1\n$ ssh db ./stream", "./stream", "", ""),
        ("export LD_A=1\n$ cat stream.log", "", "", ""),
        ("perf stat -o stream.txt ./stream -M 1", "./stream -M 1", "", ""),
        ("for n in 2 4; do echo $n; LD_T=$n ./stream -P $n; done\n4", "./stream -P 4", "", "LD_T=4"),
        ("MYSQL_PWD=hunter2 ./stream --password=hunter2", "./stream --password=***", "", "MYSQL_PWD=***"),
    ],
)  # fmt: skip
def test_a_benchmark_has_its_own_words(command, words, launchers, environment):
    text = f"$ {command}\n{STREAM}"
    found = [part(name, text) for name in ("words", "launchers", "environment")]
    assert found == [[words], [launchers], [environment]]


@pytest.mark.parametrize(
    ("last", "workloads"), [("4.1", ["", "", "./all"]), ("2.1", ["./all"] * 3)]
)
def test_reports_that_a_timed_script_prints_are_no_repeats(last, workloads):
    assert part("workload", f"$ time ./all\n{TIME * 2}{TIME.replace('2.0', last)}") == workloads


def test_quoted_words_stay_whole():
    row = runs_of(f'$ time ./a \'b c\' "d \\"e\\"" f\\ g\n{TIME}').iloc[0]
    assert Invocation.of(row).workload == ("./a", "b c", 'd "e"', "f g")


def test_a_timer_shares_the_statement_of_its_benchmark():
    text = f"$ time ./build; time sysbench cpu run; sysbench memory run\n{TIME}{SYSBENCH}{TIME}{SYSBENCH}"
    assert cells(text, "statement") == [(0,), (1,), (1,), (2,)]
    assert part("words", text) == ["time", "sysbench cpu run", "time", "sysbench memory run"]


def test_a_label_says_which_command_is_next():
    loop = "$ for i in 1 2; do echo a$i; time ./a $i; echo b$i; time ./b $i; done; time ./c\n"
    text = f"{loop}b1\n{TIME}a2\n{TIME}b2\n{TIME}{TIME}"
    assert part("workload", text) == ["./b 1", "./a 2", "./b 2", "./c"]


def test_perf_has_its_options_and_its_workload_apart():
    text = f"$ perf stat -x, -ae cycles -- numactl -i 0,1 bash -c './a; ./b'; perf stat -x, ./c\n{PERF_CSV * 2}"
    assert part("words", text) == ["perf stat -x, -ae cycles", "perf stat -x,"]
    assert part("workload", text) == ["./a ; ./b", "./c"]
    assert cells(text, "memory_policy", "policy_nodes") == [("interleave", "0,1"), (None, None)]


@pytest.mark.parametrize(
    ("command", "heading", "workload"),
    [
        ("", "taskset -c 1 ./a -n 2", "./a -n 2"),
        ("$ ./measure.sh", "./a", "./a"),
        ("$ for n in 1 2; do perf stat ./a $n < in; done", "./a 2", "./a 2 < in"),
        ("", 'bash -c echo "7^9" | bc > /dev/null', "echo 7^9 | bc"),
        ("$ perf stat bash -c 'echo \"7^9\" | bc > /dev/null'", 'bash -c echo "7^9" | bc > /dev/null', "echo 7^9 | bc"),
    ],
)  # fmt: skip
def test_perfs_heading_gives_the_workload(command, heading, workload):
    assert part("workload", f"{command}\n{PERF.replace('./work --size 3', heading)}") == [workload]


@pytest.mark.parametrize(
    ("binder", "expected"),
    [
        ("numactl -C 2 --preferred=1", ("preferred", "1", None)),
        ("numactl -P 0,1", ("preferred", "0,1", None)),
        ("numactl --interleave all", ("interleave", None, None)),
        ("numactl -lC 1", ("local", None, None)),
        ("numactl --localalloc", ("local", None, None)),
        ("numactl -i all numactl -m 1", ("bind", "1", None)),
        ("numactl -C 1 -p $n", ("preferred", None, "memory")),
        ("numactl -N $a -m $b", ("bind", None, "both")),
        ("taskset -c $i", (None, None, "cpus")),
        ("taskset -c 1 ./stream & taskset -c 2", (None, None, "cpus")),
        ("numactl -C all", (None, None, None)),
    ],
)
def test_memory_policy_and_unknown_binding(binder, expected):
    text = f"$ {binder} ./stream\n{STREAM}"
    assert cells(text, "memory_policy", "policy_nodes", "unknown_binding") == [expected]


def test_a_version_1_table_gives_the_same_columns_as_its_log():
    tables = parsers.read_text(
        PERF.replace("./work", "numactl -p 1 ./work")
        + f"$ time ./compile; LD_A=1 time ./test\n{TIME * 2}"
        + f"$ sysbench cpu run && nice sysbench memory run\n{SYSBENCH * 2}"
        + f"$ for i in 1 2; do echo $i; numactl -C $i -m $i ./stream -P $i; done\n2\n{STREAM * 2}"
    )
    old = tables["runs"].drop(columns=tables["runs"].loc[:, "words":"failure"].columns)
    assert parsers.describe_commands(old, tables["perf_runs"]).equals(tables["runs"])
    assert parsers.describe_commands(old[:0]).dtypes.index.equals(tables["runs"].columns)


@pytest.mark.parametrize(
    ("head", "sizes"),
    [
        ("for m in 1M 8M 64M", "1M 8M 64M"),
        ("for m in {6..2..2}", "6 4 2"),
        ("for m in $(seq 0 4 8)", "0 4 8"),
        ("for m in 1M 8M 64M 1G", "$m $m $m"),  # a turn is missing, and nothing shows which
        ("for m in $SIZES", "$m $m $m"),
    ],
)
def test_loop_without_labels_gives_its_values_only_if_every_turn_is_there(head, sizes):
    words = rows(f"$ {head}; do ./stream -M $m; done\n{STREAM * 3}", "runs", "words")
    assert words == [f'["./stream", "-M", "{size}"]' for size in sizes.split()]
