"""tinymembench: bandwidth by way of copying, and the extra time of a random read by block size.

 standard memcpy                                      :   5123.4 MB/s (0.3%)
block size : single random read / dual random read, [MADV_NOHUGEPAGE]
  67108864 :   98.2 ns          /   131.5 ns
"""

from typing import ClassVar

from cpulab_parsers.tools.run import BINDING, FLAG, INTEGER, REAL, TEXT, Run, pattern
from cpulab_parsers.tools.summary import form, typed

_BANNER = r"tinymembench v\d"
_HEADING = "block size : single random read"
_USUAL_TEST = r"(?:C|standard|SSE2|AVX\w*+|NEON|ARM|VFP|MOVS[BD]|MIPS32) "
_BANDWIDTH = form(r"(?P<test>[A-Za-z][^:]{0,80}?) : <bandwidth_mb_s> MB/s(?: \(<stddev_pct>%\))?")
_LATENCY = form("<block_bytes> : <single_ns> ns / <dual_ns> ns")


class Tinymembench(Run):
    """One run."""

    TOOL = "tinymembench"
    TABLES: ClassVar = {
        "tinymembench": {**BINDING, "test": TEXT, "bandwidth_mb_s": REAL, "stddev_pct": REAL},
        "tinymembench_latency": {
            **BINDING,
            "block_bytes": INTEGER,
            "single_ns": REAL,
            "dual_ns": REAL,
            "huge_pages": FLAG,
        },
    }
    SETTINGS_START = _BANNER
    START = rf"{_BANNER}|{_HEADING}|{_USUAL_TEST}[^:]{{1,80}}+:\s++\d++\.\d MB/s"
    PROGRAM = r"tinymembench[\w.-]*"
    RESEMBLES = pattern(rf"{_USUAL_TEST}[^:]{{1,80}}+:\s++\d|\d++\s++:\s++\S++ ns")

    def begin(self) -> None:
        self.complete = False
        self.begun = False
        self.tests: set[str] = set()
        self.headings: list[str] = []
        self.framebuffer = False

    def feed(self, text: str) -> bool:
        begun, self.begun = self.begun, True
        if text.startswith("tinymembench v"):
            return not begun
        if text.startswith("== Framebuffer read tests"):
            self.framebuffer = True
        elif text.startswith(_HEADING):
            if text in self.headings:
                return False
            self.headings.append(text)
        elif match := _BANDWIDTH.match(text):
            row = typed(match.groupdict(), self.TABLES["tinymembench"])
            row["test"] = " ".join(row["test"].split())
            if self.framebuffer and "framebuffer" not in row["test"]:
                row["test"] += " (from framebuffer)"
            if row["test"] in self.tests or self.headings:
                return False
            self.tests.add(row["test"])
            self.add_named("tinymembench", self.log.line, row)
            self.complete = True
        elif self.headings and (match := _LATENCY.match(text)):
            row = typed(match.groupdict(), self.TABLES["tinymembench_latency"])
            if "MADV_" in self.headings[-1]:
                row["huge_pages"] = "NOHUGEPAGE" not in self.headings[-1]
            self.add_named("tinymembench_latency", self.log.line, row)
            self.complete = True
        else:
            return self.garbled(text)
        return True
