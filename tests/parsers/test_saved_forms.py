import bz2
import gzip
import lzma
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from parser_samples import LSCPU, PERF, SAMPLES, STREAM, SYSBENCH, records, values

import cpulab_parsers as parsers

CHINESE = LSCPU.replace("Socket(s):", "座：").replace("Model name:", "型號名稱：")
TRANSCRIPT = "".join(f"$ ./step\n{text}" for text in [*SAMPLES.values(), CHINESE])


def before_each_line(prefix):
    return lambda text: "".join(prefix + line for line in text.splitlines(keepends=True))


# In the order in which they may happen to one log.
PASTINGS = {
    "tabs": lambda text: re.sub(" {3,}", "\t", text),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "backspaces": lambda text: text.replace("0", "9\b \b0"),
    "colour": lambda text: re.sub(r"(\d+)", "\x1b[1;32m\\1\x1b[0m", "\x1b]0;title\a" + text),
    "progress": lambda text: text.replace("\nreal", "\n 50%\r100%\r\x1b[Kreal"),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "indented": before_each_line("    "),
    "time stamps": before_each_line("2024-05-06T07:08:09.1234567Z "),
    "quoted": before_each_line("> "),
    "markdown": lambda text: (
        f"# Results\n\nWe ran 3 tests.\n\n```console\n{text}```\n\n12 were good.\n"
    ),
    "crlf": lambda text: text.replace("\n", "\r\n"),
}
MARGINS = ["[07:08:09] ", "07:08:09  ", "[2024-05-06T07:08:09.123Z] ", "May 06 07:08:09 ", "May  6 07:08:09 host run[12]: ", "[   12.345678] ", "2024-05-06T07:08:09.123456Z 01O ", "job\tstep\t2024-05-06T07:08:09.1234567Z ", "bench-1  | ", ">> > "]  # fmt: skip
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"]
PACKINGS = [bytes, gzip.compress, bz2.compress, lzma.compress]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "log"

    def read(data, **options):
        path.write_bytes(data)
        tables = parsers.read(path, **options)
        return values(
            tables, without=("source", "line", "command_line", "host", "prefix", "heading", "date")
        )

    return read


@pytest.fixture(scope="module")
def clean(read):
    tables = read(TRANSCRIPT.encode())
    assert set(tables) == set(parsers.SCHEMAS) - {"diagnostics", "results", "hpcc_star", "cpuinfo"}
    return tables


@pytest.mark.parametrize("pasting", PASTINGS)
def test_pasting_changes_no_value(read, clean, pasting):
    assert read(PASTINGS[pasting](TRANSCRIPT).encode()) == clean


@pytest.mark.parametrize("margin", MARGINS)
def test_margin_changes_no_value(read, clean, margin):
    assert read(before_each_line(margin)(TRANSCRIPT).encode()) == clean


@pytest.mark.parametrize("encoding", [*ENCODINGS, "gbk", "big5"])
def test_encoding_changes_no_value(read, clean, encoding):
    tables = read(TRANSCRIPT.encode(encoding))
    assert ("doubtful-encoding" in repr(tables.pop("diagnostics", ""))) == ("utf" not in encoding)
    assert tables == clean


@given(
    st.sets(st.sampled_from(list(PASTINGS))), st.sampled_from(ENCODINGS), st.sampled_from(PACKINGS)
)
@settings(max_examples=6)
def test_combinations_change_no_value(read, clean, pastings, encoding, pack):
    text = TRANSCRIPT
    for name, paste in PASTINGS.items():
        text = paste(text) if name in pastings else text
    assert read(pack(text.encode(encoding))) == clean


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("Cœur(s) par socket\u00a0", "cp1252"), ("Núcleo(s) por socket", "latin-1"), ("Ядер на сокет", "cp1251")],
)  # fmt: skip
def test_labels_in_a_legacy_encoding(read, label, encoding):
    translated = read(LSCPU.replace("Core(s) per socket", label).encode(encoding))
    assert translated["lscpu"] == read(LSCPU.encode())["lscpu"]


def test_latin_1_digit_groups(read):
    french = re.sub(r"(?<=\d),(?=\d)", "\u00a0", PERF)
    assert read(french.encode("latin-1")) == read(PERF.encode())


def test_encoding_can_be_stated(read):
    assert read(STREAM.encode("cp037"), encoding="cp037") == read(STREAM.encode())


def test_carriage_returns_as_line_ends_and_zeros_after_a_crash(read):
    assert read(STREAM.replace("\n", "\r").encode()) == read(STREAM.encode())
    assert read(STREAM.encode() + bytes(4000)) == read(STREAM.encode())


def test_archives_may_be_joined(read):
    for pack in PACKINGS:
        assert read(pack(STREAM.encode()) + pack(PERF.encode())) == read((STREAM + PERF).encode())


def test_command_that_readline_wrapped():
    text = "me@host:~$ numactl --physcpu \rbind=3 ./stream\r\n" + STREAM
    assert records(parsers.read_text(text)["runs"], "cpus") == ["3"]


def test_report_in_a_comment():
    assert values(parsers.read_text(before_each_line(" * ")(PERF))) == values(
        parsers.read_text(PERF)
    )


@pytest.mark.parametrize("name", ["stream", "mccalpin", "lat_mem_rd", "lat_ops", "perf", "perf_intervals", "sysbench", "sysbench_intervals", "lscpu", "numactl", "numa_maps", "dmidecode", "openssl", "time", "unixbench", "perf_csv", "perf_json"])  # fmt: skip
def test_listing_that_a_web_page_flattened(name):
    lines = [" ".join(line.split()) or "\u00a0" for line in SAMPLES[name].splitlines()]
    gutter = [str(number) for number in range(1, len(lines) + 1)]
    tables = parsers.read_text("\n" + " ".join(gutter + lines) + "\n")
    assert values(tables) == values(parsers.read_text(SAMPLES[name]))
    assert {line for frame in tables.values() for line in frame["line"]} == {2}


@pytest.mark.parametrize("text", [STREAM, PERF, LSCPU])
def test_flattened_listing_with_no_gutter(text):
    assert values(parsers.read_text(text.replace("\n", " ") + "\n")) == values(
        parsers.read_text(text)
    )


@pytest.mark.parametrize(
    "text",
    [
        f"[me@lab ~]$ for c in 2 6; do echo $c; numactl -C $c -m 1 ./stream; done\n2\n{STREAM}6\n{STREAM}",
        " Performance counter stats for './work':\n 12\u202f345\u202f678  cycles\n 1\u202f002  faults\n 1,500000000 seconds time elapsed\n",
        f"CPU 0\n{SYSBENCH}CPU 1\n{SYSBENCH}",
        "real\t0m2.000s\nuser\t0m1.500s\nsys\t0m0.250s\n",
    ],
    ids=["loop", "spaces in numbers", "labels", "tabs"],
)
def test_flattening_changes_no_value(text):
    flat = "1 2 3 " + text.replace("\n", " ") + "\n"
    assert values(parsers.read_text(flat)) == values(parsers.read_text(text))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Gerät", "cp1252"), ("São João", "cp1252"), ("海光", "gbk"), ("伺服器", "big5")],
)  # fmt: skip
def test_name_in_a_legacy_encoding_is_read_and_reported(read, name, encoding):
    text = f"$ ./stream {name}\n{STREAM}"
    tables = read(text.encode(encoding))
    assert name in repr(tables["runs"])
    assert "doubtful-encoding" in repr(tables["diagnostics"])
    assert "diagnostics" not in read(text.encode(encoding), encoding=encoding)
    assert parsers.decode(text.encode(encoding))[0] == text


def test_name_that_the_stated_encoding_cannot_hold_is_reported(read):
    tables = read(f"$ ./stream Gerät\n{STREAM}".encode("cp1252"), encoding="utf-8")
    assert "doubtful-encoding" in repr(tables["diagnostics"])


def test_a_damaged_byte_is_reported(read):
    tables = read(f"$ ./stream 海光\n{STREAM}".encode() + b"\xff\n")
    assert "doubtful-encoding" in repr(tables["diagnostics"])


@pytest.mark.parametrize("encoding", ENCODINGS[:-1])
def test_unicode_is_never_in_doubt(encoding):
    text = "id,name\nm,海光 7280\n"
    assert parsers.decode(text.encode(encoding)) == (text, None)
