"""The work that a run did, and the form in which a tool's module hands over a number."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

Row = Any  # a named tuple of a table's columns, with None for what is missing


class Subject(Enum):
    """What a result measures. The report leads with the earliest of these that it has."""

    SERVICE = auto()  # clients drive a server: a database, a cache, a web server
    PROGRAM = auto()  # the user's own program or benchmark
    COMPUTE = auto()  # each thread fills a CPU, and hardly touches memory
    BANDWIDTH = auto()  # of memory
    LATENCY = auto()  # of memory
    MEMORY = auto()  # any other figure of memory
    SYSTEM = auto()  # the kernel or a disk; the threads mostly wait
    PRIMES = auto()  # like COMPUTE, but it times division and little else

    @property
    def is_workload(self) -> bool:
        return self in (Subject.SERVICE, Subject.PROGRAM)

    @property
    def is_compute(self) -> bool:
        return self in (Subject.COMPUTE, Subject.PRIMES)

    @property
    def is_memory(self) -> bool:
        return self in (Subject.BANDWIDTH, Subject.LATENCY, Subject.MEMORY)

    @property
    def fills_cpus(self) -> bool:
        """Whether each thread keeps one CPU busy."""
        return self.is_compute or self.is_memory


class Style(Enum):
    """How a setting is written for people."""

    NAMED = auto()  # prime limit 10000
    SIZE = auto()  # block 1 KiB; the value is in bytes
    BARE = auto()  # random order
    OPTION = auto()  # tables=8


@dataclass(frozen=True, slots=True)
class Setting:
    """One thing that changes the work. A value of None, not stated, matches only another None."""

    name: str
    value: str | float | None
    style: Style = field(default=Style.NAMED, compare=False)


@dataclass(frozen=True, slots=True)
class Work:
    """The tool and test, and every setting that changes what it does. Threads are placement."""

    benchmark: str
    unit: str
    subject: Subject
    settings: tuple[Setting, ...] = ()
    better: Literal["higher", "lower"] = "higher"
    rate: float | None = None  # requests a second that the client was told to offer
    follows: str | None = None  # the benchmark of the run's main result, if this only restates it
    is_latency: bool = False  # of the requests of the result that it follows

    def setting(self, name: str) -> str | float | None:
        return next((setting.value for setting in self.settings if setting.name == name), None)


class Latency(NamedTuple):
    """How long a request took while a throughput was measured."""

    ms: float
    statistic: str | None  # "p95", "mean"; None where the source does not say
    benchmark: str | None = None  # to name it after, if not the throughput's
    line: int | None = None  # if not the throughput's
    step_ms: float = 0  # between the values that the tool can print
    top_ms: float = math.inf  # where the tool's histogram ends
    omitted: float = 0  # the share of the attempts that it leaves out
    omitted_ms: float = 0  # the least that each of those took


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Facts:
    """What a tool's module says of a number, and a `Result` keeps."""

    client_threads: int | None = None  # of the load generator, which may follow the clients
    latency: Latency | None = None
    working_set_mib: float | None = None  # where any size beyond the cache gives the same figure
    version: str | None = None
    against: tuple[Setting, ...] = ()  # the server: its address, and settings that the tool printed
    failed_share: float = 0  # of its attempts, those that failed, timed out or were skipped
    served: float | None = None  # the rate that it achieved, in the unit of `work.rate`
    is_impossible: bool = False  # no machine does that work so fast
    resolution: float = 0  # the value's least step, as a share of it
    usable_cores: int | None = None  # the most that the work can use, where it has such a limit
    headline: bool = True  # one of the tool's main figures
    exclusion_reason: str | None = None  # why it can be neither pooled nor compared


@dataclass(frozen=True, slots=True, eq=False)
class Number(Facts):
    """One number of one run, as its tool's module reads it. `gather` makes a `Result` of it."""

    row: Row  # from `rows_of`
    value: float | None
    work: Work
    threads: int | None = None  # or processes, or clients
    footprint_mib: float | None = None  # all that the threads walk through; by default the same
    variant: tuple[str, ...] = ()  # keeps repeats apart, but is only noted in a comparison
    scripts: tuple[str, ...] = ()  # the paths of files that `work` knows only by their names
    whole_machine: bool = False  # its threads are known to fill the machine, whatever its size
    line: int | None = None  # of the value, if that is not the row's


def settings(*given: Setting | Literal[False] | None) -> tuple[Setting, ...]:
    """The settings that apply, so that one can be written as `condition and Setting(...)`."""
    return tuple(setting for setting in given if setting)


def stated(**values: str | float | None) -> tuple[Setting, ...]:
    """A setting for each of these values that the log shows."""
    return tuple(Setting(name, value) for name, value in values.items() if value is not None)


def share(part: float | None, rest: float | None) -> float:
    """The share of `part` in the sum of both; 0 if either is unknown."""
    return part / (part + rest) if part and rest is not None else 0
