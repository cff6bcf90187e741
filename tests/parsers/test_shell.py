import pytest
from parser_samples import PERF, STREAM, SYSBENCH, rows

from cpulab_parsers.text import cpulists

BINDING = "cpus cpu_nodes mem_nodes"


def bindings(*pieces):
    """Return the binding of each run in a transcript; `...` stands for a run of stream."""
    return rows(
        "".join(STREAM if piece is ... else piece + "\n" for piece in pieces), "runs", BINDING
    )


@pytest.mark.parametrize(
    "prompt",
    ["", "$ ", "# ", "#", "% ", "+ ", "> ", "❯ ", "[root@host lmbench]# ", "user@host:~/a b$ ", "(env) user@host ~ % ", "host:~ # ", "host:~/src> ", "bash-5.1$ ", "➜  src git:(main) ✗ ", "⬢[me@toolbox src]$ ", "Command: ", "my odd prompt » ", "命令：", "- ", "2. ", "PS C:\\lab> ", "me@lab \ue0b0 ~/src \ue0b0 ", "##[group]Run "],
)  # fmt: skip
def test_prompts(prompt):
    text = f"{prompt}taskset -c 3 ./stream\n{STREAM}"
    assert rows(text, "runs", "command command_line cpus") == [("taskset -c 3 ./stream", 1, "3")]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("numactl -C 1,53 -m 0 ./stream", ("1,53", None, "0")),
        ("numactl -C7 -m1 -- ./stream", ("7", None, "1")),
        ("numactl --physcpubind=12-23,72-83 --membind 0-1 ./stream", ("12-23,72-83", None, "0-1")),
        ("numactl -N 2 -l ./stream -m 5", (None, "2", None)),
        ("numactl -c 2 --interleave=all ./stream", (None, "2", None)),
        ("numactl -i 0,1 --cpunodeb=1 ./stream", (None, "1", None)),
        ("numactl -C all -m $NODE ./stream", (None, None, None)),
        ("taskset 0x30 ./stream", ("4-5", None, None)),
        ("taskset --cpu-list 0-6:2 ./stream", ("0,2,4,6", None, None)),
        ("OMP_NUM_THREADS=2 sudo /usr/bin/taskset -ac '0-1' ./any-name 2>&1 | tee log", ("0-1", None, None)),
        ("numactl -C 0-7 -m 1 taskset -c 3 ./stream", ("3", None, "1")),
        ("cd bin && bash -c 'numactl -C 4 ./stream > /dev/stdout'", ("4", None, None)),
        ("docker run --cpuset-cpus=2-3 image stream", ("2-3", None, None)),
        ("taskset -c 1 ./load & ./stream", (None, None, None)),
        ("taskset -c 1 ./stream // or numactl -m 1", ("1", None, None)),
        ("./stream  # not under taskset -c 1", (None, None, None)),
        ("numactl -C 5 \\\n>   -m 1 \\\n  ./stream", ("5", None, "1")),
    ],
)  # fmt: skip
def test_bindings(command, expected):
    assert bindings(f"$ {command}", ...) == [expected]


def test_binding_holds_until_the_next_command():
    found = bindings(
        "# taskset -c 1 ./stream", ..., "# now the same once more", ..., "# ./other", ...
    )
    assert [cpus for cpus, _, _ in found] == ["1", "1", None]


def test_remarks_of_collect_and_traced_filters_are_no_commands():
    found = bindings(
        "+ taskset -c 1 ./stream", "+ tee log", "# cpulab collect: taskset -c 2 stream", ...
    )
    assert found == [("1", None, None)]


def test_commands_in_a_row_give_their_runs_in_order():
    found = bindings("$ taskset -c 1 ./stream; taskset -c 2 ./stream", ..., ...)
    assert [cpus for cpus, _, _ in found] == ["1", "2"]


def test_commands_at_once_give_only_what_they_share():
    found = bindings("$ numactl -C 1 -m 0 ./stream & numactl -C 2 -m 0 ./stream", ..., ...)
    assert found == [(None, None, "0")] * 2


def test_labels_decide_and_a_missing_one_is_null():
    loop = "$ time for i in $(seq 0 8 31); do echo $i; numactl -C $i -m 0 ./stream; done"
    assert bindings(loop, "0", ..., "16", ..., ...) == [
        ("0", None, "0"),
        ("16", None, "0"),
        (None, None, "0"),
    ]


def test_label_stands_for_the_loop_variable():
    loop = "$ for i in 6 7; do echo core:$i; numactl -N $i -C $((i*2+1)) ./stream; done"
    assert bindings(loop, "core:7", ...) == [("15", "7", None)]


def test_nested_loops_over_several_lines():
    loop = '$ for c in 0 8\n> do\n> echo "== cpu $c $(date)"\n> for m in {0..2}; do\n> printf "node %d\\n" $m\n> numactl -C ${c} -m $m ./stream\n> done; done'
    pieces = (loop, "== cpu 8 Mon Jan 1", "node 0", ..., "node 2", ...)
    assert bindings(*pieces) == [("8", None, "0"), ("8", None, "2")]


@pytest.mark.parametrize(
    ("values", "count"),
    [("i in 1 2 4", 3), ("i in $(seq 7 8 64)", 8), ("i in `seq 3`", 3), ("i in {0..15..4}", 4), ("((i=0; i<=8; i+=2))", 5), ("i in $LIST", None)],
)  # fmt: skip
def test_loop_iterations(values, count):
    loop = f"for {values}; do ./stream; done"
    assert rows(f"$ {loop}\n{STREAM}", "runs", "command loop_iterations") == [(loop, count)]


@pytest.mark.parametrize(
    ("label", "cpus"),
    [("CPU 3", "3"), ("core:3", "3"), ("Iteration: 3", None), ("3", None), ("CPU: 16", None), ("## CPU 6148", None)],
)  # fmt: skip
def test_labels_with_no_command(label, cpus):
    assert bindings(label, ...) == [(cpus, None, None)]


def test_label_on_the_line_of_a_banner():
    assert rows("CPU 2 " + SYSBENCH, "sysbench", "cpus threads") == [("2", 12)]


def test_perf_and_its_workload_share_a_command():
    text = "$ perf stat -e cycles -- taskset -c 3 sysbench cpu run\n" + SYSBENCH + PERF
    assert rows(text, "runs", "tool cpus command_line") == [
        ("sysbench", "3", 1),
        ("perf_stat", "3", 1),
    ]


def test_taskset_binds_only_the_process_that_it_names():
    report = " Performance counter stats for process id '{0}':\n  5      cycles\n"
    text = "$ taskset -a -cp 4-7 120\n" + "".join(
        f"$ perf stat -p {pid}\n{report.format(pid)}" for pid in (120, 121)
    )
    assert rows(text, "perf_stat", "cpus") == ["4-7", None]


def test_binding_in_perfs_heading():
    assert rows(PERF.replace("./work", "numactl -C 2 ./work"), "perf_runs", "cpus") == ["2"]


def test_cpu_lists():
    assert cpulists.parse("8,0-2, 4-6:2") == (0, 1, 2, 4, 6, 8)
    assert cpulists.render([5, 0, 1, 2, 7, 8]) == "0-2,5,7-8"


@pytest.mark.parametrize("text", ["a", "3-1", "1,,2", "0-99999999999", "0-99999", "0-9:0"])
def test_bad_cpu_lists(text):
    with pytest.raises(ValueError, match=r"list|range|more CPUs"):
        cpulists.parse(text)


def test_time_of_a_whole_loop_has_no_binding():
    loop = "$ time for i in 1 2; do echo $i; taskset -c $i ./any-name; done"
    found = bindings(loop, "2", ..., "real 2.00\nuser 1.00\nsys 1.00")
    assert [cpus for cpus, _, _ in found] == ["2", None]


def test_filters_and_builds_do_not_hide_a_binding():
    command = "$ gcc x.c && taskset -c 1 ./any-name | ./tidy"
    assert bindings(command, ...) == [("1", None, None)]


@pytest.mark.parametrize(
    ("redirection", "cpus"),
    [(">/dev/null 2>&1", "2"), ("&> /dev/null", "2"), (">/dev/null", None), ("2>/dev/null", None)],
)
def test_silenced_command_gives_no_run(redirection, cpus):
    command = f"$ taskset -c 1 ./stream {redirection}; taskset -c 2 ./stream"
    assert bindings(command, ...) == [(cpus, None, None)]


@pytest.mark.parametrize("first", ["sysbench memory run > /dev/null", "sysbench --version"])
def test_sysbench_call_that_prints_no_report(first):
    text = f"$ {first}; taskset -c 5 sysbench cpu run\nsysbench 1.1.0\n{SYSBENCH}"
    assert rows(text, "sysbench", "cpus") == ["5"]


def test_silenced_command_is_still_timed():
    command = "$ time taskset -c 1 ./work &>/dev/null"
    assert bindings(command, "real 2.00\nuser 1.00\nsys 1.00") == [("1", None, None)]


def test_launcher_with_no_prompt_ends_a_binding():
    found = bindings("taskset -c 1 ./stream", ..., "srun -n 2 ./stream", ...)
    assert [cpus for cpus, _, _ in found] == ["1", None]


@pytest.mark.parametrize(("prompt", "cpus"), [("$", "4"), ("#", None)])
def test_word_after_a_hash_is_a_program_only_where_that_is_the_prompt(prompt, cpus):
    assert bindings(f"{prompt} taskset -c 4 ./stream", "# results", ...) == [(cpus, None, None)]


def test_comment_does_not_end_a_run():
    text = SYSBENCH.replace("Latency (ms)", "# delays\nLatency (ms)")
    assert rows(text, "sysbench", "latency_avg_ms") == rows(SYSBENCH, "sysbench", "latency_avg_ms")


@pytest.mark.parametrize("label", ["$i", '"finished $i"'])
def test_label_after_a_run_is_not_the_next_ones(label):
    loop = f"$ for i in 2 4; do numactl -C $i -m 1 ./stream; echo {label}; done"
    printed = label.strip('"').replace("$i", "2")
    assert bindings(loop, ..., printed, ...) == [(None, None, "1")] * 2


@pytest.mark.parametrize(
    "loop",
    [
        "$ for n in 1 3\n> do\n> echo core:$n\n> echo $n\n> numactl -N $n ./stream\n> done",
        "$ seq 1 2 3 | while read -r n; do echo core:$n; numactl -N $n ./stream; done",
        "$ for n in 1 3; do echo core:$n; numactl -N $n ./stream; done &> out\n$ cat out",
    ],
)
def test_other_ways_to_loop(loop):
    assert bindings(loop, "core:3", ...) == [(None, "3", None)]


def test_another_file_is_not_the_loops_output():
    loop = "$ for n in 1 3; do numactl -m 1 ./stream; done > out\n$ cat older"
    assert bindings(loop, ...) == [(None, None, None)]


def test_workloads_own_output_is_no_label():
    assert rows("$ perf stat ./work\nCPU 3\n" + PERF, "perf_runs", "cpus") == [None]


@pytest.mark.parametrize(
    "line", ["redis-benchmark -q -c 8", "sudo stress-ng --cpu 4", "go-tpc tpcc run -T 4", "% 7z b"]
)
def test_any_tools_command_is_known_without_a_sure_prompt(line):
    assert rows(f"{line}\n{STREAM}", "runs", "command") == [line.removeprefix("% ")]
