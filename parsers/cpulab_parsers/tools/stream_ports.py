"""Programs that run STREAM's kernels in their own way: HPC Challenge and BabelStream.

Single STREAM Triad GB/s 13.125000          Function    MBytes/sec  Min (sec)   Max      Average
                                            Triad       125260.960  0.00958     0.01061  0.00977
"""

from typing import Any, ClassVar

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals
from cpulab_parsers.tools.run import BINDING, INTEGER, REAL, TEXT, Run, pattern
from cpulab_parsers.tools.stream import McCalpinStream
from cpulab_parsers.tools.summary import form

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
        self.begun = self.ended = False
        self.restated: set[str] = set()
        self.log.known[self.flavor] = "read"

    def feed(self, text: str) -> bool:
        begun, self.begun = self.begun, True
        if self.ended:
            return False
        if _SECTION.match(text):
            return not begun
        if single := _SINGLE.match(text):
            return self._read_single(text, single[1], single[2])
        if _ERRORS.match(text):
            self.fail("invalid", self.log.quote(text))
        elif text.startswith("End of"):
            self.ended = True
        else:
            return not self.restated and super().feed(text)
        return True

    def _read_single(self, text: str, kernel: str, rate: str) -> bool:
        """Read a closing line, unless rank 0 was the chosen one and has printed its table."""
        if kernel in self.restated or self.flavor != "hpcc-single":
            return False
        self.restated.add(kernel)
        if kernel not in self.kernels and self.intact(text, has_decimals(text, 6)):
            self.kernels.add(kernel)
            row = {"flavor": self.flavor, "kernel": kernel.lower()}
            mb_s = round(decimal(rate) * 1000, 6)
            self.add_named("stream", self.log.line, row | {"bandwidth_mb_s": mb_s})
        return True


_SUMMARY = pattern(rf"(Star|Single)STREAM_(Copy|Scale|Add|Triad)=({DECIMAL}|\d++)$")
_SIZES = {"CommWorldProcs": "ranks", "STREAM_Threads": "threads", "STREAM_VectorSize": "elements"}
_SIZE_LINE = pattern(rf"({'|'.join(_SIZES)})=(\d{{1,12}})$")


class HpccSummary(Run):
    """The four rates of a section as HPC Challenge sums them up, unless the section was read.

    Only the summary says how many ranks ran StarSTREAM, so with that count it fills `hpcc_star`.
    """

    TOOL = "stream"
    TABLES: ClassVar = {
        **McCalpinStream.TABLES,
        "hpcc_star": {**BINDING, "kernel": TEXT, "rank_mb_s": REAL}
        | dict.fromkeys(("ranks", "threads", "array_bytes"), INTEGER),
    }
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
        mb_s = round(decimal(match[3]) * 1000, 6)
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
    rf"|function,num_times,n_elements,sizeof,max_(?P<csv>(?i:{_UNIT}))(?:ytes)?_per_sec,"
)
_ROW = form(rf"(?P<kernel>{_KERNEL})\s <rate>\s <min_s>\s <max_s>\s <avg_s>$")
_CSV_NUMBER = r"\d{1,18}+(?:\.\d++)?+(?:e[-+]\d\d)?+"
_CSV_ROW = pattern(
    rf"(?P<kernel>{_KERNEL}),\d++,(?P<elements>\d{{1,15}}),(?P<element_bytes>\d\d?)"
    + "".join(f",(?P<{name}>{_CSV_NUMBER})" for name in ("rate", "min_s", "max_s", "avg_s"))
    + "$"
)
_SIZE = pattern(rf"Array size: ({DECIMAL}) ({_UNIT})")
_SETTING = pattern(r"(Implementation|Precision): (.{1,40})$")
_INVALID = ("Validation failed on ", "FAILED validation of ")


def _bytes_in(unit: str) -> int:
    return int((1024 if "i" in unit else 1000) ** ("KMGT".index(unit[0].upper()) + 1))


class BabelStream(Run):
    """One run. The flavor names the programming model, as in `babelstream-openmp`."""

    TOOL = "stream"
    TABLES = McCalpinStream.TABLES
    SETTINGS_START = r"BabelStream$|GPU-STREAM$"
    START = (
        rf"{SETTINGS_START}|Function\s++{_UNIT}(?:ytes/sec|/s)\s++Min \(sec\)"
        r"|function,num_times,n_elements,"
    )
    PROGRAM = r"[\w.-]*stream[\w.-]*"
    RESEMBLES = pattern(rf"{_KERNEL}[\s,]++\d")

    def begin(self) -> None:
        self.complete = False
        self.begun = False
        self.unit: str | None = None
        self.settings: dict[str, Any] = {}
        self.kernels: set[str] = set()
        for _, text in self.log.just_passed(12):  # an excerpt may lack the banner
            self._read_setting(text)

    def feed(self, text: str) -> bool:
        begun, self.begun = self.begun, True
        if text in ("BabelStream", "GPU-STREAM"):
            return not begun
        if heading := _HEADING.match(text):
            if self.unit:
                return False
            self.unit = heading["unit"] or heading["csv"]
        elif self.unit and (row := _ROW.match(text) or _CSV_ROW.match(text)):
            return self._read_row(text, row.groupdict())
        elif self.unit:
            return self.garbled(text)
        else:
            return self._read_setting(text)
        return True

    def _read_setting(self, text: str) -> bool:
        if size := _SIZE.match(text):
            self.settings["array_bytes"] = min(round(decimal(size[1]) * _bytes_in(size[2])), 2**62)
        elif setting := _SETTING.match(text):
            self.settings[setting[1]] = setting[2]
        elif text.startswith(_INVALID):  # it validates before it prints the table
            self.fail("invalid", self.log.quote(text))
        else:
            return False
        return True

    def _read_row(self, text: str, printed: dict[str, Any]) -> bool:
        kernel = printed.pop("kernel").lower()
        if kernel in self.kernels:
            return False
        self.kernels.add(kernel)
        if not self.intact(text, "elements" not in printed and has_decimals(text, 5)):
            return True
        row: dict[str, Any] = {
            name: decimal(number) for name, number in printed.items() if number[0].isdigit()
        }
        if "rate" in row:
            row["bandwidth_mb_s"] = round(row["rate"] * _bytes_in(self.unit or "MB") / 1e6, 6)
        row["array_bytes"] = self.settings.get("array_bytes")
        single = self.settings.get("Precision") == "float" or row.get("element_bytes") == 4
        if "elements" in row:
            row["array_bytes"] = int(row["elements"] * row["element_bytes"])
        model = self.settings.get("Implementation", "").lower().split()
        row["flavor"] = "-".join(["babelstream", *model, *["float"] * single])
        row["kernel"] = "scale" if kernel == "mul" else kernel
        self.add_named("stream", self.log.line, row)
        self.complete = True
        return True
