"""7-Zip's benchmark, `7z b`: its averages over the dictionary sizes.

RAM usage:    882 MB,  # Benchmark threads:      4
22:       2991   289   1007   2910  |      73112   387   1610   6238
Avr:             290   1062   3083  |              391   1597   6246
Tot:             340   1330   4664
"""

from cpulab_parsers.tools.run import pattern
from cpulab_parsers.tools.summary import Summary, form

_VERSION = pattern(r"7-Zip (?:[\[(]\w{1,3}[\])] ){0,2}(\d++\.\d++)")
_BUILD = pattern(r"\d\d-bit .*\bThreads:")  # below the banner, since version 21
_THREADS = r"RAM usage:.{1,40}# Benchmark threads:"
_SIZE_ROW = pattern(r"(\d\d):(?:\s++\d++){4}\s*+\|?(?:\s++\d++){4}$")
_MAX_PREAMBLE = 30  # lines between the banner and the table


def _side(name: str) -> str:
    return rf"(?:\d++\s++(?=\d++\s++\d++\s++\d))?\d++\s++\d++\s++<{name}_mips>"


class SevenZip(Summary):
    """One run. The banner does not begin it, since 7-Zip prints that for every archive too."""

    TOOL = "sevenzip"
    SETTINGS_START = _THREADS
    START = (
        rf"{_THREADS}|Compressing\s++\|\s++Decompressing$"
        rf"|Avr:(?:\s++\d++){{3}}|Tot:(?:\s++\d++){{3}}$"
    )
    AMBIGUOUS_START = "Tot:"
    PROGRAM = r"7z[azr]?s?(?:\.exe)?"
    FATAL = r"Decoding ERROR|ERROR: Can't allocate required memory"
    RESEMBLES = pattern(r"(?:Avr|Tot):\s++\d")
    LINES = (
        form(_THREADS.replace(" ", r"\s") + " <threads>"),
        form(r"Compressing \| Decompressing"),
        form(rf"Avr: {_side('compress')} \|? {_side('decompress')}$"),
        form(r"Tot: <usage_pct>\s \d++\s <total_mips>$"),
    )
    RESULTS = ("compress_mips", "total_mips")

    def begin(self) -> None:
        super().begin()
        self.sizes: dict[str, None] = {}
        for _, text in self.log.just_passed(_MAX_PREAMBLE):
            if banner := _VERSION.match(text):
                self.values["version"] = banner[1]
            elif _BUILD.match(text):
                self.values["assembler"] = ", ASM" in text

    def feed(self, text: str) -> bool:
        if row := _SIZE_ROW.match(text):
            if not self.complete:
                self.sizes[row[1]] = None
            return not self.complete
        return super().feed(text)

    def close(self) -> None:
        self.values["dictionaries"] = ",".join(self.sizes) or None
        super().close()
