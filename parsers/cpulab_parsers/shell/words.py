"""The one place where a command line is split into words, and what is done to single words."""

import re
from collections.abc import Mapping
from itertools import takewhile
from math import prod

from cpulab_parsers.text.patterns import compiled

Words = tuple[str, ...]

SEPARATORS = frozenset({";", "|", "|&", "&", "&&", "||", "(", ")"})
REDIRECTION = compiled(r"&>>?|\d?(?:>[>&|]?|<<<?|<&?)")
VARIABLE = compiled(r"\$(?:\{(\w+)\}|([A-Za-z_]\w*))")
ASSIGNMENT = compiled(r"[A-Za-z_]\w*=.*", re.DOTALL)

_PLACEHOLDER = r"<[A-Za-z][\w-]*+>"  # as in `perf stat -p <pid>`
_WORD = rf"""(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`|\$?\(\((?:[^()]|\([^()]*+\))*+\)\)
    |[$<>]\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|\\.|{_PLACEHOLDER}|[^\s;|&()<>])++"""
_TOKEN = compiled(
    rf"(?!{_PLACEHOLDER}|[<>]\()(?:{REDIRECTION.pattern})|{_WORD}|&&|\|[|&]|[;|&()]", re.VERBOSE
)
_COMMENT = compiled(r"#|//[^/]*+$")  # write-ups also use C's mark
_QUOTED = compiled(r"""'([^']*+)'|"((?:[^"\\]|\\.)*+)"|\\(\W)|^\\(?=\w)""")
_ESCAPED = compiled(r"""\\(["\\$`])""")
_ARITHMETIC = compiled(r"\$(?:\(\(|\[)([^()\[\]]{1,60})(?:\)\)|\])")
_SUM = compiled(r"-?\d{1,9}(?:[-+*]\d{1,9})*", re.ASCII)


def split(text: str) -> list[str]:
    """Return a line's words, still quoted, and its operators, up to any comment."""
    return list(takewhile(lambda token: not _COMMENT.match(token), _TOKEN.findall(text)))


def unquote(word: str) -> str:
    """Return a word as its program receives it."""
    return _QUOTED.sub(lambda part: part[1] or part[3] or _ESCAPED.sub(r"\1", part[2] or ""), word)


def name(word: str) -> str:
    """Return a program's name without its folder."""
    return word.rpartition("/")[2]


def variables_in(text: str) -> list[str]:
    """Return the name in each `$name` or `${name}`."""
    return [braced or bare for braced, bare in VARIABLE.findall(text)]


def expand(words: Words, values: Mapping[str, str]) -> Words:
    """Put known values in place of variables, and do simple sums; the unknown stays as it is."""
    return tuple([_expand(word, values) if "$" in word else word for word in words])


def _expand(word: str, values: Mapping[str, str]) -> str:
    word = VARIABLE.sub(lambda match: values.get(match[1] or match[2], match[0]), word)
    return _ARITHMETIC.sub(lambda match: _calculate(match[1], values) or match[0], word)


def _calculate(expression: str, values: Mapping[str, str]) -> str | None:
    whole = {name: value for name, value in values.items() if value.isdigit()}
    text = re.sub(r"[A-Za-z_]\w*", lambda match: whole.get(match[0], "?"), expression)
    if not _SUM.fullmatch(text := text.replace(" ", "")):
        return None
    return str(sum(prod(map(int, term.split("*"))) for term in re.findall(r"-?[\d*]+", text)))
