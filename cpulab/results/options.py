"""A program's arguments as options and operands, and which of the options change the work."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from cpulab.results.work import Setting, Style

ON = "on"  # the value of an option that takes none

_SIZE = re.compile(r"([0-9]{1,15})([KMG]?)", re.IGNORECASE)


@dataclass(frozen=True)
class Syntax:
    """How a program reads its arguments. Each field is an expression for names, less dashes."""

    neutral: str  # options that leave the work alone, or whose effect the output states
    flags: str = "(?!)"  # options that take no value
    operands: str = "(?!)"  # words that are never an option's value
    defaults: frozenset[str] = frozenset()  # `name=value`, the same as leaving the option out
    long_with_one_dash: bool = False  # `-multi 4`; otherwise `-P4` and `-SC` are short options
    aliases: str = ""  # "c=client j=jobs": the other fields then need only the second name

    def name(self, given: str) -> str:
        return dict(pair.split("=") for pair in self.aliases.split()).get(given, given)


@dataclass(frozen=True)
class Arguments:
    syntax: Syntax
    given: list[tuple[str, str]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)

    def get(self, *names: str) -> str | None:
        """The last value given under any of these names."""
        return next((value for name, value in reversed(self.given) if name in names), None)

    def all(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def without(self, names: Container[str]) -> "Arguments":
        kept = [(name, value) for name, value in self.given if name not in names]
        return replace(self, given=kept)

    def as_printed(self, printed: Mapping[str, object]) -> "Arguments":
        """With the values that the output states, where it does, in place of the typed ones."""
        stated = {name: str(value) for name, value in printed.items() if value is not None}
        return replace(self, given=[*self.without(stated).given, *stated.items()])

    def real(self, *names: str) -> float | None:
        value = self.get(*names) or ""
        return float(value) if re.fullmatch(r"[0-9]{1,15}(\.[0-9]*)?", value) else None

    def whole(self, *names: str) -> int | None:
        value = self.get(*names) or ""
        return int(value) if value.isascii() and value.isdigit() and len(value) < 19 else None

    def size(self, *names: str) -> int | None:
        """A value such as 64M, in bytes."""
        size = _SIZE.fullmatch(self.get(*names) or "")
        return int(size[1]) * 1024 ** " KMG".index(size[2].upper() or " ") if size else None

    def settings(self) -> tuple[Setting, ...]:
        """Every option that is not known to be neutral, so that an unknown one keeps runs apart."""
        # The values of a repeated option keep their order, since the last one may win.
        given = sorted(dict.fromkeys(self.given), key=lambda option: option[0])
        return tuple(
            Setting(name, value, Style.OPTION)
            for name, value in given
            if not re.fullmatch(self.syntax.neutral, name)
            and f"{name}={self.get(name)}" not in self.syntax.defaults
        )

    def hidden_value(self, *needed: str) -> str | None:
        """Name a setting, or a `needed` option, that is a variable whose value is not shown."""
        names = {setting.name for setting in self.settings()}.union(needed)
        for name, value in self.given:
            if name in names and "$" in value:
                dashes = "-" if len(name) == 1 or self.syntax.long_with_one_dash else "--"
                return f"the log does not show the value in {dashes}{name}={value}"
        return None


@lru_cache(maxsize=1024)
def parse(words: tuple[str, ...], syntax: Syntax) -> Arguments:
    """Read the words of a run's command; the first is its program."""
    arguments = Arguments(syntax)
    rest = list(words[:0:-1])
    while rest:
        word = rest.pop()
        if word == "--":
            arguments.operands.extend(reversed(rest))
            break
        if not word.startswith("-") or word == "-":
            arguments.operands.append(word)
            continue
        if word.startswith("--") or syntax.long_with_one_dash:
            name, equals, value = word.lstrip("-").partition("=")
            name, is_whole = syntax.name(name.replace("_", "-")), bool(equals)
        else:
            name, value = syntax.name(word[1]), word[2:]
            if value and re.fullmatch(syntax.flags, name):
                rest.append(f"-{value}")
                value = ""
            is_whole = bool(value)
        if not is_whole and rest and _is_value(rest[-1], name, syntax):
            value = rest.pop()
        arguments.given.append((name, value or ON))
    return arguments


def _is_value(word: str, option: str, syntax: Syntax) -> bool:
    return not (
        word.startswith("-")
        or re.fullmatch(syntax.flags, option)
        or re.fullmatch(syntax.operands, word)
    )
