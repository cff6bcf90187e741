import re
import shutil
import subprocess
import sys

import pytest

from cpulab.collect import script

TWO_SOCKETS = {0: (6, 65536), 1: (6, 65536)}


@pytest.fixture(scope="module")
def two_sockets(describe):
    machine = describe(TWO_SOCKETS)
    return machine, machine.collect()


def cpu_lists(transcript):
    timed = [
        command for command in transcript.commands("sysbench cpu") if "--time=0" not in command
    ]
    return [command.split()[2] for command in timed]


def placements(transcript, test):
    commands = transcript.commands(f"cpulab-probe {test}")
    return {re.match(r"numactl -C (\d+) -m (\d+) ", command).groups() for command in commands}


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_shellcheck_finds_nothing():
    done = subprocess.run(["shellcheck", "-"], input=script(), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("flags", [[], ["--quick"]])
def test_print_gives_the_script(flags):
    command = [sys.executable, "-m", "cpulab", "collect", "--print", *flags]
    assert subprocess.check_output(command, text=True) == script(quick=bool(flags))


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
    machine = describe(TWO_SOCKETS)
    machine.uninstall("lscpu", "taskset")  # some builds of busybox would use their own
    machine.install("lscpu")
    transcript = machine.collect(shell=shell)
    assert transcript.commands("probe") == two_sockets[1].commands("probe")
    assert cpu_lists(transcript) == cpu_lists(two_sockets[1])


def test_a_full_run_repeats_every_measurement_six_times(describe):
    transcript = describe({0: (1, 8192), 1: (1, 8192)}, threads=4).collect(quick=False)
    measurements = [command.replace("--from=256 ", "") for command in transcript.commands()[4:]]
    assert {measurements.count(command) for command in measurements} == {6}
    assert set(cpu_lists(transcript)) == {"0", "0,2", "0,2,4,6", "0-1", "0-7"}
    assert transcript.commands("-multi 8")


def test_sparse_nodes_without_memory_or_cpus(describe):
    transcript = describe({0: (2, 0), 2: (2, 8192), 252: (0, 8192)}).collect()
    assert placements(transcript, "stream") == {("1", "2"), ("1", "252"), ("3", "2"), ("3", "252")}
    assert cpu_lists(transcript)[0] == "3"


def test_it_keeps_to_its_cpuset(describe):
    machine = describe(TWO_SOCKETS)
    machine.write("proc/self/status", "Cpus_allowed_list:\t8-10,20,64-255\nMems_allowed_list:\t1")
    transcript = machine.collect()
    assert set(cpu_lists(transcript)) == {"9", "8-9", "8-10", "8-10,20"}
    assert placements(transcript, "stream") == {("9", "1")}
    assert "CPUs 8-10,20" in transcript.remarks


def test_working_sets_grow_with_the_cache(describe):
    machine = describe({0: (2, 65536)}, l3_mib=300)
    transcript = machine.collect()
    assert "-DCACHE_MIB=300 " in (machine.root / "compiled").read_text()
    assert transcript.commands("stream -M 6144M")
    assert transcript.commands("lat_mem_rd -t 4096 64")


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
    transcript = machine.collect()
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
    transcript = describe({0: (1, 8192), 1: (0, 8)}).collect()
    assert placements(transcript, "stream") == {("0", "0")}
    assert "to node 1: too little memory" in transcript.remarks


def test_each_missing_tool_gets_a_line_on_how_to_install_it(describe):
    machine = describe()
    tools = {"cc": "gcc", "lscpu": "util-linux", "numactl": "numactl", "openssl": "openssl"}
    tools |= {"perf": "linux-perf", "sysbench": "sysbench"}
    machine.uninstall(*tools, "taskset")
    transcript = machine.collect()
    assert (transcript.status, transcript.commands()) == (0, ["uname -srm"])
    for package in tools.values():
        assert f"install {package}" in transcript.remarks


def test_without_numactl_memory_is_unbound(describe):
    machine = describe(TWO_SOCKETS)
    machine.uninstall("numactl")
    transcript = machine.collect()
    assert set(transcript.commands("stream")) == {"taskset -c 1 cpulab-probe stream -M 768M"}
    assert "memory is unbound" in transcript.remarks


def test_tools_that_are_not_permitted_do_not_stop_the_rest(describe):
    transcript = describe().collect(STUB_FORBIDDEN="1")
    assert transcript.commands("perf stat") == transcript.commands("numactl -C") == []
    for remark in ("perf_event_paranoid", "memory is unbound", "failed with exit status 3"):
        assert remark in transcript.remarks
    assert transcript.commands("taskset -c 1 cpulab-probe stream")


def test_old_sysbench_gets_its_own_options(describe):
    transcript = describe().collect(STUB_SYSBENCH="0.4.12")
    for command in transcript.commands("sysbench"):
        assert re.search(
            r"sysbench --test=(cpu|memory) .*--num-threads=\d .*--max-requests", command
        )
    assert len(transcript.commands("--max-requests=5000 run")) == 4


def test_lmbench_is_preferred(describe):
    machine = describe()
    machine.install("lat_mem_rd", "stream")
    transcript = machine.collect()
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
    machine.uninstall("sysbench", "openssl", *absent)
    transcript = machine.collect()
    assert f"numactl -C 0 -m 0 {stream}" in transcript.commands("stream")
    assert not transcript.commands("stream -N 3 -M 3072M")
    assert ("under four times the" in transcript.remarks) == (l3_mib == 300)


def test_another_program_called_stream_is_not_lmbench(describe):
    machine = describe()
    machine.install("lat_mem_rd")
    (machine.bin / "stream").symlink_to(shutil.which("true"))
    assert machine.collect().commands("cpulab-probe stream")


def test_the_probe_is_built_elsewhere_if_it_cannot_run_in_tmp(describe):
    machine = describe()
    (noexec := machine.tmp / "noexec").mkdir()
    assert machine.collect(TMPDIR=noexec).commands("cpulab-probe stream")
    assert list(noexec.iterdir()) == []


@pytest.mark.parametrize(("signal", "status"), [("TERM", 143), ("PIPE", 141)])
def test_a_signal_leaves_nothing_behind(describe, signal, status):
    machine = describe()
    assert machine.collect(STUB_SIGNAL=signal).status == status
    assert list(machine.tmp.iterdir()) == []
