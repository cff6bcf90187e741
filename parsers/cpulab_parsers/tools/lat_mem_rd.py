"""Load latency by working-set size: lmbench's lat_mem_rd, and cpulab's probe.

"stride=64
0.00049 1.764
"""

import math

from cpulab_parsers.shell.options import parse_options
from cpulab_parsers.shell.words import Words
from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals, whole
from cpulab_parsers.tools.run import REMARK, Log, pattern
from cpulab_parsers.tools.summary import Summary

_ROW = pattern(rf"({DECIMAL})\s+({DECIMAL}){REMARK}$")
_AS_PRINTED = pattern(r"\d+[.,]\d{5}\s")
_OTHER_TOOL = pattern(r"\d+[.,]\d{6}")  # lmbench's other tables have six decimals
_SIZE = pattern(r"\d{1,9}")


class LatMemRd(Summary):
    """One curve: the rows of one stride. They are many, so they are read without a template."""

    TOOL = "lat_mem_rd"
    START = rf"\d++[.,]\d{{1,5}}\s++{DECIMAL}{REMARK}$"
    GLUED_START = r'"stride=\d'
    PROGRAM = r"lat_mem_rd[\w.-]*"
    RESEMBLES = r"\d+[.,]\d{5}(?:\s|$)"
    LINES = (
        r"^(?:<title=yes>(?:<random=no>Memory|<random=yes>Random) load latency"
        r"|<flavor=cpulab><random=yes>cpulab probe \d+: lat_mem_rd)$",
        '^["“”]?stride=<stride_bytes>"?$',
    )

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
        super().begin()
        self.sizes: list[float] = []
        self.keeps_zeros = self.interleaves = False
        operands, previous = self.options.operands, self.log.run
        self.defaults = {
            "flavor": "lmbench",
            "stride_bytes": whole(operands[1]) if len(operands) == 2 else None,
            # Without its operands the command was cut, perhaps before a -t.
            "random": True if self.options.get("t") else False if operands else None,
        }
        # A results file's title holds for all the strides under it.
        is_next = "stride=" in self.log.raw and not self.log.just_passed()
        if is_next and isinstance(previous, LatMemRd) and "title" in previous.values:
            self.values |= {name: previous.values[name] for name in ("title", "random")}

    def feed(self, text: str) -> bool:
        if not (row := _ROW.match(text)):
            return not self.sizes and super().feed(text)
        size, sizes = decimal(row[1]), self.sizes
        # A spreadsheet drops trailing zeros, from every row; such rows follow each other directly.
        if _AS_PRINTED.match(text):
            self.keeps_zeros |= row[1][-1] == "0"
        elif self.keeps_zeros or _OTHER_TOOL.match(text) or (sizes and self.log.just_passed()):
            return False
        if not sizes:
            stated = self.defaults | self.values
            self.settings = stated["flavor"], stated["stride_bytes"], stated["random"]
        elif size <= sizes[-1]:
            return False
        self.complete = not self.log.cut or self.intact(text, has_decimals(row[2], 3))
        if self.complete:
            sizes.append(size)
            flavor, stride, random = self.settings
            self.add("lat_mem_rd", self.log.line, flavor, size, decimal(row[2]), stride, random)
        return True

    def close(self) -> None:
        operands = self.options.operands
        asked = _SIZE.match(operands[0]) if operands else None  # in MiB, whatever its suffix
        self.complete = self.complete and (not asked or self._reached(int(asked[0])))

    def _reached(self, asked_mib: int) -> bool:
        """Tell whether the next size would have been past the one asked for."""
        last = self.sizes[-1]
        if last >= asked_mib:
            return True
        if len(self.sizes) < 2 or asked_mib.bit_count() == 1:  # every version visits powers of two
            return False
        step = last - self.sizes[-2]
        return last + step * (2 if math.log2(last).is_integer() else 1) > asked_mib
