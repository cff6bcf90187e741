"""The study's scorecard: its published figures, and the user's results of the same tests."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cpulab.data.dataset import Dataset
from cpulab.results import Memory, Repeats, Result, Subject, choose
from cpulab.results.groups import grouped
from cpulab.results.servers import servers_of

_CIPHER_BLOCK = 1024
_MEMORY_MIB = 64
_POWER = ["echo", "7^999999", "|", "bc"]
_USUAL_SOFTWARE = "os != 'Kylin' and not database_build.str.startswith('XDB')"


class Test(NamedTuple):
    """A row of the scorecard: the rows of a published table, and which results are like them."""

    name: str
    unit: str
    table: str
    rows: str
    column: str
    is_alike: Callable[[Result], bool]
    needs: str  # for `cpulab collect` to run it
    from_median: Callable[[float], float] = float  # into the study's unit

    @property
    def better(self) -> str:
        return "lower" if self.unit in ("s", "ns") else "higher"


class Entry(NamedTuple):
    test: Test
    repeats: Repeats

    @property
    def value(self) -> float:
        return self.test.from_median(self.repeats.median)


def _is_primes(one: Result, limit: int) -> bool:
    is_plain = one.work.rate is None and one.placement.threads == 1
    return is_plain and one.work.setting("prime limit") == limit


def _is_power(one: Result) -> bool:
    words = [word.strip("'\"") for word in str(one.work.setting("command")).split()]
    shell = ("bash", "sh", "-c", ">", "/dev/null", ">/dev/null")
    return [word for word in words if word.removeprefix("/bin/") not in shell] == _POWER


def _is_cipher(one: Result) -> bool:
    is_named = one.work.benchmark == "openssl aes-256 ige"
    return is_named and [setting.value for setting in one.work.settings] == [_CIPHER_BLOCK]


def _is_lmbench(one: Result, memory: Memory) -> bool:
    is_placed = one.placement.threads == 1 and one.placement.memory is memory
    return is_placed and one.work.setting("program") == "lmbench"


def _is_copy(one: Result, memory: Memory) -> bool:
    is_sized = round(3 * (one.working_set_mib or 0)) == _MEMORY_MIB
    return one.kernel == "copy" and is_sized and _is_lmbench(one, memory)


def _is_chase(one: Result, memory: Memory) -> bool:
    work = one.work
    is_random = work.subject is Subject.LATENCY and work.setting("order") == "random order"
    is_sized = one.working_set_mib == _MEMORY_MIB and work.setting("stride") in (64, None)
    return is_random and is_sized and _is_lmbench(one, memory)


_CIPHER = "openssl-aes-256-ige"
_NODES = "config.isna() and cpu_node.notna()"
_OLD_OPENSSL = "an OpenSSL before version 3"
_SEVERAL_NODES = "lmbench, numactl and several NUMA nodes"

TESTS = (
    Test(
        *("Point select, one core", "queries/s"),
        *("mysql-point-select", f"threads == 1 and {_USUAL_SOFTWARE}", "qps"),
        lambda one: one.work.benchmark == "sysbench oltp_point_select",
        "--workload mysql",
    ),
    Test("bc, one thread", "s", "bc-power", "time_s > 0", "time_s", _is_power, "GNU bc"),
    Test(
        *("AES, one process", "kB/s"),
        *(_CIPHER, f"block_bytes == {_CIPHER_BLOCK} and config == '1-process'", "kb_per_s"),
        lambda one: _is_cipher(one) and one.placement.threads == 1,
        _OLD_OPENSSL,
    ),
    Test(
        *("AES, whole machine", "kB/s"),
        *(_CIPHER, f"block_bytes == {_CIPHER_BLOCK} and config == 'all-cpus'", "kb_per_s"),
        lambda one: _is_cipher(one) and one.placement.whole_machine,
        _OLD_OPENSSL,
    ),
    Test(
        *("Memory bandwidth, local", "MB/s"),
        *("stream-summary", "case == 'best'", "copy_bandwidth_mb_s"),
        lambda one: _is_copy(one, Memory.LOCAL),
        "lmbench",
    ),
    Test(
        *("Memory bandwidth, worst node", "MB/s"),
        *("stream-summary", "case == 'worst'", "copy_bandwidth_mb_s"),
        lambda one: _is_copy(one, Memory.REMOTE),
        _SEVERAL_NODES,
    ),
    Test(
        *("Memory latency, local", "ns"),
        *("lat-mem-rd-64m", f"{_NODES} and cpu_node == mem_node", "latency_ns"),
        lambda one: _is_chase(one, Memory.LOCAL),
        "lmbench",
    ),
    Test(
        *("Memory latency, worst node", "ns", "lat-mem-rd-64m", _NODES, "latency_ns"),
        lambda one: _is_chase(one, Memory.REMOTE),
        _SEVERAL_NODES,
    ),
    Test(
        *("Primes to 50,000, one thread", "s"),
        *("prime-time", "threads == 1 and os != 'Kylin'", "time_s"),
        lambda one: _is_primes(one, 50_000),
        "sysbench",
        lambda rate: 10_000 / rate,  # the study timed 10,000 events
    ),
    Test(
        *("Primes to 10,000, one thread", "events", "prime-events", "threads == 1", "events"),
        lambda one: _is_primes(one, 10_000),
        "sysbench",
        lambda rate: 10 * rate,  # the study counted for 10 s, with sysbench's default limit
    ),
)


def published(study: Dataset) -> Iterator[tuple[Test, str, float]]:
    """The figure of each of the study's machines on each test; of several, the worst."""
    for test in TESTS:
        values = study.published[test.table].query(test.rows).groupby("machine")[test.column]
        worst = values.max() if test.better == "lower" else values.min()
        yield from ((test, str(machine), value) for machine, value in worst.dropna().items())


def entries(data: Dataset, repeats: Sequence[Repeats]) -> Iterator[Entry]:
    """Each set-up's result of each test that it ran as the study did."""
    servers = servers_of(data, (one.first for one in repeats))

    def has_one_core(one: Result) -> bool:
        """A client's binding does not show where its server ran. Only the collector says that."""
        return one in servers and servers[one].server_cpus.isdigit()

    usable = [
        one
        for one in repeats
        if one.median > 0
        and not one.first.exclusion_reason
        and (one.first.work.subject is not Subject.SERVICE or has_one_core(one.first))
    ]
    for test in TESTS:
        alike = (one for one in usable if test.is_alike(one.first))
        for own in grouped(alike, lambda one: one.setup).values():
            yield Entry(test, choose(own).repeats)
