"""Which of a run's options change its work, and which name the server that it ran against."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from cpulab.results.work import Row, Setting, Style
from cpulab.text import tr
from cpulab_parsers import SYNTAXES, Arguments, Invocation, parse_options

# A folder from mktemp, which has another name in each repeat.
TEMPORARY = re.compile(r"/tmp/(?:[^/]+/)*?[\w-]+[._]\w{6,10}(?:/|$)")
COUNT_OPTIONS = ("-n", "-np", "--np", "--ntasks")  # a launcher's count of processes
HIDDEN_RATE = tr("the log does not show the rate that was offered")

_OF_SERVER = ("host", "port", "socket", "url", "database")  # a tool's aliases lead to these names


@dataclass(frozen=True)
class Options(Arguments):
    """The options of a run's command."""

    needed: tuple[str, ...] = ()  # no settings, but the run cannot be compared without their values

    @classmethod
    def of(cls, row: Row, program: str, *needed: str) -> Self:
        """The options in a row's command, as a program in `SYNTAXES` reads them."""
        parsed = parse_options(Invocation.of(row).words[1:], SYNTAXES[program])
        return cls(parsed.syntax, parsed.given, parsed.operands, needed=needed)

    def settings(self) -> tuple[Setting, ...]:
        """Every option that is not known to be neutral, so that an unknown one keeps runs apart."""
        # The values of a repeated option keep their order, since the last one may win.
        given = sorted(dict.fromkeys(self.given), key=lambda option: option[0])
        neutral = self.syntax.neutral
        return tuple(
            Setting(name, value, Style.OPTION)
            for name, value in given
            if not (name in _OF_SERVER or re.fullmatch(neutral, name)) and self._is_set(name)
        )

    def against(self) -> tuple[Setting, ...]:
        """The server's address, without a user's name."""
        stated = {name: self.get(name) or "" for name in _OF_SERVER if self._is_set(name)}
        return tuple(
            Setting(name, value.rpartition("@")[2])
            for name, value in stated.items()
            if value and not TEMPORARY.match(value)
        )

    def hidden_value(self) -> str | None:
        """Why the work is unknown, if a setting or a `needed` option is a variable."""
        for name, value in self.given:
            if "$" in value and name in (*self.needed, *(s.name for s in self.settings())):
                dashes = "-" if len(name) == 1 or self.syntax.long_with_one_dash else "--"
                return not_shown(f"{dashes}{name}={value}")
        return None

    def _is_set(self, name: str) -> bool:
        return f"{name}={self.get(name)}" not in self.syntax.defaults.split()


def variables(row: Row) -> dict[str, str]:
    """The variables that were set for a row's command."""
    return dict(word.split("=", 1) for word in Invocation.of(row).environment)


def hidden_variable(texts: Iterable[str]) -> str | None:
    """Why the work is unknown, if one of these texts holds a variable."""
    return next((not_shown(text) for text in texts if re.search(r"\$[{(\w]", text)), None)


def not_shown(text: str) -> str:
    return tr("the log does not show the value in {text}", text=text)
