"""A result: one number from one run, with all that decides whether another is like it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from cpulab.results.placement import Placement
from cpulab.results.runs import Number, RunId
from cpulab.results.work import Row

IN_CACHE_MIB = 1  # a footprint up to this stays in the caches of any server
TIMES_CACHE = 4  # STREAM's rule for a working set that the caches do not help
AMPLE_MIB = 256  # taken to be beyond a cache whose size is not known
MAX_FAILED_SHARE = 0.05  # with more, a rate describes the failure and not the machine


class Setup(NamedTuple):
    """A machine in one config."""

    machine: str
    config: str | None

    @classmethod
    def of(cls, machine: str, config: object) -> "Setup":
        return cls(machine, config if isinstance(config, str) else None)

    def __str__(self) -> str:
        return self.machine if self.config is None else f"{self.machine}:{self.config}"


class Trial(NamedTuple):
    """Where and when a run was made. The runs of one file share that day's conditions."""

    setup: Setup
    source: str
    shape: tuple[int | None, int | None] = (None, None)  # the machine's NUMA nodes and CPUs then
    is_ambiguous: bool = False  # the machine has listings of other shapes that fit the log too
    date: datetime | None = None  # from the log's name or its transcript
    row: int | None = None  # the line of results.csv, each row of which is a trial of its own
    cpu_model: str | None = None
    host: str | None = None  # where a fleet's hosts are pooled


class Footprint(NamedTuple):
    """The memory that a run walked through, and the last-level caches that its threads used."""

    mib: float
    cache_mib: float | None
    is_upper_bound: bool = False  # lscpu does not say how a socket's L3 is divided

    @property
    def is_small(self) -> bool:
        """Whether the caches are known to be large enough to help."""
        return self.cache_mib is not None and self.mib < TIMES_CACHE * self.cache_mib

    @property
    def is_ample(self) -> bool:
        return not self.is_small if self.cache_mib else self.mib >= AMPLE_MIB


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Result(Number):
    """A number that is a measurement. Its `environment` also has variables and launchers."""

    value: float = field(kw_only=False)
    line: int
    placement: Placement
    trial: Trial
    table: str
    run: int
    footprint: Footprint | None = None
    program: str | None = None  # the name of the file that was run
    server: Row | None = None  # of `collection_servers`, if the collector started it
    dropped_latency: str | None = None  # why the latency that the tool printed is not kept
    flags: frozenset[str] = frozenset()  # the codes of its warnings, once `compare` has added them

    @property
    def setup(self) -> Setup:
        return self.trial.setup

    @property
    def version(self) -> str | None:
        return getattr(self.row, "version", None)

    @property
    def run_id(self) -> RunId:
        """Its machine, source and run, which join it to the tables."""
        return self.setup.machine, self.trial.source, self.run

    @property
    def did_its_work(self) -> bool:
        return self.failed_share <= MAX_FAILED_SHARE and not self.is_impossible

    @property
    def served_share(self) -> float | None:
        """How much of the offered rate it achieved, if one was set."""
        return self.served / self.work.rate if self.work.rate and self.served is not None else None

    @property
    def depends_on_shape(self) -> bool:
        """Whether NUMA or SMT settings can change it. One thread that only computes is immune."""
        return not (self.work.subject.is_compute and self.placement.threads == 1)

    @property
    def beyond_cache(self) -> bool:
        """Whether the working set is so large that its exact size no longer matters."""
        return bool(self.working_set_mib and self.footprint and self.footprint.is_ample)
