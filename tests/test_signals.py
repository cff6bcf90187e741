"""Each signal is raised from inside the step that it must not break, so no test depends on timing."""

import operator
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from loky.backend import fork_exec

import cpulab
from cpulab.data import store
from cpulab.data.store.executors import run_tasks
from cpulab.files.signals import unwind_on_sigterm
from cpulab.files.writing import publishing

TIME = "real\t0m1.00s\nuser\t0m0.50s\nsys\t0m0.00s\n"


@pytest.fixture(params=[signal.SIGINT, signal.SIGTERM])
def stop_after(request, monkeypatch):
    """Make a function raise the signal when it has run, and expect the command's way out."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may ignore it
    unwind_on_sigterm()

    def arrange(owner, name, when=lambda *arguments: True):
        step = getattr(owner, name)

        def then_signal(*arguments, **options):
            result = step(*arguments, **options)
            if when(*arguments):
                signal.raise_signal(request.param)
            return result

        monkeypatch.setattr(owner, name, then_signal)
        if request.param == signal.SIGINT:
            return pytest.raises(KeyboardInterrupt)
        return pytest.raises(SystemExit, match="143")

    yield arrange
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_ctrl_c_never_reaches_a_worker_that_is_still_starting(tmp_path, monkeypatch, capfd):
    (tmp_path / "sitecustomize.py").write_text(
        "import signal, sys\n"
        "if '--process-name' in sys.orig_argv:\n"
        "    signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "    print('starting\\n', end='', flush=True)\n"
        "    signal.raise_signal(signal.SIGINT)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert sorted(run_tasks(abs, [-1, -2], 2, None)) == [1, 2]
    out, err = capfd.readouterr()
    assert "starting" in out and err == ""


def test_a_stop_while_a_worker_is_launched_is_silent(stop_after, capfd):
    with stop_after(fork_exec, "fork_exec"):
        list(run_tasks(time.sleep, [600, 600], 2, None))
    assert capfd.readouterr() == ("", "")


def test_the_death_of_a_worker_is_noticed_at_once():
    tasks = [partial(time.sleep, 600), partial(os._exit, 1)]
    with pytest.raises(cpulab.LogError, match="a worker process was killed"):
        list(run_tasks(operator.call, tasks, 2, None))


def test_a_stop_waits_for_the_last_table_to_be_moved(stop_after, tmp_path):
    (tmp_path / "a.log").write_text(TIME)
    with stop_after(Path, "replace", lambda _, target: target.name == "runs.csv"):
        store.write_store(tmp_path / "a.log", tmp_path / "out")
    assert len(cpulab.load(tmp_path / "out")["time"]) == 1


def publish(folder, text):
    with publishing(folder, "test") as staging:
        for name in "abc":
            (staging / name).write_text(text)


def test_a_stopped_run_leaves_nothing_behind(stop_after, tmp_path):
    with stop_after(Path, "write_text"):
        publish(tmp_path / "new/out", "new")
    assert list(tmp_path.iterdir()) == []


def test_a_stop_never_leaves_old_files_among_new(stop_after, tmp_path):
    publish(tmp_path, "old")
    with stop_after(Path, "replace", lambda _, target: target.name == "a"):
        publish(tmp_path, "new")
    assert [(tmp_path / name).read_text() for name in "abc"] == ["new"] * 3


def test_files_are_published_from_any_thread(tmp_path):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(publish, tmp_path, "new").result()
    assert (tmp_path / "a").read_text() == "new"
