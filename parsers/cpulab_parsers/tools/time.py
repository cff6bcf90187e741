"""The reports of `time`: bash, ksh, mksh, POSIX, zsh, csh, fish, BSD, BusyBox and GNU.

real    0m3.472s
181.66user 0.88system 3:12.14elapsed 95%CPU
"""

from typing import ClassVar

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals
from cpulab_parsers.tools.run import BINDING, REAL, REMARK, Log, Run, pattern

_CLOCK = rf"(?:\d{{1,9}}:){{0,2}}{DECIMAL}"
_SPAN = rf"(?:\d{{1,9}}h ?)?(?:\d{{1,9}}m ?)?{DECIMAL}s|\d{{1,9}}h \d\d?m"
_ONE_LINE = [
    pattern(
        expression.format(
            real=f"(?P<real_s>{_CLOCK})", user=f"(?P<user_s>{DECIMAL})", sys=f"(?P<sys_s>{DECIMAL})"
        )
    )
    for expression in (
        r"{user} ?user\s+{sys} ?system\s+{real} ?elapsed",
        r"{user}s\s+user\s+{sys}s\s+system\s+\d+%\s+cpu\s+{real}\s+total",
        r"{real}\s+real\s+{user}\s+user\s+{sys}\s+sys",
        r"{user}u\s+{sys}s\s+{real}\s+[\d.]+%",
    )
]
_KORN = pattern(  # mksh, as on Android, and OpenBSD's ksh
    rf"(?P<real_s>{_SPAN})\s+real\s+(?P<user_s>{_SPAN})\s+user\s+(?P<sys_s>{_SPAN})\s+system"
)
_FIELD = pattern(
    rf"(real|user|sys)\s+({_SPAN}|{_CLOCK}){REMARK}$"
    rf"|(User|System|Elapsed) (?:time \(seconds\)|\(wall clock\) time \([^)]*\)):\s*({_CLOCK})$"
)
_COLUMNS = {"real": "real_s", "user": "user_s", "sys": "sys_s"}
_COLUMNS |= {"Elapsed": "real_s", "User": "user_s", "System": "sys_s"}
_FISH = pattern(rf"(Executed in|usr time|sys time)\s++({DECIMAL}) (micros|millis|secs|mins)\b")
_FISH_UNITS = {"micros": 1e-6, "millis": 1e-3, "secs": 1, "mins": 60}
_COLUMNS |= {"Executed in": "real_s", "usr time": "user_s", "sys time": "sys_s"}
_PARTS = pattern(rf"({DECIMAL})([hms])")
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_ZSH = pattern(rf"(?<!\S){DECIMAL}s\s+user\s")


class Time(Run):
    """One report."""

    TOOL = "time"
    TABLES: ClassVar = {"time": {**BINDING, "real_s": REAL, "user_s": REAL, "sys_s": REAL}}
    START = (
        r"real\s++\d++(?:[hm] ?\d|[.,:]\d++(?:s|$|[.,:]))|User time \(seconds\):"
        r"|Executed in\s++\d++[.,]\d\d (?:micros|millis|secs|mins)"
        r"|Elapsed \(wall clock\)|(?:\d++m)?\d++\.\d++s\s++real\s++\d"
        r"|\d++[.,]\d++(?: ?user\s++\d|\s++real\s++\d|u\s++\d)|.*\stotal$"
    )
    GLUED_START = r"(?<![\d.])\d{1,9}\.\d\duser \d"
    PRINTS_TO = 2
    PROGRAM = r"time"
    RESEMBLES = pattern(r"(?:real|user|sys)\s+\d+[m.,]|Elapsed \(wall|System time \(seconds")

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        return not text.endswith("total") or bool(_ZSH.search(text))

    def begin(self) -> None:
        self.times: dict[str, float] = {}

    def feed(self, text: str) -> bool:
        if field := _FIELD.match(text):
            column, value = _COLUMNS[field[1] or field[3]], field[2] or field[4]
            if column in self.times:
                return False
            hours = value.count(":") == 2 and value[-3] == ":"
            if self.intact(text, value.endswith("s") or has_decimals(value, 2) or hours):
                self.times[column] = _seconds(value)
            return True
        if fish := _FISH.match(text):  # the first column is the sum of the other two
            if _COLUMNS[fish[1]] in self.times:
                return False
            self.times[_COLUMNS[fish[1]]] = round(decimal(fish[2]) * _FISH_UNITS[fish[3]], 9)
            return True
        if self.times:
            return False
        zsh = _ZSH.search(text)  # it begins with the command
        report = _KORN.match(text)
        for form in _ONE_LINE:
            report = report or form.match(text, zsh.start() if zsh else 0)
        if report:
            self.times = {name: _seconds(value) for name, value in report.groupdict().items()}
        return bool(report)

    def close(self) -> None:
        if self.times:
            self.add_named("time", self.first_line, self.times)
        self.elapsed_s = self.times.get("real_s")
        self.complete = len(self.times) == len(_SECONDS)


def _seconds(text: str) -> float:
    """Read 1m3.472s or 1:25:56."""
    if text[-1] in _SECONDS:
        total = sum(decimal(number) * _SECONDS[unit] for number, unit in _PARTS.findall(text))
    else:
        total = sum(decimal(part) * 60**place for place, part in enumerate(text.split(":")[::-1]))
    return round(total, 9)  # 180 + 12.14 should be 192.14 to the last bit
