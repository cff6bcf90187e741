"""A process's memory on each node: /proc/PID/numa_maps, or numa-maps-summary.pl's digest of it.

7f53a4000000 default anon=3 dirty=3 N0=3 kernelpagesize_kB=4
N0        :      5085548 ( 19.40 GB)
"""

from dataclasses import dataclass

from cpulab_parsers.text.numbers import DECIMAL, WHOLE, decimal
from cpulab_parsers.tools.run import Run, pattern

_ADDRESS = r"[0-9a-f]{8,16}"
_POLICY = r"\s+(?:default|bind|interleave|prefer|local|weighted interleave)\b"
_MAPPING = pattern(rf"({_ADDRESS}){_POLICY}")
# The rest of a mapping: a mail program wraps between words, and a terminal anywhere.
_WRAPPED = pattern(r"(?=[^=]*+=|heap|stack|huge)\S++(?:\s++(?:\w++=\S++|heap|stack|huge))*+$")
_NEXT_WORD = pattern(r"N\d++=|kernelpagesize_kB=")
_MAX_WORD = 40  # more than any count or page size
_PAGES = pattern(r"(?<!\S)N(\d{1,5})=(\d{1,12})(?!\S)")
_PAGE_SIZE = pattern(r"(?<!\S)kernelpagesize_kB=(\d{1,9})(?!\S)")
_SUMMARY = pattern(rf"N(\d{{1,5}})\s*:\s*({WHOLE})\s*\(\s*({DECIMAL})\s+GB\)")
_BASE_PAGES_KIB = ("4", "64", "2048", "1048576")  # none of them begins another size


@dataclass
class _Node:
    line: int
    pages: int = 0
    size_mib: float | None = 0.0


class NumaMaps(Run):
    """One process at one moment."""

    TOOL = "numa_maps"
    START = rf"{_ADDRESS}{_POLICY}|N\d++\s*+:\s*+\d++\s*+\("
    PROGRAM = r"numa[-_]maps.*"
    RESEMBLES = pattern(r"N\d+\s*:\s*\d|.*\bN\d++=\d")

    def begin(self) -> None:
        self.nodes: dict[int, _Node] = {}
        self.address: int | None = None
        self.counts: list[tuple[int, int, int]] = []  # the open mapping's line, node and pages
        self.last_word = ""  # of that mapping; the next line may hold its rest
        self.page_kib: int | None = None

    def feed(self, text: str) -> bool:
        if mapping := _MAPPING.match(text):
            return self._read_mapping(text, int(mapping[1], 16))
        if self._continues(text):
            apart = _NEXT_WORD.match(text) or (self.last_word[-1].isdigit() and text[0].isalpha())
            return self._read_counts(text, "" if apart else self.last_word)
        summary = _SUMMARY.match(text)
        if not summary or self.address is not None or int(summary[1]) in self.nodes:
            return False
        self.nodes[int(summary[1])] = _Node(
            self.log.line, int(summary[2]), decimal(summary[3]) * 1024
        )
        return True

    def _continues(self, text: str) -> bool:
        if not self.last_word or self.log.just_passed():
            return False
        if text.isdecimal():  # the end of a page size, or else a loop's label
            return (self.last_word + text).partition("kernelpagesize_kB=")[2] in _BASE_PAGES_KIB
        return self.page_kib is None and bool(_WRAPPED.match(text))

    def _read_mapping(self, text: str, address: int) -> bool:
        # Mappings are listed by address, so a lower one begins another listing.
        if bool(self.nodes) if self.address is None else address <= self.address:
            return False
        self.address = address
        self._add_mapping()
        return self._read_counts(text)

    def _read_counts(self, text: str, split_word: str = "") -> bool:
        text = split_word + text
        page_size = _PAGE_SIZE.search(text)
        if not self.intact(text, page_size is not None and page_size[1] in _BASE_PAGES_KIB):
            self.complete = False
            return True
        line = self.counts.pop()[0] if _PAGES.match(split_word) else self.log.line
        for node, pages in _PAGES.findall(text):
            self.counts.append((line, int(node), int(pages)))
            line = self.log.line
        self.last_word = text[-_MAX_WORD:].split()[-1]
        self.page_kib = int(page_size[1]) if page_size else None
        return True

    def _add_mapping(self) -> None:
        for line, number, pages in self.counts:
            node = self.nodes.setdefault(number, _Node(line))
            node.pages = min(node.pages + pages, 2**62)
            if self.page_kib and node.size_mib is not None:
                node.size_mib += pages * self.page_kib / 1024
            else:
                node.size_mib = None
        self.counts, self.page_kib = [], None

    def close(self) -> None:
        self._add_mapping()
        for number, node in self.nodes.items():
            self.add("numa_maps", node.line, number, node.pages, node.size_mib)
