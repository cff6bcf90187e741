"""Arrow tables to pandas frames, with the same dtypes by every route."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cpulab_parsers.tools.registry import SCHEMAS

_ARROW_TYPES = {
    "category": pa.dictionary(pa.int32(), pa.string()),
    "float64": pa.float64(),
    "int64": pa.int64(),
    "Int64": pa.int64(),
    "bool": pa.bool_(),
    "boolean": pa.bool_(),
}
_SAMPLE_ROWS = 50_000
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
    table = pa.concat_tables(pieces)
    columns = {column: _to_pandas(table[column], dtype) for column, dtype in SCHEMAS[name].items()}
    return pd.DataFrame(columns, copy=False)


def _to_pandas(column: pa.ChunkedArray, dtype: str) -> Any:
    if dtype == "category":
        return _categorical(column)
    if dtype == "Int64":
        return pd.arrays.IntegerArray(_join(column, "int64", 0), _join(column.is_null(), "bool"))
    if dtype == "boolean":
        return pd.arrays.BooleanArray(_join(column, "bool", False), _join(column.is_null(), "bool"))
    return _join(column, dtype, np.nan)


def _join(column: pa.ChunkedArray, dtype: str, missing: Any = None) -> np.ndarray:
    """Copy chunks into one array that NumPy owns: a view of Arrow's memory is read-only."""
    values = np.empty(len(column), dtype)
    start = 0
    for chunk in column.chunks:
        part = values[start : start + len(chunk)]
        if chunk.null_count == len(chunk):
            part[:] = missing if len(chunk) else 0
        else:
            needs_filling = chunk.null_count and dtype != "float64"  # NaN comes by itself
            filled = chunk.fill_null(missing) if needs_filling else chunk
            part[:] = filled.to_numpy(zero_copy_only=False)
        start += len(chunk)
    return values


def _categorical(column: pa.ChunkedArray) -> pd.Categorical:
    words = [chunk.dictionary.to_pylist() for chunk in column.chunks]
    categories = sorted(set().union(*words))
    code_of = {word: code for code, word in enumerate(categories)}
    codes = np.empty(len(column), np.min_scalar_type(-len(categories) - 2))
    start = 0
    for chunk, known in zip(column.chunks, words, strict=True):
        part = codes[start : start + len(chunk)]
        recode = np.array([*(code_of[word] for word in known), -1], codes.dtype)
        if not known or (len(known) == 1 and not chunk.null_count):
            part[:] = recode[0]
        else:
            indices = pc.fill_null(chunk.indices, -1) if chunk.null_count else chunk.indices
            part[:] = recode.take(indices.to_numpy())
        start += len(chunk)
    dtype = pd.CategoricalDtype(pd.Index(categories, dtype="str"))
    result = pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
    return result if _uses_all(codes, len(categories)) else result.remove_unused_categories()


def _uses_all(codes: np.ndarray, count: int) -> bool:
    """Tell whether each category occurs. In a long log the first rows nearly always show it."""
    for sample in (codes[:_SAMPLE_ROWS], codes):
        used = np.zeros(count + 1, bool)  # the last stands for -1, a missing value
        used[sample] = True
        if used[:count].all():
            return True
    return False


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
