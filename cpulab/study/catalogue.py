"""The study's lists of its own tables, images, logs and claims."""

from functools import cache
from pathlib import PurePosixPath

import pandas as pd

from cpulab.files.bundled import bundled


@cache
def _listing(name: str) -> pd.DataFrame:
    return pd.read_csv(bundled("data/raw") / f"{name}.csv", dtype="str")


def tables() -> pd.DataFrame:
    """The published tables, by file name."""
    listing = _listing("tables")
    return listing.set_index(
        listing["file"].map(lambda file: PurePosixPath(file).name).rename("item")
    )


def images() -> pd.DataFrame:
    """The articles' images, by file name."""
    return _listing("figures").set_index("image").rename_axis("item")


def logs() -> pd.DataFrame:
    """The logs, by path."""
    return _listing("logs").set_index("path")


def claims() -> pd.DataFrame:
    """What the articles claim, by id."""
    return _listing("claims").set_index("id")
