"""The cache levels that a latency curve shows.

On logarithmic axes the curve is a staircase. It is read in four steps:

1. Noise is removed. It only ever adds time, and a larger working set is never faster, so the curve
   is replaced by its lower envelope.
2. Plateaus are found, widest first: stretches over which latency hardly rises.
3. Plateaus with only a small step between them are one level: the step is a TLB running out.
4. A level's size is where latency has climbed halfway to the next level, so that half of the
   loads miss.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from cpulab.text.language import join, phrase, tr
from cpulab.text.numbers import rounded, size

_CACHES = ("L1", "L2", "L3")
_TYPICAL_KIB = {"L1": 48, "L2": 1024, "L3": 12 * 1024}  # these only ever choose names

_SAMPLES_AN_OCTAVE = 16
_NARROWEST_PLATEAU_OCTAVES = 0.8
_LARGEST_CLIMB_TO_AN_EDGE = 3  # further up, the slope may belong to a level that left no plateau
_SMALLEST_L1_KIB = 3
_LARGEST_L1_KIB = 144
_LARGEST_L2_KIB = 32 * 1024
_FASTEST_MEMORY_NS = 45
_SLOWEST_CACHE_NS = 65


@dataclass(frozen=True)
class _Tolerance:
    flat: float  # latency rises by less than this factor along a plateau
    step: float  # and by more than this from one level to the next


_USUAL = _Tolerance(flat=1.25, step=1.6)


@dataclass(frozen=True)
class _Plateau:
    start: float  # log2 of KiB, like every position on the curve
    end: float
    latency_ns: float

    @property
    def octaves(self) -> float:
        return self.end - self.start


_Level = list[_Plateau]


def cache_levels(
    curve: pd.DataFrame, *, sizes_kib: Mapping[str, float | None] | None = None
) -> pd.DataFrame:
    """Find the size and latency of each level in one run of `lat_mem_rd`.

    `curve` has `size_mib` and `latency_ns`, and `random` where that is known. The result has a row
    for each level that the curve shows: `level` (L1, L2, L3, memory), `size_kib`, `latency_ns` and
    a `note` on whatever is hidden or in doubt. A size is what the run could use: less than the
    whole of a cache that others share, and null where the curve never leaves the level.

    `sizes_kib` gives one instance of each cache, such as `{"L1": 32, "L2": 1024}`. It only helps
    to name the levels.
    """
    measured = _single_curve(curve)
    envelope = _lower_envelope(measured)
    known = {name: kib for name, kib in (sizes_kib or {}).items() if pd.notna(kib) and kib}
    random = "random" in curve and bool(curve["random"].eq(True).any())
    beyond_caches = 2 ** measured.index[-1] >= _size_beyond_caches(known, random)
    from_the_start = 2 ** measured.index[0] < _TYPICAL_KIB["L1"] / 2
    prefetched = (beyond_caches and envelope.iloc[-1] < _FASTEST_MEMORY_NS) or (
        from_the_start and not random and _leaving_l1_costs_little(envelope)
    )

    tolerance = _prefetched_tolerance(measured) if prefetched else _USUAL
    levels = _join_into_levels(_find_plateaus(envelope, tolerance.flat), tolerance.step)
    edges = [_edge_kib(envelope, lower, upper) for lower, upper in pairwise(levels)]
    latencies = [_latency_ns(measured, level) for level in levels]
    if len(levels) > len(_CACHES) or latencies[-1] > _SLOWEST_CACHE_NS or beyond_caches:
        names = [*_name_caches(edges, known, from_the_start, may_skip=prefetched), "memory"]
    else:
        start_kib = 2 ** levels[-1][0].start  # the last level's size is unknown, but larger
        names = _name_caches([*edges, 4 * start_kib], known, from_the_start, may_skip=False)

    notes = [_shape_notes(measured, envelope, level, last=level is levels[-1]) for level in levels]
    if names[0] != "L1" and not from_the_start:
        start = size(1024 * round(2 ** measured.index[0]))
        notes[0].insert(0, tr("the curve starts beyond L1, at {size}", size=start))
    if prefetched:
        for name, remarks in zip(names, notes, strict=True):
            if name != "L1":
                remarks.insert(0, _prefetch_note(name, names, known))
    if names[-1] != "memory":
        doubt = "" if random else ", or prefetching hides it"
        short = tr(f"the curve ends before memory{doubt}: rerun with -t and a larger size")
        notes[-1].insert(0, short)
    elif not prefetched:
        present = {*known, "L2"} if "L3" in names else set(known)
        unseen = sorted(present & set(_CACHES) - set(names))
        notes[-1] += [tr("{level} left no plateau", level=n) for n in unseen if n > names[0]]
    return pd.DataFrame(
        {
            "level": pd.array(names, dtype="str"),
            "size_kib": [*edges, np.nan],
            "latency_ns": latencies,
            "note": pd.Series([join("; ", remarks) or None for remarks in notes], dtype=object),
        }
    )


def _single_curve(curve: pd.DataFrame) -> pd.Series:
    """Latency by position, in order of size."""
    if missing := [column for column in ("size_mib", "latency_ns") if column not in curve]:
        raise ValueError(f"a latency curve needs the column {missing[0]}")
    points = curve[["size_mib", "latency_ns"]].astype("float64")
    points = points[(np.isfinite(points) & (points > 0)).all(axis=1)].sort_values("size_mib")
    keys = [key for key in ("machine", "source", "run", "stride_bytes") if key in curve]
    if (curve[keys].nunique() > 1).any() or points["size_mib"].duplicated().any():
        raise ValueError(
            "these rows hold several runs; pass one, as in "
            "`for _, curve in rows.groupby(['source', 'run'])`"
        )
    if len(points) < 3:
        raise ValueError(f"a latency curve needs at least 3 sizes, and this has {len(points)}")
    return pd.Series(points["latency_ns"].to_numpy(), np.log2(points["size_mib"].to_numpy() * 1024))


def _lower_envelope(measured: pd.Series) -> pd.Series:
    """The curve without its noise, evenly sampled, so that dense stretches count no more."""
    readings = measured.to_numpy()
    # The median keeps one freak low reading from pulling down all that come before it.
    steady = median_filter(readings, size=3, mode="nearest")
    # But one that is back where the curve stood before two spikes is no freak.
    as_before = (measured / measured.shift(3)).between(1 / _USUAL.flat, _USUAL.flat).to_numpy()
    back = as_before & (readings < steady / _USUAL.step)
    steady[back] = readings[back]
    if steady[-1] < steady[-2] / _USUAL.step:
        steady[-1] = steady[-2]
    rising = np.minimum.accumulate(steady[::-1])[::-1]
    first, last = measured.index[0], measured.index[-1]
    positions = np.linspace(first, last, 2 + int((last - first) * _SAMPLES_AN_OCTAVE))
    return pd.Series(np.interp(positions, measured.index, rising), positions)


def _size_beyond_caches(known: Mapping[str, float], random: bool) -> float:
    """The working set, in KiB, that a curve must reach for its end to be taken for memory."""
    if known.keys() & {"L2", "L3"}:
        return 2 * max(known.values())
    # A fast end to a random walk can only be a cache; otherwise prefetching is the likelier cause.
    return 1024 * (512 if random else 32)


def _leaving_l1_costs_little(envelope: pd.Series) -> bool:
    """Unless it is prefetched, a load from L2 takes over twice as long as one from L1."""
    beyond_l1 = envelope.loc[np.log2(2 * _LARGEST_L1_KIB) :]
    return not beyond_l1.empty and beyond_l1.iloc[0] < 2 * envelope.iloc[0]


def _prefetched_tolerance(measured: pd.Series) -> _Tolerance:
    """A prefetched walk has low steps and rare TLB misses, so any step above the noise counts."""
    jitter = np.log(measured).diff().abs().median()
    flat = min(1.04 + 4 * jitter, _USUAL.flat)
    return _Tolerance(flat, step=flat**2)


def _find_plateaus(envelope: pd.Series, flat: float) -> list[_Plateau]:
    """The wide plateaus, and the curve's two ends, which may have cut a plateau short."""

    def plateau(stretch: pd.Series) -> _Plateau:
        return _Plateau(stretch.index[0], stretch.index[-1], stretch.median())

    def within(stretch: pd.Series) -> list[_Plateau]:
        if stretch.empty:
            return []
        latencies = stretch.to_numpy()
        ends = np.searchsorted(latencies, latencies * flat)
        start = int(np.argmax(ends - np.arange(len(ends))))
        widest = plateau(stretch.iloc[start : ends[start]])
        if widest.octaves < _NARROWEST_PLATEAU_OCTAVES:
            return []
        return [*within(stretch.iloc[:start]), widest, *within(stretch.iloc[ends[start] :])]

    plateaus = within(envelope)
    head = plateau(envelope[envelope < envelope.iloc[0] * flat])
    tail = plateau(envelope[envelope > envelope.iloc[-1] / flat])
    if not plateaus or head.end < plateaus[0].start:
        plateaus.insert(0, head)
    if tail.start > plateaus[-1].end:
        plateaus.append(tail)
    # A step among the very first sizes is the clock speeding up, or slowing down.
    return [kept for kept in plateaus if 2**kept.end >= _SMALLEST_L1_KIB] or plateaus[-1:]


def _join_into_levels(plateaus: list[_Plateau], least_step: float) -> list[_Level]:
    """Keep the highest steps, at most one for each cache, as the borders between levels."""
    steps = {}
    for border, (lower, upper) in enumerate(pairwise(plateaus), start=1):
        step = upper.latency_ns / lower.latency_ns
        # In memory, page-table walks can double the latency, most of all in a virtual machine.
        if step > (least_step if lower.latency_ns < _SLOWEST_CACHE_NS else 2.5):
            steps[border] = step
    borders = sorted(sorted(steps, key=steps.__getitem__)[-len(_CACHES) :])
    return [plateaus[start:end] for start, end in pairwise([0, *borders, len(plateaus)])]


def _edge_kib(envelope: pd.Series, lower: _Level, upper: _Level) -> float:
    # The page colours of a physically indexed cache smear its edge; an L1 is left at once.
    reached = upper[0] if 2 ** lower[-1].end < _LARGEST_L1_KIB else _widest(upper)
    foot, top = lower[-1].latency_ns, reached.latency_ns
    halfway = min((foot + top) / 2, foot * _LARGEST_CLIMB_TO_AN_EDGE)
    position = np.interp(halfway, envelope, envelope.index)
    return rounded(2**position, 3)  # the sizes tried are too far apart for more digits


def _widest(level: _Level) -> _Plateau:
    return max(level, key=lambda plateau: plateau.octaves)


def _main_readings(measured: pd.Series, level: _Level) -> pd.Series:
    return measured.loc[_widest(level).start : _widest(level).end]


def _latency_ns(measured: pd.Series, level: _Level) -> float:
    readings = _main_readings(measured, level)
    return float(readings.median() if len(readings) else level[0].latency_ns)


def _name_caches(
    sizes: list[float], known: Mapping[str, float], from_the_start: bool, may_skip: bool
) -> list[str]:
    """The names, in order, whose sizes are nearest to those measured."""
    expected = _TYPICAL_KIB | dict(known)

    def distance(names: tuple[str, ...]) -> float:
        return sum(abs(np.log(kib / expected[n])) for n, kib in zip(names, sizes, strict=True))

    choices = list(combinations(_CACHES, len(sizes)))
    if not may_skip and max(sizes, default=0) < _LARGEST_L2_KIB:
        choices = [names for names in choices if names != ("L1", "L3")]
    if sizes and sizes[0] < 1.5 * _LARGEST_L1_KIB and from_the_start:
        choices = [names for names in choices if names[0] == "L1"]
    return list(min(choices, key=distance))


def _shape_notes(measured: pd.Series, envelope: pd.Series, level: _Level, last: bool) -> list[str]:
    notes = []
    if _widest(level).octaves < _NARROWEST_PLATEAU_OCTAVES:
        bound = "at least" if last else "at most"
        notes.append(tr(f"the curve is not level here, so the latency is {bound} this"))
    readings = _main_readings(measured, level)
    excess = readings / np.interp(readings.index, envelope.index, envelope)
    if (excess > _USUAL.flat).mean() > 0.25:
        notes.append(tr("the readings are noisy: rerun on an idle machine"))
    return notes


def _prefetch_note(name: str, names: list[str], known: Mapping[str, float]) -> str:
    """What prefetching does to this level, and to any between it and the level before."""
    order = [*_CACHES, "memory"]
    position = names.index(name)
    first = order.index(names[position - 1]) + 1 if position else 0
    hidden = order[first : order.index(name)]
    if name == "memory" and "L3" in hidden and "L3" not in known:
        hidden.remove("L3")  # many machines have none
    if name != "memory" and not hidden:
        return tr("prefetching may lower this latency")
    also = "{hidden} and " if hidden else ""
    doubt = ", unless this is a large cache" if name == "memory" and not known else ""
    template = f"prefetching hides {also}the true latency of {{level}}{doubt}: rerun with -t"
    return tr(template, hidden=", ".join(hidden), level=phrase(name))
