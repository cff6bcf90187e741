"""Arrow tables to pandas frames, with the same dtypes by every route."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cpulab_parsers.tools.registry import SCHEMAS

_ARROW_TYPES = {
    "category": pa.dictionary(pa.int32(), pa.string()),
    "float64": pa.float64(),
    "int64": pa.int64(),
    "Int64": pa.int64(),
    "bool": pa.bool_(),
    "boolean": pa.bool_(),
}
_SAMPLE_ROWS = 20_000
_TRUTH = {"true": True, "false": False, "1": True, "0": False}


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
    """Join the pieces of one table, as `stream` yields them, into a frame."""
    pieces = list(tables)
    if not pieces:
        return empty(name)
    table, schema = pa.concat_tables(pieces), SCHEMAS[name]
    columns = {column: _to_pandas(table[column], dtype) for column, dtype in schema.items()}
    return pd.DataFrame(columns, copy=False)


def _to_pandas(column: pa.ChunkedArray, dtype: str) -> Any:
    if dtype == "category":
        return _categorical(column)
    if dtype in ("Int64", "boolean"):
        return pd.api.types.pandas_dtype(dtype).__from_arrow__(column)
    return np.require(column.to_numpy(), requirements="W")  # a view of Arrow's memory is read-only


def _categorical(column: pa.ChunkedArray) -> pd.Categorical:
    """Return a column with sorted categories. Arrow's own conversion is far slower."""
    words = [chunk.dictionary.to_pylist() for chunk in column.chunks]
    categories = pd.Index(sorted(set().union(*words)), dtype="str")
    code_of = {word: code for code, word in enumerate(categories)}
    parts = []
    for chunk, known in zip(column.chunks, words, strict=True):
        recode = np.array([*map(code_of.get, known), -1], np.min_scalar_type(-len(code_of) - 2))
        if not known or (len(known) == 1 and not chunk.null_count):
            parts.append(np.full(len(chunk), recode[0]))
        else:
            parts.append(recode.take(chunk.indices.fill_null(-1).to_numpy()))
    codes = np.concatenate(parts or [np.empty(0, np.int8)])
    result = pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(categories), validate=False)
    # In a long log, the first rows nearly always show that each category occurs.
    uses_all = np.count_nonzero(np.unique(codes[:_SAMPLE_ROWS]) >= 0) == len(categories)
    return result if uses_all else result.remove_unused_categories()


def concat(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Stack frames; a column that is categorical in any of them stays categorical."""
    text = dict.fromkeys(
        column
        for frame in frames
        for column, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
    )
    aligned = [frame.copy(deep=False) for frame in frames]
    order = list(dict.fromkeys(column for frame in frames for column in frame.columns))
    for column in text:
        parts = [as_text(_column_or_nulls(frame, column)) for frame in frames]
        categories = sorted(set().union(*(part.cat.categories for part in parts)))
        index = pd.Index(categories, dtype="str")
        for frame, part in zip(aligned, parts, strict=True):
            frame[column] = part.cat.set_categories(index)
    return pd.concat(aligned, ignore_index=True)[order]


def conform(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Cast a frame to a table's dtypes, adding missing columns as null and keeping extra ones."""
    result = frame.copy(deep=False)
    for column, dtype in SCHEMAS[name].items():
        try:
            result[column] = _cast(_column_or_nulls(frame, column), dtype)
        except (TypeError, ValueError) as error:
            raise ValueError(f"column {column} of {name} is not {dtype}: {error}") from None
    return result


def _column_or_nulls(frame: pd.DataFrame, column: Any) -> pd.Series:
    return frame[column] if column in frame else pd.Series(np.nan, index=frame.index)


def _cast(values: pd.Series, dtype: str) -> pd.Series:
    if dtype == "category":
        return as_text(values)
    if not pd.api.types.is_numeric_dtype(values):
        text = values.astype("str").str.strip()
        values = text.mask(text == "")
        if dtype in ("bool", "boolean"):
            truth = values.str.lower().map(_TRUTH)
            if (truth.isna() & values.notna()).any():
                raise ValueError("it holds a value that is neither true nor false")
            values = truth
        else:
            values = values.astype("float64")
    # Through the nullable type, so that a missing value is refused and not taken for true.
    return values.astype("boolean").astype(dtype) if dtype == "bool" else values.astype(dtype)


def as_text(values: pd.Series) -> pd.Series:
    """Return a categorical of exactly the strings in use, sorted."""
    used = values.astype("category").cat.remove_unused_categories()
    named = used.cat.rename_categories(used.cat.categories.astype("str")).cat.as_unordered()
    return named.cat.set_categories(pd.Index(sorted(named.cat.categories), dtype="str"))
