"""lmbench's lat_ops: the time of one arithmetic operation.

int64 div: 3.85 nanoseconds
"""

from typing import ClassVar

from cpulab_parsers.text.numbers import DECIMAL, decimal
from cpulab_parsers.tools.run import pattern
from cpulab_parsers.tools.summary import Summary

_OPERATION = r"(?:integer|u?int64|float|double)\s+(?:bit|add|mul|div|mod|bogomflops)"


class LatOps(Summary):
    """Each operation once."""

    TOOL = "lat_ops"
    START = rf"{_OPERATION}:"
    PROGRAM = r"lat_ops"
    RESEMBLES = pattern(START)
    LINES = (pattern(rf"(?P<operation>{_OPERATION}):\s*(?P<latency_ns>-?{DECIMAL})\s+nanos"),)
    KEY, RESULTS = "operation", ("latency_ns",)
    READERS: ClassVar = {"latency_ns": decimal}  # subtracting the loop's time can leave less than 0
