"""Log text to tidy frames. This is cpulab's internal lower half: import `cpulab` instead."""

from cpulab.parsers.errors import LogError, Options
from cpulab.parsers.logs import read, read_many, read_text, stream
from cpulab.parsers.tables.described import describe_commands
from cpulab.parsers.tables.frames import arrow_schema, concat, conform, empty, to_frame
from cpulab.parsers.text import cpulists
from cpulab.parsers.text.decoding import decode
from cpulab.parsers.tools.registry import SCHEMAS

__all__ = [
    "SCHEMAS",
    "LogError",
    "Options",
    "arrow_schema",
    "concat",
    "conform",
    "cpulists",
    "decode",
    "describe_commands",
    "empty",
    "read",
    "read_many",
    "read_text",
    "stream",
    "to_frame",
]
