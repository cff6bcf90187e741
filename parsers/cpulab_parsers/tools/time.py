"""The reports of `time`: bash, ksh, mksh, POSIX, zsh, csh, fish, BSD, BusyBox and GNU.

real    0m3.472s
181.66user 0.88system 3:12.14elapsed 95%CPU
"""

import re
from typing import ClassVar

from cpulab_parsers.text.numbers import DECIMAL, duration
from cpulab_parsers.tools.run import REMARK, pattern
from cpulab_parsers.tools.summary import Summary, form

_TIMES = ("real_s", "user_s", "sys_s")
_CLOCK = rf"(?:\d{{1,9}}:){{0,2}}{DECIMAL}"
_SPAN = rf"(?:\d{{1,9}}h\s?)?(?:\d{{1,9}}m\s?)?{DECIMAL}s|\d{{1,9}}h\s\d\d?m"


class Time(Summary):
    """One report."""

    TOOL = "time"
    START = (
        r"real\s++\d++(?:[hm] ?\d|[.,:]\d++(?:s|$|[.,:]))|User time \(seconds\):"
        r"|Executed in\s++\d++[.,]\d\d (?:micros|millis|secs|mins)"
        r"|Elapsed \(wall clock\)|(?:\d++m)?\d++\.\d++s\s++real\s++\d"
        r"|\d++[.,]\d++(?: ?user\s++\d|\s++real\s++\d|u\s++\d)"
        rf"|(?=.*\stotal$)(?:.*?\s)??{DECIMAL}s\s+user\s"
    )
    GLUED_START = r"(?<![\d.])\d{1,9}\.\d\duser \d"
    PRINTS_TO = 2
    IS_TIMER = True
    PROGRAM = r"time"
    RESEMBLES = pattern(r"(?:real|user|sys)\s+\d+[m.,]|Elapsed \(wall|System time \(seconds")
    LINES = (
        *(form(rf"{name[:-2]}\s (?P<{name}>{_SPAN}|{_CLOCK}){REMARK}$") for name in _TIMES),
        form(r"User time \(seconds\): <user_s>$"),
        form(r"System time \(seconds\): <sys_s>$"),
        form(rf"Elapsed \(wall clock\) time \([^)]*+\): (?P<real_s>{_CLOCK})$"),
        *(  # fish, whose first column is the sum of the other two
            form(rf"{label} (?P<{name}>{DECIMAL}\s(?:micros|millis|secs|mins))\b")
            for label, name in zip(("Executed in", "usr time", "sys time"), _TIMES, strict=True)
        ),
        form(f"(?P<real_s>{_SPAN}) real (?P<user_s>{_SPAN}) user (?P<sys_s>{_SPAN}) system"),
        form(f"<user_s> user <sys_s> system (?P<real_s>{_CLOCK}) elapsed"),
        form(rf"(?:.*?\s)??<user_s>s user <sys_s>s system \d++% cpu (?P<real_s>{_CLOCK}) total"),
        form(f"(?P<real_s>{_CLOCK}) real <user_s> user <sys_s> sys"),
        form(rf"<user_s>u <sys_s>s (?P<real_s>{_CLOCK})\s [\d.]++%"),
    )
    ORDERED = False
    READERS: ClassVar = dict.fromkeys(_TIMES, duration)
    RESULTS = _TIMES

    def admits(self, match: re.Match[str]) -> bool:
        return self.values.keys().isdisjoint(match.re.groupindex)

    def is_whole(self, match: re.Match[str]) -> bool:
        has_hours = match.string[-6::3] == "::"
        return match.string.endswith("s") or has_hours or super().is_whole(match)

    def close(self) -> None:
        if self.values:
            self.add_named("time", self.first_line, self.values)
        self.elapsed_s = self.values.get("real_s")
        self.complete = self.values.keys() >= set(_TIMES)
