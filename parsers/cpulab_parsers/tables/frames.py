"""Arrow tables to pandas frames, with the same dtypes by every route."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cpulab_parsers.tools.schemas import SCHEMAS

_ARROW_TYPES = {
    "category": pa.dictionary(pa.int32(), pa.string()),
    "float64": pa.float64(),
    "int64": pa.int64(),
    "Int64": pa.int64(),
    "bool": pa.bool_(),
    "boolean": pa.bool_(),
}
_SAMPLE_ROWS = 20_000


@cache
def arrow_schema(name: str) -> pa.Schema:
    """Return a table's schema in Arrow's types."""
    return pa.schema([(column, _ARROW_TYPES[dtype]) for column, dtype in SCHEMAS[name].items()])


def empty(name: str) -> pd.DataFrame:
    """Return a table with its columns and dtypes, and no rows."""
    return _empty(name).copy(deep=False)  # copy-on-write keeps the cached one safe


@cache
def _empty(name: str) -> pd.DataFrame:
    return to_frame(name, [arrow_schema(name).empty_table()])


def to_frame(name: str, tables: Iterable[pa.Table]) -> pd.DataFrame:
    """Join the pieces of one table, as `stream` yields them, into a frame. Extra columns stay."""
    pieces = list(tables)
    if not pieces:
        return empty(name)
    table, dtypes = pa.concat_tables(pieces), SCHEMAS[name]
    columns = {key: _to_pandas(table[key], dtypes.get(key)) for key in table.column_names}
    return pd.DataFrame(columns, copy=False)


def _to_pandas(column: pa.ChunkedArray, dtype: str | None) -> Any:
    if pa.types.is_dictionary(column.type):
        return _categorical(column)
    if dtype in ("Int64", "boolean"):
        return pd.api.types.pandas_dtype(dtype).__from_arrow__(column)
    return np.require(column.to_numpy(), requirements="W")  # a view of Arrow's memory is read-only


def _categorical(column: pa.ChunkedArray) -> pd.Categorical:
    """Return a column with sorted categories. Arrow's own conversion is far slower."""
    words = [chunk.dictionary.to_pylist() for chunk in column.chunks]
    categories = tuple(sorted(set().union(*words)))
    code_of = {word: code for code, word in enumerate(categories)}
    parts = []
    for chunk, known in zip(column.chunks, words, strict=True):
        recode = np.array([*map(code_of.get, known), -1], np.min_scalar_type(-len(code_of) - 2))
        if not known or (len(known) == 1 and not chunk.null_count):
            parts.append(np.full(len(chunk), recode[0]))
        else:
            parts.append(recode.take(chunk.indices.fill_null(-1).to_numpy()))
    codes = np.concatenate(parts or [np.empty(0, np.int8)])
    dtype = _dtype(categories) if len(categories) < 10 else _dtype.__wrapped__(categories)
    result = pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
    # In a long log, the first rows nearly always show that each category occurs.
    uses_all = np.count_nonzero(np.unique(codes[:_SAMPLE_ROWS]) >= 0) == len(categories)
    return result if uses_all else result.remove_unused_categories()


@lru_cache(maxsize=256)  # most columns of a small log have no category, or one
def _dtype(categories: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(categories, dtype="str"))


def concat(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Return frames stacked. A column that is categorical in any of them stays categorical."""
    text = {column for frame in frames for column in frame.select_dtypes("category")}
    stacked = pd.concat(frames, ignore_index=True)
    return stacked.assign(**{column: as_text(stacked[column]) for column in text})


def conform(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Return a frame with a table's dtypes. Missing columns are null, and extra ones stay."""
    columns: dict[Any, pd.Series] = dict(frame.items())
    for column, dtype in SCHEMAS[name].items():
        values = columns.get(column)
        if values is None:
            values = pd.Series(index=frame.index, dtype=float)
        columns[column] = as_text(values) if dtype == "category" else values.astype(dtype)
    return pd.DataFrame(columns, copy=False)


def as_text(values: pd.Series) -> pd.Series:
    """Return a categorical of exactly the strings in use, sorted."""
    codes, used = pd.factorize(values)
    names = list(map(str, used.tolist()))
    text = pd.Categorical(names, dtype=pd.CategoricalDtype(pd.Index(sorted(names), dtype="str")))
    return pd.Series(text.take(codes, allow_fill=True), values.index, name=values.name)
