"""Each rule on a log that is just past its threshold, and on ones that just miss it."""

import re
import shlex
from pathlib import Path

import pytest
from pitfall_logs import (
    NUMACTL,
    chase_text,
    load_logs,
    lscpu_text,
    perf_text,
    stream_text,
    sysbench_text,
)

import cpulab

LSCPU = lscpu_text()
SUMMED = lscpu_text(l3="512 MiB")
KVM = "Hypervisor vendor:     KVM\n"
IPC = {"cycles": 25e9, "instructions": 50e9}
PROCESS = "process id '77'"


def system_wide(command):
    return perf_text(IPC, target="'system wide'", command=command)


def shared(core, other, elapsed=10):
    counts = {"cycles": (25e9, core), "instructions": (50e9, core), "branches": (1e9, other)}
    return perf_text(counts, elapsed=elapsed)


def hybrid(atom, core):
    shares = {"cpu_atom/cycles/": atom, "cpu_core/cycles/": core}
    return perf_text({event: (25e9, share) if share else None for event, share in shares.items()})


def aliases(stores, references):
    counts = {"L1-dcache-loads": 1000, "L1-dcache-stores": stores, "cache-references": references}
    return perf_text(counts)


def on_four_cpus(counts, target=PROCESS):
    return (
        LSCPU
        + "$ taskset -cp 0-3 77\n"
        + perf_text(counts, target=target, command="perf stat -p 77")
    )


def one_thread(busy_ms):
    return LSCPU + perf_text({"task-clock": busy_ms}, command="perf stat -- taskset -c 0-3 ./app")


def loop(results):
    runs = "".join(f"{cpu}\n" + stream_text(None) for cpu in range(results))
    return "$ for i in $(seq 0 2); do echo $i; numactl -C $i ./stream; done\n" + runs


def maps(local, remote, pid=77):
    return (
        on_four_cpus({"task-clock": 40_000})
        + f"$ cat /proc/{pid}/numa_maps\n"
        + f"7f0000000000 default anon={local + remote} N0={local} N1={remote} kernelpagesize_kB=4\n"
    )


def series(rates, times=range(1, 99)):
    return "".join(
        f"[ {time}s ] thds: 8 eps: {rate:.2f} lat (ms,95%): 1.50\n"
        for time, rate in zip(times, rates, strict=False)
    )


def counted_sysbench(instructions, events=9_876, cpu=1):
    before = f"perf stat -- taskset -c {cpu} "
    counts = perf_text(
        {"instructions": instructions}, target=f"'taskset -c {cpu} sysbench cpu run'"
    )
    return sysbench_text(before=before, events=events) + counts


def counted(instructions, elapsed):
    return perf_text({"instructions": instructions}, elapsed=elapsed)


# For each code: the logs that raise it, then those that do not. A tuple is several machines.
CASES = {
    "system-wide-counts": (
        [system_wide("perf stat -a ./app"), system_wide(None)],
        [
            system_wide("perf stat -a -- sleep 10"),
            perf_text(IPC, target=PROCESS, command="perf stat -a -p 77"),
        ],
    ),
    "heavy-multiplexing": (
        [shared(29, 80), shared(100, 80, elapsed=1.9), hybrid(10, 15)],
        [shared(31, 10), shared(100, 100, elapsed=1.9), hybrid(0.5, 99.5)],
    ),
    "multiplexed": ([shared(100, 98)], [shared(100, 99.9), shared(29, 80), hybrid(40, 60)]),
    "hybrid-counts": ([hybrid(40, 60)], [hybrid(None, 100), hybrid(100, 100)]),
    "corrupt-share": ([shared(100, 250)], [shared(100, 100.02)]),
    "pid-as-program": (
        [perf_text(IPC, target="'4242'", command="perf stat -e cycles -- 4242")],
        [perf_text(IPC, command="perf stat -p 4242"), perf_text(IPC, command="perf stat -- 7z b")],
    ),
    "aliased-events": ([aliases(1029, 951)], [aliases(1031, 1000), aliases(1000, 949)]),
    "meaningless-ratio": (
        [perf_text({"iTLB-load-misses": 101, "iTLB-loads": 100})],
        [perf_text({"iTLB-load-misses": 100, "iTLB-loads": 100})],
    ),
    "missing-denominator": (
        [perf_text({"branch-misses": 5, "branches": accesses}) for accesses in (None, 0)],
        [perf_text({"branch-misses": 5}), perf_text({"branch-misses": None, "branches": None})],
    ),
    "clock-differs": (
        [LSCPU + perf_text({"cycles": 26.5e9}, user=10), lscpu_text(mhz=2350)],
        [LSCPU + perf_text({"cycles": 26e9}, user=10), LSCPU + perf_text({"cycles": 20e9})],
    ),
    "impossible-load": (
        [on_four_cpus({"task-clock": 45_000}), on_four_cpus({"cycles": 250e9})],
        [on_four_cpus({"task-clock": 43_000}), on_four_cpus({"cycles": 140e9})],
    ),
    "unsaturated-run": (
        [on_four_cpus({"task-clock": 35_000}), one_thread(5_000)],
        [on_four_cpus({"task-clock": 37_000}), one_thread(10_000)],
    ),
    "stream-latency": ([stream_text()], [stream_text(slower_by_ns=0.02)]),
    "stream-add": (
        [stream_text(add=13_900)],
        [stream_text(add=13_700), "cpulab probe 1: stream\n" + stream_text(None, add=20_000)],
    ),
    "small-working-set": (
        [
            LSCPU + stream_text("./stream -M 189M"),
            LSCPU + stream_text("./stream"),
            LSCPU + chase_text(48),
            chase_text(128, last_ns=106),
        ],
        [
            LSCPU + stream_text("./stream -M192M"),
            LSCPU + stream_text("./run-all.sh"),
            LSCPU + stream_text("./stream -M $size"),
            LSCPU + chase_text(64, last_ns=120),
            SUMMED + stream_text(),
            chase_text(128, last_ns=104),
            chase_text(512, last_ns=120),
        ],
    ),
    "unverified-working-set": (
        [SUMMED + stream_text(), SUMMED + chase_text(512)],
        [SUMMED + chase_text(1024), LSCPU + chase_text(48)],
    ),
    "rising-latency": ([LSCPU + chase_text(last_ns=106)], [LSCPU + chase_text(last_ns=104)]),
    "prefetched-latency": (
        [chase_text(options="")],
        [chase_text(), chase_text().split("\n", 1)[1]],
    ),
    "impossible-binding": (
        [
            LSCPU + stream_text(f"numactl {where} ./stream")
            for where in ("-m 2", "-N 2", "-C 32", "--preferred=0,1")
        ],
        [
            LSCPU + stream_text("numactl -C 31 --preferred=1 ./stream"),
            stream_text("numactl -m 9 ./stream"),
        ],
    ),
    "missing-iterations": ([loop(2)], [loop(3)]),
    "remote-memory": ([maps(89, 11)], [maps(91, 9), maps(10, 90, pid=78)]),
    "shared-cores": (
        [
            LSCPU + sysbench_text(before="taskset -c 1,17 ", threads=2),
            LSCPU + sysbench_text(threads=17),
        ],
        [
            LSCPU + sysbench_text(before="taskset -c 1,2 ", threads=2),
            LSCPU + sysbench_text(threads=16),
        ],
    ),
    "hidden-numa": ([lscpu_text(nodes=1)], [LSCPU, lscpu_text(nodes=1, more=KVM)]),
    "mixed-configurations": (
        [lscpu_text(nodes=4) + NUMACTL],
        [LSCPU + NUMACTL, (lscpu_text(nodes=4), NUMACTL)],
    ),
    "virtual-topology": ([lscpu_text(more=KVM)], [LSCPU]),
    "unlike-lat-mem-rd": (
        [(chase_text(), chase_text(stride=128)), (chase_text(), chase_text(options=""))],
        [(chase_text(), chase_text(1024) + chase_text(stride=128))],
    ),
    "unlike-sysbench": (
        [
            (sysbench_text(), sysbench_text(primes=20_000)),
            (sysbench_text(), sysbench_text(version="1.1.0")),
            (sysbench_text(), sysbench_text(options="--events=5000 ", events=5000)),
        ],
        [
            (sysbench_text(), sysbench_text(version="1.0.17", threads=4)),
            (sysbench_text(), sysbench_text(options="--events=2000000000 ")),
            (sysbench_text(), sysbench_text() + sysbench_text(primes=20_000)),
        ],
    ),
    "unequal-work": (
        [
            (counted(100e9, 10), counted(126e9, 15)),
            (counted_sysbench(1e9), counted_sysbench(2e9, cpu=5)),
        ],
        [
            (counted(100e9, 10), counted(124e9, 15)),
            (counted(100e9, 10), counted(200e9, 10.01)),
            (counted_sysbench(1e9), counted_sysbench(2e9, events=2 * 9_876)),
        ],
    ),
    "unsteady-run": ([series([90, 110] * 3)], [series([91, 109] * 3), series([50, 150])]),
    "irregular-intervals": (
        [series([100] * 4, times) for times in ([1, 2, 2, 3], [1, 2, 4, 5])],
        [series([100] * 4, [10, 20, 30, 40])],
    ),
}


RAISING, MISSING = (
    {f"{code}.{which}.{n}": logs for code in CASES for n, logs in enumerate(CASES[code][which])}
    for which in (0, 1)
)


def findings(logs, folder):
    if isinstance(logs, str):
        return cpulab.pitfalls.find(cpulab.read_text(logs))
    return cpulab.pitfalls.find(load_logs(folder, **dict(zip("abc", logs, strict=False))))


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """The findings of all single logs, each as a machine: one search is quicker than a hundred."""
    logs = {case: log for case, log in (RAISING | MISSING).items() if isinstance(log, str)}
    data = load_logs(tmp_path_factory.mktemp("fleet"), **logs)
    assert set(data["runs"]["machine"]) == logs.keys()
    return cpulab.pitfalls.find(data)


def with_its_code(case, fleet, folder):
    logs = (RAISING | MISSING)[case]
    found = fleet[fleet["machine"] == case] if isinstance(logs, str) else findings(logs, folder)
    return found[found["code"] == case.partition(".")[0]]


@pytest.mark.parametrize("case", RAISING)
def test_raised(case, fleet, tmp_path):
    found, logs = with_its_code(case, fleet, tmp_path), RAISING[case]
    assert found["source"].nunique() == (1 if isinstance(logs, str) else len(logs))
    assert not found.duplicated(["source", "table"]).any()
    for message, explanation, command in found[["message", "explanation", "command"]].to_numpy():
        assert message.startswith(explanation)
        assert command
        assert message.endswith(command)
        assert not re.search(r"\bnan\b|<NA>|None", message)


@pytest.mark.parametrize("case", MISSING)
def test_near_miss(case, fleet, tmp_path):
    assert with_its_code(case, fleet, tmp_path).empty


@pytest.mark.parametrize(
    "code", ["multiplexed", "stream-add", "unsteady-run", "remote-memory", "prefetched-latency"]
)
def test_a_log_read_alone_has_the_findings_that_it_has_in_a_folder(code, fleet, tmp_path):
    alone = findings(RAISING[f"{code}.0.0"], tmp_path)
    among = fleet[(fleet["machine"] == f"{code}.0.0") & ~fleet["code"].str.match("un(like|equal)")]
    assert list(alone["message"]) == list(among["message"])


def test_a_log_of_nothing_has_no_findings(fleet, tmp_path):
    nothing = findings("only prose\n", tmp_path)
    assert nothing.empty
    assert nothing.dtypes.equals(fleet.dtypes)


def declared_codes():
    """The severity of each code that a rule can yield."""
    modules = Path(cpulab.pitfalls.__file__).parent.glob("*.py")
    source = "".join(module.read_text() for module in modules)
    calls = re.findall(r'\b(note|warning)[(,]\s*"([a-z-]+)"', source)
    return {code: severity for severity, code in calls}


def test_every_code_is_tried_and_is_in_the_manual(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/pitfalls.md").read_text()
    listed = re.findall(r"^\| `([a-z-]+)` \| (note|warning) \| .+ \|$", manual, re.M)
    assert sorted(listed) == sorted(declared_codes().items())
    elsewhere = {"copied-log", "failed-run", "shared-machine", "unlike-servers"}
    elsewhere |= {"failed-attempts", "missed-rate", "impossible-rate", "unusable-latency"}
    assert (
        declared_codes().keys() - CASES.keys() == elsewhere
    )  # see test_left_out and test_collections


def test_only_the_odd_machine_out_is_flagged(tmp_path):
    found = findings((sysbench_text(), sysbench_text(primes=500), sysbench_text()), tmp_path)
    assert list(found["machine"]) == ["b"]


def test_a_remedy_quotes_the_users_words(tmp_path):
    found = findings(
        system_wide("""perf stat -a -- ./app '$(id); x' "it's" 2>&1 | tee out"""), tmp_path
    )
    remedy = shlex.split(found["command"].item())
    assert remedy[remedy.index("--") + 1 :] == ["./app", "$(id); x", "it's"]


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("taskset -c 3 perf stat -a ./app", "taskset -c 3 ./app"),
        ("perf stat -a -- taskset -c 3 ./app", "taskset -c 3 ./app"),
    ],
)
def test_a_remedy_keeps_the_binding(command, program, tmp_path):
    assert findings(system_wide(command), tmp_path)["message"].item().endswith(f" -- {program}")


def test_a_sound_collection_raises_only_notes(tmp_path):
    def collection(mhz, instructions):
        return (
            lscpu_text(mhz=mhz)
            + NUMACTL
            + sysbench_text(before="taskset -c 1 ")
            + sysbench_text(before="taskset -c 1,17 ", threads=2)
            + sysbench_text(
                before="perf stat -- taskset -c 1 ", options="--events=5000 ", events=5000
            )
            + perf_text({"task-clock": 9990, "cycles": 35e9, "instructions": instructions})
            + stream_text()
            + stream_text("numactl -C 1 -m 1 stream -M 768M")
            + chase_text(last_ns=108)
        )

    found = findings((collection(3500, 50e9), collection(800, 80e9)), tmp_path)
    assert set(found["severity"]) == {"note"}
