"""lmbench's par_mem: loads in flight by working-set size. It prints no heading.

0.065536 5.31
"""

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals
from cpulab_parsers.tools.run import Log, Run, pattern

_TITLE = "Memory load parallelism"  # in a results file
_ROW = pattern(rf"(\d{{1,9}}[.,]\d{{6}})\s+({DECIMAL})$")
_OTHER_TABLE = pattern(r"\"|\d+[.,]\d+\s+\d|.*(?i:bandwidth|latency)")
_MAX_PARALLEL = 100  # bw_mem's rows have the same form, and thousands in this place


class ParMem(Run):
    """One curve."""

    TOOL = "par_mem"
    START = rf"{_TITLE}$|\d{{1,9}}[.,]\d{{6}}\s++\d++[.,]\d\d$"
    PROGRAM = r"par_mem"
    RESEMBLES = pattern(r"\d+[.,]\d{6}\s+\S*$")

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        if text == _TITLE or log.shell.runs_program(cls):
            return True
        command = log.shell.command
        if command and ("bw_" in command.text or "lat_" in command.text):
            return False
        under_other = any(_OTHER_TABLE.match(line) for _, line in log.just_passed()[-1:])
        return not under_other and decimal(text.split()[1]) < _MAX_PARALLEL

    def begin(self) -> None:
        self.size: float | None = None

    def feed(self, text: str) -> bool:
        row = _ROW.match(text)
        if not row:
            return text == _TITLE and self.log.line == self.first_line
        size = decimal(row[1])
        if self.size is not None and size <= self.size:
            return False
        if self.intact(text, has_decimals(text, 2)):
            self.size = size
            self.add("par_mem", self.log.line, size, decimal(row[2]))
        return True

    def resembles(self, text: str) -> bool:
        return not self.log.just_passed() and super().resembles(text)

    def close(self) -> None:
        self.complete = self.size is not None
