"""The head of a shell loop: its variable, and how many turns it takes."""

import re
from dataclasses import dataclass

from cpulab.parsers.text.patterns import compiled

_SEQ = compiled(r"(?:\$\(|`)seq(?: -w)?((?: +-?\d{1,9}){1,3}) *[)`]", re.ASCII)
_BRACES = compiled(r"\{(\d{1,9})\.\.(\d{1,9})(?:\.\.(\d{1,9}))?\}", re.ASCII)
_COUNTED = compiled(
    r"\(\((\w+)=(\d{1,9});\1<(=?)(\d{1,9});(?:\1\+\+|\+\+\1|\1(?:\+=|=\1\+)(\d{1,9}))\)\)", re.ASCII
)


@dataclass(frozen=True, eq=False)  # two loops with the same head are still two
class Loop:
    variable: str
    count: int | None
    words: tuple[str, ...] = ()  # after `in`


def loop_of(words: list[str]) -> Loop:
    """Read the words from `for` or `while` up to `do`."""
    if words[0] == "for" and words[2:3] == ["in"]:
        counts = [_count(word) for word in words[3:]]
        return Loop(
            words[1], None if None in counts else sum(filter(None, counts)), tuple(words[3:])
        )
    if "read" in words:
        names = [word for word in words[words.index("read") + 1 :] if word.isidentifier()]
        return Loop(names[0] if names else "REPLY", None)
    head = "".join(words).removeprefix("for").replace(" ", "")
    if match := _COUNTED.fullmatch(head):
        stop = int(match[4]) + bool(match[3])
        return Loop(match[1], len(range(int(match[2]), stop, int(match[5] or 1) or 1)))
    variable = re.match(r"\(\((\w+)=", head)
    return Loop(variable[1] if variable else "", None)


def _count(word: str) -> int | None:
    if match := _BRACES.fullmatch(word):
        return abs(int(match[2]) - int(match[1])) // (int(match[3] or 1) or 1) + 1
    if match := _SEQ.fullmatch(word):
        *leading, last = map(int, match[1].split())
        first, step = (*leading, 1, 1)[:2]
        return max((last - first) // step + 1, 0) if step else None
    return None if re.search(r"[$`*?{]", word) else 1
