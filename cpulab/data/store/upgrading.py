"""The tables of an older stored folder, as today's parsers would have filled them."""

import pandas as pd

import cpulab_parsers as parsers
from cpulab_parsers import masking

# Where version 1 kept text from a command line. It masked fewer kinds of secret.
_QUOTING = {"perf_runs": "target", "diagnostics": "message"}


def from_version_1(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Say how each run was started, from its `command`, and mask secrets by today's rules."""
    commands = tables["runs"]["command"].cat.categories
    known = tuple({secret: None for command in commands for secret in masking.secrets_in(command)})
    for name, column in _QUOTING.items():
        masked = tables[name][column].map(lambda text: masking.mask(text, known), "ignore")
        tables[name] = parsers.conform(name, tables[name].assign(**{column: masked}))
    return tables | {"runs": parsers.describe_commands(tables["runs"], tables["perf_runs"])}
