"""Rows, as the grammars add them, to Arrow tables.

A row is `(shared, line, *own values)`. `shared` is one tuple for all the rows of a run, and holds
the values of SHARED_COLUMNS.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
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
    columns = {f.name: _to_array(column, f.type) for f, column in zip(varying, values, strict=True)}
    identities = np.fromiter(map(id, shared), np.uint64, len(shared))
    _, first_rows, run_of_row = np.unique(identities, return_index=True, return_inverse=True)
    return with_runs(name, columns, [shared[row] for row in first_rows.tolist()], run_of_row)


def with_runs(
    name: str, columns: dict[str, pa.Array], runs: list[Any], run_of_row: np.ndarray
) -> pa.Table:
    """Return a table of these columns, and of the `shared` values of each row's run."""
    schema = arrow_schema(name)
    for column, values in zip(SHARED_COLUMNS, zip(*runs, strict=True), strict=False):
        if column in schema.names:
            columns[column] = spread(values, schema.field(column).type, run_of_row)
    return pa.table(columns, schema=schema)


def spread(values: Sequence[Any], arrow_type: pa.DataType, positions: np.ndarray) -> pa.Array:
    """Return the value at each position. Columns of one value share their memory."""
    if len(values) > 1:
        return _to_array(values, arrow_type).take(positions)
    return _constant(values[0], arrow_type, 1 << len(positions).bit_length())[: len(positions)]


@lru_cache(maxsize=32)
def _constant(value: Any, arrow_type: pa.DataType, count: int) -> pa.Array:
    return _to_array([value], arrow_type).take(np.zeros(count, np.int32))


def _to_array(values: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
    """Return Python values as an array of one of the schemas' types."""
    if pa.types.is_dictionary(arrow_type):
        return pa.array(values, pa.string()).dictionary_encode()
    return pa.array(values, arrow_type)
