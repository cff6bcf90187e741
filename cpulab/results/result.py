"""A result: one number from one run, with all that decides whether another is like it."""

from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import NamedTuple

from cpulab.results.options import Options
from cpulab.results.placement import UNPLACED, Placement
from cpulab.results.runs import RunId
from cpulab.results.work import Latency, Row, Setting, Work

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


_NO_TRIAL = Trial(Setup("", None), "")


@dataclass(slots=True, eq=False)
class Result:
    """One number of one run. A tool's module makes it, and `gather` and `Evidence` complete it."""

    # `gather` lets go of the row and the options once it has read them, as a fleet has very many.
    row: Row  # from `rows_of`
    value: float  # a tool's module passes on a missing one, which `gather` leaves out
    work: Work
    options: Options | None = None  # their settings are added to `work` and `against`
    _: KW_ONLY
    line: int = 0  # of the value; by default the row's
    threads: int | None = None  # or processes, or clients
    client_threads: int | None = None  # of the load generator, which may follow the clients
    whole_machine: bool = False  # its threads are known to fill the machine, whatever its size
    latency: Latency | None = None
    working_set_mib: float | None = None  # where any size beyond the cache gives the same figure
    footprint_mib: float | None = None  # all that the threads walk through; by default the same
    kernel: str | None = None  # of stream, whose pitfalls may concern one kernel alone
    environment: tuple[str, ...] = ()  # keeps repeats apart, but is only noted in a comparison
    scripts: tuple[str, ...] = ()  # the paths of files that `work` knows only by their names
    against: tuple[Setting, ...] = ()  # the server: its address, and settings that the tool printed
    failed_share: float = 0  # of its attempts, those that failed, timed out or were skipped
    served: float | None = None  # the rate that it achieved, in the unit of `work.rate`
    is_impossible: bool = False  # no machine does that work so fast
    resolution: float = 0  # the value's least step, as a share of it
    usable_cores: int | None = None  # the most that the work can use, where it has such a limit
    busy_cpus: float | None = None  # a timed command's CPU time over its elapsed time
    headline: bool = True  # one of the tool's main figures
    exclusion_reason: str | None = None  # why it can be neither pooled nor compared

    # `gather` fills in the rest.
    table: str = ""
    run: int = 0
    trial: Trial = _NO_TRIAL
    placement: Placement = UNPLACED
    footprint: Footprint | None = None
    program: str | None = None  # the name of the file that was run
    version: str | None = None
    server: Row | None = None  # of `collection_servers`, if the collector started it
    dropped_latency: str | None = None  # why the latency that the tool printed is not kept
    flags: frozenset[str] = frozenset()  # the codes of its warnings, once `compare` has added them

    @property
    def setup(self) -> Setup:
        return self.trial.setup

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
