"""A process's memory on each node: /proc/PID/numa_maps, or numa-maps-summary.pl's digest of it.

7f53a4000000 default anon=3 dirty=3 N0=3 kernelpagesize_kB=4
N0        :      5085548 ( 19.40 GB)
"""

from math import isnan, nan

from cpulab_parsers.tools.run import Run, pattern
from cpulab_parsers.tools.summary import Summary, bounded

# The rest of a mapping: a mail program wraps between words, and a terminal anywhere.
_WRAPPED = pattern(r"(?=[^=]*+=|heap|stack|huge)\S++(?:\s++(?:\w++=\S++|heap|stack|huge))*+$")
_NEXT_WORD = pattern(r"N\d++=|kernelpagesize_kB=")
_PAGES = pattern(r"(?<!\S)N(\d{1,5})=(\d{1,12})(?!\S)")
_PAGE_SIZE = pattern(r"(?<!\S)kernelpagesize_kB=(\d{1,9})(?!\S)")
_BASE_PAGE = pattern(r"kernelpagesize_kB=(?:4|64|2048|1048576)$")  # none begins another size
_MAX_MAPPING = 20_000  # characters


class NumaMaps(Run):
    """One process at one moment."""

    TOOL = "numa_maps"
    START = r"[0-9a-f]{8,16}\s+(?:default|bind|interleave|prefer|local|weighted interleave)\b"
    PROGRAM = r"numa[-_]maps.*"
    RESEMBLES = r".*\bN\d++=\d"

    def begin(self) -> None:
        self.nodes: dict[int, tuple[int, int, float]] = {}  # the first line, pages and MiB of each
        self.address = -1
        self.mapping, self.mapping_line = "", 0  # the latest, which the next line may continue

    def feed(self, text: str) -> bool:
        if pattern(self.START).match(text):
            address = int(text.split()[0], 16)
            if address <= self.address:  # mappings are listed by address
                return False
            self._add_mapping()
            self.address, self.mapping, self.mapping_line = address, text, self.log.line
        elif self._continues(text):
            is_apart = _NEXT_WORD.match(text) or (self.mapping[-1].isdigit() and text[0].isalpha())
            self.mapping += f" {text}" if is_apart else text
        else:
            return False
        if self.log.cut and not self.intact(text, bool(_BASE_PAGE.search(self.mapping))):
            self.mapping, self.complete = "", False
        return True

    def _continues(self, text: str) -> bool:
        if not 0 < len(self.mapping) < _MAX_MAPPING or self.log.just_passed():
            return False
        if text.isdecimal():  # the end of a page size, or else a loop's label
            return bool(_BASE_PAGE.search(self.mapping + text))
        return not _PAGE_SIZE.search(self.mapping) and bool(_WRAPPED.match(text))

    def _add_mapping(self) -> None:
        page_size = _PAGE_SIZE.search(self.mapping)
        page_mib = int(page_size[1]) / 1024 if page_size else nan
        for node, added in _PAGES.findall(self.mapping):
            line, pages, mib = self.nodes.get(int(node), (self.mapping_line, 0, 0))
            self.nodes[int(node)] = line, pages + int(added), mib + int(added) * page_mib

    def close(self) -> None:
        self._add_mapping()
        for node, (line, pages, mib) in self.nodes.items():
            self.add("numa_maps", line, node, bounded(pages), None if isnan(mib) else mib)


class NumaMapsDigest(Summary):
    """One line for each node."""

    TOOL = "numa_maps"
    START = r"N\d++\s*+:\s*+\d++\s*+\("
    PROGRAM = NumaMaps.PROGRAM
    RESEMBLES = r"N\d+\s*:\s*\d"
    LINES = (r"N<node> : <pages> \( (?P<size_mib>[\d.,]++\sGB)\)",)
    KEY, RESULTS = "node", ("pages",)
