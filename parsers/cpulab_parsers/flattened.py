"""Restore the lines of a listing that a web page ran together."""

import re

from cpulab_parsers.shell.prompts import BENCHMARKS
from cpulab_parsers.text.patterns import compiled
from cpulab_parsers.tools.lscpu_labels import label_pattern

# Such a page numbers the lines in a gutter, which ends up in front of the text.
_GUTTER = compiled(r"(?:\d{1,5} +){2,}+", re.ASCII)
_SHORTEST = 60  # characters in a listing without one
_RUN_TOGETHER = compiled(
    r"nanoseconds +STREAM|Performance counter stats for .{1,2000}?: +[\d<SCN]"
    r"|node \d+ free: .{3,20} node"
    r"|Architecture: +\S+ +(?:CPU|Byte)|Processor Information +Socket|stride=\d+ +\d+\.\d{5} "
    r"|total time: +\S+ +total number|%\).{0,60}\[ *\d+s ?\] th|Copy: [\d. ]{9,80}Scale:"
)
_DMIDECODE = (
    "Socket Designation|Type|Family|Manufacturer|ID|Signature|Version|Voltage|External Clock"
    "|Max Speed|Current Speed|Status|Upgrade|L[123] Cache Handle|Serial Number|Asset Tag"
    "|Part Number|Core Count|Core Enabled|Thread Count|Characteristics"
)
_SYSBENCH = (
    r"Number of threads|Primer? numbers limit|Maximum prime number checked in CPU test|CPU speed"
    r"|events per second|events/s \(eps\)|time elapsed|total time(?: taken by event execution)?"
    r"|total number of events|Latency \(ms\)|response time(?=: +min)|per-request statistics"
    r"|(?:General|SQL|OLTP test) statistics|Test execution summary|Threads fairness|Throughput"
    r"|min|avg|max|sum|approx\. +\d+ percentile|\d+th percentile|transactions|queries"
    r"|queries performed|deadlocks|read/write requests|ignored errors|Total operations"
    r"|Operations performed|block size|total size|operation|scope|Memory [a-z]+ (?:size|type)"
    r"|read, MiB/s|written, MiB/s|File operations|Extra file open flags|Number of IO requests"
    r"|(?:read|write|fsync)(?=: +IOPS=)"
)
_UNIXBENCH = (
    r"Dhrystone 2|Double-Precision Whetstone|Execl Throughput|File Copy \d|Pipe Throughput"
    r"|Pipe-based Context|Process Creation|Shell Scripts \(|System Call Overhead"
    r"|(?:System|[23]D Graphics) Benchmarks|[23]D graphics: |\d++ CPUs? in system|={8,}+"
)
# Where a line begins. Each match is passed over whole, so "Vendor ID:" hides dmidecode's "ID:".
_BEGINNINGS = (
    r"\[[\w.-]{1,64}@[^\]]{1,200}\](?: ?[#$] ?\S+)?|[\w.-]{1,64}@[\w.-]{1,64}:\S{0,200}[#$] \S+",
    # In a loop, `$i` is no prompt.
    rf"(?:# ?|\$ |\$(?=[./]|(?:{BENCHMARKS}|perf|openssl|time|sudo|for) ))"
    r"(?!nan|inf)[A-Za-z./]\S*+",
    r"\^C|//|(?<=: )(?:numactl|taskset) +-",
    r"(?:(?:core|CPU|cpu|node):? ?|(?<=done )|(?<=sec )|(?<=\.\d{3} ))"  # a loop's label
    r"\d++(?= +(?:STREAM2? (?:copy|fill) lat|\"stride=|sysbench \d|Performance counter))",
    r"STREAM2? [a-z]+ (?:latency|bandwidth):|Function +(?:Best )?Rate",
    r"STREAM [vV]ersion(?: \$Revision: \S++ \$)?",
    r"(?:Copy|Scale|Add|Triad):|Number of Threads|Array size =|This system uses|-{20,}+",
    r"\"stride=|\d++\.\d{5,6} +\d++\.\d{2,3}(?!\S)",
    r"(?:integer|u?int64|float|double) [a-z]+: +[\d.]++ nanoseconds",
    r"Performance counter stats for",
    r"(?:real|user|sys)\s++\d++m|[\d.]++user ",
    r"sysbench \d|Running (?:the test|memory speed test)|Threads started!|Initializing ",
    r"Report intermediate|Block size \d|[\d.]++[KMGT]i?[Bb] total file size|Read/Write ratio",
    # perf's -x and -j, and sysbench-tpcc's CSV
    r"[\d<SNC](?:\S|(?<=<not) ){0,200}?[,;]\d++[,;]\d++\.\d\d[,;]|\{(?=\"[\w-]++\" : )",
    rf"\[ *+\d++s ?\]|[\d.]++ Mi?B transferred|(?:{_SYSBENCH}):",
    r"available: \d|node \d++ (?:cpus|size|free):|node distances:|node(?= +\d++ +\d)|\d{1,4}:(?= )",
    r"N\d++ *+: |(?:active|anon|dirty|kernelpagesize_kB|mapmax|mapped) *+: ",
    r"[0-9a-f]{8,16} (?:default|bind|interleave|prefer|local)",
    rf"Handle 0x|Processor Information|(?:{_DMIDECODE}):",
    r"Doing |Forked child|Got: |OpenSSL \d|version: |built on: |The 'numbers'|type +\d++ b",
    r"options: ?bn|compiler: |CPUINFO: |\+(?:DT|H|[FR]\d?):",
    r"Vulnerability |Machine type:",
    _UNIXBENCH,
)
_BEGINNING = r"(?<!\S)(?:{labels}|" + "|".join(_BEGINNINGS) + ")"
# Where the page also collapsed the gaps between columns, three spaces were a blank line.
_ALIGNED = compiled(r"\S(?:  ){1,40}\S")
_ROW_END = compiled(  # of openssl, lat_mem_rd and perf's --table
    r"(\d bytes|\.\d\dk|^CPUINFO: \S++|^\d++\.\d{5} ++\d++\.\d{3}) ++(?=[A-Za-z])(?!per )"
    r"|(^# Final result:) "
)
_PERF_HEADING = compiled(r"(Performance counter stats for .*?(?:'|runs\)):)( .*)")
_GROUPS = r"(?:\d{1,3}(?: \d{3}(?!\d)){1,6}+)"  # as French writes thousands
_COUNT = rf"(?:(?:{_GROUPS}|\d)[\d.,']*+|<not (?:counted|supported)>)"
_PLACE = r"(?:CPU\d++|[SN]\d[-\w]*+(?: +\d++(?= +[\d<]))?)"
# A metric is passed over with its number, which would otherwise look like the next count.
_PERF_ROW = compiled(
    rf"(?<![^ ])(?:(?:TopdownL\d ++(?:\(\w++\) ++)?)?# *+(?:{_GROUPS}|\S)\S*+|"
    rf"(?:\d++\.\d{{9}} ++)?(?:{_PLACE} ++)?{_COUNT}(?: \+- \S++)? ++(?=[A-Za-z]))"
)
_PERF_INTERVAL = compiled(r"(?<![^ ])\d++\.\d{9}\s(?! *seconds)")
_PERF_END = compiled(r"(seconds (?:time elapsed(?: +\([^)]{1,20}\))?|user|sys)) ")


def restore_lines(text: str) -> list[str] | None:
    """Return the lines that were run together into `text`, or None if it is one line."""
    if len(text) < _SHORTEST and not text.startswith("1 2 "):
        return None
    gutter = _gutter_width(text)
    if not gutter and not _RUN_TOGETHER.search(text):
        return None
    beginning = compiled(_BEGINNING.replace("{labels}", label_pattern()), re.ASCII)
    lines = []
    for piece in _split_before(beginning, text[gutter:]):
        if heading := _PERF_HEADING.match(piece):
            lines.append(heading[1])
            for row in _split_before(_PERF_ROW, heading[2]):
                lines += _PERF_END.sub("\\1\n", row).split("\n")
        else:
            for row in _split_before(_PERF_INTERVAL, piece):
                lines += _ROW_END.sub("\\1\\2\n", row).split("\n")
    if not _ALIGNED.search(text):
        lines = [part for line in lines for part in line.split("   ")]
    return lines if gutter or len(lines) > 1 else None


def _gutter_width(text: str) -> int:
    """Return the width of the leading `1 2 3 …`, leaving a number that is not part of it."""
    numbers = _GUTTER.match(text)
    if not numbers or numbers[0].split(maxsplit=2)[:2] != ["1", "2"]:
        return 0
    width = 0
    for expected, number in enumerate(re.finditer(r"(\d+) +", numbers[0]), start=1):
        if number[1] != str(expected):
            break
        width = number.end()
    return width


def _split_before(pattern: re.Pattern[str], text: str) -> list[str]:
    starts = [0, *(match.start() for match in pattern.finditer(text) if match.start())]
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]
