"""Numbers, lists and names inside sentences."""

from collections.abc import Iterable, Sequence
from typing import Self

import pandas as pd

from cpulab.compare import wording
from cpulab.compare.comparisons import Comparison, Per
from cpulab.compare.decision import Decision, Outcome
from cpulab.results import Case, Repeats, Subject
from cpulab.text import join, numbers, phrase, tr
from cpulab.text.numbers import number, times


class Cited(str):
    """A number in a sentence, which the page links to the lines that it comes from."""

    repeats: Sequence[Repeats]

    def __new__(cls, text: str, *repeats: Repeats) -> Self:
        cited = super().__new__(cls, text)
        cited.repeats = repeats
        return cited


def count(amount: int, noun: str) -> str:
    return tr("{n:,} " + noun + ("" if amount == 1 else "s"), n=amount)


def trials(repeats: Repeats) -> str:
    """Such as "3 trials". In a fleet's group, the trials are machines."""
    return count(len(repeats.trials), "machine" if repeats.first.trial.host else "trial")


def amount(value: float, unit: str) -> str:
    return join(" ", (number(value), phrase(unit)))


def median(repeats: Repeats, *, with_unit: bool = True) -> str:
    unit = repeats.first.work.unit if with_unit else ""
    return join(" ", (Cited(number(repeats.median), repeats), phrase(unit)))


def gap(decision: Decision, *, signed: bool = False) -> str:
    """A speed-up as a percentage that leads to both sides' lines. Twice the time is 100% slower."""
    is_longer = decision.runs.sign < 0 and decision.speedup < 1
    gain = 1 - 1 / decision.speedup if is_longer else decision.speedup - 1
    return Cited(numbers.percent(gain if signed else abs(gain), signed=signed), *decision.sides)


def speedup(comparison: Comparison, per: Per = Per.MACHINE) -> str | None:
    """A speed-up that the trials do not support never stands without its ~."""
    decision = comparison.decisions.get(per)
    return decision and "~" * (decision.outcome is Outcome.UNSURE) + times(decision.speedup)


def verdict(comparison: Comparison, per: Per = Per.MACHINE) -> str:
    decision = comparison.decisions.get(per)
    if decision and decision.outcome is Outcome.SAME:
        return tr("the same, for practical purposes")
    if comparison.is_cut_short and decision and decision.outcome is Outcome.UNSURE:
        return tr("not settled: still rising")
    return phrase(comparison.verdict(per).value)


def change(ratio: float) -> str:
    """A ratio as people say it: "12% higher", "3.10× as high"."""
    if ratio >= 2:
        return tr("{times} as high", times=times(ratio))
    template = "{percent} higher" if ratio > 1 else "{percent} lower"
    return tr(template, percent=numbers.percent(abs(ratio - 1)))


def files(paths: Sequence[str]) -> str:
    """A few logs by name; more by their number, and their top folders if those are few."""
    if len(paths) <= 1 or (len(paths) <= 3 and sum(map(len, paths)) <= 100):
        return series(paths)
    folders = dict.fromkeys(path[: path.find("/") + 1] for path in paths)
    if "" in folders or len(folders) > 4:
        return count(len(paths), "log")
    return tr("{n:,} logs in {folders}", n=len(paths), folders=series(folders))


def series(items: Iterable[str], most: int = 4) -> str:
    """Such as "a, b and c", or "a, b, c and 7 more"."""
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names = [*names[: most - 1], tr("{n} more", n=len(names) - most + 1)]
    return join(" and ", (join(", ", names[:-1]), *names[-1:]))


def qualified(name: str, parts: Iterable[str | None]) -> str:
    """A name, with any parts after it in brackets."""
    details = join(", ", parts)
    return tr("{name} ({details})", name=name, details=details) if details else name


def shortened(text: str, most: int = 70) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def benchmark(case: Case) -> str:
    """A benchmark's name. The user's own is never translated."""
    name = wording.name(case)
    return shortened(name, 44) if case.work.subject is Subject.PROGRAM else phrase(name)


def place(source: str, line: object) -> str:
    return source if pd.isna(line) else f"{source}:{line}"
