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
    varying = [field for field in schema if field.name not in SHARED_COLUMNS]
    shared, *values = (cells[at :: len(varying) + 1] for at in range(len(varying) + 1))
    columns = {f.name: to_array(column, f.type) for f, column in zip(varying, values, strict=True)}
    identities = np.fromiter(map(id, shared), np.uint64, len(shared))
    _, first_rows, run_of_row = np.unique(identities, return_index=True, return_inverse=True)
    by_column = zip(*(shared[row] for row in first_rows.tolist()), strict=True)
    for column, of_runs in zip(SHARED_COLUMNS, by_column, strict=False):
        if column in schema.names:
            columns[column] = to_array(of_runs, schema.field(column).type).take(run_of_row)
    return pa.table(columns, schema=schema)


def to_array(values: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
    """Return Python values as an array of one of the schemas' types."""
    if pa.types.is_dictionary(arrow_type):
        return pa.array(values, pa.string()).dictionary_encode()
    return pa.array(values, arrow_type)
