"""Tables as CSV and JSON, spelt the same way whatever the version of pandas."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cpulab.files.writing import csv_field, unguard_formula

_INT64_RANGE = 2.0**63


def csv_text(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    """A header and a line a row. A null is an empty cell."""
    yield ",".join(schema.names) + "\n"
    for batch in batches:
        cells = [_spell(column, csv_field).fill_null("") for column in batch.columns]
        yield "\n".join(pc.binary_join_element_wise(*cells, ",").to_pylist()) + "\n"


def json_text(batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    """An array of objects, one a line."""
    separator = "\n"
    yield "["
    for batch in batches:
        members = [
            pc.binary_join_element_wise(_json_string(name), _json_values(column), ": ")
            for name, column in zip(batch.schema.names, batch.columns, strict=True)
        ]
        rows = pc.binary_join_element_wise(*members, ", ").to_pylist()
        yield separator + ",\n".join(f"{{{row}}}" for row in rows)
        separator = ",\n"
    yield "\n]\n"


def read_csv(path: Path, schema: pa.Schema) -> pa.Table:
    table = pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    return pa.table(list(map(_unguarded, table.columns)), names=table.column_names)


def read_json(path: Path, schema: pa.Schema) -> pa.Table:
    rows = json.loads(path.read_bytes())
    columns = {}
    for field in schema:
        values = [row.get(field.name) for row in rows]
        if pa.types.is_floating(field.type):
            values = [None if value is None else float(value) for value in values]
        columns[field.name] = pa.array(values, field.type)
    return pa.table(columns)


def _spell(column: pa.Array, spell_string: Callable[[str], str]) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        words = [spell_string(word) for word in column.dictionary.to_pylist()]
        return pa.array(words, pa.string()).take(column.indices)
    if pa.types.is_floating(column.type):
        return _spell_floats(column)
    return column.cast(pa.string())


def _spell_floats(numbers: pa.Array) -> pa.Array:
    """The shortest digits that read back exactly, and a whole count in full, not as 3.1e+11."""
    whole = pc.and_(pc.is_finite(numbers), pc.equal(pc.floor(numbers), numbers)).fill_null(False)
    counts = numbers.filter(whole)
    if pc.any(pc.greater_equal(pc.abs(counts), _INT64_RANGE)).as_py():
        in_full = pa.array([f"{count:.0f}" for count in counts.to_pylist()])
    else:
        in_full = counts.cast(pa.int64(), safe=False).cast(pa.string())
    return pc.replace_with_mask(numbers.cast(pa.string()), whole, in_full)


def _unguarded(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if not pa.types.is_dictionary(column.type):
        return column
    whole = column.combine_chunks()
    words = [unguard_formula(word) for word in whole.dictionary.to_pylist()]
    return pa.DictionaryArray.from_arrays(whole.indices, pa.array(words, pa.string()))


def _json_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _json_values(column: pa.Array) -> pa.Array:
    values = _spell(column, _json_string)
    if pa.types.is_floating(column.type):
        # JSON has no word for infinity, but readers take a number that is too large for it.
        values = pc.replace_substring(values, "inf", "1e999")
    return values.fill_null("null")
