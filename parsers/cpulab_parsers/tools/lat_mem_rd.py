"""Load latency by working-set size: lmbench's lat_mem_rd, and cpulab's probe.

"stride=64
0.00049 1.764
"""

import math

from cpulab_parsers.shell.commands import Words
from cpulab_parsers.shell.options import SYNTAXES, parse_options
from cpulab_parsers.text.numbers import DECIMAL, WHOLE, decimal, has_decimals, whole
from cpulab_parsers.tools.run import REMARK, Log, Run, pattern

_TITLE = pattern(r"(Memory|Random) load latency$|(cpulab) probe \d+: lat_mem_rd$")
_STRIDE = pattern(rf"[\"“”]?stride=({WHOLE})\"?$")
_ROW = pattern(rf"({DECIMAL})\s+({DECIMAL}){REMARK}$")
_AS_PRINTED = pattern(r"\d+[.,]\d{5}\s")
_OTHER_TOOL = pattern(r"\d+[.,]\d{6}")  # lmbench's other tables have six decimals
_SIZE = pattern(r"\d{1,9}")


class LatMemRd(Run):
    """One curve: the rows of one stride."""

    TOOL = "lat_mem_rd"
    START = (
        r"[\"“”]?stride=\d+\"?$|(?:Memory|Random) load latency$|cpulab probe \d+: lat_mem_rd$"
        rf"|\d++[.,]\d{{1,5}}\s++{DECIMAL}{REMARK}$"
    )
    GLUED_START = r'"stride=\d'
    PROGRAM = r"lat_mem_rd[\w.-]*"
    SYNTAX = SYNTAXES["lat_mem_rd"]
    RESEMBLES = pattern(r"\d+[.,]\d{5}(?:\s|$)")

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        row = _ROW.match(text)
        if not row:
            return not text[0].isdigit()
        command = log.shell.command
        if command and log.shell.runs_program(cls):
            is_unclaimed = log.run is None and "bw_mem" not in command.text
            return bool(_AS_PRINTED.match(text)) or is_unclaimed
        # lmbench prints three decimals of latency, which tells a row from any two numbers.
        return bool(_AS_PRINTED.match(text)) and not has_decimals(row[2], 4)

    @classmethod
    def runs_per_call(cls, arguments: Words) -> int:
        return max(len(parse_options(arguments, cls.SYNTAX).operands) - 1, 1)

    def begin(self) -> None:
        self.title: str | None = None
        self.stride: int | None = None
        self.sizes = [0.0, 0.0]  # the last two
        self.rows = 0
        self.flavor = "lmbench"
        self.keeps_zeros = False
        # Without its operands the command was cut, perhaps before a -t.
        self.random = True if self.options.get("t") else False if self.options.operands else None
        previous = self.log.run  # a title holds for all the strides under it
        is_next = isinstance(previous, LatMemRd) and not self.log.just_passed()
        self.inherited = getattr(previous, "title", None) if is_next else None

    def feed(self, text: str) -> bool:
        if row := _ROW.match(text):
            return self._read_row(text, *row.groups())
        if self.rows or self.stride is not None:
            return False
        if stride := _STRIDE.match(text):
            self.stride = int(stride[1]) if self.intact(text) else None
            if self.title is None and self.inherited in ("Memory", "Random"):
                self._take_title(self.inherited)
            return True
        if self.title is None and (title := _TITLE.match(text)):
            self._take_title(title[1] or title[2])
            return True
        return False

    def _take_title(self, title: str) -> None:
        self.title = title
        self.random = title != "Memory"
        self.flavor = "cpulab" if title == "cpulab" else "lmbench"

    def _read_row(self, text: str, size_text: str, latency: str) -> bool:
        size = decimal(size_text)
        # A spreadsheet drops trailing zeros, from every row; such rows follow each other directly.
        if _AS_PRINTED.match(text):
            self.keeps_zeros |= size_text[-1] == "0"
        elif self.keeps_zeros or _OTHER_TOOL.match(text) or (self.rows and self.log.just_passed()):
            return False
        if self.rows and size <= self.sizes[1]:
            return False
        if self.log.cut and not self.intact(text, has_decimals(latency, 3)):
            self.complete = False
            return True
        if not self.rows and self.stride is None:
            operands = self.options.operands
            self.stride = whole(operands[1]) if len(operands) == 2 else None
        self.rows += 1
        self.sizes = [self.sizes[1], size]
        row = (self.flavor, size, decimal(latency), self.stride, self.random)
        self.add("lat_mem_rd", self.log.line, *row)
        return True

    def close(self) -> None:
        operands = self.options.operands
        asked = _SIZE.match(operands[0]) if operands else None  # in MiB, whatever its suffix
        self.complete &= self.rows > 0 and (not asked or self._reached(int(asked[0])))

    def _reached(self, asked_mib: int) -> bool:
        """Tell whether the next size would have been past the one asked for."""
        before, last = self.sizes
        if last >= asked_mib:
            return True
        if self.rows < 2 or asked_mib.bit_count() == 1:  # every version visits the powers of two
            return False
        step = last - before
        return last + step * (2 if math.log2(last).is_integer() else 1) > asked_mib
