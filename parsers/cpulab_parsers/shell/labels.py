"""The labels that a shell loop echoes above each run: `7`, `core:7`, `CPU 0`."""

import re
from functools import lru_cache
from itertools import islice

from cpulab_parsers.shell.commands import Command, Echo
from cpulab_parsers.shell.words import VARIABLE
from cpulab_parsers.shell.wrappers import flatten
from cpulab_parsers.text.patterns import compiled

_LABEL = compiled(
    r"[-=*#\[ ]*+(?:(?P<cpu>cpu|core)|(?P<word>[a-z][a-z_ ]{0,20}?))?[ #:=]*+"
    r"(?P<value>\d{1,5}(?:[-,]\d{1,5}){0,200})[-=*#\]: ]*+",
    re.ASCII | re.IGNORECASE,
)
_SPECIFICATION = compiled(r"CPU *+: |\d{4}")  # how many CPUs a machine has, or their model
_COUNTER = compiled(r"iter|run|round|pass|trial|try|test|loop|rep", re.IGNORECASE)
_SUBSTITUTION = compiled(r"\$\(\([^()]*+\)\)|\$\([^()]*+\)|`[^`]*+`")
_WORDED = compiled(r"[A-Za-z]{2}")
_MAX_ECHO = 200
_MAX_ECHOES = 50
_MAX_LISTED = 200


def cpus_in(text: str) -> str | None:
    """Return the CPUs that a label names in so many words, for when no loop is to be seen.

    The result is None for a line that is no such label, and "" for `CPU: 8` or `CPU 6148`.
    """
    label = _LABEL.fullmatch(text)
    if not label or not label["cpu"]:
        return None
    return "" if _SPECIFICATION.search(text) else label["value"]


def label_in(text: str, command: Command) -> tuple[dict[str, str], Echo | None] | None:
    """Return the loop variables' values in a label, and the `echo` that printed it, if shown."""
    patterns = _patterns(command)
    for pattern, names, echo in patterns:
        if match := pattern.fullmatch(text):
            return dict(zip(names, match.groups(), strict=True)), echo
    if not patterns and len(command.variables) == 1:
        label = _LABEL.fullmatch(text)
        if label and not _COUNTER.match(label["word"] or ""):
            return {command.variables[0]: label["value"]}, None
    return None


@lru_cache(maxsize=512)
def echoed_late(command: Command) -> frozenset[str]:
    """Return the variables that are first echoed after the last program that uses them."""
    last_uses = {
        variable: position
        for position, statement in enumerate(command.statements)
        for word in flatten(statement.layers)
        if not statement.is_helper and statement.loops
        for variable in re.findall(r"\w+", word.partition("$")[2])
    }
    first_echoes = {
        braced or bare: echo.position
        for echo in reversed(command.echoes)
        for braced, bare in VARIABLE.findall(echo.text)
    }
    return frozenset(name for name, at in first_echoes.items() if last_uses.get(name, at) < at)


def _value(echo: Echo, command: Command) -> str:
    """Match the value in a label that has no word of its own, which not every line may pass for."""
    listed = [re.escape(word) for loop in echo.loops for word in islice(loop.values(), _MAX_LISTED)]
    hosts = [r"[\w.-]{0,99}?\d[\w.-]{0,99}?"] if "ssh " in command.text else []
    return "|".join([r"\d[\d,KMGkmg-]{0,200}?", *filter(None, listed), *hosts])


@lru_cache(maxsize=512)
def _patterns(command: Command) -> list[tuple[re.Pattern[str], list[str], Echo]]:
    """Turn each `echo core:$i` into a pattern for the lines that it prints, and its variables."""
    patterns = []
    for echo in command.echoes[:_MAX_ECHOES]:
        pieces = VARIABLE.split(_SUBSTITUTION.sub("${_}", echo.text[:_MAX_ECHO]))
        literals = [r"\s++".join(map(re.escape, re.split(r"\s+", text))) for text in pieces[::3]]
        names = [braced or bare for braced, bare in zip(pieces[1::3], pieces[2::3], strict=True)]
        if not set(names) & set(command.variables):
            continue
        value = r"\S{1,200}?" if _WORDED.search("".join(pieces[::3])) else _value(echo, command)
        literals[-1] += "$"
        expression = literals[0] + "".join(
            f"(?>({'.{1,200}?' if name == '_' else value}){literal})"
            for name, literal in zip(names, literals[1:], strict=True)
        )
        patterns.append((compiled(expression), names, echo))
    return patterns
