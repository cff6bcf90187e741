"""The tables of an older stored folder, as today's parsers would have filled them."""

import pandas as pd

import cpulab_parsers as parsers


def from_version_1(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Say how each run was started, from its `command`, and mask secrets by today's rules."""
    tables = parsers.mask_tables(tables)
    return tables | {"runs": parsers.describe_commands(tables["runs"], tables["perf_runs"])}
