"""The one place where a command line is split into words, and what is done to single words."""

import operator
import re
from collections.abc import Mapping
from itertools import takewhile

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
_TERMS = compiled(r"(-?\d{1,9})(?:([-+*])(\d{1,9}))?(?:([-+])(\d{1,9}))?", re.ASCII)
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def split(text: str) -> list[str]:
    """Return a line's words, still quoted, and its operators, up to any comment."""
    return list(takewhile(lambda token: not _COMMENT.match(token), _TOKEN.findall(text)))


def unquote(word: str) -> str:
    """Return a word as its program receives it."""
    return _QUOTED.sub(lambda part: part[1] or part[3] or _ESCAPED.sub(r"\1", part[2] or ""), word)


def name(word: str) -> str:
    """Return a program's name without its folder."""
    return word.rpartition("/")[2]


def expand(words: Words, values: Mapping[str, str]) -> Words:
    """Put known values in place of variables, and do simple sums; the unknown stays as it is."""
    return tuple([_expand(word, values) if "$" in word else word for word in words])


def _expand(word: str, values: Mapping[str, str]) -> str:
    word = VARIABLE.sub(lambda match: values.get(match[1] or match[2], match[0]), word)
    return _ARITHMETIC.sub(lambda match: _calculate(match[1], values) or match[0], word)


def _calculate(expression: str, values: Mapping[str, str]) -> str | None:
    numbers = re.sub(r"[A-Za-z_]\w*", lambda match: values.get(match[0], "?"), expression)
    terms = _TERMS.fullmatch(numbers.replace(" ", ""))
    if not terms:
        return None
    result = int(terms[1])
    for sign, number in (terms.group(2, 3), terms.group(4, 5)):
        if sign:
            result = _OPERATORS[sign](result, int(number))
    return str(result)
