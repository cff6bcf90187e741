"""A described machine: a made-up /sys and /proc, and stubs for the benchmarks."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from cpulab.collect import script

# All that the script may ask of a machine, beside the tools that it measures with.
BASICS = "awk cat cut date dirname getconf grep head ln mktemp rm sleep sort tr true uname uniq wc"
STUBS = "bash bc cc lscpu numactl openssl perf stress-ng sysbench taskset"


@dataclass
class Transcript:
    text: str
    progress: str
    status: int

    def commands(self, word=""):
        lines = self.text.splitlines()
        return [line[2:] for line in lines if line.startswith("$ ") and word in line]

    @property
    def remarks(self):
        lines = self.text.splitlines()
        return "\n".join(line for line in lines if line.startswith("# cpulab collect: "))


class Machine:
    """`nodes` maps a node to its (cores, MiB). A core's threads are numbered as on x86."""

    def __init__(self, folder, nodes, threads=2, l3_mib=32):
        self.root, self.bin, self.tmp = folder / "root", folder / "bin", folder / "tmp"
        for made in (self.root, self.bin, self.tmp):
            made.mkdir(parents=True)
        self.stub = folder / "stub"
        shutil.copy(Path(__file__).with_name("stub_tools.sh"), self.stub)
        self.stub.chmod(0o755)
        for name in BASICS.split():
            (self.bin / name).symlink_to(shutil.which(name))
        self.install(*STUBS.split())

        node_of_core = [node for node, (cores, _) in nodes.items() for _ in range(cores)]
        cores = len(node_of_core)
        self.cpus = {cpu: node_of_core[cpu % cores] for cpu in range(cores * threads)}
        self._describe_cpus(cores, l3_mib)
        self._describe_nodes(nodes)
        sockets = len(set(node_of_core))
        self.write(
            "lscpu",
            f"Architecture: x86_64\nCPU(s): {len(self.cpus)}\nThread(s) per core: {threads}\n"
            f"Core(s) per socket: {cores // sockets}\nSocket(s): {sockets}\n"
            f"NUMA node(s): {len(nodes)}\nModel name: Made-up CPU @ 3.00GHz\n"
            f"L1d cache: 32K\nL2 cache: 1024K\nL3 cache: {l3_mib * 1024}K",
        )
        self.write("proc/loadavg", "0.01 0.02 0.00 1/100 42")
        self.write("proc/meminfo", f"MemAvailable: {sum(m for _, m in nodes.values()) * 1024} kB")
        self.write("sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never")

    def _describe_cpus(self, cores, l3_mib):
        self.write("sys/devices/system/cpu/online", f"0-{len(self.cpus) - 1}")
        rows = ["# CPU,Core,Socket,Node"]
        for cpu, node in self.cpus.items():
            folder = f"sys/devices/system/cpu/cpu{cpu}"
            siblings = ",".join(map(str, range(cpu % cores, len(self.cpus), cores)))
            self.write(f"{folder}/topology/thread_siblings_list", siblings)
            self.write(f"{folder}/node{node}", "")
            self.write(f"{folder}/cache/index2/size", "1024K")
            self.write(f"{folder}/cache/index3/size", f"{l3_mib * 1024}K")
            rows.append(f"{cpu},{cpu % cores},{node},{node}")
        self.write("lscpu-p", "\n".join(rows))

    def _describe_nodes(self, nodes):
        ids = ",".join(map(str, nodes))
        self.write("sys/devices/system/node/online", ids)
        lines = [f"available: {len(nodes)} nodes ({ids})"]
        for node, (_, mib) in nodes.items():
            self.write(
                f"sys/devices/system/node/node{node}/meminfo",
                f"Node {node} MemTotal: {mib * 1024} kB\nNode {node} MemFree: {mib * 1024} kB",
            )
            distances = " ".join("10" if to == node else "21" for to in nodes)
            self.write(f"sys/devices/system/node/node{node}/distance", distances)
            cpus = "".join(f" {cpu}" for cpu, home in self.cpus.items() if home == node)
            lines += [f"node {node} cpus:{cpus}", f"node {node} size: {mib} MB"]
            lines += [f"node {node} free: {mib} MB"]
        lines += ["node distances:", "node" + "".join(f"{node:4}" for node in nodes)]
        for node in nodes:
            lines.append(f"{node:3}:" + "".join(f"{10 if to == node else 21:4}" for to in nodes))
        self.write("numactl-H", "\n".join(lines))

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text + "\n")

    def install(self, *names):
        for name in names:
            (self.bin / name).symlink_to(self.stub)

    def uninstall(self, *names):
        for name in names:
            (self.bin / name).unlink()

    def call(self, function):
        """What one function of the script prints on this machine."""
        definitions = script().rpartition("\nmain ")[0]
        environment = {"PATH": self.bin, "CPULAB_SYSROOT": self.root}
        command = [shutil.which("sh"), "-c", f"{definitions}\n{function}"]
        return subprocess.check_output(command, env=environment, text=True).strip()

    def collect(self, *only, quick=True, workloads=(), shell=("sh",), **environment):
        """Send the script to a shell's standard input, as `ssh host sh` does."""
        done = subprocess.run(
            [shutil.which(shell[0]), *shell[1:]],
            input=script(quick=quick, workloads=workloads, only=only),
            env={"PATH": self.bin, "CPULAB_SYSROOT": self.root, "TMPDIR": self.tmp} | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        return Transcript(done.stdout, done.stderr, done.returncode)


@pytest.fixture(scope="session")
def describe(tmp_path_factory):
    def machine(nodes=None, **layout):
        return Machine(tmp_path_factory.mktemp("machine"), nodes or {0: (2, 8192)}, **layout)

    return machine
