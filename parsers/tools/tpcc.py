"""The result of a TPC-C driver: tpcc-mysql or BenchmarkSQL.

<TpmC>
                 81439.102 TpmC
15:50:23,229 [Thread-0] INFO   jTPCC : Term-00, Measured tpmC (NewOrders) = 154.44
"""

from typing import ClassVar

from parsers import commands
from parsers.numbers import DECIMAL, WHOLE, decimal, has_decimals, whole
from parsers.run import BINDING, INTEGER, REAL, Run, pattern

_BANNER = pattern(r"TPC-C Load Generator|BenchmarkSQL v\d")
_WAREHOUSES = pattern(rf"(?:^\[warehouse\]:\s*|(?:Term-00|main), +warehouses=)({WHOLE})")
_RESULT = pattern(
    rf"^({DECIMAL})\s+TpmC|Measured tpmC(?: \(NewOrders\))?\s*=\s*({DECIMAL})(?![.,\d])"
)


class Tpcc(Run):
    """One measurement, from the driver's banner to its tpmC."""

    TOOL = "tpcc"
    TABLES: ClassVar = {"tpcc": {**BINDING, "tpmc": REAL, "warehouses": INTEGER}}
    START = (
        r"\*\*\* .{0,20}TPC-C Load Generator|\[warehouse\]:|<TpmC>|\d++[.,]\d++\s++TpmC"
        r"|(?:.{0,200}Term-00, ++)?Measured tpmC|.{0,200}Term-00, ++(?:warehouses=|BenchmarkSQL v)"
    )
    PROGRAM = r"tpcc_start|runBenchmark\.sh"
    FATAL = r".{0,60}(?:ERROR|FATAL) +jTPCC :|error at |\d{4}, \w{5}, "
    RESEMBLES = pattern(r".{0,200}Measured tpmC|\S+\s+TpmC$")

    def begin(self) -> None:
        self.complete = False
        self.interleaves = True
        self.warehouses: int | None = None

    def feed(self, text: str) -> bool:
        if self.complete:
            return False
        if result := _RESULT.search(text):
            if self.intact(
                text, result.end() < len(text) or bool(result[1]) or has_decimals(text, 2)
            ):
                warehouses = self.warehouses or whole(commands.option(self.arguments or (), "-w"))
                self.add("tpcc", self.log.line, decimal(result[1] or result[2]), warehouses)
                self.complete, self.interleaves = True, False
            return True
        if setting := _WAREHOUSES.search(text):
            if self.warehouses is not None:
                return False
            self.warehouses = int(setting[1]) if self.intact(text) else None
            return True
        if _BANNER.search(text):
            return self.log.line == self.first_line
        return text == "<TpmC>"
