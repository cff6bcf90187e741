"""Memory bandwidth: lmbench's stream, cpulab's probe, and McCalpin's STREAM.

STREAM copy latency: 2.84 nanoseconds            Function  Best Rate MB/s  Avg time ...
STREAM copy bandwidth: 5638.21 MB/sec            Copy:            25956.9  0.006271 ...
"""

from typing import ClassVar

from cpulab_parsers.text.numbers import DECIMAL, decimal, size_in_bytes
from cpulab_parsers.tools.run import REMARK, Run, pattern
from cpulab_parsers.tools.summary import NUMBER, Lines, Summary, Values, bounded

_KERNELS_PER_RUN = 4

_LMBENCH_START = r"STREAM2?\s+[a-z]+\s+(?:latency|bandwidth):"
_PROBE = pattern(r"cpulab probe \d+: stream$")
_LMBENCH = pattern(
    rf"STREAM(2?)\s+([a-z]+)\s+(?:latency:\s*({DECIMAL})\s+nanos|bandwidth:\s*({DECIMAL})\s+MB)"
)


def in_mb(rate: float | None, unit: str) -> float | None:
    """Return a rate in a unit such as GB or MiB as one in MB."""
    return rate and round(rate * (size_in_bytes(f"1{unit}", base=1000) or 0) / 1e6, 6)


class LmbenchStream(Run):
    """Four kernels, each with a "latency" line and a bandwidth line, and no banner."""

    TOOL = "stream"
    START = rf"{_LMBENCH_START}|{_PROBE.pattern}"
    GLUED_START = r"STREAM2? (?:copy|fill) latency: "
    PROGRAM = r"stream\w*"
    RESEMBLES = _LMBENCH_START

    def begin(self) -> None:
        self.flavor = "cpulab" if _PROBE.match(self.log.raw.strip()) else None
        self.version: str | None = None
        self.kernels: dict[str, tuple[int, float | None, float | None]] = {}  # line, MB/s and ns

    def feed(self, text: str) -> bool:
        if not (match := _LMBENCH.match(text)):
            return self.garbled(text) or (self.log.line == self.first_line and bool(self.flavor))
        version, kernel, latency, bandwidth = match.groups()
        line, known_bandwidth, known_latency = self.kernels.get(kernel, (0, None, None))
        if self.version not in (None, version) or (line and latency) or known_bandwidth is not None:
            return False
        self.version = version
        if latency:
            self.kernels[kernel] = (self.log.line, None, decimal(latency))
        else:
            self.kernels[kernel] = (self.log.line, decimal(bandwidth), known_latency)
        return True

    def close(self) -> None:
        flavor, threads = self.flavor or f"lmbench{self.version}", self.options.whole("P")
        self.complete = len(self.kernels) >= _KERNELS_PER_RUN
        for kernel, (line, bandwidth, latency) in self.kernels.items():
            row = (flavor, kernel, bandwidth, latency, None, None, None, threads, None, None)
            self.add("stream", line, *row)
            self.complete &= bandwidth is not None


_KERNEL = "(?P<kernel>Copy|Scale|Add|Triad)"
_TIMES = r"\s <avg_s>\s <min_s>\s <max_s>"
_OTHER_UNIT = r"\b(?P<unit>[KMG]iB|[KG]B)/s"  # HPC Challenge and the ports to GPUs
_MAX_GB_S = 5000
_MIN_MB_MOVED = 8  # with STREAM's default arrays, a kernel moves 32 MB or more
_ARRAYS_MOVED = {"Copy": 2, "Scale": 2, "Add": 3, "Triad": 3}
_SHORTEST_EXACT_S = 0.005  # Fortran's four decimals give a shorter time to no better than 1%


class McCalpinStream(Summary):
    """A preamble and a table of four kernels; people often keep only the table's rows."""

    TOOL = "stream"
    START = r"(?:Copy|Scale|Add|Triad):\s*(?:\d++[.,]\d++|inf|\*{10})(?:\s++\d++[.,]\d|$)"
    GLUED_START = r"STREAM [vV]ersion \$"
    GLUED_ROW = r"\s(?:Scale|Add|Triad):(?:\s++\d++\.\d++){4}$"
    FATAL = r"Failed Validation on array"
    PROGRAM = r"(?i:stream[\w.-]*)"
    RESEMBLES = r"(?:Copy|Scale|Add|Triad):\s*\d"
    SETTINGS: ClassVar[Lines] = (
        (
            "^STREAM [vV]ersion",
            "^(?:This system uses|Assuming) <element_bytes> bytes per",
            r"^Array size = <elements>.*Offset",
            "(?:Total Aggregate )?Array size = <elements>",
            "^Data is distributed across <ranks> MPI ranks",
            "Number of processors = <tasks>",  # the ranks, in Fortran
            "^Number of Threads(?: counted(?: for rank 0)?)? = <threads>",
            "^Number of Threads requested[^=]{0,20}= <requested>",
        ),
    )
    LINES: ClassVar[Lines] = (
        rf"^Function (?:Best )?Rate\b(?=.*{_OTHER_UNIT}|<unit=MB>)(?:.*<rms=yes>RMS)?",
        rf"{_KERNEL}: (?P<bandwidth_mb_s>{NUMBER}|\*++)(?:{_TIMES})?{REMARK}$",
    )
    ANYWHERE = ("<invalid=yes>Failed Validation",)
    KEY = "kernel"
    RESULTS: ClassVar[tuple[str, ...]] = ("bandwidth_mb_s",)
    WHOLE_END = r"[.,]\d{6}$|[.,]\d{4}\s++\d++[.,]\d{4}$"

    def begin(self) -> None:
        super().begin()
        self.defaults["flavor"] = "mccalpin"
        previous = self.log.run  # people list the rows of several runs under one heading
        is_row = pattern(self.RESEMBLES).match(self.log.raw.strip())
        if isinstance(previous, McCalpinStream) and is_row and "unit" in previous.values:
            self.values["unit"] = previous.values["unit"]

    def take(self, values: Values, text: str) -> None:
        if "bandwidth_mb_s" in values:
            values["bandwidth_mb_s"] = self._rate(values, text)
        super().take(values, text)

    def _rate(self, row: Values, text: str) -> float | None:
        """Return a row's rate in MB/s, with a warning if it is in doubt."""
        rate, best_s = row["bandwidth_mb_s"], row.get("min_s") or 0
        if rate is None and "*" in text:
            outcome, size = "left out", self._array_bytes()
            if size and best_s >= _SHORTEST_EXACT_S:
                rate = round(_ARRAYS_MOVED[row["kernel"]] * size / best_s / 1e6)
                outcome = "worked out from the array size and the best time, to within 1%"
            message = f"a rate of 100,000 MB/s or more overflowed its field, and is {outcome}"
            self.warn("overflowed-rate", message, text)
        elif rate is None:
            message = "STREAM could not time this kernel; build it with larger arrays"
            self.warn("infinite-rate", message, text)
        elif "unit" in self.values:
            rate = in_mb(rate, self.values["unit"])
        elif best_s and rate < _MAX_GB_S and rate * best_s < _MIN_MB_MOVED:
            self.values["unit"] = "MB"
            message = (
                "these rates have no heading and are read as MB/s, but their times suggest GB/s; "
                "put STREAM's heading line above them"
            )
            self.warn("missing-unit", message, text)
        return rate

    def _array_bytes(self) -> int | None:
        """Return the size of one array. Fortran with MPI prints that of one rank's part."""
        elements, element_bytes, tasks = map(
            self.values.get, ("elements", "element_bytes", "tasks")
        )
        return bounded((elements or 0) * (element_bytes or 0) * (tasks or 1)) or None

    def add_row(self, row: Values, line: int) -> None:
        self.complete = len(self.rows) >= _KERNELS_PER_RUN
        # Before 5.10 the only count is headed "requested", though it is taken in a parallel region.
        threads = row.get("threads", row.get("requested"))
        if ranks := row.get("ranks") or row.get("tasks"):  # the rates are sums over the ranks
            threads = ranks * (threads or 1)
        if "rms" in row:  # the first versions print the root mean square in place of the average
            row["avg_s"] = None
        row |= {"threads": bounded(threads), "ranks": bounded(ranks)}
        row |= {"kernel": row["kernel"].lower(), "array_bytes": self._array_bytes()}
        super().add_row(row, line)
