"""Numbers as text: readings keep every digit, and computed values get about four."""

import math
import unicodedata
from collections.abc import Collection
from numbers import Integral

import numpy as np

_FIGURES = 4


def figures(value: float, count: int = _FIGURES, *, grouped: bool = False) -> str:
    """A number to `count` significant figures, but with its whole part whole."""
    if not math.isfinite(value):
        return str(value)
    decimals, exact = _decimals(value, count), _printed_decimals([value])
    return _fixed(value, decimals if exact is None else min(decimals, exact), grouped)


def number(value: float) -> str:
    """A value in a sentence: four significant figures, whatever the tool printed."""
    return f"{value:,.0f}" if abs(value) >= 999.5 or not value else f"{value:#.4g}"


def times(ratio: float) -> str:
    """A ratio, with enough decimals that half a percent, or a tiny ratio, still shows."""
    if ratio < 0.1:
        return f"{ratio:.2g}×"
    return f"{ratio:.3f}×" if 0 < abs(ratio - 1) < 0.0095 else f"{ratio:,.2f}×"


def percent(share: float, *, signed: bool = False) -> str:
    """A share or a change, given as a fraction: 20%, 1.5%, +0.04%. Only the whole is 100%."""
    points = 100 * share
    gap = min(abs(points), abs(100 - abs(points)))
    decimals = max(1, _decimals(gap, 1)) if 1e-4 < gap < 1.95 else 0
    text = _fixed(points, decimals if abs(points) < 2 or gap <= 0.5 else 0, grouped=True)
    return f"{'+' if signed and points > 1e-4 else ''}{text}%".replace("-", "−")


def money(amount: float, currency: str | None = None) -> str:
    """An amount in a currency given by its code or its sign: $5.54, €0.616, 12,400 CHF."""
    from babel.numbers import get_currency_symbol  # slow to import

    decimals = 0 if abs(amount) >= 999.5 or amount % 1 == 0 else 2
    if 0 < abs(amount) < 1:  # an hour's price needs more than cents
        decimals = max(2, _printed_decimals([rounded(amount, 3)]) or 0)
    digits = _fixed(amount, decimals, grouped=True)
    if not currency:
        return digits
    sign = get_currency_symbol(currency, "en")
    return sign + digits if unicodedata.category(sign[-1]) == "Sc" else f"{digits} {sign}"


def rounded(value: float, count: int = _FIGURES) -> float:
    """The value to `count` significant figures, still as a number."""
    # A mean of readings often ends in 5, where its last bits would decide, and differ by platform.
    steady = float(f"{value:.{count + 4}g}")
    return float(f"{steady:.{count}g}")


def span(values: Collection[float], spec: str = ".2f") -> str:
    """The least and the greatest of some values: 1.02–1.90."""
    return f"{min(values):{spec}}–{max(values):{spec}}"


def size(size_bytes: float) -> str:
    """A size in the largest binary unit that it reaches: 32 KiB, 35.75 MiB."""
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size_bytes >= scale:
            return f"{size_bytes / scale:.4g} {unit}"
    return f"{size_bytes:.0f} B"


def rounded_alike(values: list[float], grouped: bool) -> list[str]:
    """The values of one column. Those of like size share their decimals, so that they line up.

    Readings keep every digit; computed values get about four, which hold across platforms.
    """
    sizes = [abs(value) for value in values if abs(value) > 1e-10] or [1]
    decimals, unlike = _printed_decimals(values), max(sizes) / min(sizes) > 300
    if decimals is None and unlike:
        return [figures(value, grouped=grouped) for value in values]
    if decimals is None:
        decimals = max(_decimals(max(*sizes, 1), _FIGURES), _decimals(min(sizes), 2))
    elif unlike or decimals > 3:
        return [_fixed(value, _printed_decimals([value]) or 0, grouped) for value in values]
    return [_fixed(value, decimals, grouped) for value in values]


def _printed_decimals(values: list[float]) -> int | None:
    """The decimals that a tool printed these with, or None if one is too long for a reading."""
    most = 0
    for value in values:
        if abs(value) > 1e-10 and value != int(value):
            short = rounded(value, 11)
            if not math.isclose(short, value, rel_tol=2e-15):
                return None
            most = max(most, len(np.format_float_positional(short, trim="-").partition(".")[2]))
    return most


def _decimals(value: float, count: int) -> int:
    magnitude = abs(rounded(value, count))
    return max(0, count - 1 - math.floor(math.log10(magnitude))) if magnitude > 1e-10 else 0


def _fixed(value: float, decimals: int, grouped: bool) -> str:
    comma = "," if grouped else ""
    if isinstance(value, Integral) and not decimals:
        return f"{value:{comma}d}"  # exact beyond 2**53
    return f"{value:z{comma}.{decimals}f}"
