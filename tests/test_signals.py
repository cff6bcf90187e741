"""Each signal is raised from inside the step that it must not break, so no test depends on timing."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import cpulab
from cpulab.files.writing import publishing

STOPS = [(signal.SIGINT, 130), (signal.SIGTERM, 143)]
TIME = "real\t0m{}.00s\nuser\t0m0.50s\nsys\t0m0.00s\n"

SIGNAL_AFTER = """
import multiprocessing.util, os, pathlib, time

step = {step}

def then_signal(*args, **kwargs):
    result = step(*args, **kwargs)
    if {when}:
        os.kill(os.getpid(), {number})
        time.sleep(0.05)  # another thread may be the one to take it
    return result

{step} = then_signal
"""

LAST_WORKER_DIES = """
import multiprocessing.util, os, sys, time

if "--multiprocessing-fork" in sys.orig_argv:
    if os.environ["LAUNCHED"] == "1":
        time.sleep(120)  # the parent must not wait for this one to notice the other
        print("waited", flush=True)
    os._exit(1)

launch = multiprocessing.util.spawnv_passfds

def launch_slowly(path, arguments, descriptors):
    if "--multiprocessing-fork" in arguments:
        os.environ["LAUNCHED"] = str(int(os.environ.get("LAUNCHED", 0)) + 1)
        time.sleep(0.2)
    return launch(path, arguments, descriptors)

multiprocessing.util.spawnv_passfds = launch_slowly
"""


@pytest.fixture
def run_with(tmp_path):
    """Run cpulab in `tmp_path`, with code that it and its workers execute as they start."""

    def run(startup, *arguments):
        (tmp_path / "site").mkdir(exist_ok=True)
        (tmp_path / "site/sitecustomize.py").write_text(startup)
        return subprocess.run(
            [sys.executable, "-B", "-m", "cpulab", *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
            capture_output=True,
            text=True,
            timeout=300,
        )

    (tmp_path / "logs").mkdir()
    for number in range(1, 121):  # two tasks
        (tmp_path / f"logs/{number}.log").write_text(TIME.format(number % 60))
    return run


def test_ctrl_c_never_reaches_a_worker_that_is_still_starting(run_with):
    startup = (
        "import signal, sys\n"
        "if '--multiprocessing-fork' in sys.orig_argv:\n"
        "    print('starting\\n', end='', flush=True)\n"
        "    signal.raise_signal(signal.SIGINT)\n"
    )
    done = run_with(startup, "parse", "logs", "-o", "out", "--jobs", "2")
    assert done.stdout == "starting\n" * 2
    assert (done.returncode, done.stderr) == (0, "Parsed 120 of 120 logs into out\n")


@pytest.mark.parametrize(("number", "status"), STOPS)
def test_a_stop_while_a_worker_is_launched_is_silent(run_with, tmp_path, number, status):
    startup = SIGNAL_AFTER.format(
        step="multiprocessing.util.spawnv_passfds",
        when="'--multiprocessing-fork' in args[1]",
        number=int(number),
    )
    done = run_with(startup, "parse", "logs", "-o", "out", "--jobs", "2")
    assert (done.returncode, done.stderr) == (status, "")
    assert not (tmp_path / "out").exists()


def test_the_death_of_the_last_worker_launched_is_noticed_at_once(run_with):
    done = run_with(LAST_WORKER_DIES, "parse", "logs", "-o", "out", "--jobs", "2")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("cpulab: a worker process was killed")


@pytest.mark.parametrize(("number", "status"), STOPS)
def test_a_stop_waits_for_the_last_table_to_be_moved(run_with, tmp_path, number, status):
    startup = SIGNAL_AFTER.format(
        step="pathlib.Path.replace", when="args[1].name == 'runs.csv'", number=int(number)
    )
    assert run_with(startup, "parse", "logs", "-o", "out").returncode == status
    assert len(cpulab.load(tmp_path / "out")["time"]) == 120


@pytest.mark.parametrize(("number", "status"), STOPS)
def test_a_stopped_report_leaves_nothing_behind(run_with, tmp_path, number, status):
    startup = SIGNAL_AFTER.format(
        step="pathlib.Path.write_bytes", when="'out' in args[0].parts", number=int(number)
    )
    done = run_with(startup, "report", "logs/1.log", "-o", "out")
    assert (done.returncode, done.stderr) == (status, "")
    assert list((tmp_path / "out").iterdir()) == []


def publish(folder, text):
    with publishing(folder, "test") as staging:
        for name in "abc":
            (staging / name).write_text(text)


def test_ctrl_c_never_leaves_old_files_among_new(tmp_path, monkeypatch):
    publish(tmp_path, "old")
    move = type(tmp_path).replace

    def move_then_stop(source, target):
        move(source, target)
        if target.name == "a":
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(type(tmp_path), "replace", move_then_stop)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            publish(tmp_path, "new")
    finally:
        signal.signal(signal.SIGINT, inherited)
    assert [(tmp_path / name).read_text() for name in "abc"] == ["new"] * 3


def test_files_are_published_from_any_thread(tmp_path):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(publish, tmp_path, "new").result()
    assert (tmp_path / "a").read_text() == "new"
