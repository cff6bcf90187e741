"""`time` and `perf stat`: how long the user's own command took."""

import shlex
from collections.abc import Iterator
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.results.options import Options, hidden_variable
from cpulab.results.result import Result
from cpulab.results.runs import rows_of
from cpulab.results.work import Row, Setting, Style, Subject, Work
from cpulab.text import tr
from cpulab_parsers import Invocation

_NOT_WORK = ("sleep", "timeout", "perf")  # two run for a set time, and perf times its own program


def time(data: Dataset) -> Iterator[Result]:
    for row in rows_of(data, "time"):
        words = Invocation.of(row).workload
        program = " ".join(shlex.quote(word) if " " in word else word for word in words)
        if row.real_s is None or not _is_work(program):
            continue
        reason = None if row.real_s else tr("the command was too short to time")
        if not (program or row.named_benchmark):
            reason = tr("the log does not show which command was timed")
        # The shells print milliseconds, and the others hundredths.
        step_s = 0.01 if round(row.real_s, 2) == row.real_s else 0.001
        cpu_s = (row.user_s or 0) + (row.sys_s or 0)
        yield Result(
            row,
            row.real_s,
            _work(row, "time", program),
            line=row.real_s_line,
            resolution=row.real_s and step_s / row.real_s,
            busy_cpus=row.real_s and cpu_s / row.real_s,
            exclusion_reason=reason or hidden_variable([row.named_benchmark or program]),
        )


def perf_stat(data: Dataset) -> Iterator[Result]:
    for row in rows_of(data, "perf_runs"):
        if (program := perf_program(row)) and _is_work(program):
            work = _work(row, f"{row.flavor or 'perf'} stat", program)
            yield Result(row, row.elapsed_s, work, Options.of(row, "perf"), line=row.elapsed_line)


def perf_program(row: Row) -> str | None:
    """The program that perf ran, as its heading prints it: without quotes, and less its binding."""
    if row.scope in ("process", "thread"):
        return None
    return " ".join(Invocation.of(row).workload) or None


def _is_work(program: str) -> bool:
    return basename(program.partition(" ")[0]) not in _NOT_WORK


def _work(row: Row, timer: str, program: str) -> Work:
    command = Setting("command", row.named_benchmark or program or None, Style.BARE)
    return Work(f"Elapsed time ({timer})", "s", Subject.PROGRAM, (command,), "lower")
