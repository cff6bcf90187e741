"""The results of every tool but sysbench, with what decides the work that a run did."""

import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

import pandas as pd

from cpulab.compare.reading import Load, Reading, Row, rows_of, size_text, stated
from cpulab.data.dataset import Dataset
from cpulab.metrics.commands import split_perf, stream_array_bytes, without_binding, words_of
from cpulab.metrics.machines import RUN
from cpulab.pitfalls.memory import BYTES_PER_ITERATION

LATENCY = "Memory latency"
_FLAVORS = {"mccalpin": "McCalpin", "cpulab": "cpulab probe"}
_HEADLINE_BLOCK = 8192  # the largest that every version of openssl prints
_NOT_WORK = {"sleep", "timeout", "perf"}  # two run for a set time, and perf times its own program
_TIME_VALUE_OPTIONS = {"-f", "-o", "--format", "--output"}


def stream(data: Dataset) -> Iterator[Reading]:
    for row in rows_of(data, data["stream"]):
        yield Reading(
            row,
            f"Stream {row.kernel}",
            row.bandwidth_mb_s,
            "MB/s",
            Load.MEMORY,
            (_FLAVORS.get(row.flavor, row.flavor),),
            threads=row.threads or _stream_threads(row),
            working_set_mib=_array_mib(row),
            headline=row.kernel == "triad",
            obstacle=_unknown_option(row.command, "-M", "-P"),
        )


def _stream_threads(row: Row) -> int | None:
    """lmbench sums bandwidth over processes but not "latency", so their product counts them."""
    if row.flavor == "mccalpin":
        # Built without OpenMP, it prints its array size and no thread count.
        return 1 if row.array_bytes or row.bound_cpus == 1 else None
    moved = BYTES_PER_ITERATION.get(row.kernel)
    if row.command is None and moved and row.ns_per_iteration and row.bandwidth_mb_s:
        return max(round(row.ns_per_iteration * row.bandwidth_mb_s / 1000 / moved), 1)
    return 1


def _array_mib(row: Row) -> float | None:
    size = row.array_bytes or stream_array_bytes(row.command)
    return size / 2**20 if size and size > 0 else None


def lat_mem_rd(data: Dataset) -> Iterator[Reading]:
    """A curve's result is its latency at the largest size."""
    orders = {True: "random order", False: "sequential order", None: "order not stated"}
    for row in rows_of(data, _at_largest(data["lat_mem_rd"], "size_mib")):
        yield Reading(
            row,
            LATENCY,
            row.latency_ns,
            "ns",
            Load.MEMORY,
            (
                _FLAVORS.get(row.flavor, row.flavor),
                orders[row.random],
                stated("stride", row.stride_bytes and f"{row.stride_bytes} B"),
            ),
            better="lower",
            threads=int(_value_after(row.command, "-P") or 1),
            working_set_mib=row.size_mib,
            obstacle=_unknown_option(row.command, "-P"),
        )


def par_mem(data: Dataset) -> Iterator[Reading]:
    for row in rows_of(data, _at_largest(data["par_mem"], "size_mb")):
        yield Reading(
            row,
            "Memory parallelism",
            row.parallelism,
            "loads in flight",
            Load.MEMORY,
            threads=1,
            working_set_mib=row.size_mb * 1e6 / 2**20,
        )


def openssl_speed(data: Dataset) -> Iterator[Reading]:
    table = data["openssl_speed"]
    table = table.merge(data["runs"][[*RUN, "line"]], "left", RUN, suffixes=("", "_of_run"))
    table["off"] = (table["block_bytes"].astype("float64") - _HEADLINE_BLOCK).abs()
    table["is_main"] = ~(table["off"] > table.groupby(RUN)["off"].transform("min"))
    table["has_heading"] = table["line_of_run"] < table.groupby(RUN)["line"].transform("min")
    for row in rows_of(data, table):
        words = words_of(row.command)
        # With -multi, older versions print "evp" for the cipher, and newer ones use capitals.
        algorithm = row.algorithm.lower()
        if algorithm == "evp" and "-evp" in words[:-1]:
            algorithm = words[words.index("-evp") + 1].lower()
        # Only a single process prints a heading above its rows.
        is_single = "-multi" not in words and (row.command or row.has_heading)
        processes = row.processes or (1 if is_single else None)
        obstacle = None if processes else "the log does not show how many processes ran"
        if algorithm == "evp" or "$" in algorithm:
            obstacle = "the log does not name the cipher"
        yield Reading(
            row,
            f"openssl {algorithm}",
            row.kb_per_s,
            "kB/s",
            Load.CORES,
            (
                stated("block", row.block_bytes and size_text(row.block_bytes)),
                "decrypting" if "-decrypt" in words else None,
            ),
            threads=processes,
            version=row.version,
            headline=row.is_main,
            obstacle=obstacle,
        )


def unixbench(data: Dataset) -> Iterator[Reading]:
    table = data["unixbench"]
    # An index over some of the tests is not the index over all of them.
    tests = table[table["test"] != "index"].groupby([*RUN, "copies"], dropna=False)["test"]
    listed = tests.agg(lambda names: tuple(sorted(names))).to_dict() if len(table) else {}
    for row in rows_of(data, table):
        names = listed.get((row.machine, row.source, row.run, row.copies), ())
        is_index = row.test == "index"
        yield Reading(
            row,
            f"UnixBench {row.test}",
            row.score,
            "points",
            Load.CORES,
            (f"only {', '.join(names)}" if is_index and 0 < len(names) < 12 else None,),
            threads=row.copies,
            headline=is_index,
        )


def tpcc(data: Dataset) -> Iterator[Reading]:
    for row in rows_of(data, data["tpcc"]):
        command = row.command or ""
        is_mysql = "tpcc_start" in command
        driver = "tpcc-mysql" if is_mysql else "BenchmarkSQL" if "runBench" in command else None
        clients = _value_after(command, "-c") if is_mysql else None
        yield Reading(
            row,
            "TPC-C",
            row.tpmc,
            "tpmC",
            Load.SERVER,
            (driver, stated("warehouses", row.warehouses)),
            threads=int(clients) if clients else None,
        )


def lat_ops(data: Dataset) -> Iterator[Reading]:
    for row in rows_of(data, data["lat_ops"]):
        name = f"lat_ops {row.operation}"
        yield Reading(
            row, name, row.latency_ns, "ns", Load.CORES, better="lower", threads=1, headline=False
        )


def time(data: Dataset) -> Iterator[Reading]:
    for row in rows_of(data, data["time"]):
        yield from _elapsed(row, "time", row.real_s, _timed_program(row.command))


def perf_elapsed(data: Dataset) -> Iterator[Reading]:
    for row in rows_of(data, data["perf_runs"]):
        if program := perf_program(row):
            yield from _elapsed(row, "perf stat", row.elapsed_s, program)


def perf_program(row: Row) -> str | None:
    """The program that perf ran, less its binding; perf's own heading has the loop's values."""
    if row.scope == "command" and isinstance(row.target, str):
        return without_binding(row.target)
    if row.scope in ("process", "thread"):
        return None
    return without_binding(" ".join(split_perf(row.command)[1])) or None


def _elapsed(row: Row, tool: str, seconds: float | None, program: str | None) -> Iterator[Reading]:
    if program and PurePosixPath(program.split()[0]).name in _NOT_WORK:
        return
    obstacle = None
    if program is None:
        obstacle = "the log does not show which command was timed"
    elif tool == "time" and re.search(r"\$[{\w]", program):
        obstacle = "the log does not show the value of the command's variable"
    yield Reading(
        row,
        f"Elapsed time ({tool})",
        seconds,
        "s",
        Load.OTHER,
        (program or "command not stated",),
        better="lower",
        obstacle=obstacle,
    )


def _timed_program(command: str | None) -> str | None:
    """What follows `time` and its options, without binding, redirections or a loop's end."""
    words = words_of(command)
    starts = [i for i, word in enumerate(words) if PurePosixPath(word).name in ("time", "\\time")]
    if not starts:
        return None
    rest = words[starts[0] + 1 :]
    while rest and rest[0].startswith("-"):
        rest = rest[2 if rest[0] in _TIME_VALUE_OPTIONS else 1 :]
    kept = []
    while rest and rest[0] not in (";", "&&", "||", "&"):
        word = rest.pop(0)
        if ">" in word and not word.strip(">&"):
            rest = rest[1:]
        else:
            kept.append(shlex.quote(word) if " " in word else word)
    return without_binding(" ".join(kept)) or None


def _unknown_option(command: str | None, *options: str) -> str | None:
    """In a loop over sizes or processes, the runs look alike and are not."""
    varied = next((name for name in options if re.search(rf" {name} ?.?\$", command or "")), None)
    return varied and f"the log does not show the value of {varied}"


def _at_largest(curves: pd.DataFrame, size: str) -> pd.DataFrame:
    ends = curves.sort_values(size, kind="stable").drop_duplicates(RUN, keep="last")
    return ends.sort_index()


def _value_after(command: str | None, option: str) -> str | None:
    """The number given to the benchmark's own option, and not to a taskset or numactl before it."""
    own = re.sub(r"(taskset|numactl)( +(-\S+|\d\S*))+", "", command or "")
    found = re.search(rf"(?:^| ){option} ?(\d+)(?!\S)", own)
    return found[1] if found else None
