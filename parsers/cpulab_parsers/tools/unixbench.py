"""UnixBench: each test's result and index, and the overall index.

System Benchmarks Index Values               BASELINE       RESULT    INDEX
Execl Throughput                                 43.0       4735.8   1101.4
System Benchmarks Index Score                                        1825.8
"""

from cpulab_parsers.text.numbers import DECIMAL, WHOLE, decimal, has_decimals
from cpulab_parsers.tools.run import Run, pattern

_COPIES = pattern(rf"(?:\d+|[Uu]nknown) CPUs? in system; running ({WHOLE}) parallel cop")
_NAME = r"(\S++(?: ++\S++){0,12}?)\s++"
_MEASURED = pattern(rf"{_NAME}({DECIMAL}) ?[A-Za-z]+\s+\(\s*[\d.,]+ s(?:ecs)?, \d+ samples?\)")
_HEADING = pattern(r".{0,60}BASELINE\s+RESULT\s+INDEX$")
_ONE_DECIMAL = r"\d{1,15}[.,]\d"
_INDEXED = pattern(rf"{_NAME}(?:{_ONE_DECIMAL}|---)\s+({_ONE_DECIMAL})\s+({_ONE_DECIMAL}|---)$")
_SCORE = pattern(rf"(?:.{{0,40}} Index Score(?: \(Partial Only\))?|FINAL SCORE):?\s+({DECIMAL})$")

_USUAL_TESTS = (
    r"(?:Double-Precision Whetstone|(?:Execl|Pipe) Throughput|File Copy|Pipe-based Context"
    r"|Process Creation|Shell Scripts|System Call Overhead)"
)


class UnixBench(Run):
    """One pass, with one number of copies."""

    TOOL = "unixbench"
    START = (
        r"\w++ CPUs? in system; running \d"
        r"|.{0,60}(?:BASELINE\s++RESULT\s++INDEX$| Index Score[^\d]{1,99}\d)"
        r"|Dhrystone 2 using register variables\s++\d++[.,]\d"
        rf"|{_USUAL_TESTS}.{{0,40}}\s{_ONE_DECIMAL}"
        rf"(?:\s++{_ONE_DECIMAL}\s++{_ONE_DECIMAL}$|\s++(?:lp[sm]|KBps|MWIPS)\s++\(\d)"
    )
    RANK = 2
    PROGRAM = r"Run|ubench"
    RESEMBLES = pattern(r".{0,60}(?: Index Score\b|\s\d++[.,]\d\s++\d++[.,]\d\s+\S+$)")

    def begin(self) -> None:
        self.complete = False
        self.copies: int | None = None
        self.has_index = False
        self.unindexed: dict[str, tuple[int, float]] = {}  # each test is listed twice

    def feed(self, text: str) -> bool:
        if copies := _COPIES.match(text):
            if self.log.line > self.first_line:
                return False
            self.copies = int(copies[1])
        elif measured := _MEASURED.match(text):
            test = " ".join(measured[1].split())
            if test in self.unindexed or self.has_index:
                return False
            self.unindexed[test] = (self.log.line, decimal(measured[2]))
        elif indexed := _INDEXED.match(text):
            test = " ".join(indexed[1].split())
            if self.complete or self.repeats(test):
                return False
            self.has_index = True
            self.unindexed.pop(test, None)
            score = None if indexed[3] == "---" else decimal(indexed[3])
            self._add(self.log.line, test, decimal(indexed[2]), score)
        elif overall := _SCORE.match(text):
            if self.complete:
                return False
            if self.intact(text, has_decimals(text, 1)):
                self._add(self.log.line, "index", None, decimal(overall[1]))
                self.complete = True
        elif _HEADING.match(text):
            if self.complete and not self.unindexed:
                return False
            self.complete = False  # a pass has one table for each kind of test
        else:
            return False
        return True

    def _add(self, line: int, test: str, result: float | None, score: float | None) -> None:
        self.add("unixbench", line, self.copies, test, result, score)

    def close(self) -> None:
        if not self.has_index:
            for test, (line, result) in self.unindexed.items():
                self._add(line, test, result, None)
