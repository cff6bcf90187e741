"""Memory's latency and bandwidth from each node's CPUs to each node's memory."""

from collections import defaultdict
from typing import NamedTuple

from cpulab.results import Case, Choice, Extent, Memory, Repeats, Setup, Subject
from cpulab.results.groups import Cases


class Matrix(NamedTuple):
    """One set-up's pairs of nodes. `local` and `remote` are the comparison's own figures."""

    local: Repeats | None
    remote: Repeats | None
    pairs: list[Repeats]


def matrices(kinds: Cases, subject: Subject) -> dict[Setup, Matrix]:
    """For each set-up, the like runs that cover the most pairs of nodes, if they cover several."""
    sides: dict[tuple[Setup, Case], dict[bool, Choice]] = defaultdict(dict)
    for kind, row in kinds.items():
        memory = kind.position.memory
        if kind.work.subject is not subject or kind.position.extent is not Extent.LITERAL:
            continue
        if memory in (None, Memory.LOCAL, Memory.REMOTE) and not kind.alone:
            either = kind._replace(position=kind.position._replace(memory=None))
            for setup, choice in row.items():
                if choice.repeats.first.headline and choice.repeats.median > 0:
                    sides[setup, either][memory is Memory.REMOTE] = choice

    widest: dict[Setup, Matrix] = {}
    for (setup, _), choices in sides.items():
        pairs = [
            pair for one in choices.values() for pair in one.pairs if pair.first.placement.nodes[1:]
        ]
        if len(pairs) > (len(widest[setup].pairs) if setup in widest else 1):
            local, remote = (
                choices[far].repeats if far in choices else None for far in (False, True)
            )
            widest[setup] = Matrix(local, remote, pairs)
    return widest
