"""Log text to tidy frames. This is cpulab's internal lower half: import `cpulab` instead."""

from cpulab_parsers.errors import LogError, Options
from cpulab_parsers.logs import read, read_text, stream_many
from cpulab_parsers.shell.launches import Invocation
from cpulab_parsers.shell.masking import MASK
from cpulab_parsers.shell.options import SYNTAXES, Arguments, Syntax, parse_options
from cpulab_parsers.tables.frames import arrow_schema, concat, conform, empty, to_frame
from cpulab_parsers.tables.masked import mask_tables
from cpulab_parsers.tables.version_1 import describe_commands
from cpulab_parsers.text import cpulists, numbers
from cpulab_parsers.text.decoding import decode
from cpulab_parsers.tools.registry import TOOLS
from cpulab_parsers.tools.schemas import SCHEMAS

__all__ = [
    "MASK",
    "SCHEMAS",
    "SYNTAXES",
    "TOOLS",
    "Arguments",
    "Invocation",
    "LogError",
    "Options",
    "Syntax",
    "arrow_schema",
    "concat",
    "conform",
    "cpulists",
    "decode",
    "describe_commands",
    "empty",
    "mask_tables",
    "numbers",
    "parse_options",
    "read",
    "read_text",
    "stream_many",
    "to_frame",
]
