"""The study's scorecard: its published figures, and the user's results of the same tests."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results import Memory, Repeats, Result, Subject, choose
from cpulab.results.groups import grouped
from cpulab.results.runs import records, run_id
from cpulab.results.servers import servers_of
from cpulab.results.work import Row
from cpulab.study.databases import USUAL_SOFTWARE

_CIPHER_BLOCK = 1024
_MEMORY_MIB = 64


class Test(NamedTuple):
    """A row of the scorecard."""

    name: str
    unit: str
    published: tuple[str, str, str]  # the study's table, a query for its rows, and a column
    is_alike: Callable[[Result, Row], bool]  # given a result, and a parsed row of its run
    needs: str  # for `cpulab collect` to run it
    from_median: Callable[[float], float] = float  # into the study's unit

    @property
    def better(self) -> str:
        return "lower" if self.unit in ("s", "ns") else "higher"


class Score(NamedTuple):
    """A machine's figure in a test, against those of the study's machines."""

    test: Test
    machine: str
    repeats: Repeats | None  # None for a published figure
    value: float  # in the study's unit
    against: str  # of the study's machines with this test, the one with the most tests
    speedup: float
    beaten: int
    rivals: int
    beats_median: bool


def _is_select(result: Result, row: Row) -> bool:
    return result.work.benchmark == "sysbench oltp_point_select"


def _is_primes(limit: int, result: Result, row: Row) -> bool:
    is_plain = result.work.rate is None and result.placement.threads == 1
    return is_plain and result.table == "sysbench" and row.prime_limit == limit


def _is_power(result: Result, row: Row) -> bool:
    words = [word.strip("'\"") for word in str(result.work.setting("command")).split()]
    shell = ("bash", "sh", "-c", ">", "/dev/null", ">/dev/null")
    command = [word for word in words if word.removeprefix("/bin/") not in shell]
    return command == ["echo", "7^999999", "|", "bc"]


def _is_cipher(whole_machine: bool, result: Result, row: Row) -> bool:
    is_placed = result.placement.whole_machine if whole_machine else result.placement.threads == 1
    is_plain = [setting.value for setting in result.work.settings] == [_CIPHER_BLOCK]
    return is_placed and is_plain and result.work.benchmark == "openssl aes-256 ige"


def _is_lmbench(memory: Memory, result: Result, row: Row) -> bool:
    is_placed = result.placement.threads == 1 and result.placement.memory is memory
    return is_placed and row.flavor == "lmbench"


def _is_copy(memory: Memory, result: Result, row: Row) -> bool:
    is_sized = round(3 * (result.working_set_mib or 0)) == _MEMORY_MIB
    return result.kernel == "copy" and is_sized and _is_lmbench(memory, result, row)


def _is_chase(memory: Memory, result: Result, row: Row) -> bool:
    is_random = result.table == "lat_mem_rd" and row.random and row.stride_bytes in (64, None)
    return is_random and result.working_set_mib == _MEMORY_MIB and _is_lmbench(memory, result, row)


_AES, _BLOCK = "openssl-aes-256-ige", f"block_bytes == {_CIPHER_BLOCK}"
_NODES = "config.isna() and cpu_node.notna()"
_OLD_OPENSSL = "an OpenSSL before version 3"
_SEVERAL_NODES = "lmbench, numactl and several NUMA nodes"

TESTS = (
    Test(
        "Point select, one core",
        "queries/s",
        ("mysql-point-select", f"threads == 1 and {USUAL_SOFTWARE}", "qps"),
        _is_select,
        "--workload mysql",
    ),
    Test("bc, one thread", "s", ("bc-power", "time_s > 0", "time_s"), _is_power, "GNU bc"),
    *(
        Test(name, "kB/s", (_AES, f"{_BLOCK} and {rows}", "kb_per_s"), is_alike, _OLD_OPENSSL)
        for name, rows, is_alike in (
            ("AES, one process", "config == '1-process'", partial(_is_cipher, False)),
            ("AES, whole machine", "config == 'all-cpus'", partial(_is_cipher, True)),
        )
    ),
    Test(
        "Memory bandwidth, local",
        "MB/s",
        ("stream-summary", "case == 'best'", "copy_bandwidth_mb_s"),
        partial(_is_copy, Memory.LOCAL),
        "lmbench",
    ),
    Test(
        "Memory bandwidth, worst node",
        "MB/s",
        ("stream-summary", "case == 'worst'", "copy_bandwidth_mb_s"),
        partial(_is_copy, Memory.REMOTE),
        _SEVERAL_NODES,
    ),
    Test(
        "Memory latency, local",
        "ns",
        ("lat-mem-rd-64m", f"{_NODES} and cpu_node == mem_node", "latency_ns"),
        partial(_is_chase, Memory.LOCAL),
        "lmbench",
    ),
    Test(
        "Memory latency, worst node",
        "ns",
        ("lat-mem-rd-64m", _NODES, "latency_ns"),
        partial(_is_chase, Memory.REMOTE),
        _SEVERAL_NODES,
    ),
    Test(
        "Primes to 50,000, one thread",
        "s",
        ("prime-time", "threads == 1 and os != 'Kylin'", "time_s"),
        partial(_is_primes, 50_000),
        "sysbench",
        lambda rate: 10_000 / rate,  # the study timed 10,000 events
    ),
    Test(
        "Primes to 10,000, one thread",
        "events",
        ("prime-events", "threads == 1", "events"),
        partial(_is_primes, 10_000),
        "sysbench",
        lambda rate: 10 * rate,  # the study counted for 10 s, with sysbench's default limit
    ),
)


def scores(study: Dataset, data: Dataset, repeats: Sequence[Repeats]) -> Iterator[Score]:
    """The user's figures, then the published ones, of each test in turn."""
    published = {test: _published(study, test) for test in TESTS}
    tests_run = Counter(machine for values in published.values() for machine in values.index)
    own = _alike(data, repeats)
    for test, theirs in published.items():
        against = max(theirs.index, key=tests_run.__getitem__)
        power = 1 if test.better == "higher" else -1
        speedups = (theirs / theirs[against]) ** power
        figures = [(r.setup.machine, r, test.from_median(r.median)) for r in own[test]]
        for machine, runs, value in (*figures, *((m, None, v) for m, v in theirs.items())):
            speedup = (value / theirs[against]) ** power
            place = (speedups < speedup).sum(), len(theirs), speedup > speedups.median()
            yield Score(test, machine, runs, value, against, speedup, *place)


def best_of(rows: Iterable[list[Score]]) -> tuple[list[Score], int]:
    """The scores of the set-up that most often beats the study's median, and how often it does."""
    tallies = ((row, sum(score.beats_median for score in row)) for row in rows)
    return max(tallies, key=lambda tally: (tally[1], len(tally[0])))


def _published(study: Dataset, test: Test) -> pd.Series:
    """The figure of each of the study's machines; of several, the worst."""
    table, rows, column = test.published
    values = study.published[table].query(rows).groupby("machine")[column]
    return (values.max() if test.better == "lower" else values.min()).dropna().astype(float)


def _alike(data: Dataset, all_repeats: Sequence[Repeats]) -> dict[Test, list[Repeats]]:
    """Each set-up's result of each test that it ran as the study did."""
    servers = servers_of(data, (repeats.first for repeats in all_repeats))
    tables = (data[table].drop_duplicates(RUN) for table in ("sysbench", "stream", "lat_mem_rd"))
    rows = {run_id(row): row for table in tables for row in records(table)}

    def is_alike(test: Test, result: Result) -> bool:
        # A client's binding does not show where its server ran. Only the collector says that.
        on_one_core = result in servers and servers[result].server_cpus.isdigit()
        is_placed = result.work.subject is not Subject.SERVICE or on_one_core
        is_sound = result.value > 0 and not result.exclusion_reason
        return is_sound and is_placed and test.is_alike(result, rows.get(result.run_id))

    def chosen(test: Test) -> list[Repeats]:
        alike = (repeats for repeats in all_repeats if is_alike(test, repeats.first))
        return [choose(own).repeats for own in grouped(alike, lambda r: r.setup).values()]

    return {test: chosen(test) for test in TESTS}
