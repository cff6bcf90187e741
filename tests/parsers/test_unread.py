"""Output that gives no rows is reported if it looks like a measurement, and only then."""

import pytest
from parser_samples import LSCPU, STREAM, diagnostics

import cpulab

FIRST = LSCPU.count("\n") + 3  # the line under the second command


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("fio job.fio", "  read: IOPS=12.3k, BW=48.0MiB/s (50.4MB/s)"),
        ("./coremark.exe", "Iterations/Sec   : 24301.33"),
        ("geekbench6", "Single-Core Score     1234"),
        ("mlc --idle_latency", "Each iteration took 187.3 base frequency clocks (   81.4    ns)"),
        ("hyperfine ./a", "  Time (mean ± σ):     102.3 ms ±   1.2 ms"),
        ("bw_mem 512m rd", "536.87 12000.25"),
        ("hackbench", "Time: 0.052"),
        ("python3 train.py", "took 12.5 s"),
        ("./a.out", "The run has finished and the total time was 3.21 seconds."),
        ("make bench", "BenchmarkSum-8   \t 1000000\t      1234 ns/op"),
        ("docker run --rm image", "Score: 1234"),
        ("cat results.txt", "Requests per second:    1234.56 [#/sec] (mean)"),
    ],
)
def test_measurement_after_lscpu_is_reported(command, output):
    [(line, code, message)] = diagnostics(
        f"$ lscpu\n{LSCPU}$ {command}\n{output}\n", "line code message"
    )
    assert (line, code) == (FIRST, "unrecognised")
    assert f"`{command}`" in message


def test_measurement_is_reported_beside_another_command_on_its_line():
    text = f"$ lscpu; ./coremark.exe\n{LSCPU}Total time (secs): 12.3\nIterations/Sec   : 24301.33\n"
    assert diagnostics(text, "code") == ["unrecognised"]


def test_ordinary_commands_are_not_reported():
    outputs = {
        "free -h": "      total used free\nMem:  15Gi 1.0Gi 12Gi",
        "cat /proc/cpuinfo": "cpu MHz\t\t: 2500.000\nbogomips\t: 5000.00",
        "cat my.cnf": "long_query_time = 1 # seconds",
        "cpupower frequency-info": "  maximum transition latency: 10.0 us",
        "sudo apt install sysbench": "Fetched 1,234 kB in 1s (1,000 kB/s)",
        "python3 -m pip install numpy": "  18.2/18.2 MB 50.1 MB/s eta 0:00:00",
        "pgbench -s 10 -i db": "100000 of 100000 tuples (100%) done (elapsed 0.05 s)",
        "docker ps": "abc nginx 5 seconds ago Up 4 seconds web",
        "./stream --help": "Usage: stream -t 10 seconds",
        "ls nothing": "ls: cannot access 'nothing': No such file or directory",
        "./stream": STREAM + "We waited 10 seconds between the runs, and the latency was fine.",
        "time ./app": "took 12.5 s\nreal\t0m12.500s\nuser\t0m2.250s\nsys\t0m0.125s",
    }
    assert (
        diagnostics("".join(f"$ {key}\n{text}\n" for key, text in outputs.items()), "message") == []
    )


def test_benchmark_that_could_not_start_is_reported():
    text = f"$ lscpu\n{LSCPU}$ sysbench cpu run\nbash: sysbench: command not found\n"
    assert diagnostics(text) == [(FIRST, "failed-run")]


def test_report_holds_no_password():
    text = f"$ ./load --password 'my hunter2'\nmy hunter2: 12.5 MB/s\n$ lscpu\n{LSCPU}"
    [message] = diagnostics(text, "message")
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("io.txt", "Device  r/s  rMB/s  %util\nsda  1.00  2.50  0.70\nsdb  3.00  2.50  0.10\n"),
        ("db1.nmon", "AAA,host,db1\nNET,I/O,read-KB/s\nBBBP,1,vda 0 8 disk\nBBBP,2,vdb 0 8 disk\n"),
        ("server.log", "0 [Note] flush took 4689ms\n0 [Note] flush took 12 ms\n"),
        ("notes.md", "alder: 120 MB/s\nbirch: 130 MB/s\n"),
        ("my.cnf", "[mysqld]\ninnodb_io_capacity = 2000\n"),
    ],
)
def test_side_file_gets_a_note_and_no_warning(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    found = cpulab.read(tmp_path / name)["diagnostics"]
    assert found[["severity", "code"]].values.tolist() == [["note", "no-benchmark"]]


def test_a_picture_among_logs_is_a_side_file(tmp_path):
    (tmp_path / "a.log").write_text(STREAM)
    (tmp_path / "chart").write_bytes(b"\x89PNG\r\n" + bytes(99))
    assert cpulab.load(tmp_path)["diagnostics"]["code"].tolist() == ["no-benchmark"]


def test_rates_with_no_command_still_get_a_warning():
    assert diagnostics("alder: 120 MB/s\nbirch: 130 MB/s\n", "code") == ["unrecognised"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (
            "It ran:\n\n    sysbench cpu --time=9 run\n\n(2.5 for all, or 3.1 GHz).\n",
            "no-benchmark",
        ),
        ("```sh\n$ ./coremark.exe\n```\n\nScore: 24301.33\n", "no-benchmark"),
        ("- `sysbench cpu --time=9 run`\n\nalder: 1200 events/sec\n", "no-benchmark"),
        ("```\n$ ./coremark.exe\n\nIterations/Sec : 24301.33\n```\n", "unrecognised"),
        ("It ran:\n\n    $ ./coremark.exe\n    Iterations/Sec : 24301.33\n", "unrecognised"),
    ],
)
def test_in_a_document_only_a_code_block_holds_output(tmp_path, text, code):
    (tmp_path / "README.md").write_text(text)
    assert cpulab.read(tmp_path / "README.md")["diagnostics"]["code"].tolist() == [code]
