"""lmbench's lat_ops: the time of one arithmetic operation.

int64 div: 3.85 nanoseconds
"""

from cpulab_parsers.text.numbers import DECIMAL
from cpulab_parsers.tools.summary import Summary

_OPERATION = r"(?:integer|u?int64|float|double)\s+(?:bit|add|mul|div|mod|bogomflops)"


class LatOps(Summary):
    """Each operation once."""

    TOOL = "lat_ops"
    START = RESEMBLES = rf"{_OPERATION}:"
    PROGRAM = r"lat_ops"
    # Subtracting the loop's own time can leave less than 0.
    LINES = (rf"(?P<operation>{_OPERATION}): (?P<latency_ns>-?{DECIMAL})\s nanos",)
    KEY, RESULTS = "operation", ("latency_ns",)
