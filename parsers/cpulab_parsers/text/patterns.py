"""Regular expressions: lists of them in TOML, and one meaning in every supported Python."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

# An escape or a character class, an opening bracket, or a closing one with any possessive repeat.
_SYNTAX = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(\()|\)(?:([*+?]|\{\d*,?\d*\})\+)?")


def read_patterns(package: str | None, name: str) -> dict[str, Any]:
    """Return a TOML file of expressions, with each `{NAME}` replaced from its table `pieces`.

    A piece may use those above it. One that is a list stands for any of its items.
    """
    text = files(str(package)).joinpath(name).read_text("utf-8")
    for key, piece in reversed(tomllib.loads(text)["pieces"].items()):
        expression = piece if isinstance(piece, str) else f"(?:{'|'.join(piece)})"
        text = text.replace(f"{{{key}}}", expression)
    return tomllib.loads(text)


def any_of(patterns: Iterable[re.Pattern[str]]) -> re.Pattern[str]:
    """Return one quick test for the texts that any of several patterns matches."""
    return re.compile("|".join(re.sub(r"\?P<\w+>", "?:", form.pattern) for form in patterns))


def compiled(expression: str, flags: int = 0) -> re.Pattern[str]:
    """Compile an expression, with each possessive group `(…)*+` spelled `(?>(…)*)`.

    The two mean the same, but before 3.11.5 (Debian 12 has 3.11.2) the first matches wrongly.
    """
    result, position = "", 0
    opened: list[int] = []
    for token in _SYNTAX.finditer(expression):
        result += expression[position : token.start()]
        position = token.end()
        if token[1]:
            opened.append(len(result))
        elif token[0].startswith(")"):
            start = opened.pop()
            if token[2]:
                result = f"{result[:start]}(?>{result[start:]}){token[2]})"
                continue
        result += token[0]
    return re.compile(result + expression[position:], flags)
