"""Stopping on Ctrl-C and SIGTERM, at a moment when it is safe to."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker


def unwind_on_sigterm() -> None:
    """Leave through every `finally`, as on Ctrl-C, so that staged files go."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM until a short step is done."""

    def put_off(number: int, _: object) -> None:
        arrived.callback(signal.raise_signal, number)

    with ExitStack() as arrived, ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():  # no other is interrupted
            for stop in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(stop) is not None:  # a handler set in C cannot be put back
                    handlers.callback(signal.signal, stop, signal.signal(stop, put_off))
        yield


@contextmanager
def children_deaf_to_ctrl_c() -> Iterator[None]:
    """Processes started here inherit a blocked SIGINT, and so are deaf before Python starts."""
    with ExitStack() as afterwards:
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # starting it later would unblock the signal
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            afterwards.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # only there does an orphan get another parent
        threading.Thread(target=exit_with_parent, daemon=True).start()
