"""A declarative base for grammars, which list the lines that their tool prints.

Each line is a template: a regular expression in which

    a space          is any gap, or none
    <name>           is a number for the column of that name; between commas, it has no comma
    (?P<name>...)    is any other value: text, or a time or size with its unit
    <name=text>      matches nothing, and gives the column this value; `yes` is true
    a leading ^      marks a line that may be a run's first
"""

import re
from collections.abc import Callable
from functools import cache, partial
from operator import eq
from typing import Any, ClassVar, NamedTuple

from cpulab_parsers.text import numbers
from cpulab_parsers.tools.run import Run, pattern
from cpulab_parsers.tools.schemas import OWN_COLUMNS

NUMBER = rf"(?:{numbers.DECIMAL}(?:[eE][-+]\d\d)?+|-?+(?i:nan|inf(?:inity)?))"
_CSV_NUMBER = r"\d{1,18}+(?:\.\d++)?+(?:e[-+]\d\d)?+"
_FIELD = re.compile(r"(\(\?P)?<(\w+)(?:=([\w-]+))?>")
_ANYWHERE, _INTERVAL, _IGNORED = -1, -2, -3  # in place of a form's position

Lines = tuple[str | tuple[str, ...], ...]  # in order, but in any order within an inner tuple
Values = dict[str, Any]
Reader = Callable[[str], Any]


class Form(NamedTuple):
    """A compiled template."""

    pattern: re.Pattern[str]
    fields: list[tuple[str, Reader]]  # the name and the reader of each group
    position: int

    def read(self, match: re.Match[str]) -> Values:
        """Return the values of a line that it matched."""
        groups = zip(self.fields, match.groups(), strict=True)
        return {name: read(text) for (name, read), text in groups if text is not None}


class Forms(NamedTuple):
    """A grammar's compiled templates."""

    any_form: re.Pattern[str]  # those inside a run, with an empty group after each
    inside: list[Form]
    above: list[Form]

    def form_of(self, text: str) -> Form | None:
        """Return the first form that a line inside a run matches."""
        marker = self.any_form.match(text)
        return self.inside[marker.lastindex - 1] if marker and marker.lastindex else None


class Summary(Run):
    """A run that is read by its templates. A line that comes again, or late, begins the next run.

    It gives one row, or with KEY one for each name. A line's values go to the row that was named
    last, and those above the first name to all rows. A column keeps its first value, and a column
    `x_line` gets the number of the line that held `x`.
    """

    SETTINGS: ClassVar[Lines] = ()  # what the tool prints before it does its work
    INTERVALS: ClassVar[tuple[str, ...]] = ()  # then, each a row of BULK_TABLE
    LINES: ClassVar[Lines] = ()  # and then
    ANYWHERE: ClassVar[tuple[str, ...]] = ()  # lines that may come at any point, and often
    IGNORED: ClassVar[tuple[str, ...]] = ()  # give no value, but other grammars might take them
    ABOVE: ClassVar[tuple[str, ...]] = ()  # lines before a run's first that give it defaults
    LOOK_BACK: ClassVar[int] = 30  # how far above it those may stand
    RESULTS: ClassVar[tuple[str, ...]] = ()  # a row needs one of these, and cites the first it has
    KEY: ClassVar[str] = ""  # the value that names a row
    READERS: ClassVar[dict[str, Reader]] = {}  # of text, where its column does not say how
    OPTIONS: ClassVar[dict[str, str]] = {}  # the option for each column that the output may lack
    WHOLE_END: ClassVar[str] = r"\d[.,]\d\d++$"  # shows that a cut log's last value is whole

    def __init_subclass__(cls) -> None:
        """Add the lines that are marked with ^ to any START that the class declares."""
        super().__init_subclass__()
        cls.SETTINGS_START = "|".join(_starts(cls.SETTINGS))
        marked = _starts((*cls.SETTINGS, *cls.LINES, *cls.ANYWHERE, *cls.IGNORED))
        cls.START = "|".join(filter(None, [*marked, vars(cls).get("START")]))

    @classmethod
    @cache
    def _compile(cls) -> Forms:
        placed = [(template, _INTERVAL) for template in cls.INTERVALS]
        for position, lines in enumerate((*cls.SETTINGS, (), *cls.LINES)):
            placed += [(template, position) for template in _flatten((lines,))]
        placed += [(template, _ANYWHERE) for template in cls.ANYWHERE]
        placed += [(template, _IGNORED) for template in cls.IGNORED]
        any_form = "|".join(f"(?:{_expression(template, '(?:')})()" for template, _ in placed)
        above = [cls._form(template, _ANYWHERE) for template in cls.ABOVE]
        return Forms(pattern(any_form), [cls._form(*line) for line in placed], above)

    @classmethod
    def _form(cls, template: str, position: int) -> Form:
        fields = []
        for is_text, name, constant in _FIELD.findall(template):
            read = cls._reader(name, is_number=not (is_text or constant))
            fields.append((name, partial(_constant, read(constant)) if constant else read))
        return Form(pattern(_expression(template)), fields, position)

    @classmethod
    @cache
    def _reader(cls, column: str, is_number: bool) -> Reader:
        """Return how to read a field, by its column's type and the unit that ends its name."""
        tables = [OWN_COLUMNS[table] for table in (cls.TOOL, *cls.OTHER_TABLES)]
        dtype = next((table[column] for table in tables if column in table), "")
        if is_number:
            return numbers.whole if dtype == "Int64" else _number
        usual = _BY_UNIT.get(column.rpartition("_")[2]) or _BY_TYPE.get(dtype, _words)
        return cls.READERS.get(column, usual)

    def begin(self) -> None:
        self.complete = False  # until it has a result
        self.interleaves = True
        self.position = -1  # among SETTINGS and LINES, of the latest line
        self.name: Any = None  # of the latest row
        self.rows: dict[Any, Values] = {}
        self.row: Values = {}  # the one that takes the next values
        self.values = self.row  # of all rows
        self.defaults: Values = {}
        self._forms = self._compile()
        for _, text in self.log.just_passed(self.LOOK_BACK):
            for form in self._forms.above:
                if match := form.pattern.match(text):
                    self.defaults |= form.read(match)
                    if "invalid" in self.defaults:
                        self.fail("invalid", self.log.quote(text))

    @classmethod
    def spans_in(cls, text: str) -> dict[str, tuple[int, int]]:
        """Return where a line's values stand."""
        form = cls._compile().form_of(text)
        if not (form and (match := form.pattern.match(text))):
            return {}
        spans = zip(form.fields, match.regs[1:], strict=True)
        return {name: span for (name, _), span in spans if span[0] < span[1]}

    def feed(self, text: str) -> bool:
        form = self._forms.form_of(text)
        if form and form.position == _IGNORED:
            return True
        if not (form and (match := form.pattern.match(text))):
            return self.garbled(text)
        values = form.read(match)
        if not self.admits(values):
            return False
        if form.position == _INTERVAL:
            if not self.advances(values["time_s"] or 0):
                return False
        elif form.position != _ANYWHERE:
            name = values.get(self.KEY, self.name)
            if form.position < self.position or self.repeats((id(form), name)):
                return False
            self.position = form.position
        if not self.log.cut or self.intact(text, _goes_on(match) or self.is_whole(text)):
            (self.take_interval if form.position == _INTERVAL else self.take)(values, text)
        return True

    def admits(self, values: Values) -> bool:
        """Tell whether a line is this run's, where its place alone does not settle that."""
        return True

    def advances(self, time_s: float) -> bool:
        """Go on to an interval's time, unless the run has ended or is past that time."""
        if self.complete or time_s < (self.time_s or 0):
            return False
        self.time_s, self.position = time_s, max(self.position, len(self.SETTINGS))
        return True

    def is_whole(self, text: str) -> bool:
        """Tell whether the value that ends a line shows that nothing was cut from it."""
        return bool(pattern(self.WHOLE_END).search(text))

    def take(self, values: Values, text: str) -> None:
        """Keep a line's values. With `<invalid=yes>`, it says that the tool's own check failed."""
        if self.KEY in values:
            self.name = values[self.KEY]
            self.row = self.rows.setdefault(self.name, {})
        row = self.row
        for column, value in values.items():
            if column not in row:
                row[column], row[f"{column}_line"] = value, self.log.line
            if column in self.RESULTS:
                self.complete, self.interleaves = True, False
            elif column == "invalid":
                self.fail("invalid", self.log.quote(text))

    def take_interval(self, values: Values, text: str) -> None:
        """Add the row of one of INTERVALS."""
        self.add_named(self.BULK_TABLE, self.log.line, values)

    def close(self) -> None:
        for row in self.rows.values() or [{}]:
            row = self.defaults | self.values | row
            if lines := [row[f"{column}_line"] for column in self.RESULTS if column in row]:
                self.fill_from_command(row)
                self.add_row(row, lines[0])

    def fill_from_command(self, row: Values) -> None:
        """Fill the columns in OPTIONS that the output left out, or rounded to 0."""
        for column, names in self.OPTIONS.items():
            typed = None if row.get(column) else self.options.get(*names.split())
            if typed and "$" not in typed:
                row[column] = self._reader(column, is_number=False)(typed)

    def add_row(self, row: Values, line: int) -> None:
        """Add a row that has a result. A grammar first fills the columns that no line gave."""
        self.add_named(self.TOOL, line, row)


def bounded(number: float | None) -> int | None:
    """Return a number that was worked out, in the form of a column of whole numbers."""
    return None if number is None else round(min(number, 2**62))


def _goes_on(match: re.Match[str]) -> bool:
    """Return whether a line has more after its last value."""
    last = max([0, *(end for _, end in match.regs[1:])])
    return match.string[last:] not in ("", ".", ",")


def _expression(template: str, group: str = "(") -> str:
    """Return a template's regular expression, in which `group` opens each field."""

    def field(match: re.Match[str]) -> str:
        if match[3]:
            return "()" if group == "(" else ""
        return group if match[1] else f"{group}{_CSV_NUMBER if '>,<' in template else NUMBER})"

    return _FIELD.sub(field, template.removeprefix("^").replace(" ", r"\s*+"))


def _flatten(lines: Lines) -> list[str]:
    return [template for line in lines for template in ((line,) if isinstance(line, str) else line)]


def _starts(lines: Lines) -> list[str]:
    return [_expression(template, "(?:") for template in _flatten(lines) if template[0] == "^"]


def _number(text: str) -> float | None:
    """Return a number, or None for `nan` and `inf`."""
    return numbers.decimal(text) if text[-1].isdigit() else None


def _words(text: str) -> str:
    return " ".join(text.split())


def _constant(value: Any, _: str) -> Any:
    return value


_BY_TYPE: dict[str, Reader] = {
    "float64": _number,
    "Int64": numbers.whole,
    "boolean": partial(eq, "yes"),
}
_BY_UNIT: dict[str, Reader] = {
    "s": numbers.duration,
    "ms": numbers.milliseconds,
    "mib": numbers.mebibytes,
    "bytes": lambda size: bounded(numbers.size_in_bytes(size)),
}
