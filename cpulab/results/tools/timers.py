"""`time` and `perf stat`: how long the user's own command took."""

import re
import shlex
from collections.abc import Iterator
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.results import options
from cpulab.results.runs import rows_of
from cpulab.results.work import Number, Row, Setting, Style, Subject, Work
from cpulab_parsers import Invocation

_PERF = options.Syntax(
    # All of perf's options only choose what is counted and printed, but these few.
    neutral="(?!(?:D|delay|timeout|duration|pre|control)$).*",
    flags="[AaBdijnSTv]|all-cpus|no-aggr|detailed|big-num|no-big-num|null|sync|append|table",
)

_NOT_WORK = ("sleep", "timeout", "perf")  # two run for a set time, and perf times its own program
_VARIABLE = re.compile(r"\$[{\w]")


def time(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["time"]):
        words = Invocation.of(row).workload
        program = " ".join(shlex.quote(word) if " " in word else word for word in words)
        yield from _elapsed(row, "time", row.real_s, program)


def perf_stat(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["perf_runs"]):
        if program := perf_program(row):
            extra = perf_arguments(row).settings()
            timer = f"{row.flavor or 'perf'} stat"
            yield from _elapsed(row, timer, row.elapsed_s, program, extra, row.elapsed_line)


def perf_arguments(row: Row) -> options.Arguments:
    """The options of `perf stat` itself."""
    return options.parse(Invocation.of(row).words, _PERF)


def perf_program(row: Row) -> str | None:
    """The program that perf ran, as its heading prints it: without quotes, and less its binding."""
    if row.scope in ("process", "thread"):
        return None
    return " ".join(Invocation.of(row).workload) or None


def _elapsed(
    row: Row,
    timer: str,
    seconds: float | None,
    program: str,
    extra: tuple[Setting, ...] = (),
    line: int | None = None,
) -> Iterator[Number]:
    if basename(program.partition(" ")[0]) in _NOT_WORK:
        return
    obstacle = None
    if not program:
        obstacle = "the log does not show which command was timed"
    elif timer == "time" and _VARIABLE.search(program):
        obstacle = "the log does not show the value of the command's variable"
    settings = (Setting("command", program or None, Style.BARE), *extra)
    work = Work(f"Elapsed time ({timer})", "s", Subject.PROGRAM, settings, "lower")
    yield Number(row, seconds, work, exclusion_reason=obstacle, line=line)
