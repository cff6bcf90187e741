"""The study's scorecard: its published figures, and the user's results of the same tests."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.results import Memory, Repeats, Result, choose, grouped
from cpulab.study.databases import USUAL_SOFTWARE
from cpulab.text import tr

PREFIX = "study/"  # no machine of a folder has such an id, so the two are never pooled

_CIPHER_BLOCK = 1024
_MEMORY_MIB = 64
_OLD_OPENSSL = "an OpenSSL before version 3"
_SEVERAL_NODES = "lmbench, numactl and several NUMA nodes"
_SHELL_WORDS = ("bash", "sh", "-c", ">", "/dev/null", ">/dev/null")


class Test(Enum):
    """A row of the scorecard: its title, the study's unit, and what `cpulab collect` needs."""

    SELECT = "Point select, one core", "queries/s", "--workload mysql"
    BC = "bc, one thread", "s", "GNU bc"
    AES_ONE = "AES, one process", "kB/s", _OLD_OPENSSL
    AES_ALL = "AES, whole machine", "kB/s", _OLD_OPENSSL
    COPY_LOCAL = "Memory bandwidth, local", "MB/s", "lmbench"
    COPY_WORST = "Memory bandwidth, worst node", "MB/s", _SEVERAL_NODES
    LATENCY_LOCAL = "Memory latency, local", "ns", "lmbench"
    LATENCY_WORST = "Memory latency, worst node", "ns", _SEVERAL_NODES
    PRIME_TIME = "Primes to 50,000, one thread", "s", "sysbench"
    PRIME_EVENTS = "Primes to 10,000, one thread", "events", "sysbench"

    def __init__(self, title: str, unit: str, needs: str) -> None:
        self.title, self.unit, self.needs = tr(title), tr(unit), needs
        self.sign = -1 if unit in ("s", "ns") else 1  # the power that makes higher better

    def in_its_unit(self, median: float) -> float:
        """A user's figure. Of primes, the study timed 10,000 events, or counted them for 10 s."""
        if self is Test.PRIME_TIME:
            return 10_000 / median
        return 10 * median if self is Test.PRIME_EVENTS else median


class Score(NamedTuple):
    """A machine's figure in a test, against those of the study's machines."""

    test: Test
    machine: str
    repeats: Repeats | None  # None for a published figure
    value: float  # in the study's unit
    against: str  # of the study's machines with this test, the one with the most tests
    speedup: float
    rank: int  # 1 is the fastest
    ranked: int  # the study's machines, and this one
    beats_median: bool


# The study's table, a query for its rows, and a column.
_AES, _BLOCK = "openssl-aes-256-ige", f"block_bytes == {_CIPHER_BLOCK}"
_NODES = "config.isna() and cpu_node.notna()"
PUBLISHED = {
    Test.SELECT: ("mysql-point-select", f"threads == 1 and {USUAL_SOFTWARE}", "qps"),
    Test.BC: ("bc-power", "time_s > 0", "time_s"),
    Test.AES_ONE: (_AES, f"{_BLOCK} and config == '1-process'", "kb_per_s"),
    Test.AES_ALL: (_AES, f"{_BLOCK} and config == 'all-cpus'", "kb_per_s"),
    Test.COPY_LOCAL: ("stream-summary", "case == 'best'", "copy_bandwidth_mb_s"),
    Test.COPY_WORST: ("stream-summary", "case == 'worst'", "copy_bandwidth_mb_s"),
    Test.LATENCY_LOCAL: ("lat-mem-rd-64m", f"{_NODES} and cpu_node == mem_node", "latency_ns"),
    Test.LATENCY_WORST: ("lat-mem-rd-64m", _NODES, "latency_ns"),
    Test.PRIME_TIME: ("prime-time", "threads == 1 and os != 'Kylin'", "time_s"),
    Test.PRIME_EVENTS: ("prime-events", "threads == 1", "events"),
}


def scores(study: Dataset, repeats: Sequence[Repeats]) -> Iterator[Score]:
    """The user's figures, then the published ones, of each test in turn."""
    published = {test: _published(study, test) for test in Test}
    tests_run = Counter(machine for values in published.values() for machine in values.index)
    sound = (runs for runs in repeats if runs.first.value > 0 and not runs.first.exclusion_reason)
    matches = {runs: _matches(runs.first) for runs in sound}
    for test, theirs in published.items():
        alike = grouped((runs for runs in matches if matches[runs][test]), lambda runs: runs.setup)
        chosen = [choose(options).repeats for options in alike.values()]
        figures = [(runs.setup.machine, runs, test.in_its_unit(runs.median)) for runs in chosen]
        against = max(theirs.index, key=tests_run.__getitem__)
        speedups = (theirs / theirs[against]) ** test.sign
        for machine, runs, value in (*figures, *((m, None, v) for m, v in theirs.items())):
            speedup = (value / theirs[against]) ** test.sign
            place = (speedups >= speedup).sum() + 1, len(theirs) + 1, speedup > speedups.median()
            yield Score(test, machine, runs, value, against, speedup, *place)


def best_of(rows: Iterable[list[Score]]) -> tuple[list[Score], int]:
    """The scores of the set-up that most often beats the study's median, and how often it does."""
    tallies = ((row, sum(score.beats_median for score in row)) for row in rows)
    return max(tallies, key=lambda tally: (tally[1], len(tally[0])))


def _published(study: Dataset, test: Test) -> pd.Series:
    """The figure of each of the study's machines; of several, the worst."""
    table, rows, column = PUBLISHED[test]
    values = study.published[table].query(rows).groupby("machine")[column]
    return (values.max() if test.sign < 0 else values.min()).dropna().astype(float)


def _matches(result: Result) -> dict[Test, bool]:
    """Whether the result is of each test, run as the study ran it."""
    work, placement, mib = result.work, result.placement, result.working_set_mib or 0
    words = [word.strip("'\"") for word in str(work.setting("command")).split()]
    command = [word for word in words if word.removeprefix("/bin/") not in _SHELL_WORDS]
    is_plain = [setting.value for setting in work.settings] == [_CIPHER_BLOCK]
    is_aes = work.benchmark == "openssl aes-256 ige" and is_plain
    is_lmbench = work.setting("program") == "lmbench" and placement.threads == 1
    is_copy = is_lmbench and work.benchmark == "Stream copy" and round(3 * mib) == _MEMORY_MIB
    is_random = work.setting("order") == "random order" and work.setting("stride") in (64, None)
    is_chase = is_lmbench and is_random and mib == _MEMORY_MIB
    is_primes = result.table == "sysbench" and work.rate is None and placement.threads == 1
    # A client's binding does not show where its server ran. Only the collector says that.
    has_one_core_server = result.server is not None and result.server.server_cpus.isdigit()
    return {
        Test.SELECT: work.benchmark == "sysbench oltp_point_select" and has_one_core_server,
        Test.BC: command == ["echo", "7^999999", "|", "bc"],
        Test.AES_ONE: is_aes and placement.threads == 1,
        Test.AES_ALL: is_aes and placement.whole_machine,
        Test.COPY_LOCAL: is_copy and placement.memory is Memory.LOCAL,
        Test.COPY_WORST: is_copy and placement.memory is Memory.REMOTE,
        Test.LATENCY_LOCAL: is_chase and placement.memory is Memory.LOCAL,
        Test.LATENCY_WORST: is_chase and placement.memory is Memory.REMOTE,
        Test.PRIME_TIME: is_primes and work.setting("prime limit") == 50_000,
        Test.PRIME_EVENTS: is_primes and work.setting("prime limit") == 10_000,  # the default
    }
