import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import cpulab

PARQUET = ["--format", "parquet"]
SLOW = pytest.mark.skipif(
    os.environ.get("CPULAB_SLOW_TESTS") != "1",
    reason="starts several processes: set CPULAB_SLOW_TESTS=1",
)


@pytest.fixture(scope="module")
def cluster():
    with pytest.importorskip("distributed").LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as started:
        yield started


@pytest.fixture
def stalling_log(many_logs):
    """A listed log that is a pipe, so that its task waits for the test."""
    pipe = many_logs / "stalls.log"
    os.mkfifo(pipe)
    rows = [f"{path.name},{path.stem}\n" for path in sorted(many_logs.iterdir())]
    (many_logs / "logs.csv").write_text("path,machine\n" + "".join(rows))
    return pipe


@contextmanager
def being_read(pipe):
    """Wait for a task to open the pipe, and put a plain log in its place for any later one."""
    deadline = time.monotonic() + 120
    while True:
        try:
            descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
            break
        except OSError as error:
            assert error.errno == errno.ENXIO and time.monotonic() < deadline
            time.sleep(0.05)
    pipe.unlink()
    pipe.write_bytes(pipe.with_name("host0.log").read_bytes())
    try:
        yield
    finally:
        os.close(descriptor)


def command(*arguments):
    return [sys.executable, "-m", "cpulab", "parse", *map(str, arguments), *PARQUET]


@SLOW
def test_every_executor_writes_the_same_bytes(parse, many_logs, cluster, tmp_path, contents):
    parse(many_logs, "-o", tmp_path / "here", *PARQUET)
    parse(many_logs, "-o", tmp_path / "jobs", *PARQUET, "--jobs", 2)
    parse(many_logs, "-o", tmp_path / "dask", *PARQUET, "--scheduler", cluster.scheduler_address)
    assert contents(tmp_path / "here") == contents(tmp_path / "jobs") == contents(tmp_path / "dask")


@SLOW
def test_dask_reads_the_dataset_as_it_is(parse, many_logs, tmp_path):
    dask_frames = pytest.importorskip("dask.dataframe")
    parse(many_logs, "-o", tmp_path / "out", *PARQUET)
    for name, rows in [("stream", 920), ("tpcc", 0)]:
        frame = dask_frames.read_parquet(tmp_path / f"out/{name}.parquet").compute(scheduler="sync")
        assert len(frame) == rows


@pytest.mark.parametrize(
    ("victim", "signal_number", "status"),
    [
        ("group", signal.SIGINT, 130),
        pytest.param("parent", signal.SIGKILL, -signal.SIGKILL, marks=SLOW),
    ],
)
def test_a_stopped_run_leaves_the_old_tables_and_a_rerun_finishes(
    parse, logs, many_logs, stalling_log, tmp_path, contents, victim, signal_number, status
):
    out = tmp_path / "out"
    parse(logs, "-o", out, *PARQUET)
    before = contents(out)
    run = subprocess.Popen(
        command(many_logs, "-o", out, "--jobs", 2),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    )
    with being_read(stalling_log):
        os.kill(-run.pid if victim == "group" else run.pid, signal_number)
        _, messages = run.communicate(timeout=60)  # the pipe closes when the workers have gone too
    assert run.returncode == status
    assert "Traceback" not in messages
    assert {path: data for path, data in contents(out).items() if path.parts[0][0] != "."} == before

    parse(many_logs, "-o", out, *PARQUET)
    assert len(cpulab.load(out)["runs"]) == 231
    assert list(out.glob(".*")) == []


@SLOW
def test_a_cluster_finishes_the_job_when_its_workers_are_killed(
    parse, many_logs, stalling_log, cluster, tmp_path, contents
):
    psutil = pytest.importorskip("psutil")  # Dask brings it

    def kill_workers():
        with being_read(stalling_log):
            workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
            for worker in workers:
                worker.kill()
            psutil.wait_procs(workers, timeout=10)

    with ThreadPoolExecutor(1) as background:
        killing = background.submit(kill_workers)
        parse(
            many_logs, "-o", tmp_path / "dask", *PARQUET, "--scheduler", cluster.scheduler_address
        )
        killing.result()
    parse(many_logs, "-o", tmp_path / "here", *PARQUET)
    assert contents(tmp_path / "dask") == contents(tmp_path / "here")


def test_an_address_that_is_none_is_one_clear_error(parse, logs, tmp_path):
    pytest.importorskip("distributed")
    assert (
        "no Dask scheduler"
        in parse(logs, "-o", tmp_path / "out", "--scheduler", "nonsense://", status=1).stderr
    )
    assert not (tmp_path / "out").exists()
