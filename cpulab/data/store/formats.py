"""A table as CSV, JSON or Parquet. Text is spelt the same way whatever the version of pandas."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from cpulab.files.writing import csv_field, unguard_formula

_json_string = partial(json.dumps, ensure_ascii=False)


def write(
    file: BinaryIO, file_format: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> None:
    """Write a table as one file. JSON is an array of objects, one a line."""
    if file_format == "parquet":
        with pq.ParquetWriter(file, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
    elif file_format == "csv":
        file.write(f"{','.join(schema.names)}\n".encode())
        for batch in batches:
            cells = [_as_text(column, csv_field).fill_null("") for column in batch.columns]
            lines = pc.binary_join_element_wise(*cells, ",").to_pylist()
            file.write(("\n".join(lines) + "\n").encode())
    else:
        file.write(b"[")
        for number, batch in enumerate(batches):
            members = map(_json_members, schema.names, batch.columns)
            rows = pc.binary_join_element_wise(*members, ", ").to_pylist()
            file.write(b"," * (number > 0) + ",".join(f"\n{{{row}}}" for row in rows).encode())
        file.write(b"\n]\n")


def read(path: Path, file_format: str, schema: pa.Schema) -> pa.Table:
    """The table in a file, or in a folder of Parquet parts. `schema` gives text its types."""
    if file_format == "parquet":
        return pq.read_table(path)
    if file_format == "csv":
        parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
        converting = pyarrow.csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )
        table = pyarrow.csv.read_csv(path, parse_options=parsing, convert_options=converting)
        columns = [_respelt(column.combine_chunks(), unguard_formula) for column in table.columns]
        return pa.table(columns, table.column_names)
    rows = json.loads(path.read_bytes())
    values = {name: [row.get(name) for row in rows] for name in schema.names}
    for field in schema:
        if field.type == pa.float64():  # Arrow refuses a whole number that is above 2**53
            values[field.name] = [value and float(value) for value in values[field.name]]
    return pa.table(values, schema=schema)


def _respelt(column: pa.Array, spell: Callable[[str], str]) -> pa.Array:
    """The column with `spell` applied to its distinct texts, if it holds text."""
    if not pa.types.is_dictionary(column.type):
        return column
    texts = pa.array(map(spell, column.dictionary.to_pylist()), pa.string())
    return pa.DictionaryArray.from_arrays(column.indices, texts)


def _as_text(column: pa.Array, quote: Callable[[str], str]) -> pa.Array:
    """The cells as text. A number has the shortest digits that read back exactly."""
    texts = _respelt(column, quote).cast(pa.string())
    if column.type != pa.float64():
        return texts
    counts = column.cast(pa.int64(), safe=False)  # these are written in full, not as 3.1e+11
    is_count = pc.equal(counts.cast(pa.float64(), safe=False), column)
    return pc.if_else(is_count, counts.cast(pa.string()), texts)


def _json_members(name: str, column: pa.Array) -> pa.Array:
    values = _as_text(column, _json_string)
    if column.type == pa.float64():
        # JSON has no word for infinity, but readers take a number that is too large for it.
        values = pc.replace_substring(values, "inf", "1e999")
    return pc.binary_join_element_wise(_json_string(name), values.fill_null("null"), ": ")
