from parser_samples import SYSBENCH, diagnostics, rows

SERVER = "# cpulab collect: server MariaDB 10.11.6 runs as process 4242 on CPUs 0-3,8\n"
SHARING = "# cpulab collect: sharing of 16 CPUs: load beforehand "


def test_a_server_is_no_part_of_the_command_above_it():
    text = f"$ taskset -c 1 sysbench cpu run\n{SYSBENCH}\n{SERVER}"
    columns = "product version process server_cpus"
    assert rows(text, "collection_servers", columns) == [("MariaDB", "10.11.6", 4242, "0-3,8")]
    assert rows(text, "runs", "cpus command words")[1] == (None, None, None)


def test_sharing_with_and_without_the_kernels_counts():
    text = f"{SHARING}0.08, other programs 12.5%, stolen 0.4%\n{SHARING}3.10\n{SHARING}unknown\n"
    assert rows(text, "collection_sharing", "cpu_count load others_pct stolen_pct") == [
        (16, 0.08, 12.5, 0.4),
        (16, 3.1, None, None),
        (16, None, None, None),
    ]


def test_a_line_that_is_cut_short_is_reported():
    assert diagnostics(SERVER[:-3]) == [(1, "cut-line")]
