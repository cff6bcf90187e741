"""Remember what was found out about a line: logs, and the logs of a folder, repeat most lines."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Finding = TypeVar("Finding")

_MAX_LINES = 2048
_MAX_LINE = 4096  # so that the memory held stays small


def remembered(judge: Callable[[str], Finding]) -> Callable[[str], Finding]:
    """Cache a function of a line's text alone."""
    cached = lru_cache(_MAX_LINES)(judge)

    @wraps(judge)
    def find(text: str) -> Finding:
        return cached(text) if len(text) <= _MAX_LINE else judge(text)

    return find
