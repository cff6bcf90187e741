"""The workloads, on real servers that the script starts itself. Nothing here depends on speed."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from notebook_runs import SLOW

from cpulab.collect import script

SEARCHED = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
INSTALLED = {
    "mysql": shutil.which("mariadbd", path=SEARCHED) and shutil.which("sysbench"),
    "postgres": list(Path("/usr/lib/postgresql").glob("*/bin/initdb")),
    "redis": shutil.which("redis-server"),
}
RESULT = {"mysql": r"queries: +[1-9]", "postgres": r"tps = \d", "redis": r'"SET","\d'}
IS_ROOT = os.geteuid() == 0
# Little data, one short round, and a sweep of a single point.
BRIEFLY = """
TABLE_ROWS=1000 PGBENCH_SCALE=1 KEYS=100 REQUESTS_A_SECOND=500
list_client_counts() { echo 2; }
"""


@pytest.fixture
def temporary():
    """pytest's own folders are closed to other users, and too long for a socket's path."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o1777)
        yield Path(folder)


@pytest.fixture
def start(temporary):
    started = []

    def collect(workload, shell=("sh",), changes="", user=None, **environment):
        if not (INSTALLED[workload] and shutil.which(shell[0])):
            pytest.skip(f"{workload} or {shell[0]} is not installed")
        text = script(quick=True, workloads=[workload], only=["workload"])
        text = text.replace("rounds=3 run_seconds=2", "rounds=1 run_seconds=1")
        process = subprocess.Popen(
            shell,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            cwd="/",
            env={"PATH": "/usr/bin:/bin", "TMPDIR": temporary} | environment,
            user=user if IS_ROOT else None,
            start_new_session=True,
            preexec_fn=hear_signals,
        )
        started.append(process)
        with process.stdin:
            process.stdin.write(text.replace("\nmain --", f"{BRIEFLY}{changes}\nmain --"))
        return process

    yield collect
    for process in started:
        process.terminate()
        process.stdout.close()
        process.wait()


def hear_signals():
    """A shell cannot trap a signal that it inherits as ignored, as under nohup or `&`."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def read_until(process, expression):
    seen = ""
    for line in process.stdout:
        seen += line
        if found := re.search(expression, line):
            return found
    pytest.fail(f"the transcript never said {expression!r}:\n{seen}")


def server_of(process):
    return int(read_until(process, r"runs as process (\d+)")[1])


def is_running(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def network_ports(pid):
    """The rows of the kernel's TCP tables that belong to a process's open sockets."""
    links = {os.path.realpath(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()}
    inodes = set(re.findall(r"socket:\[(\d+)\]", " ".join(links)))
    assert inodes
    tables = Path(f"/proc/{pid}/net").glob("tcp*")
    rows = [row.split() for table in tables for row in table.read_text().splitlines()]
    return [row for row in rows if row[9] in inodes]


@pytest.mark.parametrize("workload", INSTALLED)
def test_a_workload_runs_on_its_own_server_and_leaves_nothing(start, temporary, workload):
    """The user's settings all point at another server, which must never be called."""
    with tempfile.TemporaryDirectory(dir="/tmp") as other, socket.socket(socket.AF_UNIX) as theirs:
        Path(other).chmod(0o777)
        address = Path(other, ".s.PGSQL.5432")
        theirs.bind(str(address))
        address.chmod(0o777)
        theirs.listen()
        Path(other, ".my.cnf").write_text(f"[client]\nsocket={address}\n[mysqld]\nunknown=1\n")
        settings = dict.fromkeys(["HOME", "MYSQL_HOME", "PGHOST", "PGDATA"], other)
        settings |= {"MYSQL_UNIX_PORT": address, "PGOPTIONS": "-c unknown=1"}
        process = start(workload, **settings)
        server = server_of(process)
        process.send_signal(signal.SIGSTOP)  # so that the server is still there to look at
        try:
            assert not re.search(r"\nUid:\t0\t", Path(f"/proc/{server}/status").read_text())
            if os.access(f"/proc/{server}/cwd", os.R_OK):
                assert network_ports(server) == []
        finally:
            process.send_signal(signal.SIGCONT)
        text = process.stdout.read()

        assert process.wait() == 0, text
        assert sorted(path.name for path in Path(other).iterdir()) == [".my.cnf", address.name]
        theirs.setblocking(False)
        with pytest.raises(BlockingIOError):
            theirs.accept()
    commands = re.findall(r"(?m)^\$ .*", text)
    assert len(re.findall(RESULT[workload], text)) == len(commands) > 0
    assert "failed with" not in text
    assert not is_running(server)
    assert list(temporary.iterdir()) == []
    if workload == "mysql" and len(os.sched_getaffinity(0)) > 1 and "skipped the study" not in text:
        server_cpu = re.search(r"on CPUs (\d+)\n", text)[1]
        assert re.search(r"taskset -c (\d+) sysbench .*--threads=4", text)[1] != server_cpu


@pytest.mark.parametrize(
    ("workload", "name", "to_group"),
    [
        *(("redis", name, name != "SIGTERM") for name in ("SIGINT", "SIGTERM", "SIGHUP")),
        pytest.param("postgres", "SIGINT", True, marks=SLOW),
        pytest.param("mysql", "SIGTERM", False, marks=SLOW),
    ],
)
def test_a_signal_stops_the_client_and_the_server(start, temporary, workload, name, to_group):
    # The run is far too long to end by itself.
    changes = f"sweep_clients() {{ {workload}_client 2 900 run; }}\nREQUESTS_A_SECOND=100000"
    process = start(workload, changes=changes, user="nobody")
    server = server_of(process)
    read_until(process, r"^\$ ")
    (os.killpg if to_group else os.kill)(process.pid, signal.Signals[name])
    assert process.wait(timeout=120) == 128 + signal.Signals[name]
    process.stdout.read()  # ends only when the client has closed it too
    assert not is_running(server)
    assert list(temporary.iterdir()) == []


def test_a_closed_connection_stops_the_server(start, temporary):
    process = start("redis", changes="sweep_clients() { repeat 1000 redis_client 1 1 run; }")
    server = server_of(process)
    process.stdout.close()
    assert process.wait(timeout=120) != 0
    assert not is_running(server)
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize(
    "changes",
    [
        "sweep_clients() { $rehearsing || { echo victim $server_pid; kill -s KILL $$; }; }",
        "redis_answers() { echo victim $server_job >&3; kill -s KILL $$; }; exec 3>&1",
        "redis_create() { quietly sh -c 'echo victim $$ >&3; sleep 1; kill -s KILL $PPID;"
        " exec sleep 900'; }; exec 3>&1",
    ],
    ids=["serving", "starting", "installing"],
)
def test_nothing_outlives_a_killed_script(start, temporary, changes):
    hurried = f"{changes}\nsleep() {{ command sleep 0.1; }}"
    server = int(read_until(start("redis", changes=hurried), r"victim (\d+)")[1])
    deadline = time.monotonic() + 120
    while list(temporary.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not is_running(server)
    assert list(temporary.iterdir()) == []


@pytest.mark.skipif(not shutil.which("busybox"), reason="busybox is not installed")
def test_busybox_and_its_own_utilities_are_enough(start, temporary):
    with tempfile.TemporaryDirectory(dir="/tmp") as applets:
        Path(applets).chmod(0o755)
        subprocess.run([shutil.which("busybox"), "--install", "-s", applets], check=True)
        process = start("redis", (shutil.which("busybox"), "sh"), PATH=f"{applets}:/usr/bin")
        text = process.stdout.read()
    assert process.wait() == 0, text
    assert re.search(RESULT["redis"], text)
    assert list(temporary.iterdir()) == []


def test_a_server_that_cannot_start_is_reported_in_its_own_words(start, temporary):
    process = start("redis", changes="redis_serve() { launch redis-server --port 0 --unknown 1; }")
    text = process.stdout.read()
    assert process.wait() == 1
    assert "skipped the redis workload" in text
    assert "Bad directive" in text
    assert list(temporary.iterdir()) == []


def test_a_missing_server_is_refused_before_anything_is_measured(describe):
    machine = describe()
    (machine.bin / "env").symlink_to(shutil.which("env"))
    transcript = machine.collect(workloads=["postgres"])
    assert (transcript.status, transcript.text) == (1, "")
    assert "needs initdb. Install it with: apt install postgresql" in transcript.progress
