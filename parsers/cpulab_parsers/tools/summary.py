"""A base for tools that print one summary, whose lines come in a fixed order."""

import re
from typing import Any, ClassVar

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals, whole
from cpulab_parsers.tools.run import INTEGER, REAL, Run, pattern

NUMBER = rf"(?:{DECIMAL}(?:[eE][-+]\d\d)?+|-?+(?i:nan|inf))"


def form(template: str) -> re.Pattern[str]:
    """Compile a line's form, in which `<name>` is a number and a space is any gap."""
    spaced = template.replace(" ", r"\s*+")
    return pattern(re.sub(r"(?<!P)<(\w+)>", lambda name: f"(?P{name[0]}{NUMBER})", spaced))


def typed(printed: dict[str, str | None], columns: dict[str, str]) -> dict[str, Any]:
    """Convert what a form matched to its columns' types. A `nan` or `inf` becomes null."""
    values: dict[str, Any] = {}
    for name, text in printed.items():
        if text is None:
            continue
        if columns.get(name) == INTEGER:
            values[name] = whole(text)
        elif columns.get(name) == REAL:
            values[name] = decimal(text) if text[0].isdigit() else None
        else:
            values[name] = text
    return values


def ends_whole(match: re.Match[str], decimals: int = 2) -> bool:
    """Tell whether a line shows that its last value is whole: by what follows, or its decimals."""
    last = max((match.end(name) for name in match.re.groupindex), default=0)
    return match.string[last:] not in ("", ".", ",") or has_decimals(match.string, decimals)


class Summary(Run):
    """One run that gives one row. A line that comes out of order begins the next run."""

    LINES: ClassVar[tuple[re.Pattern[str], ...]]  # in order; their groups are named after columns
    RESULTS: ClassVar[tuple[str, ...]]  # there is a row if one of these columns was printed

    def begin(self) -> None:
        self.complete = False
        self.interleaves = True
        self.values: dict[str, Any] = {}
        self.position = -1  # in LINES, of the latest line
        self.result_line = 0

    def feed(self, text: str) -> bool:
        for position, line in enumerate(self.LINES):
            if match := line.match(text):
                if position <= self.position:
                    return False
                self.position = position
                if self.intact(text, ends_whole(match)):
                    self.take(match)
                return True
        return self.garbled(text)

    def take(self, match: re.Match[str]) -> None:
        """Keep the values of one of LINES."""
        printed = typed(match.groupdict(), self.TABLES[self.TOOL])
        self.values |= printed
        if any(column in printed for column in self.RESULTS):
            self.complete, self.interleaves = True, False
            self.result_line = self.log.line

    def close(self) -> None:
        if self.result_line:
            self.add_named(self.TOOL, self.result_line, self.values)
