"""A mail program or a narrow terminal breaks long lines. No loss may go unnoticed."""

import textwrap

import pytest
from parser_samples import SAMPLES, diagnostics, rows

import cpulab_parsers as parsers

LONG_LINES = {
    "interval per CPU": "#           time CPU                    counts unit events\n"
    "     1.000512345 CPU0                1,204,117      cpu/event=0x3c,umask=0x00/\n",
    "interval with a unit": "#           time die   cpus             counts unit events\n"
    "     1.000512345 S0-D0           1             640128 Bytes unc_m_cas_count.all\n",
    "per core": " Performance counter stats for 'system wide':\n\n"
    "S0-D0-C0              1               6.25 Joules power_core/energy-core/\n\n"
    "       2.001234567 seconds time elapsed\n",
    "six block sizes": "The 'numbers' are in 1000s of bytes per second processed.\n"
    "type             16 bytes     64 bytes    256 bytes   1024 bytes   8192 bytes  16384 bytes\n"
    "sha256          101000.25k   302000.50k   703000.75k  1004000.00k  1205000.25k  1206000.50k\n",
    "one index": "2 CPUs in system; running 1 parallel copy of tests\n\n"
    "System Benchmarks Index Values               BASELINE       RESULT    INDEX\n"
    "Execl Throughput                                 43.0       4300.0   1000.0\n"
    "System Benchmarks Index Score                                        1000.0\n",
    "old fileio": "sysbench 0.4.12:  multi-threaded system evaluation benchmark\n"
    "Number of threads: 2\nDoing random r/w test\n"
    "Read 1.2500Gb  Written 0.7500Gb  Total transferred 2.0000Gb  (34.13Mb/sec)\n"
    "    total time:                          60.0012s\n",
}
MEASURED = {
    "openssl_speed": "algorithm block_bytes kb_per_s",
    "perf_stat": "event value unit",
    "stream": "kernel bandwidth_mb_s",
    "sysbench": "events events_per_s mib_per_s",
    "unixbench": "test result score",
}


def wrapped(text, width):
    lines = [
        textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
        for line in text.splitlines()
    ]
    return "\n".join(lines) + "\n"


def measurements(text):
    tables = parsers.read_text(text)
    return {name: tables[name][columns.split()].to_csv() for name, columns in MEASURED.items()}


@pytest.mark.parametrize("name", [*SAMPLES, *LONG_LINES])
def test_wrapping_changes_no_measurement_without_a_diagnostic(name):
    text = (SAMPLES | LONG_LINES)[name]
    assert diagnostics(text) == []
    expected = measurements(text)
    for broken in dict.fromkeys(wrapped(text, width) for width in range(64, 81)):
        assert diagnostics(broken) or measurements(broken) == expected, broken


def test_a_unit_is_never_taken_for_the_event_that_was_wrapped_away():
    text = wrapped(LONG_LINES["interval with a unit"], 72)
    assert parsers.read_text(text)["perf_stat"].empty
    assert diagnostics(text) == [(2, "unreadable-line")]


@pytest.mark.parametrize("row", ["S0        4       1.7", "CPU3      0,85", "S0-D0   4   0.998"])
def test_a_metric_alone_is_no_wrapped_row(row):
    assert diagnostics(f" Performance counter stats for 'system wide':\n\n  IPC\n{row}\n") == []


@pytest.mark.parametrize(("options", "random"), [("-N 2\n-t 64M", None), ("-N 2 64M", False)])
def test_a_command_that_stops_before_its_size_does_not_rule_out_t(options, random):
    text = f'$ ./lat_mem_rd {options}\n"stride=64\n0.00049 1.250\n'
    assert rows(text, "lat_mem_rd", "random") == [random]
