"""Who printed a log's lines: a host, a container or a rank."""

import re
from itertools import product
from typing import NamedTuple

_MAX_HOSTS = 4096
_HOSTS = re.compile(r"(?:[^,\[]|\[[^\]]*\])+")
_RANGES = re.compile(r"\[([^\]]*)\]")


class Origin(NamedTuple):
    """Who printed some lines."""

    name: str  # as the log has it
    host: str | None = None  # if it is a machine


def hosts_in(text: str) -> list[Origin]:
    """Return each machine of a list such as `db,node[01-03,07]`. Too long a list stays one name."""
    hosts: list[str] = []
    for pattern in _HOSTS.findall(text):
        pieces = _RANGES.split(pattern)
        choices = [_numbers(piece) if at % 2 else [piece] for at, piece in enumerate(pieces)]
        for chosen in product(*choices):
            hosts.append("".join(chosen))
            if len(hosts) > _MAX_HOSTS:
                return [Origin(text, text)]
    return [Origin(host, host) for host in hosts or [text]]


def _numbers(ranges: str) -> list[str]:
    spans = re.findall(r"(\d{1,9})(?:-(\d{1,9})(?:/([1-9]\d?))?)?", ranges)
    return [
        str(number).zfill(len(first))
        for first, last, step in spans
        for number in range(int(first), int(last or first) + 1, int(step or 1))[: _MAX_HOSTS + 1]
    ]
