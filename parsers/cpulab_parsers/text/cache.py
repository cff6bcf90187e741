"""Cache what was found out about a line: logs, and the logs of a folder, repeat most lines."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Result = TypeVar("Result")

_MAX_LINES = 2048
_MAX_LINE = 4096  # so that the memory held stays small


def cached_by_line(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Return a function of a line's text with a cache, which long lines bypass."""
    cached = lru_cache(_MAX_LINES)(function)

    @wraps(function)
    def find(text: str) -> Result:
        return cached(text) if len(text) <= _MAX_LINE else function(text)

    return find
