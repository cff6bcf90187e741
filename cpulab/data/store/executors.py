"""Where the parsing tasks run: here, in worker processes, or on a Dask cluster."""

import logging
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, as_completed
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import TypeVar

from cpulab.files.signals import children_deaf_to_ctrl_c, start_worker, uninterrupted
from cpulab_parsers import LogError

Task = TypeVar("Task")

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 120  # a cluster that starts workers on demand takes a while


def run_tasks(
    function: Callable[[Task], int], tasks: Sequence[Task], jobs: int, scheduler: str | None
) -> Generator[int, None, None]:
    """Yield each task's result as it finishes. Close the iterator to stop the rest."""
    jobs = min(jobs, len(tasks))
    if scheduler is None and jobs <= 1:
        yield from map(function, tasks)
        return
    with _processes(jobs) if scheduler is None else _cluster(scheduler) as executor:
        # The first task launches the workers, and one stopped halfway prints a traceback.
        with uninterrupted(), children_deaf_to_ctrl_c():
            futures = [executor.submit(function, task) for task in tasks]
        for future in as_completed(futures):
            yield future.result()


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    import loky

    pool = loky.ProcessPoolExecutor(jobs, initializer=start_worker, initargs=(os.getpid(),))
    try:
        yield pool
    except BrokenExecutor:
        raise LogError(
            "a worker process was killed, perhaps for lack of memory. Nothing was written; "
            "run the command again, with fewer --jobs if it recurs"
        ) from None
    finally:
        pool.shutdown(kill_workers=True)  # or each would finish its log, which may take minutes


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
