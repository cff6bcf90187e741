"""The pieces into which a log is separated, each printed by one host, container or rank."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

_MAX_HOSTS = 4096
_HOSTS = re.compile(r"(?:[^,\[]|\[[^\]]*\])+")
_RANGES = re.compile(r"\[([^\]]*)\]")


class Origin(NamedTuple):
    """Who printed some lines."""

    name: str  # as the log has it
    host: str | None = None  # if it is a machine


class Part(NamedTuple):
    """Lines of one origin, without what wrapped them."""

    origin: Origin | None  # None for the lines that nothing wraps
    text: str = ""
    numbers: Sequence[int] = ()  # the line of the file that each stands on
    is_new: bool = False  # the output of another command than the origin's earlier lines
    status: int = 0  # with which that command then ended
    is_unreachable: bool = False


def part(origin: Origin | None, lines: Sequence[str], numbers: Sequence[int]) -> Part:
    """Join whole lines."""
    return Part(origin, "\n".join(lines) + "\n", numbers)


def hosts_in(text: str) -> list[str]:
    """Expand a list such as `db,node[01-03,07]`. One that is too long stays a single name."""
    hosts: list[str] = []
    for pattern in _HOSTS.findall(text):
        pieces = _RANGES.split(pattern)
        choices = [_numbers(piece) if at % 2 else [piece] for at, piece in enumerate(pieces)]
        for chosen in product(*choices):
            hosts.append("".join(chosen))
            if len(hosts) > _MAX_HOSTS:
                return [text]
    return hosts or [text]


def _numbers(ranges: str) -> list[str]:
    spans = re.findall(r"(\d{1,9})(?:-(\d{1,9})(?:/([1-9]\d?))?)?", ranges)
    return [
        str(number).zfill(len(first))
        for first, last, step in spans
        for number in range(int(first), int(last or first) + 1, int(step or 1))[: _MAX_HOSTS + 1]
    ]
