"""lmbench's lat_ops: the time of one arithmetic operation.

int64 div: 3.85 nanoseconds
"""

from typing import ClassVar

from cpulab_parsers.text.numbers import DECIMAL, decimal
from cpulab_parsers.tools.run import BINDING, REAL, TEXT, Run, pattern

_OPERATION = r"(?:integer|u?int64|float|double)\s+(?:bit|add|mul|div|mod|bogomflops)"
_ROW = pattern(rf"({_OPERATION}):\s*(-?{DECIMAL})\s+nanos")


class LatOps(Run):
    """Each operation once."""

    TOOL = "lat_ops"
    TABLES: ClassVar = {"lat_ops": {**BINDING, "operation": TEXT, "latency_ns": REAL}}
    START = rf"{_OPERATION}:"
    PROGRAM = r"lat_ops"
    RESEMBLES = pattern(START)

    def begin(self) -> None:
        self.operations: set[str] = set()

    def feed(self, text: str) -> bool:
        row = _ROW.match(text)
        if not row:
            return self.garbled(text)
        operation = " ".join(row[1].split())
        if operation in self.operations:
            return False
        self.operations.add(operation)
        self.add("lat_ops", self.log.line, operation, decimal(row[2]))
        return True
