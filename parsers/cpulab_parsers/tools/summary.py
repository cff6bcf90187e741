"""A declarative base for tools that print labelled values."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, NamedTuple

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals, whole
from cpulab_parsers.tools.run import Run, pattern
from cpulab_parsers.tools.schemas import OWN_COLUMNS

NUMBER = rf"(?:{DECIMAL}(?:[eE][-+]\d\d)?+|-?+(?i:nan|inf))"

Form = re.Pattern[str]
Lines = tuple[Form | tuple[Form, ...], ...]
Readers = dict[str, Callable[[str], Any]]


def form(template: str, number: Callable[[str], str] = lambda column: NUMBER) -> Form:
    """Return a line's form, in which `<name>` is a number and a space is any gap."""
    spaced = template.replace(" ", r"\s*+")
    return pattern(re.sub(r"(?<!P)<(\w+)>", lambda name: f"(?P{name[0]}{number(name[1])})", spaced))


def typed(match: re.Match[str], table: str) -> dict[str, Any]:
    """Return what a form matched, in the types of a table's columns."""
    readers, printed = _readers(table), match.groupdict().items()
    return {name: readers.get(name, str)(text) for name, text in printed if text is not None}


@cache
def _readers(table: str) -> Readers:
    """Return how to read each of a table's numbers. A `nan` or `inf` becomes null."""
    by_dtype: Readers = {
        "Int64": whole,
        "float64": lambda text: decimal(text) if text[0].isdigit() else None,
    }
    return {name: by_dtype.get(dtype, str) for name, dtype in OWN_COLUMNS[table].items()}


def ends_whole(match: re.Match[str], decimals: int = 2) -> bool:
    """Tell whether a line shows that its last value is whole: by what follows, or its decimals."""
    last = max([0, *map(match.end, match.re.groupindex)])
    return match.string[last:] not in ("", ".", ",") or has_decimals(match.string, decimals)


class _Compiled(NamedTuple):
    any_form: Form  # all of LINES in one expression, each followed by an empty group
    forms: dict[str | None, tuple[int, Form]]  # by that group, with their positions in LINES
    readers: Readers
    line_columns: dict[str, str]  # `x_line` under `x`


class Summary(Run):
    """A run that is read by a list of forms. One that comes again, or late, begins the next run.

    It gives one row, or with KEY one for each name, which also holds the values of the other
    lines. A column `x_line` gets the number of the line that held `x`.
    """

    LINES: ClassVar[Lines]  # in order, but any order within a tuple; groups are named after columns
    RESULTS: ClassVar[tuple[str, ...]]  # there is a row if one of these columns was printed
    KEY: ClassVar[str] = ""  # the group that names a row; its forms match once for each name
    ORDERED: ClassVar[bool] = True  # False if all of LINES may come in any order
    READERS: ClassVar[Readers] = {}  # for groups that have units
    DECIMALS: ClassVar[int] = 2  # so many show that the value at the end of a cut log is whole

    @classmethod
    @cache
    def _compile(cls) -> _Compiled:
        """Return what `feed` needs of the declarations. Only a tool that is met pays for this."""
        forms: dict[str | None, tuple[int, Form]] = {}
        for position, lines in enumerate(cls.LINES):
            for line in lines if isinstance(lines, tuple) else (lines,):
                forms[f"_{len(forms)}"] = position, line
        bare = {key: re.sub(r"\(\?P<\w+>", "(?:", line.pattern) for key, (_, line) in forms.items()}
        any_form = pattern("|".join(f"(?:{line})(?P<{key}>)" for key, line in bare.items()))
        cited = {name[:-5]: name for name in OWN_COLUMNS[cls.TOOL] if name.endswith("_line")}
        return _Compiled(any_form, forms, _readers(cls.TOOL) | cls.READERS, cited)

    def begin(self) -> None:
        self.complete = False
        self.interleaves = True
        self._compiled = self._compile()
        self.values: dict[str, Any] = {}
        self.named: dict[str, dict[str, Any]] = {}  # the values of each KEY
        self.result_lines: dict[str, int] = {}  # by KEY, or under "" without one
        self.position = -1  # in LINES, of the latest line

    def feed(self, text: str) -> bool:
        found = self._compiled.any_form.match(text)
        if not found:
            return self.garbled(text)
        position, line = self._compiled.forms[found.lastgroup]
        match = line.match(text)
        assert match
        name = self.KEY and self.name_in(match)
        is_late = position < self.position and self.ORDERED and not name
        if is_late or not self.admits(match) or self.repeats((found.lastgroup, name)):
            return False
        self.position = position
        if not self.log.cut or self.intact(text, self.is_whole(match)):
            self.take(match, name)
        return True

    def has_form(self, text: str) -> bool:
        """Tell whether a line matches one of LINES."""
        return bool(self._compiled.any_form.match(text))

    def admits(self, match: re.Match[str]) -> bool:
        """Tell whether one of LINES is this run's, where its place alone does not settle that."""
        return True

    def is_whole(self, match: re.Match[str]) -> bool:
        """Tell whether one of LINES shows that nothing was cut from its last value."""
        return ends_whole(match, self.DECIMALS)

    def take(self, match: re.Match[str], name: str = "") -> None:
        """Keep the values of one of LINES, in the row of this name or else for the whole run."""
        row = self.named.setdefault(name, {}) if name else self.values
        readers, line_columns = self._compiled.readers, self._compiled.line_columns
        for column, text in match.groupdict().items():
            if text is None:
                continue
            row[column] = readers.get(column, str)(text)
            if column in line_columns:
                row[line_columns[column]] = self.log.line
            if column in self.RESULTS:
                self.complete, self.interleaves = True, False
                self.result_lines[name] = self.log.line
        if name:
            row[self.KEY] = name

    def close(self) -> None:
        for name, line in self.result_lines.items():
            self.add_named(self.TOOL, line, self.values | self.named.get(name, {}))

    def name_in(self, match: re.Match[str]) -> str:
        """Return the name of the row that one of LINES belongs to; "" if it is the whole run's."""
        return " ".join((match.groupdict().get(self.KEY) or "").split())
