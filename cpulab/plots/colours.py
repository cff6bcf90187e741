"""Each machine's name and colour, the same in every figure of a notebook or a report."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import is_color_like, to_hex, to_rgb

# Okabe and Ito's colour-blind-safe set, less yellow and black, then Paul Tol's muted set.
PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#332288",
    "#882255",
    "#999933",
    "#44AA99",
    "#117733",
    "#AA4499",
    "#CC6677",
)
NEUTRAL = "#5b6b7a"

_names: dict[str, str] = {}
_colours: dict[str, str] = {}


def use_machines(machines: pd.DataFrame) -> None:
    """Name and colour machines from here on by `data.machines`.

    Colours follow the order of the rows, unless a `color` column gives one. Without this call, a
    machine is shown by its id and keeps the colour it got when it was first drawn.
    """
    _names.clear()
    _names.update(machines["display_name"].dropna().to_dict())
    _colours.clear()
    if "color" in machines:
        chosen = machines["color"].dropna().items()
        _colours.update({machine: colour for machine, colour in chosen if is_color_like(colour)})
    for machine in machines.index:
        machine_colour(machine)


def machine_name(machine: str) -> str:
    return _names.get(machine, machine)


def is_machine_name(text: str) -> bool:
    return text in _colours or text in _names.values()


def machine_colour(machine: str) -> str:
    if machine not in _colours:
        darker = [_mixed(colour, -0.5) for colour in PALETTE]
        unused = [colour for colour in (*PALETTE, *darker) if colour not in _colours.values()]
        _colours[machine] = unused[0] if unused else PALETTE[len(_colours) % len(PALETTE)]
    return _colours[machine]


def colour_of(rows: pd.DataFrame) -> str:
    """The colour of the one machine that these rows are about; else a neutral one."""
    machines = rows["machine"].dropna().unique() if "machine" in rows else []
    return machine_colour(machines[0]) if len(machines) == 1 else NEUTRAL


def shade(colour: str, position: int, count: int, lightest: float = 0.6) -> str:
    """One of `count` shades from dark to light, which tell apart the series of one machine."""
    if count <= 1:
        return colour
    darkest = 0.0 if count == 2 else -0.35
    return _mixed(colour, darkest + (lightest - darkest) * position / (count - 1))


def _mixed(colour: str, amount: float) -> str:
    """The colour with that share of white in it, or of black if the share is negative."""
    towards = 1.0 if amount > 0 else 0.0
    return to_hex(tuple(np.array(to_rgb(colour)) * (1 - abs(amount)) + towards * abs(amount)))


def readable(colour: str) -> str:
    """The same hue, dark enough for text on white."""
    return _mixed(colour, min(1.0, 0.42 / max(brightness(colour), 1e-9)) - 1)


def brightness(colour: Any) -> float:
    return float(np.dot(to_rgb(colour), (0.299, 0.587, 0.114)))
