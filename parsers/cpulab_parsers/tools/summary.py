"""A declarative base for tools that print labelled values."""

import re
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals, whole
from cpulab_parsers.tools.run import INTEGER, REAL, Run, pattern

NUMBER = rf"(?:{DECIMAL}(?:[eE][-+]\d\d)?+|-?+(?i:nan|inf))"

Form = re.Pattern[str]
Lines = tuple[Form | tuple[Form, ...], ...]
_Index = tuple[Form, dict[str | None, tuple[int, Form]]]

_INDEXES: dict[type, _Index] = {}  # each is compiled when its tool is first met


def form(template: str) -> Form:
    """Return a line's form, in which `<name>` is a number and a space is any gap."""
    spaced = template.replace(" ", r"\s*+")
    return pattern(re.sub(r"(?<!P)<(\w+)>", lambda name: f"(?P{name[0]}{NUMBER})", spaced))


def typed(
    printed: Mapping[str, str | None],
    columns: Mapping[str, str],
    readers: Mapping[str, Callable[[str], Any]] = MappingProxyType({}),
) -> dict[str, Any]:
    """Return what a form matched, in its columns' types. A `nan` or `inf` becomes null."""
    values: dict[str, Any] = {}
    for name, text in printed.items():
        if text is None:
            continue
        if name in readers:
            values[name] = readers[name](text)
        elif columns.get(name) == INTEGER:
            values[name] = whole(text)
        elif columns.get(name) == REAL:
            values[name] = decimal(text) if text[0].isdigit() else None
        else:
            values[name] = text
    return values


def ends_whole(match: re.Match[str], decimals: int = 2) -> bool:
    """Tell whether a line shows that its last value is whole: by what follows, or its decimals."""
    last = max([0, *map(match.end, match.re.groupindex)])
    return match.string[last:] not in ("", ".", ",") or has_decimals(match.string, decimals)


class Summary(Run):
    """A run that is read by a list of forms. One that comes again, or late, begins the next run.

    It gives one row, or with KEY one for each name, which also holds the values of the other
    lines. A column `x_line` gets the number of the line that held `x`.
    """

    LINES: ClassVar[Lines]  # in order, but any order within a tuple; groups are named after columns
    RESULTS: ClassVar[tuple[str, ...]]  # there is a row if one of these columns was printed
    KEY: ClassVar[str] = ""  # the group that names a row; its forms match once for each name
    ORDERED: ClassVar[bool] = True  # False if all of LINES may come in any order
    READERS: ClassVar[dict[str, Callable[[str], Any]]] = {}  # for groups that have units
    DECIMALS: ClassVar[int] = 2  # so many show that the value at the end of a cut log is whole

    def begin(self) -> None:
        self.complete = False
        self.interleaves = True
        self.values: dict[str, Any] = {}
        self.named: dict[str, dict[str, Any]] = {}  # the values of each KEY
        self.result_lines: dict[str, int] = {}  # by KEY, or under "" without one
        self.position = -1  # in LINES, of the latest line

    def feed(self, text: str) -> bool:
        found = self.form_of(text)
        if not found:
            return self.garbled(text)
        position, line = found
        match = line.match(text)
        assert match
        name = self.KEY and self.name_in(match)
        is_late = self.ORDERED and not name and position < self.position
        if is_late or not self.admits(match) or self.repeats((id(line), name)):
            return False
        self.position = position
        if not self.log.cut or self.intact(text, self.is_whole(match)):
            self.take(match)
        return True

    def form_of(self, text: str) -> tuple[int, Form] | None:
        """Return the first of LINES that a line matches, after its position."""
        tool = type(self)
        any_form, forms = _INDEXES.get(tool) or _INDEXES.setdefault(tool, _index(tool.LINES))
        found = any_form.match(text)
        return forms[found.lastgroup] if found else None

    def admits(self, match: re.Match[str]) -> bool:
        """Tell whether one of LINES is this run's, where its place alone does not settle that."""
        return True

    def is_whole(self, match: re.Match[str]) -> bool:
        """Tell whether one of LINES shows that nothing was cut from its last value."""
        return ends_whole(match, self.DECIMALS)

    def take(self, match: re.Match[str]) -> None:
        """Keep the values of one of LINES."""
        columns = self.TABLES[self.TOOL]
        printed = typed(match.groupdict(), columns, self.READERS)
        name = self.KEY and self.name_in(match)
        row = self.named.setdefault(name, {}) if name else self.values
        row |= printed
        for column in printed:
            if column + "_line" in columns:
                row[column + "_line"] = self.log.line
        if name:
            row[self.KEY] = name
        if not printed.keys().isdisjoint(self.RESULTS):
            self.complete, self.interleaves = True, False
            self.result_lines[name] = self.log.line

    def close(self) -> None:
        for name, line in self.result_lines.items():
            self.add_named(self.TOOL, line, self.values | self.named.get(name, {}))

    def name_in(self, match: re.Match[str]) -> str:
        """Return the name of the row that one of LINES belongs to; "" if it is the whole run's."""
        return " ".join((match.groupdict().get(self.KEY) or "").split())


def _index(stages: Lines) -> _Index:
    """Return one expression for all of a tool's forms, and the position and form of each group."""
    placed = [
        (position, line)
        for position, lines in enumerate(stages)
        for line in (lines if isinstance(lines, tuple) else (lines,))
    ]
    forms: dict[str | None, tuple[int, Form]] = {f"_{n}": pair for n, pair in enumerate(placed)}
    unnamed = {key: re.sub(r"\(\?P<\w+>", "(?:", line.pattern) for key, (_, line) in forms.items()}
    return pattern("|".join(f"(?:{line})(?P<{key}>)" for key, line in unnamed.items())), forms
