import pytest
from parser_samples import (
    DMIDECODE,
    NUMACTL,
    OPENSSL,
    SAMPLES,
    UNIXBENCH,
    diagnostics,
    records,
    rows,
)

import cpulab_parsers as parsers


def test_numactl_with_sparse_and_empty_nodes():
    assert rows(NUMACTL, "numa_nodes", "node node_cpus size_mib free_mib") == [
        (0, "0-3,16-17", 64000, 32001),
        (8, None, 0, 0),
    ]
    assert rows(NUMACTL, "numa_distances", "from_node to_node distance") == [
        (0, 0, 10),
        (0, 8, 120),
        (8, 0, 120),
        (8, 8, 10),
    ]
    assert rows(NUMACTL * 2, "runs", "complete") == [True, True]


def test_numactl_wrapped_by_a_mail_program():
    text = NUMACTL.replace("3 16", "3\n16").replace("10 120\n", "10\n120\n")
    assert rows(text, "numa_nodes", "node_cpus")[0] == "0-3,16-17"
    assert rows(text, "numa_distances", "distance") == [10, 120, 120, 10]


def test_short_row_of_distances_is_reported():
    assert diagnostics(NUMACTL.replace("10 120\n", "10\n")) == [(10, "unreadable-line")]


def test_numa_maps_sums_mappings_by_their_page_size():
    listing = (
        "00400000 default file=/bin/x mapped=512 N0=256 N2=256 kernelpagesize_kB=4\n"
        "7f0000000000 bind:2 huge anon=3 N2=3 kernelpagesize_kB=2048\n"
        "7f1000000000 default\n"
    )
    assert rows(listing * 2, "numa_maps", "run node pages size_mib") == [
        (0, 0, 256, 1),
        (0, 2, 259, 7),
        (1, 0, 256, 1),
        (1, 2, 259, 7),
    ]
    assert rows("00400000 default anon=5 N1=5\n", "numa_maps", "pages size_mib") == [(5, None)]


def test_numa_maps_summary():
    assert rows(SAMPLES["numa_maps"], "numa_maps", "node pages size_mib") == [
        (0, 262144, 1024),
        (12, 131072, 512),
    ]


def test_dmidecode_reads_only_processor_records():
    cache = "Handle 0x0011, DMI type 7, 19 bytes\nCache Information\n\tSocket Designation: L1\n"
    empty = "Handle 0x0012, DMI type 4, 48 bytes\nProcessor Information\n\tSocket Designation: P1\n\tVersion: Not Specified\n\tCurrent Speed: Unknown\n\tStatus: Unpopulated\n"
    assert rows(
        DMIDECODE + cache + empty,
        "dmidecode",
        "socket manufacturer version max_mhz current_mhz cores threads",
    ) == [
        ("P0", "Example Inc.", "Example 4800", 4000, 2200, 12, 24),
        ("P1", None, None, None, None, None, None),
    ]


def test_openssl_table():
    text = (
        "OpenSSL 1.1.1w  11 Sep 2023\n"
        + OPENSSL
        + "    sign    verify    sign/s verify/s\nrsa 2048 bits 0.000500s 0.000015s   2000.0  66666.7\n"
    )
    found = rows(text, "openssl_speed", "algorithm block_bytes kb_per_s version")
    assert found[0] == ("aes-128 cbc", 16, 100000.25, "1.1.1w")
    assert found[-1] == ("hmac(md5)", 256, 60000.75, "1.1.1w")
    assert len(found) == 6


def test_openssl_prints_a_low_rate_in_bytes():
    assert rows(OPENSSL.replace("40000.25k", "  8500.00 "), "openssl_speed", "kb_per_s")[3] == 8.5


def test_openssl_machine_readable():
    text = "+DT:sha256:3:16\n+H:16:4096\n+F:6:sha256:1500250.00:2500500.00\n"
    assert rows(text, "openssl_speed", "block_bytes kb_per_s") == [(16, 1500.25), (4096, 2500.5)]


def test_openssl_multi_gives_only_the_sum():
    child = "Got: +H:16:64 from {0}\nGot: +F:6:sha256:1000000.00:2000000.00 from {0}\n"
    text = (
        "Forked child 0\nForked child 1\n"
        + child.format(0)
        + child.format(1)
        + "version: 3.0.1\nsha256    2000.00k    4000.00k\n"
    )
    assert rows(text, "openssl_speed", "block_bytes kb_per_s processes version") == [
        (16, 2000, 2, "3.0.1"),
        (64, 4000, 2, "3.0.1"),
    ]


@pytest.mark.parametrize("sizes", [[16, 64, 256, 1024, 8192], [16, 64, 256, 1024, 8192, 16384]])
def test_openssl_row_without_a_heading(sizes):
    assert (
        rows("md5" + "  20000.00k" * len(sizes) + " (big core)\n", "openssl_speed", "block_bytes")
        == sizes
    )


def test_openssl_row_of_unknown_sizes_is_reported():
    assert diagnostics("md5  20000.00k  30000.00k\n") == [(1, "unreadable-line")]


def test_openssl_rate_that_lost_its_unit():
    tables = parsers.read_text(OPENSSL.replace("60000.75k", "60000.75"))
    assert records(tables["openssl_speed"], "kb_per_s")[-1] == 60000.75
    assert records(tables["diagnostics"], "line code") == [(4, "missing-unit")]


def test_unixbench_lists_each_test_once():
    assert rows(
        UNIXBENCH + UNIXBENCH.replace("running 4", "running 16"),
        "unixbench",
        "run copies test result score",
    ) == [
        (run, copies, *row)
        for run, copies in enumerate([4, 16])
        for row in [
            ("Execl Throughput", 4300, 1000),
            ("Shell Scripts (8 concurrent)", 1200, 2000),
            ("index", None, 1414.2),
        ]
    ]


def test_unixbench_without_an_index():
    no_baseline = UNIXBENCH.replace("43.0       4300.0   1000.0", " ---       4300.0      ---")
    assert rows(no_baseline, "unixbench", "result score")[0] == (4300, None)
    no_table = UNIXBENCH[: UNIXBENCH.index("System")]
    assert rows(no_table, "unixbench", "result score") == [(4300, None), (1200, None)]


def test_tpcc_mysql():
    assert rows(SAMPLES["tpcc"] * 2, "tpcc", "run tpmc warehouses") == [
        (0, 12345.678, 250),
        (1, 12345.678, 250),
    ]


@pytest.mark.parametrize(
    "prefix",
    ["10:00:00,123 [main] INFO   jTPCC : ", " INFO  [2020-01-01 10:00:00.123]  Thread-7  ", ""],
)
def test_benchmarksql(prefix):
    lines = ["warehouses=40", "Measured tpmC (NewOrders) = 900.25", "Measured tpmTOTAL = 2000.5"]
    assert rows(
        "".join(f"{prefix}Term-00, {line}\n" for line in lines), "tpcc", "tpmc warehouses"
    ) == [(900.25, 40)]


@pytest.mark.parametrize(
    ("text", "real_s"),
    [
        ("real\t61m2,500s\nuser\t0m58,250s\nsys\t0m1,500s", 3662.5),
        ("real 62.50\nuser 58.25\nsys 1.50", 62.5),
        ("real\t1m 2.50s\nuser\t0m 58.25s\nsys\t0m 1.50s", 62.5),
        ("./work -n 3  58.25s user 1.50s system 95% cpu 1:02.50 total", 62.5),
        ("       62.50 real        58.25 user         1.50 sys", 62.5),
        ("58.250u 1.500s 1:02.50 95.6%\t0+0k 0+0io 0pf+0w", 62.5),
        ("58.25user 1.50system 3:12.14elapsed ?%CPU (0avgtext+0avgdata 100maxresident)k", 192.14),
        ("no newline58.25user 1.50system 1:01:02elapsed 1%CPU", 3662),
        ("\tUser time (seconds): 58.25\n\tSystem time (seconds): 1.50\n\tElapsed (wall clock) time (h:mm:ss or m:ss): 1:02.50", 62.5),
    ],
)  # fmt: skip
def test_time(text, real_s):
    assert rows(text + "\n", "time", "real_s user_s sys_s") == [(real_s, 58.25, 1.5)]


def test_openssl_rows_of_several_runs_under_one_heading():
    text = OPENSSL + OPENSSL.splitlines(keepends=True)[-1]
    assert rows(text, "openssl_speed", "run block_bytes")[-3:] == [(1, 16), (1, 64), (1, 256)]


def test_openssl_rows_of_two_commands_on_one_line():
    text = (
        "$ taskset -c 4 openssl speed -bytes 32 sm3 rc4 | tail -2;"
        " taskset -c 5 openssl speed -bytes 99 -evp chacha20 | tail -1\n"
        "sm3  20000.00k\nrc4  30000.00k\nChaCha20  40000.00k\n"
    )
    found = rows(text, "openssl_speed", "run cpus block_bytes")
    assert found == [(0, "4", 32), (0, "4", 32), (1, "5", 99)]


def test_openssl_aead_has_sizes_of_its_own():
    text = "$ openssl speed -aead -evp aes-256-gcm\nAES-256-GCM" + "  20000.00k" * 6 + "\n"
    assert rows(text, "openssl_speed", "block_bytes") == [2, 31, 136, 1024, 8192, 16384]


@pytest.mark.parametrize(
    ("printed", "rates"),
    [("40.25k   -nan   infk", [40.25, None, None]), ("infk infk 60.75k", [None, None, 60.75])],
)
def test_openssl_rate_without_a_time_is_null(printed, rates):
    tables = parsers.read_text(f"{OPENSSL}sm3 {printed}\n")
    assert records(tables["openssl_speed"], "kb_per_s")[6:] == rates
    assert records(tables["diagnostics"], "line code") == [(5, "infinite-rate")]


@pytest.mark.parametrize("item", ["- {}", "  * `{}`"])
def test_openssl_row_in_a_markdown_list(item):
    text = item.format("sm4-cbc" + "  20000.25k" * 5) + "\n"
    assert rows(text, "openssl_speed", "algorithm kb_per_s") == [("sm4-cbc", 20000.25)] * 5


def test_wrk_is_not_openssl():
    assert diagnostics("Req/Sec   12.25k   1.50k  20.75k   66.50%\n") == [(None, "no-benchmark")]


def test_unixbench_rows_without_a_heading():
    indexed = UNIXBENCH[UNIXBENCH.index("INDEX") :].partition("\n")[2]
    assert rows(indexed, "unixbench", "score") == [1000, 2000, 1414.2]
    measured = UNIXBENCH[UNIXBENCH.index("Execl") : UNIXBENCH.index("System")]
    assert rows(measured, "unixbench", "result") == [4300, 1200]


@pytest.mark.parametrize(
    ("line", "tpmc"),
    [
        ("<TpmC> 900.250 TpmC", 900.25),
        ("Term-00, Measured tpmC (NewOrders) = 1.250000025E7", 12500000.25),
        ("Overall NOPM:     12,500 (97.20% of the theoretical maximum)", 12500),
        ("10:00:00,123 INFO jTPCC : result, Overall NOPM:  12.500 (97,20% of the", 12500),
    ],
)
def test_tpcc_results_whole_and_cut(line, tpmc):
    assert rows(line + "\n", "tpcc", "tpmc") == rows(line, "tpcc", "tpmc") == [tpmc]
    for end in range(1, len(line)):
        assert records(parsers.read_text(line[:end])["tpcc"], "tpmc") in ([], [tpmc])


def test_loading_tpcc_is_not_a_run_cut_short():
    text = "*** TPC-C Data Loader ***\n[warehouse]: 7\n" + SAMPLES["tpcc"]
    assert rows(text, "runs", "complete") == [True, True]
    assert rows(text, "tpcc", "run warehouses") == [(1, 250)]


def test_tpcc_errors_that_the_driver_retries_are_not_fatal():
    text = "[warehouse]: 7\n1213, 40001, Deadlock found\n2006, HY000, The server has gone\n"
    assert diagnostics(text) == [(3, "tool-error")]


@pytest.mark.parametrize(
    "text",
    [
        "    1m02.50s real     0m58.25s user     0m01.50s system",
        "   62.50s real    58.25s user     1.50s system",
        "real 1m2.500s  <-- was 2m\nuser 0m58.250s (-3%)\nsys 0m1.500s # idle",
    ],
)
def test_time_of_mksh_and_with_remarks(text):
    assert rows(text + "\n", "time", "real_s user_s sys_s") == [(62.5, 58.25, 1.5)]


def test_numactl_wrapped_inside_a_number():
    assert rows("node 0 cpus: 10 11 1\n2 13\n", "numa_nodes", "node_cpus") == ["10-13"]


def test_wrapped_numa_maps():
    first = "7f0000001000 default anon=768 N0=256\n  N1=512 kernelpagesize_kB=4\n"
    assert rows(first, "numa_maps", "node pages size_mib") == [(0, 256, 1), (1, 512, 2)]


def test_numa_maps_wrapped_by_a_terminal_at_any_column():
    line = (
        "7f0000001000 bind:0-1 file=/lib/a.so huge dirty=768 N0=256 N1=512 kernelpagesize_kB=2048"
    )
    for column in range(len("7f0000001000 bind"), len(line)):
        text = f"{line[:column]}\n{line[column:]}\n"
        assert rows(text, "numa_maps", "node pages size_mib") == [(0, 256, 512), (1, 512, 1024)], (
            text
        )
        assert diagnostics(text) == []


@pytest.mark.parametrize("end", ["", " kernelpagesize_kB=4"])
@pytest.mark.parametrize("label", ["7", "pid=7"])
def test_a_label_after_numa_maps_is_not_part_of_its_last_count(end, label):
    assert rows(f"00400000 default anon=5 N1=5{end}\n{label}\n", "numa_maps", "pages") == [5]


def test_dmidecode_takes_no_field_of_the_next_record():
    text = (
        "Processor Information\n\tMax Speed: 3000 MHz\n\nPortable Battery\n\tManufacturer: Acme\n"
    )
    assert rows(text, "dmidecode", "max_mhz manufacturer") == [(3000, None)]


def test_openssl_keeps_the_whole_rates_of_a_cut_row():
    tables = parsers.read_text("type  16 bytes  64 bytes  256 bytes\nsha256  101.25k  302.50k  70")
    assert list(tables["openssl_speed"].kb_per_s) == [101.25, 302.5]
    assert list(tables["diagnostics"].code) == ["cut-line"]
    assert not tables["runs"].complete.any()
