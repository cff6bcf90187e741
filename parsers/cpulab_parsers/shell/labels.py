"""The labels that a shell loop echoes above each run: `7`, `core:7`, `CPU 0`."""

import re
from functools import lru_cache
from itertools import islice

from cpulab_parsers.shell.commands import Command, Statement
from cpulab_parsers.shell.words import VARIABLE, variables_in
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


def label_in(text: str, command: Command) -> tuple[dict[str, str], Statement | None] | None:
    """Return the loop variables' values in a label, and the `echo` that printed it, if shown."""
    forms = _forms(command)
    for pattern, variables, echo in forms:
        if match := pattern.fullmatch(text):
            values = zip(variables, match.groups(), strict=True)
            return {variable: value for variable, value in values if variable}, echo
    if not forms and len(command.variables) == 1:
        label = _LABEL.fullmatch(text)
        if label and not _COUNTER.match(label["word"] or ""):
            return {command.variables[0]: label["value"]}, None
    return None


def _comes_late(variable: str, command: Command) -> bool:
    """Return whether a variable is first echoed after the last program that uses it."""
    use = re.compile(rf"^[^$]*+\$.*\b{variable}\b")
    echoes = (echo.position for echo in command.echoes if variable in variables_in(echo.echo))
    uses = [
        statement.position
        for statement in command.statements
        if statement.loops and (statement.is_program or statement.inside)
        if any(map(use.search, flatten(statement.layers)))
    ]
    return bool(uses) and uses[-1] < next(echoes, 0)


def _value(echo: Statement, command: Command) -> str:
    """Match the value in a label that has no word of its own, which not every line may pass for."""
    listed = [re.escape(word) for loop in echo.loops for word in islice(loop.values(), _MAX_LISTED)]
    hosts = [r"[\w.-]{0,99}?\d[\w.-]{0,99}?"] if "ssh " in command.text else []
    return "|".join([r"\d[\d,KMGkmg-]{0,200}?", *filter(None, listed), *hosts])


@lru_cache(maxsize=512)
def _forms(command: Command) -> list[tuple[re.Pattern[str], list[str], Statement]]:
    """Return a pattern for the lines of each `echo core:$i`, with the variable of each group.

    That is "" where the value belongs to the run above the label.
    """
    forms = []
    for echo in command.echoes[:_MAX_ECHOES]:
        printed = _SUBSTITUTION.sub("${_}", echo.echo[:_MAX_ECHO])
        texts, names = VARIABLE.split(printed)[::3], variables_in(printed)
        literals = [r"\s++".join(map(re.escape, re.split(r"\s+", text))) for text in texts]
        if not set(names) & set(command.variables):
            continue
        value = r"\S{1,200}?" if _WORDED.search("".join(texts)) else _value(echo, command)
        literals[-1] += "$"
        expression = literals[0] + "".join(
            f"(?>({'.{1,200}?' if name == '_' else value}){literal})"
            for name, literal in zip(names, literals[1:], strict=True)
        )
        variables = ["" if _comes_late(name, command) else name for name in names]
        forms.append((compiled(expression), variables, echo))
    return forms
