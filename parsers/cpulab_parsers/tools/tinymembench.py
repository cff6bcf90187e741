"""tinymembench: bandwidth by way of copying, and the extra time of a random read by block size.

 standard memcpy                                      :   5123.4 MB/s (0.3%)
block size : single random read / dual random read, [MADV_NOHUGEPAGE]
  67108864 :   98.2 ns          /   131.5 ns
"""

from cpulab_parsers.tools.summary import Summary, Values

_USUAL_TEST = r"(?:C|standard|SSE2|AVX\w*+|NEON|ARM|VFP|MOVS[BD]|MIPS32) [^:]{1,80}+:\s++\d"


class Tinymembench(Summary):
    """One run. Its latencies come in one table for each kind of page."""

    TOOL = "tinymembench"
    OTHER_TABLES = ("tinymembench_latency",)
    START = rf"{_USUAL_TEST}++\.\d MB/s"
    PROGRAM = r"tinymembench[\w.-]*"
    RESEMBLES = rf"{_USUAL_TEST}|\d++\s++:\s++\S++ ns"
    SETTINGS = (r"^tinymembench v\d",)
    LINES = (
        "<framebuffer=yes>== Framebuffer read tests",
        "^block size : single random read(?P<pages>.*)",
    )
    ANYWHERE = (
        r"(?P<test>[A-Za-z][^:]{0,80}?) : <bandwidth_mb_s> MB/s(?: \(<stddev_pct>%\))?",
        "<block_bytes> : <single_ns> ns / <dual_ns> ns",
    )
    KEY = "pages"

    def admits(self, values: Values) -> bool:
        if "test" not in values:
            return self.name is not None or "block_bytes" not in values
        if "framebuffer" in self.values and "framebuffer" not in values["test"]:
            values["test"] += " (from framebuffer)"
        return self.name is None and not self.repeats(values["test"])

    def take(self, values: Values, text: str) -> None:
        self.complete |= "test" in values or "block_bytes" in values
        if "test" in values:
            self.add_named("tinymembench", self.log.line, values)
        elif "block_bytes" in values:
            values["huge_pages"] = "NOHUGE" not in self.name if "MADV_" in self.name else None
            self.add_named("tinymembench_latency", self.log.line, values)
        else:
            super().take(values, text)
