"""`numactl -H`: the nodes, and the distances between them.

node 0 cpus: 0 1 2 3
node 0 size: 128854 MB
node distances:
node   0   1
  0:  10  21
"""

from typing import ClassVar

from cpulab_parsers.shell import bindings
from cpulab_parsers.text import cpulists
from cpulab_parsers.tools.run import REMARK, pattern
from cpulab_parsers.tools.summary import Summary, Values

_NODE = r"(?P<node>\d{1,5})"
_IDS = r"(?:\s++\d{1,5}(?!\d))"
_WRAPPED = pattern(rf"\d{{1,5}}{_IDS}*+$")
_LISTS = ("ids", "columns", "distances")


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.split()]


class Numactl(Summary):
    """One machine."""

    TOOL = "numa_nodes"
    OTHER_TABLES = ("numa_distances",)
    START = rf"node\s+\d{{1,5}}\s+(?:cpus|size|free):|node\s+0{_IDS}++$"
    PROGRAM = r"numactl"
    FATAL = (
        r"No NUMA available|numactl: |<\S{1,40}> is invalid|(?:sched_setaffinity|set_mempolicy): "
    )
    RESEMBLES = r"node\s+\d+\s+(?:cpus|size|free):|\d+:\s+\d+\s+\d"
    LINES = (
        "^available: <available> nodes",
        (
            # Ranges are as --cpu-compress prints them, with a count, or as SPEC's reports do.
            rf"<listed=yes>node {_NODE} cpus:(?:(?P<ids>{_IDS}*+){REMARK}"
            r"| (?P<ranges>\d++[,-](?:[\d,-]|(?<=,)\s)++)(?:\s \(\d++\))?)$",
            f"<listed=yes>node {_NODE} size: (?:<size_mib> MB|<not available>)",
            f"<listed=yes>node {_NODE} free: (?:<free_mib> MB|<not available>)",
        ),
        "^<titled=yes>node distances:$",
        f"node(?P<columns>{_IDS}++)$",
        f"{_NODE}:(?P<distances>{_IDS}++){REMARK}$",
    )
    KEY, RESULTS = "node", ("listed",)
    READERS: ClassVar = dict.fromkeys(_LISTS, _numbers)

    def begin(self) -> None:
        super().begin()
        self.columns: list[int] = []
        self.wrapping: list[int] | None = None  # a list that may go on in the next line

    def is_whole(self, text: str) -> bool:
        """Only the last node's distance to itself is known to be 10, and not the start of 100."""
        return bool(self.columns) and text.startswith(f"{self.columns[-1]}:") and text[-3:] == " 10"

    def feed(self, text: str) -> bool:
        numbers, distances = self.wrapping, self.row.get("distances", ())
        if numbers is None or not _WRAPPED.match(text) or len(distances) >= len(self.columns) > 0:
            self.wrapping = None
            return super().feed(text)
        # Ids ascend, so a smaller one at the end of a line is half of one that a terminal split.
        if numbers is not distances and len(numbers) > 1 and numbers[-1] <= numbers[-2] < 10**5:
            text = f"{numbers.pop()}{text}"
        numbers += _numbers(text)
        if not self.intact(text):
            numbers.clear()
        return True

    def admits(self, values: Values) -> bool:
        return "distances" not in values or values["node"] in self.columns

    def take(self, values: Values, text: str) -> None:
        super().take(values, text)
        self.columns = values.get("columns", self.columns)
        self.wrapping = next((values[name] for name in _LISTS if name in values), None)

    def add_row(self, row: Values, line: int) -> None:
        listed = bindings.as_list(row.get("ranges", "").replace(" ", ""))
        cpus = cpulists.parse(listed) if listed else row.get("ids", ())
        super().add_row(row | {"node_cpus": cpulists.render(cpus) or None}, line)

    def close(self) -> None:
        super().close()
        measured = 0
        for node in self.columns:
            row = self.rows.get(node, {})
            distances, line = row.get("distances"), row.get("distances_line", 0)
            if distances and len(distances) == len(self.columns):
                measured += 1
                for other, distance in zip(self.columns, distances, strict=True):
                    self.add("numa_distances", line, node, other, distance)
            elif distances:
                count = f"{len(distances)} distances for {len(self.columns)} nodes"
                self.warn("unreadable-line", f"node {node} has {count}", line=line)
        all_nodes = len(self.rows) >= (self.values.get("available") or 0)
        self.complete = all_nodes and measured >= max(len(self.columns), "titled" in self.row)
