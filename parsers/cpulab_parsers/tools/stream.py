"""Memory bandwidth: lmbench's stream, cpulab's probe, and McCalpin's STREAM.

STREAM copy latency: 2.84 nanoseconds            Function  Best Rate MB/s  Avg time ...
STREAM copy bandwidth: 5638.21 MB/sec            Copy:            25956.9  0.006271 ...
"""

from typing import Any

from cpulab_parsers.shell import commands
from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals, whole
from cpulab_parsers.tools.run import BINDING, INTEGER, REAL, REMARK, TEXT, Run, pattern

_TABLES = {
    "stream": {
        **BINDING,
        "flavor": TEXT,
        "kernel": TEXT,
        "bandwidth_mb_s": REAL,
        "ns_per_iteration": REAL,
        "avg_s": REAL,
        "min_s": REAL,
        "max_s": REAL,
        "threads": INTEGER,
        "array_bytes": INTEGER,
        "ranks": INTEGER,
    }
}
_KERNELS_PER_RUN = 4

_LMBENCH_START = r"STREAM2?\s+[a-z]+\s+(?:latency|bandwidth):"
_PROBE = pattern(r"cpulab probe \d+: stream$")
_LMBENCH = pattern(
    rf"STREAM(2?)\s+([a-z]+)\s+(?:latency:\s*({DECIMAL})\s+nanos|bandwidth:\s*({DECIMAL})\s+MB)"
)


class LmbenchStream(Run):
    """Four kernels, each with a "latency" line and a bandwidth line, and no banner."""

    TOOL = "stream"
    TABLES = _TABLES
    START = rf"{_LMBENCH_START}|{_PROBE.pattern}"
    GLUED_START = r"STREAM2? (?:copy|fill) latency: "
    PROGRAM = r"stream\w*"
    RESEMBLES = pattern(_LMBENCH_START)

    def begin(self) -> None:
        self.flavor: str | None = None
        self.version: str | None = None
        self.kernels: dict[str, list[Any]] = {}  # line, bandwidth and latency

    def feed(self, text: str) -> bool:
        match = _LMBENCH.match(text)
        if not match:
            if self.flavor is None and _PROBE.match(text):
                self.flavor = "cpulab"
                return True
            return self.garbled(text)
        version, kernel, latency, bandwidth = match.groups()
        if self.version is None:
            self.version = version
            self.flavor = self.flavor or f"lmbench{version}"
        found = self.kernels.get(kernel)
        if version != self.version or (found and (latency or found[1] is not None)):
            return False
        if latency:
            self.kernels[kernel] = [self.log.line, None, decimal(latency)]
        else:
            self.kernels[kernel] = [self.log.line, decimal(bandwidth), found and found[2]]
        return True

    def close(self) -> None:
        threads = whole(commands.option(self.arguments, "-P")) if self.arguments else None
        for kernel, (line, bandwidth, latency) in self.kernels.items():
            row = (self.flavor, kernel, bandwidth, latency, None, None, None, threads, None, None)
            self.add("stream", line, *row)
            self.complete &= bandwidth is not None
        self.complete &= len(self.kernels) >= _KERNELS_PER_RUN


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
_MB_IN = {"KB": 1e-3, "GB": 1e3, "KiB": 2**10 / 1e6, "MiB": 2**20 / 1e6, "GiB": 2**30 / 1e6}
_MAX_GB_S = 5000
_MIN_MB_MOVED = 8  # with STREAM's default arrays, a kernel moves 32 MB or more
_ARRAYS_MOVED = {"Copy": 2, "Scale": 2, "Add": 3, "Triad": 3}
_SHORTEST_EXACT_S = 0.005  # Fortran's four decimals give a shorter time to no better than 1%


class McCalpinStream(Run):
    """A preamble and a table of four kernels; people often keep only the table's rows."""

    TOOL = "stream"
    TABLES = _TABLES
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
            self.fail("invalid", self.log.quote(text))
            return True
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
        elif self.unit in _MB_IN:
            rate = round(rate * _MB_IN[self.unit], 6)
        elif not self.unit and least and rate < _MAX_GB_S and rate * least < _MIN_MB_MOVED:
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
