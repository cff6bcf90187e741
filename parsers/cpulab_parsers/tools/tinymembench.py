"""tinymembench: bandwidth by way of copying, and the extra time of a random read by block size.

 standard memcpy                                      :   5123.4 MB/s (0.3%)
block size : single random read / dual random read, [MADV_NOHUGEPAGE]
  67108864 :   98.2 ns          /   131.5 ns
"""

from typing import Any

from cpulab_parsers.tools.run import Run, pattern
from cpulab_parsers.tools.summary import form, typed

_BANNER = r"tinymembench v\d"
_HEADING = "block size : single random read"
_USUAL_TEST = r"(?:C|standard|SSE2|AVX\w*+|NEON|ARM|VFP|MOVS[BD]|MIPS32) "
_BANDWIDTH = form(r"(?P<test>[A-Za-z][^:]{0,80}?) : <bandwidth_mb_s> MB/s(?: \(<stddev_pct>%\))?")
_LATENCY = form("<block_bytes> : <single_ns> ns / <dual_ns> ns")


class Tinymembench(Run):
    """One run."""

    TOOL = "tinymembench"
    OTHER_TABLES = ("tinymembench_latency",)
    SETTINGS_START = _BANNER
    START = rf"{_BANNER}|{_HEADING}|{_USUAL_TEST}[^:]{{1,80}}+:\s++\d++\.\d MB/s"
    PROGRAM = r"tinymembench[\w.-]*"
    RESEMBLES = pattern(rf"{_USUAL_TEST}[^:]{{1,80}}+:\s++\d|\d++\s++:\s++\S++ ns")

    def begin(self) -> None:
        self.complete = False
        self.heading = ""  # of the latest table of latencies
        self.framebuffer = False

    def feed(self, text: str) -> bool:
        if text.startswith("tinymembench v"):
            return self.log.line == self.first_line
        if text.startswith("== Framebuffer read tests"):
            self.framebuffer = True
            return True
        if text.startswith(_HEADING):
            self.heading = text
            return not self.repeats(text)
        if match := _BANDWIDTH.match(text):
            table, test = "tinymembench", " ".join(match["test"].split())
            if self.framebuffer and "framebuffer" not in test:
                test += " (from framebuffer)"
            if self.heading or self.repeats(test):
                return False
            row: dict[str, Any] = {"test": test}
        elif self.heading and (match := _LATENCY.match(text)):
            table = "tinymembench_latency"
            row = {"huge_pages": "NOHUGE" not in self.heading if "MADV_" in self.heading else None}
        else:
            return self.garbled(text)
        self.add_named(table, self.log.line, typed(match, table) | row)
        self.complete = True
        return True
