"""A reader's own prices for public server types."""

from collections.abc import Mapping
from math import inf
from pathlib import Path

import pandas as pd

from cpulab.cloud.public import servers
from cpulab.data.manifests import read_machines
from cpulab_parsers import Options


def read_prices(prices: Mapping[str, float] | str | Path) -> pd.Series:
    """Prices by type, from a mapping or from a CSV file with the columns `server` and `price`.

    The file is read as a `machines.csv` is. Each type must be public, priced and listed once.
    """
    if not isinstance(prices, Mapping):
        sheet = read_machines(Path(prices).expanduser(), Options(), ())
        sheet.require("price")
        sheet.convert("id", lambda name: servers(name)["server"].item())
        prices = sheet.rows.set_index("id")["price"]
    amounts = pd.to_numeric(pd.Series(prices, name="price"), errors="coerce").astype(float)
    amounts.index = list(servers(amounts.index)["server"])
    for name in amounts.index[~amounts.between(0, inf, "neither") | amounts.index.duplicated()]:
        raise ValueError(f"{name} must have one price, which must be a number above 0")
    return amounts
