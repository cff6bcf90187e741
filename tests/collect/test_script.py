import re
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from cpulab.cli import app
from cpulab.collect import script

TWO_SOCKETS = {0: (6, 65536), 1: (6, 65536)}


@pytest.fixture(scope="module")
def two_sockets(describe):
    machine = describe(TWO_SOCKETS)
    return machine, machine.collect()


def cpu_lists(transcript):
    timed = [command for command in transcript.commands("prime=10000") if "--time=0" not in command]
    return [command.split()[2] for command in timed]


def placements(transcript, test):
    commands = transcript.commands(f"cpulab-probe {test}")
    return {re.match(r"numactl -C (\d+) -m (\d+) ", command).groups() for command in commands}


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_shellcheck_finds_nothing():
    done = subprocess.run(["shellcheck", "-"], input=script(), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("flags", "call"),
    [
        ("", '"$@"'),
        ("--quick", "--quick"),
        ("--workload Redis --workload redis --only bc", "--workload redis --only bc"),
    ],
)
def test_print_gives_the_script_with_its_options(flags, call):
    printed = CliRunner().invoke(app, ["collect", "--print", *flags.split()]).stdout
    assert printed == script().replace('\nmain "$@" ', f"\nmain {call} ")


@pytest.mark.parametrize("flags", ["--workload oracle", "--only disk", "--only workload"])
def test_an_unknown_test_is_bad_usage(flags):
    done = CliRunner().invoke(app, ["collect", "--print", *flags.split()])
    assert (done.exit_code, done.stdout) == (2, "")


def test_a_script_cut_short_in_transit_runs_nothing():
    cut = script(quick=True).rpartition("main --quick")[0]
    done = subprocess.run(["sh"], input=cut, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_it_ends_cleanly_with_progress_on_standard_error(two_sockets):
    machine, transcript = two_sockets
    steps = len(transcript.commands())
    assert transcript.status == 0
    assert f"[{steps}/{steps}]" in transcript.progress
    assert all(
        re.match(r"\[\d+/|cpulab collect: ", line) for line in transcript.progress.splitlines()
    )
    assert "skipped" not in transcript.remarks
    assert list(machine.tmp.iterdir()) == []


def test_the_ladder_takes_whole_cores_before_their_second_threads(two_sockets):
    lists = cpu_lists(two_sockets[1])
    assert list(dict.fromkeys(lists)) == ["1", "1,13", "0-1", "0-3", "0-7", "0-11", "0-23"]
    assert lists.count("1") == lists.count("0-23") == 4


def test_memory_is_measured_for_every_pair_of_nodes(two_sockets):
    _, transcript = two_sockets
    pairs = {("1", "0"), ("1", "1"), ("7", "0"), ("7", "1")}
    assert placements(transcript, "stream") == placements(transcript, "lat_mem_rd") == pairs
    assert transcript.commands("lat_mem_rd -t") == [
        "numactl -C 1 -m 0 cpulab-probe lat_mem_rd -t 512 64"
    ]


@pytest.mark.parametrize("shell", [("bash", "--posix"), ("dash",), ("busybox", "sh")])
def test_every_shell_runs_the_same_commands(describe, two_sockets, shell):
    if not shutil.which(shell[0]):
        pytest.skip(f"{shell[0]} is not installed")
    if shell == ("dash",) and Path(shutil.which("sh")).resolve().name == "dash":
        pytest.skip("sh is dash")
    machine = describe(TWO_SOCKETS)
    machine.uninstall("lscpu", "taskset")  # some builds of busybox would use their own
    machine.install("lscpu")
    transcript = machine.collect("primes", "memory", shell=shell)
    assert transcript.commands("probe") == two_sockets[1].commands("probe")
    assert cpu_lists(transcript) == cpu_lists(two_sockets[1])


def test_a_full_run_repeats_its_own_tests_six_times_and_borrowed_ones_three(describe):
    transcript = describe({0: (1, 8192), 1: (1, 8192)}, threads=4).collect(quick=False)
    measurements = [command.replace("--from=256 ", "") for command in transcript.commands()[4:]]
    measurements.remove("stress-ng --version")
    for command in measurements:
        is_borrowed = re.search("prime=50000|-ige|16384|bc|stress-ng", command)
        assert measurements.count(command) == (3 if is_borrowed else 6), command
    assert set(cpu_lists(transcript)) == {"0", "0,2", "0,2,4,6", "0-1", "0-7"}
    assert transcript.commands("-multi 8")


def test_sparse_nodes_without_memory_or_cpus(describe):
    transcript = describe({0: (2, 0), 2: (2, 8192), 252: (0, 8192)}).collect("primes", "memory")
    assert placements(transcript, "stream") == {("1", "2"), ("1", "252"), ("3", "2"), ("3", "252")}
    assert cpu_lists(transcript)[0] == "3"


def test_it_keeps_to_its_cpuset(describe):
    machine = describe(TWO_SOCKETS)
    machine.write("proc/self/status", "Cpus_allowed_list:\t8-10,20,64-255\nMems_allowed_list:\t1")
    transcript = machine.collect("primes", "memory")
    assert set(cpu_lists(transcript)) == {"9", "8-9", "8-10", "8-10,20"}
    assert placements(transcript, "stream") == {("9", "1")}
    assert "CPUs 8-10,20" in transcript.remarks


def test_working_sets_grow_with_the_cache(describe):
    machine = describe({0: (2, 65536)}, l3_mib=300)
    transcript = machine.collect("memory")
    assert "-DCACHE_MIB=300 " in (machine.root / "compiled").read_text()
    assert transcript.commands("stream -M 6144M")
    assert transcript.commands("lat_mem_rd -t 4096 64")
    assert transcript.commands("--memory-block-size=2048M")


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/pod/job",
            "sys/fs/cgroup/pod/job/memory.max": "max",
            "sys/fs/cgroup/pod/memory.max": str(500 * 2**20),
            "sys/fs/cgroup/pod/memory.current": str(100 * 2**20),
            "sys/fs/cgroup/pod/cpu.max": "250000 100000",
        },
        {
            "proc/self/cgroup": "4:memory:/job\n2:cpu,cpuacct:/job",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712",
            "sys/fs/cgroup/memory/job/memory.limit_in_bytes": str(400 * 2**20),
            "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us": "200000",
            "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us": "100000",
        },
    ],
    ids=["version 2", "version 1"],
)
def test_it_keeps_within_its_cgroup(describe, files):
    machine = describe({0: (4, 65536)})
    for path, text in files.items():
        machine.write(path, text)
    transcript = machine.collect("primes", "memory")
    assert transcript.commands("stream -M 192M")
    assert transcript.commands("lat_mem_rd -t 256 64")
    assert "to 64 MiB, under four times the 32 MiB cache" in transcript.remarks
    assert set(cpu_lists(transcript)) == {"1", "1,5", "0-1"}


V1_QUOTA = {"cpu.cfs_quota_us": "200000", "cpu.cfs_period_us": "100000"}
V2_QUOTA = {"cpu.max": "200000 100000"}


@pytest.mark.parametrize(
    ("listed", "mount", "folder", "limits"),
    [
        ("2:cpuacct,cpu:/job", "", "sys/fs/cgroup/cpu,cpuacct/job", V1_QUOTA),
        ("2:cpu,cpuacct:/job", "", "sys/fs/cgroup/cpu/job", V1_QUOTA),
        ("2:cpu:/docker/1f", "", "sys/fs/cgroup/cpu", V1_QUOTA),
        ("2:cpu:/job", "/ /cgroup/c rw - cgroup none rw,cpu", "cgroup/c/job", V1_QUOTA),
        ("0::/a.slice:cri:1f", "", "sys/fs/cgroup/a.slice:cri:1f", V2_QUOTA),
        ("0::/pod/job", "/pod /sys/fs/cgroup rw - cgroup2 none rw", "sys/fs/cgroup/job", V2_QUOTA),
        ("1:pids:/\n0::/job", "/ /mnt/v2 rw shared:4 - cgroup2 none rw", "mnt/v2/job", V2_QUOTA),
    ],
)
def test_a_quota_is_found_wherever_its_cgroup_is_mounted(describe, listed, mount, folder, limits):
    machine = describe()
    machine.write("proc/self/cgroup", listed)
    machine.write("proc/self/mountinfo", f"30 20 0:26 {mount}")
    for name, text in limits.items():
        machine.write(f"{folder}/{name}", text)
    assert machine.call("cpu_quota") == "2"


def test_the_quota_of_another_controllers_cgroup_is_not_taken(describe):
    machine = describe()
    machine.write("proc/self/cgroup", "3:cpuset:/job\n2:cpu:/")
    for name, text in V1_QUOTA.items():
        machine.write(f"sys/fs/cgroup/cpu/job/{name}", text)
    assert machine.call("cpu_quota") == ""


def test_a_full_node_is_skipped(describe):
    transcript = describe({0: (1, 8192), 1: (0, 8)}).collect("memory")
    assert placements(transcript, "stream") == {("0", "0")}
    assert "to node 1: too little memory" in transcript.remarks


def test_each_missing_tool_gets_a_line_on_how_to_install_it(describe):
    machine = describe()
    tools = {"cc": "gcc", "lscpu": "util-linux", "numactl": "numactl", "openssl": "openssl"}
    tools |= {"perf": "linux-perf", "sysbench": "sysbench", "bc": "bc", "stress-ng": "stress-ng"}
    machine.uninstall(*tools, "taskset")
    transcript = machine.collect()
    assert (transcript.status, transcript.commands()) == (0, ["uname -srm"])
    for package in tools.values():
        assert f"install {package}" in transcript.remarks


def test_without_numactl_memory_is_unbound(describe):
    machine = describe(TWO_SOCKETS)
    machine.uninstall("numactl")
    transcript = machine.collect("memory")
    assert set(transcript.commands("stream")) == {"taskset -c 1 cpulab-probe stream -M 768M"}
    assert "memory is unbound" in transcript.remarks


def test_tools_that_are_not_permitted_do_not_stop_the_rest(describe):
    transcript = describe().collect(STUB_FORBIDDEN="1")
    assert transcript.commands("perf stat") == transcript.commands("numactl -C") == []
    for remark in ("perf_event_paranoid", "memory is unbound", "failed with exit status 3"):
        assert remark in transcript.remarks
    assert transcript.commands("taskset -c 1 cpulab-probe stream")


def test_old_sysbench_gets_its_own_options(describe):
    transcript = describe().collect("primes", "memory", STUB_SYSBENCH="0.4.12")
    for command in transcript.commands("sysbench"):
        assert re.search(
            r"sysbench --test=(cpu|memory) .*--num-threads=\d .*--max-requests", command
        )
    assert len(transcript.commands("--max-requests=5000 run")) == 4


def test_lmbench_is_preferred(describe):
    machine = describe()
    machine.install("lat_mem_rd", "stream")
    transcript = machine.collect("memory")
    assert transcript.commands("probe") == []
    assert transcript.commands("numactl -C 1 -m 0 stream -N 3 -M 768M")
    assert transcript.commands("numactl -C 1 -m 0 lat_mem_rd -N 1 -t 512 64")


@pytest.mark.parametrize(
    ("l3_mib", "absent", "stream"),
    [
        (160, [], "stream -N 3 -M 2046M"),
        (300, [], "cpulab-probe stream -M 6144M"),
        (300, ["cc"], "stream -N 3 -M 2046M"),
    ],
)
def test_lmbench_is_never_asked_for_2_gib(describe, l3_mib, absent, stream):
    machine = describe({0: (1, 65536)}, l3_mib=l3_mib)
    machine.install("lat_mem_rd", "stream")
    machine.uninstall(*absent)
    transcript = machine.collect("memory")
    assert f"numactl -C 0 -m 0 {stream}" in transcript.commands("stream")
    assert not transcript.commands("stream -N 3 -M 3072M")
    assert ("under four times the" in transcript.remarks) == (l3_mib == 300)


def test_another_program_called_stream_is_not_lmbench(describe):
    machine = describe()
    machine.install("lat_mem_rd")
    (machine.bin / "stream").symlink_to(shutil.which("true"))
    assert machine.collect("memory").commands("cpulab-probe stream")


def test_the_probe_is_built_elsewhere_if_it_cannot_run_in_tmp(describe):
    machine = describe()
    (noexec := machine.tmp / "noexec").mkdir()
    assert machine.collect("memory", TMPDIR=noexec).commands("cpulab-probe stream")
    assert list(noexec.iterdir()) == []


@pytest.mark.parametrize(("signal", "status"), [("TERM", 143), ("PIPE", 141)])
def test_a_signal_leaves_nothing_behind(describe, signal, status):
    machine = describe()
    assert machine.collect(STUB_SIGNAL=signal).status == status
    assert list(machine.tmp.iterdir()) == []


def test_the_studys_and_the_public_machines_tests_are_run(two_sockets):
    commands = two_sockets[1].commands()
    for expected in (
        "taskset -c 1 sysbench cpu --cpu-max-prime=50000 --threads=1 --time=1 run",
        "taskset -c 1 openssl speed -seconds 1 -bytes 1024 aes-256-ige",
        "taskset -c 0-23 openssl speed -seconds 1 -bytes 1024 -multi 24 aes-256-ige",
        "taskset -c 0-23 openssl speed -seconds 1 -bytes 16384 -multi 24 -evp blake2b512",
        "taskset -c 0-23 stress-ng --cpu 24 --cpu-method div16 --timeout 1 --metrics-brief",
        "stress-ng --cpu 1 --timeout 5 --metrics-brief",
    ):
        assert expected in commands
    assert two_sockets[1].commands("""taskset -c 1 bash -c 'echo "7^999999" | bc > /dev/null'""")
    assert not two_sockets[1].commands("sm4"), "this openssl does not list it"


def test_the_studys_cipher_is_left_out_where_openssl_lacks_it(describe):
    transcript = describe().collect("openssl", STUB_OPENSSL="3")
    assert not transcript.commands("-ige")
    assert "aes-256-ige, is left out" in transcript.remarks


def test_without_perf_the_power_is_timed(describe):
    machine = describe()
    machine.uninstall("perf")
    assert machine.collect("bc").commands("bc")[0].startswith("time taskset -c 1 bash -c 'echo")


def test_lmbench_runs_at_the_studys_size_on_the_nearest_and_farthest_memory(describe):
    machine = describe({0: (1, 8192), 1: (0, 8192), 2: (0, 8192), 3: (1, 0)})
    machine.install("lat_mem_rd", "stream")
    machine.write("sys/devices/system/node/node0/distance", "10 32 21 40")
    assert machine.collect("memory").commands("-W 5 -N 5") == [
        f"numactl -C 0 -m {node} {test}"
        for node in (0, 1)
        for test in ("stream -W 5 -N 5 -M 64M", "lat_mem_rd -W 5 -N 5 -t 64M")
    ]


def test_the_governor_and_memory_modules_are_shown_without_serial_numbers(describe):
    machine = describe()
    machine.install("dmidecode")
    for cpu in machine.cpus:
        machine.write(f"sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor", "powersave")
    text = machine.collect("bc").text
    assert "4 powersave" in text
    assert "Size: 32 GB" in text
    assert "0123" not in text


@pytest.mark.parametrize(
    ("cpus", "top", "counts"), [(2, 8, "1 2 4 8"), (6, 24, "1 2 4 6 8 16 32"), (1, 8, "1 2 4 8")]
)
def test_a_sweep_doubles_its_clients_and_has_one_on_each_cpu(describe, cpus, top, counts):
    assert (
        describe().call(f"most_threads={cpus}; list_client_counts {top}").split() == counts.split()
    )


def test_what_others_took_is_counted_on_the_allowed_cpus_alone(describe):
    machine = describe()
    machine.write("proc/stat", "cpu0 100 0 0 900 0 0 0 0\ncpu1 0 0 0 1000 0 0 0 0")
    later = "cpu0 20100 0 10000 60900 0 0 0 10000\\ncpu1 100000 0 0 1000 0 0 0 0\\n"
    printed = machine.call(
        f"rehearsing=false all_cpus=0 cpus=0; start_watching; printf '{later}' >$root/proc/stat\n"
        "report_sharing"
    )
    assert printed.endswith("1 CPUs: load beforehand 0.01, other programs 30.0%, stolen 10.0%")
