import gzip
import io
import re
from pathlib import Path

import pandas as pd
import pytest
from parser_samples import SAMPLES, STREAM, SYSBENCH_INTERVALS, assert_same_tables, records

import cpulab_parsers as parsers

TRANSCRIPT = (
    "".join(f"$ taskset -c 7 ./step\n{text}" for text in SAMPLES.values())
    + "STREAM add latency: ?\n"
)
DOC = Path(__file__).parents[2] / "docs" / "tables.md"


class Pipe(io.RawIOBase):
    """Hands over a few bytes at a time and cannot seek, like standard input."""

    def __init__(self, data):
        self.data = io.BytesIO(data)

    def read(self, size):
        return self.data.read(min(size, 100))


@pytest.mark.parametrize("text", [TRANSCRIPT, ""], ids=["full", "empty"])
def test_every_table_is_there_with_its_dtypes(text):
    tables = parsers.read_text(text)
    assert {
        name: frame.dtypes.astype(str).to_dict() for name, frame in tables.items()
    } == parsers.SCHEMAS


def test_runs_are_numbered_in_the_order_of_the_log():
    tables = parsers.read_text(TRANSCRIPT)
    assert tables["runs"]["run"].tolist() == list(range(len(tables["runs"])))
    assert all(frame["line"].is_monotonic_increasing for frame in tables.values())


def test_results_share_no_state():
    first = parsers.read_text(STREAM)
    first["stream"].loc[0, "bandwidth_mb_s"] = 1
    first["time"]["note"] = "mine"
    first["tpcc"].loc[0] = first["tpcc"].reindex([0]).iloc[0]
    second = parsers.read_text(STREAM)
    assert second["stream"].loc[0, "bandwidth_mb_s"] == 8000.25
    assert "note" not in second["time"]
    assert second["tpcc"].empty


def frames_of(pieces):
    pieces = list(pieces)
    assert all(table.schema == parsers.arrow_schema(name) for name, table in pieces)
    return {
        name: parsers.to_frame(name, [table for its, table in pieces if its == name])
        for name in parsers.SCHEMAS
    }


def test_conform_adds_missing_columns_and_keeps_extra_ones():
    frame = parsers.conform(
        "tpcc", pd.DataFrame({"line": [1], "run": [0], "tpmc": [2], "note": [7]})
    )
    assert records(frame, "tpmc warehouses source note") == [(2.0, None, None, 7)]


def test_many_files_give_the_frames_of_each_joined(tmp_path):
    long = SYSBENCH_INTERVALS.splitlines(keepends=True)[0] * 3000
    texts = {"c": TRANSCRIPT, "b": long, "a": STREAM, "d": long}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    each = [parsers.read(tmp_path / name) for name in texts]
    joined = {name: parsers.concat([tables[name] for tables in each]) for name in parsers.SCHEMAS}
    assert_same_tables(
        frames_of(parsers.stream_many((tmp_path / name, name) for name in texts)), joined
    )


def test_unreadable_file_among_many_gives_one_error(tmp_path):
    damaged = bytearray(gzip.compress(STREAM.encode() * 8000))
    damaged[-5] ^= 1
    (tmp_path / "damaged").write_bytes(damaged)
    (tmp_path / "good").write_text(STREAM)
    logs = [(tmp_path / name, name) for name in ("damaged", "missing", "good")]
    tables = frames_of(parsers.stream_many(logs))
    assert records(tables["diagnostics"], "source severity code") == [
        ("damaged", "error", "unreadable"),
        ("missing", "error", "unreadable"),
    ]
    assert str(tmp_path) not in "".join(tables["diagnostics"]["message"])
    assert records(tables["stream"], "source")[-4:] == ["good"] * 4


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_stream_from_a_pipe(pack):
    tables = frames_of(parsers.stream_many([(Pipe(pack(TRANSCRIPT.encode())), "<text>")]))
    assert_same_tables(tables, parsers.read_text(TRANSCRIPT))


def test_stream_yields_rows_before_it_has_read_the_whole_log():
    log = io.BytesIO(SYSBENCH_INTERVALS.splitlines(keepends=True)[0].encode() * 100_000)
    next(parsers.stream_many([(log, "log")]))
    assert log.tell() < len(log.getvalue()) / 2


def test_doc_lists_exactly_the_tables_and_their_columns():
    shared = ["source", "line", "run", "cpus", "cpu_nodes", "mem_nodes"]
    documented = {}
    for section in DOC.read_text(encoding="utf-8").split("\n### `")[1:]:
        body = section.split("\n## ")[0]
        cells = re.findall(r"^- (`.*?)(?::|$)", body, flags=re.MULTILINE)
        bound = shared if "` (bound)" in body else shared[:3]
        documented[section.partition("`")[0]] = bound + re.findall(r"`(\w+)`", " ".join(cells))
    for name, columns in parsers.SCHEMAS.items():  # one sentence covers every `x_line`
        own = [c for c in columns if not (c.endswith("_line") and c[:-5] in columns)]
        assert [c for c in documented.pop(name) if c in own or c not in columns] == own
    assert not documented


def test_doc_lists_exactly_the_diagnostic_codes():
    source = "".join(
        path.read_text(encoding="utf-8") for path in Path(parsers.__file__).parent.rglob("*.py")
    )
    raised = re.findall(
        r'(?:warn\(|"warning", |"error", |"note", |code(?:, cause)? = )\s*"([a-z-]+)"', source
    )
    page = DOC.with_name("logs.md").read_text(encoding="utf-8")
    section = page.partition("\n## Diagnostics")[2].partition("\n## ")[0]
    assert set(re.findall(r"^\| `([a-z-]+)`", section, flags=re.MULTILINE)) == set(raised)
