"""Where the parsing tasks run: here, in worker processes, or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any, TypeVar

from cpulab.files.signals import children_deaf_to_ctrl_c, uninterrupted
from cpulab.parsers import LogError

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 120  # a cluster that starts workers on demand takes a while


def run_tasks(
    function: Callable[[Task], Result], tasks: Sequence[Task], jobs: int, scheduler: str | None
) -> Generator[Result, None, None]:
    """Yield each task's result as it finishes. Close the iterator to stop the rest."""
    jobs = min(jobs, len(tasks))
    if scheduler is None and jobs <= 1:
        yield from map(function, tasks)
        return
    with _processes(jobs) if scheduler is None else _cluster(scheduler) as executor:
        for future in as_completed([executor.submit(function, task) for task in tasks]):
            yield future.result()


class _Pool(ProcessPoolExecutor):
    def __init__(self, jobs: int) -> None:
        # Arrow's threads make a fork unsafe.
        super().__init__(jobs, multiprocessing.get_context("spawn"), initializer=_start_worker)
        # Launch all workers before the thread that watches them, or it can miss a death.
        self._safe_to_dynamically_spawn_children = False

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        # The first call launches the workers, and one stopped halfway prints a traceback.
        with uninterrupted(), children_deaf_to_ctrl_c():
            return super().submit(fn, *args, **kwargs)


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    pool = _Pool(jobs)
    try:
        yield pool
    except BaseException as error:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()  # a pool would let it finish its log, which may take minutes
        if isinstance(error, BrokenProcessPool):
            raise LogError(
                "a worker process was killed, perhaps for lack of memory. Nothing was written; "
                "run the command again, with fewer --jobs if it recurs"
            ) from None
        raise
    finally:
        pool.shutdown()


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # for Windows, which cannot block it
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise LogError("--scheduler needs Dask: pip install 'cpulab[dask]'") from None
    for name in ("distributed.client", "distributed.utils"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # they log a lost link as a traceback
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LogError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            versions = set(client.run(version, "cpulab").values())
        except PackageNotFoundError:
            versions = set()
        except TimeoutError:
            raise LogError(f"the Dask scheduler at {address} has no workers") from None
        if versions != {version("cpulab")}:
            raise LogError(f"every worker at {address} needs cpulab {version('cpulab')}")
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise LogError(f"Dask workers kept dying, so nothing was written: {error}") from None
        except CancelledError:
            raise LogError(f"lost the Dask scheduler at {address}; nothing was written") from None
