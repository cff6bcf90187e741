"""Each machine's name and colour, the same in every figure of a notebook or a report."""

from collections import Counter
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import is_color_like, to_hex, to_rgb

# Two colour-blind-safe sets. Okabe and Ito's is without its yellow and black.
_OKABE_ITO = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_TOL_MUTED = ("#332288", "#882255", "#999933", "#44AA99", "#117733", "#AA4499", "#CC6677")
PALETTE = _OKABE_ITO + _TOL_MUTED
NEUTRAL = "#5b6b7a"
# For series that are not machines. They differ in lightness too, so they survive grey print.
_SERIES = ("#2B4A6F", "#E0A43B", "#6FB1A0", "#A8434B", "#B3A6D4", "#7A7A52", "#8C8C8C")
LUMA = (0.299, 0.587, 0.114)  # how bright red, green and blue look

_names: dict[str, str] = {}  # of the machines that `use_machines` listed, in their order
_chosen: dict[str, str] = {}  # the colours that it was given
_colours: dict[str, str] = {}


def mixed(colour: str, amount: float) -> str:
    """The colour with that share of white in it, or of black if the share is negative."""
    towards = 1.0 if amount > 0 else 0.0
    return to_hex(tuple(np.array(to_rgb(colour)) * (1 - abs(amount)) + towards * abs(amount)))


_EVERY_COLOUR = (*PALETTE, *(mixed(colour, -0.5) for colour in PALETTE))


def use_machines(machines: pd.DataFrame) -> None:
    """Name and colour machines from here on by `data.machines`.

    Colours follow the order of the rows, unless a `color` column gives one. Without this call, a
    machine is shown by its id and keeps the colour it got when it was first drawn.
    """
    global _names, _colours, _chosen
    _names = machines["display_name"].astype(object).fillna(machines.index.to_series()).to_dict()
    chosen = machines.get("color", pd.Series()).dropna().items()
    _chosen = {machine: colour for machine, colour in chosen if is_color_like(colour)}
    _colours = dict(_chosen)
    for machine in _names:
        machine_colour(machine)


def machine_name(machine: str) -> str:
    return _names.get(machine, machine)


def machine_names() -> set[str]:
    """The ids and the names of all machines that were listed or drawn."""
    return {*_colours, *_names.values()}


def machine_colour(machine: str) -> str:
    if machine not in _colours:
        unused = (colour for colour in _EVERY_COLOUR if colour not in _colours.values())
        _colours[machine] = next(unused, PALETTE[len(_colours) % len(PALETTE)])
    return _colours[machine]


def colour_of(rows: pd.DataFrame) -> str:
    """The colour of the one machine that these rows are about; else a neutral one."""
    machines = rows["machine"].dropna().unique() if "machine" in rows else []
    return machine_colour(machines[0]) if len(machines) == 1 else NEUTRAL


def row_colours(rows: pd.DataFrame) -> pd.Series:
    """Each row's machine's colour; else a neutral one.

    In a fleet too large to tell apart by colour, only the colours that were chosen are kept.
    """
    machines = rows["machine"].astype(object) if "machine" in rows else pd.Series(None, rows.index)
    if machines.nunique() > len(_EVERY_COLOUR):
        return machines.map(lambda machine: _chosen.get(machine, NEUTRAL))
    return machines.map(lambda machine: NEUTRAL if pd.isna(machine) else machine_colour(machine))


def series_colours(frame: pd.DataFrame, column: str, lightest: float = 0.6) -> dict[str, str]:
    """One colour for each value of `column`, so that a legend matches the marks.

    Where each series is of one machine, they are shades of that machine's colour.
    """
    colours = row_colours(frame).groupby(frame[column], sort=False).unique()
    names = frame[column].unique()  # an index would forget how to translate them
    bases = {name: used[0] for name, used in zip(names, colours, strict=True) if len(used) == 1}
    if len(bases) < len(colours) or (len(bases) > 1 and set(bases.values()) == {NEUTRAL}):
        return dict(zip(names, cycle(_SERIES)))
    shades = {base: _shades(base, n, lightest) for base, n in Counter(bases.values()).items()}
    return {name: shades[base].pop(0) for name, base in bases.items()}


def machine_rank(machine: str) -> int:
    """A machine's place in the list given to `use_machines`; any other comes after them."""
    return [*_names, machine].index(machine)


def _shades(colour: str, count: int, lightest: float) -> list[str]:
    """Shades from dark to light, which tell apart the series of one machine."""
    return [mixed(colour, share) for share in np.linspace(-0.35 * (count > 2), lightest, count)]


def readable(colour: str) -> str:
    """The same hue, dark enough for text on white."""
    return mixed(colour, min(1.0, 0.42 / max(brightness(colour), 1e-9)) - 1)


def brightness(colour: Any) -> float:
    return float(np.dot(to_rgb(colour), LUMA))
