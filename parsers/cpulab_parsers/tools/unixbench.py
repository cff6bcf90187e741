"""UnixBench: each test's result and index, and the overall index.

System Benchmarks Index Values               BASELINE       RESULT    INDEX
Execl Throughput                                 43.0       4735.8   1101.4
System Benchmarks Index Score                                        1825.8
"""

from cpulab_parsers.tools.summary import Summary, Values

_TEST = r"(?P<test>\S++(?:\s++\S++){0,12}?)\s++"
_ONE_DECIMAL = r"\d{1,15}[.,]\d"
_USUAL_TESTS = (
    r"(?:Double-Precision Whetstone|(?:Execl|Pipe) Throughput|File Copy|Pipe-based Context"
    r"|Process Creation|Shell Scripts|System Call Overhead)"
)


class UnixBench(Summary):
    """One pass, with one number of copies. It lists its tests twice, then with their indices."""

    TOOL = "unixbench"
    START = (
        r".{0,60} Index Score[^\d]{1,99}\d|Dhrystone 2 using register variables\s++\d++[.,]\d"
        rf"|{_USUAL_TESTS}.{{0,40}}\s{_ONE_DECIMAL}"
        rf"(?:\s++{_ONE_DECIMAL}\s++{_ONE_DECIMAL}$|\s++(?:lp[sm]|KBps|MWIPS)\s++\(\d)"
    )
    RANK = 2
    PROGRAM = r"Run|ubench"
    RESEMBLES = r".{0,60}(?: Index Score\b|\s\d++[.,]\d\s++\d++[.,]\d\s+\S+$)"
    LINES = (
        r"^\w++\sCPUs? in system; running <copies> parallel cop",
        rf"{_TEST}<result> [A-Za-z]+\s \( [\d.,]+ s(?:ecs)?, \d+ samples?\)",
        (
            rf"{_TEST}(?:{_ONE_DECIMAL}|---)\s (?P<result>{_ONE_DECIMAL})"
            rf"\s (?P<score>{_ONE_DECIMAL}|---)$",
            r"<overall=yes>(?P<test>.{0,40} Index Score(?: \(Partial Only\))?|FINAL SCORE):?"
            r"\s <score>$",
        ),
    )
    ANYWHERE = (r"^<heading=yes>.{0,60}BASELINE\s RESULT\s INDEX$",)
    KEY, RESULTS = "test", ("score", "result")
    WHOLE_END = r"[.,]\d$|---$"

    def admits(self, values: Values) -> bool:
        if "overall" not in self.row or "heading" in self.row:
            return True
        # A pass has one table for each kind of test.
        return "heading" in values and any("score" not in row for row in self.rows.values())

    def take(self, values: Values, text: str) -> None:
        if "score" in values:  # in place of the test's first listing
            self.rows.pop(values["test"], None)
        super().take(values, text)

    def close(self) -> None:
        self.complete = "overall" in self.row and "heading" not in self.row
        if any("score" in row and "result" in row for row in self.rows.values()):
            self.rows = {test: row for test, row in self.rows.items() if "score" in row}
        super().close()

    def add_row(self, row: Values, line: int) -> None:
        super().add_row(row | {"test": "index"} if "overall" in row else row, line)
