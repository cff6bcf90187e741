"""The work that a run did, and how long its requests took."""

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


def settings(*given: Setting | Literal[0, "", False] | None) -> tuple[Setting, ...]:
    """The settings that apply, so that one can be written as `condition and Setting(...)`."""
    return tuple(setting for setting in given if setting)


def stated(**values: str | float | None) -> tuple[Setting, ...]:
    """A setting for each of these values that the log shows."""
    return tuple(Setting(name, value) for name, value in values.items() if value is not None)


def share(part: float | None, rest: float | None) -> float:
    """The share of `part` in the sum of both; 0 if either is unknown."""
    return part / (part + rest) if part and rest is not None else 0
