import shutil
import subprocess

import pytest
from parser_samples import PERF, STREAM, SYSBENCH, SYSBENCH_INTERVALS, diagnostics, records

import cpulab_parsers as parsers

TIME = "\nreal\t0m2.000s\nuser\t0m1.000s\nsys\t0m0.500s\n"
APP = PERF.replace("./work --size 3", "./app")
HALF = SYSBENCH.partition("[ 1s ]")[0]


def failures(text, columns="failure"):
    return records(parsers.read_text(text)["runs"], columns)


MESSAGES = {
    "crashed": [
        "Segmentation fault (core dumped)",
        "Segmentation fault: 11",
        "Segmentation fault         (core dumped) ./app",
        "Illegal instruction",
        "app: a.c:3: main: Assertion `x' failed.\nAborted",
        "working...Segmentation fault (core dumped)",
        "run.sh: line 3:  1234 Bus error               (core dumped) numactl -C 1 ./app",
        "run.sh: line 1: 1234: Memory fault",
        "Memory fault(coredump)",
        "zsh: illegal hardware instruction (core dumped)  ./app",
        "[1]    1234 segmentation fault  ./app",
        "fish: Job 1, './app' terminated by signal SIGSEGV (Address boundary error)",
        "Command terminated by signal 11",
        "Command exited with non-zero status 139",
        "./app: Segmentation fault",
        "Speicherzugriffsfehler (Speicherabzug geschrieben)",
        "段错误（核心已转储）",
        "段错误 (吐核)",
        "段错误 (核心已转储)",
        "非法指令(核心已转储)",
        "非法指令",
        "panic: index out of range\n\ngoroutine 1 [running]:\nmain.main()",
        "#\n# A fatal error has been detected by the Java Runtime Environment:\n#",
        "forrtl: severe (174): SIGSEGV, segmentation fault occurred",
        "Ошибка сегментирования",
        "mpirun noticed that process rank 0 with PID 0 on node a exited on signal 4 (Illegal instruction).\n-----",
    ],
    "killed": ["Killed", "Terminated", "已杀死", "zsh: killed     ./app", "Command terminated by signal 9"],
    "interrupted": ["^C", "^\\Quit (core dumped)", "50% done^C", "^Cshutting down\nbye", "^C./app: Interrupt", "^Z\n[1]+  Stopped                 ./app"],
    "not started": [
        "bash: ./app: No such file or directory",
        "-bash: ./app: Permission denied",
        "bash: ./app: cannot execute binary file: Exec format error",
        "bash: ./app: /bin/py: bad interpreter: No such file or directory",
        "bash: ./app：没有那个文件或目录",
        "run.sh: Zeile 3: ./app: Datei oder Verzeichnis nicht gefunden",
        "zsh: exec format error: ./app",
        "run.sh:1: no such file or directory: ./app",
        "sh: 1: ./app: not found",
        "run.sh[1]: ./app: cannot execute [Permission denied]",
        "fish: Unknown command: ./app",
        "sudo: ./app: command not found",
        "env: ‘./app’: No such file or directory",
        "taskset: failed to execute ./app: No such file or directory",
        "taskset: failed to set pid 12's affinity: Invalid argument",
        "/usr/bin/time: cannot run ./app: No such file or directory\nCommand exited with non-zero status 127",
        "./app: error while loading shared libraries: libx.so.1: cannot open shared object file",
        "./app: /lib64/libc.so.6: version `GLIBC_2.34' not found (required by ./app)",
        "./app: /lib64/libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by ./app)",
        "Fatal glibc error: CPU does not support x86-64-v2",
        "Error occurred during initialization of VM\nCould not reserve enough space",
    ],
    "failed": [
        "Command exited with non-zero status 1",
        'Traceback (most recent call last):\n  File "app", line 1\nImportError: no numpy',
        "make: *** [Makefile:3: all] Error 2",
        "./app: cannot open input.dat: No such file or directory",
        "Usage: ./app [options] FILE\nOptions:",
        "mmap: Cannot allocate memory",
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("failure", "message"), [(kind, text) for kind, texts in MESSAGES.items() for text in texts]
)
def test_timed_command_that_failed(failure, message):
    for command in ("$ time ./app\n", ""):
        text = f"{command}{message}\n{TIME}{command}{TIME}"
        assert failures(text) == [failure, None]
    assert diagnostics(text, "code run") == [("failed-run", 0)]


@pytest.mark.parametrize(
    "output",
    [
        "Aborted transactions: 0",
        "Killed 3 idle workers",
        "Segmentation fault handler installed",
        "Killed\nall 3 tests passed",
        "test_kill: Killed",
        "status: Terminated",
        "killed",
        "Killed      5",
        "Press ^C to stop",
        "error: 1.2e-09",
        "error: could not open the cache\nbuilding it",
        "warning: cache.db: No such file or directory",
        "./app: cache.db: No such file or directory",
        "sh: 1: git: not found\nbuilding",
        "bash: warning: setlocale: LC_ALL: cannot change locale",
        'Traceback (most recent call last):\n  File "app"\nOSError: busy\nretrying',
        "[1]+  Terminated              ./server",
    ],
)
def test_program_that_only_prints_such_words(output):
    assert failures(f"$ time ./app\n{output}\n{TIME}") == [None]


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("for i in 1 2 3; do time ./app; done", f"{TIME}Killed\n{TIME}{TIME}", [None, "killed", None]),
        ("time for i in 1 2; do time ./app; done", f"Killed\n{TIME * 3}", ["killed", None, "killed"]),
        ("time for i in 1 2; do echo $i; ./app; done", f"1\nKilled\n2\nok\n{TIME}", ["killed"]),
        ("for i in 1 2; do time perf stat ./app; done", f"./app: Aborted\n{APP}{TIME}{APP}{TIME}", ["crashed", "crashed", None, None]),
        ("time ./a; time ./a -x", f"Killed\n{TIME * 2}", ["killed", None]),
        ("./prepare; time ./app", f"bash: ./prepare: Permission denied\n{TIME}", [None]),
        ("time ./run.sh", f"./run.sh: line 2: app: command not found\ndone\n{TIME}", ["not started"]),
        ("time app", f"bash: app: 未找到命令\n{TIME}", ["not started"]),
        ("time mysql < q.sql", f"bash: q.sql: No such file or directory\n{TIME}", ["not started"]),
        ("time numactl -m 9 ./app", f"<9> is invalid\nusage: numactl\n{TIME}", ["failed"]),
        ("time grep Killed log", f"Killed\n{TIME}", [None]),
        ("time ./app", f"{TIME}^C\n", [None]),
        ("time ./app", f"{TIME}$ echo $?\n1\n$ time ./app\n{TIME}$ echo $?\n0\n", ["failed", None]),
        ("for i in 1 2; do time ./app; echo rc=$?; done", f"{TIME}rc=0\n{TIME}rc=137\n", [None, "killed"]),
        ("perf stat ./app", f"Workload failed: No such file or directory\n{APP}", ["not started"]),
        ("perf stat ./x; perf stat ./app", f"Workload failed: No such file or directory\n{APP}", [None]),
        ("perf stat -a ./app", f"^C./app: Interrupt\n{APP}", ["interrupted"]),
        ("perf stat -p 12", "^C\n" + PERF.replace("'./work --size 3'", "process id '12'"), [None]),
        ("perf stat -a sleep 99", "^Csleep: Interrupt\n" + PERF.replace("./work --size 3", "system wide"), [None]),
        ("perf stat -x, -a", "^C5,,cycles,10,100.00,,\n", [None]),
        ("sysbench cpu run", f"{HALF}Illegal instruction\n", ["crashed"]),
        ("time sysbench cpu run", f"{HALF}^C\n{TIME}", ["interrupted"] * 2),
        ("sysbench cpu run; ./other", f"{SYSBENCH}Killed\n", [None]),
        ("sysbench cpu --time=0 run", f"{SYSBENCH_INTERVALS}^C\n", [None]),
        ("perf stat ./stream", f"{STREAM}{PERF}# cpulab collect: the command above failed with exit status 1\n", ["failed"] * 2),
    ],
)  # fmt: skip
def test_which_runs_a_failure_belongs_to(command, output, expected):
    assert failures(f"$ {command}\n{output}") == expected


def test_run_after_a_call_that_printed_nothing_is_not_given_its_words():
    text = f"$ ./stream -P 1; ./stream -P 2\nKilled\n{STREAM}"
    assert failures(text, "words failure") == [(None, None)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('$ lat_mem_rd 1 & lat_mem_rd 1\n"stride=64\n"stride=64\n0.00049 1.250\n', ["mixed"] * 2),
        (f"$ time ./a &\n[1] 12\n$ time ./b\n{TIME}{TIME}", ["mixed"] * 2),
        (f"$ time ./a &\n[1] 12\n$ time ./b\n{TIME}", [None]),
        (f"$ time ./a &\n$ wait\n{TIME}$ time ./b\n{TIME}{TIME}", [None] * 3),
        (f"$ ./stream & ./stream\n{STREAM}{STREAM}", [None] * 2),
    ],
)
def test_runs_that_print_at_once_are_set_aside(text, expected):
    assert failures(text) == expected


def test_command_that_may_not_have_run_is_given_no_report():
    text = f"$ time ./a || time ./b; time ./c\n{TIME}{TIME}"
    assert failures(text, "workload") == ['["./a"]', None]


def test_timer_around_a_loop_has_none_of_its_values():
    text = f"$ time for i in 1 2; do echo $i; ./app $i; done\n1\n2\n{TIME}"
    assert '"./app", "$i"' in failures(text, "workload")[0]


@pytest.mark.parametrize("shell", ["bash", "ksh"])
@pytest.mark.parametrize(
    ("command", "failure"),
    [("./missing", "not started"), ("sh -c 'kill -9 $$'", "killed"), ("sh -c true", None)],
)
def test_real_shell(tmp_path, shell, command, failure):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "run.sh").write_text(f"time {command}\ntrue\n")
    printed = subprocess.run([shell, "run.sh"], cwd=tmp_path, capture_output=True, text=True)
    assert failures(f"$ time {command}\n{printed.stderr}") == [failure]
