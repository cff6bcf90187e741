import pytest
from parser_samples import rows

import cpulab

COUNTS = "logical_cpus threads_per_core cores_per_socket sockets"
UNCOUNTED = (None,) * 4


def x86(sockets=2, cores=2, threads=2, vendor="GenuineIntel", name="Xeon @ 2.50GHz"):
    return "".join(
        f"processor\t: {cpu}\nvendor_id\t: {vendor}\nmodel name\t: {name}\ncpu MHz\t\t: 3100.5\n"
        f"cache size\t: 33792 KB\nphysical id\t: {cpu // cores % sockets}\n"
        f"siblings\t: {cores * threads}\ncore id\t\t: {cpu % cores}\ncpu cores\t: {cores}\n"
        "flags\t\t: fpu hypervisor\nbugs\t\t: spectre_v1\npower management:\n\n"
        for cpu in range(sockets * cores * threads)
    )


def arm(part, cpus=(0, 1, 2, 3)):
    block = "processor\t: {}\nBogoMIPS\t: 50.00\nCPU implementer\t: 0x41\nCPU part\t: {}\n\n"
    return "".join(block.format(cpu, part) for cpu in cpus)


POWER = (
    "".join(f"processor\t: {n}\ncpu\t\t: POWER9\nclock\t\t: 3800.000000MHz\n\n" for n in (0, 4, 8))
    + "timebase\t: 512000000\nplatform\t: PowerNV\n"
)


@pytest.mark.parametrize(
    ("text", "name", "counts"),
    [
        (x86(), "Xeon @ 2.50GHz", (8, 2, 2, 2)),
        (x86().expandtabs(), "Xeon @ 2.50GHz", (8, 2, 2, 2)),
        (x86() + "cpu MHz\t\t: 800.0\n", "Xeon @ 2.50GHz", (8, 2, 2, 2)),
        (x86().partition("processor\t: 3")[0], "Xeon @ 2.50GHz", UNCOUNTED),
        ("model name\t: EPYC 7R32\n" * 4, "EPYC 7R32", UNCOUNTED),
        (arm("0xd40"), "Neoverse-V1", (4, 1, None, None)),
        (arm("0xd4a"), "Arm (implementer 0x41, part 0xd4a)", (4, None, None, None)),
        (arm("0xd40", (0, 1, 63)), "Neoverse-V1", UNCOUNTED),
        (arm("0xd40") + "processor\t: 4\n", "Neoverse-V1", UNCOUNTED),
        ("$ cat /proc/cpuinfo | head -20\n" + arm("0xd40"), "Neoverse-V1", UNCOUNTED),
        (POWER, "POWER9", (3, None, None, None)),
    ],
)
def test_cpus_are_counted_only_where_all_are_listed(text, name, counts):
    assert rows(text, "cpuinfo", f"model_name {COUNTS}") == [(name, *counts)]
    assert rows(text, "diagnostics", "code") == []


def test_each_machine_is_a_run_and_only_intels_cache_is_the_last_level():
    text = x86() + x86(1, 4, 1, "AuthenticAMD", "EPYC")
    assert rows(text, "cpuinfo", "logical_cpus l3_kib mhz") == [
        (8, 33792, 3100.5),
        (4, None, 3100.5),
    ]


def test_it_describes_a_machine_unless_lscpu_does(tmp_path):
    (tmp_path / "m.log").write_text(x86())
    machine = cpulab.load(tmp_path).topology("m")
    assert (machine.cores, machine.nominal_ghz, machine.count_cores([0, 4])) == (4, 2.5, 1)
    lscpu = "Architecture: x86_64\nCPU(s): 8\nThread(s) per core: 2\nHypervisor vendor: KVM\n"
    (tmp_path / "m.log").write_text(x86() + lscpu)
    data = cpulab.load(tmp_path)
    assert data.topology("m").hypervisor == data.machines.hypervisor["m"] == "KVM"
