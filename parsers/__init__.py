"""Log text to tidy frames. This is cpulab's internal lower half: import `cpulab` instead."""

from parsers import cpulists
from parsers.errors import LogError, Options
from parsers.frames import arrow_schema, concat, conform, empty, to_frame
from parsers.reading import read, read_many, read_text, stream
from parsers.registry import SCHEMAS

__all__ = [
    "SCHEMAS",
    "LogError",
    "Options",
    "arrow_schema",
    "concat",
    "conform",
    "cpulists",
    "empty",
    "read",
    "read_many",
    "read_text",
    "stream",
    "to_frame",
]
