"""A program's arguments, as options and operands."""

import re
import tomllib
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.resources import files
from typing import Self

from cpulab_parsers.shell.words import Words
from cpulab_parsers.text import numbers

ON = "on"  # the value of an option that takes none


@dataclass(frozen=True, kw_only=True)
class Syntax:
    """How a program reads its arguments. An option's name has no leading dashes, and - for _.

    `flags`, `valued`, `paired`, `operands` and `neutral` are regular expressions.
    """

    flags: str = "(?!)"  # options that take no value
    valued: str | None = None  # if given, the only options that take one, even one such as -5
    paired: str = "(?!)"  # options that take two words
    operands: str = "(?!)"  # words that are never an option's value
    aliases: str = ""  # "c=client j=jobs": everything else then needs only the second name
    long_with_one_dash: bool = False  # `-multi 4`; otherwise `-P4` and `-SC` are short options
    command_after: int | None = None  # of a wrapper: how many operands precede its command
    neutral: str = ""  # options that leave a benchmark's work alone, or that its output states
    defaults: str = ""  # "name=value ...", each the same as leaving the option out

    def name(self, given: str) -> str:
        """Return the name that an option is known by."""
        return dict(pair.split("=") for pair in self.aliases.split()).get(given, given)

    def takes_value(self, option: str) -> bool:
        """Return whether an option may have a value."""
        return not re.fullmatch(self.flags, option) and bool(
            re.fullmatch(self.valued or ".*", option)
        )


@dataclass(frozen=True)
class Arguments:
    """Options in the order in which they were given, and operands."""

    syntax: Syntax
    given: list[tuple[str, str]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    command: Words = ()  # what a wrapper runs

    def get(self, *names: str) -> str | None:
        """Return the last value given under any of these names."""
        return next((value for name, value in reversed(self.given) if name in names), None)

    def all(self, *names: str) -> list[str]:
        """Return every value given under these names."""
        return [value for name, value in self.given if name in names]

    def whole(self, *names: str) -> int | None:
        """Return an option's value as a whole number."""
        return numbers.whole(self.get(*names))

    def real(self, *names: str) -> float | None:
        """Return an option's value as a number."""
        return numbers.number(self.get(*names) or "", ".")

    def size(self, *names: str) -> int | None:
        """Return an option's value, such as 64M, in bytes."""
        size = numbers.size_in_bytes(self.get(*names) or "")
        return None if size is None else round(size)

    def without(self, names: Container[str]) -> Self:
        """Return a copy that lacks these options."""
        return replace(self, given=[option for option in self.given if option[0] not in names])

    def as_printed(self, printed: Mapping[str, object]) -> Self:
        """Return a copy with the values that the output states in place of the typed ones."""
        stated = {name: str(value) for name, value in printed.items() if value is not None}
        return replace(self, given=[*self.without(stated).given, *stated.items()])


_USUAL = Syntax()
_PROGRAMS = tomllib.loads(files(__package__).joinpath("programs.toml").read_text("utf-8"))
SYNTAXES = {program: Syntax(**fields) for program, fields in _PROGRAMS.items()}


def parse_options(words: Sequence[str] | None, syntax: Syntax = _USUAL) -> Arguments:
    """Return the options and operands among the words that follow a program's name."""
    return _parse(tuple(words or ()), syntax)


@lru_cache(maxsize=1024)
def _parse(words: Words, syntax: Syntax) -> Arguments:
    given: list[tuple[str, str]] = []
    operands: list[str] = []
    rest, has_options = list(reversed(words)), True
    while rest:
        word = rest.pop()
        if has_options and word == "--":
            has_options = False
        elif has_options and word.startswith("-") and word != "-":
            given.append(_option(word, rest, syntax))
        elif len(operands) == syntax.command_after:
            return Arguments(syntax, given, operands, (word, *reversed(rest)))
        else:
            operands.append(word)
    return Arguments(syntax, given, operands)


def _option(word: str, rest: list[str], syntax: Syntax) -> tuple[str, str]:
    """Return an option's name and value, which may be taken from the reversed words after it."""
    if word.startswith("--") or syntax.long_with_one_dash:
        name, equals, value = word.lstrip("-").partition("=")
        name, is_whole = syntax.name(name.replace("_", "-")), bool(equals)
    else:
        name, value = syntax.name(word[1]), word[2:].removeprefix("=")
        if value and not syntax.takes_value(name):  # several short options in one word
            rest.append(f"-{value}")
            value = ""
        is_whole = bool(value)
    if not is_whole and rest and syntax.takes_value(name):
        is_option = rest[-1].startswith("-") and syntax.valued is None
        if not (is_option or re.fullmatch(syntax.operands, rest[-1])):
            value = rest.pop()
        if rest and re.fullmatch(syntax.paired, name):
            value += f" {rest.pop()}"
    return name, value or ON
