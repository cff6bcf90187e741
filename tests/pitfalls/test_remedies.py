"""Every command that a pitfall or a report suggests is run as printed, with the real tools."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from fleet_logs import Server, oltp_intervals, primes, stream, timed, topology, write
from pitfall_logs import load_logs
from pitfalls.test_rules import RAISING, declared_codes
from why_logs import ATTACH, Cpu, database, perf

import cpulab
from cpulab.report import Report

TOOLS = ("perf", "sysbench", "numactl", "pgrep", "vmstat")
# Each calls the real tool with the printed words, but ends it sooner or keeps it to this test.
WRAPPERS = {
    "cpulab": f'exec {sys.executable} -m cpulab "$@" --print >/dev/null',
    "sysbench": 'case "$*" in *oltp*) exec {sysbench} "$1" help ;; esac\n'
    'exec {sysbench} "$@" --events=1',
    "sleep": "exec {sleep} 0",
    "vmstat": "exec {vmstat} 1 1",
    "pgrep": f'exec {{pgrep}} -P {os.getpid()} "$@"',
    "app": 'echo "$GREETING"',
}


def can_count():
    return subprocess.run(["perf", "stat", "true"], capture_output=True).returncode == 0


def can_bind():
    return (
        subprocess.run(["numactl", "-C", "1", "-m", "0", "true"], capture_output=True).returncode
        == 0
    )


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """A folder to work in, a stand-in for the user's server, and a way to run a command."""
    if not (all(map(shutil.which, TOOLS)) and can_count() and can_bind()):
        pytest.skip(f"needs {', '.join(TOOLS)}, and leave to count and bind")
    folder = tmp_path_factory.mktemp("machine")
    real = {tool: shutil.which(tool) for tool in (*TOOLS, "sleep")}
    for name, script in WRAPPERS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script.format(**real)}\n")
        (folder / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "SHELL": "/bin/sh"}

    def run(command):
        options = {"cwd": folder, "env": environment, "input": "", "capture_output": True}
        done = subprocess.run(["sh", "-ec", command], text=True, **options)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    (folder / "nginx").symlink_to(shutil.which("cat"))
    with subprocess.Popen([folder / "nginx"], stdin=subprocess.PIPE) as server:
        yield run, str(server.pid), folder


def test_the_pitfalls_remedies(machine):
    run, pid, folder = machine
    (folder / "logs").mkdir()
    logs = {
        f"{case}.{n}": log
        for case, texts in RAISING.items()
        for n, log in enumerate([texts] if isinstance(texts, str) else texts)
    }
    served = "# cpulab collect: server Redis {} runs as process 4242 on CPUs 0-3\n"
    counted = database(9, before=ATTACH) + perf(Cpu(4, 2, 1, 1e5), 30)
    logs["collected"] = topology(Server()) + served.format(7) + counted + stream(9000, mib=9)
    logs["shared"] = served.format(8) + database(8)
    logs["shared"] += "# cpulab collect: sharing of 2 CPUs: load beforehand 9\n"
    logs["unsteady"] = oltp_intervals([50, 150] * 3, options="--time=6").replace(
        "oltp_point_select", "cpu"
    )
    found = cpulab.pitfalls.find(load_logs(folder / "logs", **logs))
    # Those two suggest the command that failed, and a look at the copies.
    assert declared_codes().keys() - set(found["code"]) == {
        *("failed-run", "copied-log"),
        *("failed-attempts", "missed-rate", "impossible-rate", "unusable-latency"),
    }
    remedies = found["command"]
    assert not remedies[found["machine"] == "collected"].str.contains("4242|lat_mem_rd").any()
    for command in set(remedies):
        # lmbench is suggested only where a log shows it, and is rarely installed.
        if not re.search("lat_mem_rd|stream -", command):
            here = re.sub(r"(taskset -c|numactl -C) [\d,-]+", r"\1 0-1", command)
            run(re.sub(r"\b(77|4242)\b", pid, here).replace("0-3", "0-1"))


def gaps(folder, **logs):
    data = cpulab.load(write(folder, {f"{name}.log": log for name, log in logs.items()}))
    sections = Report(data)._sections.values()
    return {gap.subject: gap.command for section in sections for gap in section.gaps}


def test_the_commands_for_what_was_not_measured(machine, tmp_path):
    run = machine[0]
    alone = gaps(tmp_path / "alone", a=topology(Server()) + primes(900))
    script = "oltp_read_only --mysql-socket=./none"
    a, b = (database(rate, script=script) for rate in (900, 800))
    served = gaps(tmp_path / "served", a=a, b=b)
    commands = {*alone.values(), *served.values()} - {""}
    assert len(commands) >= 8
    for command in commands:
        run(command)


def test_the_users_own_program_is_counted_with_its_variables(machine, tmp_path):
    log = "$ export GREETING='a b'\n" + timed(3, "./app | tr a-z A-Z")
    asked = gaps(tmp_path, a=log, b=log.replace("0m3", "0m2"))
    (command,) = (text for subject, text in asked.items() if subject.startswith("Why"))
    assert machine[0](f"GREETING='a b'; {command}") == "A B\n"  # the log's value is masked


@pytest.mark.parametrize(
    "limits", ["-T 6 -P 1", "-T6 -P1", "--time=6 --progress 1", "--transactions 900 -P 1"]
)
def test_an_unsteady_pgbench_run_is_repeated_for_longer_with_its_other_options(tmp_path, limits):
    lines = [
        f"progress: {second}.0 s, {tps}.0 tps, lat 1.000 ms stddev 0.100\n"
        for second, tps in enumerate([50, 150] * 3, start=1)
    ]
    log = f"$ taskset -c 1 pgbench -c 4 {limits} -S shop\n" + "".join(lines)
    found = cpulab.pitfalls.find(load_logs(tmp_path, a=log))
    (command,) = found.loc[found["code"] == "unsteady-run", "command"]
    assert command == "taskset -c 1 pgbench -T 300 -P 10 -c 4 -S shop"
