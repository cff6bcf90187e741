import re
from pathlib import Path

import pytest

import cpulab_parsers as parsers

LOGS = Path(__file__).parents[2] / "data" / "raw" / "logs"
# Told more crudely than the grammars do, and so independently of them.
ONE_ROW_A_LINE = {
    "stream": r"bandwidth:",
    "lat_mem_rd": r"^[\d.]+ [\d.]+\s*$",
    "perf_stat": r"^\s*([\d,.]+|<not \w+>) +(?!seconds)(msec )?[A-Za-z][\w-]+ *($|#|\()",
    "sysbench_intervals": r"tps:",
    "openssl_speed": r"\dk ",
    "numa_nodes": r"cpus:",
    "numa_distances": r"^\s*\d+: +\d",
    "lscpu_nodes": r"^\s*NUMA \w+\d CPU",
    "tpcc": r"tpmC",
    "time": r"^real",
}
ONE_ROW_EACH = {
    "perf_runs": r"Performance counter stats",
    "sysbench": r"total number of events",
    "lscpu": r"Architecture|架构",
    "dmidecode": r"Socket Designation",
}


@pytest.fixture(scope="module")
def logs():
    return {
        path: (path.read_text("utf-8").split("\n"), parsers.read(path))
        for path in LOGS.rglob("*.log")
    }


def matching(lines, pattern):
    return {number for number, line in enumerate(lines, 1) if re.search(pattern, line)}


@pytest.mark.parametrize("table", ONE_ROW_A_LINE)
def test_each_measurement_line_gives_rows(logs, table):
    expected = {path: matching(lines, ONE_ROW_A_LINE[table]) for path, (lines, _) in logs.items()}
    assert any(expected.values())
    assert {path: set(tables[table]["line"]) for path, (_, tables) in logs.items()} == expected


@pytest.mark.parametrize("table", ONE_ROW_EACH)
def test_each_report_gives_a_row(logs, table):
    for path, (lines, tables) in logs.items():
        assert len(tables[table]) == len(matching(lines, ONE_ROW_EACH[table])), path


def test_each_line_of_a_numa_maps_summary_gives_a_row(logs):
    for path, (lines, tables) in logs.items():
        assert matching(lines, r"^N\d+ +:") <= set(tables["numa_maps"]["line"]), path


def test_no_line_is_unreadable(logs):
    codes = {code for _, tables in logs.values() for code in tables["diagnostics"]["code"]}
    assert codes <= {"no-benchmark", "missing-unit"}
