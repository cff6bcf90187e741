"""The result of a TPC-C driver: tpcc-mysql, BenchmarkSQL, HammerDB or go-tpc.

<TpmC>
                 81439.102 TpmC
15:50:23,229 [Thread-0] INFO   jTPCC : Term-00, Measured tpmC (NewOrders) = 154.44
Vuser 1:TEST RESULT : System achieved 318440 NOPM from 732915 PostgreSQL TPM
tpmC: 21430.4, tpmTotal: 47611.9, efficiency: 1666.4%
"""

import re
from typing import ClassVar

from cpulab_parsers.text.numbers import DECIMAL
from cpulab_parsers.tools.run import pattern
from cpulab_parsers.tools.summary import Summary, Values, bounded

_LOGGED = r"(?:.{0,200}?(?:Term-00|main),\s )"  # what BenchmarkSQL puts before a setting
_JAVA_NUMBER = rf"{DECIMAL}(?:E\d)?+(?![.,\dE])"
_GROUPED = r"\d{1,15}+(?:[.,'’\s]\d{3}){0,4}+(?=\s++\(|$)"
_GO_COUNT = pattern(r"\[Summary\] [A-Z_]+?(_ERR)? - Takes\(s\): [\d.]++, Count: (\d{1,15}),")


class Tpcc(Summary):
    """One measurement of tpcc-mysql or BenchmarkSQL, from the driver's banner to its tpmC."""

    TOOL = "tpcc"
    START = (
        r"\*\*\* .{0,20}TPC-C (?:Load Generator|Data Loader)|\[warehouse\]:|<TpmC>"
        r"|\d++[.,]\d++\s++TpmC|(?:.{0,200}, ++)?(?:Measured tpmC|Overall NOPM:)"
        r"|.{0,200}(?:Term-00|main), ++(?:warehouses=|BenchmarkSQL v\d)"
    )
    RANK = 2
    PROGRAM = r"tpcc_start|runBenchmark\.sh"
    # A lock wait that timed out (1205) and a deadlock (1213) are routine: the driver tries again.
    FATAL = r".{0,60}(?:ERROR|FATAL) +jTPCC :|error at |(?!1205|1213)\d{4}, \w{5}, "
    RESEMBLES = r".{0,200}(?:Measured tpmC|Overall NOPM:)|\S+\s+TpmC$"
    LINES = (
        r".{0,200}?(?:TPC-C (?:Load Generator|<loads=yes>Data Loader)|BenchmarkSQL v\d)",
        (
            rf"(?:\[server\]: |{_LOGGED}conn=)(?P<server>\S++)",
            rf"(?:\[warehouse\]: |{_LOGGED}warehouses=)<warehouses>",
            rf"(?:\[connection\]: |{_LOGGED}terminals=)<clients>",
            "<loads=yes>TPCC Data Load Started",
            r"\[0\] sc:<on_time> lt:<late> rt:\d++ fl:<failed> avg_rt",  # of new orders
            "[<]TpmC>$",
        ),
        r"<driver=tpcc-mysql>(?:[<]TpmC> )?<tpmc>\s TpmC",
        rf".{{0,200}}?Measured tpmC(?: \(NewOrders\))? = (?P<tpmc>{_JAVA_NUMBER})",
        f".{{0,200}}?Overall NOPM: (?P<nopm>{_GROUPED})",  # of BenchmarkSQL 6
    )
    RESULTS = ("tpmc", "nopm")
    OPTIONS: ClassVar = {"warehouses": "warehouses", "clients": "clients"}
    READERS: ClassVar = {"nopm": lambda grouped: float(re.sub(r"\D", "", grouped))}
    # Java writes ten million as 1.0E7, so decimals after a single digit prove nothing.
    WHOLE_END = r"= (?:\d\d++[.,]\d\d++|.*E\d)$"

    def admits(self, values: Values) -> bool:
        # tpcc_load echoes the same settings, and measures nothing.
        is_result = "tpmc" in values or "nopm" in values
        return not (self.complete or (is_result and "loads" in self.values))

    def close(self) -> None:
        super().close()
        self.complete |= "loads" in self.values

    def add_row(self, row: Values, line: int) -> None:
        row.setdefault("tpmc", row.get("nopm"))
        row.setdefault("driver", "benchmarksql")
        if "server" in row:
            # A JDBC address may have a password before its @, or among its properties.
            row["server"] = self.log.quote(re.split("[?;]", row["server"])[0].rpartition("@")[2])
        if "failed" in row:
            row["transactions"] = bounded((row["on_time"] or 0) + (row["late"] or 0))
        super().add_row(row, line)


class HammerDB(Summary):
    """One timed TPROC-C test. NOPM counts new orders a minute, as tpmC does; TPM does not."""

    TOOL = "tpcc"
    _USER = r"(?:Vuser \d++:)?"
    START = rf"{_USER}TEST RESULT : System achieved \d"
    PROGRAM = r"hammerdbcli(?:\.bat)?"
    FATAL = r"Vuser \d++:FINISHED FAILED"
    RESEMBLES = rf"{_USER}TEST RESULT"
    LINES = (
        f"^{_USER}Beginning rampup time",
        f"^{_USER}<clients> (?:Active )?Virtual Users configured",
        rf"<driver=hammerdb>{_USER}TEST RESULT : System achieved "
        r"(?:\d++ (?P<database>.{1,30}?) TPM at )?"  # before 4.0, TPM came first
        r"<tpmc> NOPM(?: from \d++ (?P<database>.{1,30}?) TPM)?",
    )
    RESULTS = ("tpmc",)


class GoTpc(Summary):
    """One run of go-tpc, which `tiup bench tpcc` also starts."""

    TOOL = "tpcc"
    START = (
        r"\[(?:Current|Summary)\] [A-Z_]++ - Takes|tpmC: \d++\.\d(?:, (?:tpmTotal|efficiency)|$)"
        r'|\[\{"efficiency":"[^"]{1,20}","tpmC":'
    )
    PROGRAM = r"go-tpc|tiup(?:-bench)?"
    RESEMBLES = r"tpmC: "
    LINES = (
        "^Finished: <clients> OLTP workers, <analytical_clients> OLAP workers",
        r"\[Summary\] NEW_ORDER - Takes(?:.{1,300}? 99th\(ms\): <latency_p99_ms>,)?",
        r"^\| TPMC \| TPMTOTAL",  # --output table
        r'(?:tpmC:|\|(?=[^|]++\|[^|]++\|[^|%]++%)|\[\{"efficiency":"[^"]++","tpmC":") <tpmc>'
        "<driver=go-tpc>",
    )
    ANYWHERE = (r"<current=yes>\[Current\]", r"\[Summary\]")
    OPTIONS: ClassVar = {"warehouses": "warehouses", "clients": "threads"}
    RESULTS = ("tpmc",)

    def admits(self, values: Values) -> bool:
        return self.position < 0 if "current" in values else not self.complete

    def take(self, values: Values, text: str) -> None:
        super().take(values, text)
        if count := _GO_COUNT.match(text):
            column = "failed" if count[1] else "transactions"
            self.values[column] = bounded(self.values.get(column, 0) + int(count[2]))
