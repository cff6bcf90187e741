import bz2
import gzip
import io
import lzma
import random
import zipfile

import pytest
from parser_samples import SAMPLES, STREAM, diagnostics, records, values

import cpulab_parsers as parsers
from cpulab_parsers import LogError, Options
from cpulab_parsers.text import files
from cpulab_parsers.tools.run import Output
from cpulab_parsers.transcript import Transcript


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("log", data)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (random.Random(0).randbytes(5000), "binary"),
        (bytes(5000), "binary"),
        (gzip.compress(random.Random(0).randbytes(5000)), "binary"),
        (b"\x1f\x8b" + b"not really gzip", "cannot be decompressed"),
        (gzip.compress(STREAM.encode())[:10], "cut short"),
        (zipped(STREAM), "zip archive"),
    ],
    ids=range(6),
)
def test_file_that_cannot_be_read(tmp_path, data, cause):
    (tmp_path / "bad.log").write_bytes(data)
    with pytest.raises(LogError, match=f"bad.log: .*{cause}"):
        parsers.read(tmp_path / "bad.log")


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(LogError, match=r"gone\.log: no such file"):
        parsers.read(tmp_path / "gone.log")
    with pytest.raises(LogError, match="a folder"):
        parsers.read(tmp_path)


@pytest.mark.parametrize(
    ("text", "found"),
    [("", ("warning", "unrecognised")), ("Dear all,\n", ("note", "no-benchmark"))],
)
def test_nothing_recognisable(text, found):
    assert diagnostics(text, "severity code") == [found]


def test_line_past_the_limit_is_named():
    with pytest.raises(LogError, match="<text>:9: a line of more than 16 MiB"):
        parsers.read_text(STREAM + "x" * (files.MAX_LINE_BYTES + 1) + "\n")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_size_limit_and_the_option_that_raises_it(tmp_path, pack):
    (tmp_path / "log").write_bytes(pack(STREAM.encode()))
    with pytest.raises(LogError, match="--max-bytes"):
        parsers.read(tmp_path / "log", max_bytes=len(STREAM) - 1)
    assert len(parsers.read(tmp_path / "log", max_bytes=len(STREAM))["stream"]) == 4


def test_plain_file_has_no_size_limit(tmp_path):
    (tmp_path / "log").write_text(STREAM)
    assert len(parsers.read(tmp_path / "log", max_bytes=1)["stream"]) == 4


def test_bomb_is_refused_before_it_is_parsed(monkeypatch, tmp_path):
    fed = []
    monkeypatch.setattr(Transcript, "feed", lambda self, block, _: fed.append(len(block)))
    (tmp_path / "bomb").write_bytes(gzip.compress(STREAM.encode() * 30_000) * 5)
    with pytest.raises(LogError, match="--max-bytes"):
        parsers.read(tmp_path / "bomb", max_bytes=40_000_000)
    assert sum(fed) < 5_000_000


def test_cut_archive_keeps_what_it_holds(tmp_path):
    (tmp_path / "log").write_bytes(gzip.compress(STREAM.encode())[:-8])
    tables = parsers.read(tmp_path / "log")
    assert len(tables["stream"]) == 4
    assert records(tables["diagnostics"], "severity code") == [("error", "cut-archive")]


def test_diagnostics_of_one_kind_are_limited():
    messages = diagnostics("STREAM copy bandwidth: ?\n" * 500, "message")
    assert len(messages) == 100
    assert messages[-1].endswith("not listed")


@pytest.mark.parametrize("options", [{"decimal": ";"}, {"encoding": "base64"}, {"max_bytes": 0}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=r"decimal|encoding|max_bytes"):
        Options(**options)


def own_values(text):
    """Return each table's rows straight from the transcript, which is quicker than frames."""
    transcript = Transcript(Output("log", Options()))
    transcript.feed(text, range(1, 1000))
    transcript.finish()
    tables = transcript.rows.items()
    return {
        name: [row[2:] for row in rows]
        for name, rows in tables
        if name not in ("runs", "diagnostics")
    }


@pytest.mark.parametrize("name", SAMPLES)
def test_log_cut_anywhere_gives_no_wrong_value(name):
    text = SAMPLES[name]
    whole = own_values(text)
    for end in range(len(text)):
        for table, rows in own_values(text[:end]).items():
            assert len(rows) <= len(whole[table]), text[:end]
            for row, expected in zip(rows, whole[table], strict=False):
                assert all(a in (None, b) for a, b in zip(row, expected, strict=True)), text[:end]


# A list of CPUs does not show whether it is whole.
@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "collection_servers"])
def test_complete_last_line_needs_no_newline(name):
    assert values(parsers.read_text(SAMPLES[name].rstrip())) == values(
        parsers.read_text(SAMPLES[name])
    )


def test_value_that_may_be_cut_is_reported():
    text = SAMPLES["sysbench"]
    assert diagnostics(text[: text.index("42013") + 3]) == [(15, "cut-line")]


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("perf stat -e x true", "event syntax error: 'x'"),
        ("numactl -m 9 ./stream", "<9> is invalid"),
        ("openssl speed x", "speed: Unknown algorithm x"),
    ],
)
def test_fatal_error_of_a_tool_that_was_run(command, error):
    assert diagnostics(f"$ {command}\n{error}\n{STREAM}") == [(2, "tool-error")]
    assert diagnostics(f"$ ./other\n{error}\n{STREAM}") == []


def test_default_limit_is_lower_for_a_file_that_expands_beyond_belief(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "MAX_BYTES", 1_000_000)
    (tmp_path / "bomb").write_bytes(gzip.compress(b"\n" * 600_000))
    with pytest.raises(LogError, match="more than 500,000 bytes"):
        parsers.read(tmp_path / "bomb", max_bytes=1_000_000)


def test_a_line_too_long_to_read_is_named_and_the_rest_is_read():
    tables = parsers.read_text("x " * 150_000 + "\nSTREAM copy bandwidth: 5000.00 MB/sec\n")
    assert tables["diagnostics"][["line", "code"]].to_numpy().tolist() == [[1, "long-line"]]
    assert tables["stream"]["bandwidth_mb_s"].tolist() == [5000]
