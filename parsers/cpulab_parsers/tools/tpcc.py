"""The result of a TPC-C driver: tpcc-mysql, BenchmarkSQL, HammerDB or go-tpc.

<TpmC>
                 81439.102 TpmC
15:50:23,229 [Thread-0] INFO   jTPCC : Term-00, Measured tpmC (NewOrders) = 154.44
Vuser 1:TEST RESULT : System achieved 318440 NOPM from 732915 PostgreSQL TPM
tpmC: 21430.4, tpmTotal: 47611.9, efficiency: 1666.4%
"""

import re
from typing import ClassVar

from cpulab_parsers.shell.options import SYNTAXES
from cpulab_parsers.text.numbers import DECIMAL, decimal
from cpulab_parsers.tools.run import pattern
from cpulab_parsers.tools.summary import Summary, form

_LOGGED = r"(?:.{0,200}?(?:Term-00|main),\s )"  # what BenchmarkSQL puts before a setting
_GO_COUNT = pattern(r"\[Summary\] [A-Z_]+?(_ERR)? - Takes\(s\): [\d.]++, Count: (\d{1,15}),")
_JAVA_NUMBER = rf"{DECIMAL}(?:E\d)?+(?![.,\dE])"
# Java writes ten million as 1.0E7, so decimals after a single digit prove nothing.
_ENDS_WHOLE = pattern(r"(?:TpmC|\d\d[.,]\d\d++|E\d)$")


class Tpcc(Summary):
    """One measurement of tpcc-mysql or BenchmarkSQL, from the driver's banner to its tpmC."""

    TOOL = "tpcc"
    START = (
        r"\*\*\* .{0,20}TPC-C (?:Load Generator|Data Loader)|\[warehouse\]:|<TpmC>"
        r"|\d++[.,]\d++\s++TpmC|Measured tpmC|Overall NOPM:"
        r"|.{0,200}, ++(?:Measured tpmC|Overall NOPM:)"
        r"|.{0,200}(?:Term-00|main), ++(?:warehouses=|BenchmarkSQL v\d)"
    )
    RANK = 2
    PROGRAM = r"tpcc_start|runBenchmark\.sh"
    SYNTAX = SYNTAXES["tpcc_start"]
    # A lock wait that timed out (1205) and a deadlock (1213) are routine: the driver tries again.
    FATAL = r".{0,60}(?:ERROR|FATAL) +jTPCC :|error at |(?!1205|1213)\d{4}, \w{5}, "
    RESEMBLES = pattern(r".{0,200}(?:Measured tpmC|Overall NOPM:)|\S+\s+TpmC$")
    _TPMC = "[<]TpmC>"
    LINES = (
        form(r".{0,200}?(?:TPC-C (?:Load Generator|(?P<loads>Data) Loader)|BenchmarkSQL v\d)"),
        (
            form(rf"(?:\[server\]: |{_LOGGED}conn=)(?P<server>\S++)"),
            form(rf"(?:\[warehouse\]: |{_LOGGED}warehouses=)<warehouses>"),
            form(rf"(?:\[connection\]: |{_LOGGED}terminals=)<clients>"),
            form("TPCC Data (?P<loads>Load) Started"),
            form(r"\[0\] sc:<on_time> lt:<late> rt:\d++ fl:<failed> avg_rt"),  # of new orders
            form(f"{_TPMC}$"),
        ),
        form(rf"(?:{_TPMC} )?<tpmc>\s (?P<mysql>TpmC)"),
        form(rf".{{0,200}}?Measured tpmC(?: \(NewOrders\))? = (?P<tpmc>{_JAVA_NUMBER})"),
        form(r".{0,200}?Overall NOPM: (?P<nopm>\d{1,15}+(?:[.,'’\s]\d{3}){0,4}+)(?![.,\d])"),
    )
    READERS: ClassVar = {
        **dict.fromkeys(("on_time", "late"), decimal),
        "nopm": lambda grouped: float(re.sub(r"\D", "", grouped)),  # of BenchmarkSQL 6
    }
    RESULTS = ("tpmc", "nopm")

    def admits(self, match: re.Match[str]) -> bool:
        # tpcc_load echoes the same settings, and measures nothing.
        is_result = "tpmc" in match.string.lower() or "NOPM" in match.string
        return not (self.complete or (is_result and "loads" in self.values))

    def is_whole(self, match: re.Match[str]) -> bool:
        rest = match.string[match.end() :]
        return "(" in rest if "NOPM" in match[0] else bool(rest or _ENDS_WHOLE.search(match[0]))

    def close(self) -> None:
        values = self.values
        values.setdefault("tpmc", values.get("nopm"))
        values["driver"] = "tpcc-mysql" if "mysql" in values else "benchmarksql"
        for column in ("warehouses", "clients"):
            values.setdefault(column, self.options.whole(column))
        if "server" in values:
            # A JDBC address may have a password before its @, or among its properties.
            address = re.split("[?;]", values["server"])[0].rpartition("@")[2]
            values["server"] = self.log.quote(address)
        if "failed" in values:
            values["transactions"] = round(values["on_time"] + values["late"])
        self.complete |= "loads" in values
        super().close()


class HammerDB(Summary):
    """One timed TPROC-C test. NOPM counts new orders a minute, as tpmC does; TPM does not."""

    TOOL = "tpcc"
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
    START = (
        r"\[(?:Current|Summary)\] [A-Z_]++ - Takes|tpmC: \d++\.\d(?:, (?:tpmTotal|efficiency)|$)"
        r'|\| *+TPMC *+\| *+TPMTOTAL |\[\{"efficiency":"[^"]{1,20}","tpmC":|Finished: \d++ OLTP'
    )
    PROGRAM = r"go-tpc|tiup(?:-bench)?"
    SYNTAX = SYNTAXES["go-tpc"]
    RESEMBLES = pattern(r"tpmC: ")
    LINES = (
        form("Finished: <clients> OLTP workers, <analytical_clients> OLAP workers"),
        form(r"\[Summary\] NEW_ORDER - Takes(?:.{1,300}? 99th\(ms\): <latency_p99_ms>,)?"),
        form(r"\| TPMC \| TPMTOTAL"),  # --output table
        form(r'(?:tpmC:|\|(?=[^|]++\|[^|]++\|[^|%]++%)|\[\{"efficiency":"[^"]++","tpmC":") <tpmc>'),
    )
    RESULTS = ("tpmc",)

    def feed(self, text: str) -> bool:
        if text.startswith("[Current]"):
            return self.position < 0
        is_other_kind = text.startswith("[Summary]") and "NEW_ORDER " not in text
        if not (super().feed(text) or (is_other_kind and not self.complete)):
            return False
        if count := _GO_COUNT.match(text):
            column = "failed" if count[1] else "transactions"
            self.values[column] = min(self.values.get(column, 0) + int(count[2]), 2**62)
        return True

    def close(self) -> None:
        self.values |= {"driver": "go-tpc", "warehouses": self.options.whole("warehouses")}
        self.values.setdefault("clients", self.options.whole("threads"))
        super().close()
