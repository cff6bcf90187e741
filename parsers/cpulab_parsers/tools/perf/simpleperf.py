"""Android's `simpleperf stat`, as text or with --csv.

Performance counter statistics:
   7912.440517(ms)  task-clock         # 1.977612 cpus used
    17,406,118,250  cpu-cycles         # 2.199842 GHz           (100%)
Total test time: 4.001007 seconds.
"""

from cpulab_parsers.tools.perf.report import PerfRun
from cpulab_parsers.tools.run import pattern

_HEADING = "Performance counter statistics"
_EVENT = r"(?P<event>[A-Za-z][\w:./-]*+)"
_CLOCK = r"\d{1,18}\.\d{1,9}(?=\(ms\))"
# --per-thread puts a name, a pid and a tid in front, and --per-core a CPU.
_ROW = pattern(
    r"(?:(?P<thread>\S.{0,30}?)\s++\d++\s++(?P<tid>\d++)\s++)??(?:(?P<cpu>\d{1,5})\s++)?"
    rf"(?P<value>{_CLOCK}|\d{{1,18}}+(?:,\d\d\d){{0,6}}+)(?P<unit>\(ms\))?\s++{_EVENT}\s*+"
    r"(?:#.*?)?(?:\((?P<running_pct>\d{1,3})%\))?(?:\s*+\(generated\))?$"
)
_CSV_ROW = pattern(
    r"(?:(?P<thread>[^,]{1,30}+),\d++,(?P<tid>\d++),)??(?:(?P<cpu>\d{1,5}),)?"
    rf"(?P<value>{_CLOCK}|\d{{1,18}})(?P<unit>\(ms\))?,{_EVENT},"
    r".*?(?:\((?P<running_pct>\d{1,3})%\),?)?$"
)
_TOTAL = pattern(r"Total test time(?:: |,)(\d{1,18}\.\d++)[ ,]seconds")


class Simpleperf(PerfRun):
    """One report."""

    FLAVOR = "simpleperf"
    START = GLUED_START = rf"{_HEADING}[:,]$"
    PROGRAM = r"simpleperf\w*"
    PRINTS_TO = 1
    RESEMBLES = r"\d[\d,.]*+(?:\(ms\))?\s\s++[A-Za-z]|Total test time"

    complete = False

    def feed(self, text: str) -> bool:
        if self.complete or (self.headed and text.startswith(_HEADING)):
            return False
        if total := _TOTAL.match(text):
            self.summary |= {"elapsed_s": float(total[1]), "elapsed_line": self.log.line}
            self.complete = True
        elif row := _ROW.match(text) or _CSV_ROW.match(text):
            if row.end("event") < len(text) or self.event_is_whole(text, row["event"]):
                self._add_reading(row.groupdict())
        elif text.startswith(_HEADING):
            self.headed = True
        else:
            return (text.startswith("#") and " event_name" in text) or self.garbled(text)
        return True

    def _add_reading(self, printed: dict[str, str]) -> None:
        places = [f"{printed['thread']}-{printed['tid']}"] if printed["tid"] else []
        places += [f"CPU{printed['cpu']}"] if printed["cpu"] else []
        printed |= {"value": printed["value"].replace(",", ""), "unit": printed["unit"] and "msec"}
        self.add_reading(printed | {"location": " ".join(places)})
