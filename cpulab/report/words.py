"""Numbers, lists and names inside sentences, and frames with headings for people."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

import pandas as pd

from cpulab.compare import focus, wording
from cpulab.plots import join, tr
from cpulab.results import Case, Extent, Latency, Repeats
from cpulab.results.groups import grouped


def count(number: int, noun: str) -> str:
    return tr("{n:,} " + noun + ("" if number == 1 else "s"), n=number)


def number(value: float) -> str:
    """Four significant figures, whatever the tool printed."""
    if abs(value) >= 999.5 or not value:
        return f"{value:,.0f}"
    return f"{value:#.4g}"


def amount(value: float, unit: str) -> str:
    return tr("{value} {unit}", value=number(value), unit=unit) if unit else number(value)


def money(value: float, currency: str | None = None) -> str:
    digits = (
        f"{value:,.0f}" if value >= 999.5 else f"{value:.4g}" if value < 100 else f"{value:.5g}"
    )
    if currency in ("$", "€", "£", "¥"):
        return currency + digits
    return own(f"{digits} {currency}") if currency else digits


def times(ratio: float) -> str:
    """Enough decimals that a difference of half a percent, or a tiny ratio, still shows."""
    if ratio < 0.1:
        return f"{ratio:.2g}×"
    return f"{ratio:.3f}×" if 0 < abs(ratio - 1) < 0.0095 else f"{ratio:,.2f}×"


def change(ratio: float) -> str:
    """A ratio as people say it: "12% higher", "3.10× as high"."""
    if ratio >= 2:
        return tr("{times} as high", times=times(ratio))
    percent = 100 * abs(ratio - 1)
    template = "{percent}% higher" if ratio > 1 else "{percent}% lower"
    return tr(template, percent=f"{percent:.{1 if percent < 2 else 0}f}")


def latency_name(latency: Latency | None) -> str:
    """Such as "p95 latency": a limit means little without the statistic that it applies to."""
    if latency is None or latency.statistic is None:
        return "latency"
    return tr("{statistic} latency", statistic=latency.statistic)


def threads(counts: Sequence[float]) -> str:
    if list(counts) == [1]:
        return "1 thread"
    return tr("{n} threads", n=listing((f"{count:,g}" for count in counts), most=6))


def files(paths: Sequence[str]) -> str:
    """A few logs by name; more by their number, and their top folders if those are few."""
    if len(paths) <= 1 or (len(paths) <= 3 and sum(map(len, paths)) <= 100):
        return listing(paths, verbatim=True)
    folders = dict.fromkeys(path[: path.find("/") + 1] for path in paths)
    if "" in folders or len(folders) > 4:
        return tr("{n:,} logs", n=len(paths))
    return tr("{n:,} logs in {folders}", n=len(paths), folders=listing(folders, verbatim=True))


def own(text: str) -> str:
    """A user's own text, which is never translated."""
    return tr("{text!s}", text=text)


def listing(items: Iterable[str], most: int = 4, *, verbatim: bool = False) -> str:
    names = [own(name) if verbatim else name for name in dict.fromkeys(items)]
    if len(names) > most:
        names = [*names[: most - 1], tr("{n} more", n=len(names) - most + 1)]
    return join(" and ", (join(", ", names[:-1]), *names[-1:])) if names[1:] else "".join(names)


def shortened(text: str, most: int = 70) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def benchmark(kind: Case) -> str:
    """A timed command has no name but itself."""
    name = focus.name(kind)
    if name == kind.work.benchmark:
        return name
    return own(shortened(name, 44))


def titles(kinds: Mapping[Case, Repeats], max_latency: float | None) -> dict[Case, str]:
    """Each kind's name: short, but with whatever tells it from others that would share it."""
    names = {}
    for kind, repeats in kinds.items():
        where = wording.placement(kind, tr)
        if max_latency and repeats.latency and kind.position.extent is Extent.PEAK:
            where = tr("{peak} within {ms:g} ms", peak=where, ms=max_latency)
        names[kind] = join(", ", (benchmark(kind), None if where == wording.UNBOUND else where))
    details: tuple[Callable[[Case], list[str]], ...] = (
        wording.parameters,
        lambda kind: [kind.work.benchmark, kind.work.unit],
        lambda kind: [f"{kinds[kind].first.trial.source}:{kinds[kind].first.line}"],
    )
    for detail in details:
        uses = Counter(names.values())
        for alike in grouped((k for k in kinds if uses[names[k]] > 1), names.get).values():
            common = set.intersection(*(set(detail(kind)) for kind in alike))
            for kind in alike:
                if more := "; ".join(part for part in detail(kind) if part not in common):
                    names[kind] = tr("{name} ({more!s})", name=names[kind], more=shortened(more))
    return names


def joined_flags(flags: Iterable[str]) -> str:
    """The codes that any of several rows has."""
    return wording.flags({code for codes in flags for code in codes.split(", ") if code})


def with_doubt(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `doubt`, a chart's one legend entry for all rows that have `flags`."""
    legend = tr("flagged: {codes!s}", codes=joined_flags(rows["flags"].dropna()))
    return rows.assign(doubt=pd.Series(legend, rows.index).where(rows["flags"].fillna("") != ""))


def headed(rows: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    """These columns under these headings, less those with nothing in them."""
    table = rows.reindex(columns=list(headings)).rename(columns=dict(headings))
    is_filled = (table.notna() & (table.astype(object) != "")).any()
    return table.loc[:, is_filled].reset_index(drop=True)


def rounded(values: pd.Series, digits: int = 4) -> pd.Series:
    """A median of readings has digits that no reading supports."""
    values = values.astype("float64")
    if values.min() >= 100 and values.max() >= 1000:
        return values.round()
    return values.map(
        lambda value: round(value) if abs(value) >= 10**digits else float(f"{value:.{digits}g}")
    )
