"""The words of the command that printed a run, as the layers above the parsers use them."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from cpulab_parsers.shell.words import Words


class Invocation(NamedTuple):
    """The list columns of a `runs` row. A part that the log does not show is empty."""

    words: Words = ()  # the program and its arguments; for a timer, its own options only
    workload: Words = ()  # what a timer measured
    launchers: Words = ()  # wrappers that may change the work, such as `mpirun -np 16`
    environment: Words = ()  # `NAME=value`

    @staticmethod
    def of(row: Any) -> "Invocation":
        """Decode a row of `runs`: a mapping, a Series, or anything with its columns as fields."""
        is_mapping = isinstance(row, Mapping)
        cells = (row[part] if is_mapping else getattr(row, part) for part in Invocation._fields)
        return _decode(*(cell if isinstance(cell, str) else "[]" for cell in cells))


@lru_cache(maxsize=4096)
def _decode(*cells: str) -> Invocation:
    return Invocation(*(tuple(json.loads(cell)) for cell in cells))
