"""The result of a TPC-C driver: tpcc-mysql, BenchmarkSQL, HammerDB or go-tpc.

<TpmC>
                 81439.102 TpmC
15:50:23,229 [Thread-0] INFO   jTPCC : Term-00, Measured tpmC (NewOrders) = 154.44
Vuser 1:TEST RESULT : System achieved 318440 NOPM from 732915 PostgreSQL TPM
tpmC: 21430.4, tpmTotal: 47611.9, efficiency: 1666.4%
"""

import re
from typing import ClassVar

from cpulab_parsers.shell import commands
from cpulab_parsers.text.numbers import DECIMAL, WHOLE, decimal, whole
from cpulab_parsers.tools.run import BINDING, INTEGER, REAL, TEXT, Log, Run, pattern
from cpulab_parsers.tools.summary import Summary, form

_BANNER = pattern(r"TPC-C (?:Load Generator|Data Loader)|BenchmarkSQL v\d")
_LOADER = pattern(r"TPC-C Data Loader|TPCC Data Load Started")
_WAREHOUSES = pattern(rf"(?:^\[warehouse\]:\s*|(?:Term-00|main), +warehouses=)({WHOLE})")
_CLIENTS = pattern(rf"(?:^\[connection\]:\s*|(?:Term-00|main), +terminals=)({WHOLE})")
_RESULT = pattern(
    rf"^(?:<TpmC>\s*+)?(?P<mysql>{DECIMAL})\s+TpmC"
    rf"|Measured tpmC(?: \(NewOrders\))?\s*=\s*(?P<java>{DECIMAL}(?:E\d)?+)(?![.,\dE])"
    r"|Overall NOPM:\s*+(?P<grouped>\d{1,15}+(?:[.,'’ ]\d{3}){0,4}+)(?![.,\d])"  # BenchmarkSQL 6
)
# Java writes ten million as 1.0E7, so decimals after a single digit prove nothing.
_ENDS_WHOLE = pattern(r"(?:TpmC|\d\d[.,]\d\d++|E\d)$")


class Tpcc(Run):
    """One measurement, from the driver's banner to its tpmC."""

    TOOL = "tpcc"
    TABLES: ClassVar = {
        "tpcc": {
            **BINDING,
            "tpmc": REAL,
            "warehouses": INTEGER,
            "driver": TEXT,
            "database": TEXT,
            "clients": INTEGER,
            "latency_p99_ms": REAL,
        }
    }
    START = (
        r"\*\*\* .{0,20}TPC-C (?:Load Generator|Data Loader)|\[warehouse\]:|<TpmC>"
        r"|\d++[.,]\d++\s++TpmC|Measured tpmC|Overall NOPM:"
        r"|.{0,200}, ++(?:Measured tpmC|Overall NOPM:|warehouses=|BenchmarkSQL v\d)"
    )
    RANK = 2
    PROGRAM = r"tpcc_start|runBenchmark\.sh"
    # A lock wait that timed out (1205) and a deadlock (1213) are routine: the driver tries again.
    FATAL = r".{0,60}(?:ERROR|FATAL) +jTPCC :|error at |(?!1205|1213)\d{4}, \w{5}, "
    RESEMBLES = pattern(r".{0,200}(?:Measured tpmC|Overall NOPM:)|\S+\s+TpmC$")

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        # Anybody may write "..., warehouses=", or name the driver in a sentence.
        is_setting = "warehouses=" in text or "BenchmarkSQL v" in text
        return not is_setting or "Term-00, " in text or "main, " in text

    def begin(self) -> None:
        self.complete = False
        self.interleaves = True
        self.loading = False  # tpcc_load echoes the same settings, and measures nothing
        self.warehouses: int | None = None
        self.clients = whole(commands.option(self.arguments or (), "-c"))

    def feed(self, text: str) -> bool:
        if self.complete:
            return False
        if result := _RESULT.search(text):
            if self.loading:
                return False
            if self.intact(text, _is_whole(result)):
                warehouses = self.warehouses or whole(commands.option(self.arguments or (), "-w"))
                driver = "tpcc-mysql" if result["mysql"] else "benchmarksql"
                row = (_tpmc(result), warehouses, driver, None, self.clients, None)
                self.add("tpcc", self.log.line, *row)
                self.complete, self.interleaves = True, False
            return True
        if setting := _WAREHOUSES.search(text):
            if self.warehouses is not None:
                return False
            self.warehouses = int(setting[1]) if self.intact(text) else None
            return True
        if setting := _CLIENTS.search(text):
            self.clients = int(setting[1]) if self.intact(text) else None
            return True
        if _BANNER.search(text) and self.log.line > self.first_line:
            return False
        if _LOADER.search(text):
            self.loading = True
            return True
        return bool(_BANNER.search(text)) or (text == "<TpmC>" and not self.loading)

    def close(self) -> None:
        self.complete |= self.loading


class HammerDB(Summary):
    """One timed TPROC-C test. NOPM counts new orders a minute, as tpmC does; TPM does not."""

    TOOL = "tpcc"
    TABLES = Tpcc.TABLES
    _USER = r"(?:Vuser \d++:)?"
    START = (
        rf"{_USER}(?:Beginning rampup time|\d++ (?:Active )?Virtual Users configured"
        r"|TEST RESULT : System achieved \d)"
    )
    PROGRAM = r"hammerdbcli(?:\.bat)?"
    FATAL = r"Vuser \d++:FINISHED FAILED"
    RESEMBLES = pattern(rf"{_USER}TEST RESULT")
    LINES = (
        form(f"{_USER}Beginning rampup time"),
        form(f"{_USER}<clients> (?:Active )?Virtual Users configured"),
        form(
            rf"{_USER}TEST RESULT : System achieved (?:\d++ (?P<old>.{{1,30}}?) TPM at )?"
            r"<tpmc> NOPM(?: from \d++ (?P<database>.{1,30}?) TPM)?"
        ),
    )
    RESULTS = ("tpmc",)

    def close(self) -> None:
        self.values.setdefault("database", self.values.get("old"))  # before 4.0, TPM came first
        self.values["driver"] = "hammerdb"
        super().close()


class GoTpc(Summary):
    """One run of go-tpc, which `tiup bench tpcc` also starts."""

    TOOL = "tpcc"
    TABLES = Tpcc.TABLES
    START = (
        r"\[(?:Current|Summary)\] [A-Z_]++ - Takes|tpmC: \d++\.\d(?:, (?:tpmTotal|efficiency)|$)"
        r'|\| *+TPMC *+\| *+TPMTOTAL |\[\{"efficiency":"[^"]{1,20}","tpmC":'
    )
    PROGRAM = r"go-tpc|tiup(?:-bench)?"
    RESEMBLES = pattern(r"tpmC: ")
    LINES = (
        form(r"\[Summary\] NEW_ORDER - Takes(?:.{1,300}? 99th\(ms\): <latency_p99_ms>,)?"),
        form(r"\| TPMC \| TPMTOTAL"),  # --output table
        form(r'(?:tpmC:|\|(?=[^|]++\|[^|]++\|[^|%]++%)|\[\{"efficiency":"[^"]++","tpmC":") <tpmc>'),
    )
    RESULTS = ("tpmc",)

    def feed(self, text: str) -> bool:
        if text.startswith("[Current]"):
            return self.position < 0
        return super().feed(text) or (
            text.startswith("[Summary]") and "NEW_ORDER " not in text and not self.complete
        )

    def close(self) -> None:
        arguments = self.arguments or ()
        self.values |= {
            "driver": "go-tpc",
            "warehouses": whole(commands.option(arguments, "--warehouses")),
            "clients": whole(commands.option(arguments, "-T", "--threads")),
        }
        super().close()


def _tpmc(result: re.Match[str]) -> float:
    if result["grouped"]:
        return float("".join(filter(str.isdigit, result["grouped"])))
    return decimal(result["mysql"] or result["java"])


def _is_whole(result: re.Match[str]) -> bool:
    """Tell whether a result's line shows that nothing was cut from the number."""
    rest = result.string[result.end() :]
    return "(" in rest if result["grouped"] else bool(rest or _ENDS_WHOLE.search(result[0]))
