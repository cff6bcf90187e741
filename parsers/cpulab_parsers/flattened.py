"""Restore the lines of output that a web page ran together."""

import re

from cpulab_parsers.shell.prompts import BENCHMARKS
from cpulab_parsers.text.patterns import compiled, read_patterns
from cpulab_parsers.tools.lscpu_labels import label_pattern

# Such a page numbers the lines in a gutter, which ends up in front of the text.
_GUTTER = compiled(r"(?:\d{1,5} +){2,}+", re.ASCII)
_SHORTEST = 60  # characters in such a line without a gutter
_DECLARED = read_patterns(__package__, "flattened.toml")
_RUN_TOGETHER = compiled("|".join(_DECLARED["signs"]))
_BEGINNINGS = "|".join(_DECLARED["beginnings"]).replace("{BENCHMARKS}", BENCHMARKS)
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
    beginning = compiled(rf"(?<!\S)(?:{label_pattern()}|{_BEGINNINGS})", re.ASCII)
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
