"""`numactl -H`: the nodes, and the distances between them.

node 0 cpus: 0 1 2 3
node 0 size: 128854 MB
node distances:
node   0   1
  0:  10  21
"""

from typing import Any

from cpulab_parsers.shell import bindings
from cpulab_parsers.text import cpulists
from cpulab_parsers.tools.run import REMARK, Run, pattern

_ID = r"\d{1,5}"
_IDS = rf"(?:\s++{_ID}(?!\d))"
_AVAILABLE = pattern(rf"available:\s+({_ID}) nodes")
_CPUS = pattern(rf"node\s+({_ID})\s+cpus:({_IDS}*+){REMARK}$")
# As --cpu-compress prints them, with their count, and as SPEC's reports abridge them.
_CPU_RANGES = pattern(
    rf"node\s+({_ID})\s+cpus:\s*+(\d++[,-](?:[\d,-]|(?<=,) )++)(?:\s++\(\d++\))?$"
)
_WRAPPED = pattern(rf"{_ID}{_IDS}*+$")
_MEMORY = pattern(rf"node\s+({_ID})\s+(size|free):\s*(?:(\d{{1,18}})\s+MB|<not available>)")
_TITLE = "node distances:"
_COLUMNS = pattern(rf"node({_IDS}++)$")
_DISTANCES = pattern(rf"({_ID}):({_IDS}++){REMARK}$")
_LOCAL_DISTANCE = 10
_MAX_ID = 5


class Numactl(Run):
    """One machine."""

    TOOL = "numa_nodes"
    OTHER_TABLES = ("numa_distances",)
    START = (
        rf"available:\s+{_ID} nodes|node\s+{_ID}\s+(?:cpus|size|free):|{_TITLE}$"
        rf"|node\s+0{_IDS}++$"
    )
    PROGRAM = r"numactl"
    FATAL = (
        r"No NUMA available|numactl: |<\S{1,40}> is invalid|(?:sched_setaffinity|set_mempolicy): "
    )
    RESEMBLES = pattern(r"node\s+\d+\s+(?:cpus|size|free):|\d+:\s+\d+\s+\d")

    def begin(self) -> None:
        self.available: int | None = None
        self.nodes: dict[int, dict[str, Any]] = {}
        self.titled = False
        self.columns: list[int] = []
        self.measured: set[int] = set()
        self.wrapping: list[int] | None = None  # a list that a mail program may have wrapped
        self.pending: tuple[int, int, list[int]] | None = None  # line, node and distances

    def feed(self, text: str) -> bool:
        if self.wrapping is not None and _WRAPPED.match(text):
            return self._extend(text, text)
        self.wrapping = None
        if row := _DISTANCES.match(text):
            if int(row[1]) not in self.columns or int(row[1]) in self.measured:
                return False
            self._drop_short_row()
            self.wrapping = []
            self.pending = (self.log.line, int(row[1]), self.wrapping)
            return self._extend(text, row[2])
        if self.columns:
            return text[0].isdigit() and self.garbled(text)
        if columns := _COLUMNS.match(text):
            self.wrapping = self.columns
            return self._extend(text, columns[1])
        if self.titled:
            return False
        if text == _TITLE:
            self.titled = True
            return True
        return self._read_node(text)

    def _read_node(self, text: str) -> bool:
        if available := _AVAILABLE.match(text):
            if self.nodes or self.available is not None:
                return False
            self.available = int(available[1])
            return True
        match = _CPUS.match(text) or _MEMORY.match(text) or _CPU_RANGES.match(text)
        if not match:
            return self.garbled(text)
        node = self.nodes.setdefault(int(match[1]), {"line": self.log.line})
        field = match[2] if match.re is _MEMORY else "cpus"
        if field in node:
            return False
        if field != "cpus":
            node[field] = float(match[3]) if match[3] else None
            return True
        if match.re is _CPU_RANGES:
            listed = self.intact(text, text.endswith(")")) and bindings.as_list(
                match[2].replace(" ", "")
            )
            node["cpus"] = cpulists.parse(listed) if listed else ()
            return True
        self.wrapping = node["cpus"] = []
        return self._extend(text, match[2])

    def _extend(self, text: str, printed: str) -> bool:
        """Add to the CPUs, the columns or the row of distances that is being read."""
        numbers = self.wrapping if self.wrapping is not None else []
        line, node, distances = self.pending or (0, 0, [])
        # Ids ascend, so a smaller one at the end of a line is half of one that a terminal split.
        if numbers is not distances and len(numbers) > 1 and numbers[-1] <= numbers[-2]:
            printed = _rejoin(numbers, printed)
        numbers += map(int, printed.split())
        full = numbers is distances and len(distances) == len(self.columns)
        ends_local = full and node == self.columns[-1] and distances[-1] == _LOCAL_DISTANCE
        if not self.intact(text, ends_local):
            numbers.clear()
            self.pending = None
        elif full:
            for other, distance in zip(self.columns, distances, strict=True):
                self.add("numa_distances", line, node, other, distance)
            self.measured.add(node)
            self.wrapping = self.pending = None
        return True

    def _drop_short_row(self) -> None:
        if self.pending:
            line, node, distances = self.pending
            count = f"{len(distances)} distances for {len(self.columns)} nodes"
            self.warn("unreadable-line", f"node {node} has {count}", line)

    def close(self) -> None:
        self._drop_short_row()
        for number, node in self.nodes.items():
            cpus = cpulists.render(node.get("cpus", ())) or None
            self.add("numa_nodes", node["line"], number, cpus, node.get("size"), node.get("free"))
        all_nodes = len(self.nodes) >= (self.available or 0)
        all_distances = len(self.measured) >= max(len(self.columns), self.titled)
        self.complete = all_nodes and all_distances


def _rejoin(ids: list[int], printed: str) -> str:
    """Move the last id to the front of the next line, if that makes one which fits there."""
    first, *others = printed.split()
    joined = f"{ids[-1]}{first}"
    if len(joined) > _MAX_ID or int(joined) <= ids[-2]:
        return printed
    if others and int(others[0]) <= int(joined):
        return printed
    return f"{ids.pop()}{printed}"
