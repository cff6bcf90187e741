"""Close relatives of the main tools, their usual companions, and facts about a machine."""

import json

import pytest
from parser_samples import MCCALPIN, SAMPLES, SYSBENCH, records, rows
from tool_samples import BABELSTREAM, FISH, HPCC, MEMORY_MODULES, SEVENZIP, SIMPLEPERF, TINYMEMBENCH

import cpulab_parsers as parsers

HPCC_TABLE = """\
Array size = 40000000, Offset = 0
Function      Rate (GB/s)   Avg time     Min time     Max time
Copy:          12.2500       0.0530       0.0522       0.0540
Scale:         10.2500       0.0630       0.0624       0.0640
Add:           11.2500       0.0860       0.0853       0.0870
Triad:         11.7500       0.0820       0.0817       0.0830
"""


def test_hpcc_sections_are_told_apart_and_counted_once():
    star = f"Begin of StarSTREAM section.\n{HPCC_TABLE}End of StarSTREAM section.\n"
    on_rank_0 = HPCC.replace("Node(s)", HPCC_TABLE + "Node(s)")
    found = rows(star + HPCC + on_rank_0 + MCCALPIN, "stream", "flavor bandwidth_mb_s")
    assert found[3::4] == [
        ("hpcc-star", 11750),
        ("hpcc-single", 11750),
        ("hpcc-single", 11750),
        ("mccalpin", 38400),
    ]


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        (HPCC.replace("error 0", "error 2"), "invalid"),
        (HPCC + "Begin of StarFFT section.\nNode(s) with error 2\n", None),
        (BABELSTREAM.replace("Function", "Validation failed on a[]. Average error 0.5\nFunction"), "invalid"),
        (BABELSTREAM.replace("Function", "FAILED validation of sum: 1 (is) != 2\nFunction"), "invalid"),
        (SAMPLES["hammerdb"] + "Vuser 7:FINISHED FAILED\n", "failed"),
    ],
)  # fmt: skip
def test_signs_of_an_unsound_run(text, failure):
    assert records(parsers.read_text(text)["runs"], "failure") == [failure]


def test_babelstream():
    assert rows(BABELSTREAM, "stream", "kernel") == ["copy", "scale", "dot"]
    columns = "flavor bandwidth_mb_s min_s max_s avg_s array_bytes"
    assert rows(BABELSTREAM, "stream", columns)[0] == (
        ("babelstream-openmp", 53687.091, 0.01, 0.012, 0.011, 268_400_000)
    )


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("Function    MiBytes/sec Min (sec)   Max  Average\nTriad  1000.000  0.10000  0.20000  0.15000\n", 1048.576),
        ("Function    GB/s        Min (sec)   Max  Average\nTriad  2.500  0.10000  0.20000  0.15000\n", 2500),
        ("function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,avg_runtime\nTriad,100,1024,8,1.5e+06,0.1,0.2,0.15\n", 1.5e6),
    ],
)  # fmt: skip
def test_babelstream_units(text, rate):
    assert rows(text, "stream", "bandwidth_mb_s min_s") == [(rate, 0.1)]


def test_simpleperf():
    text = "$ simpleperf stat --duration 2 -p 77\n" + SIMPLEPERF
    assert rows(text, "perf_stat", "event value unit") == [
        ("cpu-cycles", 4000500250, None),
        ("task-clock", 2000.125, "msec"),
    ]
    assert rows(text, "perf_runs", "flavor scope elapsed_s") == [
        ("simpleperf", "process", 2.001125)
    ]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (" 1,250  instructions   # 2.500000 cycles per instruction  (25%)", (None, 25)),
        ("  6    1,250  instructions  # 0.816 G/sec", ("CPU6", None)),
        ("  Render Thread  80  81  1,250  instructions  # 0.816 G/sec", ("Render Thread-81", None)),
        ("1250,instructions,2.500000,cycles per instruction,(25%),", (None, 25)),
    ],
)
def test_simpleperf_rows(row, expected):
    text = f"Performance counter statistics:\n{row}\n"
    assert rows(text, "perf_stat", "value location running_pct") == [(1250, *expected)]


def test_sysbench_intervals_as_json():
    interval = '  {{\n    "time": {:4},\n    "threads": 12,\n    "tps": 5.25,\n    "qps": {{\n      "total": 9.25,\n      "reads": 4.25,\n      "writes": 3.00,\n      "other": 2.00\n    }},\n    "latency": 6.50,\n    "errors": 0.00,\n    "reconnects": 0.00\n  }}'  # fmt: skip
    listed = "[\n" + ",\n".join(interval.format(second) for second in (1, 2)) + "\n]\n"
    text = SYSBENCH.replace("[ 1s ] thds: 12 eps: 4100.25 lat (ms,95%): 3.25\n", listed)
    columns = "run time_s threads tps qps reads_per_s latency_percentile_ms"
    assert rows(text, "sysbench_intervals", columns) == [
        (0, second, 12, 5.25, 9.25, 4.25, 6.5) for second in (1, 2)
    ]
    assert rows(text, "sysbench", "run threads") == [(0, 12)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SAMPLES["hammerdb"], ("hammerdb", 250125, "SQL Server", 32, None)),
        ("TEST RESULT : System achieved 9000 MySQL TPM at 3000 NOPM\n", ("hammerdb", 3000, "MySQL", None, None)),
        ("$ go-tpc tpcc --warehouses 4 -T 8 run\n" + SAMPLES["go_tpc"], ("go-tpc", 9000.5, None, 8, 4)),
        ("tpmC: 12.5, efficiency: 97.2%\n", ("go-tpc", 12.5, None, None, None)),
        ("[warehouse]: 4\n[connection]: 8\n<TpmC>\n 12.500 TpmC\n", ("tpcc-mysql", 12.5, None, 8, 4)),
        ("Term-00, warehouses=4\nTerm-00, terminals=8\nTerm-00, Measured tpmC (NewOrders) = 12.5\n", ("benchmarksql", 12.5, None, 8, 4)),
    ],
)  # fmt: skip
def test_tpcc_drivers(text, expected):
    assert rows(text, "tpcc", "driver tpmc database clients warehouses") == [expected]


def test_fish_time():
    assert rows(FISH, "time", "real_s user_s sys_s") == [(90, 80.25, 0.2505)]


@pytest.mark.parametrize(
    ("printed", "cpus"), [("0-3, 8-11 (8)", "0-3,8-11"), ("0, 2, 4-5 (4)", "0,2,4-5"), ("7 (1)", "7"), ("(0)", None)]
)  # fmt: skip
def test_numactl_with_compressed_cpus(printed, cpus):
    assert rows(f"node 0 cpus: {printed}\nnode 0 size: 9 MB\n", "numa_nodes", "node_cpus") == [cpus]


@pytest.mark.parametrize("indent", [None, 3])
@pytest.mark.parametrize("number", [int, str])
def test_lscpu_listing_as_json(indent, number):
    cpus = [
        {"cpu": number(cpu), "node": None, "core": number(0), "l1d:l1i:l2": "5:5:1", "online": True}
        for cpu in (0, 1)
    ]
    text = json.dumps({"cpus": cpus}, indent=indent) + "\n"
    assert rows(text, "lscpu_cpus", "cpu node core l1d") == [(0, None, 0, 5), (1, None, 0, 5)]


def test_openssl_version_before_a_comma():
    text = "OpenSSL 1.1.1w, built on 1 Jan 2024\n" + SAMPLES["openssl"]
    assert set(rows(text, "openssl_speed", "version")) == {"1.1.1w"}


def test_tinymembench():
    text = TINYMEMBENCH.replace("8200.5 MB/s", "8200.5 MB/s (1.5%)")
    assert rows(text, "tinymembench", "test bandwidth_mb_s stddev_pct") == [
        ("C copy backwards (32 byte blocks)", 4100.5, None),
        ("standard memcpy", 8200.5, 1.5),
        ("standard memset", 16400.5, None),
    ]
    assert rows(text, "tinymembench_latency", "block_bytes single_ns dual_ns huge_pages")[1:] == [
        (2**26, 98.5, 131.5, False),
        (2**26, 80.5, 110.5, True),
    ]


@pytest.mark.parametrize(
    "averages",
    ["60000  1410   4250  60000  |     695000  1580", "       1410   4250  60000  |             1580", "  1410   4250  60000     1580"],
    ids=["21 and later", "16", "9"],
)  # fmt: skip
def test_sevenzip(averages):
    text = SEVENZIP.replace("60000  1410   4250  60000  |     695000  1580", averages)
    columns = "version threads dictionaries compress_mips decompress_mips total_mips"
    assert rows(text, "sevenzip", columns) == [("23.01", 16, "22,23", 60000, 61000, 60500)]


def test_memory_modules():
    text = MEMORY_MODULES + "Handle 0x0050, DMI type 20, 35 bytes\nMemory Device Mapped Address\n\tRank: 9\n"  # fmt: skip
    assert rows(
        text, "memory_modules", "locator size_mib type speed_mt_s configured_mt_s ranks"
    ) == [
        ("DIMM_A1", 32768, "DDR4", 3200, 2933, 2),
        ("DIMM_A2", 0, None, None, None, None),
    ]
    assert rows(text, "dmidecode", "socket") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SAMPLES["governors"], [(0, "performance"), (11, "powersave")]),
        ("$ cat /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor | uniq -c\n  8 ondemand\n", [(None, "ondemand")]),
        ("$ cat /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor\nschedutil\n", [(None, "schedutil")]),
        ('  The governor "powersave" may decide which speed to use\n', [(None, "powersave")]),
        (f"$ ls\nperformance\n{FISH}", []),
    ],
)  # fmt: skip
def test_governors(text, expected):
    assert rows(text, "governors", "cpu governor") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SAMPLES["kernel"], [("6.1.0-18-amd64", "db7", "x86_64")]),
        ("Linux version 5.10.0-9.el8.aarch64 (me@build) (gcc 8.5.0) #1 SMP\n", [("5.10.0-9.el8.aarch64", None, None)]),
        ("$ uname -srm\nLinux 6.8.0-1009-aws aarch64\n", [("6.8.0-1009-aws", None, "aarch64")]),
        ("$ uname -r\n4.19.91+\n", [("4.19.91+", None, None)]),
        (f"$ ./app --version\n4.19.91\n{FISH}", []),
    ],
)  # fmt: skip
def test_kernel(text, expected):
    assert rows(text, "kernel", "release host architecture") == expected


def test_go_tpc_as_a_table_and_as_json():
    rule = "+-------+----------+------------+\n"
    table = (
        f"{rule}| TPMC  | TPMTOTAL | EFFICIENCY |\n{rule}| 600.5 |   1300.0 | 46.7%      |\n{rule}"
    )
    as_json = '[{"efficiency":"46.7%","tpmC":"700.5","tpmTotal":"1300.0"}]\n'
    assert rows(table * 2 + as_json, "tpcc", "tpmc") == [600.5, 600.5, 700.5]


@pytest.mark.parametrize(("gap", "expected"), [("    ", [44.25]), (" ", [])])
def test_sysbench_json_alone_is_known_by_its_padding(gap, expected):
    text = f'{{\n"time":{gap}1,\n"threads": 1,\n"tps": 44.25,\n"errors": 0.00,\n}}\n'
    assert records(parsers.read_text(text)["sysbench_intervals"], "tps") == expected
