"""Rows, as the grammars add them, to Arrow tables.

A row is `(shared, line, *own values)`. `shared` is one tuple for all the rows of a run, and holds
the values of SHARED_COLUMNS.
"""

from collections.abc import Sequence
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
import pyarrow as pa

from cpulab_parsers.shell.bindings import Binding
from cpulab_parsers.tables.frames import arrow_schema

Piece = tuple[str, pa.Table]  # some rows of the table of that name

SHARED_COLUMNS = ("source", "run", *Binding._fields)


def cells_of(rows: list[Any]) -> list[Any]:
    """Lay rows end to end. Kept apart, each is one more object for Python's collector to visit."""
    return reduce(iadd, rows, [])


def to_table(name: str, cells: list[Any]) -> pa.Table:
    """Return rows, laid end to end by `cells_of`, as a table in its schema."""
    schema = arrow_schema(name)
    if not cells:
        return schema.empty_table()
    width = 1 + sum(column not in SHARED_COLUMNS for column in schema.names)
    shared, lines, *own = (cells[position::width] for position in range(width))
    identities = np.fromiter(map(id, shared), np.uint64, len(shared))
    changes = np.concatenate([[True], identities[1:] != identities[:-1]])
    distinct = [shared[row] for row in np.flatnonzero(changes).tolist()]
    owners = pa.array(np.cumsum(changes) - 1)
    columns = {"line": pa.array(lines, pa.int64())}
    for column, values in zip(SHARED_COLUMNS, zip(*distinct, strict=True), strict=False):
        if column in schema.names:
            columns[column] = to_array(values, schema.field(column).type).take(owners)
    remaining = [field for field in schema if field.name not in columns]
    for field, column_values in zip(remaining, own, strict=True):
        columns[field.name] = to_array(column_values, field.type)
    return pa.Table.from_arrays([columns[column] for column in schema.names], schema=schema)


def to_array(values: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
    """Return Python values as an array of one of the schemas' types."""
    if pa.types.is_dictionary(arrow_type):
        return pa.array(values, pa.string()).dictionary_encode()
    return pa.array(values, arrow_type)
