"""Parse what the installed tools really print."""

import os
import shlex
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from parser_samples import rows


def output(command, **environment):
    """Return a command's transcript, or skip if this machine cannot run it."""
    words = command.split()
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    environment = os.environ | {"LC_ALL": "C"} | environment
    result = subprocess.run(
        words,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment,
        timeout=60,
        check=False,
    )
    if result.returncode:
        pytest.skip(f"{words[0]} does not work here: {result.stdout.strip()[:100]}")
    return f"$ {shlex.join(words)}\n{result.stdout}"


@pytest.mark.parametrize(
    ("test", "options", "rate"),
    [("cpu", "--events=50", "events_per_s"), ("memory", "--memory-total-size=8M", "mib_per_s"), ("mutex", "--mutex-locks=100", "events")],
)  # fmt: skip
def test_sysbench(test, options, rate):
    text = output(f"sysbench {test} --threads=2 {options} run")
    [(name, threads, value, latency)] = rows(
        text, "sysbench", f"test threads {rate} latency_max_ms"
    )
    assert (name, threads) == (test, 2)
    assert value > 0
    assert latency >= 0
    assert rows(text, "runs", "complete") == [True]


def test_sysbench_intervals():
    text = output("sysbench cpu --time=2 --report-interval=1 run")
    assert len(rows(text, "sysbench_intervals", "events_per_s")) == text.count("] thds:") > 0


@pytest.mark.parametrize(
    "form", ["", "-r 2", "-x,", "-x; -r 2", "-j", "-I 100", "-I 100 -x,", "-I 100 -j"]
)
def test_perf(form):
    text = output(f"perf stat {form} -e task-clock,page-faults -- sleep 0.15")
    readings = rows(text, "perf_stat", "event value")
    assert [event.partition(":")[0] for event, _ in readings[:2]] == ["task-clock", "page-faults"]
    assert readings[1][1] > 10
    assert len(readings) == text.count("page-faults") * 2 - 2
    assert rows(text, "perf_runs", "scope target") == [("command", "sleep 0.15")]


@pytest.mark.parametrize("form", ["", "-J", "--bytes"])
def test_lscpu(form):
    [(architecture, cpus)] = rows(output(f"lscpu {form}"), "lscpu", "architecture logical_cpus")
    assert architecture == os.uname().machine
    assert cpus >= len(os.sched_getaffinity(0))


@pytest.mark.parametrize("form", ["-p", "-e", "-p=CPU,NODE", "-e -J"])
def test_lscpu_listing(form):
    assert set(rows(output(f"lscpu {form}"), "lscpu_cpus", "cpu")) >= os.sched_getaffinity(0)


def test_numactl():
    text = output("numactl -H")
    nodes = rows(text, "numa_nodes", "node")
    assert nodes == sorted(
        int(path.name[4:]) for path in Path("/sys/devices/system/node").glob("node[0-9]*")
    )
    assert len(rows(text, "numa_distances", "distance")) == len(nodes) ** 2


def test_numa_maps():
    assert sum(rows(output("cat /proc/self/numa_maps"), "numa_maps", "pages")) > 0


def test_openssl():
    text = output("openssl speed -seconds 1 -bytes 512 sha256")
    [(algorithm, size, rate)] = rows(text, "openssl_speed", "algorithm block_bytes kb_per_s")
    assert (algorithm, size) == ("sha256", 512)
    assert rate > 1000


@pytest.mark.parametrize("form", ["", "-p", "-v"])
def test_time(form):
    [real_s] = rows(output(f"/usr/bin/time {form} sleep 0.1"), "time", "real_s")
    assert real_s >= 0.1


@pytest.mark.parametrize("form", ["-a", "-r", "-srm"])
def test_uname(form):
    assert rows(output(f"uname {form}"), "kernel", "release") == [os.uname().release]


def test_stress_ng_prints_the_same_as_text_and_as_yaml(tmp_path):
    saved = tmp_path / "run.yaml"
    text = output(f"stress-ng --cpu 2 --cpu-ops 20 --metrics --temp-path {tmp_path} --yaml {saved}")
    columns = "stressor instances bogo_ops bogo_ops_per_s"
    [printed], [stored] = (rows(log, "stress_ng", columns) for log in (text, saved.read_text()))
    assert printed[:3] == stored[:3] == ("cpu", 2, printed[2])
    assert printed[3] == pytest.approx(stored[3], abs=0.01)


def test_wrk():
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            text = output(f"wrk -t1 -c2 -d1s --latency http://127.0.0.1:{server.server_port}/")
        finally:
            server.shutdown()
    columns = "connections requests_per_s latency_p50_ms latency_max_ms"
    [(connections, rate, median, most)] = rows(text, "wrk", columns)
    assert connections == 2
    assert rate > 0
    assert 0 < median <= most
