import gzip
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import cpulab
import cpulab_parsers as parsers
from cpulab.cli import app

TIME = "real\t0m1.500s\nuser\t0m1.250s\nsys\t0m0.000s\n"
PERF = """\
 Performance counter stats for 'true':

           162.032      cycles

"""


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("logs/alpha/one.log", "logs/beta.log", "more/alpha/one.log"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(TIME)


def parse(arguments, stdin=None):
    return CliRunner().invoke(app, ["parse", *arguments.split()], stdin, catch_exceptions=False)


def rows(result, *columns):
    return pd.read_csv(io.StringIO(result.stdout))[list(columns)].to_numpy().tolist()


def test_the_summary_has_each_log_and_table():
    result = parse("logs")
    lines = [line.split() for line in result.stdout.splitlines()]
    assert (result.exit_code, result.stderr) == (0, cpulab.load("logs").layout.text + "\n")
    assert ["alpha/one.log", "alpha", "1", "time"] in lines
    assert ["time", "2"] in lines


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("logs", [["alpha", "alpha/one.log"], ["beta", "beta.log"]]),
        ("logs/alpha/one.log", [["one", "one.log"]]),
        ("logs/beta.log ./logs/beta.log", [["beta", "beta.log"]]),
        (
            "logs/alpha/one.log more/alpha/one.log",
            [["logs", "logs/alpha/one.log"], ["more", "more/alpha/one.log"]],
        ),
        ("more logs/beta.log", [["alpha", "more/alpha/one.log"], ["beta", "logs/beta.log"]]),
        ("- logs/beta.log", [["stdin", "<stdin>"], ["beta", "beta.log"]]),
    ],
)
def test_machines_and_sources(paths, expected):
    assert rows(parse(f"{paths} --table time", TIME), "machine", "source") == expected


def test_a_format_alone_prints_what_fits_in_it():
    assert rows(parse("logs --format csv"), "real_s") == [[1.5], [1.5]]
    assert len(pd.read_parquet(io.BytesIO(parse("logs --format parquet").stdout_bytes))) == 2
    tables = json.loads(parse("logs --format json").stdout)
    assert list(tables) == list(parsers.SCHEMAS)
    assert tables["time"] == json.loads(parse("logs --format json --table time").stdout)
    assert (tables["time"][0]["user_s"], tables["time"][0]["cpus"]) == (1.25, None)


def test_csv_of_several_tools_asks_which():
    Path("logs/perf.log").write_text(PERF)
    result = parse("logs --format csv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--table (perf_stat, time)" in result.stderr


@pytest.mark.parametrize(
    "content", [None, b"", b"\0\1\2\3" * 99, b"Dear diary\n", b"\x1f\x8bdamaged gzip"]
)
def test_a_bad_file_gets_one_line_and_status_1(content):
    if content is not None:
        Path("more/bad.log").write_bytes(content)
    result = parse("more/bad.log -o new/out")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("more/bad.log: ")
    assert result.stderr.count("\n") == result.stderr.count("bad.log") == 1
    assert not Path("new").exists()


def test_a_bad_file_in_a_folder_is_reported_and_fails_only_strict():
    Path("logs/bad.log").write_bytes(b"\0\1\2\3" * 99)
    result = parse("logs --table time")
    assert (result.exit_code, len(rows(result, "source"))) == (0, 2)
    assert result.stderr.startswith("logs/bad.log: error: ")
    assert parse("logs --strict -o out").exit_code == 1
    assert not Path("out").exists()
    assert parse("more --strict").exit_code == 0


def test_a_bad_file_that_was_named_fails_after_the_rest_are_read():
    result = parse("typo.log logs/beta.log --table time")
    assert (result.exit_code, rows(result, "machine")) == (1, [["beta"]])


def test_a_folder_without_logs_fails():
    Path("empty").mkdir()
    result = parse("empty")
    assert (result.exit_code, result.stderr) == (1, "cpulab: empty: holds no logs\n")


def test_a_flood_of_diagnostics_is_capped_but_every_unread_file_is_named():
    Path("logs/a.log").write_text(TIME + "STREAM copy bandwidth: 1.2.3 MB/sec\n" * 30)
    for number in range(120):
        Path(f"logs/empty{number}.log").touch()
    lines = parse("logs --table time").stderr.splitlines()
    assert lines[0].startswith("logs/a.log:4: ")
    assert len(lines) == 10 + 120 + 1
    assert lines[-1].startswith("... and 20 more")


def test_files_that_hold_no_benchmark_get_one_line_in_all():
    for number in range(5):
        Path(f"logs/notes{number}.txt").write_text("Dear diary\n")
    [line] = parse("logs --table time").stderr.splitlines()
    assert "5 files" in line


def test_decimal_settles_a_number():
    assert rows(parse("- --table perf_stat --decimal ,", PERF), "value") == [[162032]]
    assert rows(parse("- --table perf_stat --decimal .", PERF), "value") == [[162.032]]


def test_encoding_overrides_the_guess():
    log = PERF.replace("true", "тест").encode("koi8-r")
    assert rows(parse("- --table perf_runs --encoding koi8-r", log), "target") == [["тест"]]


def test_max_bytes_limits_how_far_a_log_expands():
    log = gzip.compress((TIME * 50).encode())
    refused = parse("- --max-bytes 1K", log)
    assert refused.exit_code == 1
    assert refused.stderr.startswith("<stdin>: error: expands to more than 1,024 bytes")
    assert parse("- --max-bytes 0.5MiB", log).exit_code == 0


@pytest.mark.parametrize(
    "options",
    ["--table nope", "--names {nope}", "--format xml", "--decimal x", "--encoding nope", "--max-bytes lots", "--max-bytes 0",
     "--jobs 0", "--scheduler here", "--scheduler here -o out --jobs 2"],
)  # fmt: skip
def test_bad_usage_is_status_2(options):
    result = parse(f"logs {options}")
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("parse logs -o logs/beta.log", "logs/beta.log: is a file, where a folder is needed"),
        ("parse logs -o logs", "logs: holds logs, such as logs/alpha/one.log; give -o a folder"),
        ("parse logs -o logs/beta.log/out", "logs/beta.log/out: Not a directory"),
        ("report -", "-: only cpulab parse reads standard input"),
    ],
)
def test_a_refusal_is_one_line_and_no_traceback(arguments, message):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1 and line.startswith(f"cpulab: {message}")


def test_a_log_that_is_named_twice_counts_once():
    Path("latest.log").symlink_to("logs/beta.log")
    result = parse(f"logs/beta.log {Path('logs/beta.log').absolute()} latest.log --table time")
    assert rows(result, "machine") == [["beta"]]
