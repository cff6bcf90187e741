"""Compile regular expressions so that they mean the same in every supported Python."""

import re

# An escape or a character class, an opening bracket, or a closing one with any possessive repeat.
_SYNTAX = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(\()|\)(?:([*+?]|\{\d*,?\d*\})\+)?")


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
