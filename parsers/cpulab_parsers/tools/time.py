"""The reports of `time`: bash, ksh, mksh, POSIX, zsh, csh, fish, BSD, BusyBox and GNU.

real    0m3.472s
181.66user 0.88system 3:12.14elapsed 95%CPU
"""

from cpulab_parsers.text.numbers import DECIMAL
from cpulab_parsers.tools.run import REMARK
from cpulab_parsers.tools.summary import Summary, Values

_CLOCK = rf"(?:\d{{1,9}}:){{0,2}}{DECIMAL}"
_SPAN = rf"(?:\d{{1,9}}h\s?)?(?:\d{{1,9}}m\s?)?{DECIMAL}s|\d{{1,9}}h\s\d\d?m"
_IN_WORDS = rf"{DECIMAL}\s(?:micros|millis|secs|mins)\b"
_LINES = (
    rf"real\s (?P<real_s>{_SPAN}|{_CLOCK}){REMARK}$",
    rf"user\s (?P<user_s>{_SPAN}|{_CLOCK}){REMARK}$",
    rf"sys\s (?P<sys_s>{_SPAN}|{_CLOCK}){REMARK}$",
    r"User time \(seconds\): <user_s>$",
    r"System time \(seconds\): <sys_s>$",
    rf"Elapsed \(wall clock\) time \([^)]*+\): (?P<real_s>{_CLOCK})$",
    f"^Executed in (?P<real_s>{_IN_WORDS})",  # fish, whose first column is the sum of the other two
    f"usr time (?P<user_s>{_IN_WORDS})",
    f"sys time (?P<sys_s>{_IN_WORDS})",
    f"(?P<real_s>{_SPAN}) real (?P<user_s>{_SPAN}) user (?P<sys_s>{_SPAN}) system",
    f"<user_s> user <sys_s> system (?P<real_s>{_CLOCK}) elapsed",
    rf"(?:.*?\s)??<user_s>s user <sys_s>s system \d++% cpu (?P<real_s>{_CLOCK}) total",
    f"(?P<real_s>{_CLOCK}) real <user_s> user <sys_s> sys",
    rf"<user_s>u <sys_s>s (?P<real_s>{_CLOCK})\s [\d.]++%",
)


class Time(Summary):
    """One report."""

    TOOL = "time"
    START = (
        r"real\s++\d++(?:[hm] ?\d|[.,:]\d++(?:s|$|[.,:]))|User time \(seconds\):"
        r"|Elapsed \(wall clock\)|(?:\d++m)?\d++\.\d++s\s++real\s++\d"
        r"|\d++[.,]\d++(?: ?user\s++\d|\s++real\s++\d|u\s++\d)"
        rf"|(?=.*\stotal$)(?:.*?\s)??{DECIMAL}s\s+user\s"
    )
    GLUED_START = r"(?<![\d.])\d{1,9}\.\d\duser \d"
    PRINTS_TO = 2
    IS_TIMER = True
    PROGRAM = r"time"
    RESEMBLES = r"(?:real|user|sys)\s+\d+[m.,]|Elapsed \(wall|System time \(seconds"
    LINES = (_LINES,)
    RESULTS = ("real_s", "user_s", "sys_s")
    WHOLE_END = r"(?:s|[.,]\d\d++|:\d\d:\d\d)$"

    def admits(self, values: Values) -> bool:
        return self.values.keys().isdisjoint(values)

    def add_row(self, row: Values, line: int) -> None:
        self.elapsed_s, self.complete = row.get("real_s"), row.keys() >= set(self.RESULTS)
        super().add_row(row, self.first_line)
