"""lscpu's listings of logical CPUs: `-p`, `-e` and `-e -J`, with any choice of columns.

# CPU,Core,Socket,Node,,L1d,L1i,L2,L3          CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE
0,0,0,0,,0,0,0,0                                 0    0      0    0 0:0:0:0          yes
"""

from collections.abc import Sequence

from cpulab_parsers.text.numbers import DECIMAL, decimal, whole
from cpulab_parsers.tools.run import Log, Run, pattern

_COLUMNS = ("cpu", "core", "socket", "node")
_NAME = (
    r"(?:CPU|CORE|SOCKET|NODE|CLUSTER|BOOK|DRAWER|CACHE|L\d[di]?(?::L\d[di]?)*+|POLARIZATION"
    r"|ADDRESS|CONFIGURED|ONLINE|BOGOMIPS|MICROCODE|MODELNAME|SCALMHZ%|M(?:AXM|INM)?HZ)"
)
_MHZ = pattern(DECIMAL)
_ID = pattern(r"\d{0,18}|-")


class LscpuCpus(Run):
    """One machine."""

    TOOL = "lscpu_cpus"
    START = rf"(?:# (?i:{_NAME}(?:,++{_NAME})++),*+|{_NAME}(?:\s++{_NAME})++)$"
    PROGRAM = r"lscpu"

    names: Sequence[str] = ()  # of its columns

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        return any(column in text.lower() for column in _COLUMNS)

    def feed(self, text: str) -> bool:
        if not self.names:
            self.separator = "," if text.startswith("#") else None
            self.names = text.removeprefix("# ").lower().split(self.separator)
            return True
        cells = text.split(self.separator)
        named = dict(zip(self.names, cells, strict=False))
        ids = {name: cell for name, cell in named.items() if name in _COLUMNS}
        # An off-line CPU has fewer cells, and a model name makes more.
        is_aligned = len(cells) == len(self.names)
        is_row = is_aligned or (len(cells) > 1 and not self.log.just_passed())
        if not (is_row and text[0] in "0123456789,-" and all(map(_ID.fullmatch, ids.values()))):
            return False
        if self.log.cut:
            named.popitem()
        if self.intact(text, is_aligned and self.names[-1] not in _COLUMNS):
            self._add_cpu(self.log.line, named if is_aligned else ids)
        return True

    def _add_cpu(self, line: int, cells: dict[str, str]) -> None:
        # The caches may share a column, as in L1d:L1i:L2:L3.
        row: dict[str, float | None] = {
            name.partition(":")[0]: whole(cell.partition(":")[0]) for name, cell in cells.items()
        }
        if _MHZ.fullmatch(mhz := cells.get("maxmhz", "")):
            row["max_mhz"] = decimal(mhz)
        self.add_named("lscpu_cpus", line, row)


_JSON_TOKEN = pattern(r'"([^"]{1,40})"\s*+:\s*+(?:"([^"]*+)"|([\w.]++))|([}\]])')


class LscpuCpusJson(LscpuCpus):
    """One machine, from `lscpu -e -J`: a key a line, or in older versions a CPU a line."""

    START = r'(?:\{\s*+"cpus":\s*+\[\s*+)?\{?\s*+"(?:cpu|core|socket|node)":\s*+"?\d'

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        return any('"cpus"' in line for _, line in [*log.just_passed(), (0, text)])

    def begin(self) -> None:
        self.complete = False
        self.cells: dict[str, str] = {}
        self.cells_line = self.log.line
        for _, text in self.log.just_passed():  # columns that stand before the ids
            self.cells |= {key: a or b for key, a, b, _ in _JSON_TOKEN.findall(text) if key}

    def feed(self, text: str) -> bool:
        if self.complete or text[0] not in '{}"]':
            return False
        for key, quoted, bare, bracket in _JSON_TOKEN.findall(text):
            if key:
                self.cells_line = self.cells_line if self.cells else self.log.line
                self.cells[key.lower()] = quoted or bare
            elif self.cells:
                self._add_cpu(self.cells_line, self.cells)
                self.cells = {}
            self.complete |= bracket == "]"
        return True
