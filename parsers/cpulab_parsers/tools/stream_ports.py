"""Programs that run STREAM's kernels in their own way: HPC Challenge and BabelStream.

Single STREAM Triad GB/s 13.125000          Function    MBytes/sec  Min (sec)   Max      Average
                                            Triad       125260.960  0.00958     0.01061  0.00977
"""

from typing import ClassVar

from cpulab_parsers.text.numbers import DECIMAL, size_in_bytes
from cpulab_parsers.tools.run import NEVER
from cpulab_parsers.tools.stream import McCalpinStream, in_mb
from cpulab_parsers.tools.summary import Summary, Values, bounded

_HPCC_FLAVOR = "(?:<flavor=hpcc-star>Star|<flavor=hpcc-single>Single)"
_HPCC_KERNEL = "(?P<kernel>Copy|Scale|Add|Triad)"


class HpccStream(McCalpinStream):
    """One STREAM section of HPC Challenge. Its rates are of one rank, in StarSTREAM among all."""

    RANK = 1  # a table outside a section is McCalpin's
    GLUED_START = NEVER
    PROGRAM = r"hpcc[\w.-]*"
    RESEMBLES = rf"{McCalpinStream.RESEMBLES}|Single STREAM \w++ GB/s"
    SETTINGS = ()
    LINES = (
        f"^Begin of {_HPCC_FLAVOR}STREAM section",
        *McCalpinStream.SETTINGS,
        *McCalpinStream.LINES,
        r"<invalid=yes>Node\(s\) with error [1-9]",
        f"^<flavor=hpcc-single>Single STREAM {_HPCC_KERNEL} GB/s <gb_s>$",
        "End of",
    )
    RESULTS = ("bandwidth_mb_s", "gb_s")  # it prints a table only if rank 0 was the chosen one

    def admits(self, values: Values) -> bool:
        return "gb_s" not in values or self.values.get("flavor") != "hpcc-star"

    def add_row(self, row: Values, line: int) -> None:
        self.log.known[row["flavor"]] = "read"
        row.setdefault("bandwidth_mb_s", in_mb(row.get("gb_s"), "GB"))
        super().add_row(row, line)


class HpccSummary(Summary):
    """The four rates of a section as HPC Challenge sums them up, unless the section was read.

    Only the summary says how many ranks ran StarSTREAM, so with that count it fills `hpcc_star`.
    """

    TOOL = "stream"
    OTHER_TABLES = ("hpcc_star",)
    PROGRAM = HpccStream.PROGRAM
    LINES = (
        ("^CommWorldProcs=<ranks>$", "STREAM_Threads=<threads>$", "STREAM_VectorSize=<elements>$"),
        f"^{_HPCC_FLAVOR}STREAM_{_HPCC_KERNEL}=<gb_s>$",
    )
    KEY, RESULTS = "kernel", ("gb_s",)
    WHOLE_END = NEVER

    def add_row(self, row: Values, line: int) -> None:
        flavor, kernel, mb_s = row["flavor"], row["kernel"].lower(), in_mb(row["gb_s"], "GB")
        if flavor not in self.log.known:
            super().add_row({"flavor": flavor, "kernel": kernel, "bandwidth_mb_s": mb_s}, line)
        if flavor == "hpcc-star" and "ranks" in row:
            array_bytes = bounded(8 * (row.get("elements") or 0)) or None
            row |= {"kernel": kernel, "rank_mb_s": mb_s, "array_bytes": array_bytes}
            self.add_named("hpcc_star", line, row)

    def close(self) -> None:
        super().close()
        self.complete = True
        self.log.known.pop(self.row.get("flavor", ""), None)


_KERNEL = r"(?:Copy|Mul|Add|Triad|Dot|Nstream)"
_UNIT = r"[KMGT]i?B"
_FIGURES = "<bandwidth_mb_s>,<min_s>,<max_s>,<avg_s>$"


class BabelStream(Summary):
    """One run. The flavor names the programming model, as in `babelstream-openmp`."""

    TOOL = "stream"
    PROGRAM = r"[\w.-]*stream[\w.-]*"
    RESEMBLES = rf"{_KERNEL}[\s,]++\d"
    LOOK_BACK = 12
    ABOVE = (  # an excerpt may lack the banner
        rf"Array size: (?P<array_bytes>{DECIMAL} {_UNIT})",
        "Implementation: (?P<model>.{1,40})$",
        "Precision: (?P<precision>.{1,40})$",
        "<invalid=yes>(?:Validation failed on|FAILED validation of)",  # before its table
    )
    SETTINGS = ("^(?:BabelStream|GPU-STREAM)$", ABOVE[:-1])
    ANYWHERE = ABOVE[-1:]
    LINES = (
        rf"^(?:Function (?P<unit>{_UNIT})(?:ytes/sec|/s) Min \(sec\)"
        rf"|function,num_times,n_elements,sizeof,max_(?P<unit>(?i:{_UNIT}))(?:ytes)?_per_sec,)",
        (
            rf"(?P<kernel>{_KERNEL}),{_FIGURES}".replace(",", r"\s "),
            f"(?P<kernel>{_KERNEL}),<passes>,<elements>,<element_bytes>,{_FIGURES}",
        ),
    )
    KEY, RESULTS = "kernel", ("bandwidth_mb_s",)
    READERS: ClassVar = {"array_bytes": lambda size: bounded(size_in_bytes(size, 1000))}
    WHOLE_END = r"\s\d++\.\d{5}$"

    def admits(self, values: Values) -> bool:
        if "invalid" in values:  # after other lines, it stands above the next table
            return not (self.complete and self.log.just_passed())
        return "kernel" not in values or "unit" in self.values

    def add_row(self, row: Values, line: int) -> None:
        if "elements" in row:
            row["array_bytes"] = bounded(row["elements"] * row["element_bytes"])
        is_float = row.get("precision") == "float" or row.get("element_bytes") == 4
        model = row.get("model", "").lower().split()
        row["flavor"] = "-".join(["babelstream", *model, *["float"] * is_float])
        row["kernel"] = row["kernel"].lower().replace("mul", "scale")
        super().add_row(row | {"bandwidth_mb_s": in_mb(row["bandwidth_mb_s"], row["unit"])}, line)
