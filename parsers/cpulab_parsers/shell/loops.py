"""The head of a shell loop: its variable, and the values that it takes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cpulab_parsers.shell.words import unquote
from cpulab_parsers.text.patterns import compiled

_SEQ = compiled(r"(?:\$\(|`)seq(?: -w)?((?: +-?\d{1,9}){1,3}) *[)`]", re.ASCII)
_BRACES = compiled(r"\{(\d{1,9})\.\.(\d{1,9})(?:\.\.(\d{1,9}))?\}", re.ASCII)
_COUNTED = compiled(
    r"\(\((\w+)=(\d{1,9});\1<(=?)(\d{1,9});(?:\1\+\+|\+\+\1|\1(?:\+=|=\1\+)(\d{1,9}))\)\)", re.ASCII
)


@dataclass(frozen=True, eq=False)  # two loops with the same head are still two
class Loop:
    variable: str
    spans: tuple[Sequence[int | str], ...] | None = None  # of its values, if the head shows all

    @property
    def count(self) -> int | None:
        return None if self.spans is None else sum(map(len, self.spans))

    def values(self) -> Iterator[str]:
        return (str(value) for span in self.spans or () for value in span)


def loop_of(words: list[str]) -> Loop:
    """Read the words from `for` or `while` up to `do`."""
    if words[0] == "for" and words[2:3] == ["in"]:
        spans = tuple(span for word in words[3:] if (span := _span(word)) is not None)
        return Loop(words[1], spans if len(spans) == len(words[3:]) else None)
    if "read" in words:
        names = [word for word in words[words.index("read") + 1 :] if word.isidentifier()]
        return Loop(names[0] if names else "REPLY")
    head = "".join(words).removeprefix("for").replace(" ", "")
    if match := _COUNTED.fullmatch(head):
        stop = int(match[4]) + bool(match[3])
        return Loop(match[1], (range(int(match[2]), stop, int(match[5] or 1) or 1),))
    variable = re.match(r"\(\((\w+)=", head)
    return Loop(variable[1] if variable else "")


def _span(word: str) -> Sequence[int | str] | None:
    if match := _BRACES.fullmatch(word):
        first, last, step = int(match[1]), int(match[2]), int(match[3] or 1) or 1
        return range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    if match := _SEQ.fullmatch(word):
        *leading, last = map(int, match[1].split())
        first, step = (*leading, 1, 1)[:2]
        return range(first, last + (1 if step > 0 else -1), step) if step else None
    return None if re.search(r"[$`*?{]", word) else (unquote(word),)
