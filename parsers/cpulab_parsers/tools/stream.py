"""Memory bandwidth: lmbench's stream, cpulab's probe, and McCalpin's STREAM.

STREAM copy latency: 2.84 nanoseconds            Function  Best Rate MB/s  Avg time ...
STREAM copy bandwidth: 5638.21 MB/sec            Copy:            25956.9  0.006271 ...
"""

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals, size_in_bytes
from cpulab_parsers.tools.run import REMARK, Run, pattern

_KERNELS_PER_RUN = 4

_LMBENCH_START = r"STREAM2?\s+[a-z]+\s+(?:latency|bandwidth):"
_PROBE = pattern(r"cpulab probe \d+: stream$")
_LMBENCH = pattern(
    rf"STREAM(2?)\s+([a-z]+)\s+(?:latency:\s*({DECIMAL})\s+nanos|bandwidth:\s*({DECIMAL})\s+MB)"
)


def in_mb(rate: float, unit: str) -> float:
    """Return a rate in a unit such as GB or MiB as one in MB."""
    return round(rate * (size_in_bytes(f"1{unit}", base=1000) or 0) / 1e6, 6)


class LmbenchStream(Run):
    """Four kernels, each with a "latency" line and a bandwidth line, and no banner."""

    TOOL = "stream"
    START = rf"{_LMBENCH_START}|{_PROBE.pattern}"
    GLUED_START = r"STREAM2? (?:copy|fill) latency: "
    PROGRAM = r"stream\w*"
    RESEMBLES = pattern(_LMBENCH_START)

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


_VALUE = rf"({DECIMAL}(?:[eE][-+]\d\d)?|[iI]nf(?:inity)?|\*+)"
_ROW = pattern(
    rf"(Copy|Scale|Add|Triad):\s*{_VALUE}(?:\s+{_VALUE}\s+{_VALUE}\s+{_VALUE})?{REMARK}$"
)
_CUT_ROW = pattern(rf"(Copy|Scale|Add|Triad):\s*{_VALUE}\s()()()")
# What comes before the table, each at most once in a run; a group holds its number.
_PREAMBLE = {
    "banner": pattern(r"STREAM [vV]ersion"),
    "element_bytes": pattern(r"(?:This system uses|Assuming)\s+(\d\d?) bytes per"),
    "elements": pattern(r"(?:Array size|Total Aggregate Array size)\s*=\s*(\d{1,15})(?!\d)"),
    "ranks": pattern(r"Data is distributed across (\d{1,9}) MPI ranks"),
    "tasks": pattern(r"Number of processors\s*=\s*(\d{1,9})(?!\d)"),  # the ranks, in Fortran
    "threads": pattern(r"Number of Threads(?: counted(?: for rank 0)?)?\s*=\s*(\d{1,9})(?!\d)"),
    "requested": pattern(r"Number of Threads requested[^=]{0,20}=\s*(\d{1,9})(?!\d)"),
    "heading": pattern(r"Function\s+(?:Best )?Rate\b"),
}
_OTHER_UNIT = pattern(r"\b(?:[KMG]i|[KG])B(?=/s)")  # HPC Challenge and the ports to GPUs
_MAX_GB_S = 5000
_MIN_MB_MOVED = 8  # with STREAM's default arrays, a kernel moves 32 MB or more
_ARRAYS_MOVED = {"Copy": 2, "Scale": 2, "Add": 3, "Triad": 3}
_SHORTEST_EXACT_S = 0.005  # Fortran's four decimals give a shorter time to no better than 1%


class McCalpinStream(Run):
    """A preamble and a table of four kernels; people often keep only the table's rows."""

    TOOL = "stream"
    SETTINGS_START = (
        r"STREAM [vV]ersion|(?:This system uses|Assuming)\s+\d+ bytes per|Array size = +\d+.*Offset"
        r"|Number of Threads (?:counted |requested )?(?:=|for )|Data is distributed across \d"
    )
    START = (
        rf"{SETTINGS_START}|Function\s+(?:Best )?Rate\b"
        r"|(?:Copy|Scale|Add|Triad):\s*(?:\d++[.,]\d++|inf|\*{10})(?:\s++\d++[.,]\d|$)"
    )
    GLUED_START = r"STREAM [vV]ersion \$"
    GLUED_ROW = r"\s(?:Scale|Add|Triad):(?:\s++\d++\.\d++){4}$"
    FATAL = r"Failed Validation on array"
    PROGRAM = r"(?i:stream[\w.-]*)"
    RESEMBLES = pattern(r"(?:Copy|Scale|Add|Triad):\s*\d")

    def begin(self) -> None:
        self.stated: dict[str, int | None] = {}
        self.kernels: set[str] = set()
        self.flavor = "mccalpin"
        self.averaged = True  # the first versions print the root mean square in its place
        previous = self.log.run  # people list the rows of several runs under one heading
        self.unit: str | None = None  # of the rates, once a heading has shown it
        if isinstance(previous, McCalpinStream) and _ROW.match(self.log.raw.strip()):
            self.unit = previous.unit

    def feed(self, text: str) -> bool:
        if row := _ROW.match(text):
            if self.log.cut and not (row[5] and has_decimals(text, self._decimals(row[4]))):
                self.unreadable(text)
                row = _CUT_ROW.match(text)
            return not row or self._read_row(text, *row.groups())
        for key, expression in _PREAMBLE.items():
            if match := expression.match(text):
                if key in self.stated or self.kernels:
                    return False
                stated = match.groups() and self.intact(text, match.end() < len(text))
                self.stated[key] = int(match[1]) if stated else None
                self.averaged &= "RMS" not in text
                if key == "heading":
                    self.unit = unit[0] if (unit := _OTHER_UNIT.search(text)) else "MB"
                return True
        if text.startswith("Failed Validation"):
            return self.invalid(text)
        return self.garbled(text)

    @staticmethod
    def _decimals(time: str) -> int:
        return len(time.replace(",", ".").partition(".")[2])

    def _read_row(self, text: str, kernel: str, *printed: str | None) -> bool:
        if kernel in self.kernels:
            return False
        self.kernels.add(kernel)
        rate, average, least, most = (decimal(n) if n and n[0].isdigit() else None for n in printed)
        stated = self.stated
        elements, element_bytes = stated.get("elements"), stated.get("element_bytes")
        size = elements * element_bytes if elements and element_bytes else None
        if size and (tasks := stated.get("tasks")):  # there the size is that of one rank's part
            size = min(size * tasks, 2**62)
        if "*" in (printed[0] or ""):
            outcome = "left out"
            if size and least and least >= _SHORTEST_EXACT_S:
                rate = round(_ARRAYS_MOVED[kernel] * size / least / 1e6)
                outcome = "worked out from the array size and the best time, to within 1%"
            message = f"a rate of 100,000 MB/s or more overflowed its field, and is {outcome}"
            self.warn("overflowed-rate", f"{message}: {self.log.quote(text)}")
        elif rate is None:
            message = "STREAM could not time this kernel; build it with larger arrays"
            self.warn("infinite-rate", f"{message}: {self.log.quote(text)}")
        elif self.unit:
            rate = in_mb(rate, self.unit)
        elif least and rate < _MAX_GB_S and rate * least < _MIN_MB_MOVED:
            self.unit = "MB"
            message = (
                "these rates have no heading and are read as MB/s, but their times suggest GB/s; "
                "put STREAM's heading line above them"
            )
            self.warn("missing-unit", f"{message}: {self.log.quote(text)}")
        # Before 5.10 the only count is headed "requested", though it is taken in a parallel region.
        threads = stated.get("threads", stated.get("requested"))
        if ranks := stated.get("ranks") or stated.get("tasks"):  # the rates are sums over the ranks
            threads = ranks * (threads or 1)
        times = (average if self.averaged else None, least, most)
        row = (self.flavor, kernel.lower(), rate, None, *times, threads, size, ranks)
        self.add("stream", self.log.line, *row)
        return True

    def close(self) -> None:
        self.complete = len(self.kernels) >= _KERNELS_PER_RUN
