"""Linux's list notation for CPUs and nodes: ``0-7,32-39``."""

import re
from collections.abc import Iterable

HIGHEST_ID = 16_383  # kernels are built for 8192 CPUs at most

# A part is 3, 0-7, or 0-7:2 (taskset's stride).
_PART = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})(?::([0-9]{1,9}))?)?")


def parse(text: str) -> tuple[int, ...]:
    """Return the sorted ids that a list names; raise ValueError if the text is no list."""
    if not text.strip():
        return ()
    ids: set[int] = set()
    named = 0
    for part in text.split(","):
        match = _PART.fullmatch(part.strip())
        if not match:
            raise ValueError(f"{text[:60]!r} is not a list such as 0-7,32-39")
        first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
        if last < first or step == 0:
            raise ValueError(f"the range {match[0]} is empty")
        span = range(first, last + 1, step)
        named += len(span)
        if last > HIGHEST_ID or named > HIGHEST_ID + 1:
            raise ValueError(f"{text[:60]!r} names more CPUs than any machine has")
        ids.update(span)
    return tuple(sorted(ids))


def render(ids: Iterable[int]) -> str:
    """Write ids as a list, with consecutive ones collapsed into ranges."""
    spans: list[list[int]] = []
    for number in sorted({int(number) for number in ids}):
        if spans and number == spans[-1][1] + 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
