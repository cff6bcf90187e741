"""Memory's latency and bandwidth from each node's CPUs to each node's memory."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cpulab.results import Case, Choice, Extent, Memory, Repeats, Setup, Subject
from cpulab.results.groups import Cases, grouped


class Matrix(NamedTuple):
    """One set-up's pairs of nodes. `local` and `remote` are the comparison's own figures."""

    local: Repeats | None
    remote: Repeats | None
    pairs: list[Repeats]

    @property
    def factor(self) -> float:
        """The slowest remote result over the local one."""
        return self.remote.median / self.local.median if self.local and self.remote else math.nan


def worst_first(found: Iterable[Matrix]) -> list[Matrix]:
    """The matrices of the test that most have, from the largest penalty down."""
    alike = max(grouped(found, lambda matrix: matrix.pairs[0].first.work).values(), key=len)
    return sorted(alike, key=lambda m: m.factor ** m.pairs[0].sign if m.factor > 0 else math.inf)


def matrices(cases: Cases, subject: Subject) -> dict[Setup, Matrix]:
    """For each set-up, the like runs that cover the most pairs of nodes, if they cover several."""
    sides: dict[tuple[Setup, Case], dict[bool, Choice]] = defaultdict(dict)
    for case, row in cases.items():
        memory = case.position.memory
        if case.work.subject is not subject or case.position.extent is not Extent.LITERAL:
            continue
        if memory in (None, Memory.LOCAL, Memory.REMOTE) and not case.alone:
            either = case._replace(position=case.position._replace(memory=None))
            for setup, choice in row.items():
                if choice.repeats.first.headline and choice.repeats.median > 0:
                    sides[setup, either][memory is Memory.REMOTE] = choice

    widest: dict[Setup, Matrix] = {}
    for (setup, _), choices in sides.items():
        pairs = [p for side in choices.values() for p in side.pairs if p.first.placement.nodes[1:]]
        if len(pairs) > (len(widest[setup].pairs) if setup in widest else 1):
            local, remote = (
                choices[far].repeats if far in choices else None for far in (False, True)
            )
            widest[setup] = Matrix(local, remote, sorted(pairs, key=_nodes))
    return widest


def _nodes(pair: Repeats) -> tuple[int, ...]:
    return pair.first.placement.nodes
