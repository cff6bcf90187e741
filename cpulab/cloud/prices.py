"""A reader's own prices for public server types."""

import os
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from cpulab.cloud import public
from cpulab.data import manifests
from cpulab_parsers import LogError, Options


def read_prices(prices: Mapping[str, float] | str | os.PathLike[str]) -> pd.Series:
    """Prices by type, from a mapping or from a CSV file with the columns `server` and `price`.

    The file is read as a `machines.csv` is. A type that is not public, that has no price or that
    is listed twice is an error.
    """
    if isinstance(prices, Mapping):
        listed = [("", name, price) for name, price in prices.items()]
    else:
        path = Path(prices).expanduser()
        if not path.is_file():
            raise LogError(f"{path}: there is no such file")
        rows = manifests.read_machines(path, Options(), ()).rows
        listed = [(f"{path}:{line}: ", row["id"], row["price"]) for line, row in rows.iterrows()]
    found: dict[str, float] = {}
    for where, name, price in listed:
        if not public.is_type(name):
            raise ValueError(where + public.no_such_type(name))
        if not 0 < (amount := pd.to_numeric(pd.Series([price]), errors="coerce").item()) < 1e300:
            raise ValueError(f"{where}the price of {name} must be a number above 0")
        if (spelled := public.servers(name)["server"].item()) in found:
            raise ValueError(f"{where}{spelled} is listed twice")
        found[spelled] = amount
    return pd.Series(found, name="price", dtype=float)
