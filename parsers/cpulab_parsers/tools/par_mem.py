"""lmbench's par_mem: loads in flight by working-set size. It prints no heading.

0.065536 5.31
"""

from cpulab_parsers.text.numbers import decimal
from cpulab_parsers.tools.run import Log, pattern
from cpulab_parsers.tools.summary import Summary, Values

_TITLE = "Memory load parallelism"  # in a results file
_SIZE = r"\d{1,9}[.,]\d{6}"
_OTHER_TABLE = pattern(r"\"|\d+[.,]\d+\s+\d|.*(?i:bandwidth|latency)")
_MAX_PARALLEL = 100  # bw_mem's rows have the same form, and thousands in this place


class ParMem(Summary):
    """One curve."""

    TOOL = "par_mem"
    START = rf"{_TITLE}$|{_SIZE}\s++\d++[.,]\d\d$"
    PROGRAM = r"par_mem"
    RESEMBLES = rf"{_SIZE}\s+\S*$"
    LINES = (f"{_TITLE}$", rf"(?P<size_mb>{_SIZE})\s <parallelism>$")
    KEY, RESULTS = "size_mb", ("parallelism",)

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        if text == _TITLE or log.shell.runs_program(cls):
            return True
        command = log.shell.command
        if command and ("bw_" in command.text or "lat_" in command.text):
            return False
        under_other = any(_OTHER_TABLE.match(line) for _, line in log.just_passed(1))
        return not under_other and decimal(text.split()[1]) < _MAX_PARALLEL

    def admits(self, values: Values) -> bool:
        return not self.rows or values.get("size_mb", 0) > self.name

    def resembles(self, text: str) -> bool:
        return not self.log.just_passed() and super().resembles(text)
