"""The columns and dtypes of every table, as schemas.toml declares them."""

import tomllib
from importlib.resources import files

from cpulab_parsers.shell.bindings import Binding

_DECLARED = tomllib.loads(files(__package__).joinpath("schemas.toml").read_text("utf-8"))
_ORIGIN = {"source": "category", "line": "int64", "run": "int64"}
_BINDING = dict.fromkeys(Binding._fields, "category")

BOUND_TABLES = {name for name, columns in _DECLARED.items() if "binding" in columns}
OWN_COLUMNS: dict[str, dict[str, str]] = {  # those that a grammar fills
    name: {column: dtype for column, dtype in columns.items() if column != "binding"}
    for name, columns in _DECLARED.items()
}
SCHEMAS = {
    name: _ORIGIN | (_BINDING if name in BOUND_TABLES else {}) | columns
    for name, columns in OWN_COLUMNS.items()
}
