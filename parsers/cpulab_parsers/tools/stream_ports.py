"""Programs that run STREAM's kernels in their own way: HPC Challenge and BabelStream.

Single STREAM Triad GB/s 13.125000          Function    MBytes/sec  Min (sec)   Max      Average
                                            Triad       125260.960  0.00958     0.01061  0.00977
"""

import re
from typing import ClassVar

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals, size_in_bytes
from cpulab_parsers.tools.run import Run, pattern
from cpulab_parsers.tools.stream import McCalpinStream, in_mb
from cpulab_parsers.tools.summary import Summary, form

_SECTION = pattern(r"Begin of (Star|Single)STREAM section")
_SINGLE = pattern(rf"Single STREAM (Copy|Scale|Add|Triad) GB/s ({DECIMAL})$")
_ERRORS = pattern(r"Node\(s\) with error [1-9]")


class HpccStream(McCalpinStream):
    """One STREAM section of HPC Challenge. Its rates are of one rank, in StarSTREAM among all."""

    SETTINGS_START = ""
    START = r"Begin of (?:Star|Single)STREAM section|Single STREAM (?:Copy|Scale|Add|Triad) GB/s"
    GLUED_START = Run.GLUED_START
    PROGRAM = r"hpcc[\w.-]*"

    def begin(self) -> None:
        super().begin()
        self.flavor = "hpcc-star" if "StarSTREAM" in self.log.raw else "hpcc-single"
        self.restates = self.ended = False
        self.log.known[self.flavor] = "read"

    def feed(self, text: str) -> bool:
        if self.ended or _SECTION.match(text):
            return self.log.line == self.first_line
        if single := _SINGLE.match(text):
            return self._read_single(text, single[1], single[2])
        if _ERRORS.match(text):
            return self.invalid(text)
        self.ended = text.startswith("End of")
        return self.ended or (not self.restates and super().feed(text))

    def _read_single(self, text: str, kernel: str, rate: str) -> bool:
        """Read a closing line, unless rank 0 was the chosen one and has printed its table."""
        if self.flavor != "hpcc-single" or self.repeats(kernel):
            return False
        self.restates = True
        if kernel not in self.kernels and self.intact(text, has_decimals(text, 6)):
            self.kernels.add(kernel)
            row = {"flavor": self.flavor, "bandwidth_mb_s": in_mb(decimal(rate), "GB")}
            self.add_named("stream", self.log.line, row | {"kernel": kernel.lower()})
        return True


_SUMMARY = pattern(rf"(Star|Single)STREAM_(Copy|Scale|Add|Triad)=({DECIMAL}|\d++)$")
_SIZES = {"CommWorldProcs": "ranks", "STREAM_Threads": "threads", "STREAM_VectorSize": "elements"}
_SIZE_LINE = pattern(rf"({'|'.join(_SIZES)})=(\d{{1,12}})$")


class HpccSummary(Run):
    """The four rates of a section as HPC Challenge sums them up, unless the section was read.

    Only the summary says how many ranks ran StarSTREAM, so with that count it fills `hpcc_star`.
    """

    TOOL = "stream"
    OTHER_TABLES = ("hpcc_star",)
    START = r"(?:Star|Single)STREAM_(?:Copy|Scale|Add|Triad)=\d|CommWorldProcs=\d"
    PROGRAM = HpccStream.PROGRAM

    def begin(self) -> None:
        self.flavor = ""
        self.sizes: dict[str, int] = {}

    def feed(self, text: str) -> bool:
        if size := _SIZE_LINE.match(text):
            if self.flavor or self.repeats(size[1]):
                return False
            self.sizes[_SIZES[size[1]]] = int(size[2])
            return True
        if not (match := _SUMMARY.match(text)):
            return False
        flavor, kernel = f"hpcc-{match[1].lower()}", match[2].lower()
        if not self.flavor:
            self.flavor, self.was_read = flavor, bool(self.log.known.pop(flavor, None))
        if flavor != self.flavor or self.repeats(kernel):
            return False
        if not self.intact(text):
            return True
        mb_s = in_mb(decimal(match[3]), "GB")
        row = {"flavor": flavor, "kernel": kernel, "bandwidth_mb_s": mb_s, "rank_mb_s": mb_s}
        if not self.was_read:
            self.add_named("stream", self.log.line, row)
        if flavor == "hpcc-star" and "ranks" in self.sizes:
            array_bytes = 8 * self.sizes.get("elements", 0) or None
            self.add_named(
                "hpcc_star", self.log.line, row | self.sizes | {"array_bytes": array_bytes}
            )
        return True


_KERNEL = r"(?:Copy|Mul|Add|Triad|Dot|Nstream)"
_UNIT = r"[KMGT]i?B"
_HEADING = pattern(
    rf"Function\s++(?P<unit>{_UNIT})(?:ytes/sec|/s)\s++Min \(sec\)"
    rf"|function,num_times,n_elements,sizeof,max_(?P<csv_unit>(?i:{_UNIT}))(?:ytes)?_per_sec,"
)
_ROW = form(rf"(?P<kernel>{_KERNEL})\s <rate>\s <min_s>\s <max_s>\s <avg_s>$")
_CSV_NUMBER = r"\d{1,18}+(?:\.\d++)?+(?:e[-+]\d\d)?+"
_CSV_ROW = pattern(
    rf"(?P<kernel>{_KERNEL}),\d++,(?P<elements>\d{{1,15}}),(?P<element_bytes>\d\d?)"
    + "".join(f",(?P<{name}>{_CSV_NUMBER})" for name in ("rate", "min_s", "max_s", "avg_s"))
    + "$"
)
_SETTINGS = (
    pattern(rf"Array size: (?P<array_bytes>{DECIMAL} {_UNIT})"),
    pattern(r"Implementation: (?P<model>.{1,40})$"),
    pattern(r"Precision: (?P<precision>.{1,40})$"),
)
_INVALID = ("Validation failed on ", "FAILED validation of ")


class BabelStream(Summary):
    """One run. The flavor names the programming model, as in `babelstream-openmp`."""

    TOOL = "stream"
    SETTINGS_START = r"BabelStream$|GPU-STREAM$"
    START = (
        rf"{SETTINGS_START}|Function\s++{_UNIT}(?:ytes/sec|/s)\s++Min \(sec\)"
        r"|function,num_times,n_elements,"
    )
    PROGRAM = r"[\w.-]*stream[\w.-]*"
    RESEMBLES = pattern(rf"{_KERNEL}[\s,]++\d")
    LINES = (pattern(SETTINGS_START), _SETTINGS, _HEADING, (_ROW, _CSV_ROW))
    KEY, RESULTS, DECIMALS = "kernel", ("rate",), 5
    READERS: ClassVar = {
        "array_bytes": lambda size: min(round(size_in_bytes(size, 1000) or 0), 2**62)
    }

    def begin(self) -> None:
        super().begin()
        for _, text in self.log.just_passed(12):  # an excerpt may lack the banner
            self._notice_invalid(text)
            for match in filter(None, (setting.match(text) for setting in _SETTINGS)):
                self.take(match)

    def feed(self, text: str) -> bool:
        return (not self.named and self._notice_invalid(text)) or super().feed(text)

    def _notice_invalid(self, text: str) -> bool:
        return text.startswith(_INVALID) and self.invalid(text)  # it validates before the table

    def admits(self, match: re.Match[str]) -> bool:
        return "kernel" not in match.re.groupindex or bool({"unit", "csv_unit"} & {*self.values})

    def is_whole(self, match: re.Match[str]) -> bool:
        return match.re is not _CSV_ROW and super().is_whole(match)

    def close(self) -> None:
        unit = self.values.get("unit") or self.values.get("csv_unit", "")
        model = self.values.get("model", "").lower().split()
        for row in self.named.values():
            if row["rate"][0].isdigit():
                row["bandwidth_mb_s"] = in_mb(decimal(row["rate"]), unit)
            if "elements" in row:
                row["array_bytes"] = int(row["elements"]) * int(row["element_bytes"])
            is_float = self.values.get("precision") == "float" or row.get("element_bytes") == "4"
            row["flavor"] = "-".join(["babelstream", *model, *["float"] * is_float])
            row["kernel"] = row["kernel"].lower().replace("mul", "scale")
        super().close()
