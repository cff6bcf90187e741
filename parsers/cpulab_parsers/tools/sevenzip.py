"""7-Zip's benchmark, `7z b`: its averages over the dictionary sizes.

RAM usage:    882 MB,  # Benchmark threads:      4
22:       2991   289   1007   2910  |      73112   387   1610   6238
Avr:             290   1062   3083  |              391   1597   6246
Tot:             340   1330   4664
"""

from cpulab_parsers.tools.summary import Summary, Values

_BEFORE_RATING = r"(?:\d++\s ){2,3}"  # a speed since version 21, the usage, and their ratio


class SevenZip(Summary):
    """One run. The banner does not begin it, since 7-Zip prints that for every archive too."""

    TOOL = "sevenzip"
    START = r"Avr:(?:\s++\d++){3}"
    AMBIGUOUS_START = "Tot:"
    PROGRAM = r"7z[azr]?s?(?:\.exe)?"
    FATAL = r"Decoding ERROR|ERROR: Can't allocate required memory"
    RESEMBLES = r"(?:Avr|Tot):\s++\d"
    ABOVE = (
        r"7-Zip (?:[\[(]\w{1,3}[\])] ){0,2}(?P<version>\d++\.\d++)",
        r"\d\d-bit\s.*\bThreads:(?:<assembler=yes>.*, ASM|<assembler=no>)",  # since version 21
    )
    SETTINGS = ("^RAM usage:.{1,40}# Benchmark threads: <threads>",)
    LINES = (
        r"^Compressing \| Decompressing$",
        rf"Avr: {_BEFORE_RATING}<compress_mips> \|? {_BEFORE_RATING}<decompress_mips>$",
        r"^Tot: <usage_pct>\s \d++\s <total_mips>$",
    )
    ANYWHERE = (r"(?P<dictionaries>\d\d):(?:\s \d++){4} \|?(?: \d++){4}$",)
    RESULTS = ("total_mips", "compress_mips")

    def admits(self, values: Values) -> bool:
        return not (self.complete and "dictionaries" in values)

    def take(self, values: Values, text: str) -> None:
        size, earlier = values.get("dictionaries"), self.row.get("dictionaries")
        if size and earlier and size not in earlier:
            self.row["dictionaries"] = f"{earlier},{size}"
        super().take(values, text)
